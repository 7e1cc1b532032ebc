//! How finely textures are filtered.

use bevy::render::renderer::RenderAdapterInfo;

/// The most samples along a texture seen edge on.
///
/// With any at all, version 22 of Mesa's software driver takes minutes a frame. Version 26 does not.
pub fn anisotropy(adapter: &RenderAdapterInfo) -> u16 {
    let version = adapter
        .driver_info
        .strip_prefix("Mesa ")
        .and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
    if adapter.name.starts_with("llvmpipe") && version.is_some_and(|major| major < 26) {
        1
    } else {
        8
    }
}
