//! An engine that exists only to check what an `ObjectStream` asks of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use glam::DVec3;
use tempfile::TempDir;
use wold_baked::{BakedWorld, Limits, ObjectId, Placement, Pool};
use wold_core::{Error, Properties, noise};
use wold_format::{Blueprint, Catalogue, ResourceKind, StandInFile};
use wold_runtime::objects::{Appearance, ObjectHost, ObjectKey, ObjectStream, SpawnRequest};
use wold_source::NewWorld;
use wold_stream::Backend;

use crate::{LoadOutcome, no_progress};

pub const POOLS: [Pool; 3] = [Pool::MESHES, Pool::TEXTURES, Pool::GAME];
/// How many objects the engine spawns, changes or despawns in a frame.
pub const OBJECTS_PER_FRAME: usize = 10;
/// How many loaded resources the engine takes in a frame.
const CREATIONS_PER_FRAME: usize = 6;

/// Five towns of 30 huts in a row, 500 m apart, each with two models of its own and one that all share.
pub fn bake_towns(folder: &Path, more_layer: &str) -> BakedWorld {
    let mut layer = String::from(
        "[[prefab]]\nname = 'pair'\nmodel = 'assets/0.glb'\npart = [{ model = 'assets/1.glb', at = [6, 0, 0] }]\n",
    );
    for town in 0..5 {
        let x = 500 * town + 200;
        writeln!(
            layer,
            "[[zone]]\nname = 'town{town}'\nbox = [{x}, 0, {}, 60]\nload_distance = 200",
            x + 60
        )
        .unwrap();
        for hut in 0..30 {
            let model = [0, 2 * town + 1, 2 * town + 2][hut % 3];
            let scale = 1.0 + noise::unit(1, town as i32, hut as i32);
            let at = [x + hut % 6 * 10, hut / 6 * 10];
            writeln!(layer, "[[object]]\nid = '{town}-{hut}'\nmodel = 'assets/{model}.glb'\nat = {at:?}\nscale = {scale}").unwrap();
        }
        layer += "properties.Bell = { sound = 'assets/bell.ogg' }\n";
    }
    let mut new = NewWorld {
        bare: true,
        size: 2600.0,
        spacing: 50.0,
        flat: Some(0.0),
        files: (0..11)
            .map(|model| (format!("assets/{model}.glb"), wold_sample::hut(model)))
            .collect(),
        ..Default::default()
    };
    new.files.extend([
        ("layers/towns.toml".into(), (layer + more_layer).into_bytes()),
        ("assets/bell.ogg".into(), vec![7; 5000]),
    ]);
    let options = wold_bake::BakeOptions { heights_only: true, ..Default::default() };
    let source = wold_source::create(folder, &new).unwrap();
    wold_bake::bake(&source, &folder.join("baked"), options, &no_progress).unwrap();
    BakedWorld::open(folder.join("baked")).unwrap()
}

/// The five towns in a scratch folder, which goes when this is dropped.
pub struct Towns {
    pub world: BakedWorld,
    _folder: TempDir,
}

impl Towns {
    pub fn bake() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { world: bake_towns(&folder.path().join("towns"), ""), _folder: folder }
    }
}

/// An object that the engine has spawned.
pub struct Object {
    pub placement: Placement,
    pub look: Appearance,
    pub properties: Properties,
    meshes: Vec<ObjectKey>,
}

/// An engine that draws nothing, and panics if a stream asks for something out of order.
#[derive(Default)]
pub struct Engine {
    catalogue: Arc<Catalogue>,
    loading: Vec<ObjectKey>,
    cancelled: BTreeSet<ObjectKey>,
    loaded: BTreeSet<ObjectKey>,
    pub resident: BTreeSet<ObjectKey>,
    pub objects: BTreeMap<ObjectId, Object>,
    pub stand_ins: BTreeSet<ObjectKey>,
    pub starts: usize,
    pub spawns: Vec<ObjectId>,
    pub messages: Vec<String>,
    pub errors: Vec<String>,
    actions_left: usize,
    creations_left: usize,
}

impl Engine {
    /// What must be resident before a key. It is worked out from the catalogue, and not taken from the stream.
    fn needs(&self, key: ObjectKey) -> Vec<ObjectKey> {
        let (ObjectKey::Full(id) | ObjectKey::Fallback(id)) = key else { return Vec::new() };
        let needs = self.catalogue.resources[&id].needs.iter().filter_map(|&need| {
            match (key, &self.catalogue.resources[&need].kind) {
                (ObjectKey::Fallback(_), ResourceKind::Texture { .. }) => None,
                (ObjectKey::Fallback(_), ResourceKind::Material) => Some(ObjectKey::Fallback(need)),
                _ => Some(ObjectKey::Full(need)),
            }
        });
        needs.collect()
    }

    /// The bytes of a pool that the engine is loading or holding. The stream must count at least these.
    fn bytes_in_use(&self, pool: Pool) -> u64 {
        let costs =
            self.loading.iter().chain(&self.loaded).chain(&self.resident).map(|&key| match key {
                ObjectKey::Full(id) | ObjectKey::Fallback(id) => {
                    (self.catalogue.resources[&id].pool(), self.catalogue.resources[&id].bytes)
                }
                ObjectKey::Zone(zone) => (Pool::MESHES, self.catalogue.zones[zone].file.1),
                ObjectKey::StandIn(zone, tier, _) => {
                    (Pool::MESHES, self.catalogue.zones[zone].stand_ins[tier].1)
                }
                ObjectKey::Game(_) => unreachable!(),
            });
        costs.filter(|&(own_pool, _)| own_pool == pool).map(|(_, bytes)| bytes).sum()
    }

    /// Spends one of the frame's actions, and returns the meshes that an object shows, which must be resident.
    fn use_meshes(&mut self, blueprint: &Blueprint, look: Appearance) -> Vec<ObjectKey> {
        self.actions_left -= 1;
        let meshes: Vec<ObjectKey> = blueprint.meshes().filter_map(|mesh| look.key(mesh)).collect();
        assert!(
            meshes.iter().all(|key| self.resident.contains(key)),
            "{} came before its resources",
            blueprint.name
        );
        meshes
    }
}

impl Backend<ObjectKey> for Engine {
    fn start(&mut self, key: ObjectKey) {
        assert!(
            !self.loading.contains(&key)
                && !self.loaded.contains(&key)
                && !self.resident.contains(&key)
        );
        self.loading.push(key);
        self.starts += 1;
    }

    fn cancel(&mut self, key: ObjectKey) {
        assert!(self.loading.contains(&key));
        self.cancelled.insert(key);
    }

    fn create(&mut self, key: ObjectKey, _: u64) -> bool {
        assert!(
            self.needs(key).iter().all(|need| self.resident.contains(need)),
            "{key:?} came before what it needs"
        );
        let Some(left) = self.creations_left.checked_sub(1) else { return false };
        self.creations_left = left;
        assert!(self.loaded.remove(&key));
        self.resident.insert(key)
    }

    fn unload(&mut self, key: ObjectKey) {
        assert!(
            self.objects.values().all(|object| !object.meshes.contains(&key))
                && !self.stand_ins.contains(&key),
            "{key:?} was in use"
        );
        assert!(
            self.resident.iter().all(|&other| !self.needs(other).contains(&key)),
            "{key:?} was needed"
        );
        assert!(self.resident.remove(&key) || self.loaded.remove(&key));
    }
}

impl ObjectHost for Engine {
    fn has_time(&mut self) -> bool {
        self.actions_left > 0
    }

    fn spawn(
        &mut self,
        SpawnRequest { id, blueprint, placement, appearance: look, properties, .. }: SpawnRequest,
    ) {
        let properties = properties.clone();
        let object =
            Object { placement, look, properties, meshes: self.use_meshes(blueprint, look) };
        assert!(self.objects.insert(id, object).is_none(), "{id} spawned twice");
        self.spawns.push(id);
    }

    fn attach_meshes(&mut self, id: ObjectId, blueprint: &Blueprint, look: Appearance) {
        let meshes = self.use_meshes(blueprint, look);
        let object = self.objects.get_mut(&id).unwrap();
        object.meshes = meshes;
        object.look = look;
    }

    fn despawn(&mut self, id: ObjectId) {
        self.actions_left = self.actions_left.saturating_sub(1);
        self.objects.remove(&id).unwrap();
    }

    fn show_stand_in(&mut self, key: ObjectKey, is_shown: bool) {
        assert!(self.resident.contains(&key));
        let has_changed =
            if is_shown { self.stand_ins.insert(key) } else { self.stand_ins.remove(&key) };
        assert!(has_changed);
    }

    fn zone_loaded(&mut self, name: &str) {
        self.messages.push(format!("{name} loaded with {}", self.objects.len()));
    }

    fn zone_unloading(&mut self, name: &str) {
        self.messages.push(format!("{name} unloading with {}", self.objects.len()));
    }

    fn report_error(&mut self, error: Error) {
        self.errors.push(error.to_string());
    }
}

/// An object stream and its engine, with a clock and loads that the test drives.
pub struct Simulation<'a> {
    world: &'a BakedWorld,
    pub stream: ObjectStream,
    pub engine: Engine,
    pub now: Duration,
}

impl<'a> Simulation<'a> {
    /// A simulation with `kibibytes` as the hard limits of [`POOLS`].
    pub fn new(world: &'a BakedWorld, kibibytes: [u64; 3]) -> Self {
        let catalogue = Arc::new(world.catalogue().unwrap());
        let mut stream = ObjectStream::new(Arc::clone(&catalogue), true);
        for (pool, limit) in POOLS.into_iter().zip(kibibytes) {
            stream.streamer.set_limits(pool, Limits { soft: 768 * limit, hard: 1024 * limit });
        }
        Self {
            world,
            stream,
            engine: Engine { catalogue, ..Engine::default() },
            now: Duration::ZERO,
        }
    }

    /// Ends one load, well or badly.
    fn end_load(&mut self, key: ObjectKey, outcome: LoadOutcome) {
        if self.engine.cancelled.remove(&key) {
            return self.stream.streamer.cancelled(key);
        }
        if outcome == LoadOutcome::Fails {
            self.stream.streamer.failed(key, self.now);
            return;
        }
        let zones = &self.engine.catalogue.zones;
        match key {
            ObjectKey::Zone(zone) => {
                let (file, _bytes) = zones[zone].file;
                self.stream.zone_loaded(zone, self.world.read(file).unwrap());
            }
            ObjectKey::StandIn(zone, tier, _) => {
                let (file, _bytes) = zones[zone].stand_ins[tier];
                let stand_in: StandInFile = self.world.read(file).unwrap();
                let objects: BTreeSet<_> = stand_in.copies.iter().map(|&(id, ..)| id).collect();
                self.stream.stand_in_loaded(key, objects.into_iter().collect());
            }
            _ => self.stream.streamer.loaded(key),
        }
        self.engine.loaded.insert(key);
    }

    /// Ends the loads that `outcome` says, streams for viewers that stand at `xs`, and checks the budgets.
    pub fn frame(&mut self, xs: &[f64], mut outcome: impl FnMut(ObjectKey) -> LoadOutcome) {
        self.now += Duration::from_millis(100);
        for key in std::mem::take(&mut self.engine.loading) {
            match outcome(key) {
                LoadOutcome::TakesLonger => self.engine.loading.push(key),
                ended => self.end_load(key, ended),
            }
        }

        let Self { stream, engine, now, .. } = self;
        engine.actions_left = OBJECTS_PER_FRAME;
        engine.creations_left = CREATIONS_PER_FRAME;
        let viewers: Vec<_> = xs.iter().map(|&x| DVec3::new(x, 2.0, 20.0)).collect();
        stream.update(*now, &viewers, engine);
        for pool in POOLS {
            let held = stream.streamer.held_bytes(pool);
            assert!(
                engine.bytes_in_use(pool) <= held && held <= stream.streamer.limits(pool).hard,
                "{pool:?} holds {held}"
            );
        }
    }

    /// Runs frames until the stream has nothing left to do, with `outcome` for each load.
    pub fn settle_with(&mut self, xs: &[f64], outcome: impl Fn(ObjectKey) -> LoadOutcome) {
        let has_settled = (0..300).any(|_| {
            self.frame(xs, &outcome);
            self.stream.progress().is_settled
        });
        assert!(has_settled, "it starved at {xs:?}");
    }

    /// Runs frames until the stream has nothing left to do, with every load succeeding.
    pub fn settle(&mut self, xs: &[f64]) {
        self.settle_with(xs, |_| LoadOutcome::Succeeds);
    }

    /// How many spawned objects have an appearance.
    pub fn count(&self, look: Appearance) -> usize {
        self.engine.objects.values().filter(|object| object.look == look).count()
    }
}
