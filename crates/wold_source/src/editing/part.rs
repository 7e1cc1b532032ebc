//! The pieces of a world that one person can hold.

use std::fmt::{self, Display};

use crate::layers::{FOLDER, layer_of};
use crate::sector::{SCULPTED, SHELVES};

/// What one lock covers.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// A sector's ground, paint and holes.
    Sector([i32; 2]),
    /// A layer's files, by its name in lower case, since servers and some disks ignore case.
    Layer(String),
}

impl Part {
    /// The layer of that name.
    pub fn layer(name: &str) -> Self {
        Self::Layer(name.to_lowercase())
    }

    /// The part that a path within a world belongs to, if any.
    pub fn of(path: &str) -> Option<Self> {
        let lower = path.to_lowercase();
        let is_layer = lower.starts_with(&format!("{FOLDER}/")) && lower.ends_with(".toml");
        SHELVES
            .iter()
            .find_map(|shelf| shelf.sector(path))
            .map(Self::Sector)
            .or_else(|| is_layer.then(|| Self::layer(layer_of(path))))
    }

    /// The path that stands for it, whether or not there is such a file.
    pub fn path(&self) -> String {
        match self {
            Self::Sector(sector) => SCULPTED.path(*sector),
            Self::Layer(name) => format!("{FOLDER}/{name}.toml"),
        }
    }
}

impl Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sector([x, z]) => write!(f, "sector {x}_{z}"),
            Self::Layer(name) => write!(f, "layer `{name}`"),
        }
    }
}
