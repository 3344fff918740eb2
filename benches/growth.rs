//! What a store costs at 100,000 and at 1,000,000 messages, with generated vectors.
//!
//! `cargo bench --bench growth -- TEXTS QUERIES [FOLDER]`. The files have one text a line, and FOLDER keeps the stores.

mod history;

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs};

use history::History;
use ibid::{DreamOptions, Filter, Ibid, Message, Mode, Purpose, Query, Role};
use rayon::prelude::*;

const SIZES: [usize; 2] = [100_000, 1_000_000];
const SEEDS: usize = 20_000;
/// Enough to pass two commits of the indexes.
const TURNS: usize = 260;

type Result<T> = std::result::Result<T, Box<dyn Error>>;
type Figures = Vec<(String, f64)>;

fn main() -> Result<()> {
    let args: Vec<String> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let [texts, queries, kept @ ..] = &args[..] else {
        eprintln!("left out: this needs two files, as in `cargo bench --bench growth -- TEXTS QUERIES`");
        return Ok(());
    };
    let (texts, queries, scratch) = (fs::read_to_string(texts)?, fs::read_to_string(queries)?, tempfile::tempdir()?);
    let (texts, queries): (Vec<&str>, Vec<&str>) = (texts.lines().collect(), queries.lines().collect());
    let seeds: Vec<&str> = texts.iter().copied().step_by((texts.len() / SEEDS).max(1)).take(SEEDS).collect();
    let history = History::new(&seeds, SIZES[1])?;
    let mut columns = Vec::new();
    for size in SIZES {
        let home = kept.first().map_or(scratch.path(), Path::new).join(size.to_string());
        let (export, start) = (history.export(size), Instant::now());
        drop(history.import(export, &home)?);
        let mut figures = vec![("Import without the encoder, µs a message".into(), millis(start) * 1e3 / size as f64)];
        figures.extend(disk(&home, size));
        figures.extend(vector_recall(&history, size, &Ibid::open(&home)?, &queries)?);
        figures.extend(reading(&home, &queries)?);
        figures.extend(writing(&home, &texts)?);
        columns.push(figures);
    }
    println!("| | 100,000 | 1,000,000 | Ratio |\n|---|---|---|---|");
    for ((name, small), (_, large)) in columns[0].iter().zip(&columns[1]) {
        println!("| {name} | {small:.3} | {large:.3} | {:.2} |", large / small);
    }
    Ok(())
}

fn millis(start: Instant) -> f64 {
    start.elapsed().as_secs_f64() * 1e3
}

/// The milliseconds of each, in rising order.
fn times<T>(inputs: &[&str], mut work: impl FnMut(&str) -> Result<T>) -> Result<Vec<f64>> {
    let time = |input: &&str| {
        let start = Instant::now();
        work(input).map(|_| millis(start))
    };
    let mut times = inputs.iter().map(time).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times)
}

fn median<T>(inputs: &[&str], work: impl FnMut(&str) -> Result<T>) -> Result<f64> {
    times(inputs, work).map(|times| times[times.len() / 2])
}

fn disk(home: &Path, size: usize) -> Figures {
    let mut parts = BTreeMap::new();
    for file in walkdir::WalkDir::new(home).into_iter().flatten().filter(|entry| entry.file_type().is_file()) {
        let (name, bytes) = (file.file_name().to_string_lossy(), file.metadata().map_or(0, |file| file.len()));
        let part = match file.path().parent().and_then(Path::file_name).and_then(|folder| folder.to_str()) {
            Some("keyword") if name.starts_with("catalog") => "catalog",
            Some("keyword") => "keyword index",
            Some("vector") if name == "sketch" => "vector sketch",
            Some("vector") => "vector index",
            _ => "ledger",
        };
        *parts.entry(format!("Bytes a message: {part}")).or_default() += bytes as f64 / size as f64;
    }
    parts.into_iter().collect()
}

/// Against an exact scan of the floats. A near copy that a search pushes down counts as a miss.
fn vector_recall(history: &History, size: usize, ibid: &Ibid, queries: &[&str]) -> Result<Figures> {
    let vectors: Vec<Vec<f32>> = history.texts[..size].par_iter().filter_map(|text| history.vector(text)).collect();
    let mut figures = Vec::new();
    for (name, project) in [("Vector recall@10", None), ("The same, in 1 chat of 200", Some(History::project(0)))] {
        let admitted: Vec<usize> =
            (0..size).filter(|&number| project.as_ref().is_none_or(|own| *own == History::project(number))).collect();
        let (filter, mut found) = (project.iter().fold(Filter::default(), Filter::project), 0);
        let queries: Vec<&str> = queries.iter().copied().filter(|query| !query.contains('"')).take(50).collect();
        for (query, asked) in queries.iter().zip(history.model.embed(&queries, Purpose::Query)?) {
            let cosine = |&number: &usize| (vectors[number].iter().zip(&asked).map(|(a, b)| a * b).sum(), number);
            let mut exact: Vec<(f32, usize)> = admitted.par_iter().map(cosine).collect();
            exact.select_nth_unstable_by(10, |a, b| b.0.total_cmp(&a.0));
            let hits = ibid.search(Query::new(*query).mode(Mode::Vector).filter(filter.clone()).limit(10))?.hits;
            let is_found = |number: usize| hits.iter().any(|hit| hit.message.text == history.texts[number]);
            found += exact[..10].iter().filter(|(_, number)| is_found(*number)).count();
        }
        figures.push((name.to_owned(), found as f64 / (10 * queries.len()) as f64));
    }
    Ok(figures)
}

/// `data_kib` limits the heap, the stacks and all else that the process can write to.
fn one_shot(home: &Path, data_kib: Option<u32>, args: &[&str]) -> Result<bool> {
    let mut command = Command::new(data_kib.map_or(env!("CARGO_BIN_EXE_ibid"), |_| "sh"));
    if let Some(kib) = data_kib {
        command.args(["-c", &format!("ulimit -c 0; ulimit -d {kib}; \"$0\" \"$@\""), env!("CARGO_BIN_EXE_ibid")]);
        // Printing a backtrace with no memory left can wait for ever on its own lock.
        command.env("RUST_BACKTRACE", "0");
    }
    let output = command.arg("--home").arg(home).args(args).stdout(Stdio::null()).output()?;
    Ok(output.status.success() && output.stderr.is_empty())
}

fn reading(home: &Path, queries: &[&str]) -> Result<Figures> {
    let ibid = Ibid::open(home)?;
    ibid.dream(&DreamOptions::default().most_chats(100))?;
    let cold =
        |command| median(&queries[..queries.len().min(31)], |query| one_shot(home, None, &[command, "--", query]));
    let fits = |mib: &u32| one_shot(home, Some(mib << 10), &["search", "--", queries[0]]).is_ok_and(|fitted| fitted);
    let search = || median(queries, |query| Ok(ibid.search(query)?));
    search()?;
    Ok(vec![
        ("Warm search, ms".into(), search()?),
        ("Warm recall, ms".into(), median(queries, |query| Ok(ibid.recall(query)?))?),
        ("Cold search, ms".into(), cold("search")?),
        ("Cold recall, ms".into(), cold("recall")?),
        ("Memories".into(), ibid.memories()?.len() as f64),
        ("Heap that a cold search needs, MiB".into(), (4..1000).step_by(4).find(fits).map_or(f64::NAN, f64::from)),
    ])
}

fn writing(home: &Path, texts: &[&str]) -> Result<Figures> {
    let ibid = Ibid::open(home)?;
    let add =
        |text: &str| Ok(ibid.add([Message::new("live", fastrand::u64(..).to_string(), Role::Assistant, text)])?);
    let adding = times(&texts[..TURNS], add)?;
    let then_search = median(&texts[TURNS..TURNS + 21], |text| add(text).and_then(|_| Ok(ibid.search("garden")?)))?;
    Ok(vec![
        ("Adding a turn, median, ms".into(), adding[TURNS / 2]),
        ("Adding a turn, mean, ms".into(), adding.iter().sum::<f64>() / TURNS as f64),
        ("Adding a turn and searching, ms".into(), then_search),
    ])
}
