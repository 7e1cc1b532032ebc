//! Decides what to load, and in which order.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::time::Duration;

use crate::entry::Entry;
use crate::{Cost, Limits, LoadState, Pool, QuickMap, Residency, Usage};

/// The pause after a first failure. It doubles with each further one.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const MAX_RETRY_DOUBLINGS: u32 = 6;

/// Does the loading that a [`Streamer`] decides on.
pub trait Backend<K> {
    /// Starts reading in the background. The owner reports the end with [`Streamer::loaded`],
    /// [`Streamer::failed`] or [`Streamer::cancelled`].
    fn start(&mut self, key: K);
    /// Asks a load to end early. Its bytes count until its end is reported.
    fn cancel(&mut self, key: K);
    /// Makes what was read usable. Returning `false` leaves it, and all that is less urgent, for
    /// another frame.
    fn create(&mut self, key: K, bytes: u64) -> bool;
    /// Frees a resource, created or not.
    fn unload(&mut self, key: K);
    /// Whether a resource must stay although nothing [holds](Streamer::acquire) it.
    fn in_use(&self, _key: K) -> bool {
        false
    }
}

/// A resource that the owner wants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Request<K> {
    /// The owner's name for the resource.
    pub key: K,
    /// Whether it is only worth loading under the soft limit.
    pub is_optional: bool,
}

/// The limits and byte counts of one pool.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct PoolAccount {
    pub(crate) limits: Limits,
    /// The bytes of its resources that are loading or loaded.
    held: u64,
    /// The bytes of its resources that are admitted, whether or not they are loaded yet.
    admitted: u64,
}

/// Keeps the most urgent resources that fit their pools loaded.
#[derive(Debug)]
pub struct Streamer<K> {
    /// The most loads at once. More hide a slow disk; fewer follow a change of priorities sooner.
    pub max_loads: usize,
    /// How long an unused resource stays under the soft limit, in case it is wanted again.
    pub keep_unused: Duration,
    pub(crate) entries: QuickMap<K, Entry<K>>,
    pub(crate) pools: BTreeMap<Pool, PoolAccount>,
    pub(crate) now: Duration,
    wanted: Vec<Request<K>>,
    /// Admitted and not yet resident, the most urgent first.
    pending: Vec<K>,
    loads_in_flight: usize,
    /// Whether a limit or a failure has changed what can be admitted.
    must_admit_again: bool,
    revision: u64,
}

impl<K> Default for Streamer<K> {
    fn default() -> Self {
        Self {
            max_loads: 32,
            keep_unused: Duration::from_secs(20),
            entries: QuickMap::default(),
            pools: BTreeMap::new(),
            now: Duration::ZERO,
            wanted: Vec::new(),
            pending: Vec::new(),
            loads_in_flight: 0,
            must_admit_again: false,
            revision: 0,
        }
    }
}

impl<K: Copy + Ord + Hash> Streamer<K> {
    /// Sets a pool's limits, which start at zero.
    pub fn set_limits(&mut self, pool: Pool, limits: Limits) {
        let limits = Limits { soft: limits.soft.min(limits.hard), ..limits };
        let account = self.pools.entry(pool).or_default();
        if account.limits != limits {
            account.limits = limits;
            self.must_admit_again = true;
        }
    }

    /// Replaces what is wanted. The most urgent come first, and each after all that it needs.
    ///
    /// `cost` is called only for resources that the streamer does not know yet.
    pub fn want(&mut self, wanted: Vec<Request<K>>, cost: impl Fn(K) -> Cost<K>) {
        if wanted == self.wanted {
            return;
        }
        for &Request { key, .. } in &wanted {
            self.entries.entry(key).or_insert_with(|| Entry::new(cost(key), self.now));
        }
        self.wanted = wanted;
        self.admit();
    }

    /// Moves towards what is wanted: has `backend` unload what is unused, start loads, cancel those
    /// that are in the way, and create what has been read. Call it once a frame.
    pub fn update(&mut self, now: Duration, backend: &mut impl Backend<K>) {
        self.now = now;
        if self.must_admit_again {
            self.admit();
        }
        self.evict(backend);
        let has_started_all = self.start_loads(backend);
        if !has_started_all {
            self.cancel_unwanted_loads(backend);
        }
        self.create_loaded(backend);
    }

    /// Shares each pool's budget out among the wanted resources, the most urgent first.
    fn admit(&mut self) {
        for entry in self.entries.values_mut() {
            entry.refusal = Some(Residency::Unwanted);
        }
        for account in self.pools.values_mut() {
            account.admitted = 0;
        }
        self.pending.clear();

        for &Request { key, is_optional } in &self.wanted {
            let entry = &self.entries[&key];
            // A resource may be listed more than once.
            if entry.is_admitted() {
                continue;
            }
            let inherited_refusal = self.refusal_by_needs(entry);
            let Some(entry) = self.entries.get_mut(&key) else { continue };
            let account = self.pools.entry(entry.cost.pool).or_default();
            let limit = if is_optional { account.limits.soft } else { account.limits.hard };
            let total = account.admitted.saturating_add(entry.cost.bytes);
            if inherited_refusal.is_some() {
                entry.refusal = inherited_refusal;
            } else if total > limit {
                entry.refusal = Some(Residency::NoRoom);
            } else {
                entry.refusal = None;
                account.admitted = total;
                if entry.state != LoadState::Resident {
                    self.pending.push(key);
                }
            }
        }
        self.must_admit_again = false;
        self.revision += 1;
    }

    /// Why `entry` cannot be admitted, if something that it needs has failed or was not admitted.
    fn refusal_by_needs(&self, entry: &Entry<K>) -> Option<Residency> {
        entry.cost.needs.iter().find_map(|&need| match self.residency(need) {
            Residency::Ready | Residency::Pending => None,
            Residency::Failed => Some(Residency::Failed),
            Residency::NoRoom | Residency::Unwanted => Some(Residency::NoRoom),
        })
    }

    /// Starts the pending loads in order, making room for each. Returns false if a full pool or
    /// [`Self::max_loads`] held any back.
    fn start_loads(&mut self, backend: &mut impl Backend<K>) -> bool {
        // Once a resource does not fit, no less urgent one may take room in its pool.
        let mut full_pools: Vec<Pool> = Vec::new();
        for index in 0..self.pending.len() {
            let key = self.pending[index];
            let entry = &self.entries[&key];
            let Cost { pool, bytes, .. } = entry.cost;
            if entry.takes_memory() || self.now < entry.retry_at || full_pools.contains(&pool) {
                continue;
            }
            if self.loads_in_flight >= self.max_loads {
                return false;
            }
            let room_for_others = self.limits(pool).hard - bytes;
            if self.shrink(pool, room_for_others, backend) {
                self.set_state(key, LoadState::Loading);
                backend.start(key);
            } else {
                full_pools.push(pool);
            }
        }
        full_pools.is_empty()
    }

    /// Asks the backend, once each, to end the loads of resources that are no longer admitted.
    fn cancel_unwanted_loads(&mut self, backend: &mut impl Backend<K>) {
        for (&key, entry) in &mut self.entries {
            if entry.state == LoadState::Loading && !entry.is_admitted() && !entry.is_cancelled {
                entry.is_cancelled = true;
                backend.cancel(key);
            }
        }
    }

    /// Creates the loaded resources whose needs are resident, in order, until the backend declines.
    fn create_loaded(&mut self, backend: &mut impl Backend<K>) {
        for index in 0..self.pending.len() {
            let key = self.pending[index];
            let entry = &self.entries[&key];
            let is_resident = |need: &K| self.entries[need].state == LoadState::Resident;
            if entry.state == LoadState::Loaded && entry.cost.needs.iter().all(is_resident) {
                if !backend.create(key, entry.cost.bytes) {
                    break;
                }
                self.set_state(key, LoadState::Resident);
                self.revision += 1;
            }
        }
        self.pending.retain(|key| self.entries[key].state != LoadState::Resident);
    }

    /// Changes a resource's state, and with it the counts of bytes, loads and dependents.
    pub(crate) fn set_state(&mut self, key: K, state: LoadState) {
        let Some(entry) = self.entries.get_mut(&key) else { return };
        if entry.state == LoadState::Loading {
            self.loads_in_flight -= 1;
        }
        if state == LoadState::Loading {
            self.loads_in_flight += 1;
        }
        let took_memory = entry.takes_memory();
        entry.state = state;
        entry.is_cancelled = false;
        let takes_memory = entry.takes_memory();
        if takes_memory == took_memory {
            return;
        }

        let account = self.pools.entry(entry.cost.pool).or_default();
        if takes_memory {
            account.held += entry.cost.bytes;
        } else {
            account.held -= entry.cost.bytes;
        }
        for need in entry.cost.needs.clone() {
            let Some(need) = self.entries.get_mut(&need) else { continue };
            if takes_memory {
                need.dependents += 1;
            } else {
                need.dependents -= 1;
            }
        }
    }

    /// The record of `key`, if a load of it is under way.
    fn loading(&mut self, key: K) -> Option<&mut Entry<K>> {
        self.entries.get_mut(&key).filter(|entry| entry.state == LoadState::Loading)
    }

    /// Records that a load succeeded.
    pub fn loaded(&mut self, key: K) {
        let Some(entry) = self.loading(key) else { return };
        if entry.failures > 0 {
            entry.failures = 0;
            // What needs this resource can be admitted again.
            self.must_admit_again = true;
        }
        self.set_state(key, LoadState::Loaded);
    }

    /// Records that a load failed. Returns whether it was the first failure, the one worth logging.
    pub fn failed(&mut self, key: K, now: Duration) -> bool {
        let Some(entry) = self.loading(key) else { return false };
        entry.retry_at = now + FIRST_RETRY * (1 << entry.failures.min(MAX_RETRY_DOUBLINGS));
        entry.failures += 1;
        let is_first = entry.failures == 1;
        if is_first {
            // What needs this resource gives up its share of the budget.
            self.must_admit_again = true;
        }
        self.set_state(key, LoadState::Failed);
        is_first
    }

    /// Records that a load ended early, as [`Backend::cancel`] asked.
    pub fn cancelled(&mut self, key: K) {
        if self.loading(key).is_some() {
            self.set_state(key, LoadState::Waiting);
        }
    }

    /// Drops the record of a resource that no other needs, as if it had never been loaded.
    ///
    /// The backend is not told, so the owner frees the resource, or drops its load.
    pub fn forget(&mut self, key: K) {
        self.set_state(key, LoadState::Waiting);
        self.entries.remove(&key);
        self.wanted.retain(|request| request.key != key);
        self.pending.retain(|&pending| pending != key);
        self.must_admit_again = true;
    }

    /// Keeps a resident resource, and all that it needs, until a matching [`Self::release`].
    pub fn acquire(&mut self, key: K) {
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.holds += 1;
        }
    }

    /// Ends one [`Self::acquire`].
    pub fn release(&mut self, key: K) {
        if let Some(entry) = self.entries.get_mut(&key) {
            entry.holds -= 1;
        }
    }

    /// Whether `key` is wanted or takes memory.
    pub fn knows(&self, key: K) -> bool {
        self.entries.contains_key(&key)
    }

    /// Whether the owner can count on the resource `key`, and if not, why.
    pub fn residency(&self, key: K) -> Residency {
        self.entries.get(&key).map_or(Residency::Unwanted, Entry::residency)
    }

    /// A number that changes whenever any resource's residency may have.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// A pool's limits.
    pub fn limits(&self, pool: Pool) -> Limits {
        self.pools.get(&pool).map(|account| account.limits).unwrap_or_default()
    }

    /// A pool's bytes, resident and loading.
    pub fn held_bytes(&self, pool: Pool) -> u64 {
        self.pools.get(&pool).map_or(0, |account| account.held)
    }

    /// How many resources are admitted and not yet resident, leaving out those that have failed.
    pub fn missing(&self) -> usize {
        self.pending.iter().filter(|&&key| self.residency(key) == Residency::Pending).count()
    }

    /// A report on every resource that is wanted or takes memory.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_, K>> {
        self.entries.iter().map(|(&key, entry)| Usage {
            key,
            cost: &entry.cost,
            state: entry.state,
            residency: entry.residency(),
            references: entry.holds + entry.dependents,
            last_used: entry.last_used,
        })
    }
}
