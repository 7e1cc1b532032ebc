//! Bakes each zone whose objects, models or ground have changed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use wold_core::{
    ContentId, ObjectId, Outline, Placement, Properties, Reach, Rect, Result, TileKey,
};
use wold_format::{BakedObject, Blueprint, Kind, ZoneFile, ZoneInfo};
use wold_source::layers::{LayerFile, Share, Zone, merged, named_assets};
use wold_stream::QuickMap;
use wold_terrain::Area;

use super::stamps::Stamped;
use super::stand_in::Sketchbook;
use super::{Ground, Inputs, Library};
use crate::store::{Store, Stored};
use crate::{BakeReport, RECIPE};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct ZoneEntry {
    /// The id of all that went into it.
    input: ContentId,
    pub(super) info: ZoneInfo,
    pub(super) file: Stored,
    pub(super) stand_ins: Vec<Stored>,
}

/// What is known of a zone without reading its objects.
#[derive(Default)]
pub(super) struct Plan<'a> {
    pub(super) drawn: Option<&'a Zone>,
    pub(super) shares: Vec<(&'a LayerFile, &'a Share)>,
    /// Indices into the catalogue, with `None` for what is at fault.
    pub(super) blueprints: Vec<Option<usize>>,
    pub(super) assets: Vec<ContentId>,
}

/// An object in its final place.
pub(super) struct Placed<'a> {
    pub(super) id: ObjectId,
    name: &'a str,
    pub(super) blueprint: Option<&'a Blueprint>,
    pub(super) placement: Placement,
    pub(super) radius: f32,
    lift: Option<f32>,
    importance: f32,
    own_properties: &'a Properties,
}

pub(super) fn plan<'a>(inputs: &Inputs<'a>, library: &Library) -> BTreeMap<&'a str, Plan<'a>> {
    let mut plans: BTreeMap<&str, Plan> = BTreeMap::new();
    // A zone with neither outline nor objects is nowhere.
    for (zone, _) in inputs.layers.zones().filter(|(zone, _)| zone.outline.is_some()) {
        plans.entry(&zone.name).or_default();
    }
    let indices: QuickMap<&str, usize> = library
        .catalogue
        .blueprints
        .iter()
        .map(|blueprint| blueprint.name.as_str())
        .zip(0..)
        .collect();
    for file in inputs.layers.files() {
        let blueprints: Vec<Option<usize>> =
            file.sources().iter().map(|source| indices.get(source.name()).copied()).collect();
        for (name, share) in file.shares() {
            let plan = plans.entry(name).or_default();
            plan.shares.push((file, share));
            plan.blueprints.extend(share.sources.iter().map(|&index| blueprints[index as usize]));
            plan.assets.extend(
                share.assets.iter().filter_map(|&index| {
                    library.catalogue.assets.get(&file.assets()[index as usize])
                }),
            );
        }
    }
    for (zone, _) in inputs.layers.zones() {
        plans.entry(&zone.name).and_modify(|plan| plan.drawn = Some(zone));
    }
    plans
}

pub(super) fn bake(
    inputs: &Inputs,
    store: &Store,
    library: &Library,
    plans: &BTreeMap<&str, Plan>,
    (ground, stamped): (Ground, &Stamped),
    report: &mut BakeReport,
) -> Result<BTreeMap<String, ZoneEntry>> {
    let catalogue = &library.catalogue;
    let baker = Baker {
        store,
        library,
        ground,
        stamped,
        sketchbook: Sketchbook::new(store, library),
        closures: catalogue
            .blueprints
            .iter()
            .map(|blueprint| catalogue.closure(blueprint.resources()))
            .collect(),
        versions: catalogue.blueprints.iter().map(ContentId::of_value).collect(),
    };
    let (seen, baked) = (AtomicU64::new(0), AtomicU64::new(0));
    let entries = plans.par_iter().map(|(&name, plan)| {
        let input = baker.input(plan);
        let is_whole = |old: &ZoneEntry| {
            store.has(Kind::Zone, old.file)
                && old.stand_ins.iter().all(|&file| store.has(Kind::StandIn, file))
        };
        let entry =
            match inputs.old.zones.get(name).filter(|old| old.input == input && is_whole(old)) {
                Some(old) => old.clone(),
                None => {
                    baked.fetch_add(1, Relaxed);
                    baker.zone(name, plan, input)?
                }
            };
        (inputs.progress)("zones", seen.fetch_add(1, Relaxed) + 1, plans.len() as u64);
        Ok((name.to_owned(), entry))
    });
    let entries = entries.collect::<Result<_>>()?;
    report.zones_baked = baked.into_inner();
    report.zones_reused = plans.len() as u64 - report.zones_baked;
    Ok(entries)
}

struct Baker<'a> {
    store: &'a Store,
    library: &'a Library,
    ground: Ground<'a>,
    stamped: &'a Stamped<'a>,
    sketchbook: Sketchbook<'a>,
    /// For each blueprint, all that it needs.
    closures: Vec<Vec<ContentId>>,
    /// For each blueprint, an id that changes whenever it does.
    versions: Vec<ContentId>,
}

impl Baker<'_> {
    fn input(&self, plan: &Plan) -> ContentId {
        let (grid, tiles) = (&self.ground.0.manifest().grid, self.ground.1);
        let sector = |at: DVec2| {
            grid.cells().clamp(grid.to_samples(at.into()).map(|index| index.floor() as i32))
        };
        // An empty zone takes its height from the ground too.
        let resting = plan.shares.iter().filter_map(|(_, share)| share.resting);
        let beneath = resting.chain(
            plan.drawn
                .filter(|_| plan.shares.is_empty())
                .and_then(|zone| Some(zone.outline.as_ref()?.bounds())),
        );
        let inside = |at: DVec2| self.ground.0.terrain().nearest_inside(at);
        let reliefs: Vec<ContentId> = beneath
            .clone()
            .map(|[low, high]| self.stamped.relief(Area::new(inside(low), inside(high))))
            .collect();
        let sectors = beneath.flat_map(|[low, high]| {
            Rect { first: sector(low), last: sector(high) }.sectors().points()
        });
        let ground: Vec<ContentId> =
            sectors.map(|[x, z]| tiles[&TileKey { level: 0, x, z }].file.id).collect();
        let digests: Vec<ContentId> = plan.shares.iter().map(|(_, share)| share.digest).collect();
        let at_fault = ContentId::of(&[]);
        let versions = ContentId::of_all(
            plan.blueprints
                .iter()
                .map(|index| index.map_or(at_fault, |index| self.versions[index])),
        );
        ContentId::of_value(&(
            RECIPE,
            plan.drawn,
            self.library.catalogue.reach,
            grid,
            ground,
            reliefs,
            digests,
            versions,
            &plan.assets,
        ))
    }

    fn zone(&self, name: &str, plan: &Plan, input: ContentId) -> Result<ZoneEntry> {
        let mut placed = Vec::new();
        for (file, share) in &plan.shares {
            let objects = file.objects()?;
            placed.extend(share.objects.iter().map(|&index| {
                let object = &objects[index as usize];
                let (blueprint, placement) = (
                    self.library.blueprint(&object.source),
                    object.placed(|| {
                        self.stamped.resting_height(object.id, object.placement.position.xz())
                    }),
                );
                let radius = blueprint.map_or(1.0, |blueprint| blueprint.radius)
                    * placement.scale.max_element();
                Placed {
                    id: object.id,
                    name: object.source.name(),
                    blueprint,
                    placement,
                    radius,
                    lift: object.rests.then_some(object.placement.position.y as f32),
                    importance: object.importance,
                    own_properties: &object.properties,
                }
            }));
        }
        if let Some(fault) = self.ground.0.take_faults().pop() {
            return Err(fault);
        }
        placed.sort_by(|a, b| b.prominence().total_cmp(&a.prominence()).then(a.id.cmp(&b.id)));

        let file = self.file(&placed);
        let reach = plan.drawn.map_or(self.library.catalogue.reach, |zone| zone.reach);
        let (tiers, distance) = self.sketchbook.stand_ins(&placed, reach)?;
        let stored = self.store.pack(&file)?;
        let stand_ins: Vec<Stored> =
            tiers.iter().map(|tier| self.store.pack(tier)).collect::<Result<_>>()?;
        let outline = outline(plan.drawn.and_then(|zone| zone.outline.as_ref()), &placed);
        let heights = placed.iter().map(|object| {
            [-object.radius, object.radius]
                .map(|offset| object.placement.position.y as f32 + offset)
        });
        let corners =
            outline.0.iter().filter(|_| placed.is_empty()).map(|&corner| {
                [self.stamped.resting_height(ObjectId::new(name), corner) as f32; 2]
            });
        let info = ZoneInfo {
            name: name.to_owned(),
            heights: heights
                .chain(corners)
                .reduce(|all, one| [all[0].min(one[0]), all[1].max(one[1])])
                .unwrap_or_default(),
            reach: Reach { stand_in: (!tiers.is_empty()).then_some(distance), ..reach },
            priority: plan.drawn.map_or(0, |zone| zone.priority),
            objects: placed.len() as u32,
            file: (stored.id, file.bytes()),
            stand_ins: stand_ins
                .iter()
                .zip(&tiers)
                .map(|(stored, tier)| (stored.id, tier.bytes()))
                .collect(),
            outline,
        };
        Ok(ZoneEntry { input, info, file: stored, stand_ins })
    }

    fn file(&self, placed: &[Placed]) -> ZoneFile {
        let catalogue = &self.library.catalogue;
        let (mut file, mut blueprints, mut properties) =
            (ZoneFile::default(), BTreeMap::new(), BTreeMap::new());
        // For each resource: its users, the area that they show, and its depth in the graph.
        let mut demand: BTreeMap<ContentId, (u32, u64, usize)> = BTreeMap::new();
        for object in placed {
            let all = object.blueprint.map_or_else(
                || object.own_properties.clone(),
                |blueprint| merged(&blueprint.properties, object.own_properties),
            );
            let closure =
                catalogue.blueprint(object.name).map_or(&[][..], |index| &self.closures[index]);
            let own: BTreeSet<ContentId> = named_assets(object.own_properties)
                .iter()
                .filter_map(|path| catalogue.assets.get(path))
                .flat_map(|&id| catalogue.closure([id]))
                .collect();
            for &id in closure.iter().chain(own.iter().filter(|id| !closure.contains(id))) {
                let (uses, area, _) =
                    demand.entry(id).or_insert_with(|| (0, 0, catalogue.closure([id]).len()));
                (*uses, *area) =
                    (*uses + 1, area.saturating_add((100.0 * object.prominence().powi(2)) as u64));
            }
            file.objects.push(BakedObject {
                id: object.id,
                blueprint: intern(&mut blueprints, &mut file.blueprints, object.name.to_owned()),
                properties: intern(&mut properties, &mut file.properties, all),
                placement: object.placement,
                lift: object.lift,
            });
        }
        // Whatever uses a resource uses all that it needs, so this puts prerequisites first.
        let mut order: Vec<_> = demand.into_iter().collect();
        order.sort_by_key(|&(_, (uses, area, depth))| (Reverse(uses), Reverse(area), depth));
        file.resources = order.into_iter().map(|(id, (uses, ..))| (id, uses)).collect();
        file
    }
}

impl Placed<'_> {
    fn prominence(&self) -> f32 {
        self.radius.max(0.1) * self.importance
    }
}

fn intern<T: Ord + Clone>(indices: &mut BTreeMap<T, u32>, list: &mut Vec<T>, value: T) -> u32 {
    *indices.entry(value).or_insert_with_key(|value| {
        list.push(value.clone());
        list.len() as u32 - 1
    })
}

/// What was drawn, if it holds every object, and otherwise a rectangle around all.
fn outline(drawn: Option<&Outline>, placed: &[Placed]) -> Outline {
    let places = || placed.iter().map(|object| object.placement.position.xz());
    drawn.filter(|drawn| places().all(|at| drawn.contains(at))).cloned().unwrap_or_else(|| {
        let [low, high] = Outline(
            places().chain(drawn.into_iter().flat_map(|drawn| drawn.0.iter().copied())).collect(),
        )
        .bounds();
        Outline::rectangle(low, high)
    })
}
