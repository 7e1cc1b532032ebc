//! What stamps do to the ground under each patch, cached until they change.

use std::sync::Arc;

use glam::DVec2;
use wold_core::{SECTOR_CELLS, TileKey};

use super::KeyMap;
use crate::primitives::{
    DirtyRegion, LEVEL_STEPS_PER_METRE, PrimitiveShape, PrimitiveSource, StampLattice,
    StampPrimitive,
};
use crate::query::height_in_tile;
use crate::{Area, PATCH_CELLS, PatchBounds, Tile};

/// Stamp primitives that cover fewer pixels than this are not worth triangles.
const MIN_PRIMITIVE_PIXELS: f32 = 4.0;
/// A cached relief is dropped after it has gone unused for one to two times this many frames.
const CACHE_FRAMES: u32 = 64;
/// A primitive that levels is taken to move the ground by at least this many metres.
const MIN_LEVELLING: f64 = 0.02;

/// The stamps that a selection of patches must show.
#[derive(Clone, Copy)]
pub struct LodStamps<'a> {
    /// The stamp primitives that are loaded.
    pub primitives: &'a dyn PrimitiveSource,
    /// Where primitives have changed since the last update.
    pub dirty_regions: &'a [DirtyRegion],
    /// Where the picture must show the very ground that queries give.
    pub exact: &'a [Area],
}

/// What stamps do to the ground under one patch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relief {
    /// The patch's bounds with the stamps. Their error is that of the untouched ground.
    pub(super) bounds: PatchBounds,
    /// About the most metres by which the patch's triangles miss the stamps.
    pub(super) error: f32,
    pub(super) has_holes: bool,
    /// Whether stamps that move this ground were edited in this frame.
    pub(super) is_just_edited: bool,
    /// Primitives that are smaller than this many metres were left out.
    min_primitive_size: f32,
    last_used_frame: u32,
}

/// The [`Relief`] of each patch that was asked for lately.
#[derive(Debug, Default)]
pub(super) struct ReliefCache {
    reliefs: KeyMap<Relief>,
    /// A bit for each quadtree level that has ever been cached.
    cached_levels: u32,
    /// Where stamps that reshape the ground were edited in this frame.
    edits: Vec<Area>,
    frame: u32,
}

/// The ground under a patch, without stamps.
pub(super) struct UntouchedPatch {
    /// The tile that holds the patch's heights.
    pub(super) tile: Arc<Tile>,
    pub(super) tile_key: TileKey,
    pub(super) bounds: PatchBounds,
}

impl ReliefCache {
    /// Drops the reliefs that have gone unused, and those that `dirty_regions` make out of date.
    pub(super) fn begin_frame(
        &mut self,
        lattice: &StampLattice,
        root_level: u8,
        dirty_regions: &[DirtyRegion],
    ) {
        self.frame = self.frame.wrapping_add(1);
        if self.frame.is_multiple_of(CACHE_FRAMES) {
            self.reliefs
                .retain(|_, relief| self.frame.wrapping_sub(relief.last_used_frame) < CACHE_FRAMES);
        }
        self.edits.clear();
        for region in dirty_regions.iter().filter(|region| region.reshapes) {
            if region.is_edit {
                self.edits.push(region.area);
            }
            for level in 0..=root_level {
                if self.cached_levels >> level & 1 == 1 {
                    self.invalidate(lattice, region, level);
                }
            }
        }
    }

    /// Drops the reliefs of one quadtree level that `region` touches.
    fn invalidate(&mut self, lattice: &StampLattice, region: &DirtyRegion, level: u8) {
        // A relief takes in the primitives within one cell of its patch.
        let margin = 1.01 * lattice.fine.spacing * f64::from(1 << level);
        let nodes = lattice.squares(region.area.grown(margin), f64::from(PATCH_CELLS << level));
        if nodes.area() > self.reliefs.len() {
            self.reliefs.retain(|node, _| node.level != level || !nodes.contains([node.x, node.z]));
            return;
        }
        let is_affected = |relief: &Relief| region.size >= relief.min_primitive_size;
        for [x, z] in nodes.points() {
            let node = TileKey { level, x, z };
            if self.reliefs.get(&node).is_some_and(is_affected) {
                self.reliefs.remove(&node);
            }
        }
    }

    /// The relief of a node of the lattice's quadtree, from the cache if it is there. It is `None`
    /// if it is not, and `ground` is not loaded.
    pub(super) fn get_or_measure(
        &mut self,
        node: TileKey,
        pixels_per_metre: f32,
        stamps: &dyn PrimitiveSource,
        ground: impl FnOnce() -> Option<UntouchedPatch>,
    ) -> Option<Relief> {
        // Rounding lets a relief last while the camera moves.
        let min_size = round_down_to_power_of_two(MIN_PRIMITIVE_PIXELS / pixels_per_metre);
        if let Some(relief) = self.reliefs.get_mut(&node)
            && relief.min_primitive_size == min_size
        {
            relief.is_just_edited &= relief.last_used_frame == self.frame;
            relief.last_used_frame = self.frame;
            return Some(*relief);
        }
        let relief = self.measure(node, min_size, stamps, &ground()?);
        self.cached_levels |= 1 << node.level;
        self.reliefs.insert(node, relief);
        Some(relief)
    }

    /// Works out the relief of `node` from the primitives of at least `min_size` that reach it.
    fn measure(
        &self,
        node: TileKey,
        min_size: f32,
        stamps: &dyn PrimitiveSource,
        ground: &UntouchedPatch,
    ) -> Relief {
        let lattice = stamps.lattice();
        let cell_size = lattice.fine.spacing * f64::from(1 << node.level);
        let height_step = lattice.fine.step();
        let area = lattice.area(node.samples(PATCH_CELLS)).grown(cell_size);
        let reach = area.bounding_radius();

        let mut bounds = ground.bounds;
        let mut error = 0.0_f32;
        let mut has_holes = false;
        let mut depth_steps = 0_i64;
        stamps.visit(area, min_size, &mut |primitive| {
            if !primitive.reshapes() {
                return;
            }
            let distance = primitive.distance(area.centre());
            if distance > reach {
                return;
            }
            has_holes |= primitive.hole;
            depth_steps += (primitive.depth / height_step).ceil() as i64;
            for level in primitive.level_heights() {
                let steps = (level as f32 / height_step) as i32;
                bounds.low = bounds.low.min(steps - 1);
                bounds.high = bounds.high.max(steps + 1);
            }
            // Well inside a plain shape, the effect is the same all over the patch.
            let is_uniform = distance < -reach - primitive.soft
                && matches!(
                    primitive.shape,
                    PrimitiveShape::Box { .. } | PrimitiveShape::Polygon(_)
                );
            if primitive.has_relief() && !is_uniform {
                let height = primitive.depth + levelling(primitive, area, lattice, ground);
                error = error.max(edge_error(primitive, height, cell_size as f32));
            }
        });
        let max_depth_steps = (stamps.max_depth() / height_step).ceil() as i64;
        bounds.low -= depth_steps.min(max_depth_steps) as i32;

        Relief {
            bounds,
            error,
            has_holes,
            is_just_edited: error > 0.0 && self.edits.iter().any(|edit| edit.overlaps(&area)),
            min_primitive_size: min_size,
            last_used_frame: self.frame,
        }
    }
}

impl UntouchedPatch {
    /// The height in metres at the point of the patch's tile that is nearest to `position`.
    fn height(&self, lattice: &StampLattice, position: DVec2) -> f64 {
        let node = TileKey { level: self.tile_key.level + lattice.refinement, ..self.tile_key };
        let corner = DVec2::from(node.samples(SECTOR_CELLS).first.map(f64::from));
        let from_corner = DVec2::from(lattice.fine.to_samples(position.into())) - corner;
        let in_tile = from_corner / f64::from(1 << node.level);
        let in_tile = in_tile.clamp(DVec2::ZERO, DVec2::splat(SECTOR_CELLS.into()));
        height_in_tile(&self.tile, in_tile) * f64::from(lattice.fine.step())
    }
}

/// Keeps only the exponent of a float that is not negative.
fn round_down_to_power_of_two(value: f32) -> f32 {
    const EXPONENT_BITS: u32 = 0x7f80_0000;
    f32::from_bits(value.to_bits() & EXPONENT_BITS)
}

/// About the most metres by which a primitive's level moves the ground within `patch`, judged at
/// the corners and the middle of the area that they share.
fn levelling(
    primitive: &StampPrimitive,
    patch: Area,
    lattice: &StampLattice,
    ground: &UntouchedPatch,
) -> f32 {
    let Some([start, end]) = primitive.level else { return 0.0 };
    let level = f64::from(start.midpoint(end)) / LEVEL_STEPS_PER_METRE;
    let Area { low, high } = primitive.area.intersection(&patch);
    let places = [low, high, low.with_x(high.x), high.with_x(low.x), low.midpoint(high)];
    let moves = places.into_iter().map(|at| (ground.height(lattice, at) - level).abs());
    moves.fold(MIN_LEVELLING, f64::max) as f32
}

/// About the most metres by which cells of `cell_size` miss a primitive's edge of this `height`.
///
/// A smoothstep of height h and width w strays from chords of length c by about 1.5 h (c / w)².
fn edge_error(primitive: &StampPrimitive, height: f32, cell_size: f32) -> f32 {
    let edge_width = match (&primitive.shape, &primitive.painting) {
        // An image's edges are taken to be two texels wide.
        (PrimitiveShape::Painted { half, .. }, Some(painting)) => {
            4.0 * half.x.abs() / painting.size()[0] as f32
        }
        _ => primitive.soft,
    };
    height * (1.5 * (cell_size / edge_width).powi(2)).min(1.0)
}
