//! Finds and reads a set's files, with errors that name the record.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use ibid::{Error, Result};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

const GZIP: &[u8] = &[0x1f, 0x8b];
const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

pub type Reader = BufReader<Box<dyn Read>>;

pub fn malformed(path: &Path, problem: impl Display) -> Error {
    Error::Invalid(format!("{}: {problem}. Check the set's name and layout against docs/benchmarks.md", path.display()))
}

fn unreadable(path: &Path, error: &io::Error) -> Error {
    Error::Invalid(format!("{}: {error}. Check the path, and that the file is whole", path.display()))
}

pub fn name(path: &Path) -> String {
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// What a folder holds, by name.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let listed = fs::read_dir(folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
    let mut paths: Vec<PathBuf> = listed.map_err(|error| unreadable(folder, &error))?;
    paths.retain(|path| !name(path).starts_with('.'));
    paths.sort();
    Ok(paths)
}

pub fn has_ending(path: &Path, ending: &str) -> bool {
    name(path).trim_end_matches(".gz").ends_with(ending)
}

/// `path` itself, or the folder's one JSON file. Among several, those whose names start with `prefix` come first.
pub fn only_file(path: &Path, prefix: &str) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let mut files = entries(path)?;
    files.retain(|file| file.is_file() && (has_ending(file, ".json") || name(file).starts_with(prefix)));
    if files.iter().any(|file| name(file).starts_with(prefix)) {
        files.retain(|file| name(file).starts_with(prefix));
    }
    match files.as_slice() {
        [file] => Ok(file.clone()),
        [] => Err(malformed(path, "it holds no JSON file")),
        several => {
            let names = several.iter().map(|file| name(file)).collect::<Vec<_>>().join(", ");
            Err(Error::Invalid(format!("{} holds {names}. Give the path of one", path.display())))
        }
    }
}

/// Opens a plain or gzipped file.
pub fn open(path: &Path) -> Result<Reader> {
    let open = || -> io::Result<Reader> {
        let mut file = BufReader::new(File::open(path)?);
        let is_gzip = file.fill_buf()?.starts_with(GZIP);
        let mut reader = Reader::new(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) });
        if reader.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            reader.consume(BYTE_ORDER_MARK.len());
        }
        Ok(reader)
    };
    open().map_err(|error| unreadable(path, &error))
}

/// Reads a whole file.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<T> {
    serde_json::from_reader(open(path)?).map_err(|error| malformed(path, error))
}

/// Reads a part of a record, which an error calls `place`.
pub fn part<T: DeserializeOwned>(value: &Value, place: impl Display) -> Result<T, String> {
    T::deserialize(value).map_err(|error| format!("{place}: {error}"))
}

/// An id, whether a string or a number.
pub fn label(id: &Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

/// Converts the objects of a file's array, one at a time. An error names the record by number and by its `id_field`.
pub fn records<R: DeserializeOwned, T, F: FnMut(usize, R) -> Result<T, String>>(
    path: PathBuf,
    id_field: &'static str,
    mut convert: F,
) -> Result<impl Iterator<Item = Result<T>> + use<R, T, F>> {
    let mut reader = open(&path)?;
    Ok((1..).map_while(move |number| {
        let record = match next_object(&mut reader, number == 1) {
            Ok(record) => record?,
            Err(problem) => return Some(Err(malformed(&path, format!("record {number}: {problem}")))),
        };
        let id = record.get(id_field).map(|id| format!(" ({})", label(id))).unwrap_or_default();
        let converted = R::deserialize(record).map_err(|error| error.to_string()).and_then(|r| convert(number, r));
        Some(converted.map_err(|problem| malformed(&path, format!("record {number}{id}: {problem}"))))
    }))
}

/// serde_json reads nothing past an object's closing brace, so the array around it can be walked from here.
fn next_object(reader: &mut Reader, is_first: bool) -> io::Result<Option<Value>> {
    match (peek(reader)?, is_first) {
        (Some(b'['), true) | (Some(b','), false) => reader.consume(1),
        (Some(b']'), false) => return Ok(None),
        (_, true) => return Err(io::Error::other("the file is not a JSON array")),
        (None, false) => return Err(io::Error::other("the file ends too soon")),
        (Some(_), false) => return Err(io::Error::other("expected `,` or `]`")),
    }
    match peek(reader)? {
        Some(b']') if is_first => Ok(None),
        Some(b'{') => Value::deserialize(&mut serde_json::Deserializer::from_reader(reader))
            .map(Some)
            .map_err(|error| io::Error::other(format!("{error} of the record"))),
        _ => Err(io::Error::other("expected an object")),
    }
}

/// The next byte that is not white space.
fn peek(reader: &mut Reader) -> io::Result<Option<u8>> {
    loop {
        match reader.fill_buf()?.first().copied() {
            Some(byte) if byte.is_ascii_whitespace() => reader.consume(1),
            other => return Ok(other),
        }
    }
}
