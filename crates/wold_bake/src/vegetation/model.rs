//! Gives a user's glTF plant all that a grown one has: wind weights, levels of detail and one set of textures.

use std::path::Path;

use glam::{Affine2, Mat3, Mat4, Vec3, Vec3Swizzles};
use wold_core::noise::smoothstep;
use wold_core::{Error, Result};
use wold_mesh::tools::{
    GltfFile, Scene, authored_levels, levels_of_detail, solids, thinned_leaves,
};
use wold_mesh::{Alpha, Collision, Geometry, Material, Solid, TextureSlot, Topology};
use wold_source::Vegetation;
use wold_vegetation::species::{
    LEVEL_SHARES, MAX_LEVELS, SpeciesMesh, SpeciesMeshes, SpeciesTexture,
};

use super::model_textures::convert_materials;
use super::species::model_scale;

const MAX_TRIANGLES: usize = 500_000;
/// As shares of its height, how far a gale moves a plant's top, a branch and a leaf.
const SWAY: Vec3 = Vec3::new(0.04, 0.018, 0.008);
/// A level of detail will do if it has up to this many times the triangles that are wanted.
const TRIANGLE_SLACK: f32 = 1.3;
/// The set of texture coordinates that holds the wind weights of branches and leaves.
const WIND_UVS: usize = 1;

/// Geometry in the model's space, with one material.
struct Primitive<'a> {
    geometry: Geometry,
    material: &'a Material,
    /// The material's index in the scene.
    material_index: usize,
}

/// The box around a plant and its foot.
#[derive(Clone, Copy)]
struct Bounds {
    low: Vec3,
    high: Vec3,
}

impl Bounds {
    fn around(primitives: &[Primitive]) -> Self {
        let mut bounds = Self { low: Vec3::ZERO, high: Vec3::ZERO };
        for primitive in primitives {
            let [low, high] = primitive.geometry.bounds();
            bounds.low = bounds.low.min(low);
            bounds.high = bounds.high.max(high);
        }
        bounds
    }

    /// How far the box reaches from the trunk along x or z. It is never 0.
    fn radius(&self) -> f32 {
        self.low.xz().abs().max(self.high.xz().abs()).max_element().max(1e-6)
    }

    /// How far the box reaches above the foot. It is never 0.
    fn height(&self) -> f32 {
        self.high.y.max(1e-6)
    }
}

/// Whether a material is that of leaf cards.
pub(super) fn is_leaf(material: &Material) -> bool {
    material.alpha != Alpha::Opaque
}

/// Reads the model `file` as a species of one variant, with its textures. `root` is the world's folder.
pub(super) fn read(
    file: &Path,
    root: &Path,
    layer: &Vegetation,
) -> Result<(SpeciesMeshes, Vec<SpeciesTexture>)> {
    let scene = GltfFile::open(file, root)?.read()?;
    let mut levels = primitives_by_level(&scene);
    check_levels(&levels, file, layer)?;
    let bounds = Bounds::around(&levels[0]);
    let has_leaves = levels[0].iter().any(|primitive| is_leaf(primitive.material));

    for Primitive { geometry, material, .. } in levels.iter_mut().flatten() {
        if !layer.wind_weights {
            generate_wind_weights(geometry, is_leaf(material), bounds);
        }
        if is_leaf(material) {
            bend_normals_outwards(geometry, bounds);
        }
    }
    let grown_triangles =
        SpeciesMeshes::triangle_budget(bounds.high.y * model_scale(layer), layer.detail);
    add_coarser_levels(&mut levels, grown_triangles);

    let (textures, materials) = convert_materials(&scene, file)?;
    let mut meshes = Vec::new();
    for level in &levels {
        let mut mesh = SpeciesMesh::default();
        for primitive in level {
            mesh.add(&primitive.geometry, materials[primitive.material_index]);
        }
        meshes.push(mesh);
    }

    // What has no leaves and is wider than it is tall is a rock or a log.
    let lies_flat = !has_leaves && bounds.high.y < (bounds.high - bounds.low).xz().max_element();
    let stands_still = lies_flat && layer.sway.is_none() && !layer.wind_weights;
    let sway = if stands_still { Vec3::ZERO } else { SWAY * bounds.high.y };
    Ok((
        SpeciesMeshes {
            lies_flat,
            collider_points: collider_points(&scene),
            ..SpeciesMeshes::with_default_distances(vec![meshes], sway, layer.detail)
        },
        textures,
    ))
}

/// Refuses a model with no triangles or too many, or without the wind weights that its layer asks for.
fn check_levels(levels: &[Vec<Primitive>], file: &Path, layer: &Vegetation) -> Result<()> {
    let count = levels.first().map_or(0, |finest| triangle_count(finest));
    if !(1..=MAX_TRIANGLES).contains(&count) {
        let cause =
            format!("the plant has {count} triangles, which is not from 1 to {MAX_TRIANGLES}");
        return Err(Error::new(file, cause, "export it again"));
    }
    let lacks_weights = |primitive: &Primitive| primitive.geometry.uvs[WIND_UVS].is_empty();
    if layer.wind_weights && levels.iter().flatten().any(lacks_weights) {
        return Err(Error::new(
            file,
            "a mesh has no second texture coordinates, from which `wind_weights` reads",
            "export them, or leave `wind_weights` out",
        ));
    }
    Ok(())
}

fn triangle_count(primitives: &[Primitive]) -> usize {
    primitives.iter().map(|primitive| primitive.geometry.indices.len() / 3).sum()
}

/// The triangles of each level of detail that the model has, the finest first.
fn primitives_by_level(scene: &Scene) -> Vec<Vec<Primitive<'_>>> {
    let coarsest = authored_levels(&scene.model).into_iter().flatten().max().unwrap_or(0);
    let mut levels = Vec::new();
    for level in (0..=coarsest).take(MAX_LEVELS) {
        let mut primitives = Vec::new();
        for (model_from_mesh, part) in scene.primitives_at_rest(level) {
            let geometry = &scene.geometries[part.geometry];
            if geometry.topology != Topology::Triangles {
                continue;
            }
            let (_, material) = &scene.materials[part.material];
            primitives.push(Primitive {
                geometry: in_model_space(geometry, model_from_mesh, material),
                material,
                material_index: part.material,
            });
        }
        if !primitives.is_empty() {
            levels.push(primitives);
        }
    }
    levels
}

/// The corners of a model's authored colliders. A plant has one convex collider, which wraps them all.
fn collider_points(scene: &Scene) -> Vec<Vec3> {
    let points_of = |solid: Solid| match solid {
        Solid::Hull(points) | Solid::Mesh { positions: points, .. } => points,
        _ => Vec::new(),
    };
    solids(scene, Collision::Authored).into_iter().flat_map(points_of).collect()
}

/// Applies a node's transform to geometry, and its material's to the texture coordinates of its colour.
fn in_model_space(geometry: &Geometry, model_from_node: Mat4, material: &Material) -> Geometry {
    let normal_matrix = Mat3::from_mat4(model_from_node).inverse().transpose();
    let uv_transform = Affine2::from_cols_array(&material.uv_transform);
    let [first_uvs, second_uvs] = &geometry.uvs;
    let uses_second = material.map(TextureSlot::BaseColor).is_some_and(|map| map.uses_second_uv);
    let color_uvs = if uses_second && !second_uvs.is_empty() { second_uvs } else { first_uvs };

    let position = |&at: &[f32; 3]| model_from_node.transform_point3(at.into()).into();
    let normal =
        |&normal: &[f32; 3]| (normal_matrix * Vec3::from(normal)).normalize_or(Vec3::Y).into();
    let uv = |&uv: &[f32; 2]| uv_transform.transform_point2(uv.into()).into();
    let mut placed = Geometry {
        indices: geometry.indices.clone(),
        positions: geometry.positions.iter().map(position).collect(),
        normals: geometry.normals.iter().map(normal).collect(),
        uvs: [color_uvs.iter().map(uv).collect(), second_uvs.clone()],
        colors: geometry.colors.clone(),
        ..Geometry::default()
    };
    if model_from_node.as_dmat4().determinant() < 0.0 {
        placed.reverse_winding();
    }
    placed
}

/// Has branches sway more the farther they reach from the trunk, and only leaves flutter. Nothing moves at the foot.
fn generate_wind_weights(geometry: &mut Geometry, is_leaf: bool, bounds: Bounds) {
    let weights = geometry.positions.iter().map(|&position| {
        let position = Vec3::from(position);
        let off_ground = smoothstep(0.0, 0.25 * bounds.height(), position.y);
        let branch = smoothstep(0.1, 1.0, position.xz().length() / bounds.radius());
        [branch * off_ground, f32::from(is_leaf) * off_ground]
    });
    geometry.uvs[WIND_UVS] = weights.collect();
}

/// Has leaf cards take the light as the crown does, since their own normals would make them flicker as they turn.
fn bend_normals_outwards(geometry: &mut Geometry, bounds: Bounds) {
    let centre = Vec3::Y * 0.4 * bounds.high.y;
    let extent = Vec3::new(bounds.radius(), bounds.height(), bounds.radius());
    for (normal, &position) in geometry.normals.iter_mut().zip(&geometry.positions) {
        let outward = ((Vec3::from(position) - centre) / extent).normalize_or(Vec3::Y);
        let own = Vec3::from(*normal);
        // A card has two sides, so its own normal counts on whichever faces out.
        let blended = outward + 0.4 * Vec3::Y + 0.6 * own * own.dot(outward).signum();
        *normal = blended.normalize_or(Vec3::Y).into();
    }
}

/// Simplifies the coarsest authored level until there are as many levels as a grown plant has.
///
/// The new ones are at most twice as rich as those of a grown plant of `grown_triangles`.
fn add_coarser_levels(levels: &mut Vec<Vec<Primitive>>, grown_triangles: usize) {
    let budget = triangle_count(&levels[0]).min(2 * grown_triangles);
    let coarsest = levels.len() - 1;
    for share_of_budget in &LEVEL_SHARES[levels.len()..] {
        let source = &levels[coarsest];
        let share = (share_of_budget * budget as f32 / triangle_count(source) as f32).min(1.0);
        let level = source
            .iter()
            .map(|primitive| Primitive { geometry: simplified(primitive, share), ..*primitive });
        levels.push(level.collect());
    }
}

/// Geometry with about `share` of a primitive's triangles. Cards are thinned out, and all else is decimated.
fn simplified(primitive: &Primitive, share: f32) -> Geometry {
    let Primitive { geometry, material, .. } = primitive;
    if (is_leaf(material) || material.is_double_sided)
        && let Some(thinned) = thinned_leaves(geometry, share)
    {
        return thinned;
    }
    let max_indices = (geometry.indices.len() as f32 * share * TRIANGLE_SLACK) as usize;
    let mut levels = levels_of_detail(geometry);
    let fitting = levels.iter().position(|level| level.shape.indices.len() <= max_indices);
    levels.swap_remove(fitting.unwrap_or(levels.len() - 1)).shape
}
