//! Memory blocks: whose memory it is, and of what. A sentence goes to the block whose examples it is nearest to.

use std::path::Path;
use std::sync::OnceLock;

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::judge::{Belief, Judge, Language, Verdict};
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
    /// The user wrote them, so they may claim sentences that the judge would leave.
    #[serde(skip)]
    pub are_custom: bool,
    /// By language.
    #[serde(skip)]
    landmarks: [OnceLock<Landmarks>; 2],
}

fn bad(name: &Path, problem: impl ToString) -> Error {
    Error::input(name.display(), problem, "Name `personal`, `coding`, or a file of [[block]] tables")
}

impl Blocks {
    /// The store's own.
    pub const FILE: &str = "blocks.toml";

    /// `personal`, `coding`, or the path of a file.
    pub fn load(name: &Path) -> Result<Self> {
        match SHIPPED.iter().find(|(shipped, _)| name == Path::new(shipped)) {
            Some((_, text)) => Ok(Self { are_custom: false, ..Self::parse(name, text.as_bytes())? }),
            None => Self::parse(name, &std::fs::read(name).map_err(|error| bad(name, error))?),
        }
    }

    /// The user's own, from a file that errors call `name`.
    pub fn parse(name: &Path, contents: &[u8]) -> Result<Self> {
        let blocks: Self = toml::from_slice(contents).map_err(|error| bad(name, error.to_string().trim()))?;
        match blocks.all.iter().find(|block| block.name.trim().is_empty()) {
            Some(_) => Err(bad(name, "a block needs a name")),
            None => Ok(Self { are_custom: true, ..blocks }),
        }
    }

    /// Whether a block of this name comes with ibid.
    pub fn ship(name: &str) -> bool {
        SHIPPED.iter().any(|(_, text)| text.contains(&format!("name = {name:?}")))
    }

    /// Whether a statement's vector decides anything.
    pub fn has_examples(&self) -> bool {
        self.all.iter().any(|block| !block.takes_the_rest)
    }

    /// The block that keeps a statement, if any. Its vector is needed if the blocks have examples.
    pub fn route(
        &self,
        judge: &dyn Judge,
        verdict: &Verdict,
        vector: Option<(Language, &[f32])>,
    ) -> Result<Option<&Block>> {
        let lasts = verdict.belief > Belief::Unlikely;
        let rest = self.all.iter().find(|block| block.takes_the_rest && lasts);
        let Some((language, vector)) = vector else { return Ok(rest) };
        let landmarks = self.landmarks(judge, language)?;
        let cosine = |other: &[f32]| other.iter().zip(vector).map(|(a, b)| a * b).sum::<f32>();
        let nearest = landmarks.iter().map(|(block, other)| (*block, cosine(other))).max_by(|a, b| a.1.total_cmp(&b.1));
        Ok(match nearest.filter(|&(_, cosine)| cosine >= if lasts { BELONGS } else { CLAIMS }) {
            Some((Some(block), _)) => self.all.get(block),
            Some((None, _)) if verdict.about_project && verdict.belief < Belief::Sure => None,
            _ => rest,
        })
    }

    fn landmarks(&self, judge: &dyn Judge, language: Language) -> Result<&Landmarks> {
        let known = &self.landmarks[language as usize];
        if let Some(landmarks) = known.get() {
            return Ok(landmarks);
        }
        let mut marks: Vec<(Option<usize>, &str)> = Vec::new();
        for (place, block) in self.all.iter().enumerate().filter(|(_, block)| !block.takes_the_rest) {
            marks.extend(block.examples.iter().chain([&block.description]).map(|text| (Some(place), text.as_str())));
            marks.extend(block.unlike.iter().map(|text| (None, text.as_str())));
        }
        let (owners, texts): (Vec<_>, Vec<_>) = marks.into_iter().unzip();
        let vectors = judge.embed(language, &texts)?;
        Ok(known.get_or_init(|| owners.into_iter().zip(vectors).collect()))
    }
}
