//! The stores that are open. The library shares one copy of each model among them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jiff::ZonedDateTime;

use super::Config;
use super::registry::Life;
use crate::util::deletion::gone;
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

/// Another process may have deleted its user.
pub(super) fn is_live(ibid: &Ibid) -> bool {
    ibid.store.ledger.check_user().is_ok()
}

/// Whether it is the store of the user whom a token was checked for, and not of another of that name.
fn is_of(ibid: &Ibid, life: Option<Life>) -> bool {
    life.is_none_or(|life| life == Life(ibid.store.ledger.life()))
}

impl Stores {
    pub fn new(options: Options, config: &Config) -> Self {
        Self { options, fixed_now: config.now.clone(), capacity: config.open_stores.into(), open: Mutex::default() }
    }

    fn lock(&self) -> MutexGuard<'_, Vec<Open>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn if_open(&self, user: &str, life: Option<Life>) -> Option<Ibid> {
        let mut open = self.lock();
        let at = open.iter().position(|store| store.user == user)?;
        open[at..].rotate_left(1);
        let ibid = open.last().map(|store| store.ibid.clone());
        drop(open);
        ibid.filter(|ibid| is_live(ibid) && is_of(ibid, life))
    }

    pub fn count(&self) -> usize {
        self.lock().len()
    }

    /// For upkeep, which pushes no store out and keeps none in. Blocks.
    pub fn borrow(&self, user: &str) -> crate::Result<Ibid> {
        let open = self.lock().iter().find(|store| store.user == user).map(|store| store.ibid.clone());
        // Only a read tells a store in a database that its user has been made anew.
        if let Some(ibid) = open.as_ref().filter(|ibid| ibid.store.is_in_a_database()) {
            drop(ibid.store.ledger.read(|_| Ok(())));
        }
        open.filter(is_live).map_or_else(|| self.open_anew(user), Ok)
    }

    pub fn close(&self, user: &str) {
        let closed = self.lock().extract_if(.., |store| store.user == user).next();
        drop(closed);
    }

    fn open_anew(&self, user: &str) -> crate::Result<Ibid> {
        let ibid = self.options.clone().user(user).open()?;
        Ok(self.fixed_now.iter().fold(ibid, |ibid, now| ibid.at(now.clone())))
    }

    /// Blocks. A store that loses its place closes when its last request ends.
    pub(super) fn open(&self, user: &str, life: Option<Life>) -> crate::Result<Ibid> {
        let ibid = Some(self.open_anew(user)?).filter(|ibid| is_of(ibid, life)).ok_or_else(|| gone(true))?;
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
