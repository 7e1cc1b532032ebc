//! Where a ray meets the ground.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{Rect, SECTOR_CELLS, TileKey};

use crate::marks::{LEVEL_STEPS, MarkSource};
use crate::patch::{self, PATCH_CELLS};
use crate::query::height_in;
use crate::{Area, Terrain, Tile};

/// Stamps are looked for along this many metres of a ray at a time.
const LONGEST_SPAN: f64 = 128.0;
/// Among stamps, the lattice is walked for this many metres at a time.
const SHORTEST_SPAN: f64 = 8.0;

/// Where a ray met the ground.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// Metres along the ray.
    pub distance: f64,
    /// The place, in world metres.
    pub position: DVec3,
    /// The ground's normal there.
    pub normal: Vec3,
}

/// A ray in sample indices and height steps, whose parameter is still metres.
struct Ray {
    start: DVec3,
    per_metre: DVec3,
    length: f64,
}

impl Terrain<'_> {
    /// The first place within `max_distance` at which a ray is on or under the ground.
    ///
    /// The ground is solid, so a ray that starts beneath it hits at distance 0. One that goes
    /// down a hole hits nothing.
    pub fn cast_ray(&self, start: DVec3, direction: DVec3, max_distance: f64) -> Option<RayHit> {
        let direction =
            direction.try_normalize().filter(|_| start.is_finite() && max_distance >= 0.0)?;
        let length = max_distance.min(1e12);
        let distance = match self.marks {
            Some(marks) => self.among_stamps(marks, start, direction, length)?,
            None => self.on_untouched(start, direction, length)?,
        };
        let position = start + direction * distance;
        (!self.is_hole(position.xz())).then(|| RayHit {
            distance,
            position,
            normal: self.normal(position.xz()).unwrap_or(Vec3::Y),
        })
    }

    fn ray(&self, start: DVec3, direction: DVec3, length: f64) -> Ray {
        let steps = f64::from(self.grid.steps_per_metre);
        let [x, z] = self.grid.to_samples(start.xz().into());
        Ray {
            start: DVec3::new(x, start.y * steps, z),
            per_metre: direction
                * DVec3::new(1.0 / self.grid.spacing, steps, 1.0 / self.grid.spacing),
            length,
        }
    }

    fn on_untouched(&self, start: DVec3, direction: DVec3, length: f64) -> Option<f64> {
        self.first_hit(
            &self.ray(start, direction, length),
            &patch::roots(self.grid).collect::<Vec<_>>(),
        )
    }

    fn among_stamps(
        &self,
        marks: &dyn MarkSource,
        start: DVec3,
        direction: DVec3,
        length: f64,
    ) -> Option<f64> {
        let [first, last] = crossing(&self.ray(start, direction, length), self.grid.samples)?;
        let (lattice, pace) = (marks.lattice(), direction.xz().length());
        // No ground lies farther from zero than twice this, which bounds a ray that is nearly upright.
        let last = last.min(
            (start.y.abs() + 2.0 * f64::from(wold_core::Grid::MAX_HEIGHT)) / direction.y.abs(),
        );
        let (mut from, mut careful_until) = (first, first);
        loop {
            let to = (from
                + if from < careful_until { SHORTEST_SPAN } else { LONGEST_SPAN } / pace)
                .min(last)
                .max(from);
            let (near, far) = (start + direction * from, start + direction * to);
            let (mut has_relief, mut highest) = (false, f64::NEG_INFINITY);
            self.visit(Area::new(near.xz(), far.xz()).grown(lattice.fine.spacing), |mark| {
                has_relief |= mark.has_relief();
                highest = mark
                    .level
                    .into_iter()
                    .flatten()
                    .map(|level| f64::from(level) / LEVEL_STEPS + 0.5)
                    .fold(highest, f64::max);
            });
            let untouched = self.on_untouched(near, direction, to - from);
            let hit = if !has_relief || untouched.is_none() && near.y.min(far.y) > highest {
                untouched
            } else if from >= careful_until && to > from {
                careful_until = to;
                continue;
            } else {
                let clearance = |t: f64| {
                    let at = near + direction * t;
                    self.stamped(self.nearest_inside(at.xz()), None)
                        .map_or(f64::INFINITY, |ground| at.y - ground.height)
                };
                walk(
                    lattice.fine.to_samples(near.xz().into()).into(),
                    direction.xz() / lattice.fine.spacing,
                    to - from,
                    clearance,
                )
            };
            if hit.is_some() || to >= last || to == from {
                return hit.map(|t| from + t);
            }
            from = to;
        }
    }

    fn first_hit(&self, ray: &Ray, patches: &[TileKey]) -> Option<f64> {
        let mut crossed: Vec<_> = patches
            .iter()
            .filter(|&&patch| patch::exists(self.grid, patch))
            .filter_map(|&patch| {
                Some((
                    crossing(ray, patch.samples(PATCH_CELLS).intersection(&self.grid.samples)?)?,
                    patch,
                ))
            })
            .collect();
        crossed.sort_by(|a, b| a.0[0].total_cmp(&b.0[0]));
        crossed.into_iter().find_map(|(span, patch)| {
            let tile = self.tiles.tile(patch::tile_of(patch))?;
            let [enters, leaves] = span.map(|t| ray.start.y + ray.per_metre.y * t);
            if enters.min(leaves) > f64::from(tile.patch(patch).high) {
                return None;
            }
            match (patch.level > 0).then(|| patch.children()) {
                Some(children) if self.tiles.tile(patch::tile_of(children[0])).is_some() => {
                    self.first_hit(ray, &children)
                }
                _ => march(ray, span, &tile, patch::tile_of(patch)),
            }
        })
    }
}

/// The distances between which the ray is over some samples.
fn crossing(ray: &Ray, samples: Rect) -> Option<[f64; 2]> {
    let mut span = [0.0_f64, ray.length];
    for axis in 0..2 {
        let (start, rate) = (ray.start.xz()[axis], ray.per_metre.xz()[axis]);
        let [first, last] = [samples.first[axis], samples.last[axis]].map(|v| f64::from(v) - start);
        if rate != 0.0 {
            let (a, b) = (first / rate, last / rate);
            span = [span[0].max(a.min(b)), span[1].min(a.max(b))];
        } else if first > 0.0 || last < 0.0 {
            return None;
        }
    }
    (span[0] <= span[1]).then_some(span)
}

fn march(ray: &Ray, [from, to]: [f64; 2], tile: &Tile, key: TileKey) -> Option<f64> {
    let scale = 1.0 / f64::from(1 << key.level);
    let corner = DVec2::from(key.samples(SECTOR_CELLS).first.map(f64::from));
    let rate = ray.per_metre.xz() * scale;
    let entry = (ray.start.xz() - corner) * scale + rate * from;
    let clearance =
        |t: f64| ray.start.y + ray.per_metre.y * (from + t) - height_in(tile, entry + rate * t);

    walk(entry, rate, to - from, clearance).map(|t| from + t)
}

/// Walks from one triangle's edge to the next, from `entry` at `rate` cells a metre. The ray's
/// clearance is linear between them, so no hit can slip through a seam.
fn walk(entry: DVec2, rate: DVec2, length: f64, clearance: impl Fn(f64) -> f64) -> Option<f64> {
    // Edges lie where x, z or x + z is whole: the distance to the next of each, and between them.
    let mut edges = [(entry.x, rate.x), (entry.y, rate.y), (entry.x + entry.y, rate.x + rate.y)]
        .map(|(at, rate)| {
            let ahead = if rate > 0.0 { at.floor() + 1.0 - at } else { at - (at.ceil() - 1.0) };
            (ahead / rate.abs(), 1.0 / rate.abs())
        });
    let (mut t, mut above) = (0.0, clearance(0.0));
    if above <= 0.0 {
        return Some(0.0);
    }
    while t < length {
        let edge = edges.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let next = edge.0.min(length);
        edge.0 += edge.1;
        let next_above = clearance(next);
        if next_above <= 0.0 {
            return Some(t + (next - t) * (above / (above - next_above)));
        }
        (t, above) = (next, next_above);
    }
    None
}
