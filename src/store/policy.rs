//! What an organisation's policy would take from one store.

use super::{Loss, Store};
use crate::error::Result;
use crate::types::{Origin, Policy, cutoff};

impl Store {
    pub fn preview_policy(&self, policy: Policy) -> Result<Loss> {
        let before = policy.longest_retention.map(|days| cutoff(days.get().into()));
        let mut loss = before.map_or(Ok(Loss::default()), |before| self.loss_before(before))?;
        if !policy.memory_available {
            let records = self.ledger.read(|reader| reader.records())?;
            let going = records.iter().filter(|record| !record.body.withdrawn && record.origin != Origin::Instructions);
            loss.memories = going.count() as u64;
        }
        Ok(loss)
    }
}
