//! Adds things to the world: objects, plants, stamps, roads and zones.

use bevy::math::{DVec2, Vec3Swizzles};
use toml::{Table, Value};
use wold_core::ObjectId;
use wold_source::editing::{Item, Kind};

use super::overlay::{BRIGHT, Overlay};
use super::{Asset, Drag, Figure, Mode, Pointer, picking};
use crate::shapes::{self, list, tidy};
use crate::state::Work;

/// Metres around a click in which a detail is erased.
const ERASER: f64 = 0.5;

pub(super) fn place(work: &mut Work, pointer: &Pointer, overlay: &Overlay) {
    let Some(asset) = work.state.tools.asset.clone() else { return };
    pointer.hit.into_iter().for_each(|hit| {
        overlay.dot(work.scene.on_ground(work.state.tools.snapped(hit)), 5.0, BRIGHT.color)
    });
    match (pointer.pressed, asset) {
        (Some((at, Some(hit))), Asset::Plant(name)) if pointer.modifiers.command => {
            let is_detail = work
                .draft()
                .world()
                .vegetation()
                .iter()
                .any(|layer| layer.name == name && layer.detail);
            match picking::plant(work, &overlay.view, at, hit) {
                _ if !overlay.shows_plants => work.refuse("vegetation is hidden", "show it with V"),
                _ if is_detail => work.clear(&name, hit.xz(), ERASER),
                Some((_, plant)) => work.erase(&plant.layer, plant.transform.translation),
                None => {}
            }
        }
        (Some((pressed, Some(hit))), asset) => {
            // A new plant must show, as a hidden layer does when something goes into it.
            if matches!(asset, Asset::Plant(_)) {
                work.scene.greenery.visible = true;
            }
            let turns = work.state.tools.turns_at_random || matches!(asset, Asset::Plant(_));
            let mut table =
                Table::from_iter([("at".into(), list(work.state.tools.snapped(hit).to_array()))]);
            table.extend(
                turns.then(|| {
                    ("yaw".into(), Value::from((ObjectId::random().to_bits() % 360) as i64))
                }),
            );
            let (kind, source) = match asset {
                Asset::Model(path) => (Kind::Object, Some(("model", path))),
                Asset::Prefab(name) => (Kind::Object, Some(("prefab", name))),
                Asset::Plant(name) => (Kind::Plant, Some(("vegetation", name))),
                Asset::Marker => (Kind::Object, None),
            };
            table.extend(source.map(|(key, name)| (key.into(), name.into())));
            let entry = add(work, kind, table).and_then(|item| work.draft().entry(&item));
            work.state.viewport.drag = entry.map(|entry| Drag::Turn(entry, pressed));
        }
        _ => {}
    }
    if let (Some(Drag::Turn(entry, pressed)), Some(at), Some(hit)) =
        (&work.state.viewport.drag, pointer.at, pointer.hit)
        && at.distance(*pressed) > 12.0
    {
        let (mut entry, tools) = (entry.clone(), &work.state.tools);
        let (way, step) = (
            hit.xz() - shapes::anchor(&entry.table).unwrap_or_default(),
            if tools.snaps { tools.snap[1] } else { 1.0 },
        );
        entry
            .table
            .insert("yaw".into(), tidy((way.x.atan2(way.y).to_degrees() / step).round() * step));
        work.edit("turn", |draft| draft.replace(&[entry]));
    }
}

fn add(work: &mut Work, kind: Kind, table: Table) -> Option<Item> {
    let layer = work.layer();
    let item = work.edit(&format!("add {}", kind.key()), |draft| {
        let mut table = table;
        if kind == Kind::Zone {
            let layers = draft.layers()?;
            let name = (1..)
                .map(|number| format!("zone {number}"))
                .find(|name| layers.zones().all(|(zone, _)| zone.name != *name));
            table.insert("name".into(), name.unwrap_or_default().into());
        }
        draft.add(&layer, kind, table)
    })?;
    work.select([item.clone()]);
    Some(item)
}

pub(super) fn draw(work: &mut Work, pointer: &Pointer, overlay: &Overlay) {
    let tools = &work.state.tools;
    let (kind, mut table) = match tools.mode {
        Mode::Stamp => (Kind::Stamp, tools.stamp.clone()),
        Mode::Road => (Kind::Road, tools.road.clone()),
        _ => (Kind::Zone, Table::new()),
    };
    if tools.figure() == Figure::Polygon {
        return draw_points(work, pointer, overlay, (kind, table));
    }
    if let Some((_, Some(start))) = pointer.pressed {
        work.state.viewport.drag = Some(Drag::Span(start));
    }
    let (Some(Drag::Span(start)), Some(hit)) = (&work.state.viewport.drag, pointer.hit) else {
        return;
    };
    let (from, to) = (tools.snapped(*start), tools.snapped(hit));
    match (kind, tools.figure()) {
        (Kind::Zone, _) => table.extend([(
            "box".into(),
            list([from.min(to), from.max(to)].into_iter().flat_map(<[f64; 2]>::from)),
        )]),
        (_, Figure::Circle) => table.extend([
            ("at".into(), list(from.to_array())),
            ("radius".into(), tidy(from.distance(to))),
        ]),
        _ => table.extend([
            ("at".into(), list(from.midpoint(to).to_array())),
            ("size".into(), list((to - from).abs().to_array())),
        ]),
    }
    overlay.drape(work.scene, &shapes::outline(&table), BRIGHT);
    if !pointer.is_down && from.distance(to) > 0.3 {
        add(work, kind, table);
    }
}

fn draw_points(
    work: &mut Work,
    pointer: &Pointer,
    overlay: &Overlay,
    (kind, mut table): (Kind, Table),
) {
    let growing = work.state.viewport.growing.as_ref().and_then(|item| work.draft().entry(item));
    let so_far = growing.as_ref().map_or_else(
        || work.state.viewport.points.clone(),
        |entry| Vec::from_iter(shapes::handles(&entry.table).pop()),
    );
    let ahead: Vec<DVec2> = so_far
        .iter()
        .copied()
        .chain(pointer.hit.map(|hit| work.state.tools.snapped(hit)))
        .collect();
    overlay.drape(work.scene, &ahead, BRIGHT);
    ahead.iter().for_each(|&at| overlay.dot(work.scene.on_ground(at), 4.0, BRIGHT.color));
    let Some((pressed, Some(hit))) = pointer.pressed else { return };
    // A second click on the last point finishes.
    if so_far
        .last()
        .and_then(|&last| overlay.view.project(work.scene.on_ground(last)))
        .is_some_and(|last| last.distance(pressed) < 6.0)
    {
        work.state.viewport.growing = None;
        return;
    }
    let at = work.state.tools.snapped(hit);
    if let Some(mut entry) = growing {
        shapes::insert_handle(&mut entry.table, usize::MAX, at);
        work.edit("add a point", |draft| draft.replace(&[entry]));
        return;
    }
    let points = &mut work.state.viewport.points;
    points.push(at);
    if points.len() == if kind == Kind::Road { 2 } else { 3 } {
        let origin = if kind == Kind::Stamp { points[0] } else { DVec2::ZERO };
        table.extend((kind == Kind::Stamp).then(|| ("at".into(), list(origin.to_array()))));
        table.insert(
            if kind == Kind::Road { "points" } else { "polygon" }.into(),
            Value::Array(points.drain(..).map(|at| list((at - origin).to_array())).collect()),
        );
        work.state.viewport.growing = add(work, kind, table);
    }
}
