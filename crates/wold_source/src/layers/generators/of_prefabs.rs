//! The paths and plants of prefabs, and the generators that they become in each copy.

use std::collections::BTreeMap;
use std::rc::Rc;

use glam::{DVec2, DVec3, Vec3, Vec3Swizzles};
use wold_core::{ContentId, Label, ObjectId, Placement, Properties};
use wold_placement::{Arrangement, Row, Side};
use wold_schema::KeyErrors;
use wold_vegetation::Instance;

use super::{Generator, GeneratorShape, Prototype, Prototypes, Route, path};
use crate::layers::read::convert_each;
use crate::layers::tables::{PathTable, PlantTable, PrefabTable};
use crate::layers::{Object, ObjectSource, Planting, PlantingKind, Prefab, plantings};

/// The most paths that one prefab has, with those of the prefabs within it. All plants of a prefab count as one.
const MAX_GENERATORS: usize = 256;
/// Prefabs that are nested more deeply than this have an error of their own.
const MAX_DEPTH: usize = 32;

/// Converts the paths and the plants of a `[[prefab]]`.
pub(in crate::layers) fn of_prefab(table: &PrefabTable, errors: &mut KeyErrors) -> Vec<Generator> {
    const HAS_ID: &str = "what a prefab holds takes its id from each copy, and has none of its own";

    let mut generators = convert_each("path", &table.paths, errors, |table: &PathTable, errors| {
        errors.require(table.id.is_none(), "id", HAS_ID);
        let rests = table.points.iter().all(|point| point.len() == 2);
        errors.require(
            rests,
            "points",
            "a prefab's path lies on the ground, so its `points` are [x, z]",
        );
        path(&PathTable { id: Some("path".into()), ..table.clone() }, errors)
    });
    let plants = convert_each("plant", &table.plants, errors, |table: &PlantTable, errors| {
        errors.require(table.id.is_none(), "id", HAS_ID);
        plantings::plant(&PlantTable { id: Some("plant".into()), ..table.clone() }, errors)
    });
    if !plants.is_empty() {
        let mut prototypes = Prototypes::default();
        for plant in &plants {
            prototypes.named([&None, &None, &plant.vegetation], errors);
        }
        let shape = GeneratorShape::Plants(plants);
        generators.push(Generator::new(
            ObjectId::new("plants"),
            Label::default(),
            prototypes,
            Properties::new(),
            shape,
        ));
    }
    generators
}

/// Each generator of a prefab and of the prefabs within it, with its place there.
type Flattened<'a> = Rc<Vec<(Placement, &'a Generator)>>;

/// Finds the generators of prefabs within prefabs. Each prefab is looked at once.
pub(in crate::layers) struct PrefabGenerators<'a> {
    prefabs: BTreeMap<&'a str, &'a Prefab>,
    known: BTreeMap<&'a str, Flattened<'a>>,
}

impl<'a> PrefabGenerators<'a> {
    pub(in crate::layers) fn new(prefabs: impl Iterator<Item = &'a Prefab>) -> Self {
        Self {
            prefabs: prefabs.map(|prefab| (prefab.name.as_str(), prefab)).collect(),
            known: BTreeMap::new(),
        }
    }

    /// Whether a copy of `source` brings any paths or plants.
    pub(in crate::layers) fn has_any(&mut self, source: &ObjectSource) -> bool {
        !self.flatten(source, 0).is_empty()
    }

    /// The generators that an object brings, in the world. A failure gives the cause.
    pub(in crate::layers) fn of_copy(&mut self, object: &Object) -> Result<Vec<Generator>, String> {
        let flattened = self.flatten(&object.source, 0);
        if flattened.len() > MAX_GENERATORS {
            return Err(format!("its prefab has more than {MAX_GENERATORS} paths"));
        }
        let placed = (0..).zip(flattened.iter()).map(|(number, (inner, generator))| {
            generator.placed(id_within(object.id, number), &object.placement.then(inner))
        });
        Ok(placed.collect())
    }

    /// It stops adding once there are more than [`MAX_GENERATORS`].
    fn flatten(&mut self, source: &ObjectSource, depth: usize) -> Flattened<'a> {
        let prefab = match source {
            ObjectSource::Prefab(name) if depth <= MAX_DEPTH => {
                self.prefabs.get(name.as_str()).copied()
            }
            _ => None,
        };
        let Some(prefab) = prefab else { return Flattened::default() };
        if let Some(known) = self.known.get(prefab.name.as_str()) {
            return Rc::clone(known);
        }
        // A cycle ends at this entry. The bake reports it.
        self.known.insert(&prefab.name, Flattened::default());

        let origin = Placement::at(DVec3::ZERO);
        let mut all: Vec<_> =
            prefab.generators.iter().map(|generator| (origin, generator)).collect();
        let parts = prefab.parts.iter().map(|part| (&part.source, part.placement));
        for (source, outer) in parts.chain([(&prefab.source, origin)]) {
            if all.len() <= MAX_GENERATORS {
                all.extend(
                    self.flatten(source, depth + 1)
                        .iter()
                        .map(|&(inner, generator)| (outer.then(&inner), generator)),
                );
            }
        }
        let all = Rc::new(all);
        self.known.insert(&prefab.name, Rc::clone(&all));
        all
    }
}

/// The id of the thing with a `number` within another. Saves hold what follows from it, so it must never change.
fn id_within(outer: ObjectId, number: u32) -> ObjectId {
    ObjectId::new(&format!("{outer}/{number}"))
}

impl Generator {
    /// A prefab's generator as it lies in a copy that has a `placement`.
    fn placed(&self, id: ObjectId, placement: &Placement) -> Self {
        let mut placed = Self { id, ..self.clone() };
        match &mut placed.shape {
            GeneratorShape::Path(route) => place_route(route, placement),
            GeneratorShape::Plants(plants) => {
                for (number, plant) in (0..).zip(plants) {
                    plant.id = id_within(id, number);
                    place_plant(plant, placement);
                }
            }
            _ => {}
        }
        placed.hash = ContentId::of_value(&(self.hash, id, placement));
        placed
    }

    /// What it places copies of, but for plants.
    pub fn sources(&self) -> impl Iterator<Item = &ObjectSource> {
        self.prototypes.iter().filter_map(|prototype| match prototype {
            Prototype::Object(source, _) => Some(source),
            Prototype::Plant(_) => None,
        })
    }
}

/// Where an x and z of a prefab's own space lies in the world.
fn place_point(at: DVec2, placement: &Placement) -> DVec2 {
    placement.then(&Placement::at(DVec3::new(at.x, 0.0, at.y))).position.xz()
}

fn place_route(route: &mut Route, placement: &Placement) {
    let scale = placement.scale.y.abs();
    for point in &mut route.points {
        let at = place_point(point.position.xz(), placement);
        point.position = DVec3::new(at.x, 0.0, at.y);
        point.width *= scale;
    }
    for gate in &mut route.gates {
        gate.position = place_point(gate.position, placement);
        gate.length = gate.length.map(|metres| metres * scale);
    }
    let is_mirrored = placement.scale.x * placement.scale.z < 0.0;
    for Row { style, arrangement, side, offset } in &mut route.rows {
        style.scale *= scale;
        style.lift *= scale;
        *offset *= scale;
        if let Arrangement::Spaced(spacing) = arrangement {
            *spacing *= f64::from(scale);
        }
        match side {
            Side::Left if is_mirrored => *side = Side::Right,
            Side::Right if is_mirrored => *side = Side::Left,
            Side::Middle if is_mirrored => *offset = -*offset,
            _ => {}
        }
    }
}

fn place_plant(plant: &mut Planting, placement: &Placement) {
    plant.at = place_point(plant.at, placement);
    if let PlantingKind::Plant { yaw, scale, .. } = &mut plant.kind {
        let facing = placement.rotation * Vec3::Z;
        *yaw += libm::atan2f(facing.x, facing.z).to_degrees();
        let [least, most] = Instance::SCALES;
        *scale = (*scale * placement.scale.y.abs()).clamp(least, most);
    }
}
