//! What players change in a Wold world, and the save that those changes add up to.

pub mod fields;
mod planted;
mod save;
mod version_1;

pub use planted::Planted;
pub use save::{Adoption, Change, Origin, Record, Save};
