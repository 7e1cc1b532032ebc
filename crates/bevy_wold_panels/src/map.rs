//! Loaded tiles and zones from above, with north up.

use bevy::math::DVec2;
use bevy_egui::egui::{Color32, Stroke, Ui};
use bevy_wold_objects::ZoneState;
use egui_plot::{Legend, Line, Plot, Points, Polygon, Text};
use wold_core::Outline;

use crate::snapshot::Snapshot;

fn on_map(at: DVec2) -> [f64; 2] {
    [at.x, -at.y]
}

pub(crate) fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let plot = Plot::new("map")
        .height(290.0)
        .data_aspect(1.0)
        .show_axes(false)
        .show_grid(false)
        .show_x(false)
        .show_y(false);
    plot.legend(Legend::default()).show(ui, |plot| {
        for &(level, [first, last]) in &snapshot.tiles {
            let corners: Vec<[f64; 2]> =
                Outline::rectangle(first, last).0.into_iter().map(on_map).collect();
            let shade = 110_u8.saturating_sub(16 * level.min(5));
            let (fill, stroke) = (
                Color32::from_rgb(shade / 2, shade, shade / 2),
                Stroke::new(1.0, Color32::from_rgb(40, 70, 40)),
            );
            plot.polygon(Polygon::new("tiles", corners).fill_color(fill).stroke(stroke));
        }
        for zone in &snapshot.zones {
            let color = match zone.state {
                ZoneState::Loaded => Color32::WHITE,
                ZoneState::Precached => Color32::LIGHT_BLUE,
                ZoneState::Distant => Color32::GRAY,
                ZoneState::Stuck => Color32::RED,
                _ => Color32::GOLD,
            };
            let (corners, state) = (&zone.outline.0, format!("{:?}", zone.state).to_lowercase());
            let closed: Vec<[f64; 2]> =
                corners.iter().chain(corners.first()).copied().map(on_map).collect();
            plot.line(Line::new(&state, closed).color(color).width(2.0));
            if !zone.name.starts_with("grid_") {
                let label = Text::new(&state, on_map(zone.outline.bounds()[0]).into(), &zone.name);
                plot.text(label.color(color).anchor(bevy_egui::egui::Align2::LEFT_BOTTOM));
            }
        }
        let viewers: Vec<[f64; 2]> = snapshot.viewers.iter().copied().map(on_map).collect();
        plot.points(Points::new("viewers", viewers).radius(3.5).color(Color32::ORANGE));
    });
}
