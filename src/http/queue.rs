//! Bounds the work in hand, and keeps one user from taking all of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};

use super::problem::{Answer, Problem};

/// How many of one user's requests run at once. Give the runtime at least twice as many blocking threads.
pub const RUNNING_PER_USER: usize = 4;

pub struct Queue {
    size: u16,
    places: Arc<Semaphore>,
    lanes: Mutex<HashMap<String, Weak<Lane>>>,
}

/// One user's share. It lasts as long as they have a request in hand.
struct Lane {
    places: Arc<Semaphore>,
    running: Semaphore,
}

/// A place in the queue, until dropped.
pub struct Ticket {
    lane: Arc<Lane>,
    _places: [OwnedSemaphorePermit; 2],
}

impl Queue {
    pub fn new(size: u16) -> Self {
        Self { size, places: Arc::new(Semaphore::new(size.into())), lanes: Mutex::default() }
    }

    pub fn join(&self, user: &str) -> Answer<Ticket> {
        let lane = self.lane(user);
        let own = Arc::clone(&lane.places).try_acquire_owned().map_err(|_| {
            Problem::new(StatusCode::TOO_MANY_REQUESTS, "this user has too many requests in hand. Try again shortly")
        })?;
        let shared = Arc::clone(&self.places).try_acquire_owned().map_err(|_| {
            Problem::new(StatusCode::SERVICE_UNAVAILABLE, "the server is full, or is stopping. Try again shortly")
        })?;
        Ok(Ticket { lane, _places: [own, shared] })
    }

    fn lane(&self, user: &str) -> Arc<Lane> {
        let mut lanes = self.lanes.lock().unwrap_or_else(PoisonError::into_inner);
        lanes.get(user).and_then(Weak::upgrade).unwrap_or_else(|| {
            let places = Arc::new(Semaphore::new(self.size.div_ceil(4).into()));
            let lane = Arc::new(Lane { places, running: Semaphore::new(RUNNING_PER_USER) });
            lanes.retain(|_, lane| lane.strong_count() > 0);
            lanes.insert(user.to_owned(), Arc::downgrade(&lane));
            lane
        })
    }

    pub fn in_hand(&self) -> usize {
        usize::from(self.size) - self.places.available_permits()
    }

    /// Lets nobody else join, and waits for those who have.
    pub async fn drain(&self) {
        let _all = self.places.acquire_many(self.size.into()).await;
        self.places.close();
    }
}

impl Ticket {
    /// Waits until the request may run.
    pub async fn turn(&self) -> Option<SemaphorePermit<'_>> {
        self.lane.running.acquire().await.ok()
    }
}
