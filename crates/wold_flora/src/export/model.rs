//! Plants as `.glb` files.

use std::path::Path;

use glam::Vec3;
use wold_core::{Error, Result};
use wold_mesh::tools::{Picture, Scene, write_glb_of_alternatives};
use wold_mesh::{Alpha, Geometry, Map, Material, Node, Part, Slot};

use super::Export;
use crate::color::linear;
use crate::{Dna, FlatMesh, PlantMesh, Space};

/// The most triangles in the finest level of one plant.
const MAX_TRIANGLES: usize = 2_000_000;

/// Each level of detail is a scene, in which the plants stand in a row.
pub(super) fn glb(export: &Export, species: &Dna, file: &Path) -> Result<Vec<u8>> {
    let mut scene = if export.space == Space::Flat { unlit() } else { textured(species) };
    let mut roots = Vec::new();
    for (index, (dna, seed)) in export.individuals(species).enumerate() {
        let levels: Vec<Vec<Geometry>> = match export.space {
            Space::Flat => vec![vec![flat(&dna.grow_flat(seed, export.age)?, &dna)]],
            Space::Solid => solid_levels(export, &dna, seed, file)?,
        };
        for (level, geometries) in levels.into_iter().enumerate() {
            let name = if export.count > 1 {
                format!("plant{index}_LOD{level}")
            } else {
                format!("plant_LOD{level}")
            };
            let mut node = Node::new(name);
            for (material, geometry) in geometries
                .into_iter()
                .enumerate()
                .filter(|(_, geometry)| !geometry.indices.is_empty())
            {
                node.parts.push(Part { geometry: scene.geometries.len(), material });
                scene.geometries.push(geometry);
            }
            if export.count > 1 {
                if index == 0 {
                    roots.push(scene.model.nodes.len());
                    scene.model.nodes.push(Node::new(format!("LOD{level}")));
                }
                (node.parent, node.transform.2) =
                    (Some(roots[level]), Vec3::X * index as f32 * species.height * 1.6);
            }
            scene.model.nodes.push(node);
        }
    }
    Ok(write_glb_of_alternatives(&scene))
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

fn textured(species: &Dna) -> Scene {
    let textures = species.textures();
    let images = [
        ("bark", textures.bark),
        ("bark_normals", textures.bark_normals),
        ("foliage", textures.foliage),
    ];
    let matte = Material { metallic: 0.0, roughness: 0.9, ..Material::default() };
    let bark = Material {
        maps: vec![Map::new(Slot::BaseColor, 0), Map::new(Slot::Normal, 1)],
        ..matte.clone()
    };
    let foliage = Material {
        maps: vec![Map::new(Slot::BaseColor, 2)],
        alpha: Alpha::Mask(0.5),
        is_double_sided: true,
        ..matte
    };
    Scene {
        images: images
            .map(|(name, bitmap)| Picture { uri: None, name: name.into(), bytes: bitmap.to_png() })
            .into(),
        materials: vec![("bark".into(), bark), ("foliage".into(), foliage)],
        ..Scene::default()
    }
}

fn unlit() -> Scene {
    let material =
        Material { metallic: 0.0, is_unlit: true, is_double_sided: true, ..Material::default() };
    Scene { materials: vec![("plant".into(), material)], ..Scene::default() }
}

/// Later vertices stand a little nearer, so that a depth test keeps their order.
fn flat(mesh: &FlatMesh, dna: &Dna) -> Geometry {
    let ([_, branch, leaf], count) = (dna.sway(), mesh.positions.len());
    Geometry {
        indices: mesh.indices.clone(),
        positions: mesh
            .positions
            .iter()
            .enumerate()
            .map(|(index, &[x, y])| [x, y, index as f32 / count as f32 * dna.height * 0.02])
            .collect(),
        normals: vec![[0.0, 0.0, 1.0]; count],
        uvs: [
            mesh.distances.iter().map(|&distance| [distance, 0.0]).collect(),
            mesh.sways
                .iter()
                .map(|sway| [(sway[1] / branch).min(1.0), (sway[2] / leaf).min(1.0)])
                .collect(),
        ],
        colors: (0..count)
            .map(|vertex| {
                linear(mesh.color(vertex).to_array().map(|value| value as u8)).extend(1.0).into()
            })
            .collect(),
        ..Geometry::default()
    }
}
