//! Falling rain and snow: quads in a box round each camera, which their shader moves.

use bevy::asset::{RenderAssetUsages, embedded_asset};
use bevy::camera::visibility::NoFrustumCulling;
use bevy::light::NotShadowCaster;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::render_resource::{AsBindGroup, ShaderType};
use bevy::shader::ShaderRef;
use bevy_wold_world::{IgnoreOrigin, Quality, Wind};
use wold_core::noise;

use crate::{Daylight, SkySettings, SkySystems};

pub(crate) fn plugin(app: &mut App) {
    embedded_asset!(app, "precipitation.wgsl");
    app.add_plugins(MaterialPlugin::<PrecipitationMaterial>::default())
        .add_systems(Update, update_precipitation.after(SkySystems));
}

/// What falls. `precipitation.wgsl` mirrors this.
#[derive(ShaderType, Clone, Copy, Default, PartialEq)]
struct Precipitation {
    /// The wind along x and z, where 1 is a gale.
    wind: Vec2,
    /// The share of the quads that are raindrops.
    rain: f32,
    /// The share that are snowflakes.
    snowfall: f32,
}

#[derive(Asset, TypePath, AsBindGroup, Clone)]
struct PrecipitationMaterial {
    #[uniform(0)]
    falling: Precipitation,
}

impl Material for PrecipitationMaterial {
    fn vertex_shader() -> ShaderRef {
        Self::fragment_shader()
    }

    fn fragment_shader() -> ShaderRef {
        "embedded://bevy_wold_sky/precipitation.wgsl".into()
    }

    fn alpha_mode(&self) -> AlphaMode {
        AlphaMode::Blend
    }

    /// It is round the camera, and so is sorted as nearer than all else.
    fn depth_bias(&self) -> f32 {
        1e9
    }

    fn enable_prepass() -> bool {
        false
    }
}

/// Keeps an entity for the precipitation while any falls.
fn update_precipitation(
    mut commands: Commands,
    entities: Query<(Entity, &MeshMaterial3d<PrecipitationMaterial>)>,
    (mut meshes, mut materials): (ResMut<Assets<Mesh>>, ResMut<Assets<PrecipitationMaterial>>),
    daylight: Res<Daylight>,
    wind: Res<Wind>,
    settings: Res<SkySettings>,
    quality: Res<Quality>,
) {
    // Rounding spares the material a change in every frame.
    let rounded = |share: f32| (crate::settings::within(share, 0.0, 1.0) * 128.0).round() / 128.0;
    let falling = Precipitation {
        wind: wind.direction * rounded(wind.strength),
        rain: rounded(daylight.weather.rain),
        snowfall: rounded(daylight.weather.snowfall),
    };
    let is_falling = settings.visible && falling.rain + falling.snowfall > 0.0;
    match entities.iter().next() {
        Some((entity, _)) if !is_falling || quality.is_changed() => {
            commands.entity(entity).despawn()
        }
        Some((_, material)) => {
            if let Some(mut material) = materials.get_mut(material)
                && material.falling != falling
            {
                material.falling = falling;
            }
        }
        None if is_falling => {
            let mesh = Mesh3d(meshes.add(quads(quality.pick([5000, 10_000, 18_000, 30_000]))));
            let material = MeshMaterial3d(materials.add(PrecipitationMaterial { falling }));
            commands.spawn((mesh, material, NoFrustumCulling, NotShadowCaster, IgnoreOrigin));
        }
        None => {}
    }
}

/// Quads whose four vertices share a random position from 0 to 1. Their UVs say which corner each is.
fn quads(count: u32) -> Mesh {
    let mut positions = Vec::new();
    let mut corners = Vec::new();
    let mut indices = Vec::new();
    for quad in 0..count {
        positions.extend([[0, 1, 2].map(|axis| noise::unit(1, quad as i32, axis)); 4]);
        corners.extend([[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0_f32, 1.0]]);
        indices.extend([0, 1, 2, 2, 1, 3].map(|corner| 4 * quad + corner));
    }
    Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, corners)
        .with_inserted_indices(Indices::U32(indices))
}
