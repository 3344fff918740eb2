//! The database goes away, and comes back as itself or as its standby.

use std::sync::mpsc;
use std::time::Duration;

use super::*;

/// A worker that waits for the database instead fails here, and does not hang the test.
#[track_caller]
fn assert_unavailable(client: &Client) {
    let (answered, answers) = mpsc::channel();
    let requests = [
        ("GET /ready", String::new()),
        ("POST /v1/search", json!({ "query": "heron" }).to_string()),
        ("POST /v1/messages", turn("during", "Is the pike there?").to_string()),
    ];
    for (route, body) in requests {
        let (client, answered) = (client.clone(), answered.clone());
        std::thread::spawn(move || answered.send((route, client.refused(route, body))));
    }
    drop(answered);
    for _ in 0..3 {
        let (route, status) = answers.recv_timeout(Duration::from_secs(60)).expect("a refusal");
        assert_eq!(status, 503, "{route}");
    }
    client.get("/health");
}

/// Until then, every answer is 503.
#[track_caller]
fn wait_for_recovery(client: &Client) {
    for route in ["GET /ready", "GET /v1/status"] {
        eventually(|| {
            let status = status(client, route);
            assert!(matches!(status, 200 | 503), "{route}: {status}");
            status == 200
        });
    }
}

#[test]
fn a_worker_answers_503_while_the_database_is_stopped_killed_or_frozen_and_then_recovers() {
    let Some(mut postgres) = own_server() else { return };
    let machine = Machine::on(&postgres.database().url);
    machine.import(&filler("otter", MANY), &[]);
    let server = machine.keep_up(&["--no-dream"]);
    let client = server.client(&machine.token(&[]));
    type Step = fn(&mut Postgres);
    let outages: [(&str, Step, Step); 3] = [
        ("stopped", Postgres::stop, Postgres::start),
        ("killed", Postgres::kill, Postgres::start),
        ("frozen", |postgres| drop(postgres.freeze()), |postgres| postgres.thaw()),
    ];
    for (name, begin, end) in outages {
        add(&client, name, &format!("Was it {name}?"));
        begin(&mut postgres);
        assert_unavailable(&client);
        end(&mut postgres);
        wait_for_recovery(&client);
        assert!(found(&client, name) == [name] && found(&client, "otter").len() == 10);
    }
    add(&client, "after", "Is the heron back?");
    assert_eq!(found(&client, "heron"), ["after"]);
}

#[test]
fn workers_follow_a_promoted_standby() {
    let Some(mut primary) = own_server() else { return };
    let standby = primary.synchronous_standby();
    // Whichever comes first, the one that takes writes is chosen.
    let machines = [[&primary, &standby], [&standby, &primary]].map(|hosts| Machine::on(&Postgres::url_of(&hosts)));
    let (token, servers) = (machines[1].token(&[]), machines.each_ref().map(|machine| machine.serve(&[])));
    let clients = servers.each_ref().map(|server| server.client(&token));
    add(&clients[0], "1", "Where do herons nest?");
    add(&clients[1], "2", "What do walruses eat?");

    primary.kill();
    clients.iter().for_each(assert_unavailable);
    standby.promote();
    clients.iter().for_each(wait_for_recovery);
    assert!(found(&clients[1], "herons") == ["1"] && found(&clients[0], "walruses") == ["2"]);
    add(&clients[0], "3", "Do otters sleep?");
    assert_eq!(found(&clients[1], "otters"), ["3"]);
}

/// The new primary gives the lost changes' numbers to others, so a position alone would pass the cache as current.
#[test]
fn a_cache_that_is_ahead_of_a_promoted_standby_is_not_believed() {
    let Some(mut primary) = own_server() else { return };
    let first = Machine::on(&primary.database().url);
    first.import(&filler("otter", MANY), &[]);
    let (token, mut standby) = (first.token(&[]), primary.standby());
    standby.stop();
    let machine = Machine::on(&Postgres::url_of(&[&primary, &standby]));
    let server = machine.serve(&[]);
    let client = server.client(&token);
    client.ok("POST /v1/messages", json!({ "messages": filler("walrus", MANY) }));
    assert_eq!(found(&client, "walrus").len(), 10);

    primary.kill();
    standby.start();
    standby.promote();
    let fresh = Machine::on(&standby.database().url);
    fresh.import(&filler("heron", MANY + 1), &[]);
    wait_for_recovery(&client);
    assert!(hits(&client, "walrus", "keyword").is_empty() && found(&client, "heron").len() == 10);
    assert_eq!(hits(&client, "heron", "vector"), hits(&fresh.serve(&[]).client(&token), "heron", "vector"));
}

#[test]
fn without_its_synchronous_standby_a_primary_is_read_and_writes_are_refused() {
    let Some(primary) = own_server() else { return };
    let (mut standby, database) = (primary.synchronous_standby(), primary.database());
    let machine = Machine::on(&database.url);
    let server = machine.serve(&[]);
    let client = server.client(&machine.token(&[]));
    add(&client, "1", "Where do herons nest?");

    standby.stop();
    (2..30).for_each(|id| assert_eq!(client.refused("POST /v1/messages", turn(&id.to_string(), "An otter.")), 503));
    assert!(found(&client, "herons") == ["1"] && found(&client, "otter").is_empty());
    assert!(database.connections() < 8, "each refused write left a process behind");
    standby.start();
    eventually(|| client.send("POST /v1/messages", &turn("2", "An otter.").to_string()).unwrap().status() == 200);
    assert_eq!(found(&client, "otter"), ["2"]);
}

#[test]
fn a_database_that_is_put_back_to_a_copy_is_not_filled_or_mistaken_for_the_old_one() {
    let Some(postgres) = own_server() else { return };
    let database = postgres.database();
    let machine = Machine::on(&database.url);
    machine.import(&filler("otter", MANY), &["--no-embed"]);
    let token = machine.token(&[]);
    let server = Database::at(postgres.as_superuser().url.replace("/ibid", "/postgres"));
    server.sql("CREATE DATABASE earlier TEMPLATE ibid");
    machine.import(&filler("walrus", MANY), &["--no-embed"]);
    let worker = machine.serve(&[]);
    let client = worker.client(&token);
    assert_eq!(found(&client, "walrus").len(), 10);

    for template in ["template0", "earlier"] {
        server.sql("DROP DATABASE ibid (FORCE)");
        server.sql(&format!("CREATE DATABASE ibid OWNER keeper TEMPLATE {template}"));
        if template == "template0" {
            assert!(status(&client, "GET /ready") == 503 && database.tables() == 0);
        }
    }
    Machine::on(&database.url).import(&filler("heron", MANY + 1), &["--no-embed"]);
    wait_for_recovery(&client);
    assert!(hits(&client, "walrus", "keyword").is_empty() && found(&client, "heron").len() == 10);
}
