//! What one worker has acknowledged holds on the next request to another.

use std::collections::BTreeSet;
use std::thread;

use ibid::Ibid;

use super::*;
use crate::serve_users::sign_up;

#[test]
fn a_write_on_one_worker_is_seen_by_the_next_read_on_another() {
    let Some(database) = database() else { return };
    let machines = [(); 2].map(|()| Machine::on(&database.url));
    machines[0].import(&filler("otter", MANY), &[]);
    let (token, servers) = (machines[0].token(&[]), machines.each_ref().map(|machine| machine.serve(&[])));
    let [first, second] = servers.each_ref().map(|server| server.client(&token));
    for round in 0..10 {
        let (writer, reader) = [(&first, &second), (&second, &first)][round % 2];
        let word = format!("heron{round}x");
        assert!(found(reader, &word).is_empty());
        add(writer, &word, &format!("Where does the {word} nest?"));
        assert_eq!(found(reader, &word), [word]);
    }
    add(&first, "diet", "I am vegetarian.");
    assert_eq!(hits(&second, "eats no meat", "vector")[0]["message_id"], "diet");
    assert!(second.get("/v1/memories").to_string().contains("vegetarian"));

    second.ok("POST /v1/messages", turn("diet", "I am vegan."));
    assert!(found(&first, "vegetarian").is_empty() && found(&first, "vegan") == ["diet"]);
    second.ok("PATCH /v1/chats/chat-diet", json!({ "project": "health" }));
    second.ok("PUT /v1/projects/health", json!({ "mode": "isolated" }));
    assert!(found(&first, "vegan").is_empty() && !first.get("/v1/memories").to_string().contains("vegan"));
    first.ok("PUT /v1/settings/priority", json!({ "value": "off" }));
    assert_eq!(second.get("/v1/settings")["priority"], false);

    let (home, shared) = (Home::new(), ibid::Database::new(&database.url).unwrap());
    let library = Ibid::options().home(home.path()).database(shared).open().unwrap();
    assert_eq!(library.search("heron3x").unwrap().hits[0].message.message_id, "heron3x");
    assert!(machines.iter().all(|machine| !machine.home.path().join("users").exists()));
}

#[test]
fn writers_of_one_chat_take_turns_and_a_turn_that_both_get_is_stored_once() {
    let Some(database) = database() else { return };
    let machines = [(); 2].map(|()| Machine::on(&database.url));
    let (token, servers) = (machines[0].token(&[]), machines.each_ref().map(|machine| machine.serve(&[])));
    let write = |writer: usize| {
        let (own, other) = (servers[writer % 2].client(&token), servers[1 - writer % 2].client(&token));
        let mut added = 0;
        for id in (0..20).flat_map(|number| [format!("all{number}x"), format!("own{writer}x{number}x")]) {
            let message = with(said(&id, &format!("Is {id} here?")), json!({ "chat_id": "one" }));
            added += own.ok("POST /v1/messages", json!({ "messages": [message] }))["added"].as_u64().unwrap();
            assert_eq!(found(&other, &id), [id]);
        }
        added
    };
    let added =
        thread::scope(|scope| [0, 1, 2, 3].map(|at| scope.spawn(move || write(at))).map(|it| it.join().unwrap()));
    let stored = machines[1].lines(&["export"]);
    let places: BTreeSet<u64> = stored.iter().map(|message| message["seq"].as_u64().unwrap()).collect();
    assert_eq!((added.iter().sum::<u64>(), stored.len(), places.len()), (100, 100, 100));
}

#[test]
fn users_tokens_and_the_policy_are_shared() {
    let Some(database) = database() else { return };
    let machines = [(); 3].map(|()| Machine::on(&database.url));
    let servers = [0, 1].map(|at| machines[at].serve(&[]));
    let admins = servers.each_ref().map(|server| server.client(&machines[2].token(&["--admin"])));
    let token = sign_up(&admins[0], "ana");
    let ana = servers[1].client(&token);
    assert_eq!(admins[1].get("/admin/users")["users"], json!([{ "name": "ana" }]));
    assert_eq!(admins[1].refused("POST /admin/users", json!({ "name": "ana" })), 409);
    assert!(!database.dump().contains(&token["ibid_".len()..]));

    ana.ok("POST /v1/memories", json!({ "text": "I keep a tame heron." }));
    assert_eq!(
        admins[0].ok("PATCH /admin/policy", json!({ "memory_available": false, "confirm": true }))["memories"],
        1
    );
    assert_eq!(admins[1].get("/admin/policy")["memory_available"], false);
    assert_eq!(ana.get("/v1/memories?all=true")["memories"], json!([]));
    assert!((400..500).contains(&ana.refused("POST /v1/memories", json!({ "text": "I row." }))));
    assert!(machines[2].home.error(&machines[2].args(&["remember", "I row."])).contains("switched memory off"));

    let listed = admins[1].get("/admin/users/ana/tokens");
    admins[0].ok(&format!("DELETE /admin/tokens/{}", text(&listed["tokens"][0]["id"])), "");
    assert_eq!(ana.refused("GET /v1/status", ""), 401);
}

#[test]
fn a_name_that_is_taken_again_gets_nothing_from_a_worker_that_had_the_old_user_open() {
    let Some(database) = database() else { return };
    let machines = [(); 2].map(|()| Machine::on(&database.url));
    let servers = machines.each_ref().map(|machine| machine.serve(&[]));
    let admin = servers[0].client(&machines[0].token(&["--admin"]));
    let service = servers[1].client(&machines[0].token(&["--service"])).with("ibid-user", "ana");
    let old = servers[1].client(&sign_up(&admin, "ana"));
    old.ok("POST /v1/messages", json!({ "messages": filler("otter", MANY) }));
    assert_eq!(found(&service, "otter").len(), 10);

    // With as many changes as before, and no request to that worker in between.
    admin.ok("DELETE /admin/users/ana", "");
    let new = servers[0].client(&sign_up(&admin, "ana"));
    new.ok("POST /v1/messages", json!({ "messages": filler("heron", MANY) }));
    assert_eq!(old.refused("GET /v1/status", ""), 401);
    assert!(found(&service, "otter").is_empty() && found(&service, "heron").len() == 10);
    assert!(hits(&service, "otter", "vector").iter().all(|hit| text(&hit["text"]).contains("heron")));

    admin.ok("DELETE /admin/users/ana", "");
    assert_eq!(service.refused("POST /v1/messages", turn("1", "Hello")), 404);
    assert_eq!(admin.get("/admin/users")["users"], json!([]));
}

#[test]
fn workers_that_start_together_on_an_empty_database_all_serve() {
    let Some(database) = database() else { return };
    let machines = [(); 6].map(|()| Machine::on(&database.url));
    let servers =
        thread::scope(|scope| machines.each_ref().map(|it| scope.spawn(|| it.serve(&[]))).map(|it| it.join().unwrap()));
    let token = machines[0].token(&[]);
    add(&servers[0].client(&token), "1", "Where do herons nest?");
    for server in &servers {
        assert_eq!(found(&server.client(&token), "herons"), ["1"], "{}", server.log());
    }
}

#[test]
fn sync_leaves_the_documents_that_another_machine_follows() {
    let Some(database) = database() else { return };
    let machine = Machine::on(&database.url);
    let [theirs, ours] = ["theirs", "ours"].map(|name| format!("notes/{name}.md"));
    let folder = machine.home.file(&theirs, "Herons nest in colonies.").replace("/theirs.md", "");
    let sync = || machine.json(&["sync", "--no-embed", "--documents", &folder]);
    sync();
    // As if under another host's name.
    database.sql("UPDATE ibid.synced SET path = ~path");
    std::fs::remove_file(machine.home.file(&theirs, "")).unwrap();
    let ours = machine.home.file(&ours, "Otters hold hands.");
    assert_eq!(sync()["removed"], 0);
    std::fs::remove_file(ours).unwrap();
    assert_eq!(sync()["gone"].as_array().unwrap().len(), 1);
}
