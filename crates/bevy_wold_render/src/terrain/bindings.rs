//! The ground's bindings, as `bindings.wgsl` numbers them. Vegetation binds most of them too.

use bevy::render::render_resource::binding_types::{sampler, texture_2d_array, uniform_buffer};
use bevy::render::render_resource::*;

use super::TerrainFrame;
use super::uniform::TerrainUniform;
use crate::gpu_data::{Binding, bind_array, bind_buffer, bind_sampler};

const UNIFORM: u32 = 0;
const HEIGHTS: u32 = 1;
const NORMALS: u32 = 2;
const SURFACES: u32 = 3;
const MATERIAL_TEXTURES: u32 = 4;
const SAMPLER: u32 = 5;
const MASKS: u32 = 6;

const FILTERABLE: TextureSampleType = TextureSampleType::Float { filterable: true };

/// The layout of what a shader needs to find the ground's height, slope and colour at a place.
///
/// `stages` read the textures. Fragment shaders can always read the uniform.
pub(crate) fn ground_layout(stages: ShaderStages) -> Vec<BindGroupLayoutEntry> {
    vec![
        uniform_buffer::<TerrainUniform>(false).build(UNIFORM, stages | ShaderStages::FRAGMENT),
        texture_2d_array(TextureSampleType::Sint).build(HEIGHTS, stages),
        texture_2d_array(FILTERABLE).build(NORMALS, stages),
        texture_2d_array(FILTERABLE).build(SURFACES, stages),
        sampler(SamplerBindingType::Filtering).build(SAMPLER, stages),
        texture_2d_array(TextureSampleType::Uint).build(MASKS, stages),
    ]
}

/// The layout of all that the ground's own shaders read, which adds the materials' textures.
pub(super) fn material_layout() -> Vec<BindGroupLayoutEntry> {
    let stages = ShaderStages::VERTEX_FRAGMENT;
    let mut entries = ground_layout(stages);
    entries.push(texture_2d_array(FILTERABLE).build(MATERIAL_TEXTURES, stages));
    entries
}

/// Tells whether two frames bind the same resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct GroundBindingsId {
    uniform: BufferId,
    masks: TextureId,
}

impl TerrainFrame {
    /// The resources for [`ground_layout`].
    pub(crate) fn ground_bindings(&self) -> Vec<Binding> {
        vec![
            (UNIFORM, bind_buffer(&self.gpu.uniform)),
            (HEIGHTS, bind_array(&self.gpu.heights)),
            (NORMALS, bind_array(&self.gpu.normals)),
            (SURFACES, bind_array(&self.gpu.surfaces)),
            (SAMPLER, bind_sampler(&self.gpu.sampler)),
            (MASKS, bind_array(self.mask_texture())),
        ]
    }

    /// The resources for [`material_layout`].
    pub(super) fn material_bindings(&self) -> Vec<Binding> {
        let mut bindings = self.ground_bindings();
        bindings.push((MATERIAL_TEXTURES, bind_array(&self.gpu.material_textures)));
        bindings
    }

    /// A value that changes whenever a bind group of the ground's resources must be made again.
    pub(crate) fn bindings_id(&self) -> GroundBindingsId {
        // All but the masks are allocated together with the uniform.
        GroundBindingsId { uniform: self.gpu.uniform.id(), masks: self.mask_texture().id() }
    }

    fn mask_texture(&self) -> &Texture {
        self.masks.as_ref().map_or(&self.gpu.fallback_masks, |masks| &masks.texture)
    }
}
