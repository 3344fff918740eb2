//! Which model a store uses, and what happens without one.

use serde_json::Value;

use crate::home::{Home, jsonl, parsed, said, stderr, text};

fn korean(count: usize) -> Vec<Value> {
    let lines = [
        "우리 강아지가 아파서 병원에 갔어",
        "내일 비가 온대",
        "저녁은 김치찌개야",
        "회의가 취소됐어",
        "새 노트북을 샀어",
    ];
    lines[..count].iter().enumerate().map(|(n, line)| said(&format!("k{n}"), line)).collect()
}

fn model(home: &Home) -> String {
    text(&home.json(&["status"])["model"]).to_owned()
}

#[test]
fn five_messages_in_another_language_move_the_store_to_the_multilingual_model() {
    let home = Home::new();
    home.import(&[korean(4), vec![said("en", "The train was late again")]].concat());
    assert!(model(&home).ends_with("all-MiniLM-L6-v2"));

    let output = home.run(&["--json", "import", &home.file("more.jsonl", jsonl(&korean(5)))]);
    assert!(stderr(&output).contains("multilingual"));
    assert_eq!(parsed(&output)[0]["pending"], 0);
    assert!(model(&home).contains("multilingual"));
    assert_eq!(home.found(&["my sick puppy", "--mode", "vector"])[0], "k0");
    assert_eq!(home.found(&["火车晚点", "--mode", "vector"])[0], "en");
}

#[test]
fn a_chosen_model_stays() {
    let home = Home::new();
    home.json(&["import", "--no-embed", "--model", "all-MiniLM-L6-v2", &home.file("m.jsonl", jsonl(&korean(5)))]);
    assert_eq!(home.json(&["embed"])["embedded"], 5);
    assert!(model(&home).ends_with("all-MiniLM-L6-v2"));
    assert!(home.error(&["embed", "--model", "./no-such-folder"]).contains("no-such-folder"));
}

#[test]
fn without_a_model_import_and_search_go_on_by_keyword_and_say_so() {
    let home = Home::new();
    let offline = |args: &[&str]| {
        let mut command = home.command(&[&["--json"], args].concat());
        command.env("HF_HOME", home.path().with_file_name("no-models")).env_remove("HF_HUB_CACHE");
        command.env("HF_HUB_OFFLINE", "1").output().unwrap()
    };
    let report = parsed(&offline(&["import", &home.file("m.jsonl", jsonl(&[said("1", "a red kite")]))])).remove(0);
    assert!(report["pending"] == 1 && text(&report["warnings"][0]).contains("keyword"));
    assert_eq!(offline(&["embed"]).status.code(), Some(2));

    assert_eq!(home.json(&["embed"])["pending"], 0);
    let answer = parsed(&offline(&["search", "kite"])).remove(0);
    assert!(answer["hits"][0]["message_id"] == "1" && text(&answer["warnings"][0]).contains("keyword"));
}
