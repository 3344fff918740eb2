//! From a working folder to its project.

use std::path::Path;

use crate::error::AtPath;
use crate::{Ibid, Result, import};

impl Ibid {
    /// The name that the store gives, or would give, the project of a working folder. A home folder has none.
    ///
    /// It writes nothing and waits for no writer.
    pub fn project_of(&self, folder: &Path) -> Result<Option<String>> {
        Ok(import::project_of(&std::path::absolute(folder).at(folder)?.to_string_lossy()))
    }

    /// The same store, seen from the [project of](Self::project_of) a working folder, or from outside any.
    ///
    /// Unlike [`within`](Self::within), this ties what is saved to the folder's repository, even before that has a
    /// chat, and lets what is saved about the user reach the account. Until a repository has a chat or a memory,
    /// another may take its name, so a program that keeps running calls this for each request.
    pub fn within_folder(&self, folder: &Path) -> Result<Self> {
        Ok(self.project_of(folder)?.map_or_else(|| self.clone(), |project| self.within(project)))
    }
}
