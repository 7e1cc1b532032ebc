//! A rectangle on the map.

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_core::{Grid, Rect};

/// A rectangle of `x, z` in world metres. Its edges are inside it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Area {
    /// The north-west corner.
    pub low: DVec2,
    /// The south-east corner.
    pub high: DVec2,
}

impl Area {
    /// The rectangle between two opposite corners.
    pub fn new(a: DVec2, b: DVec2) -> Self {
        Self { low: a.min(b), high: a.max(b) }
    }

    /// The square that reaches `metres` each way from `centre`.
    #[inline]
    pub fn around(centre: DVec2, metres: f64) -> Self {
        Self { low: centre - metres, high: centre + metres }
    }

    /// The middle of the rectangle.
    pub fn centre(&self) -> DVec2 {
        self.low.midpoint(self.high)
    }

    /// The width along x and z, in metres.
    pub fn size(&self) -> DVec2 {
        self.high - self.low
    }

    /// This rectangle with `metres` added on every side. A negative number shrinks it.
    #[must_use]
    pub fn grown(&self, metres: f64) -> Self {
        Self { low: self.low - metres, high: self.high + metres }
    }

    /// The smallest rectangle that covers this one and `other`.
    #[must_use]
    pub fn union(&self, other: &Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    /// The part that this rectangle shares with `other`, which must overlap it.
    pub(crate) fn intersection(&self, other: &Self) -> Self {
        Self { low: self.low.max(other.low), high: self.high.min(other.high) }
    }

    /// The radius of the circle through the corners.
    #[inline]
    pub(crate) fn bounding_radius(&self) -> f32 {
        (self.size().length() / 2.0) as f32
    }

    /// Whether this rectangle and `other` have any point in common.
    #[inline]
    pub fn overlaps(&self, other: &Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }

    /// Metres from `point` to the nearest place inside.
    pub fn distance(&self, point: DVec2) -> f64 {
        point.distance(point.max(self.low).min(self.high))
    }

    /// The smallest rectangle of a grid's samples that covers it. That may reach beyond the world.
    pub fn samples_in(&self, grid: &Grid) -> Rect {
        let [first, last] =
            [self.low, self.high].map(|corner| DVec2::from(grid.to_samples(corner.into())));
        Rect { first: first.floor().as_ivec2().into(), last: last.ceil().as_ivec2().into() }
    }
}
