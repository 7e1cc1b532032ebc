//! Uploads a species' meshes, textures and impostors.

use std::ops::Range;

use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use wold_vegetation::species::{
    IMPOSTOR_MIPS, Species, SpeciesMesh, SpeciesTexture, SpeciesVertex,
};
use wold_vegetation::{Instance, VegetationLayer};

use super::LABEL;
use crate::Renderer;
use crate::gpu_data::uniform_bytes;

/// The size of a foliage texture's coarsest mip level. Below it, its cells run together and cards show as squares.
const MIN_FOLIAGE_TEXELS: usize = 32;

/// All that the instances of one layer are drawn with, on the GPU.
pub struct SpeciesGpu {
    /// Holds a [`SpeciesUniform`].
    pub(super) uniform: Buffer,
    pub(super) vertices: Buffer,
    pub(super) indices: Buffer,
    /// By variant, and then by level of detail.
    pub(super) meshes: Vec<Vec<MeshRange>>,
    /// The meshes' textures, as one array.
    pub(super) textures: Texture,
    /// The atlases of [`Species::impostors`], as one array.
    pub(super) impostors: Option<Texture>,
}

/// Where one mesh lies in its species' buffers.
#[derive(Clone)]
pub(super) struct MeshRange {
    pub(super) indices: Range<u32>,
    pub(super) base_vertex: i32,
}

/// What the shaders know of a layer's species. `bindings.wgsl` mirrors this.
#[derive(ShaderType)]
pub(super) struct SpeciesUniform {
    /// What multiplies the colour of an instance with no tint.
    untinted_gain: Vec3,
    /// 1 if it takes on the colour of the ground even up close, and else 0.
    is_grass_tuft: f32,
    /// What multiplies the colour of an instance with full tint.
    tinted_gain: Vec3,
    /// 1 if all of an instance leans with the ground, and 0 if only its foot does.
    lies_flat: f32,
    /// Metres by which a gale moves the trunk's top, a branch and a leaf.
    sway: Vec3,
    /// The height of its tallest variant.
    height: f32,
    /// The mean linear colour of the leaves, or of everything if there are none.
    color: Vec3,
    /// The share of the visible surface that is leaves.
    leafiness: f32,
    variants: [VariantUniform; Instance::MAX_VARIANTS],
    /// How far an instance turns to lean with the ground, from 0 to 1.
    alignment: f32,
    /// The share of the leaves that turn and fall.
    leaf_fall: f32,
    /// How thickly it blossoms in spring.
    spring_blossom: f32,
    /// The layer of the first variant's bare impostor.
    first_bare_atlas: u32,
    /// The colours of [`SeasonalFoliage`](wold_vegetation::species::SeasonalFoliage).
    summer_color: Vec3,
    autumn_color: Vec3,
    blossom_color: Vec3,
    twig_color: Vec3,
}

#[derive(Clone, Copy, Default, ShaderType)]
struct VariantUniform {
    radius: f32,
    height: f32,
    /// The elements of a uniform array are a multiple of 16 bytes apart.
    padding: Vec2,
}

impl SpeciesUniform {
    fn new(layer: &VegetationLayer) -> Self {
        let summary = &layer.summary;
        let [untinted_gain, tinted_gain] = layer.gains;
        let mut variants = [VariantUniform::default(); Instance::MAX_VARIANTS];
        for (variant, bounds) in variants.iter_mut().zip(&summary.variant_bounds) {
            let [_, top] = bounds.heights;
            variant.radius = bounds.radius;
            variant.height = top;
        }
        Self {
            untinted_gain,
            is_grass_tuft: summary.is_grass_tuft.into(),
            tinted_gain,
            lies_flat: summary.lies_flat.into(),
            sway: summary.sway,
            height: summary.height(),
            color: summary.color,
            leafiness: summary.leafiness,
            alignment: layer.alignment,
            leaf_fall: layer.seasons.leaf_fall,
            spring_blossom: layer.seasons.spring_blossom,
            first_bare_atlas: 2 * summary.variant_bounds.len() as u32,
            summer_color: layer.seasons.summer,
            autumn_color: layer.seasons.autumn,
            blossom_color: layer.seasons.blossom,
            twig_color: layer.seasons.twigs,
            variants,
        }
    }
}

/// The vertices and indices of all of a species' meshes.
#[derive(Default)]
struct MeshPacker {
    vertices: Vec<SpeciesVertex>,
    indices: Vec<u32>,
}

impl MeshPacker {
    /// Appends a variant's levels of detail, but for up to `skipped` of the finest.
    ///
    /// Returns a range for every level. One that is skipped is drawn as the finest that is kept.
    fn add_variant(&mut self, levels: &[SpeciesMesh], skipped: usize) -> Vec<MeshRange> {
        let finest_kept = skipped.min(levels.len() - 1);
        let mut ranges = vec![self.add_mesh(&levels[finest_kept]); finest_kept + 1];
        for mesh in &levels[finest_kept + 1..] {
            ranges.push(self.add_mesh(mesh));
        }
        ranges
    }

    fn add_mesh(&mut self, mesh: &SpeciesMesh) -> MeshRange {
        let first_index = self.indices.len() as u32;
        let base_vertex = self.vertices.len() as i32;
        self.vertices.extend_from_slice(&mesh.vertices);
        self.indices.extend_from_slice(&mesh.indices);
        MeshRange { indices: first_index..self.indices.len() as u32, base_vertex }
    }
}

/// Puts species on the GPU, from any thread.
#[derive(Clone)]
pub struct SpeciesUploader {
    device: RenderDevice,
    queue: RenderQueue,
}

impl SpeciesUploader {
    /// Uploads to the GPU that `renderer` draws with.
    pub fn new(renderer: &Renderer) -> Self {
        Self {
            device: RenderDevice::clone(&renderer.device),
            queue: RenderQueue::clone(&renderer.queue),
        }
    }

    /// Uploads a layer's species. Each step of `coarseness` leaves out its finest mesh and mip level.
    pub fn upload(
        &self,
        layer: &VegetationLayer,
        species: &Species,
        coarseness: u32,
    ) -> SpeciesGpu {
        let skipped = coarseness as usize;
        let mut packer = MeshPacker::default();
        let meshes =
            species.variants.iter().map(|levels| packer.add_variant(levels, skipped)).collect();

        let [texture_size, _] = species.textures[0].bitmap().size;
        let mip_levels = (texture_size / MIN_FOLIAGE_TEXELS).max(1).ilog2() as usize + 1;
        let has_impostors = !species.impostors.is_empty();
        SpeciesGpu {
            uniform: self
                .buffer(&uniform_bytes(&SpeciesUniform::new(layer)), BufferUsages::UNIFORM),
            vertices: self.buffer(bytemuck::cast_slice(&packer.vertices), BufferUsages::VERTEX),
            indices: self.buffer(bytemuck::cast_slice(&packer.indices), BufferUsages::INDEX),
            meshes,
            textures: self.texture_array(&species.textures, skipped..mip_levels.max(skipped + 1)),
            impostors: has_impostors
                .then(|| self.texture_array(&species.impostors, skipped..IMPOSTOR_MIPS)),
        }
    }

    fn buffer(&self, contents: &[u8], usage: BufferUsages) -> Buffer {
        let descriptor = BufferInitDescriptor { label: Some(LABEL), contents, usage };
        self.device.create_buffer_with_data(&descriptor)
    }

    /// Uploads some mip levels of textures that have one size, as the layers of an sRGB array.
    fn texture_array(&self, layers: &[SpeciesTexture], mip_levels: Range<usize>) -> Texture {
        let [width, height] = layers[0].bitmap().size.map(|side| side as u32 >> mip_levels.start);
        // Sampling decodes sRGB, so normals are encoded to come out as they were.
        let srgb_table: [u8; 256] =
            std::array::from_fn(|value| wold_mesh::to_srgb(value as f32 / 255.0));
        let to_srgb = |value: u8| srgb_table[usize::from(value)];
        let encode_normal =
            |&[x, y, z, alpha]: &[u8; 4]| [to_srgb(x), to_srgb(y), to_srgb(z), alpha];

        let mut texels = Vec::with_capacity(layers.len() * (width * height) as usize * 4 / 3);
        for layer in layers {
            for mipmap in &layer.mipmaps()[mip_levels.clone()] {
                match layer {
                    SpeciesTexture::Color(_) => texels.extend_from_slice(&mipmap.pixels),
                    SpeciesTexture::Normals(_) => {
                        texels.extend(mipmap.pixels.iter().map(encode_normal));
                    }
                }
            }
        }
        let descriptor = TextureDescriptor {
            label: Some(LABEL),
            size: Extent3d { width, height, depth_or_array_layers: layers.len() as u32 },
            mip_level_count: mip_levels.len() as u32,
            sample_count: 1,
            dimension: TextureDimension::D2,
            format: TextureFormat::Rgba8UnormSrgb,
            usage: TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        };
        self.device.create_texture_with_data(
            &self.queue,
            &descriptor,
            TextureDataOrder::LayerMajor,
            texels.as_flattened(),
        )
    }
}
