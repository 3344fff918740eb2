//! Scores the candidates: by the learned weights, or by one of the plain baselines.

use rustc_hash::FxHashMap;

use super::evidence::{Evidence, Lists};
use super::explain::Signal;
use super::learned::{ASIDE, OWN_PROJECT, Scorer};
use super::passages::Passages;
use super::query::Mode;
use super::timing::OTHER_SIDE;
use crate::error::Result;
use crate::index::Traits;
use crate::types::Role;
use crate::util::Top;

/// [`ASIDE`] and [`OWN_PROJECT`] as factors, for the baselines, whose scores have no common scale.
const ASIDE_FACTOR: f32 = 0.7;
const OWN_PROJECT_FACTOR: f32 = 1.4;

/// The constant of reciprocal rank fusion.
const FUSION_OFFSET: f32 = 60.0;

#[derive(Clone)]
pub(super) struct Ranked {
    pub turn: u32,
    /// The passage that stands for the turn.
    pub chunk: u32,
    pub score: f32,
    /// What the score is the sum of. Empty for a baseline.
    pub signals: Vec<Signal>,
}

/// The best candidates, best first, and whether a greater depth would give more.
pub(super) fn rank(
    evidence: &Evidence<'_>,
    lists: &Lists,
    passages: &dyn Passages,
    mode: Mode,
    depth: usize,
    explain: bool,
) -> Result<(Vec<Ranked>, bool)> {
    let mut is_cut = lists.are_cut;
    let mut ranked = match mode {
        Mode::Hybrid => {
            let scorer = Scorer::new(evidence, lists);
            let (best, has_more) = scorer.shortlist(depth, passages)?;
            is_cut |= has_more;
            best.iter().map(|one| Ranked::of(one.turn, one.passage, scorer.effects(one), explain)).collect()
        }
        Mode::Keyword => baseline(evidence, lists.by_words.iter().copied()),
        Mode::Vector => baseline(evidence, lists.by_meaning.iter().copied()),
        Mode::Fusion => {
            let mut fused = FxHashMap::<u32, f32>::default();
            for (&(turn, _), place) in
                [&lists.by_words, &lists.by_meaning].into_iter().flat_map(|list| list.iter().zip(1..))
            {
                *fused.entry(turn).or_default() += 1.0 / (FUSION_OFFSET + place as f32);
            }
            baseline(evidence, fused.into_iter())
        }
    };
    sort(&mut ranked);
    Ok((ranked, is_cut))
}

pub(super) fn sort(ranked: &mut [Ranked]) {
    ranked.sort_by(|a, b| b.score.total_cmp(&a.score).then(a.turn.cmp(&b.turn)));
}

fn baseline(evidence: &Evidence<'_>, scored: impl Iterator<Item = (u32, f32)>) -> Vec<Ranked> {
    let ranked = scored.map(|(turn, score)| {
        let aside = if evidence.catalog.turn(turn).traits.is_aside() { ASIDE_FACTOR } else { 1.0 };
        let own = if evidence.allowed.is_own(turn) { OWN_PROJECT_FACTOR } else { 1.0 };
        Ranked {
            turn,
            chunk: evidence.passage(turn),
            score: score + score.abs() * (aside * own - 1.0),
            signals: Vec::new(),
        }
    });
    ranked.collect()
}

/// For a question that names only a time: that period's most informative turns, spread over its chats.
///
/// Where nothing was said then, the nearest turns in time stand in, and the flag is false.
pub(super) fn digest(evidence: &Evidence<'_>, count: usize, explain: bool) -> (Vec<Ranked>, bool) {
    let Evidence { catalog, timing, allowed, question, .. } = evidence;
    let admitted = || catalog.current_turns().filter(|&turn| allowed.admits(turn));
    let within = |turn| timing.within(catalog, turn).max(timing.in_named_chat(catalog, turn).into());
    // The likeliest reading that has any turns is the one that was meant.
    let likeliest = admitted().map(within).fold(0.0, f32::max);
    let signals = |turn: u32| {
        let own = catalog.turn(turn);
        let wanted_role = if question.wants_assistant { Role::Assistant } else { Role::User };
        [
            Signal::new("near_period", timing.near(catalog, turn).powf(0.1), if likeliest > 0.0 { 0.0 } else { 100.0 }),
            Signal::new("length", (own.length.clamp(1, 60) as f32).ln() / 60f32.ln(), 4.0),
            Signal::new("role", (own.traits.role() == wanted_role).into(), 1.5),
            Signal::new("speaker", question.speakers.contains(&own.speaker).into(), 3.0),
            Signal::new("personal", own.traits.has(Traits::PERSONAL).into(), 0.3),
            Signal::new("opening", (catalog.chat_of(turn).turns().start == turn).into(), 0.3),
            Signal::new("aside", own.traits.is_aside().into(), ASIDE),
            Signal::new("own_project", allowed.is_own(turn).into(), OWN_PROJECT),
        ]
    };
    let of_period =
        admitted().filter(|&turn| within(turn) == likeliest && (likeliest > 0.0 || timing.near(catalog, turn) > 0.0));
    let of_period: Vec<(u32, f32)> =
        of_period.map(|turn| (turn, signals(turn).iter().map(|signal| signal.effect).sum())).collect();
    let mut ranked = Vec::new();
    for of_chat in of_period.chunk_by(|a, b| catalog.turn(a.0).chat == catalog.turn(b.0).chat) {
        for ((turn, _), better) in Top::of(count, of_chat.iter().copied()).into_iter().zip(0u32..) {
            let repeat = Signal::new("same_chat", (better as f32).ln_1p(), -1.0);
            ranked.push(Ranked::of(
                turn,
                catalog.turn(turn).chunks().start,
                signals(turn).into_iter().chain([repeat]),
                explain,
            ));
        }
    }
    sort(&mut ranked);
    (ranked, likeliest > 0.0)
}

/// The same for a calendar: the period's events in their order.
pub(super) fn agenda(evidence: &Evidence<'_>, count: usize, explain: bool) -> (Vec<Ranked>, bool) {
    let Evidence { catalog, timing, allowed, .. } = evidence;
    let admitted = catalog.current_turns().filter(|&turn| allowed.admits(turn));
    let mut events: Vec<(u32, f32)> =
        admitted.map(|turn| (turn, timing.within(catalog, turn))).filter(|&(_, within)| within >= OTHER_SIDE).collect();
    if events.is_empty() {
        return digest(evidence, count, explain);
    }
    events.sort_by(|a, b| b.1.total_cmp(&a.1).then(catalog.turn(a.0).time().cmp(&catalog.turn(b.0).time())));
    let in_place = |((turn, _), earlier): ((u32, f32), u32)| {
        let place = Signal::new("later", (earlier as f32).ln_1p(), -1.0);
        let signals = [Signal::new("in_period", 1.0, 10.0), place];
        Ranked::of(turn, catalog.turn(turn).chunks().start, signals.into_iter(), explain)
    };
    (events.into_iter().take(count).zip(0..).map(in_place).collect(), true)
}

impl Ranked {
    fn of(turn: u32, chunk: u32, all: impl Iterator<Item = Signal>, explain: bool) -> Self {
        let mut ranked = Self { turn, chunk, score: 0.0, signals: Vec::new() };
        for signal in all {
            ranked.score += signal.effect;
            ranked.signals.extend((explain && signal.effect != 0.0).then_some(signal));
        }
        ranked
    }

    /// Adds signals to the score, and records them if the others are recorded.
    pub fn add(&mut self, signals: &[Signal]) {
        self.score += signals.iter().map(|signal| signal.effect).sum::<f32>();
        if !self.signals.is_empty() {
            self.signals.extend(signals.iter().filter(|signal| signal.effect != 0.0).cloned());
        }
    }

    /// Moves the score to `score`, and records why if the other signals are recorded.
    pub fn adjust(&mut self, name: &'static str, score: f32) {
        if !self.signals.is_empty() && score != self.score {
            self.signals.push(Signal::new(name, 1.0, score - self.score));
        }
        self.score = score;
    }
}
