//! What every stage of a bake reads, and errors that have yet to be given a place in it.

use wold_core::{ContentId, Error, Progress, Result};
use wold_format::BakedFile;
use wold_source::layers::Layers;
use wold_source::{AssetError, Fingerprints, SourceWorld};

use crate::cache::Shareable;
use crate::index::Index;
use crate::scope::Scope;
use crate::store::{Store, StoredFile};

/// What every stage of a bake or a check reads.
#[derive(Clone, Copy)]
pub(crate) struct BakeInputs<'a> {
    pub(crate) world: &'a SourceWorld,
    pub(crate) layers: &'a Layers,
    pub(crate) fingerprints: &'a Fingerprints,
    /// A check has no store, and leaves out whatever work cannot find an error.
    pub(crate) store: Option<&'a Store>,
    /// What the last bake made.
    pub(crate) old: &'a Index,
    /// The part of the level to bake, unless that is all of it.
    pub(crate) scope: Option<&'a Scope>,
    pub(crate) progress: Progress<'a>,
}

impl BakeInputs<'_> {
    /// Stores one of Wold's own files. A check only works out its id.
    pub(crate) fn write<T: BakedFile>(&self, value: &T) -> Result<StoredFile> {
        self.put_as(T::KIND.extension(), value.encode())
    }

    /// Stores an encoded file under an extension. A check stores nothing.
    pub(crate) fn put_as(
        &self,
        extension: &str,
        encoded: (Vec<u8>, ContentId),
    ) -> Result<StoredFile> {
        match (self.store, encoded) {
            (Some(store), encoded) => store.put_as(extension, encoded),
            (None, (_, id)) => Ok(StoredFile { id, bytes: 0 }),
        }
    }

    /// The entry of the result with these inputs, if there is a shared cache that has it.
    pub(crate) fn fetch<T: Shareable>(&self, input_hash: ContentId) -> Option<T> {
        self.store?.fetch(input_hash)
    }

    /// Whether a file of the last bake is still whole. In a check, none is.
    pub(crate) fn has(&self, extension: &str, file: StoredFile) -> bool {
        self.store.is_some_and(|store| store.has_as(extension, file))
    }
}

/// An error in a model, asset or prefab, which will be reported at the line of something that uses it.
#[derive(Clone, Debug)]
pub(crate) struct UnplacedError {
    pub(crate) cause: String,
    pub(crate) help: String,
}

impl From<Error> for UnplacedError {
    fn from(error: Error) -> Self {
        let line = error.line.map_or(String::new(), |line| format!(":{line}"));
        Self { cause: format!("{}{line}: {}", error.file.display(), error.cause), help: error.help }
    }
}

impl From<AssetError> for UnplacedError {
    fn from(error: AssetError) -> Self {
        Self { cause: error.cause, help: error.help.to_owned() }
    }
}
