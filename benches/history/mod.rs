//! A history of any size, made from a few real texts without embedding all of it.
//!
//! Each message joins halves of two texts, and its vector is the sum of theirs. Queries get the real model.

use std::collections::HashMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use ibid::jiff::Timestamp;
use ibid::{Embedder, Ibid, ImportOptions, Message, Purpose, Result, Role, load_embedder};

const TO_A_CHAT: usize = 20;
/// Chats go round so many projects.
const PROJECTS: usize = 200;

pub struct History {
    pub model: Arc<dyn Embedder>,
    pub texts: Vec<String>,
    vectors: Vec<Vec<f32>>,
    /// The two seeds of each text.
    parts: HashMap<String, [usize; 2]>,
}

impl History {
    pub fn new(seeds: &[&str], messages: usize) -> Result<Arc<Self>> {
        let (model, mut random) = (load_embedder("all-MiniLM-L6-v2")?, fastrand::Rng::with_seed(1));
        let words: Vec<Vec<&str>> = seeds.iter().map(|seed| seed.split_whitespace().collect()).collect();
        let (mut texts, mut parts) = (Vec::new(), HashMap::new());
        for number in 0..messages {
            let [first, second] = [number % seeds.len(), random.usize(..seeds.len())];
            let halves = [&words[first][..words[first].len() / 2], &words[second][words[second].len() / 2..]];
            texts.push(halves.concat().join(" "));
            parts.insert(texts[number].clone(), [first, second]);
        }
        Ok(Arc::new(Self { vectors: model.embed(seeds, Purpose::Passage)?, model, texts, parts }))
    }

    /// Of unit length.
    pub fn vector(&self, text: &str) -> Option<Vec<f32>> {
        let [first, second] = self.parts.get(text)?.map(|seed| &self.vectors[seed]);
        let sum: Vec<f32> = first.iter().zip(second).map(|(a, b)| a + b).collect();
        let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
        Some(sum.iter().map(|value| value / length).collect())
    }

    pub fn project(number: usize) -> String {
        format!("p{}", number / TO_A_CHAT % PROJECTS)
    }

    /// The first so many messages, as JSON Lines.
    pub fn export(&self, messages: usize) -> Vec<u8> {
        let mut lines = Vec::new();
        for (number, text) in self.texts.iter().enumerate().take(messages) {
            let (chat, role) = ((number / TO_A_CHAT).to_string(), [Role::User, Role::Assistant][number % 2]);
            let mut message = Message::new(chat, number.to_string(), role, text);
            message.time = Timestamp::from_second(1_600_000_000 + 120 * number as i64).ok();
            message.project = Some(Self::project(number));
            lines.extend(serde_json::to_string(&message).expect("a message is JSON").bytes().chain([b'\n']));
        }
        lines
    }

    pub fn import(self: &Arc<Self>, export: Vec<u8>, home: &Path) -> Result<Ibid> {
        let ibid = Ibid::options().home(home).embedder(Arc::clone(self) as _).open()?;
        ibid.import_from("history", Cursor::new(export), &ImportOptions::default())?;
        Ok(ibid)
    }
}

impl Embedder for History {
    fn name(&self) -> &str {
        self.model.name()
    }

    fn dimensions(&self) -> usize {
        self.model.dimensions()
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> Result<Vec<Vec<f32>>> {
        let generated = |text| self.vector(text).filter(|_| purpose == Purpose::Passage);
        let one = |text| generated(text).map_or_else(|| Ok(self.model.embed(&[text], purpose)?.remove(0)), Ok);
        texts.iter().copied().map(one).collect()
    }
}
