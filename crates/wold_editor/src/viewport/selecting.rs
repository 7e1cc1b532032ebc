//! Selects things, slides them over the ground, and reshapes them by their handles.

use bevy::math::{DVec2, DVec3};
use bevy_egui::egui;
use wold_source::editing::{Entry, Item, Kind};

use super::overlay::{BRIGHT, FAINT, Overlay};
use super::picking::{self, GRIP};
use super::{Drag, Pointer};
use crate::shapes::{self, Motion};
use crate::state::Work;

/// A shape's handles, and between them the places at which a new one can be pulled out.
fn grips(entry: &Entry) -> Vec<(usize, DVec2, bool)> {
    let (handles, line) = (shapes::handles(&entry.table), shapes::outline(&entry.table));
    let between = line
        .windows(2)
        .enumerate()
        .filter(|_| shapes::has_points(&entry.table))
        .map(|(index, ends)| (index + 1, ends[0].midpoint(ends[1]), true));
    handles.into_iter().enumerate().map(|(index, at)| (index, at, false)).chain(between).collect()
}

pub(super) fn run(work: &mut Work, pointer: &Pointer, overlay: &Overlay) {
    let only = (work.state.selection.len() == 1).then(|| work.placed().pop()).flatten();
    for (_, at, is_new) in only.iter().flat_map(grips) {
        overlay.dot(
            work.scene.on_ground(at),
            if is_new { 3.0 } else { 5.5 },
            if is_new { FAINT } else { BRIGHT }.color,
        );
    }
    if let Some((at, hit)) = pointer.pressed {
        work.state.viewport.drag = only
            .and_then(|entry| take_handle(work, pointer, overlay, entry, at))
            .unwrap_or_else(|| press(work, pointer, overlay, at, hit));
    }
    let (Some(at), Some(mut drag)) = (pointer.at, work.state.viewport.drag.take()) else { return };
    match (&mut drag, pointer.hit) {
        (Drag::Handle(entry, index), Some(hit)) if pointer.pressed.is_none() => {
            shapes::move_handle(&mut entry.table, *index, work.state.tools.snapped(hit));
            work.edit("reshape", |draft| draft.replace(std::slice::from_ref(entry)));
        }
        (Drag::Slide { originals, from, pressed, has_moved }, _)
            if *has_moved || at.distance(*pressed) > 6.0 =>
        {
            // The ground itself moves under a stamp, so they slide on the level at which they were taken.
            let (eye, way) = (overlay.view.rig.eye, overlay.view.direction(at));
            let to = Some((from.y - eye.y) / way.y)
                .filter(|distance| *distance > 0.0 && way.y.abs() > 0.03)
                .map(|distance| eye + way * distance)
                .or(pointer.hit)
                .unwrap_or(*from);
            let anchor = originals
                .first()
                .and_then(|entry| shapes::anchor(&entry.table))
                .unwrap_or_default();
            let shift =
                work.state.tools.snapped(to - *from + DVec3::new(anchor.x, 0.0, anchor.y)) - anchor;
            let moved: Vec<Entry> = originals
                .iter()
                .map(|entry| Motion::shift(DVec3::new(shift.x, 0.0, shift.y)).apply(entry))
                .collect();
            work.edit("move", |draft| draft.replace(&moved));
            *has_moved = true;
        }
        (Drag::Frame(start), _) => {
            let frame = egui::Rect::from_two_pos(*start, at);
            overlay.painter.rect(
                frame,
                0.0,
                egui::Color32::from_white_alpha(12),
                FAINT,
                egui::StrokeKind::Middle,
            );
            if !pointer.is_down && frame.size().min_elem() > GRIP {
                select_within(work, overlay, frame, pointer.modifiers.shift);
            }
        }
        _ => {}
    }
    work.state.viewport.drag = Some(drag);
}

/// `Some` if a handle is at the point, with what to do about it.
fn take_handle(
    work: &mut Work,
    pointer: &Pointer,
    overlay: &Overlay,
    mut entry: Entry,
    at: egui::Pos2,
) -> Option<Option<Drag>> {
    let is_at = |(_, place, _): &(usize, DVec2, bool)| {
        overlay
            .view
            .project(work.scene.on_ground(*place))
            .is_some_and(|shown| shown.distance(at) < GRIP)
    };
    let (index, place, is_new) = grips(&entry).into_iter().find(is_at)?;
    if is_new {
        shapes::insert_handle(&mut entry.table, index, place);
    } else if pointer.modifiers.command {
        shapes::remove_handle(&mut entry.table, index);
        work.edit("remove a point", |draft| draft.replace(&[entry]));
        return Some(None);
    }
    Some(Some(Drag::Handle(entry, index)))
}

fn press(
    work: &mut Work,
    pointer: &Pointer,
    overlay: &Overlay,
    at: egui::Pos2,
    hit: Option<DVec3>,
) -> Option<Drag> {
    let adds = pointer.modifiers.shift || pointer.modifiers.command;
    match picking::pick(work, overlay, at, hit) {
        Some((item, None)) if adds => {
            let mut items: Vec<Item> = work
                .state
                .selection
                .iter()
                .filter(|other| **other != item && other.kind.is_in_layers())
                .cloned()
                .collect();
            items.extend((!work.state.selection.contains(&item)).then_some(item));
            work.select(items);
            return None;
        }
        Some((item, None)) => {
            if !work.state.selection.contains(&item) {
                work.select([item]);
            }
            return Some(Drag::Slide {
                originals: work.placed(),
                from: hit?,
                pressed: at,
                has_moved: false,
            });
        }
        _ if adds => {}
        Some((item, plant)) => {
            work.select([item]);
            work.state.plant = plant;
        }
        None => work.select([]),
    }
    Some(Drag::Frame(at))
}

fn select_within(work: &mut Work, overlay: &Overlay, frame: egui::Rect, adds: bool) {
    let is_inside =
        |place: DVec3| overlay.view.project(place).is_some_and(|shown| frame.contains(shown));
    let objects =
        work.scene.objects.iter().filter(|(.., transform)| {
            is_inside(work.scene.origin.to_world(transform.translation()))
        });
    let shaped = work.state.viewport.nearby.iter().filter(|entry| {
        let mut places =
            shapes::handles(&entry.table).into_iter().chain(shapes::anchor(&entry.table));
        entry.item.kind != Kind::Zone
            && overlay.shows(entry)
            && places.all(|at| is_inside(work.scene.on_ground(at)))
    });
    let kept = work.state.selection.iter().filter(|item| adds && item.kind.is_in_layers()).cloned();
    let all: std::collections::BTreeSet<Item> = objects
        .filter_map(|(_, object, _)| picking::item_of(work, object.id()))
        .chain(shaped.map(|entry| entry.item.clone()))
        .chain(kept)
        .collect();
    work.select(all);
}
