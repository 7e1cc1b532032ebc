//! What the main world tells the renderer each frame. `bindings.wgsl` mirrors these layouts.

use std::sync::Arc;

use bevy::math::{DVec2, Vec3A};
use bevy::prelude::*;
use bytemuck::{Pod, Zeroable};
use wold_core::SECTOR_CELLS;
use wold_runtime::terrain::TerrainStream;
use wold_terrain::lod::Patch;
use wold_terrain::primitives::{
    BLOCK_TEXELS, CLIPMAP_LEVELS, ClipmapLevel, PrimitiveSource, StampLattice,
};
use wold_terrain::{MAX_MATERIALS, PATCH_CELLS};

use super::proxies::Proxies;
use super::{MaskGpu, MaskWork, TerrainGpu};
use crate::TerrainSettings;
use crate::streaming::StreamedTerrain;
use crate::views::MAX_CAMERAS;
use bevy_wold_world::{OriginShifted, WorldOrigin};

/// Material textures repeat exactly over this many metres, so their coordinates stay small.
const TEXTURE_PERIOD: f64 = 1024.0;
/// The same for broad noise, which needs less precision and must not be seen to repeat.
const NOISE_PERIOD: f64 = 65_536.0;
/// How many times larger a material's texture is drawn in the distance.
const FAR_SCALE: f32 = 9.0;
const MAX_WINDOWS: usize = MAX_CAMERAS * CLIPMAP_LEVELS as usize;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct WorldUniform {
    /// The first and last point of the stamps' lattice, counted from the anchor: a sample near the origin.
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
    cell: f32,
    refinement: i32,
    max_depth: f32,
    window_count: u32,
    /// Linear colour and roughness; then copies of the texture in a metre, near and far.
    materials: [[f32; 8]; MAX_MATERIALS],
    windows: [WindowUniform; MAX_WINDOWS],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct WindowUniform {
    corner: [f32; 2],
    first: [i32; 2],
    centre: [f32; 2],
    texel: f32,
    strength: f32,
    layer: u32,
    level: [u32; 3],
}

impl WindowUniform {
    /// `zero` is where the lattice's point 0,0 lies, from the origin.
    fn new(window: &ClipmapLevel, zero: DVec2, origin: DVec2) -> Self {
        let first = window.blocks.first.map(|block| block * BLOCK_TEXELS);
        Self {
            corner: (zero + DVec2::from(first.map(f64::from)) * window.texel).as_vec2().into(),
            first,
            centre: (window.centre - origin).as_vec2().into(),
            texel: window.texel as f32,
            strength: window.strength,
            layer: window.layer,
            level: [window.level.into(), 0, 0],
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Instance {
    /// The north-west point, from the anchor; the level, from the lattice; and the slot of the heights.
    place: [i32; 4],
    /// The same for the tile that shades it, whose level counts from the grid.
    shading: [i32; 4],
    /// The patch's first cell in its tile, in its own cells; the slot and quadrant of the shading's parent.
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
    /// One of a world's proxies has what both need.
    pub(super) shared: Option<Box<Shared>>,
    pub(super) patches: Vec<Drawable>,
}

pub(super) struct Shared {
    pub(super) uniform: WorldUniform,
    pub(super) masks: Option<(Arc<MaskGpu>, MaskWork)>,
}

#[derive(Component, Default)]
pub(super) struct TerrainFrame(pub(super) Option<Arc<FrameData>>);

pub(super) fn describe(
    mut worlds: Query<(&mut StreamedTerrain, &Proxies)>,
    mut frames: Query<&mut TerrainFrame>,
    origin: Res<WorldOrigin>,
    settings: Res<TerrainSettings>,
    mut shifts: MessageReader<OriginShifted>,
) {
    let shift: Vec3 = shifts.read().map(|shift| shift.offset).sum();
    for (mut world, proxies) in &mut worlds {
        let masks = world.masks.gpu.clone().zip(world.masks.work.take());
        let Some(gpu) = world.gpu.clone() else { continue };
        let grid = &world.manifest.grid;
        let from_grid = origin.0 - DVec2::from(grid.origin);
        let mut materials = [[0.25, 0.25, 0.25, 1.0, 1.0, 1.0, 0.0, 0.0]; MAX_MATERIALS];
        for (slot, material) in materials.iter_mut().zip(&world.manifest.materials) {
            let period = TEXTURE_PERIOD as f32;
            let [near, far] = [1.0, FAR_SCALE]
                .map(|scale| (period / (material.repeat * scale)).round().max(1.0) / period);
            let [red, green, blue] = material.color;
            *slot = [red, green, blue, material.roughness, near, far, 0.0, 0.0];
        }
        let lattice = world.stream.stamps.lattice();
        let anchor = anchor(&world, origin.0);
        let extent = lattice.fine.samples.shifted(anchor.map(|v| -v));
        let (in_use, mut windows) =
            (world.masks.clipmap.levels_in_use(), [WindowUniform::zeroed(); MAX_WINDOWS]);
        windows
            .iter_mut()
            .zip(in_use)
            .for_each(|(slot, window)| *slot = WindowUniform::new(window, -from_grid, origin.0));
        let uniform = WorldUniform {
            extent: [extent.first[0], extent.first[1], extent.last[0], extent.last[1]],
            anchor_position: (lattice.position(anchor) - origin.0).as_vec2().into(),
            spacing: grid.spacing as f32,
            step: grid.step(),
            texture_offset: (from_grid % TEXTURE_PERIOD).as_vec2().into(),
            noise_offset: (from_grid % NOISE_PERIOD).as_vec2().into(),
            shift: shift.xz().into(),
            texel_pixels: settings.detail().texel_pixels,
            textured: world.textured,
            cell: lattice.fine.spacing as f32,
            refinement: lattice.refinement.into(),
            max_depth: world.manifest.max_depth,
            window_count: in_use.len() as u32,
            materials,
            windows,
        };
        let mut shared = Some(Box::new(Shared { uniform, masks }));
        for (&proxy, has_holes) in proxies.0.iter().zip([false, true]) {
            let patches =
                world.stream.patches().iter().filter(|patch| patch.has_holes == has_holes);
            let patches = patches
                .filter_map(|patch| drawable(patch, &world.stream, lattice, anchor, origin.0))
                .collect();
            if let Ok(mut frame) = frames.get_mut(proxy) {
                frame.0 = Some(Arc::new(FrameData {
                    gpu: Arc::clone(&gpu),
                    shared: shared.take(),
                    patches,
                }));
            }
        }
    }
}

/// The point of the lattice that is the world's sample nearest the origin.
pub(super) fn anchor(world: &StreamedTerrain, origin: DVec2) -> [i32; 2] {
    let grid = &world.manifest.grid;
    let sample =
        grid.samples.clamp(grid.to_samples(origin.into()).map(|index| index.round() as i32));
    sample.map(|v| v << world.stream.stamps.lattice().refinement)
}

pub(super) fn drawable(
    patch: &Patch,
    stream: &TerrainStream,
    lattice: &StampLattice,
    anchor: [i32; 2],
    origin: DVec2,
) -> Option<Drawable> {
    let (grid, samples) = (&lattice.fine, patch.node.samples(PATCH_CELLS));
    let place = |corner: [i32; 2], level: u8, slot: u32| {
        [corner[0] - anchor[0], corner[1] - anchor[1], level.into(), slot as i32]
    };
    let in_tile = SECTOR_CELLS << lattice.refinement.saturating_sub(patch.node.level);
    let cell = [patch.node.x, patch.node.z].map(|index| (index * PATCH_CELLS).rem_euclid(in_tile));
    let parent_slot = stream.slot(patch.shading.parent()).map_or(-1, |slot| slot as i32);
    let instance = Instance {
        place: place(samples.first, patch.node.level, stream.slot(patch.tile)?),
        shading: place(
            patch.shading.samples(SECTOR_CELLS << lattice.refinement).first,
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
        cell: grid.spacing as f32 * (1 << patch.node.level) as f32,
        coarser: patch.coarser,
        centre: low.midpoint(high),
        half_size: (high - low) / 2.0 + 0.05,
    })
}
