//! Reads a baked world's files through Bevy's asset sources, loose or from bundles.

use std::convert::Infallible;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use async_lock::{OnceCell, Semaphore};
use bevy::asset::AssetPath;
use bevy::prelude::*;
use quick_cache::sync::Cache;
use wold_core::{ContentId, Error, Result};
use wold_format::{BakedFile, Bundle, BundleIndex, CACHED_BUNDLES, FileKind};

use crate::read::{is_on_the_web, read_asset, read_from_source};
use crate::{BakedWorldAsset, Job, WebSettings};

/// Attempts at a file on a web server, before its stream hears of the failure and retries later.
const WEB_ATTEMPTS: u32 = 5;
/// The pause after the first failed attempt. It doubles after each further one.
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const MAX_PAUSE_DOUBLINGS: u32 = 6;
/// Requests that a web server gets at once, as from a browser. More would only delay the first to be wanted.
const MAX_WEB_REQUESTS: usize = 6;

/// Reads the data files of one world. It is cheap to clone, and can be sent to a worker thread.
#[derive(Clone)]
pub struct WorldFiles {
    server: AssetServer,
    manifest_path: AssetPath<'static>,
    bundles: Arc<Bundles>,
    /// It is `None` unless the world is on a web server.
    web: Option<Arc<WebRequests>>,
    retries_forever: bool,
}

/// What all requests for one world's files share.
struct WebRequests {
    settings: WebSettings,
    permits: Semaphore,
    /// A pack's coarsest tiles. They give a first view of all its ground, so they are fetched before all else.
    roots: Vec<PathBuf>,
    /// It is set once `roots` have been asked for, whether they came or not.
    roots_fetched: OnceCell<()>,
    /// Whether the server is to be asked for the manifest again.
    wants_manifest: AtomicBool,
}

/// What is known of a packed world's bundles. It stays empty for a world that is only baked.
struct Bundles {
    index: BundleIndex,
    /// The bundles that were read last. Whoever holds a lock reads that bundle, and others wait for it.
    recent: Cache<ContentId, Arc<async_lock::Mutex<Option<Bundle>>>>,
}

impl WorldFiles {
    pub(crate) fn new(
        server: &AssetServer,
        world: &BakedWorldAsset,
        settings: WebSettings,
    ) -> Self {
        let bundles = Bundles {
            index: BundleIndex::new(world.manifest()),
            recent: Cache::new(CACHED_BUNDLES),
        };
        let roots = world.manifest().roots.iter().map(|&id| FileKind::Tile.path(id));
        let web = WebRequests {
            settings,
            permits: Semaphore::new(MAX_WEB_REQUESTS),
            // Only bundles are cached, so any other file would be fetched twice.
            roots: roots.filter(|root| bundles.index.find(root).is_some()).collect(),
            roots_fetched: OnceCell::new(),
            wants_manifest: AtomicBool::new(false),
        };
        Self {
            server: server.clone(),
            manifest_path: world.path().clone(),
            bundles: Arc::new(bundles),
            web: is_on_the_web(world.path()).then(|| Arc::new(web)),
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
        match &self.web {
            Some(web) => web.wants_manifest.store(true, Ordering::Relaxed),
            None => self.server.reload(&self.manifest_path),
        }
    }

    /// Whether a file has failed since the last call, so that the manifest is to be fetched again.
    pub(crate) fn take_request_for_manifest(&self) -> bool {
        self.web.as_ref().is_some_and(|web| web.wants_manifest.swap(false, Ordering::Relaxed))
    }

    async fn read_with_retries(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let Some(web) = &self.web else { return self.read_once(within, 0).await };
        let fetch_roots = async || {
            for root in &web.roots {
                // A failure is met again, and reported, when the ground's stream asks for the tile.
                self.read_once(root, 0).await.ok();
            }
        };
        web.roots_fetched.get_or_init(fetch_roots).await;

        let mut attempts = 0;
        loop {
            attempts += 1;
            let may_retry = attempts < WEB_ATTEMPTS || self.retries_forever;
            match self.read_once(within, attempts - 1).await {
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

    /// Makes one attempt at a file, after some `failures`.
    async fn read_once(&self, within: &Path, failures: u32) -> Result<(PathBuf, Vec<u8>)> {
        let Some((id, bundle_id)) = self.bundles.index.find(within) else {
            let path = self.asset_path(within);
            let bytes = self.request(&path, failures).await?;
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
                let bytes = self.request(&path, failures).await?;
                self.bundles.index.open(bytes, path.path(), bundle_id)?
            }
        };
        let bytes = bundle.file(id, path.path())?;
        if bundle.is_shared() {
            *slot = Some(bundle);
        }
        Ok((path.path().to_owned(), bytes))
    }

    /// Reads a loose file or a bundle. On the web it waits for its turn, and only then starts to count the time.
    async fn request(&self, path: &AssetPath<'static>, failures: u32) -> Result<Vec<u8>> {
        let Some(web) = &self.web else { return read_from_source(&self.server, path).await };
        let _permit = web.permits.acquire().await;
        read_asset(&self.server, path, web.settings.timeout_after(failures)).await
    }
}
