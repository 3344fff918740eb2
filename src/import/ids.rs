//! Ids for messages and chats that have none.

use std::collections::HashMap;

use crate::types::{ImportedMessage, Role, derived_id};

const GREETING_BYTES: usize = 15;

/// Names each message by its content and by how many equal ones came before it in its chat. So a fork's copy has
/// the id of its original, and a message that is skipped moves no other's id.
#[derive(Default)]
pub(super) struct Namer(HashMap<String, u64>);

impl Namer {
    pub fn next(&mut self, role: Role, text: &str) -> String {
        let content = fingerprint(role, text);
        let before = *self.0.entry(content.clone()).and_modify(|count| *count += 1).or_default();
        derived_id(&[&content, &before.to_string()])
    }
}

/// Names the messages of a copy that one agent made of another's chat, which has lost their own ids. Given the
/// original's messages, it gives the same names.
#[derive(Default)]
pub(crate) struct CopyNamer(Namer);

impl CopyNamer {
    pub const PREFIX: &str = "copy:";

    pub fn next(&mut self, turn: &ImportedMessage) -> String {
        format!("{}{}", Self::PREFIX, self.0.next(turn.role, &turn.text))
    }
}

/// White space does not count, since it varies with line endings and with how parts were joined.
pub(super) fn fingerprint(role: Role, text: &str) -> String {
    derived_id(&[role.as_str(), &text.split_whitespace().collect::<String>()])
}

/// An id for a chat that has none, from its opening exchange, so that it holds as the chat grows. Many chats open
/// with the same greeting, so the opening runs on until the user has said more than that.
pub(super) fn from_opening(turns: &[ImportedMessage]) -> String {
    let started = turns.iter().find_map(|turn| turn.time).map(|time| time.as_second().to_string());
    let (mut parts, mut asked) = (vec![started.unwrap_or_default()], 0);
    for turn in turns.iter().filter(|turn| turn.role != Role::Tool) {
        parts.push(fingerprint(turn.role, &turn.text));
        match turn.role {
            Role::User => asked += turn.text.trim().len(),
            _ if asked > GREETING_BYTES => break,
            _ => {}
        }
    }
    derived_id(&parts.iter().map(String::as_str).collect::<Vec<_>>())
}
