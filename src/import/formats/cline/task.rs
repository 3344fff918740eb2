//! What is known of an extension's task besides its messages: from the files around it, and from the details of the
//! environment that go with each prompt.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use super::is_history;
use crate::import::agent::{is_uuid, name_of, side_json};
use crate::import::json::Json;
use crate::import::{time, workspace};
use crate::types::ChatHead;

/// The list of tasks names each by its first prompt, which is a title only if it is short.
const MAX_TITLE_BYTES: usize = 120;

#[derive(Default)]
pub(super) struct Facts {
    pub started: Option<Timestamp>,
    /// By a message's place in the list.
    pub times: HashMap<usize, Timestamp>,
    id: Option<String>,
    folder: Option<String>,
    remote: Option<String>,
    is_roo: bool,
}

impl Facts {
    /// The history is `tasks/ID/api_conversation_history.json`, and Cline's ids are the times that tasks began.
    pub fn beside(file: &Path) -> Self {
        let Some(task) = file.parent().filter(|_| is_history(&file.to_string_lossy())) else { return Self::default() };
        let is_listed = task.parent().is_some_and(|above| above.ends_with("tasks"));
        let id = name_of(task).filter(|id| is_listed || is_uuid(id) || id.len() == 13 && id.parse::<u64>().is_ok());
        // Each thing that was shown names the last message before it, or -1.
        let shown = side_json(&task.join("ui_messages.json"));
        let dated = |entry: &Json| {
            let before: isize = entry["conversationHistoryIndex"].label()?.parse().ok()?;
            Some((before.checked_add(1)?.try_into().ok()?, time::parse(&entry["ts"])?))
        };
        let first_shown = shown.items().first().and_then(|entry| time::parse(&entry["ts"]));
        Self {
            started: first_shown.or_else(|| time::from_text(id.as_deref()?)),
            times: shown.items().iter().filter_map(dated).collect(),
            is_roo: file.to_string_lossy().to_lowercase().contains("roo-c"),
            id,
            ..Self::default()
        }
    }

    /// Takes what it lacks from the text of `<environment_details>`.
    pub fn learn(&mut self, details: &str) {
        static FOLDER: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"(?m)^# Current (Working|Workspace) Directory \((.+)\) Files").expect("the pattern is valid")
        });
        if self.folder.is_some() {
            return;
        }
        if let Some(found) = FOLDER.captures(details) {
            self.is_roo |= &found[1] == "Workspace";
            // A window with several folders gives a label in place of the path.
            self.folder = Some(found[2].to_owned()).filter(|folder| !folder.starts_with("Primary: "));
        }
        let remote = details.split_once("\"origin: ").and_then(|(_, rest)| rest.split_once('"'));
        self.remote = self.remote.take().or(remote.map(|(address, _)| address.to_owned()));
    }

    /// The task that started this one, if any, and the head.
    pub fn head(self, file: &Path) -> (Option<String>, ChatHead) {
        let own = side_json(&file.with_file_name("history_item.json"));
        // Cline lists all its tasks in one large file, which is not worth reading for each.
        let storage = file.ancestors().nth(3).filter(|_| self.folder.is_none() && self.id.is_some());
        let list = storage.map_or(Json::Null, |storage| side_json(&storage.join("state/taskHistory.json")));
        let item = list.items().iter().find(|item| item["id"].label() == self.id).unwrap_or(&own);
        let folder = item["workspace"].label().or(self.folder).or_else(|| item["cwdOnTaskInitialization"].label());
        let source = if self.is_roo || !own.is_null() { "roo-code" } else { "cline" };
        let head = ChatHead {
            title: item["task"].label().filter(|title| title.len() <= MAX_TITLE_BYTES && !title.contains('\n')),
            ..workspace::head(source, self.id.unwrap_or_default(), folder, self.remote.as_deref())
        };
        (item["parentTaskId"].label(), head)
    }
}
