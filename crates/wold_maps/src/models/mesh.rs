//! Gathers flat faces into a model.

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use wold_mesh::tools::{EncodedImage, Scene, write_glb};
use wold_mesh::{Geometry, Material, MeshPrimitive, Node, TextureMap, TextureSlot};

use super::textures::Texture;

/// A texture, and the linear colour that it is multiplied by.
#[derive(Clone, Copy)]
pub(super) struct Paint {
    pub(super) texture: Texture,
    pub(super) color: Vec3,
}

/// A model with one primitive for each texture. Colours are in its vertices, so that all models share their materials.
#[derive(Default)]
pub(super) struct ModelBuilder {
    geometries: BTreeMap<Texture, Geometry>,
}

impl ModelBuilder {
    /// Adds a convex face, whose corners run anticlockwise as seen from the front. Each has its texture coordinates.
    pub(super) fn add_face(&mut self, paint: Paint, corners: &[(Vec3, Vec2)]) {
        let [(first, _), (second, _), (third, _), ..] = *corners else { return };
        let Some(normal) = (second - first).cross(third - first).try_normalize() else { return };
        let geometry = self.geometries.entry(paint.texture).or_default();
        let start = geometry.positions.len() as u32;
        for &(position, uv) in corners {
            geometry.positions.push(position.into());
            geometry.normals.push(normal.into());
            geometry.uvs[0].push(uv.into());
            geometry.colors.push(paint.color.extend(1.0).into());
        }
        geometry.indices.extend(
            (2..corners.len() as u32)
                .flat_map(|corner| [start, start + corner - 1, start + corner]),
        );
    }

    /// Adds a convex face, over which the texture lies at its own size, with its top away from the first edge.
    pub(super) fn add_tiled_face(&mut self, paint: Paint, corners: &[Vec3]) {
        let [first, second, third, ..] = *corners else { return };
        let along = (second - first).normalize_or_zero();
        let up = (third - first).reject_from_normalized(along).normalize_or_zero();
        let with_uv = |&corner: &Vec3| {
            (corner, Vec2::new(corner.dot(along), -corner.dot(up)) / paint.texture.metres())
        };
        self.add_face(paint, &Vec::from_iter(corners.iter().map(with_uv)));
    }

    /// Adds the box between two opposite corners.
    pub(super) fn add_box(&mut self, paint: Paint, low: Vec3, high: Vec3) {
        let ring = |y: f32| {
            [[low.x, high.z], [high.x, high.z], [high.x, low.z], [low.x, low.z]]
                .map(|[x, z]| Vec3::new(x, y, z))
        };
        let [mut bottom, top] = [ring(low.y), ring(high.y)];
        for side in 0..4 {
            let next = (side + 1) % 4;
            self.add_tiled_face(paint, &[bottom[side], bottom[next], top[next], top[side]]);
        }
        bottom.reverse();
        self.add_tiled_face(paint, &top);
        self.add_tiled_face(paint, &bottom);
    }

    pub(super) fn textures(&self) -> impl Iterator<Item = Texture> {
        self.geometries.keys().copied()
    }

    /// The bytes of a `.glb` file, which names its textures as files beside it.
    pub(super) fn into_glb(self, name: &str) -> Vec<u8> {
        let mut scene = Scene::default();
        let mut node = Node::new(name.to_owned());
        for (index, (texture, geometry)) in self.geometries.into_iter().enumerate() {
            let maps = vec![TextureMap::new(TextureSlot::BaseColor, index)];
            let material = Material { metallic: 0.0, roughness: 0.85, maps, ..Material::default() };
            scene.materials.push((texture.name().to_owned(), material));
            scene.images.push(EncodedImage {
                uri: Some(texture.file_name()),
                name: texture.name().to_owned(),
                bytes: Vec::new(),
            });
            scene.geometries.push(geometry);
            node.parts.push(MeshPrimitive { geometry: index, material: index });
        }
        scene.model.nodes.push(node);
        write_glb(&scene)
    }
}
