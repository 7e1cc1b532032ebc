//! The heights of roads: over the ground, across spans, within a grade, and level with one another where they meet.

mod junctions;
mod profile;
#[cfg(test)]
mod tests;

pub use self::junctions::{Junction, Precedence, join};
pub use self::profile::RoadProfile;

/// About the most metres along one straight segment of a road.
pub(crate) const SEGMENT_LENGTH: f64 = 4.0;
