//! The materials of the sky dome and the sea, and the uniform that they share.

use bevy::asset::embedded_asset;
use bevy::mesh::MeshVertexBufferLayoutRef;
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::{ShaderRef, load_shader_library};
use bevy_wold_world::WorldOrigin;

use crate::active_sky::ActiveSky;
use crate::daylight::Daylight;

/// Waves repeat exactly over this many metres, so that a shift of the origin does not move them.
const WAVE_PERIOD: f64 = 4096.0;

/// Registers both materials and their shaders.
pub(crate) fn plugin(app: &mut App) {
    load_shader_library!(app, "sky.wgsl");
    embedded_asset!(app, "dome.wgsl");
    embedded_asset!(app, "sea.wgsl");
    app.add_plugins(MaterialPlugin::<DomeMaterial>::default())
        .add_plugins(MaterialPlugin::<SeaMaterial>::default());
}

/// The sky as shaders read it. `sky.wgsl` mirrors it, and describes each field.
#[derive(ShaderType, Clone, Copy, Default)]
pub(crate) struct SkyUniform {
    to_sun: Vec3,
    cloud_cover: f32,
    sun_color: Vec3,
    sea_level: f32,
    zenith_color: Vec3,
    sea_clarity: f32,
    horizon_color: Vec3,
    wave_offset: Vec2,
    world_center: Vec2,
    world_half_size: Vec2,
}

impl SkyUniform {
    /// The uniform for `active`, with its positions measured from the floating `origin`.
    pub(crate) fn new(active: &ActiveSky, origin: WorldOrigin) -> Self {
        let sky = &active.sky;
        let daylight = Daylight::new(sky);
        let world_center = active.world_corner + active.world_size / 2.0;
        Self {
            to_sun: daylight.to_sun,
            cloud_cover: sky.clouds,
            sun_color: daylight.sun,
            sea_level: sky.sea_level.unwrap_or(active.lowest_ground),
            zenith_color: daylight.zenith,
            sea_clarity: sky.sea_clarity,
            horizon_color: daylight.horizon,
            wave_offset: (origin.0 % WAVE_PERIOD).as_vec2(),
            world_center: (world_center - origin.0).as_vec2(),
            world_half_size: active.world_size.as_vec2() / 2.0,
        }
    }
}

/// Draws the sky, the sun's disc and the clouds, behind everything else.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct DomeMaterial {
    #[uniform(0)]
    pub(crate) sky: SkyUniform,
}

impl Material for DomeMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_sky/dome.wgsl".into()
    }

    /// Masked meshes are drawn after opaque ones, so only the sky that shows is shaded.
    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Mask(0.5)
    }

    fn enable_prepass() -> bool {
        false
    }
}

/// Draws the sea, blended over whatever lies under it.
#[derive(Asset, TypePath, AsBindGroup, Clone, Default)]
pub(crate) struct SeaMaterial {
    #[uniform(0)]
    pub(crate) sky: SkyUniform,
}

impl Material for SeaMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_sky/sea.wgsl".into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Premultiplied
    }

    /// Sorts the sea behind every other transparent thing.
    fn depth_bias(&self) -> f32 {
        -1e9
    }

    fn enable_prepass() -> bool {
        false
    }

    /// The surface shows from below too.
    fn specialize(
        _pipeline: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _layout: &MeshVertexBufferLayoutRef,
        _key: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        descriptor.primitive.cull_mode = None;
        Ok(())
    }
}
