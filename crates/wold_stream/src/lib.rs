//! A resource manager that loads by priority under byte budgets.
//!
//! The owner tells a [`Streamer`] what it wants, most urgent first, and the streamer drives a
//! [`Backend`] towards that. It keeps these invariants:
//!
//! - In each [`Pool`], resident and loading bytes together never pass the hard limit.
//! - A resource in use is never unloaded, and neither is anything that it needs.
//! - A resource is created only after all that it needs.
//! - A resource is never loaded at the cost of a more urgent one.
//! - A failed load is tried again after a pause that doubles each time.
//!
//! # One frame
//!
//! 1. Report the loads that have ended, with [`Streamer::loaded`], [`Streamer::failed`] or
//!    [`Streamer::cancelled`].
//! 2. List what is wanted with [`Streamer::want`]. Each pool *admits* requests from the top of the
//!    list, as far as they fit its [`Limits`].
//! 3. Call [`Streamer::update`], which has the backend unload, start, cancel and create.
//! 4. Use the resources that are ready, and let go of the others, so that room can be made.
//!
//! Time is an argument, so tests can drive it.

mod entry;
mod eviction;
mod pool;
mod streamer;

pub use entry::{Cost, LoadState, Residency, Usage};
pub use pool::{Limits, Pool};
pub use streamer::{Backend, Request, Streamer};

/// A map with a quick hash, and the same order in every run.
pub type QuickMap<K, V> = std::collections::HashMap<K, V, foldhash::fast::FixedState>;
