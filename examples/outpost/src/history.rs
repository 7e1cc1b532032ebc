//! Undo and redo.

use bevy::prelude::*;
use bevy_wold::prelude::*;

/// The changes that restore one object.
type Step = (ObjectId, Vec<Change>);

#[derive(Resource, Default)]
pub(crate) struct History {
    undos: Vec<Step>,
    redos: Vec<Step>,
}

impl History {
    /// Call this before changing an object.
    pub(crate) fn remember(&mut self, id: ObjectId, objects: &Objects) {
        self.undos.push((id, objects.save().restoring(id)));
        self.redos.clear();
    }

    /// Call this after placing one.
    pub(crate) fn remember_new(&mut self, id: ObjectId) {
        self.undos.push((id, vec![Change::Reset { id }]));
        self.redos.clear();
    }

    /// `None` if there is nothing to undo.
    pub(crate) fn undo(&mut self, objects: &mut Objects) -> Option<()> {
        step(&mut self.undos, &mut self.redos, objects)
    }

    pub(crate) fn redo(&mut self, objects: &mut Objects) -> Option<()> {
        step(&mut self.redos, &mut self.undos, objects)
    }
}

fn step(from: &mut Vec<Step>, to: &mut Vec<Step>, objects: &mut Objects) -> Option<()> {
    let (id, changes) = from.pop()?;
    to.push((id, objects.save().restoring(id)));
    changes.into_iter().for_each(|change| objects.change(change));
    Some(())
}
