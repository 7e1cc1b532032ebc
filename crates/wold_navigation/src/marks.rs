//! Finds the areas and links that designers have marked.

use glam::{DAffine3, DVec3, Vec3Swizzles};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wold_baked::{BakedWorld, NearbyObject};
use wold_core::{NavigationMark, ObjectId, Placement, Properties, Result, Volume};
use wold_save::Record;
use wold_terrain::Area;

/// The marks that reach into an area, for one agent.
#[derive(Default, Serialize)]
pub(crate) struct Marks {
    /// The cheapest comes first, so that where several overlap the dearest counts.
    pub(crate) areas: Vec<MarkedArea>,
    pub(crate) links: Vec<Link>,
    /// Each object that has such a mark, and whether it is there.
    pub(crate) objects: Vec<(ObjectId, bool)>,
}

/// A volume with a cost.
#[derive(Serialize)]
pub(crate) struct MarkedArea {
    volume: Volume,
    object_from_world: DAffine3,
    pub(crate) bounds: Area,
    /// It is infinite in a closed area.
    pub(crate) cost: f32,
}

impl MarkedArea {
    pub(crate) fn contains(&self, point: DVec3) -> bool {
        self.volume.contains(self.object_from_world.transform_point3(point).as_vec3())
    }
}

/// One direction of a link.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Link {
    pub(crate) object: ObjectId,
    pub(crate) from: DVec3,
    pub(crate) to: DVec3,
    /// What a metre of it costs.
    pub(crate) cost: f32,
    /// It is `false` for the way back along a one-way link.
    pub(crate) is_open: bool,
}

impl Link {
    pub(crate) fn total_cost(&self) -> f64 {
        self.from.distance(self.to) * f64::from(self.cost)
    }
}

/// The transform from an object's own space to the world's.
pub(crate) fn world_from_object(placement: Placement) -> DAffine3 {
    DAffine3::from_scale_rotation_translation(
        placement.scale.as_dvec3(),
        placement.rotation.as_dquat(),
        placement.position,
    )
}

/// The JSON of one of Wold's components, as the game has left it. A save may have it under its short name.
fn component_json<'a>(
    name: &str,
    properties: &'a Properties,
    record: Option<&'a Record>,
) -> Option<&'a str> {
    let short_name = name.trim_start_matches("bevy_wold::");
    let saved = record.and_then(|record| {
        record.components.get(short_name).or_else(|| record.components.get(name))
    });
    saved.map_or(properties.get(name), Option::as_ref).map(String::as_str)
}

fn component<T: DeserializeOwned>(
    name: &str,
    properties: &Properties,
    record: Option<&Record>,
) -> Option<T> {
    serde_json::from_str(component_json(name, properties, record)?).ok()
}

/// Whether an object or one of its parts has a mark.
pub(crate) fn has_mark(world: &BakedWorld, object: &NearbyObject) -> bool {
    let record = world.save().record(object.id);
    let mut parts = object.blueprint.parts.iter();
    component_json(NavigationMark::COMPONENT, object.properties, record).is_some()
        || parts.any(|part| part.properties.contains_key(NavigationMark::COMPONENT))
}

impl Marks {
    /// Finds the areas that reach into `area`, and the directions of links that start in it.
    pub(crate) fn find(world: &BakedWorld, agent: &str, area: Area) -> Result<Self> {
        let mut marks = Self::default();
        let searched = area.grown(NavigationMark::MAX_LINK_LENGTH.into());
        world.visit_objects_near(
            searched,
            |object| has_mark(world, object),
            |object| {
                marks.add_object(world, object, agent, area);
                Ok(())
            },
        )?;
        marks.areas.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        Ok(marks)
    }

    fn add_object(&mut self, world: &BakedWorld, object: &NearbyObject, agent: &str, area: Area) {
        let own = (object.placement, object.properties, world.save().record(object.id));
        let parts = object.blueprint.parts.iter();
        let parts =
            parts.map(|part| (object.placement.then(&part.placement), &part.properties, None));

        let mut found = Self::default();
        for (placement, properties, record) in parts.chain([own]) {
            let mark: Option<NavigationMark> =
                component(NavigationMark::COMPONENT, properties, record);
            let Some(mark) = mark.filter(|mark| mark.is_for(agent)) else { continue };
            if mark.link.is_some() {
                found.add_link(object.id, &mark, placement, area);
            } else if let Some(volume) = component(Volume::COMPONENT, properties, record) {
                found.add_area(volume, &mark, placement, area);
            }
        }
        if found.areas.is_empty() && found.links.is_empty() {
            return;
        }
        self.objects.push((object.id, object.is_there));
        if object.is_there {
            self.areas.append(&mut found.areas);
            self.links.append(&mut found.links);
        }
    }

    fn add_area(
        &mut self,
        volume: Volume,
        mark: &NavigationMark,
        placement: Placement,
        area: Area,
    ) {
        let reach = volume.radius() * placement.max_scale();
        let bounds = Area::around(placement.position.xz(), reach.into());
        if bounds.overlaps(&area) {
            let cost = if mark.closed { f32::INFINITY } else { cost_of(mark) };
            let object_from_world = world_from_object(placement).inverse();
            self.areas.push(MarkedArea { volume, object_from_world, bounds, cost });
        }
    }

    fn add_link(
        &mut self,
        object: ObjectId,
        mark: &NavigationMark,
        placement: Placement,
        area: Area,
    ) {
        let Some(end) = mark.link_end() else { return };
        let start = placement.position;
        let end = world_from_object(placement).transform_point3(end.as_dvec3());
        let cost = cost_of(mark);
        for (from, to, is_open) in [(start, end, true), (end, start, !mark.one_way)] {
            if area.distance(from.xz()) == 0.0 {
                self.links.push(Link { object, from, to, cost, is_open });
            }
        }
    }
}

/// A mark's cost, within the range that a layer file allows. A game's own mark has not been checked.
fn cost_of(mark: &NavigationMark) -> f32 {
    mark.cost.filter(|cost| cost.is_finite()).unwrap_or(1.0).clamp(0.1, 100.0)
}

/// The area around an object that its marks can affect.
pub(crate) fn reach_of_marks(world: &BakedWorld, object: &NearbyObject) -> Area {
    let own = (object.properties, world.save().record(object.id), 1.0);
    let parts = object.blueprint.parts.iter();
    let parts = parts.map(|part| (&part.properties, None, part.placement.max_scale()));
    let mut reach = NavigationMark::MAX_LINK_LENGTH;
    for (properties, record, scale) in parts.chain([own]) {
        if let Some(volume) = component::<Volume>(Volume::COMPONENT, properties, record) {
            reach = reach.max(volume.radius() * scale * object.placement.max_scale());
        }
    }
    let radius = object.blueprint.radius * object.placement.max_scale();
    Area::around(object.placement.position.xz(), f64::from(reach + radius))
}
