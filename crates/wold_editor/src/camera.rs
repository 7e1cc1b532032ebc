//! The editor's cameras, and the sums between its view and the world.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{CameraOutputMode, Viewport};
use bevy::gizmos::transform_gizmo::{TransformGizmoCamera, TransformGizmoFocus};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy::render::render_resource::BlendState;
use bevy_egui::{PrimaryEguiContext, egui};
use bevy_wold::{IgnoreOrigin, Viewer, WorldOrigin};

use crate::shell::Shell;

/// Half of Bevy's default vertical field of view, which its gizmo's own camera has.
const HALF_ANGLE: f32 = std::f32::consts::FRAC_PI_8;
/// Where Bevy draws its gizmo.
const GIZMO_LAYER: RenderLayers = RenderLayers::layer(15);

/// The camera that shows the world. Observe its coming to give it the game's own look.
#[derive(Component, Debug, Default)]
#[require(Camera3d, Viewer, TransformGizmoCamera)]
#[non_exhaustive]
pub struct EditorCamera;

/// What the gizmo moves, on behalf of the selection.
#[derive(Component)]
pub(crate) struct Pivot;

/// Where a camera is and which way it faces, in world metres and radians.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Rig {
    pub(crate) eye: DVec3,
    pub(crate) yaw: f32,
    pub(crate) pitch: f32,
}

impl Rig {
    pub(crate) fn looking(eye: DVec3, at: DVec3) -> Self {
        let way = (at - eye).normalize_or(DVec3::NEG_Z).as_vec3();
        Self { eye, yaw: f32::atan2(-way.x, -way.z), pitch: way.y.asin().clamp(-1.55, 1.55) }
    }

    pub(crate) fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    pub(crate) fn forward(&self) -> DVec3 {
        (self.rotation() * Vec3::NEG_Z).as_dvec3()
    }

    /// Turns by a drag of some points, about a place.
    pub(crate) fn turn(&mut self, drag: egui::Vec2, about: DVec3) {
        let offset = self.rotation().inverse().as_dquat() * (self.eye - about);
        (self.yaw, self.pitch) =
            (self.yaw - 0.004 * drag.x, (self.pitch - 0.004 * drag.y).clamp(-1.55, 1.55));
        self.eye = about + self.rotation().as_dquat() * offset;
    }

    /// Looks down on a place from the way that it faces now.
    pub(crate) fn frame(&mut self, place: DVec3, radius: f64) {
        self.pitch = self.pitch.min(-0.5);
        self.eye = place - self.forward() * 3.0 * radius;
    }
}

/// A rig, and the part of the window that it fills.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) rig: Rig,
    pub(crate) rect: egui::Rect,
}

impl View {
    /// The points that a metre covers, a metre away.
    pub(crate) fn focal(&self) -> f32 {
        self.rect.height() / 2.0 / HALF_ANGLE.tan()
    }

    pub(crate) fn direction(&self, point: egui::Pos2) -> DVec3 {
        let offset = (point - self.rect.center()) / self.focal();
        (self.rig.rotation() * Vec3::new(offset.x, -offset.y, -1.0)).normalize().as_dvec3()
    }

    /// Where a place shows, unless it is behind the camera.
    pub(crate) fn project(&self, place: DVec3) -> Option<egui::Pos2> {
        let seen = self.rig.rotation().inverse() * (place - self.rig.eye).as_vec3();
        (seen.z < -0.2)
            .then(|| self.rect.center() + egui::vec2(seen.x, -seen.y) * self.focal() / -seen.z)
    }

    pub(crate) fn beneath(&self) -> DVec2 {
        self.rig.eye.xz()
    }
}

pub(crate) fn spawn(mut commands: Commands) {
    commands.spawn((
        EditorCamera,
        Projection::Perspective(PerspectiveProjection { far: 1e6, ..default() }),
    ));
    commands.spawn((Pivot, Transform::default(), IgnoreOrigin));
    let output_mode = CameraOutputMode::Write {
        blend_state: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        clear_color: ClearColorConfig::Custom(Color::BLACK),
    };
    let camera = Camera {
        order: 10,
        output_mode,
        clear_color: ClearColorConfig::Custom(Color::NONE),
        ..default()
    };
    commands.spawn((
        PrimaryEguiContext,
        Camera2d,
        camera,
        Msaa::Off,
        RenderLayers::none(),
        IgnoreOrigin,
    ));
}

type Own<'a> = (&'a mut Camera, &'a mut Transform, &'a Msaa, &'a Projection);

/// Moves the camera to where the panels left its rig, and into their viewport.
pub(crate) fn place(
    (mut shell, origin, window): (ResMut<Shell>, Res<WorldOrigin>, Single<&Window>),
    own: Single<Own, With<EditorCamera>>,
    mut others: Query<
        (&mut Camera, &RenderLayers, &mut Msaa, &mut Projection),
        Without<EditorCamera>,
    >,
    focus: Query<(), With<TransformGizmoFocus>>,
) {
    let ((mut camera, mut transform, msaa, lens), state) = (own.into_inner(), &mut shell.state);
    let pixels = state.pixels.take().map(|rect| {
        URect::new(rect.min.x as u32, rect.min.y as u32, rect.max.x as u32, rect.max.y as u32)
    });
    let pixels = pixels
        .map(|rect| rect.intersect(URect::from_corners(UVec2::ZERO, window.physical_size())))
        .filter(|rect| !rect.is_empty());
    camera.is_active = pixels.is_some();
    camera.viewport = pixels.map(|rect| Viewport {
        physical_position: rect.min,
        physical_size: rect.size(),
        ..default()
    });
    state.shown = state.rig;
    transform.set_if_neq(
        Transform::from_translation(origin.to_local(state.rig.eye))
            .with_rotation(state.rig.rotation()),
    );
    for (mut overlay, _, mut samples, mut projection) in
        others.iter_mut().filter(|(_, layers, ..)| **layers == GIZMO_LAYER)
    {
        (overlay.is_active, overlay.clear_color) =
            (camera.is_active && !focus.is_empty(), ClearColorConfig::None);
        overlay.viewport.clone_from(&camera.viewport);
        samples.set_if_neq(*msaa);
        *projection = lens.clone();
    }
}
