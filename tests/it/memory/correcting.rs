//! Corrections as people give them, and what an assistant is handed afterwards.

use ibid::request::Chats;
use ibid::{MemoryStatus, Role};
use serde_json::json;

use super::each;
use crate::home::{Home, said, text, with};

impl Home {
    fn reply(&self, chat: &str, words: &str) {
        self.say(chat, &["--role", "assistant", words]);
    }

    /// All that an assistant gets for a question, from every tool.
    fn handed(&self, question: &str) -> String {
        let assistant = self.open().assistant();
        let chats = assistant.list_chats(&Chats::default()).unwrap();
        let read: Vec<_> = chats.chats.iter().map(|chat| assistant.show_chat(&chat.chat_id, None).unwrap()).collect();
        let (found, pack) = (assistant.search(question).unwrap(), assistant.recall(question).unwrap());
        json!([found, pack, chats, read, assistant.memories(None).unwrap(), assistant.summary().unwrap()]).to_string()
    }
}

#[test]
fn thats_wrong_retires_what_the_assistant_has_just_stated_and_nothing_else() {
    let home = Home::new();
    home.remember(&["I work as a ferry pilot"]);
    home.remember(&["I am vegetarian"]);
    home.reply("a", "Since you are vegetarian, soak the beans for ten minutes and boil them hard.");
    assert!(home.say("a", &["That's wrong."]).is_null());
    home.reply("b", "You work as a ferry pilot, and you are vegetarian.");
    assert_eq!(each(&home.say("b", &["that's wrong"]), "action"), ["refused"]);
    home.reply("b", "As far as I know, you're a ferry pilot.");
    assert_eq!(each(&home.say("b", &["no, that's not true"]), "action"), ["superseded"]);
    assert_eq!(home.known(&[]), ["I am vegetarian"]);
}

#[test]
fn forget_that_mutes_what_was_just_stated_and_not_an_older_memory_of_the_chat() {
    let home = Home::new();
    home.remember(&["I keep bees"]);
    home.say("a", &["I live in Leeds."]);
    home.say("a", &["What else do you know?"]);
    home.reply("a", "You keep bees.");
    assert_eq!(each(&home.say("a", &["Forget that."]), "text"), ["I keep bees"]);
    assert_eq!(home.known(&[]), ["I live in Leeds."]);
}

#[test]
fn a_subject_is_hidden_also_where_it_never_became_a_memory_until_that_is_lifted() {
    let home = Home::new();
    home.say("a", &["How is the interest on a loan of 9000 worked out?"]);
    home.reply("a", "Multiply the 9000 by the yearly rate.");
    home.say("a", &["And if I pay 9000 back early?"]);
    home.say("b", &["How long do I boil an egg?"]);
    let request = home.say("c", &["Forget everything about the loan."]);
    assert!(each(&request, "action") == ["muted"] && home.listed(&["--all"]).is_empty(), "{request}");
    assert!(
        each(&home.say("d", &["I have a loan from my uncle."]), "action").iter().all(|action| *action == "refused")
    );
    let handed = home.handed("what did I ask about my loan?");
    assert!(!handed.contains("9000") && !handed.contains("uncle") && handed.contains("boil an egg"), "{handed}");
    assert!(!home.hits(&["loan"]).is_empty());

    home.forget(&["--chat", "c"]);
    assert!(!home.handed("what did I ask about my loan?").contains("9000"));
    let hidden = home.json(&["memory", "hidden"]);
    home.json(&["memory", "hidden", "--lift", text(&hidden["hidden"][0]["cite"])]);
    assert!(home.handed("what did I ask about my loan?").contains("9000"));
}

#[test]
fn erasing_never_hides_less_than_muting() {
    let erasures: [&[&str]; 4] =
        [&["status"], &["memory", "forget"], &["memory", "reset", "--yes"], &["forget", "--chat", "a", "--yes"]];
    for erasure in erasures {
        let home = Home::new();
        let id = home.say("a", &["I work at Vandelay as an accountant."])[0]["id"].clone();
        home.reply("a", "Bookkeeping there must be busy in April.");
        home.say("b", &["Draft me a two-line profile."]);
        home.reply("b", "Given your years at Vandelay, lead with audits.");
        home.say("c", &["Where can I buy a work bench?"]);
        home.json(&["memory", "mute", text(&id)]);
        home.json(&[erasure, &[text(&id)][..usize::from(erasure == ["memory", "forget"])]].concat());
        let handed = home.handed("where do I work, and what did you say about it?");
        assert!(
            !handed.contains("Vandelay") && !handed.contains("Bookkeeping") && handed.contains("work bench"),
            "{erasure:?}: {handed}"
        );
    }
}

#[test]
fn an_assistants_correction_is_its_own_and_yields_to_the_user() {
    let home = Home::new();
    let id = home.say("a", &["I live in Paris."])[0]["id"].clone();
    let ibid = home.open();
    assert_eq!(ibid.assistant().correct(text(&id), "I live in Berlin.").unwrap().attributed_to, Role::Assistant);
    home.store(&[with(said("z", "I moved to Madrid."), json!({ "time": "2090-02-01T00:00:00Z" }))]);
    home.json(&["dream"]);
    assert_eq!(ibid.memory(text(&id)).unwrap().status, MemoryStatus::Superseded);
    assert_eq!(ibid.restore_memory(text(&id), Some(1)).unwrap().attributed_to, Role::User);
}

#[test]
fn a_message_that_is_edited_back_gets_its_memory_back() {
    let home = Home::new();
    for city in ["Paris", "Tokyo", "Paris", "Tokyo"] {
        home.store(&[said("1", &format!("I live in {city}."))]);
        home.json(&["dream"]);
        assert_eq!(home.known(&[]), [format!("I live in {city}.")]);
    }
}

#[test]
fn saving_the_opposite_says_what_it_replaced() {
    let home = Home::new();
    let old = home.remember(&["I like coriander."]);
    assert_eq!(each(&home.json(&["remember", "I don't like coriander."])["replaced"], "id"), [old]);
    assert_eq!(home.known(&[]), ["I don't like coriander."]);
}

#[test]
fn a_reply_that_only_shares_a_word_states_no_memory() {
    let home = Home::new();
    home.remember(&["I live in Boston"]);
    home.say("c", &["--role", "assistant", "It is raining in Boston."]);
    home.say("c", &["That's wrong"]);
    assert_eq!(home.known(&[]), ["I live in Boston"]);
}

#[test]
fn two_subjects_are_forgotten_at_once() {
    let home = Home::new();
    for fact in ["I have a loan from Chase", "I am going through a divorce", "I keep bees"] {
        home.remember(&[fact]);
    }
    home.say("c", &["Forget everything about the loan and the divorce"]);
    let pack = home.pack(&["What do you remember about me?"]);
    assert!(pack.contains("bees") && !pack.contains("Chase") && !pack.contains("divorce"), "{pack}");
}

#[test]
fn saving_less_loses_nothing_that_was_saved() {
    let home = Home::new();
    home.remember(&["I like cats and dogs"]);
    home.remember(&["I like cats"]);
    assert!(home.known(&[]).contains(&"I like cats and dogs".to_owned()));
}
