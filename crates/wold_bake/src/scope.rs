//! The part of a level that a bake on demand works on.

use std::collections::BTreeSet;

use glam::Vec3Swizzles;
use wold_core::ObjectId;
use wold_source::layers::{GeneratorShape, Layers};
use wold_terrain::Area;
use wold_terrain::primitives::SpatialIndex;

use crate::level::GeneratorSource;

/// The most metres from a road's middle, or from a river's, at which it shapes the ground.
const BANK_REACH: f64 = 384.0;
/// The most metres at which an object's stamps, or an area's filters, are taken to matter.
const OBJECT_REACH: f64 = 2048.0;
/// Roads and rivers that pass within this many metres of each other may meet.
const MEETING_DISTANCE: f64 = 32.0;

/// Some areas, with every road, river, path and area that what stands in them depends on.
///
/// Within the areas, a bake of this gives what a whole bake gives. Beyond them, things are missing.
pub(crate) struct Scope {
    areas: SpatialIndex<Area>,
    generators: BTreeSet<ObjectId>,
}

fn index_of(areas: impl IntoIterator<Item = Area>) -> SpatialIndex<Area> {
    let mut index = SpatialIndex::default();
    for area in areas {
        index.insert(area, area.size().max_element() as f32, area);
    }
    index
}

fn overlaps_any(index: &SpatialIndex<Area>, area: Area) -> bool {
    let mut overlaps = false;
    index.visit(area, 0.0, |other| overlaps |= other.overlaps(&area));
    overlaps
}

impl Scope {
    /// What some `areas` need, and every lake that overlaps the `lake_area`.
    pub(crate) fn new(layers: &Layers, areas: &[Area], lake_area: Option<Area>) -> Self {
        let areas = index_of(areas.iter().copied());
        let generators: Vec<_> = GeneratorSource::all(layers)
            .map(|source| (source.generator, source.generator.area()))
            .collect();
        let mut ids = BTreeSet::new();

        // A road's heights follow from the roads that it meets, and from the rivers that it crosses.
        let is_near = |area: Area| overlaps_any(&areas, area.grown(BANK_REACH));
        let near_roads = generators
            .iter()
            .filter(|(generator, area)| generator.kind() == "road" && is_near(*area));
        let near_roads = index_of(near_roads.map(|(_, area)| area.grown(MEETING_DISTANCE)));
        let mut water = SpatialIndex::default();
        let mut unfollowed = Vec::new();
        for &(generator, area) in &generators {
            let may_meet = generator.is_water() || generator.kind() == "road";
            let is_far_lake =
                generator.kind() == "lake" && lake_area.is_some_and(|far| far.overlaps(&area));
            let is_wanted =
                is_near(area) || (may_meet && overlaps_any(&near_roads, area)) || is_far_lake;
            if is_wanted {
                ids.insert(generator.id);
                unfollowed.push((generator, area));
            }
            if generator.is_water() {
                water.insert(area, area.size().max_element() as f32, (generator, area));
            }
        }

        // A river's heights follow from the lakes on its way, and from all that it flows into.
        while let Some((generator, area)) = unfollowed.pop() {
            let GeneratorShape::River(design, _) = &generator.shape else { continue };
            let Some(mouth) = design.points.last() else { continue };
            let around_mouth =
                Area::around(mouth.position.xz(), MEETING_DISTANCE + f64::from(mouth.width));
            water.visit(area.grown(MEETING_DISTANCE), 0.0, |&(other, other_area)| {
                let matters = other.kind() == "lake" || other_area.overlaps(&around_mouth);
                if matters && ids.insert(other.id) {
                    unfollowed.push((other, other_area));
                }
            });
        }
        Self { areas, generators: ids }
    }

    /// What vegetation needs that no path or area places anything among: the areas that only grow or clear it.
    pub(crate) fn of_plain_areas(layers: &Layers) -> Self {
        let generators = GeneratorSource::all(layers).map(|source| source.generator);
        let plain = generators
            .filter(|generator| generator.kind() == "area" && generator.prototypes.is_empty());
        Self {
            areas: SpatialIndex::default(),
            generators: plain.map(|generator| generator.id).collect(),
        }
    }

    pub(crate) fn has_generator(&self, id: ObjectId) -> bool {
        self.generators.contains(&id)
    }

    /// Whether an area overlaps any of the scope's.
    pub(crate) fn reaches(&self, area: Area) -> bool {
        overlaps_any(&self.areas, area)
    }

    /// Whether a stamp, or an object with stamps, whose origin is in `area` may shape the ground of the scope.
    pub(crate) fn is_near(&self, area: Area) -> bool {
        self.reaches(area.grown(OBJECT_REACH))
    }
}
