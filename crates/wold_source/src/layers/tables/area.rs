//! The `[[area]]` table, and what fills it.

use wold_schema::{Target, schema};
use wold_terrain::Band;

use super::{ANGLES, MAX_STAMP_SIZE};

schema! {
    /// An `[[area]]`: a polygon that paints the ground, grows or clears vegetation, and places things.
    pub struct AreaTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the area.
        pub name: Option<String>,
        /// Its `[x, z]` corners. No two edges may cross.
        pub polygon: Vec<[f64; 2]>,
        /// One of the world's materials, to lay over the ground as a stamp does.
        #[key(refers_to(Target::Material))]
        pub material: Option<String>,
        /// The share of the ground that the material covers.
        #[key(range(0.0..=1.0))]
        pub opacity: f32 = 1.0,
        /// Metres inside the outline over which the material, and what grows, fade in.
        #[key(range(0.0..=MAX_STAMP_SIZE), unit(" m"))]
        pub soft: f32 = 1.0,
        /// The vegetation layers that grow here, as if they were painted.
        #[key(refers_to(Target::Vegetation))]
        pub grow: Vec<String> = Vec::new(),
        /// The vegetation layers that are not scattered here.
        #[key(refers_to(Target::Vegetation))]
        pub clear: Vec<String> = Vec::new(),
        /// Whether it clears every layer that it does not grow.
        pub clear_all: bool = false,
        /// The least metres between two of its items, or in rows, the metres from one to the next.
        #[key(range(0.05..=10_000.0), unit(" m"))]
        pub spacing: f64 = 4.0,
        /// The metres from one row to the next. Without it, items are scattered.
        #[key(range(0.05..=10_000.0), unit(" m"), initial(&[4.0]))]
        pub row_spacing: Option<f64>,
        /// Degrees by which the rows are turned from running east, anticlockwise from above.
        #[key(range(ANGLES), unit("°"))]
        pub row_yaw: f64 = 0.0,
        /// The band of degrees from level within which items stand.
        #[key(form_range(0.0..=90.0))]
        pub slope: Option<Band>,
        /// The band of metres from the nearest road within which items stand, up to 200.
        #[key(form_range(0.0..=200.0))]
        pub road_distance: Option<Band>,
        /// The band of metres from the nearest `[[object]]` within which items stand, up to 200.
        #[key(form_range(0.0..=200.0))]
        pub object_distance: Option<Band>,
        /// The things that it picks among, for each place.
        pub items as "item": Vec<ItemTable>,
    }
}

schema! {
    /// One of the things that an area places.
    pub struct ItemTable {
        /// The model to place.
        #[key(refers_to(Target::MODEL))]
        pub model: Option<String>,
        /// A prefab, in place of `model`.
        #[key(refers_to(Target::Prefab))]
        pub prefab: Option<String>,
        /// A vegetation layer, in place of `model`.
        #[key(refers_to(Target::Vegetation))]
        pub vegetation: Option<String>,
        /// How often it is picked, against the other items' weights.
        #[key(range(0.0..=1e6))]
        pub weight: f32 = 1.0,
        /// How many times its own size each one is.
        #[key(range(1e-3..=1e3))]
        pub scale: f32 = 1.0,
        /// The share by which each one's size varies either way.
        #[key(range(0.0..=0.9))]
        pub scale_jitter: f32 = 0.0,
        /// Degrees by which each one is turned, anticlockwise from above.
        #[key(range(ANGLES), unit("°"))]
        pub yaw: f32 = 0.0,
        /// The degrees by which that varies either way: 180 by default, or 0 for an object in rows.
        #[key(range(0.0..=180.0), unit("°"))]
        pub yaw_jitter: Option<f32>,
        /// Metres above the ground.
        #[key(range(-1000.0..=1000.0), unit(" m"))]
        pub lift: f32 = 0.0,
    }
}
