//! A store large enough for a mapped catalog and a sketch of its vectors.

use std::fs;

use serde_json::{Value, json};

use crate::home::{Home, parsed, said, with};

fn turn(number: usize, words: &str) -> Value {
    with(said(&number.to_string(), words), json!({ "chat_id": format!("chat-{}", number / 10) }))
}

#[test]
fn it_answers_the_same_from_its_tail_its_files_or_a_rebuild() {
    let crops = ["barley", "leeks", "plums", "kale", "oats", "figs", "hops"];
    let mut turns: Vec<Value> = (0..4200).map(|at| turn(at, &format!("plot {at} {}", crops[at % 7]))).collect();
    turns[77] = turn(77, "The kiln cracked at night.");
    let home = Home::new();
    home.import(&turns);
    home.json(&["add", "--chat", "chat-7", "--role", "assistant", "Patch the kiln with refractory cement."]);
    let search = || {
        let hits = parsed(&home.run(&["--json", "--now", "2026-01-01", "search", "mending a pottery kiln", "-k", "2"]));
        hits[0]["hits"].as_array().unwrap().iter().map(|hit| hit["text"].to_string()).collect::<Vec<_>>()
    };
    let expected = search();
    assert!(expected.iter().all(|text| text.contains("kiln")) && expected.len() == 2, "{expected:?}");
    assert_eq!(home.hits(&["a kiln that broke", "--mode", "vector"])[0]["chat_id"], "chat-7");

    let tables = || {
        let files = fs::read_dir(home.stored("keyword")).unwrap().map(|entry| entry.unwrap().path());
        files.filter(|path| path.to_string_lossy().contains("catalog-")).collect::<Vec<_>>()
    };
    // A small commit leaves the catalog's file be, and its chats are listed again on reading.
    let before = tables();
    home.import(&[
        with(turn(79, "Fettle the glaze drips."), json!({ "message_id": "late" })),
        turn(9000, "Fettle it."),
    ]);
    assert_eq!((tables(), home.hits(&["fettle", "--mode", "keyword"]).len()), (before, 2));

    let expected = search();
    for damaged in [tables().remove(0), home.stored("vector/sketch"), home.stored("vector/rows")] {
        fs::write(&damaged, vec![0x55; fs::read(&damaged).unwrap().len()]).unwrap();
        assert_eq!(search(), expected, "{damaged:?}");
        home.assert_sound();
    }
    home.forget(&["--chat", "chat-7"]);
    assert!(search().iter().all(|text| !text.contains("kiln")) && tables().len() == 1);
}
