//! Material files, and the textures that they name. This is not an API: games use `bevy_wold`.
#![doc(hidden)]

mod baked;
mod definition;
mod file;
pub mod pack;
mod ramp;
mod texture;

pub use baked::{BakedMaterial, BakedTexture, FILM_EXTENSION};
pub use definition::{Definition, Fit, Glass, Highlight, Shiny, Usage, Video};
pub use file::resolve;
pub use ramp::Ramp;
pub use texture::{Texture, decode};
