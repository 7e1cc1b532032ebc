//! The ordinary way to move a pit: rewrite the heights, and rebuild the meshes that it touches.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Raster, Rect, noise};

use crate::stamps::{CENTRE, DEPTH, MOVERS, RADIUS, SPREAD, mover};

/// It has only the ground that the stamps move over, at the grid's own 1 m, in one colour.
pub(crate) struct Rebuilder {
    untouched: Raster<f32>,
    heights: Raster<f32>,
    /// Along the side of each mesh.
    cells: i32,
    indices: Indices,
    meshes: BTreeMap<[i32; 2], Handle<Mesh>>,
    dug: Vec<Rect>,
}

fn around(at: Vec2, metres: f32) -> Rect {
    Rect {
        first: (at - metres).floor().as_ivec2().into(),
        last: (at + metres).ceil().as_ivec2().into(),
    }
}

impl Rebuilder {
    pub(crate) fn new(scene: &mut World, world: &BakedWorld, cells: i32) -> Result<Self> {
        let chunks = around(CENTRE, SPREAD).in_blocks_of(cells);
        let untouched = crate::contest::heights(
            world,
            Rect {
                first: chunks.first.map(|v| v * cells),
                last: chunks.last.map(|v| (v + 1) * cells),
            }
            .grown(1),
        )?;
        let side = cells as u32 + 1;
        let corners = (0..side - 1).flat_map(|z| (0..side - 1).map(move |x| z * side + x));
        let indices =
            corners.flat_map(|at| [at, at + side, at + 1, at + 1, at + side, at + side + 1]);
        let indices = if side * side <= 65_536 {
            Indices::U16(indices.map(|index| index as u16).collect())
        } else {
            Indices::U32(indices.collect())
        };
        let mut all = Self {
            heights: untouched.clone(),
            untouched,
            cells,
            indices,
            meshes: BTreeMap::new(),
            dug: Vec::new(),
        };
        let material: Handle<StandardMaterial> = scene.add_asset(StandardMaterial::default());
        for chunk in chunks.points() {
            let mesh = scene.add_asset(all.mesh(chunk));
            scene.spawn((Mesh3d(mesh.clone()), MeshMaterial3d(material.clone())));
            all.meshes.insert(chunk, mesh);
        }
        Ok(all)
    }

    fn mesh(&self, chunk: [i32; 2]) -> Mesh {
        let (side, heights) = (self.cells as usize + 1, &self.heights);
        let samples = Rect::sized(chunk.map(|v| v * self.cells), side, side);
        let positions = Raster::from_fn(samples, |[x, z]| [x as f32, heights[[x, z]], z as f32]);
        let normals = Raster::from_fn(samples, |[x, z]| {
            vec3(
                heights[[x - 1, z]] - heights[[x + 1, z]],
                2.0,
                heights[[x, z - 1]] - heights[[x, z + 1]],
            )
            .normalize()
            .to_array()
        });
        Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions.into_values())
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals.into_values())
            .with_inserted_indices(self.indices.clone())
    }

    pub(crate) fn step(&mut self, scene: &mut World, frame: usize) {
        let filled = std::mem::take(&mut self.dug);
        filled.iter().for_each(|&rect| self.heights.paste(&self.untouched.reframed(rect)));
        for at in (0..MOVERS).map(|number| mover(number, frame)) {
            self.dug.push(around(at, RADIUS));
            for [x, z] in around(at, RADIUS).points() {
                self.heights[[x, z]] -= DEPTH
                    * noise::smoothstep(
                        RADIUS,
                        0.75 * RADIUS,
                        at.distance(vec2(x as f32, z as f32)),
                    );
            }
        }
        let touched: BTreeSet<[i32; 2]> = filled
            .iter()
            .chain(&self.dug)
            .flat_map(|rect| rect.in_blocks_of(self.cells).points())
            .collect();
        for chunk in touched {
            scene
                .resource_mut::<Assets<Mesh>>()
                .insert(&self.meshes[&chunk], self.mesh(chunk))
                .ok();
        }
    }
}
