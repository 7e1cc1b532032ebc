//! Keeps the objects around some viewers spawned, under budgets.
//!
//! Each update goes through three steps, a file each: `targets` says what each zone should be
//! doing, `requests` turns that into resources in order of urgency, and `spawning` brings entities
//! into line with whatever has arrived.
//!
//! An object that the game places, or moves out of its baked zone, is *loose*. Loose objects stream
//! in zones of their own, one for each cell of the automatic grid.

mod adoption;
mod appearance;
mod edits;
mod host;
mod hot_reload;
mod report;
mod requests;
mod spawning;
mod targets;
mod zone;
mod zone_grid;

pub use host::{Appearance, ObjectHost, ObjectKey, SpawnRequest};
pub use report::{ObjectProgress, ZoneState, ZoneView};

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use wold_core::ObjectId;
use wold_format::{Blueprint, Catalogue, ZoneFile};
use wold_save::Save;
use wold_stream::{Backend, Pool, QuickMap, Residency, Streamer};

use self::zone::{SpawnedObject, Zone, ZoneContents, ZoneKey, ZoneObject};
use self::zone_grid::ZoneGrid;

/// Viewers move this many metres before distances are worked out again.
const REPLAN_DISTANCE: f64 = 4.0;
/// Most files are small, and a frame passes before a finished one is noticed.
const MAX_LOADS: usize = 128;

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
    /// The state of every resource. The owner sets its limits, and reports to it how loads end.
    pub streamer: Streamer<ObjectKey>,
    catalogue: Arc<Catalogue>,
    /// A stream that draws nothing, such as a server's, loads only the zones' own files.
    draws: bool,
    /// Whether geometry stays in main memory beside its copy on the GPU, and so counts twice.
    pub keeps_geometry: bool,
    zone_grid: ZoneGrid,
    /// Placeholders for the names that the catalogue lacks. Their indices follow its own.
    missing_blueprints: Vec<Blueprint>,

    /// The zones that are in play.
    zones: BTreeMap<ZoneKey, Zone>,
    /// The keys of `zones`, the most urgent first.
    by_urgency: Vec<ZoneKey>,
    /// The game's orders, by the index of their zone.
    orders: BTreeMap<usize, Order>,
    /// The objects of each zone whose file has loaded.
    contents: BTreeMap<ZoneKey, ZoneContents>,
    spawned: QuickMap<ObjectId, SpawnedObject>,
    /// The objects whose entities go with the next update.
    to_despawn: Vec<SpawnedObject>,

    save: Save,
    /// The objects whose records have changed since [`Self::take_changed`].
    changed: BTreeSet<ObjectId>,
    /// The save's placed and moved objects, by cell.
    loose: BTreeMap<[i32; 2], BTreeSet<ObjectId>>,
    /// The baked objects that are no longer where their stand-in has them.
    gone: Arc<BTreeSet<ObjectId>>,
    /// The objects in each loaded stand-in, in order.
    stand_in_objects: BTreeMap<ObjectKey, Vec<ObjectId>>,
    /// The revision of the stand-in that each zone should load, by its index.
    stand_in_revisions: BTreeMap<usize, u32>,

    /// The number, pool and bytes of each thing that the game wants for itself.
    game_requests: Vec<(u64, Pool, u64)>,
    /// The names of the zones and blueprints whose error the host has heard.
    reported: BTreeSet<String>,
    /// Where the viewers were when the zones' targets were last worked out.
    viewers: Vec<DVec3>,
    /// The streamer's revision at the latest plan, or `None` if that plan is stale.
    planned_revision: Option<u64>,
    /// Whether the latest update left objects to spawn, despawn or change.
    is_busy: bool,
    /// The indices of the zones that the latest hot reload brought, until they have taken over.
    reloading_zones: Option<Range<usize>>,
}

impl ObjectStream {
    /// A stream with no changes and nothing loaded. Unless it `draws`, it loads no models or stand-ins.
    pub fn new(catalogue: Arc<Catalogue>, draws: bool) -> Self {
        let mut streamer = Streamer::default();
        streamer.max_loads = MAX_LOADS;
        Self {
            policy: TeleportPolicy::default(),
            streamer,
            zone_grid: targets::index_zones(&catalogue, draws),
            catalogue,
            draws,
            keeps_geometry: false,
            missing_blueprints: Vec::new(),
            zones: BTreeMap::new(),
            by_urgency: Vec::new(),
            orders: BTreeMap::new(),
            contents: BTreeMap::new(),
            spawned: QuickMap::default(),
            to_despawn: Vec::new(),
            save: Save::default(),
            changed: BTreeSet::new(),
            loose: BTreeMap::new(),
            gone: Arc::default(),
            stand_in_objects: BTreeMap::new(),
            stand_in_revisions: BTreeMap::new(),
            game_requests: Vec::new(),
            reported: BTreeSet::new(),
            viewers: Vec::new(),
            planned_revision: None,
            is_busy: true,
            reloading_zones: None,
        }
    }

    /// The zones, blueprints and resources that are being streamed.
    pub fn catalogue(&self) -> &Arc<Catalogue> {
        &self.catalogue
    }

    /// Does one frame's work: starts and ends loads, and has the host spawn and despawn objects.
    pub fn update(&mut self, now: Duration, viewers: &[DVec3], host: &mut impl ObjectHost) {
        for object in std::mem::take(&mut self.to_despawn) {
            self.despawn(&object, host);
        }

        let have_moved = self.have_moved(viewers);
        if have_moved || self.planned_revision.is_none() {
            self.viewers = viewers.to_vec();
            self.update_targets();
        }
        self.enable_fallbacks_where_slow(now);

        if have_moved || self.planned_revision != Some(self.streamer.revision()) {
            // Asking can change the revision, and what it shows may call for fallbacks next time.
            self.planned_revision = Some(self.streamer.revision());
            self.update_requests();
        }
        let mut backend = HostBackend {
            host,
            contents: &mut self.contents,
            stand_in_objects: &mut self.stand_in_objects,
        };
        self.streamer.update(now, &mut backend);

        self.is_busy = self.update_zones(host) || self.is_reloading();
        self.finish_reload_if_ready();
    }

    /// Whether a viewer has come, gone or moved far enough for the zones' targets to be worked out again.
    fn have_moved(&self, viewers: &[DVec3]) -> bool {
        let mut pairs = viewers.iter().zip(&self.viewers);
        viewers.len() != self.viewers.len()
            || pairs.any(|(new, old)| new.distance(*old) > REPLAN_DISTANCE)
    }

    /// Gives an order to the zone with an index, or takes it back.
    pub fn order(&mut self, zone: usize, order: Option<Order>) {
        match order {
            Some(order) => self.orders.insert(zone, order),
            None => self.orders.remove(&zone),
        };
        self.planned_revision = None;
    }

    /// Replaces what the game wants loaded for itself. Each request is a number of its choice, a pool and bytes.
    pub fn want_for_game(&mut self, requests: Vec<(u64, Pool, u64)>) {
        if requests != self.game_requests {
            self.game_requests = requests;
            self.planned_revision = None;
        }
    }

    /// Takes the file of the zone with an index. Call this for a zone in place of [`Streamer::loaded`].
    pub fn zone_loaded(&mut self, zone: usize, file: ZoneFile) {
        let blueprints: Vec<usize> =
            file.blueprints.iter().map(|name| self.blueprint_index(name)).collect();
        let properties: Vec<_> = file.properties.into_iter().map(Arc::new).collect();
        let objects = file.objects.into_iter().filter_map(|object| {
            Some(ZoneObject {
                id: object.id,
                blueprint: *blueprints.get(object.blueprint as usize)?,
                placement: object.placement,
                lift: object.lift,
                properties: Arc::clone(properties.get(object.properties as usize)?),
            })
        });
        let objects = objects.collect();
        let resources = file
            .resources
            .into_iter()
            .map(|(id, _users)| id)
            .filter(|id| self.catalogue.resources.contains_key(id))
            .collect();
        let contents = ZoneContents::new(resources, blueprints, objects);
        self.contents.insert(ZoneKey::Baked(zone), contents);
        self.streamer.loaded(ObjectKey::Zone(zone));
        self.planned_revision = None;
    }

    /// Takes the sorted ids of the objects in a stand-in. Call this for a stand-in in place of [`Streamer::loaded`].
    pub fn stand_in_loaded(&mut self, key: ObjectKey, objects: Vec<ObjectId>) {
        self.stand_in_objects.insert(key, objects);
        self.streamer.loaded(key);
    }

    /// The objects to leave out of a stand-in that starts to load now.
    pub fn gone(&self) -> Arc<BTreeSet<ObjectId>> {
        Arc::clone(&self.gone)
    }

    /// Whether a resource has yet to load, and may still.
    fn is_awaited(&self, key: ObjectKey) -> bool {
        matches!(self.streamer.residency(key), Residency::Pending | Residency::Unwanted)
    }

    /// The index of the blueprint with a name. One that the catalogue lacks gets a placeholder.
    fn blueprint_index(&mut self, name: &str) -> usize {
        if let Some(index) = self.catalogue.blueprint(name) {
            return index;
        }
        let missing = &mut self.missing_blueprints;
        let offset = missing.iter().position(|known| known.name == name).unwrap_or_else(|| {
            missing.push(Blueprint { name: name.to_owned(), radius: 1.0, ..Blueprint::default() });
            missing.len() - 1
        });
        self.catalogue.blueprints.len() + offset
    }

    /// Whether the blueprint with an index is a placeholder for one that the catalogue lacks.
    fn is_missing_blueprint(&self, index: usize) -> bool {
        index >= self.catalogue.blueprints.len()
    }

    /// The blueprint with an index, from the catalogue or among the placeholders.
    fn blueprint(&self, index: usize) -> &Blueprint {
        let baked = &self.catalogue.blueprints;
        baked.get(index).unwrap_or_else(|| &self.missing_blueprints[index - baked.len()])
    }

    /// What games and commands call a zone.
    fn zone_name(&self, zone: ZoneKey) -> String {
        match zone {
            ZoneKey::Baked(index) => self.catalogue.zones[index].name.clone(),
            ZoneKey::Loose([x, z]) => format!("placed_{x}_{z}"),
        }
    }
}

/// Passes the streamer's decisions on to the host, and frees what the stream itself holds of a resource.
struct HostBackend<'a, H> {
    host: &'a mut H,
    contents: &'a mut BTreeMap<ZoneKey, ZoneContents>,
    stand_in_objects: &'a mut BTreeMap<ObjectKey, Vec<ObjectId>>,
}

impl<H: ObjectHost> Backend<ObjectKey> for HostBackend<'_, H> {
    fn start(&mut self, key: ObjectKey) {
        self.host.start(key);
    }

    fn cancel(&mut self, key: ObjectKey) {
        self.host.cancel(key);
    }

    fn create(&mut self, key: ObjectKey, bytes: u64) -> bool {
        self.host.create(key, bytes)
    }

    fn unload(&mut self, key: ObjectKey) {
        if let ObjectKey::Zone(zone) = key {
            self.contents.remove(&ZoneKey::Baked(zone));
        }
        self.stand_in_objects.remove(&key);
        self.host.unload(key);
    }
}
