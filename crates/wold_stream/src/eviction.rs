//! Decides what to unload.

use std::hash::Hash;
use std::time::Duration;

use crate::entry::Entry;
use crate::{Backend, Outlook, Pool, State, Streamer};

/// A whole zone expires at one moment, and freeing it all then would make a hitch.
const EXPIRIES_PER_UPDATE: usize = 64;

impl<K: Copy + Ord + Hash> Streamer<K> {
    /// Unloads what has been unused for too long, or lies above a soft limit.
    pub(crate) fn tidy(&mut self, backend: &mut impl Backend<K>) {
        let (now, keep) = (self.now, self.keep_unused);
        let has_expired = |entry: &Entry<K>| now.saturating_sub(entry.last_used) > keep;
        self.entries.retain(|_, entry| {
            if entry.is_admitted() || entry.holds > 0 {
                entry.last_used = now;
            }
            // A failure is remembered for a while, so that its back-off holds.
            let is_remembered = entry.failures > 0 && !has_expired(entry);
            entry.takes_memory()
                || entry.refusal != Some(Outlook::Unwanted)
                || entry.dependents > 0
                || is_remembered
        });
        for key in self.unused(backend, has_expired).into_iter().take(EXPIRIES_PER_UPDATE) {
            self.unload(key, backend);
        }
        for (pool, account) in self.pools.clone() {
            self.shrink(pool, account.limits.soft, backend);
        }
    }

    /// Unloads until `pool` holds at most `bytes`, and returns whether it does.
    pub(crate) fn shrink(&mut self, pool: Pool, bytes: u64, backend: &mut impl Backend<K>) -> bool {
        while self.held_bytes(pool) > bytes {
            let unused = self.unused(backend, |entry| self.would_free(entry, pool));
            // Those that need others go one age at a time, since what they free may be older.
            let Some(oldest) = unused.first().map(|key| self.entries[key].last_used) else {
                return false;
            };
            for key in unused {
                if self.held_bytes(pool) <= bytes || self.entries[&key].last_used > oldest {
                    break;
                }
                self.unload(key, backend);
            }
        }
        true
    }

    /// Whether an entry is in `pool`, or keeps something unwanted there.
    fn would_free(&self, entry: &Entry<K>, pool: Pool) -> bool {
        let mut needs = entry.cost.needs.iter().filter_map(|need| self.entries.get(need));
        entry.cost.pool == pool
            || needs.any(|need| !need.is_admitted() && self.would_free(need, pool))
    }

    /// What could be unloaded now, the longest unused first.
    fn unused(&self, backend: &impl Backend<K>, also: impl Fn(&Entry<K>) -> bool) -> Vec<K> {
        let mut unused: Vec<(Duration, K)> = (self.entries.iter())
            .filter(|(_, entry)| !entry.is_admitted() && entry.holds + entry.dependents == 0)
            .filter(|(_, entry)| matches!(entry.state, State::Loaded | State::Resident))
            .filter(|(key, entry)| also(entry) && !backend.in_use(**key))
            .map(|(&key, entry)| (entry.last_used, key))
            .collect();
        unused.sort_unstable();
        unused.into_iter().map(|(_, key)| key).collect()
    }

    fn unload(&mut self, key: K, backend: &mut impl Backend<K>) {
        self.set_state(key, State::Waiting);
        backend.unload(key);
    }
}
