//! A map of the loaded tiles and zones, with north up.

use bevy::math::DVec2;
use bevy_egui::egui::{Align2, Color32, Stroke, Ui};
use bevy_wold_objects::{ZoneState, ZoneView};
use egui_plot::{Legend, Line, Plot, PlotUi, Points, Polygon, Text};

use crate::snapshot::{ResidentTile, Snapshot};

/// Draws the tiles, the zones over them, and the viewers on top.
pub(crate) fn show(ui: &mut Ui, snapshot: &Snapshot) {
    let plot = Plot::new("map")
        .height(290.0)
        .data_aspect(1.0)
        .show_axes(false)
        .show_grid(false)
        .show_x(false)
        .show_y(false)
        .legend(Legend::default());
    plot.show(ui, |plot| {
        for tile in &snapshot.tiles {
            draw_tile(plot, tile);
        }
        for zone in &snapshot.zones {
            draw_zone(plot, zone);
        }
        let viewers: Vec<[f64; 2]> = snapshot.viewers.iter().copied().map(to_plot).collect();
        plot.points(Points::new("viewers", viewers).radius(3.5).color(Color32::ORANGE));
    });
}

/// The plot's coordinates of a world position's x and z. North is -z, and a plot's y points up.
fn to_plot(position: DVec2) -> [f64; 2] {
    [position.x, -position.y]
}

/// Fills a tile with green, the brighter the finer it is.
fn draw_tile(plot: &mut PlotUi, tile: &ResidentTile) {
    let corners: Vec<[f64; 2]> = tile.outline.0.iter().copied().map(to_plot).collect();
    let green = 110 - 16 * tile.level.min(5);
    let fill = Color32::from_rgb(green / 2, green, green / 2);
    let stroke = Stroke::new(1.0, Color32::from_rgb(40, 70, 40));
    plot.polygon(Polygon::new("tiles", corners).fill_color(fill).stroke(stroke));
}

/// Outlines a zone in the colour of its state, and labels it unless it is a cell of the automatic grid.
fn draw_zone(plot: &mut PlotUi, zone: &ZoneView) {
    let color = match zone.state {
        ZoneState::Loaded => Color32::WHITE,
        ZoneState::Precached => Color32::LIGHT_BLUE,
        ZoneState::Distant => Color32::GRAY,
        ZoneState::Stuck => Color32::RED,
        _ => Color32::GOLD,
    };
    // Items of one name share an entry in the legend.
    let legend_name = format!("{:?}", zone.state).to_lowercase();
    let corners = &zone.outline.0;
    let closed_loop: Vec<[f64; 2]> =
        corners.iter().chain(corners.first()).copied().map(to_plot).collect();
    plot.line(Line::new(&legend_name, closed_loop).color(color).width(2.0));
    if !zone.name.starts_with("grid_") {
        let [north_west, _] = zone.outline.bounds();
        let label = Text::new(&legend_name, to_plot(north_west).into(), &zone.name);
        plot.text(label.color(color).anchor(Align2::LEFT_BOTTOM));
    }
}
