//! Works out which objects and blueprints each zone has, without reading any object.

use std::collections::BTreeMap;

use glam::DVec2;
use wold_core::{Condition, ContentId, Outline};
use wold_source::layers::{LayerFile, Prototype, Zone, ZoneShare, named_assets};
use wold_stream::QuickMap;
use wold_terrain::Area;

use super::Library;
use crate::inputs::BakeInputs;
use crate::level::{Generated, GeneratedShare, GeneratorRun};

/// What is known of a zone without reading its objects.
#[derive(Default)]
pub(super) struct ZonePlan<'a> {
    /// The zone's `[[zone]]` table, unless it is an automatic one.
    pub(super) written: Option<&'a Zone>,
    /// Each layer file that has objects in the zone, with its share of them.
    pub(super) shares: Vec<(&'a LayerFile, &'a ZoneShare)>,
    /// Each path, road or area that places objects in the zone, with its share of them.
    pub(super) generated: Vec<(&'a GeneratorRun<'a>, &'a GeneratedShare)>,
    /// The catalogue's index of each blueprint that is used, or `None` for one that has an error.
    pub(super) blueprints: Vec<Option<usize>>,
    /// The resources that the objects' own properties name.
    pub(super) assets: Vec<ContentId>,
}

impl ZonePlan<'_> {
    /// The outline that a designer drew, if any.
    pub(super) fn drawn_outline(&self) -> Option<&Outline> {
        self.written?.outline.as_ref()
    }

    /// Rectangles that together hold the zone's outline and the origins of its objects.
    fn areas(&self) -> impl Iterator<Item = Area> {
        let written = self.shares.iter().map(|(_, share)| share.bounds);
        let written = written
            .chain(self.drawn_outline().map(Outline::bounds))
            .map(|[low, high]| Area { low, high });
        written.chain(self.generated.iter().map(|(_, share)| share.area))
    }

    pub(super) fn object_count(&self) -> usize {
        let written: usize = self.shares.iter().map(|(_, share)| share.objects.len()).sum();
        let generated: usize = self.generated.iter().map(|(_, share)| share.count as usize).sum();
        written + generated
    }

    /// Each state of the switches in which the zone takes heights from the ground, with the rectangles where it does.
    pub(super) fn resting_areas(&self) -> BTreeMap<Option<&Condition>, Vec<Area>> {
        let to_area = |[low, high]: [DVec2; 2]| Area { low, high };
        let mut areas: BTreeMap<Option<&Condition>, Vec<Area>> = BTreeMap::new();
        for (file, share) in &self.shares {
            areas.entry(file.condition()).or_default().extend(share.resting.map(to_area));
        }
        // A zone may have thousands of small paths, so one rectangle stands for them all.
        let mut generated: BTreeMap<Option<&Condition>, Area> = BTreeMap::new();
        for (run, share) in &self.generated {
            let all = generated.entry(run.source.condition()).or_insert(share.area);
            *all = all.union(&share.area);
        }
        for (state, area) in generated {
            areas.entry(state).or_default().push(area);
        }
        // An empty zone takes its height from the ground beneath its outline.
        if self.object_count() == 0 {
            areas
                .entry(None)
                .or_default()
                .extend(self.drawn_outline().map(Outline::bounds).map(to_area));
        }
        areas
    }
}

/// The plan of each zone, by its name.
pub(super) fn plan<'a>(
    inputs: &BakeInputs<'a>,
    library: &Library,
    generated: &'a Generated<'a>,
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
    for run in &generated.runs {
        for (name, share) in &run.entry.shares {
            let plan = plans.entry(name).or_default();
            plan.generated.push((run, share));
            for prototype in &run.source.generator.prototypes {
                if let Prototype::Object(source, properties) = prototype {
                    plan.blueprints.push(blueprint_indices.get(source.name()).copied());
                    plan.assets.extend(
                        named_assets(properties)
                            .iter()
                            .filter_map(|path| catalogue.assets.get(path)),
                    );
                }
            }
        }
    }
    for (zone, _) in inputs.layers.zones() {
        // A zone with neither outline nor objects is nowhere.
        if zone.outline.is_some() || plans.contains_key(zone.name.as_str()) {
            plans.entry(&zone.name).or_default().written = Some(zone);
        }
    }
    if let Some(scope) = inputs.scope {
        plans.retain(|_, plan| plan.areas().any(|area| scope.reaches(area)));
    }
    plans
}
