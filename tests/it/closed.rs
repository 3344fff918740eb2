//! A closed project is closed on every path.

use ibid::Note;
use serde_json::{Value, json};

use crate::home::{Home, said, stderr, text, with};

pub const DOG: &str = "I have a greyhound called Pickle.";
pub const JOB: &str = "I work as a pharmacist.";

pub fn in_project(project: &str, id: &str, words: &str) -> Value {
    with(said(id, words), json!({ "project": project }))
}

impl Home {
    pub fn close(&self, project: &str, mode: &str) {
        self.json(&["project", "set", project, "--mode", mode]);
    }

    /// Each memory's status and text, in alphabetical order.
    pub fn states(&self, from: &[&str]) -> Vec<String> {
        let list = self.json(&[from, &["memory", "list", "--all"]].concat());
        let state = |memory: &Value| format!("{} {}", text(&memory["status"]), text(&memory["text"]));
        let mut states: Vec<String> = list["memories"].as_array().unwrap().iter().map(state).collect();
        states.sort();
        states
    }

    pub fn memory_with(&self, from: &[&str], word: &str) -> String {
        let list = self.json(&[from, &["memory", "list", "--all"]].concat());
        let found = list["memories"].as_array().unwrap().iter().find(|memory| text(&memory["text"]).contains(word));
        text(&found.unwrap_or_else(|| panic!("{word} is not in {list}"))["id"]).to_owned()
    }
}

const DEN: &[&str] = &["--in", "den"];

fn dog_in_den(mode: &str) -> Home {
    let home = Home::with(&[in_project("den", "dog", DOG), said("job", JOB)]);
    home.close("den", mode);
    home
}

#[test]
fn a_dream_tells_each_viewpoint_only_what_it_sees() {
    for (from, seen, unseen) in [(DEN, "Pickle", "pharmacist"), (&[], "pharmacist", "Pickle")] {
        let home = dog_in_den("isolated");
        for command in
            [&["dream", "--dry-run"][..], &["dream"], &["dream", "log"], &["dream", "--rebuild"], &["dream", "undo"]]
        {
            let report = home.json(&[from, command].concat());
            assert!(report.to_string().contains(seen) && !report.to_string().contains(unseen), "{command:?} {report}");
            assert!(report["chats"].is_null() || (report["chats"] == 1 && report["candidates"] == 1), "{report}");
        }
    }
}

#[test]
fn an_undo_or_a_reset_inside_a_project_touches_only_that() {
    for mode in ["isolated", "separate"] {
        let home = dog_in_den(mode);
        home.json(&["dream"]);
        let account = home.states(&[]);
        assert_eq!(home.json(&["--in", "den", "dream", "undo"])["changes"].as_array().unwrap().len(), 1);
        assert!(home.states(&[]) == account && !home.states(DEN).concat().contains("Pickle"));
        assert_eq!(home.json(&["dream", "log"])["dreams"][0]["undone"], false);
        assert!(home.error(&["--in", "den", "dream", "undo"]).contains("no such dream"));

        home.json(&["--in", "den", "dream", "--rebuild"]);
        home.json(&["dream", "undo"]);
        assert_eq!((home.states(&[]).len(), home.states(DEN)), (0, vec![format!("current {DOG}")]));

        home.store(&[said("town", "I live in Tromsø.")]);
        home.json(&["remember", "I collect zithers"]);
        assert_eq!(home.json(&["--in", "den", "memory", "reset", "--yes"])["erased"], 1);
        home.json(&["dream"]);
        assert!(home.states(&[]).len() == 2 && !home.states(DEN).concat().contains("Pickle"));
    }
}

#[test]
fn a_mistyped_viewpoint_is_named_and_erases_nothing() {
    let home = dog_in_den("isolated");
    assert!(stderr(&home.run(&["--in", "dne", "search", "greyhound"])).contains("no such project"));
    assert!(!stderr(&home.run(&["--in", "den", "search", "greyhound"])).contains("no such project"));
    for command in [["memory", "reset"], ["forget", "--all"]] {
        assert!(home.error(&[&["--in", "dne"], &command[..], &["--yes"]].concat()).contains("nothing was changed"));
    }
    assert_eq!(home.ids(), ["dog", "job"]);
}

#[test]
fn an_edit_follows_its_chat_and_outlives_it_in_the_closed_project() {
    let home = Home::with(&[said("dog", DOG)]);
    home.json(&["dream"]);
    home.json(&["memory", "edit", &home.memory_with(&[], "Pickle"), "I have a greyhound called Gherkin."]);
    home.json(&["chats", "set", "chat-dog", "--project", "den"]);
    home.close("den", "isolated");
    for _ in ["with its chat", "without"] {
        assert!(home.states(&[]).is_empty() && home.states(DEN).concat().contains("Gherkin"));
        home.forget(&["--chat", "chat-dog"]);
    }
    home.forget(&["--project", "den"]);
    assert!(!home.has_on_disk("Gherkin"));
    home.assert_sound();
}

#[test]
fn a_change_does_not_reach_the_same_memory_in_a_scope_that_is_closed_off() {
    let home = Home::with(&[in_project("den", "inside", DOG), said("outside", DOG)]);
    home.json(&["dream"]);
    home.close("den", "isolated");
    let id = home.memory_with(DEN, "Pickle");
    assert_eq!(id, home.memory_with(&[], "Pickle"));
    let assistant = home.open().within("den").assistant();
    assistant.mute(&id).unwrap();
    assert_eq!([home.states(DEN), home.states(&[])], [[format!("muted {DOG}")], [format!("current {DOG}")]]);

    home.close("den", "separate");
    let correction = assistant.correct(&home.memory_with(&[], "Pickle"), Note::new("I have two."));
    assert!(correction.unwrap_err().to_string().contains("closed project"));
    home.assert_sound();
}

#[test]
fn only_a_move_takes_a_chat_out() {
    let home = dog_in_den("isolated");
    home.json(&["dream"]);
    let moved = in_project("work", "dog", DOG);
    assert!(home.store(&[moved])["warnings"].to_string().contains("closed"));
    home.json(&["import", "--no-embed", "messages.jsonl", "--project", "work"]);
    let added = home.json(&["--in", "work", "add", "--chat", "chat-dog", "Forget that I have a greyhound."]);
    assert!(!added.to_string().contains("Pickle") && home.states(DEN) == [format!("current {DOG}")]);
    home.store(&[with(said("dog", DOG), json!({ "chat_id": "fork", "forked_from": "chat-dog" }))]);
    let line = |id, fields| with(with(said(id, "a greyhound"), json!({ "chat_id": "two" })), fields);
    home.store(&[
        line("1", json!({ "project": "vet", "project_mode": "separate" })),
        line("2", json!({ "project": "work" })),
    ]);
    assert!(home.hits(&["greyhound", "--mode", "keyword"]).is_empty());

    home.json(&["chats", "set", "chat-dog", "--project", "work"]);
    assert_eq!(home.found(&["Pickle", "--mode", "keyword"]), ["dog"]);
}

#[test]
fn a_chat_whose_messages_were_all_forgotten_goes_on_in_its_project() {
    let home = dog_in_den("separate");
    home.forget(&[text(&home.hits(&["Pickle", "--in", "den", "--mode", "keyword"])[0]["cite"])]);
    home.store(&[with(said("later", "He limps."), json!({ "chat_id": "chat-dog" }))]);
    assert!(home.hits(&["limps", "--mode", "keyword"]).is_empty());
    assert_eq!(home.found(&["limps", "--in", "den", "--mode", "keyword"]), ["later"]);
}

#[test]
fn files_without_ids_that_open_alike_and_differ_are_two_chats() {
    let turns = |more: &[&str]| -> Vec<(&str, String)> {
        let all = ["Please summarise the following notes for me.", "Sure, paste them."].iter().chain(more);
        ["user", "assistant"].into_iter().cycle().zip(all.map(|&words| words.to_owned())).collect()
    };
    type Format = fn(Vec<(&str, String)>) -> String;
    let formats: [Format; 3] = [
        |turns| turns.iter().map(|(role, words)| format!("{role}: {words}\n")).collect(),
        |turns| {
            Value::from_iter(turns.iter().map(|(role, words)| json!({ "role": role, "content": words }))).to_string()
        },
        |turns| {
            let numbered =
                turns.iter().zip(0..).map(|((role, words), id)| json!({ "id": id, "role": role, "content": words }));
            Value::from_iter(numbered).to_string()
        },
    ];
    for format in formats {
        let home = Home::new();
        let import = |more: &[&str]| {
            home.json(&["import", "--no-embed", &home.file("chat.txt", format(turns(more)))])["added"].clone()
        };
        let chat_of = |word| home.hits(&[word, "--mode", "keyword"])[0]["chat_id"].clone();
        import(&["quokka"]);
        let cite = home.hits(&["quokka", "--mode", "keyword"])[0]["cite"].clone();
        assert_eq!(
            [import(&["wombat"]), import(&["wombat", "numbat"]), import(&["quokka"]), import(&[])],
            [3, 1, 0, 0]
        );
        assert!(chat_of("wombat") == chat_of("numbat") && chat_of("wombat") != chat_of("quokka"));
        assert_eq!(home.json(&["show", text(&cite), "--around", "0"])["messages"][0]["text"], "quokka");

        home.forget(&["--chat", text(&chat_of("wombat"))]);
        assert_eq!(import(&["wombat", "numbat"]), 0);
    }
}

#[test]
fn a_turn_from_inside_takes_over_no_chat_from_outside() {
    let home = Home::new();
    home.json(&["project", "set", "den", "--mode", "isolated"]);
    home.json(&["add", "--chat", "today", "The gutter leaks"]);
    assert!(home.error(&["--in", "den", "add", "--chat", "today", "hello"]).contains("Use another chat"));
    assert_eq!(home.hits(&["gutter"]).len(), 1);
    assert!(home.error(&["--in", "dne", "dream", "--rebuild"]).contains("no such project"));
}
