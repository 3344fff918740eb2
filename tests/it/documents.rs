//! Documents, from files on disk to hits.

#[path = "../../src/import/documents/tests/files.rs"]
#[cfg_attr(not(feature = "pdf"), expect(dead_code))]
mod files;

use serde_json::json;

use crate::home::{Home, stderr, text};
use files::{docx, paragraph};

#[test]
fn a_hit_gives_the_file_and_the_heading_and_an_edit_adds_only_what_changed() {
    let home = Home::new();
    let note =
        |hours| format!("# Kiln\n\n## Glaze\n\nTwo thin coats of celadon.\n\n## Firing\n\nIt takes {hours} hours.\n");
    let path = home.file("notes/kiln.md", note("nine"));
    assert_eq!(home.json(&["import", "--no-embed", "notes/../notes/kiln.md"])["added"], 2);
    let hit = &home.hits(&["celadon", "--mode", "keyword"])[0];
    assert_eq!(text(&hit["file"]), std::fs::canonicalize(&path).unwrap().to_str().unwrap().trim_start_matches(r"\\?\"));
    assert_eq!(hit["heading"], "Kiln > Glaze");

    home.file("notes/kiln.md", note("eleven"));
    assert_eq!(home.json(&["import", "--no-embed", "--documents", "notes"])["added"], 1);
    assert!(home.hits(&["nine", "--mode", "keyword"]).is_empty());
}

#[test]
fn a_folders_documents_wait_for_the_flag() {
    let home = Home::new();
    home.file("studio/glaze.docx", docx(&paragraph("Celadon"), &[]));
    home.file("studio/.trash/old.md", "Tenmoku");
    let error = home.error(&["import", "studio"]);
    assert!(error.contains("glaze.docx") && error.contains("--documents") && !error.contains("old.md"), "{error}");

    home.file("studio/chat.txt", "User: Why did it crack?\nAssistant: It cooled too fast.");
    let output = home.run(&["import", "--no-embed", "studio"]);
    assert!(output.status.success() && stderr(&output).contains("--documents"), "{}", stderr(&output));
    let report = home.json(&["import", "--no-embed", "--documents", "studio"]);
    assert!(report["added"] == 1 && report["warnings"] == json!([]), "{report}");
}

#[test]
#[cfg(feature = "pdf")]
fn a_bad_file_is_named_and_skipped_and_is_an_error_only_alone() {
    use files::{lines_at, pdf, scanned_page};
    let home = Home::new();
    home.file("scan.pdf", pdf(&[scanned_page()]));
    home.file("cut.docx", &docx(&paragraph("Celadon"), &[])[..60]);
    home.file("manual.pdf", pdf(&[lines_at(50, 700, "Load the shelves."), lines_at(50, 700, "Light the burner.")]));
    assert!(home.error(&["import", "scan.pdf"]).contains("scanned"));
    let error = home.error(&["import", "scan.pdf", "cut.docx"]);
    assert!(error.contains("scanned") && error.contains("damaged"), "{error}");

    let report = home.json(&["import", "--no-embed", "scan.pdf", "manual.pdf", "cut.docx"]);
    assert!(report["added"] == 2 && report["skipped"] == 2, "{report}");
    assert!(
        text(&report["warnings"][0]).starts_with("scan.pdf: ")
            && text(&report["warnings"][1]).starts_with("cut.docx: ")
    );
    assert_eq!(home.hits(&["burner", "--mode", "keyword"])[0]["page"], 2);
}

#[test]
#[cfg(feature = "pdf")]
fn a_plain_password_in_a_pdfs_table_is_masked_and_the_prose_around_it_is_not() {
    use files::{lines_at, pdf};
    let rows = [["Site", "User", "Password"], ["Gym", "ann", "marmalade"], ["City bank", "bo", "porcupine"]];
    let mut page = lines_at(50, 740, "Reset User Password\nChoose another account");
    for (row, y) in rows.iter().zip([680, 666, 652]) {
        page.extend(row.iter().zip([50, 200, 350]).map(|(cell, x)| lines_at(x, y, cell)));
    }
    page += &lines_at(50, 600, "Emergency contact sheet");
    let home = Home::new();
    assert_eq!(home.json(&["import", "--no-embed", &home.file("logins.pdf", pdf(&[page]))])["masked"], 1);
    assert!(!home.has_on_disk("marmalade") && !home.has_on_disk("porcupine"));
    let stored = home.json(&["export"]);
    for kept in ["Choose another account", "Gym ann *********", "City bank bo *********", "Emergency contact sheet"] {
        assert!(text(&stored["text"]).contains(kept), "{stored}");
    }
}

#[test]
fn an_upload_is_in_its_chats_project_whether_the_folder_or_its_chats_are_named() {
    let message = json!({
        "author": {"role": "user"}, "content": {"parts": [""]},
        "metadata": {"attachments": [{"id": "file-Ab", "name": "glaze.txt"}]},
    });
    let chats = json!([{"id": "c", "title": "Kiln", "gizmo_id": "g-p-1", "mapping": {"q": {"message": message}}}]);
    for named in ["export", "export/conversations.json"] {
        let home = Home::new();
        home.file("export/conversations.json", chats.to_string());
        home.file("export/file-Ab-glaze.txt", "Two coats of celadon.");
        assert_eq!(home.json(&["import", "--no-embed", "--documents", named])["warnings"], json!([]));
        let [upload] = &home.lines(&["export"])[..] else { panic!("{named}") };
        assert!(upload["chat_id"] == "c" && upload["project"] == "g-p-1" && upload["file"] == "glaze.txt", "{upload}");
    }
}
