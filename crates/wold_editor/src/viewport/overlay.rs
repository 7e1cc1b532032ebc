//! The lines, dots and labels that are drawn over the picture.

use std::fmt;

use bevy::math::bounding::Aabb3d;
use bevy::math::{BVec3A, DVec2, DVec3, Vec3A, Vec3Swizzles};
use bevy::prelude::GlobalTransform;
use bevy_egui::egui::{self, Color32, Stroke};
use wold_source::editing::TableKind;

use super::picking;
use crate::Editor;
use crate::camera::View;
use crate::shapes::{Placed, circle};

/// Only this many of the selected objects get a box. The others have only a dot.
const MAX_BOXES: usize = 200;
/// A shape shows from up to this many times its radius away.
const SIGHT_IN_RADII: f64 = 50.0;
pub(super) const MARKER_COLOR: Color32 = Color32::from_rgb(230, 140, 255);

/// Draws over the picture of the world, for one frame. Places are in world metres.
pub struct Overlay {
    pub(crate) painter: egui::Painter,
    pub(crate) view: View,
    /// Whether vegetation is drawn. While it is not, single plants have no dots either.
    pub(crate) shows_plants: bool,
}

impl fmt::Debug for Overlay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Overlay").field("view", &self.view).finish_non_exhaustive()
    }
}

/// The line of a shape of some `kind` that is not selected.
fn stroke_of(kind: TableKind) -> Stroke {
    let color = match kind {
        TableKind::Zone => Color32::from_rgb(120, 190, 255),
        TableKind::Plant | TableKind::Clearing => Color32::from_rgb(150, 230, 140),
        TableKind::Path => Color32::from_rgb(255, 170, 130),
        TableKind::Area => Color32::from_rgb(215, 235, 120),
        TableKind::River | TableKind::Lake => Color32::from_rgb(110, 225, 235),
        TableKind::Custom(_) => MARKER_COLOR,
        _ => Color32::from_rgb(235, 235, 235),
    };
    Stroke::new(1.3, color)
}

impl Overlay {
    /// The line of what is selected, or is being drawn.
    pub const BRIGHT: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(255, 196, 64) };
    /// A thin line, for what matters less.
    pub const FAINT: Stroke = Stroke { width: 1.0, color: Color32::from_rgb(255, 232, 180) };

    /// The point of the window at which a `place` shows, unless it is behind the camera.
    pub fn project(&self, place: DVec3) -> Option<egui::Pos2> {
        self.view.project(place)
    }

    /// Draws straight lines through some `places`. It breaks off where one is behind the camera.
    pub fn line(&self, places: impl IntoIterator<Item = DVec3>, stroke: Stroke) {
        let points: Vec<_> = places.into_iter().map(|place| self.project(place)).collect();
        for run in points.split(Option::is_none).filter(|run| run.len() > 1) {
            let run: Vec<egui::Pos2> = run.iter().flatten().copied().collect();
            // The dark edge keeps it readable on snow.
            let edge = Stroke::new(stroke.width + 1.5, Color32::from_black_alpha(45));
            self.painter.line(run.clone(), edge);
            self.painter.line(run, stroke);
        }
    }

    /// Draws a `line` of x and z that follows the ground.
    pub fn ground_line(&self, editor: &Editor, line: &[DVec2], stroke: Stroke) {
        self.line(self.drape(editor, line), stroke);
    }

    /// A `line` on the ground, with enough points to follow that. Nearer pieces get more.
    pub(super) fn drape(&self, editor: &Editor, line: &[DVec2]) -> Vec<DVec3> {
        let camera = self.view.beneath();
        let mut places = Vec::new();
        for (&from, &to) in line.iter().zip(line.iter().skip(1)) {
            let distance = from.distance(camera).min(to.distance(camera));
            let count = (from.distance(to) / (2.0 + 0.02 * distance)).clamp(1.0, 32.0) as u32;
            for step in 0..count {
                places.push(editor.on_ground(from.lerp(to, f64::from(step) / f64::from(count))));
            }
        }
        places.extend(line.last().map(|&last| editor.on_ground(last)));
        places
    }

    /// Draws a dot at a `place`. Its `radius` is in points.
    pub fn dot(&self, place: DVec3, radius: f32, color: Color32) {
        if let Some(point) = self.project(place) {
            self.painter.circle(
                point,
                radius,
                color,
                Stroke::new(1.0, Color32::from_black_alpha(160)),
            );
        }
    }

    /// Writes some `text` on a dark plate, at a `point` of the window.
    pub fn label(&self, point: egui::Pos2, align: egui::Align2, text: &str) {
        let font = egui::FontId::proportional(13.0);
        let galley =
            self.painter.layout(text.into(), font, Color32::WHITE, self.view.rect.width() - 24.0);
        let rect = align.anchor_size(point, galley.size());
        self.painter.rect_filled(rect.expand(3.0), 3.0, Color32::from_black_alpha(200));
        self.painter.galley(rect.min, galley, Color32::WHITE);
    }

    /// Writes the tool's `hint` at the top of the view, and the `ground` under the pointer at the bottom.
    pub(super) fn captions(&self, hint: &str, ground: Option<DVec3>) {
        let rect = self.view.rect.shrink(10.0);
        self.label(rect.left_top(), egui::Align2::LEFT_TOP, hint);
        if let Some(DVec3 { x, y, z }) = ground {
            self.label(
                rect.left_bottom(),
                egui::Align2::LEFT_BOTTOM,
                &format!("{x:.1}, {y:.1}, {z:.1}"),
            );
        }
    }

    /// Whether a shape is not hidden, and is large enough from here to be worth its lines.
    pub(crate) fn shows(&self, placed: &Placed) -> bool {
        if placed.kind() == TableKind::Plant && !self.shows_plants {
            return false;
        }
        let radius = placed.key_points().map(|at| at.distance(placed.anchor)).fold(2.0, f64::max);
        placed.anchor.distance(self.view.beneath()) < SIGHT_IN_RADII * radius
    }

    /// Draws the shapes nearby, and all that is selected.
    pub(super) fn outlines(&self, editor: &Editor) {
        for placed in &editor.state.viewport.nearby {
            if self.shows(placed)
                && !editor.is_out_of_sight(placed.item())
                && !editor.selection().contains(placed.item())
            {
                self.shape(editor, placed, stroke_of(placed.kind()));
            }
        }
        let selected = editor.selected_shapes();
        for placed in &selected {
            self.shape(editor, placed, Self::BRIGHT);
        }
        self.objects(editor, &selected);
        if let Some(plant) = &editor.state.selected_plant {
            let foot = editor.scene.origin.to_world(plant.transform.translation);
            self.ground_line(editor, &circle(foot.xz(), plant.radius.into()), Self::BRIGHT);
        }
    }

    /// Draws a shape's outline, or a dot if it has none. One with a name gets that too.
    fn shape(&self, editor: &Editor, placed: &Placed, stroke: Stroke) {
        let outline = placed.shape.outline();
        let Some(&first_corner) = outline.first() else {
            if let Some(position) = placed.shape.position(&|at| editor.on_ground(at)) {
                self.dot(position, 3.0, stroke.color);
            }
            return;
        };
        self.ground_line(editor, &outline, stroke);
        // An object's name is at its entity.
        if let Some(name) = placed.entry.table.get("name").and_then(|name| name.as_str())
            && placed.kind() != TableKind::Object
            && let Some(point) = self.project(editor.on_ground(first_corner))
        {
            self.label(point + egui::vec2(8.0, -8.0), egui::Align2::LEFT_BOTTOM, name);
        }
    }

    /// Draws a box around each `selected` object.
    fn objects(&self, editor: &Editor, selected: &[Placed]) {
        let scene = &*editor.scene;
        let entities = selected
            .iter()
            .take(MAX_BOXES)
            .filter_map(|placed| scene.saved.entity(placed.item().id()));
        for (entity, _, transform) in scene.objects.iter_many(entities) {
            if let Some(bounds) = picking::mesh_bounds(scene, entity, transform) {
                self.bounding_box(editor, bounds, transform);
            }
        }
    }

    /// Draws the twelve edges of some `bounds`, which are in the space of an object with this `transform`.
    fn bounding_box(&self, editor: &Editor, bounds: Aabb3d, transform: &GlobalTransform) {
        // A corner's number has a bit for each axis along which it is at the greater end.
        let corner = |number: u8| {
            let is_greater = BVec3A::new(number & 1 != 0, number & 2 != 0, number & 4 != 0);
            let own = Vec3A::select(is_greater, bounds.max, bounds.min);
            editor.scene.origin.to_world(transform.transform_point(own.into()))
        };
        for number in 0..8 {
            for axis_bit in [1, 2, 4] {
                if number & axis_bit == 0 {
                    let ends = [corner(number), corner(number | axis_bit)];
                    self.line(ends, Stroke { width: 1.0, ..Self::BRIGHT });
                }
            }
        }
    }
}
