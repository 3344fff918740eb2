//! What a request needs to know of the user, and what a statement tells, as chances over one list of facets.
//!
//! "What should I cook?" shares no word with "I'm coeliac", and little meaning. Both concern the facet `diet`.

pub(crate) mod features;
pub(crate) mod linear;

use std::sync::LazyLock;

use self::linear::Linear;
use super::Language;

/// `none` is for a request that needs nothing personal.
pub(crate) const FACETS: &str = "none name age origin education residence dwelling lease household appliances garden \
    partner children parents relatives friends colleagues pet petcare job career workhours project business stack \
    codestyle apps study diet taste alcohol coffee cooking health sizes sleep exercise gear clothing grooming hobby \
    reading watching music games fandom temperament trip travelstyle transport vehicle phone computer budget shopping \
    finance routine deadline occasion providers goal values answerstyle draftstyle units";
/// A person has one of each of these at a time.
const SINGLE: [&str; 4] = ["name", "age", "residence", "job"];

/// By language: four bytes of version, then the three regressions.
static FILES: [&[u8]; 2] =
    [include_bytes!("../../../models/needs-english.bin"), include_bytes!("../../../models/needs-multilingual.bin")];

struct Regressions {
    /// The first facet is that of a request which needs nothing personal.
    facets: Linear,
    reply: Linear,
    detail: Linear,
}

fn regressions(language: Language) -> &'static Regressions {
    fn read(file: &'static [u8]) -> Regressions {
        let mut bytes = &file[4..];
        let [facets, reply, detail] =
            [(); 3].map(|()| Linear::read(&mut bytes).expect("the built-in weights are whole"));
        Regressions { facets, reply, detail }
    }
    static READ: [LazyLock<Regressions>; 2] = [LazyLock::new(|| read(FILES[0])), LazyLock::new(|| read(FILES[1]))];
    &READ[language as usize]
}

/// Tells one fit from another, for what is stored of its results.
pub(crate) fn version() -> u32 {
    crc32fast::hash(&[&FILES[0][..4], &FILES[1][..4]].concat())
}

/// A statement's chance of each facet.
#[derive(Clone, Default)]
pub(crate) struct Facets(Vec<f32>);

impl Facets {
    /// The vector is from the language's model.
    pub fn of(language: Language, statement: &str, vector: &[f32]) -> Self {
        Self(regressions(language).facets.predict(&features::subject(statement, vector, false)))
    }

    /// The root of the probability that both are of one facet.
    pub fn shared_with(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum::<f32>().sqrt()
    }

    /// Of the facets in a list with spaces between them.
    pub fn chance_of_any(&self, named: &str) -> f32 {
        FACETS
            .split(' ')
            .zip(&self.0)
            .filter(|(facet, _)| named.split(' ').any(|one| one == *facet))
            .map(|(_, chance)| chance)
            .sum()
    }

    /// The probability that both are of one facet, of which a person has one at a time.
    pub fn rival_of(&self, other: &Self) -> f32 {
        let both = FACETS.split(' ').zip(self.0.iter().zip(&other.0));
        both.filter(|(facet, _)| SINGLE.contains(facet)).map(|(_, (a, b))| a * b).sum()
    }

    /// A byte for each. They hold square roots, which keep small chances apart.
    pub fn code(&self) -> Vec<u8> {
        self.0.iter().map(|chance| (chance.sqrt() * 255.0).round() as u8).collect()
    }
}

fn chance(root: u8) -> f32 {
    (f32::from(root) / 255.0).powi(2)
}

pub(crate) struct Needs {
    facets: Vec<f32>,
    /// The probability that it asks for something that the assistant once said.
    pub reply: f32,
    /// The probability that it asks for a stored detail, and is not a task that a taste bears on.
    pub detail: f32,
}

impl Needs {
    /// The vector is from the language's model.
    pub fn of(language: Language, request: &str, vector: &[f32]) -> Self {
        let (regressions, form) = (regressions(language), features::form(request, vector));
        Self {
            facets: regressions.facets.predict(&features::subject(request, vector, true)),
            reply: regressions.reply.predict(&form)[1],
            detail: regressions.detail.predict(&form)[1],
        }
    }

    /// The probability that it needs nothing personal.
    pub fn general(&self) -> f32 {
        self.facets[0]
    }

    /// The probability that it needs the facet of the statement with this [`Facets::code`].
    pub fn met_by(&self, code: &[u8]) -> f32 {
        self.facets.iter().zip(code).skip(1).map(|(needed, &root)| needed * chance(root)).sum()
    }
}
