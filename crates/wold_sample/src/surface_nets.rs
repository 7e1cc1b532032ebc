//! Meshes a signed distance field by surface nets (Gibson, 1998).
//!
//! Each cell of a lattice that the surface passes through gets one vertex, and each edge of the
//! lattice that it crosses gets a quad, which joins the four cells round that edge.

use std::collections::BTreeMap;

use glam::{IVec3, Vec3, Vec4, ivec3, vec2};

use crate::shape::Shape;

/// A signed distance field, and the lattice that it is sampled on.
struct Lattice<F> {
    distance: F,
    origin: Vec3,
    /// Metres between neighbouring corners.
    cell: f32,
    /// The corners along each axis.
    size: IVec3,
}

/// The closed surface on which `distance` is zero, with vertices about `cell` metres apart.
///
/// It must lie well within `low` and `high`.
pub(crate) fn mesh([low, high]: [Vec3; 2], cell: f32, distance: impl Fn(Vec3) -> f32) -> Shape {
    let size = ((high - low) / cell).ceil().as_ivec3();
    let lattice = Lattice { distance, origin: low, cell, size };
    let mut shape = lattice.surface();
    relax(&mut shape);
    relax(&mut shape);
    // The field's gradient is smoother than the triangles' normals, and refraction shows every ripple.
    shape.normals = shape.positions.iter().map(|&position| lattice.normal(position)).collect();
    shape
}

impl<F: Fn(Vec3) -> f32> Lattice<F> {
    /// Every corner, with x changing fastest.
    fn corners(&self) -> impl Iterator<Item = IVec3> {
        let size = self.size;
        (0..size.element_product())
            .map(move |at| ivec3(at % size.x, at / size.x % size.y, at / size.x / size.y))
    }

    fn position(&self, corner: IVec3) -> Vec3 {
        self.origin + corner.as_vec3() * self.cell
    }

    /// For each corner, whether it is inside the surface.
    fn classify_corners(&self) -> Vec<bool> {
        let mut inside = Vec::new();
        let mut distance = 0.0_f32;
        for corner in self.corners() {
            // A corner that is far from the surface settles the next few in its row too.
            if corner.x > 0 && distance.abs() > 2.0 * self.cell {
                distance -= self.cell.copysign(distance);
            } else {
                distance = (self.distance)(self.position(corner));
            }
            inside.push(distance < 0.0);
        }
        inside
    }

    /// A quad for each edge that the surface crosses. It has no normals yet.
    fn surface(&self) -> Shape {
        let size = self.size;
        let inside = self.classify_corners();
        let is_inside = |at: IVec3| inside[((at.z * size.y + at.y) * size.x + at.x) as usize];

        let mut shape = Shape::default();
        let mut cell_vertices = BTreeMap::new();
        for corner in self.corners().filter(|corner| (*corner + 1).cmplt(size).all()) {
            for axis in 0..3 {
                let [along, mut u, mut v] = [0, 1, 2].map(|next| IVec3::AXES[(axis + next) % 3]);
                if is_inside(corner) == is_inside(corner + along) {
                    continue;
                }
                // Wind the quad so that it faces out.
                if !is_inside(corner) {
                    std::mem::swap(&mut u, &mut v);
                }
                let [a, b, c, d] = [corner - u - v, corner - v, corner, corner - u].map(|cell| {
                    *cell_vertices
                        .entry(cell.to_array())
                        .or_insert_with(|| self.add_vertex(&mut shape, cell))
                });
                shape.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
        shape
    }

    /// Adds the vertex of the cell whose least corner is given: the cell's middle, moved onto the surface.
    fn add_vertex(&self, shape: &mut Shape, corner: IVec3) -> u32 {
        let middle = self.position(corner) + 0.5 * self.cell;
        let at = self.step_to_surface(self.step_to_surface(middle));
        shape.add_vertex(at, vec2(at.x + at.z, -at.y), Vec3::ONE)
    }

    /// One step of Newton's method towards the surface.
    fn step_to_surface(&self, point: Vec3) -> Vec3 {
        let here = (self.distance)(point);
        let gradient =
            Vec3::AXES.map(|axis| (self.distance)(point + axis * 0.1 * self.cell) - here);
        point - Vec3::from(gradient).normalize_or_zero() * here
    }

    /// The direction of the field's gradient, by central differences.
    fn normal(&self, point: Vec3) -> Vec3 {
        let difference = |axis: Vec3| {
            (self.distance)(point + axis * self.cell) - (self.distance)(point - axis * self.cell)
        };
        Vec3::from(Vec3::AXES.map(difference)).normalize_or(Vec3::Y)
    }
}

/// Moves each vertex to the middle of its triangles, which irons out creases finer than a cell.
fn relax(shape: &mut Shape) {
    // Each sum has its count as w.
    let mut sums = vec![Vec4::ZERO; shape.positions.len()];
    for triangle in &shape.triangles {
        let corners: Vec4 =
            triangle.iter().map(|&index| shape.positions[index as usize].extend(1.0)).sum();
        for &index in triangle {
            sums[index as usize] += corners;
        }
    }
    shape.positions = sums.into_iter().map(|sum| sum.truncate() / sum.w).collect();
}
