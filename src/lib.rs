//! A local memory for AI assistants. ibid stores past chats, finds what was said by its words or its meaning, and
//! returns it verbatim, with a citation that opens.
//!
//! ```
//! use ibid::{Ibid, Message, Role};
//!
//! # let home = tempfile::tempdir()?;
//! let ibid = Ibid::open(home.path())?;
//! ibid.add([
//!     Message::new("garden", "1", Role::User, "My tomato leaves are turning yellow."),
//!     Message::new("travel", "1", Role::User, "Book me the night train to Vienna."),
//! ])?;
//! let hit = &ibid.search("sick vegetable plants")?.hits[0];
//! assert_eq!(hit.message.text, "My tomato leaves are turning yellow.");
//! assert_eq!(ibid.show(hit.cite, 0)?.messages[0].message.chat_id, "garden");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

/// Marks a place where a test may end the process, to show that the store survives it.
macro_rules! fail_point {
    ($name:literal) => {
        #[cfg(test)]
        crate::crash_tests::reached($name);
    };
}

#[doc(hidden)]
pub mod advice;
mod api;
#[cfg(test)]
mod crash_tests;
mod dream;
mod embed;
mod error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod fit;
#[cfg(feature = "http")]
pub mod http;
mod import;
mod index;
mod judge;
mod ledger;
mod llm;
#[cfg(feature = "mcp")]
pub mod mcp;
mod memory;
mod progress;
mod recall;
mod search;
mod secrets;
mod store;
mod sync;
mod text;
mod types;
mod util;
mod volunteer;

use std::ops::Range;

/// The date and time types in this API.
pub use jiff;
use jiff::{Timestamp, ZonedDateTime};

pub use crate::api::{Assistant, Ibid, Options, request};
pub use crate::dream::{Dream, DreamOptions, DreamReport};
pub use crate::embed::{Downloads, Embedder, Purpose, keep_models, load_embedder};
pub use crate::error::{Error, Result};
pub use crate::import::document_id;
pub use crate::ledger::{Exposure, Forget, Holdings};
pub use crate::llm::{Llm, LlmReport, LlmRequest};
pub use crate::memory::{HiddenWords, MemoryExport};
pub use crate::progress::Progress;
pub use crate::recall::{Pack, Recall, quote};
pub use crate::search::{Answer, By, Filter, Hit, Matches, Mode, Query, Results, Signal, Understood};
#[cfg(feature = "postgres")]
pub use crate::store::Database;
pub use crate::store::{
    Amount, Cited, Diagnosis, EmbedReport, Excerpt, Finding, ForgetReport, ImportOptions, ImportReport, Loss,
    RestoreReport, ScrubReport, Status,
};
pub use crate::sync::{SyncFolder, SyncOptions, SyncReport, WatchEvent};
pub use crate::types::{
    Action, Branch, Chat, ChatMode, ChatRecord, Cite, Evidence, Kind, Memory, MemoryChange, MemoryKind, MemoryStatus,
    MemoryVersion, Message, Metadata, Note, Origin, Pin, Project, ProjectMode, Quotation, Replaced, Role, Section,
    Settings, SourceKind, Subject, Summary, Topic,
};
pub use crate::util::Cancel;
pub use crate::volunteer::Session;

/// Reads a date as people say it, such as `2026-03`, `last Tuesday`, `지난주` or `上个月`, against `now`.
///
/// An exact time gives an empty range.
pub fn period(text: &str, now: &ZonedDateTime) -> Result<Range<Timestamp>> {
    text::dates::period(text, now).map(|period| period.start..period.end)
}

/// The chunks that a text is cut into. This serves a benchmark, and is not part of the stable API.
#[doc(hidden)]
pub fn chunks(text: &str) -> Vec<Range<usize>> {
    text::chunk::chunks(text)
}

/// Whether a text tells something, and is no question, request or small talk.
///
/// This serves the Python package's `mem0` module, and is not part of the stable API.
#[doc(hidden)]
pub fn is_statement(text: &str) -> bool {
    !judge::asks(text) && judge::record::request(text).is_some()
}

/// Settings for a property test that runs the same cases every time.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
