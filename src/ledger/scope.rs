//! Which chats can be seen from where. Every read of a chat passes this one condition.

use super::invitations::Moved;
use super::record::Detail;
use super::row::count;
use super::sql::{Param, Value, params};
use super::{Authority, Reader, Writer};
use crate::advice;
use crate::error::{Error, Result};
use crate::types::{Chat, ChatMode, MAIL, Project, ProjectMode};

/// Where a read is made from.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Viewpoint {
    /// In no project.
    #[default]
    Outside,
    Project(String),
    /// The owner's own housekeeping, such as an export, which sees every chat.
    Owner,
}

/// Holds for a chat `c` that can be seen from the viewpoint bound to `?1`.
pub(super) const VISIBLE: &str = "(CASE
    WHEN ?1 = '' THEN TRUE
    WHEN EXISTS (SELECT 1 FROM projects WHERE name = ?1 AND mode != 'open') THEN c.project IS NOT DISTINCT FROM ?1
    ELSE c.project IS NULL OR NOT EXISTS (SELECT 1 FROM projects WHERE name = c.project AND mode != 'open')
END)";

/// The empty name stands for the owner, so a project that is given it must not be bound by it.
impl Param for Viewpoint {
    fn value(&self) -> Value<'_> {
        Value::Text(match self {
            Self::Outside => None,
            Self::Project(name) => Some(name.as_str()).filter(|name| !name.is_empty()),
            Self::Owner => Some(""),
        })
    }

    fn null() -> Value<'static> {
        Value::Text(None)
    }
}

impl Viewpoint {
    /// From inside a project, or with `None` from outside any.
    pub fn of(project: Option<&str>) -> Self {
        project.map_or(Self::Outside, |name| Self::Project(name.to_owned()))
    }

    /// The viewpoint for changing and exporting: from outside any project, the owner may reach every chat.
    pub fn as_owner(&self) -> &Self {
        if *self == Self::Outside { &Self::Owner } else { self }
    }
}

impl Reader<'_> {
    /// The projects that have a visible chat. The owner also sees those that have only a mode.
    pub fn projects(&self, from: &Viewpoint) -> Result<Vec<Project>> {
        let sql = format!(
            "SELECT name, coalesce((SELECT mode FROM projects p WHERE p.name = named.name), 'open'), sum(chats) FROM (
                SELECT project AS name, 1 AS chats FROM chats c WHERE project IS NOT NULL AND {VISIBLE}
                UNION ALL SELECT name, 0 FROM projects WHERE ?1 IN ('', name)
             ) named GROUP BY name ORDER BY name"
        );
        self.rows(&sql, [from], |row| Ok(Project { name: row.get(0)?, mode: row.get(1)?, chats: count(row, 2)? }))
    }

    /// Whether any chat, memory or mode has given a project this name.
    pub fn has_project(&self, name: &str) -> Result<bool> {
        self.value(
            "SELECT EXISTS (SELECT 1 FROM chats WHERE project = ?1) OR EXISTS (SELECT 1 FROM projects WHERE name = ?1)
                OR EXISTS (SELECT 1 FROM evidence WHERE project = ?1)",
            [name],
        )
    }

    /// A mistyped name reads as an open project, which sees far more than the closed one that was meant.
    pub fn refuse_unknown_project(&self, from: &Viewpoint) -> Result<()> {
        match from {
            Viewpoint::Project(name) if !self.has_project(name)? => Err(Error::Invalid(format!(
                "nothing was changed, as there is no such project as {name:?} yet. {}",
                advice::LIST_PROJECTS
            ))),
            _ => Ok(()),
        }
    }

    pub fn closed_projects(&self) -> Result<Vec<String>> {
        self.rows("SELECT name FROM projects WHERE mode != 'open' ORDER BY name", [], |row| row.get(0))
    }

    pub fn is_in_sight(&self, from: &Viewpoint, chat: i64) -> Result<bool> {
        self.value(&format!("SELECT EXISTS (SELECT 1 FROM chats c WHERE id = ?2 AND {VISIBLE})"), params![from, chat])
    }

    pub fn chat(&self, chat: i64) -> Result<Option<Chat>> {
        Ok(self.select_chats("c.id = ?2", params![Viewpoint::Owner, chat], Detail::Record)?.pop())
    }
}

impl Writer<'_> {
    pub fn set_project_mode(&self, project: &str, mode: ProjectMode) -> Result<()> {
        let is_by_name = !self.has_repository(project)?;
        let sql =
            "INSERT INTO projects VALUES (?1, ?2, ?3) ON CONFLICT (name) DO UPDATE SET mode = ?2, is_by_name = ?3";
        self.run(sql, params![project, mode, is_by_name])?;
        self.place_invitations()
    }

    pub fn set_chat_project(&self, chat: i64, project: Option<&str>) -> Result<()> {
        let sql = "SELECT chat_id, project FROM chats WHERE id = ?1 AND source = ?2";
        let moved = self.rows(sql, params![chat, MAIL], |row| Ok(Moved { thread: row.get(0)?, from: row.get(1)? }))?;
        let sql = "UPDATE chats SET project = ?2, project_by = ?3, repository = NULL WHERE id = ?1";
        self.run(sql, params![chat, project, Authority::User as u8])?;
        moved.iter().try_for_each(|moved| self.place_invitations_after(Some(moved)))
    }

    pub fn set_chat_mode(&self, chat: i64, mode: ChatMode) -> Result<()> {
        // A chat that is let back into memory must count as changed, or no dream would read it.
        self.touch_opening(chat)?;
        self.run("UPDATE chats SET mode = ?2, mode_by = ?3 WHERE id = ?1", params![chat, mode, Authority::User as u8])
            .map(drop)
    }
}
