//! A second round: the names that the best turns add to the query lead to other turns.
//!
//! "Where does my cousin work?" finds "my cousin is Mina", and then "Mina joined the port authority".

use rustc_hash::{FxHashMap, FxHashSet};

use super::evidence::{Evidence, Lists};
use super::first_look::Measurer;
use super::lexical::idf;
use super::passages::Passages;
use crate::error::Result;
use crate::text::tokens::{Shape, tokenize};
use crate::util::Top;

/// The leaders are the best by words and meaning together, among so many of each list.
const CONTENDERS: usize = 10;
const LEADERS: usize = 3;
/// How quickly a leader's say falls with its distance from the first. One with less than the least is not followed.
const STEEPNESS: f32 = 4.0;
const LEAST_SAY: f32 = 0.15;
/// Each name costs a look-up, and a long turn names too much for any one name to be the link.
const LONGEST_LEADER: u32 = 80;
/// A name is rare if at most one chunk in so many holds it, within these bounds.
const RARE: (usize, usize, usize) = (33, 8, 256);
/// So many of the turns that are found join the candidates.
const MOST_FOUND: usize = 12;

/// For each turn that the names lead to, its `follows` and `completes`.
#[derive(Default)]
pub(super) struct Trail(FxHashMap<u32, (f32, f32)>);

impl Trail {
    pub fn new(measurer: &Measurer<'_>, lists: &Lists, passages: &dyn Passages) -> Result<Self> {
        let (evidence, mut trail) = (measurer.evidence, Self::default());
        if evidence.question.is_typed {
            return Ok(trail);
        }
        let contenders = [&lists.by_words, &lists.by_meaning].into_iter().flat_map(|list| list.iter().take(CONTENDERS));
        let contenders: FxHashSet<u32> = contenders.map(|&(turn, _)| turn).collect();
        let scored = contenders.into_iter().map(|turn| (turn, measurer.words(turn) + measurer.meaning(turn)));
        let leaders = Top::of(LEADERS, scored);
        let odds = |score: f32| (STEEPNESS * (score - leaders[0].1)).exp();
        let all: f32 = leaders.iter().map(|&(_, score)| odds(score)).sum();
        let mut says: Vec<(u32, f32)> = leaders.iter().map(|&(leader, score)| (leader, odds(score) / all)).collect();
        says.retain(|&(leader, say)| say >= LEAST_SAY && evidence.catalog.turn(leader).length <= LONGEST_LEADER);
        let texts = passages.texts(&Vec::from_iter(says.iter().map(|&(leader, _)| evidence.passage(leader))))?;
        for ((leader, say), text) in says.into_iter().zip(texts) {
            trail.follow(evidence, leader, &text, say)?;
        }
        Ok(trail)
    }

    fn follow(&mut self, evidence: &Evidence<'_>, leader: u32, text: &str, say: f32) -> Result<()> {
        let Evidence { keywords, catalog, lexical, allowed, question, .. } = evidence;
        let (chunks, mut postings) = (catalog.totals_of(allowed.shelf()).chunks, Vec::new());
        let most_holders = (chunks / RARE.0).clamp(RARE.1, RARE.2);
        let (mut shared, mut squares) = (FxHashMap::<u32, f32>::default(), 0.0);
        for name in names(text).iter().filter(|name| question.terms.iter().all(|term| term.text != **name)) {
            if (2..=most_holders).contains(&(keywords.frequency(name)? as usize)) {
                keywords.postings(name, &mut postings)?;
                postings.retain(|posting| allowed.is_on_shelf(posting.place.turn));
                let weight = idf(postings.len(), chunks);
                squares += weight * weight;
                for of_turn in postings.chunk_by(|a, b| a.place.turn == b.place.turn) {
                    *shared.entry(of_turn[0].place.turn).or_default() += weight;
                }
            }
        }
        for (turn, weight) in shared.into_iter().filter(|&(turn, _)| turn != leader && allowed.admits(turn)) {
            // A cosine of sorts, damped where either side has few terms, and scaled so that a shared name is near 1.
            let sizes = (catalog.turn(turn).length as f32 + 20.0).sqrt() * (f32::sqrt(squares) + 8.0);
            let (follows, found) = (10.0 * say * weight / sizes, self.0.entry(turn).or_default());
            *found = (found.0 + follows, found.1 + 4.0 * follows * lexical.coverage_beyond(turn, leader));
        }
        Ok(())
    }

    pub fn best(&self) -> impl Iterator<Item = u32> {
        let scored = self.0.iter().map(|(&turn, (follows, completes))| (turn, follows + completes));
        Top::of(MOST_FOUND, scored).into_iter().map(|(turn, _)| turn)
    }

    pub fn of(&self, turn: u32) -> (f32, f32) {
        self.0.get(&turn).copied().unwrap_or_default()
    }
}

/// The terms that may be names: capitalised words that open no sentence, and any pair of CJK characters.
fn names(text: &str) -> Vec<String> {
    let mut names = Vec::new();
    tokenize(text, |token| {
        let (before, word) = text.split_at(token.bytes.start);
        let is_within_sentence = before.trim_end_matches(' ').ends_with(|c: char| c.is_alphanumeric() || c == ',');
        let is_name = token.shape == Shape::Word && word.starts_with(char::is_uppercase) && is_within_sentence;
        if is_name || token.shape == Shape::Pair {
            names.push(token.term.to_owned());
        }
    });
    names.sort_unstable();
    names.dedup();
    names
}
