//! Takes changes on disk into a session, and merges them with its unsaved edits.

use std::collections::BTreeSet;

use wold_core::Result;

use super::Session;
use crate::files::{Blob, Content, id_of};
use crate::versions::{self, Choice, Choices, Merged, Overlap};

impl Session {
    /// Takes in what the disk now has at a path.
    ///
    /// Unsaved edits to that file are merged with it, as git's driver would. Where both changed the
    /// same thing, the edits stay as they are, and the file is among the [conflicts](Self::conflicts).
    pub fn look_at_disk(&mut self, path: &str) -> Result<()> {
        let Some(&last_seen) = self.saved.get(path) else { return self.invalidate(path) };
        let on_disk = self.draft.world.files.saved(path)?.map(Blob::new);
        let own = self.draft.world.files.unsaved.get(path).map(id_of);
        if own == Some(id_of(&on_disk)) {
            // The disk has caught up with the edits, so there is nothing left to save.
            self.conflicts.remove(path);
            self.draft.world.files.unset(path);
            self.set_saved(path, &on_disk);
            Ok(())
        } else if id_of(&on_disk) == last_seen {
            self.conflicts.remove(path);
            Ok(())
        } else if own.is_some() {
            self.merge_with_disk(path, on_disk)
        } else {
            // There are no unsaved edits, and undo must not put an older version over the disk's.
            self.history.forget(path);
            self.saved.remove(path);
            self.bases.remove(path);
            self.invalidate(path)
        }
    }

    /// Merges the unsaved edits to a file with its new version `on_disk`, or else notes a conflict.
    fn merge_with_disk(&mut self, path: &str, on_disk: Content) -> Result<()> {
        match self.merge(path, &on_disk, &Choices::new()) {
            Some(Merged { bytes, overlaps }) if overlaps.is_empty() => {
                self.merged.push(path.into());
                let merged = bytes.map(Blob::new);
                self.rebase(path, &on_disk, "edits merged with the disk's", on_disk.clone(), merged)
            }
            _ => {
                self.conflicts.insert(path.into());
                Ok(())
            }
        }
    }

    /// The unsaved files that have also changed on disk, in ways that do not merge.
    pub fn conflicts(&self) -> &BTreeSet<String> {
        &self.conflicts
    }

    /// What both sides changed in a file that conflicts, with the editor's side first.
    ///
    /// It is empty if the two cannot be compared, and only one whole version can stay.
    pub fn overlaps(&self, path: &str) -> Vec<Overlap> {
        let Ok(on_disk) = self.draft.world.files.saved(path) else { return Vec::new() };
        let merged = self.merge(path, &on_disk.map(Blob::new), &Choices::new());
        merged.map(|merged| merged.overlaps).unwrap_or_default()
    }

    /// Settles a conflict. What both changed is the editor's or the disk's, and all else is merged.
    ///
    /// Undoing that gives the other choice.
    pub fn resolve(&mut self, path: &str, keeps_own: bool) -> Result<()> {
        let own = self.draft.world.files.content(path)?;
        let on_disk = self.draft.world.files.saved(path)?.map(Blob::new);
        let overlaps = self.overlaps(path);
        let merged_with = |choice: Choice, whole: &Content| {
            let choices = overlaps.iter().map(|overlap| (overlap.key.clone(), choice)).collect();
            let merged = self.merge(path, &on_disk, &choices);
            merged.map_or_else(|| whole.clone(), |merged| merged.bytes.map(Blob::new))
        };
        let with_own = merged_with(Choice::First, &own);
        let with_theirs = merged_with(Choice::Second, &on_disk);
        let label = "choice of version";
        if keeps_own {
            self.rebase(path, &on_disk, label, with_theirs, with_own)
        } else {
            self.rebase(path, &on_disk, label, with_own, with_theirs)
        }
    }

    /// Merges the editor's version of a file with the disk's, unless one of the three is unreadable.
    fn merge(&self, path: &str, on_disk: &Content, choices: &Choices) -> Option<Merged> {
        let base = match self.saved.get(path)? {
            Some(_) => Some(self.bases.get(path)?.bytes().ok()?),
            None => None,
        };
        let own = self.draft.world.files.read(path).ok()?;
        let theirs = on_disk.as_ref().map(|blob| blob.bytes()).transpose().ok()?;
        let sides = [own.as_deref(), theirs.as_deref()];
        versions::merge(&self.draft.world, path, base.as_deref(), sides, choices).ok()
    }

    /// Makes `on_disk` the saved version of a file and `new` the editor's, as a step that undoes to `undone`.
    fn rebase(
        &mut self,
        path: &str,
        on_disk: &Content,
        label: &str,
        undone: Content,
        new: Content,
    ) -> Result<()> {
        self.history.close();
        // Earlier steps would put back a version that lacks the disk's changes.
        self.history.forget(path);
        self.conflicts.remove(path);
        self.set_saved(path, on_disk);
        self.history.record(label, path, undone, new.clone());
        let put = self.put(path, new);
        let ended = self.end_step();
        put.and(ended)
    }
}
