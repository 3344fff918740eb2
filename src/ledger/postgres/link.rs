//! One connection to a primary.

use std::cell::{Cell, RefCell};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use futures_util::TryStreamExt;
use futures_util::future::join_all;
use rustc_hash::FxHashMap;
use tokio_postgres::error::{Severity, SqlState};
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Statement};

use super::address::{Address, Place};
use super::dialect::spelled;
use super::socket::{Driver, Socket, dial};
use super::wire::{Record, Reply};
use crate::error::{Error, Result};
use crate::ledger::sql::Param;
use crate::util::files::may_wait;

/// A statement with its parameters.
pub(super) type Step<'a> = (&'a str, &'a [&'a dyn Param]);
/// Is told how long the server has been silent, and fails to give up on it.
pub(super) type Bear<'a> = &'a dyn Fn(Duration) -> Result<()>;

const OLDEST_SERVER: i64 = 140_000;
/// Every statement is planned once for all users, and as SQLite would: by index, and by nested loops.
/// The server is to notice within half a minute that a worker's machine has gone. No reader is to hold back
/// vacuuming for ever, and no commit is to go unflushed.
const SETTINGS: &str = "SET search_path = ibid_user; SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_hashjoin = off; SET enable_mergejoin = off;
    SET enable_memoize = off; SET enable_material = off; SET max_parallel_workers_per_gather = 0;
    SET standard_conforming_strings = on; SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3;
    SET tcp_user_timeout = '30s'; SET client_min_messages = error;
    SELECT set_config(name, '1h', FALSE) FROM (VALUES ('idle_in_transaction_session_timeout')) AS unset (name)
        WHERE current_setting(name) = '0';
    SELECT set_config('synchronous_commit', 'on', FALSE) WHERE current_setting('synchronous_commit') = 'off'";
const FACTS: &str = "SELECT current_setting('transaction_read_only')::boolean,
    current_setting('server_version_num')::integer, current_setting('server_encoding'), pg_backend_pid(),
    (extract(epoch FROM pg_postmaster_start_time()) * 1000000)::bigint
        # (SELECT oid::bigint << 24 FROM pg_database WHERE datname = current_database())";

type Pump = Pin<Box<dyn Future<Output = Result<(), tokio_postgres::Error>> + Send>>;

/// Its fields are dropped in this order: once the client has gone, the line says goodbye.
pub(super) struct Link {
    pub client: Client,
    statements: RefCell<FxHashMap<String, Statement>>,
    line: RefCell<Line>,
    pub backend: Backend,
    /// The rows that it has changed.
    pub changed: Cell<u64>,
}

struct Line {
    /// Moves the bytes. `None` once the connection is of no more use.
    pump: Option<Pump>,
    driver: Driver,
}

/// The server's process for one connection.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Backend {
    pub pid: i64,
    /// Made of when its server started and of the database's id, so it tells both from any other.
    pub origin: i64,
}

/// Why a server gave no connection.
pub(super) struct Refusal {
    pub why: String,
    /// It is up, but has no room.
    pub is_full: bool,
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        let why = if let Error::Unavailable { problem } = error { problem } else { error.to_string() };
        Self { why, is_full: false }
    }
}

pub(super) fn at_most(limit: Duration) -> impl Fn(Duration) -> Result<()> {
    move |silence| if silence < limit { Ok(()) } else { Err(Error::unavailable("it does not answer")) }
}

/// The server's own message, without its detail, which may quote a row.
fn described(error: &tokio_postgres::Error) -> String {
    match (error.as_db_error(), std::error::Error::source(error)) {
        (Some(error), _) => error.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    }
}

impl Link {
    pub fn open(address: &Address, place: &Place) -> Result<Self, Refusal> {
        let bear = at_most(address.connect_within);
        let (socket, mut driver) = dial(place, address.connect_within).map_err(Error::unavailable)?;
        let Ok(tls) = MakeTlsConnect::<Socket>::make_tls_connect(&mut address.tls.clone(), &place.name());
        let mut login = pin!(place.login.connect_raw(socket, tls));
        let (client, pump) = driver.wait(|context| login.as_mut().poll(context), &bear)?.map_err(|error| Refusal {
            why: described(&error),
            is_full: error.code() == Some(&SqlState::TOO_MANY_CONNECTIONS),
        })?;
        let mut link = Self {
            client,
            line: RefCell::new(Line { pump: Some(Box::pin(pump)), driver }),
            statements: RefCell::default(),
            backend: Backend::default(),
            changed: Cell::new(0),
        };
        let facts = link.ask(&[(FACTS, &[])], &bear)?;
        let (is_read_only, version, encoding, pid, origin): (bool, i64, String, _, _) =
            (&facts[0].row()?).try_into()?;
        let why = match () {
            () if is_read_only => "it is a standby, or read-only",
            () if version < OLDEST_SERVER => "it is older than PostgreSQL 14",
            () if !["UTF8", "SQL_ASCII"].contains(&encoding.as_str()) => "the database's encoding is not UTF8",
            () => {
                link.backend = Backend { pid, origin };
                link.wait(link.client.batch_execute(SETTINGS), &bear)?;
                return Ok(link);
            }
        };
        Err(Refusal { why: why.into(), is_full: false })
    }

    pub fn is_broken(&self) -> bool {
        self.line.borrow().pump.is_none()
    }

    /// Closes it, which ends its transaction and its locks.
    pub fn abandon(&self) {
        self.line.borrow_mut().pump = None;
    }

    /// Sends all of `steps` before it waits for any.
    pub fn ask(&self, steps: &[Step<'_>], bear: Bear<'_>) -> Result<Vec<Reply>> {
        let statements = steps.iter().map(|&step| self.prepared(step, bear)).collect::<Result<Vec<_>>>()?;
        let asked = statements.iter().zip(steps).map(|(statement, (_, params))| async {
            let mut stream = pin!(self.client.query_raw(statement, params.iter().map(|param| param.value())).await?);
            let mut records = Vec::new();
            while let Some(row) = stream.try_next().await? {
                records.push(Record::of(&row));
            }
            Ok((records, stream.rows_affected().unwrap_or(0)))
        });
        let replies: Vec<_> = self.wait(async { join_all(asked).await.into_iter().collect() }, bear)?;
        let reply =
            |(records, count): (Vec<_>, _)| Ok(Reply { records: records.into_iter().collect::<Result<_>>()?, count });
        replies.into_iter().map(reply).collect()
    }

    fn prepared(&self, (sql, params): Step<'_>, bear: Bear<'_>) -> Result<Statement> {
        let types = || params.iter().map(|param| param.value().sql_type());
        if let Some(known) = self.statements.borrow().get(sql).filter(|known| types().eq(known.params().to_vec())) {
            return Ok(known.clone());
        }
        let statement = self.wait(self.client.prepare_typed(&spelled(sql), &types().collect::<Vec<_>>()), bear)?;
        self.statements.borrow_mut().insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    /// Sends a statement whose answer does not matter. The next use passes over that.
    pub fn tell(&self, sql: &str) {
        let mut context = Context::from_waker(Waker::noop());
        let _ = pin!(self.client.simple_query_raw(sql)).poll(&mut context);
        self.line.borrow_mut().pump.take_if(|pump| pump.as_mut().poll(&mut context).is_ready());
    }

    pub fn wait<T>(&self, work: impl Future<Output = Result<T, tokio_postgres::Error>>, bear: Bear<'_>) -> Result<T> {
        let (mut work, mut line) = (pin!(work), self.line.borrow_mut());
        let Line { pump, driver } = &mut *line;
        let step = |context: &mut Context<'_>| {
            if let Poll::Ready(done) = work.as_mut().poll(context) {
                return Poll::Ready(done);
            }
            // Dropping the pump fails all that waits for it.
            pump.take_if(|pump| pump.as_mut().poll(context).is_ready());
            Poll::Pending
        };
        let done = driver.wait(step, bear);
        drop(line);
        done.inspect_err(|_| self.abandon())?.map_err(|error| self.failure(&error))
    }

    fn failure(&self, error: &tokio_postgres::Error) -> Error {
        let (problem, code) = (described(error), error.code().map_or("", SqlState::code));
        let is_fatal = error.as_db_error().is_some_and(|error| error.parsed_severity() != Some(Severity::Error));
        match code {
            // A primary that has become a standby, or tables that have been dropped or loaded anew.
            _ if is_fatal || self.is_broken() || error.is_closed() || ["25006", "3F000", "42P01"].contains(&code) => {
                self.abandon();
                Error::unavailable(problem)
            }
            "55P03" if !may_wait() => Error::database_is_busy(),
            "55P03" => Error::unavailable("another writer has had this user's turn for too long"),
            "54000" => Error::Invalid(
                "an id or a name is over 2.5 KiB, which PostgreSQL cannot index. Shorten it, or forget its chat".into(),
            ),
            "42501" => {
                Error::unavailable(format!("{problem}. The role must own the database, and have made its tables"))
            }
            // Out of some resource, cancelled by an operator, or at odds with another transaction.
            _ if ["53", "57", "40"].iter().any(|class| code.starts_with(class)) => Error::unavailable(problem),
            _ => Error::ledger(problem),
        }
    }
}

impl Drop for Line {
    /// Reads what is still on its way, and says goodbye, so that the server logs no lost connection.
    fn drop(&mut self) {
        if let Some(mut pump) = self.pump.take() {
            let _ = self.driver.wait(|context| pump.as_mut().poll(context), &at_most(Duration::ZERO));
        }
    }
}
