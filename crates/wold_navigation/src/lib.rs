//! Routes through a Wold world, with no engine.
//!
//! ```no_run
//! use wold_baked::{BakedWorld, glam::DVec2};
//! use wold_navigation::Navigator;
//!
//! let mut navigator = Navigator::new(BakedWorld::open("island/baked")?)?;
//! let from = navigator.on_ground(DVec2::new(4000.0, 3500.0));
//! let to = navigator.on_ground(DVec2::new(2500.0, 5200.0));
//! let route = navigator.route(0, from, to)?;
//! println!("{:.0} m", route.length());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! There are two levels:
//!
//! - A **coarse graph** has a node for each connected patch of ground in a 32 m square. It knows of
//!   slopes, water, roads and marks, and takes every object for something that can be walked over.
//! - **Tiles** of a navigation mesh are built by Recast from the exact ground, colliders and trunks,
//!   when a search first needs them.
//!
//! A [`Navigator`] follows the graph's route across the tiles, one leg at a time. Where a wall is in the
//! way, a leg's search widens until it finds a way round. A [`Walker`] then steers along the result.

mod cache;
mod error;
mod funnel;
mod graph;
mod legs;
mod marks;
mod mesh_search;
mod navigator;
mod roads;
mod route;
mod search;
mod shortcuts;
mod steering;
mod tile;

pub use error::RouteError;
pub use graph::{GraphChunk, GraphIndex};
pub use navigator::{Disturbance, Navigator};
pub use route::{Route, RouteLink};
pub use steering::{Neighbour, Walker, avoid_each_other};
pub use tile::{MeshPolygon, TILE_SIZE};
pub use wold_core::{AgentKind, NavigationMark};
