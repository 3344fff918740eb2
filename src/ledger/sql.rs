//! Runs one statement on either database.
//!
//! A statement is standard SQL with SQLite's `?1` for a parameter. `postgres/dialect.rs` lists the few other spellings
//! that it may use. Whatever depends on the order of rows says so, nulls and ties included.

use super::row::{Column, Row};
use super::{Reader, Writer};
use crate::error::{Error, Result};
use crate::types::{Branch, ChatMode, Kind, Policy, ProjectMode, Role};

/// One transaction.
pub(super) trait Session {
    /// Visits the rows until `visit` returns false. It may run other statements.
    fn each(&self, sql: &str, params: &[&dyn Param], visit: &mut dyn FnMut(&Row<'_>) -> Result<bool>) -> Result<()>;

    /// Returns the number of rows changed.
    fn run(&self, sql: &str, params: &[&dyn Param]) -> Result<usize>;

    /// Returns the `id` of the new row, if there is one.
    fn insert(&self, sql: &str, params: &[&dyn Param]) -> Result<Option<i64>>;

    /// Makes the transaction's own table `doomed`, or empties it.
    fn clear_marks(&self) -> Result<()>;

    /// The organisation's policy, as it was when this transaction first asked.
    fn policy(&self) -> Result<Policy>;

    /// The first thing that is wrong below the ledger's own rules.
    fn flaw(&self) -> Result<Option<String>>;

    /// Whether an index can hold ids or names of so many bytes together.
    fn can_index(&self, _bytes: usize) -> bool {
        true
    }

    /// Tells this machine's files from those at the same paths on another that shares the ledger.
    fn machine(&self) -> i64 {
        0
    }

    /// Changes whenever the database may have gone back in time.
    fn era(&self) -> i64 {
        0
    }
}

/// A parameter. A null has a type too, which PostgreSQL needs.
#[derive(Clone, Copy)]
pub(super) enum Value<'a> {
    Bool(Option<bool>),
    Integer(Option<i64>),
    Text(Option<&'a str>),
    Bytes(Option<&'a [u8]>),
    /// For `IN (SELECT value FROM json_each(?1))`.
    List(Option<&'a [i64]>),
}

pub(super) trait Param {
    fn value(&self) -> Value<'_>;

    fn null() -> Value<'static>
    where
        Self: Sized;
}

macro_rules! bound_as {
    ($variant:ident, |$it:ident| $value:expr, $($name:ty),+) => {$(
        impl Param for $name {
            fn value(&self) -> Value<'_> {
                let $it = self;
                Value::$variant(Some($value))
            }

            fn null() -> Value<'static> {
                Value::$variant(None)
            }
        }
    )+};
}

bound_as!(Bool, |it| *it, bool);
bound_as!(Integer, |it| *it, i64);
bound_as!(Integer, |it| i64::from(*it), u8, u32, i32);
bound_as!(Text, |it| it, &str, String);
bound_as!(Text, |it| it.as_str(), Role, Branch, Kind, ChatMode, ProjectMode);
bound_as!(Bytes, |it| it, &[u8]);
bound_as!(List, |it| it, &[i64], Vec<i64>);

impl<T: Param> Param for Option<T> {
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or_else(|| T::null(), T::value)
    }

    fn null() -> Value<'static> {
        T::null()
    }
}

impl<T: Param> Param for &T {
    fn value(&self) -> Value<'_> {
        T::value(self)
    }

    fn null() -> Value<'static> {
        T::null()
    }
}

/// Parameters of different types.
macro_rules! params {
    ($($param:expr),* $(,)?) => {
        &[$(&$param as &dyn $crate::ledger::sql::Param),*] as &[&dyn $crate::ledger::sql::Param]
    };
}
pub(super) use params;

/// What [`params!`] makes, or a short array.
pub(super) trait Params {
    fn with<T>(self, bind: impl FnOnce(&[&dyn Param]) -> T) -> T;
}

impl Params for &[&dyn Param] {
    fn with<T>(self, bind: impl FnOnce(&[&dyn Param]) -> T) -> T {
        bind(self)
    }
}

/// Of one type alone, so that `[]` needs none named.
impl Params for [i64; 0] {
    fn with<T>(self, bind: impl FnOnce(&[&dyn Param]) -> T) -> T {
        bind(&[])
    }
}

macro_rules! arrays_of {
    ($($length:literal),+) => {$(
        impl<P: Param> Params for [P; $length] {
            fn with<T>(self, bind: impl FnOnce(&[&dyn Param]) -> T) -> T {
                bind(&self.each_ref().map(|param| param as &dyn Param))
            }
        }
    )+};
}

arrays_of!(1, 2, 3, 4);

/// From the system's entropy, so that no two processes draw alike.
pub(super) fn random() -> i64 {
    std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), std::process::id()).cast_signed()
}

impl Reader<'_> {
    pub(super) fn each(
        &self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&Row<'_>) -> Result<bool>,
    ) -> Result<()> {
        params.with(|params| self.sql.each(sql, params, &mut visit))
    }

    pub(super) fn rows<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.each(sql, params, |row| read(row).map(|row| rows.push(row)).map(|()| true))?;
        Ok(rows)
    }

    pub(super) fn row<T>(
        &self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut first = None;
        self.each(sql, params, |row| read(row).map(|row| first = Some(row)).map(|()| false))?;
        first.ok_or_else(|| Error::ledger("a row is missing"))
    }

    pub(super) fn value<T: Column>(&self, sql: &str, params: impl Params) -> Result<T> {
        self.row(sql, params, |row| row.get(0))
    }

    /// Writes to `doomed`, which a reader may do too.
    pub(super) fn doom(&self, sql: &str, params: impl Params) -> Result<()> {
        params.with(|params| self.sql.run(sql, params)).map(drop)
    }
}

impl Writer<'_> {
    /// Returns the number of rows changed.
    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        params.with(|params| self.sql.run(sql, params))
    }

    /// Returns the `id` of the new row.
    pub(super) fn insert(&self, sql: &str, params: impl Params) -> Result<i64> {
        params.with(|params| self.sql.insert(sql, params))?.ok_or_else(|| Error::ledger("a row was not added"))
    }
}
