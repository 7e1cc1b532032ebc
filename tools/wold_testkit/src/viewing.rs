//! Steps an app that has a renderer, aims its camera and takes its pictures.

use bevy::camera::{RenderTarget, ScalingMode, Viewport};
use bevy::prelude::*;
use image::RgbImage;
use wold_headless::{HeadlessApp, Pose};

use crate::{WorldAccess, apps};

/// A direction of sunlight that lights what faces a camera that looks north.
pub const OVER_THE_SHOULDER: Vec3 = vec3(-0.4, -0.6, -1.0);

/// A camera at `from` that looks at `to`, both in world metres.
pub fn pose(from: impl Into<Vec3>, to: impl Into<Vec3>) -> Pose {
    Pose { from: from.into().as_dvec3(), to: to.into().as_dvec3() }
}

/// Steps a [`HeadlessApp`], and works its camera. A method panics if the renderer stops or loading stalls.
pub trait Viewing {
    /// Runs some frames.
    fn frames(&mut self, count: usize);

    /// Runs at least one frame, and more until `is_done`.
    fn wait_until(&mut self, is_done: impl FnMut(&mut Self) -> bool);

    /// Runs frames until `is_done` has held after `count` of them in a row.
    fn wait_until_steady(&mut self, count: usize, is_done: impl FnMut(&mut Self) -> bool);

    /// Moves the camera, and loads all that it wants there.
    fn settle_at(&mut self, pose: Pose);

    /// Loads all that the camera wants, and takes a picture.
    fn settled_picture(&mut self) -> RgbImage;

    /// Moves the camera, loads all that it wants there, and takes a picture.
    fn picture_from(&mut self, pose: Pose) -> RgbImage;

    /// Adds components to the camera, or replaces them.
    fn set_on_camera(&mut self, bundle: impl Bundle);

    /// Gives the camera an orthographic lens that spans `metres` from the picture's top to its bottom.
    fn set_orthographic(&mut self, metres: f32);

    /// Settles with the camera looking straight down at `at`, on `metres` of ground from north to south.
    fn look_down(&mut self, at: Vec3, metres: f32);

    /// Keeps the camera to the leftmost `size` pixels of the picture.
    fn use_left_viewport(&mut self, size: UVec2);

    /// Spawns a second camera with a viewport of `size` pixels, beside the [left one](Self::use_left_viewport).
    fn add_right_camera(&mut self, size: UVec2, pose: Pose) -> Entity;

    /// Adds a sun with no shadows, which shines along `direction`.
    fn add_sun(&mut self, direction: Vec3) -> Entity;

    /// Adds a sun that casts shadows, which shines along `direction`.
    fn add_sun_with_shadows(&mut self, direction: Vec3) -> Entity;
}

impl Viewing for HeadlessApp {
    #[track_caller]
    fn frames(&mut self, count: usize) {
        for _ in 0..count {
            self.frame().expect("the frame runs");
        }
    }

    #[track_caller]
    fn wait_until(&mut self, is_done: impl FnMut(&mut Self) -> bool) {
        self.run_until(is_done).expect("what the test waits for happens");
    }

    #[track_caller]
    fn wait_until_steady(&mut self, count: usize, mut is_done: impl FnMut(&mut Self) -> bool) {
        let mut in_a_row = 0;
        self.wait_until(|app| {
            in_a_row = if is_done(app) { in_a_row + 1 } else { 0 };
            in_a_row == count
        });
    }

    #[track_caller]
    fn settle_at(&mut self, pose: Pose) {
        self.look(pose);
        self.settle().expect("the world settles");
    }

    #[track_caller]
    fn settled_picture(&mut self) -> RgbImage {
        self.settle().expect("the world settles");
        self.picture().expect("the picture comes back")
    }

    #[track_caller]
    fn picture_from(&mut self, pose: Pose) -> RgbImage {
        self.look(pose);
        self.settled_picture()
    }

    fn set_on_camera(&mut self, bundle: impl Bundle) {
        self.insert(self.camera, bundle);
    }

    fn set_orthographic(&mut self, metres: f32) {
        self.set_on_camera(Projection::Orthographic(OrthographicProjection {
            scaling_mode: ScalingMode::FixedVertical { viewport_height: metres },
            ..OrthographicProjection::default_3d()
        }));
    }

    #[track_caller]
    fn look_down(&mut self, at: Vec3, metres: f32) {
        self.set_orthographic(metres);
        self.settle_at(pose(at + Vec3::Y * 60.0, at));
    }

    fn use_left_viewport(&mut self, size: UVec2) {
        let viewport = Viewport { physical_size: size, ..default() };
        self.get_mut::<Camera>(self.camera).viewport = Some(viewport);
    }

    fn add_right_camera(&mut self, size: UVec2, pose: Pose) -> Entity {
        let viewport =
            Viewport { physical_position: uvec2(size.x, 0), physical_size: size, ..default() };
        let settings = Camera { order: 1, viewport: Some(viewport), ..default() };
        let target = self.get::<RenderTarget>(self.camera).clone();
        let camera = self.spawn(wold_headless::camera());
        self.insert(camera, (settings, target, pose.transform(default()), apps::plain_camera()));
        camera
    }

    fn add_sun(&mut self, direction: Vec3) -> Entity {
        apps::add_sun(self.world_mut(), direction)
    }

    fn add_sun_with_shadows(&mut self, direction: Vec3) -> Entity {
        let sun = DirectionalLight { illuminance: 3000.0, shadow_maps_enabled: true, ..default() };
        self.spawn((sun, Transform::default().looking_to(direction, Vec3::Z)))
    }
}
