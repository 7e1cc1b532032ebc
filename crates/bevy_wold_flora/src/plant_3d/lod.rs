//! A 3D plant's meshes at each level of detail (LOD), and the distances at which each shows.

use std::ops::Range;

use bevy::asset::RenderAssetUsages;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::VisibilityRange;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use wold_flora::{Dna, Geometry};

use crate::wind::MAX_SWAY_FACTOR;

/// The distance at which each LOD gives way to the next, in heights of the grown plant.
const LOD_DISTANCES: [f32; 3] = [4.0, 9.0, 22.0];
/// A crossfade between LODs ends this many times as far away as it starts.
const CROSSFADE_RATIO: f32 = 1.1;
/// The distance to which the coarsest LOD shows: in effect, for ever.
const NO_LIMIT: f32 = 1e30;

/// The meshes of one grown plant. `M` is a `Mesh` until they are assets, and then a `Handle<Mesh>`.
pub(super) struct LodChain<M> {
    /// The finest first.
    pub(super) levels: Vec<Lod<M>>,
    /// The least and greatest corner of the finest level, at rest.
    pub(super) bounds: [Vec3; 2],
    /// A box that holds every level in any wind.
    pub(super) culling_box: Aabb,
    /// The height of a grown plant of this DNA, in metres.
    grown_height: f32,
}

/// The meshes of one level of detail. Either is `None` if it would have no triangles.
pub(super) struct Lod<M> {
    pub(super) wood: Option<M>,
    pub(super) foliage: Option<M>,
}

impl LodChain<Mesh> {
    /// Grows an individual and meshes it, with at most `triangles` in the finest level.
    pub(super) fn grow(
        dna: &Dna,
        seed: u32,
        age: f32,
        triangles: usize,
    ) -> wold_flora::Result<Self> {
        let geometries = dna.grow(seed, age)?.levels(triangles);
        let [min, max] = geometries[0].bounds();
        let wind_margin = dna.sway().iter().sum::<f32>() * MAX_SWAY_FACTOR;
        // Coarser levels reach a little farther than the finest.
        let lod_margin = (max - min).max_element() * 0.1;
        let margin = wind_margin + lod_margin;
        let levels = geometries
            .into_iter()
            .map(|level| Lod { wood: to_mesh(level.wood), foliage: to_mesh(level.foliage) });
        Ok(Self {
            levels: levels.collect(),
            bounds: [min, max],
            culling_box: Aabb::from_min_max(min - margin, max + margin),
            grown_height: dna.height,
        })
    }

    /// Adds the meshes to `assets`, and gives the same chain with their handles.
    pub(super) fn into_assets(self, assets: &mut Assets<Mesh>) -> LodChain<Handle<Mesh>> {
        let levels = self.levels.into_iter().map(|level| Lod {
            wood: level.wood.map(|mesh| assets.add(mesh)),
            foliage: level.foliage.map(|mesh| assets.add(mesh)),
        });
        LodChain {
            levels: levels.collect(),
            bounds: self.bounds,
            culling_box: self.culling_box,
            grown_height: self.grown_height,
        }
    }
}

impl<M> LodChain<M> {
    /// The camera distances at which the level of that index fades in and out.
    pub(super) fn visibility_range(&self, level: usize) -> VisibilityRange {
        let start_margin = if level == 0 { 0.0..0.0 } else { self.fade_out(level - 1) };
        VisibilityRange { start_margin, end_margin: self.fade_out(level), use_aabb: false }
    }

    /// The camera distances over which a level crossfades to the next coarser one.
    fn fade_out(&self, level: usize) -> Range<f32> {
        let Some(heights) = LOD_DISTANCES.get(level) else { return NO_LIMIT..NO_LIMIT };
        // Bevy keeps every range that it has ever seen, so heights are rounded to half octaves.
        let octaves = self.grown_height.max(0.5).log2();
        let rounded_height = ((octaves * 2.0).round() / 2.0).exp2();
        let start = heights * rounded_height;
        start..start * CROSSFADE_RATIO
    }
}

/// Bevy's mesh of `geometry`, or `None` if it has no triangles.
fn to_mesh(geometry: Geometry) -> Option<Mesh> {
    if geometry.indices.is_empty() {
        return None;
    }
    let indices = if geometry.fits_u16_indices() {
        Indices::U16(geometry.indices.iter().map(|&index| index as u16).collect())
    } else {
        Indices::U32(geometry.indices)
    };
    // The second set of UVs holds how much a vertex sways with its branch and with its leaf.
    let [uvs, sway_weights] = geometry.uvs;
    let mut mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, geometry.positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, geometry.normals)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_1, sway_weights)
        .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, geometry.colors)
        .with_inserted_indices(indices);
    if !geometry.tangents.is_empty() {
        mesh.insert_attribute(Mesh::ATTRIBUTE_TANGENT, geometry.tangents);
    }
    Some(mesh)
}
