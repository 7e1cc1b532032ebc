//! The steps that can be undone and redone, each as the files before and after it.

use std::collections::BTreeMap;

use crate::files::{Content, id_of};

/// The most steps that can be undone.
const MAX_STEPS: usize = 1000;

/// Which way to move through the history.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Direction {
    Undo,
    Redo,
}

/// What one step has done to one file.
#[derive(Clone, Debug)]
pub(super) struct FileChange {
    pub(super) before: Content,
    pub(super) after: Content,
}

impl FileChange {
    /// What the file holds once its step is undone or redone.
    pub(super) fn result(&self, direction: Direction) -> &Content {
        match direction {
            Direction::Undo => &self.before,
            Direction::Redo => &self.after,
        }
    }
}

/// All that one undo takes back.
#[derive(Clone, Debug)]
pub(super) struct Step {
    /// What menus call the step.
    pub(super) label: String,
    /// The step's number. Later steps have higher ones.
    pub(super) serial: u64,
    /// What the step has done to each file, by its path.
    pub(super) files: BTreeMap<String, FileChange>,
}

/// The undo stack, the redo stack, and the step that is under way.
#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) done: Vec<Step>,
    pub(super) undone: Vec<Step>,
    /// The step under way.
    pub(super) open: Option<Step>,
    /// The serial of the step under way, or else of the next.
    pub(super) serial: u64,
}

impl History {
    /// Adds a change to the step under way. If there is none, it starts one with this `label`.
    pub(super) fn record(&mut self, label: &str, path: &str, before: Content, after: Content) {
        let step = self.open.get_or_insert_with(|| Step {
            label: label.into(),
            serial: self.serial,
            files: BTreeMap::new(),
        });
        // A file that the step has changed already keeps its first `before`.
        let change = step.files.entry(path.into()).or_insert(FileChange { before, after: None });
        change.after = after;
    }

    /// Ends the step under way. One that changed nothing leaves no trace.
    pub(super) fn close(&mut self) {
        let Some(mut step) = self.open.take() else { return };
        self.serial += 1;
        step.files.retain(|_, change| id_of(&change.before) != id_of(&change.after));
        if step.files.is_empty() {
            return;
        }
        self.undone.clear();
        self.done.push(step);
        let excess = self.done.len().saturating_sub(MAX_STEPS);
        self.done.drain(..excess);
    }

    /// The finished step that would be undone or redone next.
    pub(super) fn next(&self, direction: Direction) -> Option<&Step> {
        match direction {
            Direction::Undo => self.done.last(),
            Direction::Redo => self.undone.last(),
        }
    }

    /// Moves the next step to the other stack, and returns it.
    pub(super) fn advance(&mut self, direction: Direction) -> Option<Step> {
        let (from, to) = match direction {
            Direction::Undo => (&mut self.done, &mut self.undone),
            Direction::Redo => (&mut self.undone, &mut self.done),
        };
        let step = from.pop()?;
        to.push(step.clone());
        Some(step)
    }

    /// Drops each step that would put an older version over the file at `path`, and all beyond it.
    pub(super) fn forget(&mut self, path: &str) {
        for steps in [&mut self.done, &mut self.undone] {
            if let Some(nearest) = steps.iter().rposition(|step| step.files.contains_key(path)) {
                steps.drain(..=nearest);
            }
        }
        if let Some(step) = &mut self.open {
            step.files.remove(path);
        }
    }
}
