//! Draws what a level has that shows nothing itself: markers, trigger volumes and names.

use bevy::math::{DVec3, Vec2, Vec3, Vec3Swizzles};
use bevy::prelude::{Entity, GlobalTransform};
use bevy_egui::egui::{self, Color32, Stroke};
use wold_core::{ObjectId, Volume};
use wold_source::layers::tables::Icon;

use super::Overlay;
use super::overlay::MARKER_COLOR;
use crate::Editor;
use crate::camera::View;
use crate::scene::Scene;
use crate::shapes::circle;

/// A marker shows within this many metres of the camera, and so does a name.
const SIGHT: f64 = 300.0;
/// The most names that show at once. They are the nearest.
const MAX_NAMES: usize = 60;
/// The points from a marker's middle to its edge.
pub(super) const MARKER_RADIUS: f32 = 10.0;
/// The points that a marker's arrow would reach if it were seen from above.
const ARROW_LENGTH: f32 = 34.0;
const VOLUME_STROKE: Stroke = Stroke { width: 1.2, color: Color32::from_rgb(110, 235, 215) };

/// Each object in sight that has no mesh, with its transform and its place in the world.
pub(super) fn markers(scene: &Scene, view: &View) -> Vec<(ObjectId, GlobalTransform, DVec3)> {
    let has_mesh = |entity: Entity| {
        scene.children.iter_descendants(entity).chain([entity]).any(|one| scene.boxes.contains(one))
    };
    let markers = scene.objects.iter().filter_map(|(entity, object, &transform)| {
        let place = scene.origin.to_world(transform.translation());
        (place.distance(view.camera.eye) < SIGHT && !has_mesh(entity))
            .then(|| (object.id(), transform, place))
    });
    markers.collect()
}

/// Draws the volumes, the markers and the names in sight.
pub(super) fn show(editor: &mut Editor, overlay: &Overlay) {
    for (_, volume, transform) in &editor.scene.volumes {
        show_volume(editor, overlay, volume, transform);
    }
    for (id, transform, place) in markers(editor.scene, &overlay.view) {
        let is_selected = editor.selection().iter().any(|item| item.id() == id);
        let color = if is_selected { Overlay::BRIGHT.color } else { MARKER_COLOR };
        show_marker(overlay, place, transform.back().as_dvec3(), editor.icon_of(id), color);
    }
    show_names(editor, overlay);
}

/// Draws a marker's icon, and an arrow for the way that it is `facing`.
fn show_marker(overlay: &Overlay, place: DVec3, facing: DVec3, icon: Option<Icon>, color: Color32) {
    let Some(point) = overlay.project(place) else { return };
    let metres = f64::from(ARROW_LENGTH / overlay.view.focal_length())
        * place.distance(overlay.view.camera.eye);
    if let Some(tip) = overlay.project(place + facing * metres) {
        overlay.painter.arrow(point, tip - point, Stroke::new(2.0, color));
    }
    let symbol = match icon {
        Some(Icon::Flag) => "🚩",
        Some(Icon::Person) => "🚶",
        Some(Icon::Skull) => "💀",
        Some(Icon::Star) => "★",
        Some(Icon::Bolt) => "⚡",
        Some(Icon::Sound) => "🔊",
        Some(Icon::Camera) => "📷",
        _ => return overlay.dot(place, 5.0, color),
    };
    overlay.dot(place, MARKER_RADIUS, color);
    overlay.painter.text(
        point,
        egui::Align2::CENTER_CENTER,
        symbol,
        egui::FontId::proportional(14.0),
        Color32::BLACK,
    );
}

/// Draws the edges of a volume, unless it is too far off.
fn show_volume(editor: &Editor, overlay: &Overlay, volume: &Volume, transform: &GlobalTransform) {
    let in_world = |point: Vec3| editor.scene.origin.to_world(transform.transform_point(point));
    let reach = volume.radius() * transform.scale().abs().max_element();
    if in_world(Vec3::ZERO).distance(overlay.view.camera.eye) > SIGHT + f64::from(reach) {
        return;
    }
    let (corners, height): (Vec<Vec2>, f32) = match volume {
        Volume::Box { size } => {
            let half = size.xz() / 2.0;
            (vec![-half, half.with_y(-half.y), half, half.with_x(-half.x)], size.y)
        }
        Volume::Prism { corners, height } => (corners.clone(), *height),
        Volume::Sphere { radius } => {
            let ring = circle(Default::default(), (*radius).into());
            for [across, up] in [[Vec3::X, Vec3::Z], [Vec3::X, Vec3::Y], [Vec3::Z, Vec3::Y]] {
                overlay.line(
                    ring.iter().map(|at| in_world(across * at.x as f32 + up * at.y as f32)),
                    VOLUME_STROKE,
                );
            }
            return;
        }
    };
    let at_height = |corner: &Vec2, height: f32| in_world(Vec3::new(corner.x, height, corner.y));
    for level in [0.0, height] {
        overlay.line(
            corners.iter().chain(corners.first()).map(|corner| at_height(corner, level)),
            VOLUME_STROKE,
        );
    }
    for corner in &corners {
        overlay.line([0.0, height].map(|level| at_height(corner, level)), VOLUME_STROKE);
    }
}

/// Writes the names of the nearest objects that have one.
fn show_names(editor: &Editor, overlay: &Overlay) {
    let mut names = Vec::new();
    for (label, transform) in editor.scene.labels.iter().filter(|(label, _)| !label.name.is_empty())
    {
        let place = editor.scene.origin.to_world(transform.translation());
        let distance = place.distance(overlay.view.camera.eye);
        if distance < SIGHT
            && let Some(point) =
                overlay.project(place).filter(|&point| overlay.view.rect.contains(point))
        {
            names.push((distance, point, &label.name));
        }
    }
    names.sort_by(|(a, ..), (b, ..)| a.total_cmp(b));
    for (_, point, name) in names.into_iter().take(MAX_NAMES).rev() {
        overlay.label(
            point - egui::vec2(0.0, MARKER_RADIUS + 6.0),
            egui::Align2::CENTER_BOTTOM,
            name,
        );
    }
}
