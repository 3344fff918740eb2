//! Asks the registry from a request's task, which may not block.

use std::sync::Arc;

use tokio::runtime::{Builder, Runtime};

use super::Shared;
use super::problem::Answer;
use crate::{Error, Result};

const THREADS: usize = 4;

/// A folder is read in place. A database is asked on threads that do nothing else, so that neither a probe nor a
/// request without a token ever waits for a worker, or takes one.
pub(super) struct Lookups(Option<Runtime>);

impl Lookups {
    pub fn new(are_remote: bool) -> Result<Self> {
        let start = || Builder::new_current_thread().max_blocking_threads(THREADS).thread_name("ibid-lookup").build();
        let runtime = are_remote.then(start).transpose();
        runtime.map(Self).map_err(Error::no_thread)
    }

    pub fn are_remote(&self) -> bool {
        self.0.is_some()
    }
}

impl Drop for Lookups {
    fn drop(&mut self) {
        // Dropping a runtime waits, which a task may not.
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

pub(super) async fn look_up<T: Send + 'static>(
    server: &Arc<Shared>,
    ask: impl FnOnce(&Shared) -> Answer<T> + Send + 'static,
) -> Answer<T> {
    let Some(runtime) = &server.lookups.0 else { return ask(server) };
    let server = Arc::clone(server);
    runtime.spawn_blocking(move || ask(&server)).await?
}
