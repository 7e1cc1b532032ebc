//! The thread that bakes. It always works on the latest edit, and skips those in between.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bevy::math::DVec2;
use wold_bake::{BakeReport, BakeSteps, Preview, Shown};
use wold_core::{ContentId, Rect, Result};
use wold_format::Manifest;
use wold_source::SourceWorld;

use super::chart::Chart;

/// The least time that the renderer gets to read a file that is out of date. Slow frames get it more.
const GRACE: Duration = Duration::from_secs(4);

/// What is being done, how much is, and out of how much.
pub(crate) type Stage = (String, u64, u64);

pub(super) enum Request {
    Show {
        world: Box<SourceWorld>,
        samples: Vec<Rect>,
        revision: u64,
        focus: DVec2,
        frame_time: Duration,
    },
    GroundOnly(bool),
    Publish(Box<SourceWorld>),
    Quit,
}

pub(super) enum Reply {
    Manifest(Box<Manifest>),
    Chart(Chart),
    Ground(u64),
    Updated { revision: u64, waiting_sectors: usize, outcome: Result<Shown> },
    Published(Result<BakeReport>),
}

#[derive(Default)]
struct Shared {
    stage: Mutex<Option<Stage>>,
    is_cancelled: Arc<AtomicBool>,
}

impl Shared {
    fn set_stage(&self, stage: Option<Stage>) {
        *self.stage.lock().unwrap_or_else(PoisonError::into_inner) = stage;
    }
}

pub(super) struct Baker {
    requests: Sender<Request>,
    replies: Mutex<Receiver<Reply>>,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Baker {
    /// A world that `is_saved` and has no bake gets a real one, so that it opens at once next time.
    pub(super) fn start(
        world: SourceWorld,
        folder: PathBuf,
        is_saved: bool,
        steps: BakeSteps,
    ) -> Self {
        let ((requests, inbox), (outbox, replies), shared) =
            (channel(), channel(), Arc::<Shared>::default());
        let theirs = Arc::clone(&shared);
        let thread = thread::spawn(move || match Preview::open(&folder, steps) {
            Ok(mut preview) => {
                (preview.is_cancelled, preview.grace) = (Arc::clone(&theirs.is_cancelled), GRACE);
                Worker {
                    preview,
                    world,
                    folder,
                    revision: 0,
                    focus: DVec2::ZERO,
                    charted: Vec::new(),
                    spare_cores: rayon::ThreadPoolBuilder::new()
                        .num_threads(rayon::current_num_threads().max(2) - 1)
                        .build()
                        .ok(),
                    outbox,
                    shared: theirs,
                }
                .run(&inbox, is_saved);
            }
            Err(fault) => {
                _ = outbox.send(Reply::Updated {
                    revision: 0,
                    waiting_sectors: 0,
                    outcome: Err(fault),
                })
            }
        });
        Self { requests, replies: Mutex::new(replies), shared, thread: Some(thread) }
    }

    pub(super) fn send(&self, request: Request) {
        self.requests.send(request).ok();
    }

    pub(super) fn take_replies(&mut self) -> Vec<Reply> {
        self.replies.get_mut().unwrap_or_else(PoisonError::into_inner).try_iter().collect()
    }

    /// Whether no request will be answered any more.
    pub(super) fn has_stopped(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    pub(super) fn cancel(&self) {
        self.shared.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        self.shared.stage.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

impl Drop for Baker {
    /// Waits, so that the preview's files are gone before the process is.
    fn drop(&mut self) {
        self.send(Request::Quit);
        self.cancel();
        self.thread.take().map(JoinHandle::join);
    }
}

struct Worker {
    preview: Preview,
    world: SourceWorld,
    folder: PathBuf,
    revision: u64,
    focus: DVec2,
    charted: Vec<ContentId>,
    /// For strokes. It leaves a core to the frame, whose dabs then wait for no bake.
    spare_cores: Option<rayon::ThreadPool>,
    outbox: Sender<Reply>,
    shared: Arc<Shared>,
}

impl Worker {
    fn run(mut self, inbox: &Receiver<Request>, is_saved: bool) {
        self.show();
        if is_saved && self.preview.manifest().is_none() {
            // If it fails, the update that follows says why.
            self.publish(&self.world.clone()).ok();
        }
        let (mut is_ground_only, mut owes_ground, mut owes_update) = (false, false, true);
        loop {
            let is_idle = !owes_ground && (is_ground_only || !owes_update);
            match if is_idle {
                inbox.recv().map_err(|_| TryRecvError::Disconnected)
            } else {
                inbox.try_recv()
            } {
                Ok(Request::Quit) | Err(TryRecvError::Disconnected) => return,
                Ok(Request::GroundOnly(is_so)) => is_ground_only = is_so,
                // At once, since the preview then takes all that it has noticed for baked.
                Ok(Request::Publish(world)) => {
                    let outcome = self.publish(&world);
                    self.reply(Reply::Published(outcome));
                    owes_update = true;
                }
                Ok(Request::Show { world, samples, revision, focus, frame_time }) => {
                    self.preview.grace = GRACE.max(20 * frame_time);
                    samples.into_iter().for_each(|rect| self.preview.notice(&world, rect));
                    (self.world, self.revision, self.focus, owes_update, owes_ground) =
                        (*world, revision, focus, true, is_ground_only);
                }
                Err(TryRecvError::Empty) => {
                    if !(std::mem::take(&mut owes_ground) && self.update_ground()) {
                        owes_update = self.update();
                    }
                }
            }
        }
    }

    fn reply(&self, reply: Reply) {
        self.outbox.send(reply).ok();
    }

    fn show(&self) {
        self.preview
            .manifest()
            .into_iter()
            .for_each(|manifest| self.reply(Reply::Manifest(Box::new(manifest.clone()))));
    }

    fn publish(&mut self, world: &SourceWorld) -> Result<BakeReport> {
        self.shared.set_stage(Some(("preparing".into(), 0, 1)));
        let outcome = self.preview.publish(world, &|name, done, all| {
            self.shared.set_stage(Some((name.into(), done, all)))
        });
        self.shared.set_stage(None);
        self.shared.is_cancelled.store(false, Relaxed);
        outcome
    }

    /// Returns whether it could.
    fn update_ground(&mut self) -> bool {
        let mut bake = || self.preview.update_ground(&self.world) == Ok(true);
        let is_done = match &self.spare_cores {
            Some(pool) => pool.install(bake),
            None => bake(),
        };
        if is_done {
            self.show();
            self.reply(Reply::Ground(self.revision));
        }
        is_done
    }

    /// Returns whether there is more to do. After a fault there is not, until something changes.
    fn update(&mut self) -> bool {
        let is_first = self.preview.manifest().is_none();
        let progress = |name: &str, done, all| {
            if is_first {
                self.shared.set_stage(Some((name.into(), done, all)))
            }
        };
        let outcome = self.preview.update(&self.world, self.focus, &progress);
        self.shared.set_stage(None);
        if self.shared.is_cancelled.swap(false, Relaxed) {
            return true;
        }
        let waiting_sectors = if outcome.is_ok() { self.preview.waiting() } else { 0 };
        if outcome.is_ok() {
            self.show();
        }
        self.reply(Reply::Updated { revision: self.revision, waiting_sectors, outcome });
        if let Some(manifest) =
            self.preview.manifest().filter(|manifest| manifest.roots != self.charted)
        {
            Chart::of_bake(&self.folder, manifest)
                .into_iter()
                .for_each(|chart| self.reply(Reply::Chart(chart)));
            self.charted.clone_from(&manifest.roots);
        }
        // A generator's plan takes a while, which should not fall on the first dab.
        self.world.height_near(self.focus.into()).ok();
        waiting_sectors > 0
    }
}
