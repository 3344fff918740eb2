//! Connections: their number, their TLS and their password.

use std::thread;

use super::postgres::certificate::Certificate;
use super::postgres::server::PASSWORD;
use super::*;
use crate::home::{stderr, stdout};

#[test]
fn a_worker_opens_no_more_connections_than_it_may_and_still_answers_everyone() {
    let Some(database) = database() else { return };
    let machine = Machine::on(&database.url);
    let [admin, service] = ["--admin", "--service"].map(|kind| machine.token(&[kind]));
    eventually(|| database.connections() == 0);
    let server = machine.keep_up(&["--database-connections=4", "--dream-after=0"]);
    let work = |user: usize| {
        server.client(&admin).ok("POST /admin/users", json!({ "name": user.to_string() }));
        let client = server.client(&service).with("ibid-user", &user.to_string());
        for id in ["1", "2", "3"] {
            add(&client, id, &format!("I have {id} herons."));
            assert!(found(&client, "herons").contains(&id.to_owned()));
            // These hold a turn while they write.
            client.ok("POST /v1/dreams", "");
            client.ok("POST /v1/embed", "");
        }
        client.ok("POST /v1/forget", json!({ "chat_id": "chat-1", "confirm": true }));
    };
    let mut most = 0;
    thread::scope(|scope| {
        let clients = Vec::from_iter((0..16).map(|user| scope.spawn(move || work(user))));
        eventually(|| {
            most = most.max(database.connections());
            clients.iter().all(|client| client.is_finished())
        });
    });
    assert!((2..=4).contains(&most), "{most}");
}

#[test]
fn tls_needs_a_certificate_that_is_trusted_and_names_the_host() {
    let Some(mut postgres) = own_server() else { return };
    let (home, url) = (Home::new(), Postgres::url_of(&[&postgres]));
    let trusting =
        |mode: &str, root: &Certificate| format!("{url}?sslmode={mode}&sslrootcert={}", root.file().display());
    let works = |url: &str| assert_eq!(home.json(&["--database", url, "export"])["text"], "heron");
    let refusal = |url: &str| home.error(&["--database", url, "export"]).to_lowercase();
    Machine::on(&url).import(&[said("1", "heron")], &["--no-embed"]);
    let (authority, stranger) = (Certificate::authority(), Certificate::authority());
    // A server that offers no TLS gets no plain connection instead.
    assert!(refusal(&trusting("verify-full", &authority)).contains("tls"));

    postgres.require_tls(&authority.issue("IP:127.0.0.1"));
    works(&trusting("verify-full", &authority));
    refusal(&format!("{url}?sslmode=disable"));
    for url in [trusting("verify-full", &stranger), trusting("require", &stranger), format!("{url}?sslmode=require")] {
        assert!(refusal(&url).contains("certificate"), "{url}");
    }

    postgres.require_tls(&authority.issue("DNS:localhost"));
    works(&trusting("verify-full", &authority).replace("127.0.0.1", "localhost"));
    assert!(refusal(&trusting("verify-full", &authority)).contains("certificate"));

    let [own, other] = [(); 2].map(|()| Certificate::self_signed("IP:127.0.0.1"));
    postgres.require_tls(&own);
    works(&trusting("verify-full", &own));
    assert!(refusal(&trusting("verify-full", &other)).contains("certificate"));
    assert!(refusal(&trusting("verify-full", &own).replace("127.0.0.1", "localhost")).contains("certificate"));
}

#[test]
fn the_password_is_in_no_output() {
    let Some(mut postgres) = own_server() else { return };
    let (home, url) = (Home::new(), Postgres::url_of(&[&postgres]));
    let run = |url: &str, args: &[&str], code: i32| {
        let by_variable = home.command(args).env("IBID_DATABASE", url).output().unwrap();
        for output in [by_variable, home.run(&[&["--database", url], args].concat())] {
            let said = stdout(&output) + &stderr(&output);
            assert!(output.status.code() == Some(code) && !said.contains(PASSWORD), "{url} {args:?}: {said}");
        }
    };
    let machine = Machine::on(&url);
    machine.import(&[said("1", "heron")], &[]);
    for command in ["--help", "status", "doctor", "config"] {
        run(&url, &[command], 0);
        run(&url, &[command, "--json"], 0);
    }
    run(&url, &["serve", "--help"], 0);
    for misplaced in [&["serve", &url][..], &["status", "--database-connections", &url], &["import", &url]] {
        run(&url, misplaced, 2);
    }
    run(&format!("{url}?target_session_attrs=primary&gssencmode=disable&client_encoding=UTF8"), &["status"], 0);
    run(&url, &["status", "--database-connections=0"], 2);
    let bare = url.replace(&format!(":{PASSWORD}"), "");
    let unusable = [
        url.replace(PASSWORD, &format!("{PASSWORD}-not")),
        format!("{bare}?password={PASSWORD}-not"),
        format!("{url}-not"),
        url.replace("postgres:", "mysql:"),
        url.replace("/ibid", "x/ibid"),
        format!("{url}?sslmode=nonsense"),
        format!("{url}?nonsense={PASSWORD}"),
        format!("{url}?sslmode=verify-full&sslrootcert=missing.pem"),
    ];
    unusable.iter().for_each(|url| run(url, &["status"], 2));
    let from_variable = home.command(&["--database", &bare, "export"]).env("PGPASSWORD", PASSWORD).output().unwrap();
    assert!(stdout(&from_variable).contains("heron"), "{}", stderr(&from_variable));
    assert!(!format!("{:?}", ibid::Database::new(&url).unwrap()).contains(PASSWORD));

    let server = machine.keep_up(&[]);
    let (client, metrics) = (server.client(&machine.token(&[])), server.client(&machine.token(&["--metrics"])));
    let mut answers = body(&client, "GET /v1/status", "") + &body(&metrics, "GET /metrics", "");
    postgres.stop();
    for route in ["GET /v1/status", "GET /ready"] {
        answers += &String::from_utf8(client.send(route, "").unwrap().into_body()).unwrap();
    }
    eventually(|| server.log().contains("503"));
    assert!(!answers.contains(PASSWORD) && !server.log().contains(PASSWORD) && !machine.home.has_on_disk(PASSWORD));
    run(&url, &["status"], 2);
    run(&url, &["serve", "--bind=127.0.0.1:0"], 2);
}

#[test]
fn a_worker_that_has_filled_the_database_still_gets_its_turns_and_logs_why_it_is_slow() {
    let Some(postgres) = own_server() else { return };
    let machine = Machine::on(&postgres.database().url);
    machine.import(&filler("otter", MANY), &["--no-embed"]);
    let token = machine.token(&[]);
    postgres.as_superuser().sql("ALTER DATABASE ibid CONNECTION LIMIT 3");
    let server = machine.serve(&[]);
    let client = server.client(&token);
    eventually(|| {
        std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| found(&client, "otter")))));
        server.log().contains("too many connections")
    });
    assert_eq!(client.ok("POST /v1/forget", json!({ "chat_id": "otter-0", "confirm": true }))["purged"], true);
}
