//! Which stamps make sense.

use glam::{Vec2, Vec3Swizzles};
use wold_core::{Grid, closest_word};

use super::{Shape, Stamp};

const MIN_SIZE: f32 = 0.01;
const MAX_ROAD_POINTS: usize = 32_768;

/// Why a stamp is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct StampFault {
    /// What a layer file calls the value at fault.
    pub key: &'static str,
    /// What is wrong, and what is allowed.
    pub cause: String,
}

impl StampFault {
    pub(crate) fn unless(
        holds: bool,
        key: &'static str,
        cause: impl FnOnce() -> String,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { key, cause: cause() }) }
    }
}

fn within(key: &'static str, value: f32, low: f32, high: f32) -> Result<(), StampFault> {
    StampFault::unless((low..=high).contains(&value), key, || {
        format!("`{key}` is {value}, and must be from {low} to {high}")
    })
}

/// A polygon's area and the length of its outline.
pub(crate) fn measure(corners: &[Vec2]) -> (f32, f32) {
    let edges = corners.iter().zip(corners.iter().cycle().skip(1));
    let (area, length) = edges.fold((0.0, 0.0), |(area, length), (&from, &to)| {
        (area + (from - corners[0]).perp_dot(to - from).abs() / 2.0, length + from.distance(to))
    });
    (area, length)
}

impl Stamp {
    /// Checks its numbers against the stated limits.
    pub fn check(&self) -> Result<(), StampFault> {
        match &self.shape {
            Shape::Circle { radius } => {
                within("radius", *radius, MIN_SIZE / 2.0, Self::MAX_SIZE / 2.0)?
            }
            Shape::Rectangle { size } | Shape::Painted { size, .. } => size
                .to_array()
                .into_iter()
                .try_for_each(|side| within("size", side, MIN_SIZE, Self::MAX_SIZE))?,
            Shape::Polygon { corners } => {
                StampFault::unless(
                    (3..=Self::MAX_CORNERS).contains(&corners.len()),
                    "polygon",
                    || format!("a polygon has from 3 to {} corners", Self::MAX_CORNERS),
                )?;
                StampFault::unless(
                    corners
                        .iter()
                        .all(|corner| corner.abs().cmple(Vec2::splat(Self::MAX_SIZE)).all()),
                    "polygon",
                    || format!("a corner is not within {} m of the stamp's place", Self::MAX_SIZE),
                )?;
                StampFault::unless(measure(corners).0 >= MIN_SIZE * MIN_SIZE, "polygon", || {
                    "the polygon's corners lie on one line".into()
                })?;
            }
            Shape::Road { points, width } => {
                within("width", *width, MIN_SIZE, 256.0)?;
                within("shoulders", self.soft.unwrap_or(0.0), 0.0, 256.0)?;
                StampFault::unless(
                    (2..=MAX_ROAD_POINTS).contains(&points.len()),
                    "points",
                    || format!("a road has from 2 to {MAX_ROAD_POINTS} points"),
                )?;
                let length: f32 =
                    points.windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum();
                StampFault::unless(
                    (0.1..=Self::MAX_ROAD_LENGTH).contains(&length),
                    "points",
                    || {
                        format!(
                            "the road is {length} m long, and must be from 0.1 to {}",
                            Self::MAX_ROAD_LENGTH
                        )
                    },
                )?;
                StampFault::unless(
                    points
                        .iter()
                        .all(|point| point.y.abs() <= Grid::MAX_HEIGHT && point.length() < 1e8),
                    "points",
                    || "a point is too far from zero".into(),
                )?;
            }
        }
        within("soft", self.soft.unwrap_or(0.0), 0.0, Self::MAX_SIZE)?;
        within("depth", self.depth, 0.0, Grid::MAX_HEIGHT)?;
        within("level", self.level.unwrap_or(0.0), -Grid::MAX_HEIGHT, Grid::MAX_HEIGHT)?;
        within("tint", self.tint, 0.0, 1.0)?;
        within("opacity", self.opacity, 0.0, 1.0)
    }

    /// Checks that it names only materials that are among `known`.
    pub fn check_materials(&self, known: &[String]) -> Result<(), StampFault> {
        self.materials().try_for_each(|name| {
            StampFault::unless(known.iter().any(|other| other == name), "material", || {
                let hint = closest_word(name, known.iter().map(String::as_str)).map_or_else(
                    || format!("it has {}", known.join(", ")),
                    |word| format!("did you mean `{word}`?"),
                );
                format!("the world has no material `{name}`; {hint}")
            })
        })
    }
}
