//! Copies one user's rows between the server and a SQLite file, ids and all.

use std::path::Path;
use std::pin::pin;

use futures_util::TryStreamExt;
use rusqlite::Connection;
use tokio_postgres::binary_copy::BinaryCopyInWriter;
use tokio_postgres::types::Type;

use super::schema::TABLES;
use super::transaction::Transaction;
use super::wire::Record;
use crate::error::Result;
use crate::ledger::folder::{Sqlite, schema};
use crate::ledger::row::Row;
use crate::ledger::sql::{Param, Session, Value, params, random};
use crate::ledger::{Reader, Writer};

impl Param for Value<'_> {
    fn value(&self) -> Value<'_> {
        *self
    }

    fn null() -> Value<'static> {
        Value::Integer(None)
    }
}

/// A table's columns as the file has them, with their types on the server.
fn columns(file: &Reader<'_>, server: &Transaction<'_>, table: &str) -> Result<(String, Vec<Type>)> {
    let mut names: Vec<String> = file.rows("SELECT name FROM pragma_table_info(?1)", [table], |row| row.get(0))?;
    // It orders a dream's log.
    names.extend((table == "memory_versions").then(|| "rowid".to_owned()));
    let names = names.join(", ");
    let statement = server.link.wait(server.link.client.prepare(&format!("SELECT {names} FROM {table}")))?;
    Ok((names, statement.columns().iter().map(|column| column.type_().clone()).collect()))
}

fn values<'r>(row: &'r Row<'_>, types: &[Type]) -> Result<Vec<Value<'r>>> {
    let value = |(at, kind): (usize, &Type)| match *kind {
        Type::BOOL => row.get(at).map(Value::Bool),
        Type::INT8 => row.get(at).map(Value::Integer),
        Type::BYTEA => row.bytes(at).map(Some).map(Value::Bytes),
        _ => row.text_or_null(at).map(Value::Text),
    };
    types.iter().enumerate().map(value).collect()
}

fn copy_store_row(from: &Reader<'_>, to: &Writer<'_>) -> Result<()> {
    let (model, is_chosen, dreamed, judged_by): (Option<String>, bool, i64, Option<i64>) =
        from.row("SELECT model, model_chosen, dreamed, judged_by FROM store", [], |row| row.try_into())?;
    let sql = "UPDATE store SET model = ?1, model_chosen = ?2, dreamed = ?3, judged_by = ?4";
    to.run(sql, params![model, is_chosen, dreamed, judged_by]).map(drop)
}

fn counters(of: &Reader<'_>) -> Result<Vec<(String, i64)>> {
    let sql = "SELECT name, seq FROM sqlite_sequence WHERE seq > 0 AND name NOT IN ('memory_versions', 'memory_stamp')";
    of.rows(sql, [], |row| row.try_into())
}

/// Writes the user's ledger to the empty file `draft`.
pub(super) fn copy_out(server: &Transaction<'_>, draft: &Path) -> Result<()> {
    let mut connection = Connection::open(draft)?;
    connection.execute_batch("PRAGMA journal_mode = memory")?;
    schema::migrate(&mut connection)?;
    connection.execute_batch("BEGIN; DELETE FROM closures")?;
    let (file, link) = (Writer(Reader { sql: &Sqlite::new(&connection) }), &server.link);
    for table in TABLES {
        let (names, types) = columns(&file, server, table)?;
        let insert = format!("INSERT INTO {table} ({names}) VALUES ({})", vec!["?"; types.len()].join(", "));
        let select = format!("SELECT {names} FROM {table}");
        let mut rows = pin!(link.wait(link.client.query_raw(&select, [] as [i64; 0]))?);
        while let Some(row) = link.wait(rows.try_next())? {
            let record = Record::of(&row)?;
            let row = Row(&record);
            file.sql.run(&insert, &Vec::from_iter(values(&row, &types)?.iter().map(|value| value as &dyn Param)))?;
        }
    }
    let server = Reader { sql: server };
    copy_store_row(&server, &file)?;
    file.run("DELETE FROM sqlite_sequence", [])?;
    for (name, last) in counters(&server)? {
        file.run("INSERT INTO sqlite_sequence VALUES (?1, ?2)", params![name, last])?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}

/// Replaces the user's rows with those of `backup`.
pub(super) fn copy_in(backup: &Connection, server: &Transaction<'_>) -> Result<()> {
    let (file, link) = (Reader { sql: &Sqlite::new(backup) }, &server.link);
    server.clear_ledger()?;
    for table in TABLES {
        let (names, types) = columns(&file, server, table)?;
        let sink = link.wait(link.client.copy_in(&format!("COPY ibid.{table} ({names}) FROM STDIN BINARY")))?;
        let mut writer = pin!(BinaryCopyInWriter::new(sink, &types));
        let write = |row: &Row<'_>| link.wait(writer.as_mut().write_raw(values(row, &types)?)).map(|()| true);
        file.each(&format!("SELECT {names} FROM {table}"), [], write).inspect_err(|_| link.abandon())?;
        link.wait(writer.finish())?;
        server.keep_statistics()?;
    }
    copy_store_row(&file, &Writer(Reader { sql: server }))?;
    let last_version = file.value("SELECT coalesce(max(rowid), 0) FROM memory_versions", [])?;
    let own = [("memory_versions".to_owned(), last_version), ("memory_stamp".to_owned(), random())];
    server.run("UPDATE ibid.counters SET seq = 0 WHERE owner = ibid.owner()", &[])?;
    for (name, last) in counters(&file)?.into_iter().chain(own) {
        server
            .run("UPDATE ibid.counters SET seq = ?2 WHERE owner = ibid.owner() AND name = ?1", params![name, last])?;
    }
    Ok(())
}
