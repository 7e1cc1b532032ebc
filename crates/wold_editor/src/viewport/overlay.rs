//! The lines that are drawn over the picture.

use std::collections::BTreeSet;

use bevy::math::{DVec2, DVec3, Vec3A, Vec3Swizzles};
use bevy_egui::egui::{self, Color32, Stroke};
use wold_source::editing::{Entry, Kind};

use super::picking;
use crate::camera::View;
use crate::shapes;
use crate::state::{Scene, Work};

pub(super) const BRIGHT: Stroke = Stroke { width: 2.0, color: Color32::from_rgb(255, 196, 64) };
pub(super) const FAINT: Stroke = Stroke { width: 1.0, color: Color32::from_rgb(255, 232, 180) };
/// More selected objects than this get a dot each, and no box.
const MOST_BOXES: usize = 200;

pub(super) struct Overlay {
    pub(super) painter: egui::Painter,
    pub(super) view: View,
    /// Whether vegetation is drawn. While it is not, single plants have no handles either.
    pub(super) shows_plants: bool,
}

fn color(kind: Kind) -> Color32 {
    match kind {
        Kind::Zone => Color32::from_rgb(120, 190, 255),
        Kind::Plant | Kind::Clearing => Color32::from_rgb(150, 230, 140),
        _ => Color32::from_rgb(235, 235, 235),
    }
}

impl Overlay {
    pub(super) fn line(&self, places: impl IntoIterator<Item = DVec3>, stroke: Stroke) {
        let points: Vec<_> = places.into_iter().map(|place| self.view.project(place)).collect();
        for run in points.split(Option::is_none).filter(|run| run.len() > 1) {
            let run: Vec<egui::Pos2> = run.iter().flatten().copied().collect();
            // The dark edge keeps it readable on snow.
            self.painter
                .line(run.clone(), Stroke::new(stroke.width + 1.5, Color32::from_black_alpha(45)));
            self.painter.line(run, stroke);
        }
    }

    /// A line with enough points to follow the ground.
    pub(super) fn draped(&self, scene: &Scene, line: &[DVec2]) -> Vec<DVec3> {
        let pieces = line.windows(2).flat_map(|ends| {
            let away =
                ends[0].distance(self.view.beneath()).min(ends[1].distance(self.view.beneath()));
            let count = (ends[0].distance(ends[1]) / (2.0 + 0.02 * away)).clamp(1.0, 32.0) as u32;
            (0..count).map(move |step| ends[0].lerp(ends[1], f64::from(step) / f64::from(count)))
        });
        pieces.chain(line.last().copied()).map(|at| scene.on_ground(at)).collect()
    }

    pub(super) fn drape(&self, scene: &Scene, line: &[DVec2], stroke: Stroke) {
        self.line(self.draped(scene, line), stroke);
    }

    pub(super) fn dot(&self, place: DVec3, radius: f32, color: Color32) {
        self.view.project(place).map(|at| {
            self.painter.circle(at, radius, color, Stroke::new(1.0, Color32::from_black_alpha(160)))
        });
    }

    /// Whether a shape is not hidden, and is large enough from here to be worth its lines.
    pub(super) fn shows(&self, entry: &Entry) -> bool {
        if entry.item.kind == Kind::Plant && !self.shows_plants {
            return false;
        }
        let Some(middle) = shapes::anchor(&entry.table) else { return false };
        let radius =
            shapes::handles(&entry.table).iter().map(|at| at.distance(middle)).fold(2.0, f64::max);
        middle.distance(self.view.beneath()) < 50.0 * radius
    }

    /// The shapes nearby, and what is selected.
    pub(super) fn things(&self, work: &Work) {
        let (scene, selected) = (&*work.scene, work.placed());
        let others = work
            .state
            .viewport
            .nearby
            .iter()
            .filter(|entry| self.shows(entry) && !work.state.selection.contains(&entry.item));
        let others = others.map(|entry| (entry, Stroke::new(1.3, color(entry.item.kind))));
        for (entry, stroke) in others.chain(selected.iter().map(|entry| (entry, BRIGHT))) {
            let (line, place) = (
                shapes::outline(&entry.table),
                shapes::place(&entry.table, |at| scene.on_ground(at)).unwrap_or_default(),
            );
            self.drape(scene, &line, stroke);
            if line.is_empty() {
                self.dot(place, 3.0, stroke.color);
            }
            if let Some(at) = line
                .first()
                .filter(|_| entry.item.kind == Kind::Zone)
                .and_then(|&corner| self.view.project(scene.on_ground(corner)))
            {
                self.label(at, egui::Align2::LEFT_BOTTOM, &entry.item.name);
            }
        }
        let ids: BTreeSet<_> =
            selected.iter().take(MOST_BOXES).map(|entry| entry.item.id()).collect();
        for (entity, object, transform) in &scene.objects {
            let place = scene.origin.to_world(transform.translation());
            if ids.contains(&object.id())
                && let Some(bounds) = picking::bounds(scene, entity, transform)
            {
                let corner = |bits: u8| {
                    scene.origin.to_world(
                        transform.transform_point(
                            Vec3A::select(
                                [1, 2, 4].map(|bit| bits & bit != 0).into(),
                                bounds.max,
                                bounds.min,
                            )
                            .into(),
                        ),
                    )
                };
                let edges = (0..8)
                    .flat_map(|bits| [1, 2, 4].map(|bit| [bits, bits | bit]))
                    .filter(|[from, to]| from != to);
                edges.for_each(|ends| self.line(ends.map(corner), Stroke { width: 1.0, ..BRIGHT }));
            } else if place.xz().distance(self.view.beneath()) < 200.0
                && !scene.children.contains(entity)
                && !scene.boxes.contains(entity)
            {
                self.dot(place, 4.0, Color32::from_rgb(230, 140, 255));
            }
        }
        if let Some(plant) = &work.state.plant {
            self.drape(
                scene,
                &shapes::circle(
                    scene.origin.to_world(plant.transform.translation).xz(),
                    plant.radius.into(),
                ),
                BRIGHT,
            );
        }
    }

    pub(super) fn label(&self, at: egui::Pos2, align: egui::Align2, text: &str) {
        let galley = self.painter.layout(
            text.into(),
            egui::FontId::proportional(13.0),
            Color32::WHITE,
            self.view.rect.width() - 24.0,
        );
        let rect = align.anchor_size(at, galley.size());
        self.painter.rect_filled(rect.expand(3.0), 3.0, Color32::from_black_alpha(200));
        self.painter.galley(rect.min, galley, Color32::WHITE);
    }

    /// What the tool does, and where the pointer is.
    pub(super) fn caption(&self, hint: &str, hit: Option<DVec3>) {
        let rect = self.view.rect.shrink(10.0);
        self.label(rect.left_top(), egui::Align2::LEFT_TOP, hint);
        hit.into_iter().for_each(|at| {
            self.label(
                rect.left_bottom(),
                egui::Align2::LEFT_BOTTOM,
                &format!("{:.1}, {:.1}, {:.1}", at.x, at.y, at.z),
            )
        });
    }
}
