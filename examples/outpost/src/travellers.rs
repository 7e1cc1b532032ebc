//! Villagers who walk from village to village. Wold finds their way, by the roads and around what is built on them.

use bevy::math::DVec2;
use bevy::prelude::*;
use bevy_wold::navigation::NavigationSystems;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::prelude::*;

use crate::role::is_in_charge;
use crate::{Figure, PLACES};

/// The first this many of the [`PLACES`] are villages.
const VILLAGES: usize = 4;
/// One who finds no way waits for this many seconds, and then tries for another village.
const PATIENCE: f32 = 20.0;

/// A villager on a journey. Only the server's have this.
#[derive(Component, Clone, Copy, Debug)]
pub struct Traveller {
    /// The index of the village that they are going to.
    bound_for: usize,
    seconds_stuck: f32,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_systems(Startup, set_out.run_if(is_in_charge))
        .add_systems(Update, travel.after(NavigationSystems));
}

/// Sends a traveller from each village to each of the others.
fn set_out(mut commands: Commands) {
    for (home, place) in PLACES[..VILLAGES].iter().enumerate() {
        for ahead in 1..VILLAGES {
            let bound_for = (home + ahead) % VILLAGES;
            let start = place.at + DVec2::from_angle(2.0 * ahead as f64) * 2.5;
            let speed = 1.2 + 0.15 * ahead as f32;
            commands.spawn((
                Traveller { bound_for, seconds_stuck: 0.0 },
                NavAgent { speed, ..NavAgent::going_to(Spot::Ground(PLACES[bound_for].at)) },
                Transform::from_xyz(start.x as f32, 0.0, start.y as f32),
                Figure { feet: start.extend(0.0).xzy(), token: None },
                Replicated,
            ));
        }
    }
}

/// Sends each traveller who has arrived on to the next village, and tells the clients where they all are.
fn travel(
    mut travellers: Query<(&mut Traveller, &mut NavAgent, &AgentStatus, &Transform, &mut Figure)>,
    origin: Res<WorldOrigin>,
    time: Res<Time>,
) {
    for (mut traveller, mut agent, status, transform, mut figure) in &mut travellers {
        figure.set_if_neq(Figure { feet: origin.to_world(transform.translation), token: None });
        let is_stuck = matches!(status.state(), AgentState::Stuck(_));
        traveller.seconds_stuck =
            if is_stuck { traveller.seconds_stuck + time.delta_secs() } else { 0.0 };
        if *status.state() == AgentState::Arrived || traveller.seconds_stuck > PATIENCE {
            *traveller =
                Traveller { bound_for: (traveller.bound_for + 1) % VILLAGES, seconds_stuck: 0.0 };
            agent.destination = Some(Spot::Ground(PLACES[traveller.bound_for].at));
        }
    }
}
