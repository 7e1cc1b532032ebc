//! A backend for streams whose owner does the loading.

use wold_stream::Backend;

/// Lists what one update of a streamer starts and unloads.
pub(crate) struct Loads<K> {
    pub(crate) started: Vec<K>,
    pub(crate) unloaded: Vec<K>,
}

impl<K> Default for Loads<K> {
    fn default() -> Self {
        Self { started: Vec::new(), unloaded: Vec::new() }
    }
}

impl<K> Backend<K> for Loads<K> {
    fn start(&mut self, key: K) {
        self.started.push(key);
    }

    /// These loads are too quick to be worth it.
    fn cancel(&mut self, _: K) {}

    fn create(&mut self, _: K, _: u64) -> bool {
        true
    }

    fn unload(&mut self, key: K) {
        self.unloaded.push(key);
    }
}
