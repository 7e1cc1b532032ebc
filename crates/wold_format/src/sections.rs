//! The sections of a manifest: one for each kind of content that stands on the ground.
//!
//! A game skips a section that it does not know. The files of any section but those of
//! objects, stamps and vegetation are [`CustomFile`](crate::CustomFile)s, so every tool can still pack and check them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::ContentId;

/// The section of zones, prefabs and models. Its root is a [`Catalogue`](crate::Catalogue).
pub const OBJECTS: &str = "objects";
/// The section of stamps and roads. Its root is a [`StampIndex`](crate::StampIndex).
pub const STAMPS: &str = "stamps";
/// The section of trees and grass. Its root is a [`VegetationIndex`](crate::VegetationIndex).
pub const VEGETATION: &str = "vegetation";
/// The section of what games can find while it is not loaded. Its root is a [`CustomFile`](crate::CustomFile)
/// of [`Landmark`](crate::Landmark)s. No kind of a game's can have this name.
pub const LANDMARKS: &str = "wold.landmarks";
/// The section of agents and their coarse graph. Its root is a [`CustomFile`](crate::CustomFile) of a
/// `wold_navigation::GraphIndex`. No kind of a game's can have this name.
pub const NAVIGATION: &str = "wold.navigation";
/// The section of rivers, lakes and the sea. Its root is a [`ChunkIndex`](crate::ChunkIndex) of `wold_water::BakedWater`.
pub const WATER: &str = "water";
/// The sections that Wold bakes itself, whose names a game cannot use.
pub const BUILT_IN: [&str; 4] = [OBJECTS, STAMPS, VEGETATION, WATER];

/// The name under which the [`OBJECTS`] section counts its objects.
pub const OBJECT_COUNT: &str = "objects";
/// The name under which the [`OBJECTS`] section counts its zones.
pub const ZONE_COUNT: &str = "zones";
/// The name under which the [`VEGETATION`] section counts its stored instances.
pub const INSTANCE_COUNT: &str = "instances";

/// A manifest's entry for one kind of content.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Section {
    /// The file from which all other files of this section are reached.
    pub root: ContentId,
    /// Statistics that tools can show without reading a file, by what they count.
    pub counts: BTreeMap<String, u64>,
}

impl Section {
    /// A section with a root file and no counts.
    pub fn new(root: ContentId) -> Self {
        Self { root, counts: BTreeMap::new() }
    }

    /// Adds a statistic.
    #[must_use]
    pub fn with_count(mut self, name: &str, count: u64) -> Self {
        self.counts.insert(name.to_owned(), count);
        self
    }
}
