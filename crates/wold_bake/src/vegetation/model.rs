//! Gives a user's glTF plant all that a grown one has: wind weights, levels of detail and one set of textures.

use std::collections::BTreeMap;
use std::path::Path;

use glam::{Mat3, Mat4, Vec3, Vec3Swizzles};
use image::imageops::{self, FilterType};
use wold_core::noise::smoothstep;
use wold_core::{Error, Result};
use wold_mesh::tools::{GltfFile, Scene, levels_of_detail, thinned_leaves};
use wold_mesh::{Alpha, Bitmap, Geometry, Material, Slot, Topology};
use wold_source::Vegetation;
use wold_vegetation::species::{Form, LEVEL_SHARES, MAX_LEVELS, Mesh, Texture, Wear, resized};

use crate::objects::decode_image;

const MOST_TEXTURES: usize = 16;
const MOST_TEXELS: u32 = 1024;
const MOST_TRIANGLES: usize = 500_000;
/// As shares of its height, how far a gale moves a plant's top, a branch and a leaf.
const SWAY: Vec3 = Vec3::new(0.04, 0.018, 0.008);

/// Geometry in the model's space, and the index of its material.
type Part = (Geometry, usize);

/// The number in a name like `oak_LOD2`.
fn authored_level(name: &str) -> Option<usize> {
    let lower = name.to_ascii_lowercase();
    let digits = lower.rsplit_once("lod")?.1;
    digits.get(..1)?.parse().ok()
}

fn transformed(geometry: &Geometry, matrix: Mat4, material: &Material) -> Geometry {
    let (for_normals, for_uvs) = (
        Mat3::from_mat4(matrix).inverse().transpose(),
        glam::Affine2::from_cols_array(&material.uv_transform),
    );
    let uvs = &geometry.uvs[usize::from(
        material
            .map(Slot::BaseColor)
            .is_some_and(|map| map.uses_second_uv && !geometry.uvs[1].is_empty()),
    )];
    Geometry {
        indices: geometry.indices.clone(),
        positions: geometry
            .positions
            .iter()
            .map(|&at| matrix.transform_point3(at.into()).into())
            .collect(),
        normals: geometry
            .normals
            .iter()
            .map(|&normal| (for_normals * Vec3::from(normal)).normalize_or(Vec3::Y).into())
            .collect(),
        uvs: [
            uvs.iter().map(|&uv| for_uvs.transform_point2(uv.into()).into()).collect(),
            geometry.uvs[1].clone(),
        ],
        colors: geometry.colors.clone(),
        ..Geometry::default()
    }
}

/// The parts of each level that the model has, the finest first.
fn authored_levels(scene: &Scene) -> Vec<Vec<Part>> {
    let (mut levels, mut of_nodes) = (BTreeMap::<usize, Vec<Part>>::new(), Vec::<usize>::new());
    for (node, matrix) in scene.model.nodes.iter().zip(scene.model.model_from_nodes()) {
        let level =
            authored_level(&node.name).or(node.parent.map(|parent| of_nodes[parent])).unwrap_or(0);
        of_nodes.push(level);
        for part in node.parts.iter().filter(|part| {
            scene.geometries[part.geometry].topology == Topology::Triangles
                && !scene.geometries[part.geometry].indices.is_empty()
        }) {
            levels.entry(level).or_default().push((
                transformed(
                    &scene.geometries[part.geometry],
                    matrix,
                    &scene.materials[part.material].1,
                ),
                part.material,
            ));
        }
    }
    levels.into_values().take(MAX_LEVELS).collect()
}

fn is_leaf(material: &Material) -> bool {
    material.alpha != Alpha::Opaque
}

fn triangles(parts: &[Part]) -> usize {
    parts.iter().map(|(geometry, _)| geometry.indices.len() / 3).sum()
}

/// A part with about `share` of its triangles.
fn simplified(scene: &Scene, (geometry, material): &Part, share: f32) -> Part {
    let own = &scene.materials[*material].1;
    let wanted = (geometry.indices.len() as f32 * share * 1.3) as usize;
    let simpler = (is_leaf(own) || own.is_double_sided)
        .then(|| thinned_leaves(geometry, share))
        .flatten()
        .unwrap_or_else(|| {
            let mut levels = levels_of_detail(geometry);
            let index = levels
                .iter()
                .position(|level| level.shape.indices.len() <= wanted)
                .unwrap_or(levels.len() - 1);
            levels.swap_remove(index).shape
        });
    (simpler, *material)
}

/// Branches sway more the farther they reach from the trunk, and only leaves flutter. Cards all take the
/// light as the crown does, since their own normals would make them flicker as they turn.
fn prepare(geometry: &mut Geometry, is_leaf: bool, has_weights: bool, [low, high]: [Vec3; 2]) {
    let radius = low.xz().abs().max(high.xz().abs()).max_element().max(1e-6);
    if !has_weights {
        let weights = geometry.positions.iter().map(|&at| Vec3::from(at)).map(|at| {
            let lift = smoothstep(0.0, 0.25 * high.y.max(1e-6), at.y);
            [smoothstep(0.1, 1.0, at.xz().length() / radius) * lift, f32::from(is_leaf) * lift]
        });
        geometry.uvs[1] = weights.collect();
    }
    for (normal, &at) in
        geometry.normals.iter_mut().zip(&geometry.positions).take_while(|_| is_leaf)
    {
        let outward = ((Vec3::from(at) - Vec3::Y * 0.4 * high.y)
            / Vec3::new(radius, high.y.max(1e-6), radius))
        .normalize_or(Vec3::Y);
        let own = Vec3::from(*normal);
        *normal = (outward + 0.4 * Vec3::Y + 0.6 * own * own.dot(outward).signum())
            .normalize_or(Vec3::Y)
            .into();
    }
}

/// The textures, and what each material wears.
fn dress(scene: &Scene, file: &Path) -> Result<(Vec<Texture>, Vec<Wear>)> {
    // An image, and the alpha from which it is drawn, if it is a colour. Nothing is plain white.
    let mut uses: Vec<Option<(usize, Option<u8>)>> = Vec::new();
    let mut number = |used: Option<(usize, Option<u8>)>| {
        uses.iter().position(|other| *other == used).unwrap_or_else(|| {
            uses.push(used);
            uses.len() - 1
        }) as u8
    };
    let wears = scene.materials.iter().map(|(_, material)| {
        let cutoff = match material.alpha {
            Alpha::Opaque => 0.0,
            Alpha::Mask(cutoff) => cutoff,
            Alpha::Blend => 0.4,
        };
        let texture = number(
            material.map(Slot::BaseColor).map(|map| (map.image, Some((cutoff * 255.0) as u8))),
        );
        let normals = material
            .map(Slot::Normal)
            .filter(|_| !is_leaf(material))
            .map_or(0, |map| number(Some((map.image, None))));
        Wear {
            texture,
            normals,
            is_leaf: is_leaf(material),
            color: Vec3::from_slice(&material.base_color),
        }
    });
    let wears: Vec<Wear> = wears.collect();
    if uses.len() > MOST_TEXTURES {
        return Err(Error::new(
            file,
            format!("a plant has at most {MOST_TEXTURES} colour and normal textures"),
            "merge its materials",
        ));
    }
    let decode = |image: usize| {
        let picture = &scene.images[image];
        decode_image(&picture.bytes).map_err(|cause| {
            Error::new(
                picture
                    .uri
                    .as_ref()
                    .map_or(file.to_owned(), |uri| file.with_file_name("").join(uri)),
                format!("this texture cannot be read: {cause}"),
                "save it as a PNG or JPEG",
            )
        })
    };
    let images = uses
        .iter()
        .map(|used| used.map(|(image, cutoff)| Ok((decode(image)?, cutoff))).transpose())
        .collect::<Result<Vec<_>>>()?;
    let side = images
        .iter()
        .flatten()
        .map(|(image, _)| image.width().max(image.height()))
        .fold(8, u32::max)
        .next_power_of_two()
        .min(MOST_TEXELS);
    let textures = images.into_iter().map(|image| {
        let Some((mut image, cutoff)) = image else {
            return Texture::Color(Bitmap {
                size: [side as usize; 2],
                pixels: vec![[255; 4]; side.pow(2) as usize],
            });
        };
        let whole = image.width().max(image.height()).next_power_of_two().clamp(side, 4 * side);
        if cutoff.is_some_and(|cutoff| cutoff > 0) {
            bleed(&mut image);
        }
        let mut pixels: Vec<[u8; 4]> = imageops::resize(&image, whole, whole, FilterType::Triangle)
            .pixels()
            .map(|pixel| pixel.0)
            .collect();
        let Some(cutoff) = cutoff else {
            return Texture::Normals(resized(
                &Bitmap { size: [whole as usize; 2], pixels },
                side as usize,
            ));
        };
        pixels.iter_mut().for_each(|pixel| {
            pixel[3] = if cutoff == 0 {
                255
            } else {
                (u32::from(pixel[3]) * 128 / u32::from(cutoff)).min(255) as u8
            }
        });
        Texture::Color(resized(&Bitmap { size: [whole as usize; 2], pixels }, side as usize))
    });
    Ok((textures.collect(), wears))
}

/// Gives clear texels the mean colour, so that whatever was left in them cannot fringe the leaves.
fn bleed(image: &mut image::RgbaImage) {
    let sum: glam::DVec4 = image
        .pixels()
        .filter(|pixel| pixel[3] >= 128)
        .map(|pixel| glam::DVec4::from(pixel.0.map(f64::from)).with_w(1.0))
        .sum();
    let mean = (sum / sum.w.max(1.0)).with_w(0.0).to_array().map(|value| value as u8);
    image.pixels_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.0 = mean);
}

pub(super) fn read(file: &Path, root: &Path, layer: &Vegetation) -> Result<(Form, Vec<Texture>)> {
    let scene = GltfFile::open(file, root)?.read()?;
    let mut levels = authored_levels(&scene);
    let count = levels.first().map_or(0, |parts| triangles(parts));
    if !(1..=MOST_TRIANGLES).contains(&count) {
        return Err(Error::new(
            file,
            format!("the plant has {count} triangles, which is not from 1 to {MOST_TRIANGLES}"),
            "export it again",
        ));
    } else if layer.wind_weights
        && levels.iter().flatten().any(|(geometry, _)| geometry.uvs[1].is_empty())
    {
        return Err(Error::new(
            file,
            "a mesh has no second texture coordinates, from which `wind_weights` reads",
            "export them, or leave `wind_weights` out",
        ));
    }
    let bounds = levels[0]
        .iter()
        .map(|(geometry, _)| geometry.bounds())
        .fold([Vec3::ZERO; 2], |all, own| [all[0].min(own[0]), all[1].max(own[1])]);
    let is_leafy = |material: usize| is_leaf(&scene.materials[material].1);
    let has_leaves = levels[0].iter().any(|part| is_leafy(part.1));
    for (geometry, material) in levels.iter_mut().flatten() {
        prepare(geometry, is_leafy(*material), layer.wind_weights, bounds);
    }
    // The finest level is the model as it is, and the others are no richer than a grown plant's.
    let (last, budget) = (
        levels.len() - 1,
        count.min(2 * Form::triangles(bounds[1].y * layer.sizes().0, layer.detail)),
    );
    for share in &LEVEL_SHARES[levels.len()..] {
        let share = (share * budget as f32 / triangles(&levels[last]) as f32).min(1.0);
        levels.push(levels[last].iter().map(|part| simplified(&scene, part, share)).collect());
    }
    let (textures, wears) = dress(&scene, file)?;
    let meshes = levels.iter().map(|parts| {
        let mut mesh = Mesh::default();
        parts.iter().for_each(|(geometry, material)| mesh.add(geometry, wears[*material]));
        mesh
    });
    // What has no leaves and is wider than it is tall is a rock or a log.
    let lies_flat = !has_leaves && bounds[1].y < (bounds[1] - bounds[0]).xz().max_element();
    let sway = if lies_flat && layer.sway.is_none() && !layer.wind_weights {
        Vec3::ZERO
    } else {
        SWAY * bounds[1].y
    };
    Ok((Form { lies_flat, ..Form::usual(vec![meshes.collect()], sway, layer.detail) }, textures))
}
