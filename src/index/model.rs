//! Which model the vectors should come from.

use crate::embed::{DEFAULT_MODEL, MULTILINGUAL_MODEL, Models};
use crate::error::Result;
use crate::ledger::{ModelChoice, Reader};

const LEAST_NON_ENGLISH: i64 = 5;

/// The user's choice, or else the default for the store's languages. A multilingual store never moves back.
pub(crate) fn wanted_model(reader: &Reader<'_>, models: &Models) -> Result<ModelChoice> {
    if let Some(requested) = &models.requested {
        return Ok(ModelChoice { name: requested.name().to_owned(), by_user: true });
    }
    match reader.model()? {
        Some(chosen) if chosen.by_user => return Ok(chosen),
        Some(default) if default.name != DEFAULT_MODEL => {
            return Ok(ModelChoice { name: MULTILINGUAL_MODEL.to_owned(), ..default });
        }
        _ => {}
    }
    let (non_english, all) = reader.non_english_share()?;
    let multilingual = non_english >= LEAST_NON_ENGLISH && non_english * 10 > all;
    Ok(ModelChoice { name: if multilingual { MULTILINGUAL_MODEL } else { DEFAULT_MODEL }.to_owned(), by_user: false })
}
