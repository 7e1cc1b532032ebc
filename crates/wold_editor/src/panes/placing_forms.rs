//! The forms of paths, roads and areas. What the user adds to one starts out valid, and in sight.

use bevy::math::{DVec2, Vec3Swizzles};
use bevy_egui::egui::{self, Ui};
use wold_placement::Side;
use wold_schema::Target;
use wold_source::editing::TableEntry;
use wold_source::layers::tables::{AlongTable, AreaTable, PathTable, RoadTable, SideChoice};

use super::inspector::form_with_components;
use crate::Editor;
use crate::forms::names_of;
use crate::forms::number::NumberField;
use crate::shapes::{RouteTable, rounded, rounded_pair};
use crate::tools::Placeable;

/// The metres that a new span reaches each way.
const NEW_SPAN_REACH: f64 = 6.0;
/// The metres between the plants of a row that had no `spacing`.
const PLANT_SPACING: f64 = 2.0;
/// The most points that the form lists.
const MAX_LISTED_POINTS: usize = 200;

/// The form of a path, with its points and its components.
pub(crate) fn path_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    form_with_components::<PathTable>(
        ui,
        editor,
        entries,
        Some(|path| &mut path.properties),
        extend_route,
    );
}

/// The form of a road, with its points and its components.
pub(crate) fn road_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    form_with_components::<RoadTable>(
        ui,
        editor,
        entries,
        Some(|road| &mut road.properties),
        extend_route,
    );
}

/// The form of an area.
pub(crate) fn area_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    form_with_components(ui, editor, entries, None, |_, editor, old, new| {
        settle_area(editor, old, new)
    });
}

fn extend_route<T: RouteTable>(ui: &mut Ui, editor: &mut Editor, old: &T, new: &mut T) {
    settle_route(editor, old, new);
    ui.collapsing("points", |ui| points_form(ui, editor, new));
}

/// The keys with which a row, a gate, a span or an item names what it places.
struct SourceKeys<'a> {
    model: &'a mut Option<String>,
    prefab: &'a mut Option<String>,
    /// A gate and a span have none.
    vegetation: &'a mut Option<String>,
    scale: &'a mut f32,
}

impl SourceKeys<'_> {
    /// Leaves only the key that has just been chosen, given the three as they were. A model gets its usual scale.
    fn keep_latest(self, editor: &Editor, [model, prefab, vegetation]: [&Option<String>; 3]) {
        let is_new = |now: &Option<String>, before: &Option<String>| now.is_some() && now != before;
        if is_new(self.model, model) {
            self.set(editor, None);
        } else if is_new(self.prefab, prefab) {
            let name = self.prefab.take();
            self.set(editor, name.map(Placeable::Prefab));
        } else if is_new(self.vegetation, vegetation) {
            let name = self.vegetation.take();
            self.set(editor, name.map(Placeable::Plant));
        }
    }

    /// Names one thing, or with `None` only the model that it has.
    fn set(self, editor: &Editor, placeable: Option<Placeable>) {
        let model = self.model.take();
        *self.prefab = None;
        *self.vegetation = None;
        *self.scale = 1.0;
        match placeable.or(model.map(Placeable::Model)) {
            Some(Placeable::Model(path)) => {
                *self.scale = editor.draft().world().manifest().editor.scale_of(&path) as f32;
                *self.model = Some(path);
            }
            Some(Placeable::Prefab(name)) => *self.prefab = Some(name),
            Some(Placeable::Plant(name)) => *self.vegetation = Some(name),
            _ => {}
        }
    }
}

/// What a new row or item places: what was last chosen under Assets, or else the first thing there.
fn first_choice(editor: &Editor) -> Option<Placeable> {
    let first = |target: Target| names_of(editor, target).into_iter().next();
    let chosen = editor.state.tools.placeable.clone();
    chosen
        .filter(|chosen| {
            matches!(chosen, Placeable::Model(_) | Placeable::Prefab(_) | Placeable::Plant(_))
        })
        .or_else(|| first(Target::MODEL).map(Placeable::Model))
        .or_else(|| first(Target::Prefab).map(Placeable::Prefab))
        .or_else(|| first(Target::Vegetation).map(Placeable::Plant))
}

/// Completes an edit to a path or a road, so that it is valid.
pub(crate) fn settle_route<T: RouteTable>(editor: &Editor, old: &T, new: &mut T) {
    if new == old {
        return;
    }
    let curve = new.curve();
    let looked_at =
        curve.as_ref().map(|curve| curve.nearest(editor.looked_at().xz())).unwrap_or_default();
    let on_line = |metres: f64| {
        rounded_pair(
            curve.as_ref().map_or(DVec2::ZERO, |curve| curve.at(looked_at + metres).position.xz()),
        )
    };
    let mut old = old.clone();
    let old = old.route();
    let new = new.route();

    // Once one has been removed, those that follow it have other indices.
    if new.along.len() >= old.along.len() {
        for (index, row) in new.along.iter_mut().enumerate() {
            settle_row(editor, old.along.get(index), row);
            // A new row would else block the way.
            if index >= old.along.len() && new.width > 0.0 {
                row.side = SideChoice(Side::Both);
            }
        }
    }
    if new.along.iter().all(|row| row.spacing.is_some()) && new.gates.len() == old.gates.len() {
        new.gates.clear();
    }
    for (index, gate) in new.gates.iter_mut().enumerate() {
        let keys = SourceKeys {
            model: &mut gate.model,
            prefab: &mut gate.prefab,
            vegetation: &mut None,
            scale: &mut 1.0,
        };
        match old.gates.get(index) {
            Some(old) => keys.keep_latest(editor, [&old.model, &old.prefab, &None]),
            None => gate.at = on_line(0.0),
        }
    }
    if new.spans.len() >= old.spans.len() {
        for (index, span) in new.spans.iter_mut().enumerate() {
            let keys = SourceKeys {
                model: &mut span.model,
                prefab: &mut span.prefab,
                vegetation: &mut None,
                scale: &mut span.scale,
            };
            match old.spans.get(index) {
                Some(old) => keys.keep_latest(editor, [&old.model, &old.prefab, &None]),
                None => [span.from, span.to] = [-NEW_SPAN_REACH, NEW_SPAN_REACH].map(on_line),
            }
        }
    }
}

/// Completes an edit to a row, which is new if there is no `old` one.
fn settle_row(editor: &Editor, old: Option<&AlongTable>, row: &mut AlongTable) {
    let AlongTable { model, prefab, vegetation, scale, .. } = row;
    let keys = SourceKeys { model, prefab, vegetation, scale };
    match old {
        Some(old) => keys.keep_latest(editor, [&old.model, &old.prefab, &old.vegetation]),
        None => keys.set(editor, first_choice(editor)),
    }
    if row.vegetation.is_some() {
        row.spacing.get_or_insert(PLANT_SPACING);
        row.lift = 0.0;
    }

    // A row that changes between being spaced and going end to end loses the keys of the other way.
    let was_spaced = old.is_some_and(|old| old.spacing.is_some());
    let plain = AlongTable::default();
    if row.spacing.is_some() && !was_spaced {
        *row =
            AlongTable { tilt: plain.tilt, length: None, post: None, corner: None, ..row.clone() };
    } else if row.spacing.is_none() && was_spaced {
        *row = AlongTable {
            yaw: plain.yaw,
            yaw_jitter: plain.yaw_jitter,
            scale_jitter: plain.scale_jitter,
            ..row.clone()
        };
    }
}

/// Completes an edit to an area, so that it is valid.
pub(crate) fn settle_area(editor: &Editor, old: &AreaTable, new: &mut AreaTable) {
    if new.items.len() < old.items.len() {
        return;
    }
    for (index, item) in new.items.iter_mut().enumerate() {
        let keys = SourceKeys {
            model: &mut item.model,
            prefab: &mut item.prefab,
            vegetation: &mut item.vegetation,
            scale: &mut item.scale,
        };
        match old.items.get(index) {
            Some(old) => keys.keep_latest(editor, [&old.model, &old.prefab, &old.vegetation]),
            None => keys.set(editor, first_choice(editor)),
        }
    }
}

/// Shows whether a route is a loop and lies on the ground, and the place and width of each point.
fn points_form(ui: &mut Ui, editor: &Editor, table: &mut impl RouteTable) {
    let route = table.route();
    let mut is_loop = route.is_loop();
    if ui
        .add_enabled(route.points.len() > 2, egui::Checkbox::new(&mut is_loop, "Is a loop"))
        .changed()
    {
        if is_loop {
            route.points.push(route.points[0].clone());
            route.widths.extend(route.widths.first().copied());
        } else {
            route.points.pop();
            route.widths.pop();
        }
    }
    let mut rests = route.points.iter().all(|point| point.len() == 2);
    if ui
        .checkbox(&mut rests, "Follows the ground")
        .on_hover_text("Otherwise each point has a height")
        .changed()
    {
        for point in route.points.iter_mut() {
            match point[..] {
                [x, z] => point.insert(1, rounded(editor.on_ground(DVec2::new(x, z)).y)),
                [_, _, _] => _ = point.remove(1),
                _ => {}
            }
        }
    }

    let count = route.points.len();
    egui::Grid::new("points").min_col_width(12.0).show(ui, |ui| {
        for heading in
            ["x", "y", "z", "width"].into_iter().filter(|&heading| heading != "y" || !rests)
        {
            ui.weak(heading);
        }
        ui.end_row();
        // A loop's last point follows its first.
        for index in 0..(count - usize::from(is_loop)).min(MAX_LISTED_POINTS) {
            for number in &mut route.points[index] {
                *number = NumberField::new(&[*number], -1e8..=1e8).float(ui).unwrap_or(*number);
            }
            let usual = rounded(route.width.into());
            if let Some(width) =
                NumberField::new(&[route.widths.get(index).copied().unwrap_or(usual)], 0.0..=256.0)
                    .float(ui)
            {
                route.widths.resize(count, usual);
                route.widths[index] = width;
            }
            ui.end_row();
        }
    });
    if is_loop {
        route.points[count - 1] = route.points[0].clone();
        if let [first, .., last] = &mut route.widths[..] {
            *last = *first;
        }
    }
}
