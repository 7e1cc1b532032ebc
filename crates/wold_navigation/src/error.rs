//! Why a route was not found.

use glam::DVec3;

use crate::legs::MAX_TILES_IN_SEARCH;
use crate::navigator::MAX_SNAP_DISTANCE;

/// Why a [`Navigator`](crate::Navigator) has found no route.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum RouteError {
    /// The start or the goal is in deep water, on a cliff, inside something, or outside the world.
    #[error("there is no way: there is nowhere to stand within {MAX_SNAP_DISTANCE} m of {:.1},{:.1}", .0.x, .0.z)]
    NoFloor(DVec3),
    /// Nothing leads from the start to the goal.
    #[error("there is no way between those places")]
    NoWay,
    /// The search stopped at its limit. There may be a way, by a long detour around objects.
    #[error(
        "no way was found, after a search of {MAX_TILES_IN_SEARCH} tiles for one around what blocks it"
    )]
    DetourTooLong,
    /// The search of the coarse graph stopped at its limit.
    #[error("no way was found before the search reached its limit; ask for a part of the journey")]
    JourneyTooLong,
    /// The world has no agent with this index or name.
    #[error("the world has no agent `{0}`")]
    NoSuchAgent(String),
    /// One of the world's files cannot be read.
    #[error(transparent)]
    World(#[from] wold_core::Error),
}
