//! Users share every table, and nothing else.

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::*;

/// Names that a careless comparison or a careless quote would confuse, and each one's word.
const USERS: [(&str, &str); 3] = [("ana", "heron"), ("Ana", "walrus"), ("ana' OR ''='", "axolotl")];

fn everything(client: &Client) -> String {
    let all = "heron walrus axolotl";
    let reads =
        ["chats", "chats/chat-1", "memories?all=true", "summary", "instructions", "projects", "dreams", "hidden"];
    let mut answers = Vec::from(reads.map(|path| body(client, &format!("GET /v1/{path}"), "")));
    answers.push(body(client, "GET /v1/export/messages", ""));
    answers.extend(["keyword", "vector"].map(|mode| json!(hits(client, all, mode)).to_string()));
    answers.push(body(client, "POST /v1/recall", &json!({ "question": all }).to_string()));
    answers.concat()
}

fn users_are_kept_apart(url: &str) {
    let machine = Machine::on(url);
    // Every user's requests then pass through the same few connections.
    let server = machine.serve(&["--database-connections=4"]);
    let [admin, service] = ["--admin", "--service"].map(|kind| server.client(&machine.token(&[kind])));
    let encoded = |name| utf8_percent_encode(name, NON_ALPHANUMERIC).to_string();
    let clients = USERS.map(|(name, word)| {
        admin.ok("POST /admin/users", json!({ "name": name }));
        let client = service.with("ibid-user", &encoded(name));
        // The ids, and so the citations, are the same for all.
        let message = with(said("1", &format!("I have a pet {word}.")), json!({ "title": word, "project": word }));
        assert_eq!(client.ok("POST /v1/messages", json!({ "messages": [message] }))["added"], 1);
        client.ok("POST /v1/memories", json!({ "text": format!("My boat is called {word}.") }));
        client.ok("PUT /v1/instructions", json!({ "text": format!("Call me {word}.") }));
        client.ok("POST /v1/dreams", "");
        client
    });
    let sees_only_their_own = |at: usize| {
        let seen = everything(&clients[at]);
        assert_eq!(USERS.map(|(_, word)| seen.contains(word)), [0, 1, 2].map(|other| other == at), "{seen}");
        assert_eq!(clients[at].get("/v1/status")["messages"], 1);
        assert!(clients[at].get("/v1/memories").to_string().contains("My boat"));
    };
    (0..3).for_each(sees_only_their_own);

    clients[0].ok("PUT /v1/settings/memory", json!({ "value": "off", "confirm": true }));
    clients[0].ok("POST /v1/forget", json!({ "all": true, "confirm": true }));
    assert_eq!(clients[0].get("/v1/status")["messages"], 0);
    (1..3).for_each(sees_only_their_own);
    admin.ok(&format!("DELETE /admin/users/{}", encoded(USERS[2].0)), "");
    sees_only_their_own(1);
    assert_eq!(clients[1].get("/v1/settings")["memory"], true);
    // Another user's erasure does not bar the chat.
    let next = with(said("2", "What does it eat?"), json!({ "chat_id": "chat-1" }));
    assert_eq!(clients[1].ok("POST /v1/messages", json!({ "messages": [next] }))["added"], 1);
}

#[test]
fn users_are_kept_apart_under_an_ordinary_role() {
    let Some(database) = database() else { return };
    users_are_kept_apart(&database.url);
}

/// Row security does not bind a superuser.
#[test]
fn users_are_kept_apart_under_a_superuser() {
    let Some(postgres) = own_server() else { return };
    users_are_kept_apart(&postgres.as_superuser().url);
}

#[test]
fn more_users_take_no_more_tables_and_every_table_is_keyed_by_its_user() {
    let Some(database) = database() else { return };
    let machine = Machine::on(&database.url);
    let server = machine.serve(&[]);
    let [admin, service] = ["--admin", "--service"].map(|kind| server.client(&machine.token(&[kind])));
    let join = |user: usize| {
        admin.ok("POST /admin/users", json!({ "name": user.to_string() }));
        add(&service.with("ibid-user", &user.to_string()), "1", "I am vegetarian.");
    };
    let relations = || database.number("SELECT count(*) FROM pg_class WHERE relpersistence <> 't'");
    join(0);
    let for_one = relations();
    (1..20).for_each(join);
    assert!(database.tables() > 0 && relations() == for_one);

    let unkeyed = database.sql(
        "SELECT tablename FROM pg_tables WHERE schemaname = 'ibid'
         EXCEPT SELECT table_name FROM information_schema.columns WHERE table_schema = 'ibid' AND column_name = 'owner'",
    );
    // Its one row has the format and the policy, which are nobody's.
    assert_eq!((unkeyed.as_str(), database.number("SELECT count(*) FROM ibid.deployment")), ("deployment", 1));
}
