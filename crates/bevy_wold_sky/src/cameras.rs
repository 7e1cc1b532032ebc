//! Gives cameras the sky's light and haze, unless the game has given them its own.

use bevy::camera::Exposure;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::light::{AtmosphereEnvironmentMapLight, GeneratedEnvironmentMapLight};
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy_wold_world::{Viewer, WoldWorld};

use crate::active_sky::ActiveSky;
use crate::daylight::{Daylight, haze_extinction};

/// On a camera: what the sky has given it. A component that differs from its record here is the game's.
#[derive(Component, Default)]
pub(crate) struct GivenBySky {
    haze: Option<DistanceFog>,
    /// The image of the `EnvironmentMapLight`.
    light: Option<Handle<Image>>,
    /// Whether it has been given an `AmbientLight` of no brightness, to go with that light.
    has_no_ambient: bool,
}

/// A 3D camera, and what it has of all that the sky may give it.
#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct SkyCamera {
    entity: Entity,
    transform: &'static GlobalTransform,
    exposure: Option<&'static Exposure>,
    layers: Option<&'static RenderLayers>,
    is_viewer: Has<Viewer>,
    given: Option<&'static mut GivenBySky>,
    fog: Option<&'static mut DistanceFog>,
    light: Option<&'static EnvironmentMapLight>,
    ambient: Option<&'static AmbientLight>,
    has_atmosphere: Has<AtmosphereSettings>,
    /// Bevy gives a camera with either of these an `EnvironmentMapLight`, unless it has one.
    generated_light: Option<
        AnyOf<(&'static AtmosphereEnvironmentMapLight, &'static GeneratedEnvironmentMapLight)>,
    >,
}

/// Keeps the light and haze of each camera that is a viewer, or sees a world, in step with the sky.
pub(crate) fn update_cameras(
    mut commands: Commands,
    mut cameras: Query<SkyCamera, With<Camera3d>>,
    worlds: Query<Option<&RenderLayers>, With<WoldWorld>>,
    active: Res<ActiveSky>,
    mut images: ResMut<Assets<Image>>,
) {
    let daylight = Daylight::new(&active.sky);
    for mut camera in &mut cameras {
        let camera_layers = camera.layers.unwrap_or_default();
        let sees_world =
            worlds.iter().any(|layers| camera_layers.intersects(layers.unwrap_or_default()));
        let is_outdoors = camera.is_viewer || sees_world;
        let mut entity = commands.entity(camera.entity);

        if camera.given.is_none() && !is_outdoors {
            continue;
        }

        let mut given = camera.given.as_deref_mut().map(std::mem::take).unwrap_or_default();
        // Bevy's atmosphere has a haze of its own.
        let has_haze = is_outdoors && !camera.has_atmosphere;
        let haze = has_haze.then(|| haze_for(&camera, &active, &daylight));
        given.update_haze(haze, &mut camera, &mut entity);

        let has_light = is_outdoors && camera.generated_light.is_none();
        given.update_light(has_light.then_some(&daylight), &camera, &mut entity, &mut images);
        if let Some(image) = given.light.as_ref().filter(|_| active.is_changed()) {
            recolor(image, &daylight, &mut images);
        }

        match camera.given {
            Some(mut record) => *record = given,
            None => _ = entity.insert(given),
        }
    }
}

/// Takes the sky's light off a camera as soon as Bevy is to generate one. Bevy writes into whatever
/// light the camera has, even in this very frame, and stops the app if that is not its own.
pub(crate) fn make_way_for_generated_light(
    added: On<Add, GeneratedEnvironmentMapLight>,
    cameras: Query<(&GivenBySky, &EnvironmentMapLight)>,
    mut commands: Commands,
) {
    if let Ok((given, light)) = cameras.get(added.entity)
        && given.light.as_ref() == Some(&light.diffuse_map)
    {
        commands.entity(added.entity).remove::<EnvironmentMapLight>();
    }
}

impl GivenBySky {
    /// Sets the camera's fog to `haze`, or takes the sky's fog off it. It leaves the game's fog alone.
    fn update_haze(
        &mut self,
        haze: Option<DistanceFog>,
        camera: &mut SkyCameraItem,
        entity: &mut EntityCommands,
    ) {
        let given = self.haze.take();
        let is_given = |fog: &DistanceFog| {
            given.as_ref().is_some_and(|given| given.reflect_partial_eq(fog) == Some(true))
        };
        if camera.fog.as_deref().is_some_and(|fog| !is_given(fog)) {
            return;
        }
        self.haze.clone_from(&haze);
        match (haze, &mut camera.fog) {
            (Some(haze), Some(fog)) => **fog = haze,
            (Some(haze), None) => _ = entity.insert_if_new(haze),
            (None, Some(_)) => _ = entity.remove::<DistanceFog>(),
            (None, None) => {}
        }
    }

    /// Gives the camera an environment light of `daylight`, or takes the sky's off it. It leaves the game's alone.
    fn update_light(
        &mut self,
        daylight: Option<&Daylight>,
        camera: &SkyCameraItem,
        entity: &mut EntityCommands,
        images: &mut Assets<Image>,
    ) {
        let is_given =
            camera.light.is_some_and(|light| self.light.as_ref() == Some(&light.diffuse_map));
        if let Some(daylight) = daylight
            && camera.light.is_none()
        {
            let light = environment_light(daylight, images);
            self.light = Some(light.diffuse_map.clone());
            // It takes the place of Bevy's flat ambient light.
            self.has_no_ambient |= camera.ambient.is_none();
            entity.insert_if_new((light, AmbientLight { brightness: 0.0, ..default() }));
        } else if daylight.is_none() || !is_given {
            self.light = None;
            if is_given {
                entity.remove::<EnvironmentMapLight>();
            }
            let is_still_dark = camera.ambient.is_some_and(|ambient| ambient.brightness == 0.0);
            if std::mem::take(&mut self.has_no_ambient) && is_still_dark {
                entity.remove::<AmbientLight>();
            }
        }
    }
}

/// The haze that a camera sees at its altitude and exposure.
fn haze_for(camera: &SkyCameraItem, active: &ActiveSky, daylight: &Daylight) -> DistanceFog {
    let altitude = camera.transform.translation().y - active.lowest_ground;
    let extinction = haze_extinction(active.sky.visibility, altitude);
    let exposure = camera.exposure.copied().unwrap_or_default().exposure();
    DistanceFog {
        color: LinearRgba::from_vec3(daylight.horizon * exposure).into(),
        falloff: FogFalloff::Atmospheric { extinction, inscattering: extinction },
        ..default()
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

/// Gives the image of an environment light the colours of `daylight`.
///
/// A new image would leave the camera with no sky light for a frame, and so for as long as the sun moves.
fn recolor(target: &Handle<Image>, daylight: &Daylight, images: &mut Assets<Image>) {
    let new_light = environment_light(daylight, images);
    if let Some(image) = images.remove(&new_light.diffuse_map)
        && let Err(error) = images.insert(target, image)
    {
        warn!("the sky's light was not updated: {error}");
    }
}
