//! A world's vegetation: the baked, less what a game has felled, and what it has planted.

mod garden;
mod plan;
mod play;
mod renewal;
mod sowing;
mod stream;
mod stumps;

pub use play::{Standing, planted_layer, planted_plot, standing};
pub use sowing::Sowing;
pub use stream::{Held, Key, Load, Loaded, VegetationStream};
pub use stumps::felled;
