//! The native half of the Python package: one class, whose calls take and give JSON. The typed face is in Python,
//! where the HTTP client shares it.

mod calls;
mod failure;
mod requests;
mod waiting;

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use ibid::{Database, Ibid, Options, Progress};
use pyo3::prelude::*;

use crate::failure::{Failure, NativeError};

/// A smaller download is over before anyone wonders at the wait.
const NOTABLE_BYTES: u64 = 20 << 20;

/// They come from any thread, and wait here for one that holds the GIL.
static NOTICES: Mutex<Vec<String>> = Mutex::new(Vec::new());
/// The process that made the first call. A fork has neither its threads nor its locks.
static OWNER: OnceLock<u32> = OnceLock::new();

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn is_forked() -> bool {
    OWNER.get().is_some_and(|&owner| owner != std::process::id())
}

fn note(progress: Progress<'_>) {
    match progress {
        Progress::Notice(text) => lock(&NOTICES).push(text.to_owned()),
        Progress::Download { file, done: 0, total: Some(total @ NOTABLE_BYTES..), .. } => {
            lock(&NOTICES).push(format!("Downloading {file} ({} MB). This happens once.", total / 1_000_000));
        }
        _ => {}
    }
}

fn log_notices(py: Python<'_>) -> PyResult<()> {
    let notices = std::mem::take(&mut *lock(&NOTICES));
    for notice in notices {
        py.import("logging")?.call_method1("getLogger", ("ibid",))?.call_method1("warning", ("%s", notice))?;
    }
    Ok(())
}

/// Opens at its first call, so that a server may make one before it forks its workers.
struct Lazy {
    options: Options,
    opened: Mutex<Option<Ibid>>,
}

impl Lazy {
    fn get(&self) -> ibid::Result<Ibid> {
        let mut opened = lock(&self.opened);
        let ibid = opened.clone().map_or_else(|| self.options.clone().open(), Ok)?;
        Ok(opened.insert(ibid).clone())
    }
}

impl Drop for Lazy {
    fn drop(&mut self) {
        // SQLite forbids even closing a connection in a fork.
        if is_forked() {
            std::mem::forget(self.opened.get_mut().map(Option::take));
        }
    }
}

/// All stores at one address share its connections.
fn database_at(url: String) -> ibid::Result<Database> {
    static KNOWN: Mutex<BTreeMap<String, Database>> = Mutex::new(BTreeMap::new());
    let mut known = lock(&KNOWN);
    let database = known.get(&url).cloned().map_or_else(|| Database::new(&url), Ok)?;
    Ok(known.entry(url).or_insert(database).clone())
}

#[pyclass(frozen, module = "ibid._native")]
struct Store {
    lazy: Arc<Lazy>,
    #[pyo3(get)]
    path: PathBuf,
}

#[pymethods]
impl Store {
    #[new]
    #[pyo3(signature = (home, user, model, database))]
    fn new(home: Option<PathBuf>, user: String, model: Option<String>, database: Option<String>) -> PyResult<Self> {
        let options = home.into_iter().fold(Ibid::options().user(user).on_progress(note), Options::home);
        let options = model.into_iter().fold(options, Options::model);
        let database = database.map(database_at).transpose().map_err(Failure::from)?;
        let options = database.into_iter().fold(options, Options::database);
        let path = options.store_dir().map_err(Failure::from)?;
        Ok(Self { lazy: Arc::new(Lazy { options, opened: Mutex::default() }), path })
    }

    /// Only Python's main thread `hears_signals`.
    #[pyo3(signature = (name, request, project, hears_signals))]
    fn call(
        &self,
        py: Python<'_>,
        name: String,
        request: String,
        project: Option<String>,
        hears_signals: bool,
    ) -> PyResult<String> {
        if *OWNER.get_or_init(std::process::id) != std::process::id() {
            return Err(Failure::forked().into());
        }
        let lazy = Arc::clone(&self.lazy);
        let work = move || {
            let answer = || {
                let ibid = project.into_iter().fold(lazy.get()?, |ibid, project| ibid.within(project));
                calls::answer(&ibid, &name, &request)
            };
            catch_unwind(AssertUnwindSafe(answer)).unwrap_or_else(|_| Err(Failure::bug()))
        };
        let answer = match hears_signals {
            true => waiting::interruptibly(py, work, || py.check_signals().and_then(|()| log_notices(py)))?,
            false => py.detach(work),
        };
        log_notices(py)?;
        Ok(answer?)
    }

    /// The files close when the calls in hand have ended. Another call opens them again.
    fn close(&self, py: Python<'_>) {
        if !is_forked() {
            py.detach(|| *lock(&self.lazy.opened) = None);
        }
    }
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    ibid::keep_models();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add("NativeError", module.py().get_type::<NativeError>())?;
    module.add_class::<Store>()
}
