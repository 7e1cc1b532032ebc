//! What a game can choose about its objects, and how they are doing.

use std::time::Duration;

use bevy::prelude::*;

use super::TeleportPolicy;

/// How objects arrive. Changes apply at once.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct ObjectSettings {
    /// What happens when a viewer is in a zone that has not loaded.
    pub teleport: TeleportPolicy,
    /// The main thread stops creating resources after this long in a frame.
    pub create_time: Duration,
    /// It also stops before this many bytes. One resource is always let through.
    pub upload_bytes: u64,
    /// About the most entities that are spawned or despawned in a frame. Most of their cost
    /// falls later in the frame, in Bevy's renderer, so this is a count and not a time.
    pub entities_per_frame: u32,
    /// The most pixels by which a simplified mesh may stray from the original.
    pub error_pixels: f32,
}

impl Default for ObjectSettings {
    fn default() -> Self {
        Self {
            teleport: TeleportPolicy::default(),
            create_time: Duration::from_millis(2),
            upload_bytes: 3 << 20,
            entities_per_frame: 800,
            error_pixels: 0.5,
        }
    }
}

/// How the objects are doing.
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
    /// Faults that have been logged.
    pub faults: usize,
    /// The bytes resident and loading, in all pools but the terrain's.
    pub resident_bytes: u64,
}
