//! A server's faults cost a bounded number of requests, and lose nothing.

use super::*;

fn status(status: u16, head: &'static str) -> Reply {
    Reply::Status(status, head, "{}".into())
}

#[test]
fn passing_faults_are_retried() {
    let home = Home::with(&[on(1, "I live in Seoul.")]);
    let mut faults = vec![Reply::CutOff, status(429, "Retry-After: 1\r\n")];
    let report = dream(&home, &Fake::new(move |_| faults.pop()));
    assert_eq!(current(&home), ["I live in Seoul."]);
    let used = ["requests", "retries", "prompt_tokens", "completion_tokens"].map(|name| report["llm"][name].clone());
    assert_eq!(used, [4, 2, 300, 30]);
}

#[test]
fn lasting_faults_leave_the_chat_pending() {
    let home = Home::with(&[on(1, "I live in Seoul.")]);
    let fail = |fault: fn() -> Reply, requests: usize, warning: &str| {
        let fake = Fake::new(move |_| Some(fault()));
        configure(&home, &fake, if matches!(fault(), Reply::Silence) { "timeout_seconds = 1" } else { "" });
        let report = home.json(&["dream"]);
        assert_eq!((&report["chats"], &report["pending"]), (&json!(0), &json!(1)));
        assert!(text(&report["warnings"][0]).contains(warning), "{report}");
        assert_eq!(report["llm"]["requests"], requests);
    };
    fail(|| status(503, ""), 3, "503");
    fail(|| Reply::CutOff, 3, "cut off");
    fail(|| Reply::Json(json!({ "other": 1 })), 3, "not the JSON");
    fail(|| Reply::Silence, 3, "no answer");
    fail(|| status(429, "Retry-After: 86400\r\n"), 1, "429");
    fail(|| status(307, "Location: /elsewhere\r\n"), 1, "307");
    dream(&home, &Fake::faithful());
    assert_eq!(current(&home), ["I live in Seoul."]);
}

#[test]
fn one_failing_chat_holds_up_no_other_and_a_failing_rebuild_withdraws_nothing() {
    let home = Home::with(&[on(1, "I live in Seoul."), on(2, "I play the cello."), on(3, "I have a cat.")]);
    let picky = Fake::new(|request| request.data.to_string().contains("cello").then(|| status(400, "")));
    assert_eq!(dream(&home, &picky)["pending"], 1);
    assert_eq!(dream(&home, &Fake::faithful())["chats"], 1);
    let down = Fake::new(|_| Some(status(404, "")));
    assert_eq!(home.json(&["dream", "--rebuild", "--llm", &down.url])["llm"]["requests"], 2);
    assert_eq!(current(&home).len(), 3);
    home.json(&["dream", "--rebuild", "--llm", &Fake::faithful().url]);
    assert_eq!(current(&home).len(), 3);
}

#[test]
fn a_long_chat_is_split_and_split_again_if_the_server_says_so() {
    let filler = "Could you check the next line of this for typing errors? ".repeat(150);
    let home = Home::with(&[turn("long", 0, &filler), turn("long", 1, "I live in Seoul.")]);
    let too_long = || Reply::Status(400, "", r#"{"error":{"type":"exceed_context_size_error"}}"#.into());
    let fake = Fake::new(move |request| (request.data.to_string().len() > 1500).then(too_long));
    home.json(&["dream", "--llm", &fake.url, "--llm-context", "2048"]);
    assert!(fake.requests("memories").len() > 6);
    assert_eq!(current(&home), ["I live in Seoul."]);
}

#[test]
fn the_key_goes_to_its_own_endpoint_and_is_never_shown() {
    let (home, key) = (Home::with(&[on(1, "I live in Seoul.")]), "made-up-key-4711");
    let echoing = Fake::new(|request| Some(Reply::Status(404, "", request.head.split("Bearer").nth(1)?.to_owned())));
    configure(&home, &echoing, "key_env = \"MY_KEY\"\nmodel = \"small\"");
    assert!(home.error(&["dream"]).contains("key_env"));
    let output = home.command(&["dream"]).env("MY_KEY", key).output().unwrap();
    let request = &echoing.requests("memories")[0];
    assert!(request.head.contains(&format!("Bearer {key}")) && request.body["model"] == "small");
    assert!(stderr(&output).contains("[key]") && !(stdout(&output) + &stderr(&output)).contains(key));

    let other = Fake::faithful();
    home.command(&["dream", "--llm", &other.url]).env("MY_KEY", key).output().unwrap();
    assert!(!other.requests("memories")[0].head.contains(key) && !home.has_on_disk(key));
    let error = home.error(&["dream", "--llm", &other.url.replace("//", "//me:hunter2@")]);
    assert!(error.contains("IBID_LLM_KEY") && !error.contains("hunter2"));
}

#[test]
fn the_store_can_be_written_during_every_request_and_forgetting_wins() {
    let home = Home::with(&[on(1, "I live in Seoul."), on(2, "I live in Busan now.")]);
    let mut write = home.command(&["config", "set", "priority", "on"]);
    let mut forget = home.command(&["forget", "--chat", "chat-2", "--yes"]);
    let fake = Fake::new(move |request| {
        let command = if request.purpose == "summary" { &mut forget } else { &mut write };
        assert!(command.output().unwrap().status.success());
        None
    });
    assert_eq!(dream(&home, &fake)["warnings"], json!([]));
    assert_eq!((fake.requests("decision").len(), fake.requests("summary").len()), (1, 1));
    assert!(!home.has_on_disk("Busan") && !home.has_on_disk("BUSAN"));
}
