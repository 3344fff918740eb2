//! Random sequences of changes to memories, compared after each with a simple model, from inside and outside a project.
//!
//! Whatever reads memories belongs in [`all_that_is_read`], so that no path can forget the scope.

use std::collections::BTreeMap;

use fastrand::Rng;
use ibid::{ChatMode, DreamOptions, Forget, Ibid, Memory, MemoryStatus, Message, ProjectMode, Role};
use serde_json::json;

use crate::home::Home;

/// Each is said in a chat of its own, which is named by a word that only it has. An edit keeps that word.
const FACTS: [(&str, &str, &str); 4] = [
    ("cello", "I play the cello in a community orchestra.", "I play the cello in a quartet."),
    ("greyhound", "I have a greyhound called Pickle.", "I have a greyhound called Gherkin."),
    ("pharmacist", "I work as a pharmacist.", "I work as a hospital pharmacist."),
    ("Tromsø", "I live in Tromsø.", "I live in northern Tromsø."),
];

#[derive(Default)]
struct Fact {
    is_in_project: bool,
    is_barred: bool,
    is_muted: bool,
    is_edited: bool,
    is_erased: bool,
}

fn all_that_is_read(ibid: &Ibid) -> String {
    let memories = ibid.memories().unwrap();
    let histories: Vec<_> = memories.iter().map(|memory| ibid.memory_history(&memory.id).unwrap()).collect();
    let preview = ibid.dream(&DreamOptions::default().rebuild(true).dry_run(true)).unwrap();
    json!([memories, histories, ibid.summary().unwrap(), ibid.dreams().unwrap(), preview]).to_string()
}

#[test]
fn memories_agree_with_a_simple_model_under_every_scope() {
    for seed in 0..3 {
        let (home, mut random, mut facts) = (Home::new(), Rng::with_seed(seed), BTreeMap::<&str, Fact>::new());
        let (outside, mut mode) = (home.open(), ProjectMode::Open);
        let views = [outside.clone(), outside.within("den")];
        outside.set_project_mode("den", mode).unwrap();
        for step in 0..50 {
            let (word, statement, edited) = FACTS[random.usize(..FACTS.len())];
            let (choice, actor) = (random.u8(..12), random.usize(..2));
            let (ibid, mut reports) = (&views[actor], Vec::new());
            let id =
                ibid.memories().unwrap().into_iter().find(|memory| memory.text.contains(word)).map(|memory| memory.id);
            println!("seed {seed}, step {step}: {choice} for {word} from {actor}");
            match (choice, facts.get_mut(word), id) {
                (_, None, _) => {
                    outside.lift(&Forget::chat(word, None)).unwrap();
                    let message = Message::new(word, "1", Role::User, statement);
                    if choice % 3 == 0 {
                        outside.add([message]).unwrap();
                    } else {
                        outside.import(home.file("fact.jsonl", json!(message).to_string())).unwrap();
                        reports.push(json!(ibid.dream(&DreamOptions::default()).unwrap()));
                    }
                    facts.insert(word, Fact::default());
                }
                (0 | 1, Some(fact), _) => {
                    fact.is_in_project ^= true;
                    outside.move_chat(word, None, fact.is_in_project.then_some("den")).unwrap();
                }
                (2, Some(fact), _) => {
                    fact.is_barred ^= true;
                    let mode = if fact.is_barred { ChatMode::NoMemory } else { ChatMode::Normal };
                    outside.set_chat_mode(word, None, mode).unwrap();
                    reports.push(json!(ibid.dream(&DreamOptions::default()).unwrap()));
                }
                (3, Some(fact), Some(id)) => {
                    fact.is_muted ^= true;
                    ibid.mute_memory(&id, fact.is_muted).unwrap();
                }
                (4, Some(fact), Some(id)) => fact.is_edited = ibid.edit_memory(&id, edited).is_ok(),
                (5, Some(fact), Some(id)) => fact.is_erased = ibid.forget_memory(&id).is_ok(),
                (6, Some(fact), _) if !fact.is_erased && !fact.is_edited => {
                    outside.forget(&Forget::chat(word, None)).unwrap();
                    facts.remove(word);
                }
                (7 | 8, ..) => {
                    mode = [ProjectMode::Open, ProjectMode::Separate, ProjectMode::Isolated][random.usize(..3)];
                    outside.set_project_mode("den", mode).unwrap();
                }
                _ => {
                    let report = ibid.dream(&DreamOptions::default().rebuild(true)).unwrap();
                    // A rebuild changes no statement, and so neither may taking it back.
                    let undone = report.id.filter(|_| choice > 9).and_then(|id| ibid.undo_dream(Some(id)).ok());
                    reports.push(json!([report, undone]));
                }
            }
            for (view, ibid) in views.iter().enumerate() {
                let is_in_sight = |fact: &&Fact| match (view, fact.is_in_project) {
                    (0, true) => mode == ProjectMode::Open,
                    (1, false) => mode != ProjectMode::Isolated,
                    _ => true,
                };
                let (memories, told) = (ibid.memories().unwrap(), json!(reports).to_string());
                let read = all_that_is_read(ibid) + if view == actor { &told } else { "" };
                for (word, statement, edited) in FACTS {
                    let fact = facts.get(word).filter(is_in_sight).filter(|fact| !fact.is_barred && !fact.is_erased);
                    let status =
                        fact.map(|fact| if fact.is_muted { MemoryStatus::Muted } else { MemoryStatus::Current });
                    let words = fact.map(|fact| if fact.is_edited { edited } else { statement });
                    let holding = memories.iter().filter(|memory| memory.text.contains(word));
                    let found: Vec<_> = holding.map(|Memory { status, text, .. }| (*status, text.as_str())).collect();
                    assert_eq!(found, Vec::from_iter(status.zip(words)), "{word} from {view}");
                    assert_eq!(read.contains(word), fact.is_some(), "{word} from {view}: {read}");
                    let is_recalled = ibid.recall(statement).unwrap().text.contains(word);
                    assert_eq!(is_recalled, status == Some(MemoryStatus::Current), "{word} from {view}");
                }
            }
        }
        assert!(outside.doctor().unwrap().sound);
    }
}
