//! PostgreSQL refuses to run as root, and to read a key that others can.

#![cfg_attr(not(unix), allow(unused_variables))]

use std::path::Path;
use std::process::Command;

const NOBODY: u32 = 65534;

/// Makes a file or folder the server's alone.
pub fn give(path: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
        let found = path.metadata().unwrap();
        std::fs::set_permissions(path, PermissionsExt::from_mode(found.mode() & 0o700)).unwrap();
        if found.uid() == 0 {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
}

pub fn run_as_owner(command: &mut Command, folder: &Path) {
    #[cfg(unix)]
    {
        use std::os::unix::{fs::MetadataExt, process::CommandExt};
        if folder.metadata().unwrap().uid() == NOBODY {
            command.uid(NOBODY).gid(NOBODY);
        }
    }
}
