//! What stamps and players have done to a vegetation cell.

use glam::DVec2;
use wold_terrain::Area;
use wold_terrain::primitives::{LEVEL_STEPS_PER_METRE, PrimitiveSource, StampPrimitive};

use crate::{Instance, InstanceChunk, VegetationCell, VegetationLayer};

/// What is levelled is a road or a building's pad if it is no wider than this many metres.
const MAX_PAD_WIDTH: f32 = 48.0;
/// A stamp's material hides plants if it is laid at least this opaque.
const MIN_HIDING_OPACITY: f32 = 0.4;
/// Metres that are added to how far levelling moves the ground, to be safe.
const LEVEL_MARGIN: f32 = 1.0;

/// Which of a cell's instances are removed, and how far stamps have moved the ground beneath the rest.
///
/// None of a detail layer's are removed here, since the GPU reads the stamp masks for those.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CellChanges {
    /// For each chunk, a bit for each instance that is removed. It is empty until one is.
    removed: Vec<u64>,
    /// For each chunk, how far its ground has moved. It is empty until some has.
    ground_shifts: Vec<GroundShift>,
}

/// The most metres by which stamps have moved the ground beneath a chunk.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct GroundShift {
    pub(crate) down: f32,
    pub(crate) up: f32,
}

impl GroundShift {
    /// Grows to allow for a stamp primitive that levels the ground beneath `chunk`.
    fn include_levelling(&mut self, primitive: &StampPrimitive, chunk: &InstanceChunk) {
        let Some(levels) = primitive.level else { return };
        let [lowest, highest] = chunk.heights;
        for steps in levels {
            let level = (f64::from(steps) / LEVEL_STEPS_PER_METRE) as f32;
            self.down = self.down.max(highest - level + LEVEL_MARGIN);
            self.up = self.up.max(level - lowest + LEVEL_MARGIN);
        }
    }
}

impl CellChanges {
    /// Works out afresh each chunk of the cell `at` that `areas` may touch.
    ///
    /// `felled` is the sorted positions in the cell of the instances that players have felled.
    pub fn update(
        &mut self,
        layer: &VegetationLayer,
        (at, cell): ([i32; 2], &VegetationCell),
        areas: &[Area],
        stamps: &dyn PrimitiveSource,
        felled: &[[u16; 2]],
    ) {
        let placed = PlacedCell::new(layer, at, cell);
        for (index, chunk) in cell.chunks.iter().enumerate() {
            let chunk_area = placed.area_of(chunk);
            if !areas.iter().any(|area| chunk_area.overlaps(area)) {
                continue;
            }

            let mut removed = bit_mask(placed.removable(chunk), |instance| {
                !felled.is_empty() && felled.binary_search(&instance.place).is_ok()
            });
            let mut shift = GroundShift::default();
            let mut total_depth = 0.0_f32;
            stamps.visit(chunk_area, 0.0, &mut |primitive| {
                total_depth += primitive.depth;
                shift.include_levelling(primitive, chunk);
                removed |= placed.cleared_by(primitive, chunk, !removed);
            });
            shift.down += total_depth.min(stamps.max_depth());

            set_sparse(&mut self.removed, cell.chunks.len(), index, removed);
            set_sparse(&mut self.ground_shifts, cell.chunks.len(), index, shift);
        }
    }

    /// A bit for each instance that is removed from the chunk with this index.
    #[inline]
    pub fn removed_mask(&self, chunk: usize) -> u64 {
        self.removed.get(chunk).copied().unwrap_or(0)
    }

    /// How far stamps have moved the ground beneath the chunk with this index.
    #[inline]
    pub(crate) fn ground_shift(&self, chunk: usize) -> GroundShift {
        self.ground_shifts.get(chunk).copied().unwrap_or_default()
    }

    /// Whether `self` and `other` remove the same instances.
    pub fn removes_same_as(&self, other: &Self) -> bool {
        let chunk_count = self.removed.len().max(other.removed.len());
        (0..chunk_count).all(|chunk| self.removed_mask(chunk) == other.removed_mask(chunk))
    }

    /// A cell's instances as the GPU gets them, with the removed ones hidden.
    pub fn applied(&self, cell: &VegetationCell) -> Vec<Instance> {
        let mut instances = cell.instances.clone();
        for (chunk, &removed) in cell.chunks.iter().zip(&self.removed) {
            for offset in set_bits(removed) {
                let instance = &mut instances[chunk.indices().start + offset];
                *instance = instance.hidden();
            }
        }
        instances
    }
}

/// A cell, and where it lies in the world.
struct PlacedCell<'a> {
    layer: &'a VegetationLayer,
    at: [i32; 2],
    cell: &'a VegetationCell,
    /// Its north-west corner.
    corner: DVec2,
    /// The metres along its side.
    width: f32,
    /// The radius of its largest instance.
    margin: f64,
}

impl<'a> PlacedCell<'a> {
    fn new(layer: &'a VegetationLayer, at: [i32; 2], cell: &'a VegetationCell) -> Self {
        Self {
            layer,
            at,
            cell,
            corner: layer.area(at).low,
            width: layer.cell_metres() as f32,
            margin: f64::from(layer.summary.radius() * cell.max_scale),
        }
    }

    /// The ground that a chunk's instances may overhang.
    fn area_of(&self, chunk: &InstanceChunk) -> Area {
        let [low, high] = chunk.offsets(self.width).map(|offset| self.corner + offset.as_dvec2());
        Area { low, high }.grown(self.margin)
    }

    /// The instances of a chunk that can be removed: all of them, or none in a detail layer.
    fn removable(&self, chunk: &InstanceChunk) -> &'a [Instance] {
        if self.layer.is_detail { &[] } else { &self.cell.instances[chunk.indices()] }
    }

    /// A bit for each of a chunk's instances that a stamp primitive clears, of those in the mask `standing`.
    fn cleared_by(&self, primitive: &StampPrimitive, chunk: &InstanceChunk, standing: u64) -> u64 {
        let instances = self.removable(chunk);
        let may_clear =
            primitive.level.is_some() || primitive.hole || paves(primitive, self.layer.hidden_by);
        if instances.is_empty() || !may_clear {
            return 0;
        }

        // A test against the primitive's bounding box, with no branches, spares most the exact test.
        let reach = primitive.area.grown(self.margin);
        let [west, north] = self.layer.place_in(self.at, reach.low);
        let [east, south] = self.layer.place_in(self.at, reach.high);
        let near = bit_mask(instances, |instance| {
            let [x, z] = instance.place;
            (x >= west) & (x <= east) & (z >= north) & (z <= south)
        });

        let mut cleared = 0;
        for offset in set_bits(near & standing) {
            let instance = instances[offset];
            let position = self.corner + instance.offset(self.width).as_dvec2();
            let is_placed = self.cell.is_placed(chunk.indices().start + offset);
            if clears(primitive, self.layer, position, instance, is_placed) {
                cleared |= 1 << offset;
            }
        }
        cleared
    }
}

/// Whether a stamp primitive lays a material whose bit is in `hidden_by`.
fn paves(primitive: &StampPrimitive, hidden_by: u32) -> bool {
    let Some((material, opacity)) = primitive.material else { return false };
    hidden_by >> material & 1 == 1 && opacity >= MIN_HIDING_OPACITY
}

/// Whether a stamp primitive removes the instance at `position`, by levelling, paving or a hole.
fn clears(
    primitive: &StampPrimitive,
    layer: &VegetationLayer,
    position: DVec2,
    instance: Instance,
    is_placed: bool,
) -> bool {
    let bounds = &layer.summary.variant_bounds[instance.variant()];
    let foot_radius = bounds.foot_radius * instance.scale();
    let crown_radius = bounds.radius * instance.scale();
    let clearance = if is_placed {
        0.0
    } else {
        (VegetationLayer::CROWN_CLEARANCE * crown_radius).max(foot_radius)
    };
    hides(primitive, layer.hidden_by, position, clearance, foot_radius, is_placed)
}

/// Whether a stamp primitive removes a plant that was placed at `position`, in a layer with this [`hidden_by`](VegetationLayer::hidden_by).
pub fn hides_placed_plant(primitive: &StampPrimitive, hidden_by: u32, position: DVec2) -> bool {
    hides(primitive, hidden_by, position, 0.0, 0.0, true)
}

/// Whether a stamp primitive removes a plant that keeps `clearance` metres from a pad.
#[inline]
fn hides(
    primitive: &StampPrimitive,
    hidden_by: u32,
    position: DVec2,
    clearance: f32,
    foot_radius: f32,
    is_placed: bool,
) -> bool {
    // A designer may well plant on a terrace, but nothing wild is left on one.
    let levels = primitive.level.is_some() && (!is_placed || primitive.thickness <= MAX_PAD_WIDTH);
    if levels && primitive.is_near(position, clearance - primitive.soft) {
        return true;
    }
    if paves(primitive, hidden_by) {
        let (paint_inset, _) = primitive.paint_edge();
        if primitive.is_near(position, clearance.min(2.0 * foot_radius) - paint_inset) {
            return true;
        }
    }
    primitive.hole && primitive.is_near(position, foot_radius)
}

/// A bit for each of a chunk's instances that passes a test.
#[inline]
fn bit_mask(instances: &[Instance], passes: impl Fn(Instance) -> bool) -> u64 {
    instances.iter().rev().fold(0, |mask, &instance| mask << 1 | u64::from(passes(instance)))
}

/// The index of each bit that is set in `mask`, from the lowest.
#[inline]
fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        if mask == 0 {
            return None;
        }
        let lowest = mask.trailing_zeros() as usize;
        mask &= mask - 1;
        Some(lowest)
    })
}

/// Sets one of `count` values, in a list that stays empty while they are all the default.
fn set_sparse<T: Copy + Default + PartialEq>(
    values: &mut Vec<T>,
    count: usize,
    index: usize,
    value: T,
) {
    if value != T::default() || !values.is_empty() {
        values.resize(count, T::default());
        values[index] = value;
    }
}
