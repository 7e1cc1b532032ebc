//! What a game can read of how the ground is doing.

use bevy::prelude::*;

/// How a world's ground is doing. It is on the world's entity.
#[derive(Component, Clone, Copy, Debug, Default, PartialEq, Eq, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::terrain::streaming"]
#[non_exhaustive]
pub struct TerrainStatus {
    /// Whether there is ground everywhere, however coarse.
    pub covers_world: bool,
    /// Whether all that the viewers want and the budget allows is loaded and done morphing.
    pub is_settled: bool,
    /// Files that are wanted and not yet in.
    pub loading: usize,
    /// Files that could not be read. The log names each.
    pub errors: usize,
    /// The bytes of tiles and textures, resident and loading.
    pub resident_bytes: u64,
    /// Whether the viewers want more tiles than the `terrain` pool has room for, so that some ground is coarser.
    pub is_over_budget: bool,
    /// Materials whose textures the `ground_textures` pool has lowered. The log names each.
    pub lowered_textures: usize,
    /// Entities and objects whose stamps were refused, wholly or in part. The log names the first 100.
    pub refused_stamps: usize,
    /// The bytes of the stamps' masks, which count in the `stamps` pool. They are 0 until there is a stamp.
    pub mask_bytes: u64,
    /// Texels of the stamps' masks that were drawn in this frame.
    pub mask_texels_drawn: usize,
    /// Patches of ground that are chosen for drawing, in every direction.
    pub patches: usize,
    /// Draw calls in the latest rendered frame, in all passes together.
    pub draws: u32,
    /// Triangles in the latest rendered frame, in all passes together, after culling on the GPU.
    pub triangles: u64,
}
