//! Reads a baked world's files through Bevy's asset sources, on worker threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use bevy::asset::AssetPath;

use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_core::{Cache, ContentId, Error, Result};
use wold_format::{Bundle, CACHED_BUNDLES, Kind, Packed, Whereabouts};

use crate::WorldAsset;
use crate::reloading::{is_on_the_web, read_whole};

/// Tries at a file on a web server, before its stream hears of the failure and tries again later.
const WEB_TRIES: u32 = 5;
const FIRST_PAUSE: Duration = Duration::from_millis(100);

/// Where a world's files are.
#[derive(Clone)]
pub(crate) struct Files {
    pub(crate) assets: AssetServer,
    pub(crate) manifest: AssetPath<'static>,
    bundles: Arc<Bundles>,
    is_insistent: bool,
}

struct Bundles {
    whereabouts: Whereabouts,
    /// Whoever holds a lock reads that bundle, and the others wait for it.
    kept: Cache<ContentId, Arc<async_lock::Mutex<Option<Bundle>>>>,
}

impl Files {
    pub(crate) fn new(assets: &AssetServer, world: &WorldAsset) -> Self {
        let bundles = Arc::new(Bundles {
            whereabouts: Whereabouts::new(world.manifest()),
            kept: Cache::new(CACHED_BUNDLES),
        });
        Self {
            assets: assets.clone(),
            manifest: world.path().clone(),
            bundles,
            is_insistent: false,
        }
    }

    /// The same, for a file that is asked for only once: a web server is tried until it gives it.
    pub(crate) fn insistent(&self) -> Self {
        Self { is_insistent: true, ..self.clone() }
    }

    /// `within` counts from the manifest's folder.
    pub(crate) fn asset_path(&self, within: &Path) -> AssetPath<'static> {
        let file = self.manifest.path().with_file_name("").join(within);
        AssetPath::from(file).with_source(self.manifest.source().clone_owned())
    }

    /// The path in its source of the file to blame for any fault, and the bytes.
    pub(crate) async fn read(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let (is_on_the_web, mut tries) = (is_on_the_web(&self.manifest), 0);
        loop {
            tries += 1;
            match self.read_once(within).await {
                Err(fault) if is_on_the_web && (tries < WEB_TRIES || self.is_insistent) => {
                    if tries == WEB_TRIES {
                        self.report(&fault);
                    }
                    futures_timer::Delay::new(FIRST_PAUSE * (1 << (tries - 1).min(6))).await;
                }
                outcome => return outcome,
            }
        }
    }

    async fn read_once(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let Some((id, bundle)) = self.bundles.whereabouts.find(within) else {
            return self.fetch(within).await;
        };
        let (within, kept) =
            (Kind::Bundle.path(bundle), self.bundles.kept.get(bundle, Arc::default));
        let (file, mut kept) = (self.asset_path(&within).path().to_owned(), kept.lock().await);
        let bundle = match kept.take() {
            Some(bundle) => bundle,
            None => self.bundles.whereabouts.open(self.fetch(&within).await?.1, &file, bundle)?,
        };
        let bytes = bundle.file(id, &file)?;
        *kept = Some(bundle).filter(Bundle::is_shared);
        Ok((file, bytes))
    }

    async fn fetch(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let path = self.asset_path(within);
        let file = path.path().to_owned();
        match read_whole(&self.assets, &path).await {
            Ok(bytes) => Ok((file, bytes)),
            Err(cause) => Err(Error::new(
                &file,
                cause,
                "bake or pack the world again, and copy all of its folder",
            )),
        }
    }

    /// The same as [`Self::read`], for a task of its own.
    pub(crate) fn reading(
        &self,
        within: PathBuf,
    ) -> impl Future<Output = Result<(PathBuf, Vec<u8>)>> + use<> {
        let files = self.clone();
        async move { files.read(&within).await }
    }

    /// Reads, decodes and converts a file in the background.
    pub(crate) fn unpack<F: Packed, T: Send + 'static>(
        &self,
        id: ContentId,
        convert: impl FnOnce(F) -> T + Send + 'static,
    ) -> Job<T> {
        Job::spawn(self.reading(F::KIND.path(id)), move |(file, bytes)| {
            F::decode(&bytes, &file, id).map(convert)
        })
    }

    /// Reads and decodes a file, where a manifest names one.
    pub(crate) async fn unpack_or_default<F: Packed + Default>(
        &self,
        id: Option<ContentId>,
    ) -> Result<F> {
        let Some(id) = id else { return Ok(F::default()) };
        let (file, bytes) = self.read(&F::KIND.path(id)).await?;
        F::decode(&bytes, &file, id)
    }

    /// Logs a fault. A file also goes missing when the world is baked again, so this looks for a new manifest.
    pub(crate) fn report(&self, fault: &Error) {
        error!("{fault}");
        self.assets.reload(&self.manifest);
    }
}

/// Work in the background that can be asked to end early.
pub(crate) struct Job<T> {
    task: Task<Option<Result<T>>>,
    is_cancelled: Arc<AtomicBool>,
}

impl<T: Send + 'static> Job<T> {
    /// Awaits `read`, and then runs `convert` on what it gave unless cancelled meanwhile.
    pub(crate) fn spawn<R>(
        read: impl Future<Output = Result<R>> + Send + 'static,
        convert: impl FnOnce(R) -> Result<T> + Send + 'static,
    ) -> Self {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_cancelled);
        let task = AsyncComputeTaskPool::get().spawn(async move {
            if flag.load(Relaxed) {
                return None;
            }
            let read = read.await;
            (!flag.load(Relaxed)).then(|| read.and_then(convert))
        });
        Self { task, is_cancelled }
    }

    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Relaxed);
    }

    /// `None` while it runs, and then its result or `None` if it was cancelled.
    pub(crate) fn poll(&mut self) -> Option<Option<Result<T>>> {
        check_ready(&mut self.task)
    }
}
