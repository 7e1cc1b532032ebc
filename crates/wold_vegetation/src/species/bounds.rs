//! A variant's bounds, and what it collides with.

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_mesh::Solid;

use super::Mesh;

/// A plant lower than this many metres can be walked through, unless its layer says otherwise.
const LEAST_TREE: f32 = 3.0;
/// So can a rock that is lower than this.
const LEAST_BOULDER: f32 = 0.35;

/// Which collider an instance gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Collider {
    /// None at all.
    None,
    /// A prism round the lower trunk.
    Trunk,
    /// The convex hull of all but its leaves.
    Hull,
}

/// A variant, seen from outside. All is in metres from its foot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Shape {
    /// To its farthest side.
    pub radius: f32,
    /// Its lowest and highest point.
    pub heights: [f32; 2],
    /// The radius of what stands on the ground.
    pub foot: f32,
    /// What it collides with.
    pub solid: Option<Solid>,
}

/// The middle and radius of the thickest ring of wood at a height, or of several that are close.
fn girth(mesh: &Mesh, height: f32) -> Option<(Vec2, f32)> {
    let edges =
        mesh.indices.as_chunks::<3>().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
    let cuts = edges
        .map(|ends| ends.map(|index| mesh.vertices[index as usize]))
        .filter(|[from, _]| !from.is_leaf())
        .filter_map(|ends| {
            let [from, to] = ends.map(|end| Vec3::from(end.position));
            ((from.y < height) != (to.y < height))
                .then(|| from.lerp(to, (height - from.y) / (to.y - from.y)).xz())
        });
    let cuts: Vec<Vec2> = cuts.collect();
    // Medians, so that a low branch does not count.
    let median = |of: &dyn Fn(&Vec2) -> f32| {
        let mut values: Vec<f32> = cuts.iter().map(of).collect();
        values.sort_by(f32::total_cmp);
        values.get(values.len() / 2).copied()
    };
    let rough = Vec2::new(median(&|cut| cut.x)?, median(&|cut| cut.y)?);
    let limit = 2.0 * median(&|cut| cut.distance(rough))?;
    let (low, high) = cuts
        .iter()
        .filter(|cut| cut.distance(rough) <= limit)
        .fold((Vec2::MAX, Vec2::MIN), |(low, high), &cut| (low.min(cut), high.max(cut)));
    Some((low.midpoint(high), ((high - low).element_sum() / 4.0).max(0.02)))
}

/// The points that lie farthest in each of 26 directions.
fn extremes(mesh: &Mesh) -> Vec<Vec3> {
    let directions = (0..27).map(|index| {
        Vec3::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) - 1.0
    });
    let points = mesh
        .vertices
        .iter()
        .filter(|vertex| !vertex.is_leaf())
        .map(|vertex| Vec3::from(vertex.position));
    directions
        .filter_map(|towards| {
            points.clone().max_by(|a, b| a.dot(towards).total_cmp(&b.dot(towards)))
        })
        .collect()
}

impl Shape {
    pub(super) fn of(levels: &[Mesh], collider: Option<Collider>, lies_flat: bool) -> Self {
        let mut shape = Self { radius: 0.01, heights: [0.0, 0.01], ..Self::default() };
        for at in
            levels.iter().flat_map(|mesh| &mesh.vertices).map(|vertex| Vec3::from(vertex.position))
        {
            shape.radius = shape.radius.max(at.xz().length());
            shape.heights = [shape.heights[0].min(at.y), shape.heights[1].max(at.y)];
        }
        let top = shape.heights[1];
        let [lower, upper] =
            [(0.07 * top).min(1.0), (0.2 * top).min(3.0)].map(|height| girth(&levels[0], height));
        shape.foot =
            if lies_flat { 0.8 * shape.radius } else { lower.map_or(0.0, |(_, radius)| radius) };
        let usual = match lies_flat {
            true if top >= LEAST_BOULDER => Collider::Hull,
            false if top >= LEAST_TREE => Collider::Trunk,
            _ => Collider::None,
        };
        let ring = |(middle, radius): (Vec2, f32), height: f32| {
            (0..8).map(move |corner| {
                let (sin, cos) = libm::sincosf(corner as f32 * std::f32::consts::FRAC_PI_4);
                Vec3::new(middle.x + radius * cos, height, middle.y + radius * sin)
            })
        };
        shape.solid = match collider.unwrap_or(usual) {
            Collider::None => None,
            Collider::Hull => {
                Some(extremes(&levels[0])).filter(|points| !points.is_empty()).map(Solid::Hull)
            }
            Collider::Trunk => lower.map(|lower| {
                let middle =
                    upper.map_or(lower.0, |(middle, _)| lower.0 + 2.0 * (middle - lower.0));
                Solid::Hull(
                    ring(lower, -0.1 * top.min(5.0))
                        .chain(ring((middle, 0.8 * lower.1), (0.4 * top).min(6.0)))
                        .collect(),
                )
            }),
        };
        shape
    }
}
