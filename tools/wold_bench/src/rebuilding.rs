//! The ordinary way to move a pit: rewrite the heights, and rebuild the meshes that it touches.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect, noise};

use crate::heightfield::{grid_indices, heights, normal};
use crate::stamps::{CENTRE, DEPTH, MOVERS, RADIUS, SPREAD, mover_place};

/// Chunk meshes of just the ground that the pits move over, at the grid's own 1 m and in one colour.
pub(crate) struct Rebuilder {
    untouched: Raster<f32>,
    /// The heights with the pits in them.
    heights: Raster<f32>,
    /// The cells along the side of each chunk.
    cells: i32,
    /// The triangles, which are the same in each chunk.
    indices: Indices,
    meshes: BTreeMap<[i32; 2], Handle<Mesh>>,
    /// The samples that each pit covers now.
    pits: Vec<Rect>,
}

/// The samples within some metres each way of a place.
fn samples_around(at: Vec2, metres: f32) -> Rect {
    Rect {
        first: (at - metres).floor().as_ivec2().into(),
        last: (at + metres).ceil().as_ivec2().into(),
    }
}

/// A chunk's triangles, in 16-bit indices if those are enough.
fn chunk_indices(cells: u32) -> Indices {
    let vertex_count = (cells + 1) * (cells + 1);
    if vertex_count <= 65_536 {
        Indices::U16(grid_indices(cells).map(|index| index as u16).collect())
    } else {
        Indices::U32(grid_indices(cells).collect())
    }
}

impl Rebuilder {
    /// Spawns chunks of `cells` a side in `scene`, with no pits yet.
    pub(crate) fn new(scene: &mut World, world: &BakedWorld, cells: i32) -> Result<Self> {
        let chunks = samples_around(CENTRE, SPREAD).in_blocks_of(cells);
        let samples = Rect {
            first: chunks.first.map(|chunk| chunk * cells),
            last: chunks.last.map(|chunk| (chunk + 1) * cells),
        };
        // The normals at the edge need one more sample.
        let untouched = heights(world, samples.grown(1))?;
        let mut rebuilder = Self {
            heights: untouched.clone(),
            untouched,
            cells,
            indices: chunk_indices(cells as u32),
            meshes: BTreeMap::new(),
            pits: Vec::new(),
        };

        let material: Handle<StandardMaterial> = scene.add_asset(StandardMaterial::default());
        for chunk in chunks.points() {
            let mesh = scene.add_asset(rebuilder.build_mesh(chunk));
            scene.spawn((Mesh3d(mesh.clone()), MeshMaterial3d(material.clone())));
            rebuilder.meshes.insert(chunk, mesh);
        }
        Ok(rebuilder)
    }

    /// Moves the pits to where they are in a frame.
    pub(crate) fn move_pits(&mut self, scene: &mut World, frame: usize) {
        // Fill the old pits.
        let old_pits = std::mem::take(&mut self.pits);
        for &pit in &old_pits {
            self.heights.paste(&self.untouched.reframed(pit));
        }

        // Dig the new ones.
        for number in 0..MOVERS {
            let middle = mover_place(number, frame);
            let pit = samples_around(middle, RADIUS);
            self.pits.push(pit);
            for [x, z] in pit.points() {
                let distance = middle.distance(vec2(x as f32, z as f32));
                self.heights[[x, z]] -= DEPTH * noise::smoothstep(RADIUS, 0.75 * RADIUS, distance);
            }
        }

        // Rebuild each chunk that either has touched.
        let all_pits = old_pits.iter().chain(&self.pits);
        let touched: BTreeSet<[i32; 2]> =
            all_pits.flat_map(|pit| pit.in_blocks_of(self.cells).points()).collect();
        for chunk in touched {
            let mut meshes = scene.resource_mut::<Assets<Mesh>>();
            meshes.insert(&self.meshes[&chunk], self.build_mesh(chunk)).ok();
        }
    }

    fn build_mesh(&self, chunk: [i32; 2]) -> Mesh {
        let heights = &self.heights;
        let side = self.cells as usize + 1;
        let samples = Rect::sized(chunk.map(|index| index * self.cells), side, side);
        let positions = Raster::from_fn(samples, |[x, z]| [x as f32, heights[[x, z]], z as f32]);
        let normals = Raster::from_fn(samples, |at| normal(heights, at, 1.0).to_array());
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.into_values())
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals.into_values())
            .with_inserted_indices(self.indices.clone())
    }
}
