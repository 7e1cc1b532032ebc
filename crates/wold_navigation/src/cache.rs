//! Keeps the tiles or chunks that were used last, within a number of bytes.

use std::hash::Hash;
use std::sync::Arc;

use wold_stream::QuickMap;

/// A least-recently-used cache that evicts only when it is told to, so that a search never loses what it has visited.
#[derive(Debug)]
pub(crate) struct RecencyCache<K, V> {
    entries: QuickMap<K, Entry<V>>,
    uses: u64,
    bytes: u64,
}

#[derive(Debug)]
struct Entry<V> {
    value: Arc<V>,
    bytes: u64,
    last_use: u64,
}

impl<K, V> Default for RecencyCache<K, V> {
    fn default() -> Self {
        Self { entries: QuickMap::default(), uses: 0, bytes: 0 }
    }
}

impl<K: Copy + Eq + Hash, V> RecencyCache<K, V> {
    pub(crate) fn get(&mut self, key: K) -> Option<Arc<V>> {
        let entry = self.entries.get_mut(&key)?;
        self.uses += 1;
        entry.last_use = self.uses;
        Some(Arc::clone(&entry.value))
    }

    /// Adds a value for a key that has none.
    pub(crate) fn insert(&mut self, key: K, value: V, bytes: u64) -> Arc<V> {
        let value = Arc::new(value);
        self.uses += 1;
        self.bytes += bytes;
        self.entries.insert(key, Entry { value: Arc::clone(&value), bytes, last_use: self.uses });
        value
    }

    /// Removes each entry that `is_stale`, and returns their keys.
    pub(crate) fn remove_if(&mut self, is_stale: impl Fn(K, &V) -> bool) -> Vec<K> {
        let mut keys = Vec::new();
        for (key, entry) in self.entries.extract_if(|&key, entry| is_stale(key, &entry.value)) {
            self.bytes -= entry.bytes;
            keys.push(key);
        }
        keys
    }

    /// Evicts the entries that were used longest ago, until the rest take at most `bytes`.
    pub(crate) fn shrink_to(&mut self, bytes: u64) {
        if self.bytes <= bytes {
            return;
        }
        let mut by_age: Vec<(u64, K)> =
            self.entries.iter().map(|(&key, entry)| (entry.last_use, key)).collect();
        by_age.sort_unstable_by_key(|&(last_use, _)| last_use);
        for (_, key) in by_age {
            if self.bytes > bytes
                && let Some(entry) = self.entries.remove(&key)
            {
                self.bytes -= entry.bytes;
            }
        }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.bytes
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_was_used_longest_ago_goes_first() {
        let mut cache = RecencyCache::default();
        for key in 0..4 {
            cache.insert(key, (), 10);
        }
        cache.get(0);
        cache.shrink_to(25);
        assert_eq!([0, 1, 2, 3].map(|key| cache.get(key).is_some()), [true, false, false, true]);
        assert_eq!(cache.remove_if(|key, ()| key == 3), [3]);
        assert_eq!(cache.bytes(), 10);
    }
}
