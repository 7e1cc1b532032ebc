//! The Select tool, which picks things, slides them over the ground, and reshapes them by their handles.

use std::collections::BTreeSet;

use bevy::gizmos::transform_gizmo::TransformGizmoMode;
use bevy::math::{DVec2, DVec3};
use bevy_egui::egui::{self, Ui};
use wold_source::editing::{TableEntry, TableKind, TableRef};

use crate::shapes::{Motion, Placed};
use crate::viewport::picking::{self, PICK_RADIUS, Picked};
use crate::viewport::{Drag, Slide};
use crate::{Editor, EditorTool, Overlay, Pointer, Press};

/// Things start to slide once the pointer has moved this many points.
const SLIDE_THRESHOLD: f32 = 6.0;

pub(super) const TOOL: EditorTool = EditorTool {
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
    let tools = &mut editor.state.tools;
    ui.checkbox(&mut tools.scales_evenly, "Scale evenly")
        .on_hover_text("Any axis scales all three");
    tools.snapping.show(ui);
}

/// A dot on the one selected shape, by which it is reshaped.
struct Handle {
    /// The index of its point among the shape's handles.
    index: usize,
    at: DVec2,
    /// Whether it lies between two points, and dragging it adds a point there.
    adds_point: bool,
}

/// A shape's handles, and between them the places at which a new one can be pulled out.
fn handles_of(placed: &Placed) -> Vec<Handle> {
    let mut handles = Vec::new();
    for (index, at) in placed.shape.handles().into_iter().enumerate() {
        handles.push(Handle { index, at, adds_point: false });
    }
    if placed.shape.has_points() {
        for (index, ends) in placed.shape.outline().windows(2).enumerate() {
            handles.push(Handle {
                index: index + 1,
                at: ends[0].midpoint(ends[1]),
                adds_point: true,
            });
        }
    }
    handles
}

fn update(editor: &mut Editor, pointer: &Pointer, overlay: &Overlay) {
    if editor.state.viewport.is_gizmo_in_use {
        return;
    }
    let only_shape = match editor.selection() {
        [item] => editor.placed(item),
        _ => None,
    };
    let handles = only_shape.as_ref().map(handles_of).unwrap_or_default();
    for handle in &handles {
        let radius = if handle.adds_point { 3.0 } else { 5.5 };
        let stroke = if handle.adds_point { Overlay::FAINT } else { Overlay::BRIGHT };
        overlay.dot(editor.on_ground(handle.at), radius, stroke.color);
    }

    if let Some(press) = pointer.press {
        let is_pressed = |handle: &&Handle| {
            let shown = overlay.project(editor.on_ground(handle.at));
            shown.is_some_and(|shown| shown.distance(press.point) < PICK_RADIUS)
        };
        editor.state.viewport.drag = match (only_shape, handles.iter().find(is_pressed)) {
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
    let Handle { index, at, adds_point } = *handle;
    if adds_point {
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
            return Some(Drag::Slide(Slide {
                originals: editor.selected_shapes(),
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
    let shift = editor.snapped(offset + DVec3::new(anchor.x, 0.0, anchor.y)) - anchor;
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
    editor.select(items);
}
