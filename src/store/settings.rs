//! The user's switches, and what turning each one does.

use jiff::Timestamp;

use super::Store;
use crate::error::{Error, Result};
use crate::ledger::Closure;
use crate::memory::erase_unasked_sensitive;
use crate::types::Settings;

const SWITCHES: [&str; 6] = ["memory", "chat-search", "sensitive", "priority", "afterstate", "vector-graph"];
const PERIODS: [&str; 2] = ["keep-chats", "keep-memories"];

/// The value as it is stored.
fn spelled(key: &str, value: &str) -> Result<String> {
    let (value, is_switch) = (value.trim().to_lowercase(), SWITCHES.contains(&key));
    let days = value.trim_end_matches("days").trim_end_matches('d').trim().parse::<u16>().ok().filter(|&days| days > 0);
    match (value.as_str(), days) {
        _ if key == "blocks" || key.starts_with("sync.") || key.starts_with("llm.") => {
            let file = if key == "blocks" { "blocks.toml" } else { "config.toml" };
            Err(Error::Invalid(format!("that is set in a file. Edit {file} in the store's folder")))
        }
        _ if !is_switch && !PERIODS.contains(&key) => Err(Error::Invalid(format!(
            "{key:?} is not a setting. Use one of: {}, {}",
            SWITCHES.join(", "),
            PERIODS.join(", ")
        ))),
        ("off" | "false" | "no", _) => Ok("off".into()),
        ("on" | "true" | "yes", _) if is_switch => Ok("on".into()),
        (_, Some(days)) if !is_switch => Ok(days.to_string()),
        _ => Err(Error::Invalid(format!(
            "{key} takes {} or off, not {value:?}",
            if is_switch { "on" } else { "a number of days" }
        ))),
    }
}

impl Store {
    pub fn configure(&self, key: &str, value: &str, now: Timestamp) -> Result<Settings> {
        let key = key.replace('_', "-");
        let value = spelled(&key, value)?;
        let settings = self.ledger.write(|writer| {
            let before = writer.settings()?;
            writer.set_setting(&key, &value)?;
            let after = writer.settings()?;
            for (reason, was_open, is_open) in
                [(Closure::Pause, before.memory, after.memory), (Closure::Sensitive, before.sensitive, after.sensitive)]
            {
                match (was_open, is_open) {
                    (true, false) => writer.begin_closure(reason, now)?,
                    (false, true) => writer.end_closure(reason, now)?,
                    _ => {}
                }
            }
            if before.sensitive && !after.sensitive {
                erase_unasked_sensitive(writer)?;
            }
            Ok(after)
        })?;
        self.apply_retention()?;
        self.purge_or_say_so()?;
        Ok(settings)
    }
}
