//! Collects what the game does to a world, for the worker's copy of it.

use std::collections::BTreeMap;

use bevy::ecs::entity::EntityHashSet;
use bevy::prelude::*;
use bevy_wold_objects::WorldObjects;
use bevy_wold_terrain::stamps::Stamp;
use wold_core::{ObjectId, Placement};
use wold_format::Manifest;
use wold_save::{Change, Record, Save};

/// The changes that the worker has not been given yet.
pub(crate) struct PendingChanges {
    /// The latest record of each object that has changed.
    pub(crate) records: BTreeMap<ObjectId, Record>,
    /// Each of the world's switches, and whether it was on when last looked at.
    switches: Vec<(String, bool)>,
    /// The game's own entities whose stamps have been passed on.
    stamp_entities: EntityHashSet,
}

/// The id under which the worker knows the stamp of an entity that is no object.
fn id_of(entity: Entity) -> ObjectId {
    ObjectId::new(&format!("wold stamp entity {}", entity.to_bits()))
}

fn record_of(changes: impl IntoIterator<Item = Change>) -> Record {
    let mut record = Record::default();
    for change in changes {
        record.apply(change);
    }
    record
}

impl PendingChanges {
    /// Starts with all that is in a save.
    pub(crate) fn new(manifest: &Manifest, save: &Save) -> Self {
        Self {
            records: save.records().map(|(id, _)| (id, save.stored_record(id))).collect(),
            switches: manifest
                .switches()
                .into_iter()
                .map(|name| (name.to_owned(), save.is_on(name)))
                .collect(),
            stamp_entities: EntityHashSet::default(),
        }
    }

    /// Adds this frame's changes to objects and switches.
    pub(crate) fn follow_objects(&mut self, objects: &WorldObjects) {
        for &id in objects.recently_changed() {
            self.records.insert(id, objects.save().stored_record(id));
        }
        for (name, was_on) in &mut self.switches {
            let is_on = objects.is_on(name);
            if std::mem::replace(was_on, is_on) != is_on {
                let change = Change::Switch { name: name.clone(), is_on };
                self.records.insert(change.id(), record_of([change]));
            }
        }
    }

    /// Adds the stamps of the game's own entities that have come, gone or changed. It gets all, each with whether it has changed.
    pub(crate) fn follow_stamps<'a>(
        &mut self,
        stamps: impl Iterator<Item = (Entity, &'a Stamp, Placement, bool)>,
    ) {
        let mut gone = std::mem::take(&mut self.stamp_entities);
        for (entity, stamp, placement, has_changed) in stamps {
            self.stamp_entities.insert(entity);
            if !gone.remove(&entity) || has_changed {
                self.records.insert(
                    id_of(entity),
                    record_of(Change::stamp(id_of(entity), stamp, placement)),
                );
            }
        }
        self.records.extend(gone.into_iter().map(|entity| (id_of(entity), Record::default())));
    }
}
