//! The path of the fixed flight.

use std::f64::consts::TAU;
use std::path::Path;

use anyhow::Result;
use bevy::math::{DVec2, DVec3};
use wold_baked::BakedWorld;
use wold_headless::Pose;

/// The metres that the path keeps above the highest ground nearby.
const CLEARANCE: f64 = 40.0;
/// The metres along the path between the waypoints at which its altitude is planned.
const WAYPOINT_SPACING: f64 = 25.0;
/// The altitude is raised, and then smoothed, over this many waypoints each way.
const FILTER_RADIUS: i64 = 4;
/// The metres that the camera looks down for each metre ahead.
const LOOK_DOWN_SLOPE: f64 = 0.15;

/// A circle round the middle of a world, a quarter of its width out, low over the ground.
pub struct Flight {
    center: DVec2,
    radius: f64,
    /// In metres a second.
    speed: f64,
    /// The height of each waypoint, from the start.
    altitudes: Vec<f64>,
}

impl Flight {
    /// Plans `seconds` of flight at `speed` metres a second, over the baked world in the folder `baked`.
    pub fn new(baked: &Path, speed: f64, seconds: f64) -> Result<Self> {
        let world = BakedWorld::open(baked)?.with_cached_tiles(16);
        let grid = world.manifest().grid;
        let size = DVec2::from(grid.size());
        let center = DVec2::from(grid.position(grid.samples.first)) + size / 2.0;
        let radius = size.min_element() / 4.0;
        let mut flight = Self { center, radius, speed, altitudes: Vec::new() };
        flight.altitudes = flight.plan_altitudes(&world, seconds);
        Ok(flight)
    }

    /// The camera after `seconds`, looking ahead and a little down.
    pub fn pose(&self, seconds: f64) -> Pose {
        let distance = (self.speed * seconds) % self.circumference();
        let position = self.position_at(distance);
        let heading = (position - self.center).perp().normalize();
        let from = DVec3::new(position.x, self.altitude_at(distance), position.y);
        Pose { from, to: from + DVec3::new(heading.x, -LOOK_DOWN_SLOPE, heading.y) }
    }

    /// The altitude of each waypoint that `seconds` of flight reach, within one lap.
    fn plan_altitudes(&self, world: &BakedWorld, seconds: f64) -> Vec<f64> {
        let distance = (self.speed * seconds).min(self.circumference());
        let waypoints = (distance / WAYPOINT_SPACING) as i64 + 2;
        // Each of the two filters needs its radius of extra samples at both ends.
        let margin = 2 * FILTER_RADIUS;
        let ground_heights: Vec<f64> = (-margin..waypoints + margin)
            .map(|waypoint| self.position_at(waypoint as f64 * WAYPOINT_SPACING))
            .map(|position| world.terrain().height(position).unwrap_or(0.0))
            .collect();

        // A running maximum and then a running mean of the same width give a smooth line that is
        // nowhere below the ground or the sea.
        let width = 2 * FILTER_RADIUS as usize + 1;
        let sea_level = world.manifest().sky.sea_level.map_or(f64::MIN, f64::from);
        let peaks: Vec<f64> = ground_heights
            .windows(width)
            .map(|heights| heights.iter().copied().fold(sea_level, f64::max))
            .collect();
        let means = peaks.windows(width).map(|peaks| peaks.iter().sum::<f64>() / width as f64);
        means.map(|height| height + CLEARANCE).collect()
    }

    fn circumference(&self) -> f64 {
        TAU * self.radius
    }

    /// The x and z after `distance` metres along the circle.
    fn position_at(&self, distance: f64) -> DVec2 {
        self.center + DVec2::from_angle(distance / self.radius) * self.radius
    }

    /// The altitude after `distance` metres, between those of the two nearest waypoints.
    fn altitude_at(&self, distance: f64) -> f64 {
        let waypoints = distance / WAYPOINT_SPACING;
        let last = self.altitudes.len() - 1;
        let before = self.altitudes[(waypoints as usize).min(last)];
        let after = self.altitudes[(waypoints as usize + 1).min(last)];
        before + (after - before) * waypoints.fract()
    }
}
