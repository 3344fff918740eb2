//! Finds and masks secrets, and leaves the words around them.
//!
//! One pass over the text looks for every rule's trigger words. Only a triggered rule is compiled and run, so ordinary
//! text costs little, and so does a cold process.

mod answers;
mod apart;
mod assignments;
mod metadata;
mod names;
mod numbers;
mod paths;
mod prose;
mod rows;
mod spaced;
mod tables;
#[cfg(test)]
mod tests;
mod tokens;
mod value;

use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use regex::Regex;

pub(crate) use self::answers::Answer;
pub(crate) use self::metadata::masked_metadata;
pub(crate) use self::paths::masked_path;
pub(crate) use self::tables::is_column_name;

/// A secret's place in a text.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Secret {
    pub bytes: Range<usize>,
    /// What it is in plain words, such as "GitHub token".
    pub kind: &'static str,
}

/// The secrets of `text`: in order, not overlapping, and on character boundaries.
pub(crate) fn find(text: &str) -> Vec<Secret> {
    let mut found = scan(text);
    if found.is_empty() {
        return found;
    }
    // Stars change the context of their neighbours, so look again until the masked text is clean.
    let mut masked = text.to_owned();
    loop {
        found = merged(found);
        masked = starred(&masked, &found);
        let more = scan(&masked);
        if more.is_empty() {
            return found;
        }
        found.extend(more);
    }
}

/// Text from a web page or a document has its own spaces, hyphens and digits. The rules see the plain ones.
fn scan(text: &str) -> Vec<Secret> {
    let plain = |c: char| match c {
        '\u{a0}' | '\u{2002}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ' ',
        '\u{2010}'..='\u{2013}' => '-',
        '０'..='９' => char::from(b'0' + (c as u32 - '０' as u32) as u8),
        _ => c,
    };
    if text.is_ascii() || text.chars().all(|c| plain(c) == c) {
        return SCANNER.scan(text);
    }
    // Where each replaced character ends, in the plain text and in `text`.
    let (mut folded, mut ends) = (String::with_capacity(text.len()), vec![(0, 0)]);
    for (at, c) in text.char_indices() {
        folded.push(plain(c));
        if plain(c) != c {
            ends.push((folded.len(), at + c.len_utf8()));
        }
    }
    let place = |at: usize| {
        let (plain, original) = ends[ends.partition_point(|&(end, _)| end <= at) - 1];
        original + at - plain
    };
    let placed = |Secret { bytes, kind }| Secret { bytes: place(bytes.start)..place(bytes.end), kind };
    SCANNER.scan(&folded).into_iter().map(placed).collect()
}

/// Turns each byte of each secret into `*`, and says whether anything changed.
pub(crate) fn mask(text: &mut String) -> bool {
    let found = find(text);
    if !found.is_empty() {
        *text = starred(text, &found);
    }
    !found.is_empty()
}

pub(crate) fn masked(text: &str) -> String {
    starred(text, &find(text))
}

/// `secrets` are in order, and do not overlap.
pub(crate) fn starred(text: &str, secrets: &[Secret]) -> String {
    let mut masked = String::with_capacity(text.len());
    for secret in secrets {
        masked.push_str(&text[masked.len()..secret.bytes.start]);
        masked.extend(std::iter::repeat_n('*', secret.bytes.len()));
    }
    masked.push_str(&text[masked.len()..]);
    masked
}

/// Joins overlaps. The sort is stable, so the earlier and more specific rule names the kind.
pub(crate) fn merged(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.bytes.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.bytes.start < kept.bytes.end;
        if overlaps {
            kept.bytes.end = kept.bytes.end.max(next.bytes.end);
        }
        overlaps
    });
    secrets
}

/// One way in which a secret is written.
struct Rule {
    kind: &'static str,
    /// Literals between `|`, of which one must start a word of the text. Empty for "a long run of digits".
    triggers: &'static str,
    /// Its first group that matches is the candidate; an empty group marks where a value starts. `\b` and `\d` are ASCII.
    pattern: &'static str,
    /// Judges a candidate, and gives the secret's place counted from the candidate's start.
    read: fn(&Hit) -> Option<Range<usize>>,
    /// Text with the secret between « and ». A `¦` is dropped: it keeps secret scanners from flagging this source.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
}

/// A match of a rule's pattern. The context is bounded, which keeps the scan linear.
struct Hit<'a> {
    /// The text just before the match.
    before: &'a str,
    /// The match up to the candidate.
    lead: &'a str,
    candidate: &'a str,
    /// The text just after the candidate.
    after: &'a str,
}

const CONTEXT_BEFORE: usize = 64;
const CONTEXT_AFTER: usize = 256;

fn rules() -> impl Iterator<Item = &'static Rule> {
    [tokens::RULES, numbers::RULES, prose::RULES, assignments::RULES, apart::RULES].into_iter().flatten()
}

struct Scanner {
    triggers: AhoCorasick,
    rule_of_trigger: Vec<usize>,
    rules: Vec<(&'static Rule, OnceLock<Regex>)>,
}

static SCANNER: LazyLock<Scanner> = LazyLock::new(|| {
    let (rule_of_trigger, words): (Vec<_>, Vec<_>) = rules()
        .map(|rule| rule.triggers)
        .chain([tables::TRIGGERS])
        .enumerate()
        .flat_map(|(number, triggers)| triggers.split_terminator('|').map(move |word| (number, word)))
        .unzip();
    let triggers = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(words)
        .expect("the triggers are few and short");
    Scanner { triggers, rule_of_trigger, rules: rules().map(|rule| (rule, OnceLock::new())).collect() }
});

impl Scanner {
    fn scan(&self, text: &str) -> Vec<Secret> {
        let bytes = text.as_bytes();
        // The last is for tables.
        let mut triggered = vec![false; self.rules.len() + 1];
        for word in self.triggers.find_overlapping_iter(text) {
            let at = word.start();
            let inside_word = at > 0 && bytes[at - 1].is_ascii_alphabetic() && bytes[at].is_ascii_lowercase();
            // Long triggers are rare enough to count anywhere, as in `dbpassword`.
            triggered[self.rule_of_trigger[word.pattern()]] |= !inside_word || word.len() > 5;
        }
        let digits = numbers::has_long_number(bytes);
        let mut found = Vec::new();
        for ((rule, regex), &triggered) in self.rules.iter().zip(&triggered) {
            if triggered || (digits && rule.triggers.is_empty()) {
                rule.apply(regex.get_or_init(|| rule.compile()), text, &mut found);
            }
        }
        if triggered[self.rules.len()] {
            tables::find(text, &mut found);
            rows::find(text, &mut found);
        }
        found
    }
}

impl Rule {
    fn compile(&self) -> Regex {
        // Unicode word boundaries are slow, and would hide a token that touches Korean or Chinese text.
        Regex::new(&self.pattern.replace(r"\b", r"(?-u:\b)").replace(r"\d", "[0-9]")).expect("every rule is tested")
    }

    fn apply(&self, regex: &Regex, text: &str, found: &mut Vec<Secret>) {
        let mut masked_until = 0;
        for groups in regex.captures_iter(text) {
            let Some(candidate) = groups.iter().skip(1).flatten().next() else { continue };
            if candidate.start() < masked_until {
                continue;
            }
            let start = groups.get_match().start();
            let hit = Hit {
                before: &text[text.floor_char_boundary(start.saturating_sub(CONTEXT_BEFORE))..start],
                lead: &text[start..candidate.start()],
                candidate: candidate.as_str(),
                after: &text[candidate.end()..text.floor_char_boundary(candidate.end() + CONTEXT_AFTER)],
            };
            let Some(place) = (self.read)(&hit) else { continue };
            let mut bytes = candidate.start() + place.start..candidate.start() + place.end;
            if candidate.is_empty() && place.end + 2 >= CONTEXT_AFTER {
                // The value runs on past the context.
                let rest = text.as_bytes()[bytes.end..].iter();
                bytes.end += rest.take_while(|byte| byte.is_ascii_graphic() && !b"\"'`,;".contains(byte)).count();
            }
            masked_until = bytes.end;
            if text.get(bytes.clone()).is_some_and(|secret| secret.bytes().any(|byte| byte != b'*')) {
                found.push(Secret { bytes, kind: self.kind });
            }
        }
    }
}
