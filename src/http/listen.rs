//! Accepts connections for a program with no server of its own, and finishes what was accepted.
//!
//! This drives hyper itself, as `axum::serve` neither counts connections nor times out a silent one.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::Server;
use super::upkeep::WORKERS;

/// Once the server stops, how long a client has to finish sending, and again to finish reading.
pub const GRACE: Duration = Duration::from_secs(3);
/// More wait in the system's backlog.
pub const MAX_CONNECTIONS: u32 = 512;
/// This also ends an idle connection.
const HEAD_TIMEOUT: Duration = Duration::from_secs(30);
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

impl Server {
    /// After [`accept`](Self::accept) is dropped: refuses new requests, and waits for those in hand.
    ///
    /// Upkeep is cancelled. A step that does not stop in a few seconds is safe to end with the process.
    pub async fn finish(&self) {
        self.0.stopping.cancel();
        self.0.cancel.cancel();
        self.0.queue.drain().await;
        let (connections, workers) = (&self.0.connections, &self.0.workers);
        let all_ended =
            async { tokio::join!(connections.acquire_many(MAX_CONNECTIONS), workers.acquire_many(WORKERS)) };
        let _ = timeout(GRACE, all_ended).await;
    }

    /// Serves the [`router`](Self::router) on `listener`, until this future is dropped.
    pub async fn accept(&self, listener: TcpListener) {
        let router = self.router();
        while let Ok(place) = Arc::clone(&self.0.connections).acquire_owned().await {
            // A failure is one client's, or a passing lack of file descriptors.
            let Ok((stream, _)) = listener.accept().await else {
                sleep(ACCEPT_PAUSE).await;
                continue;
            };
            let conversation = converse(stream, router.clone(), self.0.stopping.clone());
            tokio::spawn(async move {
                conversation.await;
                drop(place);
            });
        }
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
