//! The minimap.

use std::sync::Arc;

use bevy::math::{DVec2, Vec3Swizzles};
use bevy_egui::egui::{self, Color32, Ui};

use super::team;
use crate::document::chart::Chart;
use crate::shapes;
use crate::state::Work;

pub(super) type Picture = Option<(Arc<Chart>, egui::TextureHandle)>;

pub(super) fn show(ui: &mut Ui, work: &mut Work) {
    let Some(chart) = work.document.chart.clone() else { return };
    let picture = &mut work.state.panels.map;
    picture.take_if(|(old, _)| !Arc::ptr_eq(old, &chart));
    let texture = picture
        .get_or_insert_with(|| {
            (
                Arc::clone(&chart),
                ui.ctx().load_texture("map", chart.image.clone(), egui::TextureOptions::LINEAR),
            )
        })
        .1
        .clone();
    let grid = *work.draft().world().grid();
    let (corner, size) = (DVec2::from(grid.position(grid.samples.first)), DVec2::from(grid.size()));
    let (room, shape) = (ui.available_rect_before_wrap(), egui::vec2(size.x as f32, size.y as f32));
    let rect = egui::Rect::from_center_size(
        room.center(),
        shape * (room.size() / shape).min_elem().max(0.0),
    );
    egui::Image::new(&texture).paint_at(ui, rect);
    let response = ui
        .interact(rect, ui.id().with("map"), egui::Sense::click_and_drag())
        .on_hover_text("Click to go there");
    let (painter, shown) = (ui.painter_at(room), |at: DVec2| {
        rect.lerp_inside(<[f32; 2]>::from(((at - corner) / size).as_vec2()))
    });
    for entry in work.state.viewport.nearby.iter() {
        painter.line(
            shapes::outline(&entry.table).into_iter().map(shown).collect(),
            (1.0, Color32::from_white_alpha(130)),
        );
    }
    for lock in work.team().iter().flat_map(|team| &team.locks) {
        if let Some([low, high]) = team::area(&grid, lock) {
            painter.rect_filled(
                egui::Rect::from_min_max(shown(low), shown(high)),
                0.0,
                team::color(lock).gamma_multiply(0.5),
            );
        }
    }
    let (eye, way) = (
        rect.clamp(shown(work.state.rig.eye.xz())),
        work.state.rig.forward().xz().normalize_or_zero().as_vec2(),
    );
    let edge =
        |angle: f32| eye + egui::emath::Rot2::from_angle(angle) * egui::vec2(way.x, way.y) * 26.0;
    painter.add(egui::Shape::convex_polygon(
        vec![eye, edge(-0.5), edge(0.5)],
        Color32::from_white_alpha(70),
        egui::Stroke::NONE,
    ));
    painter.circle(eye, 3.5, Color32::from_rgb(255, 196, 64), (1.0, Color32::BLACK));
    if let Some(at) = response.interact_pointer_pos() {
        let share = (rect.clamp(at) - rect.min) / rect.size();
        let radius = (work.state.rig.eye.distance(work.looked_at()) / 3.0)
            .clamp(15.0, 120.0 * grid.spacing.max(1.0));
        work.go_to(corner + size * DVec2::new(share.x.into(), share.y.into()), radius);
    }
}
