//! Small classifiers that judge a user's sentences: what lasts, what is sensitive, and what replaces what.
//!
//! Each is a softmax regression over a sentence's embedding, its words and a few cues. `docs/classifiers.md` has the
//! method, and `fit` derives the weights in `models/` from `datasets/memory/`.

mod clauses;
pub(crate) mod commands;
mod cues;
mod extract;
mod features;
#[cfg(test)]
mod fit;
mod heads;
mod left_open;
mod linear;
mod needs;
mod relate;
mod split;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::extract::{Found, extract, own_words};
pub(crate) use self::heads::EDITION;
use self::heads::{Chances, Head, Heads};
pub(crate) use self::left_open::left_open;
pub(crate) use self::needs::{Facets, Needs};
pub(crate) use self::relate::{Relation, Statement, relate};
pub(crate) use self::split::sentences;
use crate::embed::{DEFAULT_MODEL, Embedder, MULTILINGUAL_MODEL, Purpose};
use crate::text::{is_cjk, language};
use crate::types::MemoryKind;
use crate::{Error, Result};

/// A sentence is worth keeping from this [`Verdict::lasting`] up.
pub(crate) const KEEP_FROM: f32 = 0.4;
/// From this probability that one statement replaces another, a pack does not give both as current.
pub(crate) const DOUBT_FROM: f32 = 0.15;
/// Lower than a half, since saving a sensitive fact does more harm than missing an ordinary one.
const SENSITIVE_FROM: f32 = 0.35;
/// Few people type this much about themselves, so a longer message is likely to hold pasted text.
const TYPED_BYTES: usize = 2500;

/// Gives the model of that name.
pub(crate) type Loader<'a> = &'a (dyn Fn(&str) -> Result<Arc<dyn Embedder>> + Sync);

pub(crate) struct Input<'a> {
    pub sentence: &'a str,
    /// The whole message that the sentence is from.
    pub message: &'a str,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Sensitivity {
    Ordinary,
    /// Health, ethnicity, religion, politics and sexuality. Diets and plain tastes are ordinary.
    Sensitive,
    /// Government ids, account numbers, criminal record and immigration status.
    Forbidden,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Verdict {
    /// The probability that the sentence is worth keeping.
    pub lasting: f32,
    pub kind: MemoryKind,
    /// A short heading. A question or request has one too.
    pub topic: String,
    pub sensitivity: Sensitivity,
    /// It speaks of the work or code at hand, and not of the person.
    pub about_project: bool,
    /// A state that ends with the period that it names: "I'm in Berlin this week".
    pub passing: bool,
    /// It corrects or withdraws something, even if it adds nothing lasting itself.
    pub ends_something: bool,
}

#[derive(Debug, Clone)]
pub(crate) struct Judged {
    pub verdict: Verdict,
    /// The name of the model that gave the vector.
    pub encoder: String,
    pub vector: Vec<f32>,
}

/// The small model for English, so that an English user never downloads the large one.
pub(crate) fn encoder_for(text: &str) -> &'static str {
    // Korean or Chinese around long English names is still Korean or Chinese.
    let wide = text.chars().filter(|&c| is_cjk(c)).count();
    let mixed = wide >= 4 && wide * 8 >= text.len() - wide * 3;
    if mixed || language::is_non_english(text) { MULTILINGUAL_MODEL } else { DEFAULT_MODEL }
}

/// Judges each input, and loads only the models that their languages need.
pub(crate) fn judge(inputs: &[Input], load: Loader) -> Result<Vec<Judged>> {
    Ok(read(inputs, load)?.into_iter().map(|(judged, _)| judged).collect())
}

/// [`judge`], for a sentence whose vector from [`encoder_for`] is at hand.
pub(crate) fn judge_vector(input: &Input, vector: &[f32]) -> Verdict {
    verdict(input, &Heads::of(encoder_for(input.sentence)).read(input.sentence, vector))
}

/// [`judge`], with the probabilities behind each verdict.
fn read(inputs: &[Input], load: Loader) -> Result<Vec<(Judged, Chances)>> {
    let encoders: Vec<_> = inputs.iter().map(|input| encoder_for(input.sentence)).collect();
    let mut all = Vec::with_capacity(inputs.len());
    for encoder in [DEFAULT_MODEL, MULTILINGUAL_MODEL] {
        let places: Vec<usize> = (0..inputs.len()).filter(|&at| encoders[at] == encoder).collect();
        if places.is_empty() {
            continue;
        }
        let texts: Vec<&str> = places.iter().map(|&at| inputs[at].sentence).collect();
        let vectors = load(encoder)?.embed(&texts, Purpose::Passage)?;
        if vectors.len() != texts.len() {
            return Err(Error::model(encoder, "it did not give one vector for each text", crate::advice::DIAGNOSE));
        }
        for (at, vector) in places.into_iter().zip(vectors) {
            let reading = Heads::of(encoder).read(inputs[at].sentence, &vector);
            let judged = Judged { verdict: verdict(&inputs[at], &reading), encoder: encoder.to_owned(), vector };
            all.push((at, (judged, reading)));
        }
    }
    all.sort_by_key(|(at, _)| *at);
    Ok(all.into_iter().map(|(_, read)| read).collect())
}

fn verdict(input: &Input, reading: &Chances) -> Verdict {
    let sensitivity = match reading.chances(Head::Sensitivity) {
        [ordinary, ..] if 1.0 - ordinary < SENSITIVE_FROM => Sensitivity::Ordinary,
        [_, sensitive, forbidden] if forbidden > sensitive => Sensitivity::Forbidden,
        _ => Sensitivity::Sensitive,
    };
    let lasting = reading.any(Head::Lasting);
    let only_asks = cues::asks(input.sentence)
        && !cues::Words::new(input.sentence).has(cues::FIRST_PERSON)
        && matches!(reading.best(Head::Kind), "profile" | "fact");
    Verdict {
        lasting: if only_asks || input.message.len() > TYPED_BYTES { lasting.powi(3) } else { lasting },
        kind: reading.best(Head::Kind).into(),
        topic: reading.best(Head::Topic).to_owned(),
        sensitivity,
        about_project: reading.any(Head::Project) >= 0.5,
        passing: reading.any(Head::Passing) >= 0.5,
        ends_something: reading.any(Head::Ends) >= 0.5,
    }
}
