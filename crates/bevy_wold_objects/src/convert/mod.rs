//! Baked values as Bevy's types.

mod animation;
mod material;
mod mesh;

pub(super) use animation::{clips, target_ids};
pub(super) use material::{material, replacement, texture};
pub(super) use mesh::{geometry, speck, stand_in};
