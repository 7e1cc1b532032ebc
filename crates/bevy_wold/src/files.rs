//! Reads a baked world's files through Bevy's asset sources, on worker threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bevy::asset::AssetPath;
use bevy::asset::io::AssetReaderError;
use bevy::prelude::*;
use bevy::tasks::futures::check_ready;
use bevy::tasks::{AsyncComputeTaskPool, Task};
use wold_baked::objects::Packed;
use wold_core::{ContentId, Error, Result};

/// Where a world's files are.
#[derive(Clone)]
pub(crate) struct Files {
    pub(crate) assets: AssetServer,
    pub(crate) manifest: AssetPath<'static>,
}

impl Files {
    /// `within` counts from the manifest's folder.
    pub(crate) fn asset_path(&self, within: &Path) -> AssetPath<'static> {
        let file = self.manifest.path().with_file_name("").join(within);
        AssetPath::from(file).with_source(self.manifest.source().clone_owned())
    }

    /// A file's path in its source, and its bytes.
    pub(crate) async fn read(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        let file = self.asset_path(within).path().to_owned();
        let fault = |cause: String| {
            Error::new(&file, cause, "bake the world again, and copy all of its folder")
        };
        let source = self
            .assets
            .get_source(self.manifest.source())
            .map_err(|error| fault(error.to_string()))?;
        let mut reader = source.reader().read(&file).await.map_err(|error| match error {
            AssetReaderError::NotFound(_) => fault("this baked file is missing".into()),
            _ => fault(error.to_string()),
        })?;
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await.map_err(|error| fault(error.to_string()))?;
        drop(reader);
        Ok((file, bytes))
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
