//! The Map pane: the whole world from above.

use std::sync::Arc;

use bevy::math::{DVec2, Vec3Swizzles};
use bevy_egui::egui::{self, Color32, Painter, TextureHandle, Ui};

use super::team;
use crate::camera::CameraPose;
use crate::document::overview::Overview;
use crate::{Editor, Overlay};

/// The length in points of the wedge that shows which way the camera faces.
const WEDGE_LENGTH: f32 = 26.0;

/// An overview of the world, and the texture that was made of it.
pub(super) struct MapTexture {
    overview: Arc<Overview>,
    texture: TextureHandle,
}

/// Where on the screen the world's ground is drawn.
struct MapProjection {
    rect: egui::Rect,
    /// The x and z of the world's north-west corner.
    corner: DVec2,
    /// The world's metres along x and z.
    size: DVec2,
}

impl MapProjection {
    /// Fits a world's `grid` into the middle of the `room`, as large as it goes.
    fn new(grid: &wold_core::Grid, room: egui::Rect) -> Self {
        let size = DVec2::from(grid.size());
        let metres = egui::vec2(size.x as f32, size.y as f32);
        let points_per_metre = (room.size() / metres).min_elem().max(0.0);
        let rect = egui::Rect::from_center_size(room.center(), metres * points_per_metre);
        Self { rect, corner: grid.position(grid.samples.first).into(), size }
    }

    fn point_of(&self, place: DVec2) -> egui::Pos2 {
        self.rect.lerp_inside(((place - self.corner) / self.size).as_vec2().to_array())
    }

    /// The place in the world that is nearest to a `point` of the screen.
    fn place_of(&self, point: egui::Pos2) -> DVec2 {
        let share = (self.rect.clamp(point) - self.rect.min) / self.rect.size();
        self.corner + self.size * DVec2::new(share.x.into(), share.y.into())
    }
}

/// Shows the pane.
pub(super) fn show(ui: &mut Ui, editor: &mut Editor) {
    let Some(texture) = current_texture(ui, editor) else { return };
    let grid = *editor.draft().world().grid();
    let room = ui.available_rect_before_wrap();
    let map = MapProjection::new(&grid, room);
    egui::Image::new(&texture).paint_at(ui, map.rect);

    let painter = ui.painter_at(room);
    for placed in &editor.state.viewport.nearby {
        let points = placed.shape.outline().into_iter().map(|place| map.point_of(place)).collect();
        painter.line(points, (1.0, Color32::from_white_alpha(130)));
    }
    for lock in editor.team().iter().flat_map(|report| &report.locks) {
        if let Some([low, high]) = team::locked_area(&grid, lock) {
            let rect = egui::Rect::from_min_max(map.point_of(low), map.point_of(high));
            painter.rect_filled(rect, 0.0, team::lock_color(lock).gamma_multiply(0.5));
        }
    }
    draw_camera(&painter, &map, editor.state.camera);

    let response = ui.interact(map.rect, ui.id().with("map"), egui::Sense::click_and_drag());
    if let Some(point) = response.on_hover_text("Click to go there").interact_pointer_pos() {
        // The camera stays about as far from the ground as it is.
        let radius = editor.state.camera.eye.distance(editor.looked_at()) / 3.0;
        editor.go_to(map.place_of(point), radius.clamp(15.0, 120.0 * grid.spacing.max(1.0)));
    }
}

/// The texture of the latest overview, which is uploaded if it is new.
fn current_texture(ui: &Ui, editor: &mut Editor) -> Option<TextureHandle> {
    let overview = editor.document.overview.clone()?;
    let cached = &mut editor.state.panes.map_texture;
    cached.take_if(|old| !Arc::ptr_eq(&old.overview, &overview));
    let cached = cached.get_or_insert_with(|| {
        let texture =
            ui.ctx().load_texture("map", overview.image.clone(), egui::TextureOptions::LINEAR);
        MapTexture { overview, texture }
    });
    Some(cached.texture.clone())
}

/// Draws a dot where the `camera` is, and a wedge the way that it faces.
fn draw_camera(painter: &Painter, map: &MapProjection, camera: CameraPose) {
    let eye = map.rect.clamp(map.point_of(camera.eye.xz()));
    let forward = egui::Vec2::from(camera.forward().xz().normalize_or_zero().as_vec2().to_array());
    let edge = |radians: f32| eye + egui::emath::Rot2::from_angle(radians) * forward * WEDGE_LENGTH;
    let wedge = vec![eye, edge(-0.5), edge(0.5)];
    painter.add(egui::Shape::convex_polygon(
        wedge,
        Color32::from_white_alpha(70),
        egui::Stroke::NONE,
    ));
    painter.circle(eye, 3.5, Overlay::BRIGHT.color, (1.0, Color32::BLACK));
}
