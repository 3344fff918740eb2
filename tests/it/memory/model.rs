//! Random sequences of changes to memories, compared after each with a simple model, from inside and outside a project.

use std::collections::BTreeMap;

use fastrand::Rng;
use ibid::{ChatMode, DreamOptions, Forget, Ibid, MemoryStatus, Message, ProjectMode, Role};

use crate::home::Home;

/// Each is said in a chat of its own, which is named by a word that only it has.
const FACTS: [(&str, &str); 4] = [
    ("cello", "I play the cello in a community orchestra."),
    ("greyhound", "I have a greyhound called Pickle."),
    ("pharmacist", "I work as a pharmacist."),
    ("Tromsø", "I live in Tromsø."),
];

#[derive(Default)]
struct Fact {
    is_in_project: bool,
    is_barred: bool,
    is_muted: bool,
    is_erased: bool,
}

#[test]
fn memories_agree_with_a_simple_model_under_every_scope() {
    for seed in 0..3 {
        let (home, mut random, mut facts) = (Home::new(), Rng::with_seed(seed), BTreeMap::<&str, Fact>::new());
        let (outside, mut is_closed) = (Ibid::open(home.path()).unwrap(), false);
        let inside = outside.within("den");
        for step in 0..40 {
            let (word, statement) = FACTS[random.usize(..FACTS.len())];
            let id = inside
                .memories()
                .unwrap()
                .into_iter()
                .find(|memory| memory.text.contains(word))
                .map(|memory| memory.id);
            let choice = random.u8(..9);
            println!("seed {seed}, step {step}: {choice} for {word}");
            match (choice, facts.get_mut(word), id) {
                (_, None, _) => {
                    outside.lift(&Forget::chat(word, None)).unwrap();
                    outside.add([Message::new(word, "1", Role::User, statement)]).unwrap();
                    facts.insert(word, Fact::default());
                }
                (0, Some(fact), _) => {
                    fact.is_in_project ^= true;
                    outside.move_chat(word, None, fact.is_in_project.then_some("den")).unwrap();
                }
                (1, Some(fact), _) => {
                    fact.is_barred ^= true;
                    outside
                        .set_chat_mode(word, None, if fact.is_barred { ChatMode::NoMemory } else { ChatMode::Normal })
                        .unwrap();
                }
                (2 | 3, Some(fact), Some(id)) => {
                    fact.is_muted ^= true;
                    inside.mute_memory(&id, fact.is_muted).unwrap();
                }
                (4, Some(fact), Some(id)) => fact.is_erased = inside.forget_memory(&id).is_ok(),
                (5, Some(fact), _) if !fact.is_erased => {
                    outside.forget(&Forget::chat(word, None)).unwrap();
                    facts.remove(word);
                }
                (6, ..) => {
                    is_closed ^= true;
                    outside
                        .set_project_mode("den", if is_closed { ProjectMode::Separate } else { ProjectMode::Open })
                        .unwrap();
                }
                _ => drop(outside.dream(&DreamOptions::default().rebuild(choice == 7)).unwrap()),
            }
            for (ibid, is_inside) in [(&outside, false), (&inside, true)] {
                let memories = ibid.memories().unwrap();
                for (word, statement) in FACTS {
                    let is_in_sight = |fact: &&Fact| is_inside || !is_closed || !fact.is_in_project;
                    let fact = facts.get(word).filter(is_in_sight).filter(|fact| !fact.is_barred && !fact.is_erased);
                    let expected =
                        fact.map(|fact| if fact.is_muted { MemoryStatus::Muted } else { MemoryStatus::Current });
                    let found: Vec<_> =
                        memories.iter().filter(|memory| memory.text == statement).map(|memory| memory.status).collect();
                    assert_eq!(found, Vec::from_iter(expected), "{word}");
                    assert_eq!(
                        ibid.recall(statement).unwrap().text.contains(word),
                        expected == Some(MemoryStatus::Current),
                        "{word}"
                    );
                }
            }
        }
        assert!(outside.doctor().unwrap().sound);
    }
}
