//! Colours the ground that people hold, and outlines conflicts.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Color32, Stroke};
use wold_source::versions::Area;

use super::overlay::Overlay;
use crate::panels::team;
use crate::state::{Scene, Work};

/// Only the nearest are drawn. The map has them all.
const MOST_SECTORS: usize = 48;
/// Along each side of a sector's wash.
const CELLS: u32 = 16;

pub(super) fn show(work: &Work, overlay: &Overlay) {
    let (Some(report), scene, grid) = (work.team(), &*work.scene, work.draft().world().grid())
    else {
        return;
    };
    let mut held = Vec::from_iter(
        report.locks.iter().filter_map(|lock| Some((lock, team::area(grid, lock)?))),
    );
    held.sort_by_key(|(_, [low, high])| {
        low.midpoint(*high).distance(overlay.view.beneath()) as u64
    });
    for (lock, area) in held.into_iter().take(MOST_SECTORS) {
        outline(scene, overlay, area, Stroke::new(1.5, team::color(lock)));
        // One's own ground keeps its true colours.
        if !lock.is_mine {
            wash(scene, overlay, area, team::color(lock).gamma_multiply(0.22));
            name(scene, overlay, area, &format!("🔒 {}", lock.owner));
        }
    }
    for [low, high] in
        report.conflicts.iter().filter_map(|conflict| conflict.area).take(MOST_SECTORS)
    {
        outline(scene, overlay, [low - 2.0, high + 2.0], Stroke::new(2.5, team::CONFLICT));
        name(scene, overlay, [low, high], "conflict");
    }
}

fn outline(scene: &Scene, overlay: &Overlay, [low, high]: Area, stroke: Stroke) {
    overlay.drape(scene, &[low, low.with_x(high.x), high, high.with_x(low.x), low], stroke);
}

fn name(scene: &Scene, overlay: &Overlay, [low, high]: Area, text: &str) {
    if let Some(at) = overlay.view.project(scene.on_ground(low.midpoint(high))) {
        overlay.label(at, egui::Align2::CENTER_CENTER, text);
    }
}

fn wash(scene: &Scene, overlay: &Overlay, [low, high]: Area, color: Color32) {
    let place = |index: u32| {
        low + (high - low) * DVec2::new((index % (CELLS + 1)).into(), (index / (CELLS + 1)).into())
            / f64::from(CELLS)
    };
    let points = Vec::from_iter(
        (0..(CELLS + 1).pow(2)).map(|index| overlay.view.project(scene.on_ground(place(index)))),
    );
    let mut mesh = egui::Mesh::default();
    points.iter().for_each(|point| mesh.colored_vertex(point.unwrap_or_default(), color));
    for first in (0..CELLS * (CELLS + 1)).filter(|index| index % (CELLS + 1) < CELLS) {
        for corners in [
            [first, first + 1, first + CELLS + 1],
            [first + 1, first + CELLS + 2, first + CELLS + 1],
        ] {
            // Slopes that face away would show through those before them.
            if let [Some(a), Some(b), Some(c)] = corners.map(|index| points[index as usize])
                && (b - a).x * (c - a).y > (b - a).y * (c - a).x
            {
                mesh.indices.extend(corners);
            }
        }
    }
    overlay.painter.add(mesh);
}
