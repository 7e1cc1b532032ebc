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
use bevy::shader::load_shader_library;

use self::daylight::Daylight;
use self::materials::{DomeMaterial, SeaMaterial, SkyUniform};
use bevy_wold_world::{IgnoreOrigin, OpenWorld, Viewer, WorldOrder, WorldOrigin, WorldPlugin};

/// Spawns a [`Sun`], a sky and a sea, and gives each [`Viewer`] camera haze and sky light.
///
/// The sky is that of the oldest world. If a game despawns these entities, as it may to leave a level,
/// they return with the next world. The plugin owns those cameras' `DistanceFog` and `EnvironmentMapLight`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SkyPlugin;

impl Plugin for SkyPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins(WorldPlugin).init_resource::<SkySettings>();
        if !bevy_wold_render::has_renderer(app) {
            return;
        }
        load_shader_library!(app, "sky.wgsl");
        embedded_asset!(app, "dome.wgsl");
        embedded_asset!(app, "sea.wgsl");
        app.add_plugins((
            MaterialPlugin::<DomeMaterial>::default(),
            MaterialPlugin::<SeaMaterial>::default(),
        ))
        .init_resource::<Weather>()
        .add_systems(Startup, spawn_missing_parts)
        .add_systems(
            Update,
            (
                spawn_missing_parts.run_if(any_match_filter::<Changed<OpenWorld>>),
                choose_weather,
                (light_sun, paint, light_cameras),
            )
                .chain(),
        );
    }
}

/// What a game can change about the sky.
#[derive(Resource, Clone, Debug)]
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
#[type_path = "bevy_wold::sky"]
pub struct Sun;

/// The sky in force, and the world beneath it.
#[derive(Resource, Clone, Copy, Default, PartialEq)]
struct Weather {
    sky: Sky,
    lowest_ground: f32,
    world_corner: DVec2,
    world_size: DVec2,
}

type SkyMaterials<'w> = (ResMut<'w, Assets<DomeMaterial>>, ResMut<'w, Assets<SeaMaterial>>);

/// Spawns whichever of the sun, the dome and the sea is not there.
fn spawn_missing_parts(
    mut commands: Commands,
    suns: Query<(), With<Sun>>,
    domes: Query<(), With<MeshMaterial3d<DomeMaterial>>>,
    seas: Query<(), With<MeshMaterial3d<SeaMaterial>>>,
    mut meshes: ResMut<Assets<Mesh>>,
    (mut dome_materials, mut sea_materials): SkyMaterials,
    mut weather: ResMut<Weather>,
) {
    let backdrop = || (NoFrustumCulling, NotShadowCaster, IgnoreOrigin, Visibility::Hidden);
    if suns.is_empty() {
        commands.spawn((Sun, DirectionalLight::default(), IgnoreOrigin));
    }
    if domes.is_empty() {
        let material = MeshMaterial3d(dome_materials.add(DomeMaterial::default()));
        commands.spawn((Mesh3d(meshes.add(materials::screen())), material, backdrop()));
    }
    if seas.is_empty() {
        let material = MeshMaterial3d(sea_materials.add(SeaMaterial::default()));
        commands.spawn((Mesh3d(meshes.add(materials::disc())), material, backdrop()));
    }
    if suns.is_empty() || domes.is_empty() || seas.is_empty() {
        // New parts get their light and colours as after any change of weather.
        weather.set_changed();
    }
}

/// Takes the sky from the settings, or else from the oldest world.
fn choose_weather(
    worlds: Query<(&WorldOrder, &OpenWorld)>,
    settings: Res<SkySettings>,
    mut weather: ResMut<Weather>,
) {
    let oldest = worlds.iter().min_by_key(|(order, _)| **order);
    let manifest = oldest.map(|(_, world)| world.manifest());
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

/// Passes the weather to the dome's and the sea's materials, and shows or hides them.
fn paint(
    weather: Res<Weather>,
    settings: Res<SkySettings>,
    origin: Res<WorldOrigin>,
    mut domes: Query<(&MeshMaterial3d<DomeMaterial>, &mut Visibility)>,
    mut seas: Query<(&MeshMaterial3d<SeaMaterial>, &mut Visibility), NotDome>,
    (mut dome_materials, mut sea_materials): SkyMaterials,
) {
    if !weather.is_changed() && !settings.is_changed() && !origin.is_changed() {
        return;
    }
    let uniform = SkyUniform::new(&weather, *origin);
    let shown_if = |is_shown: bool| if is_shown { Visibility::Visible } else { Visibility::Hidden };
    for (material, mut visibility) in &mut domes {
        if let Some(mut material) = dome_materials.get_mut(material) {
            material.sky = uniform;
        }
        visibility.set_if_neq(shown_if(settings.visible));
    }
    for (material, mut visibility) in &mut seas {
        if let Some(mut material) = sea_materials.get_mut(material) {
            material.sky = uniform;
        }
        visibility.set_if_neq(shown_if(settings.visible && weather.sky.sea_level.is_some()));
    }
}

type NotDome = Without<MeshMaterial3d<DomeMaterial>>;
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
