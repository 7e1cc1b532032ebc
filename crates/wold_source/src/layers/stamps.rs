//! The `[[stamp]]`s and `[[road]]`s of a layer file.

use glam::{DVec2, DVec3, Vec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use toml::Value;
use wold_core::{ObjectId, Placement};
use wold_terrain::stamps::{Effect, Painting, Shape, Stamp};

use super::read::{MAX_METRES, identity, number, turn};
use super::written;
use crate::assets;
use crate::faults::Faults;

/// A stamp or road of a layer, or a stamp of a prefab.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LayerStamp {
    /// Its identity. A prefab's stamps take that of each copy instead.
    pub id: ObjectId,
    /// What it does. A painted one has a blank painting, which the bake replaces.
    pub stamp: Stamp,
    /// Where it is, in the world or in its prefab.
    pub placement: Placement,
    /// Whether its heights are yet to be taken from the ground.
    pub rests: bool,
    /// The file of a painted one, by its path within the world.
    pub image: Option<String>,
}

impl LayerStamp {
    /// What its table is called.
    pub fn kind(&self) -> &'static str {
        if matches!(self.stamp.shape, Shape::Road { .. }) { "road" } else { "stamp" }
    }
}

fn checked(stamp: Stamp, faults: &mut Faults) -> Stamp {
    faults.0.extend(stamp.check().err().map(|fault| (fault.key.to_owned(), fault.cause)));
    stamp
}

fn effect(word: String) -> Effect {
    match word.as_str() {
        "depth" => Effect::Depth,
        "level" => Effect::Level,
        "hole" => Effect::Hole,
        "tint" => Effect::Tint,
        _ => Effect::Material(word),
    }
}

fn shape(written: &mut written::Stamp, faults: &mut Faults) -> Shape {
    let given = [written.radius.is_some(), written.size.is_some(), written.polygon.is_some()];
    faults.require(
        given.iter().filter(|&&is_given| is_given).count() == 1,
        "",
        "a stamp has one of `radius`, `size` and `polygon`",
    );
    faults.require(
        written.image.is_none() || written.size.is_some(),
        "image",
        "a stamp with an `image` needs a `size`",
    );
    faults.require(
        written.image.is_some() || written.channels.is_none(),
        "channels",
        "`channels` are those of an `image`",
    );
    let blank = written.image.as_ref().and_then(|_| Painting::new(1, 1, &[0; 4]).ok());
    match (written.size.map(Vec2::from), written.polygon.take(), blank) {
        (Some(size), _, Some(painting)) => {
            let written::Channels { red, green, blue, alpha } =
                written.channels.take().unwrap_or_default();
            let channels = [red, green, blue, alpha].map(|word| word.map(effect));
            faults.require(
                written.depth != 0.0 || !channels.contains(&Some(Effect::Depth)),
                "channels",
                "a channel drives `depth`, so give the metres that white means, like depth = 2",
            );
            Shape::Painted { size, painting, channels }
        }
        (Some(size), ..) => Shape::Rectangle { size },
        (_, Some(corners), _) => {
            Shape::Polygon { corners: corners.into_iter().map(Vec2::from).collect() }
        }
        _ => Shape::Circle { radius: written.radius.unwrap_or(1.0) },
    }
}

/// A number for `level` is a height in the world or the prefab, and `true` is the stamp's own.
fn any_stamp(mut written: written::Stamp, id: ObjectId, faults: &mut Faults) -> LayerStamp {
    let mut stamp = Stamp::new(shape(&mut written, faults));
    let mut position = match written.at[..] {
        [x, z] => DVec3::new(x, 0.0, z),
        [x, y, z] => DVec3::new(x, y, z),
        _ => DVec3::ZERO,
    };
    let height = written.level.as_ref().and_then(number);
    faults.require(
        height.is_some() || written.level.as_ref().is_none_or(Value::is_bool),
        "level",
        "`level` is a height, or `true` for the stamp's own",
    );
    faults.require(
        position.length() < MAX_METRES,
        "at",
        "the place is not within 100,000 km of zero",
    );
    faults.within(
        "level",
        height.map(|height| height as f32),
        -wold_core::Grid::MAX_HEIGHT,
        wold_core::Grid::MAX_HEIGHT,
    );
    faults.require(written.yaw.is_finite(), "yaw", "an angle is not a number of degrees");
    position.y = height.unwrap_or(position.y);
    stamp.level = written.level.filter(|level| level.as_bool() != Some(false)).map(|_| 0.0);
    (stamp.soft, stamp.depth, stamp.hole, stamp.tint) =
        (written.soft, written.depth, written.hole, written.tint);
    (stamp.material, stamp.opacity) = (written.material, written.opacity.unwrap_or(1.0));
    LayerStamp {
        id,
        stamp: checked(stamp, faults),
        placement: Placement {
            rotation: turn(DVec3::Y, written.yaw).as_quat(),
            ..Placement::at(position)
        },
        rests: written.at.len() == 2 && height.is_none(),
        image: written.image.as_deref().map(assets::tidy),
    }
}

pub(super) fn stamp(written: written::Stamp, faults: &mut Faults) -> LayerStamp {
    faults.require(matches!(written.at.len(), 2 | 3), "at", "`at` is [x, z], or [x, y, z]");
    let id = identity("stamp", written.id.as_deref(), faults);
    any_stamp(written, id, faults)
}

pub(super) fn prefab_stamp(written: written::Stamp, faults: &mut Faults) -> LayerStamp {
    faults.require(
        written.id.is_none(),
        "id",
        "a prefab's stamp has the id of each copy, and none of its own",
    );
    faults.require(matches!(written.at.len(), 0 | 2 | 3), "at", "`at` is [x, z], or [x, y, z]");
    LayerStamp { rests: false, ..any_stamp(written, ObjectId::new(""), faults) }
}

pub(super) fn road(written: written::Road, faults: &mut Faults) -> LayerStamp {
    let all_have = |count: usize| written.points.iter().all(|point| point.len() == count);
    faults.require(
        all_have(2) || all_have(3),
        "points",
        "`points` are all [x, z] to follow the ground, or all [x, y, z]",
    );
    let points = written.points.iter().filter_map(|point| match point[..] {
        [x, z] => Some(DVec3::new(x, 0.0, z)),
        [x, y, z] => Some(DVec3::new(x, y, z)),
        _ => None,
    });
    let start: DVec2 = points.clone().next().unwrap_or_default().xz();
    faults.require(
        start.length() < MAX_METRES,
        "points",
        "a point is not within 100,000 km of zero",
    );
    let placement = Placement::at(DVec3::new(start.x, 0.0, start.y));
    let mut stamp = Stamp::new(Shape::Road {
        points: points.map(|point| (point - placement.position).as_vec3()).collect(),
        width: written.width,
    });
    (stamp.soft, stamp.depth, stamp.tint) = (written.shoulders, written.depth, written.tint);
    (stamp.level, stamp.opacity) =
        (stamp.level.filter(|_| written.level != Some(false)), written.opacity.unwrap_or(1.0));
    stamp.material.clone_from(&written.material);
    LayerStamp {
        id: identity("road", written.id.as_deref(), faults),
        stamp: checked(stamp, faults),
        placement,
        rests: all_have(2),
        image: None,
    }
}
