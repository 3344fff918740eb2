//! Each format's sample in `tests/samples`, spoiled at random. An import stores it or refuses it, and never panics.
//!
//! The cases are the same every time. `IBID_MUTATIONS=5000` tries that many for each sample.

use std::fs;
use std::io::{Cursor, Write};
use std::path::Path;

use fastrand::Rng;
use ibid::{Error, Ibid, ImportOptions};
use serde_json::{Value, json};

use crate::home::jsonl;

#[test]
fn spoiled_samples_are_stored_or_refused() {
    let cases = std::env::var("IBID_MUTATIONS").map_or(24, |cases| cases.parse().unwrap());
    for path in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples")).unwrap() {
        let path = path.unwrap().path();
        let (sample, home) = (fs::read(&path).unwrap(), tempfile::tempdir().unwrap());
        let ibid = Ibid::open(home.path()).unwrap();
        let import =
            |input: &[u8], tools| ibid.import_from("input", input, &ImportOptions::default().embed(false).tools(tools));
        let records: Option<Vec<Value>> = serde_json::from_slice(&sample).ok();
        let whole = records.as_ref().map_or(sample, |records| jsonl(records).into_bytes());
        assert!(import(&whole, true).unwrap().added > 0, "{path:?}");
        for case in 0..cases {
            // A failed test prints this, so its last line names the case.
            println!("{path:?}, case {case}");
            let mut random = Rng::with_seed(case);
            let input = match records.clone().filter(|_| case % 4 > 0) {
                Some(records) => jsonl(&edited(records, &mut random)).into_bytes(),
                None => damaged(whole.clone(), &mut random),
            };
            let result = import(&input, random.bool());
            assert!(matches!(result, Ok(_) | Err(Error::Input { .. })), "{result:?}");
        }
        let diagnosis = ibid.doctor().unwrap();
        assert!(diagnosis.sound, "{diagnosis:?}");
    }
}

/// With bytes changed and perhaps cut short, before or after it is put in an archive.
fn damaged(bytes: Vec<u8>, random: &mut Rng) -> Vec<u8> {
    let (archive, is_packed_first) = (random.u8(..4), random.bool());
    let mut bytes = if is_packed_first { packed(&bytes, archive) } else { bytes };
    for _ in 0..random.usize(1..4) {
        let place = random.usize(..bytes.len());
        bytes[place] = random.u8(..);
    }
    bytes.truncate(random.usize(..2 * bytes.len()));
    if is_packed_first { bytes } else { packed(&bytes, archive) }
}

fn packed(bytes: &[u8], archive: u8) -> Vec<u8> {
    match archive {
        0 => zstd::encode_all(bytes, 1).unwrap(),
        1 => {
            let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
            gzip.write_all(bytes).unwrap();
            gzip.finish().unwrap()
        }
        2 => {
            let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
            zip.start_file("conversations.json", zip::write::SimpleFileOptions::default()).unwrap();
            zip.write_all(bytes).unwrap();
            zip.finish().unwrap().into_inner()
        }
        _ => bytes.to_vec(),
    }
}

/// It stays JSON, so that it reaches its format's reader.
fn edited(records: Vec<Value>, random: &mut Rng) -> Vec<Value> {
    let odd = json!([null, true, "", "\0é🙂<", [], {}, -1, 0, u32::MAX, u64::MAX, i64::MIN, 1e308, -1e18, 1e-9]);
    let mut root = Value::Array(records);
    for _ in 0..random.usize(1..12) {
        let mut places = Vec::new();
        list_places(&root, "", &mut places);
        let other = root.pointer(random.choice(&places).unwrap()).unwrap().clone();
        match (random.u8(..6), root.pointer_mut(random.choice(&places).unwrap()).unwrap()) {
            (0 | 1, Value::String(text)) => text.push(random.char(..)),
            (0 | 1, Value::Object(fields)) => fields.retain(|_, _| random.u8(..4) > 0),
            (0 | 1, Value::Array(items)) => items.push(other),
            (2 | 3, target) => *target = random.choice(odd.as_array().unwrap()).unwrap().clone(),
            (_, target) => *target = other,
        }
    }
    if let Value::Array(items) = root { items } else { vec![root] }
}

fn list_places(value: &Value, place: &str, places: &mut Vec<String>) {
    places.push(place.to_owned());
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        list_places(item, &format!("{place}/{index}"), places);
    }
    for (key, field) in value.as_object().into_iter().flatten() {
        list_places(field, &format!("{place}/{}", key.replace('~', "~0").replace('/', "~1")), places);
    }
}
