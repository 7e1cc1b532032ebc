//! Where samples lie on the Earth, and how long their units are.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use wold_core::Rect;

/// The equatorial radius of WGS 84, in metres.
const EARTH_RADIUS: f64 = 6_378_137.0;
/// The square of the eccentricity of the WGS 84 ellipsoid.
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;
/// Where a file names no system, cells that are narrower than this may be in degrees.
const MAX_DEGREES_PER_CELL: f64 = 0.045;
/// Samples that lie within this share of a cell of one another are at the same place.
const ALIGNMENT_TOLERANCE: f64 = 0.02;

/// Where a world lies on a map, so that later imports land beside earlier ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Georeference {
    /// `degrees`, `EPSG:` and a code, or `projected` where the files named no system.
    pub system: String,
    /// The easting and northing of sample 0,0.
    pub first: [f64; 2],
    /// Map units from one sample to the next, eastwards and southwards.
    pub step: [f64; 2],
}

impl Georeference {
    /// The georeference of a world whose samples lie on `lattice`.
    pub(crate) fn new(system: CoordinateSystem, lattice: Lattice) -> Self {
        let [east, south] = lattice.first;
        Self { system: system.name(), first: [east, -south], step: lattice.step }
    }

    /// Where the world's samples lie on the map.
    pub(crate) fn lattice(&self) -> Lattice {
        let [easting, northing] = self.first;
        Lattice { first: [easting, -northing], step: self.step }
    }
}

/// Where a file's samples lie on a map.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Location {
    pub(crate) system: CoordinateSystem,
    /// A step that is negative southwards means that the south row comes first.
    pub(crate) lattice: Lattice,
}

/// A map's coordinate system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum CoordinateSystem {
    /// Longitude and latitude.
    Degrees,
    /// Eastings and northings, with the projection's EPSG code if it is known.
    Projected { code: Option<u16>, metres_per_unit: f64 },
}

impl CoordinateSystem {
    pub(crate) const METRES: Self = Self::Projected { code: None, metres_per_unit: 1.0 };
    pub(crate) const WEB_MERCATOR: Self =
        Self::Projected { code: Some(3857), metres_per_unit: 1.0 };

    /// What [`Georeference::system`] and messages call this system.
    pub(crate) fn name(self) -> String {
        match self {
            Self::Degrees => "degrees".into(),
            Self::Projected { code: Some(code), .. } => format!("EPSG:{code}"),
            Self::Projected { code: None, .. } => "projected".into(),
        }
    }

    /// Whether coordinates in this system can be taken as coordinates in the one named `other`.
    /// A projection with no code agrees with any other projection.
    pub(crate) fn agrees_with(self, other: &str) -> bool {
        let own = self.name();
        let either_is = |name: &str| own == name || other == name;
        own == other || (either_is("projected") && !either_is("degrees"))
    }

    /// Guesses the system of a file that names none: tiny cells within the globe's range are
    /// degrees, and all else is metres.
    pub(crate) fn guess(lattice: Lattice) -> Self {
        let [east, south] = lattice.first;
        let is_on_the_globe = east.abs() <= 360.0 && south.abs() <= 90.0;
        let has_tiny_cells = lattice.step[0].abs() < MAX_DEGREES_PER_CELL;
        if is_on_the_globe && has_tiny_cells { Self::Degrees } else { Self::METRES }
    }

    /// Metres on the ground in one unit eastwards and southwards, at a northing.
    pub(crate) fn metres_per_unit(self, northing: f64) -> [f64; 2] {
        match self {
            Self::Degrees => metres_per_radian(northing.to_radians()).map(f64::to_radians),
            Self::WEB_MERCATOR => {
                let latitude = libm::atan(libm::sinh(northing / EARTH_RADIUS));
                let [eastwards, _] = metres_per_radian(latitude);
                [eastwards / EARTH_RADIUS; 2]
            }
            Self::Projected { metres_per_unit, .. } => [metres_per_unit; 2],
        }
    }
}

/// Metres in a radian of longitude and in one of latitude, at a `latitude` in radians on WGS 84.
/// These are the radius of the parallel, and the meridian's radius of curvature.
fn metres_per_radian(latitude: f64) -> [f64; 2] {
    let flattened = 1.0 - ECCENTRICITY_SQUARED * libm::sin(latitude) * libm::sin(latitude);
    let prime_vertical = EARTH_RADIUS / flattened.sqrt();
    [
        prime_vertical * libm::cos(latitude),
        prime_vertical * (1.0 - ECCENTRICITY_SQUARED) / flattened,
    ]
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_degree_at_45_north_has_its_published_length() {
        let [east, south] = CoordinateSystem::Degrees.metres_per_unit(45.0);
        assert_eq!([east.round(), south.round()], [78_847.0, 111_132.0]);
    }
}
