//! The commands that draw. These tests fail, rather than skip, where there is no graphics adapter.

mod commands;
mod editing;
#[cfg(target_os = "linux")]
mod editor_window;
mod previews;
#[expect(dead_code, reason = "it is shared with the tests that need no Bevy")]
#[path = "../cli/support.rs"]
mod support;

use image::RgbImage;

use crate::support::Desk;

/// Reads a picture that a command has written.
fn read_picture(desk: &Desk, file: &str) -> RgbImage {
    image::open(desk.path(file)).unwrap().into_rgb8()
}
