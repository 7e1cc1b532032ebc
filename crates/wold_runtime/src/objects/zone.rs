//! The state of a zone that is near a viewer, or still has objects out.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use wold_core::{ContentId, ObjectId, Placement, Properties};
use wold_stream::QuickMap;

use super::{Key, Look};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum ZoneKey {
    /// By its index in the catalogue.
    Baked(usize),
    /// What the game has placed or moved into a cell of the automatic grid.
    Loose([i32; 2]),
}

/// What a zone should be doing. Each includes those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Wish {
    #[default]
    Nothing,
    StandIn,
    Precache,
    Spawn,
}

#[derive(Debug, Default)]
pub(super) struct Zone {
    pub(super) wish: Wish,
    /// Metres to the nearest viewer.
    pub(super) distance: f64,
    /// Whether a viewer is well inside its load distance, or the game asked for it.
    pub(super) is_close: bool,
    /// Whether its coarser stand-in will do.
    pub(super) is_far: bool,
    /// Whether a viewer came close before it was loaded.
    pub(super) is_hurried: bool,
    /// Whether the game or a patch has just made it, which is no teleport.
    pub(super) is_new: bool,
    /// Whether a patch has replaced it. It then stays as it is, until the successors are ready.
    pub(super) is_retired: bool,
    /// When it came to be hurried.
    pub(super) hurried_since: Option<Duration>,
    pub(super) uses_drafts: bool,
    /// The objects that have yet to spawn. It is `None` while none should be there.
    pub(super) queue: Option<Vec<Member>>,
    pub(super) must_queue_again: bool,
    pub(super) is_loaded: bool,
    /// Whether the game has yet to hear that it is unloading.
    pub(super) owes_warning: bool,
    /// Whether it cannot open until more memory is free or a read succeeds.
    pub(super) is_stuck: bool,
    /// In the order of spawning. Some may since have been destroyed or moved away.
    pub(super) spawned: Vec<ObjectId>,
    /// The look of each of its blueprints, when last checked.
    pub(super) looks: Vec<Option<Look>>,
    pub(super) must_dress: bool,
    pub(super) shown_stand_in: Option<Key>,
}

/// A zone's objects and what they need.
#[derive(Debug)]
pub(super) struct Contents {
    pub(super) resources: Vec<ContentId>,
    pub(super) blueprints: Vec<usize>,
    pub(super) members: Vec<Member>,
    /// In a loose zone, the indices of the baked zones that its moved objects came from.
    pub(super) homes: BTreeSet<usize>,
    /// The index of each member by its id. It is made on first use, which few zones see.
    indices: OnceLock<QuickMap<ObjectId, usize>>,
}

impl Contents {
    pub(super) fn new(
        resources: Vec<ContentId>,
        blueprints: Vec<usize>,
        members: Vec<Member>,
    ) -> Self {
        Self { resources, blueprints, members, homes: BTreeSet::new(), indices: OnceLock::new() }
    }

    pub(super) fn member(&self, id: ObjectId) -> Option<&Member> {
        let indices = self.indices.get_or_init(|| {
            self.members.iter().enumerate().map(|(index, member)| (member.id, index)).collect()
        });
        Some(&self.members[*indices.get(&id)?])
    }
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    pub(super) id: ObjectId,
    pub(super) blueprint: usize,
    pub(super) placement: Placement,
    pub(super) lift: Option<f32>,
    pub(super) properties: Arc<Properties>,
}

/// An object that has an entity.
#[derive(Debug)]
pub(super) struct Live {
    pub(super) zone: ZoneKey,
    /// Its placement and lift, as it was spawned from.
    pub(super) place: (Placement, Option<f32>),
    pub(super) blueprint: usize,
    pub(super) properties: Arc<Properties>,
    pub(super) look: Look,
}
