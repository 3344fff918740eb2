//! Replacing and removing files that another process has open or mapped. Windows may refuse either, but lets such a
//! file be renamed.

use std::path::Path;
use std::time::Duration;
use std::{fs, io, thread};

use super::files::{create_private_dir, folder_of, remove};
use crate::error::{AtPath, Result};

/// In a store's folder: index files that could not be removed yet.
const DISCARDED: &str = "discarded";
const PAUSES_MS: [u64; 4] = [2, 10, 50, 250];

/// On Windows, tries `work` a few more times, since a reader or a virus scanner holds a file only for an instant.
pub(crate) fn patiently<T, E>(mut work: impl FnMut() -> Result<T, E>) -> Result<T, E> {
    for pause in PAUSES_MS.into_iter().filter(|_| cfg!(windows)) {
        match work() {
            Err(_) => thread::sleep(Duration::from_millis(pause)),
            done => return done,
        }
    }
    work()
}

fn unused_name() -> String {
    format!(".ibid-old{:016x}", fastrand::u64(..))
}

/// Renames `from` to `to`, which may exist and be mapped.
pub(super) fn rename_over(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to)).or_else(|refusal| {
        let old = to.with_file_name(unused_name());
        if !cfg!(windows) || !to.is_file() || fs::rename(to, &old).is_err() {
            return Err(refusal);
        }
        fs::rename(from, to).inspect_err(|_| drop(fs::rename(&old, to)))?;
        // If it is still mapped, it goes with its folder.
        let _ = fs::remove_file(old);
        Ok(())
    })
}

/// Removes an index's folder from a store. What cannot go yet waits for [`clear_discarded`].
pub(crate) fn discard(index: &Path) -> Result<()> {
    let store = folder_of(index);
    if cfg!(windows) {
        // Deleting cannot come first: a file may only be marked for it, and then keeps its name.
        move_out(index, &store.join(DISCARDED))?;
        clear_discarded(store);
    }
    patiently(|| remove(index))
}

/// A folder cannot be renamed while a file in it is open, so each file is.
fn move_out(folder: &Path, discarded: &Path) -> Result<()> {
    for entry in walkdir::WalkDir::new(folder).into_iter().flatten().filter(|entry| !entry.file_type().is_dir()) {
        let attempt = || {
            create_private_dir(discarded)?;
            fs::rename(entry.path(), discarded.join(unused_name())).at(entry.path())
        };
        // Whoever clears that folder may take it away in between.
        patiently(attempt)?;
    }
    Ok(())
}

/// Whether all that was discarded is now gone.
pub(crate) fn clear_discarded(store: &Path) -> bool {
    remove(&store.join(DISCARDED)).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::util::files::replace;

    #[test]
    fn a_mapped_file_is_replaced_and_removed_while_its_reader_goes_on() {
        let store = tempfile::tempdir().unwrap();
        let (index, file) = (store.path().join("index"), store.path().join("index/rows"));
        // SAFETY: the file is only ever replaced.
        let map = || unsafe { memmap2::Mmap::map(&fs::File::open(&file).unwrap()) }.unwrap();
        replace(&file, b"first").unwrap();
        let first = map();
        replace(&file, b"second").unwrap();
        let second = map();
        discard(&index).unwrap();
        assert_eq!((&*first, &*second, index.exists()), (&b"first"[..], &b"second"[..], false));
        let is_empty = || store.path().read_dir().unwrap().next().is_none();
        assert_eq!(clear_discarded(store.path()), is_empty());
        drop((first, second));
        assert!(clear_discarded(store.path()) && is_empty());
    }
}
