//! What a chat that loses some messages still holds of them: a title that was made from them, and quotes.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Reader;
use crate::error::Result;
use crate::text::{is_cjk, names, terms};
use crate::types::{Cite, Role};

/// So many bytes of letters and digits in a row make a quote. A shorter message has to be there whole.
const QUOTE_BYTES: usize = 16;
const SHORTEST_QUOTE_BYTES: usize = 6;
/// Of a longer message only some of the runs are looked for, which still finds a quote in proportion to it.
const MOST_RUNS: usize = 1 << 16;

/// A chat with a message in `doomed`.
pub(super) struct Traces {
    pub chat: i64,
    pub stays: bool,
    /// Its title, if that has to go.
    pub title: Option<String>,
    pub quoted_by: Vec<Cite>,
}

struct Turn {
    is_doomed: bool,
    role: Role,
    text: String,
    key: i64,
    is_current: bool,
}

impl Reader<'_> {
    pub(super) fn traces(&self) -> Result<Vec<Traces>> {
        let chats: Vec<(i64, Option<String>, bool)> = self.rows(
            "SELECT id, title, EXISTS (SELECT 1 FROM messages WHERE chat = c.id AND id NOT IN (SELECT message FROM doomed))
             FROM chats c WHERE id IN (SELECT chat FROM doomed CROSS JOIN messages m ON m.id = message) ORDER BY id",
            [],
            |row| row.try_into(),
        )?;
        let traces = |(chat, title, stays): (i64, Option<String>, bool)| {
            if !stays {
                return Ok(Traces { chat, stays, title, quoted_by: Vec::new() });
            }
            let sql = "SELECT id IN (SELECT message FROM doomed), role, text, cite_key, is_current
                       FROM messages WHERE chat = ?1 ORDER BY seq, id";
            let turns = self.rows(sql, [chat], |row| {
                let (is_doomed, role, text, key, is_current) = row.try_into()?;
                Ok(Turn { is_doomed, role, text, key, is_current })
            })?;
            let erased: Vec<&str> = turns.iter().filter(|turn| turn.is_doomed).map(|turn| &*turn.text).collect();
            let users = || turns.iter().filter(|turn| turn.role == Role::User);
            let kept: Vec<&str> = users().filter(|turn| !turn.is_doomed).map(|turn| &*turn.text).collect();
            let loses_opening = users().next().is_some_and(|first| first.is_doomed);
            // A file's name is not made from its text, and a subject stands on every mail of its thread.
            let is_chat = turns.iter().any(|turn| turn.role != Role::Other);
            let title = title.filter(|title| is_chat && is_made_from(title, &erased, &kept, loses_opening));
            Ok(Traces { chat, stays, title, quoted_by: quoting(&turns) })
        };
        chats.into_iter().map(traces).collect()
    }
}

/// `kept` is what else the user said. Titles mostly sum up the opening, in words that it need not hold.
pub(super) fn is_made_from(title: &str, erased: &[&str], kept: &[&str], loses_opening: bool) -> bool {
    let all_terms = |texts: &[&str]| -> BTreeSet<String> { texts.iter().flat_map(|text| terms(text)).collect() };
    let (own, erased_terms, kept_terms) = (terms(title), all_terms(erased), all_terms(kept));
    let excerpt = title.trim_end_matches(['.', '…']);
    let is_cut_from = |texts: &[&str]| texts.iter().any(|text| text.contains(excerpt));
    own.difference(&kept_terms).any(|term| erased_terms.contains(term))
        || (is_cut_from(erased) && !is_cut_from(kept))
        || (loses_opening && own.is_disjoint(&kept_terms))
}

/// The messages that stay and repeat a run of an erased one, or reply to it with one of its names or numbers.
fn quoting(turns: &[Turn]) -> Vec<Cite> {
    let letters =
        |text: &str| -> String { text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect() };
    let erased: Vec<String> = turns.iter().filter(|turn| turn.is_doomed).map(|turn| letters(&turn.text)).collect();
    let runs: FxHashSet<&[u8]> = erased
        .iter()
        .flat_map(|text| text.as_bytes().windows(QUOTE_BYTES).step_by(text.len() / MOST_RUNS + 1))
        .collect();
    let short: Vec<&String> =
        erased.iter().filter(|text| (SHORTEST_QUOTE_BYTES..QUOTE_BYTES).contains(&text.len())).collect();
    let (mut found, mut telling) = (Vec::new(), BTreeSet::new());
    for turn in turns {
        if turn.role == Role::User && turn.is_current {
            telling.clear();
        }
        if turn.is_doomed {
            // No capital marks a Korean or Chinese name, so any word may be one.
            let may_tell = |term: &String| term.len() > 2 && term.contains(|c: char| c.is_ascii_digit() || is_cjk(c));
            telling.extend(terms(&turn.text).into_iter().filter(may_tell).chain(names(&turn.text)));
        } else if turn.is_current {
            let said = letters(&turn.text);
            let quotes = said.as_bytes().windows(QUOTE_BYTES).any(|run| runs.contains(run))
                || short.iter().any(|text| said.contains(*text))
                || (!telling.is_empty() && !telling.is_disjoint(&terms(&turn.text)));
            found.extend(quotes.then(|| Cite::new(turn.key.cast_unsigned(), 0..turn.text.len())));
        }
    }
    found
}
