//! A cache of bytes by name, which several machines share through a folder or an S3 bucket.
//!
//! No request fails. A cache that is down, slow or read-only is given up for the rest of the run, and
//! [`SharedCache::warnings`] says why. No message quotes a server's reply or address, since those may hold credentials.

mod location;

use std::collections::BTreeSet;
use std::fmt::{self, Debug};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use futures_util::StreamExt;
use object_store::path::Path;
use object_store::{ObjectStore, ObjectStoreExt};
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use wold_core::{Error, IoContext, Result};

/// How many requests are under way at once. A bucket answers each slowly, and many together quickly.
const CONCURRENT_REQUESTS: usize = 32;

/// A folder or a bucket of results. Threads may share it.
pub struct SharedCache {
    /// Its URL, which has no credentials in it.
    url: String,
    store: Arc<dyn ObjectStore>,
    runtime: Runtime,
    is_unreachable: AtomicBool,
    is_read_only: AtomicBool,
    /// The cause and the help of each thing that has gone wrong.
    problems: Mutex<BTreeSet<(&'static str, &'static str)>>,
}

/// Bytes to put into a [`SharedCache`].
pub struct Upload<F> {
    /// What they are found by. Slashes make folders.
    pub name: String,
    /// Whether the cache may have them already, so that it is asked first.
    pub may_exist: bool,
    /// Gives the bytes once they are needed, or `None` if there are none after all.
    pub bytes: F,
}

impl Debug for SharedCache {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SharedCache").field(&self.url).finish()
    }
}

impl SharedCache {
    /// Opens `s3://BUCKET/PREFIX`, `file://FOLDER` or a folder's path, without sending any request.
    ///
    /// A bucket's endpoint, region and credentials come from the `AWS_` environment variables.
    pub fn open(url: &str) -> Result<Self> {
        let store = location::open(url)?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(1)
            .enable_all()
            .build()
            .in_file(url)?;
        Ok(Self {
            url: url.to_owned(),
            store,
            runtime,
            is_unreachable: AtomicBool::new(false),
            is_read_only: AtomicBool::new(false),
            problems: Mutex::default(),
        })
    }

    /// The bytes under a name, if the cache has them and answers.
    pub fn get(&self, name: &str) -> Option<Vec<u8>> {
        self.runtime.block_on(self.download(name))
    }

    /// Asks for many names at once, and gives `take` the index and the answer of each as it comes.
    pub fn get_all(&self, names: &[String], mut take: impl FnMut(usize, Option<Vec<u8>>)) {
        let requests =
            names.iter().enumerate().map(async |(index, name)| (index, self.download(name).await));
        let mut answers =
            futures_util::stream::iter(requests).buffer_unordered(CONCURRENT_REQUESTS);
        self.runtime.block_on(async {
            while let Some((index, bytes)) = answers.next().await {
                take(index, bytes);
            }
        });
    }

    /// Stores many things at once, and returns how many it has sent.
    pub fn put_all<F: FnOnce() -> Option<Vec<u8>>>(
        &self,
        uploads: impl IntoIterator<Item = Upload<F>>,
    ) -> u64 {
        let requests = futures_util::stream::iter(uploads).map(|upload| self.upload(upload));
        let outcomes = requests.buffer_unordered(CONCURRENT_REQUESTS);
        self.runtime.block_on(outcomes.fold(0, async |count, is_sent| count + u64::from(is_sent)))
    }

    /// Whether every upload so far has arrived.
    pub fn is_writable(&self) -> bool {
        !self.is_unreachable.load(Relaxed) && !self.is_read_only.load(Relaxed)
    }

    /// Notes that some bytes from the cache were not what their name promised.
    pub fn report_damage(&self) {
        self.report(
            "some of this cache's results are damaged, and were baked again",
            "none is needed unless it recurs",
        );
    }

    /// Each thing that has gone wrong so far, once.
    pub fn warnings(&self) -> Vec<Error> {
        self.problems
            .lock()
            .iter()
            .map(|(cause, help)| Error::new(&self.url, cause, help))
            .collect()
    }

    async fn download(&self, name: &str) -> Option<Vec<u8>> {
        if self.is_unreachable.load(Relaxed) {
            return None;
        }
        let read = async { self.store.get(&Path::from(name)).await?.bytes().await };
        match read.await {
            Ok(bytes) => return Some(bytes.into()),
            Err(object_store::Error::NotFound { .. }) => {}
            // S3 answers so for a missing name too, to those who may not list the bucket.
            Err(error) if is_refusal(&error) => {
                self.report(
                    "this cache refused some reads",
                    "check AWS_ACCESS_KEY_ID, and that it may read and list the bucket",
                );
            }
            Err(_) => self.give_up(),
        }
        None
    }

    /// Returns whether the bytes were sent.
    async fn upload(&self, upload: Upload<impl FnOnce() -> Option<Vec<u8>>>) -> bool {
        let path = Path::from(upload.name);
        if !self.is_writable() || (upload.may_exist && self.store.head(&path).await.is_ok()) {
            return false;
        }
        let Some(bytes) = (upload.bytes)() else { return false };
        let is_sent = self.store.put(&path, bytes.into()).await.is_ok();
        if !is_sent {
            self.is_read_only.store(true, Relaxed);
            self.report(
                "this cache cannot be written, so the results were not shared",
                "check that it exists and has room, and that your credentials may write there",
            );
        }
        is_sent
    }

    fn give_up(&self) {
        self.is_unreachable.store(true, Relaxed);
        self.report(
            "this cache fails or does not answer, so the bake went on without it",
            "check the URL, the network, and for a bucket AWS_ENDPOINT and AWS_REGION",
        );
    }

    fn report(&self, cause: &'static str, help: &'static str) {
        self.problems.lock().insert((cause, help));
    }
}

fn is_refusal(error: &object_store::Error) -> bool {
    matches!(
        error,
        object_store::Error::PermissionDenied { .. } | object_store::Error::Unauthenticated { .. }
    )
}
