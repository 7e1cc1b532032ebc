//! Stamps: what players and designers do to the ground, and can take back.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_wold_terrain::stamps::Stamp;
//!
//! fn dig(mut commands: Commands) {
//!     let pit = Stamp::circle(6.0).depth(2.0).material("gravel");
//!     commands.spawn((pit, Transform::from_xyz(40.0, 0.0, 12.0)));
//! }
//! ```
//!
//! That stamp lasts as long as its entity. One from `Objects::place_stamp` is a change: it is saved,
//! sent, and there whether its entity is or not.
//!
//! The picture, [`Ground`](crate::Ground) and the colliders follow in the same frame, in
//! [`WoldSystems::Stream`](bevy_wold_world::WoldSystems).

mod component;
pub(crate) mod resting;
pub(crate) mod tracking;

pub use component::Stamp;
pub use resting::{BakedRest, RestOnGround, Resting};
pub use tracking::SavedStamp;
pub use wold_terrain::stamps::{Effect, Painting, Shape, Stamp as StampData, StampError};

use bevy::prelude::*;
use wold_core::ObjectId;
use wold_terrain::stamps::Owner;

/// Stamps have been added, changed or removed. There is one for each piece of each.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct GroundChanged {
    /// The entity of the world whose ground it is.
    pub world: Entity,
    /// A rectangle that covers the change, as x and z relative to the origin.
    pub area: Rect,
    /// Whether heights or holes changed, and not only materials or tint.
    pub is_reshaped: bool,
}

/// What a stamp belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StampOwner {
    /// A stamp, road or object of the world or of the save, spawned or not.
    Object(ObjectId),
    /// An entity with a [`Stamp`].
    Entity(Entity),
}

impl From<Owner> for StampOwner {
    fn from(owner: Owner) -> Self {
        match owner {
            Owner::Object(id) => Self::Object(id),
            Owner::Other(bits) => {
                Self::Entity(Entity::try_from_bits(bits).unwrap_or(Entity::PLACEHOLDER))
            }
        }
    }
}
