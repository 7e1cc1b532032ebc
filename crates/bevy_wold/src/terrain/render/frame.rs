//! What the main world tells the renderer each frame. `bindings.wgsl` mirrors these layouts.

use std::sync::Arc;

use bevy::math::{DVec2, Vec3A};
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use wold_baked::TerrainStream;
use wold_core::{Grid, SECTOR_CELLS};
use wold_terrain::lod::Patch;
use wold_terrain::{MAX_MATERIALS, PATCH_CELLS};

use super::TerrainGpu;
use crate::terrain::TerrainSettings;
use crate::terrain::streaming::Streaming;
use crate::{OriginShifted, WorldOrigin};

/// Material textures repeat exactly over this many metres, so their coordinates stay small.
const TEXTURE_PERIOD: f64 = 1024.0;
/// The same for broad noise, which needs less precision and must not be seen to repeat.
const NOISE_PERIOD: f64 = 65_536.0;
/// How many times larger a material's texture is drawn in the distance.
const FAR_SCALE: f32 = 9.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WorldUniform {
    /// The first and last sample, counted from the anchor: a sample near the origin.
    extent: [i32; 4],
    anchor_position: [f32; 2],
    spacing: f32,
    step: f32,
    texture_offset: [f32; 2],
    noise_offset: [f32; 2],
    /// What this frame's shift of the origin added to positions.
    shift: [f32; 2],
    texel_pixels: f32,
    textured: u32,
    /// Linear colour and roughness; then copies of the texture in a metre, near and far.
    materials: [[f32; 8]; MAX_MATERIALS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    /// The north-west sample, from the anchor; the level; and the slot of the heights.
    place: [i32; 4],
    /// The same for the tile that shades it.
    shading: [i32; 4],
    /// The patch's first cell in its tile; the slot and quadrant of the shading's parent.
    cell_and_parent: [i32; 4],
    edge_morphs: [f32; 4],
    morph_and_fade: [f32; 2],
}

pub(super) struct Drawable {
    pub(super) instance: Instance,

    /// Metres across one of its cells.
    pub(super) cell: f32,
    pub(super) coarser: u8,
    pub(super) centre: Vec3A,
    pub(super) half_size: Vec3A,
}

pub(super) struct FrameData {
    pub(super) gpu: Arc<TerrainGpu>,
    pub(super) uniform: WorldUniform,
    pub(super) patches: Vec<Drawable>,
}

#[derive(Component, Default)]
pub(super) struct TerrainFrame(pub(super) Option<Arc<FrameData>>);

pub(super) fn describe(
    mut worlds: Query<(&Streaming, &mut TerrainFrame)>,
    origin: Res<WorldOrigin>,
    settings: Res<TerrainSettings>,
    mut shifts: MessageReader<OriginShifted>,
) {
    let shift: Vec3 = shifts.read().map(|shift| shift.offset).sum();
    for (world, mut frame) in &mut worlds {
        let Some(gpu) = world.loader.gpu.clone() else { continue };
        let grid = &world.manifest.grid;
        let anchor =
            grid.samples.clamp(grid.to_samples(origin.0.into()).map(|index| index.round() as i32));
        let from_grid = origin.0 - DVec2::from(grid.origin);
        let mut materials = [[0.25, 0.25, 0.25, 1.0, 1.0, 1.0, 0.0, 0.0]; MAX_MATERIALS];
        for (slot, material) in materials.iter_mut().zip(&world.manifest.materials) {
            let period = TEXTURE_PERIOD as f32;
            let [near, far] = [1.0, FAR_SCALE]
                .map(|scale| (period / (material.repeat * scale)).round().max(1.0) / period);
            let [red, green, blue] = material.color;
            *slot = [red, green, blue, material.roughness, near, far, 0.0, 0.0];
        }
        let extent = grid.samples.shifted(anchor.map(|v| -v));
        let uniform = WorldUniform {
            extent: [extent.first[0], extent.first[1], extent.last[0], extent.last[1]],
            anchor_position: (DVec2::from(grid.position(anchor)) - origin.0).as_vec2().into(),
            spacing: grid.spacing as f32,
            step: grid.step(),
            texture_offset: (from_grid % TEXTURE_PERIOD).as_vec2().into(),
            noise_offset: (from_grid % NOISE_PERIOD).as_vec2().into(),
            shift: shift.xz().into(),
            texel_pixels: settings.detail().texel_pixels,
            textured: world.textured,
            materials,
        };
        let patches = world.stream.patches().iter();
        let patches = patches
            .filter_map(|patch| drawable(patch, &world.stream, grid, anchor, origin.0))
            .collect();
        frame.0 = Some(Arc::new(FrameData { gpu, uniform, patches }));
    }
}

fn drawable(
    patch: &Patch,
    stream: &TerrainStream,
    grid: &Grid,
    anchor: [i32; 2],
    origin: DVec2,
) -> Option<Drawable> {
    let samples = patch.key.samples(PATCH_CELLS);
    let place = |corner: [i32; 2], level: u8, slot: u32| {
        [corner[0] - anchor[0], corner[1] - anchor[1], level.into(), slot as i32]
    };
    let cell =
        [patch.key.x, patch.key.z].map(|index| (index * PATCH_CELLS).rem_euclid(SECTOR_CELLS));
    let parent_slot = stream.slot(patch.shading.parent()).map_or(-1, |slot| slot as i32);
    let instance = Instance {
        place: place(samples.first, patch.key.level, stream.slot(patch.tile)?),
        shading: place(
            patch.shading.samples(SECTOR_CELLS).first,
            patch.shading.level,
            stream.slot(patch.shading)?,
        ),
        cell_and_parent: [cell[0], cell[1], parent_slot, patch.shading.quadrant() as i32],
        edge_morphs: patch.edge_morphs,
        morph_and_fade: [patch.morph, patch.shading_fade],
    };
    let corner = |sample: [i32; 2], steps: i32| {
        let local = (DVec2::from(grid.position(grid.samples.clamp(sample))) - origin).as_vec2();
        Vec3A::new(local.x, steps as f32 * grid.step(), local.y)
    };
    let (low, high) =
        (corner(samples.first, patch.bounds.low), corner(samples.last, patch.bounds.high));
    Some(Drawable {
        instance,
        cell: grid.spacing as f32 * (1 << patch.key.level) as f32,
        coarser: patch.coarser,
        centre: low.midpoint(high),
        half_size: (high - low) / 2.0 + 0.05,
    })
}
