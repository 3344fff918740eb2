//! Finds the stored documents whose files were deleted, emptied or moved.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use rustc_hash::{FxHashMap, FxHashSet};

use super::discover::document_key;
use super::places::Layout;
use super::{Plan, Syncer};
use crate::error::Result;
use crate::import::{Sink, document_id, document_path};
use crate::ledger::{Duty, Synced, Viewpoint};
use crate::secrets::masked_path;
use crate::store::Intake;
use crate::types::{ChatHead, FILE, Transcript};

impl Syncer<'_> {
    /// `listed` has the key of every file that is there. A document that was imported from elsewhere is never gone.
    pub(super) fn gone_documents(
        &self,
        plan: &Plan,
        listed: &FxHashSet<i64>,
        known: &FxHashMap<i64, Synced>,
    ) -> Result<Vec<String>> {
        let folders = plan.roots.iter().filter(|root| root.layout == Layout::Documents).map(|root| &root.path);
        let (present, absent): (Vec<_>, Vec<_>) = folders.partition(|folder| folder.is_dir());
        let spellings = |folder: &PathBuf| [folder.clone(), masked_path(&folder.to_string_lossy()).into()];
        let [present, absent] = [present, absent].map(|all| Vec::from_iter(all.into_iter().flat_map(spellings)));
        let mut paths = self.store.ledger.read(|reader| reader.document_paths())?;
        paths.retain(|id| {
            let (path, key) = (Path::new(id), document_key(id));
            // In a database it may be another machine's, from a folder of the same name.
            let is_in_a_folder =
                !self.store.is_in_a_database() && present.iter().any(|folder| path.starts_with(folder));
            let is_followed = known.contains_key(&key) || is_in_a_folder;
            // A folder that is missing as a whole may be on a drive that is not plugged in.
            let is_away = absent.iter().any(|folder| path.starts_with(folder));
            is_followed && !is_away && !listed.contains(&key) && is_gone(id)
        });
        Ok(paths)
    }

    /// Takes their sections out of search, and returns how many there were.
    pub(super) fn remove_documents(&self, gone: &[String]) -> Result<u64> {
        if gone.is_empty() {
            return Ok(0);
        }
        let _alone = self.store.ledger.turn(Duty::Sync)?;
        // First, so that a file which comes back unchanged is read again, however this ends.
        let unmark =
            |writer: &crate::ledger::Writer<'_>| gone.iter().try_for_each(|id| writer.unmark_synced(document_key(id)));
        self.store.ledger.write(unmark)?;
        let mut intake = Intake::new(self.store, &Viewpoint::Outside, None);
        for id in gone.iter().filter(|id| is_gone(id)) {
            let head = ChatHead { source: FILE.into(), chat_id: id.clone(), is_whole: true, ..ChatHead::default() };
            intake.chat(Transcript { head, turns: Vec::new() })?;
        }
        intake.commit()?;
        self.store.indexes.keyword.keep_near(&self.store.ledger)?;
        Ok(intake.written.removed)
    }
}

fn is_gone(id: &str) -> bool {
    let path = document_path(id);
    match path.metadata() {
        // A rename that changes only the case leaves the old name valid on some systems.
        Ok(file) => !file.is_file() || file.len() == 0 || document_id(&path) != path.to_string_lossy(),
        // What was imported from a zip has a path below that file.
        Err(error) => error.kind() == ErrorKind::NotFound && !path.ancestors().skip(1).any(|above| above.is_file()),
    }
}
