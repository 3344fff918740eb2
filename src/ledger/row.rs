//! Reads plain types from a row of either database.

use jiff::Timestamp;

use crate::error::{Error, Result};
use crate::types::{Branch, ChatMode, Kind, Origin, ProjectMode, Role};

/// True and false are 1 and 0.
#[derive(Clone, Copy)]
pub(super) enum Cell<'a> {
    Null,
    Integer(i64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

pub(super) trait Cells {
    fn cell(&self, column: usize) -> Result<Cell<'_>>;
}

pub(super) struct Row<'a>(pub &'a dyn Cells);

impl Row<'_> {
    pub fn get<T: Column>(&self, column: usize) -> Result<T> {
        T::of(self.0.cell(column)?).ok_or_else(|| unexpected(column))
    }

    pub fn text(&self, column: usize) -> Result<&str> {
        self.text_or_null(column)?.ok_or_else(|| unexpected(column))
    }

    pub fn text_or_null(&self, column: usize) -> Result<Option<&str>> {
        match self.0.cell(column)? {
            Cell::Null => Ok(None),
            Cell::Text(text) => Ok(Some(text)),
            _ => Err(unexpected(column)),
        }
    }

    pub fn bytes(&self, column: usize) -> Result<&[u8]> {
        if let Cell::Bytes(bytes) = self.0.cell(column)? { Ok(bytes) } else { Err(unexpected(column)) }
    }
}

pub(super) fn unexpected(column: usize) -> Error {
    Error::ledger(format!("column {column} of a row holds what it should not"))
}

pub(super) trait Column: Sized {
    fn of(cell: Cell<'_>) -> Option<Self>;
}

macro_rules! read_from {
    ($variant:ident, |$it:ident| $value:expr, $($name:ty),+) => {$(
        impl Column for $name {
            fn of(cell: Cell<'_>) -> Option<Self> {
                if let Cell::$variant($it) = cell { $value } else { None }
            }
        }
    )+};
}

read_from!(Integer, |it| Some(it), i64);
read_from!(Integer, |it| Some(it != 0), bool);
read_from!(Integer, |it| it.try_into().ok(), u8, u32, i32);
read_from!(Text, |it| Some(it.into()), String, Origin);
read_from!(Text, |it| it.parse().ok(), Role, Branch, Kind, ChatMode, ProjectMode);
read_from!(Bytes, |it| Some(it.into()), Vec<u8>);

impl<T: Column> Column for Option<T> {
    fn of(cell: Cell<'_>) -> Option<Self> {
        if matches!(cell, Cell::Null) { Some(None) } else { T::of(cell).map(Some) }
    }
}

macro_rules! tuple {
    ($($name:ident $column:literal),+) => {
        impl<$($name: Column),+> TryFrom<&Row<'_>> for ($($name,)+) {
            type Error = Error;

            fn try_from(row: &Row<'_>) -> Result<Self> {
                Ok(($(row.get($column)?,)+))
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
tuple!(A 0, B 1, C 2, D 3, E 4);
tuple!(A 0, B 1, C 2, D 3, E 4, F 5, G 6);

pub(super) fn micros(time: Option<Timestamp>) -> Option<i64> {
    time.map(Timestamp::as_microsecond)
}

pub(super) fn time(row: &Row<'_>, column: usize) -> Result<Option<Timestamp>> {
    Ok(row.get::<Option<i64>>(column)?.and_then(|micros| Timestamp::from_microsecond(micros).ok()))
}

pub(super) fn count(row: &Row<'_>, column: usize) -> Result<u64> {
    row.get(column).map(i64::unsigned_abs)
}
