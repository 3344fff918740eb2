//! The regressions that tell a text's facet, and the sort of answer that a request wants.

use std::path::Path;

use super::ENCODERS;
use super::descent::{Example, FOLDS, cross_validate, fit};
use super::examples::Corpus;
use crate::embed::{Embedder, Purpose, load_embedder};
use crate::error::{AtPath, Result};
use crate::judge::needs::linear::Features;
use crate::judge::needs::{FACETS, features};

/// A text's language, its features, and its classes with the main one first.
type Labelled<'a> = (&'a str, Features, Vec<usize>);

/// Writes `needs-*.bin` into `models`, from the text in `data`. Returns cross-validated figures.
pub fn needs(data: &Path, models: &Path) -> Result<String> {
    let mut figures = String::new();
    for (language, name, languages) in ENCODERS {
        let encoder = load_embedder(language.model())?;
        let corpora: Vec<Corpus> = languages.iter().map(|one| Corpus::read(data, one)).collect::<Result<_>>()?;
        let [reply, detail] = requests(&corpora, &*encoder)?;
        let questions = [
            ("facet", facets(&corpora, &*encoder)?, FACETS),
            ("reply", reply, "- reply"),
            ("detail", detail, "- detail"),
        ];
        let mut bytes = Vec::new();
        figures += &format!("{name}\n");
        for (question, labelled, classes) in &questions {
            let examples = labelled.iter().enumerate().map(|(at, (language, features, classes))| Example {
                features,
                class: classes[0],
                also: &classes[1..],
                language,
                fold: at % FOLDS,
            });
            let (examples, classes): (Vec<_>, Vec<_>) = (examples.collect(), classes.split(' ').collect());
            figures += &cross_validate(question, &examples, &classes);
            bytes.extend(fit(&examples, classes.len()).bytes());
        }
        let (path, version) = (models.join(format!("needs-{name}.bin")), crc32fast::hash(&bytes).to_le_bytes());
        std::fs::write(&path, [&version[..], &bytes].concat()).at(&path)?;
    }
    Ok(figures)
}

fn facets<'a>(corpora: &'a [Corpus], encoder: &dyn Embedder) -> Result<Vec<Labelled<'a>>> {
    let all = corpora.iter().flat_map(|corpus| corpus.needs.iter().map(|need| (corpus.language, need)));
    let needs: Vec<_> = all.filter(|(_, need)| !need.facets.is_empty()).collect();
    let vectors = encoder.embed(&needs.iter().map(|(_, need)| &*need.text).collect::<Vec<_>>(), Purpose::Passage)?;
    let labelled = needs.iter().zip(vectors).map(|((language, need), vector)| {
        (*language, features::subject(&need.text, &vector, need.asks), need.facets.clone())
    });
    Ok(labelled.collect())
}

/// Whether a request asks for a reply, and whether for a detail.
fn requests<'a>(corpora: &'a [Corpus], encoder: &dyn Embedder) -> Result<[Vec<Labelled<'a>>; 2]> {
    let mut requests: Vec<(&str, &str, [Option<bool>; 2])> = Vec::new();
    for Corpus { language, needs, people } in corpora {
        for need in needs.iter().filter(|need| need.asks) {
            requests.push((
                language,
                &need.text,
                [Some(need.facets.is_empty()), need.facets.is_empty().then_some(true)],
            ));
        }
        for probe in people.iter().flat_map(|person| &person.probes) {
            let is_detail = ["preference", "recall"].iter().position(|axis| *axis == probe.axis).map(|at| at == 1);
            requests.push((language, &probe.text, [Some(probe.wants_reply), is_detail]));
        }
    }
    let vectors = encoder.embed(&requests.iter().map(|(_, text, _)| *text).collect::<Vec<_>>(), Purpose::Passage)?;
    Ok([0, 1].map(|question| {
        let labelled = requests.iter().zip(&vectors).filter_map(|((language, text, answers), vector)| {
            answers[question].map(|answer| (*language, features::form(text, vector), vec![usize::from(answer)]))
        });
        labelled.collect()
    }))
}
