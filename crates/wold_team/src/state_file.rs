//! The small JSON files in `.wold/` in which a clone remembers its locks and its choices.

use std::fs;
use std::marker::PhantomData;
use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use wold_core::{IoContext, Result, replace_file};

use crate::Repository;

/// A file in a world's `.wold/` that holds one value of type `T`.
pub(crate) struct StateFile<T> {
    name: &'static str,
    value: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned + Default> StateFile<T> {
    pub(crate) const fn new(name: &'static str) -> Self {
        Self { name, value: PhantomData }
    }

    /// The value, or its default if the file is missing or damaged. Losing one only makes Wold ask
    /// a question again.
    pub(crate) fn read(&self, repository: &Repository) -> T {
        let bytes = fs::read(state_folder(repository).join(self.name)).unwrap_or_default();
        serde_json::from_slice(&bytes).unwrap_or_default()
    }

    pub(crate) fn write(&self, repository: &Repository, value: &T) -> Result<()> {
        let folder = state_folder(repository);
        fs::create_dir_all(&folder).in_file(&folder)?;
        replace_file(&folder.join(self.name), &serde_json::to_vec(value).unwrap_or_default())
    }

    /// Reads the value, changes it, and writes it back.
    pub(crate) fn update(&self, repository: &Repository, edit: impl FnOnce(&mut T)) -> Result<()> {
        let mut value = self.read(repository);
        edit(&mut value);
        self.write(repository, &value)
    }

    /// Deletes the file, if it is there.
    pub(crate) fn remove(&self, repository: &Repository) {
        fs::remove_file(state_folder(repository).join(self.name)).ok();
    }
}

fn state_folder(repository: &Repository) -> PathBuf {
    repository.folder().join(".wold")
}
