//! Which hits bear on a request. A search always has a best hit, and a pack need not.

use crate::judge::needs::Needs;
use crate::judge::needs::linear::chance;
use crate::memory::rank::weights::{PASSAGE_BEARS_FROM, Weights};
use crate::search::{Hit, Results};
use crate::text::cues::Words;
use crate::text::words::is_stop_word;
use crate::types::Role;

pub(crate) const PASSAGE_SIGNS: [&str; 14] = [
    "bias",
    "cosine",
    "cosine for a detail",
    "words",
    "words for a detail",
    "rank",
    "behind the best",
    "assistant's",
    "assistant's for a reply",
    "user's for a reply",
    "detail",
    "general",
    "about the user",
    "weak",
];
/// A question about the past gets so many of the best hits, however they look, unless nothing matches well.
const LEADING: usize = 3;
/// These hold most of the request or mean nearly the same, in a text of any length.
const PLAINLY_CLOSE: (f32, f32) = (0.75, 0.55);

/// Without a shared word, the best hit of a small store is no nearer than this by chance.
const LEAST_COSINE: f32 = 0.25;

/// Among a thousand pages some hold any few words, so a document must be near in meaning too: the best hit this near,
/// and any other that near.
const DOCUMENT_FROM: [f32; 2] = [0.42, 0.55];
/// Or it holds most of the request's words, and is among so many of the best.
const DOCUMENTS_BY_WORDS: usize = 5;
/// These keep a chat going and name no subject, though a manual may have a section on each.
const CHATTER: &str =
    "again continue done go good great hello help hi next ok okay please retry stop sure thank thanks try works yes";

pub(crate) struct Passages<'a> {
    pub found: &'a Results,
    pub request: &'a Words,
    pub needs: Option<&'a Needs>,
}

impl Passages<'_> {
    pub fn signs(&self, rank: usize) -> [f32; PASSAGE_SIGNS.len()] {
        let (hit, best) = (&self.found.hits[rank], &self.found.hits[0]);
        let (detail, general, reply) =
            self.needs.map_or((0.5, 0.0, 0.0), |needs| (needs.detail, needs.general(), needs.reply));
        let (cosine, is_reply) = (hit.closeness(), f32::from(matches!(hit.message.role, Role::Assistant | Role::Tool)));
        [
            1.0,
            cosine,
            cosine * detail,
            hit.coverage,
            hit.coverage * detail,
            1.0 / (1.0 + rank as f32 / 3.0),
            (best.score - hit.score).min(8.0) / 4.0,
            is_reply,
            is_reply * reply,
            (1.0 - is_reply) * reply,
            detail,
            general,
            f32::from(self.request.speaks_of_self()),
            f32::from(self.found.is_barren),
        ]
    }

    /// The best first.
    pub fn bearing(&self, weights: &Weights) -> Vec<Hit> {
        let found = self.found;
        let asks_of_past = self.needs.is_none_or(|needs| needs.detail >= 0.5 && needs.general() < 0.5)
            && self.request.speaks_of_self();
        let bears = |&(rank, hit): &(usize, &Hit)| {
            (!found.is_barren
                && (found.is_of_time_alone || (rank < LEADING && (asks_of_past || found.names_time_or_speaker))))
                || hit.coverage >= PLAINLY_CLOSE.0
                || hit.closeness() >= PLAINLY_CLOSE.1
                || (chance(weights.of_passage(&self.signs(rank))) >= PASSAGE_BEARS_FROM
                    && (hit.coverage > 0.0
                        || (hit.closeness() >= LEAST_COSINE && (!found.is_barren || self.request.speaks_of_self()))))
        };
        let telling: Vec<&str> = self.request.iter().filter(|word| !is_stop_word(word)).collect();
        let is_chatter = telling.iter().all(|word| CHATTER.split(' ').any(|known| known == *word));
        let is_near_enough = |&(rank, hit): &(usize, &Hit)| {
            // A code or a name alone has no meaning to go by.
            let is_on_topic = hit.closeness() >= LEAST_COSINE || telling.len() == 1;
            let has_the_words = hit.coverage >= PLAINLY_CLOSE.0 && is_on_topic && rank < DOCUMENTS_BY_WORDS;
            let is_near = hit.closeness() >= DOCUMENT_FROM[usize::from(rank > 0)];
            hit.message.file.is_none() || (!is_chatter && (is_near || has_the_words))
        };
        found.hits.iter().enumerate().filter(bears).filter(is_near_enough).map(|(_, hit)| hit.clone()).collect()
    }
}
