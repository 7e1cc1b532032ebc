//! What the commands that write a PNG file share.

use std::io::{Cursor, Write, stdout};
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use bevy_wold::video::Films;
use wold_core::{Error, replace_file};
use wold_headless::HeadlessApp;

use crate::target::real_path;

/// Fails unless `file` ends in `.png` and its folder exists. Call it before the slow work of drawing.
pub(super) fn check_path(file: &Path) -> wold_core::Result<()> {
    if !file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("png")) {
        return Err(Error::new(file, "a picture is a PNG file", "end the name in .png"));
    }
    if let Some(folder) = file.parent()
        && !folder.as_os_str().is_empty()
        && !folder.is_dir()
    {
        return Err(Error::new(file, "its folder does not exist", "make the folder first"));
    }
    Ok(())
}

/// Stops the clock at `seconds`, and has films show exactly that moment. It needs the video plugin.
pub(super) fn freeze_time(world: &mut World, seconds: f64) {
    world.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    world.resource_mut::<Time<Virtual>>().advance_by(Duration::from_secs_f64(seconds));
    world.resource_mut::<Films>().is_exact = true;
}

/// Draws one more frame, writes it to `file`, and prints that path.
pub(super) fn write(app: &mut HeadlessApp, file: &Path) -> Result<()> {
    let mut png = Cursor::new(Vec::new());
    app.picture()?.write_to(&mut png, image::ImageFormat::Png)?;
    replace_file(&real_path(file), png.get_ref())?;
    Ok(writeln!(stdout(), "{}", file.display())?)
}
