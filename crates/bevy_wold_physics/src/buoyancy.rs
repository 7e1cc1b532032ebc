//! Makes dynamic bodies float and drift.
//!
//! Each collider is taken as eight boxes that share its volume. Each box is pushed up by the weight
//! of the water that it displaces, and the body is dragged towards the water's velocity.

use avian3d::prelude::*;
use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use bevy_wold_water::{Water, WaterSettings};

use crate::AwaitsGround;

/// A body counts as at least this share of water's density. Avian's default density is a
/// thousandth of water's, and such a body would be shot into the sky.
const MIN_RELATIVE_DENSITY: f32 = 0.3;
/// A box counts as at least this many metres high, so that a thin plank does not chatter on the surface.
const MIN_BOX_HEIGHT: f32 = 0.05;
/// The share of its speed through the water that a floating body loses in a second, along x, y and z.
const DRAG: Vec3 = Vec3::new(1.5, 4.0, 1.5);
/// The share of its spin that a floating body loses in a second.
const SPIN_DRAG: f32 = 2.0;

/// A dynamic body that water leaves alone, such as a boat that a game floats by itself.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component, Default)]
#[type_path = "bevy_wold"]
pub struct IgnoresWater;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Floater {
    rigid_body: &'static RigidBody,
    mass: &'static ComputedMass,
    colliders: &'static RigidBodyColliders,
    forces: Forces,
}

type Afloat = (Without<IgnoresWater>, Without<AwaitsGround>, Without<RigidBodyDisabled>);
type Solid = (Without<Sensor>, Without<ColliderDisabled>);

/// The part of one box that is under water.
pub(crate) struct Displacement {
    /// Its middle.
    at: Vec3,
    cubic_metres: f32,
    /// The water's velocity there.
    flow: Vec3,
}

/// Adds the water's forces to each dynamic body that is in it.
pub(crate) fn float(
    mut bodies: Query<Floater, Afloat>,
    colliders: Query<(&Collider, &ColliderTransform), Solid>,
    water: Water,
    gravity: Res<Gravity>,
    settings: Res<WaterSettings>,
    mut displaced: Local<Vec<Displacement>>,
) {
    for mut body in &mut bodies {
        let position = body.forces.position().0;
        // Most bodies are on dry land, and cost one query.
        if !body.rigid_body.is_dynamic() || water.sample(position.xz()).is_none() {
            continue;
        }
        let rotation = body.forces.rotation().0;
        let mut volume = 0.0;
        displaced.clear();
        for (collider, within_body) in colliders.iter_many(body.colliders.iter()) {
            let pose = Isometry3d::new(
                position + rotation * within_body.translation,
                rotation * within_body.rotation.0,
            );
            volume += collider.mass(1.0);
            displaced.extend(displacements(collider, pose, &water));
        }
        let mass = body.mass.value();
        if displaced.is_empty() || volume <= 0.0 || mass <= 0.0 {
            continue;
        }

        // A body that can float is kept awake, or a slow river would leave it behind.
        let can_float = mass < settings.density * volume;
        let density = settings.density.min(mass / volume / MIN_RELATIVE_DENSITY);
        if can_float {
            push(&mut body.forces, &displaced, density * gravity.0, density / mass);
        } else {
            push(&mut body.forces.non_waking(), &displaced, density * gravity.0, density / mass);
        }
    }
}

/// The part of each of a collider's eight boxes that is under water.
fn displacements(
    collider: &Collider,
    pose: Isometry3d,
    water: &Water,
) -> impl Iterator<Item = Displacement> {
    let bounds = collider.aabb(Vec3::ZERO, Quat::IDENTITY);
    let box_size = bounds.size() / 2.0;
    let box_volume = collider.mass(1.0) / 8.0;
    let box_height = (pose.rotation.inverse() * Vec3::Y).abs().dot(box_size).max(MIN_BOX_HEIGHT);
    (0..8).filter_map(move |corner| {
        let signs = Vec3::select(
            BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0),
            Vec3::ONE,
            Vec3::NEG_ONE,
        );
        let middle = Vec3::from(pose.transform_point(bounds.center() + signs * box_size / 2.0));
        let here = water.sample(middle.xz())?;
        let share = (here.depth_of(middle.y)? / box_height + 0.5).min(1.0);
        (share > 0.0).then(|| Displacement {
            at: middle - Vec3::Y * box_height * (1.0 - share) / 2.0,
            cubic_metres: box_volume * share,
            flow: vec3(here.flow.x, 0.0, here.flow.y),
        })
    })
}

/// Applies buoyancy and drag. A cubic metre of water has some `weight`, and `mass_share` of the body's mass.
fn push(
    forces: &mut impl WriteRigidBodyForces,
    displaced: &[Displacement],
    weight: Vec3,
    mass_share: f32,
) {
    let mut drag = Vec3::ZERO;
    let mut share_of_mass = 0.0;
    for part in displaced {
        forces.apply_force_at_point(-weight * part.cubic_metres, part.at);
        drag += (part.flow - forces.linear_velocity()) * DRAG * part.cubic_metres * mass_share;
        share_of_mass += part.cubic_metres * mass_share;
    }
    forces.apply_linear_acceleration(drag);
    forces.apply_angular_acceleration(-forces.angular_velocity() * SPIN_DRAG * share_of_mass);
}
