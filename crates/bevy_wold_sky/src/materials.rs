//! The meshes and materials of the sky and the sea. Their shaders place the vertices.

use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, MeshVertexBufferLayoutRef, PrimitiveTopology};
use bevy::pbr::{MaterialPipeline, MaterialPipelineKey};
use bevy::prelude::*;
use bevy::render::render_resource::{
    AsBindGroup, RenderPipelineDescriptor, ShaderType, SpecializedMeshPipelineError,
};
use bevy::shader::ShaderRef;

use crate::Weather;
use crate::daylight::Daylight;
use bevy_wold_world::WorldOrigin;

/// Waves repeat exactly over this many metres, so that a shift of the origin does not move them.
const WAVE_PERIOD: f64 = 4096.0;

/// `sky.wgsl` mirrors this.
#[derive(ShaderType, Clone, Copy, Default)]
pub(crate) struct SkyUniform {
    to_sun: Vec3,
    clouds: f32,
    sun: Vec3,
    sea_level: f32,
    zenith: Vec3,
    sea_clarity: f32,
    horizon: Vec3,
    wave_offset: Vec2,
    world_middle: Vec2,
    world_half_size: Vec2,
}

impl SkyUniform {
    pub(crate) fn new(weather: &Weather, origin: WorldOrigin) -> Self {
        let sky = &weather.sky;
        let Daylight { to_sun, sun, zenith, horizon } = Daylight::of(sky);
        Self {
            to_sun,
            clouds: sky.clouds,
            sun,
            sea_level: sky.sea_level.unwrap_or(weather.lowest_ground),
            zenith,
            sea_clarity: sky.sea_clarity,
            horizon,
            wave_offset: (origin.0 % WAVE_PERIOD).as_vec2(),
            world_middle: (weather.world_corner + weather.world_size / 2.0 - origin.0).as_vec2(),
            world_half_size: weather.world_size.as_vec2() / 2.0,
        }
    }
}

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

    /// Sorts it behind every other transparent thing.
    fn depth_bias(&self) -> f32 {
        -1e9
    }

    fn enable_prepass() -> bool {
        false
    }

    fn specialize(
        _: &MaterialPipeline,
        descriptor: &mut RenderPipelineDescriptor,
        _: &MeshVertexBufferLayoutRef,
        _: MaterialPipelineKey<Self>,
    ) -> Result<(), SpecializedMeshPipelineError> {
        descriptor.primitive.cull_mode = None;
        Ok(())
    }
}

fn mesh(positions: Vec<Vec3>, indices: Vec<u16>) -> Mesh {
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_indices(Indices::U16(indices))
}

/// One triangle that covers clip space.
pub(crate) fn screen() -> Mesh {
    mesh(vec![vec3(-1.0, -1.0, 0.0), vec3(3.0, -1.0, 0.0), vec3(-1.0, 3.0, 0.0)], vec![0, 1, 2])
}

/// A level disc out to 2,000 km, in rings that double, so that depth stays exact near its centre.
pub(crate) fn disc() -> Mesh {
    const SPOKES: u16 = 12;
    const RINGS: u16 = 19;
    let vertex = |ring: u16, spoke: u16| {
        let (z, x) = (f32::from(spoke) / f32::from(SPOKES) * std::f32::consts::TAU).sin_cos();
        vec3(x, 0.0, z) * if ring == 0 { 0.0 } else { (8 << ring) as f32 }
    };
    let points =
        |rings: u16| (0..rings).flat_map(|ring| (0..SPOKES).map(move |spoke| (ring, spoke)));
    let quads = points(RINGS - 1).flat_map(|(ring, spoke)| {
        let [a, b] = [spoke, (spoke + 1) % SPOKES].map(|spoke| ring * SPOKES + spoke);
        [a, b, a + SPOKES, b, b + SPOKES, a + SPOKES]
    });
    mesh(points(RINGS).map(|(ring, spoke)| vertex(ring, spoke)).collect(), quads.collect())
}
