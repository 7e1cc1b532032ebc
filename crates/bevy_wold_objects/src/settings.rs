//! What a game can choose about its objects.

use std::time::Duration;

use bevy::prelude::*;

use crate::TeleportPolicy;

/// How objects arrive. Changes apply at once.
#[derive(Resource, Clone, Debug)]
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
    /// Whether meshes stay in main memory too, as Bevy's `MeshRayCast` needs. They then count twice
    /// in their pool. It is read when a world opens, and `MeshPickingPlugin` implies it.
    pub keep_meshes: bool,
    /// An object whose `Transform` keeps changing sends an `ObjectChanged` at most this often, and one more for
    /// where it stops. With zero it sends one in every frame. The save always has its latest place.
    pub move_interval: Duration,
}

impl Default for ObjectSettings {
    fn default() -> Self {
        Self {
            teleport: TeleportPolicy::default(),
            create_time: Duration::from_millis(2),
            upload_bytes: 3 << 20,
            entities_per_frame: 800,
            error_pixels: 0.5,
            keep_meshes: false,
            move_interval: Duration::from_millis(100),
        }
    }
}

/// Is there if the app has Bevy's mesh picking, which needs meshes in main memory.
#[derive(Resource, Default)]
pub(crate) struct KeepMeshesForPicking;
