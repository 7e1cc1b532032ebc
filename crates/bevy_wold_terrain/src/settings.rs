//! What a game can choose about its terrain.

use bevy::prelude::*;
use bevy_wold_render::terrain::DebugView;
use bevy_wold_world::Quality;
use wold_terrain::lod::LodTolerance;

/// How much detail the ground gets at [`Quality::High`]. Changes apply at once. [`Budgets`](bevy_wold_world::Budgets) has its memory.
#[derive(Resource, Clone, Debug, Reflect)]
#[reflect(Resource, Default)]
pub struct TerrainSettings {
    /// The most pixels by which a triangle may stray from the true ground. Halving it costs up
    /// to four times the triangles.
    pub error_pixels: f32,
    /// The most pixels that a texel of the distant normal and colour maps may cover. Halving it
    /// costs up to four times the memory.
    pub texel_pixels: f32,
    /// Whether detail changes gradually. Without it each frame is final, as a screenshot needs.
    pub morph: bool,
    /// Whether ground and vegetation that cannot be seen are left out. Turn it off to tell whether
    /// culling is why something is missing.
    pub culling: bool,
    /// What is drawn.
    pub show: DebugView,
}

impl Default for TerrainSettings {
    fn default() -> Self {
        Self {
            error_pixels: 3.0,
            texel_pixels: 2.5,
            morph: true,
            culling: true,
            show: DebugView::Lit,
        }
    }
}

impl TerrainSettings {
    /// The tolerances at a preset.
    pub(crate) fn detail(&self, quality: Quality) -> LodTolerance {
        // Coarse maps show sooner than coarse triangles do, so they give way less.
        let texel_scale = quality.pick([1.6, 1.25, 1.0, 1.0]);
        LodTolerance {
            error_pixels: self.error_pixels.max(0.1) * quality.error_scale(),
            texel_pixels: self.texel_pixels.max(0.25) * texel_scale,
        }
    }
}
