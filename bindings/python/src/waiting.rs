//! Lets Ctrl-C end a call. Python handles a signal only on its main thread, so that one waits while another works.

use std::cell::Cell;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use ibid::Cancel;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

const TICK: Duration = Duration::from_millis(50);
/// Work that is still blocked after this, as on a silent server, is left to stop by itself.
const GRACE: Duration = Duration::from_secs(1);
/// What a main thread usually has.
const STACK_BYTES: usize = 8 << 20;

type Job = Box<dyn FnOnce() + Send>;

thread_local! {
    /// It is kept between calls, since a new thread would start with cold buffers.
    static IDLE_WORKER: Cell<Option<Sender<Job>>> = const { Cell::new(None) };
}

fn new_worker() -> PyResult<Sender<Job>> {
    let (worker, jobs) = mpsc::channel::<Job>();
    thread::Builder::new()
        .name("ibid".into())
        .stack_size(STACK_BYTES)
        .spawn(|| jobs.into_iter().for_each(|job| job()))?;
    Ok(worker)
}

/// Runs `work` without the GIL, and `tick` with it every so often. An error of `tick` cancels the work.
pub fn interruptibly<T: Send + 'static>(
    py: Python<'_>,
    work: impl FnOnce() -> T + Send + 'static,
    tick: impl Fn() -> PyResult<()>,
) -> PyResult<T> {
    let (cancel, (done, mut answer)) = (Cancel::new(), mpsc::channel());
    let (worker, switch) = (IDLE_WORKER.take().map_or_else(new_worker, Ok)?, cancel.clone());
    let lost = || PyRuntimeError::new_err("ibid's worker thread has ended");
    worker.send(Box::new(move || drop(done.send(switch.run(work))))).map_err(|_| lost())?;
    let wait = |answer: &mut Receiver<T>, patience| py.detach(move || answer.recv_timeout(patience));
    loop {
        match wait(&mut answer, TICK) {
            Ok(value) => {
                IDLE_WORKER.set(Some(worker));
                return Ok(value);
            }
            Err(RecvTimeoutError::Disconnected) => return Err(lost()),
            Err(RecvTimeoutError::Timeout) => tick().inspect_err(|_| {
                cancel.cancel();
                drop(wait(&mut answer, GRACE));
            })?,
        }
    }
}
