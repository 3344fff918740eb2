//! No chat is erased, dropped, doubled or garbled without a word.

use encoding_rs::{EUC_KR, GBK, ISO_2022_JP, SHIFT_JIS, WINDOWS_1252};
use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, stderr, text, with};

pub fn old(id: &str) -> Value {
    with(said(id, "An old walrus"), json!({ "time": "2020-01-01T00:00:00Z" }))
}

#[test]
fn a_setting_asks_only_if_it_erases() {
    let (home, set) = (Home::with(&[old("1"), old("2")]), ["config", "set", "keep-chats", "30"]);
    let refusal = home.error(&set);
    assert!(refusal.contains("2 messages, 2 whole chats") && refusal.contains("--yes"), "{refusal}");
    assert_eq!(home.json(&[&set[..], &["--dry-run"]].concat())["messages"], 2);
    assert!(home.json(&["config"])["keep-chats"].is_null() && home.ids().len() == 2);
    assert_eq!(home.json(&["config", "set", "keep-chats", "60000"])["keep-chats"], 60000);
    assert!(home.pipe(&set, "y\n").status.success() && !home.has_on_disk("walrus"));
}

#[test]
fn add_stores_every_turn_or_none() {
    let home = Home::with(&[said("gone", "oops")]);
    home.forget(&["--chat", "chat-gone"]);
    home.json(&["config", "set", "keep-chats", "30"]);
    let cases = [
        (said("gone", "Hello again"), "--lift"),
        (old("old"), "keep-chats"),
        (said("blank", " "), "turn 2 is blank"),
        (said(&"i".repeat(5000), "Hello"), "4 KiB"),
    ];
    for (bad, cause) in cases {
        let output = home.pipe(&["add"], &jsonl(&[said("fine", &"Hello ".repeat(800_000)), bad]));
        assert!(output.status.code() == Some(2) && stderr(&output).contains(cause), "{}", stderr(&output));
        assert!(home.ids().is_empty());
    }
    assert!(home.pipe(&["add"], &jsonl(&[with(said("1", "Hello"), json!({ "project": "kiln" }))])).status.success());
    assert_eq!(home.json(&["export"])["project"], "kiln");
}

#[test]
fn add_does_not_fail_once_its_turn_is_stored() {
    let home = Home::with(&[said("1", "otter")]);
    home.sql()
        .execute_batch("CREATE TRIGGER fault BEFORE INSERT ON vectors BEGIN SELECT RAISE(ABORT, 'no room'); END")
        .unwrap();
    let report = home.json(&["add", "--chat", "a", "Hello"]);
    assert!(report["added"] == 1 && text(&report["warnings"][0]).contains("no room"), "{report}");
    #[cfg(target_os = "linux")]
    {
        let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
        let output = home.command(&["add", "--chat", "a", "Hello"]).stdout(full).output().unwrap();
        assert!(output.status.success() && stderr(&output).contains("it was stored"));
    }
}

#[test]
fn another_encoding_is_refused_until_it_is_named() {
    let cases = [
        (EUC_KR, "cp949", "내 빵이 왜 납작하지?"),
        (GBK, "GBK", "我的面包为什么是扁的？"),
        (SHIFT_JIS, "shift_jis", "パンの表"),
        (WINDOWS_1252, "latin1", "Crème brûlée"),
    ];
    for (encoding, name, words) in cases {
        let lines = jsonl(&[said("1", words), said("2", "ASCII"), said("3", words)]);
        let list = json!([{ "role": "user", "content": words }, { "role": "assistant", "content": "Yes" }]);
        for file in [format!("User: {words}\nAssistant: Yes"), lines, list.to_string()] {
            let home = Home::new();
            let path = home.file("chat", encoding.encode(&file).0);
            assert!(home.error(&["import", &path]).contains("--encoding"), "{file}");
            assert!(home.ids().is_empty());
            home.json(&["import", "--no-embed", "--encoding", name, &path]);
            assert_eq!(home.json(&["export"])["text"], words);
        }
    }
    let home = Home::new();
    let files = [
        EUC_KR.encode("사용자: 빵\n어시스턴트: 네").0,
        ISO_2022_JP.encode("User: パン\nAssistant: Yes").0,
        WINDOWS_1252.encode("# Memories\n- Likes crème brûlée").0,
    ];
    for file in files {
        assert!(home.error(&["import", &home.file("chat", file)]).contains("--encoding"));
    }
    assert!(home.error(&["import", "--encoding", "euc-kr", "chat"]).contains("garbled"));
    assert!(home.error(&["import", "--encoding", "klingon", "chat"]).contains("not a known encoding"));
}

#[test]
fn a_named_encoding_spares_utf8_and_a_damaged_line_costs_only_itself() {
    let home = Home::new();
    let mut bytes = jsonl(&[said("1", "빵"), said("2", "?"), said("3", "rye")]).into_bytes();
    home.json(&["import", "--no-embed", "--encoding", "gbk", &home.file("sound", jsonl(&[said("0", "빵")]))]);
    assert_eq!(home.json(&["export"])["text"], "빵");
    bytes.iter_mut().filter(|byte| **byte == b'?').for_each(|byte| *byte = 0xFF);
    let report = home.json(&["import", "--no-embed", &home.file("damaged", bytes)]);
    assert!(report["skipped"] == 1 && text(&report["warnings"][0]).contains("encoding"));
    assert_eq!(home.ids(), ["0", "1", "3"]);
}
