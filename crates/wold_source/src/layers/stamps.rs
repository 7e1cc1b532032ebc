//! The `[[stamp]]`s and `[[road]]`s of a layer file.

use glam::{DVec3, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement};
use wold_schema::{KeyErrors, Schema};
use wold_terrain::stamps::{Effect, Painting, Shape, Stamp};

use super::read::{MAX_METRES, check_distance_from_zero, point, required_id, rotation_about};
use super::tables::{Channels, Level, RoadTable, StampTable};
use crate::assets;

/// A stamp or road of a layer, or a stamp of a prefab, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LayerStamp {
    /// What games and saves know it by. A prefab's stamps take the id of each copy instead.
    pub id: ObjectId,
    /// What it does. A painted stamp has a blank painting, which the bake replaces.
    pub stamp: Stamp,
    /// Where it is, in the world or in its prefab.
    pub placement: Placement,
    /// Whether its heights are yet to be taken from the ground.
    pub rests: bool,
    /// The image of a painted stamp, by its path within the world.
    pub image: Option<String>,
}

impl LayerStamp {
    /// What its table is called: `stamp` or `road`.
    pub fn kind(&self) -> &'static str {
        if matches!(self.stamp.shape, Shape::Road { .. }) { "road" } else { "stamp" }
    }
}

/// Converts a layer's `[[stamp]]`.
pub(super) fn stamp(table: &StampTable, errors: &mut KeyErrors) -> LayerStamp {
    errors.require(matches!(table.at.len(), 2 | 3), "at", "`at` is [x, z], or [x, y, z]");
    let id = required_id("stamp", table.id.as_deref(), errors);
    convert_stamp(table, id, errors)
}

/// Converts a stamp of a prefab, which may leave out `at` and never rests on the ground.
pub(super) fn prefab_stamp(table: &StampTable, errors: &mut KeyErrors) -> LayerStamp {
    if table.id.is_some() {
        errors.add("id", "a prefab's stamp has the id of each copy, and none of its own");
    }
    errors.require(matches!(table.at.len(), 0 | 2 | 3), "at", "`at` is [x, z], or [x, y, z]");
    LayerStamp { rests: false, ..convert_stamp(table, ObjectId::new(""), errors) }
}

/// Converts the keys that a layer's stamp and a prefab's have in common.
fn convert_stamp(table: &StampTable, id: ObjectId, errors: &mut KeyErrors) -> LayerStamp {
    let mut stamp = Stamp::new(shape(table, errors));
    let mut position = point(&table.at).unwrap_or_default();
    check_distance_from_zero(position.length(), errors);
    errors.require(table.yaw.is_finite(), "yaw", "an angle is not a number of degrees");

    // A stamp levels the ground to its own height, so a number for `level` moves the stamp there.
    let height = table.level.height();
    position.y = height.unwrap_or(position.y);
    stamp.level = (table.level != Level::Own(false)).then_some(0.0);
    stamp.soft = table.soft;
    stamp.depth = table.depth;
    stamp.hole = table.hole;
    stamp.tint = table.tint;
    stamp.material.clone_from(&table.material);
    stamp.opacity = table.opacity;
    check_limits(&stamp, table, errors);

    let rotation = rotation_about(DVec3::Y, table.yaw).as_quat();
    LayerStamp {
        id,
        stamp,
        placement: Placement { rotation, ..Placement::at(position) },
        rests: table.at.len() == 2 && height.is_none(),
        image: table.image.as_deref().map(assets::baked_name),
    }
}

/// The shape that a stamp's `radius`, `size`, `polygon` and `image` give.
fn shape(table: &StampTable, errors: &mut KeyErrors) -> Shape {
    let shapes_given = [table.radius.is_some(), table.size.is_some(), table.polygon.is_some()];
    if shapes_given.into_iter().filter(|&is_given| is_given).count() != 1 {
        errors.add("", "a stamp has one of `radius`, `size` and `polygon`");
    }
    if table.image.is_some() && table.size.is_none() {
        errors.add("image", "a stamp with an `image` needs a `size`");
    }
    if table.image.is_none() && table.channels.is_some() {
        errors.add("channels", "`channels` are those of an `image`");
    }
    match (table.size.map(Vec2::from), &table.polygon) {
        (Some(size), _) if table.image.is_some() => painted_shape(table, size, errors),
        (Some(size), _) => Shape::Rectangle { size },
        (None, Some(corners)) => {
            Shape::Polygon { corners: corners.iter().copied().map(Vec2::from).collect() }
        }
        (None, None) => Shape::Circle { radius: table.radius.unwrap_or(1.0) },
    }
}

/// The shape of a stamp with an `image`. Its painting is blank, since only the bake reads images.
fn painted_shape(table: &StampTable, size: Vec2, errors: &mut KeyErrors) -> Shape {
    let Channels { red, green, blue, alpha } = table.channels.clone().unwrap_or_default();
    let channels = [red, green, blue, alpha].map(|word| word.map(effect));
    if table.depth == 0.0 && channels.contains(&Some(Effect::Depth)) {
        let cause = "a channel drives `depth`, so give the metres that white means, like depth = 2";
        errors.add("channels", cause);
    }
    let painting = Painting::new(1, 1, &[0; 4]).expect("one texel is a valid painting");
    Shape::Painted { size, painting, channels }
}

/// What a word in a stamp's `channels` drives.
fn effect(word: String) -> Effect {
    match word.as_str() {
        "depth" => Effect::Depth,
        "level" => Effect::Level,
        "hole" => Effect::Hole,
        "tint" => Effect::Tint,
        _ => Effect::Material(word),
    }
}

/// Converts a `[[road]]`. Its placement is at its first point, and its points count from there.
pub(super) fn road(table: &RoadTable, errors: &mut KeyErrors) -> LayerStamp {
    let all_have = |count: usize| table.points.iter().all(|point| point.len() == count);
    if !all_have(2) && !all_have(3) {
        errors.add("points", "`points` are all [x, z] to follow the ground, or all [x, y, z]");
    }
    let points: Vec<DVec3> = table.points.iter().filter_map(|numbers| point(numbers)).collect();
    let start = points.first().copied().unwrap_or_default().with_y(0.0);
    let is_near = start.xz().length() < MAX_METRES;
    errors.require(is_near, "points", "a point is not within 100,000 km of zero");

    let points = points.into_iter().map(|point| (point - start).as_vec3()).collect();
    let mut stamp = Stamp::new(Shape::Road { points, width: table.width });
    if !table.level {
        stamp.level = None;
    }
    stamp.soft = table.shoulders;
    stamp.depth = table.depth;
    stamp.tint = table.tint;
    stamp.opacity = table.opacity;
    stamp.material.clone_from(&table.material);

    let id = required_id("road", table.id.as_deref(), errors);
    check_limits(&stamp, table, errors);
    LayerStamp { id, stamp, placement: Placement::at(start), rests: all_have(2), image: None }
}

/// Runs the checks that a game's stamps get too, and then those that the `table` declares.
fn check_limits(stamp: &Stamp, table: &impl Schema, errors: &mut KeyErrors) {
    if let Err(error) = stamp.check() {
        errors.add(error.key, error.cause);
    }
    table.check(errors);
}
