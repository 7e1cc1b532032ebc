//! Where the samples of a world, or of a file, lie on a map.

use glam::{DMat2, DVec2};
use serde::{Deserialize, Serialize};

use wold_core::Grid;
use wold_geography::MapProjection;

use crate::crs::CoordinateSystem;
use crate::lattice::Lattice;

/// A grid that is turned by less than this many radians counts as north-up.
const MAX_IGNORED_ROTATION: f64 = 1e-9;

/// Where a world lies on a map, so that later imports land beside earlier ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Georeference {
    /// The coordinate system: `EPSG:` and a code, or well-known text (WKT). Where the files named
    /// none, it is `degrees` or `projected`.
    pub system: String,
    /// The easting and northing of sample 0,0.
    pub first: [f64; 2],
    /// Map units from one sample to the next, eastwards and southwards.
    pub step: [f64; 2],
}

impl Georeference {
    /// The georeference of a world whose samples lie on `lattice`.
    pub(crate) fn new(system: &CoordinateSystem, lattice: Lattice) -> Self {
        let [east, south] = lattice.first;
        Self { system: system.name().to_owned(), first: [east, -south], step: lattice.step }
    }

    /// Whether the world is known to lie on the Earth, whose sea is at a height of 0.
    pub fn is_on_earth(&self) -> bool {
        self.coordinate_system().is_on_earth()
    }

    /// Where on the Earth the world with `grid` lies, if that is known.
    pub fn projection(&self, grid: &Grid) -> Option<MapProjection> {
        let system = self.coordinate_system();
        let projection = system.projection().filter(|_| system.is_on_earth())?;
        let lattice = self.lattice();
        let per_metre = DVec2::from(lattice.step) / grid.spacing;
        let origin = DVec2::from(lattice.first) - DVec2::from(grid.origin) * per_metre;
        Some(projection.for_world(origin, per_metre))
    }

    /// The georeference of the same ground, with samples that lie `factor` times as far apart.
    #[must_use]
    pub fn scaled(&self, factor: f64) -> Self {
        Self { step: self.step.map(|step| step * factor), ..self.clone() }
    }

    pub(crate) fn coordinate_system(&self) -> CoordinateSystem {
        CoordinateSystem::from_name(&self.system)
    }

    /// Where the world's samples lie on the map.
    pub(crate) fn lattice(&self) -> Lattice {
        let [easting, northing] = self.first;
        Lattice { first: [easting, -northing], step: self.step }
    }
}

/// The projection whose x and z are the easting and the northing of a coordinate `system` on the Earth.
///
/// The system is `EPSG:` and a code, or well-known text.
pub fn projection_of_system(system: &str) -> Option<MapProjection> {
    let system = CoordinateSystem::from_text(system).filter(CoordinateSystem::is_on_earth)?;
    Some(system.projection()?.for_world(DVec2::ZERO, DVec2::new(1.0, -1.0)))
}

/// The affine transform from a file's pixels to a map. Each vector is an easting and a northing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GeoTransform {
    /// The centre of the first pixel.
    pub(crate) first: DVec2,
    /// From one column to the next.
    pub(crate) column_step: DVec2,
    /// From one row to the next.
    pub(crate) row_step: DVec2,
}

impl GeoTransform {
    /// The transform of a grid whose first pixel has its centre at `first`, and whose rows run south.
    pub(crate) fn north_up(first: [f64; 2], [east, south]: [f64; 2]) -> Self {
        Self { first: first.into(), column_step: DVec2::X * east, row_step: DVec2::NEG_Y * south }
    }

    /// Moves the grid by half a pixel, for a file that gave its first pixel's outer corner as `first`.
    pub(crate) fn tied_at_corner(self) -> Self {
        Self { first: self.first + 0.5 * self.column_step + 0.5 * self.row_step, ..self }
    }

    /// The same grid in another unit, of which the old unit has `factor`.
    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self {
            first: self.first * factor,
            column_step: self.column_step * factor,
            row_step: self.row_step * factor,
        }
    }
}

/// The axes along which a file's rows and columns run. Neighbouring files have the same.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct MapAxes {
    pub(crate) system: CoordinateSystem,
    /// Turns a place along these axes into an easting and a negated northing. It is the identity
    /// for a grid that is north-up.
    pub(crate) rotation: DMat2,
}

/// Where a file's samples lie on a map.
#[derive(Clone, Debug)]
pub(crate) struct Location {
    pub(crate) axes: MapAxes,
    /// A step that is negative southwards means that the south row comes first.
    pub(crate) lattice: Lattice,
}

impl Location {
    /// The location of a grid whose rows run along the system's own axes.
    pub(crate) fn north_up(system: CoordinateSystem, lattice: Lattice) -> Self {
        Self { axes: MapAxes { system, rotation: DMat2::IDENTITY }, lattice }
    }

    /// The location of any grid, which may be rotated, sheared or mirrored.
    pub(crate) fn new(system: CoordinateSystem, transform: GeoTransform) -> Self {
        let southwards = |vector: DVec2| DVec2::new(vector.x, -vector.y);
        let first = southwards(transform.first);
        let column = southwards(transform.column_step);
        let row = southwards(transform.row_step);
        let is_north_up = column.y.abs() <= MAX_IGNORED_ROTATION * column.x
            && row.x.abs() <= MAX_IGNORED_ROTATION * row.y.abs();
        if is_north_up {
            let lattice = Lattice { first: first.into(), step: [column.x, row.y] };
            return Self::north_up(system, lattice);
        }
        let step = [column.length(), row.length()];
        let rotation = DMat2::from_cols(column / step[0], row / step[1]);
        let first = rotation.inverse_or_zero() * first;
        // A grid whose rows run along its columns has cells of no size.
        let step = if rotation.determinant().abs() > 1e-3 { step } else { [0.0; 2] };
        Self { axes: MapAxes { system, rotation }, lattice: Lattice { first: first.into(), step } }
    }
}
