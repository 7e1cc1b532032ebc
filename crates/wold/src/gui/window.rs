//! Opens a window, or says why none can be opened.

use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use anyhow::{Result, anyhow, ensure};
use bevy::prelude::*;
use bevy_wold::sky::SkySettings;
use wold_headless::engine;

/// The advice that follows each error about opening a window.
const HELP: &str = "help: `wold shot` and `wold plant export` need no window; one needs an X11 or XWayland display, and on \
    Debian and Ubuntu `apt install libxkbcommon-x11-0 libxcursor1 libxi6`";
/// The code with which Bevy exits on Ctrl-C.
const INTERRUPTED: u8 = 130;

/// An app with Bevy's plugins and a window.
pub(super) struct WindowedApp {
    pub(super) app: App,
    /// Whether there is no GPU, so that the CPU draws.
    pub(super) is_software: bool,
}

/// Whether there is a display on which to open a window. Windows and macOS are taken to have one.
pub(super) fn has_display() -> bool {
    cfg!(any(windows, target_os = "macos"))
        || std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty())
}

/// An app that reads assets from `folder`, with a window of `size` pixels that closes as `settings` say.
pub(super) fn open(folder: &Path, size: [u32; 2], settings: WindowPlugin) -> Result<WindowedApp> {
    ensure!(has_display(), "there is no display\n  {HELP}");
    let is_software = engine::find_adapter()?.device_type == wgpu::DeviceType::Cpu;
    let window = Window { title: "Wold".into(), resolution: UVec2::from(size).into(), ..default() };
    let plugins = engine::plugins(folder, bevy::asset::AssetMetaCheck::Never)?
        .set(WindowPlugin { primary_window: Some(window), ..settings });

    // The windowing library panics when the display or one of its own libraries is missing.
    let mut app = App::new();
    let outcome = catch_panic(|| {
        app.add_plugins(plugins);
    });
    if let Err(message) = outcome {
        let is_display_gone = message.contains("XOpenDisplayFailed");
        let cause = if is_display_gone { "the display does not answer" } else { &message };
        return Err(anyhow!("a window cannot be opened: {cause}\n  {HELP}"));
    }
    Ok(WindowedApp { app, is_software })
}

/// Gives the antialiasing for the app's cameras. If the CPU draws, there is none, the sun's
/// shadows are turned off, and a warning says so. The app needs the sky plugin.
pub(super) fn choose_quality(app: &mut App, is_software: bool) -> Msaa {
    if !is_software {
        return Msaa::Sample4;
    }
    eprintln!("warning: there is no GPU, so frames will be slow; shadows and antialiasing are off");
    app.world_mut().resource_mut::<SkySettings>().shadows = false;
    Msaa::Off
}

/// Runs `app` until its window closes.
pub(super) fn run(mut app: App) -> Result<()> {
    let exit = app.run();
    ensure!(
        exit == AppExit::Success || exit == AppExit::from_code(INTERRUPTED),
        "the renderer stopped\n  help: the log above says why; a newer graphics driver may help"
    );
    Ok(())
}

/// Runs `work`. If it panics, nothing is printed, and the error is the first panic's message.
fn catch_panic(work: impl FnOnce()) -> std::result::Result<(), String> {
    let message = Arc::new(OnceLock::new());
    let hook_message = Arc::clone(&message);
    let usual_hook = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        hook_message.get_or_init(|| panic.payload_as_str().unwrap_or_default().to_owned());
    }));
    let outcome = panic::catch_unwind(AssertUnwindSafe(work));
    panic::set_hook(usual_hook);
    outcome.map_err(|_| message.get().cloned().unwrap_or_default())
}
