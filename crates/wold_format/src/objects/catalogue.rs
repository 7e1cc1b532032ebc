//! All that is known of a world's objects before any zone loads.

use std::collections::BTreeMap;

use glam::{DVec3, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Outline, Placement, Properties, Reach};

use crate::Resource;

/// A world's zones, what their objects are copies of, and the graph of what those need.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Catalogue {
    /// The zones, in the order of their names.
    pub zones: Vec<ZoneInfo>,
    /// What objects are copies of, in the order of their names.
    pub blueprints: Vec<Blueprint>,
    /// Everything that a zone or a placed prefab can need.
    pub resources: BTreeMap<ContentId, Resource>,
    /// The resource of each file that a property names, by its path.
    pub assets: BTreeMap<String, ContentId>,
    /// Metres along the side of an automatic zone.
    pub cell: f32,
    /// The distances at which an automatic zone loads.
    pub reach: Reach,
    /// After a [hot reload](Self::reloaded), which zones and blueprints are still current.
    #[serde(skip)]
    pub current: Option<CurrentIndices>,
}

/// Which zones and blueprints of a hot-reloaded [`Catalogue`] belong to the latest bake.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct CurrentIndices {
    /// The index of each current zone, by its name.
    zones: BTreeMap<String, usize>,
    /// The index of each current blueprint, by its name.
    blueprints: BTreeMap<String, usize>,
}

impl Default for Catalogue {
    fn default() -> Self {
        Self {
            zones: Vec::new(),
            blueprints: Vec::new(),
            resources: BTreeMap::new(),
            assets: BTreeMap::new(),
            cell: 256.0,
            current: None,
            reach: Reach { load: 300.0, precache: 450.0, stand_in: None },
        }
    }
}

/// What is known of a zone before its file loads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ZoneInfo {
    /// What games and commands call the zone.
    pub name: String,
    /// A polygon around the origins of all the zone's objects.
    pub outline: Outline,
    /// The lowest and highest that the zone's objects reach, in metres.
    pub heights: [f32; 2],
    /// The distances at which the zone loads.
    pub reach: Reach,
    /// Zones with a higher priority load first.
    pub priority: i32,
    /// How many objects the zone has.
    pub objects: u32,
    /// The zone's [`ZoneFile`](super::ZoneFile), and the bytes that it takes in memory.
    pub file: (ContentId, u64),
    /// Each tier of the zone's [`StandInFile`](super::StandInFile) and its bytes in memory: none, a near one, or a far one too.
    pub stand_ins: Vec<(ContentId, u64)>,
}

impl ZoneInfo {
    /// The far stand-in shows from this many times the load distance, and is as many times coarser.
    pub const FAR: f32 = 4.0;

    /// Metres from `position` to the nearest place inside the zone.
    pub fn distance(&self, position: DVec3) -> f64 {
        let [low, high] = self.heights.map(f64::from);
        let vertical = (low - position.y).max(position.y - high).max(0.0);
        (self.outline.distance(position.xz()).powi(2) + vertical * vertical).sqrt()
    }
}

/// What an object is a copy of: a prefab with the prefabs inside it flattened, or a bare model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Blueprint {
    /// The prefab's name or the model's path. It is empty for an object that is only a place.
    pub name: String,
    /// The model on the object's own entity.
    pub mesh: Option<ContentId>,
    /// The [`ColliderFile`](super::ColliderFile) of the model on the object's own entity.
    pub collider: Option<ContentId>,
    /// The components on the object's own entity.
    pub properties: Properties,
    /// The object's child entities.
    pub parts: Vec<BlueprintPart>,
    /// The resources that the properties of the object and of its parts name.
    pub assets: Vec<ContentId>,
    /// Metres from the object's origin to its farthest point.
    pub radius: f32,
}

/// A child of a [`Blueprint`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BlueprintPart {
    /// The part's model.
    pub mesh: Option<ContentId>,
    /// The collider of the part's model.
    pub collider: Option<ContentId>,
    /// Where the part stands, relative to the whole object.
    pub placement: Placement,
    /// The part's components.
    pub properties: Properties,
}

impl Blueprint {
    /// Each collider's file, with its place in the whole.
    pub fn colliders(&self) -> impl Iterator<Item = (Placement, ContentId)> {
        let parts = self.parts.iter().filter_map(|part| Some((part.placement, part.collider?)));
        let own = self.collider.map(|file| (Placement::at(DVec3::ZERO), file));
        own.into_iter().chain(parts)
    }

    /// The model of the object's own entity, and then of each part that has one.
    pub fn meshes(&self) -> impl Iterator<Item = ContentId> {
        self.mesh.into_iter().chain(self.parts.iter().filter_map(|part| part.mesh))
    }

    /// The resources that the blueprint names directly: its models, and then its assets.
    pub fn resources(&self) -> impl Iterator<Item = ContentId> {
        self.meshes().chain(self.assets.iter().copied())
    }
}

impl Catalogue {
    /// The index of the current zone with a name.
    pub fn zone(&self, name: &str) -> Option<usize> {
        match &self.current {
            Some(current) => current.zones.get(name).copied(),
            None => self.zones.binary_search_by(|zone| zone.name.as_str().cmp(name)).ok(),
        }
    }

    /// The index of the current blueprint with a name.
    pub fn blueprint(&self, name: &str) -> Option<usize> {
        match &self.current {
            Some(current) => current.blueprints.get(name).copied(),
            None => self.blueprints.binary_search_by(|known| known.name.as_str().cmp(name)).ok(),
        }
    }

    /// This catalogue, with what a new bake has changed added at the end, so that every index stays valid.
    ///
    /// A zone that is the same in both counts as changed if `is_stale` says so. That gets the
    /// zone's index, and the merged catalogue with its blueprints already in place.
    #[must_use]
    pub fn reloaded(&self, new: Self, is_stale: impl Fn(usize, &Self) -> bool) -> Self {
        let mut merged = self.clone();
        let mut current = CurrentIndices::default();

        for blueprint in new.blueprints {
            let name = blueprint.name.clone();
            let index = match self.blueprint(&name) {
                Some(index) if self.blueprints[index] == blueprint => index,
                _ => push_and_index(&mut merged.blueprints, blueprint),
            };
            current.blueprints.insert(name, index);
        }
        merged.current = Some(current.clone());

        for zone in new.zones {
            let name = zone.name.clone();
            let index = match self.zone(&name) {
                Some(index) if self.zones[index] == zone && !is_stale(index, &merged) => index,
                _ => push_and_index(&mut merged.zones, zone),
            };
            current.zones.insert(name, index);
        }
        merged.current = Some(current);

        merged.resources.extend(new.resources);
        merged.assets = new.assets;
        merged.reach = new.reach;
        merged
    }

    /// Whether a hot reload has replaced or removed the zone with an index.
    pub fn is_retired(&self, zone: usize) -> bool {
        self.current.is_some() && self.zone(&self.zones[zone].name) != Some(zone)
    }

    /// The resources in `roots` and all that they need, once each, prerequisites first.
    pub fn closure(&self, roots: impl IntoIterator<Item = ContentId>) -> Vec<ContentId> {
        let mut closure = Vec::new();
        for root in roots {
            self.add_to_closure(root, &mut closure);
        }
        closure
    }

    /// Adds what a resource needs and then the resource itself, unless it is there already or unknown.
    fn add_to_closure(&self, id: ContentId, closure: &mut Vec<ContentId>) {
        let Some(resource) = self.resources.get(&id) else { return };
        if closure.contains(&id) {
            return;
        }
        for &need in &resource.needs {
            self.add_to_closure(need, closure);
        }
        closure.push(id);
    }
}

/// Appends an item to a list, and returns its index there.
fn push_and_index<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}
