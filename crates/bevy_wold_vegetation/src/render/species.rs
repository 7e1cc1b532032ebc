//! A species on the GPU.

use std::ops::Range;

use bevy::prelude::*;
use bevy::render::render_resource::*;
use bevy::render::renderer::{RenderDevice, RenderQueue};
use bytemuck::{Pod, Zeroable};
use wold_vegetation::species::{self, IMPOSTOR_MIPS, Species};
use wold_vegetation::{Instance, VegetationLayer};

use bevy_wold_render::Renderer;

/// Below this many texels the cells of a foliage texture run together, and cards would show as squares.
const LEAST_TEXELS: usize = 32;

/// `shading.wgsl` mirrors this.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Kind {
    gains: [[f32; 4]; 2],
    /// And then its height.
    sway: [f32; 4],
    /// And then its leafiness.
    color: [f32; 4],
    /// Whether it is a sward, and whether it lies flat.
    traits: [f32; 4],
    /// Each variant's radius and height.
    shapes: [[f32; 4]; Instance::MAX_VARIANTS],
}

pub(crate) struct SpeciesGpu {
    pub(super) kind: Buffer,
    pub(super) vertices: Buffer,
    pub(super) indices: Buffer,
    /// For each variant and level, its indices and its first vertex.
    pub(super) meshes: Vec<Vec<(Range<u32>, i32)>>,
    pub(super) textures: Texture,
    pub(super) impostors: Option<Texture>,
}

/// What a worker needs to put things on the GPU.
#[derive(Clone)]
pub(crate) struct Uploader {
    pub(super) device: RenderDevice,
    queue: RenderQueue,
    pub(super) anisotropy: u16,
}

impl Uploader {
    pub(crate) fn new(renderer: &Renderer) -> Self {
        Self {
            device: RenderDevice::clone(&renderer.device),
            queue: RenderQueue::clone(&renderer.queue),
            anisotropy: renderer.anisotropy(),
        }
    }

    pub(super) fn buffer(&self, contents: &[u8], usage: BufferUsages) -> Buffer {
        self.device.create_buffer_with_data(&BufferInitDescriptor {
            label: Some("wold vegetation"),
            contents,
            usage,
        })
    }

    /// With each step of `coarseness`, it leaves out its finest meshes and mipmaps.
    pub(crate) fn species(
        &self,
        layer: &VegetationLayer,
        species: &Species,
        coarseness: u32,
    ) -> SpeciesGpu {
        let (mut vertices, mut indices, skipped) = (Vec::new(), Vec::new(), coarseness as usize);
        let meshes = species.variants.iter().map(|levels| {
            let first = skipped.min(levels.len() - 1);
            let kept = levels[first..].iter().map(|mesh| {
                let (start, base) = (indices.len() as u32, vertices.len() as i32);
                vertices.extend_from_slice(&mesh.vertices);
                indices.extend_from_slice(&mesh.indices);
                (start..indices.len() as u32, base)
            });
            let kept: Vec<_> = kept.collect();
            std::iter::repeat_n(kept[0].clone(), first).chain(kept).collect()
        });
        let (meshes, summary) = (meshes.collect(), &layer.summary);
        let kind = Kind {
            gains: layer.gains.map(|gain| gain.extend(0.0).into()),
            sway: summary.sway.extend(summary.height()).into(),
            color: summary.color.extend(summary.leafiness).into(),
            traits: [summary.is_grass_tuft.into(), summary.lies_flat.into(), 0.0, 0.0],
            shapes: std::array::from_fn(|variant| {
                summary
                    .variant_bounds
                    .get(variant)
                    .map_or([0.0; 4], |shape| [shape.radius, shape.heights[1], 0.0, 0.0])
            }),
        };
        let levels =
            (species.textures[0].bitmap().size[0] / LEAST_TEXELS).max(1).ilog2() as usize + 1;
        SpeciesGpu {
            kind: self.buffer(bytemuck::bytes_of(&kind), BufferUsages::UNIFORM),
            vertices: self.buffer(bytemuck::cast_slice(&vertices), BufferUsages::VERTEX),
            indices: self.buffer(bytemuck::cast_slice(&indices), BufferUsages::INDEX),
            meshes,
            textures: self.array(&species.textures, skipped..levels.max(skipped + 1)),
            impostors: (!species.impostors.is_empty())
                .then(|| self.array(&species.impostors, skipped..IMPOSTOR_MIPS)),
        }
    }

    fn array(&self, layers: &[species::SpeciesTexture], levels: Range<usize>) -> Texture {
        let [width, height] = layers[0].bitmap().size.map(|side| side as u32 >> levels.start);
        // The array is sRGB, so normals go in as whatever comes out of that as they were.
        let encoded: [u8; 256] =
            std::array::from_fn(|value| wold_mesh::to_srgb(value as f32 / 255.0));
        let encode = |value: u8| encoded[usize::from(value)];
        let mut texels = Vec::with_capacity(layers.len() * (width * height) as usize * 4 / 3);
        for layer in layers {
            for mipmap in &layer.mipmaps()[levels.clone()] {
                match layer {
                    species::SpeciesTexture::Color(_) => texels.extend_from_slice(&mipmap.pixels),
                    species::SpeciesTexture::Normals(_) => texels.extend(
                        mipmap
                            .pixels
                            .iter()
                            .map(|&[x, y, z, w]| [encode(x), encode(y), encode(z), w]),
                    ),
                }
            }
        }
        let descriptor = TextureDescriptor {
            label: Some("wold vegetation"),
            size: Extent3d { width, height, depth_or_array_layers: layers.len() as u32 },
            mip_level_count: levels.len() as u32,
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
