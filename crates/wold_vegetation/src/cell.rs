//! One layer's instances over a square of ground, in chunks that are culled whole.

use std::ops::Range;

use glam::{DVec2, Vec2};
use serde::{Deserialize, Serialize};
use wold_core::noise;

use crate::{Instance, Layer};

/// A detail's plot has this many chunks along a side, for each variant.
const DETAIL_TILES: u32 = 4;
/// In a byte of height, the bit that says that a designer placed the instance.
const IS_PLACED: u8 = 128;

/// An instance that has yet to go into a [`Plot`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sprout {
    /// What it is.
    pub instance: Instance,
    /// About where the untouched ground is.
    pub height: f32,
    /// The most metres by which that is off.
    pub slack: f32,
    /// Whether someone put it there by hand.
    pub is_placed: bool,
}

/// What designers have done to a plot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edits {
    /// Single instances.
    pub placed: Vec<Sprout>,
    /// The centre and radius of each disc in which nothing is scattered.
    pub erased: Vec<(DVec2, f32)>,
}

/// Neighbouring instances.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunk {
    /// Indices into the plot's.
    pub instances: Range<u32>,
    /// The least and greatest of their places.
    places: [[u16; 2]; 2],
    /// The least and greatest of their heights.
    pub(crate) heights: [f32; 2],
    /// The most metres by which [`Plot::height`] is off.
    pub(crate) slack: f32,
}

/// The instances of a layer in one square.
///
/// A detail's chunk has one variant, in an order of which any first part is evenly spread.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Plot {
    /// Chunk by chunk.
    pub instances: Vec<Instance>,
    /// For each, seven bits of its height within its chunk's.
    heights: Vec<u8>,
    /// They cover the instances.
    pub chunks: Vec<Chunk>,
    /// The scale of the largest.
    pub(crate) largest: f32,
}

fn rank(instance: &Instance) -> u32 {
    noise::hash(7, instance.place[0].into(), instance.place[1].into())
}

/// How far along a Hilbert curve a place is. Unlike a Z curve, that never leaps.
fn along_curve([x, z]: [u16; 2]) -> u32 {
    let (mut x, mut z, mut along) = (u32::from(x >> 6), u32::from(z >> 6), 0);
    for bit in (0..10).rev() {
        let (east, south) = (x >> bit & 1, z >> bit & 1);
        along = along << 2 | (3 * east) ^ south;
        if south == 0 {
            (x, z) = if east == 1 { (!z, !x) } else { (z, x) };
        }
    }
    along
}

impl Chunk {
    /// The most instances in one, but for a detail's.
    pub const SIZE: usize = 64;

    /// The least and greatest x and z, in metres from the corner of a plot that is `metres` wide.
    #[inline]
    pub fn offsets(&self, metres: f32) -> [Vec2; 2] {
        self.places.map(|place| Vec2::from(place.map(f32::from)) * (metres / 65_536.0))
    }

    /// The indices of its instances.
    #[inline]
    pub fn indices(&self) -> Range<usize> {
        self.instances.start as usize..self.instances.end as usize
    }
}

impl Plot {
    /// The bytes that an instance is budgeted, in main and graphics memory together.
    pub const INSTANCE_BYTES: u64 = 15;

    /// Of more than `most` sprouts it keeps that many, evenly spread, and those placed by hand first.
    pub fn new(layer: &Layer, mut sprouts: Vec<Sprout>, most: usize) -> Self {
        if sprouts.len() > most {
            sprouts.sort_by_cached_key(|sprout| (!sprout.is_placed, rank(&sprout.instance)));
            sprouts.truncate(most);
        }
        let tile = |sprout: &Sprout| {
            (
                sprout.instance.place.map(|at| (u32::from(at) * DETAIL_TILES) >> 16),
                sprout.instance.variant(),
            )
        };
        let groups: Vec<&[Sprout]> = if layer.is_detail {
            sprouts.sort_by_cached_key(|sprout| (tile(sprout), rank(&sprout.instance)));
            sprouts.chunk_by(|a, b| tile(a) == tile(b)).collect()
        } else {
            sprouts.sort_by_cached_key(|sprout| {
                (along_curve(sprout.instance.place), sprout.instance.place)
            });
            // A chunk that is seen whole is then one run for each variant.
            sprouts
                .chunks_mut(Chunk::SIZE)
                .for_each(|chunk| chunk.sort_by_key(|sprout| sprout.instance.variant()));
            sprouts.chunks(Chunk::SIZE).collect()
        };
        let count = groups.iter().map(|group| group.len()).sum();
        let mut plot = Self {
            instances: Vec::with_capacity(count),
            heights: Vec::with_capacity(count),
            chunks: Vec::with_capacity(groups.len()),
            largest: 0.0,
        };
        groups.into_iter().for_each(|group| plot.add(group));
        plot
    }

    fn add(&mut self, group: &[Sprout]) {
        let start = self.instances.len() as u32;
        let mut chunk = Chunk {
            instances: start..start + group.len() as u32,
            places: [[u16::MAX; 2], [0; 2]],
            heights: [f32::MAX, f32::MIN],
            slack: 0.0,
        };
        for Sprout { instance, height, slack, .. } in group {
            chunk.places = [
                [0, 1].map(|axis| chunk.places[0][axis].min(instance.place[axis])),
                [0, 1].map(|axis| chunk.places[1][axis].max(instance.place[axis])),
            ];
            chunk.heights = [chunk.heights[0].min(*height), chunk.heights[1].max(*height)];
            chunk.slack = chunk.slack.max(*slack);
            self.largest = self.largest.max(instance.scale());
        }
        let step = (chunk.heights[1] - chunk.heights[0]) / 127.0;
        chunk.slack += step / 2.0;
        self.instances.extend(group.iter().map(|sprout| sprout.instance));
        self.heights.extend(group.iter().map(|sprout| {
            (((sprout.height - chunk.heights[0]) / step + 0.5) as u8).min(127)
                | (IS_PLACED * u8::from(sprout.is_placed))
        }));
        self.chunks.push(chunk);
    }

    /// About the untouched ground's height beneath one of a chunk's instances.
    #[inline]
    pub fn height(&self, chunk: &Chunk, index: usize) -> f32 {
        noise::mix(
            chunk.heights[0],
            chunk.heights[1],
            f32::from(self.heights[index] & !IS_PLACED) / 127.0,
        )
    }

    pub(crate) fn is_placed(&self, index: usize) -> bool {
        self.heights[index] & IS_PLACED != 0
    }

    /// What it was made of.
    pub fn sprouts(&self) -> Vec<Sprout> {
        let each = self.chunks.iter().flat_map(|chunk| {
            chunk.indices().map(move |index| Sprout {
                instance: self.instances[index],
                height: self.height(chunk, index),
                slack: chunk.slack,
                is_placed: self.is_placed(index),
            })
        });
        each.collect()
    }

    /// Whether its parts agree with one another and with its layer, as those of a sound file do.
    pub fn fits(&self, layer: &Layer) -> bool {
        let ends = self.chunks.iter().try_fold(0, |end, chunk| {
            (chunk.instances.start == end && chunk.instances.end > end)
                .then_some(chunk.instances.end)
        });
        ends == Some(self.instances.len() as u32)
            && (layer.is_detail
                || self.chunks.iter().all(|chunk| chunk.instances.len() <= Chunk::SIZE))
            && self.heights.len() == self.instances.len()
            && self.instances.iter().all(|instance| instance.variant() < layer.summary.shapes.len())
    }
}
