//! Embedding and dreaming pass from worker to worker.

use std::process::Stdio;

use super::*;
use crate::llm::fake::{Fake, Reply};

fn pending(client: &Client) -> usize {
    client.get("/v1/status")["pending"].as_u64().unwrap() as usize
}

#[test]
fn upkeep_embeds_and_dreams_for_users_whom_the_worker_has_never_served() {
    let Some(database) = database() else { return };
    let (writer, machine) = (Machine::on(&database.url), Machine::on(&database.url));
    writer.import(&filler("otter", 100), &["--user=early", "--no-embed"]);
    let _server = machine.keep_up(&[]);
    eventually(|| writer.json(&["status", "--user=early"])["pending"] == 0);

    let old = with(said("1", "I am vegetarian."), json!({ "time": "2025-03-01T12:00:00Z" }));
    for user in ["--user=early", "--user=late"] {
        writer.import(std::slice::from_ref(&old), &[user, "--no-embed"]);
        eventually(|| writer.json(&["status", user])["pending"] == 0);
        eventually(|| writer.json(&["memory", "list", user]).to_string().contains("vegetarian"));
    }
}

#[test]
fn the_chunks_of_a_process_that_is_killed_while_it_embeds_go_to_another() {
    const BACKLOG: usize = 3000;
    let Some(database) = database() else { return };
    let (doomed, machine) = (Machine::on(&database.url), Machine::on(&database.url));
    doomed.import(&filler("otter", BACKLOG), &["--no-embed"]);
    let server = machine.serve(&["--no-embed", "--no-dream"]);
    let client = server.client(&machine.token(&[]));

    // It takes its next chunks as it stores the last, so it holds some from the first batch to the end.
    let mut embedding = doomed.home.command(&doomed.args(&["embed"])).stdout(Stdio::null()).spawn().unwrap();
    while pending(&client) == BACKLOG && embedding.try_wait().unwrap().is_none() {}
    embedding.kill().unwrap();
    embedding.wait().unwrap();
    assert!((1..BACKLOG).contains(&pending(&client)));
    eventually(|| client.ok("POST /v1/embed", "")["pending"] == 0);
}

#[test]
fn one_worker_dreams_at_a_time_and_a_dead_ones_turn_ends() {
    let Some(database) = database() else { return };
    let mut is_first = true;
    let llm = Fake::new(move |_| std::mem::take(&mut is_first).then_some(Reply::Silence));
    let machines = [(); 2].map(|()| Machine::on(&database.url));
    let old = with(said("1", "I work as a baker in Lyon."), json!({ "time": "2025-03-01T12:00:00Z" }));
    machines[0].import(&[old], &[]);
    machines[0].json(&["config", "load", &machines[0].home.file("config.toml", format!("[llm]\nurl = {:?}", llm.url))]);
    let doomed = machines[0].keep_up(&[]);
    eventually(|| llm.everything_sent().contains("baker"));

    let server = machines[1].keep_up(&[]);
    let (client, metrics) = (server.client(&machines[1].token(&[])), server.client(&machines[1].token(&["--metrics"])));
    eventually(|| !body(&metrics, "GET /metrics", "").contains("ibid_upkeep_steps_total{task=\"llm_dream\"} 0"));
    assert_eq!(llm.requests("memories").len(), 1);
    // A dream holds up no writer.
    add(&client, "2", "Where do herons nest?");

    drop(doomed);
    eventually(|| client.get("/v1/memories").to_string().contains("baker"));
}
