//! A PostgreSQL database that holds every user's ledger.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use super::cache::Cache;
use crate::error::{Error, Result};
use crate::ledger::Postgres;

/// A PostgreSQL database that holds every user's ledger, for [`Options::database`](crate::Options::database).
///
/// Clones share their connections, so make one for the process. `docs/deploying.md` is the guide.
///
/// ```no_run
/// let database = ibid::Database::new("postgres://ibid@localhost/ibid")?;
/// let ibid = ibid::Ibid::options().database(database).user("ana").open()?;
/// # Ok::<(), ibid::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Database {
    pub(crate) server: Postgres,
    cache_bytes: u64,
    /// By their homes.
    caches: Arc<Mutex<BTreeMap<PathBuf, Weak<Cache>>>>,
}

impl Database {
    /// The default for [`connections`](Self::connections).
    pub const CONNECTIONS: u16 = 16;
    /// The default for [`cache_mib`](Self::cache_mib).
    pub const CACHE_MIB: u32 = 4096;

    /// Reads a URL such as `postgres://role:password@host,standby/name`. Nothing connects before a store is opened.
    pub fn new(url: &str) -> Result<Self> {
        let server = Postgres::new(url, Self::CONNECTIONS.into())?;
        Ok(Self { server, cache_bytes: 0, caches: Arc::default() }.cache_mib(Self::CACHE_MIB))
    }

    /// The most connections that this process opens: at least 4.
    pub fn connections(self, most: u16) -> Result<Self> {
        if most < 4 {
            return Err(Error::Invalid(format!("{most} connections to the database are too few. Allow at least 4")));
        }
        self.server.set_connections(most.into());
        Ok(self)
    }

    /// The size that the home's cache of indexes is kept to.
    pub fn cache_mib(self, mib: u32) -> Self {
        Self { cache_bytes: u64::from(mib) << 20, ..self }
    }

    /// Hears once of each outage, with its cause, and of its end. By default nothing is logged.
    pub fn log_to(&self, log: fn(&str)) {
        self.server.set_log(log);
    }

    /// The cache under `home`, which has been swept by the time that this returns.
    pub(crate) fn cache(&self, home: &Path) -> Result<Arc<Cache>> {
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(cache) = caches.get(home).and_then(Weak::upgrade) {
            return Ok(cache);
        }
        let cache = Cache::start(self.server.clone(), home, self.cache_bytes)?;
        caches.insert(home.to_owned(), Arc::downgrade(&cache));
        Ok(cache)
    }
}

/// The address may hold a password.
impl fmt::Debug for Database {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Database").finish_non_exhaustive()
    }
}
