//! Random sequences of changes, compared after each with a simple model, from every viewpoint.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use ibid::{Cite, Filter, Forget, Ibid, ImportOptions, Message, Mode, ProjectMode, Query, Role};

use crate::home::Home;

const PROJECTS: [Option<&str>; 4] = [None, Some("red"), Some("green"), Some("blue")];
const MODES: [ProjectMode; 3] = [ProjectMode::Open, ProjectMode::Separate, ProjectMode::Isolated];
const WORDS: [&str; 3] = ["alpaca", "badger", "coyote"];

/// A chat's id and a message's.
type Id = (String, String);

#[derive(Default)]
struct Model {
    texts: BTreeMap<Id, String>,
    /// Each chat's project, and whether the user set it.
    chats: BTreeMap<String, (Option<&'static str>, bool)>,
    closed: BTreeSet<&'static str>,
    forgotten: BTreeSet<Id>,
    forgotten_chats: BTreeSet<String>,
    /// Each chat with the projects in which messages of it were forgotten.
    forgotten_in: BTreeSet<(String, &'static str)>,
    cites: BTreeMap<Id, Cite>,
}

impl Model {
    fn sees(&self, from: Option<&str>, chat: &str) -> bool {
        let is_closed = |project: Option<&str>| project.is_some_and(|name| self.closed.contains(name));
        self.chats.get(chat).is_some_and(|&(project, _)| project == from || !(is_closed(from) || is_closed(project)))
    }

    fn put(&mut self, id: Id, text: String, project: Option<&'static str>) {
        if !self.forgotten.contains(&id) && !self.forgotten_chats.contains(&id.0) {
            let was_in = self.closed.iter().copied().find(|&name| self.forgotten_in.contains(&(id.0.clone(), name)));
            let chat = self.chats.entry(id.0.clone()).or_insert((was_in, false));
            let stays = chat.1 || chat.0.is_some_and(|name| self.closed.contains(name));
            chat.0 = if stays { chat.0 } else { project.or(chat.0) };
            self.texts.insert(id, text);
        }
    }

    fn forget(&mut self, goes: impl Fn(&Id) -> bool) {
        let chats = self.texts.keys().filter(|id| goes(id)).map(|id| &id.0);
        self.forgotten_in.extend(chats.filter_map(|chat| Some((chat.clone(), self.chats[chat].0?))));
        self.forgotten.extend(self.texts.extract_if(.., |id, _| goes(id)).map(|(id, _)| id));
        self.chats.retain(|chat, _| self.texts.keys().any(|id| id.0 == *chat));
    }

    fn step(&mut self, random: &mut Rng, ibid: &Ibid) {
        let (id, project) = ((random.u8(..6).to_string(), random.u8(..3).to_string()), PROJECTS[random.usize(..4)]);
        let chat = id.0.clone();
        match (random.u8(..14), project) {
            (0, _) if self.texts.contains_key(&id) && self.cites.contains_key(&id) => {
                ibid.forget(&Forget::Message(self.cites[&id])).unwrap();
                self.forget(|other| *other == id);
            }
            (1, _) if self.chats.contains_key(&chat) => {
                ibid.forget(&Forget::chat(&chat, None)).unwrap();
                self.forget(|other| other.0 == chat);
                self.forgotten_chats.insert(chat);
            }
            (2, _) => {
                ibid.lift(&Forget::chat(&chat, None)).unwrap();
                self.forgotten.retain(|other| other.0 != chat);
                self.forgotten_in.retain(|other| other.0 != chat);
                self.forgotten_chats.remove(&chat);
            }
            (3 | 4, _) if self.chats.contains_key(&chat) => {
                ibid.move_chat(&chat, None, project).unwrap();
                self.chats.insert(chat, (project, true));
            }
            (5 | 6, Some(project)) => {
                let mode = MODES[random.usize(..3)];
                ibid.set_project_mode(project, mode).unwrap();
                _ = if mode == ProjectMode::Open { self.closed.remove(project) } else { self.closed.insert(project) };
            }
            _ => {
                let text = format!("{} {}", WORDS[random.usize(..3)], random.u8(..3));
                let mut message = Message::new(&id.0, &id.1, Role::User, &text);
                message.project = project.map(str::to_owned);
                let line = serde_json::to_vec(&message).unwrap();
                ibid.import_from("line", &line[..], &ImportOptions::default().embed(false)).unwrap();
                self.put(id, text, project);
            }
        }
    }

    fn check(&mut self, outside: &Ibid, from: Option<&str>) {
        let ibid = from.map_or_else(|| outside.clone(), |project| outside.within(project));
        for (word, mode) in WORDS.into_iter().zip([Mode::Keyword, Mode::Keyword, Mode::Hybrid]) {
            let mut found = BTreeMap::new();
            for hit in ibid.search(Query::new(word).mode(mode).limit(100)).unwrap().hits {
                let id = (hit.message.chat_id, hit.message.message_id);
                assert!(self.sees(from, &id.0) && self.texts[&id] == hit.message.text, "{id:?} from {from:?}");
                self.cites.insert(id.clone(), hit.cite);
                assert!(found.insert(id, hit.message.text).is_none());
            }
            for (id, _) in self.texts.iter().filter(|(id, text)| text.contains(word) && self.sees(from, &id.0)) {
                assert!(found.contains_key(id), "{id:?} from {from:?}");
            }
        }
        let listed: BTreeSet<_> =
            ibid.chats(&Filter::default(), 0..100).unwrap().into_iter().map(|chat| chat.chat_id).collect();
        assert_eq!(listed, self.chats.keys().filter(|chat| self.sees(from, chat)).cloned().collect());
        for (id, &cite) in &self.cites {
            assert_eq!(ibid.show(cite, 1).is_ok(), self.texts.contains_key(id) && self.sees(from, &id.0), "{id:?}");
            assert_eq!(ibid.show_chat(&id.0, None).is_ok(), self.sees(from, &id.0));
        }
    }
}

#[test]
fn the_store_agrees_with_a_simple_model_under_every_scope() {
    for seed in 0..3 {
        let (home, mut random, mut model) = (Home::new(), Rng::with_seed(seed), Model::default());
        let open = || home.open();
        let mut handles = [open(), open()];
        for step in 0..50 {
            println!("seed {seed}, step {step}");
            model.step(&mut random, &handles[step % 2]);
            if random.u8(..5) == 0 {
                handles[random.usize(..2)] = open();
            }
            PROJECTS.into_iter().for_each(|from| model.check(&handles[random.usize(..2)], from));
            model.cites.retain(|id, _| model.texts.contains_key(id));
        }
        assert!(open().doctor().unwrap().sound);
    }
}

#[test]
fn scopes_are_set_from_the_command_line_and_survive_an_import() {
    let messages = [crate::home::said("a", "alpaca")];
    let home = Home::with(&messages);
    home.json(&["project", "set", "zoo", "--mode", "isolated"]);
    home.json(&["chats", "set", "chat-a", "--project", "zoo", "--mode", "no-memory"]);
    home.json(&["import", "--no-embed", "messages.jsonl", "--project", "farm"]);
    assert!(home.hits(&["alpaca", "--project", "zoo"]).is_empty());
    assert_eq!(home.hits(&["alpaca", "--in", "zoo"])[0]["mode"], "no-memory");
    assert_eq!(home.forget(&["--all", "--in", "farm"])["messages"], 0);
    assert_eq!(home.json(&["project", "list"])["projects"][0]["mode"], "isolated");
}
