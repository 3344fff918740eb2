//! Gives each repository its project. A name, once given, stays, and nothing leaves a closed project.

use super::row::Row;
use super::sql::params;
use super::{Reader, Writer};
use crate::error::Result;
use crate::types::{ProjectMode, Repository, id_hash};

/// What the ledger knows of a remote, a checkout or a path.
struct Known {
    project: String,
    is_under_git: bool,
}

/// Where a repository belongs.
struct Placement {
    project: String,
    /// The mode that a new project starts with, where it may be a closed one under another name.
    mode: Option<ProjectMode>,
    /// Projects that turn out to be parts of this one.
    parts: Vec<String>,
}

/// A project that a repository has been tied to.
pub(crate) struct Settled {
    pub project: String,
    /// Its remote, or else its path.
    pub address: Option<String>,
    /// It is new, and closed like a project that it may be the same as.
    pub was_closed: bool,
}

fn key(kind: &str, text: &str) -> i64 {
    id_hash(&format!("{kind} {text}"))
}

impl Reader<'_> {
    /// The project that a repository has, or would be given. `name` is what it goes by.
    pub fn project_of(&self, name: &str, repository: &Repository) -> Result<String> {
        Ok(self.place(name, repository)?.project)
    }

    fn place(&self, name: &str, repository: &Repository) -> Result<Placement> {
        if repository.remote.is_none() && repository.root.is_none() {
            return Ok(Placement { project: name.to_owned(), mode: None, parts: Vec::new() });
        }
        let by_remote = self.known("remote", repository.remote.as_deref())?.map(|known| known.project);
        let by_path = self.by_path(repository)?;
        let here = match (self.known("checkout", repository.checkout.as_deref())?, &by_path) {
            (Some(known), _) => Some(known.project),
            // Another remote at the same path is another repository.
            (None, Some(project)) if repository.remote.is_none() || !self.has_remote(project)? => by_path.clone(),
            (None, _) => None,
        };
        let mut parts = self.strays(repository)?;
        let is_taken = self.has_repository(name)? && !parts.iter().any(|part| part == name);
        let (project, mode) = match (by_remote, here) {
            (_, Some(here)) if self.closed_mode(&here)?.is_some() => (here, None),
            _ if !is_taken && self.closed_mode(name)?.is_some() => (name.to_owned(), None),
            (Some(project), Some(here)) => {
                parts.extend((!self.has_remote(&here)?).then_some(here));
                (project, None)
            }
            (Some(project), None) | (None, Some(project)) => (project, None),
            (None, None) => {
                let of_folder = by_path.map(|project| self.closed_mode(&project)).transpose()?.flatten();
                match is_taken {
                    true => (self.unused_name(name, repository)?, of_folder.or(self.namesakes_mode(name, repository)?)),
                    false => (name.to_owned(), of_folder),
                }
            }
        };
        parts.retain(|part| *part != project);
        Ok(Placement { project, mode, parts })
    }

    fn known(&self, kind: &str, text: Option<&str>) -> Result<Option<Known>> {
        let sql = "SELECT project, is_under_git FROM repositories WHERE key = ?1";
        let read = |row: &Row<'_>| Ok(Known { project: row.get(0)?, is_under_git: row.get(1)? });
        Ok(self.rows(sql, [text.map(|text| key(kind, text))], read)?.pop())
    }

    /// A folder that is gone belongs to the nearest repository that is known to have been around it.
    fn by_path(&self, repository: &Repository) -> Result<Option<String>> {
        let Some(root) = &repository.root else { return Ok(None) };
        let mut found = self.known("path", Some(root))?;
        for (end, _) in root.rmatch_indices('/').filter(|_| repository.is_gone) {
            if found.is_none() {
                found = self.known("path", Some(&root[..end]))?.filter(|outer| outer.is_under_git);
            }
        }
        Ok(found.map(|known| known.project))
    }

    /// The projects that were made of folders which were gone, and which lie in this repository.
    fn strays(&self, repository: &Repository) -> Result<Vec<String>> {
        let mut strays = Vec::new();
        for path in repository.paths().filter(|_| repository.is_under_git) {
            strays.extend(self.rows(
                "SELECT project FROM (
                    SELECT DISTINCT project FROM chats WHERE repository > ?1 || '/' AND repository < ?1 || '0'
                    UNION SELECT project FROM repositories WHERE key = ?2
                 ) found WHERE NOT EXISTS (SELECT 1 FROM repositories WHERE project = found.project AND NOT is_gone)
                 ORDER BY project",
                params![path, (!repository.is_gone).then(|| key("path", path))],
                |row| row.get::<String>(0),
            )?);
        }
        Ok(strays)
    }

    pub(super) fn has_repository(&self, project: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM repositories WHERE project = ?1)", [project])
    }

    fn has_remote(&self, project: &str) -> Result<bool> {
        self.value("SELECT EXISTS (SELECT 1 FROM repositories WHERE project = ?1 AND is_remote)", [project])
    }

    pub(super) fn closed_mode(&self, project: &str) -> Result<Option<ProjectMode>> {
        self.value("SELECT (SELECT mode FROM projects WHERE name = ?1 AND mode != 'open')", [project])
    }

    /// The mode of a closed project called `name`, unless the user closed a repository that is surely another.
    fn namesakes_mode(&self, name: &str, repository: &Repository) -> Result<Option<ProjectMode>> {
        let is_by_name: bool =
            self.value("SELECT EXISTS (SELECT 1 FROM projects WHERE name = ?1 AND is_by_name)", [name])?;
        let is_another = !is_by_name && repository.remote.is_some() && self.has_remote(name)?;
        // A folder that is gone may have been a clone of any of them.
        let may_be = |closed: &String| {
            repository.is_gone && repository.remote.is_none() && closed.ends_with(&format!("/{name}"))
        };
        let namesake =
            self.closed_projects()?.into_iter().find(|closed| (closed == name && !is_another) || may_be(closed));
        namesake.map_or(Ok(None), |namesake| self.closed_mode(&namesake))
    }

    fn unused_name(&self, name: &str, repository: &Repository) -> Result<String> {
        for longer in repository.longer_names(name) {
            if !self.has_project(&longer)? && !self.has_repository(&longer)? {
                return Ok(longer);
            }
        }
        unreachable!("the numbered names do not end")
    }
}

impl Writer<'_> {
    /// Ties a repository to its project for good.
    pub fn settle(&self, name: &str, repository: &Repository) -> Result<Settled> {
        let Placement { project, mode, parts } = self.place(name, repository)?;
        let was_closed = mode.map(|mode| self.adopt_mode(&project, mode)).transpose()?.unwrap_or(false);
        parts.iter().try_for_each(|part| self.merge(part, &project))?;
        let Repository { remote, checkout, is_under_git, is_gone, .. } = repository;
        let keys = (remote.iter().map(|remote| ("remote", remote)))
            .chain(checkout.iter().map(|checkout| ("checkout", checkout)))
            .chain(repository.paths().map(|path| ("path", path)));
        for (kind, text) in keys {
            let (key, is_remote) = (key(kind, text), kind == "remote");
            if !is_remote && !is_gone {
                // The folder now holds this repository, whatever it held before.
                self.run(
                    "DELETE FROM repositories WHERE key = ?1 AND project != ?2
                        AND project NOT IN (SELECT name FROM projects WHERE mode != 'open')",
                    params![key, project],
                )?;
            }
            self.run(
                "INSERT INTO repositories AS was VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (key) DO UPDATE
                 SET is_under_git = was.is_under_git OR ?4, is_gone = was.is_gone AND ?5
                 WHERE was.project = ?2 AND (was.is_under_git < ?4 OR was.is_gone > ?5)",
                params![key, project, is_remote, is_under_git, *is_gone && !is_remote],
            )?;
        }
        Ok(Settled { address: self.address(&project, repository)?, project, was_closed })
    }

    /// Gives a project a mode, unless it has one. Returns whether it did.
    pub(super) fn adopt_mode(&self, project: &str, mode: ProjectMode) -> Result<bool> {
        let sql = "INSERT INTO projects VALUES (?1, ?2, NOT EXISTS (SELECT 1 FROM repositories WHERE project = ?1))
                   ON CONFLICT DO NOTHING";
        Ok(self.run(sql, params![project, mode])? > 0)
    }

    /// All chats of a project carry one address, so that an export keeps them together. A remote replaces a path.
    fn address(&self, project: &str, repository: &Repository) -> Result<Option<String>> {
        let sql =
            "SELECT (SELECT repository FROM chats WHERE project = ?1 AND repository IS NOT NULL ORDER BY id LIMIT 1)";
        let stored: Option<String> = self.value(sql, [project])?;
        let is_own = self.known("remote", repository.remote.as_deref())?.is_some_and(|known| known.project == project);
        let has_remote = stored.as_deref().and_then(crate::types::plain_remote).is_some();
        let remote = repository.remote.clone().filter(|_| is_own && !has_remote);
        if remote.is_some() {
            let sql = "UPDATE chats SET repository = ?2 WHERE project = ?1 AND repository IS NOT NULL";
            self.run(sql, params![project, remote])?;
        }
        Ok(remote.or(stored).or(repository.root.clone()))
    }

    /// Moves all of `part` to `whole`. One that is closed, or has custom instructions, stays as the user made it.
    pub(super) fn merge(&self, part: &str, whole: &str) -> Result<()> {
        let has_instructions: bool = self.value(
            "SELECT EXISTS (SELECT 1 FROM evidence e CROSS JOIN memories m ON m.id = e.memory
                WHERE e.project = ?1 AND m.origin = 'instructions')",
            [part],
        )?;
        if has_instructions || self.closed_mode(part)?.is_some() {
            return Ok(());
        }
        for sql in [
            "UPDATE chats SET project = ?2, repository = CASE WHEN repository IS NOT NULL THEN coalesce(
                (SELECT repository FROM chats WHERE project = ?2 AND repository IS NOT NULL ORDER BY id LIMIT 1), repository)
             END WHERE project = ?1",
            "UPDATE evidence SET project = ?2 WHERE project = ?1",
            "UPDATE repositories SET project = ?2 WHERE project = ?1",
        ] {
            self.run(sql, [part, whole])?;
        }
        self.run("DELETE FROM projects WHERE name = ?1", [part]).map(drop)
    }

    /// A project of which nothing is left loses its name too.
    pub(super) fn erase_unused_repositories(&self) -> Result<()> {
        let sql =
            "DELETE FROM repositories WHERE NOT (EXISTS (SELECT 1 FROM chats WHERE project = repositories.project)
            OR EXISTS (SELECT 1 FROM evidence WHERE project = repositories.project)
            OR EXISTS (SELECT 1 FROM projects WHERE name = repositories.project))";
        self.run(sql, []).map(drop)
    }
}
