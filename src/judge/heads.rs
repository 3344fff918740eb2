//! The questions that are asked of a sentence, and the weights that answer them for each encoder.

use std::sync::LazyLock;

use super::features;
use super::linear::{Linear, highest};
use super::needs::Facets;
use crate::embed::DEFAULT_MODEL;

static WEIGHTS: [&[u8]; 2] =
    [include_bytes!("../../models/judge-english.bin"), include_bytes!("../../models/judge-multilingual.bin")];
/// Tells one fit from another, for what is stored of its results.
pub(crate) static EDITION: usize = WEIGHTS[0].len() + WEIGHTS[1].len();

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Head {
    Lasting,
    Kind,
    Topic,
    Sensitivity,
    Project,
    Passing,
    Ends,
    /// Which attribute it states, of those that a person has only one of at a time.
    Slot,
    /// Whether it announces words that are not the user's own.
    Frame,
    /// Whether it is for or against its subject.
    Stance,
}

impl Head {
    pub const ALL: [Self; 10] = [
        Self::Lasting,
        Self::Kind,
        Self::Topic,
        Self::Sensitivity,
        Self::Project,
        Self::Passing,
        Self::Ends,
        Self::Slot,
        Self::Frame,
        Self::Stance,
    ];

    /// The classes, as `datasets/memory` names them. `-` is the class of a sentence that has none of the others.
    pub fn classes(self) -> std::str::Split<'static, char> {
        match self {
            Self::Lasting => "- lasting",
            Self::Kind => "profile preference instruction fact plan",
            Self::Topic => {
                "identity family pets home work projects learning food travel hobbies media fitness money health \
                 technology style beliefs general"
            }
            Self::Sensitivity => "- sensitive forbidden",
            Self::Project => "- project",
            Self::Passing => "- passing",
            Self::Ends => "- ends",
            Self::Slot => "- name age residence job diet partner boss vehicle phone computer length",
            Self::Frame => "- quotes roleplay",
            Self::Stance => "- likes dislikes",
        }
        .split(' ')
    }
}

/// All that was fitted for one encoder.
#[derive(Default)]
pub(super) struct Heads {
    /// In the order of [`Head::ALL`].
    pub sentence: Vec<Linear>,
    /// One class, whose weight for a term says how common the term is, from 0 to 1.
    pub commonness: Linear,
    pub relation: Linear,
    pub facets: Linear,
    /// See [`Needs`](super::Needs).
    pub reply: Linear,
    pub detail: Linear,
}

impl Heads {
    pub fn of(encoder: &str) -> &'static Self {
        static ENGLISH: LazyLock<Heads> = LazyLock::new(|| Heads::built_in(WEIGHTS[0]));
        static MULTILINGUAL: LazyLock<Heads> = LazyLock::new(|| Heads::built_in(WEIGHTS[1]));
        if encoder == DEFAULT_MODEL { &ENGLISH } else { &MULTILINGUAL }
    }

    fn built_in(mut bytes: &'static [u8]) -> Self {
        let mut next = || Linear::read(&mut bytes).expect("the built-in weights are whole");
        Self {
            sentence: Head::ALL.iter().map(|_| next()).collect(),
            commonness: next(),
            relation: next(),
            facets: next(),
            reply: next(),
            detail: next(),
        }
    }

    pub fn facets_of(&self, statement: &str, vector: &[f32]) -> Facets {
        Facets(self.facets.predict(&features::subject(statement, vector, false)))
    }

    pub fn read(&self, sentence: &str, vector: &[f32]) -> Chances {
        let features = features::of(sentence, vector);
        Chances(self.sentence.iter().map(|head| head.predict(&features)).collect())
    }

    /// 1 for a term that the training sentences lack, such as most names, and near 0 for the likes of "really".
    pub fn rarity(&self, term: u32) -> f32 {
        1.0 - self.commonness.weights(term).sum::<f32>()
    }
}

/// Every head's probabilities for one sentence.
#[derive(Clone)]
pub(super) struct Chances(pub Vec<Vec<f32>>);

impl Chances {
    pub fn chances(&self, head: Head) -> &[f32] {
        &self.0[head as usize]
    }

    /// The probability of any class but `-`.
    pub fn any(&self, head: Head) -> f32 {
        1.0 - self.chances(head)[0]
    }

    pub fn best(&self, head: Head) -> &'static str {
        head.classes().nth(highest(self.chances(head))).unwrap_or_default()
    }
}
