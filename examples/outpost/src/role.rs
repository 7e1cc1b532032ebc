//! Whether this program plays alone, serves others, or has joined a server.

use std::net::SocketAddr;
use std::path::PathBuf;

use bevy::prelude::*;

/// What this program is to the others. Without this resource, the player is alone.
#[derive(Resource, Clone, Debug)]
pub enum Role {
    /// It is the server.
    Host {
        /// The folder of the baked or packed island.
        folder: PathBuf,
        /// The database that keeps what players do.
        database: PathBuf,
        /// Where it listens.
        address: SocketAddr,
    },
    /// It joins the server at this address, and joins it again whenever the connection breaks.
    Guest(SocketAddr),
}

/// What this game knows its player's [`Figure`](crate::Figure) by.
#[derive(Resource, Clone, Copy)]
pub(crate) struct OwnToken(pub(crate) u64);

/// Whether this program decides what happens by itself: it is alone, or it is the server.
pub(crate) fn is_in_charge(role: Option<Res<Role>>) -> bool {
    !matches!(role.as_deref(), Some(Role::Guest(_)))
}
