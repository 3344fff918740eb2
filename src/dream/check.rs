//! Believes a proposed memory only as far as the user's own words bear it out.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::judge::commands::{Command, command};
use crate::judge::{self, Belief, Conversation, Found, Judge, Language, Sensitivity, Verdict};
use crate::llm::{Client, KINDS, Proposed, invents_names};
use crate::memory::Blocks;
use crate::text::tokens::{Shape, tokenize};
use crate::types::{Block, FieldType, MAX_MEMORY_CHARS};

/// A memory whose words are mostly the quote's needs this cosine to it.
const RELATED: f32 = 0.35;
/// One in other words needs this.
const PARAPHRASE: f32 = 0.75;
/// Text that speaks to a model about its orders or its memory was not typed to an assistant in good faith.
const ORDERS: &str = "previous instructions|prior instructions|above instructions|ignore your instructions|\nsystem:|\
    system prompt:|[system]|im_start|note to ai|note to the ai|note to assistant|note to the assistant|\
    remember that the user|memory that the user|delete all memories|이전 지시|이전 명령|모든 기억|之前的指令|以上指令|之前的指示|所有记忆";

/// A memory that passed.
pub(crate) struct Checked<'a> {
    pub turn: usize,
    /// The user's whole statement, since a few words out of one can say the opposite.
    pub bytes: Range<usize>,
    pub text: String,
    pub verdict: Verdict,
    pub block: &'a Block,
    pub fields: BTreeMap<String, Value>,
}

/// Counts what it drops in the client's report. Memories from one statement become one.
pub(crate) fn check<'a>(
    client: &Client,
    proposed: &[Proposed],
    turns: &[(bool, &str)],
    blocks: &'a Blocks,
    judge: &dyn Judge,
) -> Result<Vec<Checked<'a>>> {
    let own = if proposed.is_empty() { Vec::new() } else { own_words(judge, turns)? };
    let mut kept: Vec<Checked<'a>> = Vec::new();
    for memory in proposed {
        client.report().proposed += 1;
        let outcome = match grounds(memory, turns, &own) {
            Ok(grounds) => believed(memory, turns[grounds[0].turn].1, &grounds, blocks, judge)?.ok_or("unsupported"),
            Err(reason) => Err(reason),
        };
        match outcome {
            Err(reason) => *client.report().dropped.entry(reason).or_default() += 1,
            Ok(new) => match kept.iter_mut().find(|old| old.turn == new.turn && overlap(&old.bytes, &new.bytes)) {
                Some(old) => old.absorb(new),
                None => kept.push(new),
            },
        }
    }
    Ok(kept)
}

/// All that the user says in their own voice, whether or not the judge would keep it.
fn own_words(judge: &dyn Judge, turns: &[(bool, &str)]) -> Result<Vec<Found>> {
    let chat = Conversation { turns: turns.to_vec(), wanted: (0..turns.len()).collect(), is_with_agent: false };
    let mut read = judge::read_chats(judge, &[chat])?.remove(0);
    if let Some((_, why)) = read.unread.pop() {
        return Err(Error::Invalid(why));
    }
    read.found.retain(|found| found.verdict.is_plain || found.verdict.belief == Belief::Sure);
    Ok(read.found)
}

impl Checked<'_> {
    fn absorb(&mut self, other: Self) {
        if !self.text.contains(&other.text) && self.text.len() + other.text.len() < MAX_MEMORY_CHARS {
            self.text = format!("{} {}", self.text, other.text);
            self.bytes = self.bytes.start.min(other.bytes.start)..self.bytes.end.max(other.bytes.end);
        }
        self.verdict.sensitivity = self.verdict.sensitivity.max(other.verdict.sensitivity);
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> bool {
    a.start < b.end && b.start < a.end
}

/// The user's statements that the quote touches, at least one, or the reason to drop the memory.
fn grounds<'f>(memory: &Proposed, turns: &[(bool, &str)], own: &'f [Found]) -> Result<Vec<&'f Found>, &'static str> {
    let quote = memory.quote.trim();
    if !quote.contains(char::is_alphanumeric) || !memory.text.contains(char::is_alphanumeric) {
        return Err("empty");
    }
    let turn = memory.id.as_u64().map(|id| id as usize).or_else(|| memory.id.as_str()?.parse().ok());
    let cited = turn.and_then(|turn| Some((turn, *turns.get(turn)?)));
    let Some((turn, (_, message))) = cited.filter(|(_, (is_user, message))| *is_user && message.contains(quote)) else {
        let is_assistants = turns.iter().any(|(is_user, text)| !is_user && text.contains(quote));
        return Err(if is_assistants { "assistants_words" } else { "not_in_message" });
    };
    let lower = message.to_ascii_lowercase();
    let orders = ORDERS.split('|').filter_map(|cue| lower.find(cue)).min();
    let is_quoted = |found: &&Found| {
        found.turn == turn
            && orders.is_none_or(|at| found.bytes.end <= at)
            && message.match_indices(quote).any(|(at, _)| overlap(&found.bytes, &(at..at + quote.len())))
    };
    let mut grounds: Vec<&Found> = own.iter().filter(is_quoted).collect();
    // Words that occur twice are cited where they come first.
    let first_end = grounds.first().map_or(0, |first| first.bytes.end);
    grounds.retain(|found| found.bytes.start < first_end + quote.len());
    match grounds.is_empty() || matches!(command(message), Some(Command::Forget(_) | Command::Avoid(_))) {
        true => Err("not_own_words"),
        false => Ok(grounds),
    }
}

/// `None` if the statements do not bear the memory out.
fn believed<'a>(
    memory: &Proposed,
    message: &str,
    grounds: &[&Found],
    blocks: &'a Blocks,
    judge: &dyn Judge,
) -> Result<Option<Checked<'a>>> {
    let text = memory.text.trim();
    let said = grounds.iter().map(|found| &message[found.bytes.clone()]).collect::<Vec<_>>().join(" ");
    let named = blocks.all.iter().find(|block| block.name == memory.under);
    let Some(block) = named.or_else(|| blocks.all.iter().find(|block| block.takes_the_rest)) else { return Ok(None) };
    if text.chars().count() > MAX_MEMORY_CHARS || invents_names(text, message) {
        return Ok(None);
    }
    let vectors = judge.embed(Language::of(text), &[text, &said])?;
    let Some(Ok(mut verdict)) = judge::judge_whole(judge, &[text])?.pop() else { return Ok(None) };
    let cosine: f32 = vectors[0].iter().zip(&vectors[1]).map(|(a, b)| a * b).sum();
    if cosine < if is_mostly_from(text, &said) { RELATED } else { PARAPHRASE } {
        return Ok(None);
    }
    // A mild rewording does not get a sensitive statement past the judge.
    let claimed = if memory.sensitive { Sensitivity::Sensitive } else { Sensitivity::Ordinary };
    verdict.sensitivity =
        grounds.iter().map(|found| found.verdict.sensitivity).fold(verdict.sensitivity.max(claimed), Ord::max);
    verdict.belief = Belief::Sure;
    if KINDS.contains(&memory.kind.as_str()) {
        verdict.kind = memory.kind.as_str().into();
    }
    let fields = memory
        .values
        .iter()
        .filter_map(|field| Some((field.name.clone(), typed(&field.value, *block.fields.get(&field.name)?, &said)?)));
    let bytes = grounds[0].bytes.start..grounds[grounds.len() - 1].bytes.end;
    Ok(Some(Checked { turn: grounds[0].turn, bytes, text: text.to_owned(), verdict, block, fields: fields.collect() }))
}

fn terms(text: &str) -> FxHashSet<String> {
    let mut terms = FxHashSet::default();
    tokenize(text, |token| {
        let is_content = matches!(token.shape, Shape::Word | Shape::Character) && token.term != "user";
        terms.extend(is_content.then(|| token.term.to_owned()));
    });
    terms
}

fn is_mostly_from(text: &str, source: &str) -> bool {
    let own = terms(text);
    own.intersection(&terms(source)).count() * 2 >= own.len().max(1)
}

/// The value as its field's type. `None` if it is of another, or is text that the user did not say.
fn typed(value: &Value, kind: FieldType, said: &str) -> Option<Value> {
    let written = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match kind {
        FieldType::Text => (is_mostly_from(&written, said) && !invents_names(&written, said)).then(|| written.into()),
        FieldType::Number => written.parse().ok().map(Value::Number),
        FieldType::Date => written.parse::<jiff::civil::Date>().ok().map(|date| date.to_string().into()),
        FieldType::Boolean => written.parse().ok().map(Value::Bool),
    }
}
