//! Consolidation, with a judge that needs no model and says what each test tells it to.

use std::path::Path;
use std::sync::Arc;

use jiff::ZonedDateTime;

use crate::embed::Models;
use crate::error::{Error, Result};
use crate::judge::{Belief, Judge, Language, Relation, Sensitivity, Verdict, Window};
use crate::ledger::{Authority, Viewpoint, Written};
use crate::memory::Memories;
use crate::store::Store;
use crate::types::{Action, MemoryKind, MemoryStatus, Message, Note, Role};
use crate::util::files::Lock;

/// A piece with "maybe" is likely, and any other is sure. Statements that share their first word repeat each other,
/// and the newer replaces the older if it has "instead". It has no model for anything but English.
struct Scripted<'a>(&'a Path);

impl Scripted<'_> {
    fn start(&self, language: Language) -> Result<()> {
        assert!(Lock::if_free(&self.0.join("locks/ledger"))?.is_some(), "a model ran inside a write transaction");
        if language == Language::English { Ok(()) } else { Err(Error::model("other", "it is missing", "Fetch it")) }
    }
}

impl Judge for Scripted<'_> {
    fn version(&self) -> u32 {
        1
    }

    fn read(&self, language: Language, windows: &[&Window<'_>]) -> Result<Vec<Vec<Verdict>>> {
        self.start(language)?;
        let verdict = |text: &str| Verdict {
            lasting: 0.5 + text.len() as f32 / 1000.0,
            belief: if text.contains("maybe") { Belief::Likely } else { Belief::Sure },
            is_plain: true,
            kind: MemoryKind::Fact,
            topic: "general".into(),
            sensitivity: Sensitivity::Ordinary,
            about_project: false,
            passing: false,
            ends_something: false,
        };
        Ok(windows.iter().map(|window| window.pieces.iter().map(|piece| verdict(piece.text)).collect()).collect())
    }

    fn compare(&self, language: Language, pairs: &[(&str, &str)]) -> Result<Vec<Relation>> {
        self.start(language)?;
        let relation = |&(older, newer): &(&str, &str)| match older.split(' ').next() == newer.split(' ').next() {
            true if newer.contains("instead") => Relation::Replaces,
            true => Relation::Repeats,
            false => Relation::Unrelated,
        };
        Ok(pairs.iter().map(relation).collect())
    }

    fn embed(&self, language: Language, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.start(language).map(|()| vec![vec![1.0, 0.0]; texts.len()])
    }
}

fn with_memories(test: impl FnOnce(&Memories<'_>)) {
    let dir = tempfile::tempdir().unwrap();
    let store = Store::new(dir.path().to_owned(), Models::new(None, Arc::new(|_| {})));
    test(&Memories { judge: &Scripted(dir.path()), ..store.memories(&Viewpoint::Outside, ZonedDateTime::now()) });
}

impl Memories<'_> {
    fn say(&self, chat: &str, text: &str) -> Vec<Action> {
        let message = Message::new(chat, text, Role::User, text).at(self.now.timestamp());
        let mut written = Written { new_rows: Some(Default::default()), ..Written::default() };
        self.ledger.write(|writer| writer.put(message.into(), Authority::Source, &mut written)).unwrap();
        let changes = self.learn_live(&written.new_rows.unwrap().messages, false).unwrap();
        changes.iter().map(|change| change.action).collect()
    }

    fn with_status(&self, status: MemoryStatus) -> Vec<String> {
        let all = self.all().unwrap().into_iter().map(|one| one.memory);
        all.filter(|memory| memory.status == status).map(|memory| memory.text).collect()
    }
}

#[test]
fn a_suggestion_comes_into_force_when_said_afresh_and_not_when_sent_again() {
    with_memories(|memories| {
        assert_eq!(memories.say("a", "bees are maybe my thing"), [Action::Suggested]);
        assert_eq!(memories.say("b", "Bees are maybe my thing!"), [Action::Joined]);
        assert_eq!(memories.say("a", "bees really are maybe still my thing"), [Action::Joined]);
        assert!(memories.with_status(MemoryStatus::Current).is_empty());
        assert_eq!(memories.say("c", "bees maybe are what I like most"), [Action::Joined, Action::Updated]);
        assert_eq!(memories.with_status(MemoryStatus::Current), ["bees are maybe my thing"]);
    });
}

#[test]
fn suggestions_are_few_and_the_likeliest_stay() {
    with_memories(|memories| {
        for number in 0..25 {
            memories.say("a", &format!("{} maybe {}", "x".repeat(number + 1), "y".repeat(number % 20)));
        }
        let waiting = memories.with_status(MemoryStatus::Suggested);
        assert_eq!(waiting.iter().map(String::len).collect::<Vec<_>>(), [46, 44]);
    });
}

#[test]
fn a_dismissed_suggestion_does_not_return() {
    with_memories(|memories| {
        memories.say("a", "bees are maybe my thing");
        memories.review(&memories.all().unwrap()[0].memory.id, false).unwrap();
        assert!(memories.say("b", "bees are maybe my thing").is_empty() && memories.all().unwrap().is_empty());
    });
}

#[test]
fn what_the_user_saves_is_never_swallowed_and_an_assistant_yields_to_it() {
    with_memories(|memories| {
        memories.say("a", "tea suits me");
        let saved = memories.remember(Note::new("tea is what suits me best"), false).unwrap();
        assert_eq!((saved.text.as_str(), saved.evidence.len()), ("tea is what suits me best", 2));
        assert!(
            memories.remember(Note::new("tea with milk instead").by_assistant(), false).unwrap().replaced.is_empty()
        );
        let changed = memories.remember(Note::new("tea without sugar instead"), false).unwrap();
        assert_eq!((changed.replaced.len(), memories.with_status(MemoryStatus::Current).len()), (2, 1));
    });
}

#[test]
fn a_missing_model_for_one_language_does_not_stop_another() {
    with_memories(|memories| {
        memories.remember(Note::new("나는 채식주의자야"), false).unwrap();
        assert!(memories.say("a", "나는 부산에 살아").is_empty());
        assert_eq!(memories.say("a", "tea suits me"), [Action::Added]);
        assert_eq!(memories.say("a", "tea with milk instead"), [Action::Added, Action::Superseded]);
    });
}
