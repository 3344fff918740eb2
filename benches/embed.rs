//! all-MiniLM-L6-v2 on the built-in engine, beside fastembed's fp32 and int8 graphs. Elements are tokens.
//!
//! The fastembed rows need ONNX Runtime, and are left out without it.

use std::sync::Arc;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use ibid::{Embedder, Purpose, load_embedder};

const ENGINES: [(&str, &str); 3] = [
    ("built-in", "all-MiniLM-L6-v2"),
    ("fastembed-fp32", "fastembed:Xenova/all-MiniLM-L6-v2"),
    ("fastembed-int8", "fastembed:Xenova/all-MiniLM-L6-v2:int8"),
];

/// Texts of exactly `tokens` tokens: each of these words is one, and the model adds two.
fn texts(count: usize, tokens: usize) -> Vec<String> {
    let words = ["the", "garden", "needs", "water", "before", "winter", "and", "my", "sister", "knows", "why"];
    let mut random = fastrand::Rng::with_seed(1);
    (0..count).map(|_| (2..tokens).map(|_| words[random.usize(..words.len())]).collect::<Vec<_>>().join(" ")).collect()
}

fn engines() -> Vec<(&'static str, Arc<dyn Embedder>)> {
    let load = |(label, model)| {
        let embedder = load_embedder(model).inspect_err(|error| eprintln!("left out {label}: {error}"));
        Some((label, embedder.ok()?))
    };
    ENGINES.into_iter().filter_map(load).collect()
}

fn warm(criterion: &mut Criterion) {
    let engines = engines();
    for (count, tokens) in [(1, 12), (16, 32), (8, 128)] {
        let texts = texts(count, tokens);
        let texts: Vec<_> = texts.iter().map(String::as_str).collect();
        let mut group = criterion.benchmark_group(format!("embed/{count}x{tokens}"));
        group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements((count * tokens) as u64));
        for (label, embedder) in &engines {
            group.bench_function(*label, |bencher| bencher.iter(|| embedder.embed(&texts, Purpose::Passage).unwrap()));
        }
        group.finish();
    }
}

/// What a one-shot search pays. Nothing else holds the model, so each round loads it anew.
fn load_and_query(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("load-and-query");
    group.sampling_mode(SamplingMode::Flat);
    for model in ["all-MiniLM-L6-v2", "granite-embedding-97m-multilingual-r2"] {
        group.bench_function(model, |bencher| {
            let query = || load_embedder(model)?.embed(&["where did my sister move last winter?"], Purpose::Query);
            // Outside the timing, since the first use downloads and prepares the model.
            query().unwrap();
            bencher.iter(|| query().unwrap());
        });
    }
    group.finish();
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_millis(1500));
    targets = warm, load_and_query
}
criterion_main!(benches);
