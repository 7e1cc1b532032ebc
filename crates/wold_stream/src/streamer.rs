//! Decides what to load, and in which order.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::time::Duration;

use crate::entry::Entry;
use crate::{Cost, Limits, Outlook, Pool, QuickMap, State, Usage};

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
    /// Which.
    pub key: K,
    /// Whether it is only worth loading under the soft limit.
    pub is_optional: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Account {
    pub(crate) limits: Limits,
    pub(crate) held: u64,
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
    pub(crate) pools: BTreeMap<Pool, Account>,
    pub(crate) now: Duration,
    wanted: Vec<Request<K>>,
    /// Admitted and not yet resident, the most urgent first.
    pending: Vec<K>,
    loads: usize,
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
            loads: 0,
            must_admit_again: false,
            revision: 0,
        }
    }
}

impl<K: Copy + Ord + Hash> Streamer<K> {
    /// Sets a pool's limits, which start at zero.
    pub fn set_limits(&mut self, pool: Pool, limits: Limits) {
        let limits = Limits { soft: limits.soft.min(limits.hard), ..limits };
        let old = std::mem::replace(&mut self.pools.entry(pool).or_default().limits, limits);
        self.must_admit_again |= old != limits;
    }

    /// Replaces what is wanted. The most urgent come first, and each after all that it needs.
    pub fn want(&mut self, wanted: Vec<Request<K>>, cost: impl Fn(K) -> Cost<K>) {
        if wanted != self.wanted {
            for &Request { key, .. } in &wanted {
                self.entries.entry(key).or_insert_with(|| Entry::new(cost(key), self.now));
            }
            self.wanted = wanted;
            self.admit();
        }
    }

    /// Unloads, starts, cancels and creates.
    pub fn update(&mut self, now: Duration, backend: &mut impl Backend<K>) {
        self.now = now;
        if self.must_admit_again {
            self.admit();
        }
        self.tidy(backend);
        if !self.start_loads(backend) {
            for (&key, entry) in &mut self.entries {
                if entry.state == State::Loading && !entry.is_admitted() && !entry.is_cancelled {
                    entry.is_cancelled = true;
                    backend.cancel(key);
                }
            }
        }
        self.create(backend);
    }

    /// Shares the budgets out among the wanted.
    fn admit(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.refusal = Some(Outlook::Unwanted));
        self.pools.values_mut().for_each(|account| account.admitted = 0);
        self.pending.clear();
        for &Request { key, is_optional } in &self.wanted {
            let entry = &self.entries[&key];
            if entry.is_admitted() {
                continue;
            }
            let lack = entry.cost.needs.iter().find_map(|&need| match self.outlook(need) {
                Outlook::Ready | Outlook::Coming => None,
                Outlook::Failed => Some(Outlook::Failed),
                Outlook::NoRoom | Outlook::Unwanted => Some(Outlook::NoRoom),
            });
            let Some(entry) = self.entries.get_mut(&key) else { continue };
            let account = self.pools.entry(entry.cost.pool).or_default();
            let limit = if is_optional { account.limits.soft } else { account.limits.hard };
            let total = account.admitted.saturating_add(entry.cost.bytes);
            entry.refusal = lack.or((total > limit).then_some(Outlook::NoRoom));
            if entry.is_admitted() {
                account.admitted = total;
                self.pending.extend((entry.state != State::Resident).then_some(key));
            }
        }
        self.must_admit_again = false;
        self.revision += 1;
    }

    /// Returns whether all that could start has.
    fn start_loads(&mut self, backend: &mut impl Backend<K>) -> bool {
        let mut full: Vec<Pool> = Vec::new();
        for index in 0..self.pending.len() {
            let key = self.pending[index];
            let entry = &self.entries[&key];
            let Cost { pool, bytes, .. } = entry.cost;
            if entry.takes_memory() || self.now < entry.retry_at || full.contains(&pool) {
                continue;
            } else if self.loads >= self.max_loads {
                return false;
            }
            let most = self.limits(pool).hard - bytes;
            if self.shrink(pool, most, backend) {
                self.set_state(key, State::Loading);
                backend.start(key);
            } else {
                full.push(pool);
            }
        }
        full.is_empty()
    }

    fn create(&mut self, backend: &mut impl Backend<K>) {
        for index in 0..self.pending.len() {
            let key = self.pending[index];
            let entry = &self.entries[&key];
            let is_resident = |need: &K| self.entries[need].state == State::Resident;
            if entry.state == State::Loaded && entry.cost.needs.iter().all(is_resident) {
                if !backend.create(key, entry.cost.bytes) {
                    break;
                }
                self.set_state(key, State::Resident);
                self.revision += 1;
            }
        }
        self.pending.retain(|key| self.entries[key].state != State::Resident);
    }

    /// Changes a state, and with it the counts of bytes, loads and references.
    pub(crate) fn set_state(&mut self, key: K, state: State) {
        let Some(entry) = self.entries.get_mut(&key) else { return };
        self.loads -= usize::from(entry.state == State::Loading);
        self.loads += usize::from(state == State::Loading);
        let took_memory = entry.takes_memory();
        (entry.state, entry.is_cancelled) = (state, false);
        if took_memory == entry.takes_memory() {
            return;
        }
        let (account, bytes) = (self.pools.entry(entry.cost.pool).or_default(), entry.cost.bytes);
        account.held = if took_memory { account.held - bytes } else { account.held + bytes };
        for need in entry.cost.needs.clone() {
            if let Some(need) = self.entries.get_mut(&need) {
                need.dependents =
                    if took_memory { need.dependents - 1 } else { need.dependents + 1 };
            }
        }
    }

    fn loading(&mut self, key: K) -> Option<&mut Entry<K>> {
        self.entries.get_mut(&key).filter(|entry| entry.state == State::Loading)
    }

    /// Records that a load succeeded.
    pub fn loaded(&mut self, key: K) {
        if let Some(entry) = self.loading(key) {
            self.must_admit_again |= std::mem::take(&mut entry.failures) > 0;
            self.set_state(key, State::Loaded);
        }
    }

    /// Records that a load failed. Returns whether it was the first failure, the one worth logging.
    pub fn failed(&mut self, key: K, now: Duration) -> bool {
        let Some(entry) = self.loading(key) else { return false };
        entry.retry_at = now + FIRST_RETRY * (1 << entry.failures.min(MAX_RETRY_DOUBLINGS));
        entry.failures += 1;
        let is_first = entry.failures == 1;
        self.must_admit_again |= is_first;
        self.set_state(key, State::Failed);
        is_first
    }

    /// Records that a load ended early, as [`Backend::cancel`] asked.
    pub fn cancelled(&mut self, key: K) {
        if self.loading(key).is_some() {
            self.set_state(key, State::Waiting);
        }
    }

    /// Takes a resource that nothing needs for one that was never loaded, without telling the backend.
    /// The owner drops any load of it that is under way.
    pub fn forget(&mut self, key: K) {
        self.set_state(key, State::Waiting);
        self.entries.remove(&key);
        self.wanted.retain(|request| request.key != key);
        self.pending.retain(|&pending| pending != key);
        self.must_admit_again = true;
    }

    /// Keeps a resident resource, and all that it needs, until a matching [`Self::release`].
    pub fn acquire(&mut self, key: K) {
        self.entries.entry(key).and_modify(|entry| entry.holds += 1);
    }

    /// Ends one [`Self::acquire`].
    pub fn release(&mut self, key: K) {
        self.entries.entry(key).and_modify(|entry| entry.holds -= 1);
    }

    /// Whether `key` is wanted or takes memory.
    pub fn knows(&self, key: K) -> bool {
        self.entries.contains_key(&key)
    }

    /// Whether `key` can be counted on.
    pub fn outlook(&self, key: K) -> Outlook {
        self.entries.get(&key).map_or(Outlook::Unwanted, Entry::outlook)
    }

    /// A number that changes whenever an outlook may have.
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

    /// How many resources are [coming](Outlook::Coming).
    pub fn missing(&self) -> usize {
        self.pending.iter().filter(|&&key| self.outlook(key) == Outlook::Coming).count()
    }

    /// Every resource that is wanted or takes memory.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_, K>> {
        self.entries.iter().map(|(&key, entry)| Usage {
            key,
            cost: &entry.cost,
            state: entry.state,
            outlook: entry.outlook(),
            references: entry.holds + entry.dependents,
            last_used: entry.last_used,
        })
    }
}
