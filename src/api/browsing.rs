//! The public methods for a program that a person looks through, such as the page.

use std::io::Read;
use std::ops::Range;

use jiff::Timestamp;

use crate::ledger::Reach;
use crate::types::id_hash;
use crate::util::files::without_looking_around;
use crate::{Cite, EmbedReport, Holdings, Ibid, ImportOptions, ImportReport, Matches, Query, Result};

impl Ibid {
    /// One page of all that `query` finds: up to its limit, from `offset` on.
    ///
    /// With `span`, the list holds only what [`Matches::times`] counts in that time.
    pub fn matches(&self, query: impl Into<Query>, offset: usize, span: Option<Range<Timestamp>>) -> Result<Matches> {
        let mut query = query.into();
        query.now = query.now.or_else(|| self.clock.clone());
        self.retained()
            .searcher()
            .searching(&self.viewpoint, &query, |search| search.matches(&query, offset, span.clone()))
    }

    /// Counts what [`export`](Self::export) would hand over from this viewpoint.
    pub fn holdings(&self) -> Result<Holdings> {
        self.retained().ledger.read(|reader| reader.holdings(self.viewpoint.as_owner()))
    }

    /// As [`import_from`](Self::import_from), for a file that someone else has sent. Nothing that it names is read on
    /// this machine: neither a file beside it, nor the repository that a coding agent worked in.
    pub fn import_upload(&self, name: &str, stream: impl Read, options: &ImportOptions) -> Result<ImportReport> {
        without_looking_around(|| self.import_from(name, stream, options))
    }

    /// One short step of [`embed`](Self::embed), of at most so many chunks.
    pub fn embed_some(&self, chunks: u64) -> Result<EmbedReport> {
        let embedded = self.store.embed_slice(chunks)?;
        let (pending, model) = self.store.ledger.read(|reader| Ok((reader.pending()?, reader.model()?)))?;
        match pending {
            // This brings the index up to date.
            0 => Ok(EmbedReport { embedded, ..self.embed()? }),
            _ => Ok(EmbedReport { embedded, pending, model: model.map(|model| model.name) }),
        }
    }

    /// Keeps a message, and the reply to it, from assistants. [`hidden`](Self::hidden) then lists it.
    pub fn hide(&self, cite: Cite) -> Result<()> {
        let ledger = &self.retained().ledger;
        let stored = ledger.read(|reader| reader.cited(&self.viewpoint, cite))?;
        let whole = stored.cite(0..stored.message.text.len());
        ledger.write(|writer| writer.hide(id_hash(&whole.to_string()), whole, Reach::Message))
    }
}
