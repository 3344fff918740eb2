//! Follows tool calls to their results, for the files that were edited and for the user's answers.

use std::collections::HashMap;

use crate::import::agent::answers::Pair;
use crate::import::agent::{Edits, opens_with};
use crate::import::content;
use crate::import::json::Json;

const FAILURES: &[&str] = &["apply_patch verification failed", "patch rejected", "aborted", "Exit code: 1"];

#[derive(Default)]
pub(super) struct Tools {
    pub edits: Edits,
    /// The arguments of each call that asks the user, by its id.
    asked: HashMap<String, Json<'static>>,
}

impl Tools {
    pub fn call(&mut self, turns: usize, call: &str, tool: &str, arguments: &Json) {
        self.edits.note_call(turns, call, tool, arguments);
        if tool == "request_user_input" {
            self.asked.insert(call.to_owned(), Json::from_text(arguments.text()));
        }
    }

    pub fn result(&mut self, call: &str, output: &Json) -> Vec<Pair> {
        if opens_with(output.text(), FAILURES) {
            self.edits.cancel(call);
        }
        let Some(asked) = self.asked.remove(call) else { return Vec::new() };
        let result = Json::from_text(&content::tool_output(output));
        let pair = |question: &Json| {
            let given = result["answers"][question["id"].text()]["answers"].items().iter();
            let said = given.map(|answer| answer.text().trim_start_matches("user_note: "));
            (question["question"].text().to_owned(), content::join(said.filter(|said| *said != "None of the above")))
        };
        asked["questions"].items().iter().map(pair).collect()
    }

    /// Codex's own account of a patch, which also covers one that a script made.
    pub fn patched(&mut self, turns: usize, call: &str, patch: &Json) {
        if matches!(patch["success"], Json::Bool(false)) || matches!(patch["status"].text(), "failed" | "declined") {
            return self.edits.cancel(call);
        }
        self.edits.note(turns, patch["changes"].fields().iter().map(|(file, _)| file.to_string()).collect());
    }
}
