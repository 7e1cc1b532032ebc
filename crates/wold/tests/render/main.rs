//! The commands that draw. These tests fail, rather than skip, where there is no graphics adapter.

mod commands;
mod editing;
mod editor_window;
mod previews;
#[expect(dead_code, reason = "it is shared with the tests that need no Bevy")]
#[path = "../cli/support.rs"]
mod support;

use wold_testkit::desk::{black_pixels, difference, keep, pose, settled_picture, with_objects};
