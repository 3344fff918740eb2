//! Follows tool calls to their results, for the files that were edited and for what the user said to a tool.

use std::collections::HashMap;

use crate::import::agent::Edits;
use crate::import::agent::answers::{self, Pair};
use crate::import::content;
use crate::import::json::Json;

#[derive(Default)]
pub(super) struct Tools {
    pub edits: Edits,
    /// By the id of the call that asks them.
    questions: HashMap<String, Vec<String>>,
}

impl Tools {
    /// Reads the content of a record that follows so many `turns`. `details` is its result in a structured form.
    pub fn follow(&mut self, turns: usize, body: &Json, details: &Json) -> Vec<Pair> {
        let mut said = Vec::new();
        for part in content::parts(body) {
            let (call, answered) = (part["id"].text(), part["tool_use_id"].text());
            match part["type"].text() {
                "tool_use" if part["name"].text() == "AskUserQuestion" => {
                    self.questions.insert(call.to_owned(), answers::questions(&part["input"]));
                }
                "tool_use" => self.edits.note_call(turns, call, part["name"].text(), &part["input"]),
                "tool_result" if part["is_error"].is_true() => {
                    self.edits.cancel(answered);
                    said.extend(answers::refusal_note(&content::tool_output(part)));
                }
                "tool_result" if details.has("questions") && details.has("answers") => {
                    said.extend(details["answers"].fields().iter().map(|(question, answer)| {
                        let note = details["annotations"][question]["notes"].text();
                        (question.to_string(), content::join([&*answers::choices(answer), note]))
                    }));
                }
                "tool_result" => {
                    let questions = self.questions.remove(answered);
                    said.extend(questions.iter().flat_map(|asked| answers::quoted(asked, &content::tool_output(part))));
                }
                _ => {}
            }
        }
        said
    }
}
