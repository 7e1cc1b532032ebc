//! Which baked things a save's switches have taken away.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use wold_core::{ObjectId, SwitchedContent};
use wold_vegetation::InstanceAddress;

use crate::change::switch_id;

/// A world's switched content, and the part of it whose conditions do not hold.
#[derive(Clone, Debug, Default)]
pub(crate) struct Switched {
    content: Arc<[SwitchedContent]>,
    /// For each of `content`, the id of its switch and whether it is absent.
    states: Vec<(ObjectId, bool)>,
    /// For each object that is absent, how many conditions keep it away.
    objects: BTreeMap<ObjectId, u32>,
    /// For each instance of vegetation that is absent, how many conditions keep it away.
    plants: BTreeMap<InstanceAddress, u32>,
}

/// Adds one to the count of each key, or takes one away. A count of 0 is not kept.
fn count<K: Ord>(counts: &mut BTreeMap<K, u32>, keys: impl Iterator<Item = K>, adds: bool) {
    for key in keys {
        let count = counts.remove(&key).unwrap_or(0);
        let count = if adds { count + 1 } else { count.saturating_sub(1) };
        if count > 0 {
            counts.insert(key, count);
        }
    }
}

impl Switched {
    /// Some content, where `is_on` tells by a switch's id whether that is on.
    pub(crate) fn new(content: Arc<[SwitchedContent]>, is_on: impl Fn(ObjectId) -> bool) -> Self {
        let states =
            content.iter().map(|part| (switch_id(&part.condition.switch), false)).collect();
        let mut switched = Self { content, states, ..Self::default() };
        let switches: BTreeSet<ObjectId> = switched.states.iter().map(|&(id, _)| id).collect();
        for switch in switches {
            switched.set(switch, is_on(switch));
        }
        switched
    }

    pub(crate) fn content(&self) -> &Arc<[SwitchedContent]> {
        &self.content
    }

    /// Turns the switch with an id on or off. Any other id changes nothing.
    pub(crate) fn set(&mut self, switch: ObjectId, is_on: bool) {
        for (part, (id, is_absent)) in self.content.iter().zip(&mut self.states) {
            let should_be_absent = part.condition.is_on != is_on;
            if *id == switch && *is_absent != should_be_absent {
                *is_absent = should_be_absent;
                count(&mut self.objects, part.objects.iter().copied(), should_be_absent);
                count(
                    &mut self.plants,
                    part.plants.iter().copied().map(InstanceAddress::of),
                    should_be_absent,
                );
            }
        }
    }

    /// The objects and plants that depend on the switch with an id, or with `None` on any.
    pub(crate) fn ids(&self, switch: Option<ObjectId>) -> impl Iterator<Item = ObjectId> {
        let parts = self.content.iter().zip(&self.states);
        let parts = parts.filter(move |(_, (id, _))| switch.is_none_or(|switch| switch == *id));
        parts.flat_map(|(part, _)| part.objects.iter().chain(&part.plants)).copied()
    }

    pub(crate) fn is_absent(&self, object: ObjectId) -> bool {
        self.objects.contains_key(&object)
    }

    /// The instances of vegetation that are absent from a cell.
    pub(crate) fn absent_in(&self, cell: [i32; 2]) -> impl Iterator<Item = InstanceAddress> {
        self.plants.range(InstanceAddress::all_in(cell)).map(|(&address, _)| address)
    }
}
