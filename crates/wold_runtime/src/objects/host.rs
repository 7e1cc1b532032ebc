//! What an [`ObjectStream`](super::ObjectStream) asks of its engine.

use std::collections::BTreeMap;

use wold_core::{ContentId, Error, ObjectId, Placement, Properties};
use wold_format::Blueprint;
use wold_stream::Backend;

/// Something that an [`ObjectStream`](super::ObjectStream) loads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ObjectKey {
    /// A zone's file, by its index in the catalogue.
    Zone(usize),
    /// A zone's stand-in, by the zone's index, the tier, and a revision that rises when objects leave it.
    StandIn(usize, usize, u32),
    /// A resource of the catalogue.
    Full(ContentId),
    /// A mesh or material with low-resolution fallbacks for its textures.
    Fallback(ContentId),
    /// Something of the game's own, by a number of its choice.
    Game(u64),
}

/// What shows of an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Appearance {
    /// Nothing shows.
    Hidden,
    /// A box, since its model cannot be had.
    Placeholder,
    /// The models show, with [low-resolution textures](ObjectKey::Fallback).
    Fallback,
    /// The models show as they are.
    Full,
}

impl Appearance {
    /// The resource that is drawn for `mesh` in this appearance.
    pub fn key(self, mesh: ContentId) -> Option<ObjectKey> {
        match self {
            Self::Hidden | Self::Placeholder => None,
            Self::Fallback => Some(ObjectKey::Fallback(mesh)),
            Self::Full => Some(ObjectKey::Full(mesh)),
        }
    }
}

/// An object to bring into the world.
#[derive(Clone, Copy, Debug)]
pub struct SpawnRequest<'a> {
    /// The object's identity.
    pub id: ObjectId,
    /// What the object is a copy of.
    pub blueprint: &'a Blueprint,
    /// Where the object stands.
    pub placement: Placement,
    /// If the object rests on the ground, its metres above it.
    pub lift: Option<f32>,
    /// The object's baked components.
    pub properties: &'a Properties,
    /// The components that the game has changed, as JSON, or removed.
    pub saved: Option<&'a BTreeMap<String, Option<String>>>,
    /// What shows of the object.
    pub appearance: Appearance,
}

/// An engine, which loads resources and keeps entities.
pub trait ObjectHost: Backend<ObjectKey> {
    /// Whether this frame has time to spawn or despawn another object, or to change its meshes.
    fn has_time(&mut self) -> bool;
    /// Makes an object's entity.
    fn spawn(&mut self, object: SpawnRequest);
    /// Changes what shows of an object.
    fn attach_meshes(&mut self, id: ObjectId, blueprint: &Blueprint, look: Appearance);
    /// Removes an object's entity, if the game has not.
    fn despawn(&mut self, id: ObjectId);
    /// Shows or hides a resident stand-in.
    fn show_stand_in(&mut self, key: ObjectKey, is_shown: bool);
    /// Hears that all of a zone's objects have spawned.
    fn zone_loaded(&mut self, name: &str);
    /// Hears that a zone's objects start to go with the next update.
    fn zone_unloading(&mut self, name: &str);
    /// Hears that something shows less than it should. Each error comes once.
    fn report_error(&mut self, error: Error);
}
