//! Bakes each zone whose objects, models or ground have changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, ObjectId, Outline, Placement, Properties, Reach, Rect, Result};
use wold_format::{BakedObject, Blueprint, FileKind, ZoneFile, ZoneInfo};
use wold_source::layers::{LayerFile, Object, Zone, ZoneShare, merged, named_assets};
use wold_stream::QuickMap;
use wold_terrain::Area;
use wold_terrain::stamps::Owner;

use super::Library;
use super::stand_in::StandInBaker;
use crate::ground::Ground;
use crate::inputs::BakeInputs;
use crate::store::{Store, StoredFile};
use crate::{BAKE_VERSION, BakeContext};

/// The radius in metres of the placeholder for an object whose model or prefab has an error.
const PLACEHOLDER_RADIUS: f32 = 1.0;
/// An object with no model still has the prominence of one with this radius.
const MIN_PROMINENT_RADIUS: f32 = 0.1;

/// The index's entry for a zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ZoneEntry {
    /// The hash of all that went into the zone.
    input_hash: ContentId,
    pub(super) info: ZoneInfo,
    pub(super) file: StoredFile,
    pub(super) stand_ins: Vec<StoredFile>,
}

impl ZoneEntry {
    /// Whether the zone was made from inputs with this hash, and its files are still whole.
    fn is_current(&self, input_hash: ContentId, store: &Store) -> bool {
        self.input_hash == input_hash
            && store.has(FileKind::Zone, self.file)
            && self.stand_ins.iter().all(|&file| store.has(FileKind::StandIn, file))
    }
}

/// What is known of a zone without reading its objects.
#[derive(Default)]
pub(super) struct ZonePlan<'a> {
    /// The zone's `[[zone]]` table, unless it is an automatic one.
    written: Option<&'a Zone>,
    /// Each layer file that has objects in the zone, with its share of them.
    pub(super) shares: Vec<(&'a LayerFile, &'a ZoneShare)>,
    /// The catalogue's index of each blueprint that is used, or `None` for one that has an error.
    pub(super) blueprints: Vec<Option<usize>>,
    /// The resources that the objects' own properties name.
    pub(super) assets: Vec<ContentId>,
}

impl ZonePlan<'_> {
    /// The outline that a designer drew, if any.
    fn drawn_outline(&self) -> Option<&Outline> {
        self.written?.outline.as_ref()
    }

    /// The corners of each rectangle in which the zone takes heights from the ground.
    fn resting_bounds(&self) -> Vec<[DVec2; 2]> {
        // An empty zone takes its height from the ground beneath its outline.
        if self.shares.is_empty() {
            return self.drawn_outline().map(Outline::bounds).into_iter().collect();
        }
        self.shares.iter().filter_map(|(_, share)| share.resting).collect()
    }
}

/// An object in its final place.
pub(super) struct PlacedObject<'a> {
    pub(super) id: ObjectId,
    /// The name of the model or prefab that it is a copy of.
    name: &'a str,
    /// `None` if that model or prefab has an error.
    pub(super) blueprint: Option<&'a Blueprint>,
    pub(super) placement: Placement,
    pub(super) radius: f32,
    /// If it rests on the ground, its metres above it.
    lift: Option<f32>,
    importance: f32,
    own_properties: &'a Properties,
}

impl PlacedObject<'_> {
    /// How much the object stands out. The most prominent spawn first.
    fn prominence(&self) -> f32 {
        self.radius.max(MIN_PROMINENT_RADIUS) * self.importance
    }
}

/// Works out which objects and blueprints each zone has, by its name.
pub(super) fn plan<'a>(
    inputs: &BakeInputs<'a>,
    library: &Library,
) -> BTreeMap<&'a str, ZonePlan<'a>> {
    let catalogue = &library.catalogue;
    let names = catalogue.blueprints.iter().map(|blueprint| blueprint.name.as_str());
    let blueprint_indices: QuickMap<&str, usize> = names.zip(0..).collect();

    let mut plans: BTreeMap<&str, ZonePlan> = BTreeMap::new();
    for file in inputs.layers.files() {
        let blueprint_of_source: Vec<Option<usize>> = file
            .sources()
            .iter()
            .map(|source| blueprint_indices.get(source.name()).copied())
            .collect();
        for (name, share) in file.shares() {
            let plan = plans.entry(name).or_default();
            plan.shares.push((file, share));
            for &source in &share.sources {
                plan.blueprints.push(blueprint_of_source[source as usize]);
            }
            for &asset in &share.assets {
                plan.assets.extend(catalogue.assets.get(&file.assets()[asset as usize]));
            }
        }
    }
    for (zone, _) in inputs.layers.zones() {
        // A zone with neither outline nor objects is nowhere.
        if zone.outline.is_some() || plans.contains_key(zone.name.as_str()) {
            plans.entry(&zone.name).or_default().written = Some(zone);
        }
    }
    plans
}

/// Bakes each planned zone that the last bake lacks, in parallel, and counts them in the report.
pub(super) fn bake(
    context: &mut BakeContext,
    library: &Library,
    plans: &BTreeMap<&str, ZonePlan>,
) -> Result<BTreeMap<String, ZoneEntry>> {
    let inputs = context.inputs;
    let baker = ZoneBaker::new(context.store, library, context.ground);
    let seen = AtomicU64::new(0);
    let baked = AtomicU64::new(0);
    let entries = plans.par_iter().map(|(&name, plan)| {
        let input_hash = baker.input_hash(plan);
        let entry = match inputs.old.objects.zones.get(name) {
            Some(old) if old.is_current(input_hash, baker.store) => old.clone(),
            _ => {
                baked.fetch_add(1, Relaxed);
                baker.bake_zone(name, plan, input_hash)?
            }
        };
        (inputs.progress)("zones", seen.fetch_add(1, Relaxed) + 1, plans.len() as u64);
        Ok((name.to_owned(), entry))
    });
    let entries = entries.collect::<Result<_>>()?;
    context.report.zones_baked = baked.into_inner();
    context.report.zones_reused = plans.len() as u64 - context.report.zones_baked;
    Ok(entries)
}

struct ZoneBaker<'a> {
    store: &'a Store,
    library: &'a Library,
    ground: &'a Ground<'a>,
    stand_ins: StandInBaker<'a>,
    /// For each blueprint, all the resources that it needs.
    blueprint_resources: Vec<Vec<ContentId>>,
    /// For each blueprint, a hash that changes whenever it does.
    blueprint_hashes: Vec<ContentId>,
}

/// How much a zone wants one resource.
struct Demand {
    users: u32,
    /// About how much of the screen those users cover.
    coverage: u64,
    /// How many resources it needs, itself included.
    closure_size: usize,
}

impl<'a> ZoneBaker<'a> {
    fn new(store: &'a Store, library: &'a Library, ground: &'a Ground<'a>) -> Self {
        let catalogue = &library.catalogue;
        let resources_of = |blueprint: &Blueprint| catalogue.closure(blueprint.resources());
        Self {
            store,
            library,
            ground,
            stand_ins: StandInBaker::new(store, library),
            blueprint_resources: catalogue.blueprints.iter().map(resources_of).collect(),
            blueprint_hashes: catalogue.blueprints.iter().map(ContentId::of_value).collect(),
        }
    }

    /// The hash of all that goes into a zone.
    fn input_hash(&self, plan: &ZonePlan) -> ContentId {
        let ground = self.ground;
        let terrain = ground.world.terrain();
        let mut tiles = Vec::new();
        let mut reliefs = Vec::new();
        for [low, high] in plan.resting_bounds() {
            let cells = Rect { first: ground.cell_near(low), last: ground.cell_near(high) };
            for sector in cells.sectors().points() {
                tiles.extend(ground.sector(sector).map(|tile| tile.file.id));
            }
            let area = Area::new(terrain.nearest_inside(low), terrain.nearest_inside(high));
            reliefs.push(ground.relief_hash(area));
        }

        let objects: Vec<ContentId> = plan.shares.iter().map(|(_, share)| share.digest).collect();
        let broken = ContentId::of(&[]);
        let hash_of = |index: &Option<usize>| index.map_or(broken, |i| self.blueprint_hashes[i]);
        let blueprints = ContentId::of_all(plan.blueprints.iter().map(hash_of));
        ContentId::of_value(&(
            BAKE_VERSION,
            plan.written,
            self.library.catalogue.reach,
            ground.grid(),
            tiles,
            reliefs,
            objects,
            blueprints,
            &plan.assets,
        ))
    }

    /// Writes a zone's file and stand-ins.
    fn bake_zone(&self, name: &str, plan: &ZonePlan, input_hash: ContentId) -> Result<ZoneEntry> {
        let objects = self.place_objects(plan)?;
        let zone_file = self.zone_file(&objects);
        let reach = plan.written.map_or(self.library.catalogue.reach, |zone| zone.reach);
        let (tiers, stand_in_distance) = self.stand_ins.bake(&objects, reach)?;

        let file = self.store.write(&zone_file)?;
        let mut stand_ins = Vec::new();
        let mut stand_in_sizes = Vec::new();
        for tier in &tiers {
            let stored = self.store.write(tier)?;
            stand_ins.push(stored);
            stand_in_sizes.push((stored.id, tier.bytes()));
        }

        let outline = outline_around(&objects, plan.drawn_outline());
        let info = ZoneInfo {
            name: name.to_owned(),
            heights: self.height_range(name, &objects, &outline),
            outline,
            reach: Reach { stand_in: (!tiers.is_empty()).then_some(stand_in_distance), ..reach },
            priority: plan.written.map_or(0, |zone| zone.priority),
            objects: objects.len() as u32,
            file: (file.id, zone_file.bytes()),
            stand_ins: stand_in_sizes,
        };
        Ok(ZoneEntry { input_hash, info, file, stand_ins })
    }

    /// Reads a zone's objects and puts them on the ground. The most prominent come first.
    fn place_objects<'b>(&'b self, plan: &ZonePlan<'b>) -> Result<Vec<PlacedObject<'b>>> {
        let mut placed = Vec::new();
        for &(file, share) in &plan.shares {
            let objects = file.objects()?;
            placed.extend(share.objects.iter().map(|&index| self.place(&objects[index as usize])));
        }
        self.ground.check_reads()?;
        placed.sort_by(|a, b| b.prominence().total_cmp(&a.prominence()).then(a.id.cmp(&b.id)));
        Ok(placed)
    }

    fn place<'b>(&'b self, object: &'b Object) -> PlacedObject<'b> {
        let written = object.placement.position;
        let placement =
            object.placed(|| self.ground.resting_height(Owner::Object(object.id), written.xz()));
        let blueprint = self.library.blueprint(&object.source);
        let radius = blueprint.map_or(PLACEHOLDER_RADIUS, |blueprint| blueprint.radius);
        PlacedObject {
            id: object.id,
            name: object.source.name(),
            blueprint,
            placement,
            radius: radius * placement.max_scale(),
            lift: object.rests.then_some(written.y as f32),
            importance: object.importance,
            own_properties: &object.properties,
        }
    }

    /// The lowest and highest that a zone's objects reach. For an empty zone, that is the ground at its corners.
    fn height_range(&self, name: &str, objects: &[PlacedObject], outline: &Outline) -> [f32; 2] {
        let mut ranges = Vec::new();
        for object in objects {
            let middle = object.placement.position.y as f32;
            ranges.push([middle - object.radius, middle + object.radius]);
        }
        if objects.is_empty() {
            let Outline(corners) = outline;
            for &corner in corners {
                let height = self.ground.resting_height(Owner::Object(ObjectId::new(name)), corner);
                ranges.push([height as f32; 2]);
            }
        }
        let union = |[low, high]: [f32; 2], [other_low, other_high]: [f32; 2]| {
            [low.min(other_low), high.max(other_high)]
        };
        ranges.into_iter().reduce(union).unwrap_or_default()
    }

    /// A zone's file, in which each different blueprint's name and set of properties is stored once.
    fn zone_file(&self, objects: &[PlacedObject]) -> ZoneFile {
        let mut file = ZoneFile::default();
        let mut blueprint_indices = BTreeMap::new();
        let mut property_indices = BTreeMap::new();
        for object in objects {
            let properties = match object.blueprint {
                Some(blueprint) => merged(&blueprint.properties, object.own_properties),
                None => object.own_properties.clone(),
            };
            let name = object.name.to_owned();
            file.objects.push(BakedObject {
                id: object.id,
                blueprint: intern(&mut blueprint_indices, &mut file.blueprints, name),
                properties: intern(&mut property_indices, &mut file.properties, properties),
                placement: object.placement,
                lift: object.lift,
            });
        }
        file.resources = self.resources_in_load_order(objects);
        file
    }

    /// Each resource that some objects need, with the number that use it. The most used come first.
    fn resources_in_load_order(&self, objects: &[PlacedObject]) -> Vec<(ContentId, u32)> {
        let catalogue = &self.library.catalogue;
        let mut demands: BTreeMap<ContentId, Demand> = BTreeMap::new();
        for object in objects {
            let of_blueprint: &[ContentId] = match catalogue.blueprint(object.name) {
                Some(index) => &self.blueprint_resources[index],
                None => &[],
            };
            let of_properties: BTreeSet<ContentId> = named_assets(object.own_properties)
                .iter()
                .filter_map(|path| catalogue.assets.get(path))
                .flat_map(|&id| catalogue.closure([id]))
                .filter(|id| !of_blueprint.contains(id))
                .collect();
            let coverage = (100.0 * object.prominence().powi(2)) as u64;
            for &id in of_blueprint.iter().chain(&of_properties) {
                let demand = demands.entry(id).or_insert_with(|| Demand {
                    users: 0,
                    coverage: 0,
                    closure_size: catalogue.closure([id]).len(),
                });
                demand.users += 1;
                demand.coverage = demand.coverage.saturating_add(coverage);
            }
        }
        // Whatever uses a resource uses all that it needs, so this puts prerequisites first.
        let mut demands: Vec<_> = demands.into_iter().collect();
        demands.sort_by_key(|(_, demand)| {
            (Reverse(demand.users), Reverse(demand.coverage), demand.closure_size)
        });
        demands.into_iter().map(|(id, demand)| (id, demand.users)).collect()
    }
}

/// The index of `value` in `list`, to which it is added if it is new. `indices` is the list's reverse.
fn intern<T: Ord + Clone>(indices: &mut BTreeMap<T, u32>, list: &mut Vec<T>, value: T) -> u32 {
    *indices.entry(value).or_insert_with_key(|value| {
        list.push(value.clone());
        list.len() as u32 - 1
    })
}

/// The outline that was drawn, if it holds every object, and otherwise a rectangle around both.
fn outline_around(objects: &[PlacedObject], drawn: Option<&Outline>) -> Outline {
    let mut points: Vec<DVec2> =
        objects.iter().map(|object| object.placement.position.xz()).collect();
    if let Some(drawn @ Outline(corners)) = drawn {
        if points.iter().all(|&point| drawn.contains(point)) {
            return drawn.clone();
        }
        points.extend(corners);
    }
    let [low, high] = Outline(points).bounds();
    Outline::rectangle(low, high)
}
