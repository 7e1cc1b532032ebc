//! The textures of one world's ground materials on the GPU.

use bevy::render::render_resource::{Texture, TextureFormat};
use bevy::render::renderer::RenderQueue;
use wold_format::{GroundTexture, TexelEncoding, TextureLayout, TextureSetSize};

use super::texture_arrays::{ArrayShape, create_array, rows, write_layer};
use crate::Renderer;

const LABEL: &str = "wold materials";

/// The two sets of texture arrays that a [`TextureLayout`] describes. Any thread may upload to them.
pub struct MaterialTextures {
    queue: RenderQueue,
    layout: TextureLayout,
    pub(super) small: TextureSet,
    pub(super) large: TextureSet,
}

/// The textures of some materials, all at one size.
pub(super) struct TextureSet {
    /// A layer of colour and height for each material.
    pub(super) colors: Texture,
    /// Two layers for each material: its normals, and then its occlusion and roughness.
    pub(super) details: Texture,
}

impl TextureSet {
    fn new(renderer: &Renderer, set: TextureSetSize, encoding: TexelEncoding) -> Self {
        let [color_format, detail_format] = match encoding {
            TexelEncoding::Blocks => [TextureFormat::Bc7RgbaUnorm, TextureFormat::Bc5RgUnorm],
            TexelEncoding::Plain => [TextureFormat::Rgba8Unorm, TextureFormat::Rg8Unorm],
        };
        // A set with no material still has to be bound.
        let materials = set.materials.max(1);
        let create = |layers: u32, format: TextureFormat| {
            let shape =
                ArrayShape { size: set.size, layers, mip_levels: set.size.ilog2() + 1, format };
            create_array(&renderer.device, &renderer.queue, LABEL, shape)
        };
        Self {
            colors: create(materials, color_format),
            details: create(2 * materials, detail_format),
        }
    }
}

impl MaterialTextures {
    /// Allocates room for every texture of `layout`.
    pub fn new(renderer: &Renderer, layout: TextureLayout) -> Self {
        Self {
            queue: RenderQueue::clone(&renderer.queue),
            small: TextureSet::new(renderer, layout.small, layout.encoding),
            large: TextureSet::new(renderer, layout.large, layout.encoding),
            layout,
        }
    }

    /// Where each material's texture lies, and at what size.
    pub fn layout(&self) -> &TextureLayout {
        &self.layout
    }

    /// Uploads the texture of the material with an index. It must have the size and encoding that the layout gives it.
    ///
    /// A texture that is smaller than its set is repeated to fill its layer.
    pub fn write(&self, material: usize, texture: &GroundTexture) {
        let place = self.layout.places[material];
        let set = if place.is_large { &self.large } else { &self.small };
        for mip_level in 0..set.colors.mip_level_count() {
            let level = &texture.levels[(mip_level as usize).min(texture.levels.len() - 1)];
            let level_rows = texture.encoding.rows(level.size);
            let write = |array: &Texture, layer: u32, bytes: &[u8]| {
                let filled = repeated(bytes, level_rows, rows(array, mip_level));
                write_layer(&self.queue, array, layer, mip_level, &filled);
            };
            write(&set.colors, place.layer, &level.color_and_height);
            write(&set.details, 2 * place.layer, &level.normals);
            write(&set.details, 2 * place.layer + 1, &level.occlusion_and_roughness);
        }
    }
}

/// Repeats a square of `rows` rows, of texels or blocks, until it has `wanted_rows`.
fn repeated(square: &[u8], rows: u32, wanted_rows: u32) -> Vec<u8> {
    let copies = (wanted_rows / rows) as usize;
    let mut band = Vec::with_capacity(square.len() * copies);
    for row in square.chunks_exact(square.len() / rows as usize) {
        for _ in 0..copies {
            band.extend_from_slice(row);
        }
    }
    band.repeat(copies)
}
