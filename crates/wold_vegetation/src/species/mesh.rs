//! Wood and leaves in one mesh, so that a level of a variant is one draw.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use serde::{Deserialize, Serialize};
use wold_mesh::{Bitmap, Geometry};

/// `mesh.wgsl` reads this.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, Serialize, Deserialize)]
#[repr(C)]
pub struct Vertex {
    /// In metres from the foot.
    pub position: [f32; 3],
    /// Into its textures.
    pub uv: [f32; 2],
    /// Its normal; and then 127 for a leaf, and else 0.
    pub normal: [i8; 4],
    /// The square root of half of what multiplies its texture.
    pub color: [u8; 4],
    /// How far it sways with its branch and flutters; its colour texture; and its normal map, or 0.
    pub wind_and_textures: [u8; 4],
}

/// Triangles, both of whose sides are drawn with the same normal.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mesh {
    /// What the indices mean.
    pub vertices: Vec<Vertex>,
    /// Three for each triangle.
    pub indices: Vec<u32>,
}

/// What a part of a mesh wears.
#[derive(Clone, Copy, Debug)]
pub struct Wear {
    /// The index of its colour texture.
    pub texture: u8,
    /// That of its normal map, or 0.
    pub normals: u8,
    /// Whether light passes through it.
    pub is_leaf: bool,
    /// What multiplies its colour.
    pub color: Vec3,
}

impl Wear {
    /// The first texture as it is, on something solid.
    pub const PLAIN: Self = Self { texture: 0, normals: 0, is_leaf: false, color: Vec3::ONE };
}

impl Vertex {
    /// `wind` is how far it sways with its branch and flutters, from 0 to 1.
    pub fn new(position: Vec3, normal: Vec3, uv: Vec2, wind: [f32; 2], wear: Wear) -> Self {
        let byte = |share: f32| (share * 255.0 + 0.5) as u8;
        Self {
            position: position.into(),
            uv: uv.into(),
            normal: (normal.normalize_or(Vec3::Y).extend(wear.is_leaf.into()) * 127.0)
                .round()
                .to_array()
                .map(|value| value as i8),
            color: (wear.color / 2.0).extend(1.0).to_array().map(|value| byte(value.sqrt())),
            wind_and_textures: [byte(wind[0]), byte(wind[1]), wear.texture, wear.normals],
        }
    }

    pub(super) fn is_leaf(&self) -> bool {
        self.normal[3] > 0
    }

    /// About of unit length.
    pub fn unit_normal(&self) -> Vec3 {
        Vec4::from(self.normal.map(f32::from)).truncate() / 127.0
    }

    /// What multiplies its texture.
    pub fn tint(&self) -> Vec3 {
        let root = Vec4::from(self.color.map(f32::from)).truncate() / 255.0;
        2.0 * root * root
    }
}

impl Mesh {
    /// Adds a part, whose second texture coordinates are its wind weights.
    pub fn add(&mut self, part: &Geometry, wear: Wear) {
        let start = self.vertices.len() as u32;
        self.indices.extend(part.indices.iter().map(|index| start + index));
        self.vertices.extend(part.positions.iter().enumerate().map(|(index, &position)| {
            let color = wear.color
                * part.colors.get(index).map_or(Vec3::ONE, |color| Vec3::from_slice(color));
            let [uv, wind] =
                part.uvs.each_ref().map(|uvs| uvs.get(index).copied().unwrap_or_default());
            Vertex::new(
                position.into(),
                part.normals[index].into(),
                uv.into(),
                wind,
                Wear { color, ..wear },
            )
        }));
    }

    pub(super) fn bytes(&self) -> usize {
        size_of_val(&self.vertices[..]) + size_of_val(&self.indices[..])
    }
}

/// A picture whose sides are powers of two, as a square of `side`. Leaves cover as much as they did.
pub fn resized(bitmap: &Bitmap, side: usize) -> Bitmap {
    let halvings = (bitmap.size[0].min(bitmap.size[1]) / side).max(1).ilog2() as usize;
    let halved = (halvings > 0).then(|| bitmap.masked_mipmaps().swap_remove(halvings));
    let Bitmap { size: [width, height], pixels } = halved.as_ref().unwrap_or(bitmap);
    Bitmap {
        size: [side; 2],
        pixels: (0..side * side)
            .map(|index| pixels[index / side * height / side * width + index % side * width / side])
            .collect(),
    }
}
