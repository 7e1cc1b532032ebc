//! A world's vegetation: the baked, less what a game has felled, and what it has planted.
//!
//! Each layer is cut into square cells of instances. A cell is either stored by the bake, or
//! scattered at run time from the probability maps of the sectors beneath it.

mod cell_builder;
mod changes;
mod hot_reload;
mod instances;
mod plan;
mod planted;
mod rays;
mod stream;
mod stumps;

pub use cell_builder::CellBuilder;
pub use instances::{CellView, Standing};
pub use planted::{planted_cell, planted_layer};
pub use rays::cast_ray;
pub use stream::{LoadedVegetation, ResidentCell, VegetationKey, VegetationLoad, VegetationStream};
pub use stumps::felled_places;

/// The index of a layer, and the place of one of its cells.
type CellKey = (usize, [i32; 2]);
