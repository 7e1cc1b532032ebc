//! What the tests of Wold's Bevy crates share: scratch worlds, apps to run them in, and picture comparisons.
//!
//! Tests that draw fail, and do not skip, where there is no graphics adapter.

mod apps;
pub mod desk;
pub mod land;
mod pictures;
mod scratch_world;
pub mod server;
pub mod set;

pub use apps::{
    add_sun, count, drain, plain_camera, run_with, server_app, settle_server, spawn_world,
};
pub use pictures::{black_pixels, difference, keep};
pub use scratch_world::ScratchWorld;
pub use wold_headless::{Backend, HeadlessApp, Pose, camera};
