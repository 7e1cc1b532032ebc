//! What a save holds for one object.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ObjectId, Placement, Properties};

use crate::change::STAMP_NAMES;
use crate::planted::PLANTED_NAMES;
use crate::{Change, ComponentNames};

/// The record of a switch that is on has one component, with this name. It holds the switch's own name.
const SWITCH: &str = "wold switch";

/// All that a game has done to one object.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Where the object comes from, or that it is gone.
    pub origin: Origin,
    /// Where the object stands, if the game has placed or moved it.
    pub placement: Option<Placement>,
    /// The changed fields of each component as JSON, by type name. `None` means that it was removed.
    pub components: BTreeMap<String, Option<String>>,
}

/// Where the object of a [`Record`] comes from.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Origin {
    /// It was baked, and its zone still holds it.
    #[default]
    Baked,
    /// The game placed it, as a copy of the prefab with this name.
    Placed(String),
    /// It was baked, and the game has moved it out of its zone.
    Adopted(Adoption),
    /// It was baked, and the game has destroyed it.
    Destroyed,
}

/// What a save keeps of a baked object that has moved.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Adoption {
    /// The object's prefab's name or its model's path.
    pub prefab: String,
    /// The name of the zone that the object is baked into.
    pub zone: Option<String>,
    /// The fields in which the object differs from its prefab.
    pub properties: Properties,
}

impl Record {
    /// The object's `Stamp` component as JSON, if the game has given it one.
    pub fn stamp_json(&self) -> Option<&str> {
        self.component_json(STAMP_NAMES)
    }

    /// The object's [`Planted`](crate::Planted) component as JSON and its place, if the game has planted it.
    pub fn planted(&self) -> Option<(&str, Placement)> {
        if self.origin == Origin::Destroyed {
            return None;
        }
        self.component_json(PLANTED_NAMES).zip(self.placement)
    }

    /// The name of the switch that this records as on, if it is a switch's.
    pub fn switch(&self) -> Option<&str> {
        self.components.get(SWITCH)?.as_deref()
    }

    /// The JSON of a component, under either of its names.
    fn component_json(&self, names: ComponentNames) -> Option<&str> {
        let json = |name: &str| self.components.get(name)?.as_deref();
        json(names.short).or_else(|| json(names.qualified))
    }

    /// The prefab and place of an object that streams by where it is: one that was placed or adopted.
    pub fn loose(&self) -> Option<(&str, Placement)> {
        match &self.origin {
            Origin::Placed(prefab) | Origin::Adopted(Adoption { prefab, .. }) => {
                Some((prefab, self.placement?))
            }
            Origin::Baked | Origin::Destroyed => None,
        }
    }

    /// Adds a change to the record. One whose placement is not finite does nothing.
    pub fn apply(&mut self, change: Change) {
        let is_placed = matches!(self.origin, Origin::Placed(_));
        match change {
            Change::Reset { .. } | Change::Switch { is_on: false, .. } => *self = Self::default(),
            Change::Switch { name, .. } => {
                *self = Self {
                    components: BTreeMap::from([(SWITCH.into(), Some(name))]),
                    ..Self::default()
                };
            }
            Change::Place { placement, .. }
            | Change::Adopt { placement, .. }
            | Change::Move { placement, .. }
                if !placement.is_finite() => {}
            Change::Place { prefab, placement, .. } => {
                self.origin = match self.origin {
                    Origin::Baked | Origin::Placed(_) => Origin::Placed(prefab),
                    // The id is a baked object's, which must not come back when this one goes.
                    Origin::Adopted(_) | Origin::Destroyed => {
                        Origin::Adopted(Adoption { prefab, ..Adoption::default() })
                    }
                };
                self.placement = Some(placement);
            }
            // Only a reset or a new placing brings back what is destroyed.
            _ if self.origin == Origin::Destroyed => {}
            Change::Adopt { prefab, zone, properties, placement, .. } => {
                self.origin = Origin::Adopted(Adoption { prefab, zone, properties });
                self.placement = Some(placement);
            }
            Change::Move { placement, .. } => self.placement = Some(placement),
            // A placed object leaves no trace.
            Change::Destroy { .. } if is_placed => *self = Self::default(),
            Change::Destroy { .. } => *self = Self { origin: Origin::Destroyed, ..Self::default() },
            Change::Component { name, value, .. } => {
                self.components.insert(name, value);
            }
        }
    }

    /// The changes that turn this record into `new`, for the object `id`.
    ///
    /// Where they can, they leave out a [`Change::Reset`], which makes the object spawn afresh.
    pub fn changes_to(&self, new: &Self, id: ObjectId) -> Vec<Change> {
        let mut changes = new.changes(id);
        changes.retain(|change| !self.has_had(change));
        // Placing an object again would respawn it too.
        if self.origin == new.origin
            && let Some(first @ (Change::Place { .. } | Change::Adopt { .. })) = changes.first_mut()
            && let Some(placement) = new.placement
        {
            *first = Change::Move { id, placement };
        }

        let mut outcome = self.clone();
        for change in &changes {
            outcome.apply(change.clone());
        }
        if outcome == *new {
            return changes;
        }
        [Change::Reset { id }].into_iter().chain(new.changes(id)).collect()
    }

    /// Whether applying a change would leave the record as it is.
    fn has_had(&self, change: &Change) -> bool {
        let mut changed = self.clone();
        changed.apply(change.clone());
        changed == *self
    }

    /// The changes that rebuild this record from nothing, for the object `id`.
    pub fn changes(&self, id: ObjectId) -> Vec<Change> {
        if let Some(name) = self.switch() {
            return vec![Change::Switch { name: name.to_owned(), is_on: true }];
        }
        let mut changes = Vec::new();
        match (self.origin.clone(), self.placement) {
            (Origin::Destroyed, _) => changes.push(Change::Destroy { id }),
            (_, None) => {}
            (Origin::Baked, Some(placement)) => changes.push(Change::Move { id, placement }),
            (Origin::Placed(prefab), Some(placement)) => {
                changes.push(Change::Place { id, prefab, placement });
            }
            (Origin::Adopted(Adoption { prefab, zone, properties }), Some(placement)) => {
                changes.push(Change::Adopt { id, prefab, zone, properties, placement });
            }
        }
        for (name, value) in self.components.clone() {
            changes.push(Change::Component { id, name, value });
        }
        changes
    }
}
