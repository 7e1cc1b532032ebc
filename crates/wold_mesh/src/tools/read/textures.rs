//! Reads a material's references to textures, and fits their coordinates into a mesh's two sets.

use glam::{Affine2, Vec2};
use gltf::Document;
use gltf::texture::{MagFilter, WrappingMode};
use serde::Deserialize;
use serde_json::Value;

use super::ReadResult;
use crate::{Sampler, Wrap};

/// Where a texture may name its image, from the most faithful copy.
const SOURCE_POINTERS: [&str; 3] =
    ["/source", "/extensions/EXT_texture_webp/source", "/extensions/KHR_texture_basisu/source"];

/// glTF's `textureInfo`. The `gltf` crate reads its transform for only some of a material's textures.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct TextureInfo {
    index: usize,
    #[serde(default)]
    tex_coord: u32,
    #[serde(default)]
    extensions: InfoExtensions,
}

#[derive(Default, Deserialize)]
struct InfoExtensions {
    #[serde(rename = "KHR_texture_transform", default)]
    transform: TextureTransform,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TextureTransform {
    offset: Vec2,
    rotation: f32,
    scale: Option<Vec2>,
    tex_coord: Option<u32>,
}

/// The coordinates that a texture is sampled at: one of the file's sets, through a transform.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct UvSource {
    /// The number in `TEXCOORD_n`.
    pub set: u32,
    pub transform: Affine2,
}

impl UvSource {
    /// What a mesh's two sets hold when no material asks for others.
    pub(super) const UNCHANGED: [Self; 2] = [
        Self { set: 0, transform: Affine2::IDENTITY },
        Self { set: 1, transform: Affine2::IDENTITY },
    ];
}

/// A material's use of one of the file's textures.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct TextureUse {
    /// The index of the image in the file.
    pub image: usize,
    pub sampler: Sampler,
    pub uv: UvSource,
}

impl TextureUse {
    /// Reads a `textureInfo`. It is `None` if the texture has no image in a format that Wold reads.
    pub(super) fn read(
        info: &Value,
        json: &Value,
        document: &Document,
    ) -> ReadResult<Option<Self>> {
        let info = TextureInfo::deserialize(info)
            .map_err(|error| format!("a material's texture is invalid: {error}"))?;
        let texture = document.textures().nth(info.index);
        let texture = texture.ok_or("a material names a texture that does not exist")?;
        let texture_json = &json["textures"][info.index];
        let source = SOURCE_POINTERS.iter().find_map(|at| texture_json.pointer(at)?.as_u64());
        let Some(image) = source else { return Ok(None) };
        if image >= document.images().len() as u64 {
            return Err("a texture names an image that does not exist".into());
        }

        let TextureTransform { offset, rotation, scale, tex_coord } = info.extensions.transform;
        let transform =
            Affine2::from_scale_angle_translation(scale.unwrap_or(Vec2::ONE), -rotation, offset);
        let uv = UvSource { set: tex_coord.unwrap_or(info.tex_coord), transform };
        Ok(Some(Self { image: image as usize, sampler: read_sampler(&texture.sampler()), uv }))
    }
}

fn read_sampler(sampler: &gltf::texture::Sampler) -> Sampler {
    let wrap = [sampler.wrap_s(), sampler.wrap_t()].map(|mode| match mode {
        WrappingMode::Repeat => Wrap::Repeat,
        WrappingMode::MirroredRepeat => Wrap::Mirror,
        WrappingMode::ClampToEdge => Wrap::Clamp,
    });
    Sampler { wrap, is_nearest: sampler.mag_filter() == Some(MagFilter::Nearest) }
}

/// How the coordinates of a material's textures fit what Bevy has: two sets in the mesh, and one
/// transform in the material.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct UvLayout {
    /// What is written into each of the mesh's sets.
    pub sets: [UvSource; 2],
    /// The transform that the material applies to both.
    pub material_transform: Affine2,
}

impl UvLayout {
    /// Lays out the coordinates of textures, of which the first matter most.
    ///
    /// A quantized mesh's transform only restores its coordinates, so it goes into the mesh, where
    /// a material file that takes this one's place finds them right.
    pub(super) fn new(wanted: &[UvSource], is_quantized: bool) -> Self {
        let mut layout = Self { sets: UvSource::UNCHANGED, material_transform: Affine2::IDENTITY };
        let Some(first) = wanted.first() else { return layout };
        let fits_as_it_is = wanted.iter().all(|uv| uv.set < 2 && uv.transform == first.transform);
        if fits_as_it_is && !is_quantized {
            layout.material_transform = first.transform;
            return layout;
        }
        let first_place = usize::from(first.set == 1);
        layout.sets[first_place] = *first;
        if let Some(second) = wanted.iter().find(|&uv| uv != first) {
            layout.sets[1 - first_place] = *second;
        }
        layout
    }

    /// The index of the mesh's set that gives these coordinates, if there was room for them.
    pub(super) fn set_of(&self, uv: &UvSource) -> Option<usize> {
        self.sets.iter().position(|source| {
            source.set == uv.set && self.material_transform * source.transform == uv.transform
        })
    }
}
