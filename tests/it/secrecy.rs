//! Secrets stay off the disk, users stay apart, and oversized input is refused.

use serde_json::json;

use crate::home::{Home, said, stderr, text, with};

#[test]
fn a_secret_in_a_text_or_a_title_never_reaches_the_disk() {
    let home = Home::new();
    let report = home.store(&[
        with(said("en", "my password is Plum7kettle9 for the router"), json!({ "title": "password: Fig3teapot8" })),
        said("ko", "내 비밀번호는 pear5spoon2야"),
        said("zh", "我的密码是lime4ladle6"),
        said("plain", "I forgot my password"),
    ]);
    assert_eq!(report["masked"], 3);
    for secret in ["kettle", "teapot", "spoon", "ladle"] {
        assert!(!home.has_on_disk(secret) && !home.terms().iter().any(|term| term.contains(secret)), "{secret}");
    }
    let hit = &home.hits(&["router"])[0];
    assert_eq!((text(&hit["text"]), &hit["masked"]), ("my password is ************ for the router", &json!(true)));
    assert!(home.has_on_disk("I forgot my password"));
}

#[test]
fn scrub_previews_and_then_masks_what_older_rules_let_through() {
    let message = said("a", "my password is Plum7kettle9 for the router");
    let home = Home::with(std::slice::from_ref(&message));
    let plant = "UPDATE messages SET text = replace(text, '************', 'Plum7kettle9'), masked = FALSE;
        UPDATE chats SET title = 'password: Fig3teapot8'; UPDATE store SET text_epoch = 1";
    home.plant(plant);
    let cite = home.hits(&["Plum7kettle9"])[0]["cite"].clone();

    let preview = home.json(&["scrub"]);
    assert_eq!(preview["secrets"].as_array().unwrap().len(), 2);
    assert!(!preview.to_string().contains("kettle") && home.has_on_disk("kettle"));
    assert_eq!(home.json(&["scrub", "--yes"])["purged"], true);
    for secret in ["kettle", "teapot"] {
        assert!(!home.has_on_disk(secret) && !home.terms().iter().any(|term| term.contains(secret)), "{secret}");
    }
    assert_eq!(home.json(&["show", text(&cite)])["messages"][0]["text"], "my password is ************ for the router");
    assert_eq!(home.store(&[message])["added"], 0);
}

#[test]
fn scrub_masks_all_that_the_gate_does() {
    let labels = json!({
        "files": ["a.rs", "env/KEY"], "file": "KEY.md", "heading": "Setup > KEY", "git_branch": "fix/KEY",
        "metadata": { "token": "KEY", "team": "billing" },
    });
    let home = Home::with(&[with(said("a", "The kiln cools overnight"), labels)]);
    home.json(&["remember", "I fire on Sundays.", "--metadata", "token=KEY"]);
    let token = concat!("gh", "p_q7Rw2LmZ9xTb4Kd8Vn3c");
    let planted = |column: &str| format!("{column} = replace({column}, 'KEY', '{token}')");
    let columns = ["files", "file", "heading", "metadata"].map(planted).join(", ");
    home.plant(&format!(
        "UPDATE messages SET {columns}; UPDATE chats SET {}; UPDATE memory_versions SET {}; UPDATE store SET text_epoch = 1",
        planted("git_branch"),
        planted("body")
    ));
    assert_eq!(home.found(&[token, "--mode", "keyword"]), ["a"]);

    let preview = home.json(&["scrub"]);
    assert!(preview["secrets"].as_array().unwrap().len() == 5 && !preview.to_string().contains("q7Rw"), "{preview}");
    home.json(&["scrub", "--yes"]);
    assert!(!home.has_on_disk("q7Rw") && !home.terms().iter().any(|term| term.contains("q7rw")));
    let (message, stars) = (home.json(&["export"]), "*".repeat(token.len()));
    assert_eq!(message["files"], json!(["a.rs", format!("env/{stars}")]));
    assert_eq!(message["metadata"], json!({ "token": stars, "team": "billing" }));
    assert_eq!(home.found(&["kiln", "--mode", "keyword", "--metadata", "team=billing"]), ["a"]);
    assert_eq!(home.json(&["scrub"])["secrets"], json!([]));
    home.assert_sound();
}

#[test]
fn users_share_nothing_and_cannot_leave_the_home() {
    let home = Home::with(&[said("a", "The kiln cools overnight")]);
    let cite = home.hits(&["kiln"])[0]["cite"].clone();
    for user in ["Default", "default ", "%64efault", "기본"] {
        assert!(home.hits(&["kiln", "--user", user]).is_empty());
        assert!(!home.run(&["show", text(&cite), "--user", user]).status.success());
        assert_eq!(home.json(&["import", "--no-embed", "messages.jsonl", "--user", user])["added"], 1);
    }
    home.forget(&["--all", "--user", "Default"]);
    assert_eq!(home.ids(), ["a"]);
    for user in ["", ".", "..", "../x", "a/../../x", "a\\b", "a\nb", &"x".repeat(81), &home.file("elsewhere", "")] {
        assert!(home.error(&["import", "messages.jsonl", "--user", user]).contains("not a user name"), "{user}");
    }
    assert_eq!(home.path().join("users").read_dir().unwrap().count(), 5);
}

#[cfg(unix)]
#[test]
fn every_file_is_its_owners_alone() {
    use std::os::unix::fs::PermissionsExt;

    let home = Home::new();
    home.import(&[said("a", "alpaca"), said("b", "badger")]);
    home.json(&["backup", "backup"]);
    home.forget(&["--chat", "chat-a"]);
    let replaced = home.json(&["restore", "backup"])["replaced"].clone();
    for root in [home.path(), &home.path().with_file_name("backup"), text(&replaced).as_ref()] {
        for file in walkdir::WalkDir::new(root).into_iter().map(Result::unwrap) {
            assert_eq!(file.metadata().unwrap().permissions().mode() & 0o077, 0, "{file:?}");
        }
    }
    std::fs::set_permissions(home.stored(""), PermissionsExt::from_mode(0o755)).unwrap();
    assert_eq!(home.run(&["doctor"]).status.code(), Some(2));
    assert!(home.run(&["doctor", "--repair"]).status.success());
    home.assert_sound();
}

#[test]
fn what_is_past_a_limit_is_refused_and_the_rest_is_kept() {
    let home = Home::new();
    let report =
        home.store(&[said("a", "alpaca"), said("huge", &"x".repeat((16 << 20) + 1)), said(&"i".repeat(5000), "b")]);
    assert_eq!((&report["added"], &report["skipped"]), (&json!(1), &json!(2)));
    let deep = format!("{}1{}", "{\"a\":".repeat(100_000), "}".repeat(100_000));
    assert!(home.error(&["import", &home.file("deep.json", deep)]).contains("limit"));
    let output = home.run(&["search", &"word ".repeat(14_000)]);
    assert!(output.status.code() == Some(2) && stderr(&output).contains("64 KiB"));
    assert_eq!(home.ids(), ["a"]);
}
