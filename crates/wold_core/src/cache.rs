//! A cache that threads share.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// Keeps the values that were used last. Each is made once, however many threads ask at once.
#[derive(Debug)]
pub struct Cache<K, V> {
    capacity: usize,
    state: Mutex<State<K, V>>,
}

#[derive(Debug)]
struct State<K, V> {
    entries: HashMap<K, (u64, Arc<OnceLock<V>>)>,
    uses: u64,
}

impl<K: Copy + Eq + Hash, V: Clone> Cache<K, V> {
    /// A cache of at most `capacity` values.
    pub fn new(capacity: usize) -> Self {
        Self { capacity, state: Mutex::new(State { entries: HashMap::new(), uses: 0 }) }
    }

    /// The value for `key`. `make` may ask the cache for other keys.
    pub fn get(&self, key: K, make: impl FnOnce() -> V) -> V {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.uses += 1;
        let now = state.uses;
        let entry = state.entries.entry(key).or_default();
        entry.0 = now;
        let cell = Arc::clone(&entry.1);
        if state.entries.len() > self.capacity
            && let Some((&oldest, _)) = state.entries.iter().min_by_key(|(_, entry)| entry.0)
        {
            state.entries.remove(&oldest);
        }
        drop(state);
        cell.get_or_init(make).clone()
    }

    /// Forgets the values that `keeps` refuses, and those that are still being made.
    pub fn retain(&self, keeps: impl Fn(&V) -> bool) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.entries.retain(|_, (_, cell)| cell.get().is_some_and(&keeps));
    }
}

impl<K: Copy + Eq + Hash, T: Clone, E: Clone> Cache<K, Result<T, E>> {
    /// As [`Self::get`], but a failure is not kept, since its cause may pass.
    pub fn try_get(&self, key: K, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        self.get(key, make).inspect_err(|_| {
            self.state.lock().unwrap_or_else(PoisonError::into_inner).entries.remove(&key);
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_value_unused_for_longest_goes() {
        let cache = Cache::new(2);
        for key in [1, 2, 1, 3] {
            cache.get(key, || "first");
        }
        assert_eq!([1, 2].map(|key| cache.get(key, || "again")), ["first", "again"]);
    }
}
