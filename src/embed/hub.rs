//! Downloads a model's files from Hugging Face or a mirror of it.

use std::fs::{self, File, TryLockError};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use ureq::Agent;

use super::cache::{checksum_path, copy_and_hash, env_path, is_whole};
use super::model::{Remote, RemoteFile};
use crate::util::{agent_config, files};
use crate::{Error, Progress, Result};

/// Short, because a search waits this long before it goes on by keyword.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const READ_TIMEOUT: Duration = Duration::from_secs(20);

pub(super) struct Hub {
    pub endpoint: String,
    pub offline: bool,
    pub read_timeout: Duration,
    pub proxy: Option<ureq::Proxy>,
    /// The cache of Hugging Face's own clients, which ibid copies from and never writes to.
    pub shared_cache: Option<PathBuf>,
}

/// Why a file could not be had.
enum Failure {
    Offline,
    Request(ureq::Error),
    Transfer(std::io::Error),
    Checksum,
    Disk(std::io::Error),
}

impl Hub {
    pub fn from_env() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let user_cache = || env_path("XDG_CACHE_HOME").or_else(|| Some(dirs::home_dir()?.join(".cache")));
        let home = env_path("HF_HOME").or_else(|| Some(user_cache()?.join("huggingface")));
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_on),
            read_timeout: seconds.map_or(READ_TIMEOUT, |seconds| Duration::from_secs(seconds.into())),
            proxy: ureq::Proxy::try_from_env(),
            shared_cache: env_path("HF_HUB_CACHE").or_else(|| Some(home?.join("hub"))),
        }
    }

    /// Puts the files that `folder` lacks there, and returns it.
    pub fn fetch(
        &self,
        model: &str,
        remote: &Remote,
        folder: &Path,
        progress: &dyn Fn(Progress<'_>),
    ) -> Result<PathBuf> {
        if remote.files.iter().all(|file| is_whole(file, folder)) {
            return Ok(folder.to_owned());
        }
        let _turn = wait_for_turn(model, folder, progress)
            .map_err(|error| self.explain(model, "", folder, Failure::Disk(error)))?;
        for file in remote.files.iter().filter(|file| !is_whole(file, folder)) {
            let label = format!("{} {}", remote.repository, file.path);
            let report = |done, total| progress(Progress::Download { file: &label, done, total });
            let target = folder.join(&file.path);
            if self.copy_shared(remote, file, &target).is_none() {
                self.download(remote, file, &target, &report)
                    .map_err(|failure| self.explain(model, &file.path, folder, failure))?;
            }
        }
        Ok(folder.to_owned())
    }

    fn copy_shared(&self, remote: &Remote, file: &RemoteFile, target: &Path) -> Option<()> {
        let repository = self.shared_cache.as_ref()?.join(format!("models--{}", remote.repository.replace('/', "--")));
        let source = File::open(repository.join("snapshots").join(&remote.revision).join(&file.path)).ok()?;
        save(source, target, Some(file.sha256.as_ref()?), |_| {}).ok().map(drop)
    }

    fn download(
        &self,
        remote: &Remote,
        file: &RemoteFile,
        target: &Path,
        report: &dyn Fn(u64, Option<u64>),
    ) -> Result<(), Failure> {
        if self.offline {
            return Err(Failure::Offline);
        }
        let endpoint = self.endpoint.trim_end_matches('/');
        let url = format!("{endpoint}/{}/resolve/{}/{}", remote.repository, remote.revision, file.path);
        let agent = self.agent();
        let expected = match &file.sha256 {
            Some(pinned) => Some(pinned.clone()),
            None => announced_checksum(&agent, &url).map_err(Failure::Request)?,
        };
        let body = agent.get(&url).call().map_err(Failure::Request)?.into_body();
        let total = file.size.or(body.content_length());
        report(0, total);
        // One byte too many is enough to fail the checksum, so a wrong answer cannot fill the disk.
        let reader = body.into_reader().take(file.size.map_or(u64::MAX, |size| size + 1));
        let checksum = save(reader, target, expected.as_deref(), |done| report(done, total))?;
        if file.sha256.is_none() {
            files::replace(&checksum_path(target), checksum.as_bytes())
                .map_err(|error| Failure::Disk(std::io::Error::other(error)))?;
        }
        Ok(())
    }

    fn agent(&self) -> Agent {
        agent_config(self.proxy.clone())
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(self.read_timeout))
            .build()
            .new_agent()
    }

    fn explain(&self, model: &str, file: &str, folder: &Path, failure: Failure) -> Error {
        let endpoint = &self.endpoint;
        let (problem, advice) = match failure {
            Failure::Offline => ("it is not downloaded, and HF_HUB_OFFLINE is set".into(), "Unset HF_HUB_OFFLINE"),
            Failure::Request(ureq::Error::StatusCode(status)) => (
                format!("{endpoint} answered the request for {file} with status {status}"),
                "Check HF_ENDPOINT, try again later",
            ),
            Failure::Request(error) => (
                format!("{file} cannot be downloaded from {endpoint} ({error})"),
                "Check the network, the proxy and SSL_CERT_FILE",
            ),
            Failure::Transfer(error) => {
                (format!("the download of {file} broke off ({error})"), "Check the network and the disk's free space")
            }
            Failure::Checksum => {
                (format!("{file} from {endpoint} does not match its checksum"), "Check HF_ENDPOINT, try again")
            }
            Failure::Disk(error) => (
                format!("{} cannot be written ({error})", folder.display()),
                "Set HF_HOME to a writable folder with free space",
            ),
        };
        Error::model(model, problem, format!("{advice}, or {}", crate::advice::GIVE_MODEL_FOLDER))
    }
}

/// Lets one process download while the others wait. The lock ends with the returned file, or with its process.
fn wait_for_turn(model: &str, folder: &Path, progress: &dyn Fn(Progress<'_>)) -> std::io::Result<File> {
    fs::create_dir_all(folder)?;
    let lock = File::create(folder.join(".lock"))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            progress(Progress::Notice(&format!("Waiting for another process to download {model}")));
            lock.lock()?;
        }
        other => other?,
    }
    Ok(lock)
}

/// The hub gives a large file's SHA-256 in a header of its redirect.
fn announced_checksum(agent: &Agent, url: &str) -> Result<Option<String>, ureq::Error> {
    let response = agent.head(url).config().max_redirects(0).max_redirects_will_error(false).build().call()?;
    let tag = response.headers().get("x-linked-etag").and_then(|tag| tag.to_str().ok());
    Ok(tag.map(|tag| tag.trim_matches('"').to_lowercase()).filter(|tag| tag.len() == 64))
}

/// Gives the file its name only once it is whole, checked and on the disk. Returns its checksum.
fn save(
    source: impl Read,
    target: &Path,
    expected: Option<&str>,
    progress: impl FnMut(u64),
) -> Result<String, Failure> {
    // The lock makes a fixed name safe, and the next attempt overwrites what a killed process left.
    let partial = target.with_added_extension("partial");
    let attempt = || {
        fs::create_dir_all(target.parent().unwrap_or(target)).map_err(Failure::Disk)?;
        let file = File::create(&partial).map_err(Failure::Disk)?;
        let checksum = copy_and_hash(source, &file, progress).map_err(Failure::Transfer)?;
        if expected.is_some_and(|expected| expected != checksum) {
            return Err(Failure::Checksum);
        }
        files::put_in_place(&partial, target).map_err(Failure::Disk)?;
        Ok(checksum)
    };
    attempt().inspect_err(|_| drop(fs::remove_file(&partial)))
}
