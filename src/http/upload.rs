//! A request's body, read as it arrives, and so never held whole.

use std::io::{self, Read};

use axum::body::{Body, Bytes};
use axum::http::StatusCode;
use http_body_util::BodyExt;
use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

use super::auth::in_time;
use super::problem::{Answer, Problem};

const MAX_UPLOAD_GIB: u64 = 16;

/// It blocks, so it is read on a thread of its own.
pub struct Upload {
    body: Body,
    unread: Bytes,
    received: u64,
    runtime: Handle,
    stopping: CancellationToken,
    failure: Option<Problem>,
}

fn within_limit(bytes: u64) -> Answer<()> {
    let message = || format!("the file is over {MAX_UPLOAD_GIB} GiB. Unpack it, and send what it holds");
    if bytes <= MAX_UPLOAD_GIB << 30 { Ok(()) } else { Err(Problem::new(StatusCode::PAYLOAD_TOO_LARGE, message())) }
}

impl Upload {
    pub fn new(body: Body, stopping: CancellationToken) -> Answer<Self> {
        within_limit(axum::body::HttpBody::size_hint(&body).lower())?;
        Ok(Self { body, unread: Bytes::new(), received: 0, runtime: Handle::current(), stopping, failure: None })
    }

    /// Reads what is left, since a browser takes no answer before it has sent all. Fails if the body did.
    pub fn finish(mut self) -> Answer<()> {
        let _ = io::copy(&mut self, &mut io::sink());
        self.failure.map_or(Ok(()), Err)
    }

    /// `None` at the end.
    fn next(&mut self) -> Answer<Option<Bytes>> {
        let Some(frame) = self.runtime.block_on(in_time(&self.stopping, self.body.frame()))? else { return Ok(None) };
        let bytes =
            frame.map_err(|_| Problem::invalid("the file broke off. Send it again"))?.into_data().unwrap_or_default();
        self.received += bytes.len() as u64;
        within_limit(self.received)?;
        // A fast sender would otherwise hold up a shutdown for as long as it has more.
        match self.stopping.is_cancelled() {
            true => {
                Err(Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server is stopping. Send the file again later"))
            }
            false => Ok(Some(bytes)),
        }
    }
}

impl Read for Upload {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.unread.is_empty() {
            if self.failure.is_some() {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            match self.next() {
                Ok(Some(bytes)) => self.unread = bytes,
                Ok(None) => return Ok(0),
                Err(problem) => self.failure = Some(problem),
            }
        }
        let part = self.unread.split_to(buffer.len().min(self.unread.len()));
        buffer[..part.len()].copy_from_slice(&part);
        Ok(part.len())
    }
}
