//! An export, sent from a temporary file that has no name.
//!
//! The file keeps a large export out of memory, and a slow client from holding the ledger open.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::marker::PhantomData;
use std::pin::Pin;
use std::task::{Context, Poll};

use axum::body::Body;
use axum::http::header::{CONTENT_DISPOSITION, CONTENT_LENGTH, CONTENT_TYPE};
use axum::response::{IntoResponse, Response};
use schemars::SchemaGenerator;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, ReadBuf};
use tokio_util::codec::{BytesCodec, FramedRead};

use super::route::Reply;

pub trait Format: 'static {
    const CONTENT_TYPE: &str;
    const FILE_NAME: &str;
}

pub struct Download<F> {
    file: File,
    bytes: u64,
    format: PhantomData<F>,
}

impl<F> Download<F> {
    pub fn of(mut file: File) -> io::Result<Self> {
        file.rewind()?;
        Ok(Self { bytes: file.metadata()?.len(), file, format: PhantomData })
    }
}

impl<F: Format> IntoResponse for Download<F> {
    fn into_response(self) -> Response {
        let headers = [
            (CONTENT_TYPE, F::CONTENT_TYPE.to_owned()),
            (CONTENT_LENGTH, self.bytes.to_string()),
            (CONTENT_DISPOSITION, format!("attachment; filename=\"{}\"", F::FILE_NAME)),
        ];
        (headers, Body::from_stream(FramedRead::new(JustWritten(self.file), BytesCodec::new()))).into_response()
    }
}

impl<F: Format> Reply for Download<F> {
    fn content(_: &mut SchemaGenerator) -> Value {
        json!({ F::CONTENT_TYPE: {} })
    }
}

/// Read in place, a few KiB at a time: it is in the system's cache, and the blocking threads may all be busy.
struct JustWritten(File);

impl AsyncRead for JustWritten {
    fn poll_read(mut self: Pin<&mut Self>, _: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(self.0.read(buffer.initialize_unfilled()).map(|read| buffer.advance(read)))
    }
}
