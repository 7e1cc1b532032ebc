//! The state of a zone that is near a viewer, or still has objects spawned.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wold_core::{ContentId, ObjectId, Placement, Properties};
use wold_stream::QuickMap;

use super::{Appearance, ObjectKey};

/// A zone of the bake, or of the game's own objects. Baked zones sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ZoneKey {
    /// The zone with this index in the catalogue.
    Baked(usize),
    /// What the game has placed or moved into this cell of the automatic grid.
    Loose([i32; 2]),
}

impl ZoneKey {
    pub(super) fn is_baked(self) -> bool {
        matches!(self, Self::Baked(_))
    }
}

/// What a zone should be doing. Each state includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum TargetState {
    /// Nothing of the zone is in memory.
    #[default]
    Unloaded,
    /// The zone's stand-in shows.
    StandIn,
    /// The zone's resources are in memory.
    Precache,
    /// The zone's objects are spawned.
    Spawn,
}

/// The streaming state of one zone.
#[derive(Debug, Default)]
pub(super) struct Zone {
    pub(super) target: TargetState,
    /// Metres to the nearest viewer.
    pub(super) distance: f64,
    /// Whether a viewer is well inside the load distance, or the game asked for the zone.
    pub(super) is_close: bool,
    /// Whether the coarser stand-in will do.
    pub(super) is_far: bool,
    /// Whether a viewer came close before the zone was loaded, as after a teleport.
    pub(super) is_urgent: bool,
    /// When the zone became urgent.
    pub(super) urgent_since: Option<Duration>,
    /// Whether the game or a hot reload has just made the zone, which is no teleport.
    pub(super) is_new: bool,
    /// Whether a hot reload has replaced the zone. It then stays as it is, until the new zones are ready.
    pub(super) is_retired: bool,
    /// Whether low-resolution fallbacks load before the real resources.
    pub(super) uses_fallbacks: bool,
    /// The objects that have yet to spawn. It is `None` while none should be there.
    pub(super) spawn_queue: Option<Vec<ZoneObject>>,
    /// Whether the zone's objects have changed since the spawn queue was made.
    pub(super) must_requeue: bool,
    /// Whether all of the zone's objects have spawned.
    pub(super) is_loaded: bool,
    /// Whether the game must hear that the zone is unloading before any object goes.
    pub(super) must_announce_unload: bool,
    /// Whether the zone cannot spawn until more memory is free or a read succeeds.
    pub(super) is_stuck: bool,
    /// The objects in the order of spawning. Some may since have been destroyed or moved away.
    pub(super) spawned: Vec<ObjectId>,
    /// The appearance of each of the zone's blueprints, when last checked.
    pub(super) appearances: Vec<Option<Appearance>>,
    /// Whether some spawned objects may show other meshes than they should.
    pub(super) must_update_meshes: bool,
    pub(super) shown_stand_in: Option<ObjectKey>,
}

/// A zone's objects and what they need.
#[derive(Debug)]
pub(super) struct ZoneContents {
    /// The resources, in the order of loading.
    pub(super) resources: Vec<ContentId>,
    /// The index of each blueprint that the objects use.
    pub(super) blueprints: Vec<usize>,
    /// The objects, in the order of spawning.
    pub(super) objects: Vec<ZoneObject>,
    /// In a loose zone, the indices of the baked zones that its moved objects came from.
    pub(super) homes: BTreeSet<usize>,
    /// The index of each object by its id. It is made on first use, which few zones see.
    indices: OnceLock<QuickMap<ObjectId, usize>>,
}

impl ZoneContents {
    pub(super) fn new(
        resources: Vec<ContentId>,
        blueprints: Vec<usize>,
        objects: Vec<ZoneObject>,
    ) -> Self {
        Self { resources, blueprints, objects, homes: BTreeSet::new(), indices: OnceLock::new() }
    }

    /// The zone's object with an id.
    pub(super) fn object(&self, id: ObjectId) -> Option<&ZoneObject> {
        let indices = self.indices.get_or_init(|| {
            self.objects.iter().enumerate().map(|(index, object)| (object.id, index)).collect()
        });
        Some(&self.objects[*indices.get(&id)?])
    }
}

/// An object as its zone has it, before the game's changes.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct ZoneObject {
    pub(super) id: ObjectId,
    /// The index of the blueprint that it is a copy of.
    pub(super) blueprint: usize,
    pub(super) placement: Placement,
    /// If it rests on the ground, its metres above it.
    pub(super) lift: Option<f32>,
    pub(super) properties: Arc<Properties>,
}

/// An object that has an entity.
#[derive(Debug)]
pub(super) struct SpawnedObject {
    /// The zone that will despawn it.
    pub(super) zone: ZoneKey,
    /// What it was spawned from.
    pub(super) source: ZoneObject,
    pub(super) appearance: Appearance,
}
