//! What the fuzz targets check. It includes ibid's source by path, which spares it the indexes and the encoder.

#![allow(dead_code, unused_imports, reason = "only a part of the included source is called")]

#[path = "../../src/chat/mod.rs"]
mod chat;
mod edit;
#[path = "../../src/advice.rs"]
mod advice;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/import/mod.rs"]
mod import;
#[path = "../../src/secrets/mod.rs"]
mod secrets;
#[path = "../../src/text/mod.rs"]
mod text;

use std::io::{Cursor, Write};

use serde_json::Value;

struct Discard;

impl import::Sink for Discard {
    fn chat(&mut self, _: chat::Transcript) -> error::Result<()> {
        Ok(())
    }
}

fn import(mut input: &[u8], tools: bool) {
    let options = import::ReadOptions { tools };
    let result = import::read_stream("input", &mut input, &options, &mut Discard, &mut import::Tally::default());
    assert!(matches!(result, Ok(()) | Err(error::Error::Input { .. })), "{result:?}");
}

/// Imports a format's sample, a list of records, after `edits`. It stays JSON, so it reaches that format's reader.
pub fn format(sample: &str, edits: &[u8]) {
    let mut records: Vec<Value> = serde_json::from_str(sample).unwrap();
    edit::apply(&mut records, edits);
    let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
    import(lines.as_bytes(), edits.len().is_multiple_of(2));
}

/// Imports any bytes. Some are put in an archive first, as a mutation seldom leaves its checksums right.
pub fn bytes(input: &[u8]) {
    match input.len() % 16 {
        0 => import(&zstd::encode_all(input, 1).unwrap(), true),
        1 => {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(input).unwrap();
            import(&gzip.finish().unwrap(), true);
        }
        2 => {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file("conversations.json", zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(input).unwrap();
            import(zip.finish().unwrap().get_ref(), true);
        }
        _ => import(input, true),
    }
}

pub fn dates(input: &str) {
    let clocks = ["2026-03-31T23:30:00Z", "2024-02-29T00:00:00Z", "0001-01-01T00:00:00Z", "9999-12-29T00:00:00Z"];
    let now: jiff::Timestamp = clocks[input.len() % clocks.len()].parse().unwrap();
    let now = now.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    for mention in text::dates::find(input, &now) {
        assert!(input.get(mention.range).is_some());
    }
    if let Ok(period) = text::dates::period(input, &now) {
        assert!(period.start <= period.end);
    }
}

pub fn chunks(input: &str) {
    let mut covered = 0;
    for chunk in text::chunk::chunks(input) {
        assert!(input[covered..chunk.start].trim().is_empty());
        covered = chunk.end;
        let piece = &input[chunk];
        text::tokens::tokenize(piece, |token| assert!(piece.get(token.bytes).is_some()));
    }
    assert!(input[covered..].trim().is_empty());
}

pub fn secrets(input: &str) {
    let (found, mut masked) = (secrets::find(input), input.to_owned());
    assert_eq!(secrets::mask(&mut masked), !found.is_empty());
    assert_eq!(masked.len(), input.len());
    let mut covered = 0;
    for secret in found {
        assert_eq!(masked[covered..secret.bytes.start], input[covered..secret.bytes.start]);
        covered = secret.bytes.end;
    }
    assert_eq!(masked[covered..], input[covered..]);
}
