//! The tables of a layer file that the bake turns into objects, plants, curves and water: paths,
//! roads, areas, rivers, lakes, and zones that have properties.

mod area;
mod of_prefabs;
mod path;
mod prototypes;
mod water;

use glam::DVec2;
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Label, ObjectId, Outline, Properties};
use wold_placement::{Fill, Gate, Row, Style};
use wold_schema::KeyErrors;
use wold_terrain::{Area, Curve, CurvePoint};
use wold_water::{LakeDesign, RiverDesign};

pub(super) use self::area::area;
pub(super) use self::of_prefabs::{PrefabGenerators, of_prefab};
pub(super) use self::path::{path, road};
pub use self::prototypes::Prototype;
use self::prototypes::Prototypes;
pub(super) use self::water::{lake, river};
use super::properties::with_label;
use super::tables::ZoneTable;
use super::{LayerStamp, Planting};

/// A path, a road, an area, a river, a lake or a zone with properties, once it is checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Generator {
    /// What games and saves know it by. The ids of what it places follow from this.
    pub id: ObjectId,
    /// Its name and tags.
    pub label: Label,
    /// What it places. Its rules name these by their indices.
    pub prototypes: Vec<Prototype>,
    /// The prototype of an object that has its own id and its properties, if it has any.
    pub carrier: Option<usize>,
    /// Where it lies, and its rules.
    pub shape: GeneratorShape,
    /// A value that changes whenever the other fields do.
    pub hash: ContentId,
}

/// What a [`Generator`] is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum GeneratorShape {
    /// A `[[road]]`. Its [stamp](super::LayerFile::stamps) has its effects on the ground.
    Road(Route, RoadDetails),
    /// A `[[path]]`.
    Path(Route),
    /// An `[[area]]`.
    Area(Fill, AreaCover),
    /// A `[[river]]`, and the material of its bed if it names one.
    River(RiverDesign, Option<String>),
    /// A `[[lake]]`, and the material of its bed if it names one.
    Lake(LakeDesign, Option<String>),
    /// A `[[zone]]`, by the x and z of its middle.
    Zone(DVec2),
    /// The `[[prefab.plant]]`s of one prefab. There is at least one.
    Plants(Vec<Planting>),
}

/// The line of a path or a road, and what stands along it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Route {
    /// What it runs through. There are at least two, and none is at the place of the one before.
    pub points: Vec<CurvePoint>,
    /// Whether its heights are yet to be taken from the ground.
    pub rests: bool,
    /// Whether it curves through its points.
    pub is_smooth: bool,
    /// The rows of things along it.
    pub rows: Vec<Row>,
    /// The openings in those.
    pub gates: Vec<Gate>,
}

impl Route {
    /// Its curve, at the heights that its points have.
    pub fn curve(&self) -> Curve {
        Curve::through(&self.points, self.is_smooth)
    }
}

/// What a road has that a path lacks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoadDetails {
    /// The greatest rise over run that it should have.
    pub max_grade: Option<f64>,
    /// The x and z near which each span starts and ends, and its bridge if it has one.
    pub spans: Vec<([DVec2; 2], Option<Style>)>,
    /// The material of its wheel tracks.
    pub ruts: Option<String>,
    /// The material along its edges.
    pub verge: Option<String>,
}

/// What an area does to the ground and to the vegetation that is scattered there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AreaCover {
    /// The stamp that lays its material, if it has one.
    pub stamp: Option<Box<LayerStamp>>,
    /// The metres inside its outline over which what it grows fades in.
    pub soft: f32,
    /// The names of the vegetation layers that it grows.
    pub grows: Vec<String>,
    /// The names of the vegetation layers that it clears.
    pub clears: Vec<String>,
    /// Whether it clears every layer that it does not grow.
    pub clears_all: bool,
}

impl AreaCover {
    /// Whether it clears the vegetation layer with a name.
    pub fn clears(&self, layer: &str) -> bool {
        let is_in = |names: &[String]| names.iter().any(|name| name == layer);
        is_in(&self.clears) || (self.clears_all && !is_in(&self.grows))
    }
}

impl Generator {
    /// Gives one with `properties` an object to carry them, and works out its hash.
    fn new(
        id: ObjectId,
        label: Label,
        mut prototypes: Prototypes,
        properties: Properties,
        shape: GeneratorShape,
    ) -> Self {
        let carrier =
            (!properties.is_empty()).then(|| prototypes.carrier(with_label(properties, &label)));
        let prototypes = prototypes.into_list();
        let hash = ContentId::of_value(&(id, &label, &prototypes, &shape));
        Self { id, label, prototypes, carrier, shape, hash }
    }

    /// What its table is called: `road`, `path`, `area`, `river`, `lake`, `zone` or `plant`.
    pub fn kind(&self) -> &'static str {
        match self.shape {
            GeneratorShape::Road(..) => "road",
            GeneratorShape::Path(_) => "path",
            GeneratorShape::Area(..) => "area",
            GeneratorShape::River(..) => "river",
            GeneratorShape::Lake(..) => "lake",
            GeneratorShape::Zone(_) => "zone",
            GeneratorShape::Plants(_) => "plant",
        }
    }

    /// Whether it is a river or a lake. Those place nothing.
    pub fn is_water(&self) -> bool {
        matches!(self.shape, GeneratorShape::River(..) | GeneratorShape::Lake(..))
    }

    /// Its line, if it is a path or a road.
    pub fn route(&self) -> Option<&Route> {
        match &self.shape {
            GeneratorShape::Road(route, _) | GeneratorShape::Path(route) => Some(route),
            _ => None,
        }
    }

    /// A rectangle that holds the foot of all that it places, or all of its water.
    pub fn area(&self) -> Area {
        /// A smooth curve strays from its points by less than this share of its longest segment.
        const MAX_BULGE: f64 = 0.3;

        match &self.shape {
            GeneratorShape::River(design, _) => design.area(),
            GeneratorShape::Lake(design, _) => design.area(),
            GeneratorShape::Zone(middle) => Area::around(*middle, 0.0),
            GeneratorShape::Plants(plants) => {
                let [low, high] = Outline(plants.iter().map(|plant| plant.at).collect()).bounds();
                Area { low, high }
            }
            GeneratorShape::Area(fill, _) => {
                let [low, high] = fill.outline.bounds();
                Area { low, high }
            }
            GeneratorShape::Road(route, _) | GeneratorShape::Path(route) => {
                let segments =
                    route.points.array_windows().map(|&[from, to]| from.map_distance(to));
                let bulge =
                    if route.is_smooth { MAX_BULGE * segments.fold(0.0, f64::max) } else { 0.0 };
                let width = route.points.iter().map(|point| point.width).fold(0.0, f32::max);
                let offset = route.rows.iter().map(|row| row.offset.abs()).fold(0.0, f32::max);
                // A mitre reaches twice as far as its row.
                Curve::straight(&route.points).area().grown(bulge + f64::from(width + 2.0 * offset))
            }
        }
    }
}

/// Converts a `[[zone]]`, unless it has no properties.
pub(super) fn zone(table: &ZoneTable, errors: &mut KeyErrors) -> Option<Generator> {
    if table.properties.is_empty() {
        return None;
    }
    let Some([low, high]) = table.outline().as_ref().map(Outline::bounds) else {
        errors.add("properties", "a zone with `properties` needs a `box` or a `polygon`");
        return None;
    };
    let properties =
        super::properties::to_properties(&table.properties, &Default::default(), errors);
    let id = ObjectId::new(&format!("zone {}", table.name));
    let label = Label { name: table.name.clone(), tags: Vec::new() };
    let shape = GeneratorShape::Zone(low.midpoint(high));
    Some(Generator::new(id, label, Prototypes::default(), properties, shape))
}
