//! Keeps the objects around some viewers spawned, under budgets. It does no I/O and keeps no clock.
//!
//! Each update goes through three steps, a file each: [`wishes`] says what each zone should be
//! doing, [`requests`] turns that into resources in order of urgency, and [`spawning`] brings
//! entities into line with whatever has arrived.

mod adoption;
mod edits;
mod host;
mod nearby;
mod patching;
mod report;
mod requests;
mod spawning;
mod wishes;
mod zone;

pub use host::{Host, Key, Look, Spawn};
pub use report::{Progress, ZoneState, ZoneView};

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use wold_core::ObjectId;
use wold_format::{Blueprint, Catalogue, ZoneFile};
use wold_save::Save;
use wold_stream::{Backend, Pool, QuickMap, Streamer};

use self::nearby::Nearby;
use self::zone::{Contents, Live, Member, Zone, ZoneKey};

/// Viewers move this many metres before distances are worked out again.
const STRIDE: f64 = 4.0;

/// What happens when a viewer is in a zone that has not loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum TeleportPolicy {
    /// The zone's stand-in shows, and then its objects with blurred textures until the real ones come.
    #[default]
    Replacements,
    /// Each object appears when all that it needs is in.
    AsReady,
    /// Virtual time stands still until all is there.
    Pause,
}

/// What a game wants of a zone, wherever the viewers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Load its resources, until a viewer comes near enough to take over.
    Precache,
    /// Spawn it, until a viewer comes near enough to take over.
    Spawn,
    /// Keep it spawned, with the first claim on memory.
    Pin,
    /// Keep it away, stand-in and all.
    Destroy,
}

/// The zones around some viewers, and the game's changes to them.
#[derive(Debug)]
pub struct ObjectStream {
    /// What happens when a viewer is in a zone that has not loaded.
    pub policy: TeleportPolicy,
    /// The owner sets its limits, and reports to it how loads end.
    pub streamer: Streamer<Key>,
    catalogue: Arc<Catalogue>,
    /// A server loads nothing but the zones' own files.
    draws: bool,
    nearby: Nearby,
    /// Names that the catalogue lacks. Their indices follow its own.
    missing: Vec<Blueprint>,
    zones: BTreeMap<ZoneKey, Zone>,
    /// Those zones, the most urgent first.
    by_urgency: Vec<ZoneKey>,
    orders: BTreeMap<usize, Order>,
    contents: BTreeMap<ZoneKey, Contents>,
    live: QuickMap<ObjectId, Live>,
    save: Save,
    /// The objects whose records have changed since [`Self::take_changed`].
    changed: BTreeSet<ObjectId>,

    /// The save's placed and moved objects, by cell.
    loose: BTreeMap<[i32; 2], BTreeSet<ObjectId>>,
    /// Baked objects that are no longer where their stand-in has them.
    gone: Arc<BTreeSet<ObjectId>>,
    /// The objects in each loaded stand-in, in order.
    in_stand_ins: BTreeMap<Key, Vec<ObjectId>>,
    stand_in_revisions: BTreeMap<usize, u32>,
    to_despawn: Vec<(ObjectId, Live)>,
    game_requests: Vec<(u64, Pool, u64)>,
    /// What has had its fault told.
    told: BTreeSet<String>,
    viewers: Vec<DVec3>,
    /// The streamer's revision at the latest plan, or `None` if that plan is stale.
    planned: Option<u64>,
    is_busy: bool,
    /// The zones that the latest patch brought, until they have taken over.
    successors: Option<std::ops::Range<usize>>,
}

impl ObjectStream {
    /// A stream with no changes, and nothing loaded.
    pub fn new(catalogue: Arc<Catalogue>, draws: bool) -> Self {
        let mut streamer = Streamer::default();
        // Most of these files are small, and a frame passes before a finished one is noticed.
        streamer.max_loads = 128;
        Self {
            policy: TeleportPolicy::default(),
            streamer,
            nearby: wishes::index(&catalogue, draws),
            catalogue,
            draws,
            missing: Vec::new(),
            zones: BTreeMap::new(),
            by_urgency: Vec::new(),
            orders: BTreeMap::new(),
            contents: BTreeMap::new(),
            live: QuickMap::default(),
            save: Save::default(),
            changed: BTreeSet::new(),
            loose: BTreeMap::new(),
            gone: Arc::default(),
            in_stand_ins: BTreeMap::new(),
            stand_in_revisions: BTreeMap::new(),
            to_despawn: Vec::new(),
            game_requests: Vec::new(),
            told: BTreeSet::new(),
            viewers: Vec::new(),
            planned: None,
            is_busy: true,
            successors: None,
        }
    }

    /// What it streams.
    pub fn catalogue(&self) -> &Arc<Catalogue> {
        &self.catalogue
    }

    /// Does one frame's work.
    pub fn update(&mut self, now: Duration, viewers: &[DVec3], host: &mut impl Host) {
        for (id, live) in std::mem::take(&mut self.to_despawn) {
            self.despawn(id, &live, host);
        }
        let has_moved = viewers.len() != self.viewers.len()
            || viewers.iter().zip(&self.viewers).any(|(new, old)| new.distance(*old) > STRIDE);
        if has_moved || self.planned.is_none() {
            self.viewers = viewers.to_vec();
            self.make_wishes();
        }
        self.lose_patience(now);
        if has_moved || self.planned != Some(self.streamer.revision()) {
            // Asking can change the revision, and what it shows may call for drafts next time.
            self.planned = Some(self.streamer.revision());
            self.make_requests();
        }
        self.streamer.update(
            now,
            &mut Relay { host, contents: &mut self.contents, in_stand_ins: &mut self.in_stand_ins },
        );
        self.is_busy = self.tend_zones(host) || self.is_patching();
        self.finish_patch();
    }

    /// Gives an order to the zone with an index, or takes it back.
    pub fn order(&mut self, zone: usize, order: Option<Order>) {
        match order {
            Some(order) => self.orders.insert(zone, order),
            None => self.orders.remove(&zone),
        };
        self.planned = None;
    }

    /// Replaces what the game wants for itself: a number of its choice, a pool and bytes.
    pub fn want_for_game(&mut self, requests: Vec<(u64, Pool, u64)>) {
        if requests != self.game_requests {
            (self.game_requests, self.planned) = (requests, None);
        }
    }

    /// Takes the file of a [`Key::Zone`], in place of [`Streamer::loaded`].
    pub fn zone_loaded(&mut self, zone: usize, file: ZoneFile) {
        let blueprints: Vec<usize> =
            file.blueprints.iter().map(|name| self.blueprint_named(name)).collect();
        let properties: Vec<_> = file.properties.into_iter().map(Arc::new).collect();
        let members = file.objects.into_iter().filter_map(|object| {
            Some(Member {
                id: object.id,
                blueprint: *blueprints.get(object.blueprint as usize)?,
                placement: object.placement,
                lift: object.lift,
                properties: Arc::clone(properties.get(object.properties as usize)?),
            })
        });
        let members: Vec<Member> = members.collect();
        let resources = file
            .resources
            .into_iter()
            .map(|(id, _)| id)
            .filter(|id| self.catalogue.resources.contains_key(id));
        self.contents
            .insert(ZoneKey::Baked(zone), Contents::new(resources.collect(), blueprints, members));
        self.streamer.loaded(Key::Zone(zone));
        self.planned = None;
    }

    /// Takes the sorted ids in a [`Key::StandIn`], in place of [`Streamer::loaded`].
    pub fn stand_in_loaded(&mut self, key: Key, objects: Vec<ObjectId>) {
        self.in_stand_ins.insert(key, objects);
        self.streamer.loaded(key);
    }

    /// The objects to leave out of a stand-in that starts to load now.
    pub fn gone(&self) -> Arc<BTreeSet<ObjectId>> {
        Arc::clone(&self.gone)
    }

    fn blueprint_named(&mut self, name: &str) -> usize {
        self.catalogue.blueprint(name).unwrap_or_else(|| {
            let known = self.missing.iter().position(|missing| missing.name == name);
            if known.is_none() {
                self.missing.push(Blueprint {
                    name: name.to_owned(),
                    radius: 1.0,
                    ..Blueprint::default()
                });
            }
            self.catalogue.blueprints.len() + known.unwrap_or(self.missing.len() - 1)
        })
    }

    fn blueprint(&self, index: usize) -> &Blueprint {
        let known = &self.catalogue.blueprints;
        known.get(index).unwrap_or_else(|| &self.missing[index - known.len()])
    }

    fn zone_name(&self, zone: ZoneKey) -> String {
        match zone {
            ZoneKey::Baked(index) => self.catalogue.zones[index].name.clone(),
            ZoneKey::Loose([x, z]) => format!("placed_{x}_{z}"),
        }
    }
}

/// Frees what the stream itself holds of a resource, and leaves the rest to the host.
struct Relay<'a, H> {
    host: &'a mut H,
    contents: &'a mut BTreeMap<ZoneKey, Contents>,
    in_stand_ins: &'a mut BTreeMap<Key, Vec<ObjectId>>,
}

impl<H: Host> Backend<Key> for Relay<'_, H> {
    fn start(&mut self, key: Key) {
        self.host.start(key);
    }

    fn cancel(&mut self, key: Key) {
        self.host.cancel(key);
    }

    fn create(&mut self, key: Key, bytes: u64) -> bool {
        self.host.create(key, bytes)
    }

    fn unload(&mut self, key: Key) {
        if let Key::Zone(zone) = key {
            self.contents.remove(&ZoneKey::Baked(zone));
        }
        self.in_stand_ins.remove(&key);
        self.host.unload(key);
    }
}
