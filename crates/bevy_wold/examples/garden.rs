//! A garden. Click a plant to take it to the lab, change or breed it there, close the lab, and
//! click the lawn to plant its seed.

use bevy::camera::visibility::RenderLayers;
use bevy::light::CascadeShadowConfigBuilder;
use bevy::math::bounding::{Aabb3d, RayCast3d};
use bevy::prelude::*;
use bevy_egui::input::egui_wants_any_pointer_input;
use bevy_egui::{EguiContexts, EguiPrimaryContextPass, egui};
use bevy_wold::lab::{PlantLab, PlantLabPlugin};
use bevy_wold::prelude::*;

const SECONDS_TO_GROW: f32 = 8.0;

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, PlantLabPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(176, 212, 236)))
        .add_systems(Startup, setup)
        .add_systems(Update, (click.run_if(not(egui_wants_any_pointer_input)), grow))
        .add_systems(EguiPrimaryContextPass, explain)
        .run();
}

fn setup(mut commands: Commands, assets: Res<AssetServer>, mut lab: ResMut<PlantLab>) {
    lab.is_open = false;
    let sky = AmbientLight { color: Color::srgb(0.85, 0.92, 1.0), brightness: 1100.0, ..default() };
    commands.spawn((
        Camera3d::default(),
        Gardener,
        sky,
        Transform::from_xyz(0.0, 3.2, 15.0).looking_at(vec3(0.0, 3.6, 0.0), Vec3::Y),
    ));
    commands.spawn((
        DirectionalLight {
            color: Color::srgb(1.0, 0.95, 0.85),
            illuminance: 8000.0,
            shadow_maps_enabled: true,
            ..default()
        },
        CascadeShadowConfigBuilder {
            num_cascades: 2,
            first_cascade_far_bound: 20.0,
            maximum_distance: 60.0,
            ..default()
        }
        .build(),
        Transform::default().looking_to(vec3(0.6, -0.65, -0.4), Vec3::Y),
    ));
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

    let beds: [(&str, &[[f32; 2]]); 10] = [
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
    for (species, places) in beds {
        let dna = assets.add(PlantDna(Dna::species(species).unwrap_or_default()));
        for (seed, &[x, z]) in (1..).zip(places) {
            commands.spawn((Plant::new(dna.clone()).seed(seed), Transform::from_xyz(x, 0.0, z)));
        }
    }
}

#[derive(Component)]
struct Gardener;

fn click(
    mut commands: Commands,
    (buttons, window): (Res<ButtonInput<MouseButton>>, Single<&Window>),
    camera: Single<(&Camera, &GlobalTransform), With<Gardener>>,
    // The lab's own plant is on another layer.
    plants: Query<(&Plant, &PlantStatus, &Transform), Without<RenderLayers>>,
    mut genomes: ResMut<Assets<PlantDna>>,
    mut lab: ResMut<PlantLab>,
) {
    let cursor = window.cursor_position().filter(|_| buttons.just_pressed(MouseButton::Left));
    let Some(ray) = cursor.and_then(|cursor| camera.0.viewport_to_world(camera.1, cursor).ok())
    else {
        return;
    };
    let hits = plants.iter().filter_map(|(plant, status, pose)| {
        let PlantStatus::Grown { bounds: [low, high] } = *status else { return None };
        let around = Aabb3d::new(
            pose.translation + low.midpoint(high),
            (high - low) * vec3(0.35, 0.5, 0.35),
        );
        Some((RayCast3d::from_ray(ray, 500.0).aabb_intersection_at(&around)?, plant))
    });
    if let Some((_, plant)) = hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
        lab.dna = genomes.get(&plant.dna).map(|dna| dna.0.clone()).unwrap_or_default();
        (lab.seed, lab.is_open) = (plant.seed, true);
    } else if let Some(distance) = ray.intersect_plane(Vec3::ZERO, InfinitePlane3d::default()) {
        let seedling = Plant::new(genomes.add(lab.dna.clone())).seed(lab.seed).age(0.0);
        commands.spawn((seedling, Transform::from_translation(ray.get_point(distance))));
    }
}

fn grow(time: Res<Time>, mut plants: Query<&mut Plant, Without<RenderLayers>>) {
    for mut plant in plants.iter_mut().filter(|plant| plant.age < 1.0) {
        plant.age = (plant.age + time.delta_secs() / SECONDS_TO_GROW).min(1.0);
    }
}

fn explain(mut contexts: EguiContexts) -> Result {
    egui::Area::new("help".into()).anchor(egui::Align2::LEFT_BOTTOM, [8.0, -8.0]).show(
        contexts.ctx_mut()?,
        |ui| {
            ui.colored_label(
                egui::Color32::WHITE,
                "Click a plant to take it to the lab. Click the lawn to plant the lab's seed.",
            );
        },
    );
    Ok(())
}
