//! Looks at a store's files from outside, and harms them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use rusqlite::Connection;
use serde_json::Value;

use crate::home::{Home, text};

impl Home {
    /// A path in the default user's folder.
    pub fn stored(&self, name: &str) -> PathBuf {
        self.options().store_dir().unwrap().join(name)
    }

    /// Gives a user a `config.toml`, sound or not, and returns the name that errors give it.
    pub fn configure(&self, user: &str, settings: &str) -> String {
        let Some(database) = &self.database else {
            return self.file(&format!("home/users/{user}/config.toml"), settings);
        };
        self.json(&["config", "load", "--user", user, &self.file("config.toml", "")]);
        let hex: String = settings.bytes().map(|byte| format!("{byte:02x}")).collect();
        database.sql_as(user, &format!("UPDATE files SET contents = '\\x{hex}' WHERE name = 'config.toml'"));
        "config.toml".into()
    }

    pub fn sql(&self) -> Connection {
        Connection::open(self.stored("ledger.sqlite")).unwrap()
    }

    /// Changes the default user's ledger behind ibid's back.
    pub fn plant(&self, sql: &str) {
        match &self.database {
            Some(database) => drop(database.sql_as("default", sql)),
            None => self.sql().execute_batch(sql).unwrap(),
        }
    }

    pub fn number(&self, sql: &str) -> i64 {
        match &self.database {
            Some(database) => database.sql_as("default", sql).trim().parse().unwrap(),
            None => self.sql().query_row(sql, [], |row| row.get(0)).unwrap(),
        }
    }

    /// Every file of the home, by its path in there.
    pub fn contents(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let files = walkdir::WalkDir::new(self.path()).into_iter().flatten().filter(|file| file.file_type().is_file());
        let read = |path: &Path| (path.strip_prefix(self.path()).unwrap().to_owned(), fs::read(path).unwrap());
        files.map(|file| read(file.path())).collect()
    }

    pub fn holding(contents: &BTreeMap<PathBuf, Vec<u8>>) -> Self {
        let (home, mut folders) = (Self::new(), fs::DirBuilder::new());
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
        for (name, bytes) in contents {
            let path = home.path().join(name);
            folders.recursive(true).create(path.parent().unwrap()).unwrap();
            fs::write(path, bytes).unwrap();
        }
        home
    }

    /// In a file of the home, or a row of its database.
    pub fn has_on_disk(&self, bytes: impl AsRef<[u8]>) -> bool {
        let dump = self.database.iter().map(|database| database.dump().into_bytes());
        self.contents().into_values().chain(dump).any(|file| memchr::memmem::find(&file, bytes.as_ref()).is_some())
    }

    /// The keyword index's terms, which its files compress beyond the reach of a byte search.
    pub fn terms(&self) -> BTreeSet<String> {
        // A cache has files only once it is searched, and for few messages none.
        if self.database.is_some() {
            self.hits(&["anything", "--mode=keyword"]);
            if !self.stored("keyword").exists() {
                return BTreeSet::new();
            }
        }
        let (index, mut terms) = (tantivy::Index::open_in_dir(self.stored("keyword")).unwrap(), BTreeSet::new());
        for segment in index.searchable_segments().unwrap() {
            let segment = tantivy::SegmentReader::open(&segment).unwrap();
            for (field, _) in index.schema().fields().filter(|(_, entry)| entry.is_indexed()) {
                let postings = segment.inverted_index(field).unwrap();
                let mut stream = postings.terms().stream().unwrap();
                while stream.advance() {
                    terms.insert(String::from_utf8_lossy(stream.key()).into_owned());
                }
            }
        }
        terms
    }

    /// The message id of every stored revision, sorted.
    pub fn ids(&self) -> Vec<String> {
        let mut ids: Vec<_> = self.lines(&["export"]).iter().map(|line| text(&line["message_id"]).to_owned()).collect();
        ids.sort();
        ids
    }

    pub fn forget(&self, what: &[&str]) -> Value {
        self.json(&[&["forget", "--yes"], what].concat())
    }

    pub fn assert_sound(&self) {
        let diagnosis = self.json(&["doctor"]);
        assert_eq!(diagnosis["sound"], true, "{diagnosis}");
    }
}
