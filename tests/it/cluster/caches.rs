//! A worker's home is a cache: bounded, and safe to delete.

use std::fs;
use std::path::PathBuf;

use super::*;

const MIB: usize = 1 << 20;

impl Machine {
    /// Each file with its bytes. A running worker may delete one at any moment.
    pub(super) fn cache(&self) -> Vec<(PathBuf, Vec<u8>)> {
        let paths = walkdir::WalkDir::new(self.home.path()).into_iter().flatten().map(|entry| entry.into_path());
        paths.filter_map(|path| fs::read(&path).ok().map(|bytes| (path, bytes))).collect()
    }

    pub(super) fn cache_bytes(&self) -> usize {
        self.cache().iter().map(|(_, bytes)| bytes.len()).sum()
    }
}

fn answers(client: &Client) -> [Vec<Value>; 2] {
    ["keyword", "vector"].map(|mode| {
        let request = json!({ "query": "otter day 7", "mode": mode, "now": "2026-12-01T12:00:00Z" });
        client.ok("POST /v1/search", request)["hits"].as_array().unwrap().clone()
    })
}

#[test]
fn a_cache_may_be_deleted_under_a_running_worker() {
    let Some(database) = database() else { return };
    let (writer, machine) = (Machine::on(&database.url), Machine::on(&database.url));
    writer.import(&filler("otter", MANY), &[]);
    let server = machine.serve(&[]);
    let client = server.client(&writer.token(&[]));
    let before = answers(&client);
    assert!(before.iter().all(|hits| hits.len() == 10) && machine.cache_bytes() > 0);
    eventually(|| fs::remove_dir_all(machine.home.path()).is_ok());
    assert_eq!(answers(&client), before);

    // Enough to be written to indexes whose folders are gone.
    client.ok("POST /v1/messages", json!({ "messages": filler("heron", MANY) }));
    assert!(found(&client, "heron").len() == 10 && found(&client, "otter").len() == 10);
    assert!(machine.cache_bytes() > 0 && status(&client, "GET /ready") == 200);
    let after = answers(&client);
    let fresh = Machine::on(&database.url);
    assert_eq!(answers(&fresh.serve(&[]).client(&writer.token(&[]))), after);
}

#[test]
fn a_cache_shrinks_to_its_bound_and_every_user_is_still_answered() {
    let Some(database) = database() else { return };
    let (writer, folder) = (Machine::on(&database.url), Home::new());
    folder.import(&filler("otter", 2 * MANY));
    let backup = folder.file("backup", "") + ".ibid";
    folder.json(&["backup", &backup]);
    let tokens = ["a", "b", "c", "d", "e", "f"].map(|user| {
        writer.json(&["restore", &backup, "--user", user]);
        writer.token(&["--user", user])
    });
    let everyones = |server: &Server| tokens.each_ref().map(|token| answers(&server.client(token)));

    let (roomy, tight) = (Machine::on(&database.url), Machine::on(&database.url));
    let expected = everyones(&roomy.serve(&[]));
    assert!(roomy.cache_bytes() > MIB, "{}", roomy.cache_bytes());
    let server = tight.serve(&["--cache-size=1"]);
    assert_eq!(everyones(&server), expected);
    eventually(|| tight.cache_bytes() <= MIB);
    assert!(tight.cache_bytes() > 0);
    assert_eq!(everyones(&server), expected);
}
