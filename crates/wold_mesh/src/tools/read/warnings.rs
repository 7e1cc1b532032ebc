//! Lists the features of a model that Wold does not show.

use std::collections::BTreeMap;
use std::path::Path;

use wold_core::Error;

/// The help for a feature that nothing can replace.
pub(super) const LEAVE_OUT: &str = "check how it looks, or export it without that";

/// The help for each distinct warning, by its cause.
#[derive(Clone, Debug, Default)]
pub(super) struct Warnings(BTreeMap<String, &'static str>);

impl Warnings {
    /// Adds a warning, unless there is one with the same cause.
    pub(super) fn add(&mut self, cause: impl Into<String>, help: &'static str) {
        self.0.insert(cause.into(), help);
    }

    /// The warnings, each naming the model's `file`.
    pub(super) fn for_file(self, file: &Path) -> Vec<Error> {
        self.0.into_iter().map(|(cause, help)| Error::new(file, cause, help)).collect()
    }
}
