//! The named signals of each candidate turn.
//!
//! Scores are scaled by the best of their kind for the query, so that one set of weights serves any store and model.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Lists, Scale};
use crate::error::Result;
use crate::index::{NONE, Traits};
use crate::types::Role;
use crate::util::Top;

/// How many of the best turns stand for "what was found".
const LEADERS: usize = 3;
/// Without vectors, words stand in for meaning at the strength of a fair match.
const USUAL_STRENGTH: f32 = 0.5;

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        #[derive(Debug, Clone, Default)]
        pub(super) struct Signals {
            $($(#[$doc])* $name: f32,)+
        }

        pub(super) const NAMES: &[&str] = &[$(stringify!($name)),+];

        impl Signals {
            pub fn values(&self) -> [f32; NAMES.len()] {
                [$(self.$name),+]
            }
        }
    };
}

signals! {
    /// BM25 of the turn: half of the whole, half of its best chunk.
    words,
    /// The share of the query's neighbouring words that are neighbours in the passage.
    phrase,
    /// The same cubed, which only a near quotation reaches.
    quotation,
    /// The cosine of the turn's nearest chunk.
    meaning,
    /// The same, in step with how well the query's best match stands out.
    sure_meaning,
    /// Words times meaning. A negative weight keeps the same evidence from counting twice.
    overlap,
    /// BM25 of five turns as one text.
    window,
    /// How well the turn before matches, if it asks something.
    question_before,
    words_before,
    words_after,
    meaning_after,
    /// The turn two before, which is mostly the same speaker's.
    words_earlier,
    /// BM25 of the chat as one text.
    chat,
    /// The chat's best turn by words, of the user's own.
    chat_user_words,
    /// The chat's nearest turn to the best few.
    chat_like_best,
    /// The turn opens its chat.
    opening,
    /// The speaker talks of themselves.
    personal,
    /// The user's turn, for a query that is worded as a question.
    user_asked,
    /// The assistant's turn, for a query about what it said.
    assistant_wanted,
    /// The query names the speaker.
    speaker,
    /// The query names the speaker before any other.
    speaker_first,
    /// The turn's length, where people talk with each other and most turns say little.
    spoken_length,
    in_period,
    near_period,
    /// The turn speaks of the period that the query names.
    period_spoken_of,
    /// The turn holds a number, and the query asks how many.
    amount_wanted,
    /// People who type a few words half remember, so one shared word says less than it does in a question. These are 0
    /// for any other query, and correct the signal of the same name.
    typed_words,
    typed_phrase,
    typed_meaning,
    typed_sure_meaning,
    typed_window,
    typed_chat,
    typed_chat_user_words,
    typed_chat_like_best,
    /// `words`, in step with how much of the query the turn holds.
    typed_covering_words,
    /// The square of the share of the query's weight that the turn holds.
    typed_coverage,
    /// The same of its chat.
    typed_chat_coverage,
    /// The `meaning` of the chat's nearest turn.
    typed_chat_meaning,
}

struct Measurer<'a> {
    evidence: &'a Evidence<'a>,
    best_words: f32,
    scale: Option<Scale>,
    meanings: RefCell<FxHashMap<u32, f32>>,
}

/// Each of `turns`, which are in the catalog's order, as its passage and its signals.
pub(super) fn measure(evidence: &Evidence<'_>, lists: &Lists, turns: &[u32]) -> Result<Vec<(u32, Signals)>> {
    let best_words = lists.by_words.first().map_or(1.0, |&(_, score)| score);
    let measurer = Measurer { evidence, best_words, scale: evidence.scale(lists), meanings: RefCell::default() };
    let passages: Vec<u32> = turns.iter().map(|&turn| evidence.passage(turn)).collect();
    let phrases = evidence.lexical.phrases(&passages)?;
    let phrase = |passage| phrases.get(passage).copied().unwrap_or(0.0);
    let mut all: Vec<Signals> =
        turns.iter().zip(&passages).map(|(&turn, passage)| measurer.of_turn(turn, phrase(passage))).collect();
    measurer.add_chats(turns, &measurer.likeness(&passages, &all), &mut all);
    let scaled: [fn(&mut Signals) -> &mut f32; 2] = [|signals| &mut signals.window, |signals| &mut signals.chat];
    for field in scaled {
        let best = all.iter_mut().map(|signals| *field(signals)).fold(f32::MIN_POSITIVE, f32::max);
        all.iter_mut().for_each(|signals| *field(signals) /= best);
    }
    if evidence.question.is_typed {
        measurer.add_typed(turns, &mut all);
    }
    Ok(passages.into_iter().zip(all).collect())
}

impl Measurer<'_> {
    fn words(&self, turn: u32) -> f32 {
        (self.evidence.lexical.turn(turn) / self.best_words).min(1.0)
    }

    /// A turn without a vector is taken to be as near in meaning as it is in words, so that it still competes.
    fn meaning(&self, turn: u32) -> f32 {
        let measured = || Some(self.scale?.apply(self.evidence.cosine(self.evidence.probe?, turn)?));
        *self.meanings.borrow_mut().entry(turn).or_insert_with(|| measured().unwrap_or_else(|| self.words(turn)))
    }

    fn window(&self, turn: u32, reach: i32) -> Range<u32> {
        let furthest = |side: i32| (0..=reach).rev().find_map(|far| self.evidence.catalog.neighbour(turn, far * side));
        furthest(-1).unwrap_or(turn)..furthest(1).unwrap_or(turn) + 1
    }

    fn of_turn(&self, turn: u32, phrase: f32) -> Signals {
        let Evidence { question, catalog, lexical, timing, keywords, .. } = self.evidence;
        let own = catalog.turn(turn);
        let (words, meaning) = (self.words(turn), self.meaning(turn));
        let (before, after) = (catalog.neighbour(turn, -1), catalog.neighbour(turn, 1));
        let asked = before.filter(|&before| catalog.turn(before).traits.has(Traits::ASKS));
        let words_of = |other: Option<u32>| other.map_or(0.0, |other| self.words(other));
        let is_user = own.traits.role() == Role::User;
        Signals {
            words,
            phrase,
            quotation: phrase.powi(3),
            meaning,
            sure_meaning: meaning * self.scale.map_or(USUAL_STRENGTH, |scale| scale.strength),
            overlap: words * meaning,
            window: lexical.window(self.window(turn, 2)),
            question_before: asked.map_or(0.0, |asked| (self.words(asked) + self.meaning(asked)) / 2.0),
            words_before: words_of(before),
            words_after: words_of(after),
            meaning_after: after.map_or(0.0, |after| self.meaning(after)),
            words_earlier: words_of(catalog.neighbour(turn, -2)),
            opening: (catalog.chat_of(turn).turns().start == turn).into(),
            personal: own.traits.has(Traits::PERSONAL).into(),
            user_asked: (is_user && question.is_asked).into(),
            assistant_wanted: (!is_user && question.wants_assistant).into(),
            speaker: question.speakers.contains(&own.speaker).into(),
            speaker_first: (question.speakers.first() == Some(&own.speaker)).into(),
            spoken_length: if own.speaker == NONE { 0.0 } else { (own.length.clamp(2, 60) as f32 / 30.0).ln() },
            in_period: timing.within(catalog, turn),
            near_period: timing.near(catalog, turn),
            period_spoken_of: timing.spoken_of(keywords, turn),
            amount_wanted: (question.wants_amount && own.traits.has(Traits::NAMES_NUMBER)).into(),
            ..Signals::default()
        }
    }

    fn add_typed(&self, turns: &[u32], all: &mut [Signals]) {
        let Evidence { catalog, lexical, .. } = self.evidence;
        let mut all = all.iter_mut();
        for of_chat in turns.chunk_by(|&a, &b| catalog.turn(a).chat == catalog.turn(b).chat) {
            let typed_chat_meaning = of_chat.iter().map(|&turn| self.meaning(turn)).fold(0.0, f32::max);
            let typed_chat_coverage = lexical.coverage(catalog.chat_of(of_chat[0]).turns()).powi(2);
            for (&turn, own) in of_chat.iter().zip(&mut all) {
                let coverage = lexical.coverage(turn..turn + 1);
                *own = Signals {
                    typed_words: own.words,
                    typed_phrase: own.phrase,
                    typed_meaning: own.meaning,
                    typed_sure_meaning: own.sure_meaning,
                    typed_window: own.window,
                    typed_chat: own.chat,
                    typed_chat_user_words: own.chat_user_words,
                    typed_chat_like_best: own.chat_like_best,
                    typed_covering_words: own.words * coverage,
                    typed_coverage: coverage.powi(2),
                    typed_chat_coverage,
                    typed_chat_meaning,
                    ..*own
                };
            }
        }
    }

    /// How near each passage is to the best few.
    fn likeness(&self, passages: &[u32], all: &[Signals]) -> Vec<f32> {
        let Evidence { vectors, probe, .. } = self.evidence;
        let leaders = Top::of(LEADERS, (0..).zip(all.iter().map(|signals| signals.words + signals.meaning)));
        let found = probe.map(|_| vectors.probe_of(leaders.iter().map(|&(place, _)| passages[place as usize])));
        let found = found.map(|found| (Scale::new(&vectors.background(&found), 1.0), found));
        let near =
            |passage| found.as_ref().and_then(|(scale, found)| Some(scale.apply(vectors.cosine(found, passage)?)));
        passages.iter().zip(all).map(|(&passage, signals)| near(passage).unwrap_or(signals.words)).collect()
    }

    fn add_chats(&self, turns: &[u32], likeness: &[f32], all: &mut [Signals]) {
        let Evidence { catalog, lexical, .. } = self.evidence;
        let is_user = |turn: u32| catalog.turn(turn).traits.role() == Role::User;
        let any_user = turns.iter().any(|&turn| is_user(turn));
        let mut start = 0;
        for of_chat in turns.chunk_by(|&a, &b| catalog.turn(a).chat == catalog.turn(b).chat) {
            let members = start..start + of_chat.len();
            start = members.end;
            let own = of_chat.iter().filter(|&&turn| is_user(turn) || !any_user);
            let chat_user_words = own.map(|&turn| self.words(turn)).fold(0.0, f32::max);
            let chat_like_best = likeness[members.clone()].iter().copied().fold(0.0, f32::max);
            let chat = lexical.chat_of(of_chat[0]);
            all[members]
                .iter_mut()
                .for_each(|signals| *signals = Signals { chat, chat_user_words, chat_like_best, ..*signals });
        }
    }
}
