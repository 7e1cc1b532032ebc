//! Outpost for several players. Wold shares what they build, and Replicon where they are and what time it is.

mod hosting;
mod playing;

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy::state::app::StatesPlugin;
use bevy_wold::online::replicon::prelude::*;
use bevy_wold::online::{OnlinePlugin, UdpPlugins};
use bevy_wold::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Figure, Role, day, garden, travellers};

/// Makes the game one for several players. Add it after the [`OutpostPlugin`](crate::OutpostPlugin).
#[derive(Clone, Debug)]
pub struct TogetherPlugin(pub Role);

impl Plugin for TogetherPlugin {
    fn build(&self, app: &mut App) {
        add_protocol(app, &self.0);
        app.add_plugins(playing::plugin);
    }
}

/// The whole of a server that has no player and no GPU, given a [`Role::Host`]. It needs `MinimalPlugins`, transforms and assets.
#[derive(Clone, Debug)]
pub struct DedicatedServerPlugin(pub Role);

impl Plugin for DedicatedServerPlugin {
    fn build(&self, app: &mut App) {
        app.add_plugins((
            StatesPlugin,
            WoldPlugins,
            day::clock_plugin,
            garden::plugin,
            travellers::plugin,
        ))
        .init_resource::<FloatingOrigin>()
        .add_systems(Startup, |mut commands: Commands, assets: Res<AssetServer>| {
            commands.spawn(WoldWorld(assets.load("world.wold")));
        });
        add_protocol(app, &self.0);
    }
}

/// A player tells the server where they are.
#[derive(Message, Clone, Copy, Serialize, Deserialize)]
struct PlayerMoved {
    feet: DVec3,
    token: u64,
}

/// The server tells the players what its clock says. The weather follows from that.
#[derive(Message, Clone, Copy, Serialize, Deserialize)]
struct TimeOfDay {
    day: i32,
    hour: f64,
}

/// Registers what is sent, which every program must do in the same order.
fn add_protocol(app: &mut App, role: &Role) {
    app.insert_resource(role.clone())
        .add_plugins((UdpPlugins, OnlinePlugin))
        .replicate::<Figure>()
        .add_client_message::<PlayerMoved>(Channel::Unreliable)
        .add_server_message::<TimeOfDay>(Channel::Ordered);
    if matches!(role, Role::Host { .. }) {
        app.add_plugins(hosting::plugin);
    }
}
