//! Bakes each zone whose objects, models or ground have changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{
    Condition, ContentId, Label, ObjectId, Outline, Placement, Properties, Reach, Result, Volume,
};
use wold_format::{BakedObject, Blueprint, FileKind, Landmark, ObjectOrigin, ZoneFile, ZoneInfo};
use wold_source::layers::{LayerFile, Object, layer_of, merged, named_assets};
use wold_terrain::stamps::Owner;

use super::Library;
use super::plans::ZonePlan;
use super::stand_in::StandInBaker;
use crate::cache::Shareable;
use crate::ground::Ground;
use crate::level::Generated;
use crate::store::{Store, StoredFile};
use crate::{BAKE_VERSION, BakeContext};

/// The radius in metres of the placeholder for an object whose model or prefab has an error.
const PLACEHOLDER_RADIUS: f32 = 1.0;
/// An object with no model still has the prominence of one with this radius.
const MIN_PROMINENT_RADIUS: f32 = 0.1;
/// A trigger volume that reaches this many metres or less does not widen its zone.
const SMALL_VOLUME_REACH: f32 = 16.0;

/// The index's entry for a zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ZoneEntry {
    /// The hash of all that went into the zone.
    pub(super) input_hash: ContentId,
    pub(super) info: ZoneInfo,
    pub(super) file: StoredFile,
    pub(super) stand_ins: Vec<StoredFile>,
    /// Those of its `[[object]]`s that have a name or a tag.
    pub(super) landmarks: Vec<Landmark>,
}

impl ZoneEntry {
    /// Whether the zone was made from inputs with this hash, and its files are still whole.
    fn is_current(&self, input_hash: ContentId, store: &Store) -> bool {
        self.input_hash == input_hash
            && store.has(FileKind::Zone, self.file)
            && self.stand_ins.iter().all(|&file| store.has(FileKind::StandIn, file))
    }
}

impl Shareable for ZoneEntry {
    const KIND: &str = "zones";

    fn shared_files(&self) -> Vec<(&str, StoredFile)> {
        let stand_ins = self.stand_ins.iter().map(|&file| (FileKind::StandIn.extension(), file));
        stand_ins.chain([(FileKind::Zone.extension(), self.file)]).collect()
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
    /// The layer file that it comes from.
    file: &'a LayerFile,
    /// The path, road or area that placed it, unless it has a table of its own.
    generator: Option<ObjectId>,
}

impl PlacedObject<'_> {
    /// How much the object stands out. The most prominent spawn first.
    fn prominence(&self) -> f32 {
        self.radius.max(MIN_PROMINENT_RADIUS) * self.importance
    }

    /// What games find it by, if it has a name or a tag. What a generator carries is found by that generator.
    fn landmark(&self) -> Option<Landmark> {
        let json =
            self.own_properties.get(Label::COMPONENT).filter(|_| self.generator.is_none())?;
        let label = serde_json::from_str(json).ok()?;
        Some(Landmark {
            id: self.id,
            label,
            placement: self.placement,
            points: Vec::new(),
            is_smooth: false,
        })
    }

    /// The metres from its origin within which it or its parts have trigger volumes, if they have any.
    fn volume_reach(&self) -> Option<f32> {
        let radius_in = |properties: &Properties| {
            let volume: Volume = serde_json::from_str(properties.get(Volume::COMPONENT)?).ok()?;
            Some(volume.radius())
        };
        let of_parts =
            self.blueprint.iter().flat_map(|blueprint| &blueprint.parts).filter_map(|part| {
                Some(
                    part.placement.position.length() as f32
                        + radius_in(&part.properties)? * part.placement.max_scale(),
                )
            });
        let reach = of_parts.chain(radius_in(self.own_properties)).reduce(f32::max)?;
        Some(reach * self.placement.max_scale())
    }
}

/// Bakes each planned zone that the last bake lacks, in parallel, and counts them in the report.
pub(super) fn bake<'a>(
    context: &mut BakeContext,
    library: &Library,
    plans: &'a BTreeMap<&'a str, ZonePlan<'a>>,
) -> Result<BTreeMap<String, ZoneEntry>> {
    let inputs = context.inputs;
    let baker = ZoneBaker::new(context.store, library, context.ground, context.generated);
    let seen = AtomicU64::new(0);
    let baked = AtomicU64::new(0);
    let look_up = |(&name, plan): (&&'a str, &'a ZonePlan<'a>)| {
        let input_hash = baker.input_hash(name, plan);
        let old = inputs
            .old
            .objects
            .zones
            .get(name)
            .filter(|old| old.is_current(input_hash, baker.store));
        (name, plan, input_hash, old)
    };
    let zones: Vec<_> = plans.par_iter().map(look_up).collect();
    if let Some(cache) = &baker.store.cache {
        let lacking: Vec<ContentId> =
            zones.iter().filter(|(.., old)| old.is_none()).map(|&(_, _, hash, _)| hash).collect();
        cache.prefetch::<ZoneEntry>(baker.store, &lacking, inputs.progress);
    }
    let entries = zones.into_par_iter().map(|(name, plan, input_hash, old)| {
        let entry = match old.cloned().or_else(|| baker.store.fetch(input_hash)) {
            Some(known) => known,
            None => {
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
    generated: &'a Generated<'a>,
    stand_ins: StandInBaker<'a>,
    /// For each blueprint, all the resources that it needs.
    blueprint_resources: Vec<Vec<ContentId>>,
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
    fn new(
        store: &'a Store,
        library: &'a Library,
        ground: &'a Ground<'a>,
        generated: &'a Generated<'a>,
    ) -> Self {
        let catalogue = &library.catalogue;
        let resources_of = |blueprint: &Blueprint| catalogue.closure(blueprint.resources());
        Self {
            store,
            library,
            ground,
            generated,
            stand_ins: StandInBaker::new(store, library),
            blueprint_resources: catalogue.blueprints.iter().map(resources_of).collect(),
        }
    }

    /// The hash of all that goes into a zone.
    fn input_hash(&self, name: &str, plan: &ZonePlan) -> ContentId {
        let mut heights = Vec::new();
        for (state, areas) in plan.resting_areas() {
            heights
                .extend(areas.into_iter().map(|area| self.ground.when(state).heights_hash(area)));
        }

        let written = plan.shares.iter().map(|&(file, share)| (file, share.digest));
        let generated = plan.generated.iter().map(|(run, share)| (run.source.file, share.digest));
        let objects: Vec<_> = written
            .chain(generated)
            .map(|(file, digest)| (layer_of(file.path()), file.condition(), digest))
            .collect();
        let broken = ContentId::of(&[]);
        let hash_of =
            |index: &Option<usize>| index.map_or(broken, |i| self.library.blueprint_hashes[i]);
        let blueprints = ContentId::of_all(plan.blueprints.iter().map(hash_of));
        ContentId::of_value(&(
            BAKE_VERSION,
            name,
            plan.written,
            self.library.catalogue.reach,
            heights,
            objects,
            blueprints,
            &plan.assets,
        ))
    }

    /// Writes a zone's file and stand-ins.
    fn bake_zone(&self, name: &str, plan: &ZonePlan, input_hash: ContentId) -> Result<ZoneEntry> {
        let objects = self.place_objects(name, plan)?;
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
            heights: self.height_range(&objects, &outline),
            outline,
            reach: Reach { stand_in: (!tiers.is_empty()).then_some(stand_in_distance), ..reach },
            priority: plan.written.map_or(0, |zone| zone.priority),
            objects: objects.len() as u32,
            file: (file.id, zone_file.bytes()),
            stand_ins: stand_in_sizes,
        };
        let landmarks = objects.iter().filter_map(PlacedObject::landmark).collect();
        Ok(ZoneEntry { input_hash, info, file, stand_ins, landmarks })
    }

    /// Reads a zone's objects and puts them on the ground. The most prominent come first.
    fn place_objects<'b>(
        &'b self,
        name: &str,
        plan: &ZonePlan<'b>,
    ) -> Result<Vec<PlacedObject<'b>>> {
        let mut placed = Vec::new();
        for &(file, share) in &plan.shares {
            let objects = file.objects()?;
            let own = share.objects.iter().map(|&index| &objects[index as usize]);
            placed.extend(own.map(|object| self.place(object, file, file.condition())));
        }
        for &(run, _) in &plan.generated {
            let source = run.source;
            for object in self.generated.objects_in(run, name)? {
                let object = self.place(object, source.file, source.condition());
                placed.push(PlacedObject { generator: Some(source.generator.id), ..object });
            }
        }
        self.ground.check_reads()?;
        placed.sort_by(|a, b| b.prominence().total_cmp(&a.prominence()).then(a.id.cmp(&b.id)));
        Ok(placed)
    }

    /// Puts an object of a file on the ground as that is in a `state` of the switches.
    fn place<'b>(
        &'b self,
        object: &'b Object,
        file: &'b LayerFile,
        state: Option<&Condition>,
    ) -> PlacedObject<'b> {
        let written = object.placement.position;
        let placement = object.placed(|| {
            self.ground.when(state).resting_height(Owner::Object(object.id), written.xz())
        });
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
            file,
            generator: None,
        }
    }

    /// The lowest and highest that a zone's objects reach. For an empty zone, that is the ground at its corners.
    fn height_range(&self, objects: &[PlacedObject], outline: &Outline) -> [f32; 2] {
        let mut ranges = Vec::new();
        for object in objects {
            let middle = object.placement.position.y as f32;
            let radius = object.radius.max(object.volume_reach().unwrap_or(0.0));
            ranges.push([middle - radius, middle + radius]);
        }
        if objects.is_empty() {
            let Outline(corners) = outline;
            for &corner in corners {
                let height = self.ground.when(None).height(corner);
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
        let mut origin_indices = BTreeMap::new();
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
            let origin = ObjectOrigin {
                layer: layer_of(object.file.path()).to_owned(),
                generator: object.generator,
            };
            file.origin_indices.push(intern(&mut origin_indices, &mut file.origins, origin));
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
    // A trigger must be loaded before anyone can reach its edge.
    for object in objects {
        if let Some(reach) = object.volume_reach().filter(|&reach| reach > SMALL_VOLUME_REACH) {
            points.extend(
                [-reach, reach].map(|offset| object.placement.position.xz() + f64::from(offset)),
            );
        }
    }
    if let Some(drawn @ Outline(corners)) = drawn {
        if points.iter().all(|&point| drawn.contains(point)) {
            return drawn.clone();
        }
        points.extend(corners);
    }
    let [low, high] = Outline(points).bounds();
    Outline::rectangle(low, high)
}
