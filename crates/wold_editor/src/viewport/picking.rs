//! Finds what is near the camera, and what is under the pointer.

use std::sync::Arc;

use bevy::math::bounding::{Aabb3d, RayCast3d};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_wold::vegetation::Standing;
use wold_core::{ObjectId, Outline};
use wold_source::editing::{Entry, Item, Kind};
use wold_source::layers::layer_of;

use crate::camera::View;
use crate::shapes;
use crate::state::{Scene, Work};

const MOST_NEARBY: usize = 300;
/// Layer files with no shape within this many metres of the camera are not read.
const REACH: f64 = 3000.0;
/// A click within this many points of a line or a dot is on it.
pub(super) const GRIP: f32 = 8.0;

/// Keeps the list of nearby shapes up to date.
pub(super) fn gather(work: &mut Work) {
    let (document, eye) = (&*work.document, work.state.rig.eye.xz());
    let Some(layers) = document.layers.as_ref().filter(|_| !document.is_sculpting) else { return };
    let key = (document.revision, Arc::as_ptr(layers) as usize);
    if work
        .state
        .viewport
        .gathered
        .is_some_and(|(revision, survey, at)| (revision, survey) == key && at.distance(eye) < 100.0)
    {
        return;
    }
    let is_near = |at: DVec2| at.distance(eye) < REACH;
    let files = layers.files().iter().filter(|file| {
        file.stamps()
            .iter()
            .any(|stamp| stamp.kind() == "road" || is_near(stamp.placement.position.xz()))
            || file.plantings().iter().any(|plant| is_near(plant.at))
    });
    let mut paths: Vec<&str> = files
        .chain(layers.zones().map(|(_, file)| file))
        .map(|file| file.path())
        .filter(|path| !document.session.hidden().contains(layer_of(path)))
        .collect();
    paths.sort_unstable();
    paths.dedup();
    let entries: Vec<Arc<[Entry]>> =
        paths.into_iter().filter_map(|path| document.session.entries(path).ok()).collect();
    let shaped = entries
        .iter()
        .flat_map(|entries| entries.iter())
        .filter(|entry| !matches!(entry.item.kind, Kind::Object | Kind::Prefab));
    let mut found: Vec<(f64, &Entry)> = shaped
        .filter_map(|entry| {
            let places =
                shapes::handles(&entry.table).into_iter().chain(shapes::anchor(&entry.table));
            Some((places.map(|at| at.distance(eye)).reduce(f64::min)?, entry))
        })
        .collect();
    found.sort_by(|a, b| a.0.total_cmp(&b.0));
    work.state.viewport.nearby =
        found.into_iter().take(MOST_NEARBY).map(|(_, entry)| entry.clone()).collect();
    work.state.viewport.gathered = Some((key.0, key.1, eye));
}

/// The box around an object's meshes, in its own space.
pub(super) fn bounds(scene: &Scene, root: Entity, transform: &GlobalTransform) -> Option<Aabb3d> {
    let own_from_world = transform.affine().inverse();
    let boxes = scene.boxes.iter_many(scene.children.iter_descendants(root).chain([root])).map(
        |(aabb, part)| {
            let own_from_part = own_from_world * part.affine();
            Aabb3d::new(
                own_from_part.transform_point3a(aabb.center),
                own_from_part.matrix3.abs() * aabb.half_extents,
            )
        },
    );
    boxes.reduce(|a, b| Aabb3d { min: a.min.min(b.min), max: a.max.max(b.max) })
}

/// The nearest object under a point, and the metres to it.
fn object(work: &Work, view: &View, at: egui::Pos2) -> Option<(f64, ObjectId)> {
    let (scene, way) = (&*work.scene, view.direction(at).as_vec3());
    let eye = scene.origin.to_local(view.rig.eye);
    let hits = scene.objects.iter().filter_map(|(entity, object, transform)| {
        let Some(bounds) = bounds(scene, entity, transform) else {
            let shown = view.project(scene.origin.to_world(transform.translation()))?;
            return (shown.distance(at) < GRIP).then_some((0.0, object.id()));
        };
        let own_from_world = transform.affine().inverse();
        let (own_way, stretch) =
            Dir3::new_and_length(own_from_world.transform_vector3(way)).ok()?;
        let distance = RayCast3d::new(own_from_world.transform_point3(eye), own_way, f32::MAX)
            .aabb_intersection_at(&bounds)?;
        (distance > 0.0).then_some((f64::from(distance / stretch), object.id()))
    });
    hits.min_by(|a, b| a.0.total_cmp(&b.0))
}

/// The nearest tree, bush or rock that shows under a point, behind which the ground is at `hit`.
pub(super) fn plant(
    work: &Work,
    view: &View,
    at: egui::Pos2,
    hit: DVec3,
) -> Option<(f64, Standing)> {
    if !work.scene.greenery.visible {
        return None;
    }
    let origin = &work.scene.origin;
    let found =
        work.scene.vegetation.near(origin.to_local(hit).xz(), 120.0).into_iter().filter_map(
            |plant| {
                let foot = origin.to_world(plant.transform.translation);
                let (distance, axis) = (
                    foot.distance(view.rig.eye),
                    [
                        view.project(foot)?,
                        view.project(foot + DVec3::Y * f64::from(0.85 * plant.height))?,
                    ],
                );
                (to_line(&axis, at)
                    < (0.6 * plant.radius * view.focal() / distance as f32).max(3.0))
                .then_some((distance, plant))
            },
        );
    found.min_by(|a, b| a.0.total_cmp(&b.0))
}

fn to_line(line: &[egui::Pos2], at: egui::Pos2) -> f32 {
    let each = line.windows(2).map(|ends| {
        let along = ends[1] - ends[0];
        at.distance(
            ends[0]
                + along * ((at - ends[0]).dot(along) / along.length_sq().max(1e-6)).clamp(0.0, 1.0),
        )
    });
    each.fold(f32::MAX, f32::min)
}

pub(super) fn item_of(work: &Work, id: ObjectId) -> Option<Item> {
    work.draft().find(work.document.layers.as_ref()?, id)
}

/// What a click selects: a line or a dot, then a solid thing, and then a stamp that it lies in.
pub(super) fn pick(
    work: &Work,
    overlay: &super::Overlay,
    at: egui::Pos2,
    hit: Option<DVec3>,
) -> Option<(Item, Option<Standing>)> {
    let (view, nearby) = (&overlay.view, &work.state.viewport.nearby);
    let shown = || nearby.iter().filter(|entry| overlay.shows(entry));
    let lines = shown().map(|entry| {
        let mut line = shapes::outline(&entry.table);
        line.extend(
            shapes::anchor(&entry.table)
                .filter(|_| line.is_empty())
                .map(|at| [at; 2])
                .into_iter()
                .flatten(),
        );
        let line: Vec<egui::Pos2> = overlay
            .draped(work.scene, &line)
            .into_iter()
            .filter_map(|place| view.project(place))
            .collect();
        (to_line(&line, at), entry)
    });
    if let Some((_, entry)) =
        lines.filter(|(points, _)| *points < GRIP).min_by(|a, b| a.0.total_cmp(&b.0))
    {
        return Some((entry.item.clone(), None));
    }
    let ground = hit.map_or(f64::MAX, |hit| hit.distance(view.rig.eye) + 2.0);
    let (object, plant) = (
        object(work, view, at).filter(|(distance, _)| *distance < ground),
        hit.and_then(|hit| plant(work, view, at, hit)),
    );
    match (object, plant) {
        (Some((_, id)), _) => Some((item_of(work, id)?, None)),
        (_, Some((_, plant))) => {
            let foot = work.scene.origin.to_world(plant.transform.translation).xz();
            let placed = nearby.iter().find(|entry| {
                entry.item.kind == Kind::Plant
                    && shapes::anchor(&entry.table).is_some_and(|at| at.distance(foot) < 0.05)
            });
            Some(placed.map_or_else(
                || (Item::of_world(Kind::Vegetation, &plant.layer), Some(plant.clone())),
                |entry| (entry.item.clone(), None),
            ))
        }
        _ => shown()
            .find(|entry| {
                entry.item.kind == Kind::Stamp
                    && hit.is_some_and(|hit| {
                        Outline(shapes::outline(&entry.table)).contains(hit.xz())
                    })
            })
            .map(|entry| (entry.item.clone(), None)),
    }
}
