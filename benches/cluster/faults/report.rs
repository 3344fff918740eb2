//! What the clients saw, and whether the database bears them out.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use serde_json::Value;

use super::balancer::{Attempt, Record};
use super::{Failover, Harm, Options, WORKERS};
use crate::client::percentile;
use crate::traffic;

fn attempts(records: &[Record]) -> impl Iterator<Item = &Attempt> {
    records.iter().flat_map(|record| &record.attempts)
}

pub fn requests(records: &[Record], elapsed: Duration) {
    let times: Vec<Duration> = records.iter().flat_map(|record| record.times.iter().copied()).collect();
    let [p50, p99, longest] = [50, 99, 100].map(|percent| percentile(&times, percent));
    let rate = times.len() as f64 / elapsed.as_secs_f64();
    println!(
        "{} requests, {rate:.1}/s. With retries: p50 {p50:.1?}, p99 {p99:.1?}, longest {longest:.1?}",
        times.len()
    );
    let mut by_status: BTreeMap<Option<u16>, Vec<Duration>> = BTreeMap::new();
    attempts(records).for_each(|attempt| by_status.entry(attempt.status).or_default().push(attempt.took));
    for (status, times) in by_status {
        let status = status.map_or("a refused or lost connection".into(), |status| status.to_string());
        println!("{} attempts got {status}, the longest after {:.1?}", times.len(), percentile(&times, 100));
    }
}

pub fn faults(records: &[Record], harm: &Harm, failover: &Failover) {
    let Harm { kills, caches_of_the_dead, caches_of_the_living, cache_bytes } = harm;
    println!("{kills} workers killed, {caches_of_the_dead} of them with their caches deleted");
    println!(
        "{caches_of_the_living} caches deleted under a running worker. All deleted caches held {cache_bytes} bytes"
    );
    let recovery = |slot| {
        let later = attempts(records).filter(|it| it.slot == slot && it.sent >= failover.killed);
        let first = later.filter(|it| it.status == Some(200)).map(|it| it.sent + it.took).min().unwrap();
        first.saturating_duration_since(failover.promoted)
    };
    println!("The standby was promoted {:.2?} after the primary was killed", failover.promoted - failover.killed);
    println!("The workers answered again {:.2?} after that", Vec::from_iter((0..WORKERS).map(recovery)));
}

/// `export` gives a user's messages as JSON Lines.
pub fn check(records: &[Record], options: &Options, export: impl Fn(usize) -> String) {
    let mut expected: Vec<Vec<String>> =
        (0..options.users).map(|user| traffic::first_ids(options.first_messages(user)).collect()).collect();
    let acknowledged = Vec::from_iter(records.iter().flat_map(|record| &record.acknowledged));
    acknowledged.iter().for_each(|(user, id)| expected[*user].push(id.clone()));

    let (mut lost, mut doubled, mut unknown, mut foreign) = (0, 0, 0, 0);
    for (user, ids) in expected.iter().enumerate() {
        let (export, mut stored) = (export(user), HashMap::<String, usize>::new());
        foreign += traffic::owners(&export).filter(|&owner| owner != user).count();
        for message in export.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            *stored.entry(message["message_id"].as_str().unwrap().to_owned()).or_default() += 1;
        }
        doubled += stored.values().filter(|&&copies| copies > 1).count();
        lost += ids.iter().filter(|id| stored.remove(*id).is_none()).count();
        unknown += stored.len();
    }

    let sum = |count: fn(&Record) -> usize| records.iter().map(count).sum::<usize>();
    let (turns, stored_before, own_marks) = (acknowledged.len(), sum(|it| it.stored_before), sum(|it| it.own_marks));
    let faults = Vec::from_iter(records.iter().flat_map(|record| &record.faults));
    println!("{turns} turns acknowledged, and each searched for on another worker");
    println!("{stored_before} of them had been stored by an attempt that failed");
    println!("Stored: {lost} lost, {doubled} doubled, {unknown} never acknowledged, {foreign} of another user");
    println!("Answers: {own_marks} texts of their own user, and {} faults", faults.len());
    faults.iter().take(20).for_each(|fault| println!("  {fault}"));
    assert!(turns > 0 && own_marks > 0, "the run shows nothing");
    assert!(lost + doubled + unknown + foreign + faults.len() == 0, "the run is not sound");
}
