//! From a question to cited passages.

mod allowed;
mod hit;
mod lexical;
mod phrase;
mod query;
mod terms;

use rustc_hash::{FxHashMap, FxHashSet};

use self::allowed::Allowed;
pub use self::hit::{Answer, Hit, Results};
use self::lexical::Lexical;
use self::phrase::Phrase;
pub use self::query::{By, Filter, Mode, Query};
use crate::error::Result;
use crate::index::{Probe, Snapshot};
use crate::ledger::{Reader, Viewpoint};
use crate::top::Top;

const DEPTH: usize = 100;
const FUSION_OFFSET: f32 = 60.0;

pub(crate) fn search(
    ledger: &Reader<'_>,
    from: &Viewpoint,
    snapshot: &Snapshot,
    query: &Query,
    probe: Option<&Probe>,
) -> Result<Vec<Hit>> {
    let (keywords, catalog) = (&*snapshot.keywords, &snapshot.keywords.catalog);
    let terms = terms::terms(&query.text);
    let allowed = Allowed::new(ledger, from, keywords, &query.filter, &Phrase::all(&query.text)?)?;
    let lexical = Lexical::new(keywords, &terms)?;
    let depth = DEPTH.max(query.limit.saturating_mul(4));
    let mut lists = Vec::new();
    if query.mode != Mode::Vector || probe.is_none() {
        let matching = lexical.matching.iter().filter(|&&turn| allowed.admits(turn));
        let best_chunk =
            |turn| Top::of(1, catalog.turn(turn).chunks.clone().map(|chunk| (chunk, lexical.chunk(chunk))))[0].0;
        let best = Top::of(depth, matching.map(|&turn| (turn, lexical.turn(turn))));
        lists.push(best.into_iter().map(|(turn, score)| (best_chunk(turn), score)).collect());
    }
    if let Some(probe) = probe {
        lists.push(snapshot.vectors.nearest(probe, depth, |chunk| allowed.admits_chunk(catalog, chunk)));
    }
    let mut fused = FxHashMap::<u32, f32>::default();
    for list in &lists {
        for (rank, &(chunk, score)) in list.iter().enumerate() {
            *fused.entry(chunk).or_default() += match query.mode {
                Mode::Fusion => 1.0 / (FUSION_OFFSET + rank as f32),
                _ => score / list[0].1,
            };
        }
    }
    let (mut hits, mut seen) = (Vec::new(), FxHashSet::default());
    for (chunk, score) in Top::of(fused.len(), fused) {
        let turn = catalog.chunk(chunk).turn;
        if hits.len() < query.limit
            && seen.insert(if query.by == By::Chat { catalog.turn(turn).chat } else { turn })
            && let Some(found) = ledger.chunk(from, catalog.chunk(chunk).id)?
        {
            hits.push(Hit::new(ledger, from, found, score, &terms)?);
        }
    }
    Ok(hits)
}
