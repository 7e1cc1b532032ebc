//! What players change in a Wold world, and the save that those changes add up to.
//!
//! A baked world never changes. Each thing that a game does to it is a [`Change`], which is small
//! enough to send over a network, and a [`Save`] is their sum:
//!
//! ```
//! use wold_core::ObjectId;
//! use wold_save::{Change, Origin, Save};
//!
//! let gate = ObjectId::new("gate");
//! let mut save = Save::default();
//! save.apply(&Change::Destroy { id: gate });
//!
//! let loaded = Save::from_bytes(&save.to_bytes(), "slot 1")?;
//! assert_eq!(loaded.record(gate).unwrap().origin, Origin::Destroyed);
//! # Ok::<(), wold_core::Error>(())
//! ```
//!
//! Stamps ([`Change::stamp`]) and plants ([`Planted`]) are objects with one component each, and a
//! felled tree is a destroyed object. A save holds one [`Record`] for each object that it touches,
//! which only changes can alter.

mod change;
pub mod fields;
mod planted;
mod record;
mod save;
mod storage;
mod switched;
mod version_1;

pub use change::Change;
pub use planted::Planted;
pub use record::{Adoption, Origin, Record};
pub use save::Save;

/// The two names under which a save may hold one of Wold's own components.
#[derive(Clone, Copy)]
pub(crate) struct ComponentNames {
    /// The name that is written.
    short: &'static str,
    /// The name that the component has in a game with a type of the same short name.
    qualified: &'static str,
}
