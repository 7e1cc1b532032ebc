//! How finely textures are filtered.

use bevy::render::renderer::RenderAdapterInfo;

/// The most samples to take along a texture that is seen edge on.
///
/// It is 1 on Mesa's software driver before version 26, which takes minutes a frame with any more.
pub(crate) fn anisotropy(adapter: &RenderAdapterInfo) -> u16 {
    let is_old = mesa_major_version(&adapter.driver_info).is_some_and(|major| major < 26);
    if is_software(adapter) && is_old { 1 } else { 8 }
}

/// Whether the adapter is Mesa's software driver.
pub(crate) fn is_software(adapter: &RenderAdapterInfo) -> bool {
    adapter.name.starts_with("llvmpipe")
}

/// The 22 of a driver that calls itself `Mesa 22.3.6`.
fn mesa_major_version(driver_info: &str) -> Option<u32> {
    let version = driver_info.strip_prefix("Mesa ")?;
    version.split('.').next()?.parse().ok()
}
