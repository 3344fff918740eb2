//! One spelling for a path, which is also the one that its user knows.

use std::io;
use std::path::{Path, PathBuf};

pub(crate) trait RealPath {
    /// As [`Path::canonicalize`], without the `\\?\` that it adds on Windows, after which a `/` is no separator.
    fn real_path(&self) -> io::Result<PathBuf>;
}

impl RealPath for Path {
    fn real_path(&self) -> io::Result<PathBuf> {
        let path = self.canonicalize()?;
        Ok(path.to_str().filter(|_| cfg!(windows)).and_then(plain).map_or(path, PathBuf::from))
    }
}

fn plain(verbatim: &str) -> Option<String> {
    let rest = verbatim.strip_prefix(r"\\?\")?;
    let on_drive = || (rest.get(1..2) == Some(":")).then(|| rest.to_owned());
    rest.strip_prefix(r"UNC\").map(|share| format!(r"\\{share}")).or_else(on_drive)
}

#[test]
fn a_drive_and_a_share_lose_the_prefix() {
    assert_eq!(plain(r"\\?\C:\notes").unwrap(), r"C:\notes");
    assert_eq!(plain(r"\\?\UNC\nas\notes").unwrap(), r"\\nas\notes");
    assert_eq!(plain(r"\\?\Volume{1}\notes"), None);
}
