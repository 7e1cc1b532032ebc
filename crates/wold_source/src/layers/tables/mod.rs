//! A layer file's tables, as people write them. [`Layers`](super::Layers) gives what they come to.

mod area;
mod path;
mod water;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};
use toml::Value;
use wold_core::{Outline, Reach};
use wold_schema::{Field, FieldMut, KeyErrors, Numbers, Target, choice, schema};
use wold_terrain::stamps::Stamp;
use wold_vegetation::Instance;

pub use self::area::{AreaTable, ItemTable};
pub use self::path::{AlongTable, GateTable, PathTable, RoadTable, SideChoice, SpanTable};
pub use self::water::{LakeTable, RiverTable};
use crate::manifest::{self, MAX_HEIGHT, MAX_LOAD_DISTANCE, MAX_PRECACHE_DISTANCE};

/// The degrees that the editor offers for an angle. A file may have any.
const ANGLES: RangeInclusive<f64> = -360.0..=360.0;
/// The factors by which an object may be scaled. A negative one mirrors it.
const OBJECT_SCALES: RangeInclusive<f64> = -1e4..=1e4;
/// How near to 0 the factor of an object's scale may be.
const MIN_OBJECT_SCALE: f64 = 1e-4;
/// The metres that a clearing's radius may be.
pub(super) const CLEARING_RADII: RangeInclusive<f64> = 0.01..=200.0;
/// The most metres across a stamp.
const MAX_STAMP_SIZE: f64 = Stamp::MAX_SIZE as f64;

schema! {
    /// A `[[zone]]`.
    pub struct ZoneTable {
        /// What objects, games and commands call the zone.
        #[key(hidden)]
        pub name: String,
        /// Two opposite corners, as `[x, z, x, z]`. With no `box` or `polygon`, the zone lies around
        /// the objects that name it.
        #[key(hidden)]
        pub rectangle as "box": Option<[f64; 4]>,
        /// A list of `[x, z]` corners, in place of `box`.
        #[key(hidden)]
        pub polygon: Option<Vec<[f64; 2]>>,
        /// Metres from the zone at which its objects spawn.
        #[key(range(0.0..=MAX_LOAD_DISTANCE), unit(" m"))]
        pub load_distance: f32 = 400.0,
        /// Metres at which their resources load: 1.5 times the load distance by default.
        #[key(range(0.0..=MAX_PRECACHE_DISTANCE), unit(" m"), initial(&[600.0]))]
        pub precache_distance: Option<f32>,
        /// Metres at which its merged, simplified stand-in shows: 300 times its largest object's
        /// radius by default.
        #[key(range(0.0..=MAX_LOAD_DISTANCE), unit(" m"), initial(&[2000.0]))]
        pub stand_in_distance: Option<f32>,
        /// Higher ones load first, get memory first, and win where outlines overlap.
        #[key(form_range(-1000.0..=1000.0))]
        pub priority: i32 = 0,
        /// The game's own components. They go on an object in the middle of the zone, which has the zone's name.
        pub properties: BTreeMap<String, Value>,
    }

    fn cross_check(&self, errors: &mut KeyErrors) {
        manifest::check_precache_distance(self.reach(), errors);
    }
}

impl ZoneTable {
    /// The zone's `polygon` or `box`, if it has one.
    pub fn outline(&self) -> Option<Outline> {
        if let Some(corners) = &self.polygon {
            return Some(Outline(corners.iter().copied().map(DVec2::from).collect()));
        }
        let [x, z, other_x, other_z] = self.rectangle?;
        Some(Outline::rectangle(DVec2::new(x, z), DVec2::new(other_x, other_z)))
    }

    /// The distances at which the zone streams in.
    pub fn reach(&self) -> Reach {
        manifest::reach(self.load_distance, self.precache_distance, self.stand_in_distance)
    }
}

schema! {
    /// A `[[prefab]]`.
    pub struct PrefabTable {
        /// What objects and games call the prefab.
        #[key(hidden)]
        pub name: String,
        /// The `.glb`, `.gltf` or `.vrm` file that each copy shows on its own entity.
        #[key(refers_to(Target::MODEL), only_if_set)]
        pub model: Option<String>,
        /// The prefab that this one is a variant of, in place of `model`.
        #[key(refers_to(Target::Prefab), only_if_set)]
        pub prefab: Option<String>,
        /// The game's own components, by the name of their type.
        pub properties: BTreeMap<String, Value>,
        /// A material file for each slot that gets one.
        pub materials: BTreeMap<String, String>,
        /// The child entities of each copy. A part has the keys of an object, but for `id`, `zone`,
        /// `lift`, `importance` and `clears_plants`.
        #[key(hidden)]
        pub parts as "part": Vec<ObjectTable>,
        /// What each copy does to the ground.
        #[key(hidden)]
        pub stamps as "stamp": Vec<StampTable>,
        /// The plants that each `[[object]]` copy brings. They have the keys of a plant, but for `id`.
        #[key(hidden)]
        pub plants as "plant": Vec<PlantTable>,
        /// The paths that each `[[object]]` copy brings. They have the keys of a path, but for `id`, and lie on the ground.
        #[key(hidden)]
        pub paths as "path": Vec<PathTable>,
    }
}

schema! {
    /// An `[[object]]`, or a part of a prefab.
    pub struct ObjectTable {
        /// Any text that no other table has. It is required. Saves depend on it, so never change it.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the object, and what a game finds it by, loaded or not.
        pub name: Option<String>,
        /// The groups by which a game finds the object, loaded or not.
        pub tags: Vec<String> = Vec::new(),
        /// A `.glb`, `.gltf` or `.vrm` file in the world. With no `model` or `prefab`, the object is only a
        /// place with properties.
        #[key(refers_to(Target::MODEL), only_if_set)]
        pub model: Option<String>,
        /// The name of the prefab that the object is a copy of, in place of `model`.
        #[key(refers_to(Target::Prefab), only_if_set)]
        pub prefab: Option<String>,
        /// `[x, z]` to rest on the ground, or `[x, y, z]`.
        #[key(position)]
        pub at: Vec<f64> = Vec::new(),
        /// Metres above the ground, for an object that rests there.
        #[key(form_range(-1e4..=1e4), unit(" m"), implied(0.0))]
        pub lift: Option<f64>,
        /// Degrees about y: anticlockwise, seen from above.
        #[key(form_range(ANGLES), unit("°"))]
        pub yaw: f64 = 0.0,
        /// Degrees about the object's own x.
        #[key(form_range(ANGLES), unit("°"))]
        pub pitch: f64 = 0.0,
        /// Degrees about the object's own z.
        #[key(form_range(ANGLES), unit("°"))]
        pub roll: f64 = 0.0,
        /// How many times its own size the object is: one factor, or one for each axis. A negative one mirrors it.
        #[key(range(OBJECT_SCALES))]
        pub scale: Scale = Scale::Even(1.0),
        /// The name of a zone, to join it from anywhere. By default it is in the one that it lies in.
        #[key(refers_to(Target::Zone))]
        pub zone: Option<String>,
        /// The object spawns as early as if it were this many times larger.
        #[key(range(0.0..=1e6), implied(1.0))]
        pub importance: Option<f32>,
        /// Whether scattered plants keep out of it, in a world that has `avoid_objects`.
        pub clears_plants: bool = true,
        /// What the editor shows for an object that has no model.
        pub icon: Option<Icon>,
        /// A space that tells the game of whatever enters and leaves it.
        pub volume: Option<VolumeTable>,
        /// What the object does to routes, besides standing in their way.
        pub navigation: Option<wold_core::NavigationMark>,
        /// The game's own components, by the name of their type.
        pub properties: BTreeMap<String, Value>,
        /// A material file for each slot that gets one.
        pub materials: BTreeMap<String, String>,
    }
}

/// The picture that the editor shows for a marker.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Icon {
    /// A place of interest.
    Flag,
    /// Where a character starts.
    Person,
    /// Where an enemy starts.
    Skull,
    /// Something to find.
    Star,
    /// Something that happens.
    Bolt,
    /// A sound.
    Sound,
    /// A view.
    Camera,
}
choice!(Icon);

schema! {
    /// The `volume` of an object: a sphere, a box or a prism. It turns and scales with the object.
    pub struct VolumeTable {
        /// The radius of a sphere around the object.
        #[key(range(0.01..=MAX_STAMP_SIZE), unit(" m"), only_if_set)]
        pub radius: Option<f32>,
        /// The length of a box along the object's own x and z.
        #[key(range(0.01..=MAX_STAMP_SIZE), unit(" m"), only_if_set)]
        pub size: Option<[f32; 2]>,
        /// The corners of a prism, each as `[x, z]` from the object.
        #[key(hidden)]
        pub polygon: Option<Vec<[f32; 2]>>,
        /// How far a box or a prism reaches above the object. It reaches a quarter of that below, for uneven ground.
        #[key(range(0.01..=MAX_STAMP_SIZE), unit(" m"), implied(4.0))]
        pub height: Option<f32>,
    }
}

schema! {
    /// A `[[stamp]]` of a layer, or a stamp of a prefab.
    pub struct StampTable {
        /// Any text that no other table has. A layer's stamp needs one, and a prefab's has none.
        #[key(hidden)]
        pub id: Option<String>,
        /// Pulls the ground up or down to this height, or with `true` to the stamp's own.
        /// Overlapping levels give their weighted mean.
        #[key(form_range(-MAX_HEIGHT..=MAX_HEIGHT), unit(" m"))]
        pub level: Level = Level::Own(false),
        /// One of the world's materials, to lay over the ground. A place shows the four heaviest.
        #[key(refers_to(Target::Material))]
        pub material: Option<String>,
        /// The share of the ground that the material covers.
        #[key(range(0.0..=1.0))]
        pub opacity: f32 = 1.0,
        /// Metres down from the levelled ground. Depths add up, to the world's `max_depth`.
        #[key(form_range(0.0..=1000.0), unit(" m"))]
        pub depth: f32 = 0.0,
        /// Shifts what grows there towards the second of its layer's `colors`. `Ground::tint` reads
        /// it, and the ground ignores it.
        #[key(range(0.0..=1.0))]
        pub tint: f32 = 0.0,
        /// Metres inside the outline over which all but the hole fade in: a quarter of the way to
        /// the middle by default.
        #[key(range(0.0..=MAX_STAMP_SIZE), unit(" m"), initial(&[1.0]))]
        pub soft: Option<f32>,
        /// Takes the ground within the outline away. Near the coast, the sea shows through.
        pub hole: bool = false,
        /// `[x, z]` on the ground, or `[x, y, z]`.
        #[key(position)]
        pub at: Vec<f64> = Vec::new(),
        /// The radius of a round stamp.
        #[key(range(0.005..=MAX_STAMP_SIZE / 2.0), unit(" m"), only_if_set)]
        pub radius: Option<f32>,
        /// The length of a rectangular stamp along its own x and z.
        #[key(range(0.01..=MAX_STAMP_SIZE), unit(" m"), only_if_set)]
        pub size: Option<[f32; 2]>,
        /// The corners of a polygon, each as `[x, z]` from `at`.
        #[key(hidden)]
        pub polygon: Option<Vec<[f32; 2]>>,
        /// An image that says how strong a rectangular stamp is at each place.
        #[key(refers_to(Target::IMAGE), only_if_set)]
        pub image: Option<String>,
        /// What the image's `red`, `green`, `blue` and `alpha` each drive.
        #[key(hidden)]
        pub channels: Option<Channels>,
        /// Degrees anticlockwise, seen from above.
        #[key(form_range(ANGLES), unit("°"))]
        pub yaw: f64 = 0.0,
    }
}

schema! {
    /// What each channel of a stamp's image drives: `depth`, `level`, `hole`, `tint` or a material.
    pub struct Channels {
        /// What the red channel drives.
        pub red: Option<String>,
        /// What the green channel drives.
        pub green: Option<String>,
        /// What the blue channel drives.
        pub blue: Option<String>,
        /// What the alpha channel drives.
        pub alpha: Option<String>,
    }
}

schema! {
    /// A `[[plant]]`: one instance of a vegetation layer, placed by hand.
    pub struct PlantTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// The name of the plant's vegetation layer.
        #[key(refers_to(Target::Vegetation))]
        pub vegetation: String,
        /// `[x, z]` on the ground.
        #[key(position)]
        pub at: [f64; 2],
        /// Degrees anticlockwise, seen from above.
        #[key(form_range(ANGLES), unit("°"))]
        pub yaw: f32 = 0.0,
        /// How many times its layer's usual size the plant is.
        #[key(range(Instance::SCALES[0] as f64..=Instance::SCALES[1] as f64))]
        pub scale: f32 = 1.0,
        /// Which of its layer's individuals the plant is. By default its id picks one.
        #[key(form_range(0.0..=Instance::MAX_VARIANTS as f64 - 1.0))]
        pub variant: Option<u8>,
    }
}

schema! {
    /// A `[[clearing]]`: a disc in which nothing is scattered.
    pub struct ClearingTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// The one vegetation layer to clear. By default it is every layer but details.
        #[key(refers_to(Target::Vegetation))]
        pub vegetation: Option<String>,
        /// `[x, z]` on the ground.
        #[key(position)]
        pub at: [f64; 2],
        /// Nothing is scattered within this. What was placed by hand stays.
        #[key(range(CLEARING_RADII), unit(" m"))]
        pub radius: f32,
    }
}

/// A TOML number, written with or without a point.
pub fn number(value: &Value) -> Option<f64> {
    value.as_float().or(value.as_integer().map(|whole| whole as f64))
}

/// The `scale` of an object.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, from = "Value")]
pub enum Scale {
    /// One factor for all axes.
    Even(f64),
    /// A factor for each of the object's own x, y and z.
    PerAxis([f64; 3]),
}

impl Scale {
    /// The factor along each axis.
    pub fn factors(self) -> DVec3 {
        match self {
            Self::Even(factor) => DVec3::splat(factor),
            Self::PerAxis(factors) => factors.into(),
        }
    }
}

/// What is no number counts as 0, so that it is reported along with the file's other errors.
impl From<Value> for Scale {
    fn from(value: Value) -> Self {
        let factor = |value: &Value| number(value).unwrap_or(0.0);
        match value.as_array().map(Vec::as_slice) {
            Some([x, y, z]) => Self::PerAxis([x, y, z].map(factor)),
            _ => Self::Even(factor(&value)),
        }
    }
}

impl Numbers for Scale {
    fn numbers(&self) -> Vec<f64> {
        match self {
            Self::Even(factor) => vec![*factor],
            Self::PerAxis(factors) => factors.to_vec(),
        }
    }

    fn set_numbers(&mut self, numbers: &[f64]) {
        match *numbers {
            [factor] => *self = Self::Even(factor),
            [x, y, z] => *self = Self::PerAxis([x, y, z]),
            _ => {}
        }
    }
}

impl Field for Scale {
    fn blank() -> Self {
        Self::Even(1.0)
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        FieldMut::Numbers(self)
    }

    fn check_field(&self, key: &wold_schema::Key, errors: &mut KeyErrors) {
        let range = MIN_OBJECT_SCALE as f32..=*OBJECT_SCALES.end() as f32;
        let factors = self.factors().as_vec3().abs().to_array();
        let is_in_range = factors.iter().all(|factor| range.contains(factor));
        let cause =
            "`scale` is a number from 0.0001 to 10000, or three of them; a minus sign mirrors";
        errors.require(is_in_range, key.name, cause);
    }
}

/// The `level` of a stamp.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, from = "Value")]
pub enum Level {
    /// Whether the stamp levels the ground to its own height.
    Own(bool),
    /// The height that the stamp levels the ground to, in the world or in its prefab.
    Height(f64),
}

impl Level {
    /// The height, if one is given.
    pub fn height(self) -> Option<f64> {
        match self {
            Self::Own(_) => None,
            Self::Height(height) => Some(height),
        }
    }
}

/// What is no flag or number counts as NaN, so that it is reported along with the file's other errors.
impl From<Value> for Level {
    fn from(value: Value) -> Self {
        match value {
            Value::Boolean(is_on) => Self::Own(is_on),
            _ => Self::Height(number(&value).unwrap_or(f64::NAN)),
        }
    }
}

impl Field for Level {
    fn blank() -> Self {
        Self::Own(false)
    }

    fn as_field_mut(&mut self) -> FieldMut<'_> {
        match self {
            Self::Own(is_on) => FieldMut::Flag(is_on),
            Self::Height(height) => FieldMut::Numbers(height),
        }
    }

    fn check_field(&self, key: &wold_schema::Key, errors: &mut KeyErrors) {
        match self.height() {
            Some(height) if height.is_nan() => {
                errors.add(key.name, "`level` is a height, or `true` for the stamp's own");
            }
            Some(height) => errors.require_within(key.name, height, -MAX_HEIGHT..=MAX_HEIGHT),
            None => {}
        }
    }
}
