//! Exporting memories, and importing ibid's and other assistants'.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{MAY, each};
use crate::home::{Home, jsonl, stdout, text};

impl Home {
    fn beside(&self, name: &str) -> PathBuf {
        self.path().with_file_name(name)
    }

    fn rewrite(&self, name: &str, change: impl Fn(String) -> String) {
        self.file(name, change(fs::read_to_string(self.beside(name)).unwrap()));
    }

    /// What an export must carry of each memory.
    fn essentials(&self, args: &[&str]) -> Vec<String> {
        let fields = "id statement kind topic subject status origin attributed_to project pin until superseded_by";
        let essential = |memory: &Value| fields.split(' ').map(|field| memory[field].to_string()).collect();
        let mut all: Vec<String> = self.listed(&[&["--all"], args].concat()).iter().map(essential).collect();
        all.sort();
        all
    }
}

#[test]
fn an_edit_in_a_file_is_a_new_version_and_nothing_is_doubled() {
    let home = Home::new();
    let id = home.remember(&["I am vegetarian", "--topic", "food"]);
    let other = home.remember(&["I keep bees", "--topic", "hobbies"]);
    home.json(&["memory", "instructions", "Be brief."]);
    home.json(&["memory", "export", "out"]);
    assert!(home.json(&["import", "out"])["memory"].is_null());

    home.rewrite("out/food.md", |page| {
        (page.replace("vegetarian", "vegan") + "- I dislike olives\n").replace('\n', "\r\n")
    });
    home.rewrite("out/custom-instructions.md", |page| page.replace("brief", "thorough"));
    home.json(&["memory", "edit", &other, "I keep wasps"]);
    assert_eq!(stdout(&home.run(&["import", "out"])), "Read 4 memories: 1 added, 2 updated, 1 already known.\n");
    assert!(home.json(&["import", "out"])["memory"].is_null());
    assert_eq!(home.history(&id), ["I am vegetarian", "I am vegan"]);
    assert_eq!(home.known(&["--all"]), ["Be thorough.", "I am vegan", "I dislike olives", "I keep wasps"]);
    assert!(home.lines(&["export"]).is_empty());
}

#[test]
fn a_folder_or_a_zip_carries_everything_into_an_empty_store() {
    let home = Home::new();
    home.say("a", &["I live in Leeds.", "--now", "2025-01-01T00:00:00Z"]);
    home.say("b", &["I moved to York last week."]);
    home.remember(&["I'm flying to Lisbon in September", "--now", MAY, "--topic", "../../CON"]);
    let odd = home.remember(&[
        "Steps:\n\n- one <!-- id=x -->\n# two <\\!--\n```",
        "--kind",
        "a --> \"b\"",
        "--topic",
        "Memory",
    ]);
    home.json(&["memory", "pin", &odd]);
    home.json(&["memory", "mute", &home.remember(&["I keep bees"])]);
    home.remember(&["The kiln fires at cone six", "--in", "the\nstudio", "--subject", "project"]);
    home.json(&["memory", "instructions", "  # Rules\r\n```\n- none\n```\n\n"]);
    home.json(&["memory", "instructions", "Use metric units.", "--in", "the\nstudio"]);
    for name in ["out", "out.zip"] {
        assert_eq!(home.json(&["memory", "export", name])["memories"], 8);
        let empty = Home::new();
        let report = empty.json(&["import", home.beside(name).to_str().unwrap()]);
        assert_eq!(report["warnings"], json!([]));
        for from in [&[][..], &["--in", "the\nstudio"]] {
            assert_eq!(empty.essentials(from), home.essentials(from));
        }
    }
    assert_eq!(home.json(&["memory", "export", "part", "--in", "other"])["memories"], 6);
    #[cfg(unix)]
    for name in ["out", "out/MEMORY.md", "out/con-topic.md", "out.zip"] {
        assert_eq!(std::os::unix::fs::MetadataExt::mode(&home.beside(name).metadata().unwrap()) & 0o077, 0);
    }
}

#[test]
fn exporting_again_replaces_the_export_and_nothing_else() {
    let home = Home::new();
    let id = home.remember(&["I keep bees", "--topic", "hobbies"]);
    home.remember(&["I am vegetarian", "--topic", "food"]);
    home.file("out/food.md", "My own notes");
    home.json(&["memory", "export", "out"]);
    fs::copy(home.beside("out/hobbies.md"), home.beside("out/copy.md")).unwrap();
    home.json(&["memory", "forget", &id]);
    assert_eq!(home.json(&["memory", "export", "out"])["files"], json!(["MEMORY.md", "food-2.md"]));
    assert!(!home.beside("out/hobbies.md").exists() && home.beside("out/copy.md").exists());

    home.json(&["memory", "export", "out.zip"]);
    home.json(&["memory", "export", "out.zip"]);
    for (path, file) in [("theirs", "theirs/MEMORY.md"), ("theirs.zip", "theirs.zip"), ("out/food.md", "out/food.md")] {
        home.file(file, "My own notes");
        assert!(home.error(&["memory", "export", path]).contains("left alone"));
        assert_eq!(fs::read_to_string(home.beside(file)).unwrap(), "My own notes");
    }
}

#[test]
fn the_index_keeps_its_limits_with_any_number_of_topics() {
    for stem in ["topic".to_owned(), "long ".repeat(11)] {
        let home = Home::new();
        let topics: String =
            (0..300).map(|n| format!("# {n} {stem}\n- Shelf {n} is full <!-- id=m{n} v=1 -->\n")).collect();
        home.json(&["import", &home.file("many.md", format!("<!-- ibid memory topic -->\n{topics}"))]);
        assert_eq!(home.json(&["memory", "export", "out"])["files"].as_array().unwrap().len(), 302);
        let index = fs::read_to_string(home.beside("out/MEMORY.md")).unwrap();
        assert!(index.lines().count() <= 200 && index.len() <= 25_000 && index.contains("(more-topics.md)"));
        home.json(&["memory", "reset", "--yes"]);
        home.json(&["memory", "export", "out"]);
        assert_eq!(home.beside("out").read_dir().unwrap().count(), 1);
    }
}

#[test]
fn a_claude_code_folder_is_followed_as_its_files_are_rewritten() {
    let home = Home::new();
    home.file("-code-kiln/memory/MEMORY.md", "# Notes\n- [Firing](firing.md) — slow cooling\n- Shelves are numbered\n");
    let topic = "-code-kiln/memory/firing.md";
    home.file(topic, "---\nname: Firing: \"how\"\nmetadata:\n  type: project\n---\nCool overnight.\n\n---\nThen open.");
    home.file("-code-kiln/memory/old/log.md", (0..200).map(|n| format!("Firing {n} went well.\n")).collect::<String>());
    home.file("-code-kiln/README.md", "# Memories\n- Not one");
    let session = json!({"type": "user", "uuid": "u", "sessionId": "s", "cwd": "/code/kiln", "message": {"role": "user", "content": "Hi"}});
    home.file("-code-kiln/s.jsonl", jsonl(&[session]));
    let report = home.json(&["import", "--no-embed", "./-code-kiln"]);
    let known = home.known(&["--in", "kiln"]);
    assert!(report["messages"] == 1 && home.listed(&[]).is_empty() && !known.concat().contains("Not one"));
    for words in [
        "Firing: slow cooling",
        "Shelves are",
        "Cool overnight.\n\n---\nThen open.",
        "Firing 0 went",
        "Firing 199 went",
    ] {
        assert_eq!(known.concat().matches(words).count(), 1, "{words}");
    }
    assert!(home.listed(&["--in", "kiln"]).iter().all(|memory| memory["origin"] == "claude-code"));

    home.rewrite(topic, |page| page.replace("overnight", "for a day"));
    assert_eq!(each(&home.json(&["import", home.beside(topic).to_str().unwrap()])["memory"], "action"), ["updated"]);
    assert_eq!(home.listed(&["--all", "--in", "kiln"]).len(), known.len());
}

#[test]
fn other_assistants_memories_are_marked_and_are_never_messages() {
    let message = |recipient: &str, content: Value| json!({"message": {"author": {"role": "assistant"}, "recipient": recipient, "content": content}});
    let chatgpt = json!([{"id": "c", "title": "Hives", "mapping": {
        "a": message("all", json!({"content_type": "model_editable_context", "model_set_context": "1. [2025-03-01]. Keeps bees.\n\n2. Rows on Sundays."})),
        "b": message("bio", json!({"content_type": "text", "parts": ["Owns a blue van."]})),
        "c": message("bio", json!({"content_type": "text", "parts": ["Forget that the user keeps bees."]})),
        "d": message("all", json!({"content_type": "text", "parts": ["Noted."]})),
    }}]);
    let claude = json!([{"conversations_memory": "**Work**\n\nKeeps bees. Rows on Sundays.", "project_memories": {"p1": "The hull is oak."},
        "memory_files": [{"path": "/van.md", "content": "---\nname: van\n---\n- Owns a blue van."}]}]);
    let list = "[2025-03-01] - Keeps bees.\n[unknown] - Rows on Sundays.\n[2025-04-01] - Owns a blue van.\n";
    for (origin, file) in [
        ("chatgpt", chatgpt.to_string()),
        ("claude-ai", claude.to_string()),
        ("pasted", list.to_owned()),
        ("pasted", format!("```\n# Memories\n{list}```\nThat is all of them.")),
        ("pasted", "- Keeps bees.\n- Rows on Sundays.\n- Owns a blue van.".to_owned()),
    ] {
        let home = Home::new();
        let path = home.file("file", file);
        assert_eq!(home.json(&["import", &path])["warnings"], json!([]));
        assert!(home.json(&["import", &path])["memory"].is_null());
        assert_eq!(home.known(&["--all"]), ["Keeps bees.", "Owns a blue van.", "Rows on Sundays."], "{origin}");
        assert!(home.listed(&[]).iter().all(|memory| memory["origin"] == origin));
        assert!(home.lines(&["export"]).iter().all(|message| text(&message["text"]) == "Noted."));
    }
}

#[test]
fn other_markdown_is_not_swallowed_and_a_pause_refuses() {
    let home = Home::new();
    for (name, page) in
        [("README.md", "- Fast\n- Small"), ("guide.md", "# Memory use\n- Fast"), ("todo.md", "- [ ] Milk")]
    {
        let report = home.json(&["import", "--no-embed", &home.file(&format!("docs/{name}"), page)]);
        assert!(report["memories"] == 0 && report["added"] == 1, "{report}");
    }
    home.file("docs/shopping.md", "- Milk\n- Rye");
    home.file("docs/memory/design.md", "Pages are 4 KiB.");
    assert!(home.error(&["import", "docs"]).contains("no chat history"));
    home.json(&["memory", "pause"]);
    let summary = stdout(&home.run(&["import", &home.file("list.txt", "# Memories\n- Keeps bees")]));
    assert!(summary.contains("Left out 1 memory: memory is paused") && home.listed(&["--all"]).is_empty());
}
