//! No memory, mark or edit is lost without a word, and none is made up.

use std::fs;

use serde_json::json;

use crate::home::{Home, text};

fn page(home: &Home, name: &str) -> String {
    fs::read_to_string(home.path().with_file_name(name)).unwrap()
}

#[test]
fn restoring_words_keeps_the_pin_and_the_mute() {
    let home = Home::new();
    let id = home.remember(&["I am vegetarian"]);
    let act = |args: &[&str]| {
        let memory = home.json(&[&["memory", args[0], &id], &args[1..]].concat());
        json!([memory["text"], memory["pin"], memory["status"]])
    };
    for args in [&["edit", "I am vegan"][..], &["pin"], &["mute"]] {
        act(args);
    }
    assert_eq!(act(&["restore"]), json!(["I am vegetarian", "pinned", "muted"]));
    act(&["unmute"]);
    act(&["unpin"]);
    assert_eq!(act(&["restore", "4"]), json!(["I am vegan", "auto", "current"]));
}

#[test]
fn a_setting_asks_before_it_erases_memories() {
    let home = Home::new();
    home.remember(&["I collect zithers", "--now", "2020-01-01T00:00:00Z"]);
    home.json(&["config", "set", "sensitive", "on"]);
    home.say("a", &["I am a practising Catholic."]);
    for (key, value) in [("keep-memories", "30"), ("sensitive", "off")] {
        assert!(home.error(&["config", "set", key, value]).contains("erase 1 memory"), "{key}");
    }
    assert_eq!(home.known(&["--all"]).len(), 2);
}

#[test]
fn an_export_replaces_no_edit_until_it_is_imported() {
    let home = Home::new();
    let id = home.remember(&["I am vegetarian", "--topic", "food"]);
    home.json(&["memory", "instructions", "Be brief."]);
    home.json(&["memory", "export", "out"]);
    for (name, old, new) in [
        ("out/food.md", "vegetarian", "vegan"),
        ("out/food.md", "# food\n", "# food\n- I hate cilantro\n"),
        ("out/food.md", "# food\n", "# food\n### Muted\n"),
        ("out/custom-instructions.md", "brief", "thorough"),
        ("out/MEMORY.md", "# Memory\n", "# Memory\n- I keep bees\n"),
    ] {
        let edited = page(&home, name).replace(old, new);
        home.file(name, &edited);
        assert!(home.error(&["memory", "export", "out"]).contains("ibid import"), "{new}");
        assert_eq!(page(&home, name), edited);
        home.json(&["import", "out"]);
        home.json(&["memory", "export", "out"]);
    }
    // Neither other line endings nor what the store has since erased is an edit.
    home.file("out/food.md", page(&home, "out/food.md").replace('\n', "\r\n"));
    home.json(&["memory", "forget", &id]);
    home.json(&["memory", "export", "out"]);
    assert!(!page(&home, "out/food.md").contains("vegan"));

    let mut zip = zip::ZipWriter::new(fs::File::create(home.file("out.zip", "")).unwrap());
    zip.start_file("food.md", zip::write::SimpleFileOptions::default()).unwrap();
    std::io::Write::write_all(&mut zip, (page(&home, "out/food.md") + "- I row\n").as_bytes()).unwrap();
    zip.finish().unwrap();
    assert!(home.error(&["memory", "export", "out.zip"]).contains("not imported"));
}

#[cfg(feature = "serve")]
#[test]
fn stored_text_stays_text_in_an_export() {
    use pulldown_cmark::{Event, Options, Parser, Tag};

    let (home, odd) = (Home::new(), "\x1b[31m <img src=x> ![p](p.png) *a* `b` &amp; \u{202e}");
    let statement = format!("I like {odd} C:\\_x\\\n# one\n> two\n1. three\n===\n[r]: r.png");
    home.remember(&[&statement, "--topic", "![p](p.png)", "--in", odd, "--subject", "project"]);
    home.json(&["memory", "instructions", odd]);
    let mut shown = String::new();
    for name in home.json(&["memory", "export", "out"])["files"].as_array().unwrap() {
        let page = page(&home, &format!("out/{}", text(name)));
        assert!(!page.contains(['\x1b', '\u{202e}']), "{page}");
        for event in Parser::new_ext(&page, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
            match event {
                Event::Text(words) => shown += &words,
                Event::SoftBreak => shown.push('\n'),
                Event::Html(html) | Event::InlineHtml(html) => assert!(html.starts_with("<!--"), "{page}"),
                event => assert!(!matches!(event, Event::Start(Tag::Image { .. })), "{page}"),
            }
        }
    }
    assert!(shown.contains(&statement), "{shown}");
    let empty = Home::new();
    empty.json(&["import", home.path().with_file_name("out").to_str().unwrap()]);
    assert_eq!(empty.known(&["--in", odd]), home.known(&["--in", odd]));
}

#[test]
fn a_list_that_says_nothing_of_a_person_is_no_memories() {
    let home = Home::new();
    for list in [
        "- Milk\n- Eggs\n- Beans for the chili",
        "1. Call my dentist\n2. Buy stamps",
        "- [2026-03-01] Milk\n- [2026-03-02] Rye",
        "- 우유\n- 달걀 한 판",
        "- 牛奶\n- 鸡蛋",
    ] {
        assert_eq!(home.json(&["import", "--no-embed", &home.file("list.md", list)])["memories"], 0, "{list}");
    }
    assert!(home.listed(&["--all"]).is_empty());
}

#[test]
fn no_item_of_a_list_goes_unnoticed() {
    let home = Home::new();
    let list =
        "#\u{a0}Memories\n-\u{a0}[2026-04-13]\u{a0}I live in Busan\n2.\u{3000}I keep bees\n–\u{200b}I row\n-I swim\n";
    let report = home.json(&["import", &home.file("list.md", list)]);
    assert_eq!(home.known(&["--all"]), ["I keep bees", "I live in Busan", "I row"]);
    assert!(report["skipped"] == 1 && text(&report["warnings"][0]).contains("not an item"), "{report}");
}
