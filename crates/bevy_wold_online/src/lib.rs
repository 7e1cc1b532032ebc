//! A world that a server and its players share, over `bevy_replicon`.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_online::{OnlinePlugin, SharedWorld, UdpPlugins, udp};
//! use bevy_wold_world::WoldWorld;
//!
//! App::new().add_plugins((DefaultPlugins, UdpPlugins, OnlinePlugin)).add_systems(Startup, join).run();
//!
//! fn join(world: &mut World) -> Result {
//!     let island = world.load_asset("island/world.wold");
//!     world.spawn((WoldWorld(island), SharedWorld::default()));
//!     Ok(udp::connect(world, "127.0.0.1:7878".parse()?)?)
//! }
//! ```
//!
//! A game then uses `Objects` as it would alone. Each change shows at once and goes to the server,
//! which stores it and passes it to those nearby, or has it taken back. With the `server` feature,
//! a `WorldServer` on the world's entity makes this app the server.

mod client;
mod messages;
#[cfg(feature = "server")]
mod server;
#[cfg(not(target_arch = "wasm32"))]
pub mod udp;

use bevy::prelude::*;
pub use bevy_replicon as replicon;
use bevy_replicon::prelude::*;
use bevy_wold_world::WoldSystems;
#[cfg(feature = "server")]
pub use wold_online::{ChangeStore, Rules};
pub use wold_online::{ClientStatus, Refusal};

pub use crate::client::{RequestAnswered, SharedWorld};
use crate::messages::{ToPlayer, ToServer};
#[cfg(feature = "server")]
pub use crate::server::{
    PlayerPlace, PlayerRequest, PlayerViewer, ServerAppExt, Verdict, WorldServer,
};
#[cfg(not(target_arch = "wasm32"))]
pub use crate::udp::UdpPlugins;

/// Keeps the [`SharedWorld`] the same as its server's. Add it after Replicon's plugins, on the server and on each client.
#[derive(Clone, Copy, Debug, Default)]
pub struct OnlinePlugin;

/// The steps by which changes are shared, in `SpawnScene` after `WoldSystems::Objects`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnlineSystems {
    /// Turns this frame's changes into requests.
    Request,
    /// On the server: decides on requests, and stores what it accepts.
    Serve,
    /// Applies what the server has sent.
    Apply,
}

impl Plugin for OnlinePlugin {
    fn build(&self, app: &mut App) {
        use OnlineSystems::{Apply, Request, Serve};

        app.add_client_message::<ToServer>(Channel::Ordered)
            .add_server_message::<ToPlayer>(Channel::Ordered)
            // These name no entity, so they need not wait for Replicon's own updates.
            .make_message_independent::<ToPlayer>()
            .add_message::<RequestAnswered>()
            .init_resource::<client::Link>()
            .configure_sets(SpawnScene, (Request, Serve, Apply).chain().after(WoldSystems::Objects))
            .add_systems(
                SpawnScene,
                (
                    (client::report_views, client::request_changes).chain().in_set(Request),
                    (client::talk_to_server, client::apply_received).chain().in_set(Apply),
                ),
            );
        #[cfg(feature = "server")]
        server::add_systems(app);
    }
}
