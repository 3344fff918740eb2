//! Raised and lowered figures in their Unicode forms, so that 10⁶ does not read as 106.

use std::borrow::Cow;

const LEVEL: &str = "0123456789+-−–=()n";
const RAISED: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ";
const LOWERED: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ";
/// A longer run is small print.
const MAX_CHARS: usize = 12;

#[derive(Debug, Default, Clone, Copy, PartialEq)]
pub(super) enum Script {
    #[default]
    Level,
    Raised,
    Lowered,
}

impl Script {
    /// After an element of HTML or of Word's equations has opened or closed.
    pub fn after(self, element: &str, opens: bool) -> Self {
        match (element, opens) {
            ("sup", true) => Self::Raised,
            ("sub", true) => Self::Lowered,
            ("sup" | "sub", false) => Self::Level,
            _ => self,
        }
    }

    /// A run with a word in it, such as the `nd` of an ordinal, stays as it is.
    pub fn written(self, run: &str) -> Cow<'_, str> {
        let forms = match self {
            Self::Level => return run.into(),
            Self::Raised => RAISED,
            Self::Lowered => LOWERED,
        };
        let has_word = run.chars().zip(run.chars().skip(1)).any(|(a, b)| a.is_alphabetic() && b.is_alphabetic());
        if has_word || run.trim().chars().count() > MAX_CHARS {
            return run.into();
        }
        let form = |c: char| LEVEL.chars().zip(forms.chars()).find(|&(level, _)| level == c).map_or(c, |(_, to)| to);
        run.chars().map(form).collect()
    }
}
