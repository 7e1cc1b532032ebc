//! Makes a model's proxy meshes, in the colours of its textures.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::path::Path;

use glam::{Vec2, Vec3, Vec4};
use image::RgbaImage;
use wold_core::Result;
use wold_mesh::tools::{GltfFile, Scene, decode_image, proxy_meshes, triangles_at_rest};
use wold_mesh::{LodLevel, ProxyMesh, Sampler, TextureSlot, Wrap, from_srgb};

/// What a tool needs to know of a model that it does not draw in full.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ModelShape {
    /// The corners of each of its triangles, at rest.
    pub triangles: Vec<[Vec3; 3]>,
    /// Its proxy meshes, from the coarsest to the finest.
    pub proxies: Vec<LodLevel<ProxyMesh>>,
}

impl ModelShape {
    /// Reads the glTF `file`, which lies in the source world in `folder`.
    pub fn read(file: &Path, folder: &Path) -> Result<Self> {
        let scene = GltfFile::open(file, folder)?.read()?;
        let (_, proxies) =
            proxies_of(&scene, |image| decode_image(&scene.images[image].bytes, file))?;
        Ok(Self { triangles: triangles_at_rest(&scene), proxies })
    }
}

/// A model's radius, and its proxy meshes. `decode` gives the texels of one of its images.
pub(super) fn proxies_of<Image: Borrow<RgbaImage>>(
    scene: &Scene,
    decode: impl Fn(usize) -> Result<Image>,
) -> Result<(f32, Vec<LodLevel<ProxyMesh>>)> {
    let mut color_images = BTreeMap::new();
    for map in
        scene.materials.iter().filter_map(|(_, material)| material.map(TextureSlot::BaseColor))
    {
        color_images.insert(map.image, (decode(map.image)?, map.sampler));
    }
    Ok(proxy_meshes(scene, |image, uv| {
        let (texels, sampler) = &color_images[&image];
        sample_nearest(texels.borrow(), sampler, uv)
    }))
}

/// The linear colour and alpha of the texel at a texture coordinate.
fn sample_nearest(image: &RgbaImage, sampler: &Sampler, uv: Vec2) -> Vec4 {
    let index = |coordinate: f32, wrap: Wrap, side: u32| {
        let unit = if wrap == Wrap::Clamp { coordinate } else { coordinate.rem_euclid(1.0) };
        ((unit * side as f32) as u32).min(side - 1)
    };
    let [wrap_u, wrap_v] = sampler.wrap;
    let column = index(uv.x, wrap_u, image.width());
    let row = index(uv.y, wrap_v, image.height());
    let [red, green, blue, alpha] = image.get_pixel(column, row).0;
    Vec4::new(from_srgb(red), from_srgb(green), from_srgb(blue), f32::from(alpha) / 255.0)
}
