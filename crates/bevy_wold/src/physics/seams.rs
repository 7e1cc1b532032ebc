//! Keeps bodies from catching on the edges at which pieces of the ground meet.
//!
//! Parry hides the edges within a heightfield, but takes its border for a cliff's. A ball that
//! nears one gets a contact that leans against it, and hops. Here such a contact is turned to the
//! normal of the ground itself.

use avian3d::prelude::*;
use bevy::prelude::*;

use super::GroundCollider;

/// A contact within this many metres of a border is on it.
const BORDER: f32 = 0.01;

pub(super) fn smooth(
    mut contacts: ResMut<ContactGraph>,
    pieces: Query<(&Collider, &Position), With<GroundCollider>>,
) {
    for pair in contacts.iter_active_touching_mut() {
        let first = pieces.get(pair.collider1).map(|piece| (piece, 1.0));
        let Ok(((collider, position), sign)) =
            first.or_else(|_| pieces.get(pair.collider2).map(|piece| (piece, -1.0)))
        else {
            continue;
        };
        let Some(field) = collider.shape().as_heightfield() else { continue };
        let inner = field.scale().xz() / 2.0 - BORDER;
        for manifold in &mut pair.manifolds {
            let up = sign * manifold.normal;
            let mut touched = manifold
                .points
                .iter()
                .map(|contact| contact.point + up * contact.penetration / 2.0 - position.0);
            let Some(point) = touched
                .clone()
                .next()
                .filter(|_| touched.all(|point| point.xz().abs().cmpge(inner).any()))
            else {
                continue;
            };
            let inside = point.xz().clamp(-inner, inner);
            let (row, column) = field.closest_cell_at_point(vec3(inside.x, 0.0, inside.y));
            let across = (inside - vec2(field.x_at(column), field.z_at(row)))
                / vec2(field.cell_width(), field.cell_height());
            let (first, second) = field.triangles_at(row, column);
            let face = if across.element_sum() <= 1.0 { first } else { second }
                .and_then(|triangle| triangle.normal());
            // From beneath, in a cave, it is the ceiling's.
            if let Some(face) = face {
                manifold.normal = sign * face * face.dot(up).signum();
            }
        }
    }
}
