//! Crops a mosaic to the region that the user asks for.

use glam::DVec2;
use wold_core::{Grid, Rect, Result};
use wold_geography::LonLat;

use super::Mosaic;
use crate::{Georeference, Region};

/// The edges of a region in degrees bend on a map, so each is followed through this many points.
const EDGE_POINTS: i32 = 16;
/// A region that ends within this share of a cell past a sample ends on that sample.
const EDGE_TOLERANCE: f64 = 1e-3;

impl Mosaic {
    /// Those of the `covered` samples of `grid` that a region needs. `map` is the world's georeference.
    pub(super) fn crop(
        &self,
        region: Region,
        grid: &Grid,
        map: Option<&Georeference>,
        covered: Rect,
    ) -> Result<Rect> {
        let outline = match region {
            Region::Metres([x, z, other_x, other_z]) => {
                vec![DVec2::new(x, z), DVec2::new(other_x, other_z)]
            }
            Region::Degrees(corners) => self.outline_in_metres(corners, grid, map)?,
        };
        let low = outline.iter().copied().fold(DVec2::INFINITY, DVec2::min);
        let high = outline.iter().copied().fold(DVec2::NEG_INFINITY, DVec2::max);
        let wanted = Rect {
            first: grid.to_samples(low.into()).map(|index| (index + EDGE_TOLERANCE).floor() as i32),
            last: grid.to_samples(high.into()).map(|index| (index - EDGE_TOLERANCE).ceil() as i32),
        };

        let is_within_a_cell = (high - low).max_element() < grid.spacing;
        if is_within_a_cell {
            let help = "give a larger one; for degrees, write it like 1.41E,42.42N,1.82E,42.69N";
            return Err(self.error("the region is smaller than one cell of the files", help));
        }
        let cropped =
            wanted.intersection(&covered).filter(|part| part.width() > 1 && part.height() > 1);
        cropped.ok_or_else(|| {
            self.error("the region lies outside the files", &extent_in_words(grid, map, covered))
        })
    }

    /// Points around a region in degrees, in the metres of the world with `grid`.
    fn outline_in_metres(
        &self,
        corners: [f64; 4],
        grid: &Grid,
        map: Option<&Georeference>,
    ) -> Result<Vec<DVec2>> {
        let Some(converter) = map.and_then(|map| map.projection(grid)?.converter()) else {
            let cause =
                "the files do not say where on the Earth they lie, so degrees cannot crop them";
            return Err(self.error(cause, "give the region in metres, or give --crs"));
        };
        let [longitude, latitude, other_longitude, other_latitude] = corners;
        // The region goes the shorter way round, which may be across 180°.
        let eastwards = (other_longitude - longitude + 180.0).rem_euclid(360.0) - 180.0;
        let position = |[column, row]: [i32; 2]| {
            converter.to_world(LonLat {
                longitude: longitude + eastwards * f64::from(column) / f64::from(EDGE_POINTS),
                latitude: latitude
                    + (other_latitude - latitude) * f64::from(row) / f64::from(EDGE_POINTS),
            })
        };
        let points = Rect { first: [0; 2], last: [EDGE_POINTS; 2] }.points();
        let outline: Option<Vec<DVec2>> = points.map(position).collect();
        outline.ok_or_else(|| {
            self.error("the region lies off the files' map", "check it: longitudes come first")
        })
    }
}

/// Says where the `covered` samples lie, as help with a region that misses them.
fn extent_in_words(grid: &Grid, map: Option<&Georeference>, covered: Rect) -> String {
    let corners = [covered.first, covered.last].map(|sample| DVec2::from(grid.position(sample)));
    let [north_west, south_east] = corners;
    let mut words = format!(
        "they reach from {:.0},{:.0} to {:.0},{:.0} in metres",
        north_west.x, north_west.y, south_east.x, south_east.y
    );
    if let Some(converter) = map.and_then(|map| map.projection(grid)?.converter())
        && let [Some(first), Some(last)] = corners.map(|corner| converter.to_lon_lat(corner))
    {
        words += &format!(
            ", and from {:.3},{:.3} to {:.3},{:.3} in longitude and latitude",
            first.longitude, first.latitude, last.longitude, last.latitude
        );
    }
    words
}
