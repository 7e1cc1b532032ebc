//! A world that is open in an editor: unsaved work, undo, and what others do to its files meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use wold_core::{ContentId, Error, Rect, Result};

use super::history::{Direction, History};
use super::journal::{Journal, Unsaved, UnsavedFile};
use super::{Draft, LockUnit, stage};
use crate::files::{Blob, Content, Files, id_of};
use crate::save::Save;
use crate::sector::{BASE, MAPS, PAINT, SCULPTED};
use crate::{MANIFEST_FILE, SourceWorld, assets, layers};

/// The bytes of a stroke's files that a new session keeps in memory.
const DEFAULT_BUDGET: usize = 32 << 20;

/// A [`Draft`] that lasts, with undo. Dropping it keeps what is unsaved for the next session.
#[derive(Debug)]
pub struct Session {
    /// A stroke's files swap out to scratch space beyond this many bytes. They all do when it ends.
    pub budget: usize,
    /// How many files came back from an editor that ended without saving, or why none could.
    pub recovered: Result<usize>,
    /// The sectors and layers that may not change, each with the error that an edit gets.
    pub read_only: BTreeMap<LockUnit, Error>,
    /// The sectors and layers that have changed since these were last taken, each with the serial of
    /// the first step that did it.
    pub touched: BTreeMap<LockUnit, u64>,
    /// The files whose unsaved edits were merged with changes on disk, until these are taken.
    pub merged: Vec<String>,
    pub(super) draft: Draft,
    pub(super) history: History,
    journal: Journal,
    /// For each file that has been edited, the id of what the disk held when it was last seen.
    pub(super) saved: BTreeMap<String, Option<ContentId>>,
    /// The saved version of each file that has been edited, which is the base of a merge.
    pub(super) bases: BTreeMap<String, Arc<Blob>>,
    pub(super) conflicts: BTreeSet<String>,
    hidden: BTreeSet<String>,
    /// The samples that have changed since the last snapshot. It is `None` if nothing at all has.
    changes: Option<Vec<Rect>>,
}

impl Deref for Session {
    type Target = Draft;

    fn deref(&self) -> &Draft {
        &self.draft
    }
}

impl Session {
    /// Opens the world in `folder`, unless another editor has it.
    pub fn open(folder: &Path) -> Result<Self> {
        let mut world = SourceWorld::open(folder)?;
        world.cache_bases();
        let (journal, left_unsaved) = Journal::open(folder)?;
        let mut session = Self {
            budget: DEFAULT_BUDGET,
            recovered: Ok(0),
            read_only: BTreeMap::new(),
            touched: BTreeMap::new(),
            merged: Vec::new(),
            draft: Draft::new(world),
            history: History::default(),
            journal,
            saved: BTreeMap::new(),
            bases: BTreeMap::new(),
            conflicts: BTreeSet::new(),
            hidden: BTreeSet::new(),
            changes: None,
        };
        match left_unsaved {
            Ok(files) => {
                session.recover(&files)?;
                session.recovered = Ok(session.unsaved().len());
            }
            Err(error) => session.recovered = Err(error),
        }
        session.end_step()?;
        Ok(session)
    }

    /// Brings back the `files` that an earlier session left unsaved, as one step.
    fn recover(&mut self, files: &Unsaved) -> Result<()> {
        for (path, UnsavedFile { content, saved, base }) in files {
            let on_disk = self.draft.world.files.content(path)?;
            self.saved.insert(path.clone(), *saved);
            // If the journal has no base, the disk's version serves, unless that has changed.
            let unchanged_on_disk = on_disk.clone().filter(|blob| Some(blob.id) == *saved);
            if let Some(base) = base.clone().or(unchanged_on_disk) {
                self.bases.insert(path.clone(), base);
            }
            self.history.record("recovery", path, on_disk, content.clone());
            // It conflicts until the disk says otherwise, so that a version that equals the old save is kept too.
            self.conflicts.insert(path.clone());
            self.put(path, content.clone())?;
        }
        // A merge writes the journal again, so all that is in it must be back by then.
        for path in files.keys() {
            self.look_at_disk(path)?;
        }
        Ok(())
    }

    /// Runs `commands` as part of the step under way, which `label` names if it is new.
    ///
    /// If they fail, or would change something that is read-only, nothing changes.
    pub fn edit<T>(
        &mut self,
        label: &str,
        commands: impl FnOnce(&mut Draft) -> Result<T>,
    ) -> Result<T> {
        let before = self.draft.world.clone();
        let outcome = commands(&mut self.draft);
        let written = std::mem::take(&mut self.draft.written);
        let dabbed = std::mem::take(&mut self.draft.dabbed);

        let checked = outcome.and_then(|value| {
            let earlier_versions = self.check_written(&written, &before.files)?;
            Ok((value, earlier_versions))
        });
        let (value, earlier_versions) = match checked {
            Ok(checked) => checked,
            Err(error) => {
                self.draft.world = before;
                for path in &written {
                    self.draft.forget_tables(path);
                }
                return Err(error);
            }
        };

        for (path, earlier) in written.iter().zip(earlier_versions) {
            if !before.files.unsaved.contains_key(path) {
                self.note_first_edit(path, &earlier);
            }
            self.record_write(label, path, earlier, &dabbed);
        }
        if self.bytes_in_memory() > self.budget {
            self.swap_out()?;
        }
        Ok(value)
    }

    /// Checks that each `written` file may change, and returns what each held `before`.
    fn check_written(&self, written: &BTreeSet<String>, before: &Files) -> Result<Vec<Content>> {
        let mut earlier_versions = Vec::new();
        for path in written {
            let earlier = before.content(path)?;
            let now = &self.draft.world.files.unsaved[path];
            if id_of(now) != id_of(&earlier) {
                self.check_writable(path, now)?;
            }
            earlier_versions.push(earlier);
        }
        Ok(earlier_versions)
    }

    /// Takes in that a file with no unsaved edits, which held `on_disk`, has just been edited.
    fn note_first_edit(&mut self, path: &str, on_disk: &Content) {
        let has_changed_unseen = self.saved.get(path).is_some_and(|seen| *seen != id_of(on_disk));
        if has_changed_unseen {
            self.history.forget(path);
        }
        self.set_saved(path, on_disk);
    }

    /// Adds to the step under way that commands have replaced the `earlier` version of a file.
    fn record_write(&mut self, label: &str, path: &str, earlier: Content, dabbed: &[Rect]) {
        let now = self.draft.world.files.unsaved[path].clone();
        if self.matches_disk(path, &now) {
            self.draft.world.files.unset(path);
        }
        if id_of(&now) != id_of(&earlier) {
            self.changes.get_or_insert_default().extend(dabbed);
            self.touch(path, self.history.serial);
        }
        self.history.record(label, path, earlier, now);
    }

    /// Whether `content` is what the disk is known to hold at `path`, so that it needs no saving.
    fn matches_disk(&self, path: &str, content: &Content) -> bool {
        self.saved.get(path) == Some(&id_of(content)) && !self.conflicts.contains(path)
    }

    /// Records what the disk holds at a path.
    pub(super) fn set_saved(&mut self, path: &str, content: &Content) {
        self.saved.insert(path.into(), id_of(content));
        match content {
            Some(blob) => self.bases.insert(path.into(), Arc::clone(blob)),
            None => self.bases.remove(path),
        };
    }

    /// Refuses to give a read-only file new `content`. Going back to what is saved is always allowed.
    fn check_writable(&self, path: &str, content: &Content) -> Result<()> {
        let is_saved_version = self.saved.get(path) == Some(&id_of(content));
        match LockUnit::of(path).and_then(|part| self.read_only.get(&part)) {
            Some(refusal) if !is_saved_version => Err(refusal.clone()),
            _ => Ok(()),
        }
    }

    /// Notes that the step `serial` has changed the sector or layer that `path` belongs to.
    fn touch(&mut self, path: &str, serial: u64) {
        if let Some(part) = LockUnit::of(path) {
            self.touched.entry(part).or_insert(serial);
        }
    }

    /// The versions of files in the step under way and the one before. All older ones are swapped out.
    fn latest_blobs(&self) -> impl Iterator<Item = &Arc<Blob>> {
        let steps = self.history.open.iter().chain(self.history.done.last());
        let changes = steps.flat_map(|step| step.files.values());
        changes.flat_map(|change| change.before.iter().chain(&change.after))
    }

    /// The bytes that unsaved files and their earlier versions take in memory.
    pub fn bytes_in_memory(&self) -> usize {
        self.latest_blobs().map(|blob| blob.bytes_in_memory()).sum()
    }

    /// Moves the latest steps' versions from memory to scratch files.
    fn swap_out(&self) -> Result<()> {
        for blob in self.latest_blobs() {
            blob.swap_out(&self.journal.folder)?;
        }
        Ok(())
    }

    /// Whether a step is under way.
    pub fn is_in_step(&self) -> bool {
        self.history.open.is_some()
    }

    /// Ends the step under way, and makes it safe from a crash. If that fails, the work is still in memory.
    pub fn end_step(&mut self) -> Result<()> {
        self.history.close();
        self.draft.remainders.clear();
        self.swap_out()?;
        for base in self.bases.values().filter(|base| base.bytes_in_memory() > 0) {
            base.swap_out(&self.journal.folder)?;
        }
        let unsaved = self.draft.world.files.unsaved.iter().map(|(path, content)| {
            let base = self.bases.get(path).cloned();
            (path.clone(), UnsavedFile { content: content.clone(), saved: self.saved[path], base })
        });
        self.journal.write(unsaved.collect())
    }

    /// The label of the step that would be undone next, and that of the step that would be redone.
    pub fn next_steps(&self) -> [Option<&str>; 2] {
        let undo = self.history.open.as_ref().or(self.history.next(Direction::Undo));
        let redo = self.history.next(Direction::Redo);
        [undo, redo].map(|step| step.map(|step| step.label.as_str()))
    }

    /// Takes the latest step back, if there is one.
    pub fn undo(&mut self) -> Result<()> {
        self.undo_or_redo(Direction::Undo)
    }

    /// Does again the step that was undone last, if there is one.
    pub fn redo(&mut self) -> Result<()> {
        self.undo_or_redo(Direction::Redo)
    }

    /// Undoes the step with a `serial` from [`Self::touched`], and all after it. They can be redone.
    pub fn take_back(&mut self, serial: u64) -> Result<()> {
        self.history.close();
        while self.history.done.last().is_some_and(|step| step.serial >= serial) {
            self.restore(Direction::Undo)?;
        }
        Ok(())
    }

    /// Undoes or redoes one step, unless that would change something that is read-only.
    fn undo_or_redo(&mut self, direction: Direction) -> Result<()> {
        self.history.close();
        let Some(step) = self.history.next(direction).cloned() else { return Ok(()) };
        for (path, change) in &step.files {
            self.check_writable(path, change.result(direction))?;
        }
        // An undo is not taken back, since that would undo more.
        let serial = if direction == Direction::Undo { u64::MAX } else { step.serial };
        for path in step.files.keys() {
            self.touch(path, serial);
        }
        self.restore(direction)
    }

    /// Puts back every file of the next step. It goes on past an error, and returns the first.
    fn restore(&mut self, direction: Direction) -> Result<()> {
        let Some(step) = self.history.advance(direction) else { return Ok(()) };
        let mut outcome = Ok(());
        for (path, change) in &step.files {
            let put = self.put(path, change.result(direction).clone());
            outcome = outcome.and(put);
        }
        let ended = self.end_step();
        outcome.and(ended)
    }

    /// Makes `content` the editor's version of the file at `path`, with no step to undo.
    pub(super) fn put(&mut self, path: &str, content: Content) -> Result<()> {
        if self.matches_disk(path, &content) {
            self.draft.world.files.unset(path);
        } else {
            self.draft.world.files.set(path, content);
        }
        self.invalidate(path)
    }

    /// Drops all that was derived from the file at `path`, which reads otherwise than before.
    pub(super) fn invalidate(&mut self, path: &str) -> Result<()> {
        self.draft.forget_tables(path);
        let changes = self.changes.get_or_insert_default();
        if let Some(sector) = [SCULPTED, PAINT, MAPS].iter().find_map(|kind| kind.sector(path)) {
            changes.push(Rect::of_sector(sector));
        }
        if let Some(sector) = BASE.sector(path) {
            changes.push(self.draft.world.samples_over_base_file(sector));
            self.draft.world.forget_bases();
        }
        if path == MANIFEST_FILE { self.draft.world.reload() } else { Ok(()) }
    }

    /// The paths of the files that differ from the disk's.
    pub fn unsaved(&self) -> Vec<&str> {
        self.draft.world.files.unsaved.keys().map(String::as_str).collect()
    }

    /// Writes all that is unsaved, or nothing. It refuses while there are [conflicts](Self::conflicts).
    pub fn save(&mut self) -> Result<()> {
        self.history.close();
        let paths: Vec<String> = self.draft.world.files.unsaved.keys().cloned().collect();
        if paths.is_empty() {
            return self.end_step();
        }
        let save = Save::begin_at_once(self.draft.world.folder())?;
        for path in &paths {
            self.look_at_disk(path)?;
        }
        let files = self.draft.world.files.clone();
        if let Some(path) = self.conflicts.first() {
            return Err(Error::new(
                files.folder.join(path),
                "this file has changed on disk since you edited it",
                "choose which version to keep, and save again",
            ));
        }
        stage(&save, &files)?;
        save.commit()?;
        for (path, content) in files.unsaved.iter() {
            self.set_saved(path, content);
        }
        self.draft.world.files.unsaved = Arc::default();
        self.end_step()
    }

    /// Closes the world, and gives up what is unsaved.
    pub fn discard(mut self) -> Result<()> {
        self.journal.write(BTreeMap::new())
    }

    /// Copies a file into `assets/` at once, with all that a model needs, and returns its path there.
    pub fn import(&mut self, file: &Path) -> Result<String> {
        let folder = self.draft.world.folder();
        let save = Save::begin_at_once(folder)?;
        let gathered = layers::gather(folder, file, assets::is_model(file))?;
        for (path, bytes) in &gathered.files {
            save.write(Path::new(path), bytes)?;
        }
        save.commit()?;
        Ok(gathered.path)
    }

    /// The layers whose contents a [snapshot](Self::take_changes) leaves out.
    pub fn hidden(&self) -> &BTreeSet<String> {
        &self.hidden
    }

    /// Hides or shows a layer. No file changes.
    pub fn set_hidden(&mut self, layer: &str, is_hidden: bool) {
        if is_hidden {
            self.hidden.insert(layer.into());
        } else {
            self.hidden.remove(layer);
        }
        self.changes.get_or_insert_default();
    }

    /// A snapshot of the world as it shows now, and the samples that differ from the last snapshot.
    ///
    /// It is `None` if nothing has changed since then.
    pub fn take_changes(&mut self) -> Option<(SourceWorld, Vec<Rect>)> {
        let mut samples = self.changes.take()?;
        samples.dedup();
        let mut world = self.draft.world.clone();
        world.hidden.clone_from(&self.hidden);
        Some((world, samples))
    }
}
