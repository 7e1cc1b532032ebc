//! Undo and redo.

use bevy::prelude::*;
use bevy_wold::prelude::*;

/// One object as it was at some moment.
struct Snapshot {
    id: ObjectId,
    /// The changes that make it so again.
    changes: Vec<Change>,
}

impl Snapshot {
    fn take(id: ObjectId, objects: &Objects) -> Self {
        Self { id, changes: objects.save().restoring(id) }
    }

    /// Puts the object back as it was, and returns a snapshot of how it was until now.
    fn restore(self, objects: &mut Objects) -> Self {
        let replaced = Self::take(self.id, objects);
        for change in self.changes {
            objects.change(change);
        }
        replaced
    }
}

/// What the player can undo and redo. The latest of each is last.
#[derive(Resource, Default)]
pub(crate) struct History {
    undos: Vec<Snapshot>,
    redos: Vec<Snapshot>,
}

impl History {
    /// Notes how an object is, so that the change that is about to be made to it can be undone.
    pub(crate) fn record(&mut self, id: ObjectId, objects: &Objects) {
        self.undos.push(Snapshot::take(id, objects));
        self.redos.clear();
    }

    /// Notes that an object has just been placed, so that undoing removes it.
    pub(crate) fn record_new(&mut self, id: ObjectId) {
        self.undos.push(Snapshot { id, changes: vec![Change::Reset { id }] });
        self.redos.clear();
    }

    /// Takes the latest change back. Returns `None` if there is none.
    pub(crate) fn undo(&mut self, objects: &mut Objects) -> Option<()> {
        let replaced = self.undos.pop()?.restore(objects);
        self.redos.push(replaced);
        Some(())
    }

    /// Makes the latest undone change again. Returns `None` if there is none.
    pub(crate) fn redo(&mut self, objects: &mut Objects) -> Option<()> {
        let replaced = self.redos.pop()?.restore(objects);
        self.undos.push(replaced);
        Some(())
    }
}
