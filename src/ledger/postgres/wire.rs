//! Values on their way to PostgreSQL, and back.
//!
//! Its text cannot hold NUL, which a chat can. So NUL is stored as the bytes 1 2, and the byte 1 as 1 3, which keeps
//! texts equal and in order as they were.

use std::borrow::Cow;
use std::fmt;

use bytes::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::error::{Error, Result};
use crate::ledger::row::{Cell, Cells, Row, unexpected};
use crate::ledger::sql::Value;

pub(super) fn escaped(text: &str) -> Cow<'_, str> {
    match memchr::memchr2(0, 1, text.as_bytes()) {
        None => text.into(),
        Some(_) => text.replace('\x01', "\x01\x03").replace('\0', "\x01\x02").into(),
    }
}

pub(super) fn unescaped(text: &str) -> String {
    match memchr::memchr(1, text.as_bytes()) {
        None => text.into(),
        Some(_) => text.replace("\x01\x02", "\0").replace("\x01\x03", "\x01"),
    }
}

impl Value<'_> {
    pub(super) fn sql_type(self) -> Type {
        match self {
            Self::Bool(_) => Type::BOOL,
            Self::Integer(_) => Type::INT8,
            Self::Text(_) => Type::TEXT,
            Self::Bytes(_) => Type::BYTEA,
            Self::List(_) => Type::INT8_ARRAY,
        }
    }
}

/// The driver can log its parameters, which are users' words.
impl fmt::Debug for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.sql_type().fmt(f)
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, wanted: &Type, out: &mut BytesMut) -> Result<IsNull, Box<dyn std::error::Error + Sync + Send>> {
        match self {
            Self::Bool(value) => value.to_sql_checked(wanted, out),
            Self::Integer(value) => value.to_sql_checked(wanted, out),
            Self::Text(value) => value.map(escaped).to_sql_checked(wanted, out),
            Self::Bytes(value) => value.to_sql_checked(wanted, out),
            Self::List(value) => value.to_sql_checked(wanted, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

enum Field {
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub(super) struct Record(Vec<Option<Field>>);

impl Record {
    pub fn of(row: &tokio_postgres::Row) -> Result<Self> {
        let field = |(at, column): (usize, &tokio_postgres::Column)| match *column.type_() {
            Type::VOID => Ok(None),
            Type::BOOL => row.try_get(at).map(|value: Option<bool>| value.map(|it| Field::Integer(it.into()))),
            Type::INT4 => row.try_get(at).map(|value: Option<i32>| value.map(|it| Field::Integer(it.into()))),
            Type::INT8 => row.try_get(at).map(|value: Option<i64>| value.map(Field::Integer)),
            Type::BYTEA => row.try_get(at).map(|value: Option<Vec<u8>>| value.map(Field::Bytes)),
            _ => row.try_get(at).map(|value: Option<&str>| value.map(|it| Field::Text(unescaped(it)))),
        };
        row.columns().iter().enumerate().map(field).collect::<Result<_, _>>().map(Self).map_err(Error::ledger)
    }
}

impl Cells for Record {
    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        Ok(match self.0.get(column).ok_or_else(|| unexpected(column))? {
            None => Cell::Null,
            Some(Field::Integer(value)) => Cell::Integer(*value),
            Some(Field::Text(text)) => Cell::Text(text),
            Some(Field::Bytes(bytes)) => Cell::Bytes(bytes),
        })
    }
}

/// What a statement gave.
pub(super) struct Reply {
    pub records: Vec<Record>,
    /// The rows that it changed, or else read.
    pub count: u64,
}

impl Reply {
    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.records.iter().map(|record| Row(record))
    }

    pub fn row(&self) -> Result<Row<'_>> {
        self.rows().next().ok_or_else(|| Error::ledger("a row is missing"))
    }
}
