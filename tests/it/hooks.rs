//! `ibid hook`, given what each client sends.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Output, Stdio};

use serde_json::{Value, json};

use crate::home::{Home, jsonl, stderr, stdout, text, with};

const RULE: &str = "In this repo we always use pnpm, never npm.";
const TROUBLE: &str = "The webhook client fails with x509: certificate signed by unknown authority on staging.";
const FIX: &str = "Fixed. The image lacked ca-certificates, so I added that package to the Dockerfile.";
const AGAIN: &str = "The webhook client gets x509 certificate signed by unknown authority again, now in production";

/// A store that has synced and dreamed of two repositories, and the folder of the first.
fn history() -> (Home, String) {
    let home = Home::new();
    let (gateway, reports) = (home.repository("gateway"), home.repository("reports"));
    home.claude_log("rule", &gateway, &[RULE, "Understood."]);
    home.claude_log("tls", &gateway, &[TROUBLE, "Let me look at the image.", "fix it", FIX]);
    let limiter = "I added a token bucket to the router. I have not written tests for bursts yet.";
    home.claude_log("limits", &gateway, &["Add a rate limiter to the public router", limiter]);
    home.claude_log("other", &reports, &["In this repo we always use polars, never pandas.", "Understood."]);
    home.json(&["sync"]);
    home.json(&["dream"]);
    (home, gateway)
}

fn event(name: &str, session: &str, folder: &str) -> Value {
    json!({ "hook_event_name": name, "session_id": session, "transcript_path": null, "cwd": folder })
}

fn prompt(session: &str, folder: &str, words: &str) -> Value {
    with(event("UserPromptSubmit", session, folder), json!({ "prompt": words }))
}

/// It must read all of its input, and exit with 0.
fn run(command: &mut Command, input: impl AsRef<[u8]>) -> Output {
    let mut hook = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    hook.stdin.take().unwrap().write_all(input.as_ref()).unwrap();
    let output = hook.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(0), "{}", stderr(&output));
    assert!(!stderr(&output).contains("gave up"), "{}", stderr(&output));
    output
}

/// The context that the hook adds, or nothing. Codex refuses an answer with any other field.
fn context(command: &mut Command, event: &Value) -> String {
    let printed = stdout(&run(command, event.to_string()));
    let Some(answer) = (!printed.is_empty()).then(|| serde_json::from_str::<Value>(&printed).unwrap()) else {
        return printed;
    };
    let added = text(&answer["hookSpecificOutput"]["additionalContext"]);
    let name = &event["hook_event_name"];
    assert_eq!(answer, json!({ "hookSpecificOutput": { "hookEventName": name, "additionalContext": added } }));
    assert!(added.starts_with("<ibid-recall>\n") && added.ends_with("</ibid-recall>"), "{added}");
    added.to_owned()
}

fn told(home: &Home, event: &Value) -> String {
    context(&mut home.command(&["hook"]), event)
}

#[test]
fn each_client_is_briefed_on_its_own_project() {
    let (home, gateway) = history();
    home.json(&["memory", "instructions", "Keep answers short."]);
    fs::create_dir(format!("{gateway}/src")).unwrap();
    for fields in [
        json!({ "source": "startup", "transcript_path": "/nowhere/new.jsonl", "model": "big" }),
        json!({ "source": "compact", "permission_mode": "default", "cwd": format!("{gateway}/src") }),
        json!({ "source": "clear", "timestamp": "2026-03-02T09:00:00.000Z" }),
        json!({ "source": null, "session_id": null }),
    ] {
        let briefing = told(&home, &with(event("SessionStart", "new", &gateway), fields));
        for part in ["project «gateway»", "Keep answers short.", RULE, "rate limiter", "tests for bursts"] {
            assert!(briefing.contains(part), "{part}: {briefing}");
        }
        assert!(!briefing.contains("polars"), "{briefing}");
    }
    let bare = json!({ "hook_event_name": "SessionStart", "cwd": null });
    assert!(context(home.command(&["hook"]).current_dir(&gateway), &bare).contains(RULE));
    let moved = context(&mut home.command(&["hook", "--in", "reports"]), &event("SessionStart", "new", &gateway));
    assert!(moved.contains("polars") && !moved.contains("pnpm"), "{moved}");
    assert!(!told(&home, &event("SessionStart", "limits", &gateway)).contains("rate limiter"));
}

#[test]
fn a_briefing_keeps_to_its_budget_and_has_room_for_rules_and_chats() {
    const PARTS: &str = "billing search upload audit mailer cache router export import metrics login quota \
        invoice avatar backup locale theme vault queue ledger tenant gallery geocoder sitemap";
    const DUTIES: [&str; 6] = [
        "keeps its records for N days",
        "is reviewed by N people before a release",
        "listens on port 70N",
        "has a budget of N megabytes",
        "retries N times before it pages someone",
        "supports the last N schema versions",
    ];
    let (home, gateway) = history();
    for (number, part) in PARTS.split(' ').enumerate() {
        let rule =
            format!("The {part} module {}.", DUTIES[number % DUTIES.len()].replace("N", &(number * 7 + 3).to_string()));
        home.json(&["--in", "gateway", "remember", "--subject", "project", &rule]);
    }
    let briefing = told(&home, &event("SessionStart", "new", &gateway));
    let tokens = tiktoken_rs::o200k_base_singleton().encode_ordinary(&briefing).len();
    assert!((300..=650).contains(&tokens), "{tokens}: {briefing}");
    assert!(briefing.contains(" module ") && briefing.contains("tests for bursts"), "{briefing}");
}

#[test]
fn a_prompt_gets_the_fix_once_and_never_from_its_own_chat() {
    let (home, gateway) = history();
    for idle in ["commit and push", "yes", "Rename the billing module to invoices", "Did we push the router?", ""] {
        assert_eq!(told(&home, &prompt("new", &gateway, idle)), "", "{idle}");
    }
    assert_eq!(told(&home, &prompt("new", &gateway, &format!("<task-notification>{AGAIN}</task-notification>"))), "");
    assert_eq!(told(&home, &prompt("tls", &gateway, AGAIN)), "");
    let by_log = json!({ "session_id": null, "transcript_path": "/logs/tls.jsonl" });
    assert_eq!(told(&home, &with(prompt("", &gateway, AGAIN), by_log)), "");

    let reminder = told(&home, &prompt("new", &gateway, AGAIN));
    assert!(reminder.contains(TROUBLE) && reminder.contains(FIX) && !reminder.contains("Let me"), "{reminder}");
    assert_eq!(told(&home, &prompt("new", &gateway, AGAIN)), "");
    assert_eq!(told(&home, &prompt("asking", &gateway, "How did we fix that x509 error?")), reminder);
    let gemini =
        json!({ "hook_event_name": "BeforeAgent", "prompt": format!("<hook_context>x</hook_context>\n{AGAIN}") });
    assert_eq!(told(&home, &with(prompt("gemini", &gateway, ""), gemini)), reminder);
    let elsewhere = told(&home, &prompt("far", &home.repository("reports"), AGAIN));
    assert!(elsewhere.contains("in another project, «gateway»") && elsewhere.contains(FIX), "{elsewhere}");
    assert_eq!(
        told(&home, &prompt("far", &home.repository("reports"), "Do we always use pnpm, never npm, in this repo?")),
        ""
    );

    for file in fs::read_dir(home.stored("told")).unwrap().map(Result::unwrap) {
        let kept = format!("{}{}", file.file_name().display(), fs::read_to_string(file.path()).unwrap());
        assert!(kept.chars().all(|c| c.is_ascii_hexdigit() || c == '\n'), "{kept}");
    }
}

#[test]
fn korean_and_chinese_prompts_are_reminded_too() {
    let home = Home::new();
    let folder = home.repository("shop");
    let korean = [
        "결제 웹훅에서 서명 검증이 계속 실패해",
        "원인은 본문을 두 번 파싱한 것이었습니다. 원본 바이트로 검증하도록 수정했습니다.",
    ];
    let chinese = ["订单导出的时候中文文件名变成乱码", "原因是响应头没有编码文件名，已修复，改成了 RFC 5987 的写法。"];
    home.claude_log("ko", &folder, &korean);
    home.claude_log("zh", &folder, &chinese);
    home.json(&["sync", "--no-embed"]);
    home.json(&["embed", "--model", "granite-embedding-97m-multilingual-r2"]);
    assert!(told(&home, &prompt("new", &folder, "환불 웹훅도 서명 검증이 실패하는데 왜 그래?")).contains(korean[1]));
    assert!(told(&home, &prompt("new", &folder, "导出发票时中文文件名又是乱码")).contains(chinese[1]));
    for unrelated in ["로그인 화면에 다크 모드를 추가해줘", "给购物车页面加一个优惠券输入框", "커밋하고 푸시해줘"]
    {
        assert_eq!(told(&home, &prompt("other", &folder, unrelated)), "", "{unrelated}");
    }
}

#[test]
fn the_end_of_a_turn_stores_it_without_what_was_injected() {
    let (home, gateway) = history();
    let injected = told(&home, &event("SessionStart", "claude", &gateway));
    let claude =
        home.claude_log("claude", &gateway, &[&format!("{injected}\nWhere is the aardvark?"), "In its burrow."]);
    let item = |role: &str, words: &str| {
        let message = json!({ "type": "message", "role": role, "content": [{ "type": "input_text", "text": words }] });
        json!({ "timestamp": "2026-03-02T09:00:00Z", "type": "response_item", "payload": message })
    };
    let head = json!({ "timestamp": "2026-03-02T09:00:00Z", "type": "session_meta", "payload": { "id": "codex", "cwd": gateway } });
    let codex =
        jsonl(&[head, item("developer", &injected), item("user", "Where is the badger?"), item("assistant", "Out.")]);
    let escaped = format!("<hook_context>{}</hook_context>", injected.replace('<', "&lt;").replace('>', "&gt;"));
    let turn = json!({ "id": "1", "timestamp": "2026-03-02T09:00:00Z", "type": "user", "content": [{ "text": "Where is the capybara?" }, { "text": escaped }] });
    let gemini =
        json!({ "sessionId": "gemini", "projectHash": "0", "startTime": "2026-03-02T09:00:00Z", "messages": [turn] });
    for (name, log, animal) in [
        ("Stop", claude, "aardvark"),
        ("Stop", home.file("person/.codex/sessions/rollout-codex.jsonl", codex), "badger"),
        ("AfterAgent", home.file("person/.gemini/tmp/gateway/chats/session-1.json", gemini.to_string()), "capybara"),
    ] {
        let end = with(event(name, animal, &gateway), json!({ "transcript_path": log, "stop_hook_active": false }));
        assert_eq!(told(&home, &end), "");
        assert_eq!(home.hits(&["--mode", "keyword", animal])[0]["text"], format!("Where is the {animal}?"));
    }
    assert_eq!(home.hits(&["--mode", "keyword", "pnpm"]).len(), 1);
}

#[test]
fn nothing_is_volunteered_that_the_user_has_shut_away() {
    let (home, gateway) = history();
    let reports = home.repository("reports");
    let sessions = std::cell::Cell::new(0);
    let heard = |folder: &str| {
        let mut session = std::iter::repeat_with(|| sessions.replace(sessions.get() + 1).to_string());
        told(&home, &event("SessionStart", &session.next().unwrap(), folder))
            + &told(&home, &prompt(&session.next().unwrap(), folder, AGAIN))
    };
    for (on, off, folder) in [
        (
            &["project", "set", "gateway", "--mode", "separate"][..],
            &["project", "set", "gateway", "--mode", "open"][..],
            &reports,
        ),
        (&["memory", "pause"], &["memory", "resume"], &gateway),
        (&["config", "set", "chat-search", "off"], &["config", "set", "chat-search", "on"], &gateway),
        (&["chats", "set", "tls", "--mode", "no-memory"], &["chats", "set", "tls", "--mode", "normal"], &gateway),
    ] {
        home.json(on);
        assert!(!heard(folder).contains("certificate"), "{on:?}");
        home.json(off);
        assert!(heard(folder).contains(FIX), "{off:?}");
    }
    home.json(&["chats", "set", "limits", "--mode", "no-memory"]);
    assert_eq!(
        told(&home, &event("SessionStart", "limits", &gateway)) + &told(&home, &prompt("limits", &gateway, AGAIN)),
        ""
    );

    let rule = home.json(&["--in", "gateway", "memory", "list"])["memories"][0]["id"].clone();
    home.json(&["--in", "gateway", "memory", "mute", text(&rule)]);
    assert!(heard(&gateway).contains(FIX) && !heard(&gateway).contains("pnpm"));

    home.configure("default", "[sync]\nexclude_projects = [\"gateway\"]");
    let log = home.claude_log("private", &gateway, &["Where is the aardvark?"]);
    told(&home, &with(event("Stop", "private", &gateway), json!({ "transcript_path": log })));
    assert!(heard(&gateway).is_empty() && home.hits(&["--mode", "keyword", "aardvark"]).is_empty());
}

#[test]
fn a_turn_that_was_only_just_stored_is_used_unless_it_is_sensitive() {
    let home = Home::new();
    let clinic = home.repository("clinic");
    let private = "I was diagnosed with type 2 diabetes last month, so chart glucose readings on the dashboard.";
    for (id, turns) in [("tls", [TROUBLE, FIX]), ("chart", [private, "I added a glucose chart to the dashboard."])] {
        let log = home.claude_log(id, &clinic, &turns);
        told(&home, &with(event("Stop", id, &clinic), json!({ "transcript_path": log })));
    }
    let briefing = told(&home, &event("SessionStart", "one", &clinic));
    assert!(briefing.contains("webhook client") && !briefing.contains("glucose"), "{briefing}");
    let reworded = "The webhook sender on staging rejects a certificate as untrusted inside the deployed container";
    assert!(told(&home, &prompt("two", &clinic, reworded)).contains(FIX));
}

#[test]
fn without_the_model_it_goes_by_words_and_downloads_nothing() {
    let (home, gateway) = history();
    let (hub, cache) = (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), home.path().join("empty"));
    let without_model = |event: &Value| {
        let mut command = home.command(&["hook"]);
        command.env("HF_HOME", &cache).env("HF_ENDPOINT", format!("http://{}", hub.local_addr().unwrap()));
        context(command.env_remove("HF_HUB_OFFLINE").env("NO_PROXY", "127.0.0.1"), event)
    };
    assert!(without_model(&event("SessionStart", "one", &gateway)).contains(RULE));
    assert!(without_model(&prompt("two", &gateway, AGAIN)).contains(FIX));
    let log = home.claude_log("two", &gateway, &["Where is the aardvark?"]);
    without_model(&with(event("Stop", "two", &gateway), json!({ "transcript_path": log })));
    assert_eq!(home.hits(&["--mode", "keyword", "aardvark"]).len(), 1);
    hub.set_nonblocking(true).unwrap();
    assert!(hub.accept().is_err() && !cache.exists());
}

#[test]
fn a_locked_store_is_read_and_never_waited_for() {
    let (home, gateway) = history();
    let store = home.path().join("users/default");
    let lock = |name| Some(File::create(store.join("locks").join(name)).unwrap()).filter(|file| file.lock().is_ok());
    let locks = ["ledger", "sync", "dream", "keyword", "vector"].map(lock);
    let writer = rusqlite::Connection::open(store.join("ledger.sqlite")).unwrap();
    writer.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let end = json!({ "transcript_path": home.claude_log("two", &gateway, &["Where is the aardvark?"]) });
    let end = with(event("Stop", "two", &gateway), end);
    assert!(told(&home, &event("SessionStart", "one", &gateway)).contains(RULE));
    assert!(told(&home, &prompt("two", &gateway, AGAIN)).contains(FIX));
    told(&home, &end);
    fs::remove_dir_all(store.join("keyword")).unwrap();
    assert_eq!(told(&home, &prompt("three", &gateway, AGAIN)), "");
    drop(locks);
    told(&home, &end);
    drop(writer);
    assert!(home.hits(&["--mode", "keyword", "aardvark"]).is_empty());
    told(&home, &end);
    assert_eq!(home.hits(&["--mode", "keyword", "aardvark"]).len(), 1);
}

#[test]
fn whatever_goes_wrong_it_exits_with_0_and_prints_nothing() {
    let (home, gateway) = history();
    let nested = "[".repeat(100_000);
    let inputs = [
        "",
        "not json",
        "[]",
        "null",
        &nested,
        r#"{"hook_event_name": 7}"#,
        r#"{"hook_event_name": "PreToolUse"}"#,
        r#"{"hook_event_name": "UserPromptSubmit", "prompt": {"a": 1}, "cwd": 3, "session_id": "../../x"}"#,
        r#"{"hook_event_name": "Stop", "transcript_path": "/"}"#,
        r#"{"hook_event_name": "Stop", "transcript_path": "/no/such\u0000file"}"#,
    ];
    for input in inputs.iter().map(|input| input.as_bytes()).chain([&b"\xff\xfe{"[..]]) {
        assert_eq!(stdout(&run(&mut home.command(&["hook"]), input)), "");
    }
    let start = event("SessionStart", "new", &gateway).to_string();
    for flags in [&["hook", "--nonsense"][..], &["--in=", "hook"], &["hook", "--now", "?"], &["hook", "--user", "../x"]]
    {
        let output = run(&mut home.command(flags), &start);
        assert!(output.stdout.is_empty() && stderr(&output).contains("warning"), "{flags:?}");
    }
    assert!(stdout(&run(&mut home.command(&["hook"]), format!("\u{feff}{start}\r\n"))).contains(RULE));
    assert_eq!(told(&home, &prompt("new", &gateway, &"긴 로그 line 42\n".repeat(400_000))), "");
    fs::write(home.path().join("users/default/ledger.sqlite"), [7; 8192]).unwrap();
    assert_eq!(stdout(&run(&mut home.command(&["hook"]), &start)), "");

    let nothing_yet = Home::new();
    assert_eq!(told(&nothing_yet, &prompt("new", &gateway, AGAIN)), "");
    assert!(!nothing_yet.path().exists());
}
