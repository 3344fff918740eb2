//! Chunking, building and searching each index, hybrid search and recall, on 20,000 generated messages.

mod history;

use std::io::Cursor;
use std::time::Duration;

use criterion::{BatchSize, Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use history::History;
use ibid::{DreamOptions, Ibid, ImportOptions, Mode, Query};

const MESSAGES: usize = 20_000;
const QUESTIONS: [&str; 4] =
    ["where do I live now?", "what did we decide about the database?", "a recipe without meat", "my sister's wedding"];

fn seeds() -> Vec<&'static str> {
    include_str!("../datasets/memory/sentences-en.txt")
        .lines()
        .filter(|line| line.len() > 30 && !line.starts_with('#'))
        .collect()
}

fn chunking(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("chunk");
    let texts = [
        ("english", include_str!("../datasets/memory/sentences-en.txt")),
        ("korean", include_str!("../datasets/memory/sentences-ko.txt")),
        ("chinese", include_str!("../datasets/memory/sentences-zh.txt")),
    ];
    for (language, text) in texts {
        group.throughput(Throughput::Bytes(text.len() as u64));
        group.bench_function(language, |bencher| bencher.iter(|| ibid::chunks(text)));
    }
    group.finish();
}

fn writing(criterion: &mut Criterion) {
    let history = History::new(&seeds(), 2000).unwrap();
    let (mut group, export) = (criterion.benchmark_group("import"), history.export(2000));
    group.sampling_mode(SamplingMode::Flat).throughput(Throughput::Elements(2000));
    let home = || tempfile::tempdir().unwrap();
    group.bench_function("ledger-and-keyword-index", |bencher| {
        let options = ImportOptions::default().embed(false);
        let import = |ibid: Ibid| ibid.import_from("history", Cursor::new(&export), &options).unwrap();
        bencher.iter_batched_ref(home, |home| import(Ibid::open(home.path()).unwrap()), BatchSize::PerIteration);
    });
    group.bench_function("and-vector-index", |bencher| {
        bencher.iter_batched_ref(
            home,
            |home| history.import(export.clone(), home.path()).unwrap(),
            BatchSize::PerIteration,
        );
    });
    group.finish();
}

fn reading(criterion: &mut Criterion) {
    let (history, home) = (History::new(&seeds(), MESSAGES).unwrap(), tempfile::tempdir().unwrap());
    let ibid = history.import(history.export(MESSAGES), home.path()).unwrap();
    ibid.dream(&DreamOptions::default().most_chats(20)).unwrap();
    // A store remembers its last query's vector, so the questions take turns.
    let mut questions = QUESTIONS.into_iter().cycle();
    let mut question = move || questions.next().unwrap();
    for (name, mode) in [("keyword", Mode::Keyword), ("vector", Mode::Vector), ("hybrid", Mode::Hybrid)] {
        criterion.bench_function(&format!("search/{name}"), |bencher| {
            bencher.iter(|| ibid.search(Query::new(question()).mode(mode)).unwrap());
        });
    }
    criterion.bench_function("recall", |bencher| bencher.iter(|| ibid.recall(question()).unwrap()));
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(300)).measurement_time(Duration::from_millis(1500));
    targets = chunking, writing, reading
}
criterion_main!(benches);
