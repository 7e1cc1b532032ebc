//! Writes the layer file of one settlement: its objects, stamps, paths and areas, and a zone around them.

use std::fmt::Debug;

use glam::{Vec2, Vec3Swizzles, vec2, vec3};
use wold_core::{ObjectId, noise};

use crate::math::rotation_y;
use crate::prefabs;

/// Metres by which a settlement's zone reaches past its farthest object.
const ZONE_MARGIN: f32 = 8.0;
const FOOTPATH_WIDTH: f32 = 1.6;

/// Where a settlement's own coordinates lie in the world.
#[derive(Clone, Copy)]
pub(crate) struct SiteFrame {
    /// The x and z of its origin.
    pub(crate) centre: Vec2,
    /// The degrees by which it is turned, anticlockwise from above.
    pub(crate) bearing: f32,
}

impl SiteFrame {
    /// The x and z in the world of a position in the frame.
    pub(crate) fn position(self, local: Vec2) -> Vec2 {
        self.centre + rotated(local, self.bearing)
    }

    /// The yaw in the world of a yaw in the frame, in degrees from 0 to 360.
    pub(crate) fn yaw(self, local: f32) -> f32 {
        (self.bearing + local).rem_euclid(360.0)
    }
}

/// The circle of ground that an object takes, in its settlement's frame.
struct Footprint {
    centre: Vec2,
    radius: f32,
}

/// A settlement's layer file, while it is written. Positions and yaws are in the settlement's own frame.
pub(crate) struct Site {
    name: &'static str,
    frame: SiteFrame,
    /// The TOML tables so far.
    tables: String,
    /// One for each object so far.
    footprints: Vec<Footprint>,
    /// How many paths and areas it has so far.
    generator_count: u32,
    /// How many random numbers have been drawn.
    random_count: i32,
}

impl Site {
    pub(crate) fn new(name: &'static str, frame: SiteFrame) -> Self {
        Self {
            name,
            frame,
            tables: String::new(),
            footprints: Vec::new(),
            generator_count: 0,
            random_count: 0,
        }
    }

    /// The site's next random number, from `low` up to `high`.
    pub(crate) fn random(&mut self, low: f32, high: f32) -> f32 {
        self.random_count += 1;
        let seed = self.frame.centre.x as u32;
        noise::mix(low, high, noise::unit(seed, self.random_count, 0))
    }

    /// One of `options`, at random.
    pub(crate) fn choose<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random(0.0, options.len() as f32) as usize % options.len()]
    }

    /// Adds the prefab or model that is called `name`, whatever else stands there.
    pub(crate) fn add(&mut self, name: &str, position: Vec2, yaw: f32) {
        self.add_object(name, Footprint { centre: position, radius: 0.0 }, yaw);
    }

    /// Adds the prefab or model that is called `name` if there is room within `radius`, and returns whether there was.
    pub(crate) fn try_add(&mut self, name: &str, position: Vec2, yaw: f32, radius: f32) -> bool {
        let overlaps = |other: &Footprint| position.distance(other.centre) < radius + other.radius;
        if self.footprints.iter().any(overlaps) {
            return false;
        }
        self.add_object(name, Footprint { centre: position, radius }, yaw);
        true
    }

    fn add_object(&mut self, name: &str, footprint: Footprint, yaw: f32) {
        let [x, z] = self.frame.position(footprint.centre).to_array();
        let yaw = self.frame.yaw(yaw);
        self.footprints.push(footprint);
        let id = ObjectId::new(&format!("{} {}", self.name, self.footprints.len()));
        let source = if prefabs::exists(name) {
            format!("prefab = \"{name}\"")
        } else {
            format!("model = \"assets/{name}.glb\"")
        };
        self.tables += &format!(
            "\n[[object]]\nid = \"{id}\"\n{source}\nat = [{x:.2}, {z:.2}]\nyaw = {yaw:.1}\n"
        );
    }

    /// Adds a stamp. `keys` is the TOML of its shape and effects.
    pub(crate) fn add_stamp(&mut self, id: &str, position: Vec2, keys: &str) {
        let at = to_decimetres(self.frame.position(position));
        self.tables += &format!("\n[[stamp]]\nid = \"{}_{id}\"\nat = {at:?}\n{keys}\n", self.name);
    }

    pub(crate) fn add_footpath(&mut self, id: &str, points: &[Vec2]) {
        let points: Vec<_> =
            points.iter().map(|&point| to_decimetres(self.frame.position(point))).collect();
        self.tables += &road_table(&format!("{}_{id}", self.name), &points, FOOTPATH_WIDTH);
    }

    /// The degrees by which its frame is turned, anticlockwise from above.
    pub(crate) fn bearing(&self) -> f32 {
        self.frame.bearing
    }

    /// The x and z in the world of a position, for a layer file.
    pub(crate) fn position(&self, local: Vec2) -> [f32; 2] {
        to_decimetres(self.frame.position(local))
    }

    /// Adds a path. `keys` is the TOML of what stands along it.
    pub(crate) fn add_path(&mut self, points: &[Vec2], keys: &str) {
        self.add_generator("path", "points", points, keys);
    }

    /// Adds an area. `keys` is the TOML of what fills it.
    pub(crate) fn add_area(&mut self, corners: &[Vec2], keys: &str) {
        self.add_generator("area", "polygon", corners, keys);
    }

    fn add_generator(&mut self, kind: &str, shape_key: &str, points: &[Vec2], keys: &str) {
        self.generator_count += 1;
        let id = format!("{}_{kind}_{}", self.name, self.generator_count);
        let points: Vec<_> = points.iter().map(|&point| self.position(point)).collect();
        self.tables += &format!("\n[[{kind}]]\nid = \"{id}\"\n{shape_key} = {points:?}\n{keys}\n");
    }

    /// Adds a marker that has the settlement's name, and the tag `spawn`.
    pub(crate) fn add_spawn_point(&mut self, position: Vec2, yaw: f32) {
        let Self { name, frame, .. } = *self;
        let at = self.position(position);
        let yaw = frame.yaw(yaw);
        self.tables += &format!(
            "\n[[object]]\nid = \"{name}_spawn\"\nname = \"{name}\"\ntags = [\"spawn\"]\nicon = \"person\"\nat = {at:?}\nyaw = {yaw:.1}\n"
        );
    }

    /// The layer file's text. `zone_keys` is the TOML of its zone's settings.
    pub(crate) fn into_layer(self, zone_keys: &str) -> String {
        let Self { name, frame, tables, footprints, .. } = self;
        let extents = footprints.iter().map(|footprint| footprint.centre.abs());
        let half_size = extents.fold(Vec2::ZERO, Vec2::max) + ZONE_MARGIN;
        let corners = [vec2(-1.0, -1.0), vec2(1.0, -1.0), vec2(1.0, 1.0), vec2(-1.0, 1.0)]
            .map(|signs| frame.position(half_size * signs).round().to_array());
        format!(
            "format = 1\n\n[[zone]]\nname = \"{name}\"\npolygon = {corners:?}\n{zone_keys}\n{tables}"
        )
    }
}

/// The TOML table of a dirt road. Each point is an array of x and z, or of x, y and z.
pub(crate) fn road_table(id: &str, points: &[impl Debug], width: f32) -> String {
    let shoulders = 0.75 * width;
    format!(
        "\n[[road]]\nid = \"{id}\"\npoints = {points:?}\nwidth = {width}\nshoulders = {shoulders}\nmaterial = \"track\"\n"
    )
}

/// An x and z, rounded to a tenth of a metre.
pub(crate) fn to_decimetres(position: Vec2) -> [f32; 2] {
    ((position * 10.0).round() / 10.0).to_array()
}

/// An x and z, turned about the origin, anticlockwise from above.
pub(crate) fn rotated(position: Vec2, degrees: f32) -> Vec2 {
    (rotation_y(degrees.to_radians()) * vec3(position.x, 0.0, position.y)).xz()
}
