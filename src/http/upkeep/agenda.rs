//! Where it is kept which chores are due, and how they have gone.

use super::chore::Chore;
use super::rota::Rota;
use crate::http::registry::Home;
use crate::{Options, Result};

pub enum Agenda {
    /// In this process.
    Home(Home, Rota),
    /// For all workers.
    #[cfg(feature = "postgres")]
    Database {
        server: crate::ledger::Postgres,
        /// It is swept for as long as it is held, whether or not a store is open.
        _cache: std::sync::Arc<crate::store::Cache>,
    },
}

impl Agenda {
    pub fn of(options: &Options) -> Result<Self> {
        let home = options.home_dir()?;
        #[cfg(feature = "postgres")]
        if let Some(database) = &options.database {
            return Ok(Self::Database { server: database.server.clone(), _cache: database.cache(&home)? });
        }
        Ok(Self::Home(Home::at(home), Rota::default()))
    }

    /// The users who may have a store.
    pub fn everyone(&self) -> Result<Vec<String>> {
        match self {
            Self::Home(home, _) => home.with_folders().map(Vec::from_iter),
            #[cfg(feature = "postgres")]
            Self::Database { server, .. } => server.users(0, u32::MAX),
        }
    }

    /// Why upkeep fails, for each of `users`.
    pub fn failures(&self, users: &[String]) -> Result<Vec<Option<String>>> {
        match self {
            Self::Home(_, rota) => Ok(users.iter().map(|user| rota.failing(user).map(str::to_owned)).collect()),
            #[cfg(feature = "postgres")]
            Self::Database { server, .. } => server.failures(users),
        }
    }

    /// How much is left of each chore, and for how many users it fails.
    pub fn totals(&self) -> Result<[(u64, u64); Chore::ALL.len()]> {
        match self {
            Self::Home(_, rota) => Ok(Chore::ALL.map(|chore| rota.totals(chore))),
            #[cfg(feature = "postgres")]
            Self::Database { server, .. } => server.arrears().map(|all| {
                let of = |chore: Chore| all.iter().find(|(name, ..)| name == chore.name());
                Chore::ALL.map(|chore| of(chore).map_or((0, 0), |&(_, left, failing)| (left, failing)))
            }),
        }
    }
}
