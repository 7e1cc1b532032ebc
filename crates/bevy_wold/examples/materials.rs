//! Cook-Torrance and glass: in code on two balls, and from material files on a model.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example materials demo_island/assets
//! ```
//!
//! The argument is the sample island's assets folder, which has `armour.glb` and `armour.toml`.

mod helpers;

use bevy::prelude::*;
use bevy_wold::prelude::*;

use crate::helpers::bevy_plugins;

fn main() -> AppExit {
    App::new()
        // Materials need nothing else of Wold.
        .add_plugins((bevy_plugins("demo_island/assets"), ShadingPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(96, 116, 138)))
        .add_systems(Startup, (spawn_stage, spawn_balls, spawn_armour))
        .add_systems(Update, circle_the_sun)
        .run()
}

fn spawn_stage(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        Camera3d::default(),
        AmbientLight { brightness: 500.0, ..default() },
        Transform::from_xyz(0.0, 1.6, 3.6).looking_at(vec3(0.0, 0.8, 0.0), Vec3::Y),
    ));
    commands.spawn((
        DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() },
        Transform::default().looking_to(vec3(0.3, -0.6, -1.0), Vec3::Y),
    ));
    commands.spawn((
        Mesh3d(assets.add(Plane3d::new(Vec3::Y, Vec2::splat(3.0)).into())),
        MeshMaterial3d(assets.add(StandardMaterial::from(Color::srgb(0.3, 0.25, 0.2)))),
    ));
}

fn spawn_balls(mut commands: Commands, assets: Res<AssetServer>) {
    let ball = Mesh3d(assets.add(Sphere::new(0.4).mesh().uv(64, 32)));

    // Cook-Torrance lies over a `StandardMaterial`, which gives it its colour and its normal map.
    let polished = CookTorrance { roughness: 0.15, tint: 1.0, reflectance: 1.0, ..default() };
    let gold = assets.add(polished.over(Color::srgb(1.0, 0.77, 0.34).into()));
    commands.spawn((ball.clone(), MeshMaterial3d(gold), Transform::from_xyz(-1.1, 0.4, 0.0)));

    // White light has `color` after going through `depth` metres of the glass.
    let color = Color::srgb(0.6, 0.9, 0.7);
    let glass = assets.add(GlassMaterial { ior: 1.5, color, depth: 0.5, ..default() });
    commands.spawn((ball, MeshMaterial3d(glass), Transform::from_xyz(1.1, 0.4, 0.0)));
}

/// A slot is the name of one of a glTF file's own materials, which a material file replaces.
fn spawn_armour(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn((
        WorldAssetRoot(assets.load("armour.glb#Scene0")),
        SlotMaterials::new("armour", assets.load("armour.toml")),
    ));
}

fn circle_the_sun(mut sun: Single<&mut Transform, With<DirectionalLight>>, time: Res<Time>) {
    sun.rotate_y(0.4 * time.delta_secs());
}
