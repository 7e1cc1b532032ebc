//! The path of the fixed flight.

use anyhow::Result;
use bevy::math::{DVec2, DVec3};
use wold_baked::BakedWorld;

use super::Pose;

/// Metres above the highest ground nearby.
const CLEARANCE: f64 = 40.0;
/// Metres along the path between the heights that it follows.
const STRIDE: f64 = 25.0;
/// How many strides each way the path is raised and smoothed over.
const REACH: i64 = 4;

/// A circle round the middle of a world, a quarter of its width out, low over the ground.
pub struct Flight {
    centre: DVec2,
    radius: f64,
    speed: f64,
    altitudes: Vec<f64>,
}

impl Flight {
    /// Plans `seconds` of flight at `speed` metres a second.
    pub fn new(baked: &std::path::Path, speed: f64, seconds: f64) -> Result<Self> {
        let world = BakedWorld::open(baked)?.with_cached_tiles(16);
        let grid = world.manifest().grid;
        let size = DVec2::from(grid.size());
        let centre = DVec2::from(grid.position(grid.samples.first)) + size / 2.0;
        let mut flight =
            Self { centre, radius: size.min_element() / 4.0, speed, altitudes: Vec::new() };
        let strides =
            ((speed * seconds).min(std::f64::consts::TAU * flight.radius) / STRIDE) as i64 + 2;
        let ground: Vec<f64> = (-2 * REACH..strides + 2 * REACH)
            .map(|stride| {
                world.terrain().height(flight.place(stride as f64 * STRIDE)).unwrap_or(0.0)
            })
            .collect();
        let window = 2 * REACH as usize + 1;
        let sea = world.manifest().sky.sea_level.map_or(f64::MIN, f64::from);
        let tops: Vec<f64> = ground
            .windows(window)
            .map(|near| near.iter().fold(sea, |top, &height| top.max(height)))
            .collect();
        flight.altitudes = tops
            .windows(window)
            .map(|near| near.iter().sum::<f64>() / window as f64 + CLEARANCE)
            .collect();
        Ok(flight)
    }

    /// The camera after `seconds`, looking ahead and a little down.
    pub fn pose(&self, seconds: f64) -> Pose {
        let flown = (self.speed * seconds) % (std::f64::consts::TAU * self.radius);
        let strides = flown / STRIDE;
        let altitude = |index: usize| self.altitudes[index.min(self.altitudes.len() - 1)];
        let (before, after) = (altitude(strides as usize), altitude(strides as usize + 1));
        let here = self.place(flown);
        let heading = (here - self.centre).perp().normalize();
        let from = DVec3::new(here.x, before + (after - before) * strides.fract(), here.y);
        Pose { from, to: from + DVec3::new(heading.x, -0.15, heading.y) }
    }

    fn place(&self, flown: f64) -> DVec2 {
        self.centre + DVec2::from_angle(flown / self.radius) * self.radius
    }
}
