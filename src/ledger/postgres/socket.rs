//! Runs the driver's futures on the calling thread.
//!
//! The `postgres` crate does that with a Tokio runtime, which panics inside the caller's own, and cannot give up on a
//! server that has fallen silent.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use mio::event::Source;
use mio::{Events, Interest, Token};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio_postgres::config::Host;

use super::address::Place;
use crate::error::{Error, Result};

/// How often a silence is looked into.
const TICK: Duration = Duration::from_secs(1);
/// A buffer has to be zeroed before it is read into.
const READ_BYTES: usize = 32 << 10;

trait Stream: Read + Write + Source + Send {}

impl<S: Read + Write + Source + Send> Stream for S {}

/// It wakes nobody: its [`Driver`] polls again whenever it may be ready.
pub(super) struct Socket(Box<dyn Stream>);

pub(super) struct Driver {
    poll: mio::Poll,
    events: Events,
    is_woken: Arc<Flag>,
}

#[derive(Default)]
struct Flag(AtomicBool);

impl Wake for Flag {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

pub(super) fn dial(place: &Place, within: Duration) -> io::Result<(Socket, Driver)> {
    let mut stream: Box<dyn Stream> = match &place.host {
        Host::Tcp(name) => {
            let name = place.ip.map_or_else(|| name.clone(), |ip| ip.to_string());
            let mut dialled = Err(ErrorKind::AddrNotAvailable.into());
            for address in (name, place.port).to_socket_addrs()? {
                dialled = dialled.or_else(|_| TcpStream::connect_timeout(&address, within));
            }
            let stream = dialled?;
            stream.set_nodelay(true).and_then(|()| stream.set_nonblocking(true))?;
            Box::new(mio::net::TcpStream::from_std(stream))
        }
        #[cfg(unix)]
        Host::Unix(folder) => Box::new(mio::net::UnixStream::connect(folder.join(format!(".s.PGSQL.{}", place.port)))?),
    };
    let poll = mio::Poll::new()?;
    poll.registry().register(&mut stream, Token(0), Interest::READABLE | Interest::WRITABLE)?;
    Ok((Socket(stream), Driver { poll, events: Events::with_capacity(1), is_woken: Arc::default() }))
}

impl Driver {
    /// Polls until `step` is ready. `bear` is told how long the server has been silent, and fails to give up.
    pub fn wait<T>(
        &mut self,
        mut step: impl FnMut(&mut Context<'_>) -> Poll<T>,
        bear: &dyn Fn(Duration) -> Result<()>,
    ) -> Result<T> {
        let (waker, mut heard) = (Waker::from(Arc::clone(&self.is_woken)), Instant::now());
        loop {
            self.is_woken.0.store(false, Ordering::Relaxed);
            if let Poll::Ready(value) = step(&mut Context::from_waker(&waker)) {
                return Ok(value);
            }
            if self.is_woken.0.load(Ordering::Relaxed) {
                continue;
            }
            match self.poll.poll(&mut self.events, Some(TICK)) {
                Err(error) if error.kind() != ErrorKind::Interrupted => return Err(Error::unavailable(error)),
                _ if self.events.is_empty() && heard.elapsed() >= TICK => bear(heard.elapsed())?,
                _ if self.events.is_empty() => {}
                _ => heard = Instant::now(),
            }
        }
    }
}

fn unless_blocked<T>(result: io::Result<T>) -> Poll<io::Result<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::WouldBlock => Poll::Pending,
        result => Poll::Ready(result),
    }
}

impl AsyncRead for Socket {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let room = buffer.remaining().min(READ_BYTES);
        unless_blocked(self.0.read(buffer.initialize_unfilled_to(room))).map_ok(|read| buffer.advance(read))
    }
}

impl AsyncWrite for Socket {
    fn poll_write(mut self: Pin<&mut Self>, _: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        unless_blocked(self.0.write(bytes))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
