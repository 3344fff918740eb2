//! The organisation's policy, which binds every way into a store.

use serde_json::{Value, json};

use crate::home::{Home, said, text};
use crate::losses::old;
use crate::serve_client::{Client, Server, token};
use crate::serve_users::sign_up;

const CHANGE: &str = "PATCH /admin/policy";

fn administering(home: &Home) -> (Server, Client) {
    let server = Server::start(home, &[]);
    let admin = server.client(&token(home, &["--admin"]));
    (server, admin)
}

fn memories(home: &Home) -> Vec<String> {
    let listed = home.json(&["memory", "list", "--all"]);
    let learned = listed["memories"].as_array().unwrap().iter().filter(|memory| memory["origin"] != "instructions");
    learned.map(|memory| text(&memory["text"]).to_owned()).collect()
}

fn refusal(client: &Client, route: &str, body: Value) -> String {
    let response = client.send(route, &body.to_string()).unwrap();
    assert!(response.status().is_client_error());
    String::from_utf8(response.into_body()).unwrap()
}

#[test]
fn switching_memory_off_erases_it_once_confirmed_and_nobody_can_switch_it_on() {
    let home = Home::with(&[said("1", "Which bus goes to the weir?")]);
    home.json(&["remember", "I keep a tame heron."]);
    home.json(&["remember", "--user=bo", "I breed axolotls."]);
    home.json(&["memory", "instructions", "Answer briefly."]);
    let backup = home.file("backup", "") + ".ibid";
    home.json(&["backup", &backup]);
    let elsewhere = home.open();
    let (server, admin) = administering(&home);
    let off = json!({ "memory_available": false });

    let preview = admin.ok("POST /admin/policy/preview", &off);
    assert_eq!([&preview["memories"], &preview["users"], &preview["messages"]], [2, 2, 0]);
    let unconfirmed = refusal(&admin, CHANGE, off);
    assert!(unconfirmed.contains("2 memories of 2 users"), "{unconfirmed}");
    assert!(!format!("{preview}{unconfirmed}").contains("heron"));
    assert!(admin.get("/admin/policy")["memory_available"] == true && memories(&home).len() == 1);

    assert_eq!(admin.ok(CHANGE, json!({ "memory_available": false, "confirm": true }))["memories"], 2);
    assert!(!home.has_on_disk("heron") && !home.has_on_disk("axolotls"));
    assert!(home.has_on_disk("Answer briefly.") && home.ids() == ["1"]);
    let later = server.client(&sign_up(&admin, "later"));
    assert_eq!(later.get("/v1/settings")["memory-unavailable"], true);
    let on_http =
        [("PUT /v1/settings/memory", json!({ "value": "on" })), ("POST /v1/memories", json!({ "text": "I row." }))];
    let mut reasons = Vec::from(on_http.map(|(route, body)| refusal(&later, route, body)));
    drop(server);
    reasons.extend([home.error(&["memory", "resume"]), home.error(&["remember", "--user=new", "I row."])]);
    reasons.extend([elsewhere.remember("I row.").unwrap_err().to_string(), home.json(&["dream"]).to_string()]);
    assert!(reasons.iter().all(|why| why.contains("organisation has switched memory off")), "{reasons:#?}");
    home.json(&["restore", &backup]);
    assert!(!home.has_on_disk("heron") && memories(&home).is_empty());

    // What was said meanwhile feeds memory only if the user asks for a rebuild.
    home.json(&["add", "--chat=c", "I am vegetarian."]);
    administering(&home).1.ok(CHANGE, json!({ "memory_available": true }));
    home.json(&["dream"]);
    assert!(memories(&home).is_empty());
    home.json(&["add", "--chat=d", "I live in Busan."]);
    assert_eq!(memories(&home), ["I live in Busan."]);
    home.json(&["dream", "--rebuild"]);
    assert!(memories(&home).contains(&"I am vegetarian.".to_owned()));
}

#[test]
fn memory_may_start_off_for_new_users_alone() {
    let home = Home::with(&[said("1", "otter")]);
    let (server, admin) = administering(&home);
    admin.ok(CHANGE, json!({ "memory_starts_on": false }));
    assert_eq!(home.json(&["config"])["memory"], true);
    let ana = server.client(&sign_up(&admin, "ana"));
    assert_eq!(ana.get("/v1/settings")["memory"], false);
    ana.ok("POST /v1/messages", json!({ "messages": [said("1", "I am vegetarian.")] }));
    admin.ok(CHANGE, json!({ "memory_starts_on": true }));
    assert_eq!(ana.get("/v1/settings")["memory"], false);
    ana.ok("PUT /v1/settings/memory", json!({ "value": "on" }));
    ana.ok("POST /v1/messages", json!({ "messages": [said("2", "I live in Busan.")] }));
    ana.ok("POST /v1/dreams", "");
    let known = ana.get("/v1/memories?all=true").to_string();
    assert!(known.contains("Busan") && !known.contains("vegetarian"), "{known}");
}

#[test]
fn the_longest_retention_erases_once_confirmed_and_caps_each_users_own() {
    let home = Home::with(&[old("1"), old("2"), said("3", "otter")]);
    home.json(&["config", "set", "--user=brief", "keep-chats", "7"]);
    home.json(&["config", "set", "--user=damaged", "priority", "off"]);
    let failing = Vec::from_iter(home.database.is_none().then_some("damaged"));
    for user in &failing {
        std::fs::write(home.path().join("users").join(user).join("ledger.sqlite"), [7; 8192]).unwrap();
    }
    let (_server, admin) = administering(&home);
    assert_eq!(admin.refused(CHANGE, json!({ "longest_retention": 0 })), 400);
    assert!(
        refusal(&admin, CHANGE, json!({ "longest_retention": 30 })).contains("2 messages, 2 whole chats of 1 user")
    );
    assert_eq!(home.ids().len(), 3);
    let done = admin.ok(CHANGE, json!({ "longest_retention": 30, "confirm": true }));
    assert!(done["messages"] == 2 && done["failed"] == json!(failing), "{done}");
    assert!(!home.has_on_disk("walrus") && home.ids() == ["3"]);

    for value in ["31", "off"] {
        assert!(home.error(&["config", "set", "keep-chats", value]).contains("at most 30 days"));
    }
    let kept = |user| home.json(&["config", "--user", user])["keep-chats"].clone();
    assert_eq!([kept("default"), kept("brief"), kept("later")], [30, 7, 30]);
    assert_eq!(home.store(&[old("4")])["added"], 0);
    // A change of another field leaves it, and neither a longer one nor none needs a confirmation.
    assert_eq!(admin.ok(CHANGE, json!({ "memory_starts_on": true }))["policy"]["longest_retention"], 30);
    admin.ok(CHANGE, json!({ "longest_retention": 60 }));
    admin.ok(CHANGE, json!({ "longest_retention": null }));
    assert_eq!([kept("default"), kept("brief")], [Value::Null, json!(7)]);
}

#[test]
fn a_damaged_policy_does_not_pass_for_none() {
    let home = Home::with(&[said("1", "otter")]);
    std::fs::write(home.path().join("policy.json"), r#"{"memory_availble": false}"#).unwrap();
    assert!(home.error(&["remember", "I row."]).contains("policy is damaged"));
    let server = Server::start(&home, &[]);
    assert_eq!(server.stranger().refused("GET /ready", ""), 503);
    std::fs::remove_file(home.path().join("policy.json")).unwrap();
    assert_eq!(server.stranger().get("/ready"), json!({ "status": "ready" }));
}
