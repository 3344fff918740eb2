//! What holds of the database whatever a statement says. The ledger's rules are tested through the binary, on both.

use std::collections::BTreeSet;
use std::io::Write;

use proptest::prelude::*;
use rusqlite::Connection;
use tokio_postgres::config::SslMode;

use super::schema::TABLES;
use super::wire::{escaped, unescaped};
use super::*;
use crate::ledger::folder::{Sqlite, schema};
use crate::ledger::{Authority, Forget, Ledger, Reader, Viewpoint, Written};
use crate::types::{Message, Role, Transcript};

/// Runs `test` on a new database, if there is a server for that.
fn with_database(name: &str, test: impl FnOnce(&Postgres)) {
    let Ok(url) = std::env::var("IBID_TEST_DATABASE") else {
        // Past the harness, which hides what a passing test prints.
        let _ = writeln!(
            std::io::stderr(),
            "left out: ledger::postgres's test of {name} needs the PostgreSQL that .ci/run starts"
        );
        return;
    };
    let link = Pool::new(Address::parse(&url).unwrap(), 4).watch.connect().ok().unwrap();
    let run = |sql: String| link.wait(link.client.batch_execute(&sql), &|_| Ok(())).unwrap();
    let name = format!("{name}_{}", std::process::id());
    run(format!("CREATE DATABASE {name}"));
    test(&Postgres::new(&format!("{}/{name}", url.rsplit_once('/').unwrap().0), 4).unwrap());
    run(format!("DROP DATABASE {name} (FORCE)"));
}

fn store(ledger: &Ledger, turns: impl IntoIterator<Item = (usize, usize)>) {
    let said =
        |(chat, turn)| Message::new(format!("{chat}"), format!("{turn}"), Role::User, format!("kiln {chat} {turn}"));
    let mut chats = turns.into_iter().map(said).map(Transcript::from);
    ledger
        .write(|writer| chats.try_for_each(|chat| writer.put(chat, Authority::Source, &mut Written::default())))
        .unwrap();
}

#[test]
fn both_databases_have_the_same_columns_and_cascades() {
    with_database("schemas", |server| {
        let mut file = Connection::open_in_memory().unwrap();
        schema::migrate(&mut file).unwrap();
        let in_file = |sql: &str| -> BTreeSet<String> {
            let sql = format!("{sql} WHERE t.type = 'table' AND t.name NOT IN ('sqlite_sequence')");
            Reader { sql: &Sqlite::new(&file) }.rows(&sql, [], |row| row.get(0)).unwrap().into_iter().collect()
        };
        let on_server = |sql| BTreeSet::<String>::from_iter(server.rows(sql, &[], |row| row.get(0)).unwrap());
        let mut columns = in_file("SELECT t.name || '.' || c.name FROM sqlite_schema t, pragma_table_info(t.name) c");
        columns.remove("store.only_row");
        let sql =
            "SELECT table_name || '.' || column_name FROM information_schema.columns WHERE table_schema = 'ibid_user'
                   AND table_name NOT IN ('counters', 'files') AND column_name NOT IN ('owner', 'rowid')";
        assert_eq!(on_server(sql), columns);
        let keys = "SELECT t.name || ' ' || k.\"table\" || iif(k.on_delete = 'CASCADE', ' c', ' a')
                    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k";
        let sql =
            "SELECT replace(format('%s %s %s', conrelid::regclass, confrelid::regclass, confdeltype), 'ibid.', '')
                   FROM pg_constraint WHERE contype = 'f'";
        assert_eq!(on_server(sql), in_file(keys));
        let copied = TABLES.into_iter().chain(["store", "language_counts"]).map(str::to_owned).collect();
        assert_eq!(in_file("SELECT name FROM sqlite_schema t"), copied);
    });
}

#[test]
fn a_statement_without_a_condition_reaches_one_user_and_outside_a_transaction_none() {
    with_database("isolation", |server| {
        let [ana, bo] = ["ana", "bo"].map(|user| Ledger::on_server(server, user).unwrap());
        store(&ana, [(1, 1), (1, 2)]);
        store(&bo, [(1, 1)]);
        assert_eq!(bo.write(|writer| writer.run("UPDATE messages SET text = 'mine'", [])).unwrap(), 1);
        assert_eq!(bo.write(|writer| writer.run("DELETE FROM chats", [])).unwrap(), 1);
        let planted = "INSERT INTO settings (key, value, owner) VALUES ('memory', 'off', ?1)";
        assert!(bo.write(|writer| writer.run(planted, [owner_of("ana")])).is_err());
        let count = "SELECT count(*) FROM messages WHERE text != 'mine'";
        assert_eq!(ana.read(|reader| reader.value::<i64>(count, [])).unwrap(), 2);
        assert!(server.rows(count, &[], |row| row.get::<i64>(0)).is_err());
    });
}

#[test]
fn a_chunks_text_is_its_bytes_in_a_message_of_any_length() {
    let check = |ledger: &Ledger| {
        let texts =
            [40, 4000].map(|lines| String::from_iter((0..lines).map(|line| format!("가마 {line}\0\u{1}\\ kiln.\n"))));
        for (id, text) in texts.iter().enumerate() {
            let said = Message::new("chat", id.to_string(), Role::User, text).into();
            ledger.write(|writer| writer.put(said, Authority::Source, &mut Written::default())).unwrap();
        }
        let expected =
            Vec::from_iter(texts.iter().flat_map(|text| crate::chunks(text).into_iter().map(|bytes| &text[bytes])));
        let ids = Vec::from_iter(1..=expected.len() as i64);
        assert_eq!(ledger.read(|reader| reader.chunk_texts(&Viewpoint::Outside, &ids)).unwrap(), expected);
    };
    check(&Ledger::in_folder(tempfile::tempdir().unwrap().path()));
    with_database("chunks", |server| check(&Ledger::on_server(server, "ana").unwrap()));
}

/// One plan serves every user, and a wrong one reads a whole chat or history for each message.
#[test]
fn the_rows_that_are_read_grow_in_step_with_the_work() {
    const TURNS: usize = 1500;
    with_database("plans", |server| {
        (0..40).for_each(|user| store(&Ledger::on_server(server, &format!("{user}")).unwrap(), [(0, 0)]));
        let ledger = Ledger::on_server(server, "large").unwrap();
        store(&ledger, (0..TURNS).flat_map(|turn| [(0, turn), (1 + turn / 3, turn)]));
        let read = "SELECT CAST(sum(pg_stat_get_xact_tuples_returned(oid)) AS BIGINT) FROM pg_class
                    WHERE relnamespace = 'ibid'::regnamespace";
        let rows_read = ledger.write(|writer| {
            let before: i64 = writer.value(read, [])?;
            for chunk in 1..100 {
                assert_eq!(writer.chunks(&Viewpoint::Outside, &[chunk, chunk + 1000])?.len(), 2);
                writer.replies(&[chunk], 3, 10)?;
            }
            writer.changes_after(0, |_| Ok(true))?;
            writer.undreamed(&Viewpoint::Outside, false)?;
            assert_eq!(writer.erase(&Viewpoint::Owner, &Forget::Everything)?.messages, 2 * TURNS as u64);
            Ok(writer.value::<i64>(read, [])? - before)
        });
        let rows_read = rows_read.unwrap() as usize;
        assert!((TURNS..150 * TURNS).contains(&rows_read), "{rows_read}");
    });
}

#[test]
fn a_writer_whose_turn_was_lost_writes_nothing() {
    with_database("turns", |server| {
        let ledger = Ledger::on_server(server, "ana").unwrap();
        let dreaming = ledger.turn(crate::ledger::Duty::Dream).unwrap();
        store(&ledger, [(1, 1)]);
        let end = "SELECT pg_terminate_backend(pid, 10000) FROM pg_locks WHERE locktype = 'advisory'
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";
        assert_eq!(server.rows(end, &[], |row| row.get::<bool>(0)).unwrap(), [true]);
        assert!(matches!(ledger.write(|_| Ok(())), Err(crate::Error::Unavailable { .. })));
        drop(dreaming);
        store(&ledger, [(1, 2)]);
    });
}

#[test]
fn only_what_stays_on_this_machine_is_plain_unless_the_address_says_so() {
    let uses_tls = |url: &str| -> Vec<bool> {
        Address::parse(url).unwrap().places.iter().map(|place| place.login.get_ssl_mode() == SslMode::Require).collect()
    };
    assert_eq!(uses_tls("postgres://a:p%40?/#@localhost,127.0.0.1:2,[::1],db.example/x"), [false, false, false, true]);
    assert_eq!(uses_tls("postgresql://db.example/x?sslmode=prefer"), [true]);
    assert_eq!(uses_tls("postgres://localhost/x?connect_timeout=3&sslmode=verify-full"), [true]);
    assert_eq!(uses_tls("postgres://db.example/x?sslmode=disable"), [false]);
}

#[test]
fn a_malformed_address_is_not_quoted() {
    for url in [
        "tulip",
        "mysql://a:tulip@h/x",
        "postgres://a:tulip/x",
        "postgres://a:p@tulip@h/x",
        "postgres://h:1/x?password=p@tulip",
        "postgres://h/x?password=p&tulip=1",
        "postgres://a:tulip@/x",
        "postgres://h/x?sslmode=tulip",
    ] {
        let error = Address::parse(url).err().unwrap().to_string();
        assert!(error.contains("postgres://ROLE") && !error.contains("tulip"), "{url}: {error}");
    }
}

proptest! {
    #![proptest_config(crate::seeded(512))]

    #[test]
    fn escaping_loses_nothing_and_keeps_the_order(a in "[\\x00-\\x04a가]{0,6}", b in "[\\x00-\\x04a가]{0,6}") {
        prop_assert!(!escaped(&a).contains('\0'));
        prop_assert_eq!(&unescaped(&escaped(&a)), &a);
        prop_assert_eq!(escaped(&a).cmp(&escaped(&b)), a.cmp(&b));
    }
}
