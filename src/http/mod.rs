//! The JSON API, the page and MCP, as a router that a program can mount. `examples/mounted.rs` does so.
//!
//! A request passes `edge` (who may connect, headers, the log), then `auth` (whose it is, and its turn in the `queue`),
//! and is answered by one of the `routes` on a blocking thread. The routes of `admin` have a check of their own, and
//! `upkeep` works between requests.

mod acting;
mod admin;
mod auth;
mod download;
mod edge;
mod handover;
mod listen;
mod lookups;
mod markdown;
mod metrics;
mod openapi;
mod page;
mod problem;
mod queue;
mod ready;
mod registry;
mod route;
mod router;
mod routes;
mod stores;
mod tokens;
mod upkeep;
mod upload;

use std::net::{IpAddr, Ipv4Addr};
use std::sync::Arc;

/// The version of axum that [`Server::router`] is for.
pub use axum;
use jiff::ZonedDateTime;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub use self::edge::Served;
use self::handover::Handovers;
use self::lookups::Lookups;
use self::metrics::Metrics;
pub use self::openapi::openapi;
use self::queue::Queue;
pub use self::queue::RUNNING_PER_USER;
use self::registry::Registry;
use self::stores::Stores;
use self::tokens::Accepted;
pub use self::tokens::{Grant, Token, TokenKind, Tokens};
use self::upkeep::Agenda;
pub use self::upkeep::{Tended, Upkeep};
use crate::mcp::Reword;
use crate::{Cancel, Error, Options, Result};

/// Whom a [`Server`] answers, and how many at once.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Config {
    /// The address that it listens on, which it answers to as it does to loopback and `localhost`.
    pub bound: IpAddr,
    /// Other host names to answer to, as behind a proxy.
    pub hosts: Vec<String>,
    /// Other origins whose pages may call it, such as `https://app.example`.
    pub origins: Vec<String>,
    /// How many users' stores stay open. By default 64.
    pub open_stores: u16,
    /// How many requests may be in hand at once, a quarter of them one user's. By default 256.
    pub queue: u16,
    /// Where a request looks from if neither it nor its token names a project.
    pub viewpoint: Option<String>,
    /// A clock in place of the system's, as for [`Ibid::at`](crate::Ibid::at).
    pub now: Option<ZonedDateTime>,
    /// Hears of each answer. By default nothing is logged.
    pub log: fn(&Served<'_>),
    /// Rewrites each error's message.
    pub reword: Reword,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            bound: Ipv4Addr::LOCALHOST.into(),
            hosts: Vec::new(),
            origins: Vec::new(),
            open_stores: 64,
            queue: 256,
            viewpoint: None,
            now: None,
            log: |_| {},
            reword: str::to_owned,
        }
    }
}

/// Serves the stores of one home or database. It needs a tokio runtime with its timer on.
pub struct Server(Arc<Shared>);

/// What all requests share.
struct Shared {
    config: Config,
    accepted: Accepted,
    handovers: Handovers,
    stores: Stores,
    queue: Queue,
    connections: Arc<Semaphore>,
    stopping: CancellationToken,
    registry: Arc<dyn Registry>,
    lookups: Lookups,
    metrics: Metrics,
    agenda: Agenda,
    /// Each thread of upkeep holds one.
    workers: Arc<Semaphore>,
    /// Cuts a step of upkeep short.
    cancel: Cancel,
}

impl Server {
    /// Answers every user who has one of the [`Tokens`] of the home or the database. Each store is opened with `options`.
    pub fn new(options: Options, config: Config) -> Result<Self> {
        Self::accepting(Accepted::Stored(Tokens::of(&options)?), options, config)
    }

    /// Answers only the token that it returns, which is stored nowhere.
    pub fn for_one(grant: Grant, options: Options, config: Config) -> Result<(Self, String)> {
        crate::store::user_dir(&options.home_dir()?, &grant.user)?;
        let (accepted, token) = Accepted::only(grant)?;
        Ok((Self::accepting(accepted, options, config)?, token))
    }

    fn accepting(accepted: Accepted, options: Options, mut config: Config) -> Result<Self> {
        if config.open_stores == 0 || config.queue == 0 {
            return Err(Error::Invalid("`open_stores` and `queue` must be at least 1".into()));
        }
        config.hosts = config.hosts.iter().map(|name| edge::host_name(name)).collect::<Result<_>>()?;
        config.origins = config.origins.iter().map(|name| edge::origin(name)).collect::<Result<_>>()?;
        let (registry, agenda) = (registry::registry_of(&options)?, Agenda::of(&options)?);
        let lookups = Lookups::new(!matches!(agenda, Agenda::Home(..)))?;
        let (stores, queue) = (Stores::new(options, &config), Queue::new(config.queue));
        let connections = Arc::new(Semaphore::new(listen::MAX_CONNECTIONS as usize));
        let (handovers, stopping) = (Handovers::default(), CancellationToken::new());
        let (metrics, cancel) = (Metrics::default(), Cancel::new());
        let workers = Arc::new(Semaphore::new(upkeep::WORKERS as usize));
        let shared = Shared {
            config,
            accepted,
            handovers,
            stores,
            queue,
            connections,
            stopping,
            registry,
            lookups,
            metrics,
            agenda,
            workers,
            cancel,
        };
        Ok(Self(Arc::new(shared)))
    }

    /// Every route, behind its checks of token, `Host` and `Origin`. Nest it under any fixed prefix, though the page
    /// works only at the root.
    pub fn router(&self) -> axum::Router {
        router::router(&self.0)
    }
}
