//! The regressions that say whether a memory or a passage bears on a request. Each history is imported and dreamed
//! over, so they are fitted on the signs that a recall really gets.

use std::path::Path;

use super::examples::{Corpus, Line, Person};
use crate::error::{AtPath, Error, Result};
use crate::judge::needs::linear::chance;
use crate::memory::rank::MEMORY_SIGNS;
use crate::memory::rank::weights::{MEMORY_BEARS_FROM, PASSAGE_BEARS_FROM, Weights};
use crate::recall::{PASSAGE_SIGNS, Recaller};
use crate::{DreamOptions, Ibid, Message, Role};

/// Each history is also asked so many general questions, on which nothing in it bears.
const GENERAL_QUESTIONS: usize = 8;
const STEPS: usize = 1500;
const PENALTY: f32 = 0.3;

/// For memories and for passages: each item's signs, and whether it answers its question.
#[derive(Default)]
struct Examples {
    items: [Vec<(Vec<f32>, bool)>; 2],
    questions: usize,
}

/// Writes `recall.json` into `models`, from the histories in `data`. Returns figures on those same histories.
pub fn recall(data: &Path, models: &Path) -> Result<String> {
    let (mut all, mut figures) = (Vec::new(), String::new());
    for languages in [&["en"][..], &["ko", "zh"]] {
        let mut examples = Examples::default();
        for language in languages {
            let Corpus { needs, people, .. } = Corpus::read(data, language)?;
            let general: Vec<&str> =
                needs.iter().filter(|need| need.asks && need.facets == [0]).map(|need| &*need.text).collect();
            let mut general = general.iter().copied().cycle();
            people.iter().try_for_each(|person| examples.add(person, general.by_ref().take(GENERAL_QUESTIONS)))?;
        }
        let [memory, passage] = [(0, &MEMORY_SIGNS[..]), (1, &PASSAGE_SIGNS[..])].map(|(sort, names)| {
            let (items, weights) = (&examples.items[sort], descend(&examples.items[sort], names.len()));
            let taken: Vec<bool> = items
                .iter()
                .filter(|(signs, _)| predicted(&weights, signs) >= [MEMORY_BEARS_FROM, PASSAGE_BEARS_FROM][sort])
                .map(|item| item.1)
                .collect();
            let found = taken.iter().filter(|answers| **answers).count() as f32
                / items.iter().filter(|item| item.1).count() as f32;
            let (sort, each) = (["memories", "passages"][sort], taken.len() as f32 / examples.questions as f32);
            figures +=
                &format!("{languages:?} {sort}: {each:.1} for a question, with {found:.2} of those that answer it\n");
            names
                .iter()
                .zip(weights)
                .map(|(name, weight)| (name.to_string(), (weight * 100.0).round() / 100.0))
                .collect()
        });
        all.push(Weights { memory, passage });
    }
    let (path, json) =
        (models.join("recall.json"), serde_json::to_string(&all).map_err(|error| Error::Storage(error.to_string()))?);
    std::fs::write(&path, json.replace("],", "],\n") + "\n").at(&path)?;
    Ok(figures)
}

impl Examples {
    fn add<'q>(&mut self, person: &'q Person, general: impl Iterator<Item = &'q str>) -> Result<()> {
        let home = tempfile::tempdir().at(&std::env::temp_dir())?;
        let message = |(number, line): (usize, &Line)| {
            let time =
                format!("{}T12:00:00Z", line.chat.split(' ').next().unwrap_or_default()).parse().unwrap_or_default();
            Message::new(
                &line.chat,
                number.to_string(),
                if line.is_reply { Role::Assistant } else { Role::User },
                &line.text,
            )
            .at(time)
        };
        let messages: Vec<Message> = person.lines.iter().enumerate().map(message).collect();
        let last = messages.iter().filter_map(|message| message.time).max().unwrap_or_default();
        let ibid = Ibid::open(home.path())?.at(last.to_zoned_datetime(jiff::tz::TimeZone::UTC));
        let lines: String = messages.iter().flat_map(serde_json::to_string).map(|line| line + "\n").collect();
        ibid.import_from("history", lines.as_bytes(), &Default::default())?;
        ibid.dream(&DreamOptions::default())?;
        let key = |message_id: &str| {
            message_id.parse().ok().and_then(|number: usize| person.lines.get(number)).map(|line| &line.key)
        };
        let probes = person.probes.iter().map(|probe| (probe.text.as_str(), &probe.gold[..], &probe.stale[..]));
        for (question, gold, stale) in probes.chain(general.map(|text| (text, &[][..], &[][..]))) {
            let weighed = Recaller { memories: ibid.in_sight() }.weigh(question, 1, true, &Default::default())?;
            let (usable, is_among) =
                (weighed.loaded.usable(), |keys: &[String], id: &str| key(id).is_some_and(|key| keys.contains(key)));
            // What once answered it bears on it too, and is neither right nor wrong to give.
            for found in &weighed.ranked {
                let cites =
                    |keys| usable[found.place].memory.evidence.iter().any(|quote| is_among(keys, &quote.message_id));
                self.items[0].extend((!cites(stale)).then(|| (found.signs.to_vec(), cites(gold))));
            }
            for (rank, hit) in
                weighed.found.hits.iter().enumerate().filter(|(_, hit)| !is_among(stale, &hit.message.message_id))
            {
                self.items[1].push((weighed.passages().signs(rank).to_vec(), is_among(gold, &hit.message.message_id)));
            }
            self.questions += 1;
        }
        Ok(())
    }
}

fn predicted(weights: &[f32], signs: &[f32]) -> f32 {
    chance(weights.iter().zip(signs).map(|(weight, sign)| weight * sign).sum())
}

/// Logistic regression, by gradient descent with momentum.
fn descend(items: &[(Vec<f32>, bool)], width: usize) -> Vec<f32> {
    let (mut weights, mut speeds) = (vec![0.0; width], vec![0.0; width]);
    for _ in 0..STEPS {
        let mut slopes: Vec<f32> = weights.iter().map(|weight| PENALTY * weight).collect();
        for (signs, answers) in items {
            let error = predicted(&weights, signs) - f32::from(*answers);
            slopes.iter_mut().zip(signs).for_each(|(slope, sign)| *slope += error * sign);
        }
        for ((weight, speed), slope) in weights.iter_mut().zip(&mut speeds).zip(slopes) {
            *speed = 0.97 * *speed - 4.0 * slope / items.len() as f32;
            *weight += *speed;
        }
    }
    weights
}
