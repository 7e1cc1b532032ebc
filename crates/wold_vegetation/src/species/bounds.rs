//! A variant's bounds, and its collider.

use std::f32::consts::FRAC_PI_4;

use glam::{Vec2, Vec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_mesh::Solid;

use super::SpeciesMesh;

/// A plant lower than this many metres can be walked through, unless its layer says otherwise.
const MIN_TREE_HEIGHT: f32 = 3.0;
/// A rock lower than this many metres can be walked through, unless its layer says otherwise.
const MIN_BOULDER_HEIGHT: f32 = 0.35;

/// Which collider an instance gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ColliderKind {
    /// No collider: it can be walked through.
    None,
    /// A prism round the lower trunk.
    Trunk,
    /// The convex hull of all but the leaves.
    Hull,
}

/// The size and collider of one variant of a species, in metres from its foot.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct VariantBounds {
    /// The horizontal distance to its farthest vertex.
    pub radius: f32,
    /// The y of its lowest and highest point.
    pub heights: [f32; 2],
    /// The radius of what stands on the ground.
    pub foot_radius: f32,
    /// Its collider, if it has one.
    pub solid: Option<Solid>,
}

impl VariantBounds {
    /// Measures a variant's levels of detail. With no `collider` given, its height decides which it gets.
    pub(super) fn measure(
        levels: &[SpeciesMesh],
        collider: Option<ColliderKind>,
        lies_flat: bool,
    ) -> Self {
        let mut radius = 0.01_f32;
        let mut bottom = 0.0_f32;
        let mut top = 0.01_f32;
        for vertex in levels.iter().flat_map(|mesh| &mesh.vertices) {
            let position = Vec3::from(vertex.position);
            radius = radius.max(position.xz().length());
            bottom = bottom.min(position.y);
            top = top.max(position.y);
        }

        let finest = &levels[0];
        let trunk = trunk_section(finest, (0.07 * top).min(1.0));
        let foot = if lies_flat { 0.8 * radius } else { trunk.map_or(0.0, |trunk| trunk.radius) };
        let solid = match collider.unwrap_or(default_collider(top, lies_flat)) {
            ColliderKind::None => None,
            ColliderKind::Hull => hull_collider(finest),
            ColliderKind::Trunk => trunk.map(|trunk| trunk_collider(finest, trunk, top)),
        };
        Self { radius, heights: [bottom, top], foot_radius: foot, solid }
    }
}

/// The collider of a variant that is `height` metres tall, where its layer does not choose one.
fn default_collider(height: f32, lies_flat: bool) -> ColliderKind {
    if lies_flat && height >= MIN_BOULDER_HEIGHT {
        ColliderKind::Hull
    } else if !lies_flat && height >= MIN_TREE_HEIGHT {
        ColliderKind::Trunk
    } else {
        ColliderKind::None
    }
}

/// A horizontal circle.
#[derive(Clone, Copy)]
struct Circle {
    centre: Vec2,
    radius: f32,
}

impl Circle {
    /// Eight points round the circle, at a height.
    fn octagon(self, height: f32) -> impl Iterator<Item = Vec3> {
        (0..8).map(move |corner| {
            let (sin, cos) = libm::sincosf(corner as f32 * FRAC_PI_4);
            Vec3::new(self.centre.x + self.radius * cos, height, self.centre.y + self.radius * sin)
        })
    }
}

/// The x and z at which each edge of a mesh's wood crosses a height.
fn wood_crossings(mesh: &SpeciesMesh, height: f32) -> Vec<Vec2> {
    let mut crossings = Vec::new();
    let (triangles, _) = mesh.indices.as_chunks::<3>();
    for &[a, b, c] in triangles {
        for edge in [[a, b], [b, c], [c, a]] {
            let [start, end] = edge.map(|index| &mesh.vertices[index as usize]);
            let from = Vec3::from(start.position);
            let to = Vec3::from(end.position);
            if !start.is_leaf() && (from.y < height) != (to.y < height) {
                crossings.push(from.lerp(to, (height - from.y) / (to.y - from.y)).xz());
            }
        }
    }
    crossings
}

/// The circle round the trunk at a height, or round several stems that are close. It is `None` if there is no wood there.
fn trunk_section(mesh: &SpeciesMesh, height: f32) -> Option<Circle> {
    let crossings = wood_crossings(mesh, height);
    // Medians find the outliers, so that a low branch does not count.
    let rough_centre = Vec2::new(
        median(crossings.iter().map(|point| point.x))?,
        median(crossings.iter().map(|point| point.y))?,
    );
    let max_distance = 2.0 * median(crossings.iter().map(|point| point.distance(rough_centre)))?;

    let mut low = Vec2::MAX;
    let mut high = Vec2::MIN;
    for point in crossings {
        if point.distance(rough_centre) <= max_distance {
            low = low.min(point);
            high = high.max(point);
        }
    }
    Some(Circle {
        centre: low.midpoint(high),
        radius: ((high - low).element_sum() / 4.0).max(0.02),
    })
}

fn median(values: impl Iterator<Item = f32>) -> Option<f32> {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get(values.len() / 2).copied()
}

/// A tapering prism that starts underground round `base`, and follows the lean of a tree that is `top` metres tall.
fn trunk_collider(mesh: &SpeciesMesh, base: Circle, top: f32) -> Solid {
    // The lean is measured halfway up the prism, and doubled.
    let upper_centre = match trunk_section(mesh, (0.2 * top).min(3.0)) {
        Some(halfway) => base.centre + 2.0 * (halfway.centre - base.centre),
        None => base.centre,
    };
    let upper = Circle { centre: upper_centre, radius: 0.8 * base.radius };
    let corners = base.octagon(-0.1 * top.min(5.0)).chain(upper.octagon((0.4 * top).min(6.0)));
    Solid::Hull(corners.collect())
}

/// The hull of the vertices that lie farthest towards each point of a 3×3×3 lattice. It is `None` if all is leaves.
fn hull_collider(mesh: &SpeciesMesh) -> Option<Solid> {
    let solid_vertices = mesh.vertices.iter().filter(|vertex| !vertex.is_leaf());
    let positions = solid_vertices.map(|vertex| Vec3::from(vertex.position));
    let mut extremes = Vec::new();
    for index in 0..27 {
        let direction =
            Vec3::new((index % 3) as f32, (index / 3 % 3) as f32, (index / 9) as f32) - 1.0;
        extremes
            .push(positions.clone().max_by(|a, b| a.dot(direction).total_cmp(&b.dot(direction)))?);
    }
    Some(Solid::Hull(extremes))
}
