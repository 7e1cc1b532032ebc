//! A vegetation cell: one layer's instances over a square of ground, in chunks that are culled whole.

use std::ops::Range;

use glam::{DVec2, U16Vec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::{Outline, noise};

use crate::instance::POSITION_STEPS;
use crate::{Instance, VegetationLayer};

/// A detail layer's cell has this many chunks along a side, for each variant.
const DETAIL_TILES: u32 = 4;
/// In a byte of height, the bit that says that a designer placed the instance.
const IS_PLACED: u8 = 128;
/// In a byte of height, the code of a chunk's highest ground. That of its lowest is 0.
const MAX_HEIGHT_CODE: u8 = 127;

/// An instance that has yet to go into a [`VegetationCell`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PendingInstance {
    /// Its position in the cell, turn, scale and variant.
    pub instance: Instance,
    /// About the height of the ground beneath it, before any stamp.
    pub height: f32,
    /// The most metres by which `height` is off.
    pub height_error: f32,
    /// Whether someone put it there by hand.
    pub is_placed: bool,
}

/// What designers have placed in a cell and erased from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CellEdits {
    /// The instances that were placed one by one.
    pub placed: Vec<PendingInstance>,
    /// The centre and radius of each disc in which nothing is scattered.
    pub erased: Vec<(DVec2, f32)>,
    /// Each polygon in which nothing is scattered, and the metres around it that are cleared too.
    pub cleared: Vec<(Outline, f32)>,
}

/// Neighbouring instances of a cell, and the box round their feet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InstanceChunk {
    /// Which of the cell's instances the chunk holds.
    pub instances: Range<u32>,
    /// The least and greatest of their positions in the cell.
    corners: [[u16; 2]; 2],
    /// The least and greatest of their heights.
    pub(crate) heights: [f32; 2],
    /// The most metres by which [`VegetationCell::height`] is off.
    pub(crate) height_error: f32,
}

/// The instances of one layer in one square of ground.
///
/// In a detail layer, each chunk has one variant, in an order of which any first part is evenly spread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VegetationCell {
    /// Every instance, chunk by chunk.
    pub instances: Vec<Instance>,
    /// For each instance, seven bits of its height within its chunk's range, and [`IS_PLACED`].
    heights: Vec<u8>,
    /// The chunks, which cover the instances in order.
    pub chunks: Vec<InstanceChunk>,
    /// The scale of the largest instance.
    pub(crate) max_scale: f32,
}

impl InstanceChunk {
    /// The most instances in a chunk, except in a detail layer.
    pub const SIZE: usize = 64;

    /// The least and greatest x and z of the instances, in metres from the corner of a cell that is `cell_metres` wide.
    #[inline]
    pub fn offsets(&self, cell_metres: f32) -> [Vec2; 2] {
        let step = cell_metres / POSITION_STEPS as f32;
        self.corners.map(|corner| Vec2::from(corner.map(f32::from)) * step)
    }

    /// The indices of the chunk's instances among its cell's.
    #[inline]
    pub fn indices(&self) -> Range<usize> {
        self.instances.start as usize..self.instances.end as usize
    }
}

impl VegetationCell {
    /// The bytes that an instance is budgeted, in CPU and GPU memory together.
    pub const INSTANCE_BYTES: u64 = 15;

    /// Sorts instances into chunks. Of more than `max_count` it keeps that many, evenly spread, and
    /// those placed by hand first.
    pub fn new(
        layer: &VegetationLayer,
        mut pending: Vec<PendingInstance>,
        max_count: usize,
    ) -> Self {
        if pending.len() > max_count {
            pending.sort_by_cached_key(|one| (!one.is_placed, thinning_rank(one.instance)));
            pending.truncate(max_count);
        }
        let count = pending.len();
        let groups = if layer.is_detail {
            group_by_tile(&mut pending)
        } else {
            group_along_curve(&mut pending)
        };
        let mut cell = Self {
            instances: Vec::with_capacity(count),
            heights: Vec::with_capacity(count),
            chunks: Vec::with_capacity(groups.len()),
            max_scale: 0.0,
        };
        for group in groups {
            cell.add_chunk(group);
        }
        cell
    }

    /// Appends some instances as one chunk.
    fn add_chunk(&mut self, group: &[PendingInstance]) {
        let mut low_corner = U16Vec2::MAX;
        let mut high_corner = U16Vec2::ZERO;
        let mut lowest = f32::MAX;
        let mut highest = f32::MIN;
        let mut height_error = 0.0_f32;
        for one in group {
            low_corner = low_corner.min(one.instance.place.into());
            high_corner = high_corner.max(one.instance.place.into());
            lowest = lowest.min(one.height);
            highest = highest.max(one.height);
            height_error = height_error.max(one.height_error);
            self.max_scale = self.max_scale.max(one.instance.scale());
        }

        // Quantise the heights, which adds half a step to their error.
        let step = (highest - lowest) / f32::from(MAX_HEIGHT_CODE);
        let encode = |one: &PendingInstance| {
            let code = (((one.height - lowest) / step + 0.5) as u8).min(MAX_HEIGHT_CODE);
            if one.is_placed { code | IS_PLACED } else { code }
        };
        let start = self.instances.len() as u32;
        self.instances.extend(group.iter().map(|one| one.instance));
        self.heights.extend(group.iter().map(encode));
        self.chunks.push(InstanceChunk {
            instances: start..start + group.len() as u32,
            corners: [low_corner.into(), high_corner.into()],
            heights: [lowest, highest],
            height_error: height_error + step / 2.0,
        });
    }

    /// About the height of the ground, before any stamp, beneath the instance at `index`, which is in `chunk`.
    #[inline]
    pub fn height(&self, chunk: &InstanceChunk, index: usize) -> f32 {
        let [lowest, highest] = chunk.heights;
        let code = self.heights[index] & !IS_PLACED;
        noise::mix(lowest, highest, f32::from(code) / f32::from(MAX_HEIGHT_CODE))
    }

    /// Whether a designer placed the instance at `index` by hand.
    pub(crate) fn is_placed(&self, index: usize) -> bool {
        self.heights[index] & IS_PLACED != 0
    }

    /// Unpacks the cell's instances, so that another cell can be made of them.
    pub fn to_pending(&self) -> Vec<PendingInstance> {
        let mut pending = Vec::with_capacity(self.instances.len());
        for chunk in &self.chunks {
            pending.extend(chunk.indices().map(|index| PendingInstance {
                instance: self.instances[index],
                height: self.height(chunk, index),
                height_error: chunk.height_error,
                is_placed: self.is_placed(index),
            }));
        }
        pending
    }

    /// Whether the cell's parts agree with one another and with its layer, as those of an intact file do.
    pub fn is_valid_for(&self, layer: &VegetationLayer) -> bool {
        let mut end = 0;
        for chunk in &self.chunks {
            let is_too_large = !layer.is_detail && chunk.instances.len() > InstanceChunk::SIZE;
            if chunk.instances.start != end || chunk.instances.is_empty() || is_too_large {
                return false;
            }
            end = chunk.instances.end;
        }
        let variant_count = layer.summary.variant_bounds.len();
        end == self.instances.len() as u32
            && self.heights.len() == self.instances.len()
            && self.instances.iter().all(|instance| instance.variant() < variant_count)
    }
}

/// Sorts a detail layer's instances into one group for each tile and variant, in random order within each.
fn group_by_tile(pending: &mut [PendingInstance]) -> Vec<&[PendingInstance]> {
    let group = |one: &PendingInstance| {
        let tile = one.instance.place.map(|at| u32::from(at) * DETAIL_TILES / POSITION_STEPS);
        (tile, one.instance.variant())
    };
    pending.sort_by_cached_key(|one| (group(one), thinning_rank(one.instance)));
    pending.chunk_by(|a, b| group(a) == group(b)).collect()
}

/// Sorts instances along a Hilbert curve, and cuts that into groups of [`InstanceChunk::SIZE`].
fn group_along_curve(pending: &mut [PendingInstance]) -> Vec<&[PendingInstance]> {
    pending.sort_by_cached_key(|one| (hilbert_index(one.instance.place), one.instance.place));
    // A chunk that is seen whole is then one run for each variant.
    for group in pending.chunks_mut(InstanceChunk::SIZE) {
        group.sort_by_key(|one| one.instance.variant());
    }
    pending.chunks(InstanceChunk::SIZE).collect()
}

/// A random number from an instance's position. Those with the highest are the first to be thinned out.
fn thinning_rank(instance: Instance) -> u32 {
    let [x, z] = instance.place;
    noise::hash(7, x.into(), z.into())
}

/// How far along a Hilbert curve a position in a cell is. Unlike a Morton curve, that never leaps.
fn hilbert_index(position: [u16; 2]) -> u32 {
    const LEVELS: u32 = 10;
    let [mut x, mut z] = position.map(|at| u32::from(at) >> (u16::BITS - LEVELS));
    let mut index = 0;
    for bit in (0..LEVELS).rev() {
        let east = x >> bit & 1;
        let south = z >> bit & 1;
        index = index << 2 | (3 * east) ^ south;
        // The curve is reflected within the first quadrant and within the last.
        if south == 0 {
            if east == 1 {
                x = !x;
                z = !z;
            }
            std::mem::swap(&mut x, &mut z);
        }
    }
    index
}
