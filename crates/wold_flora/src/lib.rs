//! Grows plants from DNA, in 2D and 3D, with no engine.
//!
//! ```
//! use wold_flora::Dna;
//!
//! let [oak, cherry] = ["oak", "cherry"].map(|name| Dna::species(name).unwrap());
//! let child = oak.bred_with(&cherry, 7);
//! let (seed, age) = (1, 1.0);
//! let mesh = child.grow(seed, age)?.mesh(5000);
//! assert!(mesh.triangles() <= 5000);
//! let picture = child.grow_flat(seed, age)?.sprite(256);
//! # Ok::<(), wold_flora::Error>(())
//! ```
//!
//! [`Dna`] feeds a [`Grammar`], whose word a turtle draws. That drawing is the grown plant's; age
//! is applied to it afterwards, so a plant stays the same individual all its life. The same DNA,
//! seed and age give the same bits on every machine. Space is in metres, with y up and the foot of
//! the plant at the origin.

mod breed;
mod color;
#[cfg(feature = "export")]
mod export;
mod file;
mod flat;
mod genes;
mod lsystem;
mod math;
mod skeleton;
mod solid;
mod species;
mod spray;
mod sprite;
mod textures;

#[cfg(feature = "export")]
pub use export::Export;
pub use flat::{FlatMesh, Forest, Planting};
pub use genes::{Dna, GENES, Gene, Scale};
pub use lsystem::{Drawing, Grammar, Word};
pub use solid::{Plant, PlantMesh};
pub use sprite::Sprite;
pub use textures::Textures;
pub use wold_core::{Error, Result};
pub use wold_mesh::{Bitmap, Geometry};

/// Where a plant grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// In the plane of x and y.
    Flat,
    /// In three dimensions.
    #[default]
    Solid,
}
