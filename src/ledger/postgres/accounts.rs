//! Users, their tokens, and the policy.

use super::transaction::{Transaction, commit, policy_from};
use super::{Postgres, owner_of, schema};
use crate::error::Result;
use crate::ledger::Turn;
use crate::ledger::sql::{Param, Session, params};
use crate::types::Policy;

const ADD_TOKEN: &str = "INSERT INTO ibid.tokens VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING";

impl Postgres {
    /// Commits one statement, and returns how many rows it changed.
    fn change(&self, sql: &str, params: &[&dyn Param]) -> Result<u64> {
        self.0.watch.refuse_if_stalled()?;
        let (link, replies) = self.0.begin(&[("BEGIN", &[]), (sql, params)])?;
        commit(&link, "SELECT 1").map(|()| replies[1].count)
    }

    /// What tells the user from an earlier one of that name, if there is such a user.
    pub fn life(&self, user: &str) -> Result<Option<i64>> {
        let sql = "SELECT life FROM ibid.users WHERE owner = ?1 AND name = ?2";
        Ok(self.rows(sql, params![owner_of(user), user], |row| row.get(0))?.pop())
    }

    /// By name.
    pub fn users(&self, offset: u32, limit: u32) -> Result<Vec<String>> {
        let sql = "SELECT name FROM ibid.users WHERE name IS NOT NULL ORDER BY name LIMIT ?2 OFFSET ?1";
        self.rows(sql, params![offset, limit], |row| row.get(0))
    }

    /// Returns false if there is such a user already. One who was deleted starts with nothing.
    pub fn create_user(&self, user: &str) -> Result<bool> {
        let (transaction, is_new) = Transaction::to_write(self, user, true)?;
        transaction.commit().map(|()| is_new)
    }

    /// Returns how many tokens went too, if there was such a user.
    pub fn delete_user(&self, user: &str) -> Result<Option<usize>> {
        let (transaction, is_new) = Transaction::to_write(self, user, false)?;
        if is_new || transaction.user.as_ref().is_none_or(|user| user.is_deleted) {
            return Ok(None);
        }
        transaction.clear_ledger()?;
        let delete = |table| transaction.run(&format!("DELETE FROM ibid.{table} WHERE owner = ibid.owner()"), &[]);
        ["store", "counters", "files", "chores"].into_iter().try_for_each(|table| delete(table).map(drop))?;
        let tokens = delete("tokens")?;
        transaction.commit_after("UPDATE ibid.users SET name = NULL, version = NULL WHERE owner = ibid.owner()")?;
        Ok(Some(tokens))
    }

    /// Stores a token's record. Returns false if its user does not exist, unless it `creates` them.
    pub fn add_token(&self, hash: &str, user: Option<&str>, record: &str, creates: bool) -> Result<bool> {
        let token = params![hash, user.map(owner_of), record];
        let Some(user) = user else { return self.change(ADD_TOKEN, token).map(|_| true) };
        let (transaction, is_new) = Transaction::to_write(self, user, creates)?;
        if (is_new && !creates) || transaction.user.as_ref().is_none_or(|user| user.is_deleted) {
            return Ok(false);
        }
        transaction.run(ADD_TOKEN, token)?;
        transaction.commit_after("SELECT 1").map(|()| true)
    }

    pub fn token(&self, hash: &str) -> Result<Option<String>> {
        Ok(self.rows("SELECT record FROM ibid.tokens WHERE hash = ?1", params![hash], |row| row.get(0))?.pop())
    }

    /// Those whose hashes start so.
    pub fn tokens(&self, start: &str) -> Result<Vec<String>> {
        let sql = "SELECT record FROM ibid.tokens WHERE hash >= ?1 AND hash < ?1 || '~'";
        self.rows(sql, params![start], |row| row.get(0))
    }

    pub fn has_tokens(&self) -> Result<bool> {
        Ok(!self.rows("SELECT FROM ibid.tokens LIMIT 1", &[], |_| Ok(()))?.is_empty())
    }

    pub fn tokens_of(&self, user: &str) -> Result<Vec<String>> {
        self.rows("SELECT record FROM ibid.tokens WHERE owner = ?1", params![owner_of(user)], |row| row.get(0))
    }

    /// Returns whether any token's hash started so.
    pub fn revoke(&self, start: &str) -> Result<bool> {
        Ok(self.change("DELETE FROM ibid.tokens WHERE hash >= ?1 AND hash < ?1 || '~'", params![start])? > 0)
    }

    pub fn policy(&self) -> Result<Policy> {
        let read = self.rows("SELECT format, policy FROM ibid.deployment", &[], |row| {
            schema::known(row.get(0)?).and_then(|_| policy_from(row.text_or_null(1)?))
        });
        read?.pop().ok_or_else(schema::tables_are_gone)
    }

    /// Held from reading the policy to writing it.
    pub fn turn_at_policy(&self) -> Result<Turn> {
        self.turn("/policy", false)
    }

    pub fn set_policy(&self, json: &str) -> Result<()> {
        self.change("UPDATE ibid.deployment SET policy = ?1", params![json])?;
        // Should this worker die before it has been to every store, the others go on.
        let sql = "UPDATE ibid.chores SET due = now() WHERE (owner, chore) IN
                   (SELECT owner, chore FROM ibid.chores WHERE chore = 'retain' FOR UPDATE SKIP LOCKED)";
        self.change(sql, &[]).map(drop)
    }
}
