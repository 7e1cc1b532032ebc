//! The forms of rivers and lakes.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Ui};
use wold_source::editing::TableEntry;
use wold_source::layers::tables::{LakeTable, RiverTable};
use wold_water::{FREEBOARD, RiverPoint};

use super::inspector::form_with_components;
use crate::Editor;
use crate::forms::number::NumberField;
use crate::shapes::{Shape, rounded};

/// The most points that the form lists.
const MAX_LISTED_POINTS: usize = 200;
/// The ground is looked at in this many places along each edge of a lake.
const PLACES_ON_EDGE: u32 = 16;
/// The metres a second that the points of a river with no `speed` start at, once one of them is given its own.
const FIRST_SPEED: f64 = 1.0;

/// The form of a river, with its points.
pub(crate) fn river_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    form_with_components(ui, editor, entries, None, |ui, editor, _, river: &mut RiverTable| {
        if ui
            .button("Reverse")
            .on_hover_text("Swap its source and its mouth, and let it follow the ground")
            .clicked()
        {
            reverse(river);
        }
        ui.collapsing("points", |ui| points_form(ui, editor, river));
    });
}

/// The form of a lake.
pub(crate) fn lake_form(ui: &mut Ui, editor: &mut Editor, entries: &[TableEntry]) {
    form_with_components(ui, editor, entries, None, |ui, editor, _, lake: &mut LakeTable| {
        if ui
            .button("Fill to the brim")
            .on_hover_text("Set its level just below the lowest ground on its outline")
            .clicked()
        {
            fill_to_brim(editor, lake);
        }
        if lake.depth.is_none() {
            lake.material = None;
        }
    });
}

/// Gives a lake the highest level at which it does not spill.
pub(crate) fn fill_to_brim(editor: &Editor, lake: &mut LakeTable) {
    let outline = lake.outline();
    let along = |&[from, to]: &[DVec2; 2]| {
        (0..PLACES_ON_EDGE)
            .map(move |step| from.lerp(to, f64::from(step) / f64::from(PLACES_ON_EDGE)))
    };
    let heights =
        outline.array_windows().flat_map(along).filter_map(|at| untouched_height(editor, at));
    if let Some(lowest) = heights.reduce(f64::min) {
        lake.level = rounded(lowest - FREEBOARD);
    }
}

/// The height that the ground has at an x and z before any water carves it.
fn untouched_height(editor: &Editor, at: DVec2) -> Option<f64> {
    let scene = &editor.scene;
    scene.ground.untouched_height((at - scene.origin.0).as_vec2()).map(f64::from)
}

/// Makes a river run the other way. Its heights would rise, so it loses them.
fn reverse(river: &mut RiverTable) {
    river.points = river.handles().into_iter().rev().map(|at| at.to_array().to_vec()).collect();
    for list in [&mut river.widths, &mut river.depths, &mut river.speeds] {
        list.reverse();
    }
}

/// Shows whether a river follows the ground, and the height, width, depth and speed of each point.
fn points_form(ui: &mut Ui, editor: &Editor, river: &mut RiverTable) {
    let mut rests = river.points.iter().all(|point| point.len() == 2);
    if ui
        .checkbox(&mut rests, "Follows the ground")
        .on_hover_text("Otherwise each point has a height")
        .changed()
    {
        let mut ceiling = f64::MAX;
        let to_point = |at: DVec2| {
            ceiling =
                ceiling.min(untouched_height(editor, at).unwrap_or(ceiling.min(0.0)) - FREEBOARD);
            if rests { vec![at.x, at.y] } else { vec![at.x, rounded(ceiling), at.y] }
        };
        river.points = river.handles().into_iter().map(to_point).collect();
    }

    let count = river.points.len();
    let usual_width = f64::from(river.width);
    let usual_depth = river.depth.unwrap_or_else(|| RiverPoint::usual_depth(river.width)).into();
    let usual_speed = river.speed.map_or(FIRST_SPEED, f64::from);
    egui::Grid::new("points").min_col_width(12.0).show(ui, |ui| {
        for heading in ["y", "width", "depth", "speed"].into_iter().skip(rests.into()) {
            ui.weak(heading);
        }
        ui.end_row();
        for index in 0..count.min(MAX_LISTED_POINTS) {
            if let [_, height, _] = &mut river.points[index][..] {
                *height = NumberField::new(&[*height], -1e5..=1e5).float(ui).unwrap_or(*height);
            }
            let columns = [
                (&mut river.widths, usual_width, 0.5..=256.0),
                (&mut river.depths, usual_depth, 0.05..=100.0),
                (&mut river.speeds, usual_speed, 0.0..=20.0),
            ];
            for (list, usual, range) in columns {
                let usual = rounded(usual);
                if let Some(number) =
                    NumberField::new(&[list.get(index).copied().unwrap_or(usual)], range).float(ui)
                {
                    list.resize(count, usual);
                    list[index] = number;
                }
            }
            ui.end_row();
        }
    });
}
