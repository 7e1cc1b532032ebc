//! Reads the files of a baked or packed world from disk.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wold_core::{Cache, ContentId, Error, IoContext, Result};

use crate::Manifest;
use crate::bundles::{Bundle, CACHED_BUNDLES, REPACK, Whereabouts};
use crate::manifest::{Kind, REBAKE};

/// The data files of a baked or packed world on disk.
#[derive(Debug)]
pub struct Folder {
    /// The folder that holds the manifest.
    pub path: PathBuf,
    help: &'static str,
    whereabouts: Whereabouts,
    bundles: Cache<ContentId, Arc<std::sync::OnceLock<Bundle>>>,
}

impl Folder {
    /// Reads the manifest of the world in the folder `path`.
    pub fn read_manifest(path: &Path) -> Result<Manifest> {
        let file = path.join(crate::MANIFEST_FILE);
        Manifest::decode(&read(&file, REBAKE)?, &file)
    }

    /// A reader for the world in the folder `path`, which `manifest` describes.
    pub fn new(path: &Path, manifest: &Manifest) -> Self {
        Self {
            path: path.to_owned(),
            help: if manifest.links.is_some() { REPACK } else { REBAKE },
            whereabouts: Whereabouts::new(manifest),
            bundles: Cache::new(CACHED_BUNDLES),
        }
    }

    /// The file to blame for any fault, and the bytes. `within` counts from the manifest's folder.
    pub fn read(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let Some((id, bundle)) = self.whereabouts.find(within) else {
            let file = self.path.join(within);
            return read(&file, self.help).map(|bytes| (file, bytes));
        };
        let (file, kept) =
            (self.path.join(Kind::Bundle.path(bundle)), self.bundles.get(bundle, Arc::default));
        if let Some(bundle) = kept.get() {
            return bundle.file(id, &file).map(|bytes| (file, bytes));
        }
        let bundle = self.whereabouts.open(read(&file, self.help)?, &file, bundle)?;
        let bytes = bundle.file(id, &file)?;
        if bundle.is_shared() {
            kept.set(bundle).ok();
        }
        Ok((file, bytes))
    }
}

fn read(file: &Path, help: &str) -> Result<Vec<u8>> {
    match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(Error::new(file, "this baked file is missing", help))
        }
        bytes => bytes.in_file(file),
    }
}
