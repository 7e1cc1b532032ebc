//! Queries about the ground and the stamps that a building would stand on.

use std::collections::BTreeSet;

use glam::{DMat2, DVec2};
use wold_core::{Placement, Rect};

use crate::Terrain;
use crate::primitives::StampPrimitive;
use crate::stamps::{Owner, Stamp};

/// How many points along each side of a shape the ground is sampled at.
const PROBES_PER_SIDE: usize = 25;
/// A primitive's area is padded by a centimetre. Probes lie this many metres inside that area, so
/// that the outermost ones are within the outline.
const PROBE_INSET: f64 = 0.011;
/// Outlines that share less than about this many metres only touch.
const TOUCH_TOLERANCE: f32 = 0.02;

/// The ground within an outline.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Footprint {
    /// The lowest height, in metres.
    pub low: f32,
    /// The highest height.
    pub high: f32,
    /// The mean height, at which levelling digs as much as it fills.
    pub mean: f32,
    /// The slope in degrees of the plane that fits best.
    pub slope: f32,
    /// Whether any of it is a hole.
    pub has_hole: bool,
}

/// One sample of the ground within an outline.
struct Probe {
    position: DVec2,
    height: f64,
}

impl Terrain<'_> {
    /// The ground within the outline that `shape` would have at `placement`, from 25 by 25 probes.
    /// It is `None` if the stamp is invalid, or reaches outside the world.
    pub fn footprint(&self, shape: &Stamp, placement: &Placement) -> Option<Footprint> {
        let mut probes = Vec::new();
        let mut has_hole = false;
        for primitive in outline(shape, placement) {
            for position in probe_positions(&primitive) {
                let ground = self.stamped(position, None)?;
                has_hole |= ground.is_hole;
                probes.push(Probe { position, height: ground.height });
            }
        }

        let heights = || probes.iter().map(|probe| probe.height);
        let low = heights().reduce(f64::min)?;
        let high = heights().reduce(f64::max)?;
        let mean = heights().sum::<f64>() / probes.len() as f64;
        let slope = fitted_gradient(&probes, mean).length().atan().to_degrees();
        Some(Footprint {
            low: low as f32,
            high: high as f32,
            mean: mean as f32,
            slope: slope as f32,
            has_hole,
        })
    }

    /// The owners of the stamps whose outlines overlap that of `shape` at `placement`, in order.
    pub fn stamps_under(&self, shape: &Stamp, placement: &Placement) -> Vec<Owner> {
        let mut owners = BTreeSet::new();
        for own in outline(shape, placement) {
            self.visit_primitives(own.area, |other| {
                if owners.contains(&other.owner) {
                    return;
                }
                let shared = own.area.intersection(&other.area);
                let half_side = shared.size().max_element() / 2.0;
                if overlap_in_square(&own, other, shared.centre(), half_side) {
                    owners.insert(other.owner);
                }
            });
        }
        owners.into_iter().collect()
    }
}

/// The primitives that make up `shape` at `placement`. An invalid stamp has none.
fn outline(shape: &Stamp, placement: &Placement) -> Vec<StampPrimitive> {
    shape.primitives(Owner::Other(0), placement, &[]).unwrap_or_default()
}

/// The points of a grid over a primitive's area, and its middle, that lie within its outline.
fn probe_positions(primitive: &StampPrimitive) -> impl Iterator<Item = DVec2> {
    let area = primitive.area.grown(-PROBE_INSET);
    let grid = Rect::sized([0; 2], PROBES_PER_SIDE, PROBES_PER_SIDE).points().map(move |at| {
        area.low + area.size() * DVec2::from(at.map(f64::from)) / (PROBES_PER_SIDE - 1) as f64
    });
    grid.chain([area.centre()]).filter(|&position| primitive.distance(position) <= 0.0)
}

/// The rise over run, along x and z, of the least-squares plane through `probes`.
fn fitted_gradient(probes: &[Probe], mean_height: f64) -> DVec2 {
    let centroid = probes.iter().map(|probe| probe.position).sum::<DVec2>() / probes.len() as f64;
    // The small diagonal keeps the matrix invertible when the probes lie on one line.
    let mut position_covariance = DMat2::IDENTITY * 1e-9;
    let mut height_covariance = DVec2::ZERO;
    for probe in probes {
        let offset = probe.position - centroid;
        position_covariance += DMat2::from_cols(offset * offset.x, offset * offset.y);
        height_covariance += offset * (probe.height - mean_height);
    }
    position_covariance.inverse() * height_covariance
}

/// Whether a square holds a point that is inside both primitives.
///
/// The square is quartered recursively, leaving out each part that the signed distances rule out.
fn overlap_in_square(
    a: &StampPrimitive,
    b: &StampPrimitive,
    centre: DVec2,
    half_side: f64,
) -> bool {
    let distance = a.distance(centre).max(b.distance(centre)) + TOUCH_TOLERANCE / 2.0;
    if distance <= 0.0 {
        return true;
    }
    let is_within_reach = f64::from(distance) <= half_side * std::f64::consts::SQRT_2;
    let is_worth_splitting = half_side > f64::from(TOUCH_TOLERANCE) / 4.0;
    if !(is_within_reach && is_worth_splitting) {
        return false;
    }
    let quarters = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(DVec2::from);
    quarters
        .iter()
        .any(|signs| overlap_in_square(a, b, centre + signs * half_side / 2.0, half_side / 2.0))
}
