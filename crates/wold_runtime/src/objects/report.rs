//! What is loaded, and why.

use glam::DVec2;
use wold_core::Outline;
use wold_stream::Residency;

use super::zone::{TargetState, Zone, ZoneKey};
use super::{ObjectKey, ObjectStream};

/// Of the wait for a zone, this share goes to resources and the rest to spawning.
const LOADING_SHARE: f32 = 0.8;

/// How far a zone has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ZoneState {
    /// Nothing of it is wanted.
    Unloaded,
    /// Only its stand-in is wanted.
    Distant,
    /// Its resources are loading.
    Loading,
    /// Its resources are in, as far as they fit, and its objects are not wanted yet.
    Precached,
    /// Its objects are appearing.
    Spawning,
    /// All its objects are there.
    Loaded,
    /// Its objects are going.
    Unloading,
    /// It is wanted, but has no room or cannot be read.
    Stuck,
}

/// A zone that is in play, for people to look at.
#[derive(Clone, Debug)]
pub struct ZoneView {
    /// What games and commands call the zone.
    pub name: String,
    /// Where the zone lies.
    pub outline: Outline,
    /// How far the zone has come.
    pub state: ZoneState,
    /// All that the zone asks to have loaded.
    pub wants: Vec<ObjectKey>,
}

/// How an [`ObjectStream`] is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ObjectProgress {
    /// While a viewer is in zones that have not loaded, how far those have come, from 0 to 1.
    pub arrival: Option<f32>,
    /// Whether nothing is left to do.
    pub is_settled: bool,
    /// How many objects have entities.
    pub spawned: usize,
}

impl ObjectStream {
    /// How much is loaded, and whether more is on its way.
    pub fn progress(&self) -> ObjectProgress {
        let is_settled = !self.is_busy
            && self.streamer.missing() == 0
            && self.planned_revision == Some(self.streamer.revision());
        ObjectProgress {
            arrival: self.urgent_share_done(),
            is_settled,
            spawned: self.spawned.len(),
        }
    }

    /// The mean progress of the zones that a viewer is waiting in, if there are any.
    fn urgent_share_done(&self) -> Option<f32> {
        let urgent = self.zones.iter().filter(|(_, zone)| zone.is_urgent && !zone.is_stuck);
        let shares: Vec<f32> = urgent.map(|(&key, zone)| self.share_done(key, zone)).collect();
        if shares.is_empty() {
            return None;
        }
        Some(shares.iter().sum::<f32>() / shares.len() as f32)
    }

    /// How far a zone has come, from 0 to 1: first by the bytes loaded, and then by the objects spawned.
    fn share_done(&self, key: ZoneKey, zone: &Zone) -> f32 {
        let Some(contents) = self.contents.get(&key) else { return 0.0 };
        if let Some(queue) = &zone.spawn_queue {
            let objects = contents.objects.len().max(1);
            return 1.0 - (1.0 - LOADING_SHARE) * queue.len() as f32 / objects as f32;
        }
        let mut loaded_bytes = 0;
        // One more than the sum, so that a zone with no resources does not divide by zero.
        let mut all_bytes = 1;
        for id in &contents.resources {
            let bytes = self.catalogue.resources[id].bytes;
            all_bytes += bytes;
            if !self.is_awaited(ObjectKey::Full(*id)) {
                loaded_bytes += bytes;
            }
        }
        LOADING_SHARE * loaded_bytes as f32 / all_bytes as f32
    }

    /// How far the zone with an index has come.
    pub fn zone_state(&self, index: usize) -> ZoneState {
        let key = ZoneKey::Baked(index);
        self.zones.get(&key).map_or(ZoneState::Unloaded, |zone| self.state_of(key, zone))
    }

    fn state_of(&self, key: ZoneKey, zone: &Zone) -> ZoneState {
        if zone.is_loaded {
            return ZoneState::Loaded;
        }
        if zone.spawn_queue.is_some() {
            return ZoneState::Spawning;
        }
        match zone.target {
            TargetState::Spawn if zone.is_stuck => ZoneState::Stuck,
            TargetState::Spawn => ZoneState::Loading,
            _ if !zone.spawned.is_empty() => ZoneState::Unloading,
            TargetState::Precache if self.is_precached(key) => ZoneState::Precached,
            TargetState::Precache => ZoneState::Loading,
            TargetState::StandIn => ZoneState::Distant,
            TargetState::Unloaded => ZoneState::Unloaded,
        }
    }

    /// Whether a zone's file has loaded, and none of its resources is still on its way.
    fn is_precached(&self, key: ZoneKey) -> bool {
        let Some(contents) = self.contents.get(&key) else { return false };
        contents
            .resources
            .iter()
            .all(|&id| self.streamer.residency(ObjectKey::Full(id)) != Residency::Pending)
    }

    /// Every zone that is in play.
    pub fn zones(&self) -> impl Iterator<Item = ZoneView> {
        self.zones.iter().map(|(&key, zone)| ZoneView {
            name: self.zone_name(key),
            outline: self.outline_of(key),
            state: self.state_of(key, zone),
            wants: self.keys_wanted_by(key, zone),
        })
    }

    fn outline_of(&self, key: ZoneKey) -> Outline {
        match key {
            ZoneKey::Baked(index) => self.catalogue.zones[index].outline.clone(),
            ZoneKey::Loose(cell) => {
                let corner = DVec2::from(cell.map(f64::from));
                let side = f64::from(self.catalogue.cell);
                Outline::rectangle(corner * side, (corner + 1.0) * side)
            }
        }
    }

    /// Every key that a zone may be asking for, fallbacks included.
    fn keys_wanted_by(&self, key: ZoneKey, zone: &Zone) -> Vec<ObjectKey> {
        let mut keys = Vec::new();
        if zone.target >= TargetState::Precache {
            if let Some(contents) = self.contents.get(&key) {
                for &id in &contents.resources {
                    keys.extend([ObjectKey::Full(id), ObjectKey::Fallback(id)]);
                }
            }
            if let ZoneKey::Baked(index) = key {
                keys.push(ObjectKey::Zone(index));
            }
        }
        keys.extend(self.wanted_stand_in(key, zone));
        keys
    }

    /// The kind and name of what a key loads, for people to read.
    pub fn describe(&self, key: ObjectKey) -> (&'static str, String) {
        match key {
            ObjectKey::Zone(index) => ("zone", self.zone_name(ZoneKey::Baked(index))),
            ObjectKey::StandIn(index, ..) => ("stand-in", self.zone_name(ZoneKey::Baked(index))),
            ObjectKey::Full(id) => {
                let resource = &self.catalogue.resources[&id];
                (resource.label(), resource.name.clone())
            }
            ObjectKey::Fallback(id) => ("replacement", self.catalogue.resources[&id].name.clone()),
            ObjectKey::Game(number) => ("asset", number.to_string()),
        }
    }
}
