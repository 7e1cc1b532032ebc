//! What several examples share: the asset folder from the command line, and a camera that stands on the ground.

#![allow(dead_code, reason = "each example uses a part of this")]

use bevy::app::PluginGroupBuilder;
use bevy::ecs::system::SystemParam;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold::OpenWorld;
use bevy_wold::prelude::*;

/// Bevy's plugins, reading assets from the folder that the first argument names, or else from `default_folder`.
pub fn bevy_plugins(default_folder: &str) -> PluginGroupBuilder {
    let folder = std::env::args().nth(1).unwrap_or(default_folder.into());
    let folder = std::path::absolute(folder).expect("the argument is a folder's path");
    DefaultPlugins.set(AssetPlugin { file_path: folder.display().to_string(), ..default() })
}

/// Spawns the `world.wold` of the asset folder, and a camera that the arrow keys walk and turn.
///
/// The camera starts at the world's `[[camera]]` of this name, or else in the world's middle.
pub struct WalkPlugin(pub &'static str);

impl Plugin for WalkPlugin {
    fn build(&self, app: &mut App) {
        let name = self.0;
        let world = WoldWorld(app.world().load_asset("world.wold"));
        app.world_mut().spawn(world).observe(
            move |_: On<Add, OpenWorld>, world: Single<&OpenWorld>, mut commands: Commands| {
                let lens = Projection::from(PerspectiveProjection { far: 100_000.0, ..default() });
                commands.spawn((Camera3d::default(), lens, Viewer::default(), start(&world, name)));
            },
        );
        app.add_systems(Update, walk);
    }
}

/// The x and z of the world's `[[camera]]` called `name`, facing its way and a little down.
pub fn start(world: &OpenWorld, name: &str) -> Transform {
    let manifest = world.manifest();
    let [west, north] = manifest.grid.position(manifest.grid.samples.first);
    let [width, depth] = manifest.grid.size();
    let mut from = DVec3::new(west + width / 2.0, 0.0, north + depth / 2.0).as_vec3();
    let mut heading = Vec3::NEG_Z;
    if let Some(camera) = manifest.cameras.iter().find(|camera| camera.name == name) {
        from = DVec3::from(camera.from).as_vec3();
        heading = (DVec3::from(camera.to).as_vec3() - from).with_y(0.0).normalize_or(heading);
    }
    Transform::from_translation(from).looking_to(heading.with_y(-0.2), Vec3::Y)
}

/// Moves the camera by the arrow keys, and keeps it 5 m above the ground.
fn walk(
    mut camera: Single<&mut Transform, With<Viewer>>,
    keys: Res<ButtonInput<KeyCode>>,
    ground: Ground,
    time: Res<Time>,
) {
    let held_seconds = |less: KeyCode, more: KeyCode| {
        (f32::from(keys.pressed(more)) - f32::from(keys.pressed(less))) * time.delta_secs()
    };
    camera.rotate_y(1.5 * held_seconds(KeyCode::ArrowRight, KeyCode::ArrowLeft));
    let step = camera.forward() * 20.0 * held_seconds(KeyCode::ArrowDown, KeyCode::ArrowUp);
    camera.translation += step.with_y(0.0);
    if let Some(height) = ground.untouched_height(camera.translation.xz()) {
        camera.translation.y = height + 5.0;
    }
}

/// The mouse pointer in the scene.
#[derive(SystemParam)]
pub struct Mouse<'w, 's> {
    buttons: Res<'w, ButtonInput<MouseButton>>,
    window: Single<'w, 's, &'static Window>,
    camera: Single<'w, 's, (&'static Camera, &'static GlobalTransform), With<Viewer>>,
    ground: Ground<'w, 's>,
}

impl Mouse<'_, '_> {
    /// The ray under the pointer, unless that is outside the window.
    pub fn ray(&self) -> Option<Ray3d> {
        let (camera, transform) = *self.camera;
        camera.viewport_to_world(transform, self.window.cursor_position()?).ok()
    }

    /// The place on the ground that is under the pointer.
    pub fn on_ground(&self) -> Option<Vec3> {
        Some(self.ground.cast_ray(self.ray()?, 1000.0)?.position)
    }

    /// The place on the ground that has been clicked with `button` in this frame.
    pub fn clicked(&self, button: MouseButton) -> Option<Vec3> {
        if self.buttons.just_pressed(button) { self.on_ground() } else { None }
    }
}
