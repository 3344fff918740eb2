//! Saving, the fast path, time, versions and bad input.

use serde_json::json;

use super::{MAY, each};
use crate::home::{Home, said, text};

#[test]
fn a_plan_is_current_before_its_date_and_a_past_plan_after_it() {
    for (plan, month) in [
        ("I'm flying to Lisbon in September", "September 2026"),
        ("9월에 제주도 여행 갈 예정이야", "2026년 9월"),
        ("我九月要去成都出差", "2026年9月"),
    ] {
        let home = Home::new();
        let id = home.remember(&[plan, "--now", MAY]);
        home.remember(&["My birthday is in September", "--now", MAY]);
        let june = home.json(&["memory", "show", &id, "--now", "2026-06-10T12:00:00Z"]);
        assert_eq!((text(&june["status"]), text(&june["text"])), ("current", plan));
        let november = home.json(&["memory", "show", &id, "--now", "2026-11-10T12:00:00Z"]);
        assert!(november["status"] == "elapsed" && text(&november["text"]).contains(month), "{november}");
        assert_eq!(home.known(&["--now", "2026-11-10T12:00:00Z"]), ["My birthday is in September"]);
    }
}

#[test]
fn a_passing_state_ends() {
    let home = Home::new();
    home.remember(&["I'm in Berlin this week", "--now", MAY]);
    assert_eq!(home.listed(&["--now", "2026-05-15T12:00:00Z"]).len(), 1);
    assert_eq!(home.listed(&["--all", "--now", "2026-06-15T12:00:00Z"])[0]["status"], "elapsed");
}

#[test]
fn live_turns_save_and_mute_in_three_languages() {
    for [profile, request, statement, forget, small_talk] in [
        [
            "My name is Odile.",
            "Remember that I park on level 3.",
            "I park on level 3",
            "Forget that I park on level 3",
            "What is a monad?",
        ],
        [
            "내 이름은 민수야",
            "내 차는 3층에 주차해. 기억해 줘",
            "내 차는 3층에 주차해",
            "내 차 3층에 주차한다는 거 잊어줘",
            "모나드가 뭐야?",
        ],
        ["我叫李明。", "请记住我的车停在三楼。", "我的车停在三楼", "忘记我的车停在三楼", "什么是单子？"],
    ] {
        let home = Home::new();
        assert_eq!(each(&home.say("c", &[profile]), "action"), ["added"], "{profile}");
        assert_eq!(each(&home.say("c", &[request]), "text"), [statement]);
        assert!(home.say("c", &[small_talk]).is_null() && home.say("c", &[request, "--role", "assistant"]).is_null());
        let muted = &home.say("c", &[forget])[0];
        assert!(muted["text"] == statement && text(&muted["reason"]).contains("ibid memory forget"), "{muted}");
        assert_eq!((home.listed(&[]).len(), home.listed(&["--all"]).len()), (1, 2));
    }
}

#[test]
fn a_correction_supersedes_there_and_then() {
    for [old, new] in [
        ["Remember that the deadline is Thursday", "Actually, the deadline is Friday"],
        ["나는 한빛은행에서 일해", "내 직장 바뀌었어"],
        ["我住在杭州。", "我搬到成都了。"],
        ["나 서울 살아", "부산으로 이사했어"],
        ["I live in Seoul", "I moved to Busan"],
        ["My name is Ottilie.", "My name is Wren."],
    ] {
        let home = Home::new();
        home.remember(&["I have a cat called Miso"]);
        let id = home.say("c", &[old, "--now", MAY])[0]["id"].clone();
        let changes = home.say("c", &[new, "--now", "2026-05-14T13:00:00Z"]);
        assert_eq!(home.json(&["memory", "show", text(&id)])["status"], "superseded", "{new}: {changes}");
        assert!(home.known(&[]).contains(&"I have a cat called Miso".to_owned()));
    }
}

#[test]
fn imported_history_commands_nothing() {
    let home = Home::new();
    home.remember(&["I live in Leeds"]);
    home.import(&[said("1", "Forget that I live in Leeds")]);
    assert_eq!(home.known(&[]), ["I live in Leeds"]);
}

#[test]
fn every_change_is_a_version_and_a_repeat_joins() {
    let home = Home::new();
    let id = home.remember(&["I am vegetarian"]);
    assert_eq!(home.remember(&["I'm a vegetarian."]), id);
    assert_ne!(home.remember(&["I play the cello"]), id);
    home.json(&["memory", "edit", &id, "I am vegan"]);
    let restored = home.json(&["memory", "restore", &id]);
    assert_eq!(home.history(&id), ["I am vegetarian", "I'm a vegetarian.", "I am vegan", "I'm a vegetarian."]);
    assert_eq!(home.json(&["memory", "search", "what food do I eat"])["memories"][0]["id"], id);

    let source = home.json(&["show", text(&restored["evidence"][0]["cite"])]);
    assert_eq!(source["messages"][0]["text"], "I am vegetarian");
    assert!(home.lines(&["export"]).is_empty() && home.hits(&["vegetarian"]).is_empty());
}

#[test]
fn pinning_and_lowering_override_the_order() {
    let home = Home::new();
    let old = home.remember(&["I play the cello", "--now", "2020-01-01T00:00:00Z"]);
    let new = home.remember(&["I keep bees"]);
    let first = |args: &[&str]| home.listed(args)[0]["id"].clone();
    assert_eq!(first(&[]), new);
    home.json(&["memory", "pin", &old]);
    assert_eq!((first(&[]), first(&["--sort", "date"])), (json!(old), json!(new)));
    home.json(&["memory", "lower", &new]);
    let summary = home.json(&["memory", "summary"]);
    assert!(summary["background"] == 1 && !summary.to_string().contains("bees"));
    assert!(home.pack(&["how are my bees?"]).contains("I keep bees"));
}

#[test]
fn a_muted_memory_leaves_the_pack_and_is_not_learned_anew() {
    let home = Home::new();
    let id = home.say("c", &["I live in Leeds."])[0]["id"].clone();
    assert!(home.pack(&["where do I live?"]).contains("Leeds"));
    home.json(&["memory", "mute", text(&id)]);
    home.say("d", &["I live in Leeds."]);
    assert!(home.listed(&[]).is_empty() && !home.pack(&["where do I live?"]).contains("Leeds"));
    assert!(!home.hits(&["Leeds"]).is_empty());
    home.json(&["memory", "unmute", text(&id)]);
    assert!(home.pack(&["where do I live?"]).contains("Leeds"));
}

#[test]
fn a_forgotten_memory_is_neither_learned_again_nor_restored() {
    let home = Home::new();
    let id = home.say("c", &["I live in Leeds."])[0]["id"].clone();
    let saved = home.remember(&["I collect zithers"]);
    home.remember(&["I keep bees"]);
    home.json(&["backup", "before.ibid"]);
    home.json(&["memory", "export", "before"]);
    home.json(&["memory", "forget", text(&id)]);
    home.json(&["memory", "forget", &saved]);
    assert!(!home.has_on_disk("zithers") && home.has_on_disk("bees") && home.hits(&["Leeds"]).len() == 1);

    assert!(home.error(&["memory", "restore", &saved]).contains("no memory has the id"));
    home.json(&["restore", "before.ibid"]);
    home.json(&["import", "before"]);
    assert_eq!(each(&home.say("d", &["I live in Leeds."]), "action"), ["refused"]);
    assert!(home.known(&["--all"]) == ["I keep bees"] && !home.has_on_disk("zithers"));
    assert_eq!(each(&home.say("d", &["Remember that I live in Leeds."]), "action"), ["added"]);
}

#[test]
fn bad_input_gets_a_clear_message_and_creates_nothing() {
    let (home, long) = (Home::new(), "long ".repeat(500));
    let cases: [(&[&str], &str); 12] = [
        (&["remember", "  "], "cannot be empty"),
        (&["remember", &long], "at most 2000 characters"),
        (&["remember", "I row", "--subject", "boat"], "not a subject"),
        (&["remember", "I row", "--topic", "a\nb"], "one line"),
        (&["memory", "show", "m000000"], "no memory has the id"),
        (&["memory", "forget", "m000000"], "no memory has the id"),
        (&["memory", "edit", "m000000"], "nothing to change"),
        (&["recall", "dinner", "--budget", "5"], "too small"),
        (&["recall", "dinner", "--turns", "missing.jsonl"], "missing.jsonl"),
        (&["add", "hello"], "--chat"),
        (&["config", "set", "colour", "on"], "not a setting"),
        (&["config", "set", "keep-chats", "0"], "number of days"),
    ];
    for (args, message) in cases {
        assert!(home.error(args).contains(message), "{args:?}");
    }
    assert_eq!(home.run(&["recall", "dinner"]).status.code(), Some(1));
    assert!(home.is_absent());
}

#[test]
fn a_request_to_forget_does_not_bring_the_fact_back() {
    let home = Home::new();
    home.say("c", &["Remember that my locker is number 41"]);
    home.say("c", &["Forget that my locker is number 41"]);
    assert_eq!(home.json(&["recall", "what is my locker number?"])["text"], "");
}
