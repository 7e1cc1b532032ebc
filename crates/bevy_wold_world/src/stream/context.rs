//! What the driver keeps for each stream, and lends it.

use std::sync::Arc;
use std::time::Duration;

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use wold_core::{ContentId, Error};
use wold_format::Manifest;
use wold_stream::{Limits, Pool};

use crate::{Budgets, ContentStream, Job, LoadOutcome, OpenWorld, WorldFiles};

/// The driver's own state for the stream `S`, beside it on the world's entity.
#[derive(Component)]
pub(super) struct DriverState<S: ContentStream> {
    loads: Vec<(S::Key, Job<S::Loaded>)>,
    /// The files and messages that have been logged, so that none is logged twice.
    logged: HashSet<String>,
    /// The root of the stream's section when it last asked.
    section_root: Option<ContentId>,
    /// The world's generation and count of sweeps when the stream was opened.
    generation: u64,
    sweeps: u32,
}

impl<S: ContentStream> DriverState<S> {
    pub(super) fn new(world: &OpenWorld) -> Self {
        Self {
            loads: Vec::new(),
            logged: HashSet::new(),
            section_root: None,
            generation: world.generation,
            sweeps: world.sweeps,
        }
    }

    /// Whether what the stream has loaded and spawned is still valid in `world`.
    pub(super) fn is_current(&self, world: &OpenWorld) -> bool {
        let has_lost_entities = S::SPAWNS_ENTITIES && self.sweeps != world.sweeps;
        self.generation == world.generation && !has_lost_entities
    }

    /// Removes the first load from index `next` on that has ended, and moves `next` up to it.
    ///
    /// Loads are taken one at a time, since finishing one may make the stream drop others.
    pub(super) fn take_finished(
        &mut self,
        next: &mut usize,
    ) -> Option<(S::Key, LoadOutcome<S::Loaded>)> {
        while let Some((_, job)) = self.loads.get_mut(*next) {
            if let Some(outcome) = job.poll() {
                let (key, _) = self.loads.remove(*next);
                return Some((key, outcome));
            }
            *next += 1;
        }
        None
    }
}

/// A [`ContentStream`]'s access to its world, its budgets, its loads and the log.
pub struct StreamContext<'a, S: ContentStream> {
    pub(super) entity: Entity,
    pub(super) world: &'a OpenWorld,
    pub(super) budgets: &'a Budgets,
    pub(super) now: Duration,
    pub(super) state: &'a mut DriverState<S>,
}

impl<'a, S: ContentStream> StreamContext<'a, S> {
    /// The world's entity.
    pub fn entity(&self) -> Entity {
        self.entity
    }

    /// The world that is being streamed.
    pub fn world(&self) -> &'a OpenWorld {
        self.world
    }

    /// The manifest of the world's latest bake.
    pub fn manifest(&self) -> &'a Arc<Manifest> {
        self.world.manifest()
    }

    /// The reader of the world's data files.
    pub fn files(&self) -> &'a WorldFiles {
        self.world.files()
    }

    /// The real time since the app started.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// A pool's limits in this world: the game's if it has set any, or else those of `world.toml`.
    pub fn limits(&self, pool: Pool) -> Limits {
        self.budgets.limits(pool, self.manifest())
    }

    /// How long an unused resource should stay while its pool is under the soft limit.
    pub fn keep_unused(&self) -> Duration {
        self.budgets.keep_unused
    }

    /// Whether the root file of a section of the manifest differs from when the stream last took it.
    ///
    /// It does at first, if the world has that section, and after each bake that changes it.
    pub fn has_new_section(&self, section: &str) -> bool {
        self.manifest().section(section) != self.state.section_root
    }

    /// The root file of a section of the manifest, if it has one. A stream follows one section.
    ///
    /// [`Self::has_new_section`] is then false until a bake changes it.
    pub fn take_section(&mut self, section: &str) -> Option<ContentId> {
        self.state.section_root = self.manifest().section(section);
        self.state.section_root
    }

    /// Has the driver watch a job, and pass its outcome to [`ContentStream::finish_load`].
    pub fn start_load(&mut self, key: S::Key, job: Job<S::Loaded>) {
        self.state.loads.push((key, job));
    }

    /// Whether a load with this key is under way.
    pub fn is_loading(&self, key: S::Key) -> bool {
        self.loading().any(|loading| loading == key)
    }

    /// The keys of the loads that are under way.
    pub fn loading(&self) -> impl Iterator<Item = S::Key> {
        self.state.loads.iter().map(|(key, _)| *key)
    }

    /// Asks the loads that `is_cancelled` picks to end early. Each still gets an outcome.
    pub fn cancel_loads(&mut self, is_cancelled: impl Fn(S::Key) -> bool) {
        for (key, job) in &self.state.loads {
            if is_cancelled(*key) {
                job.cancel();
            }
        }
    }

    /// Abandons the loads that `is_dropped` picks. They get no outcome.
    pub fn drop_loads(&mut self, is_dropped: impl Fn(S::Key) -> bool) {
        self.state.loads.retain(|(key, _)| !is_dropped(*key));
    }

    /// Logs that a file could not be loaded, once for each file, and checks for a new bake.
    pub fn report_failed_load(&mut self, error: &Error) {
        if self.state.logged.insert(error.file.display().to_string()) {
            self.files().log_and_check_for_new_bake(error);
        }
    }

    /// Counts a problem among the world's errors. Returns whether it is new, and so should be logged.
    pub fn count_error(&mut self, error: &Error) -> bool {
        self.state.logged.insert(error.to_string())
    }

    /// How many errors the stream has reported.
    pub fn errors(&self) -> usize {
        self.state.logged.len()
    }
}
