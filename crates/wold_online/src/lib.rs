//! Shares players' changes to a Wold world, with no engine and no transport.
//!
//! A `Server` checks each request, lets the game decide on it, and writes it to a `ChangeStore`. A
//! [`Client`] shows its own changes at once, and takes them back if they are refused. Both give and take
//! messages as bytes, which must arrive whole and in order. `bevy_wold` carries them with `bevy_replicon`.
//!
//! The server sends [`Record`](wold_save::Record)s and not changes: each says all that has been done
//! to one object. So a client that joins late, reconnects or comes near catches up in the one way that it
//! hears of anything, and it gets only the latest state of an object that has changed many times.
//!
//! The `server` feature adds the server and the store.

mod client;
mod protocol;
#[cfg(feature = "server")]
mod server;

pub use client::{Answer, Client, ClientStatus, Received};
pub use protocol::{BakeIdentity, MAX_REQUEST_BYTES, MAX_VIEWS, Refusal};
#[cfg(feature = "server")]
pub use server::{ChangeStore, PlayerId, Request, Rules, Server};
