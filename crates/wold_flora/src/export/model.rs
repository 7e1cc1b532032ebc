//! Plants as `.glb` files.

use std::path::Path;

use glam::Vec3;
use wold_core::{Error, Result};
use wold_mesh::tools::{EncodedImage, Scene, write_glb_of_alternatives};
use wold_mesh::{Alpha, Geometry, Material, MeshPrimitive, Node, TextureMap, TextureSlot};

use super::Export;
use crate::color::srgb_to_linear;
use crate::{Dna, FlatMesh, PlantMesh, Space};

/// The most triangles in the finest level of one plant.
const MAX_TRIANGLES: usize = 2_000_000;

/// The distance between plants in a row, as a share of their height.
const ROW_SPACING: f32 = 1.6;
/// The depth of a 2D plant, from its first vertex to its last, as a share of its height.
const FLAT_DEPTH: f32 = 0.02;

/// The bytes of a `.glb`. Each level of detail is a scene, in which the plants stand in a row.
pub(super) fn glb(export: &Export, species: &Dna, file: &Path) -> Result<Vec<u8>> {
    let mut scene = match export.space {
        Space::Flat => unlit_scene(),
        Space::Solid => textured_scene(species),
    };
    // With several plants, each level has a root node that holds them all.
    let mut level_roots = Vec::new();
    for (index, (dna, seed)) in export.individuals(species).enumerate() {
        let levels = match export.space {
            Space::Flat => vec![vec![flat_geometry(&dna.grow_flat(seed, export.age)?, &dna)]],
            Space::Solid => solid_levels(export, &dna, seed, file)?,
        };
        for (level, geometries) in levels.into_iter().enumerate() {
            let parts = add_geometries(&mut scene, geometries);
            let nodes = &mut scene.model.nodes;
            if export.count <= 1 {
                nodes.push(Node { parts, ..Node::new(format!("plant_LOD{level}")) });
                continue;
            }
            if index == 0 {
                level_roots.push(nodes.len());
                nodes.push(Node::new(format!("LOD{level}")));
            }
            let mut node = Node::new(format!("plant{index}_LOD{level}"));
            node.parts = parts;
            node.parent = Some(level_roots[level]);
            node.transform.2 = Vec3::X * index as f32 * species.height * ROW_SPACING;
            nodes.push(node);
        }
    }
    Ok(write_glb_of_alternatives(&scene))
}

/// Adds those geometries that are not empty. The part of each uses the material with that geometry's index.
fn add_geometries(scene: &mut Scene, geometries: Vec<Geometry>) -> Vec<MeshPrimitive> {
    let mut parts = Vec::new();
    for (material, geometry) in geometries.into_iter().enumerate() {
        if !geometry.indices.is_empty() {
            parts.push(MeshPrimitive { geometry: scene.geometries.len(), material });
            scene.geometries.push(geometry);
        }
    }
    parts
}

/// The wood and the foliage of each level of detail of a 3D plant. A refusal names `file`.
fn solid_levels(export: &Export, dna: &Dna, seed: u32, file: &Path) -> Result<Vec<Vec<Geometry>>> {
    let plant = dna.grow(seed, export.age)?;
    let triangles = plant.triangle_count(export.triangles);
    if triangles > MAX_TRIANGLES {
        let cause =
            format!("this plant has {triangles} triangles, and the limit is {MAX_TRIANGLES}");
        return Err(Error::new(file, cause, "ask for fewer with --triangles"));
    }
    let levels = plant.levels(export.triangles).into_iter();
    Ok(levels.map(|PlantMesh { wood, foliage }| vec![wood, foliage]).collect())
}

/// A scene with only the materials and textures of a 3D plant: the bark, and then the foliage.
fn textured_scene(species: &Dna) -> Scene {
    let textures = species.textures();
    let images = [
        ("bark", textures.bark),
        ("bark_normals", textures.bark_normals),
        ("foliage", textures.foliage),
    ];
    let matte = Material { metallic: 0.0, roughness: 0.9, ..Material::default() };
    let bark = Material {
        maps: vec![
            TextureMap::new(TextureSlot::BaseColor, 0),
            TextureMap::new(TextureSlot::Normal, 1),
        ],
        ..matte.clone()
    };
    let foliage = Material {
        maps: vec![TextureMap::new(TextureSlot::BaseColor, 2)],
        alpha: Alpha::Mask(0.5),
        is_double_sided: true,
        ..matte
    };
    Scene {
        images: images
            .map(|(name, bitmap)| EncodedImage {
                uri: None,
                name: name.into(),
                bytes: bitmap.to_png(),
            })
            .into(),
        materials: vec![("bark".into(), bark), ("foliage".into(), foliage)],
        ..Scene::default()
    }
}

/// A scene with only the material of a 2D plant.
fn unlit_scene() -> Scene {
    let material =
        Material { metallic: 0.0, is_unlit: true, is_double_sided: true, ..Material::default() };
    Scene { materials: vec![("plant".into(), material)], ..Scene::default() }
}

/// A 2D plant in the plane of x and y, with its distances and wind weights as texture coordinates.
fn flat_geometry(mesh: &FlatMesh, dna: &Dna) -> Geometry {
    let count = mesh.positions.len();
    let [_, branch_sway, leaf_sway] = dna.sway();
    // Later vertices stand a little nearer, so that a depth test keeps their order.
    let position = |vertex: usize| {
        let [x, y] = mesh.positions[vertex];
        [x, y, vertex as f32 / count as f32 * dna.height * FLAT_DEPTH]
    };
    let color = |vertex: usize| {
        let srgb = mesh.color(vertex).to_array().map(|value| value as u8);
        srgb_to_linear(srgb).extend(1.0).to_array()
    };
    let distances = mesh.distances.iter().map(|&distance| [distance, 0.0]);
    let wind_weights = mesh
        .sways
        .iter()
        .map(|[_, branch, leaf]| [(branch / branch_sway).min(1.0), (leaf / leaf_sway).min(1.0)]);
    Geometry {
        indices: mesh.indices.clone(),
        positions: (0..count).map(position).collect(),
        normals: vec![[0.0, 0.0, 1.0]; count],
        uvs: [distances.collect(), wind_weights.collect()],
        colors: (0..count).map(color).collect(),
        ..Geometry::default()
    }
}
