//! Baked values as Bevy's types.

mod animation;
mod material;
mod mesh;

pub(super) use animation::{clips, target_ids};
pub(super) use material::{fallback_texture, material, texture, uncompressed_texture};
pub(super) use mesh::{degenerate_triangle, geometry, stand_in};
