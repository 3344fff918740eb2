//! The signals that are cheap enough to measure for every candidate.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Lists, Scale};
use super::follow::Trail;
use super::signals::{Conditions, Signals};
use crate::error::Result;
use crate::index::{NONE, Traits};
use crate::types::Role;
use crate::util::Top;

/// How many of the best turns stand for "what was found".
const LEADERS: usize = 3;
/// Without vectors, words stand in for meaning at the strength of a fair match.
const USUAL_STRENGTH: f32 = 0.5;
/// A query is as long as any from so many terms on. Korean and Chinese have three times as many.
const LONG_QUERY: f32 = 20.0;
/// The fit has seen few larger chats and turns, so size counts no further.
const LARGEST_CHAT: usize = 64;
const LARGEST_TURN: usize = 16;
/// It has seen few shorter turns with an assistant, and "fix it" must gain nothing by its brevity.
const SHORTEST_TURN: u32 = 16;

pub(super) struct Candidate {
    pub turn: u32,
    /// The chunk that stands for the turn.
    pub passage: u32,
    pub signals: Signals,
    pub score: f32,
}

/// Measures turns against one query.
pub(super) struct Measurer<'a> {
    pub evidence: &'a Evidence<'a>,
    pub scale: Option<Scale>,
    best_words: f32,
    best_coverage: f32,
    meanings: RefCell<FxHashMap<u32, f32>>,
}

impl<'a> Measurer<'a> {
    pub fn new(evidence: &'a Evidence<'a>, lists: &Lists) -> Self {
        Self {
            evidence,
            scale: evidence.scale(lists),
            best_words: lists.by_words.first().map_or(1.0, |&(_, score)| score),
            best_coverage: evidence.best_coverage(lists),
            meanings: RefCell::default(),
        }
    }

    pub fn conditions(&self, has_speaker: bool) -> Conditions {
        let question = self.evidence.question;
        let long_query = if question.is_cjk { 3.0 * LONG_QUERY } else { LONG_QUERY };
        Conditions {
            always: 1.0,
            typed: question.is_typed.into(),
            asked: question.is_asked.into(),
            long: (question.terms.len() as f32 / long_query).min(1.0),
            listing: question.wants_several.into(),
            about_self: question.is_about_self.into(),
            cjk: question.is_cjk.into(),
            sure: self.scale.map_or(USUAL_STRENGTH, |scale| scale.strength),
            covered: self.best_coverage,
            people: has_speaker.into(),
        }
    }

    pub fn words(&self, turn: u32) -> f32 {
        (self.evidence.lexical.turn(turn) / self.best_words).min(1.0)
    }

    /// A turn without a vector is taken to be as near in meaning as it is in words, so that it still competes.
    pub fn meaning(&self, turn: u32) -> f32 {
        let measured = || Some(self.scale?.apply(self.evidence.cosine(self.evidence.probe?, turn)?));
        *self.meanings.borrow_mut().entry(turn).or_insert_with(|| measured().unwrap_or_else(|| self.words(turn)))
    }

    /// Each of `turns`, which are in the catalog's order, with no score yet.
    pub fn candidates(&self, turns: &[u32], trail: &Trail) -> Result<Vec<Candidate>> {
        let passages: Vec<u32> = turns.iter().map(|&turn| self.evidence.passage(turn)).collect();
        let phrases = self.evidence.lexical.phrases(&passages)?;
        let candidate = |(&turn, passage)| {
            let (phrase, (follows, completes)) = (phrases.get(&passage).copied().unwrap_or(0.0), trail.of(turn));
            let signals = Signals { phrase, quotation: phrase.powi(3), follows, completes, ..self.of_turn(turn) };
            Candidate { turn, passage, signals, score: 0.0 }
        };
        let mut all: Vec<Candidate> = turns.iter().zip(passages).map(candidate).collect();
        self.add_likeness(&mut all);
        let chat_of = |candidate: &Candidate| self.evidence.catalog.turn(candidate.turn).chat;
        all.chunk_by_mut(|a, b| chat_of(a) == chat_of(b)).for_each(|of_chat| self.add_chat(of_chat));
        let scaled: [fn(&mut Signals) -> &mut f32; 2] = [|signals| &mut signals.window, |signals| &mut signals.chat];
        for field in scaled {
            let best = all.iter_mut().map(|one| *field(&mut one.signals)).fold(f32::MIN_POSITIVE, f32::max);
            all.iter_mut().for_each(|one| *field(&mut one.signals) /= best);
        }
        let mut meanings: Vec<f32> = all.iter().map(|one| one.signals.meaning).collect();
        meanings.sort_unstable_by(|a, b| b.total_cmp(a));
        for Candidate { signals, .. } in &mut all {
            signals.meaning_rank = -(meanings.partition_point(|&other| other > signals.meaning) as f32).ln_1p();
        }
        Ok(all)
    }

    fn window(&self, turn: u32, reach: i32) -> Range<u32> {
        let furthest = |side: i32| (0..=reach).rev().find_map(|far| self.evidence.catalog.neighbour(turn, far * side));
        furthest(-1).unwrap_or(turn)..furthest(1).unwrap_or(turn) + 1
    }

    fn of_turn(&self, turn: u32) -> Signals {
        let Evidence { question, catalog, lexical, timing, keywords, .. } = self.evidence;
        let own = catalog.turn(turn);
        let (words, meaning) = (self.words(turn), self.meaning(turn));
        let (before, after) = (catalog.neighbour(turn, -1), catalog.neighbour(turn, 1));
        let asked = before.filter(|&before| catalog.turn(before).traits.has(Traits::ASKS));
        let meaning_of = |other: Option<u32>| other.map_or(0.0, |other| self.meaning(other));
        let is_user = own.traits.role() == Role::User;
        let shortest = if own.speaker == NONE { SHORTEST_TURN } else { 2 };
        let length = (own.length.clamp(shortest, 200) as f32 / 30.0).ln();
        Signals {
            words,
            coverage: lexical.coverage(turn..turn + 1).powi(2),
            meaning,
            overlap: words * meaning,
            window: lexical.window(self.window(turn, 2)),
            question_before: asked.map_or(0.0, |asked| (self.words(asked) + self.meaning(asked)) / 2.0),
            reply_meaning: meaning_of(after.filter(|_| is_user)),
            request_meaning: meaning_of(before.filter(|_| question.wants_assistant)),
            turn_size: (own.chunks().len().min(LARGEST_TURN) as f32).ln(),
            length,
            user_length: if is_user { length } else { 0.0 },
            opening: (catalog.part_of(turn).start == turn).into(),
            personal: own.traits.has(Traits::PERSONAL).into(),
            asks: own.traits.has(Traits::ASKS).into(),
            user: is_user.into(),
            assistant_wanted: (!is_user && question.wants_assistant).into(),
            speaker: question.speakers.contains(&own.speaker).into(),
            speaker_first: (question.speakers.first() == Some(&own.speaker)).into(),
            in_period: timing.within(catalog, turn),
            near_period: timing.near(catalog, turn),
            period_spoken_of: timing.spoken_of(keywords, turn),
            amount_wanted: (question.wants_amount && own.traits.has(Traits::NAMES_NUMBER)).into(),
            time_wanted: (question.wants_time && own.traits.has(Traits::NAMES_TIME)).into(),
            ..Signals::default()
        }
    }

    /// Leaves in `chat_like_best` how near each passage itself is to the best few.
    fn add_likeness(&self, all: &mut [Candidate]) {
        let Evidence { vectors, probe, allowed, .. } = self.evidence;
        let leaders = Top::of(LEADERS, all.iter().map(|one| (one.passage, one.signals.words + one.signals.meaning)));
        let found = probe.map(|_| vectors.probe_of(leaders.iter().map(|&(passage, _)| passage)));
        let found = found.map(|found| (Scale::new(&vectors.background(&found, allowed.shelf()), 1.0), found));
        for Candidate { passage, signals, .. } in all {
            let near = found.as_ref().and_then(|(scale, found)| Some(scale.apply(vectors.cosine(found, *passage)?)));
            signals.chat_like_best = near.unwrap_or(signals.words);
        }
    }

    fn add_chat(&self, of_chat: &mut [Candidate]) {
        let Evidence { catalog, lexical, .. } = self.evidence;
        let best = |signal: fn(&Signals) -> f32| of_chat.iter().map(|one| signal(&one.signals)).fold(0.0, f32::max);
        let (chat_meaning, chat_like_best) = (best(|own| own.meaning), best(|own| own.chat_like_best));
        let chat = lexical.chat_of(of_chat[0].turn);
        let chat_size = (catalog.part_of(of_chat[0].turn).len().min(LARGEST_CHAT) as f32).ln();
        let mut earlier_words = 0f32;
        for Candidate { signals, .. } in of_chat {
            let first_mention = (signals.words - earlier_words).max(0.0);
            earlier_words += first_mention;
            *signals = Signals { chat, chat_meaning, chat_like_best, chat_size, first_mention, ..*signals };
        }
    }
}
