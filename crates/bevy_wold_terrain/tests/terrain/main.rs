//! The ground and its stamps, as a game sees and queries them.

mod color_map;
mod ground;
mod lighting;
mod materials;
mod stamp_pictures;
mod stamp_queries;
