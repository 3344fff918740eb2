//! Where downloaded and prepared model files are kept. All stores and processes of a user share them.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::model::{Model, Origin, Remote, RemoteFile};
use crate::error::AtPath;
use crate::util::files;
use crate::{Error, Result};

pub(super) struct Cache {
    pub root: PathBuf,
}

impl Cache {
    pub fn from_env() -> Self {
        let root = match env_path("HF_HOME") {
            Some(home) => home.join("ibid"),
            None => dirs::cache_dir().unwrap_or_else(|| ".cache".into()).join("ibid").join("models"),
        };
        Self { root }
    }

    /// The folder of a repository's files.
    pub fn downloads(&self, remote: &Remote) -> PathBuf {
        self.root.join(remote.repository.replace('/', "--")).join(&remote.revision)
    }

    /// The folder of what an engine derives from a model's files.
    pub fn prepared(&self, model: &str) -> PathBuf {
        self.root.join("prepared").join(hex(&Sha256::digest(model)[..8]))
    }

    pub fn holds(&self, model: &Model) -> bool {
        match &model.origin {
            Origin::Hub(remote) => remote.files.iter().all(|file| is_whole(file, &self.downloads(remote))),
            Origin::Folder(_) => true,
        }
    }

    /// Prepared files need no check here: every load checks them.
    pub fn verify(&self, model: &Model) -> Result<()> {
        let Origin::Hub(remote) = &model.origin else { return Ok(()) };
        for file in &remote.files {
            let path = self.downloads(remote).join(&file.path);
            let expected = file.sha256.clone().or_else(|| fs::read_to_string(checksum_path(&path)).ok());
            if path.exists() && Some(sha256_of(&path).at(&path)?) != expected {
                let problem = format!("{} does not match its checksum", path.display());
                return Err(Error::model(&model.name, problem, "Delete the file, and ibid downloads it again"));
            }
        }
        Ok(())
    }

    pub fn evict(&self, model: &Model) -> Result<()> {
        if let Origin::Hub(remote) = &model.origin {
            // File by file, since two models can share a repository.
            for file in &remote.files {
                files::remove(&self.downloads(remote).join(&file.path))?;
            }
        }
        files::remove(&self.prepared(&model.name))
    }
}

/// A file gets its name only after its checksum has matched, so its size is check enough on every start.
pub(super) fn is_whole(file: &RemoteFile, folder: &Path) -> bool {
    fs::metadata(folder.join(&file.path)).is_ok_and(|found| file.size.is_none_or(|size| size == found.len()))
}

/// Where the checksum of a file that the registry does not pin is noted.
pub(super) fn checksum_path(file: &Path) -> PathBuf {
    file.with_added_extension("sha256")
}

pub(super) fn sha256_of(path: &Path) -> io::Result<String> {
    let (mut file, mut hasher, mut block) = (File::open(path)?, Sha256::new(), Vec::new());
    while file.by_ref().take(256 << 10).read_to_end(&mut block)? > 0 {
        hasher.update(&block);
        block.clear();
    }
    Ok(hex(&hasher.finalize()))
}

pub(super) fn env_path(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}
