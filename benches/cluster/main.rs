//! Runs `ibid serve` on PostgreSQL, on loopback: through faults, beside SQLite, and with ever more users.
//!
//! `IBID_TEST_POSTGRES=FOLDER cargo bench --bench cluster -- [PART]`, where the folder holds `initdb`. Without a part
//! it runs all four, and `--help` lists them. It starts servers of its own, needs Linux, and panics if a run is unsound.

mod client;
mod faults;
#[path = "../history/mod.rs"]
mod history;
mod machine;
#[path = "../../tests/postgres/mod.rs"]
mod postgres;
mod same;
mod scale;
mod speed;
mod traffic;

use clap::{Parser, Subcommand};

#[derive(Parser)]
struct Arguments {
    #[command(subcommand)]
    part: Option<Part>,
}

#[derive(Subcommand)]
enum Part {
    /// Kill workers, delete their caches and fail the database over, under load
    Faults(faults::Options),
    /// Compare the hits and memories of one history on both databases
    Same(same::Options),
    /// Time a search and a turn beside SQLite, and a cold worker's first answer
    Speed(speed::Options),
    /// Measure throughput and the database's load as users grow
    Scale(scale::Options),
}

fn main() {
    let asked = Arguments::parse_from(std::env::args().filter(|arg| arg != "--bench")).part;
    if std::env::var_os(postgres::PROGRAMS).is_none() {
        return eprintln!("left out: this needs the folder of PostgreSQL's initdb in {}", postgres::PROGRAMS);
    }
    let by_default = |name| Arguments::parse_from(["cluster", name]).part;
    let all = || ["faults", "same", "scale", "speed"].into_iter().filter_map(by_default).collect();
    for part in asked.map_or_else(all, |part| vec![part]) {
        match part {
            Part::Faults(options) => faults::run(&options),
            Part::Same(options) => same::run(&options),
            Part::Speed(options) => speed::run(&options),
            Part::Scale(options) => scale::run(&options),
        }
    }
}
