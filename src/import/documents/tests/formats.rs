//! Markdown, CSV, HTML and DOCX.

use super::files::{docx, paragraph, word_part};
use super::read;

pub const NOTE: &str = "---\ntags:\n  - kiln\n---\n# Kiln\n\n## Firing ##\nSlowly.\n```sh\n# not a heading\n```\n\nGlaze\n-----\n*Thin*  coats.\n";

#[test]
fn markdown_is_verbatim_under_its_headings_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{FEFF}{NOTE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [NOTE.into(), format!("\u{FEFF}{}", NOTE.replace('\n', "\r\n")).into_bytes(), utf16] {
        let note = read("KILN.MD", bytes);
        assert_eq!(
            note.texts(),
            ["# Kiln\n\n## Firing ##\nSlowly.\n```sh\n# not a heading\n```", "Glaze\n-----\n*Thin*  coats."]
        );
        assert_eq!(note.headings(), ["Kiln > Firing", "Kiln > Glaze"]);
    }
}

#[test]
fn only_fields_are_front_matter() {
    assert_eq!(read("a.md", "+++\ntitle = \"x\"\n+++\nBody").texts(), ["Body"]);
    for text in
        ["---\nA thought between two rules.\n\n---\nBody", "---\n# Slide one\n\n---\nBody", "---\ntitle: never closed"]
    {
        assert_eq!(read("a.md", text).texts().join("\n"), text);
    }
}

pub const TABLE: &str =
    "Kiln log\nDate;Cone;Note\n2026-03-01;6;\"Cracked; \"\"badly\"\"\"\n;;\n2026-03-02;;1,5 hours\n";

#[test]
fn a_row_names_its_columns() {
    let rows = "Kiln log\nDate | Cone | Note\nDate: 2026-03-01 | Cone: 6 | Note: Cracked; \"badly\"\nDate: 2026-03-02 | Note: 1,5 hours";
    assert_eq!(read("log.csv", TABLE).texts(), [rows]);
    assert_eq!(read("log.tsv", "rye\t12\nspelt\t7").texts(), ["rye | 12\nspelt | 7"]);
    assert_eq!(
        read("log.csv", "sep=,\ncrop,2025,2026\nrye,12,9").texts(),
        ["crop | 2025 | 2026\ncrop: rye | 2025: 12 | 2026: 9"]
    );
    assert_eq!(read("a.csv", "Name,City\nAnn,Oslo").texts(), ["Name | City\nName: Ann | City: Oslo"]);
}

#[test]
fn a_first_row_that_may_be_data_names_nothing() {
    for table in ["Ann Lee,London,friend\nBob Ray,Paris,work", "Rent,2000\nFood,300", "Name,Ann\nPhone,5550132"] {
        assert_eq!(read("a.csv", table).texts(), [table.replace(',', " | ")]);
    }
}

#[test]
fn a_password_in_a_table_is_masked_with_or_without_a_header() {
    for table in [
        "name,url,username,password\nx,https://x.example,bo,\"tulip words, 9!x\"",
        "Where,Who,Password\ngym,,tulip42",
        "Item,Value\nPassword,tulip!42",
        "Password,tulip!42\nFloor,3\nRoom,12",
        "Password,Where\ntulip42,gym",
    ] {
        let text = read("a.csv", table).texts().concat();
        assert!(text.contains("*******") && !text.contains("tulip") && !text.contains("9!x"), "{text}");
    }
}

#[test]
fn raised_lowered_and_struck_figures_do_not_merge() {
    let run = |format: &str, text: &str| format!("<w:r><w:rPr>{format}</w:rPr><w:t>{text}</w:t></w:r>");
    let runs = [
        run("", "10"),
        run(r#"<w:vertAlign w:val="superscript"/>"#, "6"),
        run(r#"<w:strike w:val="0"/>"#, " CO"),
        run(r#"<w:vertAlign w:val="subscript"/>"#, "2"),
        run("", " "),
        run(r#"<w:strike/><w:dstrike w:val="0"/>"#, "500"),
        run("", "700"),
    ];
    assert_eq!(read("a.docx", docx(&format!("<w:p>{}</w:p>", runs.concat()), &[])).texts(), ["10⁶ CO₂ 700"]);
    assert_eq!(read("a.html", "<p>10<sup>6</sup> CO<sub>2</sub> <s>500</s>700").texts(), ["10⁶ CO₂ 700"]);
}

pub const PAGE: &str = "<title>Studio</title><style>p{}</style><nav>Home</nav><h1>Kiln<a>¶</a></h1><p>Fire <del>fast</del>\n\
    <b>slow</b>ly &amp; wait<script>x()</script><span hidden>a</span><span style='DISPLAY: none'>b</span><p>窑已经\n冷了\
    <h2>Log</h2><table><tr><th>Cone<th>Hours<tr><td><p>6<td>9</table><ul><li>One<li>Two</ul><pre>a\n  b</pre>";

#[test]
fn a_page_reads_as_it_is_shown() {
    let page = read("a.html", PAGE);
    assert_eq!(
        page.texts(),
        ["Studio\n\nKiln\n\nFire slowly & wait\n\n窑已经冷了", "Log\n\nCone | Hours\n6 | 9\n\n- One\n- Two\n\na\n  b"]
    );
    assert_eq!(page.headings(), ["Kiln", "Kiln > Log"]);
}

#[test]
fn a_page_has_the_charset_that_it_declares_unless_it_was_saved_anew() {
    let page = "<meta http-equiv=Content-Type content='text/html; charset=euc-kr'><p>가마가 식었다";
    for bytes in [&*encoding_rs::EUC_KR.encode(page).0, page.as_bytes()] {
        assert_eq!(read("a.htm", bytes).texts(), ["가마가 식었다"]);
    }
}

pub const BODY: &str = r#"<w:p><w:pPr><w:pStyle w:val="a1"/><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>Kiln</w:t></w:r></w:p>
    <w:p><w:r><w:t>Fire </w:t></w:r><w:del><w:r><w:delText>fast</w:delText></w:r></w:del><w:ins><w:r><w:t>slow</w:t></w:r></w:ins>
    <w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom><w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r>
    <w:r><w:instrText>PAGE</w:instrText><w:footnoteReference w:id="2"/><mc:AlternateContent>
    <mc:Choice><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></mc:Choice>
    <mc:Fallback><w:txbxContent><w:p><w:r><w:t>Boxed</w:t></w:r></w:p></w:txbxContent></mc:Fallback></mc:AlternateContent></w:r>
    <w:r><w:t>ly &amp; wait </w:t></w:r><mc:AlternateContent><mc:Choice/><mc:Fallback><w:r><w:t>&#x1F525;</w:t></w:r></mc:Fallback>
    </mc:AlternateContent></w:p>
    <w:tbl><w:tr><w:tc><w:p><w:r><w:t>Cone</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>6</w:t></w:r></w:p></w:tc></w:tr></w:tbl>"#;

#[test]
fn a_word_file_reads_with_its_changes_accepted() {
    let styles = r#"<w:style w:styleId="1"><w:name w:val="heading 1"/></w:style>
        <w:style w:styleId="a1"><w:name w:val="Mine"/><w:basedOn w:val="1"/></w:style>"#;
    let note = |id, text| format!(r#"<w:footnote w:id="{id}">{}</w:footnote>"#, paragraph(text));
    let (styles, notes) =
        (word_part("styles", styles), word_part("footnotes", &(note(2, "Nine hours.") + &note(3, "Cut."))));
    let file = docx(BODY, &[("word/styles.xml", styles.as_bytes()), ("word/footnotes.xml", notes.as_bytes())]);
    for name in ["a.docx", "standard input"] {
        let found = read(name, &file);
        assert_eq!(found.texts(), ["Kiln\n\nFire slowly & wait 🔥\n\nNine hours.\n\nBoxed\n\nCone | 6"]);
        assert_eq!(found.headings(), ["Kiln"]);
    }
}
