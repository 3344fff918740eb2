//! Statements on SQLite.

use std::cell::Cell as Slot;

use rusqlite::types::{Null, ValueRef};
use rusqlite::{CachedStatement, Connection};

use crate::error::Result;
use crate::ledger::Reader;
use crate::ledger::row::{Cell, Cells, Row, unexpected};
use crate::ledger::sql::{Param, Session, Value};
use crate::types::Policy;

pub(in crate::ledger) struct Sqlite<'a> {
    connection: &'a Connection,
    read_policy: &'a dyn Fn() -> Result<Policy>,
    policy: Slot<Option<Policy>>,
}

impl<'a> Sqlite<'a> {
    /// Under no policy.
    pub fn new(connection: &'a Connection) -> Self {
        Self::under(&|| Ok(Policy::default()), connection)
    }

    pub fn under(read_policy: &'a dyn Fn() -> Result<Policy>, connection: &'a Connection) -> Self {
        Self { connection, read_policy, policy: Slot::new(None) }
    }

    fn bound(&self, sql: &str, params: &[&dyn Param]) -> Result<CachedStatement<'a>> {
        let mut statement = self.connection.prepare_cached(sql)?;
        debug_assert_eq!(statement.parameter_count(), params.len(), "{sql}");
        for (number, param) in (1..).zip(params) {
            match param.value() {
                Value::Bool(value) => statement.raw_bind_parameter(number, value),
                Value::Integer(value) => statement.raw_bind_parameter(number, value),
                Value::Text(value) => statement.raw_bind_parameter(number, value),
                Value::Bytes(value) => statement.raw_bind_parameter(number, value),
                Value::List(Some(list)) => statement.raw_bind_parameter(number, format!("{list:?}")),
                Value::List(None) => statement.raw_bind_parameter(number, Null),
            }?;
        }
        Ok(statement)
    }
}

impl Session for Sqlite<'_> {
    fn each(&self, sql: &str, params: &[&dyn Param], visit: &mut dyn FnMut(&Row<'_>) -> Result<bool>) -> Result<()> {
        let mut statement = self.bound(sql, params)?;
        let mut rows = statement.raw_query();
        while let Some(row) = rows.next()?
            && visit(&Row(row))?
        {}
        Ok(())
    }

    fn run(&self, sql: &str, params: &[&dyn Param]) -> Result<usize> {
        Ok(self.bound(sql, params)?.raw_execute()?)
    }

    fn insert(&self, sql: &str, params: &[&dyn Param]) -> Result<Option<i64>> {
        Ok((self.run(sql, params)? > 0).then(|| self.connection.last_insert_rowid()))
    }

    fn clear_marks(&self) -> Result<()> {
        Ok(self.connection.execute_batch(
            "CREATE TEMP TABLE IF NOT EXISTS doomed (message INTEGER PRIMARY KEY, copy_of INTEGER); DELETE FROM doomed",
        )?)
    }

    fn policy(&self) -> Result<Policy> {
        let policy = self.policy.get().map_or_else(self.read_policy, Ok)?;
        self.policy.set(Some(policy));
        Ok(policy)
    }

    fn flaw(&self) -> Result<Option<String>> {
        let reader = Reader { sql: self };
        let structure: String = reader.value("PRAGMA integrity_check(1)", [])?;
        if structure != "ok" {
            return Ok(Some(structure));
        }
        let dangles: bool = reader.value("SELECT EXISTS (SELECT 1 FROM pragma_foreign_key_check)", [])?;
        Ok(dangles.then(|| "a row refers to one that is missing".into()))
    }
}

impl Cells for rusqlite::Row<'_> {
    fn cell(&self, column: usize) -> Result<Cell<'_>> {
        match self.get_ref(column)? {
            ValueRef::Null => Ok(Cell::Null),
            ValueRef::Integer(value) => Ok(Cell::Integer(value)),
            ValueRef::Text(bytes) => str::from_utf8(bytes).map(Cell::Text).map_err(|_| unexpected(column)),
            ValueRef::Blob(bytes) => Ok(Cell::Bytes(bytes)),
            ValueRef::Real(_) => Err(unexpected(column)),
        }
    }
}
