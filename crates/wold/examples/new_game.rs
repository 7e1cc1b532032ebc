//! A game that flies over its world. Drag to look, move with W, A, S, D, Q and E, and hold Shift to go fast.

use bevy::input::mouse::AccumulatedMouseMotion;
use bevy::prelude::*;
use bevy_wold::OpenWorld;
use bevy_wold::prelude::*;

/// Metres a second, without and with Shift.
const SPEEDS: [f32; 2] = [30.0, 300.0];
const RADIANS_PER_PIXEL: f32 = 0.003;
/// The least metres from the camera down to the ground.
const EYE_HEIGHT: f32 = 1.7;

fn main() -> AppExit {
    App::new()
        .add_plugins((DefaultPlugins, WoldPlugins))
        .add_systems(Startup, setup)
        .add_systems(Update, (start_above_the_world, look, fly).chain())
        .run()
}

fn setup(mut commands: Commands, assets: Res<AssetServer>) {
    commands.spawn(WoldWorld(assets.load("world/world.wold")));

    // Wold loads what each `Viewer` needs. Bevy's default lens ends at 1 km, so this one is longer.
    let lens = PerspectiveProjection { far: 100_000.0, ..default() };
    commands.spawn((Camera3d::default(), Projection::from(lens), Viewer::default()));
}

/// Runs once, when the world's manifest has loaded.
fn start_above_the_world(
    world: Single<&OpenWorld, Added<OpenWorld>>,
    mut camera: Single<&mut Transform, With<Viewer>>,
) {
    let manifest = world.manifest();
    let [west, north] = manifest.grid.position(manifest.grid.samples.first);
    let [width, depth] = manifest.grid.size();
    let [lowest, highest] = manifest.height_range;
    let middle = vec3((west + width / 2.0) as f32, lowest, (north + depth / 2.0) as f32);
    let start = middle.with_y(highest + 50.0) + Vec3::Z * 0.35 * depth as f32;
    **camera = Transform::from_translation(start).looking_at(middle, Vec3::Y);
}

fn look(
    mut camera: Single<&mut Transform, With<Viewer>>,
    buttons: Res<ButtonInput<MouseButton>>,
    motion: Res<AccumulatedMouseMotion>,
) {
    if buttons.any_pressed([MouseButton::Left, MouseButton::Right]) {
        let (yaw, pitch, _) = camera.rotation.to_euler(EulerRot::YXZ);
        let turn = motion.delta * RADIANS_PER_PIXEL;
        let pitch = (pitch - turn.y).clamp(-1.5, 1.5);
        camera.rotation = Quat::from_euler(EulerRot::YXZ, yaw - turn.x, pitch, 0.0);
    }
}

fn fly(
    mut camera: Single<&mut Transform, With<Viewer>>,
    keys: Res<ButtonInput<KeyCode>>,
    ground: Ground,
    time: Res<Time>,
) {
    let axis = |less: KeyCode, more: KeyCode| {
        f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))
    };
    let direction = camera.right() * axis(KeyCode::KeyA, KeyCode::KeyD)
        + camera.forward() * axis(KeyCode::KeyS, KeyCode::KeyW)
        + Vec3::Y * axis(KeyCode::KeyQ, KeyCode::KeyE);
    let speed = SPEEDS[usize::from(keys.pressed(KeyCode::ShiftLeft))];
    camera.translation += direction * speed * time.delta_secs();

    if let Some(height) = ground.height(camera.translation.xz()) {
        camera.translation.y = camera.translation.y.max(height + EYE_HEIGHT);
    }
}
