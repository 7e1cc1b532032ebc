//! The `[[path]]` and `[[road]]` tables, and what stands along them.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use toml::Value;
use wold_placement::Side;
use wold_schema::{Target, choice, schema};

use super::ANGLES;

/// The `side` of a row of things along a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct SideChoice(pub Side);
choice!(SideChoice);

schema! {
    /// A `[[path]]`: a line that places things along itself, or that a game follows.
    pub struct PathTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the path, and what a game finds it by.
        pub name: Option<String>,
        /// The groups by which a game finds the path.
        pub tags: Vec<String> = Vec::new(),
        /// What it runs through: all `[x, z]` to lie on the ground, or all `[x, y, z]`. It is a loop
        /// if the last is the first.
        pub points: Vec<Vec<f64>>,
        /// Whether it curves through its points, as a road does. Otherwise it has a corner at each.
        pub smooth: bool = false,
        /// Metres between its left and right edges.
        #[key(range(0.0..=256.0), unit(" m"))]
        pub width: f32 = 0.0,
        /// A width for each point, in place of `width`.
        #[key(range(0.0..=256.0), unit(" m"), only_if_set)]
        pub widths: Vec<f64> = Vec::new(),
        /// The rows of things that stand along it.
        pub along: Vec<AlongTable>,
        /// The openings in its rows that go end to end.
        #[key(positions)]
        pub gates as "gate": Vec<GateTable>,
        /// The game's own components. They go on an object at its first point, which has its id.
        pub properties: BTreeMap<String, Value>,
    }
}

schema! {
    /// A `[[road]]`.
    pub struct RoadTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the road, and what a game finds it by.
        pub name: Option<String>,
        /// The groups by which a game finds the road.
        pub tags: Vec<String> = Vec::new(),
        /// What the road curves through. `[x, z]` points follow the untouched ground, less its bumps.
        /// `[x, y, z]` points keep their heights.
        pub points: Vec<Vec<f64>>,
        /// Metres between the road's shoulders.
        #[key(range(0.01..=256.0), unit(" m"))]
        pub width: f32,
        /// A width for each point, in place of `width`.
        #[key(range(0.01..=256.0), unit(" m"), only_if_set)]
        pub widths: Vec<f64> = Vec::new(),
        /// Metres on each side over which the road returns to the ground: half its width by default.
        #[key(range(0.0..=256.0), unit(" m"), initial(&[2.5]))]
        pub shoulders: Option<f32>,
        /// Whether the road is level from side to side.
        pub level: bool = true,
        /// The steepest that the road may be, in percent. It cuts and fills to keep within that.
        #[key(range(0.1..=1000.0), unit("%"), initial(&[12.0]))]
        pub max_grade: Option<f32>,
        /// One of the world's materials, to lay over the ground.
        #[key(refers_to(Target::Material))]
        pub material: Option<String>,
        /// The share of the ground that the material covers.
        #[key(range(0.0..=1.0))]
        pub opacity: f32 = 1.0,
        /// The material of two wheel tracks that run along the road.
        #[key(refers_to(Target::Material))]
        pub ruts: Option<String>,
        /// The material of a strip along each of its edges.
        #[key(refers_to(Target::Material))]
        pub verge: Option<String>,
        /// Metres down from the levelled ground.
        #[key(form_range(0.0..=1000.0), unit(" m"))]
        pub depth: f32 = 0.0,
        /// Shifts what grows there towards the second of its layer's `colors`.
        #[key(range(0.0..=1.0))]
        pub tint: f32 = 0.0,
        /// The stretches on which it leaves the ground alone.
        #[key(positions)]
        pub spans as "span": Vec<SpanTable>,
        /// The rows of things that stand along it, as along a path.
        pub along: Vec<AlongTable>,
        /// The openings in its rows that go end to end.
        #[key(positions)]
        pub gates as "gate": Vec<GateTable>,
        /// The game's own components. They go on an object at its first point, which has its id.
        pub properties: BTreeMap<String, Value>,
    }
}

schema! {
    /// One row of things along a path or a road.
    pub struct AlongTable {
        /// The model that the row is made of.
        #[key(refers_to(Target::MODEL))]
        pub model: Option<String>,
        /// A prefab, in place of `model`.
        #[key(refers_to(Target::Prefab))]
        pub prefab: Option<String>,
        /// A vegetation layer, in place of `model`. It needs a `spacing`.
        #[key(refers_to(Target::Vegetation))]
        pub vegetation: Option<String>,
        /// About the metres from one to the next. Without it they go end to end, and stretch to fit.
        #[key(range(0.05..=10_000.0), unit(" m"), initial(&[10.0]))]
        pub spacing: Option<f64>,
        /// Where across the path the row runs, going from its first point to its last.
        pub side: SideChoice = SideChoice(Side::Middle),
        /// Metres beyond that edge, or from the middle to the right.
        #[key(range(-1000.0..=1000.0), unit(" m"))]
        pub offset: f32 = 0.0,
        /// Metres above the ground.
        #[key(range(-1000.0..=1000.0), unit(" m"))]
        pub lift: f32 = 0.0,
        /// How many times its own size each one is.
        #[key(range(1e-3..=1e3))]
        pub scale: f32 = 1.0,
        /// Degrees anticlockwise from facing along the path. What goes end to end turns by quarters only.
        #[key(range(ANGLES), unit("°"))]
        pub yaw: f32 = 0.0,
        /// At a `spacing`, the degrees by which each one's yaw varies either way.
        #[key(range(0.0..=180.0), unit("°"))]
        pub yaw_jitter: f32 = 0.0,
        /// At a `spacing`, the share by which each one's size varies either way.
        #[key(range(0.0..=0.9))]
        pub scale_jitter: f32 = 0.0,
        /// End to end, whether pieces lean with the slope, as a fence does. Otherwise they climb it in steps.
        pub tilt: bool = false,
        /// End to end, the metres of the model that count. Less than its own length makes pieces overlap.
        #[key(range(0.01..=10_000.0), unit(" m"), initial(&[1.0]))]
        pub length: Option<f32>,
        /// End to end, a model or a prefab that stands at each joint.
        #[key(refers_to(Target::ModelOrPrefab))]
        pub post: Option<String>,
        /// End to end, a model or a prefab that stands at each corner and end, in place of a post.
        #[key(refers_to(Target::ModelOrPrefab))]
        pub corner: Option<String>,
    }
}

schema! {
    /// An opening in the nearest row that goes end to end.
    pub struct GateTable {
        /// The `[x, z]` that it is nearest to.
        #[key(position)]
        pub at: [f64; 2],
        /// The model that fills it, at the row's scale. With no `model` or `prefab` it stays open.
        #[key(refers_to(Target::MODEL))]
        pub model: Option<String>,
        /// A prefab, in place of `model`.
        #[key(refers_to(Target::Prefab))]
        pub prefab: Option<String>,
        /// Metres along it: by default its model's length, or else that of one piece.
        #[key(range(0.05..=10_000.0), unit(" m"), initial(&[4.0]))]
        pub length: Option<f32>,
    }
}

schema! {
    /// A stretch of a road that has an even grade, and leaves the ground alone.
    pub struct SpanTable {
        /// The `[x, z]` that its start is nearest to.
        #[key(position)]
        pub from: [f64; 2],
        /// The `[x, z]` that its end is nearest to.
        #[key(position)]
        pub to: [f64; 2],
        /// The bridge, whose origin lies at the road's height. Copies go end to end, and stretch to fit.
        #[key(refers_to(Target::MODEL))]
        pub model: Option<String>,
        /// A prefab, in place of `model`.
        #[key(refers_to(Target::Prefab))]
        pub prefab: Option<String>,
        /// How many times its own size the bridge is.
        #[key(range(1e-3..=1e3))]
        pub scale: f32 = 1.0,
        /// Metres by which the bridge is raised.
        #[key(range(-1000.0..=1000.0), unit(" m"))]
        pub lift: f32 = 0.0,
        /// Degrees by which the bridge is turned, in quarters. With 0 its longer side runs along the road.
        #[key(range(ANGLES), unit("°"))]
        pub yaw: f32 = 0.0,
    }
}
