//! Undo for the lab's DNA.

use wold_flora::Dna;

/// How many steps back the lab can go.
const MAX_UNDOS: usize = 200;

/// Each version that the DNA has had, the oldest first. The last is the present one.
#[derive(Default)]
pub(crate) struct UndoHistory(Vec<Dna>);

impl UndoHistory {
    /// Adds `dna` as a step, unless it is the same as the last.
    pub(crate) fn record(&mut self, dna: &Dna) {
        if self.0.last() == Some(dna) {
            return;
        }
        let excess = self.0.len().saturating_sub(MAX_UNDOS);
        self.0.drain(..excess);
        self.0.push(dna.clone());
    }

    /// Whether there is a version before the present one.
    pub(crate) fn can_undo(&self) -> bool {
        self.0.len() > 1
    }

    /// Drops the present version, and sets `dna` to the one before.
    pub(crate) fn undo(&mut self, dna: &mut Dna) {
        self.0.pop();
        if let Some(previous) = self.0.last() {
            dna.clone_from(previous);
        }
    }
}
