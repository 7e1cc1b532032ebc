//! What an [`ObjectStream`](super::ObjectStream) asks of its engine.

use std::collections::BTreeMap;

use wold_core::{ContentId, Error, ObjectId, Placement, Properties};
use wold_format::Blueprint;
use wold_stream::Backend;

/// Something that is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// A zone's file, by its index in the catalogue.
    Zone(usize),
    /// A zone's stand-in, its tier, and a number that rises when objects leave it.
    StandIn(usize, usize, u32),
    /// A resource of the catalogue.
    Full(ContentId),
    /// A mesh or material with replacements for its textures.
    Draft(ContentId),
    /// Something of the game's own.
    Game(u64),
}

/// What shows of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Look {
    /// Nothing.
    Bare,
    /// A box, since its model cannot be had.
    Placeholder,
    /// Its [drafts](Key::Draft).
    Draft,
    /// Its models.
    Full,
}

impl Look {
    /// What is drawn for `mesh`.
    pub fn key(self, mesh: ContentId) -> Option<Key> {
        match self {
            Self::Bare | Self::Placeholder => None,
            Self::Draft => Some(Key::Draft(mesh)),
            Self::Full => Some(Key::Full(mesh)),
        }
    }
}

/// An object to bring into the world.
#[derive(Clone, Copy, Debug)]
pub struct Spawn<'a> {
    /// Its identity.
    pub id: ObjectId,
    /// What it is.
    pub blueprint: &'a Blueprint,
    /// Where it stands.
    pub placement: Placement,
    /// If it rests on the ground, its metres above that.
    pub lift: Option<f32>,
    /// Its baked components.
    pub properties: &'a Properties,
    /// Those that the game has changed or removed since.
    pub saved: Option<&'a BTreeMap<String, Option<String>>>,
    /// What shows of it.
    pub look: Look,
}

/// An engine, which loads resources and keeps entities.
pub trait Host: Backend<Key> {
    /// Whether this frame has room to spawn, dress or despawn another object.
    fn has_time(&mut self) -> bool;
    /// Makes an object's entity.
    fn spawn(&mut self, object: Spawn);
    /// Changes what shows of an object.
    fn dress(&mut self, id: ObjectId, blueprint: &Blueprint, look: Look);
    /// Removes an object's entity, if the game has not.
    fn despawn(&mut self, id: ObjectId);
    /// Shows or hides a resident stand-in.
    fn show_stand_in(&mut self, key: Key, is_shown: bool);
    /// All of a zone's objects are there.
    fn zone_loaded(&mut self, name: &str);
    /// A zone's objects start to go with the next update.
    fn zone_unloading(&mut self, name: &str);
    /// Something shows less than it should. Each fault comes once.
    fn fault(&mut self, fault: Error);
}
