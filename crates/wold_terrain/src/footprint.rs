//! What a building would stand on.

use std::collections::BTreeSet;

use glam::{DMat2, DVec2};
use wold_core::{Placement, Rect};

use crate::marks::Mark;
use crate::stamps::{Owner, Stamp};
use crate::{Area, Terrain};

/// Places along each side of a shape at which the ground is looked at.
const PROBES: usize = 25;
/// Outlines that share less than about this many metres only touch.
const TOUCHING: f32 = 0.02;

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

fn outline(shape: &Stamp, placement: &Placement) -> Vec<Mark> {
    shape.marks(Owner::Other(0), placement, &[]).unwrap_or_default()
}

impl Terrain<'_> {
    /// The ground within the outline that `shape` would have at `placement`, from 25 by 25 probes.
    /// It is `None` if the stamp makes no sense, or reaches outside the world.
    pub fn footprint(&self, shape: &Stamp, placement: &Placement) -> Option<Footprint> {
        let (mut probes, mut has_hole) = (Vec::new(), false);
        for mark in outline(shape, placement) {
            let area = mark.area.grown(-0.011);
            let places = Rect::sized([0; 2], PROBES, PROBES).points().map(|at| {
                area.low + area.size() * DVec2::from(at.map(f64::from)) / (PROBES - 1) as f64
            });
            for place in places.chain([area.centre()]).filter(|&place| mark.distance(place) <= 0.0)
            {
                let ground = self.stamped(place, None)?;
                has_hole |= ground.is_hole;
                probes.push((place, ground.height));
            }
        }
        let (low, high) = probes
            .iter()
            .map(|&(_, height)| (height, height))
            .reduce(|all, one| (all.0.min(one.0), all.1.max(one.1)))?;
        let count = probes.len() as f64;
        let (middle, mean) = (
            probes.iter().map(|probe| probe.0).sum::<DVec2>() / count,
            probes.iter().map(|probe| probe.1).sum::<f64>() / count,
        );
        let (spread, trend) = probes.iter().fold(
            (DMat2::IDENTITY * 1e-9, DVec2::ZERO),
            |(spread, trend), &(place, height)| {
                let offset = place - middle;
                (
                    spread + DMat2::from_cols(offset * offset.x, offset * offset.y),
                    trend + offset * (height - mean),
                )
            },
        );
        let slope = (spread.inverse() * trend).length().atan().to_degrees();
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
            self.visit(own.area, |other| {
                let both = Area {
                    low: own.area.low.max(other.area.low),
                    high: own.area.high.min(other.area.high),
                };
                if !owners.contains(&other.owner)
                    && overlap_within([&own, other], both.centre(), both.size().max_element() / 2.0)
                {
                    owners.insert(other.owner);
                }
            });
        }
        owners.into_iter().collect()
    }
}

/// Searches a square for a place inside both, passing over what their distances rule out.
fn overlap_within(marks: [&Mark; 2], centre: DVec2, half: f64) -> bool {
    let outside = marks[0].distance(centre).max(marks[1].distance(centre)) + TOUCHING / 2.0;
    let may_hold =
        f64::from(outside) <= half * std::f64::consts::SQRT_2 && half > f64::from(TOUCHING) / 4.0;
    let quarters = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]].map(DVec2::from);
    outside <= 0.0
        || may_hold
            && quarters
                .iter()
                .any(|signs| overlap_within(marks, centre + signs * half / 2.0, half / 2.0))
}
