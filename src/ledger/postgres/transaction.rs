//! One user's transaction.

use std::cell::Cell;
use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use super::pool::Loan;
use super::schema::{self, TABLES};
use super::wire::Reply;
use super::{Postgres, owner_of};
use crate::error::{Error, Result};
use crate::ledger::row::Row;
use crate::ledger::sql::{Param, Session, params};
use crate::types::{Policy, id_hash};
use crate::util::files::may_wait;

const ENTER: &str = "SELECT d.format, d.policy, d.tableoid::bigint, u.name, u.life, u.version,
    set_config('ibid.owner', ?1::text, TRUE) FROM ibid.deployment d LEFT JOIN ibid.users u ON u.owner = ?1";
/// A connection looks for tables that have doubled whenever it has changed so many more rows.
const MEASURE_EVERY: u64 = 256;
/// An entry of a B-tree has at most 2,704.
const MOST_BYTES_INDEXED: usize = 2560;
const MOST_ROWS_REMEMBERED: usize = 64;

/// What the statements without parameters gave at one version of a ledger. They read settings and positions, and
/// most transactions need little else.
#[derive(Default)]
pub(super) struct Answers(Mutex<Known>);

#[derive(Default)]
struct Known {
    version: Option<i64>,
    replies: FxHashMap<String, Arc<Reply>>,
}

pub(super) struct Transaction<'a> {
    pub link: Loan<'a>,
    /// `None` for a name that was never a user's.
    pub user: Option<User>,
    policy: Option<String>,
    era: i64,
    /// `None` in a writer, and once anything has been marked.
    answers: Cell<Option<&'a Answers>>,
    has_changed: Cell<bool>,
}

pub(super) struct User {
    pub is_deleted: bool,
    pub life: i64,
    /// `None` before the first write.
    pub version: Option<i64>,
}

pub(super) fn policy_from(json: Option<&str>) -> Result<Policy> {
    json.map_or(Ok(Policy::default()), serde_json::from_str).map_err(|error| {
        let advice = "Set the column ibid.deployment.policy to null, and set the policy again";
        Error::input("the database", format!("the organisation's policy is damaged ({error})"), advice)
    })
}

/// Sends the `last` statement of a transaction with its commit.
pub(super) fn commit(link: &Loan<'_>, last: &str) -> Result<()> {
    link.ask(&[(last, &[]), ("COMMIT", &[])])?;
    link.is_in_transaction.set(false);
    Ok(())
}

impl<'a> Transaction<'a> {
    pub fn to_read(server: &'a Postgres, name: &str, answers: &'a Answers) -> Result<Self> {
        let steps = [("BEGIN ISOLATION LEVEL REPEATABLE READ", params![]), (ENTER, params![owner_of(name)])];
        let (link, replies) = server.0.begin(&steps)?;
        let transaction = Self::entered(link, &replies[1], name)?;
        let mut known = answers.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known.version != transaction.version() {
            *known = Known { version: transaction.version(), ..Known::default() };
        }
        transaction.answers.set(Some(answers));
        Ok(transaction)
    }

    /// Waits for the user's other writers. It makes a user who is new, or if `revives` was deleted, and says so.
    pub fn to_write(server: &'a Postgres, name: &str, revives: bool) -> Result<(Self, bool)> {
        server.0.watch.refuse_if_stalled()?;
        let (owner, patience) = (owner_of(name), if may_wait() { "2min" } else { "20ms" });
        let turn = ("SELECT ibid.take_turn(?1, ?2, ?3, ?4)", params![owner, name, revives, patience]);
        let (link, replies) = server.0.begin(&[("BEGIN", params![]), turn, (ENTER, params![owner])])?;
        Ok((Self::entered(link, &replies[2], name)?, replies[1].row()?.get(0)?))
    }

    fn entered(link: Loan<'a>, reply: &Reply, name: &str) -> Result<Self> {
        let row = reply.row().map_err(|_| schema::tables_are_gone())?;
        schema::known(row.get(0)?)?;
        let (known_as, version) = (row.text_or_null(3)?, row.get(5)?);
        if known_as.is_some_and(|known_as| known_as != name) {
            return Err(Error::Invalid(
                "the database cannot tell this name from another user's. Choose another".into(),
            ));
        }
        let user = row.get::<Option<i64>>(4)?.map(|life| User { is_deleted: known_as.is_none(), life, version });
        let (policy, era) = (row.get(1)?, link.era(row.get(2)?));
        Ok(Self { link, user, policy, era, answers: Cell::new(None), has_changed: Cell::new(false) })
    }

    pub fn version(&self) -> Option<i64> {
        self.user.as_ref()?.version
    }

    /// For a user's first write, which counts even if it changes no row.
    pub fn count_as_changed(&self) {
        self.has_changed.set(true);
    }

    /// Deletes the rows of the ledger, but for its row of `store` and its counters.
    pub fn clear_ledger(&self) -> Result<()> {
        let mut tables = TABLES.into_iter().rev().chain(["language_counts"]);
        tables.try_for_each(|table| self.run(&format!("DELETE FROM {table}"), &[]).map(drop))
    }

    pub fn commit(self) -> Result<()> {
        // Without a change it still fails if an earlier statement did, where COMMIT would roll back in silence.
        let last = if self.has_changed.get() { "SELECT ibid.end_turn()" } else { "SELECT 1" };
        self.commit_after(last)
    }

    /// Commits without [`commit`](Self::commit)'s upkeep of the ledger.
    pub fn commit_after(self, last: &str) -> Result<()> {
        commit(&self.link, last)
    }

    fn ask(&self, sql: &str, params: &[&dyn Param]) -> Result<Reply> {
        let reply = self.link.ask(&[(sql, params)])?.remove(0);
        if !sql.starts_with("SELECT") && reply.count > 0 {
            self.has_changed.set(true);
            self.link.changed.set(self.link.changed.get() + reply.count);
        }
        if self.link.changed.get() >= MEASURE_EVERY && self.has_changed.get() {
            self.keep_statistics()?;
        }
        Ok(reply)
    }

    pub fn keep_statistics(&self) -> Result<()> {
        self.link.changed.set(0);
        self.link.ask(&[("SELECT ibid.keep_statistics()", &[])]).map(drop)
    }

    fn remembered(&self, sql: &str, answers: &Answers) -> Result<Arc<Reply>> {
        let lock = || answers.0.lock().unwrap_or_else(PoisonError::into_inner);
        let current = || Some(lock()).filter(|known| known.version == self.version());
        if let Some(reply) = current().and_then(|known| known.replies.get(sql).cloned()) {
            return Ok(reply);
        }
        let reply = Arc::new(self.ask(sql, &[])?);
        if let Some(mut known) = current().filter(|_| reply.records.len() <= MOST_ROWS_REMEMBERED) {
            known.replies.insert(sql.to_owned(), Arc::clone(&reply));
        }
        Ok(reply)
    }
}

impl Session for Transaction<'_> {
    fn each(&self, sql: &str, params: &[&dyn Param], visit: &mut dyn FnMut(&Row<'_>) -> Result<bool>) -> Result<()> {
        let reply = match self.answers.get().filter(|_| params.is_empty()) {
            Some(answers) => self.remembered(sql, answers)?,
            None => Arc::new(self.ask(sql, params)?),
        };
        for row in reply.rows() {
            if !visit(&row)? {
                break;
            }
        }
        Ok(())
    }

    fn run(&self, sql: &str, params: &[&dyn Param]) -> Result<usize> {
        Ok(self.ask(sql, params)?.count as usize)
    }

    fn insert(&self, sql: &str, params: &[&dyn Param]) -> Result<Option<i64>> {
        self.ask(&format!("{sql} RETURNING id"), params)?.rows().next().map(|row| row.get(0)).transpose()
    }

    fn clear_marks(&self) -> Result<()> {
        self.answers.set(None);
        // `NOT IN` is quadratic once its list is thought not to fit in memory.
        self.link.wait(self.link.client.batch_execute(
            "SET LOCAL work_mem = '512MB';
             CREATE TEMP TABLE IF NOT EXISTS doomed (message bigint PRIMARY KEY, copy_of bigint) ON COMMIT DROP;
             DELETE FROM doomed",
        ))
    }

    fn policy(&self) -> Result<Policy> {
        policy_from(self.policy.as_deref())
    }

    /// The server looks after its own files and keys.
    fn flaw(&self) -> Result<Option<String>> {
        Ok(None)
    }

    fn can_index(&self, bytes: usize) -> bool {
        bytes <= MOST_BYTES_INDEXED
    }

    fn machine(&self) -> i64 {
        static MACHINE: LazyLock<i64> = LazyLock::new(|| id_hash(&super::HOST));
        *MACHINE
    }

    fn era(&self) -> i64 {
        self.era
    }
}
