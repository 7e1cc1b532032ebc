//! A patch as the GPU takes it: one instance of a grid of 32 by 32 cells.

use bevy::math::{DVec2, Vec3A};
use bevy::mesh::VertexBufferLayout;
use bevy::prelude::*;
use bevy::render::render_resource::{ShaderSize, ShaderType, VertexFormat, VertexStepMode};
use bytemuck::{Pod, Zeroable};
use wold_core::SECTOR_CELLS;
use wold_terrain::PATCH_CELLS;
use wold_terrain::lod::Patch;

use super::TerrainScene;

/// Metres by which a patch's bounds are grown, against rounding.
const BOUNDS_MARGIN: f32 = 0.05;

/// The per-instance data of a patch. `patches.wgsl` mirrors this.
///
/// The ground reads it from a vertex buffer, and vegetation from a storage buffer.
#[derive(Clone, Copy, Pod, Zeroable, ShaderType)]
#[repr(C)]
pub(crate) struct PatchInstance {
    /// Its north-west lattice point, counted from the anchor.
    pub(crate) first_point: IVec2,
    /// Each of its cells is 2 to this power lattice cells wide.
    pub(crate) level: i32,
    /// The slot of the tile that holds its heights.
    heights_slot: i32,
    /// Its north-west cell within that tile, counted in its own cells.
    first_cell_in_tile: IVec2,
    /// The north-west lattice point of the tile whose maps shade it, counted from the anchor.
    shading_first_point: IVec2,
    /// The shading tile's level, where 0 is a sector.
    shading_level: i32,
    shading_slot: i32,
    /// The slot of the shading tile's parent, or -1 if that is not resident.
    shading_parent_slot: i32,
    /// Which quarter of its parent the shading tile is: 1 is added for the east, and 2 for the south.
    shading_quadrant: i32,
    /// How far the vertices of its west, east, north and south edges lie on its parent's surface, from 0 to 1.
    edge_morphs: Vec4,
    /// How far its inner vertices lie on its parent's surface, from 0 to 1.
    morph: f32,
    /// How far the shading tile's maps have replaced those of its parent, from 0 to 1.
    shading_fade: f32,
    /// How much `morph` has grown since the frame before. It is 0 unless a camera needs motion vectors.
    morph_change: f32,
    /// How much each of `edge_morphs` has grown since the frame before, as four signed bytes.
    edge_morph_changes: u32,
}

// It is uploaded as it lies in memory, so that must be how WGSL lays it out.
const _: () = assert!(PatchInstance::SHADER_SIZE.get() == size_of::<PatchInstance>() as u64);

impl PatchInstance {
    /// An attribute for each field, in order.
    pub(super) fn vertex_layout() -> VertexBufferLayout {
        let formats = [
            VertexFormat::Sint32x2,  // first_point
            VertexFormat::Sint32,    // level
            VertexFormat::Sint32,    // heights_slot
            VertexFormat::Sint32x2,  // first_cell_in_tile
            VertexFormat::Sint32x2,  // shading_first_point
            VertexFormat::Sint32,    // shading_level
            VertexFormat::Sint32,    // shading_slot
            VertexFormat::Sint32,    // shading_parent_slot
            VertexFormat::Sint32,    // shading_quadrant
            VertexFormat::Float32x4, // edge_morphs
            VertexFormat::Float32,   // morph
            VertexFormat::Float32,   // shading_fade
            VertexFormat::Float32,   // morph_change
            VertexFormat::Uint32,    // edge_morph_changes
        ];
        VertexBufferLayout::from_vertex_formats(VertexStepMode::Instance, formats)
    }

    /// Notes how far it has morphed since it was `previous`, for motion vectors.
    pub(super) fn set_morph_changes(&mut self, previous: &Self) {
        self.morph_change = self.morph - previous.morph;
        let changes = (self.edge_morphs - previous.edge_morphs).to_array();
        let bytes = changes.map(|change| ((change * 127.0).round() as i8).cast_unsigned());
        self.edge_morph_changes = u32::from_le_bytes(bytes);
    }
}

/// A patch's instance, and what culling needs to know of it.
pub(crate) struct DrawablePatch {
    pub(crate) instance: PatchInstance,
    /// Whether stamps may make holes in it.
    pub(super) has_holes: bool,
    /// Metres across one of its cells.
    pub(super) cell_metres: f32,
    /// A bit each for a coarser neighbour to the west, east, north and south.
    pub(super) coarser_neighbours: u8,
    /// The centre of its bounding box, relative to the origin.
    pub(super) centre: Vec3A,
    pub(super) half_size: Vec3A,
}

impl DrawablePatch {
    /// Returns `None` if a tile that the patch needs is not resident.
    pub(super) fn new(patch: &Patch, scene: &TerrainScene, anchor: IVec2) -> Option<Self> {
        let stream = scene.stream;
        let lattice = scene.lattice();
        let points = patch.node.samples(PATCH_CELLS);
        let shading_points = patch.shading.samples(SECTOR_CELLS << lattice.refinement);

        // A patch that is finer than the grid divides each cell of its sector into several.
        let cells_in_tile = SECTOR_CELLS << lattice.refinement.saturating_sub(patch.node.level);
        let first_cell = ivec2(patch.node.x, patch.node.z) * PATCH_CELLS;

        let instance = PatchInstance {
            first_point: IVec2::from(points.first) - anchor,
            level: patch.node.level.into(),
            heights_slot: stream.slot(patch.tile)? as i32,
            first_cell_in_tile: first_cell.rem_euclid(IVec2::splat(cells_in_tile)),
            shading_first_point: IVec2::from(shading_points.first) - anchor,
            shading_level: patch.shading.level.into(),
            shading_slot: stream.slot(patch.shading)? as i32,
            shading_parent_slot: stream.slot(patch.shading.parent()).map_or(-1, |slot| slot as i32),
            shading_quadrant: patch.shading.quadrant() as i32,
            edge_morphs: patch.edge_morphs.into(),
            morph: patch.morph,
            shading_fade: patch.shading_fade,
            morph_change: 0.0,
            edge_morph_changes: 0,
        };

        let grid = &lattice.fine;
        let position = |point: [i32; 2], height_steps: i32| {
            let in_world = DVec2::from(grid.position(grid.samples.clamp(point)));
            let from_origin = (in_world - scene.origin).as_vec2();
            Vec3A::new(from_origin.x, height_steps as f32 * grid.step(), from_origin.y)
        };
        let low = position(points.first, patch.bounds.low);
        let high = position(points.last, patch.bounds.high);
        Some(Self {
            instance,
            has_holes: patch.has_holes,
            cell_metres: grid.spacing as f32 * (1 << patch.node.level) as f32,
            coarser_neighbours: patch.coarser,
            centre: low.midpoint(high),
            half_size: (high - low) / 2.0 + BOUNDS_MARGIN,
        })
    }
}
