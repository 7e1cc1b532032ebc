//! Decides what to unload.

use std::hash::Hash;
use std::time::Duration;

use crate::entry::Entry;
use crate::{Backend, LoadState, Pool, Residency, Streamer};

/// The most expired resources that one update unloads.
/// A whole zone expires at one moment, and freeing it all then would make a hitch.
const EXPIRIES_PER_UPDATE: usize = 64;

impl<K: Copy + Ord + Hash> Streamer<K> {
    /// Unloads what has been unused for too long, or lies above a soft limit.
    pub(crate) fn evict(&mut self, backend: &mut impl Backend<K>) {
        let now = self.now;
        let keep_unused = self.keep_unused;
        let has_expired = |entry: &Entry<K>| now.saturating_sub(entry.last_used) > keep_unused;

        // Note what is in use, and drop the records that nothing refers to any more.
        self.entries.retain(|_, entry| {
            if entry.is_admitted() || entry.holds > 0 {
                entry.last_used = now;
            }
            let is_wanted = entry.refusal != Some(Residency::Unwanted);
            // A failure is remembered for a while, so that its back-off holds.
            let has_failed_lately = entry.failures > 0 && !has_expired(entry);
            entry.takes_memory() || is_wanted || entry.dependents > 0 || has_failed_lately
        });

        for key in self.evictable(backend, has_expired).into_iter().take(EXPIRIES_PER_UPDATE) {
            self.unload(key, backend);
        }
        for (pool, account) in self.pools.clone() {
            self.shrink(pool, account.limits.soft, backend);
        }
    }

    /// Unloads the least recently used until `pool` holds at most `max_bytes`, and returns whether
    /// it does.
    pub(crate) fn shrink(
        &mut self,
        pool: Pool,
        max_bytes: u64,
        backend: &mut impl Backend<K>,
    ) -> bool {
        while self.held_bytes(pool) > max_bytes {
            let candidates = self.evictable(backend, |entry| self.would_free(entry, pool));
            let Some(first) = candidates.first() else { return false };
            // Unload only the oldest before looking again, since what they needed may be older
            // than the other candidates.
            let oldest = self.entries[first].last_used;
            for key in candidates {
                if self.held_bytes(pool) <= max_bytes || self.entries[&key].last_used > oldest {
                    break;
                }
                self.unload(key, backend);
            }
        }
        true
    }

    /// Whether unloading `entry` helps `pool`: it lies there, or keeps something unwanted there.
    fn would_free(&self, entry: &Entry<K>, pool: Pool) -> bool {
        let mut needs = entry.cost.needs.iter().filter_map(|need| self.entries.get(need));
        entry.cost.pool == pool
            || needs.any(|need| !need.is_admitted() && self.would_free(need, pool))
    }

    /// The resources that pass `filter` and could be unloaded now, the least recently used first.
    fn evictable(&self, backend: &impl Backend<K>, filter: impl Fn(&Entry<K>) -> bool) -> Vec<K> {
        let mut by_age: Vec<(Duration, K)> = Vec::new();
        for (&key, entry) in &self.entries {
            if entry.is_evictable() && filter(entry) && !backend.in_use(key) {
                by_age.push((entry.last_used, key));
            }
        }
        by_age.sort_unstable();
        by_age.into_iter().map(|(_, key)| key).collect()
    }

    fn unload(&mut self, key: K, backend: &mut impl Backend<K>) {
        self.set_state(key, LoadState::Waiting);
        backend.unload(key);
    }
}
