//! Merges and compares TOML files by their tables.
//!
//! A *thing* is a table in a top-level list, such as one `[[object]]`. Things are matched between
//! versions by their `id` or `name`, whatever their kind, so a game's own kinds merge as Wold's do.

mod chunks;
mod comments;
mod diff;
mod fields;
mod merge;
mod moves;
mod order;
mod values;

pub use diff::{TableChange, diff_tables};
pub use merge::{TomlFormat, merge_toml};
pub use moves::{Aligned, LayerVersions, align_moves};
