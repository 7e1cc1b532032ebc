//! Streams a baked Wold world under memory budgets, with no engine.
//!
//! | Stream | Keeps in memory |
//! |---|---|
//! | [`terrain::TerrainStream`] | the tiles that some views need, and chooses the patches to draw |
//! | [`stamps::StampStream`] | the baked stamps that can be seen from some places, and the game's own |
//! | [`objects::ObjectStream`] | the zones around some viewers, with their objects spawned |
//! | [`vegetation::VegetationStream`] | the vegetation cells and species around some eyes |
//!
//! A stream does no I/O and keeps no clock, so one seeded test can drive what an engine runs. Each
//! frame, its owner does the same three things:
//!
//! 1. It says where the viewers are and what time it is, and gets back the loads to start.
//! 2. It reads and decodes those files, on whichever threads it likes.
//! 3. It hands each result back, or reports the failure, which is retried later.
//!
//! After a new bake, each stream can hot reload: it loads only the files whose content differs, and
//! shows the old ones until the new ones are in.
//!
//! `bevy_wold` is such an owner. A server that can wait for the disk uses `wold_baked` instead.

mod landmarks;
mod loads;
pub mod objects;
pub mod stamps;
pub mod terrain;
pub mod vegetation;

pub use landmarks::Landmarks;
