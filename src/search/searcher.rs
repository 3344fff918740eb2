//! Runs a search on indexes and a ledger that agree.

use super::{Query, Results, Search};
use crate::embed::Models;
use crate::error::Result;
use crate::index::{Indexes, Probe};
use crate::ledger::{Ledger, Viewpoint};
use crate::util::engage;

/// All that a search uses of a store.
#[derive(Clone, Copy)]
pub(crate) struct Searcher<'a> {
    pub ledger: &'a Ledger,
    pub indexes: &'a Indexes,
    pub models: &'a Models,
}

impl Searcher<'_> {
    pub fn search(&self, from: &Viewpoint, query: &Query) -> Result<Results> {
        self.searching(from, query, |search| search.results(query))
    }

    /// Runs `work` on a snapshot and a view of the ledger that agree.
    pub fn searching<T>(&self, from: &Viewpoint, query: &Query, work: impl Fn(Search<'_>) -> Result<T>) -> Result<T> {
        super::check_length(&query.text)?;
        self.indexes.healing(self.ledger, || self.on_agreeing_views(from, &work))
    }

    fn on_agreeing_views<T>(&self, from: &Viewpoint, work: impl Fn(Search<'_>) -> Result<T>) -> Result<T> {
        // The last snapshot mostly still holds, which spares a transaction.
        let mut last = self.indexes.last();
        loop {
            let is_fresh = last.is_none();
            let snapshot = last.take().map_or_else(|| self.indexes.snapshot(self.ledger), Ok)?;
            let _helper = engage();
            let answer = self.ledger.read(|ledger| {
                let (now, then) = (ledger.heads()?, snapshot.heads);
                // A restore or a change of model came in between. An empty snapshot holds no row to misread.
                let is_of_the_past =
                    then.text.seq > 0 && (now.text.epoch, now.vectors.epoch) != (then.text.epoch, then.vectors.epoch);
                if is_of_the_past || (!is_fresh && now != then) {
                    return Ok(None);
                }
                self.indexes.follow(&ledger.settings()?);
                let model = ledger.model()?.filter(|_| !snapshot.vectors.is_empty());
                let embed = |text: &str| {
                    let Some(model) = &model else { return Ok(None) };
                    Ok(Some(Probe::new(&self.models.embed_query(&model.name, text)?)))
                };
                let embedder = || self.models.embedder(&model.as_ref()?.name).ok();
                work(Search { ledger, from, snapshot: &snapshot, embed: &embed, embedder: &embedder }).map(Some)
            })?;
            if let Some(answer) = answer {
                return Ok(answer);
            }
        }
    }
}
