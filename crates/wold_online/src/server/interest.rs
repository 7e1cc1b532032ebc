//! Which cells one player has, and which records they are still owed.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use glam::DVec2;
use wold_core::{ObjectId, Result};
use wold_save::Record;
use wold_terrain::Area;

use super::cells::Cell;
use super::ledger::Ledger;

/// A cell stays until it is this many metres beyond the view distance, so that pacing to and fro resends nothing.
const HYSTERESIS: f64 = 128.0;
/// No further cell is read while this many records are owed.
const MAX_BACKLOG: usize = 1024;

/// One player's area of interest.
///
/// It owes them ids and not records, so an object that changes many times is sent once, as it is by then.
#[derive(Debug, Default)]
pub(super) struct Interest {
    /// The cells whose records the player has or is owed.
    cells: BTreeSet<Cell>,
    /// The cells that are in range and not among those yet. The nearest is last.
    to_enter: Vec<Cell>,
    to_leave: Vec<Cell>,
    /// What has changed in the player's cells, which is sent first.
    changed: BTreeSet<ObjectId>,
    /// What is in the cells that they have entered or left, in that order.
    backlog: VecDeque<ObjectId>,
}

impl Interest {
    /// Works out which cells to enter and to leave, for a player who looks from some places.
    pub(super) fn aim(&mut self, views: &[DVec2], distance: f64) {
        let mut near: BTreeMap<Cell, f64> = BTreeMap::from([(Cell::EVERYWHERE, -1.0)]);
        for &view in views {
            for cell in Cell::covering(Area::around(view, distance + HYSTERESIS)) {
                let nearest = near.entry(cell).or_insert(f64::INFINITY);
                *nearest = nearest.min(cell.distance(view));
            }
        }
        let is_within =
            |cell: &Cell, metres: f64| near.get(cell).is_some_and(|&nearest| nearest <= metres);
        self.to_leave = self
            .cells
            .iter()
            .copied()
            .filter(|cell| !is_within(cell, distance + HYSTERESIS))
            .collect();
        self.to_enter = near
            .keys()
            .copied()
            .filter(|cell| is_within(cell, distance) && !self.cells.contains(cell))
            .collect();
        self.to_enter.sort_by(|a, b| near[b].total_cmp(&near[a]));
    }

    /// Enters and leaves up to `count` of the cells that [`Self::aim`] has found.
    pub(super) fn move_on(&mut self, ledger: &Ledger, count: usize) -> Result<()> {
        for _ in 0..count {
            if self.backlog.len() >= MAX_BACKLOG {
                break;
            }
            if let Some(&cell) = self.to_enter.last() {
                self.backlog.extend(ledger.ids_in(cell)?);
                self.cells.insert(cell);
                self.to_enter.pop();
            } else if let Some(&cell) = self.to_leave.last() {
                self.backlog.extend(ledger.ids_in(cell)?);
                self.cells.remove(&cell);
                self.to_leave.pop();
            } else {
                break;
            }
        }
        Ok(())
    }

    /// Notes that an object has changed, if one of the `cells` that it was or is in is the player's.
    pub(super) fn notice(&mut self, id: ObjectId, cells: &[Cell]) {
        if self.has_any(cells) {
            self.changed.insert(id);
        }
    }

    /// Takes the next id that is owed.
    pub(super) fn next_owed(&mut self) -> Option<ObjectId> {
        self.changed.pop_first().or_else(|| self.backlog.pop_front())
    }

    /// Takes an id out of those that have changed, since it is being sent anyway.
    pub(super) fn settle(&mut self, id: ObjectId) {
        self.changed.remove(&id);
    }

    /// What the player should have of an object: its record, unless that is in none of their cells.
    pub(super) fn record_to_send(
        &self,
        id: ObjectId,
        ledger: &mut Ledger,
    ) -> Result<Option<Record>> {
        let row = ledger.row(id)?;
        Ok(self.has_any(&row.cells).then(|| row.record.clone()))
    }

    /// How many ids are owed.
    pub(super) fn owed_count(&self) -> usize {
        self.changed.len() + self.backlog.len()
    }

    /// Whether the player has been sent the contents of just the cells that are in range.
    pub(super) fn is_complete(&self) -> bool {
        self.backlog.is_empty() && self.to_enter.is_empty() && self.to_leave.is_empty()
    }

    fn has_any(&self, cells: &[Cell]) -> bool {
        cells.iter().any(|cell| self.cells.contains(cell))
    }
}
