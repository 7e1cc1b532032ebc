//! Material files, and the textures that they name, with no engine.
//!
//! A material file is TOML with a `kind`: `cook-torrance`, `glass` or `video`.
//!
//! 1. [`MaterialDefinition::parse`] checks the file, and lists the other files that it names.
//! 2. [`resolve`] and [`resolve_in_world`] find those files.
//! 3. [`decode`] reads an image and checks that it suits its use, and [`Texture::new`] makes its mipmaps.
//! 4. The bake stores the results as a [`BakedMaterial`] and some [`BakedTexture`]s.
//!
//! [`pack`] builds RTNL textures, which hold roughness, tint, reflectance and lightwarp.
//!
//! This crate serves the other Wold crates. Games use `bevy_wold`.

mod baked;
mod definition;
pub mod pack;
mod parse;
mod paths;
mod ramp;
mod texture;

pub use baked::{BakedMaterial, BakedTexture, FILM_EXTENSION};
pub use definition::{
    CookTorranceSettings, FileUsage, Fit, Glass, Highlight, MaterialDefinition, Video,
};
pub use paths::{resolve, resolve_in_world};
pub use ramp::Ramp;
pub use texture::{Texture, decode};
