//! What Ollama, llama.cpp and OpenAI do at their limits.

use super::*;

fn completion(content: &str, finish_reason: &str, prompt_tokens: u32) -> Reply {
    let choice = json!({ "message": { "content": content }, "finish_reason": finish_reason });
    Reply::Status(200, "", json!({ "choices": [choice], "usage": { "prompt_tokens": prompt_tokens } }).to_string())
}

#[test]
fn a_prompt_that_the_server_cut_or_failed_on_is_sent_again_in_parts() {
    let cut = || completion(r#"{"memories": []}"#, "stop", 1024);
    let full = || Reply::Status(500, "", r#"{"error":{"message":"Context size has been exceeded."}}"#.into());
    for fault in [cut, full] {
        let filler = "Could you check the next line of this for typing errors? ".repeat(150);
        let home = Home::with(&[turn("long", 0, "I live in Seoul."), turn("long", 1, &filler)]);
        let fake = Fake::new(move |request| (request.data.to_string().len() > 6000).then(fault));
        let report = home.json(&["dream", "--llm", &fake.url, "--llm-context", "16384"]);
        assert!(fake.requests("memories")[0].data.to_string().len() > 6000);
        assert_eq!(current(&home), ["I live in Seoul."], "{report}");
    }
}

#[test]
fn a_reply_spent_on_reasoning_is_asked_for_with_less() {
    for (least, sent) in [("none", json!([null, "none"])), ("low", json!([null, "none", "low"]))] {
        let home = Home::with(&[on(1, "I live in Seoul.")]);
        let fake = Fake::new(move |request| match request.body["reasoning_effort"].as_str() {
            None => Some(completion("", "length", 100)),
            Some(effort) => (effort != least).then(|| Reply::Status(400, "", "Unsupported reasoning_effort".into())),
        });
        dream(&home, &fake);
        assert_eq!(current(&home), ["I live in Seoul."]);
        let efforts: Value =
            fake.requests("memories").iter().map(|sent| sent.body["reasoning_effort"].clone()).collect();
        assert_eq!(efforts, sent);
    }
}

#[test]
fn endless_reasoning_and_a_spent_quota_are_named() {
    let home = Home::with(&[on(1, "I live in Seoul.")]);
    let report = dream(&home, &Fake::new(|_| Some(completion("", "length", 100))));
    assert!(text(&report["warnings"][0]).contains("on reasoning") && report["pending"] == 1, "{report}");
    let report = dream(&home, &Fake::new(|_| Some(Reply::Status(429, "", r#"{"code":"insufficient_quota"}"#.into()))));
    assert!(text(&report["warnings"][0]).contains("credit") && report["llm"]["requests"] == 1, "{report}");
}
