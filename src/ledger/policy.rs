//! Holds a ledger to its home's policy, which is read anew each time, so that it binds every process at once.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::{Reader, Viewpoint, Writer};
use crate::error::{AtPath, Error, Result};
use crate::types::{Origin, Policy, Settings};

/// A row among the settings, for as long as memory has been off because of the policy.
const HELD_OFF: &str = "held-off";

impl Policy {
    pub fn path(home: &Path) -> PathBuf {
        home.join("policy.json")
    }

    /// One that cannot be read is an error, and never passes for none.
    pub fn of(home: &Path) -> Result<Self> {
        let path = Self::path(home);
        match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Self::default()),
            read => serde_json::from_slice(&read.at(&path)?).map_err(|error| {
                let problem = format!("the organisation's policy is damaged ({error})");
                Error::input(path.display(), problem, "Correct policy.json, or delete it and set the policy again")
            }),
        }
    }
}

impl Reader<'_> {
    /// Whether this is a new user, whose memory waits for them to switch it on.
    pub(super) fn starts_off(&self, policy: &Policy) -> Result<bool> {
        let is_new =
            "SELECT NOT EXISTS (SELECT 1 FROM sqlite_sequence WHERE name IN ('messages', 'memories') AND seq > 0)
            AND NOT EXISTS (SELECT 1 FROM settings WHERE key = 'memory')";
        Ok(!policy.memory_starts_on && self.value(is_new, [])?)
    }

    fn is_held_off(&self) -> Result<bool> {
        self.value(&format!("SELECT EXISTS (SELECT 1 FROM settings WHERE key = '{HELD_OFF}')"), [])
    }

    /// The rows that switching memory off erases: all but custom instructions.
    fn memory_rows(&self) -> Result<Vec<i64>> {
        self.rows("SELECT id FROM memories WHERE origin != ?1 ORDER BY id", [Origin::Instructions.as_str()], |row| {
            row.get(0)
        })
    }

    /// Whether the next write has anything to bring into line.
    pub fn lags_policy(&self, settings: &Settings) -> Result<bool> {
        Ok(match settings.memory_unavailable {
            true => !self.is_held_off()? || !self.memory_rows()?.is_empty(),
            false => settings.memory && self.is_held_off()?,
        })
    }
}

impl Writer<'_> {
    /// Every write starts with this.
    ///
    /// What was said while the policy held memory off is closed as by a reset, and not as by a pause: the user did not
    /// ask for it, so a pack still quotes those chats, and a rebuild may learn from them.
    pub(super) fn follow_policy(&self) -> Result<()> {
        let policy = self.sql.policy()?;
        if self.starts_off(&policy)? {
            self.set_setting("memory", "off")?;
            self.set_setting(HELD_OFF, "on")?;
        }
        match (policy.memory_available, self.is_held_off()?) {
            (false, is_held_off) => {
                if !is_held_off {
                    self.set_setting(HELD_OFF, "on")?;
                }
                if self.run("DELETE FROM candidates", [])? > 0 {
                    self.demand_rewrite()?;
                }
                self.erase_memories(&self.memory_rows()?, false)
            }
            (true, true) if self.settings()?.memory => {
                self.reset_chats(&Viewpoint::Owner)?;
                self.run("DELETE FROM settings WHERE key = ?1", [HELD_OFF]).map(drop)
            }
            (true, _) => Ok(()),
        }
    }
}
