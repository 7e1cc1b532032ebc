//! Opens a window, or says why none can be opened.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use bevy::prelude::*;

use super::engine;

const NEEDS: &str = "help: `wold shot` and `wold plant export` need no window; one needs an X11 or XWayland display, and on \
    Debian and Ubuntu `apt install libxkbcommon-x11-0 libxcursor1 libxi6`";

pub(super) fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty())
}

/// An app with a window that reads assets from `folder`, and whether it draws with no GPU.
pub(super) fn open(folder: &Path, size: [u32; 2]) -> Result<(App, bool)> {
    open_with(folder, size, default())
}

/// The same, with other settings for closing it.
pub(super) fn open_with(
    folder: &Path,
    size: [u32; 2],
    settings: WindowPlugin,
) -> Result<(App, bool)> {
    ensure!(has_display(), "there is no display\n  {NEEDS}");
    let is_software = engine::find_adapter()?.device_type == wgpu::DeviceType::Cpu;
    let window = Window { title: "Wold".into(), resolution: UVec2::from(size).into(), ..default() };
    let plugins =
        engine::plugins(folder)?.set(WindowPlugin { primary_window: Some(window), ..settings });
    let mut app = App::new();
    without_panic(|| _ = app.add_plugins(plugins))
        .map_err(|cause| anyhow!("a window cannot be opened: {cause}\n  {NEEDS}"))?;
    Ok((app, is_software))
}

/// Runs until the window closes.
pub(super) fn run(mut app: App) -> Result<()> {
    // Bevy exits with 130 on Ctrl-C.
    ensure!(
        [AppExit::Success, AppExit::from_code(130)].contains(&app.run()),
        "the renderer stopped\n  help: the log above says why; a newer graphics driver may help"
    );
    Ok(())
}

/// The windowing library panics when the display or one of its libraries is missing.
fn without_panic(work: impl FnOnce()) -> std::result::Result<(), String> {
    let message = Arc::new(OnceLock::new());
    let (usual, heard) = (panic::take_hook(), Arc::clone(&message));
    panic::set_hook(Box::new(move |panic| {
        drop(heard.set(panic.payload_as_str().unwrap_or_default().to_owned()))
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(usual);
    outcome.map_err(|_| match message.get() {
        Some(text) if !text.contains("XOpenDisplayFailed") => text.clone(),
        _ => "the display does not answer".into(),
    })
}
