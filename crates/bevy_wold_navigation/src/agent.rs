//! The components of a character that finds its own way.

use std::time::Duration;

use bevy::math::{DVec2, DVec3};
use bevy::prelude::*;
use wold_core::ObjectId;
use wold_navigation::{Route, RouteError, Walker};

/// A place to go from or to, in world metres.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spot {
    /// An x and z, on the floor that is nearest to the ground there.
    Ground(DVec2),
    /// On the floor that is nearest to this point, which may be upstairs or in a cave.
    Floor(DVec3),
}

/// A character that walks to its destination, around other agents and whatever is built in its way.
///
/// Its `Transform` is that of its feet, and it has no parent. It walks in the world that it is `InWorld`,
/// or else in the oldest. [`AgentStatus`] says how it is getting on.
#[derive(Component, Clone, Debug, PartialEq)]
#[require(Transform, AgentStatus)]
pub struct NavAgent {
    /// The name of one of the agents in `world.toml`. With `None`, it is the first.
    pub kind: Option<String>,
    /// Where it is going, if anywhere.
    pub destination: Option<Spot>,
    /// Metres a second.
    pub speed: f32,
    /// Whether Wold moves and turns it. If not, the game's controller moves it by [`AgentStatus::velocity`].
    pub moves_transform: bool,
}

impl Default for NavAgent {
    fn default() -> Self {
        Self { kind: None, destination: None, speed: 1.4, moves_transform: true }
    }
}

impl NavAgent {
    /// The world's first kind of agent, on its way somewhere at a walk.
    pub fn going_to(destination: Spot) -> Self {
        Self { destination: Some(destination), ..default() }
    }
}

/// Something that moves and that agents step around, such as a player. What stands still belongs in the world as an object.
#[derive(Component, Clone, Copy, Debug, PartialEq)]
#[require(Transform)]
pub struct NavObstacle {
    /// Its radius in metres.
    pub radius: f32,
}

/// What a [`NavAgent`] is doing.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum AgentState {
    /// It has no destination.
    #[default]
    Idle,
    /// It stands and waits for its route.
    Planning,
    /// It is on its way.
    Walking,
    /// It is on the link of this object, such as a ladder, and goes along that in a straight line.
    OnLink(ObjectId),
    /// It is at its destination.
    Arrived,
    /// It has no route, and tries again whenever the world changes.
    Stuck(RouteError),
}

/// How a [`NavAgent`] is getting on.
#[derive(Component, Clone, Debug, Default)]
pub struct AgentStatus {
    pub(crate) velocity: Vec3,
    pub(crate) state: AgentState,
    /// Where its feet are, in world metres. Far from the origin, its `Transform` is too coarse for small steps.
    pub(crate) position: DVec3,
    /// The kind and the destination that the rest is about.
    pub(crate) errand: Option<(Option<String>, Spot)>,
    pub(crate) walker: Option<Walker>,
    /// The radius of its kind, once it has had a route.
    pub(crate) radius: Option<f32>,
    /// Whether it wants a new route.
    pub(crate) needs_route: bool,
    /// Whether the worker is finding one for it now.
    pub(crate) awaits_route: bool,
    /// When it last had an answer.
    pub(crate) asked_at: Option<Duration>,
}

impl AgentStatus {
    /// What it is doing.
    pub fn state(&self) -> &AgentState {
        &self.state
    }

    /// The velocity that follows its route and avoids others, in metres a second.
    pub fn velocity(&self) -> Vec3 {
        self.velocity
    }

    /// The route that it follows. That is exact for a hundred metres or more, and is renewed on the way.
    pub fn route(&self) -> Option<&Route> {
        self.walker.as_ref().map(Walker::route)
    }

    /// Whether a new route is being found for it. It follows the one that it has meanwhile.
    pub fn is_replanning(&self) -> bool {
        self.needs_route || self.awaits_route
    }

    /// Starts afresh if the agent has another destination or kind than before.
    pub(crate) fn follow_orders(&mut self, agent: &NavAgent) {
        let errand = agent.destination.map(|spot| (agent.kind.clone(), spot));
        if errand == self.errand {
            return;
        }
        // One that chases something keeps going while its next route is found.
        if errand.is_none() || self.state == AgentState::Arrived {
            self.walker = None;
        }
        if self.walker.is_none() {
            self.state = if errand.is_some() { AgentState::Planning } else { AgentState::Idle };
        }
        self.needs_route = errand.is_some();
        self.errand = errand;
    }

    /// Takes the answer to its request for a route.
    pub(crate) fn take_route(&mut self, answer: Result<Route, RouteError>) {
        self.awaits_route = false;
        if self.errand.is_none() {
            return;
        }
        match answer {
            Ok(route) => {
                self.walker = Some(Walker::joining(route, self.position));
                self.state = AgentState::Walking;
            }
            Err(error) => {
                self.walker = None;
                self.state = AgentState::Stuck(error);
            }
        }
    }
}
