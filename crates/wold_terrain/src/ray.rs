//! Ray casts against the ground.
//!
//! A ray descends the quadtree of patches, skipping those that it passes above, and then walks the
//! triangles of the rest. Near stamps that move the ground, it walks the stamps' finer lattice.

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{Grid, Rect, SECTOR_CELLS, TileKey};

use crate::patch::{self, PATCH_CELLS};
use crate::primitives::StampLattice;
use crate::query::height_in_tile;
use crate::{Area, Terrain, Tile};

/// No ray is followed for more metres than this, which keeps its arithmetic finite.
const MAX_LENGTH: f64 = 1e12;
/// Stamps are looked for along this many metres of ground at a time.
const SEARCH_STRIDE: f64 = 128.0;
/// Among stamps, the lattice is walked for this many metres of ground at a time.
const WALK_STRIDE: f64 = 8.0;
/// A ray that stays this many metres above a stamp's level cannot meet the levelled ground.
const LEVEL_MARGIN: f64 = 0.5;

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

/// A ray in world metres.
#[derive(Clone, Copy)]
struct Ray {
    start: DVec3,
    /// Of unit length.
    direction: DVec3,
    length: f64,
}

/// A ray in sample indices and height steps, whose parameter is still metres.
struct GridRay {
    start: DVec3,
    per_metre: DVec3,
    length: f64,
}

/// A stretch of a ray, in metres from its start.
#[derive(Clone, Copy)]
struct Span {
    from: f64,
    to: f64,
}

impl Ray {
    /// The point that lies `distance` metres along the ray.
    fn at(&self, distance: f64) -> DVec3 {
        self.start + self.direction * distance
    }

    fn on_grid(&self, grid: &Grid) -> GridRay {
        let steps = f64::from(grid.steps_per_metre);
        let [x, z] = grid.to_samples(self.start.xz().into());
        GridRay {
            start: DVec3::new(x, self.start.y * steps, z),
            per_metre: self.direction * DVec3::new(1.0 / grid.spacing, steps, 1.0 / grid.spacing),
            length: self.length,
        }
    }
}

impl GridRay {
    /// The ray's height in steps, `distance` metres along it.
    fn height_at(&self, distance: f64) -> f64 {
        self.start.y + self.per_metre.y * distance
    }

    /// The stretch of the ray that lies over `samples`, by the slab method.
    fn span_over(&self, samples: Rect) -> Option<Span> {
        let mut span = Span { from: 0.0, to: self.length };
        for axis in 0..2 {
            let start = self.start.xz()[axis];
            let rate = self.per_metre.xz()[axis];
            let first = f64::from(samples.first[axis]) - start;
            let last = f64::from(samples.last[axis]) - start;
            if rate != 0.0 {
                let at_first = first / rate;
                let at_last = last / rate;
                span.from = span.from.max(at_first.min(at_last));
                span.to = span.to.min(at_first.max(at_last));
            } else if first > 0.0 || last < 0.0 {
                return None;
            }
        }
        (span.from <= span.to).then_some(span)
    }

    /// The distance to the first triangle of the tile `key` that the ray meets within `span`.
    fn hit_in_tile(&self, span: Span, tile: &Tile, key: TileKey) -> Option<f64> {
        let scale = 1.0 / f64::from(1 << key.level);
        let corner = DVec2::from(key.samples(SECTOR_CELLS).first.map(f64::from));
        let rate = self.per_metre.xz() * scale;
        let entry = (self.start.xz() - corner) * scale + rate * span.from;
        let clearance =
            |t: f64| self.height_at(span.from + t) - height_in_tile(tile, entry + rate * t);
        walk_triangles(entry, rate, span.to - span.from, clearance).map(|t| span.from + t)
    }
}

impl Terrain<'_> {
    /// The first place within `max_distance` at which a ray is on or under the ground.
    ///
    /// The ground is solid, so a ray that starts beneath it hits at distance 0. One that goes
    /// down a hole hits nothing.
    pub fn cast_ray(&self, start: DVec3, direction: DVec3, max_distance: f64) -> Option<RayHit> {
        let is_valid = start.is_finite() && max_distance >= 0.0;
        if !is_valid {
            return None;
        }
        let direction = direction.try_normalize()?;
        let ray = Ray { start, direction, length: max_distance.min(MAX_LENGTH) };
        let distance = match self.stamps {
            Some(stamps) => self.hit_stamped(ray, stamps.lattice())?,
            None => self.hit_untouched(ray)?,
        };
        let position = ray.at(distance);
        if self.is_hole(position.xz()) {
            return None;
        }
        let normal = self.normal(position.xz()).unwrap_or(Vec3::Y);
        Some(RayHit { distance, position, normal })
    }

    /// The distance at which `ray` meets the ground without its stamps.
    fn hit_untouched(&self, ray: Ray) -> Option<f64> {
        let roots: Vec<TileKey> = patch::roots(self.grid).collect();
        self.hit_in_patches(&ray.on_grid(self.grid), &roots)
    }

    /// The distance at which `ray` meets the stamped ground, with holes taken for solid.
    ///
    /// The ray advances in long strides. A stride in which stamps may matter is taken again in
    /// short ones, and only the short ones in which they still may are walked on the lattice.
    fn hit_stamped(&self, ray: Ray, lattice: &StampLattice) -> Option<f64> {
        let over_world = ray.on_grid(self.grid).span_over(self.grid.samples)?;
        // No ground lies farther from zero than twice the greatest height, which bounds a ray that
        // is nearly upright.
        let greatest_fall = ray.start.y.abs() + 2.0 * f64::from(Grid::MAX_HEIGHT);
        let end = over_world.to.min(greatest_fall / ray.direction.y.abs());
        let ground_per_metre = ray.direction.xz().length();

        let mut from = over_world.from;
        let mut short_strides_until = from;
        loop {
            let stride = if from < short_strides_until { WALK_STRIDE } else { SEARCH_STRIDE };
            let to = (from + stride / ground_per_metre).min(end).max(from);
            let near = ray.at(from);
            let far = ray.at(to);
            let stretch = Ray { start: near, length: to - from, ..ray };
            let area = Area::new(near.xz(), far.xz()).grown(lattice.fine.spacing);

            let ceiling = self.relief_ceiling(area);
            let mut hit = self.hit_untouched(stretch);
            let can_ignore_stamps =
                ceiling.is_none_or(|ceiling| hit.is_none() && near.y.min(far.y) > ceiling);
            if !can_ignore_stamps {
                if from >= short_strides_until && to > from {
                    short_strides_until = to;
                    continue;
                }
                hit = self.hit_on_lattice(stretch, lattice);
            }
            if hit.is_some() || to >= end || to == from {
                return hit.map(|t| from + t);
            }
            from = to;
        }
    }

    /// A height that no stamp in `area` raises the ground above. It is minus infinity where stamps
    /// only dig, and `None` where none moves the ground.
    fn relief_ceiling(&self, area: Area) -> Option<f64> {
        let mut has_relief = false;
        let mut ceiling = f64::NEG_INFINITY;
        self.visit_primitives(area, |primitive| {
            has_relief |= primitive.has_relief();
            for level in primitive.level_heights() {
                ceiling = ceiling.max(level + LEVEL_MARGIN);
            }
        });
        has_relief.then_some(ceiling)
    }

    /// The distance to the first triangle of the stamps' lattice that `ray` meets.
    fn hit_on_lattice(&self, ray: Ray, lattice: &StampLattice) -> Option<f64> {
        let entry = lattice.fine.to_samples(ray.start.xz().into()).into();
        let rate = ray.direction.xz() / lattice.fine.spacing;
        let clearance = |t: f64| {
            let point = ray.at(t);
            let ground = self.stamped(self.nearest_inside(point.xz()), None);
            ground.map_or(f64::INFINITY, |ground| point.y - ground.height)
        };
        walk_triangles(entry, rate, ray.length, clearance)
    }

    /// The distance to the first hit in `patches`, each at the finest level that is loaded.
    fn hit_in_patches(&self, ray: &GridRay, patches: &[TileKey]) -> Option<f64> {
        let mut crossed: Vec<(Span, TileKey)> = Vec::new();
        for &patch in patches {
            if patch::exists(self.grid, patch)
                && let Some(samples) = patch.samples(PATCH_CELLS).intersection(&self.grid.samples)
                && let Some(span) = ray.span_over(samples)
            {
                crossed.push((span, patch));
            }
        }
        crossed.sort_by(|(a, _), (b, _)| a.from.total_cmp(&b.from));

        crossed.into_iter().find_map(|(span, patch)| {
            let tile = self.tiles.tile(patch::tile_of(patch))?;
            let lowest = ray.height_at(span.from).min(ray.height_at(span.to));
            if lowest > f64::from(tile.patch(patch).high) {
                return None;
            }
            if patch.level > 0 {
                let children = patch.children();
                if self.tiles.tile(patch::tile_of(children[0])).is_some() {
                    return self.hit_in_patches(ray, &children);
                }
            }
            ray.hit_in_tile(span, &tile, patch::tile_of(patch))
        })
    }
}

/// Where a ray crosses one family of parallel triangle edges.
struct EdgeCrossings {
    /// Metres along the ray to the next crossing.
    next: f64,
    /// Metres along the ray from one crossing to the next.
    interval: f64,
}

impl EdgeCrossings {
    /// The crossings of whole numbers by a coordinate that starts `at` and changes by `rate` a metre.
    fn new(at: f64, rate: f64) -> Self {
        let ahead = if rate > 0.0 { at.floor() + 1.0 - at } else { at - (at.ceil() - 1.0) };
        Self { next: ahead / rate.abs(), interval: 1.0 / rate.abs() }
    }
}

/// The distance at which a ray's `clearance` above the ground first reaches zero.
///
/// This is Amanatides and Woo's grid traversal, with the diagonals as a third axis. It steps from
/// one triangle's edge to the next, from `entry` at `rate` cells a metre. The clearance is linear
/// between edges, so no hit can slip through a seam.
fn walk_triangles(
    entry: DVec2,
    rate: DVec2,
    length: f64,
    clearance: impl Fn(f64) -> f64,
) -> Option<f64> {
    // Edges lie where x, z or x + z is whole.
    let mut edges = [
        EdgeCrossings::new(entry.x, rate.x),
        EdgeCrossings::new(entry.y, rate.y),
        EdgeCrossings::new(entry.x + entry.y, rate.x + rate.y),
    ];
    let mut t = 0.0;
    let mut above = clearance(0.0);
    if above <= 0.0 {
        return Some(0.0);
    }
    while t < length {
        let edge = edges.iter_mut().min_by(|a, b| a.next.total_cmp(&b.next))?;
        let next = edge.next.min(length);
        edge.next += edge.interval;
        let next_above = clearance(next);
        if next_above <= 0.0 {
            return Some(t + (next - t) * (above / (above - next_above)));
        }
        t = next;
        above = next_above;
    }
    None
}
