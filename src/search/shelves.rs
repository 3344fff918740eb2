//! Puts the rankings of chats, documents, mail and events into one list.
//!
//! Each kind is ranked on its own shelf, by its own statistics, so a thousand pages of manuals cannot reorder the
//! chats. A hit's score is then the log of two chances: that the answer is on its shelf, and that it is the best there.

use super::evidence::Evidence;
use super::explain::Signal;
use super::hit::by_words_alone;
use super::learned::{FEEDBACK, OWN_PROJECT};
use super::rank::{Ranked, sort};
use crate::error::Result;
use crate::types::SourceKind;

/// A shelf is judged by the best of so many of its first turns.
const LEADERS: usize = 5;
// Fitted by `benches/kinds.py`.
const MEANING: f32 = 12.7;
const WORDS: f32 = 1.6;
const PHRASE: f32 = 2.1;
const CHAT: f32 = 0.5;
// No set can tell these, so they are set by judgement.
const SIZE: f32 = -0.3;
const SPEAKER: f32 = 4.0;
/// An invoice's number or an error's code has no meaning to go by.
const ALL_WORDS: f32 = 3.0;
const NAMED: f32 = 3.0;
const IN_PERIOD: f32 = 2.0;

/// One kind's turns, best first.
pub(super) struct Shelf<'a> {
    pub kind: SourceKind,
    pub evidence: &'a Evidence<'a>,
    pub turns: Vec<Ranked>,
}

/// `named` is the kind that the query speaks of.
pub(super) fn merged(shelves: Vec<Shelf<'_>>, named: Option<SourceKind>) -> Result<Vec<Ranked>> {
    let typical = shelves.first().map_or(0.0, |first| typical_cosine(first.evidence));
    let mut all = Vec::new();
    for mut shelf in shelves {
        let Some(best) = shelf.turns.first().map(|best| best.score) else { continue };
        let odds: f32 = shelf.turns.iter().map(|turn| (turn.score - best).exp()).sum();
        let mut signals = shelf.fit(typical, named)?;
        signals.push(Signal::new("shelf_rivals", best + odds.ln(), -1.0));
        shelf.turns.iter_mut().for_each(|turn| turn.add(&signals));
        all.append(&mut shelf.turns);
    }
    sort(&mut all);
    Ok(all)
}

/// For a query that names only a time, where no turn fits better than another: the shelves take turns.
pub(super) fn interleaved(shelves: Vec<Shelf<'_>>) -> Vec<Ranked> {
    let mut all = Vec::new();
    for Shelf { kind, turns, .. } in shelves {
        let lead = match kind {
            SourceKind::Event => 0.4,
            SourceKind::Chat => 0.0,
            SourceKind::Mail => -0.8,
            // Its time is only when its file last changed.
            SourceKind::Document => -3.0,
        };
        for (mut turn, better) in turns.into_iter().zip(0u32..) {
            turn.adjust("shelf_turn", lead - (better as f32).ln_1p());
            all.push(turn);
        }
    }
    sort(&mut all);
    all
}

fn typical_cosine(evidence: &Evidence<'_>) -> f32 {
    let background = evidence.probe.map(|probe| evidence.vectors.background(probe, None)).unwrap_or_default();
    super::evidence::median(&background).unwrap_or(0.0).min(0.9)
}

impl Shelf<'_> {
    /// How well it answers the query, by measures that mean the same on every shelf.
    fn fit(&self, typical: f32, named: Option<SourceKind>) -> Result<Vec<Signal>> {
        let Evidence { catalog, lexical, question, allowed, timing, probe, .. } = self.evidence;
        let leaders = &self.turns[..self.turns.len().min(LEADERS)];
        let phrases = lexical.phrases(&leaders.iter().map(|leader| leader.chunk).collect::<Vec<_>>())?;
        let of_leader = |&Ranked { turn, chunk, .. }: &Ranked| {
            let words = lexical.coverage_in_store(turn);
            let cosine = probe.and_then(|probe| self.evidence.cosine(probe, turn));
            let meaning = cosine.map_or(by_words_alone(words), |cosine| (cosine - typical) / (1.0 - typical));
            let in_period = timing.within(catalog, turn).max(timing.in_named_chat(catalog, turn).into());
            [
                Signal::new("shelf_meaning", meaning, MEANING),
                Signal::new("shelf_words", words, WORDS),
                Signal::new("shelf_all_words", (words > 0.99).into(), ALL_WORDS),
                Signal::new("shelf_phrase", phrases.get(&chunk).copied().unwrap_or(0.0) * words, PHRASE),
                Signal::new("shelf_period", in_period * f32::from(self.kind != SourceKind::Document), IN_PERIOD),
                Signal::new("shelf_project", allowed.is_own(turn).into(), OWN_PROJECT),
                Signal::new("shelf_feedback", allowed.votes(turn) as f32, FEEDBACK),
            ]
        };
        let sum = |signals: &[Signal]| signals.iter().map(|signal| signal.effect).sum::<f32>();
        let best = leaders.iter().map(of_leader).max_by(|a, b| sum(a).total_cmp(&sum(b)));
        let is_chat = self.kind == SourceKind::Chat;
        let of_shelf = [
            // The more it holds, the better its best fits by chance.
            Signal::new("shelf_size", (catalog.totals_of(Some(self.kind)).chunks as f32).ln_1p(), SIZE),
            Signal::new("shelf_chat", is_chat.into(), CHAT),
            Signal::new("shelf_speaker", (is_chat && !question.speakers.is_empty()).into(), SPEAKER),
            Signal::new("shelf_named", (named == Some(self.kind)).into(), NAMED),
        ];
        Ok(best.into_iter().flatten().chain(of_shelf).collect())
    }
}
