//! Loads `ibid serve` with mixed reads and writes, and checks that no acknowledged turn is lost.
//!
//! `cargo bench --bench load -- SECONDS` sets how long, by default two minutes.

use std::collections::{BTreeMap, HashSet};
use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use ibid::Message;
use serde_json::{Value, json};

const CLIENTS: u64 = 32;
const USERS: usize = 50;
const SAMPLE: &str = include_str!("../datasets/sample/english.jsonl");

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

struct Load {
    url: String,
    tokens: Vec<String>,
    turns: Vec<Message>,
    until: Instant,
}

/// One request, and what came of it.
struct Sample {
    route: &'static str,
    status: u16,
    took: Duration,
    user: usize,
    /// The id of the turn that it sent.
    turn: Option<String>,
}

fn main() -> Result<()> {
    let seconds = std::env::args().skip(1).find(|arg| !arg.starts_with('-')).map_or(Ok(120), |arg| arg.parse())?;
    let scratch = tempfile::tempdir()?;
    let home = scratch.path();
    let token = |user| Ok(printed(home, user, &["token", "create"], "token")?.concat());
    let tokens = (0..USERS).map(token).collect::<Result<_>>()?;
    // The sample also holds questions, which are not messages.
    let turns = SAMPLE.lines().filter_map(|line| serde_json::from_str(line).ok()).collect();

    let mut server = ibid(home, 0, &["serve", "--quiet", "--bind", "127.0.0.1:0"]).stdout(Stdio::piped()).spawn()?;
    let announced = server.stdout.take().and_then(|out| BufReader::new(out).lines().next());
    let started = Instant::now();
    let samples = field(&announced.ok_or("the server did not start")??, "url")
        .and_then(|url| Load { url, tokens, turns, until: started + Duration::from_secs(seconds) }.run());
    let (elapsed, memory) = (started.elapsed(), peak_memory(server.id()));
    // A kill, so that only what was on disk when it was acknowledged counts.
    server.kill()?;
    server.wait()?;

    let samples = samples?;
    report(&samples, elapsed);
    println!("peak memory of the server: {}", memory.as_deref().unwrap_or("not known on this system"));
    check(home, &samples)
}

impl Load {
    fn run(&self) -> Result<Vec<Sample>> {
        std::thread::scope(|scope| {
            let clients: Vec<_> = (0..CLIENTS).map(|client| scope.spawn(move || self.client(client))).collect();
            // Every client is joined before any error returns, so that the server is always stopped.
            let ended: Vec<_> = clients.into_iter().map(|client| client.join()).collect();
            let mut samples = Vec::new();
            for client in ended {
                samples.extend(client.map_err(|_| "a client panicked")??);
            }
            Ok(samples)
        })
    }

    fn client(&self, client: u64) -> Result<Vec<Sample>> {
        let agent: ureq::Agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        let (mut random, mut samples) = (fastrand::Rng::with_seed(client), Vec::new());
        while Instant::now() < self.until {
            let (user, id) = (random.usize(..USERS), format!("{client}-{}", samples.len()));
            let said = random.choice(&self.turns).ok_or("the sample holds no message")?;
            let words = said.text.split(' ').take(8).collect::<Vec<_>>().join(" ");
            let turn = Message::new(&said.chat_id, &id, said.role, &said.text);
            let (route, body) = match random.u8(..10) {
                0..3 => ("messages", Some(json!({ "messages": [turn] }))),
                3..7 => ("search", Some(json!({ "query": words }))),
                7..9 => ("recall", Some(json!({ "question": words }))),
                _ => ("chats", None),
            };
            let (url, bearer) = (format!("{}/v1/{route}", self.url), format!("Bearer {}", self.tokens[user]));
            let started = Instant::now();
            let mut response = match body {
                Some(body) => agent.post(url).header("authorization", bearer).send(body.to_string()),
                None => agent.get(url).header("authorization", bearer).call(),
            }?;
            response.body_mut().read_to_vec()?;
            let (status, turn) = (response.status().as_u16(), (route == "messages").then_some(id));
            samples.push(Sample { route, status, took: started.elapsed(), user, turn });
        }
        Ok(samples)
    }
}

fn report(samples: &[Sample], elapsed: Duration) {
    println!("{CLIENTS} clients over {USERS} users, for {elapsed:.1?}");
    let mut by_route: BTreeMap<&str, Vec<Duration>> = BTreeMap::new();
    for sample in samples.iter().filter(|sample| sample.status == 200) {
        ["all", sample.route].into_iter().for_each(|route| by_route.entry(route).or_default().push(sample.took));
    }
    for (route, mut times) in by_route {
        times.sort();
        let [p50, p99] = [50, 99].map(|percent| times[(times.len() * percent).div_ceil(100) - 1]);
        let rate = times.len() as f64 / elapsed.as_secs_f64();
        println!("{route:9} {:7} requests {rate:7.1}/s   p50 {p50:8.1?}   p99 {p99:8.1?}", times.len());
    }
}

fn check(home: &Path, samples: &[Sample]) -> Result<()> {
    let (mut acknowledged, mut lost) = (0, 0);
    for user in 0..USERS {
        let stored: HashSet<String> = printed(home, user, &["export"], "message_id")?.into_iter().collect();
        let answered = samples.iter().filter(|sample| sample.user == user && sample.status == 200);
        for turn in answered.filter_map(|sample| sample.turn.as_ref()) {
            acknowledged += 1;
            lost += u32::from(!stored.contains(turn));
        }
    }
    let failed: Vec<u16> = samples.iter().map(|sample| sample.status).filter(|&status| status != 200).collect();
    println!("{acknowledged} turns acknowledged, {lost} lost, {} requests failed", failed.len());
    if acknowledged == 0 || lost > 0 || !failed.is_empty() {
        return Err(format!("the run is not sound. Statuses besides 200: {:?}", HashSet::<_>::from_iter(failed)).into());
    }
    Ok(())
}

fn ibid(home: &Path, user: usize, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ibid"));
    command.arg("--home").arg(home).args(["--json", "--user", &format!("user-{user}")]).args(args);
    command
}

/// One field of each line that a command prints.
fn printed(home: &Path, user: usize, args: &[&str], name: &str) -> Result<Vec<String>> {
    let output = ibid(home, user, args).stderr(Stdio::inherit()).output()?;
    output.stdout.lines().map(|line| field(&line?, name)).collect()
}

fn field(line: &str, name: &str) -> Result<String> {
    Ok(serde_json::from_str::<Value>(line)?[name].as_str().ok_or_else(|| format!("no {name} in {line}"))?.to_owned())
}

/// The most that was resident at once, as Linux counts it.
fn peak_memory(process: u32) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
    let kib: u64 = status.split_once("VmHWM:")?.1.split_whitespace().next()?.parse().ok()?;
    Some(format!("{} MiB", kib / 1024))
}
