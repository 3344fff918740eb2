//! Reading order, and the ends of lines and pages.

use super::files::{lines_at, pdf, pdf_objects, pdf_of, scanned_page, stream};
use super::read;

fn text_of(content: String) -> String {
    read("a.pdf", pdf(&[content])).texts().join("\n")
}

fn words_of(content: String) -> String {
    text_of(content).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn ligatures_and_hyphens_are_mended_and_real_hyphens_stay() {
    let text = "A wood-\x01red kiln needs the right tem-\nperature, and a glaze that is wood-\n\x01red. The temperature of a\n\
        shelf in the front is single- and ten-\nor twelve-fold that of the ceram-\nics.";
    assert_eq!(
        words_of(lines_at(50, 700, text)),
        "A wood-fired kiln needs the right temperature, and a glaze that is wood-fired. The temperature of a shelf in \
         the front is single- and ten- or twelve-fold that of the ceramics."
    );
}

#[test]
fn columns_are_read_one_after_the_other_however_they_are_drawn() {
    let column = |side: &str| (0..6).map(|row| format!("line {row} of the {side} column goes")).collect::<Vec<_>>();
    let (left, right) = (column("first"), column("other"));
    let whole = [lines_at(50, 700, &left.join("\n")), lines_at(320, 700, &right.join("\n"))];
    let row =
        |at: usize| lines_at(50, 700 - 12 * at as u32, &left[at]) + &lines_at(320, 700 - 12 * at as u32, &right[at]);
    for body in [whole.concat(), format!("{}{}", whole[1], whole[0]), (0..6).map(row).collect()] {
        assert_eq!(
            words_of(body + &lines_at(50, 760, "Title")),
            format!("Title {} {}", left.join(" "), right.join(" "))
        );
    }
}

#[test]
fn a_table_is_read_row_by_row_and_its_numbers_stay_apart() {
    let row = |y, cells: [&str; 3]| {
        [50, 200, 220].into_iter().zip(cells).map(|(x, cell)| lines_at(x, y, cell)).collect::<String>()
    };
    assert_eq!(text_of(row(700, ["Rye", "12", "5"]) + &row(688, ["Spelt", "30", "75"])), "Rye 12 5\nSpelt 30 75");
}

#[test]
fn spaces_come_from_gaps_and_letters_that_are_drawn_twice_count_once() {
    assert_eq!(text_of("BT /Latin 10 Tf 50 700 Td [(k)20(iln)-300(log)] TJ ET".into()), "kiln log");
    assert_eq!(text_of("BT /Latin 10 Tf 2 Tc 50 700 Td (KILN LOG) Tj ET".into()), "KILN LOG");
    assert_eq!(text_of(lines_at(50, 700, "Bold") + "1 0 0 1 0.3 0 cm " + &lines_at(50, 700, "Bold")), "Bold");
    assert_eq!(text_of("0 1 -1 0 600 0 cm ".to_owned() + &lines_at(50, 500, "On its\nside")), "On its\nside");
}

#[test]
fn a_line_ends_in_a_space_in_korean_only_between_words_and_never_in_chinese() {
    assert_eq!(
        text_of(lines_at(50, 700, "窑已经冷了，我们明天早上再打\n开看看。")),
        "窑已经冷了，我们明天早上再打开看看。"
    );
    let said = "가마가 식어서 오늘 아침에 문을 열었습니다 그릇은 모두 잘 구워져서 선반에 올려 두었다";
    for drawn in ["", " "] {
        let lines =
            format!("가마가 식어서 오늘 아침에 문을 열었\n습니다 그릇은 모두 잘 구워져서 선반에{drawn}\n올려 두었다");
        assert_eq!(text_of(lines_at(50, 700, &lines)), said);
    }
}

#[test]
fn running_heads_and_page_numbers_break_no_sentence() {
    let page = |(body, number): (&str, u32)| {
        lines_at(50, 770, "Kiln manual") + &lines_at(50, 700, body) + &lines_at(300, 30, &number.to_string())
    };
    let pages: Vec<String> = ["Raise the tem-", "perature slowly.", "Wait."].into_iter().zip(1..).map(page).collect();
    let manual = read("a.pdf", pdf(&pages));
    assert_eq!(manual.texts(), ["Kiln manual\n\nRaise the temperature", "slowly.", "Wait."]);
    assert_eq!(manual.turns.iter().map(|turn| turn.page).collect::<Vec<_>>(), [Some(1), Some(2), Some(3)]);

    let invoice =
        |number| lines_at(50, 770, &format!("Invoice {number}")) + &lines_at(50, 700, &format!("Clay, {number} kg"));
    let invoices = read("a.pdf", pdf(&[701, 702, 703].map(invoice)));
    assert!(invoices.texts()[2].starts_with("Invoice 703"));
}

#[test]
fn headings_that_count_and_lines_of_the_body_that_repeat_are_kept() {
    for heading in ["# March 2026", "Payslip #", "100#"] {
        let heading = |number: u32| heading.replace('#', &number.to_string());
        let page = |number: u32| {
            let body = lines_at(50, 700, "Fired.") + &lines_at(50, 670, "Rain all day");
            lines_at(50, 770, &heading(number)) + &body + &lines_at(50, 30, &format!("Page {number} of 4"))
        };
        let expected = [1, 2, 3, 4].map(|number| format!("{}\n\nFired.\n\nRain all day", heading(number)));
        assert_eq!(read("a.pdf", pdf(&[1, 2, 3, 4].map(page))).texts(), expected);
    }
}

#[test]
fn raised_and_lowered_figures_stay_so() {
    let shifted = |rise: i32, text: &str| format!("/Latin 7 Tf {rise} Ts ({text}) Tj /Latin 10 Tf 0 Ts");
    let (power, index) = (shifted(4, "-16"), shifted(-2, "2"));
    assert_eq!(
        text_of(format!("BT /Latin 10 Tf 50 700 Td (10) Tj {power} ( g H) Tj {index} (O) Tj ET")),
        "10⁻¹⁶ g H₂O"
    );
}

#[test]
fn scanned_pages_are_named_and_blank_ones_are_not() {
    let found = read("a.pdf", pdf(&[lines_at(50, 700, "Typed"), scanned_page(), scanned_page(), String::new()]));
    assert_eq!(found.texts(), ["Typed"]);
    assert!(found.warnings.ends_with("no text layer: pages 2-3"), "{}", found.warnings);
    assert!(read("a.pdf", pdf(&[scanned_page()])).error.contains("scanned"));
}

#[test]
fn text_in_a_form_that_draws_itself_is_read_once() {
    let mut objects = pdf_objects(&[scanned_page().replace("600 0 0 800", "1 0 0 1")]);
    objects[4] = stream("/Subtype/Form", &(lines_at(50, 700, "Stamped") + "/Scan Do"));
    assert_eq!(read("a.pdf", pdf_of(&objects, "")).texts(), ["Stamped"]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let sound = pdf_objects(&[lines_at(50, 700, "Typed")]);
    let with = |at: usize, object: &str| {
        let mut objects = sound.clone();
        objects[at] = object.to_owned();
        pdf_of(&objects, "")
    };
    let key = "ab".repeat(32);
    let locked = pdf_of(&sound, &format!("/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>"));
    let nameless =
        "<</Type/Font/Subtype/Type0/BaseFont/X/Encoding/Identity-H/DescendantFonts[<</Subtype/CIDFontType2>>]>>";
    for (bytes, cause) in [
        (locked, "encrypted"),
        (with(1, "<</Type/Pages/Count 1/Kids[2 0 R]>>"), "damaged"),
        (pdf(&vec![String::new(); 5001]), "5000 pages"),
        (with(2, nameless), "do not name their letters"),
        (pdf_of(&sound, "")[..200].to_vec(), "damaged"),
        (b"<html>Not found</html>".to_vec(), "damaged"),
    ] {
        let error = read("a.pdf", bytes).error;
        assert!(error.contains(cause), "{cause}: {error}");
    }
}
