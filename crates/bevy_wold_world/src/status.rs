//! How far a world has loaded, summed over all of its streams.

use std::collections::BTreeMap;

use bevy::prelude::*;
use wold_core::Error;
use wold_stream::Pool;

use crate::OpenWorld;

/// Streams wait on one another, and a new camera learns its size a frame late. So a world counts
/// as loaded only when nothing has been missing for this many frames in a row.
const QUIET_FRAMES: u32 = 3;

/// Triggered on a world's entity, once, when all that the viewers first wanted of it has loaded.
///
/// That covers ground, stamps, objects, vegetation, colliders and a game's own content. A file that
/// cannot be read does not hold it up: see [`WorldStatus::errors`].
///
/// ```no_run
/// # use bevy::prelude::*;
/// # use bevy_wold_world::{WoldWorld, WorldReady};
/// fn enter(mut commands: Commands, assets: Res<AssetServer>) {
///     commands.spawn(WoldWorld(assets.load("island/world.wold"))).observe(|ready: On<WorldReady>| {
///         info!("{} has loaded, so the loading screen can go", ready.entity);
///     });
/// }
/// ```
#[derive(EntityEvent, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct WorldReady {
    /// The entity that has the `WoldWorld`.
    pub entity: Entity,
}

/// What one [`ContentStream`](crate::ContentStream) reports of itself in each frame.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StreamProgress {
    /// How many things are wanted, have room in their pool, and are not there yet.
    pub missing: usize,
    /// Whether something that has loaded is still fading or morphing in.
    pub is_blending: bool,
    /// The bytes that the stream holds or is loading, in each pool that it uses.
    pub held_bytes: Vec<(Pool, u64)>,
}

/// How far a `WoldWorld` has loaded. It is on the world's entity.
#[derive(Component, Clone, Debug, Default, PartialEq, Eq)]
pub struct WorldStatus {
    /// Each stream's progress and the number of errors that it has logged, by the stream's name.
    streams: BTreeMap<&'static str, (StreamProgress, usize)>,
    /// Frames in a row in which nothing was missing, up to [`QUIET_FRAMES`].
    quiet_frames: u32,
    is_ready: bool,
    open_error: Option<Error>,
}

impl WorldStatus {
    /// Whether [`WorldReady`] has been triggered. It stays so while more of the world streams in.
    pub fn is_ready(&self) -> bool {
        self.is_ready
    }

    /// Whether all that the viewers want now has loaded and finished blending, as a screenshot needs.
    pub fn is_settled(&self) -> bool {
        let is_blending = self.streams.values().any(|(progress, _)| progress.is_blending);
        self.quiet_frames == QUIET_FRAMES && self.missing() == 0 && !is_blending
    }

    /// How many things are wanted, have room in their pool, and are not there yet.
    pub fn missing(&self) -> usize {
        self.streams.values().map(|(progress, _)| progress.missing).sum()
    }

    /// How many files could not be read or used. The log names each.
    pub fn errors(&self) -> usize {
        self.streams.values().map(|(_, errors)| errors).sum()
    }

    /// Why a web server has not given the world's manifest, for a loading screen to show. It is being asked again.
    pub fn open_error(&self) -> Option<&Error> {
        self.open_error.as_ref()
    }

    pub(crate) fn set_open_error(&mut self, error: Option<Error>) {
        self.open_error = error;
    }

    /// The bytes that are resident or loading, for each pool that the world uses.
    pub fn held_bytes(&self) -> BTreeMap<Pool, u64> {
        let mut totals = BTreeMap::new();
        for (progress, _) in self.streams.values() {
            for &(pool, bytes) in &progress.held_bytes {
                *totals.entry(pool).or_default() += bytes;
            }
        }
        totals
    }

    pub(crate) fn set_stream(
        &mut self,
        name: &'static str,
        progress: StreamProgress,
        errors: usize,
    ) {
        self.streams.insert(name, (progress, errors));
    }

    pub(crate) fn remove_stream(&mut self, name: &'static str) {
        self.streams.remove(name);
    }
}

/// Counts each open world's quiet frames, and triggers [`WorldReady`] when it first has enough.
pub(crate) fn update_readiness(
    mut commands: Commands,
    mut worlds: Query<(Entity, &mut WorldStatus), With<OpenWorld>>,
) {
    for (entity, mut status) in &mut worlds {
        let is_quiet = status.missing() == 0;
        status.quiet_frames =
            if is_quiet { (status.quiet_frames + 1).min(QUIET_FRAMES) } else { 0 };
        if status.quiet_frames == QUIET_FRAMES && !status.is_ready {
            status.is_ready = true;
            commands.trigger(WorldReady { entity });
        }
    }
}
