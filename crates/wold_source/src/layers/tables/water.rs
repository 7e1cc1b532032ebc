//! The `[[river]]` and `[[lake]]` tables.

use wold_schema::{Target, schema};

use crate::manifest::MAX_HEIGHT;

schema! {
    /// A `[[river]]`.
    pub struct RiverTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the river.
        pub name: Option<String>,
        /// What it curves through, from its source to its mouth. `[x, z]` points follow the ground
        /// downhill. `[x, y, z]` points give the water's heights, which may never rise.
        pub points: Vec<Vec<f64>>,
        /// Metres from one waterline to the other.
        #[key(range(0.5..=256.0), unit(" m"))]
        pub width: f32 = 4.0,
        /// A width for each point, in place of `width`.
        #[key(range(0.5..=256.0), unit(" m"), only_if_set)]
        pub widths: Vec<f64> = Vec::new(),
        /// Metres of water in its middle. By default that follows from its width.
        #[key(range(0.05..=100.0), unit(" m"), initial(&[1.0]))]
        pub depth: Option<f32>,
        /// A depth for each point, in place of `depth`.
        #[key(range(0.05..=100.0), unit(" m"), only_if_set)]
        pub depths: Vec<f64> = Vec::new(),
        /// Metres a second at which its middle flows. By default that follows from its slope.
        #[key(range(0.0..=20.0), unit(" m/s"), initial(&[1.0]))]
        pub speed: Option<f32>,
        /// A speed for each point, in place of `speed`.
        #[key(range(0.0..=20.0), unit(" m/s"), only_if_set)]
        pub speeds: Vec<f64> = Vec::new(),
        /// Metres over which each bank returns to the ground: its greatest width by default, and at least 3.
        #[key(range(0.5..=256.0), unit(" m"), initial(&[4.0]))]
        pub banks: Option<f32>,
        /// The material of its bed: by default `gravel`, if the world has that.
        #[key(refers_to(Target::Material))]
        pub material: Option<String>,
    }
}

schema! {
    /// A `[[lake]]`.
    pub struct LakeTable {
        /// Any text that no other table has. It is required.
        #[key(hidden)]
        pub id: Option<String>,
        /// What the editor calls the lake.
        pub name: Option<String>,
        /// The `[x, z]` corners of its outline. No two edges may cross.
        pub polygon: Vec<[f64; 2]>,
        /// The height of its surface.
        #[key(range(-MAX_HEIGHT..=MAX_HEIGHT), unit(" m"))]
        pub level: f64,
        /// Digs a bed with this much water, whose waterline is the outline. Without it, the lake
        /// fills the ground within its outline as that is.
        #[key(range(0.05..=100.0), unit(" m"), initial(&[2.0]))]
        pub depth: Option<f32>,
        /// Metres over which its bank returns to the ground.
        #[key(range(0.5..=256.0), unit(" m"))]
        pub banks: f32 = 4.0,
        /// Lets that bank be over 2 m high, where the lake would otherwise spill.
        pub dam: bool = false,
        /// The material of a bed that is dug: by default `gravel`, if the world has that.
        #[key(refers_to(Target::Material))]
        pub material: Option<String>,
    }
}
