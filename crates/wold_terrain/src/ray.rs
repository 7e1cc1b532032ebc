//! Where a ray meets the ground.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{SECTOR_CELLS, TileKey};

use crate::patch::{self, PATCH_CELLS};
use crate::query::height_in;
use crate::{Terrain, Tile};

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
    /// The ground is solid, so a ray that starts beneath it hits at distance 0.
    pub fn cast_ray(&self, start: DVec3, direction: DVec3, max_distance: f64) -> Option<RayHit> {
        let direction =
            direction.try_normalize().filter(|_| start.is_finite() && max_distance >= 0.0)?;
        let steps = f64::from(self.grid.steps_per_metre);
        let [x, z] = self.grid.to_samples(start.xz().into());
        let ray = Ray {
            start: DVec3::new(x, start.y * steps, z),
            per_metre: direction
                * DVec3::new(1.0 / self.grid.spacing, steps, 1.0 / self.grid.spacing),
            length: max_distance.min(1e12),
        };
        let distance = self.first_hit(&ray, &patch::roots(self.grid).collect::<Vec<_>>())?;
        let position = start + direction * distance;
        Some(RayHit { distance, position, normal: self.normal(position.xz()).unwrap_or(Vec3::Y) })
    }

    fn first_hit(&self, ray: &Ray, patches: &[TileKey]) -> Option<f64> {
        let mut crossed: Vec<_> = patches
            .iter()
            .filter(|&&patch| patch::exists(self.grid, patch))
            .filter_map(|&patch| Some((self.crossing(ray, patch)?, patch)))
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

    /// The distances between which the ray is over a patch.
    fn crossing(&self, ray: &Ray, patch: TileKey) -> Option<[f64; 2]> {
        let samples = patch.samples(PATCH_CELLS).intersection(&self.grid.samples)?;
        let mut span = [0.0_f64, ray.length];
        for axis in 0..2 {
            let (start, rate) = (ray.start.xz()[axis], ray.per_metre.xz()[axis]);
            let [first, last] =
                [samples.first[axis], samples.last[axis]].map(|v| f64::from(v) - start);
            if rate != 0.0 {
                let (a, b) = (first / rate, last / rate);
                span = [span[0].max(a.min(b)), span[1].min(a.max(b))];
            } else if first > 0.0 || last < 0.0 {
                return None;
            }
        }
        (span[0] <= span[1]).then_some(span)
    }
}

/// Walks from one triangle's edge to the next. The ray's clearance is linear between them, so no
/// hit can slip through a seam.
fn march(ray: &Ray, [from, to]: [f64; 2], tile: &Tile, key: TileKey) -> Option<f64> {
    let scale = 1.0 / f64::from(1 << key.level);
    let corner = DVec2::from(key.samples(SECTOR_CELLS).first.map(f64::from));
    let rate = ray.per_metre.xz() * scale;
    let entry = (ray.start.xz() - corner) * scale + rate * from;
    let clearance =
        |t: f64| ray.start.y + ray.per_metre.y * (from + t) - height_in(tile, entry + rate * t);

    // Edges lie where x, z or x + z is whole: the distance to the next of each, and between them.
    let mut edges = [(entry.x, rate.x), (entry.y, rate.y), (entry.x + entry.y, rate.x + rate.y)]
        .map(|(at, rate)| {
            let ahead = if rate > 0.0 { at.floor() + 1.0 - at } else { at - (at.ceil() - 1.0) };
            (ahead / rate.abs(), 1.0 / rate.abs())
        });
    let (mut t, mut above) = (0.0, clearance(0.0));
    if above <= 0.0 {
        return Some(from);
    }
    while t < to - from {
        let edge = edges.iter_mut().min_by(|a, b| a.0.total_cmp(&b.0))?;
        let next = edge.0.min(to - from);
        edge.0 += edge.1;
        let next_above = clearance(next);
        if next_above <= 0.0 {
            return Some(from + t + (next - t) * (above / (above - next_above)));
        }
        (t, above) = (next, next_above);
    }
    None
}
