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
const SAMPLER: u32 = 4;
const MASKS: u32 = 5;
const SMALL_COLORS: u32 = 20;
const SMALL_DETAILS: u32 = 21;
const LARGE_COLORS: u32 = 22;
const LARGE_DETAILS: u32 = 23;

const FILTERABLE: TextureSampleType = TextureSampleType::Float { filterable: true };

/// The layout of what a shader needs to find the ground's height, slope and colour at a place.
pub(crate) fn ground_layout(stages: ShaderStages) -> Vec<BindGroupLayoutEntry> {
    vec![
        uniform_buffer::<TerrainUniform>(false).build(UNIFORM, stages),
        texture_2d_array(TextureSampleType::Sint).build(HEIGHTS, stages),
        texture_2d_array(FILTERABLE).build(NORMALS, stages),
        texture_2d_array(FILTERABLE).build(SURFACES, stages),
        sampler(SamplerBindingType::Filtering).build(SAMPLER, stages),
        texture_2d_array(TextureSampleType::Uint).build(MASKS, stages),
    ]
}

/// The layout of all that the ground's own shaders read, which adds the materials' textures.
pub(super) fn material_layout() -> Vec<BindGroupLayoutEntry> {
    let mut entries = ground_layout(ShaderStages::VERTEX_FRAGMENT);
    for binding in [SMALL_COLORS, SMALL_DETAILS, LARGE_COLORS, LARGE_DETAILS] {
        entries.push(texture_2d_array(FILTERABLE).build(binding, ShaderStages::FRAGMENT));
    }
    entries
}

/// Tells whether two frames bind the same resources.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct GroundBindingsId {
    uniform: BufferId,
    sampler: SamplerId,
    masks: TextureId,
    materials: TextureId,
}

impl TerrainFrame {
    /// The resources for [`ground_layout`].
    pub(crate) fn ground_bindings(&self) -> Vec<Binding> {
        vec![
            (UNIFORM, bind_buffer(&self.gpu.uniform)),
            (HEIGHTS, bind_array(&self.gpu.heights)),
            (NORMALS, bind_array(&self.gpu.normals)),
            (SURFACES, bind_array(&self.gpu.surfaces)),
            (SAMPLER, bind_sampler(self.sampler())),
            (MASKS, bind_array(self.mask_texture())),
        ]
    }

    /// The resources for [`material_layout`].
    pub(super) fn material_bindings(&self) -> Vec<Binding> {
        let mut bindings = self.ground_bindings();
        bindings.extend([
            (SMALL_COLORS, bind_array(&self.materials.small.colors)),
            (SMALL_DETAILS, bind_array(&self.materials.small.details)),
            (LARGE_COLORS, bind_array(&self.materials.large.colors)),
            (LARGE_DETAILS, bind_array(&self.materials.large.details)),
        ]);
        bindings
    }

    /// A value that changes whenever a bind group of the ground's resources must be made again.
    pub(crate) fn bindings_id(&self) -> GroundBindingsId {
        GroundBindingsId {
            // The tiles' textures are allocated together with the uniform.
            uniform: self.gpu.uniform.id(),
            sampler: self.sampler().id(),
            masks: self.mask_texture().id(),
            materials: self.materials.small.colors.id(),
        }
    }

    fn sampler(&self) -> &Sampler {
        if self.has_simple_shading { &self.gpu.plain_sampler } else { &self.gpu.sampler }
    }

    fn mask_texture(&self) -> &Texture {
        self.masks.as_ref().map_or(&self.gpu.fallback_masks, |masks| &masks.texture)
    }
}
