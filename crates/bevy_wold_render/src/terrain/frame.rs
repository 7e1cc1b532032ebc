//! What the main world tells the renderer of a world's ground in each frame.

use std::sync::Arc;

use bevy::math::DVec2;
use bevy::prelude::*;
use wold_format::Manifest;
use wold_runtime::terrain::TerrainStream;
use wold_terrain::primitives::{ClipmapLevel, PrimitiveSource, StampLattice};

use super::patches::DrawablePatch;
use super::uniform::TerrainUniform;
use super::{DebugView, MaskTexture, MaskWork, MaterialTextures, SeasonUniform, TerrainGpu};
use crate::phases::GeometryView;

/// On a world's entity: its ground as it is to be drawn in this frame, if it has any.
///
/// The entity's visibility and `RenderLayers` say which views see it.
#[derive(Component, Default)]
#[require(Visibility)]
pub struct DrawnTerrain(pub Option<Arc<TerrainFrame>>);

/// The state of a world's ground that a [`TerrainFrame`] is made from.
pub struct TerrainScene<'a> {
    /// The manifest of the bake that is shown.
    pub manifest: &'a Manifest,
    /// The resident tiles, and the patches that are chosen for drawing.
    pub stream: &'a TerrainStream,
    /// The textures that hold those tiles.
    pub gpu: &'a Arc<TerrainGpu>,
    /// The textures of the ground's materials.
    pub materials: &'a Arc<MaterialTextures>,
    /// The stamps' masks, once there is a stamp.
    pub masks: Option<&'a Arc<MaskTexture>>,
    /// Where the masks' clipmap levels lie, the finest first.
    pub clipmap_levels: &'a [ClipmapLevel],
    /// A bit for each material whose texture has been uploaded.
    pub textured_materials: u32,
    /// The floating origin, as `x, z` in world metres.
    pub origin: DVec2,
    /// What this frame's shift of the origin has added to positions.
    pub origin_shift: Vec3,
    /// The most pixels that a texel of the distant normal and colour maps may cover.
    pub texel_pixels: f32,
    /// A picture with more rows than this gets the detail of one that has this many.
    pub max_rows: f32,
    /// The cameras that the patches were chosen for. Any other gets them thinned to its own pixels.
    pub viewers: Vec<Entity>,
    /// Whether materials get one texture fetch each, with no normal maps.
    pub has_simple_shading: bool,
    /// Whether ground and vegetation that a view cannot see are left out.
    pub is_culled: bool,
    /// The season and the snow.
    pub season: SeasonUniform,
    /// What the ground's pixels show.
    pub debug_view: DebugView,
}

impl TerrainScene<'_> {
    /// The lattice that vertices lie on, which is the grid made fine enough for stamps.
    pub(super) fn lattice(&self) -> &StampLattice {
        self.stream.stamps.lattice()
    }

    /// The lattice point of the world's sample that is nearest to the origin.
    ///
    /// Shaders count lattice points from here, which keeps them small enough to be exact in `f32`.
    pub(super) fn anchor(&self) -> IVec2 {
        let grid = &self.manifest.grid;
        let nearest = grid.to_samples(self.origin.into()).map(|index| index.round() as i32);
        IVec2::from(grid.samples.clamp(nearest)) << self.lattice().refinement
    }
}

/// All that the renderer needs to draw one world's ground in one frame.
#[cfg_attr(not(feature = "vegetation"), expect(dead_code, reason = "only vegetation reads some"))]
pub struct TerrainFrame {
    pub(crate) gpu: Arc<TerrainGpu>,
    pub(super) materials: Arc<MaterialTextures>,
    pub(crate) masks: Option<Arc<MaskTexture>>,
    pub(super) mask_work: Option<MaskWork>,
    pub(super) viewers: Vec<Entity>,
    pub(crate) has_simple_shading: bool,
    pub(crate) is_culled: bool,
    pub(super) debug_view: DebugView,
    pub(crate) uniform: TerrainUniform,
    pub(crate) patches: Vec<DrawablePatch>,
    /// The lattice point that the patches' corners count from.
    pub(crate) anchor: IVec2,
    /// The level of the coarsest possible patch, where level 0 has the lattice's cells.
    pub(crate) top_level: u8,
}

impl TerrainFrame {
    /// Captures `scene`. The GPU does `mask_work` before it draws the ground.
    pub fn new(scene: &TerrainScene, mask_work: Option<MaskWork>) -> Self {
        let anchor = scene.anchor();
        let patches = scene.stream.patches().iter();
        Self {
            gpu: Arc::clone(scene.gpu),
            masks: scene.masks.cloned(),
            mask_work,
            materials: Arc::clone(scene.materials),
            viewers: scene.viewers.clone(),
            has_simple_shading: scene.has_simple_shading,
            is_culled: scene.is_culled,
            debug_view: scene.debug_view,
            uniform: TerrainUniform::new(scene),
            patches: patches.filter_map(|patch| DrawablePatch::new(patch, scene, anchor)).collect(),
            anchor,
            top_level: scene.lattice().refinement + scene.manifest.grid.top_level(),
        }
    }

    /// The planes that this world's ground and vegetation are culled by in a view.
    pub(crate) fn culling_planes<'a>(&self, view: &'a GeometryView) -> &'a [Vec4] {
        if self.is_culled { &view.planes } else { &[] }
    }
}
