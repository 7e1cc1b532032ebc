//! How the objects are doing, and the pause that a teleport may cause.

use bevy::prelude::*;
use bevy_wold_terrain::TerrainStatus;
use bevy_wold_world::WoldWorld;

use crate::{ObjectSettings, TeleportPolicy, WorldObjects};

/// How the objects of all worlds are doing. [`WorldObjects::status`] gives it for one.
#[derive(Resource, Clone, Copy, Debug, Default, PartialEq, Reflect)]
#[reflect(Resource, Default)]
#[non_exhaustive]
pub struct ObjectStatus {
    /// From 0 to 1 while a viewer is in zones that have not loaded: what a loading screen shows.
    pub arrival: Option<f32>,
    /// Whether all that the viewers want and the budgets allow is there.
    pub is_settled: bool,
    /// Objects that have entities.
    pub spawned: usize,
    /// Resources that are wanted and not yet in.
    pub loading: usize,
    /// Files that could not be read, and properties that could not be applied. The log names each.
    pub errors: usize,
    /// The bytes that objects and preloaded assets hold or are loading, in all pools.
    pub resident_bytes: u64,
}

impl ObjectStatus {
    /// The status of two worlds together. The one that is further from arriving counts.
    fn combined(self, other: Self) -> Self {
        Self {
            arrival: self.arrival.into_iter().chain(other.arrival).reduce(f32::min),
            is_settled: self.is_settled && other.is_settled,
            spawned: self.spawned + other.spawned,
            loading: self.loading + other.loading,
            errors: self.errors + other.errors,
            resident_bytes: self.resident_bytes + other.resident_bytes,
        }
    }
}

/// Whether [`TeleportPolicy::Pause`], and not the game, has paused virtual time.
#[derive(Resource, Default)]
pub(crate) struct TeleportPause(pub(crate) bool);

/// Publishes the [`ObjectStatus`], and holds virtual time still while the teleport policy says so.
pub(crate) fn report(
    worlds: Query<&WorldObjects, With<WoldWorld>>,
    terrains: Query<&TerrainStatus>,
    settings: Res<ObjectSettings>,
    mut status: ResMut<ObjectStatus>,
    mut pause: ResMut<TeleportPause>,
    mut time: ResMut<Time<Virtual>>,
) {
    let earlier_arrival = status.arrival;
    let statuses = worlds.iter().map(WorldObjects::status);
    *status = statuses.reduce(ObjectStatus::combined).unwrap_or_default();

    // A pause lasts until the ground is in too.
    let awaits_ground = pause.0 && terrains.iter().any(|terrain| terrain.loading > 0);
    if status.arrival.is_none() && awaits_ground {
        status.arrival = earlier_arrival;
    }
    // A loading bar never runs backwards.
    status.arrival = status.arrival.map(|share| share.max(earlier_arrival.unwrap_or(0.0)));

    let must_wait = status.arrival.is_some() && settings.teleport == TeleportPolicy::Pause;
    if must_wait && !time.is_paused() {
        time.pause();
        pause.0 = true;
    } else if !must_wait && pause.0 {
        time.unpause();
        pause.0 = false;
    }
}
