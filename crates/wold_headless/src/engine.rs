//! Sets Bevy up, after making sure that it has something to draw with.

use std::path::Path;

use anyhow::{Result, anyhow};
use bevy::app::PluginGroupBuilder;
use bevy::asset::AssetMetaCheck;
use bevy::log::{Level, LogPlugin};
use bevy::platform::future::block_on;
use bevy::prelude::*;
use bevy::render::settings::WgpuSettings;

/// Bevy's plugins, reading assets from `folder` and logging only what a user can act on.
pub fn plugins(folder: &Path, meta_check: AssetMetaCheck) -> Result<PluginGroupBuilder> {
    let file_path = std::path::absolute(folder)?.to_string_lossy().into_owned();
    // Properties are for a game's own types, which this program cannot know.
    let filter = "bevy_wold=warn,bevy_wold::properties=off".into();
    let plugins = DefaultPlugins
        .set(AssetPlugin {
            file_path,
            meta_check,
            watch_for_changes_override: Some(false),
            // The editor opens worlds anywhere.
            unapproved_path_mode: bevy::asset::UnapprovedPathMode::Allow,
            ..default()
        })
        .set(LogPlugin { level: Level::ERROR, filter, ..default() });
    let has_logger = bevy::log::tracing::dispatcher::has_been_set();
    Ok(if has_logger { plugins.disable::<LogPlugin>() } else { plugins })
}

/// Bevy panics without an adapter, so this looks first.
pub fn find_adapter() -> Result<wgpu::AdapterInfo> {
    let backends = WgpuSettings::default().backends.unwrap_or_default();
    let instance = wgpu::Instance::new(wgpu::InstanceDescriptor {
        backends,
        ..wgpu::InstanceDescriptor::new_without_display_handle()
    });
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::HighPerformance,
        ..default()
    };
    let adapter = block_on(instance.request_adapter(&options)).map_err(|_| {
        anyhow!(
            "there is no graphics adapter\n  help: install your GPU's Vulkan driver, or a software \
             one; on Debian and Ubuntu, `apt install libvulkan1 mesa-vulkan-drivers`"
        )
    })?;
    Ok(adapter.get_info())
}

/// Outside a desktop, Mesa's layer for choosing a GPU prints errors that mean nothing.
///
/// It must be called before any thread starts.
#[expect(unsafe_code, reason = "the layer is set up only through the environment")]
pub fn hush_driver() {
    if cfg!(target_os = "linux") && std::env::var_os("XDG_RUNTIME_DIR").is_none() {
        // SAFETY: the arguments have only just been parsed, so this is the one thread.
        unsafe { std::env::set_var("NODEVICE_SELECT", "1") };
    }
}
