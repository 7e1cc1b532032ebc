//! Lets Bevy's transform gizmo, which moves one entity, move the whole selection.

use bevy::gizmos::transform_gizmo::{TransformGizmoFocus, TransformGizmoMode};
use bevy::math::DVec3;
use bevy::prelude::*;
use wold_source::editing::Entry;

use super::{Drag, Mode};
use crate::shapes::{self, Motion};
use crate::state::Work;

/// Returns whether the gizmo has the pointer.
pub(super) fn follow(work: &mut Work, can_reach: bool) -> bool {
    let entries = if work.state.tools.mode == Mode::Select { work.placed() } else { Vec::new() };
    let places: Vec<DVec3> = entries
        .iter()
        .filter_map(|entry| shapes::place(&entry.table, |at| work.scene.on_ground(at)))
        .collect();
    let (tools, (settings, gizmo), (entity, pivot)) =
        (&work.state.tools, &mut work.scene.gizmo, &mut *work.scene.pivot);
    (settings.axis_hit_distance, settings.confine_cursor) =
        (if can_reach { 9.0 } else { 0.0 }, false);
    settings.snap_translate = tools.snaps.then_some(tools.snap[0] as f32);
    settings.snap_rotate = tools.snaps.then_some(tools.snap[1].to_radians() as f32);
    settings.snap_scale = tools.snaps.then_some(0.1);
    let own = match &work.state.viewport.drag {
        Some(Drag::Gizmo(originals, motion)) => Some((originals, *motion)),
        _ => None,
    };
    if places.is_empty() {
        work.scene.commands.entity(*entity).remove::<TransformGizmoFocus>();
        return false;
    } else if !gizmo.active && own.is_none() {
        let turn = if entries.len() == 1 && settings.mode == TransformGizmoMode::Scale {
            shapes::rotation(&entries[0].table).as_quat()
        } else {
            Quat::IDENTITY
        };
        **pivot = Transform::from_translation(
            work.scene.origin.to_local(places.iter().sum::<DVec3>() / places.len() as f64),
        )
        .with_rotation(turn);
        work.scene.commands.entity(*entity).insert(TransformGizmoFocus);
        return gizmo.hovered_axis.is_some() && work.state.viewport.drag.is_none();
    }
    let (start, stretch) = (gizmo.start_transform, pivot.scale.as_dvec3());
    let motion = Motion {
        pivot: work.scene.origin.to_world(start.translation).xz(),
        scale: if tools.scales_evenly { DVec3::splat(stretch.element_product()) } else { stretch },
        turn: if pivot.rotation == start.rotation {
            default()
        } else {
            (pivot.rotation * start.rotation.inverse()).as_dquat()
        },
        shift: (pivot.translation - start.translation).as_dvec3(),
    };
    let (originals, before) = own.map_or(
        (entries, Motion { pivot: motion.pivot, ..Motion::shift(DVec3::ZERO) }),
        |(originals, motion)| (originals.clone(), motion),
    );
    if motion != before {
        let (moved, label): (Vec<Entry>, _) = (
            originals.iter().map(|entry| motion.apply(entry)).collect(),
            ["move", "turn", "scale"][settings.mode as usize],
        );
        work.edit(label, |draft| draft.replace(&moved));
    }
    work.state.viewport.drag = Some(Drag::Gizmo(originals, motion));
    true
}
