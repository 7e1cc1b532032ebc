//! The index lists that join a patch's vertices into triangles.

use std::ops::Range;

use bevy::render::render_resource::{Buffer, BufferInitDescriptor, BufferUsages};
use bevy::render::renderer::RenderDevice;
use wold_terrain::stitched_indices;

/// One of the ways in which a patch's vertices are joined into triangles.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Triangulation {
    /// Only every 2-to-this-power'th inner vertex is used. It is at most [`Self::MAX_THINNING`].
    pub(super) thinning: u8,
    /// A bit each for a coarser neighbour to the west, east, north and south, which that edge is stitched to.
    pub(super) coarser_neighbours: u8,
}

impl Triangulation {
    pub(super) const MAX_THINNING: u8 = 3;
}

/// One index buffer that holds every [`Triangulation`] of a patch.
pub(super) struct PatchIndices {
    pub(super) buffer: Buffer,
    /// By thinning, and then by the set of coarser neighbours.
    ranges: Vec<[Range<u32>; 16]>,
}

impl PatchIndices {
    pub(super) fn new(device: &RenderDevice) -> Self {
        let mut indices: Vec<u16> = Vec::new();
        let mut ranges = Vec::new();
        for thinning in 0..=Triangulation::MAX_THINNING {
            ranges.push(std::array::from_fn(|coarser_neighbours| {
                let start = indices.len() as u32;
                indices.extend(stitched_indices(coarser_neighbours as u8, thinning));
                start..indices.len() as u32
            }));
        }
        let buffer = device.create_buffer_with_data(&BufferInitDescriptor {
            label: Some("wold patch indices"),
            contents: bytemuck::cast_slice(&indices),
            usage: BufferUsages::INDEX,
        });
        Self { buffer, ranges }
    }

    /// The part of the buffer that holds a triangulation.
    pub(super) fn range(&self, triangulation: Triangulation) -> Range<u32> {
        let by_neighbours = &self.ranges[usize::from(triangulation.thinning)];
        by_neighbours[usize::from(triangulation.coarser_neighbours)].clone()
    }
}
