//! The sun: a directional light whose shadows reach across the world.

use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder};
use bevy::prelude::*;
use bevy_wold_world::{IgnoreOrigin, Quality};

use crate::SkySettings;
use crate::active_sky::ActiveSky;
use crate::daylight::{Daylight, SUN_LUX};

/// Shadows reach as far as the world's diagonal, but at least this many metres.
const MIN_SHADOW_DISTANCE: f32 = 1000.0;

/// The directional light that [`SkyPlugin`](crate::SkyPlugin) drives.
///
/// A game may spawn one itself, or change the one that is there. The plugin then leaves alone each of
/// its colour, illuminance, shadows, bias, direction and cascades that the game has set.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold::sky"]
#[require(DrivenValues)]
pub struct Sun;

/// What the plugin last gave a sun, and before that Bevy's defaults. A value that differs is the game's.
#[derive(Component, Default)]
pub(crate) struct DrivenValues {
    light: DirectionalLight,
    rotation: Quat,
    cascades: CascadeShadowConfig,
}

/// Sets a value to `wanted`, unless the game has changed it from what it was last `given`.
fn drive<T: PartialEq + Clone>(value: &mut T, given: &mut T, wanted: T) {
    if value == given {
        value.clone_from(&wanted);
        *given = wanted;
    }
}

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

type SunComponents = (
    &'static mut DirectionalLight,
    &'static mut Transform,
    &'static mut CascadeShadowConfig,
    &'static mut DrivenValues,
);

/// Sets the sun's colour, direction and shadow cascades when the sky or the settings change.
pub(crate) fn update_sun(
    mut suns: Query<SunComponents, With<Sun>>,
    active: Res<ActiveSky>,
    settings: Res<SkySettings>,
    quality: Res<Quality>,
) {
    let daylight = Daylight::new(&active.sky);
    for (mut light, mut transform, mut cascades, mut given) in &mut suns {
        if !active.is_changed()
            && !settings.is_changed()
            && !quality.is_changed()
            && !given.is_added()
        {
            continue;
        }
        let color = LinearRgba::from_vec3(daylight.sun / SUN_LUX).into();
        // A sun that has set draws no shadow maps.
        let has_shadows = settings.shadows && daylight.sun != Vec3::ZERO;
        let rotation = Transform::default().looking_to(-daylight.to_sun, Vec3::Y).rotation;
        drive(&mut light.color, &mut given.light.color, color);
        drive(&mut light.illuminance, &mut given.light.illuminance, SUN_LUX);
        drive(&mut light.shadow_maps_enabled, &mut given.light.shadow_maps_enabled, has_shadows);
        drive(&mut light.shadow_normal_bias, &mut given.light.shadow_normal_bias, 2.4);
        drive(&mut transform.rotation, &mut given.rotation, rotation);
        if cascades.reflect_partial_eq(&given.cascades) == Some(true) {
            given.cascades = cascades_for(&active, *quality);
            *cascades = given.cascades.clone();
        }
    }
}

/// Cascades that reach across the world, or as far as a preset allows.
fn cascades_for(active: &ActiveSky, quality: Quality) -> CascadeShadowConfig {
    let max_distance = quality.pick([400.0, 2500.0, 30_000.0, 30_000.0]);
    let world_diagonal = active.world_size.length() as f32;
    let distance = world_diagonal.max(MIN_SHADOW_DISTANCE).min(max_distance);
    CascadeShadowConfigBuilder {
        num_cascades: quality.pick([2, 3, 4, 4]),
        maximum_distance: distance,
        first_cascade_far_bound: distance.sqrt() * quality.pick([1.6, 0.8, 0.7, 0.7]),
        ..default()
    }
    .build()
}
