//! Lets Bevy's transform gizmo, which moves one entity, move the whole selection.

use bevy::gizmos::transform_gizmo::{TransformGizmoFocus, TransformGizmoMode, TransformGizmoSpace};
use bevy::math::{DQuat, DVec3};
use bevy::prelude::*;
use wold_source::editing::{TableEntry, TableKind};
use wold_source::layers::tables::{ObjectTable, StampTable};

use super::Drag;
use crate::shapes::{Motion, Placed, object_rotation};
use crate::{Editor, tools};

/// The pointer grabs an axis within this many pixels.
const GRAB_DISTANCE: f32 = 9.0;

/// Keeps the gizmo on the selection, and moves that as the gizmo is dragged.
///
/// It returns whether the gizmo has the pointer, which it takes only if it `can_grab`.
pub(super) fn update(editor: &mut Editor, can_grab: bool) -> bool {
    configure(editor, can_grab);
    let is_selecting = editor.state.tools.active == tools::SELECT;
    let mut selection = if is_selecting { editor.selected_shapes() } else { Vec::new() };
    selection.retain(|placed| !editor.is_locked(placed.item()));
    let (pivot_entity, _) = *editor.scene.pivot;
    if selection.is_empty() {
        editor.scene.commands.entity(pivot_entity).remove::<TransformGizmoFocus>();
        return false;
    }

    // A drag is followed for one frame after the gizmo has let go, so that its last motion is not lost.
    let is_dragged = matches!(editor.state.viewport.drag, Some(Drag::Gizmo { .. }));
    if editor.scene.gizmo_state.active || is_dragged {
        follow_drag(editor, selection);
        return true;
    }

    let resting = resting_transform(editor, &selection);
    let (_, pivot) = &mut *editor.scene.pivot;
    **pivot = resting;
    editor.scene.commands.entity(pivot_entity).insert(TransformGizmoFocus);
    can_grab
        && editor.scene.gizmo_state.hovered_axis.is_some()
        && editor.state.viewport.drag.is_none()
}

/// Hands the editor's snapping on to the gizmo.
fn configure(editor: &mut Editor, can_grab: bool) {
    let snapping = editor.state.tools.snapping;
    let settings = &mut editor.scene.gizmo_settings;
    settings.axis_hit_distance = if can_grab { GRAB_DISTANCE } else { 0.0 };
    settings.confine_cursor = false;
    settings.snap_translate = snapping.is_on.then_some(snapping.metres as f32);
    settings.snap_rotate = snapping.is_on.then_some(snapping.degrees.to_radians() as f32);
    settings.snap_scale = snapping.is_on.then_some(0.1);
}

/// Where the gizmo waits: in the middle of the `selection`.
fn resting_transform(editor: &Editor, selection: &[Placed]) -> Transform {
    let on_ground = |at| editor.on_ground(at);
    let positions = selection.iter().filter_map(|placed| placed.shape.position(&on_ground));
    let middle = positions.sum::<DVec3>() / selection.len() as f64;

    // One thing is scaled along its own axes.
    let settings = &editor.scene.gizmo_settings;
    let rotation = match selection {
        [only] if settings.mode == TransformGizmoMode::Scale => own_rotation(only),
        [first, ..]
            if settings.mode != TransformGizmoMode::Scale
                && settings.space == TransformGizmoSpace::Local =>
        {
            own_rotation(first)
        }
        _ => None,
    };
    let rotation = rotation.unwrap_or(DQuat::IDENTITY).as_quat();
    Transform::from_translation(editor.scene.origin.to_local(middle)).with_rotation(rotation)
}

/// How a thing is turned, if it has a size along each of its own axes.
fn own_rotation(placed: &Placed) -> Option<DQuat> {
    match placed.kind() {
        TableKind::Object => Some(object_rotation(&placed.entry.read::<ObjectTable>()?)),
        TableKind::Stamp => {
            let stamp = placed.entry.read::<StampTable>()?;
            Some(DQuat::from_rotation_y(stamp.yaw.to_radians()))
        }
        _ => None,
    }
}

/// Does to the selection what the gizmo has done to its pivot since the drag began.
fn follow_drag(editor: &mut Editor, selection: Vec<Placed>) {
    let motion = pivot_motion(editor);
    let (originals, last_motion) = match editor.state.viewport.drag.take() {
        Some(Drag::Gizmo { originals, motion }) => (originals, motion),
        _ => (selection, Motion { pivot: motion.pivot, ..Motion::from_translation(DVec3::ZERO) }),
    };
    if motion != last_motion {
        let label = match editor.scene.gizmo_settings.mode {
            TransformGizmoMode::Translate => "move",
            TransformGizmoMode::Rotate => "turn",
            TransformGizmoMode::Scale => "scale",
        };
        let moved: Vec<TableEntry> = originals.iter().map(|placed| placed.moved(&motion)).collect();
        editor.edit(label, |draft| draft.replace(&moved));
    }
    editor.state.viewport.drag = Some(Drag::Gizmo { originals, motion });
}

/// What the gizmo has done to its pivot since the drag began.
fn pivot_motion(editor: &Editor) -> Motion {
    let start = editor.scene.gizmo_state.start_transform;
    let (_, pivot) = &*editor.scene.pivot;
    let mut scale = pivot.scale.as_dvec3();
    if editor.state.tools.scales_evenly {
        scale = DVec3::splat(scale.element_product());
    }
    // A rotation times its inverse is not exactly the identity, and would rewrite every angle.
    let rotation = if pivot.rotation == start.rotation {
        DQuat::IDENTITY
    } else {
        (pivot.rotation * start.rotation.inverse()).as_dquat()
    };
    Motion {
        pivot: editor.scene.origin.to_world(start.translation).xz(),
        scale,
        rotation,
        translation: (pivot.translation - start.translation).as_dvec3(),
        mirrors: false,
    }
}
