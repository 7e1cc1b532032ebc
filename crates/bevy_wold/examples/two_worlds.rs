//! Two worlds at once, side by side. Each has its own ground, objects, stamps and save.
//!
//! ```sh
//! ./dev wold demo --bake-only
//! ./dev example two_worlds demo_island/baked
//! ```
//!
//! The argument is the folder of any baked world, which this opens twice. A game would rather open a
//! landscape and an interior. Space digs a crater in the right-hand world alone.

mod helpers;

use bevy::camera::Viewport;
use bevy::camera::visibility::RenderLayers;
use bevy::prelude::*;
use bevy_wold::OpenWorld;
use bevy_wold::prelude::*;

use crate::helpers::{bevy_plugins, start};

/// Which half of the window a world or its camera has, 0 for the left. It is their render layer too.
#[derive(Component, Clone, Copy, PartialEq)]
struct Half(u32);

fn main() -> AppExit {
    App::new()
        .add_plugins(bevy_plugins("demo_island/baked"))
        // There is only one sky, so this brings its own sun for both layers.
        .add_plugins(WoldPlugins.build().disable::<SkyPlugin>())
        .insert_resource(ClearColor(Color::srgb_u8(176, 212, 236)))
        .add_systems(Startup, setup)
        .add_systems(Update, (split_window, dig_on_the_right))
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    for half in [0, 1] {
        // A world's `RenderLayers` and `Visibility` cover all that it has.
        let world = WoldWorld(assets.load("world.wold"));
        commands.spawn((world, Half(half), RenderLayers::layer(half as usize))).observe(add_camera);
    }
    commands.spawn((
        DirectionalLight { illuminance: 5000.0, ..default() },
        Transform::default().looking_to(vec3(0.4, -0.6, -0.7), Vec3::Y),
        RenderLayers::from_layers(&[0, 1]),
    ));
}

/// Gives a world a camera on its layer, once its manifest says where to put one.
fn add_camera(add: On<Add, OpenWorld>, worlds: Query<(&OpenWorld, &Half)>, mut commands: Commands) {
    let Ok((world, &Half(half))) = worlds.get(add.entity) else { return };
    commands.spawn((
        Camera3d::default(),
        Camera { order: half as isize, ..default() },
        Viewer::default(),
        start(world, "castle"),
        Half(half),
        RenderLayers::layer(half as usize),
    ));
}

fn split_window(window: Single<&Window>, mut cameras: Query<(&mut Camera, &Half)>) {
    let physical_size = window.physical_size() / uvec2(2, 1);
    for (mut camera, Half(half)) in &mut cameras {
        let physical_position = uvec2(half * physical_size.x, 0);
        camera.viewport = Some(Viewport { physical_position, physical_size, ..default() });
    }
}

/// `Ground::of` and `Objects::of` name a world. Without them, a call means the oldest.
fn dig_on_the_right(
    keys: Res<ButtonInput<KeyCode>>,
    worlds: Query<(Entity, &Half), With<WoldWorld>>,
    cameras: Query<&Transform, With<Viewer>>,
    ground: Ground,
    mut objects: Objects,
) {
    if keys.just_pressed(KeyCode::Space)
        && let Some((world, _)) = worlds.iter().find(|(_, half)| **half == Half(1))
        && let Some(camera) = cameras.iter().next()
        && let Some(ground) = ground.of(world)
        && let Some(hit) = ground.cast_ray(Ray3d::new(camera.translation, camera.forward()), 1000.0)
        && let Some(mut objects) = objects.of(world)
    {
        let crater = Stamp::circle(15.0).soft(10.0).depth(5.0).material("soil");
        objects.place_stamp(&crater, Transform::from_translation(hit.position));
    }
}
