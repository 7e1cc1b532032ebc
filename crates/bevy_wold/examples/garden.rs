//! A garden, with the plant lab in a window.
//!
//! ```sh
//! ./dev example garden
//! ```
//!
//! Click a plant to take it to the lab, change or breed it there, close the lab, and click the lawn
//! to plant its seed.

use bevy::camera::visibility::RenderLayers;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::math::bounding::{Aabb3d, RayCast3d};
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_pointer_input;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::prelude::*;

const SECONDS_TO_GROW: f32 = 8.0;

/// Each species, and the x and z of each of its plants.
const BEDS: [(&str, &[[f32; 2]]); 10] = [
    ("oak", &[[-13.0, -22.0]]),
    ("spruce", &[[3.0, -34.0], [10.0, -40.0]]),
    ("birch", &[[-2.0, -18.0]]),
    ("willow", &[[16.0, -17.0]]),
    ("cherry", &[[-8.5, -3.0]]),
    ("fantasy", &[[6.5, -1.0]]),
    ("bush", &[[-4.5, 2.0], [2.5, -4.0]]),
    ("fern", &[[-3.2, 6.0], [4.2, 5.0]]),
    ("wildflower", &[[-0.8, 6.4], [0.1, 5.8], [0.8, 6.6]]),
    ("grass", &[[-1.6, 5.6], [1.9, 6.0], [2.4, 6.6]]),
];

/// Marks the game's own camera. The lab has others.
#[derive(Component)]
struct GardenCamera;

/// Leaves out the lab's own plant, which is on another render layer.
type InGarden = Without<RenderLayers>;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, PlantLabPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(176, 212, 236)))
        .add_systems(Startup, (setup, spawn_plants))
        .add_systems(Update, (click.run_if(not(egui_wants_any_pointer_input)), grow))
        .add_systems(EguiPrimaryContextPass, show_help)
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>, mut lab: ResMut<PlantLab>) {
    lab.is_open = false;
    commands.spawn((
        Camera3d::default(),
        GardenCamera,
        AmbientLight { color: Color::srgb(0.85, 0.92, 1.0), brightness: 1100.0, ..default() },
        Transform::from_xyz(0.0, 3.2, 15.0).looking_at(vec3(0.0, 3.6, 0.0), Vec3::Y),
    ));

    let sun = DirectionalLight {
        color: Color::srgb(1.0, 0.95, 0.85),
        illuminance: 8000.0,
        shadow_maps_enabled: true,
        ..default()
    };
    let cascades = CascadeShadowConfigBuilder {
        num_cascades: 2,
        first_cascade_far_bound: 20.0,
        maximum_distance: 60.0,
        ..default()
    };
    let direction = Transform::default().looking_to(vec3(0.6, -0.65, -0.4), Vec3::Y);
    commands.spawn((sun, cascades.build(), direction));

    let lawn = StandardMaterial {
        base_color: Color::srgb_u8(84, 118, 48),
        perceptual_roughness: 1.0,
        reflectance: 0.0,
        ..default()
    };
    commands.spawn((
        Mesh3d(assets.add(Plane3d::new(Vec3::Y, Vec2::splat(400.0)).into())),
        MeshMaterial3d(assets.add(lawn)),
    ));
}

fn spawn_plants(mut commands: Commands, assets: Res<AssetServer>) {
    for (species, places) in BEDS {
        let dna = assets.add(PlantDna(Dna::species(species).unwrap_or_default()));
        for (seed, &[x, z]) in (1..).zip(places) {
            commands.spawn((Plant::new(dna.clone()).seed(seed), Transform::from_xyz(x, 0.0, z)));
        }
    }
}

/// Takes the plant under the pointer to the lab, or else plants the lab's seed on the lawn there.
fn click(
    mut commands: Commands,
    buttons: Res<ButtonInput<MouseButton>>,
    window: Single<&Window>,
    camera: Single<(&Camera, &GlobalTransform), With<GardenCamera>>,
    plants: Query<(&Plant, &PlantStatus, &Transform), InGarden>,
    mut genomes: ResMut<Assets<PlantDna>>,
    mut lab: ResMut<PlantLab>,
) {
    if !buttons.just_pressed(MouseButton::Left) {
        return;
    }
    let (camera, camera_transform) = *camera;
    let Some(pixel) = window.cursor_position() else { return };
    let Ok(ray) = camera.viewport_to_world(camera_transform, pixel) else { return };

    let hits = plants.iter().filter_map(|(plant, status, transform)| {
        Some((distance_to_plant(ray, status, transform)?, plant))
    });
    if let Some((_, plant)) = hits.min_by(|(a, _), (b, _)| a.total_cmp(b)) {
        lab.dna = genomes.get(&plant.dna).map(|PlantDna(dna)| dna.clone()).unwrap_or_default();
        lab.seed = plant.seed;
        lab.is_open = true;
    } else if let Some(distance) = ray.intersect_plane(Vec3::ZERO, InfinitePlane3d::default()) {
        let seedling = Plant::new(genomes.add(lab.dna.clone())).seed(lab.seed).age(0.0);
        commands.spawn((seedling, Transform::from_translation(ray.get_point(distance))));
    }
}

/// How far along a ray a grown plant is hit. It is taken for a box that is a little slimmer than its bounds.
fn distance_to_plant(ray: Ray3d, status: &PlantStatus, transform: &Transform) -> Option<f32> {
    let PlantStatus::Grown { bounds: [low, high] } = *status else { return None };
    let centre = transform.translation + low.midpoint(high);
    let half_size = (high - low) * vec3(0.35, 0.5, 0.35);
    RayCast3d::from_ray(ray, 500.0).aabb_intersection_at(&Aabb3d::new(centre, half_size))
}

fn grow(time: Res<Time>, mut plants: Query<&mut Plant, InGarden>) {
    for mut plant in &mut plants {
        if plant.age < 1.0 {
            plant.age = (plant.age + time.delta_secs() / SECONDS_TO_GROW).min(1.0);
        }
    }
}

fn show_help(mut contexts: EguiContexts) -> Result {
    let help = "Click a plant to take it to the lab. Click the lawn to plant the lab's seed.";
    egui::Area::new("help".into())
        .anchor(egui::Align2::LEFT_BOTTOM, [8.0, -8.0])
        .show(contexts.ctx_mut()?, |ui| ui.colored_label(egui::Color32::WHITE, help));
    Ok(())
}
