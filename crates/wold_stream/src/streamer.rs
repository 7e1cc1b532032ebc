//! Decides what to load and what to unload.

use std::collections::BTreeMap;
use std::time::Duration;

/// Does the loading that a [`Streamer`] decides on.
pub trait Backend<K> {
    /// Starts loading `key` in the background. The owner reports the outcome with
    /// [`Streamer::loaded`] or [`Streamer::failed`].
    fn start(&mut self, key: K);

    /// Frees a resident resource.
    fn unload(&mut self, key: K);

    /// Whether a resident resource must stay, wanted or not.
    fn in_use(&self, key: K) -> bool;
}

/// A resource that the owner wants.
#[derive(Clone, Copy, Debug)]
pub struct Request<K> {
    /// Which.
    pub key: K,
    /// What it costs from the start of its load until it is unloaded.
    pub bytes: u64,
}

/// The limits of a [`Streamer`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct StreamSettings {
    /// The most bytes resident and loading together.
    pub budget_bytes: u64,
    /// The most loads at once. More hide a slow disk; fewer follow a change of priorities sooner.
    pub max_loads: usize,
    /// How long an unwanted resource stays while there is room, in case it is wanted again.
    pub keep_unwanted: Duration,
}

impl StreamSettings {
    /// The defaults, under a budget.
    pub fn new(budget_bytes: u64) -> Self {
        Self { budget_bytes, max_loads: 32, keep_unwanted: Duration::from_secs(20) }
    }
}

const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY_DOUBLINGS: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    Loading,
    Resident,
    Failed { retry_at: Duration },
}

#[derive(Debug)]
struct Entry {
    state: State,
    bytes: u64,
    failures: u32,
    last_wanted: Duration,
    /// Wanted in the latest update, and within the budget.
    admitted: bool,
}

/// Keeps the most urgent resources that fit a budget loaded.
#[derive(Debug)]
pub struct Streamer<K> {
    settings: StreamSettings,
    entries: BTreeMap<K, Entry>,
    held_bytes: u64,
    loads: usize,
    missing: usize,
}

impl<K: Copy + Ord> Streamer<K> {
    /// A streamer with nothing loaded.
    pub fn new(settings: StreamSettings) -> Self {
        Self { settings, entries: BTreeMap::new(), held_bytes: 0, loads: 0, missing: 0 }
    }

    /// Moves towards `wanted`, which lists each key once, the most urgent first.
    pub fn update(&mut self, now: Duration, wanted: &[Request<K>], backend: &mut impl Backend<K>) {
        let to_start = self.admit(now, wanted);
        let keep = self.settings.keep_unwanted;
        let expired = |entry: &Entry| now.saturating_sub(entry.last_wanted) > keep;
        self.entries.retain(|_, e| !(matches!(e.state, State::Failed { .. }) && expired(e)));
        while self.unload_oldest(backend, expired) {}

        for request in to_start {
            if self.loads >= self.settings.max_loads {
                return;
            }
            while self.held_bytes + request.bytes > self.settings.budget_bytes {
                if !self.unload_oldest(backend, |_| true) {
                    return;
                }
            }
            let failures = self.entries.get(&request.key).map_or(0, |entry| entry.failures);
            let Request { key, bytes } = request;
            let state = State::Loading;
            self.entries
                .insert(key, Entry { state, bytes, failures, last_wanted: now, admitted: true });
            self.held_bytes += bytes;
            self.loads += 1;
            backend.start(key);
        }
    }

    /// Marks the most urgent requests that fit the budget, and returns those yet to start.
    fn admit(&mut self, now: Duration, wanted: &[Request<K>]) -> Vec<Request<K>> {
        self.entries.values_mut().for_each(|entry| entry.admitted = false);
        self.missing = 0;
        let mut room = self.settings.budget_bytes;
        let mut to_start = Vec::new();
        for &request in wanted {
            let Some(left) = room.checked_sub(request.bytes) else { break };
            match self.entries.get_mut(&request.key) {
                None => {
                    self.missing += 1;
                    to_start.push(request);
                }
                Some(entry) => {
                    entry.last_wanted = now;
                    match entry.state {
                        State::Failed { retry_at } if now < retry_at => continue,
                        State::Failed { .. } => to_start.push(request),
                        State::Loading => self.missing += usize::from(entry.failures == 0),
                        State::Resident => {}
                    }
                    entry.admitted = true;
                }
            }
            room = left;
        }
        to_start
    }

    fn unload_oldest(
        &mut self,
        backend: &mut impl Backend<K>,
        also: impl Fn(&Entry) -> bool,
    ) -> bool {
        let oldest = (self.entries.iter())
            .filter(|(_, entry)| entry.state == State::Resident && !entry.admitted && also(entry))
            .filter(|(key, _)| !backend.in_use(**key))
            .min_by_key(|(_, entry)| entry.last_wanted)
            .map(|(&key, entry)| (key, entry.bytes));
        let Some((key, bytes)) = oldest else { return false };
        self.entries.remove(&key);
        self.held_bytes -= bytes;
        backend.unload(key);
        true
    }

    /// Records that a load succeeded.
    pub fn loaded(&mut self, key: K) {
        if let Some(entry) = self.entries.get_mut(&key).filter(|e| e.state == State::Loading) {
            entry.state = State::Resident;
            self.loads -= 1;
        }
    }

    /// Records that a load failed. Returns whether it was the first failure, the one worth logging.
    pub fn failed(&mut self, key: K, now: Duration) -> bool {
        let Some(entry) = self.entries.get_mut(&key).filter(|e| e.state == State::Loading) else {
            return false;
        };
        let pause = FIRST_RETRY * (1 << entry.failures.min(MAX_RETRY_DOUBLINGS));
        entry.state = State::Failed { retry_at: now + pause };
        entry.failures += 1;
        self.held_bytes -= entry.bytes;
        self.loads -= 1;
        entry.failures == 1
    }

    /// Whether `key` was wanted in the latest update and fits the budget. The owner should stop
    /// using whatever is not, so that it can make room.
    pub fn is_admitted(&self, key: K) -> bool {
        self.entries.get(&key).is_some_and(|entry| entry.admitted)
    }

    /// Bytes resident and loading.
    pub fn held_bytes(&self) -> u64 {
        self.held_bytes
    }

    /// How many admitted resources had neither arrived nor ever failed at the latest update.
    pub fn missing(&self) -> usize {
        self.missing
    }
}
