//! Which paragraph styles are headings. Their ids are translated, but the names of Word's own are not.

use std::collections::HashMap;

use super::{Fault, attribute, each_tag, local};

/// Styles may be based on each other in a ring.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub(super) struct Styles(HashMap<String, Style>);

#[derive(Default)]
struct Style {
    /// `Some(None)` says that it is body text, whatever it is based on.
    level: Option<Option<u8>>,
    based_on: Option<String>,
    is_listed: bool,
}

impl Styles {
    pub fn of(xml: &str) -> Result<Self, Fault> {
        let mut styles = Vec::<(String, Style)>::new();
        each_tag(xml, |tag| match (local(tag.name().0), styles.last_mut()) {
            ("style", _) => styles.push((attribute(tag, "styleId").unwrap_or_default(), Style::default())),
            ("name", Some((_, style))) => style.level = attribute(tag, "val").and_then(|name| named(&name)).map(Some),
            ("outlineLvl", Some((_, style))) => style.level = style.level.or(Some(outlined(attribute(tag, "val")))),
            ("basedOn", Some((_, style))) => style.based_on = attribute(tag, "val"),
            ("numId", Some((_, style))) => style.is_listed = attribute(tag, "val").is_some_and(|list| list != "0"),
            _ => {}
        })?;
        Ok(Self(styles.into_iter().collect()))
    }

    /// The level of a heading in this style: 0 for a title, and then from 1.
    pub fn level(&self, id: &str) -> Option<u8> {
        let line = std::iter::successors(self.0.get(id), |style| self.0.get(style.based_on.as_ref()?));
        line.take(MAX_ANCESTORS).find_map(|style| style.level).unwrap_or_else(|| named(id))
    }

    pub fn is_listed(&self, id: &str) -> bool {
        self.0.get(id).is_some_and(|style| style.is_listed)
    }
}

fn named(name: &str) -> Option<u8> {
    match name.to_lowercase().as_str() {
        "title" => Some(0),
        other => other.strip_prefix("heading")?.trim().parse().ok(),
    }
}

/// An outline level counts from 0, and 9 is body text.
pub(super) fn outlined(value: Option<String>) -> Option<u8> {
    value?.parse::<u8>().ok().filter(|&level| level < 9).map(|level| level + 1)
}
