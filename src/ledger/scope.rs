//! Which chats can be seen from where. Every read of a chat passes this one condition.

use rusqlite::types::{Assign, Null, ToSql};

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
    WHEN ?1 IS 1 THEN 1
    WHEN ?1 IN (SELECT name FROM projects WHERE mode != 'open') THEN c.project IS ?1
    ELSE c.project IS NULL OR c.project NOT IN (SELECT name FROM projects WHERE mode != 'open')
END)";

impl ToSql for Viewpoint {
    fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
        match self {
            Self::Outside => Null.to_sql(parameter),
            Self::Project(name) => name.to_sql(parameter),
            Self::Owner => 1.to_sql(parameter),
        }
    }
}
