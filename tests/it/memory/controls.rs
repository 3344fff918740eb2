//! Scopes, the switches, retention and forgetting.

use serde_json::json;

use super::each;
use crate::home::{Home, said, stdout, text, with};

#[test]
fn each_row_of_the_scope_table() {
    let home = Home::new();
    home.remember(&["I keep bees"]);
    home.remember(&["The kiln fires at cone six", "--in", "studio"]);
    home.remember(&["The van is blue", "--in", "other"]);
    home.say("in", &["My name is Odile.", "--in", "studio"]);
    home.say("in", &["Glaze crazing comes from fast cooling", "--role", "assistant", "--in", "studio"]);
    home.say("out", &["Glaze pinholes come from dust", "--role", "assistant"]);
    let (bees, name, kiln) = ("I keep bees", "My name is Odile", "The kiln fires at cone six");
    let rows: [(&str, &[&str], &[&str], bool); 4] = [
        ("open", &[bees, name, kiln], &[bees, name], true),
        ("separate", &[bees, name, kiln], &[bees], false),
        ("isolated", &[name, kiln], &[bees], false),
        ("open", &[bees, name, kiln], &[bees, name], true),
    ];
    for (mode, inside, outside, shares_chats) in rows {
        home.json(&["project", "set", "studio", "--mode", mode]);
        for (from, expected) in [(&["--in", "studio"][..], inside), (&[], outside)] {
            let known = home.known(from);
            assert_eq!(known.iter().map(|text| text.trim_end_matches('.')).collect::<Vec<_>>(), expected, "{mode}");
            let about_me = home.pack(&[&["What do you remember about me?"], from].concat());
            assert!(
                [bees, name, kiln].iter().all(|text| about_me.contains(text) == expected.contains(text)),
                "{about_me}"
            );
        }
        let question = "what did you tell me about glaze?";
        let (inside, outside) = (home.pack(&[question, "--in", "studio"]), home.pack(&[question]));
        assert!(inside.contains("crazing") && outside.contains("pinholes"), "{mode}");
        assert_eq!((inside.contains("pinholes"), outside.contains("crazing")), (shares_chats, shares_chats), "{mode}");
    }
    let summary = stdout(&home.run(&["memory", "summary", "--in", "studio"]));
    assert!(summary.contains(kiln) && !summary.contains(bees));
}

#[test]
fn moving_a_chat_or_barring_it_withdraws_its_memories() {
    let home = Home::new();
    home.say("c", &["I live in Leeds."]);
    home.json(&["project", "set", "private", "--mode", "separate"]);
    home.json(&["chats", "set", "c", "--project", "private"]);
    assert!(home.listed(&["--all"]).is_empty() && home.listed(&["--in", "private"]).len() == 1);
    home.json(&["chats", "set", "c", "--project", "", "--mode", "no-memory"]);
    home.remember(&["I am vegetarian"]);
    assert_eq!(each(&home.say("c", &["Remember that I keep bees"]), "action"), ["refused"]);
    assert_eq!(home.known(&["--all"]), ["I am vegetarian"]);
    assert_eq!(home.json(&["memory", "export", "out"])["memories"], 1);
    assert!(home.pack(&["what do I eat?"]).contains("vegetarian"));
    assert!(!home.pack(&["what do I eat?", "--chat", "c"]).contains("vegetarian"));
}

#[test]
fn a_pause_neither_uses_nor_makes_memories_and_the_two_switches_are_independent() {
    let home = Home::new();
    home.remember(&["I am vegetarian"]);
    home.import(&[said("1", "We had dinner at the Olive Tree")]);
    let holds = || ["vegetarian", "Olive Tree"].map(|words| home.pack(&["where did we eat dinner?"]).contains(words));
    home.json(&["memory", "pause"]);
    assert_eq!(holds(), [false, true]);
    assert!(home.say("c", &["My name is Odile."]).is_null() && home.error(&["remember", "I row"]).contains("paused"));
    home.json(&["memory", "resume"]);
    assert_eq!(holds(), [true, true]);
    assert_eq!(home.known(&["--all"]), ["I am vegetarian"]);
    home.json(&["config", "set", "chat-search", "off"]);
    assert_eq!(holds(), [true, false]);
    assert_eq!(each(&home.say("c", &["I live in Leeds."]), "action"), ["added"]);
}

#[test]
fn sensitive_topics_wait_for_the_switch_and_ids_are_never_saved() {
    let home = Home::new();
    assert_eq!(each(&home.say("a", &["I have type 2 diabetes."]), "action"), ["refused"]);
    home.json(&["config", "set", "sensitive", "on"]);
    assert!(home.listed(&["--all"]).is_empty());
    let saved = &home.say("b", &["I am a practising Catholic."])[0];
    assert!(saved["action"] == "added" && text(&saved["reason"]).contains("sensitive"), "{saved}");
    home.say("b", &["I live in Leeds."]);
    for never in
        ["My passport number is 533380006", "I was convicted of burglary in 2015", "I am an undocumented immigrant"]
    {
        assert!(home.error(&["remember", never]).contains("never saved"));
    }
    home.json(&["config", "set", "sensitive", "off", "--yes"]);
    assert!(matches!(&home.known(&["--all"])[..], [kept] if kept.contains("Leeds")));
}

#[test]
fn a_reset_erases_memories_and_keeps_chats_and_instructions() {
    let home = Home::new();
    home.say("c", &["I live in Leeds."]);
    home.remember(&["I collect zithers", "--in", "music"]);
    home.json(&["memory", "instructions", "Be brief."]);
    assert!(home.error(&["memory", "reset"]).contains("--yes") && home.has_on_disk("zithers"));
    assert_eq!(home.json(&["memory", "reset", "--yes"])["erased"], 2);
    assert!(
        home.known(&["--all"]) == ["Be brief."] && !home.has_on_disk("zithers") && home.hits(&["Leeds"]).len() == 1
    );
}

#[test]
fn retention_erases_only_what_is_old_by_the_real_clock() {
    let (home, long_ago) = (Home::new(), "2020-01-01T00:00:00Z");
    home.store(&[with(said("old", "An old marzipan recipe"), json!({ "time": long_ago }))]);
    home.say("new", &["A new nougat recipe", "--role", "assistant"]);
    home.remember(&["I collect zithers", "--now", long_ago]);
    let pinned = home.remember(&["I keep bees", "--now", long_ago]);
    home.json(&["memory", "pin", &pinned, "--now", long_ago]);
    home.remember(&["I am vegetarian"]);
    home.json(&["config", "set", "keep-memories", "30", "--yes"]);
    assert!(!home.has_on_disk("zithers") && home.has_on_disk("marzipan"));
    home.json(&["config", "set", "keep-chats", "30", "--yes"]);
    assert_eq!(home.known(&["--now", "2099-01-01T00:00:00Z"]), ["I am vegetarian", "I keep bees"]);
    assert!(!home.has_on_disk("marzipan") && home.has_on_disk("nougat"));
}

#[test]
fn forgetting_a_chat_leaves_no_byte_of_its_memory() {
    let home = Home::new();
    let id = home.say("gone", &["Remember that my dog is called Quixotl"])[0]["id"].clone();
    home.json(&["memory", "pin", text(&id)]);
    home.say("kept", &["Remember that I collect zithers"]);
    assert!(home.pack(&["what is my dog called?"]).contains("Quixotl"));
    let preview = stdout(&home.run(&["forget", "--chat", "gone", "--dry-run"]));
    assert!(preview.contains("my dog is called Quixotl") && !preview.contains("zithers"), "{preview}");
    home.forget(&["--chat", "gone"]);
    assert!(!home.has_on_disk("uixotl") && home.known(&["--all"]) == ["I collect zithers"]);
    home.assert_sound();
}
