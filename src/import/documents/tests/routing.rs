//! What is a document, and what is not.

use serde_json::json;

use super::files::{docx, paragraph, zipped};
use super::{read, read_with};
use crate::types::{Kind, Role};

#[test]
fn a_text_that_only_quotes_a_chat_keeps_all_its_words() {
    for (name, text) in [
        (
            "bot.md",
            "# Bot\n\nIt answers questions about kilns, as here:\n\nUser: How hot?\nAssistant: Very.\n\n## Setup\n\nRun it.",
        ),
        ("help.txt", "Kiln FAQ\n\nQ: I live in a flat. Can I fire?\nA: No."),
        ("faq.md", "**Q:** I live in a flat. Can I fire?\n\n**A:** No."),
        ("login.txt", "User: root\nHost: kiln"),
        ("trip.md", "# Memories of Lisbon\n\n- The trams\n- Custard tarts"),
        ("ana.md", "[Ana](ana.md) fires on Mondays."),
        ("log.txt", "[2026-03-01 09:00] kiln on"),
    ] {
        let found = read(name, text);
        assert_eq!(found.texts().join("\n\n"), text);
        assert!(found.turns.iter().all(|turn| turn.role == Role::Other && turn.kind == Some(Kind::Document)), "{name}");
    }
    assert_eq!(read("ana.md", "---\nname: Ana\ntype: person\n---\nFires on Mondays.").texts(), ["Fires on Mondays."]);
    assert_eq!(read_with("me.md", b"- I live in Busan\n- I keep bees", true).turns.len(), 1);
}

#[test]
fn a_chat_stays_a_chat_under_a_documents_name() {
    for text in [
        "# Bread\nDate: 2026-03-01\n\nUser: Why?\nAssistant: Yeast.",
        "Q: Why?\nA: Yeast.",
        r#"[{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "Yeast."}]"#,
    ] {
        assert_eq!(read("bread.md", text).texts(), ["Why?", "Yeast."]);
    }
}

#[test]
fn unknown_json_and_a_vendors_page_are_refused() {
    for (name, text, cause) in [
        ("data.txt", r#"{"kiln": 6}"#, "unknown format"),
        ("MyActivity.html", "<html><p>Prompted why", "Takeout"),
        ("내활동.html", "<html><div class=\"outer-cell mdl-cell\">Prompted why", "Takeout"),
        ("chat.html", "<html><p>Why?", "unknown format"),
    ] {
        let found = read_with(name, text.as_bytes(), true);
        assert!(found.error.contains(cause) && found.turns.is_empty(), "{name}: {}", found.error);
    }
}

#[test]
fn an_archives_documents_are_read_on_request_and_its_clutter_never() {
    let word = docx(&paragraph("Glaze"), &[]);
    let zip = zipped(&[
        ("Takeout/Drive/a.md", b"Kiln"),
        ("Takeout/Drive/b.docx", &word),
        ("Takeout/Drive/empty.md", b""),
        ("Takeout/Drive/~$b.docx", b"lock"),
        ("Takeout/Drive/.obsidian/app.json", b"{}"),
        ("Takeout/Drive/node_modules/x/README.md", b"Dependency"),
        ("Takeout/Google Account/me.SubscriberInfo.html", b"<p>Phone"),
        ("Takeout/archive_browser.html", b"<p>Index"),
    ]);
    assert!(read("a.zip", &zip).error.ends_with(crate::advice::READ_DOCUMENTS));
    let found = read_with("a.zip", &zip, true);
    assert_eq!((found.texts(), found.warnings.as_str()), (vec!["Kiln", "Glaze"], ""));
}

#[test]
fn an_upload_follows_its_message_and_is_read_nowhere_else() {
    let message = |role, text, uploads| json!({"author": {"role": role}, "content": {"parts": [text]}, "metadata": {"attachments": uploads}});
    let uploads = json!([
        {"id": "file-Ab", "name": "plan.md"}, {"id": "file_00f", "name": "glaze.docx"},
        {"id": "file-Bad", "name": "bad.docx"}, {"id": "file-Gone", "name": "gone.pdf"},
    ]);
    let chats = json!([{"id": "c", "title": "Kiln", "is_do_not_remember": true, "mapping": {
        "q": {"message": message("user", "Read these", uploads)},
        "a": {"parent": "q", "message": message("assistant", "Done", json!([]))},
    }}]);
    let zip = zipped(&[
        ("file-Ab-plan.md", b"User: Fire\nAssistant: on Monday"),
        ("file-Bad-bad.docx", b"PK"),
        ("file_00f.dat", &docx(&paragraph("Glaze"), &[])),
        ("x/conversations.json", chats.to_string().as_bytes()),
    ]);
    for documents in [false, true] {
        let found = read_with("export.zip", &zip, documents);
        assert_eq!(
            (found.chats.len(), found.texts()),
            (1, vec!["Read these", "User: Fire\nAssistant: on Monday", "Glaze", "Done"])
        );
        let upload = &found.turns[2];
        assert_eq!(
            (upload.role, upload.kind, upload.file.as_deref()),
            (Role::User, Some(Kind::Attachment), Some("glaze.docx"))
        );
        assert!(
            found.warnings.contains("\"bad.docx\": it is damaged") && found.warnings.lines().count() == 1,
            "{}",
            found.warnings
        );
    }
}
