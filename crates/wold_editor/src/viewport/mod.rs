//! The view of the world: the camera's controls, the pointer, and what is drawn over the picture.

pub(crate) mod drag_preview;
mod gizmo;
mod locks;
mod markers;
mod navigation;
mod overlay;
pub(crate) mod picking;
mod pointer;

use bevy::math::{DVec2, DVec3};
use bevy_egui::egui;
use wold_source::editing::TableRef;

pub use self::overlay::Overlay;
pub use self::pointer::{Pointer, Press};
use crate::camera::View;
use crate::shapes::{Motion, Placed};
use crate::{Editor, tools};

/// What the viewport keeps between frames.
#[derive(Default)]
pub(crate) struct ViewportState {
    pub(crate) drag: Option<Drag>,
    /// The stamps, roads, paths, areas, zones, plants and custom tables near the camera, the nearest first.
    pub(crate) nearby: Vec<Placed>,
    /// What `nearby` was gathered from.
    nearby_source: Option<picking::NearbySource>,
    /// The ground under the pointer, while that is in the view.
    pub(crate) pointed_ground: Option<DVec3>,
    /// The points of a road or a polygon that has too few to exist yet.
    pub(crate) first_points: Vec<DVec2>,
    /// The road or polygon that further clicks add to.
    pub(crate) growing_shape: Option<TableRef>,
    /// Whether the gizmo is under the pointer or being dragged, so that no tool is to act.
    pub(crate) is_gizmo_in_use: bool,
    previews: drag_preview::Previews,
    /// The place that the camera is orbiting.
    orbit_centre: Option<DVec3>,
    /// How many times the speed of flight has been doubled.
    speed_doublings: f32,
    /// Whether the primary button went down in the viewport, for a tool, and is still down.
    is_held: bool,
}

/// What the primary button is doing.
pub(crate) enum Drag {
    /// A brush's stroke, with the ground where it began, and the place and time of its latest dab.
    Stroke { start: DVec3, last_place: DVec2, last_time: f64 },
    /// Drawing a ramp, a circle or a rectangle from a place on the ground.
    Span { start: DVec3 },
    /// Drawing a box to select by, from a point of the window.
    SelectionBox { start: egui::Pos2 },
    /// Sliding the selection over the ground.
    Slide(Slide),
    /// Moving the handle at `index` of a shape, which is kept as it was before.
    Handle { placed: Placed, index: usize },
    /// Dragging the gizmo, with the selection as it was, and what the gizmo has done to it so far.
    Gizmo { originals: Vec<Placed>, motion: Motion },
    /// Turning what has just been placed, by a press at a point of the window, to face the pointer.
    Turn { placed: Placed, pressed: egui::Pos2 },
}

/// A drag that slides the selection over the ground.
pub(crate) struct Slide {
    /// The selection, as it was before.
    pub(crate) originals: Vec<Placed>,
    /// The ground where the button went down.
    pub(crate) start: DVec3,
    /// The point of the window where the button went down.
    pub(crate) pressed: egui::Pos2,
    /// Whether the pointer has moved far enough for this to be more than a click.
    pub(crate) has_moved: bool,
}

/// Shows the View pane, and runs the tool in hand. The world itself is drawn beneath, by Bevy.
pub(crate) fn show(ui: &mut egui::Ui, editor: &mut Editor) {
    let (rect, response) =
        ui.allocate_exact_size(ui.available_size(), egui::Sense::click_and_drag());
    if editor.document.manifest.is_none() {
        return show_waiting(ui, editor, rect);
    }
    editor.state.viewport_pixels = Some(rect * ui.pixels_per_point());

    let view = View { camera: editor.state.shown_camera, rect };
    let pointer = Pointer::read(ui, &response, &view, editor);
    navigation::steer(ui, &response, &view, pointer.ground, editor);
    picking::gather_nearby(editor);

    let shows_plants = editor.scene.vegetation_settings.visible;
    let overlay = Overlay { painter: ui.painter_at(rect), view, shows_plants };
    locks::show(editor, &overlay);
    editor.state.viewport.pointed_ground = pointer.ground;
    let is_on_handle =
        pointer.point.is_some_and(|point| tools::is_on_handle(editor, &overlay, point));
    let can_grab_gizmo = response.contains_pointer() && !pointer.modifiers.alt && !is_on_handle;
    editor.state.viewport.is_gizmo_in_use = gizmo::update(editor, can_grab_gizmo);

    let tool = editor.active_tool();
    if tool.shows_outlines {
        overlay.outlines(editor);
        markers::show(editor, &overlay);
    }
    (tool.update)(editor, &pointer, &overlay);
    drag_preview::update(editor);
    if !pointer.is_down && !editor.scene.gizmo_state.active {
        editor.state.viewport.drag = None;
    }
    let hint = tool.hint.map_or(tool.description, |hint| hint(editor));
    overlay.captions(hint, pointer.ground);
}

/// Fills the view with the reason why there is no picture yet.
fn show_waiting(ui: &mut egui::Ui, editor: &Editor, rect: egui::Rect) {
    let reason = match editor.document.errors.first() {
        Some(error) => error.to_string(),
        None => "This world has not been baked yet. That is under way.".into(),
    };
    ui.painter().rect_filled(rect, 0.0, ui.visuals().extreme_bg_color);
    ui.put(rect.shrink(40.0), egui::Label::new(reason));
}
