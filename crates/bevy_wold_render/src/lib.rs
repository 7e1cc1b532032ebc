//! What Wold's plugins need of Bevy's render internals.

#[cfg(feature = "back_faces")]
pub mod back_faces;
pub mod filtering;
pub mod image_uploads;
pub mod instancing;
pub mod morphs;
mod renderer;

pub use renderer::{Renderer, array_binding, has_renderer};
