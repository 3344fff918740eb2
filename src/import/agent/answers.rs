//! What the user said to a tool, which a log keeps only in that tool's result.

use super::opens_with;
use crate::import::content;
use crate::import::json::Json;
use crate::types::{ImportedMessage, Role};

/// A question, and the answer to it.
pub(in crate::import) type Pair = (String, String);

/// How Claude Code, Copilot and OpenCode tell the model of a refusal.
const REFUSALS: &[&str] = &[
    "The user doesn't want to proceed with this tool use",
    "The user doesn't want to take this action",
    "Permission for this tool use was denied",
    "The user rejected",
];
/// What stands before the user's own words in one.
const LEADS: &[&str] =
    &["the user said:", "reason for the rejection:", "with the following feedback:", "User feedback:"];
/// What Claude Code adds to those words, or puts in their place.
const ADDITIONS: &[&str] = &["\n\nNote: The user's next message", "The user wants to clarify these questions"];

/// An answer such as "the second" means nothing alone, so its question goes before it, as the assistant's.
pub(in crate::import) fn turns(id: &str, pairs: impl IntoIterator<Item = Pair>) -> Vec<ImportedMessage> {
    let mut turns = Vec::new();
    for (place, (question, answer)) in pairs.into_iter().enumerate() {
        let [question, answer] = [question, answer].map(|text| content::join([text.trim()]));
        if answer.is_empty() {
            continue;
        }
        if !question.is_empty() {
            turns.push(ImportedMessage::new(format!("{id}:question:{place}"), Role::Assistant, question));
        }
        turns.push(ImportedMessage::new(format!("{id}:answer:{place}"), Role::User, answer));
    }
    turns
}

/// The note that the user typed on refusing a tool, as an answer to no question.
pub(in crate::import) fn refusal_note(result: &str) -> Option<Pair> {
    let result = result.trim_start().trim_start_matches("Error: ");
    if !opens_with(result, REFUSALS) {
        return None;
    }
    let start = LEADS.iter().filter_map(|lead| Some(result.find(lead)? + lead.len())).min()?;
    let note = ADDITIONS.iter().fold(&result[start..], |note, added| note.split(added).next().unwrap_or_default());
    Some((String::new(), note.to_owned()))
}

/// One answer from the choices that make it up, or from its text.
pub(in crate::import) fn choices(answer: &Json) -> String {
    content::parts(answer).iter().filter_map(Json::label).collect::<Vec<_>>().join(", ")
}

/// The texts of the questions in a tool's arguments.
pub(in crate::import) fn questions(arguments: &Json) -> Vec<String> {
    arguments["questions"].items().iter().map(|asked| asked["question"].text().to_owned()).collect()
}

/// Reads the answers from a result that spells them `"question"="answer", …`.
pub(in crate::import) fn quoted(questions: &[String], result: &str) -> Vec<Pair> {
    let place = |question: &'_ String| Some((result.find(&format!("\"{question}\"=\""))?, question.clone()));
    let mut found: Vec<(usize, String)> = questions.iter().filter_map(place).collect();
    found.sort();
    let ends = found.iter().skip(1).map(|(start, _)| *start).chain([result.len()]);
    let answer = |((start, question), end): (&(usize, String), usize)| {
        let (answer, _) = result.get(start + question.len() + "\"\"=\"".len()..end)?.rsplit_once('"')?;
        Some((question.clone(), answer.to_owned()))
    };
    found.iter().zip(ends).filter_map(answer).collect()
}
