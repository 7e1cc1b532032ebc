//! A backend for streams whose owner does the loading.

use wold_stream::Backend;

/// Lists what one update of a streamer starts and unloads.
pub(crate) struct LoadRecorder<K> {
    pub(crate) started: Vec<K>,
    pub(crate) unloaded: Vec<K>,
}

impl<K> Default for LoadRecorder<K> {
    fn default() -> Self {
        Self { started: Vec::new(), unloaded: Vec::new() }
    }
}

impl<K> Backend<K> for LoadRecorder<K> {
    fn start(&mut self, key: K) {
        self.started.push(key);
    }

    /// A load is left to finish: these files are too small for cancelling to be worth it.
    fn cancel(&mut self, _: K) {}

    fn create(&mut self, _: K, _: u64) -> bool {
        true
    }

    fn unload(&mut self, key: K) {
        self.unloaded.push(key);
    }
}
