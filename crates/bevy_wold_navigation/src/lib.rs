//! Routes through a world, and agents that walk them.
//!
//! ```no_run
//! use bevy::math::DVec2;
//! use bevy::prelude::*;
//! use bevy_wold_navigation::{NavAgent, Spot};
//!
//! fn send_to_market(mut commands: Commands) {
//!     let market = Spot::Ground(DVec2::new(4500.0, 6240.0));
//!     commands.spawn((NavAgent::going_to(market), Transform::from_xyz(2840.0, 0.0, 6440.0)));
//! }
//! ```
//!
//! A worker reads the world's files for itself, so an agent needs no `Viewer` near it, and what it
//! walks on never depends on what is loaded for drawing. Until something asks for a route, nothing is read.

mod agent;
mod changes;
mod files;
mod queries;
mod questions;
mod stream;
mod walking;
mod worker;

use bevy::prelude::*;
use bevy_wold_terrain::TerrainSystems;
use bevy_wold_world::{ContentStreamAppExt, WoldSystems};
pub use wold_navigation::{AgentKind, MeshPolygon, Route, RouteError, RouteLink, TILE_SIZE};

pub use crate::agent::{AgentState, AgentStatus, NavAgent, NavObstacle, Spot};
pub use crate::queries::{FoundMesh, FoundRoute, MeshQuery, RouteQuery};

/// Finds routes for [`NavAgent`]s and [`RouteQuery`]s off the main thread, and moves the agents.
#[derive(Clone, Copy, Debug, Default)]
pub struct NavigationPlugin;

/// Has navigation work in short steps with no thread of its own, as it always does in a browser. Insert it before anything asks for a route.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct NavigationInSteps;

/// Steers and moves each [`NavAgent`], in `Update`. A game that moves them itself does so after this.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NavigationSystems;

/// Passes changes and questions to the worker, once this frame's changes are known.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct AskWorker;

impl Plugin for NavigationPlugin {
    fn build(&self, app: &mut App) {
        app.add_content_stream::<stream::StreamedNavigation>(PostUpdate, AskWorker)
            .configure_sets(
                PostUpdate,
                AskWorker.in_set(WoldSystems::Stream).after(TerrainSystems::Follow),
            )
            .add_systems(Update, walking::walk.in_set(NavigationSystems));
    }
}
