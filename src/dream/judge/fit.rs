//! Fits the weights in `models/` on `datasets/memory`, and prints cross-validated figures.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::examples::{self, Group, Sentence};
use super::heads::{Head, Heads};
use super::linear::{Features, Linear, dot, highest};
use super::relate::{Side, compare, terms};
use super::{Loader, Relation, features};
use crate::embed::{DEFAULT_MODEL, MULTILINGUAL_MODEL, Purpose};

const FOLDS: usize = 5;
const EPOCHS: usize = 24;
const FIRST_STEP: f32 = 0.1;
/// The L2 penalty on the summed loss.
const PENALTY: f32 = 1.3;
/// A feature whose weights are all smaller is dropped, to keep the files small.
const SMALLEST_WEIGHT: f32 = 0.05;
/// Each newer statement is also paired with this many of the nearest statements on other subjects.
const STRANGERS: usize = 4;
/// Every statement is paired with this many at random too, since in use most neighbours are that far off.
const PASSERS_BY: usize = 4;

#[derive(Clone, Copy)]
struct Example<'a> {
    features: &'a Features,
    class: usize,
    language: &'a str,
    fold: usize,
}

#[test]
#[ignore = "rewrites models/judge-*.bin"]
fn fit_the_judge() {
    fit_all(Path::new(env!("CARGO_MANIFEST_DIR")), &crate::load_embedder, true);
}

pub(crate) fn fit_all(root: &Path, load: Loader, validate: bool) {
    for (name, encoder, languages) in
        [("english", DEFAULT_MODEL, &["en"][..]), ("multilingual", MULTILINGUAL_MODEL, &["en", "ko", "zh"])]
    {
        println!("{name}");
        let (folder, embedder) = (root.join("datasets/memory"), load(encoder).unwrap());
        let embed = |texts: &[&str]| embedder.embed(texts, Purpose::Passage).unwrap();
        let in_language =
            |&language| examples::sentences(&folder, language).into_iter().map(move |one| (language, one));
        let mut sentences: Vec<_> = languages.iter().flat_map(in_language).collect();
        let mut heads = fit_sentences(&sentences, &embed, validate);

        let groups: Vec<_> =
            languages.iter().map(|&language| (language, examples::groups(&folder, language))).collect();
        // In use the sentence heads meet new text, so the relation must learn from their guesses and not their recall.
        let statements = groups.iter().flat_map(|(_, groups)| groups).flat_map(Group::statements);
        let paired: BTreeSet<&str> = statements.collect();
        sentences.retain(|(_, sentence)| !paired.contains(sentence.text.as_str()));
        let unknowing = fit_sentences(&sentences, &embed, false);
        let pairs: Vec<_> =
            groups.iter().map(|(language, groups)| (*language, pairs(groups, &unknowing, &embed))).collect();
        let examples: Vec<_> = (pairs.iter())
            .flat_map(|(language, pairs)| {
                pairs.iter().map(|(features, relation, group)| Example {
                    features,
                    class: *relation as usize,
                    language,
                    fold: group % FOLDS,
                })
            })
            .collect();
        heads.relation = fit(&examples, 3);
        if validate {
            cross_validate("Relation", &examples, &["-", "repeats", "replaces"]);
        }

        let mut bytes = Vec::new();
        heads.sentence.iter().chain([&heads.commonness, &heads.relation]).for_each(|linear| linear.write(&mut bytes));
        std::fs::write(root.join(format!("models/judge-{name}.bin")), bytes).unwrap();
    }
}

type Embed<'a> = &'a dyn Fn(&[&str]) -> Vec<Vec<f32>>;

fn fit_sentences(sentences: &[(&str, Sentence)], embed: Embed, validate: bool) -> Heads {
    let texts: Vec<&str> = sentences.iter().map(|(_, sentence)| sentence.text.as_str()).collect();
    let features: Vec<_> = texts.iter().zip(embed(&texts)).map(|(text, vector)| features::of(text, &vector)).collect();
    let fit_head = |head: Head| {
        let examples: Vec<_> = (sentences.iter().zip(&features).enumerate())
            .filter_map(|(at, ((language, sentence), features))| {
                Some(Example { features, class: sentence.classes[head as usize]?, language, fold: at % FOLDS })
            })
            .collect();
        let classes: Vec<_> = head.classes().collect();
        if validate {
            cross_validate(&format!("{head:?}"), &examples, &classes);
        }
        fit(&examples, classes.len())
    };
    Heads { sentence: Head::ALL.map(fit_head).into(), commonness: commonness(sentences), relation: Linear::default() }
}

/// A term is common when it is frequent, and more so when it turns up under many topics.
fn commonness(sentences: &[(&str, Sentence)]) -> Linear {
    let mut uses: BTreeMap<u32, (f32, BTreeSet<Option<usize>>)> = BTreeMap::new();
    for (_, sentence) in sentences {
        for term in terms(&sentence.text) {
            let (count, topics) = uses.entry(term).or_default();
            *count += 1.0;
            topics.insert(sentence.classes[Head::Topic as usize]);
        }
    }
    uses.retain(|_, (count, _)| *count >= 2.0);
    let sparse = uses.values().map(|(count, topics)| (count.ln() / 8.0 + (topics.len() as f32).ln() / 4.5).min(1.0));
    Linear { bias: vec![0.0], dense: Vec::new(), sparse: sparse.collect(), keys: uses.into_keys().collect() }
}

/// Each pair's features, relation and group.
fn pairs(groups: &[Group], heads: &Heads, embed: Embed) -> Vec<(Features, Relation, usize)> {
    let newer = || groups.iter().enumerate().flat_map(|(at, group)| group.newer.iter().map(move |newer| (at, newer)));
    let texts: Vec<&str> =
        groups.iter().map(|group| &*group.older).chain(newer().map(|(_, (_, text))| &**text)).collect();
    let vectors = embed(&texts);
    let sides: Vec<_> =
        texts.iter().zip(&vectors).map(|(text, vector)| Side::new(text, vector, heads.read(text, vector))).collect();
    let mut pairs = Vec::new();
    for (at, (group, (relation, _))) in (groups.len()..).zip(newer()) {
        pairs.push((compare(&sides[at], &sides[group], heads), *relation, group));
        if *relation != Relation::Unrelated {
            let mut others: Vec<_> = (0..groups.len())
                .filter(|&other| groups[other].subject != groups[group].subject)
                .map(|other| (dot(&vectors[at], &vectors[other]), other))
                .collect();
            others.sort_by(|a, b| b.0.total_cmp(&a.0));
            let strangers = others.iter().take(STRANGERS);
            pairs.extend(
                strangers.map(|&(_, other)| (compare(&sides[at], &sides[other], heads), Relation::Unrelated, group)),
            );
        }
    }
    let mut random = fastrand::Rng::with_seed(1);
    for (at, group) in (0..groups.len()).chain(newer().map(|(group, _)| group)).enumerate() {
        let drawn = std::iter::repeat_with(|| random.usize(..groups.len()));
        let others = drawn.filter(|&other| groups[other].subject != groups[group].subject).take(PASSERS_BY);
        pairs.extend(others.map(|other| (compare(&sides[at], &sides[other], heads), Relation::Unrelated, group)));
    }
    pairs
}

/// Stochastic gradient descent from a fixed seed. A rare class counts for more, by the fourth root of its rarity.
fn fit(examples: &[Example], classes: usize) -> Linear {
    let mut keys: Vec<u32> =
        examples.iter().flat_map(|example| &example.features.sparse).map(|&(key, _)| key).collect();
    keys.sort_unstable();
    let keys: Vec<u32> = keys.chunk_by(|a, b| a == b).filter(|run| run.len() >= 2).map(|run| run[0]).collect();
    let known = |&(key, value): &(u32, f32)| Some((keys.binary_search(&key).ok()?, value));
    let rows: Vec<Vec<_>> =
        examples.iter().map(|example| example.features.sparse.iter().filter_map(known).collect()).collect();
    let mut counts = vec![0.0_f32; classes];
    examples.iter().for_each(|example| counts[example.class] += 1.0);
    let most = counts[highest(&counts)];

    let width = examples[0].features.dense.len();
    let (dense, sparse) = (vec![0.0; classes * width], vec![0.0; classes * keys.len()]);
    let mut model = Linear { bias: vec![0.0; classes], dense, keys, sparse };
    let (mut order, mut random) = (Vec::from_iter(0..examples.len()), fastrand::Rng::with_seed(1));
    for epoch in 0..EPOCHS {
        let step = FIRST_STEP * (1.0 - epoch as f32 / EPOCHS as f32);
        random.shuffle(&mut order);
        for &at in &order {
            let Example { features, class: truth, .. } = examples[at];
            let chances = model.predict_rows(&features.dense, rows[at].iter().copied());
            for (class, chance) in chances.into_iter().enumerate() {
                let error = f32::from(u8::from(class == truth)) - chance;
                if error.abs() < 1e-3 {
                    continue;
                }
                let push = step * error * (most / counts[truth]).powf(0.25);
                model.bias[class] += push * 0.3;
                model.dense[class * width..]
                    .iter_mut()
                    .zip(&features.dense)
                    .for_each(|(weight, x)| *weight += push * x);
                rows[at].iter().for_each(|&(row, value)| model.sparse[row * classes + class] += push * value);
            }
        }
        model.dense.iter_mut().chain(&mut model.sparse).for_each(|weight| *weight *= 1.0 - step * PENALTY);
    }
    let rows = model.keys.iter().zip(model.sparse.chunks(classes));
    let kept: Vec<_> = rows.filter(|(_, row)| row.iter().any(|weight| weight.abs() >= SMALLEST_WEIGHT)).collect();
    let (keys, sparse) =
        (kept.iter().map(|(key, _)| **key).collect(), kept.iter().flat_map(|(_, row)| *row).copied().collect());
    Linear { keys, sparse, ..model }
}

/// Prints accuracy for each language, with the precision and recall of the classes other than `-`.
fn cross_validate(name: &str, examples: &[Example], classes: &[&str]) {
    let mut outcomes: BTreeMap<&str, Vec<(usize, usize)>> = BTreeMap::new();
    for fold in 0..FOLDS {
        let (held, rest): (Vec<Example>, Vec<Example>) = examples.iter().partition(|example| example.fold == fold);
        let model = fit(&rest, classes.len());
        for example in held {
            let guess = highest(&model.predict(example.features));
            outcomes.entry(example.language).or_default().push((example.class, guess));
        }
    }
    for (language, outcomes) in outcomes {
        let count = |test: fn(&&(usize, usize)) -> bool| outcomes.iter().filter(test).count() as f32;
        let accuracy = count(|(truth, guess)| truth == guess) / outcomes.len() as f32;
        print!("  {name:12} {language} n={:<5} accuracy {accuracy:.2}", outcomes.len());
        if classes[0] == "-" {
            let found = count(|(truth, guess)| truth == guess && *truth > 0);
            print!(
                " precision {:.2} recall {:.2}",
                found / count(|(_, guess)| *guess > 0),
                found / count(|(truth, _)| *truth > 0)
            );
        }
        println!();
    }
}
