//! Reads the files of a baked or packed world from disk.

use std::fmt::Debug;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use quick_cache::sync::Cache;
use wold_core::{ContentId, Error, ErrorKind, IoContext, Result};

use crate::{
    BakedFile, Bundle, BundleIndex, CACHED_BUNDLES, FileKind, MANIFEST_FILE, Manifest, REBAKE,
    REPACK,
};

/// Where a world's files come from, if that is not the file system: an engine's assets, or a web server.
pub trait FileSource: Debug + Send + Sync {
    /// Returns the file that errors should name, and the bytes, for a path from the manifest's folder.
    ///
    /// In a packed world, it finds the file in its bundle.
    fn bytes(&self, path: &Path) -> Result<(PathBuf, Vec<u8>)>;
}

/// Reads the data files of a world on disk, whether they lie loose or in bundles. Threads may share it.
#[derive(Debug)]
pub struct WorldReader {
    folder: PathBuf,
    /// What an error about a missing file advises.
    help: &'static str,
    bundle_index: BundleIndex,
    bundles: Cache<ContentId, Arc<Bundle>>,
    /// What reads the files in place of the disk.
    source: Option<Box<dyn FileSource>>,
}

impl WorldReader {
    /// Reads the manifest in `folder`, and returns it with a reader for the world's other files.
    pub fn open(folder: &Path) -> Result<(Self, Manifest)> {
        let file = folder.join(MANIFEST_FILE);
        let manifest = Manifest::decode(&read_file(&file, REBAKE)?, &file)?;
        Ok((Self::new(folder, &manifest), manifest))
    }

    /// A reader for the world that `manifest` describes, which need not be in `folder` yet.
    pub fn new(folder: &Path, manifest: &Manifest) -> Self {
        Self {
            folder: folder.to_owned(),
            help: if manifest.links.is_some() { REPACK } else { REBAKE },
            bundle_index: BundleIndex::new(manifest),
            bundles: Cache::new(CACHED_BUNDLES),
            source: None,
        }
    }

    /// Has `source` read every file, in place of the disk.
    #[must_use]
    pub fn with_source(self, source: impl FileSource + 'static) -> Self {
        Self { source: Some(Box::new(source)), ..self }
    }

    /// The folder that holds the manifest.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the file on disk that errors should name, and the bytes, for a path from the manifest's folder.
    ///
    /// In a packed world, the file that refers to this one must have been read first.
    pub fn bytes(&self, path: &Path) -> Result<(PathBuf, Vec<u8>)> {
        if let Some(source) = &self.source {
            return source.bytes(path);
        }
        let Some((id, bundle_id)) = self.bundle_index.find(path) else {
            let file = self.folder.join(path);
            let bytes = read_file(&file, self.help)?;
            return Ok((file, bytes));
        };
        let file = self.folder.join(FileKind::Bundle.path(bundle_id));
        let bytes = self.bundle(bundle_id, &file)?.file(id, &file)?;
        Ok((file, bytes))
    }

    /// Reads and decodes one of Wold's own files.
    pub fn read<T: BakedFile>(&self, id: ContentId) -> Result<T> {
        let (file, bytes) = self.bytes(&T::KIND.path(id))?;
        T::decode(&bytes, &file, id)
    }

    /// The bundle `id`, from the cache or else from `file`.
    fn bundle(&self, id: ContentId, file: &Path) -> Result<Arc<Bundle>> {
        if let Some(bundle) = self.bundles.get(&id) {
            return Ok(bundle);
        }
        let bundle = Arc::new(self.bundle_index.open(read_file(file, self.help)?, file, id)?);
        if bundle.is_shared() {
            self.bundles.insert(id, Arc::clone(&bundle));
        }
        Ok(bundle)
    }
}

/// Reads a file, and gives `help` if it is missing.
fn read_file(file: &Path, help: &str) -> Result<Vec<u8>> {
    match fs::read(file).in_file(file) {
        Err(error) if error.kind == ErrorKind::NotFound => {
            Err(Error::new(file, "this baked file is missing", help).with_kind(ErrorKind::NotFound))
        }
        outcome => outcome,
    }
}
