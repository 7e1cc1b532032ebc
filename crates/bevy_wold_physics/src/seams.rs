//! Keeps bodies from catching on the edges at which pieces of the ground meet.
//!
//! Parry hides the edges within a heightfield, but takes its border for a cliff's. A ball that
//! nears one gets a contact that leans against it, and hops. Such a contact is a ghost if the
//! ground carries on towards the body, since the next piece then has a nearer one.

use avian3d::prelude::*;
use bevy::prelude::*;

use crate::GroundCollider;
use bevy_wold_terrain::Ground;
use bevy_wold_world::WorldOrigin;

/// A contact within this many metres of a border is on it.
const BORDER: f32 = 0.005;
/// The metres over which the slope beyond a border is measured.
const PROBE: f32 = 0.05;
/// The sine of the angle by which a true contact may lean.
const LEAN: f32 = 0.005;
/// The solver keeps its own list of contacts, so a ghost is not removed, but put this far away.
const NOWHERE: f32 = -1000.0;

pub(crate) fn drop_ghosts(
    mut contacts: ResMut<ContactGraph>,
    pieces: Query<(&Collider, &Position), With<GroundCollider>>,
    ground: Ground,
    origin: Res<WorldOrigin>,
) {
    for pair in contacts.iter_active_touching_mut() {
        let first = pieces.get(pair.collider1).map(|piece| (piece, 1.0));
        let Ok(((collider, position), sign)) =
            first.or_else(|_| pieces.get(pair.collider2).map(|piece| (piece, -1.0)))
        else {
            continue;
        };
        let Some(half) = collider.shape().as_heightfield().map(|field| field.scale().xz() / 2.0)
        else {
            continue;
        };
        for manifold in &mut pair.manifolds {
            let to_body = sign * manifold.normal;
            for contact in &mut manifold.points {
                let point = contact.point + to_body * contact.penetration / 2.0;
                let offset = (point - position.0).xz();
                let is_ghost = |axis: usize| {
                    let outwards = Vec2::AXES[axis] * offset[axis].signum();
                    let height = |metres: f32| {
                        ground.height_f64(
                            origin.to_world(point).xz() + (outwards * metres).as_dvec2(),
                        )
                    };
                    height(BORDER).zip(height(BORDER + PROBE)).is_some_and(|(near, far)| {
                        vec3(outwards.x, (far - near) as f32 / PROBE, outwards.y)
                            .normalize()
                            .dot(to_body)
                            > LEAN
                    })
                };
                if (0..2).any(|axis| offset[axis].abs() >= half[axis] - BORDER && is_ghost(axis)) {
                    contact.penetration = NOWHERE;
                }
            }
        }
    }
}
