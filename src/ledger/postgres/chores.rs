//! The queue of upkeep that all workers share. A write makes its user's chores due, so an idle user costs nothing.

use std::time::Duration;

use super::{Postgres, owner_of};
use crate::error::Result;
use crate::ledger::row::count;
use crate::ledger::sql::params;

const MICROS: &str = "(extract(epoch FROM due) * 1000000)::bigint";
/// What is lost of these in a failover is only done again, so they wait for no disk and no standby.
const UNFLUSHED: &str = "set_config('synchronous_commit', 'off', TRUE)";

/// A chore that one worker has taken. It is due again in half a minute, should the worker die.
pub(crate) struct Claim {
    pub user: String,
    pub chore: String,
    /// How many steps in a row have failed.
    pub failures: u32,
    until: i64,
}

pub(crate) struct Outcome {
    /// `None` waits for the user's next write.
    pub again_in: Option<Duration>,
    /// `None` leaves it as it was.
    pub backlog: Option<u64>,
    pub failure: Option<&'static str>,
}

impl Postgres {
    /// By the server's clock, in microseconds.
    pub fn now(&self) -> Result<i64> {
        let sql = "SELECT (extract(epoch FROM now()) * 1000000)::bigint";
        Ok(self.rows(sql, &[], |row| row.get(0))?.pop().unwrap_or_default())
    }

    /// Takes whichever of `chores` has been due for longest, if it was by the time `by`.
    pub fn claim(&self, chores: &[&str], by: i64) -> Result<Option<Claim>> {
        let sql = format!(
            "UPDATE ibid.chores c SET due = now() + interval '30 seconds' WHERE (owner, chore) = (
                SELECT owner, chore FROM ibid.chores WHERE chore = ANY(string_to_array(?1, ' '))
                    AND due <= timestamptz 'epoch' + ?2 * interval '1 microsecond'
                ORDER BY due LIMIT 1 FOR UPDATE SKIP LOCKED
             ) RETURNING (SELECT name FROM ibid.users WHERE owner = c.owner), chore, failures, {MICROS}, {UNFLUSHED}"
        );
        let claims = self.rows(&sql, params![chores.join(" "), by], |row| {
            let (user, chore, failures, until) = row.try_into()?;
            Ok(Claim { user, chore, failures, until })
        });
        Ok(claims?.pop())
    }

    /// A chore stays due if its user has been written to since it was taken.
    pub fn settle(&self, claim: &Claim, outcome: &Outcome) -> Result<()> {
        let sql = format!(
            "UPDATE ibid.chores SET backlog = coalesce(?5, backlog), failure = ?6,
                failures = CASE WHEN ?6 IS NULL THEN 0 ELSE failures + 1 END,
                due = CASE WHEN {MICROS} = ?3 OR ?6 IS NOT NULL THEN now() + ?4 * interval '1 millisecond' ELSE due END
             WHERE owner = ?1 AND chore = ?2 RETURNING {UNFLUSHED}"
        );
        let again_in = outcome.again_in.map(|wait| i64::from(u32::try_from(wait.as_millis()).unwrap_or(u32::MAX)));
        let (owner, backlog) = (owner_of(&claim.user), outcome.backlog.map(u64::cast_signed));
        self.rows(&sql, params![owner, claim.chore, claim.until, again_in, backlog, outcome.failure], |_| Ok(()))
            .map(drop)
    }

    /// For each chore that is in arrears: how much is left, and for how many users it fails.
    pub fn arrears(&self) -> Result<Vec<(String, u64, u64)>> {
        let sql = "SELECT chore, sum(backlog)::bigint, count(failure) FROM ibid.chores
                   WHERE backlog > 0 OR failure IS NOT NULL GROUP BY chore";
        self.rows(sql, &[], |row| Ok((row.get(0)?, count(row, 1)?, count(row, 2)?)))
    }

    /// Why upkeep fails, for each of `users`.
    pub fn failures(&self, users: &[String]) -> Result<Vec<Option<String>>> {
        let sql = "SELECT (SELECT min(failure) FROM ibid.chores WHERE owner = one)
                   FROM unnest(?1) WITH ORDINALITY AS listed (one, place) ORDER BY place";
        self.rows(sql, params![Vec::from_iter(users.iter().map(|user| owner_of(user)))], |row| row.get(0))
    }
}
