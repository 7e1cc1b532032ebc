//! What Replicon carries between a server and a client.
//!
//! A client starts a new session whenever it has another world or bake, and what is still on its way from
//! the last one is ignored.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// One of `wold_online`'s messages from a client.
#[derive(Message, Serialize, Deserialize)]
pub(crate) struct ToServer {
    pub(crate) session: u32,
    pub(crate) bytes: Vec<u8>,
}

/// What a server tells a client.
#[derive(Message, Serialize, Deserialize)]
pub(crate) enum ToPlayer {
    /// The client is authorised, and may start a session.
    Welcome,
    /// One of `wold_online`'s messages.
    InSession { session: u32, bytes: Vec<u8> },
}
