//! What agents and queries ask of a navigator, and its replies.

use bevy::math::DVec3;
use wold_baked::Area;
use wold_navigation::{MeshPolygon, Navigator, Route, RouteError};

use crate::{MeshQuery, Spot};

/// The most metres that a [`MeshQuery`] reaches.
const MAX_MESH_REACH: f64 = 256.0;

/// What one entity wants to know.
pub(crate) enum Question {
    /// A route that is exact for at least its first `metres`.
    Route {
        kind: Option<String>,
        from: Spot,
        to: Spot,
        metres: f64,
    },
    Mesh(MeshQuery),
}

/// The answer to a [`Question`].
pub(crate) enum Reply {
    /// With it, the radius of the agent's kind.
    Route(Result<Route, RouteError>, Option<f32>),
    Mesh(Result<Vec<MeshPolygon>, RouteError>),
    /// The batch ran out of time first.
    Postponed,
}

impl Question {
    pub(crate) fn answer(&self, navigator: &mut Navigator) -> Reply {
        match self {
            Self::Route { kind, from, to, metres } => {
                let agent = agent_index(navigator, kind.as_deref());
                let radius = agent.as_ref().ok().map(|&index| navigator.agents()[index].radius);
                let from = position_of(navigator, *from);
                let to = position_of(navigator, *to);
                let route = agent.and_then(|agent| navigator.start_route(agent, from, to, *metres));
                Reply::Route(route, radius)
            }
            Self::Mesh(MeshQuery { kind, centre, reach }) => {
                let area = Area::around(*centre, reach.min(MAX_MESH_REACH));
                let agent = agent_index(navigator, kind.as_deref());
                Reply::Mesh(agent.and_then(|agent| navigator.polygons(agent, area)))
            }
        }
    }
}

fn agent_index(navigator: &Navigator, kind: Option<&str>) -> Result<usize, RouteError> {
    kind.map_or(Ok(0), |name| navigator.agent(name))
}

fn position_of(navigator: &Navigator, spot: Spot) -> DVec3 {
    match spot {
        Spot::Ground(place) => navigator.on_ground(place),
        Spot::Floor(position) => position,
    }
}
