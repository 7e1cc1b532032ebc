//! Questions about routes and the mesh, for what is no agent: a map, a plan or a debug view.

use bevy::math::DVec2;
use bevy::prelude::*;
use wold_navigation::{MeshPolygon, Route, RouteError};

use crate::Spot;

/// Asks for a route that is exact all the way. Its entity gets a [`FoundRoute`], and another whenever this or the route changes.
///
/// It is about the world that its entity is `InWorld`, or else the oldest.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct RouteQuery {
    /// The name of one of the agents in `world.toml`. With `None`, it is the first.
    pub kind: Option<String>,
    /// Where the route starts.
    pub from: Spot,
    /// Where it ends.
    pub to: Spot,
}

/// The latest answer to a [`RouteQuery`].
#[derive(Component, Clone, Debug)]
pub struct FoundRoute(pub Result<Route, RouteError>);

/// Asks for the navigation mesh around a place. Its entity gets a [`FoundMesh`], and another whenever this or the world changes.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct MeshQuery {
    /// The name of one of the agents in `world.toml`. With `None`, it is the first.
    pub kind: Option<String>,
    /// The x and z of the middle, in world metres.
    pub centre: DVec2,
    /// It has the tiles within this many metres of that along x and z, up to 256.
    pub reach: f64,
}

/// The latest answer to a [`MeshQuery`].
#[derive(Component, Clone, Debug)]
pub struct FoundMesh(pub Result<Vec<MeshPolygon>, RouteError>);
