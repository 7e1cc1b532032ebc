//! The work that is done in the background: applying changes, building tiles and searching.

use std::collections::BTreeMap;
use std::time::Duration;

use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy::tasks::ConditionalSend;
use bevy::tasks::futures_lite::future::yield_now;
use bevy_wold_world::{Job, WorldFiles};
use wold_baked::{BakedWorld, Manifest, WorldReader};
use wold_core::{Error, ObjectId, Result};
use wold_navigation::{Disturbance, Navigator};
use wold_save::Record;

use crate::files::{FetchingSource, WaitingSource};
use crate::questions::{Question, Reply};

/// A batch takes up no further question after this long, so that its answers and the next changes do not wait.
const BATCH_TIME: Duration = Duration::from_millis(40);

/// Where a world's navigator gets its files, and whether it has a thread of its own.
#[derive(Clone)]
pub(crate) struct WorkerSetup {
    files: WorldFiles,
    manifest: Manifest,
    /// It is `Some` where the navigator has no thread, and so works in short steps that never wait.
    fetching: Option<FetchingSource>,
}

impl WorkerSetup {
    pub(crate) fn new(files: WorldFiles, manifest: Manifest, works_in_steps: bool) -> Self {
        let fetching = works_in_steps.then(|| FetchingSource::new(files.clone()));
        Self { files, manifest, fetching }
    }

    /// Opens the world for navigation, with none of the game's changes.
    async fn open_navigator(&self) -> Result<Navigator> {
        loop {
            let folder = self.files.manifest_path().path().with_file_name("");
            let reader = WorldReader::new(&folder, &self.manifest);
            let reader = match &self.fetching {
                Some(source) => reader.with_source(source.clone()),
                None => reader.with_source(WaitingSource(self.files.clone())),
            };
            let opened = Navigator::new(BakedWorld::with_reader(reader, self.manifest.clone()));
            if !self.fetch_missing().await {
                return opened;
            }
        }
    }

    /// Fetches the files that the navigator has lacked, and returns whether there were any.
    async fn fetch_missing(&self) -> bool {
        match &self.fetching {
            Some(source) => source.fetch_missing().await,
            None => false,
        }
    }
}

/// A world's navigator, which a job takes while it runs a [`Batch`].
pub(crate) struct Worker {
    navigator: Navigator,
    setup: WorkerSetup,
}

/// The work for one turn of a [`Worker`].
pub(crate) struct Batch {
    /// The latest record of each object that has changed.
    pub(crate) records: BTreeMap<ObjectId, Record>,
    pub(crate) questions: Vec<(Entity, Question)>,
    /// The bytes of tiles and chunks that may be kept afterwards.
    pub(crate) budget: u64,
}

/// What came of a [`Batch`].
pub struct FinishedBatch {
    pub(crate) worker: Box<Worker>,
    pub(crate) effects: ChangeEffects,
    /// These follow all of the batch's changes.
    pub(crate) replies: Vec<(Entity, Reply)>,
}

/// What came of applying some of the game's changes.
#[derive(Default)]
pub(crate) struct ChangeEffects {
    pub(crate) disturbances: Vec<Disturbance>,
    /// Whether any route may be out of date, whatever `disturbances` says.
    pub(crate) outdates_all: bool,
    pub(crate) errors: Vec<Error>,
}

impl Worker {
    /// Starts a job that opens a world for navigation.
    pub(crate) fn open(setup: WorkerSetup) -> Job<FinishedBatch> {
        let works_in_steps = setup.fetching.is_some();
        start_job(works_in_steps, async move {
            let worker = Box::new(Self { navigator: setup.open_navigator().await?, setup });
            Ok(FinishedBatch { worker, effects: default(), replies: Vec::new() })
        })
    }

    /// Starts a job that runs a batch, and gives the worker back.
    pub(crate) fn start(mut self: Box<Self>, batch: Batch) -> Job<FinishedBatch> {
        start_job(self.setup.fetching.is_some(), async move {
            let effects = self.apply(&batch.records).await;
            let replies = self.answer_all(batch.questions, batch.budget).await;
            if let Some(source) = &self.setup.fetching {
                source.clear();
            }
            Ok(FinishedBatch { worker: self, effects, replies })
        })
    }

    /// The bytes of the tiles and chunks that are kept.
    pub(crate) fn held_bytes(&self) -> u64 {
        self.navigator.held_bytes()
    }

    async fn apply(&mut self, records: &BTreeMap<ObjectId, Record>) -> ChangeEffects {
        let mut effects = set_records(&mut self.navigator, records);
        // A change that lacked a file has not outdated all that it should, so all are applied to a new navigator.
        while self.setup.fetch_missing().await {
            let save = self.navigator.world().save();
            let all_records = save.ids().map(|id| (id, save.stored_record(id))).collect();
            match self.setup.open_navigator().await {
                Ok(navigator) => self.navigator = navigator,
                Err(error) => {
                    effects.errors = vec![error];
                    break;
                }
            }
            effects = set_records(&mut self.navigator, &all_records);
            effects.outdates_all = true;
        }
        effects
    }

    async fn answer_all(
        &mut self,
        questions: Vec<(Entity, Question)>,
        budget: u64,
    ) -> Vec<(Entity, Reply)> {
        self.navigator.set_budget(budget);
        let start = Instant::now();
        let mut replies = Vec::new();
        for (entity, question) in questions {
            let reply = if !replies.is_empty() && start.elapsed() >= BATCH_TIME {
                Reply::Postponed
            } else if self.setup.fetching.is_some() {
                self.answer_in_steps(&question, budget).await
            } else {
                question.answer(&mut self.navigator)
            };
            replies.push((entity, reply));
        }
        replies
    }

    /// Asks a question again and again, until it has all its files and tiles. Each step builds at most one tile.
    async fn answer_in_steps(&mut self, question: &Question, budget: u64) -> Reply {
        // No step may evict what an earlier one has built.
        self.navigator.set_budget(u64::MAX);
        loop {
            let tiles_built = self.navigator.tiles_built();
            self.navigator.stop_at_tile(tiles_built + 1);
            let reply = question.answer(&mut self.navigator);
            let has_fetched = self.setup.fetch_missing().await;
            // Errors from files that are here now must not fail the next step.
            self.navigator.world().take_faults();
            if !has_fetched && self.navigator.tiles_built() == tiles_built {
                self.navigator.set_budget(budget);
                return reply;
            }
            yield_now().await;
        }
    }
}

fn set_records(navigator: &mut Navigator, records: &BTreeMap<ObjectId, Record>) -> ChangeEffects {
    let mut effects = ChangeEffects::default();
    for (&id, record) in records {
        for outcome in navigator.set_record(id, record) {
            match outcome {
                Ok(disturbance) if disturbance.is_empty() => {}
                Ok(disturbance) => effects.disturbances.push(disturbance),
                Err(error) => effects.errors.push(error),
            }
        }
    }
    effects
}

/// Runs `work` as any other job if it is in steps. Otherwise it gets a thread that is in none of Bevy's task pools.
///
/// A pool may have one thread. Work that waited there would stall the loads that hold the locks it needs.
fn start_job(
    works_in_steps: bool,
    work: impl Future<Output = Result<FinishedBatch>> + ConditionalSend + 'static,
) -> Job<FinishedBatch> {
    #[cfg(not(target_arch = "wasm32"))]
    if !works_in_steps {
        return Job::from_future(blocking::unblock(|| bevy::tasks::block_on(work)));
    }
    debug_assert!(works_in_steps, "a browser has no threads");
    Job::from_future(work)
}
