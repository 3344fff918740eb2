//! The public library.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use ibid::jiff::tz::TimeZone;
use ibid::jiff::{SignedDuration, Timestamp};
use ibid::{Embedder, Error, Filter, ImportOptions, Message, Mode, Purpose, Query, Role};
use serde_json::json;

use crate::home::{Home, jsonl, said, with};

/// The real model under another name, which records its work and fails on request.
struct Watched {
    real: Arc<dyn Embedder>,
    passages: Mutex<Vec<String>>,
    calls_left: AtomicUsize,
}

impl Watched {
    fn failing_after(calls: usize) -> Arc<Self> {
        let real = ibid::load_embedder("all-MiniLM-L6-v2").unwrap();
        Arc::new(Self { real, passages: Mutex::default(), calls_left: calls.into() })
    }
}

impl Embedder for Watched {
    fn name(&self) -> &str {
        "watched"
    }

    fn dimensions(&self) -> usize {
        self.real.dimensions()
    }

    fn embed(&self, texts: &[&str], purpose: Purpose) -> ibid::Result<Vec<Vec<f32>>> {
        if self.calls_left.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_err() {
            return Err(Error::model("watched", "out of calls", "Try again"));
        }
        self.passages.lock().unwrap().extend(texts.iter().map(|&text| text.to_owned()));
        self.real.embed(texts, purpose)
    }
}

#[test]
fn embedding_goes_newest_first_and_carries_on_after_a_failure() {
    let day = |n: i64| Timestamp::from_second(86_400 * (n * 7 % 600)).unwrap();
    let messages: Vec<_> =
        (0..600).map(|n| with(said(&n.to_string(), &day(n).to_string()), json!({ "time": day(n) }))).collect();
    let (home, model) = (Home::new(), Watched::failing_after(1));
    let ibid = home.options().embedder(model.clone()).open().unwrap();
    let report = ibid.import_from("test", jsonl(&messages).as_bytes(), &ImportOptions::default()).unwrap();
    assert!(report.pending > 0 && report.pending < 600 && report.warnings.len() == 1);

    model.calls_left.store(usize::MAX, Ordering::SeqCst);
    assert_eq!(ibid.embed().unwrap().embedded, report.pending);
    let passages = model.passages.lock().unwrap();
    assert_eq!(passages.len(), 600);
    assert!(passages.is_sorted_by(|earlier, later| earlier > later));
}

#[test]
fn live_turns_are_found_at_once_by_every_handle_and_thread() {
    let home = Home::new();
    let (writer, reader) = (home.open(), home.open());
    assert!(reader.search("anything").unwrap().hits.is_empty());
    std::thread::scope(|threads| {
        for (chat, words, query) in
            [("a", "My bicycle has a flat tyre", "bike puncture"), ("b", "I baked rye bread", "loaf")]
        {
            let (writer, reader) = (&writer, &reader);
            threads.spawn(move || {
                assert_eq!(writer.add([Message::new(chat, "1", Role::User, words)]).unwrap().added, 1);
                let hit = &reader.search(Query::new(query).mode(Mode::Vector)).unwrap().hits[0];
                assert_eq!(reader.show(hit.cite, 0).unwrap().messages[0].message.text, words);
            });
        }
    });
    assert_eq!(home.found(&["tyre", "--mode", "keyword"]), ["1"]);
}

#[test]
fn a_live_turn_gets_its_own_vector_ahead_of_a_newer_backlog() {
    let home = Home::new();
    let ibid = home.open();
    let backlog = jsonl(&[with(said("1", "I baked rye bread"), json!({ "time": "2030-01-01T00:00:00Z" }))]);
    ibid.import_from("test", backlog.as_bytes(), &ImportOptions::default().embed(false)).unwrap();
    let mut turn = Message::new("old", "1", Role::User, "My bicycle has a flat tyre");
    turn.time = Some(Timestamp::UNIX_EPOCH);
    assert_eq!(ibid.add([turn]).unwrap().pending, 1);
    let hits = ibid.search(Query::new("bike puncture").mode(Mode::Vector)).unwrap().hits;
    assert_eq!(hits[0].message.chat_id, "old");
}

#[test]
fn errors_are_typed() {
    let home = Home::new();
    let ibid = home.open();
    assert!(matches!(ibid.import(home.path().join("absent.zip")), Err(Error::Input { .. })));
    assert!(matches!(ibid.show_chat("absent", None), Err(Error::NotFound(_))));
    assert!(matches!(home.options().model("no-such-model").open(), Err(Error::Invalid(_))));
}

#[test]
fn a_live_turn_gets_the_present_time_once() {
    let (home, before) = (Home::new(), Timestamp::now() - SignedDuration::from_secs(1));
    let ibid = home.open();
    let turn = |id, text| [Message::new("today", id, Role::User, text)];
    let found_after = |time| ibid.search(Query::new("barrel").filter(Filter::default().after(time))).unwrap().hits;
    ibid.add(turn("1", "The barrel is drained.")).unwrap();
    assert_eq!(found_after(before)[0].message.text, "The barrel is drained.");

    let (chat, later) = (ibid.chat("today", None).unwrap(), "2099-01-01T00:00:00Z".parse::<Timestamp>().unwrap());
    let then = ibid.at(later.to_zoned_datetime(TimeZone::UTC));
    assert_eq!(then.add(turn("1", "The barrel is drained.")).unwrap().added, 0);
    assert!(ibid.chat("today", None).unwrap() == chat && found_after(later).is_empty());
    then.add(turn("1", "The barrel is full.")).unwrap();
    assert_eq!(found_after(later)[0].message.time, Some(later));
}

#[test]
fn only_the_command_line_names_its_commands_and_flags() {
    let from = |source| with(said("1", "Hello"), json!({ "source": source }));
    let home = Home::with(&[from("alpha"), from("beta")]);
    let ibid = home.open();
    let refusal =
        ibid.add([Message::new("chat", "1", Role::User, "Forget that I keep bees.")]).unwrap().memory.remove(0);
    for (message, args, advice) in [
        (ibid.show_chat("chat-1", None).unwrap_err().to_string(), &["show", "chat-1"][..], "--source"),
        (ibid.undo_dream(None).unwrap_err().to_string(), &["dream", "undo"], "`ibid dream log`"),
        (refusal.reason, &["memory", "show", "none"], "`ibid memory list --all`"),
    ] {
        assert!(!message.contains("--") && !message.contains("`ibid"), "{message}");
        assert!(home.error(args).contains(advice), "{args:?}");
    }
}

#[test]
fn an_assistant_keeps_to_the_switches_and_leaves_what_is_the_users() {
    let home = Home::with(&[said("1", "The kiln reached cone six.")]);
    let ibid = home.open();
    let (assistant, reader) = (ibid.assistant(), ibid.assistant().read_only(true));
    ibid.set_instructions("Use metric units.").unwrap();
    let instructions = ibid.instructions().unwrap().remove(0).id;
    assert!(assistant.correct(&instructions, "Use inches.").is_err() && assistant.mute(&instructions).is_err());

    let bees = assistant.remember("I keep bees").unwrap();
    assert_eq!(bees.attributed_to, Role::Assistant);
    assert!(reader.remember("I like tea").is_err() && reader.mute(&bees.id).is_err());
    assistant.mute(&bees.id).unwrap();
    assert!(assistant.memories(None).unwrap().iter().all(|memory| memory.id != bees.id));
    assert!(assistant.correct(&bees.id, "I keep wasps").is_err() && assistant.show(bees.evidence[0].cite, 0).is_err());

    let cite = reader.search("kiln").unwrap().hits[0].cite;
    ibid.configure("chat-search", "off").unwrap();
    assert!(reader.search("kiln").is_err() && reader.list_chats(&Default::default()).is_err());
    assert!(reader.show(cite, 0).is_err() && reader.show_chat("chat-1", None).is_err());
    ibid.configure("memory", "off").unwrap();
    assert!(reader.memories(None).is_err() && reader.summary().unwrap().is_none());
}
