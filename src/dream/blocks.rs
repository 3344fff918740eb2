//! Memory blocks: whose memory it is, and of what. A sentence goes to the block whose examples it is nearest to.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;

use crate::embed::Purpose;
use crate::error::{Error, Result};
use crate::judge::{Judged, Loader};
use crate::types::Block;

const SHIPPED: [(&str, &str); 2] = [
    ("personal", include_str!("../../models/blocks/personal.toml")),
    ("coding", include_str!("../../models/blocks/coding.toml")),
];
/// From this cosine to an example, a lasting sentence belongs to the block.
const BELONGS: f32 = 0.4;
/// From this one, the block keeps even a sentence that says nothing lasting of the user.
const CLAIMS: f32 = 0.5;

/// The vector of each description, example and counter-example, with its block unless it is the last.
type Landmarks = Vec<(Option<usize>, Vec<f32>)>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Blocks {
    #[serde(rename = "block")]
    pub all: Vec<Block>,
    /// By encoder.
    #[serde(skip)]
    landmarks: Mutex<BTreeMap<String, Arc<Landmarks>>>,
}

impl Blocks {
    /// `personal`, `coding`, or the path of a file.
    pub fn load(name: &Path) -> Result<Self> {
        let bad = |problem: String| {
            Error::input(name.display(), problem, "Name `personal`, `coding`, or a file of [[block]] tables")
        };
        let text = match SHIPPED.iter().find(|(shipped, _)| name == Path::new(shipped)) {
            Some((_, text)) => (*text).to_owned(),
            None => std::fs::read_to_string(name).map_err(|error| bad(error.to_string()))?,
        };
        let blocks: Self = toml::from_str(&text).map_err(|error| bad(error.to_string().trim().to_owned()))?;
        match blocks.all.iter().find(|block| block.name.trim().is_empty()) {
            Some(_) => Err(bad("a block needs a name".into())),
            None => Ok(blocks),
        }
    }

    /// Whether any block may claim sentences that the judge would leave.
    pub fn has_examples(&self) -> bool {
        self.all.iter().any(|block| !block.takes_the_rest)
    }

    /// The block that keeps a sentence, if any. `lasts` says that the judge would keep it.
    pub fn route(&self, judged: &Judged, lasts: bool, load: Loader<'_>) -> Result<Option<&Block>> {
        let landmarks = self.landmarks(&judged.encoder, load)?;
        let cosines = landmarks
            .iter()
            .map(|(block, vector)| (*block, vector.iter().zip(&judged.vector).map(|(a, b)| a * b).sum::<f32>()));
        let nearest = cosines
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .filter(|&(_, cosine)| cosine >= if lasts { BELONGS } else { CLAIMS });
        Ok(match nearest {
            Some((Some(block), _)) => self.all.get(block),
            Some((None, _)) if judged.verdict.about_project => None,
            _ => self.all.iter().find(|block| block.takes_the_rest && lasts),
        })
    }

    fn landmarks(&self, encoder: &str, load: Loader<'_>) -> Result<Arc<Landmarks>> {
        // The lock is not held while embedding, which may run another chat's work on this thread.
        let known = || self.landmarks.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(landmarks) = known().get(encoder) {
            return Ok(Arc::clone(landmarks));
        }
        let mut marks: Vec<(Option<usize>, &str)> = Vec::new();
        for (place, block) in self.all.iter().enumerate().filter(|(_, block)| !block.takes_the_rest) {
            marks.extend(block.examples.iter().chain([&block.description]).map(|text| (Some(place), text.as_str())));
            marks.extend(block.unlike.iter().map(|text| (None, text.as_str())));
        }
        let (owners, texts): (Vec<_>, Vec<_>) = marks.into_iter().unzip();
        let vectors = if texts.is_empty() { Vec::new() } else { load(encoder)?.embed(&texts, Purpose::Passage)? };
        let landmarks = Arc::new(owners.into_iter().zip(vectors).collect());
        known().insert(encoder.to_owned(), Arc::clone(&landmarks));
        Ok(landmarks)
    }
}
