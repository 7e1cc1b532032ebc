//! A load that runs on a worker thread.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bevy::tasks::futures::check_ready;
use bevy::tasks::{ConditionalSend, Task};
use wold_core::{Error, Result};

use crate::spawn_task;

/// How a [`Job`] ended.
#[derive(Debug)]
pub enum LoadOutcome<T> {
    /// It gave this value.
    Loaded(T),
    /// A file could not be read or decoded.
    Failed(Error),
    /// It was cancelled before it had decoded anything.
    Cancelled,
}

/// A read and then a conversion, [in the background](spawn_task). Dropping it abandons the work.
pub struct Job<T> {
    task: Task<LoadOutcome<T>>,
    is_cancelled: Arc<AtomicBool>,
}

impl<T: Send + 'static> Job<T> {
    /// Awaits `read`, and then runs `convert` on its result, unless the job is cancelled before that.
    pub fn spawn<R>(
        read: impl Future<Output = Result<R>> + ConditionalSend + 'static,
        convert: impl FnOnce(R) -> Result<T> + ConditionalSend + 'static,
    ) -> Self {
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let flag = Arc::clone(&is_cancelled);
        let task = spawn_task(async move {
            if flag.load(Ordering::Relaxed) {
                return LoadOutcome::Cancelled;
            }
            let read = read.await;
            if flag.load(Ordering::Relaxed) {
                return LoadOutcome::Cancelled;
            }
            match read.and_then(convert) {
                Ok(value) => LoadOutcome::Loaded(value),
                Err(error) => LoadOutcome::Failed(error),
            }
        });
        Self { task, is_cancelled }
    }

    /// Runs a future that does its own conversion.
    pub fn from_future(load: impl Future<Output = Result<T>> + ConditionalSend + 'static) -> Self {
        Self::spawn(load, Ok)
    }

    /// Asks the job to skip whichever of its two steps has not begun.
    pub(crate) fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// How the job ended, or `None` while it runs.
    pub(crate) fn poll(&mut self) -> Option<LoadOutcome<T>> {
        check_ready(&mut self.task)
    }
}
