//! `imports.toml`: the files and settings of each import, in their order.
//!
//! The crate `wold_import` does the importing, and keeps this record so that it can do it again.

mod channel;
mod paths;
mod record;

pub use self::channel::Channel;
pub use self::record::{
    FILE, FeatureImport, HeightImport, ImportRecord, MapImport, UnscaledExtent, move_world,
};
