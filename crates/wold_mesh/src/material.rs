//! glTF's metallic-roughness material.

use serde::{Deserialize, Serialize};

/// The role of a texture in a material.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum TextureSlot {
    /// The base colour in sRGB, with alpha.
    BaseColor,
    /// The emitted colour, in sRGB.
    Emissive,
    /// Roughness in green and metalness in blue.
    MetallicRoughness,
    /// Ambient occlusion, in red.
    Occlusion,
    /// A normal map, in tangent space.
    Normal,
}

impl TextureSlot {
    /// Whether a texture in this slot holds sRGB colours, and not linear data.
    pub fn is_color(self) -> bool {
        matches!(self, Self::BaseColor | Self::Emissive)
    }
}

/// A sampler's address mode: what lies past a texture's edge.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wrap {
    /// The texture tiles.
    #[default]
    Repeat,
    /// The texture tiles, with every other copy mirrored.
    Mirror,
    /// The texels at the edge extend outwards.
    Clamp,
}

/// How a texture is addressed and filtered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sampler {
    /// The address modes along u and v.
    pub wrap: [Wrap; 2],
    /// Whether magnification takes the nearest texel, so that texels show as squares up close.
    pub is_nearest: bool,
}

/// A material's use of a texture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TextureMap {
    /// The role that the texture has.
    pub slot: TextureSlot,
    /// An index into the images of whatever holds the material.
    pub image: usize,
    /// Whether the texture is sampled with the second set of texture coordinates.
    pub uses_second_uv: bool,
    /// How the texture is addressed and filtered.
    pub sampler: Sampler,
}

impl TextureMap {
    /// A use of `image` that repeats, over the first set of texture coordinates.
    pub fn new(slot: TextureSlot, image: usize) -> Self {
        Self { slot, image, uses_second_uv: false, sampler: Sampler::default() }
    }
}

/// A material's alpha mode.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Alpha {
    /// Alpha is ignored.
    Opaque,
    /// Nothing is drawn where alpha is below this cutoff.
    Mask(f32),
    /// Alpha is the opacity.
    Blend,
}

/// A metallic-roughness material. Colours are linear, and each field means what it does in glTF.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Material {
    /// The RGBA factor of the base colour.
    pub base_color: [f32; 4],
    /// The metalness factor, from 0 to 1.
    pub metallic: f32,
    /// The perceptual roughness factor, from 0 to 1.
    pub roughness: f32,
    /// The emitted colour, with the emissive strength multiplied in.
    pub emissive: [f32; 3],
    /// The alpha mode.
    pub alpha: Alpha,
    /// Whether back faces are drawn.
    pub is_double_sided: bool,
    /// Whether front faces are culled in place of back faces. Only bakes whose models have format
    /// version 1 set this, for mirrored nodes. Later ones reverse the triangles instead.
    pub is_mirrored: bool,
    /// Whether the base colour is shown as it is, with no lighting.
    pub is_unlit: bool,
    /// The transform of texture coordinates, as the columns of a 2×3 matrix.
    pub uv_transform: [f32; 6],
    /// The index of refraction.
    pub ior: f32,
    /// The share of light that passes through the surface, from 0 to 1.
    pub transmission: f32,
    /// The thickness of the volume beneath the surface. At 0, the surface is a thin wall.
    pub thickness: f32,
    /// The colour that white light turns into inside the volume, and the metres that this takes.
    pub attenuation: ([f32; 3], f32),
    /// The strength and the colour of specular reflection.
    pub specular: (f32, [f32; 3]),
    /// The strength and the roughness of the clear coat.
    pub clearcoat: [f32; 2],
    /// The textures, at most one in each slot.
    pub maps: Vec<TextureMap>,
}

impl Material {
    /// The material's texture in `slot`, if it has one.
    pub fn map(&self, slot: TextureSlot) -> Option<&TextureMap> {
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
