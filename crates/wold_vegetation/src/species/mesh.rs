//! Wood and leaves in one mesh, so that a level of a variant is one draw.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use wold_mesh::{Bitmap, Geometry};

/// A packed vertex of a plant or rock. `mesh.wgsl` reads this.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct SpeciesVertex {
    /// The position, in metres from the instance's foot.
    pub position: [f32; 3],
    /// The texture coordinates.
    pub uv: [f32; 2],
    /// The normal, times 127. The fourth byte is 127 for a leaf, and else 0.
    pub normal: [i8; 4],
    /// The tint that multiplies the texture, from 0 to 2, stored as the square root of its half.
    pub color: [u8; 4],
    /// The weight of branch sway; that of leaf flutter; the index of the colour texture; and that of the normal map, or 0.
    pub wind_and_textures: [u8; 4],
}

/// One level of detail of one variant. Both sides of its triangles are drawn, with the same normal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SpeciesMesh {
    /// The vertices that `indices` refers to.
    pub vertices: Vec<SpeciesVertex>,
    /// Three vertex indices for each triangle.
    pub indices: Vec<u32>,
}

/// The material of a part of a mesh. It is packed into each vertex.
#[derive(Clone, Copy, Debug)]
pub struct PartMaterial {
    /// The index of the colour texture among the species'.
    pub texture: u8,
    /// The index of the normal map among the species' textures, or 0 for none.
    pub normal_map: u8,
    /// Whether light passes through the part.
    pub is_leaf: bool,
    /// The tint that multiplies the colour texture.
    pub color: Vec3,
}

impl PartMaterial {
    /// The first texture as it is, on something solid.
    pub const PLAIN: Self = Self { texture: 0, normal_map: 0, is_leaf: false, color: Vec3::ONE };
}

impl SpeciesVertex {
    /// Packs a vertex. `wind` is how far it sways with its branch and how far it flutters, each from 0 to 1.
    pub fn new(
        position: Vec3,
        normal: Vec3,
        uv: Vec2,
        wind: [f32; 2],
        material: PartMaterial,
    ) -> Self {
        let [sway, flutter] = wind;
        let byte = |share: f32| (share * 255.0 + 0.5) as u8;
        let normal_and_leaf = normal.normalize_or(Vec3::Y).extend(material.is_leaf.into());
        Self {
            position: position.into(),
            uv: uv.into(),
            normal: (normal_and_leaf * 127.0).round().to_array().map(|value| value as i8),
            color: (material.color / 2.0).extend(1.0).to_array().map(|value| byte(value.sqrt())),
            wind_and_textures: [byte(sway), byte(flutter), material.texture, material.normal_map],
        }
    }

    pub(super) fn is_leaf(&self) -> bool {
        let [.., leaf] = self.normal;
        leaf > 0
    }

    /// The index of the vertex's colour texture among its species'.
    pub(super) fn color_texture(&self) -> usize {
        let [_sway, _flutter, texture, _normal_map] = self.wind_and_textures;
        texture.into()
    }

    /// The unpacked normal, which is about of unit length.
    pub fn unit_normal(&self) -> Vec3 {
        Vec4::from(self.normal.map(f32::from)).truncate() / 127.0
    }

    /// The unpacked tint that multiplies the texture.
    pub fn tint(&self) -> Vec3 {
        let root = Vec4::from(self.color.map(f32::from)).truncate() / 255.0;
        2.0 * root * root
    }
}

impl SpeciesMesh {
    /// Adds a part, whose second texture coordinates are its wind weights.
    pub fn add(&mut self, part: &Geometry, material: PartMaterial) {
        let start = self.vertices.len() as u32;
        self.indices.extend(part.indices.iter().map(|index| start + index));
        let [uvs, wind_weights] = &part.uvs;
        self.vertices.reserve(part.positions.len());
        for (index, &position) in part.positions.iter().enumerate() {
            let normal = part.normals[index];
            let uv = uvs.get(index).copied().unwrap_or_default();
            let wind = wind_weights.get(index).copied().unwrap_or_default();
            let tint = part.colors.get(index).map_or(Vec3::ONE, |color| Vec3::from_slice(color));
            let material = PartMaterial { color: material.color * tint, ..material };
            self.vertices.push(SpeciesVertex::new(
                position.into(),
                normal.into(),
                uv.into(),
                wind,
                material,
            ));
        }
    }

    /// The bytes of the mesh's vertices and indices.
    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.vertices[..]) + size_of_val(&self.indices[..])
    }
}

/// Resizes a picture whose sides are powers of two to a square of `side`. Leaves cover as much as they did.
pub fn resized(bitmap: &Bitmap, side: usize) -> Bitmap {
    // Halve it while both sides stay long enough, and then take the nearest pixels.
    let [width, height] = bitmap.size;
    let halvings = (width.min(height) / side).max(1).ilog2() as usize;
    let halved = (halvings > 0).then(|| bitmap.masked_mipmaps().swap_remove(halvings));
    let Bitmap { size: [width, height], pixels } = halved.as_ref().unwrap_or(bitmap);
    let nearest = |index: usize| {
        let x = index % side * width / side;
        let y = index / side * height / side;
        pixels[y * width + x]
    };
    Bitmap { size: [side; 2], pixels: (0..side * side).map(nearest).collect() }
}
