//! The named signals of each candidate turn.
//!
//! Scores are scaled by the best of their kind for the query, so that one set of weights serves any store and model.

use std::cell::RefCell;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Lists, Scale};
use super::lexical::mean_length;
use crate::chat::Role;
use crate::error::Result;
use crate::index::{NONE, Traits};
use crate::top::Top;

macro_rules! signals {
    ($($(#[$doc:meta])* $name:ident,)+) => {
        #[derive(Debug, Clone, Default)]
        pub(super) struct Signals {
            $($(#[$doc])* pub $name: f32,)+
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
    words, passage, coverage, phrase, words_rank, meaning, meaning_rank, meaning_abs,
    window, window_coverage, wide_window, chat, chat_coverage, chat_words, chat_meaning,
    words_before, meaning_before, words_after, meaning_after, words_2before, meaning_2before, words_2after, meaning_2after,
    question_before, asks_before, asks, user, user_first_person, assistant_wanted, speaker, speaker_first,
    in_period, near_period, period_spoken_of,
    length, short, personal, names_time, time_wanted, names_number, amount_wanted, opening, early, like_best, newest, recency, first_mention, hub, exact, user_asked, whole_phrase,
}

struct Measurer<'a> {
    evidence: &'a Evidence<'a>,
    best_words: f32,
    scale: Option<Scale>,
    meanings: RefCell<FxHashMap<u32, f32>>,
}

impl Measurer<'_> {
    fn words(&self, turn: u32) -> f32 {
        (self.evidence.lexical.turn(turn) / self.best_words).min(1.0)
    }

    /// A turn without a vector is taken to be as near in meaning as it is in words, so that it still competes.
    fn meaning(&self, turn: u32) -> f32 {
        *self.meanings.borrow_mut().entry(turn).or_insert_with(|| {
            let measured = self
                .evidence
                .probe
                .zip(self.scale)
                .and_then(|(probe, scale)| Some(scale.apply(self.evidence.cosine(probe, turn)?)));
            measured.unwrap_or_else(|| self.words(turn))
        })
    }

    fn window(&self, turn: u32, reach: i32) -> Range<u32> {
        let furthest = |side: i32| {
            (0..=reach).rev().find_map(|far| self.evidence.catalog.neighbour(turn, far * side)).unwrap_or(turn)
        };
        furthest(-1)..furthest(1) + 1
    }
}

pub(super) fn measure(evidence: &Evidence<'_>, lists: &Lists, turns: &[u32]) -> Result<Vec<(u32, Signals)>> {
    let Evidence { question, catalog, lexical, timing, .. } = evidence;
    let best = |list: &[(u32, f32)]| list.first().map(|&(_, score)| score);
    let scale = evidence.scale(lists);
    let m =
        Measurer { evidence, best_words: best(&lists.by_words).unwrap_or(1.0), scale, meanings: RefCell::default() };
    let passages: Vec<u32> = turns.iter().map(|&turn| evidence.passage(turn)).collect();
    let phrases = lexical.phrases(&passages)?;
    let chats = lexical.chats();
    let mut of_chat = FxHashMap::<u32, (f32, f32, f32)>::default();
    for &turn in turns {
        let best = of_chat
            .entry(catalog.turn(turn).chat)
            .or_insert_with(|| (0.0, -1.0, lexical.coverage(catalog.chat_of(turn).turns.clone())));
        *best = (best.0.max(m.words(turn)), best.1.max(m.meaning(turn)), best.2);
    }
    let ranks = |list: &[(u32, f32)]| -> FxHashMap<u32, f32> {
        list.iter()
            .map(|&(turn, score)| {
                (turn, (1.0 - (list.partition_point(|other| other.1 > score) as f32).ln_1p() / 101f32.ln()).max(0.0))
            })
            .collect()
    };
    let (words_rank, meaning_rank) = (ranks(&lists.by_words), ranks(&lists.by_meaning));
    let leaders = Top::of(3, turns.iter().zip(0..).map(|(&turn, at)| (at, m.words(turn) + m.meaning(turn))));
    let like = evidence.vectors.probe_of(leaders.iter().map(|&(at, _)| passages[at as usize]));
    let like_scale = evidence.probe.map(|_| Scale::new(&evidence.vectors.background(&like), 1.0));
    let centre =
        evidence.vectors.probe_of((0..catalog.chunks.len() as u32).step_by(catalog.chunks.len().div_ceil(128).max(1)));
    let times = || turns.iter().filter_map(|&turn| catalog.turn(turn).time());
    let (oldest, newest) = (times().min().unwrap_or(0), times().max().unwrap_or(0));
    let mean = mean_length(catalog, catalog.turns.len());
    let mut all = Vec::with_capacity(turns.len());
    for (&turn, passage) in turns.iter().zip(&passages) {
        let own = catalog.turn(turn);
        let has = |flag| f32::from(own.traits.has(flag));
        let beside =
            |offset| catalog.neighbour(turn, offset).map_or((0.0, 0.0), |other| (m.words(other), m.meaning(other)));
        let (before, after, before2, after2) = (beside(-1), beside(1), beside(-2), beside(2));
        let asks_before =
            f32::from(catalog.neighbour(turn, -1).is_some_and(|other| catalog.turn(other).traits.has(Traits::ASKS)));
        let user = f32::from(own.traits.role() == Role::User);
        let recency = own.time().map_or(0.0, |time| (time - oldest) as f32 / (newest - oldest).max(1) as f32);
        let place = turn - catalog.chat_of(turn).turns.start;
        all.push(Signals {
            words: lexical.whole_turn(turn),
            passage: lexical.best_chunk(turn),
            coverage: lexical.coverage(turn..turn + 1),
            phrase: phrases.get(passage).copied().unwrap_or(0.0),
            words_rank: words_rank.get(&turn).copied().unwrap_or(0.0),
            meaning: m.meaning(turn),
            meaning_rank: meaning_rank.get(&turn).copied().unwrap_or(0.0),
            meaning_abs: m.meaning(turn) * scale.map_or(0.5, |s| s.strength),
            window: lexical.window(m.window(turn, 2)),
            window_coverage: lexical.coverage(m.window(turn, 1)),
            wide_window: lexical.window(m.window(turn, 5)),
            chat: chats.get(&own.chat).copied().unwrap_or(0.0),
            chat_coverage: of_chat[&own.chat].2,
            chat_words: of_chat[&own.chat].0,
            chat_meaning: of_chat[&own.chat].1,
            words_before: before.0,
            meaning_before: before.1,
            words_after: after.0,
            meaning_after: after.1,
            words_2before: before2.0,
            meaning_2before: before2.1,
            words_2after: after2.0,
            meaning_2after: after2.1,
            question_before: asks_before * (before.0 + before.1) / 2.0,
            asks_before,
            asks: has(Traits::ASKS),
            user,
            user_first_person: user * f32::from(question.is_first_person && !question.wants_assistant),
            assistant_wanted: (1.0 - user) * f32::from(question.wants_assistant),
            speaker: f32::from(own.speaker != NONE && question.speakers.contains(&own.speaker)),
            speaker_first: f32::from(question.speakers.first() == Some(&own.speaker)),
            in_period: timing.within(catalog, turn),
            near_period: timing.near(catalog, turn),
            period_spoken_of: timing.spoken_of(evidence.keywords, turn),
            length: (own.length as f32 / mean).max(0.01).ln().clamp(-2.0, 2.0),
            short: (own.length as f32).clamp(2.0, 40.0).ln(),
            personal: has(Traits::PERSONAL),
            names_time: has(Traits::NAMES_TIME),
            time_wanted: has(Traits::NAMES_TIME) * f32::from(question.wants_time),
            names_number: has(Traits::NAMES_NUMBER),
            amount_wanted: has(Traits::NAMES_NUMBER) * f32::from(question.wants_amount),
            opening: f32::from(place == 0),
            early: 1.0 / (1.0 + place as f32 / 4.0),
            like_best: like_scale
                .zip(evidence.vectors.cosine(&like, *passage))
                .map_or(m.words(turn), |(scale, cosine)| scale.apply(cosine)),
            newest: recency * f32::from(question.wants_latest),
            recency,
            first_mention: lexical.novelty(turn, &(m.window(turn, 4).start..turn).collect::<Vec<_>>()),
            exact: lexical.coverage(turn..turn + 1).powi(4),
            user_asked: user * f32::from(question.is_asked),
            whole_phrase: phrases.get(passage).copied().unwrap_or(0.0).powi(3),
            hub: evidence.vectors.cosine(&centre, *passage).unwrap_or(0.0),
        });
    }
    let fields: [fn(&mut Signals) -> &mut f32; 5] =
        [|s| &mut s.words, |s| &mut s.passage, |s| &mut s.window, |s| &mut s.wide_window, |s| &mut s.chat];
    for field in fields {
        let best = all.iter_mut().map(|signals| *field(signals)).fold(f32::MIN_POSITIVE, f32::max);
        all.iter_mut().for_each(|signals| *field(signals) /= best);
    }
    Ok(passages.into_iter().zip(all).collect())
}
