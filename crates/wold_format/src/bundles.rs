//! A packed world keeps its baked files in bundles, which are read whole.
//!
//! There is no index of them all. A baked file is only ever asked for once the file that names it
//! has been read, so each bundle says where the files lie that its own files name, and the manifest
//! does the same. What a game must fetch to start then does not grow with the world.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::Path;

use parking_lot::Mutex;
use wold_core::{ContentId, FileFormat, Result};

use crate::Manifest;
use crate::file::decode_named;

/// The help for any error in a packed world.
pub const REPACK: &str = "run `wold pack` again, and copy all of its folder";
/// How many bundles a reader keeps in memory, in case more of their files are wanted.
pub const CACHED_BUNDLES: usize = 24;

/// A file's name starts with this many hexadecimal digits, which are its id.
const ID_DIGITS: usize = 32;

const BUNDLE: FileFormat =
    FileFormat { magic: *b"WOLDBNDL", version: 1, name: "bundle", help: REPACK };

/// The ids of some files, by the id of the bundle that holds them.
pub type BundleLinks = BTreeMap<ContentId, Vec<ContentId>>;

/// Several baked files that were read as one.
#[derive(Debug)]
pub struct Bundle {
    bytes: Vec<u8>,
    /// Where each file lies in `bytes`.
    files: BTreeMap<ContentId, Range<usize>>,
}

impl Bundle {
    /// Returns the bytes and id of a bundle of `files`, which refer to the files in `links`.
    pub fn encode(links: &BundleLinks, files: &[(ContentId, Vec<u8>)]) -> (Vec<u8>, ContentId) {
        BUNDLE.encode(&(links, files))
    }

    /// Copies out the bytes of the file `id`. An error names `path`, which is the bundle's own.
    pub fn file(&self, id: ContentId, path: &Path) -> Result<Vec<u8>> {
        let Some(range) = self.files.get(&id) else {
            return Err(BUNDLE.damaged(path, format!("it lacks {id}")));
        };
        Ok(self.bytes[range.clone()].to_vec())
    }

    /// Whether the bundle holds more than one file, and so is worth caching.
    pub fn is_shared(&self) -> bool {
        self.files.len() > 1
    }
}

/// Which bundle holds each file that has been heard of so far. It grows as bundles are opened.
#[derive(Debug, Default)]
pub struct BundleIndex {
    bundle_of_file: Mutex<HashMap<ContentId, ContentId>>,
}

impl BundleIndex {
    /// An index of the files that a manifest names. It is empty for a world that is not packed.
    pub fn new(manifest: &Manifest) -> Self {
        let index = Self::default();
        if let Some(links) = &manifest.links {
            index.add_links(links);
        }
        index
    }

    /// The id of the file at a path in the data folder and the id of its bundle, unless it lies loose.
    pub fn find(&self, path: &Path) -> Option<(ContentId, ContentId)> {
        let id = ContentId::parse(path.file_name()?.to_str()?.get(..ID_DIGITS)?)?;
        let bundle = *self.bundle_of_file.lock().get(&id)?;
        Some((id, bundle))
    }

    /// Reads the bytes of `file`, which should hold the bundle `id`, and adds its links to the index.
    pub fn open(&self, bytes: Vec<u8>, file: &Path, id: ContentId) -> Result<Bundle> {
        let (links, contents): (BundleLinks, Vec<(ContentId, &[u8])>) =
            decode_named(&BUNDLE, &bytes, file, id)?;
        self.add_links(&links);
        // The decoded slices borrow from `bytes`, so their addresses give their offsets.
        let mut files = BTreeMap::new();
        for (id, content) in contents {
            let start = content.as_ptr().addr() - bytes.as_ptr().addr();
            files.insert(id, start..start + content.len());
        }
        Ok(Bundle { bytes, files })
    }

    fn add_links(&self, links: &BundleLinks) {
        let mut bundle_of_file = self.bundle_of_file.lock();
        for (&bundle, files) in links {
            bundle_of_file.extend(files.iter().map(|&file| (file, bundle)));
        }
    }
}
