//! The insides of the `wold` program, shared with its tests and benchmarks.
//!
//! This is not an API. Games use `bevy_wold`, and servers use `wold_baked`.

#![doc(hidden)]

mod args;
mod commands;
#[cfg(feature = "gui")]
pub mod gui;
mod open;
mod output;
mod progress;
mod target;
mod values;

pub use commands::main;
