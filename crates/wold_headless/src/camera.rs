//! The camera that Wold's programs look through.

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::render::view::{ColorGrading, ColorGradingGlobal};
use bevy_wold_world::{Viewer, WorldOrigin};

/// Where a camera is and what it looks at, in world metres.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    /// The camera's place.
    pub from: DVec3,
    /// A place in the middle of the picture.
    pub to: DVec3,
}

impl Pose {
    /// The camera's transform. Looking straight down, north is up.
    pub fn transform(&self, origin: WorldOrigin) -> Transform {
        let forward = (self.to - self.from).normalize().as_vec3();
        let up = if forward.xz().length() < 1e-4 { Vec3::NEG_Z } else { Vec3::Y };
        Transform::from_translation(origin.to_local(self.from)).looking_to(forward, up)
    }
}

/// A 3D camera and [`Viewer`] with a vertical field of view of 45°, which sees to the horizon.
pub fn camera() -> impl Bundle {
    let lens = PerspectiveProjection { fov: 45_f32.to_radians(), far: 1e6, ..default() };
    let grading =
        ColorGrading { global: ColorGradingGlobal { exposure: 0.25, ..default() }, ..default() };
    (
        Camera3d::default(),
        Projection::Perspective(lens),
        grading,
        Tonemapping::AcesFitted,
        Viewer::default(),
    )
}
