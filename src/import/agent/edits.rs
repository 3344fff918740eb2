//! The files that an agent edited, told from its tool calls.

use std::collections::{HashMap, HashSet};

use crate::import::content;
use crate::import::json::Json;
use crate::types::{ImportedMessage, Role};

/// The tools of every agent that change a file, in lower case and without underscores.
const EDITORS: &[&str] = &[
    "applydiff",
    "create",
    "createfile",
    "delete",
    "deletefile",
    "edit",
    "editfile",
    "editfilev2",
    "editnotebook",
    "editor",
    "insert",
    "insertcontent",
    "multiedit",
    "multistrreplace",
    "notebookedit",
    "replace",
    "replaceinfile",
    "searchandreplace",
    "searchreplace",
    "strreplace",
    "strreplaceeditor",
    "write",
    "writefile",
    "writetofile",
];
const PATH_KEYS: &[&str] =
    &["file_path", "filePath", "path", "notebook_path", "target_file", "target_notebook", "relativeWorkspacePath"];
const SHELLS: &[&str] = &["bash", "container.exec", "execcommand", "localshellcall", "shell", "shellcommand"];
const PATCH_HEADINGS: &[&str] = &["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const MAX_PATH_BYTES: usize = 1024;

struct Edit {
    /// How many turns came before it.
    after: usize,
    files: Vec<String>,
}

#[derive(Default)]
pub(in crate::import) struct Edits {
    made: Vec<Edit>,
    /// The latest edit of each call.
    calls: HashMap<String, usize>,
}

impl Edits {
    /// Notes an edit that was made when the chat had `after` turns.
    pub fn note(&mut self, after: usize, files: Vec<String>) {
        self.made.push(Edit { after, files });
    }

    pub fn note_call(&mut self, after: usize, call: &str, tool: &str, arguments: &Json) {
        self.calls.remove(call);
        let files = edited_by(tool, arguments);
        if !files.is_empty() {
            self.calls.insert(call.to_owned(), self.made.len());
            self.note(after, files);
        }
    }

    /// The call failed, or the user refused it.
    pub fn cancel(&mut self, call: &str) {
        if let Some(place) = self.calls.remove(call) {
            self.made[place].files.clear();
        }
    }

    pub(super) fn append(&mut self, turns: usize, later: Self) {
        later.made.into_iter().for_each(|edit| self.note(turns + edit.after, edit.files));
    }

    /// An edit goes to the reply that follows it, which tells of it, or failing that to the turn before it.
    pub fn attach(self, turns: &mut [ImportedMessage], folder: Option<&str>) {
        let spoken: Vec<usize> = (0..turns.len()).filter(|&at| turns[at].role != Role::Tool).collect();
        let mut seen = HashSet::new();
        for Edit { after, files } in self.made {
            let (before, later) = spoken.split_at(spoken.partition_point(|&at| at < after));
            let reply = later.first().filter(|&&at| turns[at].role == Role::Assistant);
            let Some(&at) = reply.or(before.last()) else { continue };
            let files = files.iter().map(|file| below(folder, file.trim()));
            let usable = files.filter(|file| (1..=MAX_PATH_BYTES).contains(&file.len()) && !file.contains('\n'));
            turns[at].files.extend(usable.filter(|file| seen.insert((at, file.clone()))));
        }
    }
}

/// One agent names a file both in full and from its working folder. Windows spells a drive in either case.
fn below(folder: Option<&str>, file: &str) -> String {
    let inside = folder.map(|folder| folder.trim_end_matches(['/', '\\'])).and_then(|folder| {
        let (start, rest) = file.split_at_checked(folder.len())?;
        let fold = |path: &str| path.replace('\\', "/").to_lowercase();
        let is_same = start == folder || folder.contains(':') && fold(start) == fold(folder);
        rest.strip_prefix(['/', '\\']).filter(|_| is_same && !folder.is_empty())
    });
    inside.unwrap_or(file).trim_start_matches("./").to_owned()
}

fn edited_by(tool: &str, arguments: &Json) -> Vec<String> {
    // An editor that hosts Claude Code lends it tools of its own, under this prefix.
    let tool = tool.trim_start_matches("mcp__acp__").replace('_', "").to_lowercase();
    let (is_editor, is_shell) = (EDITORS.contains(&&*tool), SHELLS.contains(&&*tool));
    if !is_editor && !is_shell && !tool.ends_with("patch") {
        return Vec::new();
    }
    let parsed = Json::from_text(arguments.text());
    let arguments = if parsed.is_null() { arguments } else { &parsed };
    if is_editor {
        let path = PATH_KEYS.iter().find_map(|key| arguments[key].label());
        return path.filter(|_| arguments["command"].text() != "view").into_iter().collect();
    }
    let values = std::iter::once(arguments).chain(arguments.fields().iter().map(|(_, value)| value));
    let texts: Vec<&str> = values.flat_map(content::parts).filter_map(Json::as_str).collect();
    if is_shell && !texts.iter().any(|text| text.contains("apply_patch")) {
        return Vec::new();
    }
    let named = |line: &str| PATCH_HEADINGS.iter().find_map(|heading| line.strip_prefix(heading)).map(str::to_owned);
    texts.into_iter().flat_map(str::lines).filter_map(named).collect()
}
