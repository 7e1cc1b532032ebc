//! The pools that memory is counted in.

use serde::{Deserialize, Serialize};

const MEBIBYTE: f64 = 1_048_576.0;

/// A share of memory with limits of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Pool(&'static str);

impl Pool {
    /// The ground's tiles.
    pub const TERRAIN: Self = Self("terrain");
    /// The textures of the ground's materials.
    pub const GROUND_TEXTURES: Self = Self("ground_textures");
    /// Geometry, materials, stand-ins and the lists of zones.
    pub const MESHES: Self = Self("meshes");
    /// The textures of models.
    pub const TEXTURES: Self = Self("textures");
    /// Plants.
    pub const VEGETATION: Self = Self("vegetation");
    /// Baked stamps, and the masks that each camera draws them into.
    pub const STAMPS: Self = Self("stamps");
    /// The surfaces of rivers and lakes, and the map of the sea.
    pub const WATER: Self = Self("water");
    /// The colliders of the ground, of models and of vegetation.
    pub const COLLIDERS: Self = Self("colliders");
    /// Tiles of the navigation mesh, and chunks of its coarse graph.
    pub const NAVIGATION: Self = Self("navigation");
    /// The files that properties name, and whatever the game adds.
    pub const GAME: Self = Self("game");
    /// The pools that every world has.
    pub const BUILT_IN: &[Self] = &[
        Self::TERRAIN,
        Self::GROUND_TEXTURES,
        Self::MESHES,
        Self::TEXTURES,
        Self::VEGETATION,
        Self::STAMPS,
        Self::WATER,
        Self::COLLIDERS,
        Self::NAVIGATION,
        Self::GAME,
    ];

    /// A further pool of the game's own.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// The pool's name in `world.toml` and in the resource viewer.
    pub fn name(self) -> &'static str {
        self.0
    }

    /// The pool's limits where neither world nor game sets any.
    pub fn default_limits(self) -> Limits {
        match self {
            Self::TERRAIN => Limits::mebibytes(256.0, 1024.0),
            Self::GROUND_TEXTURES => Limits::mebibytes(384.0, 384.0),
            Self::MESHES => Limits::mebibytes(192.0, 256.0),
            Self::TEXTURES => Limits::mebibytes(384.0, 512.0),
            // 128 MiB of baked stamps, beside the masks of four cameras at 40 MiB each.
            Self::STAMPS => Limits::mebibytes(128.0, 288.0),
            _ => Limits::mebibytes(96.0, 128.0),
        }
    }
}

/// How much a [`Pool`] may hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// Above this many bytes, what is not needed is unloaded at once, and nothing is pre-cached.
    pub soft: u64,
    /// This many bytes are never passed, loads in flight included.
    pub hard: u64,
}

impl Limits {
    /// The least hard limit of [`Pool::TERRAIN`], which holds the coarsest tiles of any world.
    pub const MIN_TERRAIN_BYTES: u64 = 8 << 20;

    /// Limits given in mebibytes.
    pub fn mebibytes(soft: f64, hard: f64) -> Self {
        Self { soft: (soft * MEBIBYTE) as u64, hard: (hard * MEBIBYTE) as u64 }
    }
}
