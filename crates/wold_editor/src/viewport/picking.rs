//! Finds what is near the camera, and what is under the pointer.

use std::collections::BTreeSet;
use std::sync::Arc;

use bevy::math::bounding::{Aabb3d, BoundingVolume, RayCast3d};
use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use bevy_egui::egui;
use bevy_wold::vegetation::Standing;
use wold_core::{ObjectId, Outline};
use wold_source::editing::{TableKind, TableRef};
use wold_source::layers::{LayerFile, Layers, layer_of};

use super::{Overlay, Press};
use crate::Editor;
use crate::camera::View;
use crate::scene::Scene;
use crate::shapes::Placed;

/// A click within this many points of a line or a dot is on it.
pub(crate) const PICK_RADIUS: f32 = 8.0;
/// Only this many of the nearest shapes are drawn and can be picked.
const MAX_NEARBY: usize = 300;
/// Layer files with no shape within this many metres of the camera are not read.
const NEARBY_METRES: f64 = 3000.0;
/// The nearby shapes are gathered again once the camera has moved this many metres.
const REGATHER_METRES: f64 = 100.0;
/// A plant under the pointer is looked for within this many metres of the ground behind it.
const PLANT_SEARCH_METRES: f32 = 120.0;

/// What the list of nearby shapes was gathered from.
pub(super) struct NearbySource {
    revision: u64,
    layers: Arc<Layers>,
    /// The x and z of the camera.
    camera: DVec2,
}

/// Gathers the shapes near the camera again, if the world has changed or the camera has moved far.
pub(super) fn gather_nearby(editor: &mut Editor) {
    let Some(layers) = editor.document.layers.clone() else { return };
    let revision = editor.document.revision;
    let camera = editor.state.camera.eye.xz();
    let is_current = editor.state.viewport.nearby_source.as_ref().is_some_and(|source| {
        source.revision == revision
            && Arc::ptr_eq(&source.layers, &layers)
            && source.camera.distance(camera) < REGATHER_METRES
    });
    if is_current || editor.document.is_sculpting {
        return;
    }

    let mut found: Vec<(f64, Placed)> = Vec::new();
    for path in files_with_shapes(editor, &layers, camera) {
        let Ok(entries) = editor.draft().entries(path) else { continue };
        // Objects are picked by their entities, and there may be very many.
        for entry in entries.iter().filter(|entry| entry.item.kind != TableKind::Object) {
            let Some(placed) = editor.scene.registry.placed(entry.clone()) else { continue };
            let distance =
                placed.key_points().map(|at| at.distance(camera)).fold(f64::MAX, f64::min);
            found.push((distance, placed));
        }
    }
    found.sort_by(|(a, _), (b, _)| a.total_cmp(b));

    let viewport = &mut editor.state.viewport;
    viewport.nearby = found.into_iter().take(MAX_NEARBY).map(|(_, placed)| placed).collect();
    viewport.nearby_source = Some(NearbySource { revision, layers, camera });
}

/// The paths of the layer files that are not hidden, and may have a shape near the `camera`.
fn files_with_shapes<'a>(editor: &Editor, layers: &'a Layers, camera: DVec2) -> BTreeSet<&'a str> {
    let is_near = |at: DVec2| at.distance(camera) < NEARBY_METRES;
    // A road may come near from anywhere.
    let has_shape_near = |file: &&LayerFile| {
        let mut stamps = file.stamps().iter();
        stamps.any(|stamp| stamp.kind() == "road" || is_near(stamp.placement.position.xz()))
            || file.plantings().iter().any(|planting| is_near(planting.at))
    };
    let mut paths: BTreeSet<&str> =
        layers.files().iter().filter(has_shape_near).map(LayerFile::path).collect();
    paths.extend(layers.zones().map(|(_, file)| file.path()));
    for table_type in &editor.scene.registry.types {
        if let TableKind::Custom(name) = table_type.kind {
            paths.extend(layers.files_with_custom(name));
        }
    }
    paths.retain(|path| !editor.document.session.hidden().contains(layer_of(path)));
    paths
}

/// What a click has found.
pub(crate) enum Picked {
    /// A table of a layer file.
    Table(TableRef),
    /// A plant that its vegetation layer has scattered, which has no table.
    ScatteredPlant(Standing),
}

/// What a `press` selects: a line or a dot, or else a solid thing, or else an area that it lies in.
pub(crate) fn pick(editor: &Editor, overlay: &Overlay, press: Press) -> Option<Picked> {
    let nearby = &editor.state.viewport.nearby;
    let shown = nearby.iter().filter(|placed| overlay.shows(placed));
    let table = |placed: &Placed| Picked::Table(placed.item().clone());

    let with_distance = |placed| (distance_to_shape(editor, overlay, placed, press.point), placed);
    let lines = shown.clone().map(with_distance).filter(|(points, _)| *points < PICK_RADIUS);
    if let Some(placed) = nearest(lines) {
        return Some(table(placed));
    }

    if let Some(id) = object_at(editor.scene, &overlay.view, press) {
        return item_of(editor, id).map(Picked::Table);
    }

    let ground = press.ground?;
    if let Some(plant) = plant_at(editor, &overlay.view, press.point, ground) {
        // A plant that was placed by hand has a table with its very place.
        let foot = editor.scene.origin.to_world(plant.transform.translation).xz();
        let is_its_table = |placed: &&Placed| {
            placed.kind() == TableKind::Plant && placed.anchor.distance(foot) < 0.05
        };
        return Some(nearby.iter().find(is_its_table).map_or(Picked::ScatteredPlant(plant), table));
    }

    let mut areas =
        shown.filter(|placed| matches!(placed.kind(), TableKind::Stamp | TableKind::Custom(_)));
    areas.find(|placed| Outline(placed.shape.outline()).contains(ground.xz())).map(table)
}

/// The table with this `id`, as of the latest bake.
pub(crate) fn item_of(editor: &Editor, id: ObjectId) -> Option<TableRef> {
    editor.draft().find(editor.document.layers.as_ref()?, id)
}

/// Of some things with a distance each, the one with the least.
fn nearest<D: Into<f64> + Copy, T>(candidates: impl Iterator<Item = (D, T)>) -> Option<T> {
    let (_, thing) =
        candidates.min_by(|(a, _), (b, _)| f64::total_cmp(&(*a).into(), &(*b).into()))?;
    Some(thing)
}

/// The distance in points from a `point` of the window to a shape's outline, or else to its dot.
fn distance_to_shape(
    editor: &Editor,
    overlay: &Overlay,
    placed: &Placed,
    point: egui::Pos2,
) -> f32 {
    let mut outline = placed.shape.outline();
    if outline.is_empty() {
        outline = vec![placed.anchor; 2];
    }
    let places = overlay.drape(editor, &outline);
    let points: Vec<egui::Pos2> =
        places.into_iter().filter_map(|place| overlay.project(place)).collect();
    let distances = points.windows(2).map(|ends| distance_to_segment(point, ends[0], ends[1]));
    distances.fold(f32::MAX, f32::min)
}

fn distance_to_segment(point: egui::Pos2, from: egui::Pos2, to: egui::Pos2) -> f32 {
    let segment = to - from;
    let along = ((point - from).dot(segment) / segment.length_sq().max(1e-6)).clamp(0.0, 1.0);
    point.distance(from + segment * along)
}

/// The box around the meshes of the object `root`, in the space of its `transform`.
pub(super) fn mesh_bounds(
    scene: &Scene,
    root: Entity,
    transform: &GlobalTransform,
) -> Option<Aabb3d> {
    let object_from_world = transform.affine().inverse();
    let members = scene.children.iter_descendants(root).chain([root]);
    let boxes = scene.boxes.iter_many(members).map(|(aabb, world_from_mesh)| {
        let object_from_mesh = object_from_world * world_from_mesh.affine();
        let centre = object_from_mesh.transform_point3a(aabb.center);
        Aabb3d::new(centre, object_from_mesh.matrix3.abs() * aabb.half_extents)
    });
    boxes.reduce(|all, one| all.merge(&one))
}

/// The nearest object under a `press`, unless the ground hides it.
fn object_at(scene: &Scene, view: &View, press: Press) -> Option<ObjectId> {
    let eye = scene.origin.to_local(view.camera.eye);
    let direction = view.direction(press.point).as_vec3();
    let distance_to = |entity: Entity, transform: &GlobalTransform| -> Option<f64> {
        // An object with no mesh is picked by its dot, which is drawn over all else.
        let Some(bounds) = mesh_bounds(scene, entity, transform) else {
            let dot = view.project(scene.origin.to_world(transform.translation()))?;
            return (dot.distance(press.point) < PICK_RADIUS).then_some(0.0);
        };
        // Cast the ray in the object's own space, where its scale stretches distances.
        let object_from_world = transform.affine().inverse();
        let (own_direction, stretch) =
            Dir3::new_and_length(object_from_world.transform_vector3(direction)).ok()?;
        let ray = RayCast3d::new(object_from_world.transform_point3(eye), own_direction, f32::MAX);
        let own_distance = ray.aabb_intersection_at(&bounds)?;
        (own_distance > 0.0).then_some(f64::from(own_distance / stretch))
    };

    // The margin lets an object that is sunk into the ground be picked.
    let farthest = press.ground.map_or(f64::MAX, |ground| ground.distance(view.camera.eye) + 2.0);
    let hits = scene.objects.iter().filter_map(|(entity, object, transform)| {
        Some((distance_to(entity, transform)?, object.id()))
    });
    nearest(hits.filter(|(distance, _)| *distance < farthest))
}

/// The nearest tree, bush or rock that shows at a `point` of the window, behind which is the `ground`.
pub(crate) fn plant_at(
    editor: &Editor,
    view: &View,
    point: egui::Pos2,
    ground: DVec3,
) -> Option<Standing> {
    if !editor.scene.vegetation_settings.visible {
        return None;
    }
    let origin = &editor.scene.origin;
    // A plant counts as a capsule on the screen, somewhat smaller than its crown.
    let distance_if_hit = |plant: &Standing| {
        let foot = origin.to_world(plant.transform.translation);
        let top = foot + DVec3::Y * f64::from(0.85 * plant.height);
        let distance = foot.distance(view.camera.eye);
        let radius = (0.6 * plant.radius * view.focal_length() / distance as f32).max(3.0);
        let is_hit = distance_to_segment(point, view.project(foot)?, view.project(top)?) < radius;
        is_hit.then_some(distance)
    };
    let plants = editor.scene.vegetation.near(origin.to_local(ground).xz(), PLANT_SEARCH_METRES);
    nearest(plants.into_iter().filter_map(|plant| Some((distance_if_hit(&plant)?, plant))))
}
