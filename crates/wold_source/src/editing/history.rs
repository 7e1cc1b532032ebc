//! The steps that can be undone and redone, each as the files before and after it.

use std::collections::BTreeMap;

use crate::files::{Content, id_of};

const MOST_STEPS: usize = 1000;

#[derive(Clone, Debug, Default)]
pub(super) struct Step {
    pub(super) label: String,
    /// Later steps have higher ones.
    pub(super) serial: u64,
    pub(super) files: BTreeMap<String, [Content; 2]>,
}

#[derive(Debug, Default)]
pub(super) struct History {
    pub(super) done: Vec<Step>,
    pub(super) undone: Vec<Step>,
    /// The step under way.
    pub(super) open: Option<Step>,
    /// That of the step under way, or else of the next.
    pub(super) serial: u64,
}

impl History {
    pub(super) fn record(&mut self, label: &str, path: &str, [before, after]: [Content; 2]) {
        let step = self.open.get_or_insert_with(|| Step {
            label: label.into(),
            serial: self.serial,
            ..Step::default()
        });
        step.files.entry(path.into()).or_insert([before, None])[1] = after;
    }

    /// Ends the step under way. One that changed nothing leaves no trace.
    pub(super) fn close(&mut self) {
        let Some(mut step) = self.open.take() else { return };
        self.serial += 1;
        step.files.retain(|_, [before, after]| id_of(before) != id_of(after));
        if !step.files.is_empty() {
            self.undone.clear();
            self.done.drain(..self.done.len().saturating_sub(MOST_STEPS - 1));
            self.done.push(step);
        }
    }

    /// Drops each step that would put an older version over a file, and those that lie beyond it.
    pub(super) fn forget(&mut self, path: &str) {
        for steps in [&mut self.done, &mut self.undone] {
            let reach = steps
                .iter()
                .rposition(|step| step.files.contains_key(path))
                .map_or(0, |index| index + 1);
            steps.drain(..reach);
        }
        self.open.iter_mut().for_each(|step| _ = step.files.remove(path));
    }
}
