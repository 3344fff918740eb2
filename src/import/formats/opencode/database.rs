//! OpenCode's database, in the tables of version 1 and of version 2. It also holds credentials, in tables never read.

use std::collections::HashMap;

use super::Session;
use crate::error::Result;
use crate::import::database::{ACTIVE_CHATS, Database, stamp};
use crate::import::json::Json;
use crate::import::output::Output;
use crate::import::time;

/// A subagent may start subagents, and a damaged table may say that it started itself.
const MAX_NESTING: usize = 32;

pub(in crate::import::formats) fn recognises(database: &Database) -> Result<bool> {
    Tables::of(database).map(|tables| tables.has_old || tables.has_new)
}

struct Tables<'a> {
    database: &'a Database,
    has_old: bool,
    has_new: bool,
}

pub(in crate::import::formats) fn read(database: &Database, out: &mut Output) -> Result<()> {
    let tables = Tables::of(database)?;
    // An upgrade copies the sessions under the same ids, and leaves the old table as it was.
    let mut sessions = HashMap::new();
    for table in ["session", "session_v2"] {
        if database.has(table, "id")? {
            let rows = database.rows(&format!("SELECT *, '{table}' AS listed_in FROM {table}"), [])?;
            sessions.extend(rows.into_iter().filter_map(|row| Some((row["id"].label()?, row))));
        }
    }
    let mut by_age: Vec<(&String, &Json)> = sessions.iter().collect();
    by_age.sort_by_key(|&(id, row)| (time::parse(&row["time_updated"]), id));
    let first_active = by_age.len().saturating_sub(ACTIVE_CHATS);
    let mut by_age: Vec<_> = by_age.into_iter().enumerate().collect();
    // A session is read before its subagents, so that its own turns open the chat.
    by_age.sort_by_key(|(_, (_, row))| row.has("parent_id"));
    for (age, (id, row)) in by_age {
        if out.has_read(id, stamp(&(row, tables.state(id, age >= first_active)?))) {
            continue;
        }
        let mut session = Session::new(row);
        // Late in version 1 the new table exists, and holds little or nothing that was said.
        let mut readers = [Tables::read_new, Tables::read_old];
        if row["listed_in"].text() == "session" {
            readers.reverse();
        }
        for read in readers {
            if session.dialogue.turns.is_empty() {
                read(&tables, id, &mut session, out)?;
            }
        }
        let parents = std::iter::successors(row["parent_id"].label(), |id| sessions.get(id)?["parent_id"].label());
        session.send(parents.take(MAX_NESTING).last(), out)?;
    }
    Ok(())
}

impl<'a> Tables<'a> {
    fn of(database: &'a Database) -> Result<Self> {
        let has_old = database.has("message", "session_id")? && database.has("part", "data")?;
        Ok(Self { database, has_old, has_new: database.has("session_message", "data")? })
    }

    /// What tells whether a session has changed. Rows are edited in place, which a count does not show.
    fn state(&self, session: &str, is_active: bool) -> Result<Vec<Json<'static>>> {
        let of_session = "session_id = ?1";
        let of_messages = "message_id IN (SELECT id FROM message WHERE session_id = ?1)";
        let mut state = Vec::new();
        for (table, filter, is_wanted) in [
            ("message", of_session, self.has_old),
            ("session_message", of_session, self.has_new),
            ("part", of_messages, self.has_old && is_active),
        ] {
            let columns = match is_active {
                _ if !is_wanted => continue,
                true if self.database.has(table, "time_updated")? => "total(octet_length(data)), max(time_updated)",
                true => "total(octet_length(data))",
                false => "0",
            };
            let sql = format!("SELECT count(*), {columns} FROM {table} WHERE {filter}");
            state.extend(self.database.rows(&sql, [session])?);
        }
        Ok(state)
    }

    fn read_old(&self, id: &str, session: &mut Session, out: &mut Output) -> Result<()> {
        if !self.has_old {
            return Ok(());
        }
        let rows = self.database.rows("SELECT * FROM message WHERE session_id = ?1 ORDER BY id", [id])?;
        let mut messages: Vec<_> = rows.iter().filter_map(|row| Some((row, data(row, out)?))).collect();
        messages.sort_by_key(|(row, info)| time::parse(&row["time_created"]).or(time::parse(&info["time"]["created"])));
        for (row, info) in messages {
            let parts =
                self.database.rows("SELECT data FROM part WHERE message_id = ?1 ORDER BY id", [row["id"].text()])?;
            let parts: Vec<Json> = parts.iter().filter_map(|part| data(part, out)).collect();
            session.dialogue.date(&row["time_created"]);
            session.message(row["id"].label(), &info, &parts, out);
        }
        Ok(())
    }

    fn read_new(&self, id: &str, session: &mut Session, out: &mut Output) -> Result<()> {
        if !self.has_new {
            return Ok(());
        }
        let order = if self.database.has("session_message", "seq")? { "seq" } else { "id" };
        let sql = format!(
            "SELECT * FROM session_message WHERE session_id = ?1 AND type IN ('user', 'assistant') ORDER BY {order}"
        );
        for row in self.database.rows(&sql, [id])? {
            let Some(info) = data(&row, out) else { continue };
            session.dialogue.date(&row["time_created"]);
            session.message_by(row["type"].text(), row["id"].label(), &info, info["content"].items(), out);
        }
        Ok(())
    }
}

fn data(row: &Json, out: &mut Output) -> Option<Json<'static>> {
    out.sound(Json::from_text(row["data"].text()))
}
