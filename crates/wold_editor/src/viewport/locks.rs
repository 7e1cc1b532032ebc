//! Colours the ground that people have locked, and outlines conflicts.

use bevy::math::DVec2;
use bevy_egui::egui::{self, Color32, Stroke};
use wold_source::versions::Area;

use super::Overlay;
use crate::Editor;
use crate::panes::team;

/// Only this many of the nearest locks are drawn, and as many conflicts. The map has them all.
const MAX_AREAS: usize = 48;
/// The cells along each side of the mesh that tints a sector.
const TINT_CELLS: u32 = 16;
/// A conflict's outline lies this many metres outside it.
const CONFLICT_MARGIN: f64 = 2.0;

/// Draws the team's locks and conflicts, if the world has a team.
pub(super) fn show(editor: &Editor, overlay: &Overlay) {
    let Some(report) = editor.team() else { return };
    let grid = editor.draft().world().grid();
    let mut locked: Vec<_> = report
        .locks
        .iter()
        .filter_map(|lock| Some((lock, team::locked_area(grid, lock)?)))
        .collect();
    locked.sort_by_key(|(_, [low, high])| {
        low.midpoint(*high).distance(overlay.view.beneath()) as u64
    });

    for (lock, area) in locked.into_iter().take(MAX_AREAS) {
        let color = team::lock_color(lock);
        outline(editor, overlay, area, Stroke::new(1.5, color));
        // One's own ground keeps its true colours.
        if !lock.is_mine {
            tint(editor, overlay, area, color.gamma_multiply(0.22));
            label(editor, overlay, area, &format!("🔒 {}", lock.owner));
        }
    }
    for [low, high] in report.conflicts.iter().filter_map(|conflict| conflict.area).take(MAX_AREAS)
    {
        let around = [low - CONFLICT_MARGIN, high + CONFLICT_MARGIN];
        outline(editor, overlay, around, Stroke::new(2.5, team::CONFLICT_COLOR));
        label(editor, overlay, [low, high], "conflict");
    }
}

fn outline(editor: &Editor, overlay: &Overlay, [low, high]: Area, stroke: Stroke) {
    overlay.ground_line(editor, &[low, low.with_x(high.x), high, high.with_x(low.x), low], stroke);
}

/// Writes some `text` over the middle of an area.
fn label(editor: &Editor, overlay: &Overlay, [low, high]: Area, text: &str) {
    if let Some(point) = overlay.project(editor.on_ground(low.midpoint(high))) {
        overlay.label(point, egui::Align2::CENTER_CENTER, text);
    }
}

/// Lays a translucent `color` over an area, as a mesh that follows the ground.
fn tint(editor: &Editor, overlay: &Overlay, [low, high]: Area, color: Color32) {
    const ROW: u32 = TINT_CELLS + 1;

    let mut mesh = egui::Mesh::default();
    let mut points = Vec::new();
    for row in 0..ROW {
        for column in 0..ROW {
            let share = DVec2::new(column.into(), row.into()) / f64::from(TINT_CELLS);
            let point = overlay.project(editor.on_ground(low + (high - low) * share));
            mesh.colored_vertex(point.unwrap_or_default(), color);
            points.push(point);
        }
    }

    for row in 0..TINT_CELLS {
        for column in 0..TINT_CELLS {
            let corner = row * ROW + column;
            let triangles =
                [[corner, corner + 1, corner + ROW], [corner + 1, corner + ROW + 1, corner + ROW]];
            for triangle in triangles {
                // Back faces are culled, since slopes that face away would show through those before them.
                if let [Some(a), Some(b), Some(c)] = triangle.map(|index| points[index as usize])
                    && (b - a).x * (c - a).y > (b - a).y * (c - a).x
                {
                    mesh.indices.extend(triangle);
                }
            }
        }
    }
    overlay.painter.add(mesh);
}
