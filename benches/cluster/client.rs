//! Requests to a worker, and threads to send them from.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Value, json};
use ureq::Agent;

use crate::machine::Worker;

/// Only keeps a failure from hanging.
pub const PATIENCE: Duration = Duration::from_secs(180);

pub struct Client {
    agent: Agent,
    bearer: String,
}

pub struct Request {
    /// For a service token to act for.
    pub user: Option<usize>,
    pub path: &'static str,
    /// With one it is a POST.
    pub body: Option<Value>,
}

impl Request {
    pub fn get(user: usize, path: &'static str) -> Self {
        Self { user: Some(user), path, body: None }
    }

    pub fn post(user: usize, path: &'static str, body: Value) -> Self {
        Self { user: Some(user), path, body: Some(body) }
    }

    pub fn sign_up(user: usize) -> Self {
        Self { user: None, path: "/admin/users", body: Some(json!({ "name": name(user) })) }
    }
}

pub fn name(user: usize) -> String {
    format!("user-{user}")
}

impl Client {
    pub fn new(token: &str) -> Self {
        let config = Agent::config_builder().http_status_as_error(false).proxy(None).timeout_global(Some(PATIENCE));
        let config = config.max_idle_connections(256).max_idle_connections_per_host(64);
        Self { agent: config.build().into(), bearer: format!("Bearer {token}") }
    }

    /// The status and the body.
    pub fn send(&self, worker: &str, request: &Request) -> Result<(u16, String), ureq::Error> {
        let mut head = ureq::http::Request::builder().uri(format!("{worker}{}", request.path));
        head = request.user.iter().fold(head, |head, &user| head.header("ibid-user", name(user)));
        head = head.header("authorization", &self.bearer);
        let mut response = match &request.body {
            Some(body) => self.agent.run(head.method("POST").body(body.to_string())?),
            None => self.agent.run(head.body(())?),
        }?;
        Ok((response.status().as_u16(), response.body_mut().with_config().read_to_string()?))
    }

    /// The body of an answer that must be 200.
    pub fn ok(&self, worker: &Worker, request: &Request) -> String {
        let (status, body) = self.send(&worker.url, request).unwrap();
        assert_eq!(status, 200, "{}: {body}", request.path);
        body
    }

    /// Sends `count` requests to the workers in rotation, a few at a time.
    pub fn spread(&self, workers: &[Worker], count: usize, request: impl Fn(usize) -> Request + Sync) {
        let next = AtomicUsize::new(0);
        let numbers = || std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed)).take_while(|&at| at < count);
        std::thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| numbers().for_each(|at| drop(self.ok(&workers[at % workers.len()], &request(at)))));
            }
        });
    }
}

/// Runs `clients` threads for as long as `meanwhile` takes. Each gets its number, and a way to ask whether to go on.
pub fn under_load<C: Send, M>(
    clients: usize,
    client: impl Fn(usize, &dyn Fn() -> bool) -> C + Sync,
    meanwhile: impl FnOnce() -> M,
) -> (Vec<C>, M) {
    /// Also on a panic, or the scope would wait for ever.
    struct Stop<'a>(&'a AtomicBool);
    impl Drop for Stop<'_> {
        fn drop(&mut self) {
            self.0.store(false, Ordering::Relaxed);
        }
    }

    let (goes_on, client) = (&AtomicBool::new(true), &client);
    std::thread::scope(|scope| {
        let stop = Stop(goes_on);
        let start = |number| scope.spawn(move || client(number, &|| goes_on.load(Ordering::Relaxed)));
        let threads: Vec<_> = (0..clients).map(start).collect();
        let outcome = meanwhile();
        drop(stop);
        (threads.into_iter().map(|thread| thread.join().expect("a client failed")).collect(), outcome)
    })
}

pub fn percentile(times: &[Duration], percent: usize) -> Duration {
    let mut times = times.to_vec();
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}
