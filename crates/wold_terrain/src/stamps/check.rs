//! Checks a stamp's numbers and names.

use glam::{Vec2, Vec3, Vec3Swizzles};
use wold_core::{Grid, closest_word};

use super::polygon::fan_area;
use super::{Shape, Stamp};

/// The fewest metres across a stamp.
const MIN_SIZE: f32 = 0.01;
/// The fewest metres along a road.
const MIN_ROAD_LENGTH: f32 = 0.1;
/// The most metres across a road, and across each of its shoulders.
const MAX_ROAD_WIDTH: f32 = 256.0;
const MAX_ROAD_POINTS: usize = 32_768;

/// Why a stamp is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
#[non_exhaustive]
pub struct StampError {
    /// The key that a layer file gives the wrong value under.
    pub key: &'static str,
    /// What is wrong, and what is allowed.
    pub cause: String,
}

impl StampError {
    pub(crate) fn new(key: &'static str, cause: impl Into<String>) -> Self {
        Self { key, cause: cause.into() }
    }
}

impl Stamp {
    /// Checks the stamp's numbers against the stated limits.
    pub fn check(&self) -> Result<(), StampError> {
        let soft = self.soft.unwrap_or(0.0);
        match &self.shape {
            Shape::Circle { radius } => {
                check_range("radius", *radius, MIN_SIZE / 2.0, Self::MAX_SIZE / 2.0)?;
            }
            Shape::Rectangle { size } | Shape::Painted { size, .. } => {
                check_range("size", size.x, MIN_SIZE, Self::MAX_SIZE)?;
                check_range("size", size.y, MIN_SIZE, Self::MAX_SIZE)?;
            }
            Shape::Polygon { corners } => check_polygon(corners)?,
            Shape::Road { points, width } => {
                check_range("width", *width, MIN_SIZE, MAX_ROAD_WIDTH)?;
                check_range("shoulders", soft, 0.0, MAX_ROAD_WIDTH)?;
                check_road_points(points)?;
            }
        }
        check_range("soft", soft, 0.0, Self::MAX_SIZE)?;
        check_range("depth", self.depth, 0.0, Grid::MAX_HEIGHT)?;
        check_range("level", self.level.unwrap_or(0.0), -Grid::MAX_HEIGHT, Grid::MAX_HEIGHT)?;
        check_range("tint", self.tint, 0.0, 1.0)?;
        check_range("opacity", self.opacity, 0.0, 1.0)
    }

    /// Checks that the stamp names only materials that are among `known`.
    pub fn check_materials(&self, known: &[String]) -> Result<(), StampError> {
        let is_known = |name: &str| known.iter().any(|other| other == name);
        let Some(name) = self.materials().find(|name| !is_known(name)) else { return Ok(()) };
        let help = match closest_word(name, known.iter().map(String::as_str)) {
            Some(word) => format!("did you mean `{word}`?"),
            None => format!("it has {}", known.join(", ")),
        };
        Err(StampError::new("material", format!("the world has no material `{name}`; {help}")))
    }
}

/// Checks that the `value` of `key` is from `low` to `high`, and so also that it is not NaN.
fn check_range(key: &'static str, value: f32, low: f32, high: f32) -> Result<(), StampError> {
    if (low..=high).contains(&value) {
        return Ok(());
    }
    Err(StampError::new(key, format!("`{key}` is {value}, and must be from {low} to {high}")))
}

fn check_polygon(corners: &[Vec2]) -> Result<(), StampError> {
    let refuse = |cause: String| Err(StampError::new("polygon", cause));
    if !(3..=Stamp::MAX_CORNERS).contains(&corners.len()) {
        return refuse(format!("a polygon has from 3 to {} corners", Stamp::MAX_CORNERS));
    }
    let is_in_range = |corner: &Vec2| corner.abs().cmple(Vec2::splat(Stamp::MAX_SIZE)).all();
    if !corners.iter().all(is_in_range) {
        return refuse(format!(
            "a corner is not within {} m of the stamp's place",
            Stamp::MAX_SIZE
        ));
    }
    if fan_area(corners) < MIN_SIZE * MIN_SIZE {
        return refuse("the polygon's corners lie on one line".into());
    }
    Ok(())
}

fn check_road_points(points: &[Vec3]) -> Result<(), StampError> {
    let refuse = |cause: String| Err(StampError::new("points", cause));
    if !(2..=MAX_ROAD_POINTS).contains(&points.len()) {
        return refuse(format!("a road has from 2 to {MAX_ROAD_POINTS} points"));
    }
    let length: f32 = points.windows(2).map(|pair| pair[0].xz().distance(pair[1].xz())).sum();
    if !(MIN_ROAD_LENGTH..=Stamp::MAX_ROAD_LENGTH).contains(&length) {
        return refuse(format!(
            "the road is {length} m long, and must be from {MIN_ROAD_LENGTH} to {}",
            Stamp::MAX_ROAD_LENGTH
        ));
    }
    let is_in_range = |point: &Vec3| point.y.abs() <= Grid::MAX_HEIGHT && point.length() < 1e8;
    if !points.iter().all(is_in_range) {
        return refuse("a point is too far from zero".into());
    }
    Ok(())
}
