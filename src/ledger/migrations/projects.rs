//! Sorts out the projects of a store from before format 8, which knew a repository by its folder's name alone.

use crate::error::Result;
use crate::import::locate;
use crate::judge::is_personal;
use crate::ledger::sql::params;
use crate::ledger::{Author, Writer};
use crate::types::{Origin, Repository, Subject, plain_path};

/// Holds for a chat whose project was named after its folder.
const NAMED_BY_FOLDER: &str = "project_by = 0 AND source IN ('claude-code', 'codex', 'gemini-cli')";

/// The repository that gave `project` its name, if the folder still tells.
fn repository_of(project: &str, folder: &str) -> Option<Repository> {
    let (name, found) = locate(Some(folder), None)?;
    if name.eq_ignore_ascii_case(project) {
        return Some(found);
    }
    // A subfolder that has since gone, with its repository.
    let root = found.root.as_deref().filter(|_| found.is_gone)?;
    let end = root.rfind(&format!("/{}/", plain_path(project)))? + 1 + project.len();
    Some(Repository { root: Some(root.get(..end)?.to_owned()), is_under_git: true, ..found })
}

impl Writer<'_> {
    pub(in crate::ledger) fn sort_out_projects(&self) -> Result<()> {
        let folders: Vec<(String, String, bool)> = self.rows(
            &format!(
                "SELECT project, folder, project IN (SELECT name FROM projects WHERE mode != 'open') FROM chats
                 WHERE {NAMED_BY_FOLDER} AND project IS NOT NULL AND folder IS NOT NULL
                 GROUP BY project, folder ORDER BY count(*) DESC, min(id)"
            ),
            [],
            |row| row.try_into(),
        )?;
        let mut located: Vec<_> = folders
            .iter()
            .filter_map(|(name, folder, is_closed)| Some((name, folder, is_closed, repository_of(name, folder)?)))
            .collect();
        // Closed ones first, so that none joins an open one. Of namesakes, the busiest on disk keeps the name.
        located.sort_by_key(|(_, _, is_closed, repository)| (!**is_closed, repository.is_gone));
        let mut moves = Vec::new();
        for (name, folder, _, repository) in &located {
            let settled = self.settle(name, repository)?;
            if let Some(mode) = self.closed_mode(name)? {
                self.adopt_mode(&settled.project, mode)?;
            }
            self.run(
                &format!(
                    "UPDATE chats SET project = ?3, repository = ?4 WHERE project = ?1 AND folder = ?2 AND {NAMED_BY_FOLDER}"
                ),
                params![name, folder, settled.project, settled.address],
            )?;
            moves.extend((settled.project != **name).then_some((*name, folder, settled.project)));
        }
        for (old, folder, new) in &moves {
            self.move_saved_words(old, folder, new)?;
        }
        for (old, _, new) in &moves {
            if !self.has_repository(old)? && self.has_repository(new)? {
                self.merge(old, new)?;
            }
        }
        self.keep_rules_home()
    }

    /// What was saved in a project during a chat in `folder`, and no other of the project's, follows that chat.
    fn move_saved_words(&self, old: &str, folder: &str, new: &str) -> Result<()> {
        let sql = "UPDATE evidence SET project = ?3 WHERE project = ?1 AND chat IS NULL
            AND memory IN (SELECT id FROM memories WHERE origin = 'saved')
            AND EXISTS (SELECT 1 FROM chats WHERE project = ?3 AND folder = ?2 AND evidence.time BETWEEN started AND updated)
            AND NOT EXISTS (SELECT 1 FROM chats WHERE project = ?1 AND evidence.time BETWEEN started AND updated)";
        self.run(sql, [old, folder, new]).map(drop)
    }

    /// Rules that were learned in a repository as the user's own become that repository's.
    fn keep_rules_home(&self) -> Result<()> {
        let sql =
            format!("SELECT id FROM chats WHERE project IS NOT NULL AND (folder IS NOT NULL OR ({NAMED_BY_FOLDER}))");
        let at_work: rustc_hash::FxHashSet<i64> = self.rows(&sql, [], |row| row.get(0))?.into_iter().collect();
        for record in self.records()? {
            let body = &record.body;
            if matches!(record.origin, Origin::Chat | Origin::Dream)
                && (body.author, body.subject) == (Author::Learned, Subject::User)
                && record.evidence.iter().all(|evidence| evidence.chat.is_some_and(|chat| at_work.contains(&chat)))
                && !is_personal(&body.text, &body.kind, &body.topic, false)
            {
                let sql = "UPDATE memory_versions SET body = json_set(body, '$.subject', 'project') WHERE memory = ?1";
                self.run(sql, [record.row])?;
            }
        }
        Ok(())
    }
}
