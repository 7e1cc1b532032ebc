//! Finds what makes a baked world unfit to ship.

use std::collections::BTreeSet;

use wold_core::Error;
use wold_format::{MANIFEST_FILE, ZoneFile, check_files};

use crate::BakedWorld;

impl BakedWorld {
    /// Reads every file that a game would, and returns all errors, with those that the bake passed over.
    pub fn check(&self) -> Vec<Error> {
        let mut errors = self.bake_errors();
        errors.extend(check_files(self.reader(), self.manifest()));
        let mut messages = BTreeSet::new();
        errors.retain(|error| messages.insert(error.to_string()));
        errors
    }

    /// The errors in its source that the bake passed over, as the manifest records them.
    pub fn recorded_errors(&self) -> Vec<Error> {
        let manifest = self.manifest();
        let mut errors = Vec::new();
        for message in &manifest.errors {
            errors.push(self.source_error(&format!("baked with an error: {message}")));
        }
        let unlisted = manifest.error_count.saturating_sub(manifest.errors.len() as u64);
        if unlisted > 0 {
            errors.push(self.source_error(&format!("baked with {unlisted} more errors")));
        }
        errors
    }

    /// The errors that the bake passed over. A world with any is not fit to ship.
    ///
    /// These are the [recorded ones](Self::recorded_errors). A manifest of format version 1 has no
    /// record, so where there are none this reads every zone, and reports its placeholders.
    pub fn bake_errors(&self) -> Vec<Error> {
        if self.manifest().error_count > 0 {
            return self.recorded_errors();
        }
        let errors = self.missing_blueprints().into_iter().map(|name| {
            self.source_error(&format!("baked with an error: a placeholder stands in for `{name}`"))
        });
        errors.collect()
    }

    /// The models and prefabs that zones use and the catalogue lacks.
    fn missing_blueprints(&self) -> BTreeSet<String> {
        // Files that cannot be read are errors of another kind, which `check` reports.
        let catalogue = self.catalogue().unwrap_or_default();
        let mut missing = BTreeSet::new();
        for zone in &catalogue.zones {
            let (zone_file, _bytes) = zone.file;
            let Ok(ZoneFile { blueprints, .. }) = self.read(zone_file) else { continue };
            missing
                .extend(blueprints.into_iter().filter(|name| catalogue.blueprint(name).is_none()));
        }
        missing
    }

    /// An error in the manifest that only a change to the source world can correct.
    fn source_error(&self, cause: &str) -> Error {
        let file = self.folder().join(MANIFEST_FILE);
        Error::new(file, cause, "correct the source world, and bake it again")
    }
}
