//! The files that a coding agent edited. They lie in their message's row, and so go wherever it does.

use rustc_hash::FxHashSet;

use super::gate::MAX_LABEL_BYTES;
use super::scope::VISIBLE;
use super::sql::params;
use super::{Reader, Viewpoint};
use crate::error::Result;
use crate::secrets;
use crate::types::plain_path;

/// Holds for a message `m` whose edits count, as the index `messages_with_files` has it.
const HAS_EDITS: &str = "m.files IS NOT NULL AND m.is_current AND m.branch IS DISTINCT FROM 'abandoned'";

/// Each name once, masked and on one line.
pub(super) fn admitted(files: Vec<String>) -> Vec<String> {
    let mut seen = FxHashSet::default();
    let names = files.iter().map(|file| file.trim()).filter(|file| (1..=MAX_LABEL_BYTES).contains(&file.len()));
    let masked = names.map(|file| secrets::masked(&file.replace(char::is_control, " ")));
    masked.filter(|file| seen.insert(file.clone())).collect()
}

pub(super) fn joined(files: &[String]) -> Option<String> {
    (!files.is_empty()).then(|| files.join("\n"))
}

pub(super) fn split(joined: Option<&str>) -> Vec<String> {
    joined.into_iter().flat_map(str::lines).map(str::to_owned).collect()
}

/// As seen from `folder`, if it lies there.
fn relative<'f>(file: &'f str, folder: Option<&str>) -> &'f str {
    let inside =
        folder.and_then(|folder| file.strip_prefix(folder.trim_end_matches(['/', '\\']))?.strip_prefix(['/', '\\']));
    inside.unwrap_or(file).trim_start_matches("./")
}

fn is_absolute(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', ..] | [_, b':', ..])
}

/// Whether `wanted`, which is [`comparable`], is the file's name or the end of its path, or with a last `/` a folder of it.
fn is_meant(wanted: &str, file: &str, folder: Option<&str>) -> bool {
    let whole = match folder.filter(|_| !is_absolute(file)) {
        Some(folder) => comparable(&format!("{folder}/{file}")),
        None => comparable(file),
    };
    if !wanted.ends_with('/') {
        return whole.ends_with(wanted);
    }
    // A folder above the working one counts only by its full path, since many keep all their code under `src`.
    let working = folder.map(comparable).unwrap_or_default();
    let above = if whole.starts_with(&working) { working.trim_end_matches('/').len() } else { 0 };
    whole.starts_with(wanted) || whole.rfind(wanted).is_some_and(|at| at + wanted.len() > above)
}

/// In lower case, and with a `/` before its first part, so that only whole parts match.
fn comparable(path: &str) -> String {
    let end = if path.ends_with(['/', '\\']) { "/" } else { "" };
    format!("/{}{end}", plain_path(&path.to_lowercase()).trim_start_matches("./").trim_start_matches('/'))
}

impl Reader<'_> {
    pub(super) fn files_of_chat(&self, chat: i64, folder: Option<&str>) -> Result<Vec<String>> {
        let sql = format!(
            "SELECT files FROM messages m INDEXED BY messages_with_files WHERE chat = ?1 AND {HAS_EDITS}
             ORDER BY seq, files"
        );
        let lists: Vec<String> = self.rows(&sql, [chat], |row| row.get(0))?;
        let (files, mut seen) = (lists.iter().flat_map(|list| list.lines()), FxHashSet::default());
        Ok(files.map(|file| relative(file, folder)).filter(|file| seen.insert(*file)).map(str::to_owned).collect())
    }

    /// The rows of the chat and the message of each visible turn that edited `file`, the latest first.
    pub fn edits_of(&self, from: &Viewpoint, file: &str) -> Result<Vec<(i64, i64)>> {
        let wanted = comparable(file.trim());
        // SQL folds the case of ASCII alone, so other names are told apart only below.
        let name = wanted.rsplit('/').next().filter(|name| name.is_ascii()).unwrap_or_default();
        let sql = format!(
            "SELECT c.id, m.id, m.files, c.folder FROM messages m INDEXED BY messages_with_files CROSS JOIN chats c ON c.id = m.chat
             WHERE {HAS_EDITS} AND instr(lower(m.files), ?2) > 0 AND {VISIBLE}
             ORDER BY c.updated DESC NULLS LAST, c.id DESC, m.seq DESC"
        );
        let edits = self.rows(&sql, params![from, name], |row| {
            let (files, folder) = (row.text(2)?, row.text_or_null(3)?);
            let rows = (row.get(0)?, row.get(1)?);
            Ok(files.lines().any(|file| is_meant(&wanted, file, folder)).then_some(rows))
        })?;
        Ok(edits.into_iter().flatten().collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_meant_by_whole_parts_of_its_path() {
        let means = |wanted: &str, file: &str| is_meant(&comparable(wanted), file, Some("/code/mill"));
        for wanted in
            ["auth.rs", "Auth.RS", "src/auth.rs", "./src/auth.rs", r"src\auth.rs", "/code/mill/src/auth.rs", "src/"]
        {
            assert!(means(wanted, "src/auth.rs") && means(wanted, "/code/mill/src/auth.rs"), "{wanted}");
        }
        assert!(!is_meant("/src/", "README.md", Some("/home/jo/src/mill")) && means("mill/", "README.md"));
        assert!(means("src/auth.rs", r"C:\Code\src\Auth.rs") && means("인증.py", "인증.py"));
        assert!(
            !means("auth.rs", "src/oauth.rs")
                && !means("auth.rs", "auth.rs.bak")
                && !means("lib/auth.rs", "src/auth.rs")
        );
    }
}
