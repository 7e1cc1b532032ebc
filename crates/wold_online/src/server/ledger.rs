//! The stored changes, with those on top that have been accepted and not yet written.

use std::collections::BTreeMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use wold_core::{ObjectId, Result};
use wold_save::{Change, Save};
use wold_stream::QuickMap;

use super::ChangeStore;
use super::cells::Cell;
use super::store::Row;

/// The server's view of every object's record.
#[derive(Debug)]
pub(super) struct Ledger {
    pub(super) store: ChangeStore,
    unwritten: BTreeMap<ObjectId, Row>,
    /// The rows that this tick has read or changed. Many players get the same ones.
    recent: QuickMap<ObjectId, Arc<Row>>,
    /// A save with nothing but the switches, which knows what they keep away.
    switches: Save,
    /// The name of each switch that the world has or that is on, by its id.
    switch_names: QuickMap<ObjectId, String>,
}

impl Ledger {
    pub(super) fn new(store: ChangeStore) -> Result<Self> {
        let mut switches = Save::default();
        switches.set_switched_content(Arc::clone(store.world().save().switched_content()));
        let names: Vec<String> =
            store.world().manifest().switches().into_iter().map(str::to_owned).collect();
        let stored = store.switches()?;
        let mut ledger = Self {
            store,
            unwritten: BTreeMap::new(),
            recent: QuickMap::default(),
            switches,
            switch_names: QuickMap::default(),
        };
        for change in
            names.into_iter().map(|name| Change::Switch { name, is_on: false }).chain(stored)
        {
            ledger.apply_to_switches(&change);
        }
        Ok(ledger)
    }

    pub(super) fn row(&mut self, id: ObjectId) -> Result<Arc<Row>> {
        let row = match self.recent.entry(id) {
            Entry::Occupied(occupied) => occupied.into_mut(),
            Entry::Vacant(vacant) => vacant.insert(Arc::new(self.store.row(id)?)),
        };
        Ok(Arc::clone(row))
    }

    /// The ids that a cell has in the store or will have there. Some of the former may have left it.
    pub(super) fn ids_in(&self, cell: Cell) -> Result<Vec<ObjectId>> {
        let mut ids = self.store.ids_in(cell)?;
        ids.extend(self.unwritten_in(cell));
        Ok(ids)
    }

    /// At most how many objects a cell has.
    pub(super) fn count_in(&self, cell: Cell) -> Result<u32> {
        Ok(self.store.count_in(cell)? + self.unwritten_in(cell).count() as u32)
    }

    fn unwritten_in(&self, cell: Cell) -> impl Iterator<Item = ObjectId> {
        let rows = self.unwritten.iter();
        rows.filter(move |(_, row)| row.cells.contains(&cell)).map(|(&id, _)| id)
    }

    pub(super) fn set(&mut self, id: ObjectId, row: Row) {
        match row.record.switch() {
            Some(name) => {
                self.apply_to_switches(&Change::Switch { name: name.to_owned(), is_on: true })
            }
            None => self.switches.apply(&Change::Reset { id }),
        }
        self.recent.insert(id, Arc::new(row.clone()));
        self.unwritten.insert(id, row);
    }

    /// Writes all that has been set. After a failure it is all still here, for the next call.
    pub(super) fn commit(&mut self) -> Result<()> {
        if !self.unwritten.is_empty() {
            self.store.write(&self.unwritten)?;
            self.unwritten.clear();
        }
        Ok(())
    }

    /// Forgets the rows that the store has too.
    pub(super) fn end_tick(&mut self) {
        self.recent.retain(|id, _| self.unwritten.contains_key(id));
    }

    pub(super) fn is_switched_away(&self, id: ObjectId) -> bool {
        self.switches.record(id).is_some()
    }

    pub(super) fn switch_named_by(&self, id: ObjectId) -> Option<&str> {
        self.switch_names.get(&id).map(String::as_str)
    }

    fn apply_to_switches(&mut self, change: &Change) {
        if let Change::Switch { name, .. } = change {
            self.switch_names.insert(change.id(), name.clone());
        }
        self.switches.apply(change);
    }
}
