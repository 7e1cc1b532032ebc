//! The sun: a directional light whose shadows reach across the world.

use bevy::light::CascadeShadowConfigBuilder;
use bevy::prelude::*;
use bevy_wold_world::IgnoreOrigin;

use crate::SkySettings;
use crate::active_sky::ActiveSky;
use crate::daylight::{Daylight, SUN_LUX};

/// Shadows reach as far as the world's diagonal, but at least this many metres.
const MIN_SHADOW_DISTANCE: f32 = 1000.0;
/// Shadows reach at most this many metres, however large the world is.
const MAX_SHADOW_DISTANCE: f32 = 30_000.0;

/// The directional light that [`SkyPlugin`](crate::SkyPlugin) drives.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::sky"]
pub struct Sun;

/// Spawns a sun unless there is one.
pub(crate) fn spawn_if_missing(
    mut commands: Commands,
    suns: Query<(), With<Sun>>,
    mut active: ResMut<ActiveSky>,
) {
    if suns.is_empty() {
        commands.spawn((Sun, DirectionalLight::default(), IgnoreOrigin));
        // The new sun gets its colour and direction as after any change of the sky.
        active.set_changed();
    }
}

/// Sets the sun's colour, direction and shadow cascades when the sky or the settings change.
pub(crate) fn update_sun(
    mut commands: Commands,
    mut suns: Query<(Entity, &mut DirectionalLight, &mut Transform), With<Sun>>,
    active: Res<ActiveSky>,
    settings: Res<SkySettings>,
) {
    if !active.is_changed() && !settings.is_changed() {
        return;
    }
    let daylight = Daylight::new(&active.sky);
    let world_diagonal = active.world_size.length() as f32;
    let shadow_distance = world_diagonal.clamp(MIN_SHADOW_DISTANCE, MAX_SHADOW_DISTANCE);
    for (entity, mut light, mut transform) in &mut suns {
        light.color = LinearRgba::from_vec3(daylight.sun / SUN_LUX).into();
        light.illuminance = SUN_LUX;
        light.shadow_maps_enabled = settings.shadows;
        light.shadow_normal_bias = 2.4;
        transform.look_to(-daylight.to_sun, Vec3::Y);
        let cascades = CascadeShadowConfigBuilder {
            maximum_distance: shadow_distance,
            first_cascade_far_bound: shadow_distance.sqrt() * 0.7,
            ..default()
        };
        commands.entity(entity).insert(cascades.build());
    }
}
