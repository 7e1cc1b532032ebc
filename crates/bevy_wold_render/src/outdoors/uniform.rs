//! The parameters that every material can read of the outdoors.

use bevy::pbr::{GpuDirectionalLight, LightMeta, ViewLightsUniformOffset};
use bevy::prelude::*;
use bevy::render::render_resource::ShaderType;
use bevy::render::renderer::RenderQueue;
use bevy::render::sync_world::MainEntity;
use bytemuck::{Pod, Zeroable};
use wold_sky::land::MAX_LEVELS;

use super::OutdoorFrame;
use super::maps::OutdoorMaps;

/// The clouds repeat over this many metres. `clouds.wgsl` has it too.
pub const CLOUD_PERIOD: f64 = 12_288.0;
/// The noise of snow and puddles repeats over this many metres.
pub const NOISE_PERIOD: f64 = 1536.0;

/// The slots among Bevy's directional lights that hold the levels' places, and the parameters.
const LEVELS_SLOT: u64 = 8;
const PARAMETERS_SLOT: u64 = 9;
/// The bytes from one of a light's cascades to the next. Each starts with a matrix, which is what is used.
const CASCADE_BYTES: u64 = 80;

/// The light and the weather in one frame. `bindings.wgsl` mirrors this.
///
/// Places are relative to the floating origin, colours are linear, and light is not yet exposed.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct OutdoorUniform {
    /// The x and z that the land's clipmap is centred on.
    pub focus: Vec2,
    /// The number of the clipmap's finest level that can be used. The renderer sets it.
    pub finest_level: f32,
    /// One more than the number of its coarsest. The renderer sets it.
    pub level_count: f32,
    /// The unit vector towards the directional light that has far shadows.
    pub to_light: Vec3,
    /// The metres from a camera at which that light's cascades end.
    pub cascades_end: f32,
    /// That light's illuminance on the ground.
    pub direct: Vec3,
    /// How far the clouds have closed into a sheet, from 0 to 1.
    pub overcast: f32,
    /// That light's illuminance on the clouds.
    pub light_on_clouds: Vec3,
    /// What multiplies the sky's table, which is scaled to fit half floats. The renderer sets it.
    pub sky_scale: f32,
    /// The radiance of a white, level surface in the shade.
    pub ambient: Vec3,
    /// The height at which the haze is thickest.
    pub lowland: f32,
    /// The unit vector towards the sun.
    pub to_sun: Vec3,
    /// The radiance of a bright star.
    pub star_radiance: f32,
    /// The unit vector towards the moon.
    pub to_moon: Vec3,
    /// The radiance of the moon's lit side.
    pub moon_radiance: f32,
    /// The quaternion that turns a direction in the world into one among the stars.
    pub stars_from_world: [f32; 4],
    /// Added to x and z, it gives a place among the clouds.
    pub cloud_offset: Vec2,
    /// The height of the clouds' base.
    pub cloud_height: f32,
    /// The share of the sky that has cloud.
    pub cloud_cover: f32,
    /// The share of the light that a metre of haze, of mist and of fog each scatter at the lowland's height.
    pub haze_densities: Vec3,
    /// How hard it rains, from 0 to 1.
    pub rain: f32,
    /// The metres of height over which haze, mist and fog each thin by a factor of e.
    pub haze_heights: Vec3,
    /// How wet the ground is, from 0 to 1.
    pub wetness: f32,
    /// Added to x and z, it gives noise coordinates that do not move with the origin.
    pub noise_offset: Vec2,
    /// How much snow has settled at every height, from 0 to 1.
    pub snow_cover: f32,
    /// The height from which snow lies in any weather.
    pub snow_line: f32,
    /// The mean colour of the ground round the focus.
    pub ground_color: Vec3,
    /// The height beneath which no snow lies.
    pub sea_level: f32,
    /// The share of the directional light that the land lets through to the first camera.
    pub light_at_eye: f32,
}

/// Writes the parameters into each outdoor view's lights, over the empty slots that Bevy has just written.
pub(super) fn write_view_parameters(
    frame: Res<OutdoorFrame>,
    maps: Res<OutdoorMaps>,
    views: Query<(&MainEntity, &ViewLightsUniformOffset)>,
    lights: Res<LightMeta>,
    queue: Res<RenderQueue>,
) {
    let Some(buffer) = lights.view_gpu_lights.buffer() else { return };
    let mut uniform = OutdoorUniform { sky_scale: maps.sky_scale, ..frame.uniform };
    let mut places = [Vec4::ZERO; MAX_LEVELS];
    if maps.has_land {
        uniform.finest_level = frame.finest_level as f32;
        uniform.level_count = (frame.finest_level + frame.levels.len()) as f32;
        for (place, level) in places[frame.finest_level..].iter_mut().zip(&frame.levels) {
            *place = frame.place_of(level);
        }
    }

    for (entity, offset) in &views {
        let Some(camera) = frame.cameras.iter().find(|camera| camera.entity == entity.id()) else {
            continue;
        };
        let switches =
            vec4(frame.cloud_steps as f32, 1.0, camera.has_haze.into(), camera.has_sky.into());
        let parameters = [bytemuck::bytes_of(&switches), bytemuck::bytes_of(&uniform)].concat();
        for (slot, bytes) in
            [(LEVELS_SLOT, bytemuck::cast_slice(&places)), (PARAMETERS_SLOT, &parameters[..])]
        {
            let start = u64::from(offset.offset) + slot * GpuDirectionalLight::min_size().get();
            // The cascades' other fields lie between the matrices.
            let mut padded = Vec::new();
            for matrix in bytes.chunks(size_of::<Mat4>()) {
                padded.resize(padded.len().next_multiple_of(CASCADE_BYTES as usize), 0);
                padded.extend_from_slice(matrix);
            }
            queue.write_buffer(buffer, start, &padded);
        }
    }
}
