//! Evenly spaced places on a map.

use std::f64::consts::PI;

use wold_core::Rect;

/// The radius of the sphere that web maps are drawn on, in metres.
const EARTH_RADIUS: f64 = 6_378_137.0;
/// Samples that lie within this share of a cell of one another are at the same place.
const ALIGNMENT_TOLERANCE: f64 = 0.02;

/// Evenly spaced places on a map. The second axis is the negated northing, so that it runs south
/// like z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lattice {
    /// The place of index 0,0.
    pub(crate) first: [f64; 2],
    /// Map units from one index to the next.
    pub(crate) step: [f64; 2],
}

impl Lattice {
    /// The lattice on which each index is its own place.
    pub(crate) const UNIT: Self = Self { first: [0.0; 2], step: [1.0; 2] };

    /// The pixel centres of the web map tile `zoom/x/y`, which has `pixels` a side.
    pub(crate) fn of_web_tile(zoom: u32, x: u32, y: u32, pixels: usize) -> Self {
        let tile_size = 2.0 * PI * EARTH_RADIUS / f64::from(1 << zoom);
        let step = tile_size / pixels as f64;
        Self {
            first: [x, y].map(|v| f64::from(v) * tile_size - PI * EARTH_RADIUS + step / 2.0),
            step: [step; 2],
        }
    }

    /// Where an index lies on the map.
    pub(crate) fn place_of(&self, index: [i32; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.first[axis] + f64::from(index[axis]) * self.step[axis])
    }

    /// The place in the middle of some indices.
    pub(crate) fn middle_of(&self, rect: Rect) -> [f64; 2] {
        let first = self.place_of(rect.first);
        let last = self.place_of(rect.last);
        [0, 1].map(|axis| (first[axis] + last[axis]) / 2.0)
    }

    /// The fractional index of a place on the map.
    pub(crate) fn index_of(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (place[axis] - self.first[axis]) / self.step[axis])
    }

    /// The indices on this lattice that are nearest to the corners of `rect` on `other`.
    pub(crate) fn covering(&self, other: Self, rect: Rect) -> Rect {
        let nearest = |corner| {
            self.index_of(other.place_of(corner)).map(|v| v.round().clamp(-1e9, 1e9) as i32)
        };
        Rect { first: nearest(rect.first), last: nearest(rect.last) }
    }

    /// What to add to the indices of `rect` on `other` to get indices on this lattice. It is `None`
    /// unless the two lattices line up there, sample for sample.
    pub(crate) fn offset_of(&self, other: Self, rect: Rect) -> Option<[i32; 2]> {
        let here = self.covering(other, rect);
        let coincide = |there: [i32; 2], here: [i32; 2]| {
            let exact = self.index_of(other.place_of(there));
            (0..2).all(|axis| (exact[axis] - f64::from(here[axis])).abs() < ALIGNMENT_TOLERANCE)
        };
        let is_same_size = here.width() == rect.width() && here.height() == rect.height();
        let lines_up =
            is_same_size && coincide(rect.first, here.first) && coincide(rect.last, here.last);
        lines_up.then(|| [0, 1].map(|axis| here.first[axis] - rect.first[axis]))
    }
}
