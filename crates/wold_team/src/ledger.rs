//! The small files in `.wold/` in which a clone remembers its locks and its choices.

use std::fs;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wold_core::{IoContext, Result, replace_file};

use crate::Repository;

impl Repository {
    /// Losing one costs only a question that is asked again.
    pub(crate) fn recall<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        fs::read(self.folder().join(".wold").join(name))
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub(crate) fn remember<T: Serialize + DeserializeOwned + Default>(
        &self,
        name: &str,
        edit: impl FnOnce(&mut T),
    ) -> Result<()> {
        let (mut value, folder) = (self.recall(name), self.folder().join(".wold"));
        edit(&mut value);
        fs::create_dir_all(&folder).in_file(&folder)?;
        replace_file(&folder.join(name), &serde_json::to_vec(&value).unwrap_or_default())
    }

    pub(crate) fn forget(&self, name: &str) {
        fs::remove_file(self.folder().join(".wold").join(name)).ok();
    }
}
