//! The one directional light: the sun by day, and the moon by night.

use bevy::light::{CascadeShadowConfig, CascadeShadowConfigBuilder};
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy_wold_world::{IgnoreOrigin, Quality};

use crate::driven::drive;
use crate::{Daylight, SkySettings};

/// The directional light that [`SkyPlugin`](crate::SkyPlugin) drives. At night it is the moon.
///
/// A game may spawn one itself, or change the one that is there. The plugin then leaves alone each of
/// its colour, illuminance, shadows, bias, direction and cascades that the game has set. If the game
/// turns it, the sky follows.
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

impl DrivenValues {
    /// The unit vector towards a sun that the game has turned.
    pub(crate) fn direction_of_game(&self, transform: &Transform) -> Option<Vec3> {
        (transform.rotation != self.rotation).then(|| *transform.back())
    }
}

/// Spawns a sun unless there is one.
pub(crate) fn spawn_if_missing(mut commands: Commands, suns: Query<(), With<Sun>>) {
    if suns.is_empty() {
        commands.spawn((Sun, DirectionalLight::default(), IgnoreOrigin));
    }
}

type SunComponents = (
    &'static mut DirectionalLight,
    &'static mut Transform,
    &'static mut CascadeShadowConfig,
    &'static mut DrivenValues,
);

/// Sets the sun's colour, direction and shadow cascades when the light or the settings change.
pub(crate) fn update_sun(
    mut suns: Query<SunComponents, With<Sun>>,
    atmospheres: Query<(), With<AtmosphereSettings>>,
    daylight: Res<Daylight>,
    settings: Res<SkySettings>,
    quality: Res<Quality>,
    mut had_atmosphere: Local<bool>,
) {
    // Bevy's atmosphere dims and reddens the light itself.
    let has_atmosphere = !atmospheres.is_empty();
    let lighting = &daylight.lighting;
    let lux = if has_atmosphere { lighting.direct_above_air } else { lighting.direct };
    let is_new_air = std::mem::replace(&mut *had_atmosphere, has_atmosphere) != has_atmosphere;
    let has_changed =
        is_new_air || daylight.is_changed() || settings.is_changed() || quality.is_changed();

    for (mut light, mut transform, mut cascades, mut given) in &mut suns {
        if !has_changed && !given.is_added() {
            continue;
        }
        let illuminance = lux.max_element();
        let color = if illuminance > 0.0 { lux / illuminance } else { Vec3::ONE };
        // A light that is out draws no shadow maps.
        let has_shadows = settings.shadows && illuminance > 0.0;
        let rotation = Transform::default().looking_to(-lighting.to_light, Vec3::Y).rotation;
        drive(&mut light.color, &mut given.light.color, LinearRgba::from_vec3(color).into());
        drive(&mut light.illuminance, &mut given.light.illuminance, illuminance);
        drive(&mut light.shadow_maps_enabled, &mut given.light.shadow_maps_enabled, has_shadows);
        drive(&mut light.shadow_normal_bias, &mut given.light.shadow_normal_bias, 2.4);
        drive(&mut transform.rotation, &mut given.rotation, rotation);
        let is_new_preset = quality.is_changed() || given.is_added();
        if is_new_preset && cascades.reflect_partial_eq(&given.cascades) == Some(true) {
            given.cascades = cascades_for(*quality);
            *cascades = given.cascades.clone();
        }
    }
}

/// Cascades for what is near. The land's own shadow maps take over where they end.
fn cascades_for(quality: Quality) -> CascadeShadowConfig {
    CascadeShadowConfigBuilder {
        num_cascades: quality.pick([2, 3, 3, 4]),
        maximum_distance: quality.pick([200.0, 900.0, 1600.0, 3000.0]),
        first_cascade_far_bound: quality.pick([24.0, 36.0, 45.0, 60.0]),
        ..default()
    }
    .build()
}
