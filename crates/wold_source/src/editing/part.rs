//! The pieces of a world that one person can lock.

use std::fmt::{self, Display};

use crate::layers::{FOLDER, layer_of};
use crate::sector::{SCULPTED, SECTOR_FOLDERS};

/// What one lock covers: a sector or a layer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LockUnit {
    /// A sector's ground, paint and holes.
    Sector([i32; 2]),
    /// A layer's files, by its name in lower case, since servers and some disks ignore case.
    Layer(String),
}

impl LockUnit {
    /// The layer with this name, in any case.
    pub fn layer(name: &str) -> Self {
        Self::Layer(name.to_lowercase())
    }

    /// The sector or layer that a path within a world belongs to, if any.
    pub fn of(path: &str) -> Option<Self> {
        if let Some(sector) = SECTOR_FOLDERS.iter().find_map(|kind| kind.sector(path)) {
            return Some(Self::Sector(sector));
        }
        let lower = path.to_lowercase();
        let is_layer = lower.starts_with(&format!("{FOLDER}/")) && lower.ends_with(".toml");
        is_layer.then(|| Self::layer(layer_of(path)))
    }

    /// The path that its lock is taken on, whether or not there is such a file.
    pub fn path(&self) -> String {
        match self {
            Self::Sector(sector) => SCULPTED.path(*sector),
            Self::Layer(name) => format!("{FOLDER}/{name}.toml"),
        }
    }
}

impl Display for LockUnit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sector([x, z]) => write!(f, "sector {x}_{z}"),
            Self::Layer(name) => write!(f, "layer `{name}`"),
        }
    }
}
