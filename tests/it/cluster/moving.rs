//! A user moves between a folder and the database, and reads the same in both.

use super::*;

const NOW: &str = "--now=2026-12-01T12:00:00Z";
const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/sample/english.jsonl");

/// `run` gives the lines that a command prints.
fn readings(run: impl Fn(&[&str]) -> Vec<Value>) -> Vec<Vec<Value>> {
    let commands: [&[&str]; 8] = [
        &["export"],
        &["chats"],
        &["config"],
        &["project", "list"],
        &["dream", "log"],
        &["memory", "list", "--all"],
        &["search", "the heating broke"],
        &["recall", "where do I work?"],
    ];
    commands.iter().map(|command| run(&[&[NOW], *command].concat())).collect()
}

#[track_caller]
fn assert_same(left: &[Vec<Value>], right: &[Vec<Value>]) {
    left.iter().zip(right).for_each(|(left, right)| assert_eq!(left, right));
}

#[test]
fn a_backup_moves_a_user_to_the_database_and_back_with_the_same_citations() {
    let Some(database) = database() else { return };
    let (folder, machine) = (Home::new(), Machine::on(&database.url));
    folder.json(&["import", SAMPLE]);
    folder.import(&[said("edited", "The key is under the heron."), said("gone", "A walrus.")]);
    let earlier = text(&folder.hits(&["\"heron\""])[0]["cite"]).to_owned();
    folder.import(&[said("edited", "The key is under the mat.")]);
    folder.json(&["forget", "--chat=chat-gone", "--yes"]);
    folder.json(&["dream"]);
    folder.json(&["config", "set", "use-mail", "off"]);
    folder.json(&["config", "load", &folder.file("config.toml", "[sync]\ntools = true\n")]);
    machine.import(&[said("1", "A neighbour's otter.")], &["--user=bo", "--no-embed"]);
    machine.import(&[said("1", "What the restore replaces.")], &["--user=ana", "--no-embed"]);

    let there = folder.file("there", "") + ".ibid";
    folder.json(&["backup", &there]);
    machine.json(&["restore", &there, "--user=ana"]);
    // Another machine, which has only the database to go by.
    let other = Machine::on(&database.url);
    let as_ana = |args: &[&str]| other.lines(&[args, &["--user=ana"]].concat());
    assert_same(&readings(as_ana), &readings(|args| folder.lines(args)));
    assert_eq!(as_ana(&["config"])[0]["sync.tools"], true);
    assert_eq!(as_ana(&["status"])[0]["pending"], 0);
    assert_eq!(as_ana(&["show", &earlier]), folder.lines(&["show", &earlier]));
    assert_eq!(machine.lines(&["export", "--user=bo"]).len(), 1);

    // New rows must not collide with those that came.
    as_ana(&["add", "--chat=later", "I moved to Busan."]);
    let (back, last) = (folder.file("back", "") + ".ibid", Home::new());
    as_ana(&["backup", &back]);
    assert!(memchr::memmem::find(&std::fs::read(&back).unwrap(), b"neighbour's otter").is_none());
    last.json(&["restore", &back]);
    assert_same(&readings(|args| last.lines(args)), &readings(as_ana));
    assert_eq!(last.lines(&["show", &earlier]), folder.lines(&["show", &earlier]));
    assert_eq!(last.store(&[said("gone", "A walrus.")])["added"], 0);
    assert_eq!(last.json(&["doctor"])["sound"], true);
}

/// PostgreSQL's `text` cannot hold a NUL, so whatever stands for one must not be mistaken either.
#[test]
fn control_characters_come_back_verbatim() {
    let Some(database) = database() else { return };
    let odd = [
        "\0",
        "\0\0",
        "\u{1}",
        "\u{1}0",
        "\u{1}\u{1}\u{2}",
        "\u{1b}\u{7f}",
        "\\0\\u0000\\",
        "\u{fffd}\u{ffff}\u{10ffff}",
    ];
    let message = |(number, odd): (usize, &&str)| {
        let fields = json!({ "chat_id": format!("c{odd}"), "title": format!("t{odd}t"), "metadata": { "key": odd } });
        with(said(&number.to_string(), &format!("Before {odd} the heron{number}x {odd}.")), fields)
    };
    let messages = Vec::from_iter(odd.iter().enumerate().map(message));
    let (folder, machine) = (Home::with(&messages), Machine::on(&database.url));
    machine.import(&messages, &[]);
    assert_eq!(machine.lines(&["export"]), folder.lines(&["export"]));

    let server = machine.serve(&[]);
    let client = server.client(&machine.token(&[]));
    for (number, message) in messages.iter().enumerate() {
        let hit = hits(&client, &format!("heron{number}x \0"), "keyword").remove(0);
        let shown = client.get(&format!("/v1/citations/{}", text(&hit["cite"])));
        assert_eq!([&hit["text"], &shown["messages"][0]["text"]], [&message["text"]; 2]);
        let phrase = client.ok("POST /v1/search", json!({ "query": "heron", "chat_id": message["chat_id"] }));
        assert_eq!(phrase["hits"].as_array().unwrap().len(), 1, "{phrase}");
    }
    let (backup, last) = (folder.file("backup", "") + ".ibid", Home::new());
    machine.json(&["backup", &backup]);
    last.json(&["restore", &backup]);
    assert_eq!(last.lines(&["export"]), folder.lines(&["export"]));
    machine.json(&["restore", &backup, "--user=bo"]);
    assert_eq!(machine.lines(&["export", "--user=bo"]), folder.lines(&["export"]));
}

#[test]
fn an_id_that_cannot_be_indexed_costs_only_its_own_message() {
    let Some(database) = database() else { return };
    let (machine, mut random) = (Machine::on(&database.url), fastrand::Rng::with_seed(1));
    let ids = [2500, 3800].map(|length| String::from_iter((0..length).map(|_| random.alphanumeric())));
    let file = machine.home.file("long.jsonl", jsonl(&ids.map(|id| said(&id, "A heron."))));
    let report = machine.json(&["import", "--no-embed", &file]);
    assert!(report["added"] == 1 && report["skipped_because"].to_string().contains("2.5 KiB"), "{report}");
}

#[test]
fn a_ledger_that_another_machine_set_aside_is_named_until_that_one_has_seen_it_gone() {
    let Some(database) = database() else { return };
    let (machine, backup) = (Machine::on(&database.url), Home::new());
    machine.import(&[said("1", "A heron.")], &["--no-embed"]);
    let file = backup.file("user", "") + ".ibid";
    machine.json(&["backup", &file]);
    let folder = text(&machine.json(&["restore", &file])["replaced"]).to_owned();
    let named = || machine.json(&["forget", "--all", "--dry-run"])["set_aside"].clone();
    assert_eq!(named(), json!([folder]));
    let list = "convert_from(contents, 'UTF8')";
    database
        .sql(&format!("UPDATE ibid.files SET contents = convert_to(replace({list}, '[', '[\"far:/old\",'), 'UTF8')"));
    std::fs::remove_dir_all(folder).unwrap();
    assert_eq!(named(), json!(["far:/old"]));
    machine.json(&["doctor", "--repair"]);
    assert_eq!(database.sql(&format!("SELECT {list} FROM ibid.files")), r#"["far:/old"]"#);
}
