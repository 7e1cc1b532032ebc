//! glTF's metallic-roughness material.

use serde::{Deserialize, Serialize};

/// What a texture is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Slot {
    /// sRGB, with alpha.
    BaseColor,
    /// sRGB.
    Emissive,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// In red.
    Occlusion,
    /// In tangent space.
    Normal,
}

impl Slot {
    /// Whether its texels are sRGB.
    pub fn is_color(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive)
    }
}

/// What lies past a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrap {
    /// Itself again.
    #[default]
    Repeat,
    /// Its mirror image.
    Mirror,
    /// The edge.
    Clamp,
}

/// How a texture is read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    /// Across, and down.
    pub wrap: [Wrap; 2],
    /// Whether texels show as squares up close.
    pub is_blocky: bool,
}

/// A material's use of a texture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Map {
    /// What for.
    pub slot: Slot,
    /// An index into the images of whatever holds the material.
    pub image: usize,
    /// Whether it takes the second set of coordinates.
    pub uses_second_uv: bool,
    /// How it is read.
    pub sampler: Sampler,
}

impl Map {
    /// One that repeats, over the first set of coordinates.
    pub fn new(slot: Slot, image: usize) -> Self {
        Self { slot, image, uses_second_uv: false, sampler: Sampler::default() }
    }
}

/// What alpha means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Alpha {
    /// Nothing.
    Opaque,
    /// Below this, nothing is drawn.
    Mask(f32),
    /// Opacity.
    Blend,
}

/// How a surface looks. Colours are linear, and each field means what it does in glTF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "glTF defines them")]
pub struct Material {
    pub base_color: [f32; 4],
    pub metallic: f32,
    pub roughness: f32,
    pub emissive: [f32; 3],
    pub alpha: Alpha,
    pub is_double_sided: bool,
    /// Whether a negative scale has turned its triangles inside out.
    pub is_mirrored: bool,
    pub is_unlit: bool,
    /// The columns of a 2×3 matrix.
    pub uv_transform: [f32; 6],
    pub ior: f32,
    pub transmission: f32,
    pub thickness: f32,
    pub attenuation: ([f32; 3], f32),
    /// Its factor and colour.
    pub specular: (f32, [f32; 3]),
    /// Its factor and roughness.
    pub clearcoat: [f32; 2],
    pub maps: Vec<Map>,
}

impl Material {
    /// Its texture in `slot`.
    pub fn map(&self, slot: Slot) -> Option<&Map> {
        self.maps.iter().find(|map| map.slot == slot)
    }
}

impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: [1.0; 4],
            metallic: 1.0,
            roughness: 1.0,
            emissive: [0.0; 3],
            alpha: Alpha::Opaque,
            is_double_sided: false,
            is_mirrored: false,
            is_unlit: false,
            uv_transform: [1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
            ior: 1.5,
            transmission: 0.0,
            thickness: 0.0,
            attenuation: ([1.0; 3], f32::INFINITY),
            specular: (1.0, [1.0; 3]),
            clearcoat: [0.0; 2],
            maps: Vec::new(),
        }
    }
}
