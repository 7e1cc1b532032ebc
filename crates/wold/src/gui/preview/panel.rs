//! A preview's egui window, and the mouse outside it.

use std::sync::Arc;

use bevy::prelude::*;
use bevy_egui::egui::{self, Ui};
use bevy_egui::{EguiContexts, EguiPlugin, EguiPrimaryContextPass};
use bevy_wold::face::{Cues, Face};
use bevy_wold::shading::Highlight;
use wold_face::Speech;

use super::camera::OrbitCamera;
use super::face_panel::{self, FacePanel};
use super::files::WatchedFiles;

/// How far dragging by one of egui's points turns the camera.
const RADIANS_PER_POINT: f32 = 0.008;
/// Scrolling by one point changes the camera's distance by about this share.
const ZOOM_PER_POINT: f32 = 0.003;

/// Adds the window. `speech` and `sound` are the line that a face says at the start, and on request.
pub(super) fn add_to(app: &mut App, speech: Option<Arc<Speech>>, sound: Option<AudioSource>) {
    let world = app.world_mut();
    let cues = speech.map(|speech| world.add_asset(Cues(speech)));
    let sound = sound.map(|sound| world.add_asset(sound));
    let systems = (show_window, orbit_by_mouse, face_panel::start_requested_line);
    app.insert_resource(FacePanel::new(cues, sound))
        .add_plugins(EguiPlugin::default())
        .add_systems(EguiPrimaryContextPass, systems.chain());
}

/// Draws the files' errors, the choice of highlight, and the controls of the face if there is one.
fn show_window(
    mut contexts: EguiContexts,
    mut files: ResMut<WatchedFiles>,
    mut face_panel: ResMut<FacePanel>,
    mut face: Option<Single<&mut Face>>,
    camera: Single<Entity, With<Camera3d>>,
    time: Res<Time>,
) -> Result {
    let window = egui::Window::new("Preview").default_pos([8.0, 8.0]).default_width(270.0);
    window.show(contexts.ctx_mut()?, |ui| {
        ui.weak("Drag to turn, and turn the wheel to zoom.");
        for error in files.errors() {
            ui.colored_label(ui.visuals().error_fg_color, error.to_string());
        }
        ui.horizontal(|ui| show_highlight_choice(ui, &mut files));
        if let Some(face) = &mut face {
            face_panel.show(ui, face, *camera, time.elapsed_secs_f64());
        }
    });
    Ok(())
}

/// Draws a button for each specular model, which replaces that of every Cook-Torrance material.
fn show_highlight_choice(ui: &mut Ui, files: &mut WatchedFiles) {
    for (label, highlight) in [
        ("No highlight", Highlight::None),
        ("Phong", Highlight::Phong),
        ("Cook-Torrance", Highlight::CookTorrance),
    ] {
        if ui.selectable_label(files.highlight() == Some(highlight), label).clicked() {
            files.set_highlight(highlight);
        }
    }
}

/// Turns the camera by dragging and zooms it by the wheel, unless the window has the mouse.
fn orbit_by_mouse(mut contexts: EguiContexts, mut orbit: ResMut<OrbitCamera>) -> Result {
    let context = contexts.ctx_mut()?;
    if context.egui_wants_pointer_input() || context.is_pointer_over_egui() {
        return Ok(());
    }
    context.input(|input| {
        if input.pointer.primary_down() {
            let turn = input.pointer.delta() * RADIANS_PER_POINT;
            orbit.yaw -= turn.x;
            orbit.pitch = (orbit.pitch - turn.y).clamp(-1.5, 1.5);
        }
        let zoom_factor = (-ZOOM_PER_POINT * input.smooth_scroll_delta.y).exp();
        orbit.zoom = (orbit.zoom * zoom_factor).clamp(0.05, 10.0);
    });
    Ok(())
}
