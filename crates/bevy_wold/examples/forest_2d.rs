//! A side-scroller's forest in the wind. Each layer is one mesh.
//!
//! ```sh
//! ./dev example forest_2d
//! ```
//!
//! Left and right walk, up and down change the wind, and S swaps the layers for still sprites.

use bevy::camera::ScalingMode;
use bevy::prelude::*;
use bevy_wold::prelude::*;

/// The forest's width, in metres.
const WIDTH: f32 = 150.0;
/// The camera keeps this many metres from the forest's ends.
const MARGIN: f32 = 30.0;
const SKY: Color = Color::srgb_u8(190, 222, 236);
const EARTH: Color = Color::srgb_u8(62, 104, 44);

struct Layer {
    /// Species, and how many there are of each.
    stands: &'static [(&'static str, u32)],
    /// 0 where the player walks, towards 1 at the horizon, and negative in the foreground.
    distance: f32,
}

/// From back to front.
const LAYERS: [Layer; 4] = [
    Layer { stands: &[("spruce", 24)], distance: 0.7 },
    Layer { stands: &[("pine", 9), ("birch", 10)], distance: 0.42 },
    Layer { stands: &[("oak", 3), ("willow", 2), ("cherry", 5), ("bush", 16)], distance: 0.0 },
    Layer { stands: &[("fern", 12), ("wildflower", 20), ("grass", 90)], distance: -0.3 },
];

/// How much of the camera's movement a layer follows, which makes it look that far away.
#[derive(Component)]
struct Parallax(f32);

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, FloraPlugin))
        .insert_resource(ClearColor(SKY))
        .add_systems(Startup, (spawn_camera, spawn_layers))
        .add_systems(Update, (walk, change_wind, swap_for_sprites))
        .run()
}

fn spawn_camera(mut commands: Commands) {
    let projection = Projection::Orthographic(OrthographicProjection {
        scaling_mode: ScalingMode::FixedVertical { viewport_height: 27.0 },
        ..OrthographicProjection::default_2d()
    });
    commands.spawn((Camera2d, projection, Transform::from_xyz(WIDTH / 2.0, 10.5, 0.0)));
}

fn spawn_layers(mut commands: Commands) {
    for (index, Layer { stands, distance }) in (0..).zip(LAYERS) {
        // Far layers are smaller and fade into the sky. The foreground is larger and darker.
        let is_foreground = distance < 0.0;
        let haze = distance.max(0.0);
        let scale = if is_foreground { 2.6 } else { 1.0 - haze * 0.35 };
        let width = if is_foreground { WIDTH / 2.0 } else { WIDTH };
        let earth_color = if is_foreground { EARTH.darker(0.04) } else { EARTH.mix(&SKY, haze) };

        let [red, green, blue] = SKY.to_srgba().to_u8_array_no_alpha();
        let mut plants = Vec::new();
        for (seed, &(species, count)) in (10 * index..).zip(stands) {
            let mut forest = Forest::new(count, width, seed);
            forest.haze = [red, green, blue, (haze * 255.0) as u8];
            plants.extend(forest.plant(&Dna::species(species).unwrap_or_default()));
        }

        let earth = Sprite::from_color(earth_color, vec2(WIDTH * 4.0, 20.0));
        commands.spawn((
            Plants2d(plants),
            Parallax(distance),
            Transform::from_xyz(0.0, distance * 5.5, index as f32)
                .with_scale(vec3(scale, scale, 1.0)),
            children![(earth, Transform::from_xyz(0.0, -9.97, 0.1))],
        ));
    }
}

/// 1 while the key `more` is held, −1 while `less` is, and otherwise 0.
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
    camera.translation.x = (camera.translation.x + step).clamp(MARGIN, WIDTH - MARGIN);
    for (Parallax(share), mut layer) in &mut layers {
        layer.translation.x = (camera.translation.x - MARGIN) * share;
    }
}

fn change_wind(keys: Res<ButtonInput<KeyCode>>, time: Res<Time>, mut wind: ResMut<Wind>) {
    let change = axis(&keys, KeyCode::ArrowDown, KeyCode::ArrowUp) * time.delta_secs();
    wind.strength = (wind.strength + change).clamp(0.0, 1.0);
}

fn swap_for_sprites(
    mut commands: Commands,
    keys: Res<ButtonInput<KeyCode>>,
    layers: Query<(Entity, Has<AsSprite>), With<Plants2d>>,
) {
    if !keys.just_pressed(KeyCode::KeyS) {
        return;
    }
    for (layer, is_sprite) in &layers {
        if is_sprite {
            commands.entity(layer).remove::<AsSprite>();
        } else {
            commands.entity(layer).insert(AsSprite { pixels: 4096 });
        }
    }
}
