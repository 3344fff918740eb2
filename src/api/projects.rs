//! From a working folder to its project.

use std::path::Path;
use std::sync::Arc;

use crate::error::AtPath;
use crate::ledger::Viewpoint;
use crate::types::Repository;
use crate::util::RealPath;
use crate::{Ibid, Result, import};

/// A repository, with the name that it goes by.
pub(super) type Workplace = Arc<(String, Repository)>;

impl Ibid {
    /// The name that the store gives, or would give, the project of a working folder. A home folder has none.
    ///
    /// It writes nothing and waits for no writer.
    pub fn project_of(&self, folder: &Path) -> Result<Option<String>> {
        Ok(self.workplace_at(folder)?.map(|(project, _)| project))
    }

    /// The same store, seen from the [project of](Self::project_of) a working folder, or from outside any.
    ///
    /// Unlike [`within`](Self::within), this ties what is saved to the folder's repository, even before that has a
    /// chat, and lets what is saved about the user reach the account. Until a repository has a chat or a memory,
    /// another may take its name, so a program that keeps running calls this for each request.
    pub fn within_folder(&self, folder: &Path) -> Result<Self> {
        let (project, workplace) = self.workplace_at(folder)?.unzip();
        Ok(Self { viewpoint: Viewpoint::of(project.as_deref()), workplace, ..self.clone() })
    }

    fn workplace_at(&self, folder: &Path) -> Result<Option<(String, Workplace)>> {
        let whole = match folder.components().any(|part| part == std::path::Component::ParentDir) {
            true => folder.real_path().or_else(|_| std::path::absolute(folder)),
            false => std::path::absolute(folder),
        };
        let Some((name, repository)) = import::locate(Some(&whole.at(folder)?.to_string_lossy()), None) else {
            return Ok(None);
        };
        let project = self.store.ledger.read(|reader| reader.project_of(&name, &repository))?;
        Ok(Some((project, Arc::new((name, repository)))))
    }

    /// The same store, for putting something in its project. That of a working folder now gets its name for good.
    pub(super) fn settled(&self) -> Result<Self> {
        let Some((name, repository)) = self.workplace.as_deref() else { return Ok(self.clone()) };
        let project = self.store.ledger.write(|writer| writer.settle(name, repository))?.project;
        Ok(Self { viewpoint: Viewpoint::Project(project), ..self.clone() })
    }
}
