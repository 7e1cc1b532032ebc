//! What the tests of Wold's Bevy crates share: scratch worlds, apps to run them in, and picture comparisons.
//!
//! A test makes a [`ScratchWorld`], shows it in a [`HeadlessApp`], and works that through
//! [`WorldAccess`] and [`Viewing`]. Tests that draw fail, and do not skip, where there is no
//! graphics adapter. With `WOLD_PICTURES` naming a folder, they [`keep`] their pictures there.

mod access;
mod apps;
mod content;
mod hdr_scene;
mod hdr_target;
mod pictures;
mod scratch_folder;
mod scratch_world;
mod viewing;
mod virtual_screen;
pub mod web_server;
mod world_app;

pub use access::WorldAccess;
pub use apps::{
    add_sun, count, drain, plain_camera, run_with, server_app, settle_server, spawn_world,
};
pub use content::{
    hills, level, morph_weight, random_stamp, sample_models, samples_folder, write_clip,
};
pub use hdr_scene::{HdrScene, texture};
pub use hdr_target::HdrTarget;
pub use pictures::{
    black_pixels, count_pixels, crop, difference, keep, left_half, mean_color, pixel_share,
    right_half,
};
pub use scratch_folder::ScratchFolder;
pub use scratch_world::{ScratchWorld, bake};
pub use viewing::{OVER_THE_SHOULDER, Viewing, pose};
pub use virtual_screen::{Running, VirtualScreen};
pub use wold_headless::{Backend, HeadlessApp, Pose, camera};
pub use world_app::{PHYSICS_STEP, add_plugins_without_sky, web_game};

/// What nearly every test needs.
pub mod prelude {
    pub use crate::{Backend, HeadlessApp, ScratchWorld, Viewing, WorldAccess, pose};
}
