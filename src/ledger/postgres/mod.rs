//! Every user's ledger on one PostgreSQL database.
//!
//! A `tenant` runs the ledger's own statements in a `transaction`, through `dialect` and `wire`, on a `link` that it
//! borrows from the `pool`. What no user owns is in `accounts` and `chores`.

#[cfg(feature = "http")]
mod accounts;
mod address;
#[cfg(feature = "http")]
mod chores;
mod dialect;
mod idle;
mod link;
mod pool;
mod schema;
mod socket;
mod tenant;
#[cfg(test)]
mod tests;
mod tls;
mod transaction;
mod transfer;
mod turns;
mod watch;
mod wire;

use std::sync::{Arc, LazyLock};

use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use self::address::Address;
#[cfg(feature = "http")]
pub(crate) use self::chores::Outcome;
use self::pool::Pool;
pub(super) use self::tenant::Tenant;
use super::row::Row;
use super::sql::{Param, params};
use crate::error::Result;

static HOST: LazyLock<String> = LazyLock::new(|| whoami::hostname().unwrap_or_default());

/// One database. Clones share its connections, and none is made before it is needed.
#[derive(Clone)]
pub(crate) struct Postgres(Arc<Pool>);

/// The key of a user's rows. Two names that share one are told apart, and the second is refused.
pub(crate) fn owner_of(user: &str) -> i64 {
    i64::from_be_bytes(Sha256::digest(user).as_chunks().0[0])
}

impl Postgres {
    pub fn new(url: &str, connections: usize) -> Result<Self> {
        Ok(Self(Arc::new(Pool::new(Address::parse(url)?, connections))))
    }

    pub fn set_connections(&self, most: usize) {
        self.0.set_limit(most);
    }

    pub fn set_log(&self, log: fn(&str)) {
        self.0.watch.set_log(log);
    }

    /// The epochs of both sequences, for those of `owners` who exist.
    pub fn epochs(&self, owners: &[i64]) -> Result<FxHashMap<i64, [i64; 2]>> {
        let sql = "SELECT owner, text_epoch, vector_epoch, (SELECT tableoid::bigint FROM ibid.deployment)
                   FROM ibid.store WHERE owner = ANY(?1)";
        let (loan, replies) = self.0.begin(&[(sql, params![owners])])?;
        let epochs = replies[0].rows().map(|row| {
            let (owner, text, vectors, table): (i64, i64, i64, i64) = (&row).try_into()?;
            Ok((owner, [text, vectors].map(|epoch| epoch ^ loan.era(table))))
        });
        epochs.collect()
    }

    /// Runs one statement as a transaction of its own. It may be run twice, if a connection breaks.
    #[cfg_attr(not(any(test, feature = "http")), expect(dead_code, reason = "only a server has accounts"))]
    fn rows<T>(&self, sql: &str, params: &[&dyn Param], read: impl Fn(&Row<'_>) -> Result<T>) -> Result<Vec<T>> {
        self.0.begin(&[(sql, params)])?.1[0].rows().map(|row| read(&row)).collect()
    }
}
