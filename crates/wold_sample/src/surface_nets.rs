//! Meshes a signed distance field by surface nets (Gibson, 1998).

use std::collections::BTreeMap;

use glam::{IVec3, Vec3, Vec4, ivec3, vec2};

use crate::shape::Shape;

/// The closed surface on which `distance` is zero. It must lie well within `low` and `high`.
pub(crate) fn mesh([low, high]: [Vec3; 2], cell: f32, distance: impl Fn(Vec3) -> f32) -> Shape {
    let size = ((high - low) / cell).ceil().as_ivec3();
    let corners = || {
        (0..size.element_product())
            .map(|at| ivec3(at % size.x, at / size.x % size.y, at / size.x / size.y))
    };
    let place = |corner: IVec3| low + corner.as_vec3() * cell;
    // A corner that is far from the surface settles the next few in its row too.
    let mut known = 0.0_f32;
    let inside = Vec::from_iter(corners().map(|corner| {
        let is_settled = corner.x > 0 && known.abs() > 2.0 * cell;
        known = if is_settled { known - cell.copysign(known) } else { distance(place(corner)) };
        known < 0.0
    }));
    let is_inside = |at: IVec3| inside[((at.z * size.y + at.y) * size.x + at.x) as usize];
    let onto_surface = |at: Vec3| {
        let here = distance(at);
        let slopes = Vec3::AXES.map(|axis| distance(at + axis * 0.1 * cell) - here);
        at - Vec3::from(slopes).normalize_or_zero() * here
    };
    let (mut shape, mut vertices) = (Shape::default(), BTreeMap::new());
    let mut vertex_in = |shape: &mut Shape, corner: IVec3| {
        *vertices.entry(corner.to_array()).or_insert_with(|| {
            let at = onto_surface(onto_surface(place(corner) + 0.5 * cell));
            shape.vertex(at, vec2(at.x + at.z, -at.y), Vec3::ONE)
        })
    };
    for corner in corners().filter(|corner| (*corner + 1).cmplt(size).all()) {
        for axis in 0..3 {
            let [along, u, v] = [0, 1, 2].map(|next| IVec3::AXES[(axis + next) % 3]);
            if is_inside(corner) != is_inside(corner + along) {
                let (u, v) = if is_inside(corner) { (u, v) } else { (v, u) };
                let [a, b, c, d] =
                    [u + v, v, IVec3::ZERO, u].map(|back| vertex_in(&mut shape, corner - back));
                shape.triangles.extend([[a, b, c], [a, c, d]]);
            }
        }
    }
    let mut shape = relaxed(relaxed(shape));
    // The field's slope is smoother than the triangles', and refraction shows every ripple.
    let slope =
        |at: Vec3| Vec3::AXES.map(|axis| distance(at + axis * cell) - distance(at - axis * cell));
    shape.normals =
        shape.positions.iter().map(|&at| Vec3::from(slope(at)).normalize_or(Vec3::Y)).collect();
    shape
}

/// Moves each vertex to the middle of its triangles, which irons out creases finer than a cell.
fn relaxed(mut shape: Shape) -> Shape {
    let mut sums = vec![Vec4::ZERO; shape.positions.len()];
    for triangle in &shape.triangles {
        let corners: Vec4 =
            triangle.iter().map(|&at| shape.positions[at as usize].extend(1.0)).sum();
        triangle.iter().for_each(|&at| sums[at as usize] += corners);
    }
    shape.positions = sums.into_iter().map(|sum| sum.truncate() / sum.w).collect();
    shape
}
