//! Steers agents along their routes, and around each other.

use std::borrow::Cow;

use dodgy_2d::{Agent, AvoidanceOptions};
use glam::{DVec2, DVec3, IVec2, Vec2, Vec3Swizzles};
use wold_core::{ObjectId, Rect};
use wold_stream::QuickMap;

use crate::Route;

/// A point of a route counts as passed within this many metres, seen from above.
const PASSING_DISTANCE: f64 = 0.05;
/// An agent that others have pushed aside heads for a point up to this many metres ahead, if the floor is clear.
const LOOK_AHEAD: f64 = 3.0;
/// The floor is checked every this many metres for that.
const PROBE_SPACING: f64 = 0.25;
/// Agents avoid those within this many metres.
const NEIGHBOURHOOD: f64 = 6.0;
/// They ignore those that are this many metres above or below.
const STOREY: f64 = 2.0;
/// They avoid the collisions of the next this many seconds.
const TIME_HORIZON: f32 = 1.5;
/// Each heeds only this many of its nearest neighbours.
const MAX_NEIGHBOURS: usize = 10;
/// Agents near others lean this many radians to one side, so that two who meet head-on pass.
const SIDESTEP: f32 = 0.05;

/// An agent's progress along a [`Route`].
#[derive(Clone, Debug)]
pub struct Walker {
    route: Route,
    /// The index of the point that it is heading for.
    next: usize,
}

impl Walker {
    /// Starts at the route's first point.
    pub fn new(route: Route) -> Self {
        Self { route, next: 0 }
    }

    /// Joins a route at its point nearest to `position`, for an agent that walked on while the route was found.
    ///
    /// It starts at the first point if there is no clear floor between the agent and the nearest one.
    pub fn joining(route: Route, position: DVec3) -> Self {
        let mut walker = Self::new(route);
        let points = walker.route.exact_points();
        let before_links = walker.route.links().first().map_or(points.len(), |link| link.point + 1);
        let nearest_on =
            |index: usize| nearest_on_segment(points[index - 1], points[index], position);
        let distance_to = |index: &usize| nearest_on(*index).distance(position);
        let nearest = (1..before_links).min_by(|a, b| distance_to(a).total_cmp(&distance_to(b)));
        if let Some(index) = nearest
            && walker.is_on_floor(position)
            && walker.is_floor_clear(position, nearest_on(index), f64::INFINITY)
            && walker.is_floor_clear(position, points[index], 2.0 * LOOK_AHEAD)
        {
            walker.next = index;
        }
        walker
    }

    /// The route that it follows.
    pub fn route(&self) -> &Route {
        &self.route
    }

    /// Whether it has come to the end of the route's exact part.
    pub fn is_at_end(&self) -> bool {
        self.next >= self.route.exact_points().len()
    }

    /// The object whose link the agent is on.
    pub fn link(&self) -> Option<ObjectId> {
        let mut links = self.route.links().iter();
        links.find(|link| link.point + 1 == self.next).map(|link| link.object)
    }

    /// The metres from `position` to the end of the route's exact part.
    pub fn exact_metres_left(&self, position: DVec3) -> f64 {
        let ahead = self.route.exact_points().get(self.next..).unwrap_or_default();
        let onwards: f64 = ahead.array_windows().map(|[a, b]| a.distance(*b)).sum();
        ahead.first().map_or(0.0, |next| next.distance(position) + onwards)
    }

    /// The height of the route's first point, if the agent has not set out yet and is far above or below that.
    pub fn floor_to_start_on(&self, position: DVec3) -> Option<f64> {
        let start = self.route.points().first().filter(|_| self.next == 0)?;
        ((start.y - position.y).abs() > STOREY / 2.0).then_some(start.y)
    }

    /// Notes that the agent is at `position`, and returns the point to head for, unless it is at the end.
    pub fn advance(&mut self, position: DVec3) -> Option<DVec3> {
        while let Some(&point) = self.route.exact_points().get(self.next) {
            let is_on_link = self.link().is_some();
            let distance = if is_on_link {
                point.distance(position)
            } else {
                point.xz().distance(position.xz())
            };
            if distance > PASSING_DISTANCE && (is_on_link || !self.can_skip_next(position)) {
                return Some(point);
            }
            self.next += 1;
        }
        None
    }

    /// Whether the agent can go straight to the point after the next one, or at least the first part of the way.
    fn can_skip_next(&self, position: DVec3) -> bool {
        let points = self.route.exact_points();
        let starts_link = self.route.links().iter().any(|link| link.point == self.next);
        let Some(&after) = points.get(self.next + 1).filter(|_| !starts_link) else { return false };
        if points[self.next].distance(position) > LOOK_AHEAD {
            return false;
        }
        self.is_floor_clear(position, after, 2.0 * LOOK_AHEAD)
    }

    /// Whether there is floor along the straight line between two points, for at most its first `metres`.
    fn is_floor_clear(&self, from: DVec3, to: DVec3, metres: f64) -> bool {
        let (direction, distance) = (to - from).normalize_and_length();
        let probes = (distance.min(metres) / PROBE_SPACING) as u32;
        (1..=probes)
            .all(|probe| self.is_on_floor(from + direction * (f64::from(probe) * PROBE_SPACING)))
    }

    /// Whether the agent can stand at a position beside its route.
    pub fn is_on_floor(&self, position: DVec3) -> bool {
        self.route
            .floor_height(position)
            .is_some_and(|floor| (floor - position.y).abs() < STOREY / 2.0)
    }
}

fn nearest_on_segment(start: DVec3, end: DVec3, position: DVec3) -> DVec3 {
    let (direction, length) = (end - start).normalize_and_length();
    start + direction * (position - start).dot(direction).clamp(0.0, length)
}

/// An agent, or anything else that agents keep clear of, for [`avoid_each_other`].
#[derive(Clone, Copy, Debug)]
pub struct Neighbour {
    /// Where its feet are, in world metres.
    pub position: DVec3,
    /// Its radius in metres.
    pub radius: f32,
    /// The x and z of its velocity now.
    pub velocity: Vec2,
    /// The velocity that it would like. With `None` it does not give way.
    pub wanted: Option<Vec2>,
}

/// For each of a crowd, the velocity nearest to the one that it wants that runs into no other, by van den Berg's ORCA.
///
/// `seconds` is the length of a frame. Walls are left to [`Walker::is_on_floor`].
pub fn avoid_each_other(crowd: &[Neighbour], seconds: f32) -> Vec<Vec2> {
    let cell_of = |place: DVec2| (place / NEIGHBOURHOOD).floor().as_ivec2();
    let mut cells: QuickMap<IVec2, Vec<usize>> = QuickMap::default();
    for (index, member) in crowd.iter().enumerate() {
        cells.entry(cell_of(member.position.xz())).or_default().push(index);
    }

    let velocity_of = |(index, member): (usize, &Neighbour)| {
        let Some(wanted) = member.wanted else { return member.velocity };
        let around = Rect::sized(cell_of(member.position.xz()).into(), 1, 1).grown(1).points();
        let others = around.filter_map(|cell| cells.get(&cell.into())).flatten();
        let mut others: Vec<&Neighbour> =
            others.filter(|&&other| other != index).map(|&other| &crowd[other]).collect();
        others.retain(|other| (other.position.y - member.position.y).abs() < STOREY);
        let distance = |other: &Neighbour| other.position.distance_squared(member.position);
        others.sort_by(|a, b| distance(a).total_cmp(&distance(b)));
        others.truncate(MAX_NEIGHBOURS);
        avoid(member, wanted, &others, seconds)
    };
    crowd.iter().enumerate().map(velocity_of).collect()
}

fn avoid(member: &Neighbour, wanted: Vec2, others: &[&Neighbour], seconds: f32) -> Vec2 {
    if others.is_empty() || seconds <= 0.0 {
        return wanted;
    }
    // Positions count from the member's own, which keeps them exact far from the world's origin.
    let to_agent = |other: &Neighbour| Agent {
        position: (other.position - member.position).xz().as_vec2().to_array().into(),
        velocity: other.velocity.to_array().into(),
        radius: other.radius,
        avoidance_responsibility: if other.wanted.is_some() { 1.0 } else { 0.0 },
    };
    let neighbours: Vec<Cow<Agent>> =
        others.iter().map(|other| Cow::Owned(to_agent(other))).collect();
    let options = AvoidanceOptions {
        obstacle_margin: 0.0,
        time_horizon: TIME_HORIZON,
        obstacle_time_horizon: TIME_HORIZON,
    };
    let leaning = Vec2::from_angle(SIDESTEP).rotate(wanted).to_array().into();
    let velocity = to_agent(member).compute_avoiding_velocity(
        &neighbours,
        &[],
        leaning,
        wanted.length(),
        seconds,
        &options,
    );
    velocity.to_array().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_who_meet_head_on_pass_each_other_without_touching() {
        let far = DVec3::new(200_000.0, 0.0, 0.0);
        let goals = [far + DVec3::X * 5.0, far - DVec3::X * 5.0];
        let mut crowd = [goals[1], goals[0]].map(|position| Neighbour {
            position,
            radius: 0.4,
            velocity: Vec2::ZERO,
            wanted: None,
        });
        for _ in 0..400 {
            for (member, goal) in crowd.iter_mut().zip(goals) {
                member.wanted = Some((goal - member.position).xz().as_vec2().clamp_length_max(1.4));
            }
            let velocities = avoid_each_other(&crowd, 1.0 / 30.0);
            for (member, velocity) in crowd.iter_mut().zip(velocities) {
                member.velocity = velocity;
                member.position += DVec3::new(velocity.x.into(), 0.0, velocity.y.into()) / 30.0;
            }
            assert!(crowd[0].position.distance(crowd[1].position) > 0.79);
        }
        assert!(crowd[0].position.distance(goals[0]) < 0.1, "{crowd:?}");
    }
}
