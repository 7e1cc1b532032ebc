//! Where samples lie on the Earth, and how long their units are.

use std::f64::consts::PI;

use serde::{Deserialize, Serialize};
use wold_core::Rect;

/// The equatorial radius of WGS 84, in metres.
const EARTH_RADIUS: f64 = 6_378_137.0;
const ECCENTRICITY_SQUARED: f64 = 0.006_694_379_990_14;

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
    pub(crate) fn new(system: System, lattice: Lattice) -> Self {
        Self {
            system: system.name(),
            first: [lattice.first[0], -lattice.first[1]],
            step: lattice.step,
        }
    }

    pub(crate) fn lattice(&self) -> Lattice {
        Lattice { first: [self.first[0], -self.first[1]], step: self.step }
    }
}

/// A map's coordinate system.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum System {
    Degrees,
    Projected { code: Option<u16>, metres_per_unit: f64 },
}

impl System {
    pub(crate) const METRES: Self = Self::Projected { code: None, metres_per_unit: 1.0 };
    pub(crate) const WEB_MERCATOR: Self =
        Self::Projected { code: Some(3857), metres_per_unit: 1.0 };

    pub(crate) fn name(self) -> String {
        match self {
            Self::Degrees => "degrees".into(),
            Self::Projected { code: Some(code), .. } => format!("EPSG:{code}"),
            Self::Projected { code: None, .. } => "projected".into(),
        }
    }

    /// Whether coordinates in this system can be taken as coordinates in the one named.
    pub(crate) fn agrees_with(self, other: &str) -> bool {
        let pair = [self.name(), other.to_owned()];
        let either = |name: &str| pair.iter().any(|one| one == name);
        pair[0] == pair[1] || either("projected") && !either("degrees")
    }

    /// For a file that names no system: tiny cells within the globe's range are degrees.
    pub(crate) fn guess(lattice: Lattice) -> Self {
        let on_the_globe = lattice.first[0].abs() <= 360.0 && lattice.first[1].abs() <= 90.0;
        if on_the_globe && lattice.step[0].abs() < 0.045 { Self::Degrees } else { Self::METRES }
    }

    /// Metres on the ground in one unit eastwards and southwards, at a northing.
    pub(crate) fn metres_per_unit(self, northing: f64) -> [f64; 2] {
        let radii = |latitude: f64| {
            let flattened = 1.0 - ECCENTRICITY_SQUARED * libm::sin(latitude) * libm::sin(latitude);
            let normal = EARTH_RADIUS / flattened.sqrt();
            [normal * libm::cos(latitude), normal * (1.0 - ECCENTRICITY_SQUARED) / flattened]
        };
        match self {
            Self::Degrees => radii(northing.to_radians()).map(f64::to_radians),
            Self::WEB_MERCATOR => {
                let latitude = libm::atan(libm::sinh(northing / EARTH_RADIUS));
                [radii(latitude)[0] / EARTH_RADIUS; 2]
            }
            Self::Projected { metres_per_unit, .. } => [metres_per_unit; 2],
        }
    }
}

/// Evenly spaced places. The second axis is the negated northing, so that it runs south like z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Lattice {
    /// The place of index 0,0.
    pub(crate) first: [f64; 2],
    pub(crate) step: [f64; 2],
}

impl Lattice {
    pub(crate) const UNIT: Self = Self { first: [0.0; 2], step: [1.0; 2] };

    /// The pixel centres of the web map tile `zoom/x/y`.
    pub(crate) fn of_web_tile([zoom, x, y]: [u32; 3], pixels: usize) -> Self {
        let tile = 2.0 * PI * EARTH_RADIUS / f64::from(1 << zoom);
        let step = tile / pixels as f64;
        Self {
            first: [x, y].map(|v| f64::from(v) * tile - PI * EARTH_RADIUS + step / 2.0),
            step: [step; 2],
        }
    }

    pub(crate) fn place_of(&self, index: [i32; 2]) -> [f64; 2] {
        [0, 1].map(|axis| self.first[axis] + f64::from(index[axis]) * self.step[axis])
    }

    pub(crate) fn index_of(&self, place: [f64; 2]) -> [f64; 2] {
        [0, 1].map(|axis| (place[axis] - self.first[axis]) / self.step[axis])
    }

    /// The indices here that are nearest to the corners of `rect` on `other`.
    pub(crate) fn covering(&self, other: Self, rect: Rect) -> Rect {
        let nearest = |corner| {
            self.index_of(other.place_of(corner)).map(|v| v.round().clamp(-1e9, 1e9) as i32)
        };
        Rect { first: nearest(rect.first), last: nearest(rect.last) }
    }

    /// What to add to the indices of `rect` on `other`, if all of them fall on this lattice.
    pub(crate) fn offset_of(&self, other: Self, rect: Rect) -> Option<[i32; 2]> {
        let here = self.covering(other, rect);
        let on_the_dot = |there: [i32; 2], here: [i32; 2]| {
            let exact = self.index_of(other.place_of(there));
            (0..2).all(|axis| (exact[axis] - f64::from(here[axis])).abs() < 0.02)
        };
        let same_size = (here.width(), here.height()) == (rect.width(), rect.height());
        (same_size && on_the_dot(rect.first, here.first) && on_the_dot(rect.last, here.last))
            .then(|| [0, 1].map(|axis| here.first[axis] - rect.first[axis]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_degree_at_45_north_has_its_published_length() {
        let [east, south] = System::Degrees.metres_per_unit(45.0);
        assert_eq!([east.round(), south.round()], [78_847.0, 111_132.0]);
    }
}
