//! Packing, encodings, framing, limits and bad input.

use std::fs;
use std::io::{Cursor, Write};

use super::*;

pub(super) fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default().large_file(true)).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

fn gzipped(bytes: &[u8]) -> Vec<u8> {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(bytes).unwrap();
    gzip.finish().unwrap()
}

fn spellings() -> Vec<Vec<u8>> {
    let (one, two) = (chatgpt("a", "rye \"starter\" ]} 빵 🍞\\"), chatgpt("b", "spelt"));
    let clean = json!([one, two]).to_string();
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect();
    let inner = zipped(&[("x/CONVERSATIONS.JSON", clean.as_bytes()), ("__MACOSX/x/._CONVERSATIONS.JSON", b"\0\x05")]);
    vec![
        clean.clone().into(),
        format!("\u{FEFF}{:#}", json!([one, two])).replace('\n', "\r\n").into(),
        format!("{:#}", json!({"about": ["x"], "conversations": [one, two], "more": [1]})).into(),
        format!("{{\"conversations\":[\n{one},\n{two}\n]}}").into(),
        format!("\n{one}\r\n\r\n{two}").into(),
        format!("{one:#}\n{two:#}").into(),
        utf16(&format!("\u{FEFF}{clean}"), u16::to_le_bytes),
        utf16(&clean, u16::to_be_bytes),
        gzipped(clean.as_bytes()),
        zstd::encode_all(clean.as_bytes(), 1).unwrap(),
        zipped(&[("Activity/part.zip", &inner)]),
    ]
}

#[test]
fn every_way_to_save_a_file_gives_the_same_chats() {
    let clean = import(&spellings()[0]);
    assert_eq!(clean.texts(), ["rye \"starter\" ]} 빵 🍞\\", "spelt"]);
    let folder = tempfile::tempdir().unwrap();
    for (case, bytes) in spellings().iter().enumerate() {
        fs::write(folder.path().join("file"), bytes).unwrap();
        for found in [import(bytes), import_path(folder.path())] {
            assert_eq!((&found.chats, found.error.as_str()), (&clean.chats, ""), "case {case}");
            assert!(found.tally.warnings.is_empty() && found.skipped() == 0, "case {case}: {:?}", found.tally);
        }
    }
}

#[test]
fn escapes_may_straddle_buffers() {
    for padding in ["", "x"] {
        let text = padding.to_owned() + &"\"".repeat(100_000);
        assert_eq!(import(json!([chatgpt("a", &text)]).to_string()).texts(), [text]);
    }
}

#[test]
fn halves_of_characters_are_replaced() {
    let bytes = br#"{"chat_id":1,"role":"user","text":"\ud83d \ud83c\udf5e \\ud83d \udcb2"}"#;
    assert_eq!(import(bytes).texts(), ["\u{FFFD} 🍞 \\ud83d \u{FFFD}"]);
}

#[test]
fn a_bad_record_costs_only_itself() {
    let broken = "{\"chat_id\":\"c\",\"text\":\n";
    let found = import(format!("{broken}{}{broken}{}{{\"chat_id\":\"c", line(1, "one"), line(2, "two")));
    assert_eq!((found.texts(), found.skipped(), found.error.as_str()), (vec!["one", "two"], 3, ""));
    assert!(found.warned("last line cut short"));

    let found = import(json!([null, {"mapping": null}, chatgpt("a", "one"), "]", chatgpt("b", "two")]).to_string());
    assert_eq!((found.texts(), found.skipped()), (vec!["one", "two"], 3));
}

#[test]
fn chats_before_a_cut_stay() {
    let whole = json!([chatgpt("a", "one"), chatgpt("b", "two")]).to_string();
    let found = import(&whole[..whole.len() - 9]);
    assert_eq!(found.texts(), ["one"]);
    assert!(found.error.contains("truncated") && found.error.contains("stay"), "{}", found.error);
}

#[test]
fn refusals_name_the_file_and_the_cause() {
    let zip = zipped(&[("notes.txt", b"milk")]);
    let onion = (0..5).fold(line(1, "deep").into_bytes(), |bytes, _| gzipped(&bytes));
    let cases: [(&[u8], &str); 10] = [
        (b" \n", "empty"),
        (b"[]", "no chats"),
        (b"hello", "unknown format"),
        (br#"{"conversations":[{"from":"x"}]}"#, "unknown format"),
        (br#"[{"title":"#, "truncated"),
        (br#"{"data_files":[]}"#, "Download the parts"),
        (&zip, "only notes.txt"),
        (&zip[..40], "zip is truncated"),
        (&onion, "limit of 4 layers"),
        (&[b'['; 100_000], "limit of 127 levels"),
    ];
    for (bytes, cause) in cases {
        let error = import(bytes).error;
        assert!(error.starts_with("input: ") && error.contains(cause), "{cause}: {error}");
    }
    assert!(import_path(Path::new("no/such/file")).error.starts_with("no/such/file: "));
}

#[test]
fn oversized_records_are_skipped() {
    let crowded = format!("[{}0]\n", "0,".repeat(limits::MAX_RECORD_VALUES));
    let found = import(line(1, "one") + &line(2, &"x".repeat(MAX_MESSAGE_BYTES + 1)) + &crowded + &line(3, "two"));
    assert_eq!((found.texts(), found.skipped()), (vec!["one", "two"], 2));
    assert!(found.warned("limit of 16 MiB") && found.warned("JSON values"));
}

#[test]
fn expansion_is_limited() {
    let frame = zstd::encode_all(&vec![b'x'; 1 << 20][..], 1).unwrap();
    let bomb = [zstd::encode_all(&b"[\""[..], 1).unwrap(), frame.repeat(1000)].concat();
    assert!(import(bomb).error.contains("expands past the limit"));
}

#[test]
fn a_mixed_archive_reports_what_is_left_out() {
    let manifest = json!({"logical_files": {"conversations.json": {"files": ["c-000.json", "c-001.json"]}}});
    let found = import(zipped(&[
        ("c-000.json", json!([chatgpt("a", "one")]).to_string().as_bytes()),
        ("export_manifest.json", manifest.to_string().as_bytes()),
        ("User.json", line(1, "private").as_bytes()),
        ("memories.json", br#"[{"conversations_memory":"likes rye"}]"#),
        ("notes.txt", b"milk"),
    ]));
    assert_eq!((found.texts(), found.skipped(), found.tally.warnings.len()), (vec!["one"], 0, 2));
    assert!(found.warned("missing: c-001.json") && found.warned("left out: notes.txt"));
}

#[test]
fn an_error_from_the_sink_ends_the_read() {
    struct Full(u32);
    impl Sink for Full {
        fn chat(&mut self, _: Transcript) -> Result<()> {
            self.0 += 1;
            Err(Error::Storage("full".to_owned()))
        }
    }
    let (zip, mut sink) = (zipped(&[("a", line(1, "one").as_bytes()), ("b", line(2, "two").as_bytes())]), Full(0));
    let result = read_stream("input", &mut &zip[..], &ReadOptions::default(), &mut sink, &mut Tally::default());
    assert!(matches!(result, Err(Error::Storage(_))) && sink.0 == 1);
}

#[test]
fn mutated_input_never_panics_or_gives_blank_turns() {
    let mut seeds = spellings();
    seeds.extend([formats::branching_chat().to_string(), formats::claude_chat().to_string()].map(String::into_bytes));
    seeds.push((line(1, "one") + &line(2, "two")).into());
    seeds.extend([agents::claude_log(), agents::codex_log("a"), agents::gemini_log()].map(String::into_bytes));
    seeds.extend([others::takeout(), others::open_webui(), lines(&others::messages("Soon."))].map(String::into_bytes));
    seeds.push("# Bread\n\n[09:00] **User:** 왜?\n```\nx\n```\n## Assistant\nYeast.".into());
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..5000 {
        let mut bytes = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..5) {
                0 => bytes[at] = random.u8(..),
                1 => bytes.insert(at, *random.choice(b"{}[]\",:\\\n9-").unwrap()),
                2 => bytes.truncate(at + 1),
                3 => bytes.extend_from_within(at..),
                _ => bytes[at] = bytes[random.usize(..bytes.len())],
            }
        }
        assert!(import(&bytes).texts().iter().all(|text| !text.trim().is_empty()));
    }
}
