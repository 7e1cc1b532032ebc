//! Steers agents along their routes and around each other, and moves them.

use bevy::ecs::entity::EntityHashMap;
use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_wold_world::WorldOrigin;
use wold_navigation::{Neighbour, avoid_each_other};

use crate::{AgentState, AgentStatus, NavAgent, NavObstacle};

/// The radius of an agent that has not had a route yet.
const USUAL_RADIUS: f32 = 0.4;
/// An agent asks for the next part of its route this many seconds, or at least this many metres, before the end of the last.
const SECONDS_AHEAD: f64 = 3.0;
const METRES_AHEAD: f64 = 30.0;
/// One that the game moves by more than this many metres in a frame has been teleported.
const TELEPORT_METRES: f64 = 8.0;
/// Within this many metres of its destination, one that others hold up has arrived.
const CROWDED_ARRIVAL: f64 = 1.5;
/// How quickly an agent turns to face its way: the logarithm of what is left after a second.
const TURN_RATE: f32 = 8.0;
/// An obstacle that moves faster than this many metres a second has been teleported.
const MAX_OBSTACLE_SPEED: f32 = 50.0;

/// Steers each agent for one frame.
pub(crate) fn walk(
    mut agents: Query<(&NavAgent, &mut AgentStatus, &mut Transform)>,
    obstacles: Query<(Entity, &NavObstacle, &Transform), Without<NavAgent>>,
    origin: Res<WorldOrigin>,
    time: Res<Time>,
    mut obstacle_places: Local<EntityHashMap<DVec3>>,
) {
    let seconds = time.delta_secs();
    let mut crowd = Vec::new();
    let mut wanted_velocities = Vec::new();
    for (agent, mut status, transform) in &mut agents {
        notice_position(&mut status, transform.translation, *origin);
        status.follow_orders(agent);
        let wanted = velocity_along_route(agent, &mut status, seconds);
        let gives_way = status.state == AgentState::Walking;
        crowd.push(Neighbour {
            position: status.position,
            radius: status.radius.unwrap_or(USUAL_RADIUS),
            velocity: status.velocity.xz(),
            wanted: gives_way.then_some(wanted.xz()),
        });
        wanted_velocities.push(wanted);
    }
    if crowd.is_empty() {
        return;
    }

    let earlier_places = std::mem::take(&mut *obstacle_places);
    for (entity, obstacle, transform) in &obstacles {
        let position = origin.to_world(transform.translation);
        let moved = earlier_places
            .get(&entity)
            .map_or(Vec2::ZERO, |earlier| (position - earlier).xz().as_vec2());
        let velocity =
            Some(moved / seconds).filter(|velocity| velocity.length() < MAX_OBSTACLE_SPEED);
        crowd.push(Neighbour {
            position,
            radius: obstacle.radius,
            velocity: velocity.unwrap_or_default(),
            wanted: None,
        });
        obstacle_places.insert(entity, position);
    }

    let velocities = avoid_each_other(&crowd, seconds).into_iter().zip(wanted_velocities);
    for ((agent, mut status, mut transform), (avoiding, wanted)) in
        agents.iter_mut().zip(velocities)
    {
        status.velocity = choose_velocity(&mut status, wanted, avoiding, seconds);
        if agent.moves_transform && status.velocity != Vec3::ZERO {
            let step = (status.velocity * seconds).as_dvec3();
            status.position += step;
            transform.translation = origin.to_local(status.position);
            if let Ok(heading) = Dir3::new(status.velocity.with_y(0.0)) {
                let facing = Transform::default().looking_to(heading, Dir3::Y).rotation;
                transform.rotation.smooth_nudge(&facing, TURN_RATE, seconds);
            }
        }
    }
}

/// Takes an agent's position from its translation, if the game has changed that.
fn notice_position(status: &mut AgentStatus, translation: Vec3, origin: WorldOrigin) {
    if origin.to_local(status.position) == translation {
        return;
    }
    let position = origin.to_world(translation);
    if position.xz().distance(status.position.xz()) > TELEPORT_METRES {
        // It sets out afresh from there.
        *status = AgentStatus::default();
    }
    status.position = position;
}

/// The velocity at which an agent would go if it were alone. It notes how far it has come, and whether it needs more of its route.
fn velocity_along_route(agent: &NavAgent, status: &mut AgentStatus, seconds: f32) -> Vec3 {
    let AgentStatus { walker: Some(walker), position, state, needs_route, awaits_route, .. } =
        status
    else {
        return Vec3::ZERO;
    };
    if *state == AgentState::Arrived {
        return Vec3::ZERO;
    }
    // One that was spawned at any height starts on the floor.
    if agent.moves_transform
        && let Some(floor) = walker.floor_to_start_on(*position)
    {
        position.y = floor;
    }
    let next = walker.advance(*position);
    let is_last_part = walker.route().is_exact();
    let margin = (SECONDS_AHEAD * f64::from(agent.speed)).clamp(METRES_AHEAD, 2.0 * METRES_AHEAD);
    let is_running_out = !is_last_part && walker.exact_metres_left(*position) < margin;
    // After a long push aside, its route's tiles no longer cover it.
    let is_lost = next.is_some() && walker.link().is_none() && !walker.is_on_floor(*position);
    *needs_route |= (is_running_out || is_lost) && !*awaits_route;

    let Some(next) = next else {
        *state = if is_last_part && !*needs_route && !*awaits_route {
            AgentState::Arrived
        } else {
            AgentState::Planning
        };
        return Vec3::ZERO;
    };
    *state = walker.link().map_or(AgentState::Walking, AgentState::OnLink);
    ((next - *position).as_vec3() / seconds.max(1e-6)).clamp_length_max(agent.speed.max(0.0))
}

/// The velocity that avoids others if that keeps an agent on the floor, and else the one that it `wanted`.
fn choose_velocity(status: &mut AgentStatus, wanted: Vec3, avoiding: Vec2, seconds: f32) -> Vec3 {
    let Some(walker) = status.walker.as_ref().filter(|_| status.state == AgentState::Walking)
    else {
        return wanted;
    };
    if avoiding == wanted.xz() || seconds <= 0.0 {
        return wanted;
    }
    let is_held_up = avoiding.dot(wanted.xz()) < 0.3 * wanted.xz().length_squared();
    if is_held_up
        && walker.route().is_exact()
        && walker.exact_metres_left(status.position) < CROWDED_ARRIVAL
    {
        status.state = AgentState::Arrived;
        return Vec3::ZERO;
    }
    let level = Vec3::new(avoiding.x, 0.0, avoiding.y);
    let ahead = status.position + (level * seconds).as_dvec3();
    match walker.route().floor_height(ahead).filter(|_| walker.is_on_floor(ahead)) {
        Some(floor) => {
            // The mesh's floor is a little above the ground, so its rise is taken and not its height.
            let rise = floor - walker.route().floor_height(status.position).unwrap_or(floor);
            level.with_y(rise as f32 / seconds)
        }
        None => wanted,
    }
}
