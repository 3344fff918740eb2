//! Scores turns by the fitted weights: a first look at every candidate, and a second at the best.

use super::evidence::{Evidence, Lists};
use super::explain::Signal;
use super::first_look::{Candidate, Measurer};
use super::follow::Trail;
use super::passages::Passages;
use super::second_look;
use super::strength::Strength;
use super::weights::Weights;
use crate::error::Result;
use crate::index::NONE;
use crate::types::Role;

// No evaluation set has branches, projects, feedback or "our last chat", so these weights are set by judgement.
pub(super) const ASIDE: f32 = -3.0;
pub(super) const OWN_PROJECT: f32 = 2.5;
pub(super) const FEEDBACK: f32 = 1.5;
const NAMED_CHAT: f32 = 3.5;
/// The sets mostly mark the user's turn even for "what did you recommend?", where a person wants the reply.
const REPLY_WANTED: f32 = 2.5;
/// Where the words of a question match nothing, its date is all there is to go by.
const DATE_ALONE: f32 = 8.0;

pub(super) struct Scorer<'a> {
    measurer: Measurer<'a>,
    lists: &'a Lists,
    /// For turns without a speaker, and with one.
    weights: [Weights; 2],
    is_date_alone: bool,
}

impl<'a> Scorer<'a> {
    pub fn new(evidence: &'a Evidence<'a>, lists: &'a Lists) -> Self {
        let measurer = Measurer::new(evidence, lists);
        let weights = [false, true].map(|has_speaker| Weights::new(measurer.conditions(has_speaker)));
        let is_date_alone = !evidence.timing.is_empty() && Strength::of(evidence, lists) == Strength::Barren;
        Self { measurer, lists, weights, is_date_alone }
    }

    /// The best `depth` candidates of the first look with all their signals, and whether there were more.
    pub fn shortlist(&self, depth: usize, passages: &dyn Passages) -> Result<(Vec<Candidate>, bool)> {
        let trail = Trail::new(&self.measurer, self.lists, passages)?;
        let turns = self.measurer.evidence.candidates(self.lists, depth, trail.best());
        let mut best = self.measurer.candidates(&turns, &trail)?;
        best.iter_mut().for_each(|one| one.score = self.effects(one).map(|signal| signal.effect).sum());
        best.sort_unstable_by(|a, b| b.score.total_cmp(&a.score).then(a.turn.cmp(&b.turn)));
        best.truncate(depth);
        second_look::measure(&self.measurer, &mut best, passages)?;
        Ok((best, turns.len() > depth))
    }

    pub fn weights(&self, turn: u32) -> &Weights {
        &self.weights[usize::from(self.measurer.evidence.catalog.turn(turn).speaker != NONE)]
    }

    /// What the candidate's score is the sum of.
    pub fn effects(&self, &Candidate { turn, ref signals, .. }: &Candidate) -> impl Iterator<Item = Signal> {
        let Evidence { catalog, timing, allowed, question, .. } = self.measurer.evidence;
        let (traits, named_chat) = (catalog.turn(turn).traits, f32::from(timing.in_named_chat(catalog, turn)));
        let is_wanted_reply = question.wants_assistant && traits.role() == Role::Assistant;
        let judged = [
            Signal::new("aside", traits.is_aside().into(), ASIDE),
            Signal::new("own_project", allowed.is_own(turn).into(), OWN_PROJECT),
            Signal::new("feedback", allowed.votes(turn) as f32, FEEDBACK),
            Signal::new("reply_wanted", is_wanted_reply.into(), REPLY_WANTED),
            Signal::new("named_chat", named_chat, NAMED_CHAT),
            Signal::new("date_alone", f32::from(self.is_date_alone) * signals.in_period.max(named_chat), DATE_ALONE),
        ];
        self.weights(turn).effects(signals).chain(judged)
    }
}
