//! Clients that reach the workers in rotation, and try again after a 503 or a lost connection.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use super::Options;
use crate::client::{Client, PATIENCE, Request};
use crate::machine::Worker;
use crate::traffic;

const BEFORE_A_RETRY: Duration = Duration::from_millis(100);

pub struct Balancer {
    slots: Vec<Mutex<Slot>>,
    next: AtomicUsize,
    client: Client,
}

struct Slot {
    url: String,
    /// When the latest request that got 200 was sent.
    worked: Instant,
}

pub struct Attempt {
    pub slot: usize,
    pub sent: Instant,
    pub took: Duration,
    /// `None` for a connection that was refused or lost.
    pub status: Option<u16>,
}

/// What one client saw.
#[derive(Default)]
pub struct Record {
    pub attempts: Vec<Attempt>,
    /// Of each request, with its retries.
    pub times: Vec<Duration>,
    /// Each turn's user and id.
    pub acknowledged: Vec<(usize, String)>,
    /// Turns that an attempt had stored although its answer never came.
    pub stored_before: usize,
    /// How often an answer bore its own user's mark.
    pub own_marks: usize,
    pub faults: Vec<String>,
}

impl Balancer {
    pub fn new(workers: &[Worker], token: &str) -> Self {
        let slot = |worker: &Worker| Mutex::new(Slot { url: worker.url.clone(), worked: Instant::now() });
        Self { slots: workers.iter().map(slot).collect(), next: AtomicUsize::new(0), client: Client::new(token) }
    }

    pub fn replace(&self, slot: usize, worker: &Worker) {
        self.slots[slot].lock().unwrap().url.clone_from(&worker.url);
    }

    pub fn wait_for_all_since(&self, moment: Instant) {
        while self.slots.iter().any(|slot| slot.lock().unwrap().worked < moment) {
            assert!(moment.elapsed() < PATIENCE, "a worker never recovered");
            sleep(BEFORE_A_RETRY);
        }
    }

    pub fn client(&self, number: usize, options: &Options, goes_on: &dyn Fn() -> bool) -> Record {
        let (mut random, mut record) = (Rng::with_seed(number as u64), Record::default());
        while goes_on() {
            let among = if random.u8(..4) == 0 { options.large_users() } else { options.users };
            let user = random.usize(..among);
            match random.u8(..10) {
                0..4 => {
                    self.add_and_find(user, format!("turn{number}x{}", record.times.len()), &mut random, &mut record)
                }
                4 => drop(self.send(&traffic::pry(user, random.usize(..options.users)), None, &mut record)),
                _ => drop(self.send(&traffic::read(user, &mut random), None, &mut record)),
            }
        }
        record
    }

    fn add_and_find(&self, user: usize, id: String, random: &mut Rng, record: &mut Record) {
        let Some((writer, report)) = self.send(&traffic::add(user, &id, random), None, record) else { return };
        record.stored_before += usize::from(report["added"] == 0);
        let search = Request::post(user, "/v1/search", json!({ "query": format!("\"{id}\"") }));
        if let Some((_, answer)) = self.send(&search, Some(writer), record) {
            let found = answer["hits"].as_array().unwrap().iter().filter(|hit| hit["message_id"] == *id).count();
            if found != 1 {
                record.faults.push(format!("the next search found {id} of user {user} {found} times"));
            }
        }
        record.acknowledged.push((user, id));
    }

    /// The slot that answered with 200, and its answer.
    fn send(&self, request: &Request, avoided: Option<usize>, record: &mut Record) -> Option<(usize, Value)> {
        let started = Instant::now();
        let rotation = std::iter::repeat_with(|| self.next.fetch_add(1, Ordering::Relaxed) % self.slots.len());
        for slot in rotation.filter(|&slot| Some(slot) != avoided).take_while(|_| started.elapsed() < PATIENCE) {
            let (url, sent) = (self.slots[slot].lock().unwrap().url.clone(), Instant::now());
            let (status, body) = self.client.send(&url, request).ok().unzip();
            record.attempts.push(Attempt { slot, sent, took: sent.elapsed(), status });
            let body = body.unwrap_or_default();
            for owner in traffic::owners(&body) {
                match request.user == Some(owner) {
                    true => record.own_marks += 1,
                    false => record.faults.push(format!("{:?} got a text of user {owner}: {body}", request.user)),
                }
            }
            match status {
                None | Some(503) => sleep(BEFORE_A_RETRY),
                Some(200) => {
                    record.times.push(started.elapsed());
                    let worked = &mut self.slots[slot].lock().unwrap().worked;
                    *worked = sent.max(*worked);
                    return Some((slot, serde_json::from_str(&body).unwrap()));
                }
                Some(status) => {
                    record.faults.push(format!("{} got {status}: {body}", request.path));
                    return None;
                }
            }
        }
        record.faults.push(format!("{} got no answer in {PATIENCE:?}", request.path));
        None
    }
}
