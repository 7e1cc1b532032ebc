//! What is loaded, and why.

use glam::DVec2;
use wold_core::Outline;
use wold_stream::Outlook;

use super::zone::{Wish, Zone, ZoneKey};
use super::{Key, ObjectStream};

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
    /// What games and commands call it.
    pub name: String,
    /// Where it lies.
    pub outline: Outline,
    /// How far it has come.
    pub state: ZoneState,
    /// What it asks for.
    pub wants: Vec<Key>,
}

/// How the stream is doing.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Progress {
    /// From 0 to 1, while a viewer is in zones that have not loaded.
    pub arrival: Option<f32>,
    /// Whether nothing is left to do.
    pub is_settled: bool,
    /// Objects that have entities.
    pub spawned: usize,
}

impl ObjectStream {
    /// How it is doing.
    pub fn progress(&self) -> Progress {
        let hurried = self.zones.iter().filter(|(_, zone)| zone.is_hurried && !zone.is_stuck);
        let shares: Vec<f32> = hurried.map(|(&key, zone)| self.share_done(key, zone)).collect();
        Progress {
            arrival: (!shares.is_empty()).then(|| shares.iter().sum::<f32>() / shares.len() as f32),
            is_settled: !self.is_busy
                && self.streamer.missing() == 0
                && self.planned == Some(self.streamer.revision()),
            spawned: self.live.len(),
        }
    }

    fn share_done(&self, key: ZoneKey, zone: &Zone) -> f32 {
        let Some(contents) = self.contents.get(&key) else { return 0.0 };
        if let Some(queue) = &zone.queue {
            return 1.0
                - (1.0 - LOADING_SHARE) * queue.len() as f32
                    / contents.members.len().max(1) as f32;
        }
        let (done, all) = contents.resources.iter().fold((0, 1), |(done, all), id| {
            let is_done = !matches!(
                self.streamer.outlook(Key::Full(*id)),
                Outlook::Coming | Outlook::Unwanted
            );
            let bytes = self.catalogue.resources[id].bytes;
            (done + bytes * u64::from(is_done), all + bytes)
        });
        LOADING_SHARE * done as f32 / all as f32
    }

    /// How far the zone with an index has come.
    pub fn zone_state(&self, index: usize) -> ZoneState {
        self.zones
            .get(&ZoneKey::Baked(index))
            .map_or(ZoneState::Unloaded, |zone| self.state(ZoneKey::Baked(index), zone))
    }

    fn state(&self, key: ZoneKey, zone: &Zone) -> ZoneState {
        let is_in = |contents: &super::Contents| {
            contents
                .resources
                .iter()
                .all(|&id| self.streamer.outlook(Key::Full(id)) != Outlook::Coming)
        };
        match zone.wish {
            _ if zone.is_loaded => ZoneState::Loaded,
            _ if zone.queue.is_some() => ZoneState::Spawning,
            Wish::Spawn if zone.is_stuck => ZoneState::Stuck,
            Wish::Spawn => ZoneState::Loading,
            _ if !zone.spawned.is_empty() => ZoneState::Unloading,
            Wish::Precache if self.contents.get(&key).is_some_and(is_in) => ZoneState::Precached,
            Wish::Precache => ZoneState::Loading,
            Wish::StandIn => ZoneState::Distant,
            Wish::Nothing => ZoneState::Unloaded,
        }
    }

    /// Every zone that is in play.
    pub fn zones(&self) -> impl Iterator<Item = ZoneView> {
        self.zones.iter().map(|(&key, zone)| {
            let (outline, own) = match key {
                ZoneKey::Baked(index) => {
                    (self.catalogue.zones[index].outline.clone(), Some(Key::Zone(index)))
                }
                ZoneKey::Loose(cell) => {
                    let (corner, side) =
                        (DVec2::from(cell.map(f64::from)), f64::from(self.catalogue.cell));
                    (Outline::rectangle(corner * side, (corner + 1.0) * side), None)
                }
            };
            let resources =
                self.contents.get(&key).into_iter().flat_map(|contents| &contents.resources);
            let listed = resources
                .flat_map(|&id| [Key::Full(id), Key::Draft(id)])
                .chain(own)
                .filter(|_| zone.wish >= Wish::Precache);
            ZoneView {
                name: self.zone_name(key),
                outline,
                state: self.state(key, zone),
                wants: listed.chain(self.stand_in(key, zone)).collect(),
            }
        })
    }

    /// The kind and name of what a key loads.
    pub fn describe(&self, key: Key) -> (&'static str, String) {
        match key {
            Key::Zone(index) => ("zone", self.zone_name(ZoneKey::Baked(index))),
            Key::StandIn(index, ..) => ("stand-in", self.zone_name(ZoneKey::Baked(index))),
            Key::Full(id) => {
                (self.catalogue.resources[&id].label(), self.catalogue.resources[&id].name.clone())
            }
            Key::Draft(id) => ("replacement", self.catalogue.resources[&id].name.clone()),
            Key::Game(number) => ("asset", number.to_string()),
        }
    }
}
