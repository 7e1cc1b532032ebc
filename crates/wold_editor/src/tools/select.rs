//! The Select tool, which picks things, slides them over the ground, and reshapes them by their handles.

use std::collections::BTreeSet;

use bevy::gizmos::transform_gizmo::{TransformGizmoMode, TransformGizmoSpace};
use bevy::math::{DVec2, DVec3};
use bevy_egui::egui::{self, Ui};
use wold_source::editing::{TableEntry, TableKind, TableRef};

use super::surfaces::shift_to_nearest_end;
use crate::shapes::{Motion, Placed};
use crate::viewport::picking::{self, PICK_RADIUS, Picked};
use crate::viewport::{Drag, Slide};
use crate::{Editor, EditorTool, Overlay, Pointer, Press};

/// Things start to slide once the pointer has moved this many points.
const SLIDE_THRESHOLD: f32 = 6.0;
const MARKER_HANDLE_COLOR: egui::Color32 = egui::Color32::from_rgb(90, 220, 255);

pub(super) const TOOL: EditorTool = EditorTool {
    icon: "⬉",
    settings,
    hint: Some(
        |_| "Click or frame to select; Shift adds. Drag to move. Ctrl-click a handle to remove it",
    ),
    ..EditorTool::new("Select", "Select, move and reshape things", update)
};

fn settings(ui: &mut Ui, editor: &mut Editor) {
    let modes = [
        (TransformGizmoMode::Translate, "Move", "W"),
        (TransformGizmoMode::Rotate, "Turn", "E"),
        (TransformGizmoMode::Scale, "Scale", "R"),
    ];
    ui.horizontal(|ui| {
        for (mode, label, key) in modes {
            ui.selectable_value(&mut editor.scene.gizmo_settings.mode, mode, label)
                .on_hover_text(key);
        }
    });
    let mut is_local = editor.scene.gizmo_settings.space == TransformGizmoSpace::Local;
    if ui
        .checkbox(&mut is_local, "Its own axes")
        .on_hover_text("Move and turn along the axes of the first thing selected")
        .changed()
    {
        editor.scene.gizmo_settings.space =
            if is_local { TransformGizmoSpace::Local } else { TransformGizmoSpace::World };
    }
    let tools = &mut editor.state.tools;
    ui.checkbox(&mut tools.snaps_ends, "Snap end to end")
        .on_hover_text("An object that is dragged meets the end of its neighbour");
    ui.checkbox(&mut tools.scales_evenly, "Scale evenly")
        .on_hover_text("Any axis scales all three");
    tools.snapping.show(ui);
}

/// A dot on the one selected shape, by which it is reshaped.
struct Handle {
    /// The index of its point among the shape's handles.
    index: usize,
    at: DVec2,
    role: HandleRole,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HandleRole {
    /// It shapes the outline.
    Point,
    /// It is a gate, or the end of a span.
    Marker,
    /// It lies between two points, and dragging it adds a point there.
    Midpoint,
}

/// The handles of the one selected shape, and between them the places at which a new one can be pulled out.
fn handles_of(editor: &Editor) -> Option<(Placed, Vec<Handle>)> {
    let [item] = editor.selection() else { return None };
    let placed = editor.placed(item).filter(|_| !editor.is_locked(item))?;
    let mut handles = Vec::new();
    for (index, at) in placed.shape.handles().into_iter().enumerate() {
        let is_marker = placed.shape.first_marker().is_some_and(|first| index >= first);
        handles.push(Handle {
            index,
            at,
            role: if is_marker { HandleRole::Marker } else { HandleRole::Point },
        });
    }
    handles.extend((1..).zip(placed.shape.midpoints()).map(|(index, at)| Handle {
        index,
        at,
        role: HandleRole::Midpoint,
    }));
    Some((placed, handles))
}

/// The first of some `handles` that shows at a `point` of the window.
fn handle_at<'a>(
    editor: &Editor,
    overlay: &Overlay,
    handles: &'a [Handle],
    point: egui::Pos2,
) -> Option<&'a Handle> {
    let is_at_point = |handle: &&Handle| {
        overlay
            .project(editor.on_ground(handle.at))
            .is_some_and(|shown| shown.distance(point) < PICK_RADIUS)
    };
    handles.iter().find(is_at_point)
}

/// Whether a handle of the selection shows at a `point` of the window. It then has the pointer, and the gizmo has not.
pub(crate) fn is_on_handle(editor: &Editor, overlay: &Overlay, point: egui::Pos2) -> bool {
    handles_of(editor)
        .is_some_and(|(_, handles)| handle_at(editor, overlay, &handles, point).is_some())
}

fn update(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if editor.state.viewport.is_gizmo_in_use {
        return;
    }
    let (only_shape, handles) = handles_of(editor).unzip();
    let handles = handles.unwrap_or_default();
    for handle in &handles {
        let (radius, color) = match handle.role {
            HandleRole::Point => (5.5, Overlay::BRIGHT.color),
            HandleRole::Marker => (6.5, MARKER_HANDLE_COLOR),
            HandleRole::Midpoint => (3.0, Overlay::FAINT.color),
        };
        overlay.dot(editor.on_ground(handle.at), radius, color);
    }

    if let Some(press) = pointer.press {
        editor.state.viewport.drag =
            match (only_shape, handle_at(editor, overlay, &handles, press.point)) {
                (Some(placed), Some(handle)) => press_handle(editor, pointer, placed, handle),
                _ => press_scene(editor, pointer, overlay, press),
            };
    }
    continue_drag(editor, pointer, overlay);
}

/// Starts to drag a `handle` of a shape, or with Ctrl removes its point.
fn press_handle(
    editor: &mut Editor,
    pointer: &Pointer,
    placed: Placed,
    handle: &Handle,
) -> Option<Drag> {
    let Handle { index, at, role } = *handle;
    if role == HandleRole::Midpoint {
        return Some(Drag::Handle {
            placed: placed.edited(|shape| shape.insert_point(index, at)),
            index,
        });
    }
    if pointer.modifiers.command {
        let shorter = placed.edited(|shape| shape.remove_point(index));
        editor.edit("remove a point", |draft| draft.replace(&[shorter.entry]));
        return None;
    }
    Some(Drag::Handle { placed, index })
}

/// Selects what is under a `press`, and gives the drag that starts there.
fn press_scene(
    editor: &mut Editor,
    pointer: &Pointer,
    overlay: &Overlay,
    press: Press,
) -> Option<Drag> {
    let adds = pointer.modifiers.shift || pointer.modifiers.command;
    match picking::pick(editor, overlay, press) {
        Some(Picked::Table(item)) if adds => {
            toggle(editor, item);
            return None;
        }
        Some(Picked::Table(item)) => {
            if !editor.selection().contains(&item) {
                editor.select([item]);
            }
            let mut originals = editor.selected_shapes();
            originals.retain(|placed| !editor.is_locked(placed.item()));
            return Some(Drag::Slide(Slide {
                originals,
                start: press.ground?,
                pressed: press.point,
                has_moved: false,
            }));
        }
        _ if adds => {}
        Some(Picked::ScatteredPlant(plant)) => {
            editor.select([TableRef::of_world(TableKind::Vegetation, &plant.layer)]);
            editor.state.selected_plant = Some(plant);
        }
        None => editor.select([]),
    }
    Some(Drag::SelectionBox { start: press.point })
}

/// Adds an `item` to the selection, or takes it out. Tables of `world.toml` leave the selection.
fn toggle(editor: &mut Editor, item: TableRef) {
    let mut items = editor.selection().to_vec();
    let was_selected = items.contains(&item);
    items.retain(|other| *other != item && other.kind.is_in_layers());
    if !was_selected {
        items.push(item);
    }
    editor.select(items);
}

/// Carries the drag that is under way on to where the pointer is.
fn continue_drag(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    let Some(point) = pointer.point else { return };
    let Some(mut drag) = editor.state.viewport.drag.take() else { return };
    match &mut drag {
        Drag::Handle { placed, index } if pointer.press.is_none() => {
            if let Some(ground) = pointer.ground {
                let to = editor.snapped(ground);
                let reshaped = placed.edited(|shape| shape.move_handle(*index, to));
                editor.edit("reshape", |draft| draft.replace(&[reshaped.entry]));
            }
        }
        Drag::Slide(slide)
            if slide.has_moved || point.distance(slide.pressed) > SLIDE_THRESHOLD =>
        {
            slide.has_moved = true;
            let to =
                on_level(overlay, point, slide.start.y).or(pointer.ground).unwrap_or(slide.start);
            slide_by(editor, &slide.originals, to - slide.start);
        }
        Drag::SelectionBox { start } => {
            let rect = egui::Rect::from_two_pos(*start, point);
            let fill = egui::Color32::from_white_alpha(12);
            overlay.painter.rect(rect, 0.0, fill, Overlay::FAINT, egui::StrokeKind::Middle);
            if !pointer.is_down && rect.size().min_elem() > PICK_RADIUS {
                select_within(editor, overlay, rect, pointer.modifiers.shift);
            }
        }
        _ => {}
    }
    editor.state.viewport.drag = Some(drag);
}

/// Where the ray through a `point` meets the level plane at a `height`, unless it only grazes that.
///
/// The ground itself moves under a stamp, so things slide on the level at which they were taken.
fn on_level(overlay: &Overlay, point: egui::Pos2, height: f64) -> Option<DVec3> {
    let eye = overlay.view.camera.eye;
    let direction = overlay.view.direction(point);
    let distance = (height - eye.y) / direction.y;
    (distance > 0.0 && direction.y.abs() > 0.03).then(|| eye + direction * distance)
}

/// Moves things from where they were by about an `offset`, so that the first one's anchor is snapped.
fn slide_by(editor: &mut Editor, originals: &[Placed], offset: DVec3) {
    let anchor = originals.first().map(|placed| placed.anchor).unwrap_or_default();
    let mut shift = editor.snapped(offset + DVec3::new(anchor.x, 0.0, anchor.y)) - anchor;
    if let ([only], true) = (originals, editor.state.tools.snaps_ends) {
        shift += shift_to_nearest_end(editor, only, shift).unwrap_or_default();
    }
    let motion = Motion::from_translation(DVec3::new(shift.x, 0.0, shift.y));
    let moved: Vec<TableEntry> = originals.iter().map(|placed| placed.moved(&motion)).collect();
    editor.edit("move", |draft| draft.replace(&moved));
}

/// Selects all but zones that shows wholly within a `rect` of the window. If it `adds`, the selection stays.
fn select_within(editor: &mut Editor, overlay: &Overlay, rect: egui::Rect, adds: bool) {
    let is_inside = |place: DVec3| overlay.project(place).is_some_and(|point| rect.contains(point));
    let mut items: BTreeSet<TableRef> = BTreeSet::new();
    if adds {
        items.extend(editor.selection().iter().filter(|item| item.kind.is_in_layers()).cloned());
    }
    for (_, object, transform) in &editor.scene.objects {
        if is_inside(editor.scene.origin.to_world(transform.translation())) {
            items.extend(picking::item_of(editor, object.id()));
        }
    }
    for placed in &editor.state.viewport.nearby {
        if placed.kind() != TableKind::Zone
            && overlay.shows(placed)
            && placed.key_points().all(|at| is_inside(editor.on_ground(at)))
        {
            items.insert(placed.item().clone());
        }
    }
    items.retain(|item| !editor.is_locked(item) && !editor.is_out_of_sight(item));
    editor.select(items);
}
