//! A resource manager that loads by priority under a byte budget.
//!
//! Each frame the owner tells a [`Streamer`] what it wants, most urgent first, and the streamer
//! drives a [`Backend`] towards that. It keeps these invariants:
//!
//! - Resident and loading bytes together never pass the budget.
//! - A resource in use is never unloaded.
//! - A resource is never loaded at the cost of a more urgent one.
//! - A failed load is tried again after a pause that doubles each time.
//!
//! Time is an argument, so tests can drive it.

mod streamer;

pub use streamer::{Backend, Request, StreamSettings, Streamer};
