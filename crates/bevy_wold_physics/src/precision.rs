//! Keeps bodies moving at their true speeds far from the origin.
//!
//! A server's players may be 100 km apart, so that no origin is near them all. 50 km out, an `f32`
//! moves in steps of 4 mm, and a body that goes less than half of that in a step of physics would stand still.

use avian3d::dynamics::solver::solver_body::SolverBody;
use avian3d::prelude::*;
use bevy::ecs::entity::EntityHashMap;
use bevy::prelude::*;

/// Within this many metres of the origin, rounding loses a tenth of a millimetre at most, and is left alone.
const NEAR: f32 = 2048.0;

/// Adds to each far body's step what rounding took from its last one, as in Kahan's summation.
pub(crate) fn carry_rounding(
    mut bodies: Query<(Entity, &mut SolverBody, &Position, &Rotation, &ComputedCenterOfMass)>,
    mut remainders: Local<EntityHashMap<Vec3>>,
) {
    let earlier = std::mem::take(&mut *remainders);
    for (entity, mut body, position, rotation, centre) in &mut bodies {
        if position.abs().max_element() < NEAR {
            continue;
        }
        body.delta_position += earlier.get(&entity).copied().unwrap_or_default();
        // This is the step that Avian is about to add. The body turns about its centre of mass.
        let turned = (body.delta_rotation * *rotation).fast_renormalize();
        let step = body.delta_position + *rotation * centre.0 - turned * centre.0;
        let rounded_step = (position.0 + step) - position.0;
        remainders.insert(entity, step - rounded_step);
    }
}
