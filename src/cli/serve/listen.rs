//! Accepts connections until a signal comes, then finishes what was accepted.
//!
//! This drives hyper itself, as `axum::serve` neither counts connections nor times out a silent one.

use std::io;
use std::num::NonZero;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::queue::RUNNING_PER_USER;
use super::router::router;
use crate::output::complain;

/// Once the server stops, how long a client has to finish sending, and again to finish reading.
pub const GRACE: Duration = Duration::from_secs(3);
/// More wait in the system's backlog.
const MAX_CONNECTIONS: u32 = 512;
/// This also ends an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Calls `ready` once a signal would be heard.
pub(super) fn until_stopped(
    listener: std::net::TcpListener,
    server: Server,
    ready: impl FnOnce() -> io::Result<()>,
) -> io::Result<()> {
    // A panic's own message may quote stored text.
    std::panic::set_hook(Box::new(|panic| {
        complain("bug", &format!("a panic at {}", panic.location().map(ToString::to_string).unwrap_or_default()));
    }));
    // More than the cores, since a write mostly waits for the disk.
    let workers = RUNNING_PER_USER * std::thread::available_parallelism().map_or(2, NonZero::get).max(2);
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().max_blocking_threads(workers).build()?;
    listener.set_nonblocking(true)?;
    runtime.block_on(async {
        let (listener, server, mut signal) = (TcpListener::from_std(listener)?, Arc::new(server), signals()?);
        let connections = Arc::new(Semaphore::new(MAX_CONNECTIONS as usize));
        let accepting = accept(listener, router(&server), &connections, &server.stopping);
        ready()?;
        tokio::select! {
            () = accepting => {}
            () = signal() => {}
        }
        server.stopping.cancel();
        let finishing = async {
            server.queue.drain().await;
            let _ = timeout(GRACE, connections.acquire_many(MAX_CONNECTIONS)).await;
        };
        complain("note", "Finishing the requests in hand. Another Ctrl-C stops at once.");
        tokio::select! {
            () = finishing => Ok(()),
            // What was acknowledged is on disk already.
            () = signal() => std::process::exit(2),
        }
    })
}

async fn accept(listener: TcpListener, router: Router, connections: &Arc<Semaphore>, stopping: &CancellationToken) {
    while let Ok(place) = Arc::clone(connections).acquire_owned().await {
        // A failure is one client's, or a passing lack of file descriptors.
        let Ok((stream, _)) = listener.accept().await else {
            sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let conversation = converse(stream, router.clone(), stopping.clone());
        tokio::spawn(async move {
            conversation.await;
            drop(place);
        });
    }
}

async fn converse(stream: TcpStream, router: Router, stopping: CancellationToken) {
    let _ = stream.set_nodelay(true);
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIMEOUT);
    let mut connection = pin!(http.serve_connection(TokioIo::new(stream), TowerToHyperService::new(router)));
    if stopping.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        let _ = connection.await;
    }
}

#[cfg(unix)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    Ok(async move || {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
    })
}

#[cfg(windows)]
fn signals() -> io::Result<impl AsyncFnMut()> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move || {
        interrupt.recv().await;
    })
}
