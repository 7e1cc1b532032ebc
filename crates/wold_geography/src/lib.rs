//! Converts between a world's metres and longitude and latitude.
//!
//! A world that was imported from georeferenced files has a [`MapProjection`], which its bake keeps.
//!
//! ```
//! use glam::DVec2;
//! use wold_geography::{LonLat, MapProjection};
//!
//! // A world whose 0,0 lies on the central meridian of UTM zone 31, at the equator.
//! let projection = MapProjection::new("+proj=utm +zone=31 +datum=WGS84", [500_000.0, 0.0], [1.0, -1.0]);
//! let converter = projection.converter().unwrap();
//! let place = converter.to_lon_lat(DVec2::ZERO).unwrap();
//! assert!((place.longitude - 3.0).abs() < 1e-9);
//!
//! // North is towards −z.
//! let position = converter.to_world(LonLat { longitude: 3.0, latitude: 1.0 }).unwrap();
//! assert_eq!(position.round(), DVec2::new(0.0, -110_530.0));
//! ```

use glam::DVec2;
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;
use serde::{Deserialize, Serialize};

const WGS_84: &str = "+proj=longlat +datum=WGS84";

/// A place on the Earth, in degrees on WGS 84, as GPS and web maps give it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LonLat {
    /// Degrees east of Greenwich, from −180 to 180.
    pub longitude: f64,
    /// Degrees north of the equator, from −90 to 90.
    pub latitude: f64,
}

/// Where on the Earth a world lies: a map projection, and the world's place on that map.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MapProjection {
    /// The map's coordinate system, as a PROJ string.
    pub proj: String,
    /// The easting and northing of the world's 0,0. They are radians if the map is of longitude and latitude.
    pub origin: [f64; 2],
    /// What one metre along the world's x adds to the easting, and one along its z to the northing.
    pub per_metre: [f64; 2],
    /// The width of a map that repeats every 360° of longitude.
    pub period: Option<f64>,
}

impl MapProjection {
    /// The projection of a world on a map that does not repeat.
    pub fn new(proj: &str, origin: [f64; 2], per_metre: [f64; 2]) -> Self {
        Self { proj: proj.to_owned(), origin, per_metre, period: None }
    }

    /// Parses the PROJ string. Keep the result for as long as there are places to convert.
    ///
    /// It is `None` if the string is not valid.
    pub fn converter(&self) -> Option<LonLatConverter> {
        Some(LonLatConverter {
            map: Proj::from_proj_string(&self.proj).ok()?,
            wgs_84: Proj::from_proj_string(WGS_84).ok()?,
            origin: self.origin.into(),
            per_metre: self.per_metre.into(),
            period: self.period,
        })
    }
}

/// Converts between a world's x and z and longitude and latitude. [`MapProjection::converter`] makes one.
#[derive(Debug)]
pub struct LonLatConverter {
    map: Proj,
    wgs_84: Proj,
    origin: DVec2,
    per_metre: DVec2,
    period: Option<f64>,
}

impl LonLatConverter {
    /// The place on the Earth of an x and z in world metres, unless that lies off the projection's map.
    pub fn to_lon_lat(&self, position: DVec2) -> Option<LonLat> {
        let on_map = self.origin + position * self.per_metre;
        let (longitude, latitude) =
            transform_xy(&self.map, &self.wgs_84, on_map.x, on_map.y).ok()?;
        let longitude = (longitude.to_degrees() + 180.0).rem_euclid(360.0) - 180.0;
        let latitude = latitude.to_degrees();
        (longitude.is_finite() && latitude.abs() <= 90.0).then_some(LonLat { longitude, latitude })
    }

    /// The x and z in world metres of a place on the Earth, unless the projection's map lacks that.
    pub fn to_world(&self, place: LonLat) -> Option<DVec2> {
        if place.latitude.abs() > 90.0 {
            return None;
        }
        let longitude = place.longitude.to_radians();
        let latitude = place.latitude.to_radians();
        let on_map = DVec2::from(transform_xy(&self.wgs_84, &self.map, longitude, latitude).ok()?);
        let mut offset = on_map - self.origin;
        // A world may reach across the edge of a map that repeats.
        if let Some(period) = self.period {
            offset.x -= (offset.x / period).round() * period;
        }
        let position = offset / self.per_metre;
        position.is_finite().then_some(position)
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use super::*;

    #[test]
    fn a_world_reaches_across_the_antimeridian() {
        let origin = [179.9_f64.to_radians(), 0.0];
        let projection = MapProjection {
            period: Some(TAU),
            ..MapProjection::new(WGS_84, origin, [1e-7, -1e-7])
        };
        let converter = projection.converter().unwrap();
        let position = converter.to_world(LonLat { longitude: -179.9, latitude: 0.0 }).unwrap();
        assert!((position.x - 0.2_f64.to_radians() / 1e-7).abs() < 1e-3, "{position}");
        assert!((converter.to_lon_lat(position).unwrap().longitude + 179.9).abs() < 1e-9);
        assert_eq!(converter.to_world(LonLat { longitude: 0.0, latitude: 91.0 }), None);
    }
}
