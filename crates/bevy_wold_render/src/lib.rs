//! What Wold's plugins need of Bevy's render internals.

pub mod filtering;
pub mod instancing;
pub mod morphs;
mod renderer;

pub use renderer::{Renderer, array_binding, has_renderer};
