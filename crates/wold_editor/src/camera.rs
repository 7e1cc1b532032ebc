//! The editor's cameras, and the conversions between its view and the world.

use bevy::camera::visibility::RenderLayers;
use bevy::camera::{CameraOutputMode, Viewport};
use bevy::gizmos::transform_gizmo::{TransformGizmoCamera, TransformGizmoFocus};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy::render::render_resource::BlendState;
use bevy_egui::{PrimaryEguiContext, egui};
use bevy_wold::{IgnoreOrigin, Viewer, WorldOrigin};
use serde::{Deserialize, Serialize};

use crate::shell::Shell;

/// Half of Bevy's default vertical field of view, which its gizmo's own camera has.
const HALF_FIELD_OF_VIEW: f32 = std::f32::consts::FRAC_PI_8;
/// The render layer on which Bevy draws its gizmo.
const GIZMO_LAYER: RenderLayers = RenderLayers::layer(15);
/// The most radians that the camera looks up or down, which is just short of the poles.
const MAX_PITCH: f32 = 1.55;
/// The radians that the camera turns for each point that the pointer is dragged.
const TURN_RATE: f32 = 0.004;
/// A place that is not this many metres ahead of the camera counts as behind it.
const NEAR_METRES: f32 = 0.2;

/// The camera that shows the world. Observe its coming to give it the game's own look.
#[derive(Component, Debug, Default)]
#[require(Camera3d, Viewer, TransformGizmoCamera)]
#[non_exhaustive]
pub struct EditorCamera;

/// The entity that the gizmo moves, on behalf of the selection.
#[derive(Component)]
pub(crate) struct Pivot;

/// Where a camera is and which way it faces, in world metres and radians.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct CameraPose {
    pub(crate) eye: DVec3,
    pub(crate) yaw: f32,
    pub(crate) pitch: f32,
}

impl CameraPose {
    /// A camera at `eye` that looks at `target`.
    pub(crate) fn looking(eye: DVec3, target: DVec3) -> Self {
        let direction = (target - eye).normalize_or(DVec3::NEG_Z).as_vec3();
        let yaw = f32::atan2(-direction.x, -direction.z);
        Self { eye, yaw, pitch: direction.y.asin().clamp(-MAX_PITCH, MAX_PITCH) }
    }

    pub(crate) fn rotation(&self) -> Quat {
        Quat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    pub(crate) fn forward(&self) -> DVec3 {
        (self.rotation() * Vec3::NEG_Z).as_dvec3()
    }

    pub(crate) fn right(&self) -> DVec3 {
        (self.rotation() * Vec3::X).as_dvec3()
    }

    /// Turns about a `centre`, by a `drag` of some points. About its own eye, it looks around.
    pub(crate) fn orbit(&mut self, drag: egui::Vec2, centre: DVec3) {
        let offset = self.rotation().inverse().as_dquat() * (self.eye - centre);
        self.yaw -= TURN_RATE * drag.x;
        self.pitch = (self.pitch - TURN_RATE * drag.y).clamp(-MAX_PITCH, MAX_PITCH);
        self.eye = centre + self.rotation().as_dquat() * offset;
    }

    /// Looks down on a sphere that fills the view, from the way that the camera faces now.
    pub(crate) fn frame(&mut self, centre: DVec3, radius: f64) {
        self.pitch = self.pitch.min(-0.5);
        self.eye = centre - self.forward() * 3.0 * radius;
    }
}

/// A camera, and the part of the window that its picture fills.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View {
    pub(crate) camera: CameraPose,
    pub(crate) rect: egui::Rect,
}

impl View {
    /// The points that a metre covers, a metre away.
    pub(crate) fn focal_length(&self) -> f32 {
        self.rect.height() / 2.0 / HALF_FIELD_OF_VIEW.tan()
    }

    /// The direction of the ray through a `point` of the window.
    pub(crate) fn direction(&self, point: egui::Pos2) -> DVec3 {
        let offset = (point - self.rect.center()) / self.focal_length();
        (self.camera.rotation() * Vec3::new(offset.x, -offset.y, -1.0)).normalize().as_dvec3()
    }

    /// The point of the window at which a `place` shows, unless it is behind the camera.
    pub(crate) fn project(&self, place: DVec3) -> Option<egui::Pos2> {
        let in_view = self.camera.rotation().inverse() * (place - self.camera.eye).as_vec3();
        let depth = -in_view.z;
        let offset = egui::vec2(in_view.x, -in_view.y) * self.focal_length() / depth;
        (depth > NEAR_METRES).then(|| self.rect.center() + offset)
    }

    /// The x and z of the camera.
    pub(crate) fn beneath(&self) -> DVec2 {
        self.camera.eye.xz()
    }
}

/// Spawns the camera for the world, the gizmo's pivot, and the camera that draws the panes over all.
pub(crate) fn spawn(mut commands: Commands) {
    let projection = PerspectiveProjection { far: 1e6, ..default() };
    commands.spawn((EditorCamera, Projection::Perspective(projection)));
    commands.spawn((Pivot, Transform::default(), IgnoreOrigin));

    let output_mode = CameraOutputMode::Write {
        blend_state: Some(BlendState::PREMULTIPLIED_ALPHA_BLENDING),
        clear_color: ClearColorConfig::Custom(Color::BLACK),
    };
    let clear_color = ClearColorConfig::Custom(Color::NONE);
    let camera = Camera { order: 10, output_mode, clear_color, ..default() };
    commands.spawn((
        PrimaryEguiContext,
        Camera2d,
        camera,
        Msaa::Off,
        RenderLayers::none(),
        IgnoreOrigin,
    ));
}

/// Moves the camera to the pose that the panes have left, and into their viewport.
pub(crate) fn place(
    mut shell: ResMut<Shell>,
    origin: Res<WorldOrigin>,
    window: Single<&Window>,
    camera: Single<(&mut Camera, &mut Transform), With<EditorCamera>>,
) {
    let (mut camera, mut transform) = camera.into_inner();
    let state = &mut shell.state;
    camera.viewport = state.viewport_pixels.take().and_then(|pixels| viewport_in(&window, pixels));
    camera.is_active = camera.viewport.is_some();

    state.shown_camera = state.camera;
    let translation = origin.to_local(state.camera.eye);
    transform.set_if_neq(
        Transform::from_translation(translation).with_rotation(state.camera.rotation()),
    );
}

/// The part of some `pixels` that lies in a `window`, unless that is nothing.
fn viewport_in(window: &Window, pixels: egui::Rect) -> Option<Viewport> {
    let egui::Rect { min, max } = pixels;
    let whole_window = URect::from_corners(UVec2::ZERO, window.physical_size());
    let rect =
        URect::new(min.x as u32, min.y as u32, max.x as u32, max.y as u32).intersect(whole_window);
    let viewport =
        Viewport { physical_position: rect.min, physical_size: rect.size(), ..default() };
    (!rect.is_empty()).then_some(viewport)
}

/// Gives the camera with which Bevy draws its gizmo the viewport and the lens of the editor's.
pub(crate) fn match_gizmo_camera(
    main: Single<(&Camera, &Msaa, &Projection), With<EditorCamera>>,
    mut others: Query<
        (&mut Camera, &RenderLayers, &mut Msaa, &mut Projection),
        Without<EditorCamera>,
    >,
    gizmo_targets: Query<(), With<TransformGizmoFocus>>,
) {
    let (main_camera, main_msaa, main_projection) = main.into_inner();
    for (mut camera, layers, mut msaa, mut projection) in &mut others {
        if *layers != GIZMO_LAYER {
            continue;
        }
        camera.is_active = main_camera.is_active && !gizmo_targets.is_empty();
        camera.clear_color = ClearColorConfig::None;
        camera.viewport.clone_from(&main_camera.viewport);
        msaa.set_if_neq(*main_msaa);
        *projection = main_projection.clone();
    }
}
