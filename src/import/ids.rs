//! Ids for messages that have none.

use std::collections::HashMap;

use crate::chat::{Role, derived_id};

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

/// White space does not count, since it varies with line endings and with how parts were joined.
pub(super) fn fingerprint(role: Role, text: &str) -> String {
    derived_id(&[role.as_str(), &text.split_whitespace().collect::<String>()])
}
