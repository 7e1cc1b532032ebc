//! Turns maps into the ordinary, editable layers of a source world.
//!
//! An import has four steps:
//!
//! 1. The files are read into features, each with an id, its tags and its shape in world metres.
//! 2. The first rule that matches a feature says what it becomes.
//! 3. Each kind is fitted to the ground, and written as tables of layer files.
//! 4. Those tables are merged with what the last import wrote, so that hand edits stay.
//!
//! A land-cover raster takes the same rules, and becomes an imported map of materials and vegetation.

mod content;
mod cover;
mod feature;
mod geometry;
mod ground;
mod import;
mod merge;
mod models;
mod read;
mod report;
mod rules;

pub use self::import::{NewFeatures, import, reimport};
pub use self::report::FeatureReport;
pub use self::rules::RULES_FILE;
