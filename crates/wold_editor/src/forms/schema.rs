//! The keys of each kind of table, as forms show them. `wold_source` has the last word on their values.

use wold_source::editing::Kind;

use self::Names::{Fixed, Images, Materials, Models, Prefabs, Species, Vegetation, Zones};
use self::Type::{Band, Choice, Color, Colors, Flag, Many, Number, Numbers, Rules, Text, Whole};

pub(crate) struct Field {
    pub(super) key: &'static str,
    pub(super) kind: Type,
    pub(super) hint: &'static str,
    pub(super) is_only_if_set: bool,
    /// Whether it has no one usual value.
    pub(super) is_derived: bool,
}

/// With the usual value, the range and the unit, where it has them.
#[derive(Clone, Copy)]
pub(super) enum Type {
    Number(f64, [f64; 2], &'static str),
    Numbers(&'static [f64], [f64; 2]),
    Whole(i64, [i64; 2]),
    Flag(bool),
    Text,
    Color,
    Colors,
    Choice(Names),
    Many(Names),
    Band([f64; 2]),
    Rules,
}

#[derive(Clone, Copy)]
pub(super) enum Names {
    Fixed(&'static [&'static str]),
    Materials,
    Vegetation,
    Zones,
    Prefabs,
    Models,
    Images,
    Species,
}

const fn field(key: &'static str, kind: Type, hint: &'static str) -> Field {
    Field { key, kind, hint, is_only_if_set: false, is_derived: false }
}

const fn derived(key: &'static str, kind: Type, hint: &'static str) -> Field {
    Field { is_derived: true, ..field(key, kind, hint) }
}

/// A field that cannot be added or left out.
const fn shown(key: &'static str, kind: Type, hint: &'static str) -> Field {
    Field { is_only_if_set: true, ..field(key, kind, hint) }
}

pub(crate) fn fields(kind: Kind) -> &'static [Field] {
    match kind {
        Kind::World | Kind::Custom(_) => &[],
        Kind::Camera => CAMERA,
        Kind::Material => MATERIAL,
        Kind::Vegetation => VEGETATION,
        Kind::Zone => ZONE,
        Kind::Prefab => PREFAB,
        Kind::Object => OBJECT,
        Kind::Stamp => STAMP,
        Kind::Road => ROAD,
        Kind::Plant => PLANT,
        Kind::Clearing => CLEARING,
    }
}

#[rustfmt::skip]
pub(crate) const RULE: &[Field] = &[
    field("slope", Band([0.0, 90.0]), "Degrees from level"),
    field("height", Band([-1e4, 1e4]), "Metres"),
    field("bulge", Band([-90.0, 90.0]), "Above 0 on ridges, and below 0 in hollows"),
    field("noise", Band([-1.0, 1.0]), "A band of the rule's noise"),
    field("noise_size", Number(100.0, [1.0, 100000.0], " m"), "Across the noise's blotches"),
    field("strength", Number(1.0, [0.0, 1.0], ""), "How strongly it holds"),
];

#[rustfmt::skip]
const MATERIAL: &[Field] = &[
    field("look", Choice(Fixed(&["grass", "heath", "soil", "gravel", "rock", "sand", "snow", "plain"])), "A generated texture, where there is no albedo"),
    derived("color", Color, "The mean that the texture is brought to"),
    field("albedo", Choice(Images), "A colour image"),
    field("normal", Choice(Images), "A normal map, with green up"),
    field("height", Choice(Images), "Its bright parts show first in a blend"),
    derived("repeat", Number(4.0, [0.05, 1024.0], " m"), "Across one copy of the texture"),
    derived("roughness", Number(1.0, [0.0, 1.0], ""), "From shiny to matt"),
    field("rule", Rules, "It lies wherever any rule holds, and where it is painted"),
];

#[rustfmt::skip]
const VEGETATION: &[Field] = &[
    shown("species", Choice(Species), "What grows"),
    shown("model", Choice(Models), "What grows"),
    shown("density", Number(0.0, [1e-05, 100.0], " / m²"), "Instances at full probability"),
    derived("spacing", Number(1.0, [0.02, 100.0], " m"), "The least between two. It usually follows from the density"),
    field("probability", Number(1.0, [0.0, 1.0], ""), "Multiplies what the stands give. With 0 it grows only where it is painted"),
    field("detail", Flag(false), "For grass and flowers, which are placed near the camera as the game runs"),
    field("scale", Numbers(&[0.8, 1.25], [0.01, 100.0]), "The least and the greatest"),
    derived("age", Numbers(&[0.8, 1.0], [0.0, 1.0]), "The least and the greatest"),
    derived("variants", Whole(3, [1, 8]), "How many individuals are grown"),
    derived("colors", Colors, "Its mean colour, and that at full tint"),
    derived("distance", Number(500.0, [1.0, 100000.0], " m"), "The most from which it shows. It usually follows from its size"),
    field("sway", Number(1.0, [0.0, 4.0], ""), "How much the wind moves it"),
    field("collider", Choice(Fixed(&["none", "trunk", "hull"])), "What bodies meet"),
    field("materials", Many(Materials), "What it grows on; usually all"),
    field("hidden_by", Many(Materials), "What hides it where a stamp lays it"),
    field("floor", Choice(Materials), "What is laid beneath it"),
    field("slope", Band([0.0, 90.0]), "It grows only within these degrees"),
    field("height", Band([-1e4, 1e4]), "It grows only within these metres"),
    field("stand", Rules, "It grows wherever a stand holds, or everywhere if it has none"),
];

#[rustfmt::skip]
const OBJECT: &[Field] = &[
    shown("model", Choice(Models), "What it is a copy of"),
    shown("prefab", Choice(Prefabs), "What it is a copy of"),
    shown("at", Numbers(&[], [-1e8, 1e8]), "x and z on the ground, or x, y and z"),
    field("lift", Number(0.0, [-10000.0, 10000.0], " m"), "Above the ground, while it rests there"),
    field("yaw", Number(0.0, [-360.0, 360.0], "°"), "Anticlockwise, seen from above"),
    field("pitch", Number(0.0, [-360.0, 360.0], "°"), "About its own x"),
    field("roll", Number(0.0, [-360.0, 360.0], "°"), "About its own z"),
    field("scale", Number(1.0, [0.001, 10000.0], ""), "Times its own size"),
    field("zone", Choice(Zones), "Usually the one that it lies in"),
    field("importance", Number(1.0, [0.0, 1000000.0], ""), "It spawns as early as if it were this many times larger"),
];

#[rustfmt::skip]
const PREFAB: &[Field] = &[
    shown("model", Choice(Models), "On its own entity"),
    shown("prefab", Choice(Prefabs), "What it is a variant of"),
];

#[rustfmt::skip]
const STAMP: &[Field] = &[
    field("level", Flag(false), "Pulls the ground to the height at its middle"),
    field("material", Choice(Materials), "What it lays over the ground"),
    field("opacity", Number(1.0, [0.0, 1.0], ""), "How much its material covers"),
    field("depth", Number(0.0, [0.0, 1000.0], " m"), "How far it digs"),
    field("tint", Number(0.0, [0.0, 1.0], ""), "Shifts the colour of what grows there"),
    derived("soft", Number(1.0, [0.0, 4096.0], " m"), "Inside its outline, over which it fades in. Usually a quarter of the way"),
    field("hole", Flag(false), "Takes the ground away"),
    shown("at", Numbers(&[], [-1e8, 1e8]), "x and z on the ground, or x, y and z"),
    shown("radius", Number(1.0, [0.1, 2048.0], " m"), "To its outline"),
    shown("size", Numbers(&[], [0.2, 4096.0]), "Along its x and z"),
    shown("image", Choice(Images), "Says how strong it is"),
    field("yaw", Number(0.0, [-360.0, 360.0], "°"), "Anticlockwise, seen from above"),
];

#[rustfmt::skip]
const ROAD: &[Field] = &[
    shown("width", Number(5.0, [0.2, 4096.0], " m"), "Between its shoulders"),
    derived("shoulders", Number(2.5, [0.0, 2048.0], " m"), "On each side. Usually half its width"),
    field("level", Flag(true), "Levels the ground from side to side"),
    field("material", Choice(Materials), "What it lays over the ground"),
    field("opacity", Number(1.0, [0.0, 1.0], ""), "How much its material covers"),
    field("depth", Number(0.0, [0.0, 1000.0], " m"), "How far it digs"),
    field("tint", Number(0.0, [0.0, 1.0], ""), "Shifts the colour of what grows there"),
];

#[rustfmt::skip]
const ZONE: &[Field] = &[
    field("load_distance", Number(400.0, [0.0, 1000000.0], " m"), "Its objects are there within this"),
    derived("precache_distance", Number(600.0, [0.0, 2000000.0], " m"), "Its resources load within this"),
    derived("stand_in_distance", Number(2000.0, [0.0, 1000000.0], " m"), "Its stand-in shows within this"),
    field("priority", Whole(0, [-1000, 1000]), "Higher ones load first, and win where outlines overlap"),
];

#[rustfmt::skip]
const PLANT: &[Field] = &[
    shown("vegetation", Choice(Vegetation), "Its layer"),
    shown("at", Numbers(&[], [-1e8, 1e8]), "x and z on the ground, or x, y and z"),
    field("yaw", Number(0.0, [-360.0, 360.0], "°"), "Anticlockwise, seen from above"),
    field("scale", Number(1.0, [0.25, 4.0], ""), "Beside its layer's usual size"),
    derived("variant", Whole(0, [0, 7]), "Which individual"),
];

#[rustfmt::skip]
const CLEARING: &[Field] = &[
    field("vegetation", Choice(Vegetation), "Usually every layer but details"),
    shown("at", Numbers(&[], [-1e8, 1e8]), "x and z on the ground, or x, y and z"),
    shown("radius", Number(1.0, [0.01, 200.0], " m"), "Nothing is scattered within this"),
];

#[rustfmt::skip]
const CAMERA: &[Field] = &[
    shown("from", Numbers(&[], [-1e8, 1e8]), "Where it is"),
    shown("to", Numbers(&[], [-1e8, 1e8]), "What it looks at"),
];

#[rustfmt::skip]
pub(crate) const SKY: &[Field] = &[
    field("sun_azimuth", Number(0.0, [-360.0, 360.0], "°"), "Clockwise from north"),
    field("sun_elevation", Number(30.0, [-90.0, 90.0], "°"), "Above the horizon"),
    field("visibility", Number(40000.0, [1.0, 1000000000.0], " m"), "At which haze hides nearly all"),
    field("clouds", Number(0.4, [0.0, 1.0], ""), "How much of the sky they cover"),
    derived("sea_level", Number(0.0, [-100000.0, 100000.0], " m"), "Without one there is no sea"),
];

#[rustfmt::skip]
pub(crate) const EDITOR: &[Field] = &[
    field("play", Text, "Starts the game, from the world's folder. {baked}, {from} and {to} are filled in. Without one, Play opens the viewer"),
];
