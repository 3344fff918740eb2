//! The stores that are open. The library shares one copy of each model among them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::ZonedDateTime;

use super::Config;
use crate::{Ibid, Options};

pub struct Stores {
    options: Options,
    fixed_now: Option<ZonedDateTime>,
    capacity: usize,
    /// The least recently used first.
    open: Mutex<Vec<Open>>,
}

struct Open {
    user: String,
    ibid: Ibid,
}

impl Stores {
    pub fn new(options: Options, config: &Config) -> Self {
        Self { options, fixed_now: config.now.clone(), capacity: config.open_stores.into(), open: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn if_open(&self, user: &str) -> Option<Ibid> {
        let mut open = self.lock();
        let at = open.iter().position(|store| store.user == user)?;
        open[at..].rotate_left(1);
        open.last().map(|store| store.ibid.clone())
    }

    /// Blocks. A store that loses its place closes when its last request ends.
    pub fn open(&self, user: &str) -> crate::Result<Ibid> {
        let mut ibid = self.options.clone().user(user).open()?;
        if let Some(now) = &self.fixed_now {
            ibid = ibid.at(now.clone());
        }
        let mut open = self.lock();
        let same_user = open.iter().position(|store| store.user == user);
        let replaced = same_user.or((open.len() == self.capacity).then_some(0)).map(|at| open.remove(at));
        open.push(Open { user: user.to_owned(), ibid: ibid.clone() });
        // Closing a store writes to disk, which other requests should not wait for.
        drop(open);
        drop(replaced);
        Ok(ibid)
    }
}
