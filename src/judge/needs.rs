//! What a request needs to know of the user, and what a statement tells, as chances over one list of facets.
//!
//! "What should I cook?" shares no word with "I'm coeliac", and little meaning. Both concern the facet `diet`.

use super::heads::Heads;
use super::linear::highest;
use super::{encoder_for, features};

/// As `datasets/memory` names them. `none` is for a request that needs nothing personal.
#[cfg(test)]
pub(super) const FACETS: &str = "none name age origin education residence dwelling lease household appliances garden \
    partner children parents relatives friends colleagues pet petcare job career workhours project business stack \
    codestyle apps study diet taste alcohol coffee cooking health sizes sleep exercise gear clothing grooming hobby \
    reading watching music games fandom temperament trip travelstyle transport vehicle phone computer budget shopping \
    finance routine deadline occasion providers goal values answerstyle draftstyle units";

/// So that a faint trace of a facet that no statement has counts for little.
const LEAST_SHARE: f32 = 0.007;

/// A statement's chance of each facet.
#[derive(Clone, Default)]
pub(crate) struct Facets(pub(super) Vec<f32>);

impl Facets {
    /// The vector is from [`encoder_for`].
    pub fn of(statement: &str, vector: &[f32]) -> Self {
        Heads::of(encoder_for(statement)).facets_of(statement, vector)
    }

    /// A byte for each. They hold square roots, which keep small chances apart.
    pub fn code(&self) -> Vec<u8> {
        self.0.iter().map(|chance| (chance.sqrt() * 255.0).round() as u8).collect()
    }

    /// What share of some statements, given by their codes, is of each facet.
    pub fn shares<'a>(codes: impl ExactSizeIterator<Item = &'a [u8]>) -> Vec<f32> {
        let (count, mut shares) = (codes.len() as f32, Vec::new());
        for code in codes {
            shares.resize(shares.len().max(code.len()), LEAST_SHARE);
            shares.iter_mut().zip(code).for_each(|(share, &root)| *share += chance(root) / count);
        }
        shares
    }
}

fn chance(root: u8) -> f32 {
    (f32::from(root) / 255.0).powi(2)
}

pub(crate) struct Needs {
    facets: Vec<f32>,
    /// The probability that it asks for something that the assistant once said.
    pub reply: f32,
    /// The probability that it asks for a stored detail, and is not a task that a taste bears on.
    pub detail: f32,
}

impl Needs {
    /// The vector is from [`encoder_for`].
    pub fn of(request: &str, vector: &[f32]) -> Self {
        let (heads, form) = (Heads::of(encoder_for(request)), features::of(request, vector));
        Self {
            facets: heads.facets.predict(&features::subject(request, vector, true)),
            reply: heads.reply.predict(&form)[1],
            detail: heads.detail.predict(&form)[1],
        }
    }

    /// It more likely needs nothing personal than any one facet.
    pub fn is_general(&self) -> bool {
        highest(&self.facets) == 0
    }

    /// The probability that it needs the facet of the statement with this [`Facets::code`], and how many times likelier
    /// that makes the statement than the usual one among those with these [`Facets::shares`].
    pub fn met_by(&self, code: &[u8], shares: &[f32]) -> (f32, f32) {
        let both = self.facets.iter().zip(code).map(|(needed, &root)| needed * chance(root));
        both.zip(shares).skip(1).fold((0.0, 0.0), |(sum, lift), (both, share)| (sum + both, lift + both / share))
    }
}
