//! Brings the output of terrain tools into a source world.
//!
//! - [`import`] makes or extends a world from elevation files.
//! - [`import_map`] lays material weights, colour, holes and vegetation densities over it, and
//!   [`remove_maps`] takes them out again.
//! - [`reimport`] repeats every import in the world's `imports.toml`, beneath all that has been
//!   sculpted, painted and placed since.
//! - [`fill_missing_ground`] repairs a world that two people have extended in different directions.
//!
//! Each of these saves all of its files or none. Ground passes through scratch files a sector at
//! a time, so memory does not grow with the world. `wold_elevation` reads the file formats.

mod gaps;
mod ground;
mod heights;
mod maps;
mod reimport;

pub use gaps::fill_missing_ground;
pub use heights::{WorldOptions, import, import_bare, import_through};
pub use maps::{describe_map, import_map, import_map_into, remove_maps};
pub use reimport::{Forecast, reimport};
