//! A world that is open in an editor: unsaved work, undo, and what others do to its files meanwhile.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;
use std::path::Path;
use std::sync::Arc;

use wold_core::{Cache, ContentId, Error, Rect, Result};

use super::history::History;
use super::journal::{Journal, UnsavedFile};
use super::{Draft, Part, stage};
use crate::files::{Blob, Content, id_of};
use crate::save::Save;
use crate::sector::{BASE, MAPS, PAINT, SCULPTED};
use crate::world::CACHED_BASES;
use crate::{MANIFEST_FILE, SourceWorld};

/// A [`Draft`] that lasts. Dropping it keeps what is unsaved for the next one.
#[derive(Debug)]
pub struct Session {
    /// A stroke's files swap out to scratch space beyond this many bytes. They all do when it ends.
    pub budget: usize,
    /// How many files came back from an editor that ended without saving, or why none could.
    pub recovered: Result<usize>,
    /// The parts that may not change, each with its refusal.
    pub read_only: BTreeMap<Part, Error>,
    /// The parts that have changed since these were last taken, each with the first step that did it.
    pub touched: BTreeMap<Part, u64>,
    /// The files whose unsaved edits were merged with changes on disk, until these are taken.
    pub merged: Vec<String>,
    pub(super) draft: Draft,
    pub(super) history: History,
    journal: Journal,
    /// What the disk held when last seen, for each file that has been edited.
    pub(super) saved: BTreeMap<String, Option<ContentId>>,
    /// Those saved versions themselves, which are the bases of merges.
    pub(super) bases: BTreeMap<String, Arc<Blob>>,
    pub(super) conflicts: BTreeSet<String>,
    hidden: BTreeSet<String>,
    /// `Some` once anything has changed, with the samples that have.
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
        world.bases = Some(Arc::new(Cache::new(CACHED_BASES)));
        let (journal, left) = Journal::open(folder)?;
        let recovered = left.as_ref().map(|_| 0).map_err(Clone::clone);
        let mut session = Self {
            budget: 32 << 20,
            recovered,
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
        let left = left.unwrap_or_default();
        for (path, UnsavedFile { content, saved, base }) in left.iter() {
            let on_disk = session.draft.world.files.content(path)?;
            session.saved.insert(path.clone(), *saved);
            let base = base.clone().or(on_disk.clone().filter(|blob| Some(blob.id) == *saved));
            session.bases.extend(base.map(|base| (path.clone(), base)));
            session.history.record("recovery", path, [on_disk, content.clone()]);
            // Until the disk says otherwise, so that a version that equals the old save is kept too.
            session.conflicts.insert(path.clone());
            session.put(path, content.clone())?;
        }
        // A merge writes the journal again, so all that is in it must be back by then.
        for path in left.keys() {
            session.look_at_disk(path)?;
        }
        session.recovered = session.recovered.clone().map(|_| session.unsaved().len());
        session.end_step().map(|()| session)
    }

    /// Runs commands as part of the step under way, which `label` names if it is new. If they fail, nothing changes.
    pub fn edit<T>(
        &mut self,
        label: &str,
        commands: impl FnOnce(&mut Draft) -> Result<T>,
    ) -> Result<T> {
        let before = self.draft.world.clone();
        let outcome = commands(&mut self.draft);
        let (written, dabbed) =
            (std::mem::take(&mut self.draft.written), std::mem::take(&mut self.draft.dabbed));
        let earlier = |path: &String| before.files.content(path);
        let (outcome, earlier) = match outcome.and_then(|outcome| {
            let earlier = written.iter().map(earlier).collect::<Result<Vec<_>>>()?;
            for (path, earlier) in written.iter().zip(&earlier) {
                let now = &self.draft.world.files.unsaved[path];
                if id_of(now) != id_of(earlier) {
                    self.check_writable(path, now)?;
                }
            }
            Ok((outcome, earlier))
        }) {
            Ok(both) => both,
            Err(fault) => {
                self.draft.world = before;
                written.iter().for_each(|path| self.draft.forget_tables(path));
                return Err(fault);
            }
        };
        for (path, earlier) in written.iter().zip(earlier) {
            let now = self.draft.world.files.unsaved[path].clone();
            if !before.files.unsaved.contains_key(path) {
                if self.saved.get(path).is_some_and(|seen| *seen != id_of(&earlier)) {
                    self.history.forget(path);
                }
                self.set_saved(path, &earlier);
            }
            if id_of(&now) == self.saved[path] && !self.conflicts.contains(path) {
                self.draft.world.files.unset(path);
            }
            if id_of(&now) != id_of(&earlier) {
                self.changes.get_or_insert_default().extend(&dabbed);
                self.touch(path, self.history.serial);
            }
            self.history.record(label, path, [earlier, now]);
        }
        if self.bytes_in_memory() > self.budget {
            self.swap_out()?;
        }
        Ok(outcome)
    }

    /// Records what the disk holds at a path.
    pub(super) fn set_saved(&mut self, path: &str, content: &Content) {
        self.saved.insert(path.into(), id_of(content));
        match content {
            Some(blob) => self.bases.insert(path.into(), Arc::clone(blob)),
            None => self.bases.remove(path),
        };
    }

    /// Going back to what is saved is always allowed.
    fn check_writable(&self, path: &str, content: &Content) -> Result<()> {
        let refusal = Part::of(path).and_then(|part| self.read_only.get(&part));
        refusal
            .filter(|_| self.saved.get(path) != Some(&id_of(content)))
            .cloned()
            .map_or(Ok(()), Err)
    }

    fn touch(&mut self, path: &str, serial: u64) {
        if let Some(part) = Part::of(path) {
            self.touched.entry(part).or_insert(serial);
        }
    }

    fn latest_blobs(&self) -> impl Iterator<Item = &Arc<Blob>> {
        self.history
            .open
            .iter()
            .chain(self.history.done.last())
            .flat_map(|step| step.files.values().flatten().flatten())
    }

    /// What unsaved files and their earlier versions take.
    pub fn bytes_in_memory(&self) -> usize {
        self.latest_blobs().map(|blob| blob.bytes_in_memory()).sum()
    }

    fn swap_out(&self) -> Result<()> {
        self.latest_blobs().try_for_each(|blob| blob.swap_out(&self.journal.folder).map(drop))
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

    /// The labels of the steps that would be undone and redone next.
    pub fn next_steps(&self) -> [Option<&str>; 2] {
        [self.history.open.as_ref().or(self.history.done.last()), self.history.undone.last()]
            .map(|step| step.map(|step| step.label.as_str()))
    }

    /// Takes the latest step back, if there is one.
    pub fn undo(&mut self) -> Result<()> {
        self.turn(0)
    }

    /// Does again the step that was undone last, if there is one.
    pub fn redo(&mut self) -> Result<()> {
        self.turn(1)
    }

    /// Undoes a step that [`Self::touched`] gave, and all after it. They can be redone.
    pub fn take_back(&mut self, serial: u64) -> Result<()> {
        self.history.close();
        while self.history.done.last().is_some_and(|step| step.serial >= serial) {
            self.restore(0)?;
        }
        Ok(())
    }

    fn turn(&mut self, side: usize) -> Result<()> {
        self.history.close();
        let Some(step) = [&self.history.done, &self.history.undone][side].last().cloned() else {
            return Ok(());
        };
        step.files
            .iter()
            .try_for_each(|(path, contents)| self.check_writable(path, &contents[side]))?;
        // An undo is not taken back, since that would undo more.
        step.files
            .keys()
            .for_each(|path| self.touch(path, if side == 0 { u64::MAX } else { step.serial }));
        self.restore(side)
    }

    fn restore(&mut self, side: usize) -> Result<()> {
        let History { done, undone, .. } = &mut self.history;
        let (from, to) = if side == 0 { (done, undone) } else { (undone, done) };
        let Some(step) = from.pop() else { return Ok(()) };
        to.push(step.clone());
        let outcomes: Vec<_> = step
            .files
            .into_iter()
            .map(|(path, contents)| self.put(&path, contents[side].clone()))
            .collect();
        outcomes.into_iter().chain([self.end_step()]).collect()
    }

    pub(super) fn put(&mut self, path: &str, content: Content) -> Result<()> {
        match self.saved.get(path) == Some(&id_of(&content)) && !self.conflicts.contains(path) {
            true => self.draft.world.files.unset(path),
            false => self.draft.world.files.set(path, content),
        }
        self.note(path)
    }

    /// Takes in that a file reads otherwise than before.
    pub(super) fn note(&mut self, path: &str) -> Result<()> {
        self.draft.forget_tables(path);
        let sector = [BASE, SCULPTED, PAINT, MAPS].iter().find_map(|shelf| shelf.sector(path));
        self.changes.get_or_insert_default().extend(sector.map(Rect::of_sector));
        if BASE.sector(path).is_some() {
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
        paths.iter().try_for_each(|path| self.look_at_disk(path))?;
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
        let is_model = file.extension().is_some_and(|ending| {
            ending.eq_ignore_ascii_case("glb") || ending.eq_ignore_ascii_case("gltf")
        });
        let save = Save::begin_at_once(folder)?;
        let (path, files) = crate::layers::gather(folder, file, is_model)?;
        files.iter().try_for_each(|(path, bytes)| save.write(Path::new(path), bytes))?;
        save.commit().map(|()| path)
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

    /// If anything has changed since the last call: the world as it shows now, and the samples that differ.
    pub fn take_changes(&mut self) -> Option<(SourceWorld, Vec<Rect>)> {
        let mut samples = self.changes.take()?;
        samples.dedup();
        let mut world = self.draft.world.clone();
        world.hidden.clone_from(&self.hidden);
        Some((world, samples))
    }
}
