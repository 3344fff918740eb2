//! The judge that ibid ships: each language's encoder, with an adapter and a head for each of two tasks.

use std::sync::{Arc, LazyLock, OnceLock};

use half::f16;
use safetensors::SafeTensors;

use super::needs::linear::dense_scores;
use super::{Judge, Language, Relation, Verdict, Window, change, reading};
use crate::embed::{self, Models, Purpose, Sequence, Tuned, embed_checked};
use crate::error::Result;

/// By language.
static READING: [&[u8]; 2] = [
    include_bytes!("../../models/reading-english.safetensors"),
    include_bytes!("../../models/reading-multilingual.safetensors"),
];
static REREADING: &[u8] = include_bytes!("../../models/rereading-english.safetensors");
static CHANGE: [&[u8]; 2] = [
    include_bytes!("../../models/change-english.safetensors"),
    include_bytes!("../../models/change-multilingual.safetensors"),
];
static WORDING: [&[u8]; 2] = [
    include_bytes!("../../models/wording-english.safetensors"),
    include_bytes!("../../models/wording-multilingual.safetensors"),
];
const WHOLE: &str = "the built-in weights are whole";

pub(crate) struct TunedJudge {
    models: Arc<Models>,
    reading: [OnceLock<Task>; 2],
    rereading: OnceLock<Task>,
    change: [OnceLock<Task>; 2],
}

/// An adapted encoder, and a head of one hidden layer.
pub(super) struct Task {
    pub encoder: Arc<Tuned>,
    /// The weights and the bias of each layer.
    head: [[Vec<f32>; 2]; 2],
}

impl TunedJudge {
    pub fn new(models: Arc<Models>) -> Self {
        Self { models, reading: Default::default(), rereading: OnceLock::new(), change: Default::default() }
    }

    fn task<'a>(&self, slot: &'a OnceLock<Task>, file: &'static [u8], language: Language) -> Result<&'a Task> {
        if let Some(task) = slot.get() {
            return Ok(task);
        }
        // The service reports a download, and does not try a failed one again at once.
        self.models.embedder(language.model())?;
        let encoder = embed::load_tuned(language.model(), file, &*self.models.observer)?;
        let tensors = SafeTensors::deserialize(file).expect(WHOLE);
        let floats = |name: String| {
            let halves = tensors.tensor(&name).expect(WHOLE).data().as_chunks().0;
            halves.iter().map(|&two| f16::from_le_bytes(two).to_f32()).collect()
        };
        let head =
            ["hidden", "output"].map(|layer| ["weight", "bias"].map(|part| floats(format!("head.{layer}.{part}"))));
        Ok(slot.get_or_init(|| Task { encoder, head }))
    }
}

impl Task {
    /// The mean state of each range of each input, scaled to a mean square of one.
    pub fn pooled(&self, inputs: &[Sequence]) -> Result<Vec<Vec<Vec<f32>>>> {
        let mut pooled = self.encoder.pool(inputs)?;
        pooled.iter_mut().flatten().for_each(|mean| scale(mean));
        Ok(pooled)
    }

    pub fn scores(&self, features: &[f32]) -> Vec<f32> {
        let [[hidden, hidden_bias], [output, output_bias]] = &self.head;
        let active: Vec<f32> = dense_scores(hidden_bias, hidden, features).into_iter().map(|x| x.max(0.0)).collect();
        dense_scores(output_bias, output, &active)
    }
}

/// To a mean square of one.
pub(super) fn scale(state: &mut [f32]) {
    let size = (state.iter().map(|x| x * x).sum::<f32>() / state.len() as f32).sqrt().max(f32::EPSILON);
    state.iter_mut().for_each(|x| *x /= size);
}

impl Judge for TunedJudge {
    fn version(&self) -> u32 {
        static VERSION: LazyLock<u32> = LazyLock::new(|| {
            let version =
                |file: &&[u8]| SafeTensors::read_metadata(file).ok()?.1.metadata().as_ref()?.get("version").cloned();
            let versions: Option<String> =
                READING.iter().chain(&WORDING).chain(&CHANGE).chain([&REREADING]).map(version).collect();
            crc32fast::hash(versions.expect(WHOLE).as_bytes())
        });
        *VERSION
    }

    fn read(&self, language: Language, windows: &[&Window<'_>]) -> Result<Vec<Vec<Verdict>>> {
        let wording =
            SafeTensors::deserialize(WORDING[language as usize]).and_then(|file| file.tensor("weights")).expect(WHOLE);
        let first = self.task(&self.reading[language as usize], READING[language as usize], language)?;
        let second = || self.task(&self.rereading, REREADING, Language::English);
        reading::read(
            first,
            second,
            |texts| self.embed(language, texts),
            wording.data().as_chunks().0,
            language,
            windows,
        )
    }

    fn compare(&self, language: Language, pairs: &[(&str, &str)]) -> Result<Vec<Relation>> {
        change::compare(self.task(&self.change[language as usize], CHANGE[language as usize], language)?, pairs)
    }

    fn embed(&self, language: Language, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        embed_checked(&*self.models.embedder(language.model())?, texts, Purpose::Passage)
    }
}
