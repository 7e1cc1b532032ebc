//! What a game can choose about its terrain.

use bevy::prelude::*;
use bevy_wold_render::terrain::DebugView;
use wold_terrain::lod::LodTolerance;

/// How much detail the ground gets. Changes apply at once. [`Budgets`](bevy_wold_world::Budgets) has its memory.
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
    /// What is drawn.
    pub show: DebugView,
}

impl Default for TerrainSettings {
    fn default() -> Self {
        Self { error_pixels: 3.0, texel_pixels: 2.5, morph: true, show: DebugView::Lit }
    }
}

impl TerrainSettings {
    pub(crate) fn detail(&self) -> LodTolerance {
        LodTolerance {
            error_pixels: self.error_pixels.max(0.1),
            texel_pixels: self.texel_pixels.max(0.25),
        }
    }
}
