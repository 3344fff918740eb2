//! Fits the weights in `models/` on `datasets/memory`, and prints cross-validated figures.

mod descent;
mod examples;
mod relations;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use self::descent::{Example, FOLDS, Weights, cross_validate, fit};
use self::examples::{Corpus, Group, Need, Sentence};
use super::extract::worth_reading;
use super::features;
use super::heads::{Head, Heads};
use super::linear::highest;
use super::needs::FACETS;
use super::relate::terms;
use crate::embed::{DEFAULT_MODEL, Embedder, MULTILINGUAL_MODEL, Purpose};

#[test]
#[ignore = "rewrites models/judge-*.bin"]
fn fit_the_judge() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (name, model, languages) in
        [("english", DEFAULT_MODEL, &["en"][..]), ("multilingual", MULTILINGUAL_MODEL, &["en", "ko", "zh"])]
    {
        println!("{name}");
        let encoder = Encoder { model: crate::load_embedder(model).unwrap(), known: RefCell::default() };
        let corpora: Vec<_> = languages.iter().map(|one| Corpus::read(&root.join("datasets/memory"), one)).collect();
        let bytes: Vec<u8> = fit_all(&corpora, &encoder).iter().flat_map(Weights::bytes).collect();
        std::fs::write(root.join(format!("models/judge-{name}.bin")), bytes).unwrap();
    }
}

struct Encoder {
    model: Arc<dyn Embedder>,
    known: RefCell<HashMap<String, Vec<f32>>>,
}

impl Encoder {
    fn embed(&self, texts: &[&str]) -> Vec<Vec<f32>> {
        let mut known = self.known.borrow_mut();
        let new: Vec<&str> = texts.iter().copied().filter(|text| !known.contains_key(*text)).collect();
        known.extend(new.iter().map(|&text| text.to_owned()).zip(self.model.embed(&new, Purpose::Passage).unwrap()));
        texts.iter().map(|&text| known[text].clone()).collect()
    }

    /// A label for a whole message is taken to be that of the piece most likely to last.
    fn likeliest_piece<'a>(&self, message: &'a str, heads: &Heads) -> Option<&'a str> {
        let pieces = pieces(message);
        let lasting = |(piece, vector): (&&str, Vec<f32>)| heads.read(piece, &vector).any(Head::Lasting);
        let chances: Vec<f32> = pieces.iter().zip(self.embed(&pieces)).map(lasting).collect();
        pieces.get(highest(&chances)).copied()
    }
}

fn pieces(message: &str) -> Vec<&str> {
    worth_reading(message).map(|bytes| &message[bytes]).collect()
}

/// Every text of one kind, with its language.
fn all<'a, T>(corpora: &'a [Corpus], kind: impl Fn(&'a Corpus) -> &'a [T]) -> Vec<(&'a str, &'a T)> {
    corpora.iter().flat_map(|corpus| kind(corpus).iter().map(|one| (corpus.language, one))).collect()
}

fn checked_fit(name: &str, examples: &[Example], classes: &[&str]) -> Weights {
    cross_validate(name, examples, classes);
    fit(examples, classes.len())
}

/// In the order that [`Heads`] reads them.
fn fit_all(corpora: &[Corpus], encoder: &Encoder) -> Vec<Weights> {
    let (written, needs) = (all(corpora, |corpus| &corpus.sentences), all(corpora, |corpus| &corpus.needs));
    let (facets, commonness) = (fit_facets(&needs, encoder), commonness(&written, &needs));
    let heads_of = |sentences: &[(&str, &Sentence)]| Heads {
        sentence: fit_sentences(sentences, encoder, |_, examples, classes| fit(examples, classes.len()))
            .iter()
            .map(Weights::linear)
            .collect(),
        facets: facets.linear(),
        commonness: commonness.linear(),
        ..Heads::default()
    };
    let (first, people) = (heads_of(&written), all(corpora, |corpus| &corpus.people));
    let of_needs = needs.iter().map(|(language, need)| (*language, if need.asks { 'n' } else { '=' }, &*need.text));
    let of_needs = labelled(of_needs, &first, encoder);
    let lines = people.iter().flat_map(|(language, person)| person.lines.iter().map(move |line| (*language, line)));
    let of_people = labelled(lines.map(|(language, line)| (language, line.label, &*line.text)), &first, encoder);
    let mut sentences = written.clone();
    sentences.extend(of_needs.iter().map(|(language, sentence)| (*language, sentence)));

    // In use the sentence heads meet new text, so the relation must learn from their guesses and not their recall.
    let paired: BTreeSet<&str> = corpora.iter().flat_map(|corpus| &corpus.groups).flat_map(Group::statements).collect();
    let unpaired = sentences.iter().copied().filter(|(_, sentence)| !paired.contains(&*sentence.text));
    let relation = fit_relation(corpora, &heads_of(&unpaired.collect::<Vec<_>>()), encoder);

    sentences.extend(of_people.iter().map(|(language, sentence)| (*language, sentence)));
    let mut weights = fit_sentences(&sentences, encoder, checked_fit);
    weights.extend([commonness, relation, facets]);
    weights.extend(fit_requests(corpora, encoder));
    weights
}

/// The pieces of messages that have a label of a person's lines, or `=` for one that lasts and may be sensitive.
fn labelled<'a>(
    messages: impl Iterator<Item = (&'a str, char, &'a str)>,
    heads: &Heads,
    encoder: &Encoder,
) -> Vec<(&'a str, Sentence)> {
    let messages: Vec<_> = messages.filter(|(_, label, _)| *label != 'a').collect();
    encoder.embed(&messages.iter().flat_map(|(.., text)| pieces(text)).collect::<Vec<_>>());
    let mut sentences = Vec::new();
    for (language, label, text) in messages {
        let mut classes = [None; Head::ALL.len()];
        classes[Head::Lasting as usize] = Some(usize::from(label != 'n'));
        classes[Head::Sensitivity as usize] = "ks".find(label);
        let meant =
            if label == 'n' { pieces(text) } else { encoder.likeliest_piece(text, heads).into_iter().collect() };
        sentences.extend(meant.into_iter().map(|piece| (language, Sentence { text: piece.to_owned(), classes })));
    }
    sentences
}

fn fit_sentences(
    sentences: &[(&str, &Sentence)],
    encoder: &Encoder,
    fit: impl Fn(&str, &[Example], &[&str]) -> Weights,
) -> Vec<Weights> {
    let texts: Vec<&str> = sentences.iter().map(|(_, sentence)| sentence.text.as_str()).collect();
    let features: Vec<_> =
        texts.iter().zip(encoder.embed(&texts)).map(|(text, vector)| features::of(text, &vector)).collect();
    let fit_head = |head: Head| {
        let examples: Vec<_> = (sentences.iter().zip(&features).enumerate())
            .filter_map(|(at, ((language, sentence), features))| {
                let class = sentence.classes[head as usize]?;
                Some(Example { features, class, also: &[], language, fold: at % FOLDS })
            })
            .collect();
        fit(&format!("{head:?}"), &examples, &head.classes().collect::<Vec<_>>())
    };
    Head::ALL.map(fit_head).into()
}

fn fit_facets(needs: &[(&str, &Need)], encoder: &Encoder) -> Weights {
    let needs: Vec<_> = needs.iter().filter(|(_, need)| !need.facets.is_empty()).collect();
    let vectors = encoder.embed(&needs.iter().map(|(_, need)| &*need.text).collect::<Vec<_>>());
    let features: Vec<_> = needs
        .iter()
        .zip(vectors)
        .map(|((_, need), vector)| features::subject(&need.text, &vector, need.asks))
        .collect();
    let examples: Vec<_> = (needs.iter().zip(&features).enumerate())
        .map(|(at, ((language, Need { facets, .. }), features))| Example {
            features,
            class: facets[0],
            also: &facets[1..],
            language,
            fold: at % FOLDS,
        })
        .collect();
    checked_fit("Facet", &examples, &FACETS.split(' ').collect::<Vec<_>>())
}

/// Whether a request asks for a reply, and whether for a detail.
fn fit_requests(corpora: &[Corpus], encoder: &Encoder) -> [Weights; 2] {
    let mut requests: Vec<(&str, &str, [Option<bool>; 2])> = Vec::new();
    for Corpus { language, needs, people, .. } in corpora {
        for Need { text, facets, .. } in needs.iter().filter(|need| need.asks) {
            requests.push((language, text, [Some(facets.is_empty()), facets.is_empty().then_some(true)]));
        }
        for probe in people.iter().flat_map(|person| &person.probes) {
            let is_detail = ["preference", "recall"].iter().position(|axis| *axis == probe.axis).map(|at| at == 1);
            requests.push((language, &probe.text, [Some(probe.wants_reply), is_detail]));
        }
    }
    let vectors = encoder.embed(&requests.iter().map(|(_, text, _)| *text).collect::<Vec<_>>());
    let features: Vec<_> =
        requests.iter().zip(vectors).map(|((_, text, _), vector)| features::of(text, &vector)).collect();
    [("Reply", 0), ("Detail", 1)].map(|(name, question)| {
        let examples: Vec<_> = (requests.iter().zip(&features).enumerate())
            .filter_map(|(at, ((language, _, answers), features))| {
                Some(Example { features, class: answers[question]?.into(), also: &[], language, fold: at % FOLDS })
            })
            .collect();
        checked_fit(name, &examples, &["-", name])
    })
}

fn fit_relation(corpora: &[Corpus], heads: &Heads, encoder: &Encoder) -> Weights {
    let mut pairs = Vec::new();
    for Corpus { language, groups, people, .. } in corpora {
        let lived = people.iter().enumerate().flat_map(|(at, one)| relations::of_person(one, at, heads, encoder));
        pairs.extend(
            relations::of_groups(groups, heads, encoder).into_iter().chain(lived).map(|pair| (*language, pair)),
        );
    }
    let examples: Vec<_> = (pairs.iter())
        .map(|(language, (features, relation, source))| Example {
            features,
            class: *relation as usize,
            also: &[],
            language,
            fold: source % FOLDS,
        })
        .collect();
    checked_fit("Relation", &examples, &["-", "repeats", "replaces"])
}

/// A term is common when it is frequent under many topics, or turns up under many facets.
fn commonness(sentences: &[(&str, &Sentence)], needs: &[(&str, &Need)]) -> Weights {
    #[derive(Default)]
    struct Uses {
        count: f32,
        topics: BTreeSet<Option<usize>>,
        facets: BTreeSet<Option<usize>>,
    }
    let mut uses = BTreeMap::<u32, Uses>::new();
    for (_, sentence) in sentences {
        for term in terms(&sentence.text) {
            let Uses { count, topics, .. } = uses.entry(term).or_default();
            *count += 1.0;
            topics.insert(sentence.classes[Head::Topic as usize]);
        }
    }
    for (_, need) in needs {
        terms(&need.text)
            .into_iter()
            .for_each(|term| _ = uses.entry(term).or_default().facets.insert(need.facets.first().copied()));
    }
    let ln = |count: usize| (count as f32).ln();
    let common = uses.into_iter().map(|(term, Uses { count, topics, facets })| {
        (term, (count.ln() / 8.0 + ln(topics.len()) / 4.5).max((ln(facets.len()) - 1.0) / 2.5).min(1.0))
    });
    let (keys, sparse) = common.filter(|&(_, common)| common > 0.0).unzip();
    Weights { bias: vec![0.0], dense: Vec::new(), keys, sparse }
}
