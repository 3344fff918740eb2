//! A model with a low-rank adapter, which gives a classifier the states of stretches of tokens.

use super::bert::{Bert, Sequence};
use crate::{Error, Result};

pub(crate) struct Tuned {
    bert: Bert,
    marks: (u32, u32),
}

impl Tuned {
    pub(super) fn new(bert: Bert) -> Result<Self> {
        Ok(Self { marks: bert.marks()?, bert })
    }

    /// The text's ids with no special tokens added, cut off at the model's limit.
    pub fn tokens(&self, text: &str) -> Result<Vec<u32>> {
        self.bert.bare_tokens(text)
    }

    /// The token that opens a sequence, and the one that separates and ends its parts.
    pub fn marks(&self) -> (u32, u32) {
        self.marks
    }

    /// For each sequence of ids, the mean of the final token states over each of its ranges. The means are not
    /// normalised, and an empty range gives zeros.
    pub fn pool(&self, inputs: &[Sequence]) -> Result<Vec<Vec<Vec<f32>>>> {
        let has_roles = inputs.first().is_some_and(|first| !first.roles.is_empty());
        for Sequence { ids, ranges, roles } in inputs {
            let (length, positions) = (ids.len(), self.bert.positions());
            if length > positions {
                return Err(Error::Invalid(format!("{length} tokens are more than the model's {positions} positions")));
            }
            if roles.len() != if has_roles { length } else { 0 } {
                return Err(Error::Invalid("either every token has a role, or none".into()));
            }
            if let Some(range) = ranges.iter().find(|&range| ids.get(range.clone()).is_none()) {
                return Err(Error::Invalid(format!("{range:?} is not a range of {length} tokens")));
            }
        }
        self.bert.pool(inputs)
    }
}
