//! Makes the user's choices in unmerged files, and keeps what they have edited there by hand.

use wold_core::{Error, Result};
use wold_source::versions::{self, Choice, Choices, Version};
use wold_source::{ReadLock, SourceWorld};

use crate::backup::write_or_remove;
use crate::git::printable;
use crate::markers::merge_with_markers;
use crate::unmerged::{Edits, Progress, Unmerged};
use crate::{Conflict, Keep, Markers, Notify, Repository};

impl Repository {
    /// Settles some places, and stages each file that has no more. Gives the places that are left.
    ///
    /// With none `chosen`, it merges and stages the files that need no choice.
    pub fn resolve(
        &self,
        chosen: &[Conflict],
        keep: Keep,
        markers: Markers,
        notify: Notify,
    ) -> Result<Vec<Conflict>> {
        let cannot_sum = chosen.iter().find(|conflict| keep == Keep::Both && !conflict.can_sum);
        if let Some(conflict) = cannot_sum {
            return Err(Error::new(
                self.folder().join(&conflict.overlaps[0].0),
                format!("only sculpting adds up, and this is {conflict}"),
                "choose mine or theirs there",
            ));
        }
        let choice = match keep {
            Keep::Both => Choice::Sum,
            _ if (keep == Keep::Mine) == self.is_mine_second() => Choice::Second,
            _ => Choice::First,
        };
        if self.unmerged_paths()?.is_empty() {
            return Ok(Vec::new());
        }

        let world = self.world()?;
        let _no_saves = ReadLock::take(self.folder());
        for file in self.unmerged_files()? {
            let overlaps = chosen.iter().flat_map(|conflict| &conflict.overlaps);
            let keys = overlaps.filter(|(path, _)| *path == file.path).map(|(_, key)| key.clone());
            let new_choices = keys.map(|key| (key, choice)).collect();
            if self.resolve_file(&world, &file, new_choices, markers, notify)? {
                self.git.run_on(&["add", "--all"], std::slice::from_ref(&file.path))?;
            }
        }
        if self.unmerged_paths()?.is_empty() {
            self.forget_progress();
        }
        self.conflicts()
    }

    /// Returns whether the file is settled.
    fn resolve_file(
        &self,
        world: &SourceWorld,
        file: &Unmerged,
        mut new_choices: Choices,
        markers: Markers,
        notify: Notify,
    ) -> Result<bool> {
        let edits = file.edits(world)?;
        let open = file.open_overlaps(world, &edits)?;
        // The list that the choices were made from may be older than the file.
        new_choices.retain(|key, _| open.iter().any(|overlap| overlap.key == *key));
        let is_settled = open.iter().all(|overlap| new_choices.contains_key(&overlap.key));
        let is_edited = !matches!(edits, Edits::None);
        if is_edited && !is_settled && new_choices.is_empty() {
            return Ok(false);
        }
        let mut choices = file.choices();
        choices.extend(new_choices.clone());

        let bytes = match edits {
            Edits::Settled => {
                notify(printable(&format!("{} stays as it was settled by hand", file.path)));
                return Ok(true);
            }
            Edits::AmongMarkers(text) => {
                // Edits on the losing side of a marker go with it.
                self.back_up(&file.path, "was edited by hand, and a choice changes it", notify)?;
                let (bytes, _) = file.merge_marked_text(world, &text, &new_choices)?;
                self.write_unmerged(file, bytes)?;
                return Ok(is_settled);
            }
            Edits::Unreadable => {
                let why = "has conflict markers that cannot be read, and is merged afresh";
                self.back_up(&file.path, why, notify)?;
                merge_with_markers(world, &file.path, file.versions(), &choices)?.0
            }
            Edits::OnTopOf(before) => {
                let chosen = file.merged(world, &choices)?.bytes;
                self.keep_edits(world, file, before.as_deref(), chosen, notify)?
            }
            Edits::None if markers == Markers::Write => {
                merge_with_markers(world, &file.path, file.versions(), &choices)?.0
            }
            Edits::None => file.merged(world, &choices)?.bytes,
        };

        // Markers that have gone count as settled by hand. So if Wold takes them out of a file that
        // is not settled, it notes that first, in case it dies in between.
        let has_markers = file.has_markers(bytes.as_deref());
        if !is_settled && file.was_marked() && !has_markers {
            self.remember_progress(file, Progress { choices: file.choices(), has_markers })?;
        }
        self.write_unmerged(file, bytes)?;
        if !is_settled {
            self.remember_progress(file, Progress { choices, has_markers })?;
        }
        Ok(is_settled)
    }

    /// Lays the edits that turned `before` into the file on disk over the `chosen` version.
    ///
    /// Where an edit is in the way of a choice, the choice wins and the file is backed up.
    fn keep_edits(
        &self,
        world: &SourceWorld,
        file: &Unmerged,
        before: Version,
        chosen: Option<Vec<u8>>,
        notify: Notify,
    ) -> Result<Option<Vec<u8>>> {
        let sides = [chosen.as_deref(), file.on_disk.as_deref()];
        let merged = versions::merge(world, &file.path, before, sides, &Choices::new());
        if !merged.as_ref().is_ok_and(|merged| merged.overlaps.is_empty()) {
            self.back_up(&file.path, "has an edit that the merge replaces", notify)?;
        }
        Ok(merged.map_or(chosen, |merged| merged.bytes))
    }

    fn write_unmerged(&self, file: &Unmerged, bytes: Option<Vec<u8>>) -> Result<()> {
        if bytes == file.on_disk {
            return Ok(());
        }
        let bytes = bytes.map(|bytes| file.with_line_ends(bytes));
        write_or_remove(&self.folder().join(&file.path), bytes.as_deref())
    }
}
