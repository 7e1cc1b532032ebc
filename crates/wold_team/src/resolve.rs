//! Makes the user's choices in unmerged files, and keeps what they have edited there by hand.

use wold_core::{Error, Result};
use wold_merge::{Choice, Choices, Version, Versions};
use wold_source::{ReadLock, SourceWorld};

use crate::backup::write_or_remove;
use crate::git::printable;
use crate::markers::merge_without_markers;
use crate::unmerged::{Edits, Progress, Unmerged};
use crate::{Conflict, Keep, Markers, Notify, Repository};

impl Repository {
    /// Settles the `chosen` conflicts, and stages each file that has no more. Gives those that are left.
    ///
    /// With none `chosen`, it merges and stages the files that need no choice.
    pub fn resolve(
        &self,
        chosen: &[Conflict],
        keep: Keep,
        markers: Markers,
        notify: Notify,
    ) -> Result<Vec<Conflict>> {
        if keep == Keep::Both
            && let Some(conflict) = chosen.iter().find(|conflict| !conflict.can_sum)
        {
            return Err(Error::new(
                self.folder().join(conflict.path()),
                format!("only sculpting adds up, and this is {conflict}"),
                "choose mine or theirs there",
            ));
        }
        let choice = self.choice_for(keep);
        if self.unmerged_paths()?.is_empty() {
            return Ok(Vec::new());
        }

        let world = self.world()?;
        let _no_saves = ReadLock::take(self.folder());
        for file in self.unmerged_files()? {
            let overlaps = chosen.iter().flat_map(|conflict| &conflict.overlaps);
            let in_file = overlaps.filter(|overlap| overlap.path == file.path);
            let new_choices = in_file.map(|overlap| (overlap.key.clone(), choice)).collect();
            if self.resolve_file(&world, &file, new_choices, markers, notify)? {
                self.git.command(&["add", "--all"]).run_on(std::slice::from_ref(&file.path))?;
            }
        }
        if self.unmerged_paths()?.is_empty() {
            self.forget_progress();
        }
        self.conflicts()
    }

    /// The side of git's merge that holds the work to keep.
    fn choice_for(&self, keep: Keep) -> Choice {
        match keep {
            Keep::Both => Choice::Sum,
            Keep::Mine if self.is_mine_second() => Choice::Second,
            Keep::Mine => Choice::First,
            Keep::Theirs if self.is_mine_second() => Choice::First,
            Keep::Theirs => Choice::Second,
        }
    }

    /// Rewrites one file with more choices made. Returns whether it has no conflict left.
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
                let merged = file.merge_marked_text(world, &text, &new_choices)?;
                self.write_unmerged(file, merged.bytes)?;
                return Ok(is_settled);
            }
            Edits::Unreadable => {
                let why = "has conflict markers that cannot be read, and is merged afresh";
                self.back_up(&file.path, why, notify)?;
                file.marked(world, &choices)?.bytes
            }
            Edits::OnTopOf(before) => {
                let chosen = file.merged(world, &choices)?.bytes;
                self.keep_edits(world, file, before.as_deref(), chosen, notify)?
            }
            Edits::None if markers == Markers::Write => file.marked(world, &choices)?.bytes,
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
        let versions =
            Versions { base: before, first: chosen.as_deref(), second: file.on_disk.as_deref() };
        let merged = merge_without_markers(world, &file.path, versions, &Choices::new());
        if !merged.as_ref().is_ok_and(|merged| merged.overlaps.is_empty()) {
            self.back_up(&file.path, "has an edit that the merge replaces", notify)?;
        }
        Ok(merged.map_or(chosen, |merged| merged.bytes))
    }

    /// Replaces or removes an unmerged file, unless it holds these bytes already.
    fn write_unmerged(&self, file: &Unmerged, bytes: Option<Vec<u8>>) -> Result<()> {
        if bytes == file.on_disk {
            return Ok(());
        }
        let bytes = bytes.map(|bytes| file.with_line_ends(bytes));
        write_or_remove(&self.folder().join(&file.path), bytes.as_deref())
    }
}
