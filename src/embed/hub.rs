//! Downloads a model's files from Hugging Face or a mirror of it.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use ureq::Agent;

use super::cache::{checksum_path, env_path, is_whole, sha256_of};
use super::model::{Remote, RemoteFile};
use crate::util::{agent_config, files, is_cancelled, proxy_for};
use crate::{Error, Progress, Result};

/// Short, because a search waits this long before it goes on by keyword.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a server may stay silent, unless `HF_HUB_DOWNLOAD_TIMEOUT` says otherwise.
const READ_TIMEOUT: Duration = Duration::from_secs(20);
/// In a row that get no further.
const ATTEMPTS: u32 = 4;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const BLOCK_BYTES: u64 = 256 << 10;

pub(super) struct Hub {
    pub endpoint: String,
    pub offline: bool,
    pub read_timeout: Duration,
    /// Before the second attempt. Each later pause is twice the last.
    pub first_pause: Duration,
    pub proxy: Result<Option<ureq::Proxy>, String>,
    /// The cache of Hugging Face's own clients, which ibid copies from and never writes to.
    pub shared_cache: Option<PathBuf>,
}

/// Why a file could not be had.
enum Failure {
    Offline,
    Proxy(String),
    Request(ureq::Error),
    Transfer(io::Error),
    Checksum,
    Disk(io::Error),
    Cancelled,
}

impl Failure {
    /// A server that cannot be reached, or stays silent, is not asked again: a search may be waiting.
    fn may_pass(&self) -> bool {
        use ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, UnexpectedEof};
        match self {
            Self::Request(ureq::Error::StatusCode(status)) => matches!(status, 408 | 429 | 500..),
            Self::Request(ureq::Error::Io(error)) | Self::Transfer(error) => {
                matches!(error.kind(), BrokenPipe | ConnectionAborted | ConnectionReset | UnexpectedEof)
            }
            _ => false,
        }
    }
}

impl Hub {
    pub fn from_env() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_on = |value: String| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str());
        let seconds = variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let user_cache = || env_path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
        let home = env_path("HF_HOME").or_else(|| Some(user_cache()?.join("huggingface")));
        let endpoint = variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into());
        Self {
            proxy: proxy_for(&endpoint),
            endpoint,
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_on),
            read_timeout: seconds.map_or(READ_TIMEOUT, |seconds| Duration::from_secs(seconds.into())),
            first_pause: FIRST_PAUSE,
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
        let source = repository.join("snapshots").join(&remote.revision).join(&file.path);
        // Checked first, so that a faulty copy does not replace a download that can be resumed.
        sha256_of(&source).ok().filter(|found| Some(found) == file.sha256.as_ref())?;
        fs::create_dir_all(target.parent()?).ok()?;
        io::copy(&mut File::open(source).ok()?, &mut File::create(partial_path(target)).ok()?).ok()?;
        finish(target, file.sha256.as_deref()).ok().map(drop)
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
        let agent = self.agent()?;
        let held = || fs::metadata(partial_path(target)).map_or(0, |partial| partial.len());
        let (mut furthest, mut failures, mut has_restarted) = (held(), 0, false);
        loop {
            let start = held();
            let Err(failure) = attempt(&agent, &url, file, target, start, report) else { return Ok(()) };
            if is_cancelled() {
                return Err(Failure::Cancelled);
            } else if held() > furthest && !matches!(failure, Failure::Disk(_)) {
                (furthest, failures) = (held(), 0);
            } else if matches!(failure, Failure::Checksum) && start > 0 && !has_restarted {
                // The fault may lie in the part that was kept.
                (furthest, has_restarted) = (0, true);
            } else if failure.may_pass() && failures + 1 < ATTEMPTS {
                std::thread::sleep(self.first_pause * 2u32.pow(failures));
                failures += 1;
            } else {
                return Err(failure);
            }
        }
    }

    fn agent(&self) -> Result<Agent, Failure> {
        let config = agent_config(self.proxy.clone().map_err(Failure::Proxy)?)
            .timeout_resolve(Some(CONNECT_TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_per_read(Some(self.read_timeout));
        Ok(config.build().new_agent())
    }

    fn explain(&self, model: &str, file: &str, folder: &Path, failure: Failure) -> Error {
        let endpoint = &self.endpoint;
        let (problem, advice) = match failure {
            Failure::Cancelled => return Error::Cancelled,
            Failure::Offline => ("it is not downloaded, and HF_HUB_OFFLINE is set".into(), "Unset HF_HUB_OFFLINE"),
            Failure::Proxy(problem) => (problem, "Correct it"),
            Failure::Request(ureq::Error::StatusCode(status)) => (
                format!("{endpoint} answered the request for {file} with status {status}"),
                "Check HF_ENDPOINT, try again later",
            ),
            Failure::Request(error) => (
                format!("{file} cannot be downloaded from {endpoint} ({error})"),
                "Check the network, the proxy and SSL_CERT_FILE",
            ),
            Failure::Transfer(error) => {
                (format!("the download of {file} broke off ({error})"), "Check the network, and try again to resume it")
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
fn wait_for_turn(model: &str, folder: &Path, progress: &dyn Fn(Progress<'_>)) -> io::Result<File> {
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

/// The lock makes a fixed name safe, and lets a later process go on from where this one stopped.
fn partial_path(target: &Path) -> PathBuf {
    target.with_added_extension("partial")
}

/// Asks for what follows the `held` bytes of the partial file.
fn attempt(
    agent: &Agent,
    url: &str,
    file: &RemoteFile,
    target: &Path,
    held: u64,
    report: &dyn Fn(u64, Option<u64>),
) -> Result<(), Failure> {
    let expected = match &file.sha256 {
        Some(pinned) => Some(pinned.clone()),
        None => announced_checksum(agent, url).map_err(Failure::Request)?,
    };
    // Without a checksum, nothing would show that the two parts are of different versions.
    let resumes = held > 0 && expected.is_some();
    let request = if resumes { agent.get(url).header("Range", format!("bytes={held}-")) } else { agent.get(url) };
    match request.call() {
        // Nothing follows them.
        Err(ureq::Error::StatusCode(416)) if resumes => {}
        Err(error) => return Err(Failure::Request(error)),
        Ok(response) => {
            let start = if resumes && response.status() == 206 { held } else { 0 };
            let total = file.size.or(response.body().content_length().map(|rest| rest.saturating_add(start)));
            // One byte too many is enough to fail the checksum, so a wrong answer cannot fill the disk.
            let most = file.size.map_or(u64::MAX, |size| (size + 1).saturating_sub(start));
            let end = append(response.into_body().into_reader().take(most), target, start, |done| report(done, total))?;
            if total.is_some_and(|total| end < total) {
                return Err(Failure::Transfer(ErrorKind::UnexpectedEof.into()));
            }
        }
    }
    let checksum = finish(target, expected.as_deref())?;
    if file.sha256.is_none() {
        files::replace(&checksum_path(target), checksum.as_bytes())
            .map_err(|error| Failure::Disk(io::Error::other(error)))?;
    }
    Ok(())
}

/// Writes `source` to the partial file from `start` on, and keeps what arrived before an error. Returns its length.
fn append(mut source: impl Read, target: &Path, start: u64, progress: impl Fn(u64)) -> Result<u64, Failure> {
    fs::create_dir_all(target.parent().unwrap_or(target)).map_err(Failure::Disk)?;
    let path = partial_path(target);
    let opened = if start == 0 { File::create(path) } else { File::options().append(true).open(path) };
    let (mut partial, mut block, mut done) = (opened.map_err(Failure::Disk)?, Vec::new(), start);
    loop {
        progress(done);
        if is_cancelled() {
            return Err(Failure::Cancelled);
        }
        block.clear();
        let read = source.by_ref().take(BLOCK_BYTES).read_to_end(&mut block);
        partial.write_all(&block).map_err(Failure::Disk)?;
        if read.map_err(Failure::Transfer)? == 0 {
            return Ok(done);
        }
        done += block.len() as u64;
    }
}

/// Gives the partial file its name only once it is checked and on the disk. Returns its checksum.
fn finish(target: &Path, expected: Option<&str>) -> Result<String, Failure> {
    let partial = partial_path(target);
    let checksum = sha256_of(&partial).map_err(Failure::Disk)?;
    if expected.is_some_and(|expected| expected != checksum) {
        fs::remove_file(&partial).map_err(Failure::Disk)?;
        return Err(Failure::Checksum);
    }
    files::put_in_place(&partial, target).map_err(Failure::Disk)?;
    Ok(checksum)
}
