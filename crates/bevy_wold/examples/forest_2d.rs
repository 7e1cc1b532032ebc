//! A side-scroller's forest in the wind. Each layer is one mesh.
//!
//! Left and right walk, up and down change the wind, and S swaps the layers for still sprites.

use bevy::camera::ScalingMode;
use bevy::prelude::*;
use bevy_wold::prelude::*;

const WIDTH: f32 = 150.0;
const SKY: [u8; 3] = [190, 222, 236];

/// How much of the camera's movement a layer follows, which makes it look that far away.
#[derive(Component)]
struct Parallax(f32);

fn main() {
    App::new()
        .add_plugins((DefaultPlugins, FloraPlugin))
        .insert_resource(ClearColor(Color::srgb_u8(SKY[0], SKY[1], SKY[2])))
        .add_systems(Startup, setup)
        .add_systems(Update, (walk, change_wind, swap_for_sprites))
        .run();
}

fn setup(mut commands: Commands) {
    let scaling_mode = ScalingMode::FixedVertical { viewport_height: 27.0 };
    let projection = Projection::Orthographic(OrthographicProjection {
        scaling_mode,
        ..OrthographicProjection::default_2d()
    });
    commands.spawn((Camera2d, projection, Transform::from_xyz(WIDTH / 2.0, 10.5, 0.0)));

    let layers: [(&[(&str, u32)], f32); 4] = [
        (&[("spruce", 24)], 0.7),
        (&[("pine", 9), ("birch", 10)], 0.42),
        (&[("oak", 3), ("willow", 2), ("cherry", 5), ("bush", 16)], 0.0),
        (&[("fern", 12), ("wildflower", 20), ("grass", 90)], -0.3),
    ];
    for (depth, (stands, distance)) in layers.into_iter().enumerate() {
        let haze = distance.max(0.0);
        let mut plants = Vec::new();
        for (seed, &(species, count)) in (depth as u32 * 10..).zip(stands) {
            let mut forest =
                Forest::new(count, WIDTH / if distance < 0.0 { 2.0 } else { 1.0 }, seed);
            forest.haze = [SKY[0], SKY[1], SKY[2], (haze * 255.0) as u8];
            plants.extend(forest.plant(&Dna::species(species).unwrap_or_default()));
        }
        let scale = if distance < 0.0 { 2.6 } else { 1.0 - haze * 0.35 };
        let pose = Transform::from_xyz(0.0, distance * 5.5, depth as f32)
            .with_scale(vec3(scale, scale, 1.0));
        let ground = Color::srgb_u8(62, 104, 44)
            .darker(if distance < 0.0 { 0.04 } else { 0.0 })
            .mix(&Color::srgb_u8(SKY[0], SKY[1], SKY[2]), haze);
        let earth = (
            Sprite::from_color(ground, vec2(WIDTH * 4.0, 20.0)),
            Transform::from_xyz(0.0, -9.97, 0.1),
        );
        commands.spawn((Plants2d(plants), Parallax(distance), pose, children![earth]));
    }
}

fn axis(keys: &ButtonInput<KeyCode>, less: KeyCode, more: KeyCode) -> f32 {
    f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
}

fn walk(
    keys: Res<ButtonInput<KeyCode>>,
    time: Res<Time>,
    mut camera: Single<&mut Transform, With<Camera>>,
    mut layers: Query<(&Parallax, &mut Transform), Without<Camera>>,
) {
    let step = axis(&keys, KeyCode::ArrowLeft, KeyCode::ArrowRight) * 12.0 * time.delta_secs();
    camera.translation.x = (camera.translation.x + step).clamp(30.0, WIDTH - 30.0);
    for (parallax, mut layer) in &mut layers {
        layer.translation.x = (camera.translation.x - 30.0) * parallax.0;
    }
}

fn change_wind(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, mut wind: ResMut<Wind>) {
    wind.strength = (wind.strength
        + axis(&keys, KeyCode::ArrowDown, KeyCode::ArrowUp) * time.delta_secs())
    .clamp(0.0, 1.0);
}

fn swap_for_sprites(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    layers: Query<(Entity, Has<AsSprite>), With<Plants2d>>,
) {
    for (layer, is_sprite) in layers.iter().filter(|_| keys.just_pressed(KeyCode::KeyS)) {
        if is_sprite {
            commands.entity(layer).remove::<AsSprite>();
        } else {
            commands.entity(layer).insert(AsSprite { pixels: 4096 });
        }
    }
}
