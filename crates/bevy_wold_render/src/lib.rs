//! All of Wold that touches Bevy's render internals: the render world, pipelines, bind groups and
//! draw calls. A new version of Bevy's renderer is ported here.
//!
//! Games use this through `bevy_wold`. Wold's plugins hand it plain data:
//!
//! | Module | Cargo feature | Takes |
//! |---|---|---|
//! | `terrain` | `terrain` | tiles, patches and stamp primitives |
//! | `vegetation` | `vegetation` | species, and cells of instances |
//! | `outdoors` | `outdoors` | the light, the weather, and a clipmap of the land |
//! | `back_faces` | `back_faces` | the meshes that have a refracting material |
//! | [`image_uploads`] | | pixels that change in every frame |

#[cfg(feature = "back_faces")]
pub mod back_faces;
mod block_textures;
#[cfg(feature = "terrain")]
mod culling;
#[cfg(feature = "terrain")]
mod extension;
mod filtering;
#[cfg(feature = "terrain")]
mod gpu_data;
#[cfg(feature = "headless")]
pub mod headless;
pub mod image_uploads;
#[cfg(any(feature = "back_faces", feature = "outdoors"))]
mod mesh_drawer;
#[cfg(feature = "headless")]
mod mesh_triangles;
pub mod morphs;
mod outdoor_shaders;
#[cfg(feature = "outdoors")]
pub mod outdoors;
#[cfg(all(feature = "headless", feature = "vegetation"))]
pub mod pass_timer;
#[cfg(feature = "terrain")]
mod phases;
#[cfg(feature = "terrain")]
mod readback;
mod renderer;
#[cfg(feature = "terrain")]
pub mod terrain;
#[cfg(feature = "vegetation")]
pub mod vegetation;
pub mod wind;

pub use block_textures::baked_ktx2_to_image;
pub use outdoor_shaders::OutdoorShadersPlugin;
pub use renderer::{ForceBlockCompression, Renderer, has_renderer};
