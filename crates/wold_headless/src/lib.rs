//! Runs a Bevy app with no window, a frame at a time, and takes its pictures.
//!
//! `wold shot`, `wold fly` and `wold preview` draw through a [`HeadlessApp`], and so do tests and benchmarks.

mod app;
mod camera;
pub mod engine;

pub use app::{Backend, HeadlessApp, ReadMetaFiles};
pub use bevy_wold_render::pass_timer::{PassTimer, PassTimes, TimedPass};
pub use camera::{Pose, camera};
