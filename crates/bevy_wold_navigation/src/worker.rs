//! The work that is done off the main thread: applying changes, building tiles and searching.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use bevy::math::DVec3;
use bevy::platform::time::Instant;
use bevy::prelude::*;
use bevy_wold_world::{Job, WorldFiles};
use wold_baked::{Area, BakedWorld, FileSource, Manifest, WorldReader};
use wold_core::{Error, ObjectId};
use wold_navigation::{Disturbance, MeshPolygon, Navigator, Route, RouteError};
use wold_save::Record;

use crate::{MeshQuery, Spot};

/// A batch takes up no further question after this long, so that its answers and the next changes do not wait.
const BATCH_TIME: Duration = Duration::from_millis(40);
/// The most metres that a [`MeshQuery`] reaches.
const MAX_MESH_REACH: f64 = 256.0;

/// Reads a world's files through Bevy's asset sources, and waits for them.
struct AssetFiles(WorldFiles);

impl fmt::Debug for AssetFiles {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.manifest_path().fmt(f)
    }
}

impl FileSource for AssetFiles {
    fn bytes(&self, path: &Path) -> wold_core::Result<(PathBuf, Vec<u8>)> {
        bevy::tasks::block_on(self.0.read(path.to_owned()))
    }
}

/// Runs `work` that waits for files, on a thread that is in none of Bevy's task pools.
///
/// A pool may have one thread. Work that waited there would stall the loads that hold the locks it needs.
pub(crate) fn blocking_job<T: Send + 'static>(
    work: impl FnOnce() -> wold_core::Result<T> + Send + 'static,
) -> Job<T> {
    Job::from_future(blocking::unblock(work))
}

/// Opens a world for navigation, with none of the game's changes.
pub(crate) fn open_navigator(
    files: WorldFiles,
    manifest: Manifest,
) -> wold_core::Result<Navigator> {
    let folder = files.manifest_path().path().with_file_name("");
    let reader = WorldReader::new(&folder, &manifest).with_source(AssetFiles(files));
    Navigator::new(BakedWorld::with_reader(reader, manifest))
}

/// What one entity wants to know.
pub(crate) enum Question {
    /// A route that is exact for at least its first `metres`.
    Route {
        kind: Option<String>,
        from: Spot,
        to: Spot,
        metres: f64,
    },
    Mesh(MeshQuery),
}

/// The answer to a [`Question`].
pub(crate) enum Reply {
    /// With it, the radius of the agent's kind.
    Route(Result<Route, RouteError>, Option<f32>),
    Mesh(Result<Vec<MeshPolygon>, RouteError>),
    /// The batch ran out of time first.
    Postponed,
}

/// One turn of the worker's, which has the navigator meanwhile.
pub(crate) struct Batch {
    pub(crate) navigator: Box<Navigator>,
    /// The latest record of each object that has changed.
    pub(crate) records: BTreeMap<ObjectId, Record>,
    pub(crate) questions: Vec<(Entity, Question)>,
}

/// What came of a [`Batch`].
pub struct FinishedBatch {
    pub(crate) navigator: Box<Navigator>,
    pub(crate) disturbances: Vec<Disturbance>,
    pub(crate) errors: Vec<Error>,
    /// These follow all of the batch's changes.
    pub(crate) replies: Vec<(Entity, Reply)>,
}

impl FinishedBatch {
    /// What opening a navigator gives.
    pub(crate) fn empty(navigator: Box<Navigator>) -> Self {
        Self { navigator, disturbances: Vec::new(), errors: Vec::new(), replies: Vec::new() }
    }
}

impl Batch {
    pub(crate) fn run(self) -> FinishedBatch {
        let mut finished = FinishedBatch::empty(self.navigator);
        for (id, record) in &self.records {
            for outcome in finished.navigator.set_record(*id, record) {
                match outcome {
                    Ok(disturbance) => finished
                        .disturbances
                        .extend(Some(disturbance).filter(|made| !made.is_empty())),
                    Err(error) => finished.errors.push(error),
                }
            }
        }
        let start = Instant::now();
        for (entity, question) in self.questions {
            let has_time = finished.replies.is_empty() || start.elapsed() < BATCH_TIME;
            let reply =
                if has_time { answer(&mut finished.navigator, question) } else { Reply::Postponed };
            finished.replies.push((entity, reply));
        }
        finished
    }
}

fn answer(navigator: &mut Navigator, question: Question) -> Reply {
    match question {
        Question::Route { kind, from, to, metres } => {
            let agent = agent_index(navigator, kind.as_deref());
            let radius = agent.as_ref().ok().map(|&index| navigator.agents()[index].radius);
            let [from, to] = [from, to].map(|spot| position_of(navigator, spot));
            Reply::Route(
                agent.and_then(|agent| navigator.start_route(agent, from, to, metres)),
                radius,
            )
        }
        Question::Mesh(MeshQuery { kind, centre, reach }) => {
            let area = Area::around(centre, reach.min(MAX_MESH_REACH));
            Reply::Mesh(
                agent_index(navigator, kind.as_deref())
                    .and_then(|agent| navigator.polygons(agent, area)),
            )
        }
    }
}

fn agent_index(navigator: &Navigator, kind: Option<&str>) -> Result<usize, RouteError> {
    kind.map_or(Ok(0), |name| navigator.agent(name))
}

fn position_of(navigator: &Navigator, spot: Spot) -> DVec3 {
    match spot {
        Spot::Ground(place) => navigator.on_ground(place),
        Spot::Floor(position) => position,
    }
}
