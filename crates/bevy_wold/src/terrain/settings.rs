//! What a game can choose about its terrain.

use bevy::prelude::*;
use wold_terrain::lod::Detail;

/// How much memory and detail the ground gets. Changes apply at once.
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
    budget_bytes: u64,
}

impl Default for TerrainSettings {
    fn default() -> Self {
        Self {
            error_pixels: 3.0,
            texel_pixels: 2.5,
            morph: true,
            show: DebugView::Lit,
            budget_bytes: 256 << 20,
        }
    }
}

impl TerrainSettings {
    /// The least budget, which holds the coarsest tiles of any world.
    pub const MIN_BUDGET_BYTES: u64 = 8 << 20;

    /// The most bytes that a world's tiles and textures take, in main and graphics memory
    /// together. A view that needs more gets coarser ground. The default is 256 MiB.
    pub fn budget_bytes(&self) -> u64 {
        self.budget_bytes.max(Self::MIN_BUDGET_BYTES)
    }

    /// Changes the budget, which starts streaming afresh.
    pub fn set_budget_bytes(&mut self, bytes: u64) -> Result<(), BudgetTooSmall> {
        if bytes < Self::MIN_BUDGET_BYTES {
            return Err(BudgetTooSmall);
        }
        self.budget_bytes = bytes;
        Ok(())
    }

    pub(super) fn detail(&self) -> Detail {
        Detail {
            error_pixels: self.error_pixels.max(0.1),
            texel_pixels: self.texel_pixels.max(0.25),
        }
    }
}

/// A budget below [`TerrainSettings::MIN_BUDGET_BYTES`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the budget is below the minimum of {} MiB", TerrainSettings::MIN_BUDGET_BYTES >> 20)]
#[non_exhaustive]
pub struct BudgetTooSmall;

/// What the ground's pixels show.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Reflect)]
#[non_exhaustive]
pub enum DebugView {
    /// The ground as players see it.
    #[default]
    Lit,
    /// A colour for each level of detail, and the patches' outlines.
    Lod,
    /// World-space normals, from −1 to 1 as 0 to 1 in sRGB.
    Normals,
    /// The triangles' edges.
    Wireframe,
    /// A colour for each material, where the finest tiles are loaded.
    Masks,
    /// Plain white.
    Coverage,
}
