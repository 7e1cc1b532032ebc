//! Finds the properties of a baked object that the game has moved.
//!
//! Such an object streams by where it is now. Its properties still come from the zone that it was
//! baked into, its home, so that a new bake reaches it as it reaches any other object.

use std::collections::BTreeSet;
use std::sync::Arc;

use wold_core::{ObjectId, Properties};
use wold_save::fields::merge_properties;
use wold_save::{Adoption, Origin};

use super::zone::ZoneKey;
use super::{ObjectKey, ObjectStream};

impl ObjectStream {
    /// The indices of the home zones of the moved objects in a cell of the automatic grid.
    pub(super) fn homes_of(&self, cell: [i32; 2]) -> BTreeSet<usize> {
        if let Some(contents) = self.contents.get(&ZoneKey::Loose(cell)) {
            return contents.homes.clone();
        }
        let ids = self.loose.get(&cell).into_iter().flatten();
        let homes = ids.filter_map(|id| match &self.save.record(*id)?.origin {
            Origin::Adopted(adoption) => self.home_of(adoption),
            _ => None,
        });
        homes.collect()
    }

    /// The index of the zone that a moved object was baked into, if the world still has it.
    fn home_of(&self, adoption: &Adoption) -> Option<usize> {
        self.catalogue.zone(adoption.zone.as_ref()?)
    }

    /// Whether the file of any of a cell's home zones has yet to load, and can.
    pub(super) fn awaits_homes(&self, cell: [i32; 2]) -> bool {
        self.homes_of(cell).into_iter().any(|home| self.is_awaited(ObjectKey::Zone(home)))
    }

    /// The properties of a moved object, which is a copy of the blueprint with that index.
    pub(super) fn adopted_properties(
        &self,
        id: ObjectId,
        blueprint: usize,
        adoption: &Adoption,
    ) -> Arc<Properties> {
        let home = self.home_of(adoption).and_then(|home| self.contents.get(&ZoneKey::Baked(home)));
        let baked = home.and_then(|home| home.object(id));
        match baked.filter(|baked| baked.blueprint == blueprint) {
            Some(baked) => Arc::clone(&baked.properties),
            // A new bake has removed the object, moved it to another zone or given it another prefab.
            None => {
                let of_prefab = &self.blueprint(blueprint).properties;
                Arc::new(merge_properties(of_prefab, &adoption.properties))
            }
        }
    }
}
