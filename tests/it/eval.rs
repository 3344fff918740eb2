//! `ibid eval`, on the sample set and on small sets in each published layout.

use std::fs;
use std::io::Write;

use serde_json::{Value, json};

use crate::home::{Home, jsonl, said, stdout};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/datasets/sample");

fn mean(figures: &Value, metric: &str) -> f64 {
    figures[metric]["mean"].as_f64().unwrap()
}

/// Scores by keyword, and returns the overall figures and the qrels.
fn by_keyword(home: &Home, set: &str, path: &str) -> (Value, String) {
    let runs = home.path().with_file_name("runs");
    let report = home.json(&["eval", set, path, "--mode", "keyword", "--trec", runs.to_str().unwrap()]);
    (report["modes"][0]["overall"].clone(), fs::read_to_string(runs.join("qrels")).unwrap())
}

fn own_set(home: &Home) -> String {
    let question = json!({ "query": "leeks", "evidence": [{ "chat_id": "chat-a b", "message_id": "a b" }] });
    home.file("own.jsonl", jsonl(&[said("a b", "I planted leeks."), said("c", "The train was late."), question]))
}

#[test]
fn the_sample_set_guards_the_ranking() {
    let home = Home::new();
    let report = home.json(&["eval", "jsonl", SAMPLE]);
    assert_eq!(report["embedded"].as_object().unwrap().len(), 2, "each history gets the model for its language");
    let floors = [("keyword", 0.43, 0.38), ("vector", 0.77, 0.47), ("fusion", 0.75, 0.45), ("hybrid", 0.92, 0.72)];
    for (place, (mode, recall, mrr)) in floors.into_iter().enumerate() {
        let (name, overall) = (&report["modes"][place]["mode"], &report["modes"][place]["overall"]);
        assert_eq!(name, mode);
        assert!(mean(overall, "recall@10") >= recall && mean(overall, "mrr@10") >= mrr, "{mode}: {overall}");
    }
    assert!(home.is_absent());
}

#[test]
fn prints_a_table_and_writes_trec_files() {
    let home = Home::new();
    let table = stdout(&home.run(&["eval", "jsonl", &own_set(&home), "--mode", "keyword", "--trec", "runs"]));
    assert!(table.contains("recall@10     1.000 [1.000, 1.000]"), "{table}");
    let read = |name| fs::read_to_string(home.path().with_file_name("runs").join(name)).unwrap();
    assert_eq!(read("keyword.run"), "own.jsonl:3 Q0 chat-a%20b/a%20b 1 1 ibid-keyword\n");
    assert_eq!(read("qrels"), "own.jsonl:3 0 chat-a%20b/a%20b 1\n");
}

#[test]
fn the_cache_outlasts_a_run_and_a_cut_record() {
    let home = Home::new();
    let set = own_set(&home);
    let embedded = || {
        let report = home.json(&["eval", "jsonl", &set, "--mode", "vector", "--cache", "vectors"]);
        assert_eq!(mean(&report["modes"][0]["overall"], "hit@1"), 1.0);
        report["embedded"]["sentence-transformers/all-MiniLM-L6-v2"].as_u64().unwrap()
    };
    assert_eq!([embedded(), embedded()], [2, 0]);
    let file = fs::read_dir(home.path().with_file_name("vectors")).unwrap().next().unwrap().unwrap().path();
    let whole = fs::read(&file).unwrap();
    assert_eq!(whole.len(), 2 * (16 + 384 * 4));
    fs::write(&file, &whole[..whole.len() - 5]).unwrap();
    assert_eq!([embedded(), embedded()], [1, 0]);
    assert_eq!(fs::read(&file).unwrap().len(), whole.len());
}

#[test]
fn reads_locomo_without_its_unanswerable_questions() {
    let home = Home::new();
    let asked = |category| json!({ "question": "kayak", "evidence": ["D1:1; D7:7"], "category": category });
    let turn = json!({ "speaker": "Ana", "dia_id": "D1:1", "text": "Look!", "blip_caption": "a red kayak" });
    let conversation = json!({ "session_1": [turn], "session_1_date_time": "1:05 pm on 8 May, 2023" });
    let set = json!([{ "conversation": conversation, "qa": [asked(5), asked(1)] }]);
    home.file("set/locomo10.json", set.to_string());
    let (overall, qrels) = by_keyword(&home, "locomo", "set");
    assert_eq!((mean(&overall, "hit@1"), qrels.as_str()), (1.0, "1-2 0 D1:1 1\n"));
}

fn longmemeval_record(id: &str, date: &str) -> Value {
    json!({
        "question_id": id, "question_type": "fact", "question": "kayak", "question_date": date,
        "haystack_session_ids": ["other", "answer_1"], "answer_session_ids": ["answer_1"],
        "haystack_dates": ["2023/05/20 (Sat) 02:21", "2023/05/21 (Sun) 02:21"],
        "haystack_sessions": [[{ "role": "user", "content": "Hello" }], [{ "role": "user", "content": "My kayak" }]],
    })
}

#[test]
fn reads_gzipped_longmemeval_and_hides_its_ids() {
    let home = Home::new();
    let records = ["q1_abs", "q2"].map(|id| longmemeval_record(id, "2023/05/30 (Tue) 10:00"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(format!("{:#}", json!(records)).as_bytes()).unwrap();
    let (overall, qrels) = by_keyword(&home, "longmemeval", &home.file("s.json.gz", gzip.finish().unwrap()));
    assert_eq!((&overall["questions"], mean(&overall, "hit@1")), (&json!(1), 1.0));
    assert!(qrels.starts_with("q2 0 ") && !qrels.contains("answer"), "{qrels}");
}

#[test]
fn reads_both_of_beams_layouts() {
    let home = Home::new();
    let turns = json!([[
        { "id": 0, "role": "user", "content": "My kayak leaks ->-> 1,1", "time_anchor": "March-15-2024" },
        { "id": 1, "role": "assistant", "content": "Patch it ->-> kayak" },
    ]]);
    let batches = json!([{ "batch_number": 1, "turns": turns }]);
    let asked = json!({ "question": "kayak", "source_chat_ids": { "first": [0], "second": [1] } });
    let questions = json!({ "abstention": [{ "question": "canoe" }], "update": [asked] });
    for (person, chat) in [("1", batches.clone()), ("2", json!([{ "plan-1": batches }]))] {
        home.file(&format!("set/{person}/chat.json"), chat.to_string());
        home.file(&format!("set/{person}/probing_questions/probing_questions.json"), questions.to_string());
    }
    let (overall, _) = by_keyword(&home, "beam", "set");
    assert_eq!((&overall["questions"], mean(&overall, "recall@10")), (&json!(2), 0.5));
    assert_eq!(home.json(&["eval", "beam", "set", "--mode", "keyword", "--limit", "1"])["histories"], 1);
}

#[test]
fn reads_every_fifth_question_on_passages() {
    let home = Home::new();
    let paragraph = |word| json!({ "context": word, "qas": vec![json!({ "question": word }); 3] });
    let set = json!({ "data": [{ "paragraphs": [paragraph("kayak"), paragraph("leeks")] }] });
    let (overall, qrels) = by_keyword(&home, "korquad", &home.file("dev.json", set.to_string()));
    assert_eq!((mean(&overall, "hit@1"), qrels.as_str()), (1.0, "1 0 0 1\n6 0 1 1\n"));
}

#[test]
fn a_malformed_set_names_the_record() {
    let home = Home::new();
    let good = longmemeval_record("q1", "2023/05/30 (Tue) 10:00");
    let stray = json!({ "query": "leeks", "evidence": [{ "chat_id": "nowhere" }] });
    for (set, contents, expected) in [
        ("longmemeval", json!([good, longmemeval_record("q2", "soon")]).to_string(), "record 2 (q2): the time"),
        ("longmemeval", format!("[{good}"), "record 2: the file ends too soon"),
        ("longmemeval", "[]".to_owned(), "no question"),
        ("locomo", json!([{ "sample_id": "c1", "qa": [] }]).to_string(), "record 1 (c1): missing field"),
        ("passages", json!({ "data": [{}] }).to_string(), "article 1: missing field"),
        ("jsonl", jsonl(&[said("a", "leeks"), stray]), "line 2: its evidence nowhere"),
        ("jsonl", "\n{oops".to_owned(), "line 2: it is not valid JSON"),
    ] {
        let error = home.error(&["eval", set, &home.file("bad", contents), "--mode", "keyword"]);
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn typed_queries_are_scored_by_chat() {
    let home = Home::new();
    let messages = [crate::home::said("a", "The gutter leaks"), crate::home::said("b", "The kiln cools")];
    let folder = home.file("set/messages.jsonl", crate::home::jsonl(&messages)).replace("/messages.jsonl", "");
    home.file("set/queries.jsonl", r#"{"query": "kiln", "chat_id": "chat-b"} {"query": "kiln", "chat_id": "chat-a"}"#);
    let report = home.json(&["eval", "typed", &folder, "--mode", "keyword"]);
    assert_eq!(report["modes"][0]["overall"]["hit@1"]["mean"], 0.5);
    home.file("set/queries.jsonl", r#"{"query": "kiln", "chat_id": "c"}"#);
    assert!(home.error(&["eval", "typed", &folder]).contains("not among its chats"));
}
