//! Dreams, with the built-in dreamer.

use serde_json::{Value, json};

use crate::home::{Home, said, text, with};

fn on(month: u32, id: &str, words: &str) -> Value {
    with(said(id, words), json!({ "time": format!("2025-{month:02}-10T10:00:00Z") }))
}

/// The status of each memory that holds `word`.
fn statuses(home: &Home, word: &str) -> Vec<String> {
    let memories = home.json(&["memory", "list", "--all"])["memories"].as_array().unwrap().clone();
    let holding = memories.iter().filter(|memory| text(&memory["text"]).contains(word));
    holding.map(|memory| text(&memory["status"]).to_owned()).collect()
}

#[test]
fn what_lasts_is_kept_with_its_quote_and_the_rest_is_left() {
    let home = Home::with(&[
        on(1, "job", "I work as a marine biologist in Bergen. How do I cite a preprint?"),
        on(2, "again", "I work as a marine biologist in Bergen."),
        on(3, "question", "What is the tallest mountain in Chile?"),
        on(4, "game", "Let's role-play. I am a wizard and I live in a tower."),
        on(5, "health", "I was diagnosed with type 2 diabetes last year."),
        with(on(6, "guess", "You are probably a keen cyclist."), json!({ "role": "assistant" })),
        with(on(7, "private", "I have a sister called Ingrid."), json!({ "mode": "no-memory" })),
    ]);
    assert_eq!(home.json(&["dream", "--dry-run"])["changes"][0]["action"], "added");
    assert!(statuses(&home, "").is_empty());

    let report = home.json(&["dream"]);
    assert_eq!([&report["chats"], &report["withheld"]], [6, 1]);
    let memories = home.json(&["memory", "list"])["memories"].clone();
    assert_eq!(memories.as_array().unwrap().len(), 1, "{memories}");
    let evidence = memories[0]["evidence"].as_array().unwrap();
    assert_eq!(evidence.len(), 2);
    assert_eq!(evidence[0]["quote"], "I work as a marine biologist in Bergen.");

    let second = home.json(&["dream"]);
    assert_eq!((&second["chats"], &second["changes"], &second["id"]), (&json!(0), &json!([]), &Value::Null));
    home.json(&["chats", "set", "chat-private", "--mode", "normal"]);
    assert_eq!(home.json(&["dream"])["chats"], 1);
    assert_eq!(statuses(&home, "Ingrid"), ["current"]);
}

#[test]
fn the_later_statement_wins_in_any_order_of_import() {
    let (old, new) = (on(1, "old", "I live in Seoul."), on(6, "new", "I moved to Busan."));
    for order in [[&old, &new], [&new, &old]] {
        let home = Home::new();
        for message in order {
            home.store(std::slice::from_ref(message));
            home.json(&["dream"]);
        }
        assert_eq!([statuses(&home, "Seoul"), statuses(&home, "Busan")], [["superseded"], ["current"]]);
    }
}

#[test]
fn undo_and_rebuild_destroy_nothing_and_forgetting_outranks_both() {
    let home = Home::with(&[on(1, "old", "I live in Seoul."), on(2, "dog", "I have a greyhound called Pickle.")]);
    home.json(&["dream"]);
    home.store(&[on(6, "new", "I moved to Busan.")]);
    home.json(&["dream"]);
    assert_eq!(home.json(&["dream", "log"])["dreams"][0]["changes"][1]["action"], "superseded");

    home.json(&["dream", "undo"]);
    home.json(&["dream"]);
    assert!(statuses(&home, "Seoul") == ["current"] && statuses(&home, "Busan").is_empty());
    home.json(&["dream", "--rebuild"]);
    assert_eq!([statuses(&home, "Seoul"), statuses(&home, "Pickle")], [["superseded"], ["current"]]);

    home.json(&["forget", "--chat", "chat-new", "--yes"]);
    assert_eq!(statuses(&home, "Seoul"), ["current"]);
    home.json(&["dream", "undo"]);
    assert_eq!(statuses(&home, "Pickle"), ["current"]);
    assert!(statuses(&home, "Busan").is_empty() && !home.json(&["dream", "log"]).to_string().contains("Busan"));
}

#[test]
fn a_dream_leaves_the_users_own_words_and_follows_an_edited_message() {
    let home = Home::with(&[on(6, "new", "I moved to Busan."), on(2, "dog", "I have a greyhound called Pickle.")]);
    home.json(&["--now", "2025-01-01T00:00:00Z", "remember", "I live in Seoul."]);
    home.json(&["dream"]);
    assert_eq!(statuses(&home, "Seoul"), ["current"]);

    home.store(&[on(2, "dog", "How fast can a greyhound run?")]);
    home.json(&["dream"]);
    assert_eq!(statuses(&home, "Pickle"), ["superseded"]);
}

#[test]
fn a_relative_date_is_resolved_and_a_pause_is_respected() {
    let home = Home::with(&[on(3, "trip", "I'm flying to Oslo next month for my brother's wedding.")]);
    home.json(&["memory", "pause"]);
    home.store(&[on(4, "paused", "I have a greyhound called Pickle.")]);
    assert_eq!(home.json(&["dream"])["chats"], 0);
    home.json(&["memory", "resume"]);
    home.json(&["dream", "--rebuild"]);
    assert!(statuses(&home, "April 2025, outcome unknown") == ["elapsed"] && statuses(&home, "Pickle").is_empty());
}

#[test]
fn a_coding_chat_keeps_its_conventions_in_its_project() {
    let in_repo = |id, words| with(on(1, id, words), json!({ "project": "shop", "folder": "/src/shop" }));
    let home = Home::with(&[
        in_repo("rule", "We never merge to main without a reviewed pull request."),
        in_repo("fact", "The router is defined in src/router.rs."),
    ]);
    home.json(&["dream"]);
    let inside = home.json(&["--in", "shop", "memory", "list"])["memories"].clone();
    assert!(inside.as_array().unwrap().len() == 1 && inside[0]["block"] == "conventions", "{inside}");
    assert!(statuses(&home, "").is_empty());

    let blocks =
        home.file("blocks.toml", "[[block]]\nname = \"x\"\nsubject = \"nobody\"\ndescription = \"\"\nlimit = 1");
    assert!(home.error(&["dream", "--blocks", &blocks]).contains("`user`, `project`"));
}

#[test]
fn what_the_assistant_left_open_is_opt_in_and_expires_unless_confirmed() {
    let home = Home::new();
    let answer = "The schema is done. I'll write the migration tomorrow.";
    let add =
        |chat| home.json(&["--now", "2025-03-01T00:00:00Z", "add", "--chat", chat, "--role", "assistant", answer]);
    let recalled =
        |now| text(&home.json(&["--now", now, "recall", "hello"])["text"]).contains("the assistant's promise");
    add("before");
    assert!(!recalled("2025-03-02T00:00:00Z"));

    home.json(&["config", "set", "afterstate", "on"]);
    add("after");
    assert!(recalled("2025-03-02T00:00:00Z") && !recalled("2025-03-09T00:00:00Z"));
    assert_eq!(home.json(&["--now", "2025-03-02T00:00:00Z", "memory", "summary"])["topics"], json!([]));
    home.json(&["--now", "2025-03-02T00:00:00Z", "dream"]);
    assert!(recalled("2025-03-09T00:00:00Z"));
}

#[test]
fn memory_beats_search_alone_on_what_has_changed() {
    let set = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/probes/en");
    let axes = Home::new().json(&["eval", "memory", set])["axes"].clone();
    let share = |axis: &str, arm: &str| axes[axis][arm].as_f64().unwrap();
    assert!(share("fresh", "both") > share("fresh", "search") && share("recall", "both") >= 0.8, "{axes}");
}

#[test]
fn a_change_retires_one_thing_and_leaves_its_neighbours() {
    let home = Home::with(&[
        on(1, "choir", "I sing in a choir every Thursday."),
        on(2, "bank", "I bank with Nordea."),
        on(3, "olives", "I can't stand olives."),
        on(9, "left", "I no longer sing in the choir."),
    ]);
    home.json(&["dream"]);
    assert_eq!(statuses(&home, "every Thursday"), ["superseded"]);
    assert_eq!([statuses(&home, "Nordea"), statuses(&home, "olives")], [["current"], ["current"]]);
}

#[test]
fn a_dream_ends_on_the_kernel_that_shares_its_thread_pool() {
    let job = |number: u32| {
        on(1, &number.to_string(), &format!("I have worked as a piano tuner in Ghent for {number} years."))
    };
    let home = Home::with(&(2..40).map(job).collect::<Vec<_>>());
    let dream = home.command(&["dream"]).env("IBID_KERNEL", "gemm").env("RAYON_NUM_THREADS", "2").output().unwrap();
    assert!(dream.status.success() && !statuses(&home, "piano tuner").is_empty());
}
