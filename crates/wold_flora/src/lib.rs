//! Grows plants from DNA, in 2D and 3D, with no engine.
//!
//! ```
//! use wold_flora::Dna;
//!
//! let [oak, cherry] = ["oak", "cherry"].map(|name| Dna::species(name).unwrap());
//! let child = oak.bred_with(&cherry, 7);
//! let seed = 1;
//! let age = 1.0;
//! let mesh = child.grow(seed, age)?.mesh(5000);
//! assert!(mesh.triangles() <= 5000);
//! let picture = child.grow_flat(seed, age)?.sprite(256);
//! # Ok::<(), wold_flora::Error>(())
//! ```
//!
//! # How a plant is made
//!
//! 1. [`Dna`] is a list of numbers, which [`GENES`] describes. Start from [`Dna::species`],
//!    [`Dna::read`] or [`Dna::random`], and change it with [`Dna::varied`] or [`Dna::bred_with`].
//! 2. The genes feed an L-system, the [`Grammar`]. It derives a [`Word`], which a turtle turns into
//!    a [`Drawing`]. A grammar also works alone, through [`Grammar::derive`].
//! 3. That drawing is the grown plant's. Age is applied to it afterwards, so a plant stays the same
//!    individual all its life.
//! 4. [`Dna::grow`] gives a 3D [`Plant`], whose [`PlantMesh`]es use the species' [`Textures`].
//!    [`Dna::grow_flat`] gives a 2D [`FlatMesh`] with vertex colours, and a [`Forest`] lays out many.
//! 5. Either mesh can be rendered to a [`Sprite`] on the CPU. With the `export` feature, `Export`
//!    writes `.glb` and `.png` files.
//!
//! The same DNA, seed and age give the same bits on every machine. Space is in metres, with y up and
//! the foot of the plant at the origin. A *spray* is a shoot of many leaves, or a frond.

mod breed;
mod color;
#[cfg(feature = "export")]
mod export;
mod file;
mod flat;
mod genes;
mod lsystem;
mod math;
mod random;
mod seasons;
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
pub use seasons::SeasonalColors;
pub use solid::{Plant, PlantMesh};
pub use sprite::Sprite;
pub use textures::Textures;
pub use wold_core::{Error, Result};
pub use wold_mesh::{Bitmap, Geometry};

/// Whether a plant grows in 2D or in 3D.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Space {
    /// In the plane of x and y.
    Flat,
    /// In three dimensions.
    #[default]
    Solid,
}
