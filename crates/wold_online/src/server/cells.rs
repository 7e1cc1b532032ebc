//! The squares of the world by which changes are indexed and sent.

use glam::{DVec2, IVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_baked::{Catalogue, Shape, Stamp};
use wold_core::Rect;
use wold_save::Record;
use wold_terrain::Area;

/// Metres along the side of a cell.
const CELL_SIZE: f64 = 256.0;
/// What reaches into more cells than this is sent to everyone.
const MAX_CELLS: f64 = 1024.0;

/// One square of the world, or the whole of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(super) struct Cell(pub(super) i64);

impl Cell {
    /// The cell that every client has. It holds switches, and whatever has no place.
    pub(super) const EVERYWHERE: Self = Self(i64::MIN);

    pub(super) fn at(place: DVec2) -> Self {
        Self::with_indices(indices_at(place))
    }

    fn with_indices([x, z]: [i32; 2]) -> Self {
        Self(i64::from(x) << 32 | i64::from(z.cast_unsigned()))
    }

    /// The cells that an area reaches into.
    pub(super) fn covering(area: Area) -> impl Iterator<Item = Self> {
        Rect { first: indices_at(area.low), last: indices_at(area.high) }
            .points()
            .map(Self::with_indices)
    }

    /// Metres from a place to the nearest part of the cell.
    pub(super) fn distance(self, place: DVec2) -> f64 {
        if self == Self::EVERYWHERE {
            return 0.0;
        }
        let low = IVec2::new((self.0 >> 32) as i32, self.0 as i32).as_dvec2() * CELL_SIZE;
        Area { low, high: low + CELL_SIZE }.distance(place)
    }
}

fn indices_at(place: DVec2) -> [i32; 2] {
    // The limit keeps a place that is absurdly far from being taken for `EVERYWHERE`.
    (place / CELL_SIZE).floor().clamp(DVec2::splat(-1e9), DVec2::splat(1e9)).as_ivec2().into()
}

/// The metres from a stamp's origin to the farthest place that it affects, before any scale.
pub(super) fn stamp_radius(stamp: &Stamp) -> f32 {
    match &stamp.shape {
        Shape::Circle { radius } => *radius,
        Shape::Rectangle { size } | Shape::Painted { size, .. } => size.length() / 2.0,
        Shape::Polygon { corners } => {
            corners.iter().map(|corner| corner.length()).fold(0.0, f32::max)
        }
        Shape::Road { points, width } => {
            let farthest = points.iter().map(|point| point.length()).fold(0.0, f32::max);
            farthest + width / 2.0 + stamp.soft.unwrap_or(width / 2.0)
        }
        _ => f32::INFINITY,
    }
}

/// The cells in which a record shows, in order: those around its object now, and those around its `home` in the bake.
pub(super) fn cells_of(record: &Record, home: Option<Area>, catalogue: &Catalogue) -> Vec<Cell> {
    let stamp: Option<Stamp> = record.stamp_json().and_then(|json| serde_json::from_str(json).ok());
    let stamp_radius = stamp.as_ref().map_or(0.0, stamp_radius);
    let blueprint = record.loose().and_then(|(prefab, _)| catalogue.blueprint(prefab));
    let model_radius = blueprint.map_or(0.0, |index| catalogue.blueprints[index].radius);
    let now = record.placement.map(|placement| {
        let radius = stamp_radius.max(model_radius) * placement.max_scale();
        Area::around(placement.position.xz(), radius.into())
    });
    let home = home.map(|home| if now.is_some() { home } else { home.grown(stamp_radius.into()) });

    let mut cells = Vec::new();
    for area in now.into_iter().chain(home) {
        let count = (area.size() / CELL_SIZE + 1.0).element_product();
        if count.is_nan() || count > MAX_CELLS {
            return vec![Cell::EVERYWHERE];
        }
        cells.extend(Cell::covering(area));
    }
    cells.sort_unstable();
    cells.dedup();
    if cells.is_empty() { vec![Cell::EVERYWHERE] } else { cells }
}
