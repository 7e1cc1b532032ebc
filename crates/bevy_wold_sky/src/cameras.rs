//! Gives cameras the sky's light, its haze and an exposure, unless the game has given them its own.

use bevy::asset::RenderAssetUsages;
use bevy::camera::Exposure;
use bevy::camera::visibility::RenderLayers;
use bevy::ecs::query::QueryData;
use bevy::light::{AtmosphereEnvironmentMapLight, GeneratedEnvironmentMapLight};
use bevy::pbr::AtmosphereSettings;
use bevy::prelude::*;
use bevy::render::render_resource::{
    Extent3d, TextureDimension, TextureFormat, TextureViewDescriptor, TextureViewDimension,
};
use bevy_wold_render::image_uploads::ImageUploads;
use bevy_wold_world::{Viewer, WoldWorld, WorldOrigin};
use half::f16;

use crate::land::LandAround;
use crate::{Daylight, Sun};

/// The cube map of the sky's light, with one texel on each face. All cameras share it.
#[derive(Resource)]
pub(crate) struct SkyLight(Handle<Image>);

impl FromWorld for SkyLight {
    fn from_world(world: &mut World) -> Self {
        let size = Extent3d { width: 1, height: 1, depth_or_array_layers: 6 };
        let texels = cube_texels(world.resource());
        let format = TextureFormat::Rgba16Float;
        let mut image =
            Image::new(size, TextureDimension::D2, texels, format, RenderAssetUsages::all());
        let dimension = Some(TextureViewDimension::Cube);
        image.texture_view_descriptor = Some(TextureViewDescriptor { dimension, ..default() });
        Self(world.resource_mut::<Assets<Image>>().add(image))
    }
}

/// The bytes of the [`SkyLight`].
fn cube_texels(daylight: &Daylight) -> Vec<u8> {
    // Cube maps are left-handed, so the last two faces change places.
    let [east, west, up, down, south, north] = daylight.lighting.ambient;
    let faces = [east, west, up, down, north, south];
    let channels = faces.iter().flat_map(|radiance| radiance.extend(1.0).to_array());
    channels.flat_map(|value| f16::from_f32(value).min(f16::MAX).to_le_bytes()).collect()
}

/// Keeps the [`SkyLight`] in step with the sky.
pub(crate) fn recolor_sky_light(
    light: Res<SkyLight>,
    daylight: Res<Daylight>,
    mut uploads: ResMut<ImageUploads>,
) {
    if daylight.is_changed() {
        uploads.write(&light.0, UVec2::ONE, cube_texels(&daylight));
    }
}

/// On a camera: what the sky has given it. A component that differs from its record here is the game's.
#[derive(Component, Default)]
pub(crate) struct GivenBySky {
    /// Whether it is a viewer, or sees a world or the sun.
    pub(crate) is_outdoors: bool,
    /// The fog that stands for the haze. Wold's shaders draw the haze in its place.
    pub(crate) haze: Option<DistanceFog>,
    ev100: Option<f32>,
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
    exposure: Option<&'static mut Exposure>,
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

/// A camera that sees one of these gets the sky. Under the sun, it would be blown out without its exposure.
type IsOutdoors = Or<(With<WoldWorld>, With<Sun>)>;

/// Keeps the light, haze and exposure of each camera that is a viewer, or sees a world or the sun, in step with the sky.
pub(crate) fn update_cameras(
    mut commands: Commands,
    mut cameras: Query<SkyCamera, With<Camera3d>>,
    outdoors: Query<Option<&RenderLayers>, IsOutdoors>,
    suns: Query<&DirectionalLight, With<Sun>>,
    sky_light: Res<SkyLight>,
    daylight: Res<Daylight>,
    (land, origin): (Res<LandAround>, Res<WorldOrigin>),
) {
    // What is metered is the light that there is, which the game may have changed.
    let sun = suns.iter().next().filter(|_| !cameras.iter().any(|camera| camera.has_atmosphere));
    let direct = sun
        .map_or(daylight.lighting.direct, |sun| sun.color.to_linear().to_vec3() * sun.illuminance);

    for mut camera in &mut cameras {
        let camera_layers = camera.layers.unwrap_or_default();
        let sees_outdoors =
            outdoors.iter().any(|layers| camera_layers.intersects(layers.unwrap_or_default()));
        let is_outdoors = camera.is_viewer || sees_outdoors;
        let mut entity = commands.entity(camera.entity);

        if camera.given.is_none() && !is_outdoors {
            continue;
        }

        let mut given = camera.given.as_deref_mut().map(std::mem::take).unwrap_or_default();
        given.is_outdoors = is_outdoors;
        let cover = land.cover_over(origin.to_world(camera.transform.translation()));
        let ev100 = is_outdoors.then(|| daylight.lighting.ev100(direct, cover));
        given.update_exposure(ev100, &mut camera, &mut entity);

        // Bevy's atmosphere has a haze of its own.
        let has_haze = is_outdoors && !camera.has_atmosphere;
        given.update_haze(has_haze.then(|| fog_for(&camera, &daylight)), &mut camera, &mut entity);

        let has_light = is_outdoors && camera.generated_light.is_none();
        given.update_light(has_light.then_some(&sky_light.0), &camera, &mut entity);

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
    /// Sets the camera's exposure to `ev100`, or back to Bevy's default. It leaves the game's alone.
    fn update_exposure(
        &mut self,
        ev100: Option<f32>,
        camera: &mut SkyCameraItem,
        entity: &mut EntityCommands,
    ) {
        let unset = Exposure::default().ev100;
        let given = std::mem::replace(&mut self.ev100, ev100);
        let wanted = Exposure { ev100: ev100.unwrap_or(unset) };
        match &mut camera.exposure {
            Some(exposure) if exposure.ev100 == unset || Some(exposure.ev100) == given => {
                **exposure = wanted
            }
            Some(_) => {}
            None => _ = entity.insert_if_new(wanted),
        }
    }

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

    /// Gives the camera an environment light of the sky's `image`, or takes the sky's off it. It leaves the game's alone.
    fn update_light(
        &mut self,
        image: Option<&Handle<Image>>,
        camera: &SkyCameraItem,
        entity: &mut EntityCommands,
    ) {
        let is_given =
            camera.light.is_some_and(|light| self.light.as_ref() == Some(&light.diffuse_map));
        if let Some(image) = image
            && camera.light.is_none()
        {
            let light = EnvironmentMapLight {
                diffuse_map: image.clone(),
                specular_map: image.clone(),
                intensity: 1.0,
                ..default()
            };
            self.light = Some(image.clone());
            // It takes the place of Bevy's flat ambient light.
            self.has_no_ambient |= camera.ambient.is_none();
            entity.insert_if_new((light, AmbientLight { brightness: 0.0, ..default() }));
        } else if image.is_none() || !is_given {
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

/// A fog of the horizon's colour. Only a shader that calls none of Bevy's functions for fog ever shows it.
fn fog_for(camera: &SkyCameraItem, daylight: &Daylight) -> DistanceFog {
    const VISIBILITY: f32 = 60_000.0;
    let exposure = camera.exposure.as_deref().copied().unwrap_or_default().exposure();
    DistanceFog {
        color: LinearRgba::from_vec3(daylight.sky.horizon() * exposure).into(),
        falloff: FogFalloff::from_visibility(VISIBILITY),
        ..default()
    }
}
