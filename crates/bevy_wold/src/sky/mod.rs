//! Sun, sky, haze and sea, from the `[sky]` of the loaded world.
//!
//! Everything is analytic, so it costs little and runs on any driver.

mod daylight;
mod materials;

pub use wold_core::Sky;

use bevy::asset::embedded_asset;
use bevy::camera::Exposure;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::core_pipeline::prepass::DepthPrepass;
use bevy::light::{CascadeShadowConfigBuilder, NotShadowCaster};
use bevy::math::DVec2;
use bevy::prelude::*;
use bevy::render::RenderApp;
use bevy::shader::load_shader_library;

use self::daylight::Daylight;
use self::materials::{DomeMaterial, SeaMaterial, SkyUniform};
use crate::{IgnoreOrigin, Viewer, WoldWorld, WorldAsset, WorldOrigin};

/// Spawns a [`Sun`], a sky and a sea, and gives each [`Viewer`] camera haze and sky light.
///
/// It owns those cameras' `DistanceFog` and `EnvironmentMapLight`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SkyPlugin;

impl Plugin for SkyPlugin {
    fn build(&self, app: &mut App) {
        app.init_resource::<SkySettings>();
        if app.get_sub_app(RenderApp).is_none() {
            return;
        }
        load_shader_library!(app, "sky.wgsl");
        embedded_asset!(app, "dome.wgsl");
        embedded_asset!(app, "sea.wgsl");
        app.add_plugins((
            MaterialPlugin::<DomeMaterial>::default(),
            MaterialPlugin::<SeaMaterial>::default(),
        ))
        .add_systems(Startup, spawn)
        .add_systems(Update, (choose_weather, (light_sun, paint, light_cameras)).chain());
    }
}

/// What a game can change about the sky.
#[derive(Resource, Clone, Debug)]
#[non_exhaustive]
pub struct SkySettings {
    /// Replaces the world's own sky, for instance to move the sun through a day.
    pub sky: Option<Sky>,
    /// Whether the sky and sea are drawn. Their light stays.
    pub visible: bool,
    /// Whether the sun casts shadows.
    pub shadows: bool,
}

impl Default for SkySettings {
    fn default() -> Self {
        Self { sky: None, visible: true, shadows: true }
    }
}

/// The directional light that [`SkyPlugin`] drives.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
pub struct Sun;

/// The sky in force, and the world beneath it.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
struct Weather {
    sky: Sky,
    lowest_ground: f32,
    world_corner: DVec2,
    world_size: DVec2,
}

#[derive(Resource)]
struct Parts {
    dome: (Entity, Handle<DomeMaterial>),
    sea: (Entity, Handle<SeaMaterial>),
}

fn spawn(
    mut commands: Commands,
    mut meshes: ResMut<Assets<Mesh>>,
    mut domes: ResMut<Assets<DomeMaterial>>,
    mut seas: ResMut<Assets<SeaMaterial>>,
) {
    let everywhere = || (NoFrustumCulling, NotShadowCaster, IgnoreOrigin, Visibility::Hidden);
    let (dome, sea) = (domes.add(DomeMaterial::default()), seas.add(SeaMaterial::default()));
    let dome = (
        commands
            .spawn((
                Mesh3d(meshes.add(materials::screen())),
                MeshMaterial3d(dome.clone()),
                everywhere(),
            ))
            .id(),
        dome,
    );
    let sea = (
        commands
            .spawn((
                Mesh3d(meshes.add(materials::disc())),
                MeshMaterial3d(sea.clone()),
                everywhere(),
            ))
            .id(),
        sea,
    );
    commands.spawn((Sun, DirectionalLight::default(), IgnoreOrigin));
    commands.insert_resource(Parts { dome, sea });
    commands.init_resource::<Weather>();
}

fn choose_weather(
    worlds: Query<&WoldWorld>,
    assets: Res<Assets<WorldAsset>>,
    settings: Res<SkySettings>,
    mut weather: ResMut<Weather>,
) {
    let manifest = worlds.iter().find_map(|world| assets.get(&world.0)).map(WorldAsset::manifest);
    let grid = manifest.map(|manifest| manifest.grid);
    weather.set_if_neq(Weather {
        sky: settings.sky.or(manifest.map(|manifest| manifest.sky)).unwrap_or_default(),
        lowest_ground: manifest.map_or(0.0, |manifest| manifest.height_range[0]),
        world_corner: grid.map_or(DVec2::ZERO, |grid| grid.position(grid.samples.first).into()),
        world_size: grid.map_or(DVec2::ZERO, |grid| grid.size().into()),
    });
}

fn light_sun(
    mut commands: Commands,
    mut suns: Query<(Entity, &mut DirectionalLight, &mut Transform), With<Sun>>,
    weather: Res<Weather>,
    settings: Res<SkySettings>,
) {
    if !weather.is_changed() && !settings.is_changed() {
        return;
    }
    let day = Daylight::of(&weather.sky);
    let reach = (weather.world_size.length() as f32).clamp(1000.0, 30_000.0);
    for (entity, mut light, mut transform) in &mut suns {
        light.color = LinearRgba::from_vec3(day.sun / daylight::SUN_LUX).into();
        light.illuminance = daylight::SUN_LUX;
        light.shadow_maps_enabled = settings.shadows;
        light.shadow_normal_bias = 2.4;
        transform.look_to(-day.to_sun, Vec3::Y);
        let cascades = CascadeShadowConfigBuilder {
            maximum_distance: reach,
            first_cascade_far_bound: reach.sqrt() * 0.7,
            ..default()
        };
        commands.entity(entity).insert(cascades.build());
    }
}

fn paint(
    (weather, settings, origin): (Res<Weather>, Res<SkySettings>, Res<WorldOrigin>),
    parts: Res<Parts>,
    mut visibilities: Query<&mut Visibility>,
    mut domes: ResMut<Assets<DomeMaterial>>,
    mut seas: ResMut<Assets<SeaMaterial>>,
) {
    if !weather.is_changed() && !settings.is_changed() && !origin.is_changed() {
        return;
    }
    let uniform = SkyUniform::new(&weather, *origin);
    if let (Some(mut dome), Some(mut sea)) =
        (domes.get_mut(&parts.dome.1), seas.get_mut(&parts.sea.1))
    {
        (dome.sky, sea.sky) = (uniform, uniform);
    }
    for (entity, exists) in [(parts.dome.0, true), (parts.sea.0, weather.sky.sea_level.is_some())] {
        if let Ok(mut visibility) = visibilities.get_mut(entity) {
            visibility.set_if_neq(if exists && settings.visible {
                Visibility::Visible
            } else {
                Visibility::Hidden
            });
        }
    }
}

type ViewerCamera = (With<Viewer>, With<Camera3d>);
type CameraParts<'a> = (
    Entity,
    &'a GlobalTransform,
    Option<&'a Exposure>,
    Option<(&'a mut DistanceFog, &'a EnvironmentMapLight)>,
);

fn light_cameras(
    mut commands: Commands,
    mut cameras: Query<CameraParts, ViewerCamera>,
    weather: Res<Weather>,
    mut images: ResMut<Assets<Image>>,
) {
    let day = Daylight::of(&weather.sky);
    for (entity, transform, exposure, fog) in &mut cameras {
        if fog.is_none() || weather.is_changed() {
            let [top, side, bottom] = day.ambient().map(LinearRgba::from_vec3);
            let sky_light =
                EnvironmentMapLight::hemispherical_gradient(&mut images, top, side, bottom);
            match &fog {
                // A new image would leave the camera with no sky light for a frame, and so for as long as the sun moves.
                Some((_, old)) => {
                    _ = images
                        .remove(&sky_light.diffuse_map)
                        .map(|image| images.insert(&old.diffuse_map, image))
                }
                None => {
                    _ = commands
                        .entity(entity)
                        .insert((sky_light, AmbientLight { brightness: 0.0, ..default() }))
                }
            }
            if weather.sky.sea_level.is_some() {
                // The sea reads how deep it is from this.
                commands.entity(entity).insert_if_new(DepthPrepass);
            }
        }
        let thickness = daylight::haze(
            weather.sky.visibility,
            transform.translation().y - weather.lowest_ground,
        );
        let haze = DistanceFog {
            color: LinearRgba::from_vec3(
                day.horizon * exposure.copied().unwrap_or_default().exposure(),
            )
            .into(),
            falloff: FogFalloff::Atmospheric { extinction: thickness, inscattering: thickness },
            ..default()
        };
        match fog {
            Some((mut fog, _)) => *fog = haze,
            None => drop(commands.entity(entity).insert(haze)),
        }
    }
}
