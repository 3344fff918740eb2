//! Where a restore puts the ledger that it replaces. Forgetting does not reach that, and so has to name it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Store;
use crate::error::{AtPath, Error, Result};
use crate::ledger::Ledger;
use crate::util::RealPath;

/// Lists the folders. Where machines share a ledger, each is spelled `host:path`.
const LIST: &str = "replaced.json";

/// What this machine's entries start with.
fn own_prefix(ledger: &Ledger) -> String {
    ledger.host().map_or_else(String::new, |host| format!("{host}:"))
}

fn listed(ledger: &Ledger) -> Vec<String> {
    serde_json::from_slice(&ledger.file(LIST).ok().flatten().unwrap_or_default()).unwrap_or_default()
}

fn write(ledger: &Ledger, entries: Vec<String>) -> Result<()> {
    ledger.put_file(LIST, serde_json::Value::from(entries).to_string().as_bytes())
}

/// The entries, without those of this machine that have been deleted.
fn remaining(ledger: &Ledger) -> Vec<String> {
    let holds_any = |folder: &str| match Path::new(folder).read_dir() {
        Ok(mut files) => files.next().is_some(),
        Err(error) => error.kind() == ErrorKind::PermissionDenied,
    };
    let (mut entries, own) = (listed(ledger), own_prefix(ledger));
    entries.retain(|entry| entry.strip_prefix(&own).is_none_or(holds_any));
    entries
}

/// The folders that may still hold a ledger which a restore replaced.
pub(crate) fn set_aside_from(ledger: &Ledger) -> Vec<PathBuf> {
    let own = own_prefix(ledger);
    remaining(ledger).iter().map(|entry| entry.strip_prefix(&own).unwrap_or(entry).into()).collect()
}

impl Store {
    pub(super) fn set_aside(&self) -> Vec<PathBuf> {
        set_aside_from(&self.ledger)
    }

    pub(super) fn name_what_is_set_aside(&self) {
        for folder in self.set_aside() {
            self.notice(&format!(
                "The ledger that a restore set aside in {} may still hold what is erased here. Delete that folder.",
                folder.display()
            ));
        }
    }

    /// Takes this machine's deleted folders off the list, which no other machine can see to be gone.
    pub(super) fn strike_deleted_folders(&self) -> Result<()> {
        let remaining = remaining(&self.ledger);
        if remaining == listed(&self.ledger) { Ok(()) } else { write(&self.ledger, remaining) }
    }

    /// A new private folder beside the home, or failing that beside the backup.
    pub(super) fn new_folder_aside(&self, backup: &Path) -> Result<PathBuf> {
        let prefix = format!("ibid-replaced-{}-", Timestamp::now().strftime("%Y%m%d"));
        let beside = |path: &Path| {
            let mut builder = tempfile::Builder::new();
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
            let folder = path.parent().unwrap_or(path);
            Ok(builder.prefix(&prefix).tempdir_in(folder).at(folder)?.keep())
        };
        let folder: PathBuf = beside(&self.home()?).or_else(|_: Error| beside(&backup.real_path().at(backup)?))?;
        let mut entries = remaining(&self.ledger);
        entries.push(format!("{}{}", own_prefix(&self.ledger), folder.display()));
        write(&self.ledger, entries).map(|()| folder)
    }
}
