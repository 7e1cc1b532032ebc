//! Reads a baked world's files through Bevy's asset sources, loose or from bundles.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use bevy::asset::AssetPath;
use bevy::asset::io::AssetReaderError;
use bevy::prelude::*;
use quick_cache::sync::Cache;
use wold_core::{ContentId, Error, ErrorKind, Result};
use wold_format::{BakedFile, Bundle, BundleIndex, CACHED_BUNDLES, FileKind};

use crate::{BakedWorldAsset, Job};

/// Attempts at a file on a web server, before its stream hears of the failure and retries later.
const WEB_ATTEMPTS: u32 = 5;
/// The pause after the first failed attempt. It doubles after each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE_DOUBLINGS: u32 = 6;

/// Reads the data files of one world. It is cheap to clone, and can be sent to a worker thread.
#[derive(Clone)]
pub struct WorldFiles {
    server: AssetServer,
    manifest_path: AssetPath<'static>,
    bundles: Arc<Bundles>,
    retries_forever: bool,
}

/// What is known of a packed world's bundles. It stays empty for a world that is only baked.
struct Bundles {
    index: BundleIndex,
    /// The bundles that were read last. Whoever holds a lock reads that bundle, and others wait for it.
    recent: Cache<ContentId, Arc<async_lock::Mutex<Option<Bundle>>>>,
}

impl WorldFiles {
    pub(crate) fn new(server: &AssetServer, world: &BakedWorldAsset) -> Self {
        let bundles = Bundles {
            index: BundleIndex::new(world.manifest()),
            recent: Cache::new(CACHED_BUNDLES),
        };
        Self {
            server: server.clone(),
            manifest_path: world.path().clone(),
            bundles: Arc::new(bundles),
            retries_forever: false,
        }
    }

    /// A reader that asks a web server until it answers, for a file that nothing would ask for again.
    #[must_use]
    pub fn retrying_forever(&self) -> Self {
        Self { retries_forever: true, ..self.clone() }
    }

    /// The asset server that the files are read through.
    pub fn server(&self) -> &AssetServer {
        &self.server
    }

    /// The path of the world's `world.wold`.
    pub fn manifest_path(&self) -> &AssetPath<'static> {
        &self.manifest_path
    }

    /// The asset path of a file, given its path from the manifest's folder.
    pub fn asset_path(&self, within: &Path) -> AssetPath<'static> {
        let file = self.manifest_path.path().with_file_name("").join(within);
        AssetPath::from(file).with_source(self.manifest_path.source().clone_owned())
    }

    /// Reads a file, given its path from the manifest's folder.
    ///
    /// It gives the path that errors should name, which in a pack is the bundle's, and the bytes.
    pub fn read(
        &self,
        within: PathBuf,
    ) -> impl Future<Output = Result<(PathBuf, Vec<u8>)>> + use<> {
        let files = self.clone();
        async move { files.read_with_retries(&within).await }
    }

    /// Starts a job that reads and decodes the file `id`, and passes its value through `convert`.
    pub fn load<F: BakedFile, T: Send + 'static>(
        &self,
        id: ContentId,
        convert: impl FnOnce(F) -> T + Send + 'static,
    ) -> Job<T> {
        Job::spawn(self.read(F::KIND.path(id)), move |(file, bytes)| {
            F::decode(&bytes, &file, id).map(convert)
        })
    }

    /// Reads and decodes the file `id`, or gives the default value where there is no file.
    pub async fn decode_or_default<F: BakedFile + Default>(
        &self,
        id: Option<ContentId>,
    ) -> Result<F> {
        let Some(id) = id else { return Ok(F::default()) };
        let (file, bytes) = self.read_with_retries(&F::KIND.path(id)).await?;
        F::decode(&bytes, &file, id)
    }

    /// Logs an error, and reads the manifest again, since a new bake also makes files go missing.
    pub(crate) fn log_and_check_for_new_bake(&self, error: &Error) {
        error!("{error}");
        self.server.reload(&self.manifest_path);
    }

    async fn read_with_retries(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let mut attempts = 0;
        loop {
            attempts += 1;
            let may_retry = is_on_the_web(&self.manifest_path)
                && (attempts < WEB_ATTEMPTS || self.retries_forever);
            match self.read_once(within).await {
                Err(error) if may_retry => {
                    if attempts == WEB_ATTEMPTS {
                        self.log_and_check_for_new_bake(&error);
                    }
                    let doublings = (attempts - 1).min(MAX_PAUSE_DOUBLINGS);
                    futures_timer::Delay::new(FIRST_PAUSE * (1 << doublings)).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn read_once(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let Some((id, bundle_id)) = self.bundles.index.find(within) else {
            let path = self.asset_path(within);
            let bytes = read_asset(&self.server, &path).await?;
            return Ok((path.path().to_owned(), bytes));
        };
        let path = self.asset_path(&FileKind::Bundle.path(bundle_id));
        let Ok(slot) = self
            .bundles
            .recent
            .get_or_insert_with(&bundle_id, || Ok::<_, Infallible>(Arc::default()));
        let mut slot = slot.lock().await;
        let bundle = match slot.take() {
            Some(bundle) => bundle,
            None => {
                let bytes = read_asset(&self.server, &path).await?;
                self.bundles.index.open(bytes, path.path(), bundle_id)?
            }
        };
        let bytes = bundle.file(id, path.path())?;
        if bundle.is_shared() {
            *slot = Some(bundle);
        }
        Ok((path.path().to_owned(), bytes))
    }
}

/// Whether a path is served by Bevy's `http` or `https` asset source.
pub(crate) fn is_on_the_web(path: &AssetPath) -> bool {
    matches!(path.source().as_str(), Some("http" | "https"))
}

/// Reads all bytes of a baked file from its asset source.
pub(crate) async fn read_asset(server: &AssetServer, path: &AssetPath<'_>) -> Result<Vec<u8>> {
    let error = |kind: ErrorKind, cause: &dyn std::fmt::Display| {
        let help = "bake or pack the world again, and copy all of its folder";
        Error::new(path.path(), cause, help).with_kind(kind)
    };
    let source = server.get_source(path.source()).map_err(|cause| error(ErrorKind::Io, &cause))?;
    let mut reader = source.reader().read(path.path()).await.map_err(|cause| match cause {
        AssetReaderError::NotFound(_) => error(ErrorKind::NotFound, &"this baked file is missing"),
        _ => error(ErrorKind::Io, &cause),
    })?;
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes).await.map_err(|cause| error(ErrorKind::Io, &cause))?;
    Ok(bytes)
}
