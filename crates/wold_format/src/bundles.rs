//! A packed world keeps its baked files in bundles, which are read whole.
//!
//! There is no index of them all. A baked file is only ever asked for once the file that names it
//! has been read, so each bundle says where the files lie that its own files name, and the manifest
//! does the same. What a game must fetch to start then does not grow with the world.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use wold_core::{ContentId, FileFormat, Result};

use crate::manifest::decode_named;

/// What to do about any fault in a packed world.
pub const REPACK: &str = "run `wold pack` again, and copy all of its folder";
/// How many bundles a reader keeps, in case more of their files are wanted.
pub const CACHED_BUNDLES: usize = 24;

const BUNDLE: FileFormat =
    FileFormat { magic: *b"WOLDBNDL", version: 1, name: "bundle", help: REPACK };

/// Some files, by the bundle that holds them.
pub type Links = BTreeMap<ContentId, Vec<ContentId>>;

/// A bundle in memory.
#[derive(Debug)]
pub struct Bundle {
    bytes: Vec<u8>,
    files: BTreeMap<ContentId, Range<usize>>,
}

impl Bundle {
    /// The bytes and id of a bundle of `files`, which name the files in `links`.
    pub fn encode(links: &Links, files: &[(ContentId, Vec<u8>)]) -> (Vec<u8>, ContentId) {
        BUNDLE.encode(&(links, files))
    }

    /// The bytes of one of its files. `path` is the bundle's own.
    pub fn file(&self, id: ContentId, path: &Path) -> Result<Vec<u8>> {
        let range =
            self.files.get(&id).ok_or_else(|| BUNDLE.damaged(path, format!("it lacks {id}")))?;
        Ok(self.bytes[range.clone()].to_vec())
    }

    /// Whether it holds more than one file, and so is worth keeping.
    pub fn is_shared(&self) -> bool {
        self.files.len() > 1
    }
}

/// Where each file lies that has been heard of so far.
#[derive(Debug, Default)]
pub struct Whereabouts(Mutex<HashMap<ContentId, ContentId>>);

impl Whereabouts {
    /// Those of the files that a manifest names.
    pub fn new(manifest: &crate::Manifest) -> Self {
        let known = Self::default();
        manifest.links.iter().for_each(|links| known.learn(links));
        known
    }

    fn learn(&self, links: &Links) {
        let pairs =
            links.iter().flat_map(|(&bundle, files)| files.iter().map(move |&file| (file, bundle)));
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(pairs);
    }

    /// The id of the file at a path in the data folder and that of its bundle, unless it lies loose.
    pub fn find(&self, within: &Path) -> Option<(ContentId, ContentId)> {
        let id = ContentId::parse(within.file_name()?.to_str()?.get(..32)?)?;
        Some((id, *self.0.lock().unwrap_or_else(PoisonError::into_inner).get(&id)?))
    }

    /// Reads the bytes of `file`, which should hold the bundle `id`, and learns from them.
    pub fn open(&self, bytes: Vec<u8>, file: &Path, id: ContentId) -> Result<Bundle> {
        let (links, files): (Links, Vec<(ContentId, &[u8])>) =
            decode_named(&BUNDLE, &bytes, file, id)?;
        self.learn(&links);
        let range = |part: &[u8]| {
            let start = part.as_ptr().addr() - bytes.as_ptr().addr();
            start..start + part.len()
        };
        let files = files.into_iter().map(|(id, part)| (id, range(part))).collect();
        Ok(Bundle { bytes, files })
    }
}
