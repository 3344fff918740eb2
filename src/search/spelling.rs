//! Finds the word that was meant, where a few typed words hold one that the history does not.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use super::allowed::Allowed;
use super::terms::{Term, terms};
use crate::error::Result;
use crate::index::Keywords;

const SHORTEST_OPENING: usize = 3;
/// A shorter word is one slip away from too many others, and one of middling length from too many by a wrong letter.
const SHORTEST_MISTYPED: usize = 5;
const SHORTEST_WITH_WRONG_LETTER: usize = 7;
const LONGEST_WORD: usize = 24;
const MOST_COMPLETIONS: usize = 64;
/// The guess takes this share of the word's weight. The rest stays unmatched, since the guess may be wrong.
const GUESS: f32 = 0.75;

/// Adds to the terms of `text` the commonest word that is one slip from each unknown one, or that completes the last.
pub(super) fn mend(known: &mut Vec<Term>, text: &str, keywords: &Keywords, allowed: &Allowed) -> Result<()> {
    // Only what the viewpoint sees may suggest a word, or keep one from being mended.
    let mut postings = Vec::new();
    let mut is_seen = |term: &str| -> Result<bool> {
        if !allowed.is_narrowed() {
            return Ok(keywords.frequency(term)? > 0);
        }
        keywords.postings(term, &mut postings)?;
        Ok(postings.iter().any(|posting| allowed.admits(posting.place.turn)))
    };
    let is_plain = |word: &&str| word.len() <= LONGEST_WORD && word.bytes().all(|byte| byte.is_ascii_alphabetic());
    for word in text.split(|c: char| !c.is_alphanumeric()).filter(is_plain) {
        let (is_last, word) = (text.ends_with(word), word.to_ascii_lowercase());
        let Some(at) = stem(&word).and_then(|own| known.iter().position(|term| term.text == own)) else { continue };
        if is_seen(&known[at].text)? {
            continue;
        }
        let mut guesses: BTreeSet<String> = slips(&word).iter().filter_map(|word| stem(word)).collect();
        if is_last && word.len() >= SHORTEST_OPENING {
            guesses.extend(keywords.completions(&word, MOST_COMPLETIONS)?);
            // "configurat" has gone past the stem of "configuration".
            guesses.extend((SHORTEST_MISTYPED.max(word.len() - 3)..word.len()).map(|end| word[..end].to_owned()));
        }
        let counted = guesses.into_iter().map(|guess| Ok((Reverse(keywords.frequency(&guess)?), guess)));
        for (_, text) in counted.collect::<Result<BTreeSet<_>>>()?.into_iter().take_while(|(count, _)| count.0 > 0) {
            if known.iter().all(|term| term.text != text) && is_seen(&text)? {
                let typed = known[at].clone();
                known[at] = Term { word: text.clone(), text, weight: typed.weight * GUESS, ..typed };
                known.push(Term { weight: typed.weight * (1.0 - GUESS), is_shown: false, ..typed });
                break;
            }
        }
    }
    Ok(())
}

fn stem(word: &str) -> Option<String> {
    terms(word).pop().map(|term| term.text)
}

/// The words with a letter more, less, swapped or changed. People seldom get the first one wrong.
fn slips(word: &str) -> Vec<String> {
    let mut all = Vec::new();
    for (before, after) in (1..=word.len()).map(|at| word.split_at(at)).filter(|_| word.len() >= SHORTEST_MISTYPED) {
        all.extend(('a'..='z').map(|letter| format!("{before}{letter}{after}")));
        let Some((first, rest)) = after.split_at_checked(1) else { continue };
        all.push(format!("{before}{rest}"));
        all.extend(rest.split_at_checked(1).map(|(second, rest)| format!("{before}{second}{first}{rest}")));
        if word.len() >= SHORTEST_WITH_WRONG_LETTER {
            all.extend(('a'..='z').map(|letter| format!("{before}{letter}{rest}")));
        }
    }
    all
}
