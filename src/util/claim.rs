//! Excludes this process's other threads from a path. A lock file does not, once someone has deleted it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use super::files::{Lock, may_wait};
use crate::error::Result;

static CLAIMED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
static RELEASED: Condvar = Condvar::new();

/// A [`Lock`], in a folder that may be deleted at any time.
pub(crate) struct Claim {
    _lock: Lock,
    _own: Option<Own>,
}

struct Own(PathBuf);

fn claimed() -> MutexGuard<'static, BTreeSet<PathBuf>> {
    CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Own {
    fn drop(&mut self) {
        claimed().remove(&self.0);
        RELEASED.notify_all();
    }
}

impl Claim {
    pub fn wait(path: &Path) -> Result<Self> {
        let all = RELEASED.wait_while(claimed(), |all| may_wait() && all.contains(path));
        let own = all.unwrap_or_else(PoisonError::into_inner).insert(path.to_owned()).then(|| Own(path.to_owned()));
        Ok(Self { _lock: Lock::wait(path)?, _own: own })
    }

    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        if !claimed().insert(path.to_owned()) {
            return Ok(None);
        }
        let own = Some(Own(path.to_owned()));
        Ok(Lock::if_free(path)?.map(|lock| Self { _lock: lock, _own: own }))
    }
}
