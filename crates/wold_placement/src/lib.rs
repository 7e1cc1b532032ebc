//! Works out where paths and areas put their fences, lamps, crops and props.
//!
//! | To | Use |
//! |---|---|
//! | put things along a curve, at a spacing or end to end | [`along`] |
//! | fill a polygon, in rows or at random | [`Fill::items`] |
//! | fit a bridge to a road's span | [`bridge`] |
//!
//! A rule names what it places by the index of a *prototype* in a list of the caller's, and asks a
//! [`Site`] about those and about the ground. Results are the same on every platform. Each item's
//! id follows from its own stretch of a curve or cell of a grid, so an edit changes only the items near it.

mod fill;
mod item;
mod pieces;
mod row;
mod spaced;
#[cfg(test)]
mod tests;

use glam::{DVec2, Vec3};

pub use self::fill::{Choice, Fill, Filters, Pattern};
pub use self::item::{Item, Style};
pub use self::pieces::bridge;
pub use self::row::{Arrangement, Gate, Row, Side, along};

/// The most items that one path or area may try to place.
pub const MAX_ITEMS: usize = 1_000_000;

/// What the rules need to know of a world.
pub trait Site {
    /// The ground's height at an x and z.
    fn height(&self, position: DVec2) -> f64;

    /// The least and the greatest corner of the box around a prototype, unless it has no model.
    fn bounds(&self, prototype: usize) -> Option<[Vec3; 2]>;

    /// The metres from an x and z to the edge of the nearest road, or `limit` if that is less.
    fn road_distance(&self, position: DVec2, limit: f32) -> f32;

    /// The metres from an x and z to the footprint of the nearest object, or `limit` if that is less.
    fn object_distance(&self, position: DVec2, limit: f32) -> f32;
}

/// Why a path places nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlacementError {
    /// The prototype with this index has no model, or one with no length, so it cannot go end to end.
    NoLength(usize),
    /// There would be more than [`MAX_ITEMS`].
    TooMany,
}
