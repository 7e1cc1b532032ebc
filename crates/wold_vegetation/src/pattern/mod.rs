//! Blue noise that covers the plane, from which a layer's instances are picked.
//!
//! A pattern is one square of points, repeated, which wraps with no seam. Each copy of the square
//! is thinned by other random numbers, so no repetition shows. Saves name trees by their places, so
//! a pattern's points never change.

mod progressive;
mod scaled;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_terrain::Area;

use crate::VegetationLayer;

/// Every pattern has at least this many points on a square whose side is their least distance.
const MIN_FILL: f32 = 0.6;
/// With a smaller gap than this share of the mean spacing, a pattern would be mostly unused points.
const MIN_GAP_SHARE: f32 = 0.4;
/// A point's threshold comes from the top 24 bits of its seed, which have this many values.
const THRESHOLD_STEPS: f32 = 16_777_216.0;

/// Which points a layer's instances are picked from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pattern {
    /// Points that keep their places at any density and spacing. Tuning only adds or drops some.
    Progressive,
    /// Points that are scaled to the spacing, or to `density` where that is sparse. Any change of
    /// that scale moves them all.
    Scaled {
        /// The instances on a square metre that the scale is worked out for.
        density: f32,
    },
}

/// A point of a pattern that a layer's density keeps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Candidate {
    pub(crate) position: DVec2,
    /// The seed of its random numbers.
    pub(crate) seed: u32,
    /// It grows where the layer's probability is above this, which is from 0 to 1.
    pub(crate) threshold: f32,
}

/// Whether a position is in an area, counting its west and north edges only, so that neighbours share no point.
#[inline]
fn is_within(position: DVec2, area: Area) -> bool {
    position.cmpge(area.low).all() && position.cmplt(area.high).all()
}

/// The most instances that fit on a square metre at a spacing.
pub fn max_density(spacing: f32) -> f32 {
    MIN_FILL / (spacing * spacing)
}

/// Visits the candidates of `layer` that lie in `area`.
pub(crate) fn visit(layer: &VegetationLayer, area: Area, each: impl FnMut(Candidate)) {
    match layer.pattern {
        Pattern::Progressive => {
            let gap = gap(layer, layer.density, progressive::MAX_SPARSE_GAP);
            progressive::visit(layer.seed, gap, layer.density, area, each);
        }
        Pattern::Scaled { density } => {
            scaled::visit(
                layer.seed,
                gap(layer, density, scaled::MAX_SPARSE_GAP),
                layer.density,
                area,
                each,
            );
        }
    }
}

/// The least metres between candidates: the spacing, or up to `max_sparse_gap` where `density` is sparse.
fn gap(layer: &VegetationLayer, density: f32, max_sparse_gap: f32) -> f64 {
    let sparse_gap = if density > 0.0 { MIN_GAP_SHARE / density.sqrt() } else { 0.0 };
    f64::from(layer.spacing.max(sparse_gap.min(max_sparse_gap))) + layer.rounding_margin()
}
