//! Opens connections over UDP, with Renet. Any other of Replicon's backends serves as well.
//!
//! These let in anyone who can reach the address, and their key is public. For a server on the open
//! internet, make Renet's transport yourself with its secure tokens.

use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::{Duration, SystemTime};

use bevy::app::PluginGroupBuilder;
use bevy::prelude::*;
use bevy_replicon::prelude::*;
use bevy_replicon_renet::netcode::{ClientAuthentication, NetcodeClientTransport};
use bevy_replicon_renet::renet::ConnectionConfig;
use bevy_replicon_renet::{RenetChannelsExt, RenetClient, RepliconRenetPlugins};
use wold_core::ObjectId;

/// What Renet tells this program's packets from others' by: `WOLD` in ASCII.
const PROTOCOL_ID: u64 = 0x574F_4C44;

/// Replicon, with Renet as its backend. With `MinimalPlugins`, add Bevy's `StatesPlugin` first.
#[derive(Clone, Copy, Debug, Default)]
pub struct UdpPlugins;

impl PluginGroup for UdpPlugins {
    fn build(self) -> PluginGroupBuilder {
        PluginGroupBuilder::start::<Self>()
            .add_group(RepliconPlugins)
            .add_group(RepliconRenetPlugins)
    }
}

fn connection_config(world: &World) -> ConnectionConfig {
    let channels = world.resource::<RepliconChannels>();
    ConnectionConfig {
        server_channels_config: channels.server_configs(),
        client_channels_config: channels.client_configs(),
        ..default()
    }
}

fn time_since_1970() -> Duration {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
}

/// Starts to connect to a server, in place of any connection that there was. Call it once all plugins are added.
///
/// Replicon's `ClientState` tells how that goes. It returns to `Disconnected` after 15 seconds of silence.
pub fn connect(world: &mut World, server: SocketAddr) -> io::Result<()> {
    let own_address: IpAddr = match server.ip() {
        loopback if loopback.is_loopback() => loopback,
        IpAddr::V4(_) => Ipv4Addr::UNSPECIFIED.into(),
        IpAddr::V6(_) => Ipv6Addr::UNSPECIFIED.into(),
    };
    let authentication = ClientAuthentication::Unsecure {
        protocol_id: PROTOCOL_ID,
        client_id: ObjectId::random().to_bits(),
        server_addr: server,
        user_data: None,
    };
    let socket = UdpSocket::bind((own_address, 0))?;
    let transport = NetcodeClientTransport::new(time_since_1970(), authentication, socket)
        .map_err(io::Error::other)?;
    disconnect(world);
    world.insert_resource(RenetClient::new(connection_config(world)));
    world.insert_resource(transport);
    Ok(())
}

/// Ends the connection to a server, if there is one, and tells the server so.
pub fn disconnect(world: &mut World) {
    if let Some(mut transport) = world.remove_resource::<NetcodeClientTransport>() {
        transport.disconnect();
    }
    world.remove_resource::<RenetClient>();
}

/// Listens for up to `max_players` at an address, and returns that address with its port. Call it once all plugins are added.
///
/// `127.0.0.1` lets in only this machine, and `0.0.0.0` every network that it is on. Port 0 takes a free one.
#[cfg(feature = "server")]
pub fn listen(
    world: &mut World,
    address: SocketAddr,
    max_players: usize,
) -> io::Result<SocketAddr> {
    use bevy_replicon_renet::RenetServer;
    use bevy_replicon_renet::netcode::{
        NetcodeServerTransport, ServerAuthentication, ServerConfig,
    };

    /// Renet's own limit.
    const MAX_PLAYERS: usize = 1024;

    if max_players > MAX_PLAYERS {
        return Err(io::Error::other(format!("a server has at most {MAX_PLAYERS} players")));
    }
    let socket = UdpSocket::bind(address)?;
    let address = socket.local_addr()?;
    let config = ServerConfig {
        current_time: time_since_1970(),
        max_clients: max_players,
        protocol_id: PROTOCOL_ID,
        public_addresses: vec![address],
        authentication: ServerAuthentication::Unsecure,
    };
    world.insert_resource(NetcodeServerTransport::new(config, socket)?);
    world.insert_resource(RenetServer::new(connection_config(world)));
    Ok(address)
}
