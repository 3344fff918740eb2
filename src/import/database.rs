//! Another program's SQLite database, which may be in use.
//!
//! It is opened read-only, and each statement is a transaction of its own, so that its owner is never held up for long.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Params};

use super::git::resolved;
use super::json::Json;
use super::limits::MAX_RECORD_BYTES;
use crate::error::{Error, Result};
use crate::types::id_hash;

pub(super) const MAGIC: &[u8] = b"SQLite format 3\0";
/// The header's byte at this place is 2 in a database that writes ahead to a log.
const JOURNAL_KIND: usize = 18;
const PATIENCE: Duration = Duration::from_secs(3);
/// So many of the latest chats are checked for changes row by row. The others are checked by their own row alone.
pub(super) const ACTIVE_CHATS: usize = 16;

pub(super) struct Database {
    sql: Connection,
    name: String,
}

impl Database {
    pub fn open(path: &Path) -> Result<Self> {
        let (name, mut header) = (path.display().to_string(), [0; JOURNAL_KIND + 1]);
        // A pipe would block.
        let file = if path.is_file() { File::open(path) } else { Err(ErrorKind::NotFound.into()) };
        file.and_then(|mut file| file.read_exact(&mut header)).map_err(|error| unreadable(&name, &error))?;
        let path = resolved(path);
        // Even a reader would create the log and its index, and leave them there. With no log, nobody is writing.
        let is_at_rest = header[JOURNAL_KIND] == 2 && !super::write_ahead_log(&path).exists();
        let encoded = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let address = format!("file:{encoded}?immutable={}", u8::from(is_at_rest));
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let opened = Connection::open_with_flags(address, flags).and_then(|sql| {
            sql.busy_timeout(PATIENCE)?;
            sql.pragma_update(None, "trusted_schema", false)?;
            Ok(sql)
        });
        Ok(Self { sql: opened.map_err(|error| unreadable(&name, &error))?, name })
    }

    /// Whether it has this table, and the table this column. A view does not count.
    pub fn has(&self, table: &str, column: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM sqlite_schema s WHERE type = 'table' AND name = ?1
                   AND EXISTS (SELECT 1 FROM pragma_table_info(s.name) WHERE name = ?2)";
        Ok(!self.rows(sql, [table, column])?.is_empty())
    }

    /// Each row as an object, since a program's columns come and go with its versions. A blob is taken for text.
    pub fn rows(&self, sql: &str, params: impl Params) -> Result<Vec<Json<'static>>> {
        let read = || {
            let mut statement = self.sql.prepare_cached(sql)?;
            let names: Vec<String> = statement.column_names().map(str::to_owned).collect();
            let rows = statement.query_map(params, |row| {
                let field = |(at, name): (usize, &String)| Ok((Cow::Owned(name.clone()), value(row.get_ref(at)?)));
                names.iter().enumerate().map(field).collect::<rusqlite::Result<_>>().map(Json::Object)
            })?;
            rows.collect::<rusqlite::Result<_>>()
        };
        read().map_err(|error| unreadable(&self.name, &error))
    }
}

/// A number that changes with any of the values.
pub(super) fn stamp(values: &impl serde::Serialize) -> i64 {
    id_hash(&serde_json::to_string(values).unwrap_or_default())
}

fn value(value: ValueRef<'_>) -> Json<'static> {
    match value {
        ValueRef::Integer(number) => Json::Number(number.into()),
        ValueRef::Real(number) => serde_json::Number::from_f64(number).map_or(Json::Null, Json::Number),
        ValueRef::Text(bytes) | ValueRef::Blob(bytes) if bytes.len() <= MAX_RECORD_BYTES => {
            Json::Text(String::from_utf8_lossy(bytes).into_owned().into())
        }
        _ => Json::Null,
    }
}

fn unreadable(name: &str, error: &dyn Display) -> Error {
    let problem = format!("the database cannot be read ({error})");
    Error::input(name, problem, "Close the program that uses it, or copy it with its -wal file, and try again")
}
