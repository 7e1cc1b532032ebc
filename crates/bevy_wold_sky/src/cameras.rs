//! Gives each viewer's camera the sky's light and haze.

use bevy::camera::Exposure;
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_wold_world::Viewer;

use crate::active_sky::ActiveSky;
use crate::daylight::{Daylight, haze_extinction};

/// A camera that the sky lights.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct LitCamera {
    entity: Entity,
    transform: &'static GlobalTransform,
    exposure: Option<&'static Exposure>,
    /// `None` until [`update_cameras`] has inserted both.
    fog_and_light: Option<(&'static mut DistanceFog, &'static EnvironmentMapLight)>,
}

/// Keeps each viewer's environment light in step with the sky, and its fog with its altitude too.
pub(crate) fn update_cameras(
    mut commands: Commands,
    mut cameras: Query<LitCamera, (With<Viewer>, With<Camera3d>)>,
    active: Res<ActiveSky>,
    mut images: ResMut<Assets<Image>>,
) {
    let daylight = Daylight::new(&active.sky);
    for camera in &mut cameras {
        let mut entity = commands.entity(camera.entity);
        let is_new = camera.fog_and_light.is_none();
        if (is_new || active.is_changed()) && active.sky.sea_level.is_some() {
            // The sea reads how deep it is from the depth prepass.
            entity.insert_if_new(DepthPrepass);
        }

        let altitude = camera.transform.translation().y - active.lowest_ground;
        let extinction = haze_extinction(active.sky.visibility, altitude);
        let exposure = camera.exposure.copied().unwrap_or_default().exposure();
        let haze = DistanceFog {
            color: LinearRgba::from_vec3(daylight.horizon * exposure).into(),
            falloff: FogFalloff::Atmospheric { extinction, inscattering: extinction },
            ..default()
        };

        let Some((mut fog, light)) = camera.fog_and_light else {
            let no_flat_ambient = AmbientLight { brightness: 0.0, ..default() };
            entity.insert((haze, environment_light(&daylight, &mut images), no_flat_ambient));
            continue;
        };
        *fog = haze;
        if active.is_changed() {
            recolor(light, &daylight, &mut images);
        }
    }
}

/// An environment light that blends from the sky's colour above to the ground's below.
fn environment_light(daylight: &Daylight, images: &mut Assets<Image>) -> EnvironmentMapLight {
    let ambient = daylight.ambient();
    EnvironmentMapLight::hemispherical_gradient(
        images,
        LinearRgba::from_vec3(ambient.above),
        LinearRgba::from_vec3(ambient.sides),
        LinearRgba::from_vec3(ambient.below),
    )
}

/// Gives `light` the colours of `daylight`, in the image that it has already.
///
/// A new image would leave the camera with no sky light for a frame, and so for as long as the sun moves.
fn recolor(light: &EnvironmentMapLight, daylight: &Daylight, images: &mut Assets<Image>) {
    let new_light = environment_light(daylight, images);
    if let Some(image) = images.remove(&new_light.diffuse_map)
        && let Err(error) = images.insert(&light.diffuse_map, image)
    {
        warn!("the sky's light was not updated: {error}");
    }
}
