//! Warns of likely mistakes in a level: what is lost, buried, doubled, hidden or too steep.

use std::collections::HashMap;

use glam::{DVec3, Vec3Swizzles};
use wold_core::{Condition, ContentId, Error, Result};
use wold_source::layers::{LayerFile, Object, Planting, PlantingKind};
use wold_terrain::Area;
use wold_terrain::primitives::PrimitiveSource;
use wold_terrain::stamps::Owner;
use wold_vegetation::hides_placed_plant;

use super::UnbakedLevel;
use crate::level::corners_of;

/// No cart and few walkers can climb a road with more rise over run than this.
const MAX_USABLE_GRADE: f64 = 0.7;
/// A road may pass its `max_grade` by this much rise over run.
const GRADE_TOLERANCE: f64 = 0.005;
/// A marker counts as buried from this many metres beneath the ground.
const BURIED_MARKER_DEPTH: f64 = 1.0;
/// Copies whose positions agree to about this many metres are at one place.
const SAME_PLACE: f64 = 0.01;

/// A warning for each likely mistake.
pub(super) fn warnings(level: &UnbakedLevel) -> Result<Vec<Error>> {
    let mut warnings = of_objects(level)?;
    for file in level.inputs.layers.files() {
        for (index, planting) in file.plantings().iter().enumerate() {
            if is_hidden(level, planting, file.condition()) {
                let cause = "a road, a pad, a hole or a stamp's material hides it";
                warnings.push(file.planting_error(
                    index,
                    "at",
                    cause,
                    "move it, or change its layer's `hidden_by`",
                ));
            }
        }
    }
    warnings.extend(of_generators(level)?);
    warnings.extend(of_roads(level));
    Ok(warnings)
}

/// A warning for each `[[object]]` that is outside the world, buried, or a copy of an earlier one at its place.
fn of_objects(level: &UnbakedLevel) -> Result<Vec<Error>> {
    let world_area = level.ground.untouched().area();
    let mut warnings = Vec::new();
    let mut earlier: HashMap<ContentId, Vec<&LayerFile>> = HashMap::new();
    for file in level.inputs.layers.files() {
        for (index, object) in file.objects()?.iter().enumerate() {
            let mut warn =
                |cause: &str, help: &str| warnings.push(file.object_error(index, cause, help));
            let outside = world_area.distance(object.placement.position.xz());
            if outside > 0.0 {
                warn(&format!("it is {outside:.1} m outside the world"), "move it onto the ground");
            } else if let Some(depth) = buried_depth(level, object, file.condition()) {
                warn(
                    &format!("all of it is beneath the ground, by {depth:.1} m"),
                    "raise it, or give `at` as [x, z]",
                );
            }

            let Object { source, placement, rests, properties, .. } = object;
            let place = (placement.position / SAME_PLACE).round().as_i64vec3();
            let twins = earlier
                .entry(ContentId::of_value(&(
                    source,
                    place,
                    placement.rotation,
                    placement.scale,
                    rests,
                    properties,
                )))
                .or_default();
            let is_together = |twin: &&&LayerFile| {
                file.condition().is_none_or(|own| twin.condition() != Some(&own.opposite()))
            };
            match twins.iter().find(is_together) {
                Some(twin) => warn(
                    &format!(
                        "an earlier object in {} is the same, and at the same place",
                        twin.path()
                    ),
                    "remove one",
                ),
                None => twins.push(file),
            }
        }
    }
    Ok(warnings)
}

/// The metres from the top of an object up to the ground, if none of it shows.
fn buried_depth(level: &UnbakedLevel, object: &Object, state: Option<&Condition>) -> Option<f64> {
    // What rests at or above the ground shows, so most objects need no heights read.
    if object.rests && object.placement.position.y >= 0.0 {
        return None;
    }
    let library = level.generated.library();
    let ground = level.ground.when(state);
    let at = object.placement.position.xz();
    let placement = object.placed(|| ground.resting_height(Owner::Object(object.id), at));
    let boxes = library.boxes(library.blueprint(&object.source)?);
    let corners: Vec<_> =
        boxes.flat_map(|(inner, bounds)| corners_of(bounds, &placement.then(&inner))).collect();

    let terrain = ground.terrain();
    let depth_of = |point: DVec3| {
        if terrain.is_hole(point.xz()) { 0.0 } else { ground.height(point.xz()) - point.y }
    };
    let top = corners.iter().map(|corner| corner.y).reduce(f64::max);
    let depth = corners
        .into_iter()
        .chain([placement.position.with_y(top.unwrap_or(placement.position.y))])
        .map(depth_of)
        .reduce(f64::min)?;
    let least = if top.is_some() { 0.0 } else { BURIED_MARKER_DEPTH };
    (depth > least).then_some(depth)
}

/// Whether a planting is a plant that a stamp hides.
fn is_hidden(level: &UnbakedLevel, planting: &Planting, state: Option<&Condition>) -> bool {
    let world = level.inputs.world;
    let layer = planting.vegetation.as_ref().and_then(|name| world.vegetation_named(name).ok());
    let (Some(layer), PlantingKind::Plant { .. }) = (layer, planting.kind) else { return false };
    let hidden_by = world.hidden_by(&world.vegetation()[layer]);
    let mut is_hidden = false;
    level.ground.when(state).visit(Area::around(planting.at, 0.0), 0.0, &mut |primitive| {
        is_hidden |= hides_placed_plant(primitive, hidden_by, planting.at);
    });
    is_hidden
}

/// A warning for each path or area that places objects outside the world, or none of whose plants show.
fn of_generators(level: &UnbakedLevel) -> Result<Vec<Error>> {
    let world_area = level.ground.untouched().area();
    let mut warnings = Vec::new();
    for run in &level.generated.runs {
        let source = &run.source;
        let output = level.generated.output(run)?;
        let objects = output.objects.values().flatten();
        let outside = objects
            .filter(|object| world_area.distance(object.placement.position.xz()) > 0.0)
            .count();
        if outside > 0 {
            warnings.push(source.error(
                "",
                &format!("{outside} of its objects are outside the world"),
                "move it onto the ground",
            ));
        } else if !world_area.overlaps(&source.generator.area()) {
            warnings.push(source.error("", "it is outside the world", "move it onto the ground"));
        }
        if !output.plants.is_empty()
            && output.plants.iter().all(|plant| is_hidden(level, plant, source.condition()))
        {
            let cause = "a road, a pad, a hole or a stamp's material hides all of its plants";
            warnings.push(source.error("", cause, "move it, or change their layer's `hidden_by`"));
        }
    }
    Ok(warnings)
}

/// A warning for each road that cannot keep to its `max_grade`, or that has none and is too steep to use.
fn of_roads(level: &UnbakedLevel) -> Vec<Error> {
    let warnings = level.level.roads.levelled().filter_map(|(source, details, profile)| {
        let (grade, at) = profile.steepest();
        let steepness = format!("its grade is {:.0}% at {:.0},{:.0}", 100.0 * grade, at.x, at.y);
        match details.max_grade {
            Some(limit) if grade > limit + GRADE_TOLERANCE => {
                let cause = format!("{steepness}, since its ends and junctions are too far apart in height for `max_grade`");
                Some(source.error("max_grade", &cause, "give it a longer route, or raise `max_grade`"))
            }
            None if grade > MAX_USABLE_GRADE => {
                Some(source.error("points", &steepness, "give it a `max_grade`, a span or a longer route"))
            }
            _ => None,
        }
    });
    warnings.collect()
}
