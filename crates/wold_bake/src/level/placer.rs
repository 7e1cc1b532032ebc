//! Runs one path, road or area on the ground, to get its objects and plants.

use std::collections::BTreeMap;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{ContentId, Outline, Placement, Result};
use wold_format::Landmark;
use wold_placement::{Filters, Item, MAX_ITEMS, PlacementError, Site, along, bridge};
use wold_source::SourceWorld;
use wold_source::layers::{GeneratorShape, Object, Planting, PlantingKind, Prototype, ZoneFinder};
use wold_terrain::primitives::{PrimitiveShape, PrimitiveSource, SpatialIndex, StampPrimitive};
use wold_terrain::{Area, CurvePoint};

use super::{Footprints, GeneratorSource, corners_of};
use crate::BAKE_VERSION;
use crate::ground::{Ground, GroundState};
use crate::inputs::BakeInputs;
use crate::objects::Library;
use crate::stamps::Roads;

/// Placing reads the ground up to this many metres beyond the feet of what it places.
const GROUND_APRON: f64 = 2.0;
/// The box of the placeholder for a model or a prefab that has an error.
const PLACEHOLDER_BOUNDS: [Vec3; 2] = [Vec3::NEG_ONE, Vec3::ONE];

/// What one generator makes.
#[derive(Default)]
pub(crate) struct Output {
    /// Its objects, by the name of their zone.
    pub(crate) objects: BTreeMap<String, Vec<Object>>,
    pub(crate) plants: Vec<Planting>,
    /// What games find it by, if they can.
    pub(super) landmark: Option<Landmark>,
}

/// Runs generators on one ground.
pub(super) struct Placer<'a> {
    world: &'a SourceWorld,
    pub(super) library: &'a Library,
    ground: &'a Ground<'a>,
    roads: &'a Roads<'a>,
    footprints: &'a Footprints<'a>,
    zones: ZoneFinder<'a>,
    zones_hash: ContentId,
}

fn is_road(primitive: &StampPrimitive) -> bool {
    matches!(primitive.shape, PrimitiveShape::Segment { .. })
}

impl<'a> Placer<'a> {
    pub(super) fn new(
        inputs: &BakeInputs<'a>,
        library: &'a Library,
        ground: &'a Ground<'a>,
        roads: &'a Roads<'a>,
        footprints: &'a Footprints<'a>,
    ) -> Self {
        let zones = inputs.layers.zone_finder(inputs.world.zone_grid().cell);
        Self {
            world: inputs.world,
            library,
            ground,
            roads,
            footprints,
            zones_hash: zones.hash(),
            zones,
        }
    }

    /// A hash that changes whenever the blueprint of any of a generator's prototypes does.
    pub(super) fn blueprints_hash(&self, source: &GeneratorSource) -> ContentId {
        ContentId::of_all(
            source.generator.sources().filter_map(|source| self.library.blueprint_hash(source)),
        )
    }

    /// The hash of all that a generator's [`Output`] follows from.
    pub(super) fn input_hash(&self, source: &GeneratorSource) -> ContentId {
        let generator = source.generator;
        let ground = self.ground.when(source.condition());
        let area = generator.area();
        let mut hashes = vec![
            generator.hash,
            self.zones_hash,
            self.blueprints_hash(source),
            ground.heights_hash(area.grown(GROUND_APRON)),
        ];
        if let GeneratorShape::Area(fill, _) = &generator.shape {
            let reach = |band| area.grown(Filters::reach(Some(band)).into());
            hashes.extend(
                fill.filters.road_distance.map(|band| ground.primitives_hash(reach(band), is_road)),
            );
            hashes
                .extend(fill.filters.object_distance.map(|band| self.footprints.hash(reach(band))));
        }
        let road = self.roads.profile(generator.id).map(|profile| profile.curve().points());
        ContentId::of_value(&(BAKE_VERSION, hashes, source.condition(), road))
    }

    /// Works out all that a generator places.
    pub(super) fn run(&self, source: &GeneratorSource) -> Result<Output> {
        let generator = source.generator;
        let site = self.site(source)?;
        let mut items =
            self.items(source, &site).map_err(|error| placement_error(source, error))?;
        let landmark = self.landmark(source, &site);
        if let Some(prototype) = generator.carrier {
            items.push(Item {
                id: generator.id,
                prototype,
                placement: landmark.placement,
                lift: None,
            });
        }

        let is_findable = match &generator.shape {
            GeneratorShape::Area(..) | GeneratorShape::Plants(_) => false,
            GeneratorShape::Path(route) if route.rows.is_empty() => true,
            _ => !generator.label.is_empty(),
        };
        let mut output = Output { landmark: is_findable.then_some(landmark), ..Output::default() };
        if let GeneratorShape::Plants(plants) = &generator.shape {
            output.plants.clone_from(plants);
        }
        for Item { id, prototype, placement, lift } in items {
            let at = placement.position.xz();
            match generator.prototypes[prototype].clone() {
                Prototype::Object(source, properties) => {
                    let object = Object::generated(id, source, properties, placement, lift);
                    output.objects.entry(self.zones.name_at(at)).or_default().push(object);
                }
                Prototype::Plant(layer) => {
                    let facing = placement.rotation * Vec3::Z;
                    let yaw = libm::atan2f(facing.x, facing.z).to_degrees().rem_euclid(360.0);
                    let kind = PlantingKind::Plant { yaw, scale: placement.scale.x, variant: None };
                    output.plants.push(Planting { id, vegetation: Some(layer), at, kind });
                }
            }
        }
        // Nothing grows where there is no ground.
        let world_area = self.ground.untouched().area();
        output.plants.retain(|plant| world_area.distance(plant.at) == 0.0);
        Ok(output)
    }

    /// What a generator's rules place.
    fn items(
        &self,
        source: &GeneratorSource,
        site: &dyn Site,
    ) -> std::result::Result<Vec<Item>, PlacementError> {
        let id = source.generator.id;
        match (&source.generator.shape, self.roads.profile(id)) {
            (GeneratorShape::Area(fill, _), _) => Ok(fill.items(id, site)),
            (GeneratorShape::Path(route), _) => {
                along(id, &route.curve(), route.rests, &[], &route.rows, &route.gates, site)
            }
            (GeneratorShape::Road(route, details), Some(profile)) => {
                let curve = profile.curve();
                let mut items =
                    along(id, curve, true, profile.spans(), &route.rows, &route.gates, site)?;
                for (number, (span, (_, style))) in
                    profile.spans().iter().zip(&details.spans).enumerate()
                {
                    if let Some(style) = style {
                        items.extend(bridge(id, number, curve, span.clone(), *style, site)?);
                    }
                }
                Ok(items)
            }
            _ => Ok(Vec::new()),
        }
    }

    /// Where a generator lies, with its final heights.
    fn landmark(&self, source: &GeneratorSource, site: &dyn Site) -> Landmark {
        let generator = source.generator;
        let on_ground = |at: DVec2| DVec3::new(at.x, site.height(at), at.y);
        let mut points: Vec<CurvePoint> = Vec::new();
        let mut is_smooth = false;
        if let Some(profile) = self.roads.profile(generator.id) {
            points.extend(profile.curve().points());
        } else if let Some(route) = generator.route() {
            is_smooth = route.is_smooth;
            points.extend(&route.points);
            for point in points.iter_mut().filter(|_| route.rests) {
                point.position = on_ground(point.position.xz());
            }
        }
        let position = points
            .first()
            .map_or_else(|| on_ground(generator.area().centre()), |first| first.position);
        Landmark {
            id: generator.id,
            label: generator.label.clone(),
            placement: Placement::at(position),
            points,
            is_smooth,
        }
    }

    /// What a generator's rules can ask about.
    fn site<'b>(&'b self, source: &GeneratorSource<'b>) -> Result<GeneratorSite<'b>> {
        let generator = source.generator;
        let mut objects = SpatialIndex::default();
        if let GeneratorShape::Area(fill, _) = &generator.shape
            && let band @ Some(_) = fill.filters.object_distance
        {
            for footprint in
                self.footprints.within(generator.area().grown(Filters::reach(band).into()))?
            {
                if footprint
                    .condition
                    .is_none_or(|condition| condition.holds_with(source.condition()))
                {
                    let [low, high] = footprint.outline.bounds();
                    objects.insert(
                        Area { low, high },
                        (high - low).max_element() as f32,
                        footprint.outline,
                    );
                }
            }
        }
        let bounds =
            generator.prototypes.iter().map(|prototype| self.bounds_of(prototype)).collect();
        Ok(GeneratorSite { ground: self.ground.when(source.condition()), bounds, objects })
    }

    /// The least and the greatest corner of the box around a prototype, unless it has no model.
    fn bounds_of(&self, prototype: &Prototype) -> Option<[Vec3; 2]> {
        let Prototype::Object(source, _) = prototype else { return None };
        let Some(blueprint) = self.library.blueprint(source) else {
            return Some(PLACEHOLDER_BOUNDS);
        };
        let corners = self
            .library
            .boxes(blueprint)
            .flat_map(|(placement, bounds)| corners_of(bounds, &placement));
        let boxes = corners.map(|corner| [corner.as_vec3(); 2]);
        boxes.reduce(|[low, high], [corner, _]| [low.min(corner), high.max(corner)])
    }

    /// Checks the names of the vegetation layers that a generator plants, grows and clears.
    pub(super) fn check_vegetation(&self, source: &GeneratorSource) -> Result<()> {
        let generator = source.generator;
        let mut names: Vec<(&str, &String)> = Vec::new();
        for prototype in &generator.prototypes {
            if let Prototype::Plant(name) = prototype {
                names.push(("", name));
            }
        }
        if let GeneratorShape::Area(_, cover) = &generator.shape {
            names.extend(cover.grows.iter().map(|name| ("grow", name)));
            names.extend(cover.clears.iter().map(|name| ("clear", name)));
        }
        for (key, name) in names {
            let index = self
                .world
                .vegetation_named(name)
                .map_err(|(cause, help)| source.error(key, &cause, &help))?;
            if source.condition().is_none() {
                continue;
            }
            if key == "grow" {
                let help =
                    "plant it with an [[area.item]], or move the area to a layer with no `when`";
                return Err(source.error(
                    key,
                    "what an area grows cannot depend on a switch",
                    help,
                ));
            }
            if self.world.vegetation()[index].detail {
                let (cause, help) = crate::vegetation::switched_detail_error(name);
                return Err(source.error(key, &cause, help));
            }
        }
        Ok(())
    }
}

fn placement_error(source: &GeneratorSource, error: PlacementError) -> wold_core::Error {
    match error {
        PlacementError::NoLength(prototype) => {
            let name = match &source.generator.prototypes[prototype] {
                Prototype::Object(source, _) => source.name(),
                Prototype::Plant(layer) => layer,
            };
            let cause = format!("`{name}` has no model with a length, so it cannot go end to end");
            source.error("along", &cause, "give the row a `spacing`, or choose something else")
        }
        PlacementError::TooMany => {
            let cause = format!("it would place more than {MAX_ITEMS} things");
            source.error(
                "along",
                &cause,
                "raise the row's `scale` or `length`, or shorten the line",
            )
        }
    }
}

/// The ground and the things around one generator.
struct GeneratorSite<'a> {
    ground: GroundState<'a>,
    /// The box around each of its prototypes.
    bounds: Vec<Option<[Vec3; 2]>>,
    /// The footprints that its filters may ask about.
    objects: SpatialIndex<Outline>,
}

impl Site for GeneratorSite<'_> {
    fn height(&self, position: DVec2) -> f64 {
        self.ground.height(position)
    }

    fn bounds(&self, prototype: usize) -> Option<[Vec3; 2]> {
        self.bounds[prototype]
    }

    fn road_distance(&self, position: DVec2, limit: f32) -> f32 {
        let mut nearest = limit;
        self.ground.visit(Area::around(position, limit.into()), 0.0, &mut |primitive| {
            if is_road(primitive) {
                // A segment's outline is the outside of its shoulders.
                nearest = nearest.min(primitive.distance(position) + primitive.soft);
            }
        });
        nearest.max(0.0)
    }

    fn object_distance(&self, position: DVec2, limit: f32) -> f32 {
        let mut nearest = limit;
        self.objects.visit(Area::around(position, limit.into()), 0.0, |outline| {
            nearest = nearest.min(outline.distance(position) as f32);
        });
        nearest
    }
}
