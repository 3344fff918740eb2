//! Rankings and labels in the formats that `trec_eval` reads.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use ibid::Result;

use super::sets::Question;
use super::unwritable;

pub struct Trec {
    folder: PathBuf,
    /// The lines of each mode's run.
    runs: BTreeMap<String, String>,
    qrels: BTreeSet<String>,
}

impl Trec {
    pub fn new(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
        Ok(Self { folder: folder.to_owned(), runs: BTreeMap::new(), qrels: BTreeSet::new() })
    }

    pub fn record(&mut self, mode: &str, question: &Question, found: &[String]) {
        let topic = field(&question.id);
        self.qrels.extend(question.gold.iter().map(|id| format!("{topic} 0 {} 1\n", field(id))));
        let mut seen = HashSet::new();
        let ranked = found.iter().enumerate().filter(|(_, id)| seen.insert(*id));
        // Scorers sort by score and break ties their own way, so the score is made from the rank.
        let lines = ranked
            .map(|(place, id)| format!("{topic} Q0 {} {} {} ibid-{mode}\n", field(id), place + 1, found.len() - place));
        self.runs.entry(mode.to_owned()).or_default().extend(lines);
    }

    pub fn write(self) -> Result<()> {
        let runs = self.runs.into_iter().map(|(mode, lines)| (format!("{mode}.run"), lines));
        runs.chain([("qrels".to_owned(), self.qrels.into_iter().collect())]).try_for_each(|(name, lines)| {
            let path = self.folder.join(name);
            fs::write(&path, lines).map_err(|error| unwritable(&path, &error))
        })
    }
}

/// White space parts the fields, so within one it is percent-encoded.
fn field(id: &str) -> String {
    let encode = |c: char| match c == '%' || c.is_whitespace() || c.is_control() {
        true => c.to_string().bytes().map(|byte| format!("%{byte:02X}")).collect(),
        false => c.to_string(),
    };
    id.chars().map(encode).collect()
}
