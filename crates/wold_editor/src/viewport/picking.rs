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
use wold_source::layers::tables::AreaTable;
use wold_source::layers::{LayerFile, Layers, layer_of};
use wold_terrain::Area;

use super::markers::{MARKER_RADIUS, markers};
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
    let has_shape_near = |file: &&LayerFile| {
        file.stamps().iter().any(|stamp| is_near(stamp.placement.position.xz()))
            || file
                .generators()
                .iter()
                .any(|generator| generator.area().distance(camera) < NEARBY_METRES)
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

/// What a `press` selects: a marker, or else a line or a dot, or else a solid thing, or else an area that it lies in.
pub(crate) fn pick(editor: &Editor, overlay: &Overlay, press: Press) -> Option<Picked> {
    let can_pick = |item: &TableRef| !editor.is_locked(item) && !editor.is_out_of_sight(item);
    let markers = markers(editor.scene, &overlay.view).into_iter().filter_map(|(id, _, place)| {
        let points = overlay.project(place)?.distance(press.point);
        let item = (points < MARKER_RADIUS).then(|| item_behind(editor, id, place))??;
        can_pick(&item).then_some((points, item))
    });
    if let Some(item) = nearest(markers) {
        return Some(Picked::Table(item));
    }

    let nearby = &editor.state.viewport.nearby;
    let shown = nearby.iter().filter(|placed| overlay.shows(placed) && can_pick(placed.item()));
    let table = |placed: &Placed| Picked::Table(placed.item().clone());

    let with_distance = |placed| (distance_to_shape(editor, overlay, placed, press.point), placed);
    let lines = shown.clone().map(with_distance).filter(|(points, _)| *points < PICK_RADIUS);
    if let Some(placed) = nearest(lines) {
        return Some(table(placed));
    }

    for (_, id, transform) in objects_under(editor.scene, &overlay.view, press) {
        let item = item_behind(editor, id, editor.scene.origin.to_world(transform.translation()));
        if let Some(item) = item.filter(can_pick) {
            return Some(Picked::Table(item));
        }
    }

    let ground = press.ground?;
    if let Some(plant) = plant_at(editor, &overlay.view, press.point, ground) {
        // A plant that was placed has a table with its very place, or lies in an area that plants its kind.
        let foot = editor.scene.origin.to_world(plant.transform.translation).xz();
        let is_its_table = |placed: &&Placed| match placed.kind() {
            TableKind::Plant => placed.anchor.distance(foot) < 0.05,
            TableKind::Area => {
                let items =
                    placed.entry.read::<AreaTable>().map(|area| area.items).unwrap_or_default();
                items.iter().any(|item| item.vegetation.as_ref() == Some(&plant.layer))
                    && Outline(placed.shape.outline()).contains(foot)
            }
            _ => false,
        };
        return match nearby
            .iter()
            .filter(|placed| !editor.is_out_of_sight(placed.item()))
            .find(is_its_table)
        {
            Some(placed) => can_pick(placed.item()).then(|| table(placed)),
            None => Some(Picked::ScatteredPlant(plant)),
        };
    }

    let mut areas = shown.filter(|placed| {
        matches!(
            placed.kind(),
            TableKind::Stamp | TableKind::Area | TableKind::Lake | TableKind::Custom(_)
        )
    });
    areas.find(|placed| Outline(placed.shape.outline()).contains(ground.xz())).map(table)
}

/// The table of the object `id` that stands at a `place`: its own, or that of what has placed it.
fn item_behind(editor: &Editor, id: ObjectId, place: DVec3) -> Option<TableRef> {
    item_of(editor, id).or_else(|| {
        let near = editor.objects_with_tables(Area::around(place.xz(), 1.0)).ok()?;
        let (_, table) = near.into_iter().find(|&(object, _)| object == id)?;
        item_of(editor, table)
    })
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
pub(crate) fn mesh_bounds(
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

/// Each object whose box is under a `press` and is not hidden by the ground, after the metres to that box. The nearest come first.
pub(crate) fn objects_under(
    scene: &Scene,
    view: &View,
    press: Press,
) -> Vec<(f64, ObjectId, GlobalTransform)> {
    let eye = scene.origin.to_local(view.camera.eye);
    let direction = view.direction(press.point).as_vec3();
    let distance_to = |entity: Entity, transform: &GlobalTransform| -> Option<f64> {
        let bounds = mesh_bounds(scene, entity, transform)?;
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
        Some((distance_to(entity, transform)?, object.id(), *transform))
    });
    let mut hits: Vec<_> = hits.filter(|(distance, ..)| *distance < farthest).collect();
    hits.sort_by(|(a, ..), (b, ..)| a.total_cmp(b));
    hits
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
