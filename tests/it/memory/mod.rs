//! Memories and recall. Each test sets what must happen beside what must not.

mod budgets;
mod controls;
mod correcting;
mod discretion;
mod files;
mod losses;
mod model;
mod recalling;
mod saving;

use serde_json::Value;

use crate::home::{Home, text};

const MAY: &str = "2026-05-14T12:00:00Z";

/// One field of each object in a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().map_or(Vec::new(), |list| list.iter().map(|item| text(&item[field])).collect())
}

impl Home {
    /// Saves a memory, and returns its id.
    fn remember(&self, args: &[&str]) -> String {
        text(&self.json(&[&["remember"], args].concat())["id"]).to_owned()
    }

    fn listed(&self, args: &[&str]) -> Vec<Value> {
        self.json(&[&["memory", "list"], args].concat())["memories"].as_array().unwrap().clone()
    }

    /// The texts of the listed memories, in alphabetical order.
    fn known(&self, args: &[&str]) -> Vec<String> {
        let mut texts: Vec<String> = self.listed(args).iter().map(|memory| text(&memory["text"]).to_owned()).collect();
        texts.sort();
        texts
    }

    /// Adds a live turn, and returns what it did to memory.
    fn say(&self, chat: &str, args: &[&str]) -> Value {
        self.json(&[&["add", "--chat", chat], args].concat())["memory"].clone()
    }

    /// A pack's text, in which each of its memories and passages must stand whole.
    fn pack(&self, args: &[&str]) -> String {
        let pack = self.json(&[&["recall"], args].concat());
        for item in [each(&pack["memories"], "text"), each(&pack["passages"], "text")].concat() {
            assert!(text(&pack["text"]).contains(item), "{pack}");
        }
        text(&pack["text"]).to_owned()
    }

    /// The texts of a memory's versions.
    fn history(&self, id: &str) -> Vec<String> {
        each(&self.json(&["memory", "history", id])["versions"], "text").into_iter().map(str::to_owned).collect()
    }
}
