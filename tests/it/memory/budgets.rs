//! Packs against their budgets, as three real tokenizers count them.

use std::path::PathBuf;

use tokenizers::Tokenizer;

use crate::home::{Home, text};

/// The multilingual model's own, which an import of Korean has put in the cache.
fn multilingual_tokenizer() -> Tokenizer {
    let cache = match std::env::var_os("HF_HOME").filter(|home| !home.is_empty()) {
        Some(home) => PathBuf::from(home).join("ibid"),
        None => dirs::cache_dir().unwrap().join("ibid/models"),
    };
    let revisions = cache.join("ibm-granite--granite-embedding-97m-multilingual-r2").read_dir().unwrap();
    let file = revisions.flatten().map(|revision| revision.path().join("tokenizer.json")).find(|file| file.is_file());
    let mut tokenizer = Tokenizer::from_file(file.unwrap()).unwrap();
    tokenizer.with_padding(None).with_truncation(None).unwrap();
    tokenizer
}

#[test]
fn packs_keep_within_their_budgets_in_three_languages() {
    let mut packs = Vec::new();
    for (language, memory, question) in [
        ("korean", "나는 채식해", "내가 뭘 먹는다고 했지?"),
        ("chinese", "我吃素", "我说过我吃什么？"),
        ("english", "I am vegetarian", "what did I say that I eat?"),
    ] {
        let (home, sample) = (Home::new(), format!("{}/datasets/sample/{language}.jsonl", env!("CARGO_MANIFEST_DIR")));
        home.json(&["import", &sample]);
        home.remember(&[memory]);
        let turns = home.file("turns.jsonl", home.run(&["export"]).stdout);
        for budget in [50, 80, 150, 300, 500, 1000, 2000, 8000] {
            let ask = ["recall", question, "--budget", &budget.to_string()];
            let pack = home.json(&ask);
            assert!(text(&pack["text"]).contains(memory), "{budget}: {pack}");
            // With a whole history as the chat at hand, there is more to pack.
            packs.extend([
                (budget, pack),
                (budget, home.json(&[&ask[..], &["--turns", &turns, "--window", "200"]].concat())),
            ]);
        }
    }
    let (cl100k, o200k) = (tiktoken_rs::cl100k_base().unwrap(), tiktoken_rs::o200k_base().unwrap());
    let multilingual = multilingual_tokenizer();
    for (budget, pack) in &packs {
        let words = text(&pack["text"]);
        let pieces = multilingual.encode(words, false).unwrap().len();
        let most = cl100k.encode_ordinary(words).len().max(o200k.encode_ordinary(words).len()).max(pieces);
        let claimed = pack["tokens"].as_u64().unwrap() as usize;
        assert!(most <= claimed && claimed <= *budget, "{most}, {claimed} of {budget}: {words}");
        assert!(most * 3 >= claimed * 2, "{most} counted as {claimed}: {words}");
    }
}
