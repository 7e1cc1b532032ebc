//! The thread that bakes. It always works on the latest edit, and skips those in between.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, Sender, TryRecvError, channel};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use bevy::math::DVec2;
use parking_lot::Mutex;
use rayon::{ThreadPool, ThreadPoolBuilder};
use wold_bake::{BakeReport, BakeSteps, Preview, PreviewUpdate};
use wold_core::{ContentId, Rect, Result};
use wold_format::Manifest;
use wold_source::SourceWorld;

use super::overview::Overview;

/// The least time that the renderer gets to read a file that is out of date.
const MIN_GRACE: Duration = Duration::from_secs(4);
/// Where frames are slow, the renderer gets this many of them instead.
const GRACE_FRAMES: u32 = 20;

/// How far a long bake has come.
#[derive(Clone)]
pub(crate) struct BakeProgress {
    /// What is being done.
    pub(crate) stage: String,
    /// The share of that stage that is done, from 0 to 1.
    pub(crate) share: f32,
}

/// A world as it is after some edits.
pub(super) struct Snapshot {
    pub(super) world: SourceWorld,
    /// The samples that have changed since the last snapshot.
    pub(super) changed_samples: Vec<Rect>,
    pub(super) revision: u64,
    /// The ground nearest to this is baked first.
    pub(super) focus: DVec2,
    /// About the longest of the editor's latest frames.
    pub(super) frame_time: Duration,
}

/// What the editor asks of the thread.
pub(super) enum Request {
    /// Brings the preview up to date with a snapshot.
    Show(Box<Snapshot>),
    /// Says where the camera looks, since a large world is baked around that.
    Focus(DVec2),
    /// Sets whether only the ground is to follow edits, as during a stroke.
    GroundOnly(bool),
    /// Makes a real bake of a saved world.
    Publish(Box<SourceWorld>),
    Quit,
}

/// What the thread tells the editor.
pub(super) enum Reply {
    /// The preview has a new manifest to show.
    Manifest(Box<Manifest>),
    /// The map has a new picture.
    Overview(Overview),
    /// All of this revision is baked, but for some sectors that are still waiting.
    Updated { revision: u64, waiting_sectors: usize, outcome: Result<PreviewUpdate> },
    /// A real bake has ended.
    Published(Result<BakeReport>),
}

/// What both threads reach at any time.
#[derive(Default)]
struct Shared {
    progress: Mutex<Option<BakeProgress>>,
    is_cancelled: Arc<AtomicBool>,
}

impl Shared {
    fn report_progress(&self, stage: &str, done: u64, all: u64) {
        let share = done as f32 / all.max(1) as f32;
        *self.progress.lock() = Some(BakeProgress { stage: stage.into(), share });
    }

    fn clear_progress(&self) {
        *self.progress.lock() = None;
    }
}

/// The editor's end of the thread.
pub(super) struct Baker {
    requests: Sender<Request>,
    /// The lock is there only because a Bevy resource must be `Sync`.
    replies: Mutex<Receiver<Reply>>,
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Baker {
    /// Starts to bake a `world` into `folder`.
    ///
    /// A small world that `is_saved` and has no bake gets a real one, so that it opens at once next time.
    pub(super) fn start(
        world: SourceWorld,
        folder: PathBuf,
        is_saved: bool,
        steps: BakeSteps,
    ) -> Self {
        let (requests, inbox) = channel();
        let (outbox, replies) = channel();
        let shared = Arc::<Shared>::default();
        let workers_shared = Arc::clone(&shared);
        let thread = thread::spawn(move || match Preview::open(&folder, steps) {
            Ok(preview) => {
                Worker::new(preview, world, folder, outbox, workers_shared).run(&inbox, is_saved)
            }
            Err(error) => {
                outbox
                    .send(Reply::Updated { revision: 0, waiting_sectors: 0, outcome: Err(error) })
                    .ok();
            }
        });
        Self { requests, replies: Mutex::new(replies), shared, thread: Some(thread) }
    }

    /// Hands a request over. If the thread [has stopped](Self::has_stopped), it is dropped.
    pub(super) fn send(&self, request: Request) {
        self.requests.send(request).ok();
    }

    /// The replies that have come since the last call.
    pub(super) fn take_replies(&mut self) -> Vec<Reply> {
        self.replies.get_mut().try_iter().collect()
    }

    /// Whether no request will be answered any more.
    pub(super) fn has_stopped(&self) -> bool {
        self.thread.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Makes the bake that is under way fail soon.
    pub(super) fn cancel(&self) {
        self.shared.is_cancelled.store(true, Ordering::Relaxed);
    }

    /// How far a long bake has come, while one is under way.
    pub(super) fn progress(&self) -> Option<BakeProgress> {
        self.shared.progress.lock().clone()
    }
}

impl Drop for Baker {
    /// Waits for the thread, so that the preview's files are gone before the process is.
    fn drop(&mut self) {
        self.send(Request::Quit);
        self.cancel();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}

/// The thread's own state.
struct Worker {
    preview: Preview,
    /// The latest snapshot's world, revision and focus.
    world: SourceWorld,
    revision: u64,
    focus: DVec2,
    /// The folder of the bake.
    folder: PathBuf,
    /// Whether only the ground is to follow edits.
    is_ground_only: bool,
    /// Whether the ground of a stroke has yet to be baked.
    needs_ground: bool,
    /// Whether anything else has yet to be baked.
    needs_update: bool,
    /// The root tiles that the latest overview was drawn from.
    overview_roots: Vec<ContentId>,
    /// The threads that bake strokes. They leave a core to the frame, whose dabs then wait for no bake.
    stroke_pool: Option<ThreadPool>,
    outbox: Sender<Reply>,
    shared: Arc<Shared>,
}

impl Worker {
    fn new(
        mut preview: Preview,
        world: SourceWorld,
        folder: PathBuf,
        outbox: Sender<Reply>,
        shared: Arc<Shared>,
    ) -> Self {
        preview.is_cancelled = Arc::clone(&shared.is_cancelled);
        preview.grace = MIN_GRACE;
        let stroke_threads = rayon::current_num_threads().max(2) - 1;
        Self {
            preview,
            world,
            revision: 0,
            focus: DVec2::ZERO,
            folder,
            is_ground_only: false,
            needs_ground: false,
            needs_update: true,
            overview_roots: Vec::new(),
            stroke_pool: ThreadPoolBuilder::new().num_threads(stroke_threads).build().ok(),
            outbox,
            shared,
        }
    }

    /// Takes in every request that is waiting, then bakes a little, and so on until it is told to quit.
    fn run(mut self, inbox: &Receiver<Request>, is_saved: bool) {
        self.send_manifest();
        if is_saved && self.preview.manifest().is_none() && !Preview::is_large(self.world.grid()) {
            // If it fails, the update that follows says why.
            self.publish(&self.world.clone()).ok();
        }
        loop {
            let has_work = self.needs_ground || (self.needs_update && !self.is_ground_only);
            let request = if has_work {
                inbox.try_recv()
            } else {
                inbox.recv().map_err(|_| TryRecvError::Disconnected)
            };
            match request {
                Ok(Request::Quit) | Err(TryRecvError::Disconnected) => return,
                Ok(Request::GroundOnly(is_ground_only)) => self.is_ground_only = is_ground_only,
                Ok(Request::Focus(focus)) => {
                    self.focus = focus;
                    self.needs_update |= self.preview.is_partial();
                }
                Ok(Request::Show(snapshot)) => self.take_snapshot(*snapshot),
                // At once, since the preview then takes all that it has noticed for baked.
                Ok(Request::Publish(world)) => {
                    let outcome = self.publish(&world);
                    self.reply(Reply::Published(outcome));
                    self.needs_update = true;
                }
                Err(TryRecvError::Empty) => self.bake_some(),
            }
        }
    }

    fn take_snapshot(&mut self, snapshot: Snapshot) {
        self.preview.grace = MIN_GRACE.max(GRACE_FRAMES * snapshot.frame_time);
        for samples in snapshot.changed_samples {
            self.preview.mark_dirty(&snapshot.world, samples);
        }
        self.world = snapshot.world;
        self.revision = snapshot.revision;
        self.focus = snapshot.focus;
        self.needs_update = true;
        self.needs_ground = self.is_ground_only;
    }

    /// Bakes the ground of a stroke if that is all that is due and can be done, and else makes a full update.
    fn bake_some(&mut self) {
        let needs_ground = std::mem::take(&mut self.needs_ground);
        if needs_ground && self.update_ground() {
            return;
        }
        self.needs_update = self.update();
    }

    fn reply(&self, reply: Reply) {
        self.outbox.send(reply).ok();
    }

    fn send_manifest(&self) {
        if let Some(manifest) = self.preview.manifest() {
            self.reply(Reply::Manifest(Box::new(manifest.clone())));
        }
    }

    /// Makes a real bake of a saved `world`.
    fn publish(&mut self, world: &SourceWorld) -> Result<BakeReport> {
        let shared = &self.shared;
        shared.report_progress("preparing", 0, 1);
        let outcome = self
            .preview
            .publish(world, &|stage, done, all| shared.report_progress(stage, done, all));
        shared.clear_progress();
        shared.is_cancelled.store(false, Ordering::Relaxed);
        outcome
    }

    /// Bakes only the sectors that a stroke has touched, and returns whether it could.
    fn update_ground(&mut self) -> bool {
        let mut bake = || self.preview.update_ground(&self.world) == Ok(true);
        let is_done = match &self.stroke_pool {
            Some(pool) => pool.install(bake),
            None => bake(),
        };
        if is_done {
            self.send_manifest();
        }
        is_done
    }

    /// Updates all of the preview for a while, and returns whether there is more to do.
    ///
    /// After an error there is not, until something changes.
    fn update(&mut self) -> bool {
        // Only the first update takes long enough for a progress bar.
        let is_first = self.preview.manifest().is_none();
        let progress = |stage: &str, done, all| {
            if is_first {
                self.shared.report_progress(stage, done, all);
            }
        };
        let outcome = self.preview.update(&self.world, self.focus, &progress);
        self.shared.clear_progress();
        if self.shared.is_cancelled.swap(false, Ordering::Relaxed) {
            return true;
        }

        let mut waiting_sectors = 0;
        if outcome.is_ok() {
            waiting_sectors = self.preview.waiting_sectors();
            self.send_manifest();
        }
        self.reply(Reply::Updated { revision: self.revision, waiting_sectors, outcome });
        self.update_overview();
        // Asking for a height has the generator make its plan, which should not fall on the first dab.
        self.world.height_near(self.focus.into()).ok();
        waiting_sectors > 0
    }

    /// Draws the map again if the root tiles have changed.
    fn update_overview(&mut self) {
        let Some(manifest) = self.preview.manifest() else { return };
        if manifest.roots == self.overview_roots {
            return;
        }
        if let Ok(overview) = Overview::of_bake(&self.folder, manifest) {
            self.reply(Reply::Overview(overview));
        }
        self.overview_roots.clone_from(&manifest.roots);
    }
}
