//! Against a real llama-server. Its model is too small to judge, so these test that each schema is enforced.

use std::io::Write;

use super::*;

fn server(test: &str) -> Option<String> {
    let url = std::env::var("IBID_TEST_LLM").ok();
    if url.is_none() {
        // Past the harness, which hides what a passing test prints.
        let _ = writeln!(std::io::stderr(), "left out: llm::real::{test} needs the llama-server that .ci/run starts");
    }
    url
}

#[test]
fn every_kind_of_request_is_answered_in_its_schema() {
    let Some(url) = server("every_kind_of_request_is_answered_in_its_schema") else { return };
    let home = Home::with(&[on(1, "I live in Seoul.")]);
    // The fake finds the statements, since the small model may not. Its outage leaves the decision to the real one.
    home.store(&[on(2, "I live in Busan now.")]);
    let finder = Fake::new(|request| (request.purpose != "memories").then(|| Reply::Status(404, "", String::new())));
    assert_eq!(dream(&home, &finder)["pending"], 1);
    let replies = (1..12).map(|number| with(turn("short", number, "Ok."), json!({ "role": "assistant" })));
    home.store(&[turn("short", 0, "I have a cat.")].into_iter().chain(replies).collect::<Vec<_>>());

    let report = home.json(&["dream", "--llm", &url]);
    assert_eq!(
        (&report["chats"], &report["pending"], &report["warnings"]),
        (&json!(1), &json!(0), &json!([])),
        "{report}"
    );
    let count = |name: &str| report["llm"][name].as_u64().unwrap();
    assert!(count("requests") >= 4 && count("prompt_tokens") > 400 && count("completion_tokens") > 0, "{report}");
    for memory in memories(&home) {
        let quote = text(&memory["evidence"][0]["quote"]);
        assert!(!quote.is_empty() && "I live in Seoul. I live in Busan now. I have a cat.".contains(quote), "{memory}");
    }
    assert_eq!(home.json(&["dream", "--llm", &url])["changes"], json!([]));
}
