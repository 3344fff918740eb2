//! Throughput and the database's load for each number of users, on a new server that commits to disk.

use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;

use crate::client::{Client, Request, percentile, under_load};
use crate::machine::{Machine, Worker};
use crate::postgres::server::Postgres;
use crate::traffic;

/// PostgreSQL's counts lag by up to a second. That cancels out between two readings under the same load.
const WARM_UP: Duration = Duration::from_secs(3);
/// Longer than a round of upkeep, and than an idle connection keeps its counts to itself.
const QUIET: Duration = Duration::from_secs(12);

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, value_delimiter = ',', default_value = "100,1000,10000")]
    users: Vec<usize>,
    /// How many each user starts with
    #[arg(long, default_value_t = 10)]
    messages: usize,
    /// The length of each measurement
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    #[arg(long, default_value_t = 32)]
    clients: usize,
    #[arg(long, default_value_t = 3)]
    workers: usize,
}

type Figures = Vec<(String, f64)>;
type Traffic = fn(user: usize, id: &str, &mut Rng) -> Request;

struct Service<'a> {
    options: &'a Options,
    users: usize,
    workers: Vec<Worker>,
    postgres: &'a Postgres,
    client: Client,
    sent: AtomicU64,
    answered: AtomicU64,
}

pub fn run(options: &Options) {
    let columns: Vec<Figures> = options.users.iter().map(|&users| measure(options, users)).collect();
    let Options { workers, clients, messages, .. } = options;
    println!("\n## {workers} workers and {clients} clients, over users who start with {messages} messages\n");
    println!("| Users |{}", String::from_iter(options.users.iter().map(|users| format!(" {users} |"))));
    println!("|---|{}", "---|".repeat(columns.len()));
    for (row, (name, _)) in columns[0].iter().enumerate() {
        let cell = |value: f64| format!(" {value:.0$} |", if value < 100.0 && value.fract() != 0.0 { 2 } else { 0 });
        println!("| {name} |{}", String::from_iter(columns.iter().map(|column| cell(column[row].1))));
    }
    assert!(columns.iter().all(|column| column[0] == columns[0][0]), "the number of tables depends on the users");
}

fn measure(options: &Options, users: usize) -> Figures {
    eprintln!("measuring {users} users");
    let postgres = Postgres::durable();
    let database = postgres.database();
    let machines = Vec::from_iter((0..options.workers).map(|_| Machine::on(&database.url)));
    let [admin, client] = ["--admin", "--service"].map(|kind| Client::new(&machines[0].token(&[kind])));
    // Upkeep runs as usual. But no chat falls due for a dream, which it would in the longer runs alone.
    let workers = Vec::from_iter(machines.iter().map(|machine| machine.serve(&["--dream-after=86400"])));

    let empty = database.bytes();
    admin.spread(&workers, users, Request::sign_up);
    let signed_up = database.bytes();
    client.spread(&workers, users, |user| traffic::first_messages(user, options.messages));
    let filled = database.bytes();
    let mut figures = vec![
        ("Tables".into(), database.tables() as f64),
        ("Tables and indexes, MB".into(), filled as f64 / 1e6),
        ("Bytes for an empty user".into(), (signed_up - empty) as f64 / users as f64),
        ("Bytes for a message".into(), (filled as f64 - signed_up as f64) / (users * options.messages) as f64),
    ];

    let (sent, answered) = (AtomicU64::new(0), AtomicU64::new(0));
    let service = Service { options, users, workers, postgres: &postgres, client, sent, answered };
    figures.push(("Upkeep went on after the last write, s".into(), service.wait_for_upkeep(&admin).as_secs_f64()));
    let [seconds, _, load @ ..] = service.change();
    figures.extend(named("Idle", "a second", load.map(|total| total / seconds)));
    figures.extend(service.load("Searches", |user, _, random| traffic::search(user, random)));
    figures.extend(service.load("Mixed", |user, id, random| match random.u8(..10) {
        0..3 => traffic::add(user, id, random),
        _ => traffic::read(user, random),
    }));
    figures.extend(service.load("Turns", traffic::add));
    figures.push(("Connections at the end".into(), database.connections() as f64));
    figures
}

fn named(phase: &str, unit: &str, load: [f64; 4]) -> Figures {
    let names = ["workers' CPU ms", "database CPU ms", "transactions", "WAL bytes"];
    names.iter().map(|name| format!("{phase}: {name} {unit}")).zip(load).collect()
}

impl Service<'_> {
    /// Until no worker has taken a step for a while. Returns how long they went on.
    fn wait_for_upkeep(&self, admin: &Client) -> Duration {
        let steps = || {
            let metrics = Request { user: None, path: "/metrics", body: None };
            let all = String::from_iter(self.workers.iter().map(|worker| admin.ok(worker, &metrics)));
            String::from_iter(all.lines().filter(|line| line.starts_with("ibid_upkeep_steps_total")))
        };
        let (started, mut changed, mut last) = (Instant::now(), Instant::now(), steps());
        while changed.elapsed() < QUIET {
            assert!(started.elapsed() < Duration::from_secs(1800), "upkeep never comes to rest");
            sleep(Duration::from_secs(1));
            if std::mem::replace(&mut last, steps()) != last {
                changed = Instant::now();
            }
        }
        changed - started
    }

    fn load(&self, phase: &str, traffic: Traffic) -> Figures {
        let measured_from = Instant::now() + WARM_UP;
        let client = |_, goes_on: &dyn Fn() -> bool| {
            let mut times = Vec::new();
            while goes_on() {
                let number = self.sent.fetch_add(1, Ordering::Relaxed);
                let mut random = Rng::with_seed(number);
                let request = traffic(random.usize(..self.users), &format!("turn{number}"), &mut random);
                let sent = Instant::now();
                let answer = self.client.ok(&self.workers[number as usize % self.workers.len()], &request);
                times.extend((sent >= measured_from).then(|| sent.elapsed()));
                assert!(traffic::owners(&answer).all(|owner| Some(owner) == request.user), "another's text: {answer}");
                self.answered.fetch_add(1, Ordering::Relaxed);
            }
            times
        };
        let (times, [seconds, requests, load @ ..]) = under_load(self.options.clients, client, || {
            sleep(WARM_UP);
            self.change()
        });
        let millis = |percent| percentile(&times.concat(), percent).as_secs_f64() * 1e3;
        let mut figures = vec![(format!("{phase}: requests a second"), requests / seconds)];
        figures.extend([50, 99].map(|percent| (format!("{phase}: p{percent}, ms"), millis(percent))));
        figures.extend(named(phase, "a request", load.map(|total| total / requests)));
        figures
    }

    /// Over one measurement: the seconds, the requests, and the load in the order of `named`.
    fn change(&self) -> [f64; 6] {
        let (database, started) = (self.postgres.as_superuser(), Instant::now());
        let counts = || {
            let counts = database.sql(
                "SELECT xact_commit + xact_rollback, pg_current_wal_insert_lsn() - '0/0'
                 FROM pg_stat_database WHERE datname = current_database()",
            );
            <[&str; 2]>::from(counts.split_once('|').unwrap()).map(|count| count.parse::<f64>().unwrap())
        };
        let reading = |[transactions, wal]: [f64; 2]| {
            let workers: f64 = self.workers.iter().map(Worker::cpu_seconds).sum();
            let (seconds, requests) = (started.elapsed().as_secs_f64(), self.answered.load(Ordering::Relaxed) as f64);
            [seconds, requests, workers * 1e3, self.postgres.cpu_seconds() * 1e3, transactions, wal]
        };
        let before = reading(counts());
        sleep(Duration::from_secs(self.options.seconds));
        let after = reading(counts());
        std::array::from_fn(|at| after[at] - before[at])
    }
}
