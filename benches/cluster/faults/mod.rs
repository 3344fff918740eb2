//! Workers are killed, their caches deleted and the database failed over, while clients write and read.

mod balancer;
mod report;

use std::thread::sleep;
use std::time::{Duration, Instant};

use self::balancer::Balancer;
use crate::client::{Client, Request, under_load};
use crate::machine::{Machine, Worker};
use crate::postgres::server::Postgres;
use crate::traffic;

const WORKERS: usize = 3;
/// One user in so many starts with enough messages to have files in a cache. They get a quarter of the requests.
const LARGE_EVERY: usize = 50;
const LARGE_MESSAGES: usize = 300;
const BETWEEN_FAULTS: Duration = Duration::from_secs(4);

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 120)]
    seconds: u64,
    #[arg(long, default_value_t = 32)]
    clients: usize,
    #[arg(long, default_value_t = 1000)]
    users: usize,
}

impl Options {
    fn large_users(&self) -> usize {
        self.users.div_ceil(LARGE_EVERY)
    }

    fn first_messages(&self, user: usize) -> usize {
        if user < self.large_users() { LARGE_MESSAGES } else { 1 }
    }
}

struct Fleet<'a> {
    machines: &'a [Machine],
    workers: Vec<Worker>,
    balancer: &'a Balancer,
    harm: Harm,
}

#[derive(Default)]
struct Harm {
    kills: usize,
    caches_of_the_dead: usize,
    caches_of_the_living: usize,
    cache_bytes: u64,
}

struct Failover {
    killed: Instant,
    promoted: Instant,
}

pub fn run(options: &Options) {
    let mut primary = Postgres::durable();
    let standby = primary.synchronous_standby();
    let url = Postgres::url_of(&[&primary, &standby]);
    let machines = [(); WORKERS].map(|()| Machine::on(&url));
    let [admin, service] = ["--admin", "--service"].map(|kind| machines[0].token(&[kind]));
    let workers = Vec::from_iter(machines.iter().map(|machine| machine.serve(&[])));
    Client::new(&admin).spread(&workers, options.users, Request::sign_up);
    let first_messages = |user| traffic::first_messages(user, options.first_messages(user));
    Client::new(&service).spread(&workers, options.users, first_messages);

    let balancer = Balancer::new(&workers, &service);
    let mut fleet = Fleet { machines: &machines, workers, balancer: &balancer, harm: Harm::default() };
    let (started, length) = (Instant::now(), Duration::from_secs(options.seconds));
    let client = |number, goes_on: &dyn Fn() -> bool| balancer.client(number, options, goes_on);
    let (records, failover) = under_load(options.clients, client, || {
        fleet.harm_until(started + length / 2);
        primary.kill();
        let killed = Instant::now();
        standby.promote();
        let promoted = Instant::now();
        // A restart would hide a worker that does not find the new primary by itself.
        balancer.wait_for_all_since(killed);
        fleet.harm_until(started + length);
        Failover { killed, promoted }
    });
    let elapsed = started.elapsed();
    (0..WORKERS).for_each(|slot| fleet.kill(slot));

    println!("\n## Faults\n");
    println!("{WORKERS} workers, {} clients, {} users, {elapsed:.1?}", options.clients, options.users);
    report::requests(&records, elapsed);
    report::faults(&records, &fleet.harm, &failover);
    // From a worker with no cache, so that only the database counts.
    let witness = Machine::on(&url);
    let (worker, client) = (witness.serve(&["--no-dream"]), Client::new(&service));
    report::check(&records, options, |user| client.ok(&worker, &Request::get(user, "/v1/export/messages")));
    assert!(fleet.harm.kills > 0 && fleet.harm.cache_bytes > 0, "the run was too short to do each kind of harm");
}

impl Fleet<'_> {
    fn harm_until(&mut self, end: Instant) {
        while Instant::now() + BETWEEN_FAULTS < end {
            sleep(BETWEEN_FAULTS);
            let done = self.harm.kills + self.harm.caches_of_the_living;
            // The shift gives each worker each kind in turn.
            let (kind, slot) = (done % 3, (done + done / 3) % WORKERS);
            if kind == 0 {
                self.delete_cache(slot);
                self.harm.caches_of_the_living += 1;
                continue;
            }
            self.kill(slot);
            self.harm.kills += 1;
            if kind == 1 {
                self.delete_cache(slot);
                self.harm.caches_of_the_dead += 1;
            }
            self.workers[slot] = self.machines[slot].serve(&[]);
            self.balancer.replace(slot, &self.workers[slot]);
        }
        sleep(end.saturating_duration_since(Instant::now()));
    }

    fn kill(&mut self, slot: usize) {
        assert!(!self.workers[slot].has_ended(), "a worker ended by itself: {}", self.machines[slot].log());
        self.workers[slot].kill();
    }

    fn delete_cache(&mut self, slot: usize) {
        self.harm.cache_bytes += self.machines[slot].cache_bytes();
        self.machines[slot].delete_cache();
    }
}
