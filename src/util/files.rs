//! Files that only their owner can read, and locks that end with their process.

use std::cell::Cell;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::thread::LocalKey;

use tempfile::NamedTempFile;

use crate::error::{AtPath, Result};

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    super::deletion::unless_deleted(path, || builder.recursive(true).create(path).at(path))
}

/// Opens a file to read and write, creating it if need be.
pub(crate) fn open_private(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.read(true).write(true).create(true).truncate(false).open(path).at(path)
}

/// Closes a folder and all in it to everyone but their owner, whoever made them.
#[cfg_attr(not(unix), expect(unused_variables, reason = "the folder's access list is inherited"))]
pub(crate) fn restrict_tree(dir: &Path) -> Result<()> {
    #[cfg(unix)]
    for entry in walkdir::WalkDir::new(dir).into_iter().flatten().filter(|entry| !entry.path_is_symlink()) {
        let mode = if entry.file_type().is_file() { 0o600 } else { 0o700 };
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(mode);
        unless_missing(fs::set_permissions(entry.path(), owner_only)).at(entry.path())?;
    }
    Ok(())
}

/// Writes a file that only its owner can read. Others see the old one or the new one, whole, and a process that has
/// mapped the old one keeps it.
pub(crate) fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    create_private_dir(folder_of(path))?;
    let mut draft = draft_for(path)?;
    draft.write_all(contents).and_then(|()| put_in_place(draft.path(), path)).at(path)
}

/// An empty private file beside `path`, under a name that is not in use. It goes when it is dropped.
pub(crate) fn draft_for(path: &Path) -> Result<NamedTempFile> {
    tempfile::Builder::new().prefix(".ibid-draft").tempfile_in(folder_of(path)).at(path)
}

/// Gives a draft its name once all of it is on the disk: the end of every atomic write.
///
/// It is called directly where the contents come from SQLite or the network, and not from memory.
pub(crate) fn put_in_place(draft: &Path, path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(draft)?.sync_all()?;
    super::mapped::rename_over(draft, path)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Makes the names in `dir` survive a power cut.
pub(crate) fn sync_dir(dir: &Path) -> Result<()> {
    if cfg!(unix) { File::open(dir).and_then(|dir| dir.sync_all()).at(dir) } else { Ok(()) }
}

/// Removes a file or a folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    unless_missing(if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }).at(path)
}

fn unless_missing(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

thread_local! {
    static MAY_WAIT: Cell<bool> = const { Cell::new(true) };
    static MAY_LOOK_AROUND: Cell<bool> = const { Cell::new(true) };
}

/// Runs `work` on this thread so that any lock which another holds is an error of the kind `WouldBlock`.
pub(crate) fn without_waiting<T>(work: impl FnOnce() -> T) -> T {
    switched_off(&MAY_WAIT, work)
}

/// Runs `work` on this thread so that an importer reads nothing but what it is handed.
pub(crate) fn without_looking_around<T>(work: impl FnOnce() -> T) -> T {
    switched_off(&MAY_LOOK_AROUND, work)
}

fn switched_off<T>(switch: &'static LocalKey<Cell<bool>>, work: impl FnOnce() -> T) -> T {
    struct Restore(&'static LocalKey<Cell<bool>>, bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }
    let _restore = Restore(switch, switch.replace(false));
    work()
}

/// A path that an imported file names or lies beside, unless that file is an upload.
pub(crate) fn nearby<P: AsRef<Path> + ?Sized>(path: &P) -> Option<&Path> {
    MAY_LOOK_AROUND.get().then(|| path.as_ref())
}

pub(crate) fn may_wait() -> bool {
    MAY_WAIT.get()
}

/// Excludes other processes and threads until dropped. The system releases it if the process dies.
#[derive(Debug)]
pub(crate) struct Lock(File);

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting shares the file.
        let _ = self.0.unlock();
    }
}

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        if !may_wait() {
            return Self::if_free(path)?.ok_or_else(|| io::ErrorKind::WouldBlock.into()).at(path);
        }
        let file = Self::open(path)?;
        file.lock().at(path)?;
        Ok(Self(file))
    }

    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        let file = Self::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(Self(file))),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(error)) => Err(error).at(path),
        }
    }

    fn open(path: &Path) -> Result<File> {
        path.parent().map_or(Ok(()), create_private_dir)?;
        open_private(path)
    }
}

/// Copies a file to one that only its owner can read, and makes it survive a power cut.
pub(crate) fn copy_private(from: &Path, to: &Path) -> Result<()> {
    let (mut source, mut target) = (File::open(from).at(from)?, open_private(to)?);
    target.set_len(0).and_then(|()| io::copy(&mut source, &mut target)).and_then(|_| target.sync_all()).at(to)
}
