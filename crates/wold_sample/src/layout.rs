//! Where the castle and the villages stand on the sample island.

use std::fmt::Write;

use glam::{Vec2, Vec3Swizzles};
use wold_core::{ObjectId, noise};

use crate::builder::turn;
use crate::castle::WALL_LENGTH;
use crate::prefabs;
use crate::props::FENCE_LENGTH;

/// The island that these places suit.
pub const SEED: u32 = 1;
/// Metres along its side.
pub const SIZE: f64 = 8192.0;
/// What its `world.toml` has besides the usual: views, materials for roads, and colliders.
pub const MORE_TOML: &str = include_str!("world.toml.in");

const CASTLE: Vec2 = Vec2::new(2784.0, 6528.0);
/// The degrees by which its gate is turned from the south.
const CASTLE_BEARING: f32 = 145.0;
const TERRACE_HEIGHT: f32 = 28.5;
/// Each village's name, middle, the bearing of its street in degrees, and its houses a side.
const VILLAGES: [(&str, Vec2, f32, u32); 4] = [
    ("castleton", Vec2::new(2912.0, 6346.0), 55.0, 9),
    ("highfold", Vec2::new(3648.0, 5824.0), 10.0, 6),
    ("eastmere", Vec2::new(4512.0, 6240.0), -50.0, 11),
    ("farleigh", Vec2::new(5792.0, 6208.0), 80.0, 7),
];

/// Where the highway runs on its way to each of those.
const WAYS: [&[[u16; 2]]; 4] = [
    &[],
    &[
        [2995, 6262],
        [3050, 6256],
        [3112, 6232],
        [3200, 6096],
        [3264, 6032],
        [3336, 5968],
        [3408, 5920],
        [3480, 5812],
        [3528, 5800],
    ],
    &[
        [3790, 5820],
        [3880, 5826],
        [3992, 5870],
        [4074, 5888],
        [4136, 5976],
        [4246, 6050],
        [4368, 6118],
        [4420, 6138],
    ],
    &[
        [4598, 6330],
        [4620, 6300],
        [4622, 6208],
        [4656, 6088],
        [4728, 5984],
        [4790, 5946],
        [4912, 5904],
        [5008, 5922],
        [5104, 5944],
        [5220, 5920],
        [5328, 5960],
        [5416, 5992],
        [5512, 6056],
        [5616, 6112],
        [5680, 6190],
        [5722, 6280],
        [5750, 6300],
    ],
];

/// One layer file, with a zone around its objects.
struct Site {
    name: &'static str,
    middle: Vec2,
    bearing: f32,
    objects: String,
    /// The circles that are built on, relative to the middle.
    taken: Vec<(Vec2, f32)>,
    drawn: i32,
}

/// Each layer's name and text.
pub(crate) fn layers() -> Vec<(&'static str, String)> {
    let villages = VILLAGES
        .map(|(name, middle, bearing, houses)| village(Site::new(name, middle, bearing), houses));
    [
        ("prefabs", prefabs::layer()),
        ("roads", roads()),
        castle(Site::new("castle", CASTLE, CASTLE_BEARING)),
    ]
    .into_iter()
    .chain(villages)
    .collect()
}

/// How far a village's street has wound from straight.
fn bend(x: f32) -> f32 {
    8.0 * libm::sinf(x / 38.0)
}

fn road(id: &str, points: &str, width: f32, material: &str) -> String {
    format!(
        "\n[[road]]\nid = \"{id}\"\npoints = {points}\nwidth = {width}\nshoulders = {}\nmaterial = \"{material}\"\n",
        0.75 * width
    )
}

fn rounded(at: Vec2) -> [f32; 2] {
    ((at * 10.0).round() / 10.0).to_array()
}

/// A highway that is the street of each village, and a ramp from it into the castle's yard.
fn roads() -> String {
    let from_gate = |metres: f32| CASTLE + turned(Vec2::Y * metres, CASTLE_BEARING);
    let mut route = vec![rounded(from_gate(90.0))];
    for ((_, middle, bearing, houses), way) in VILLAGES.into_iter().zip(WAYS) {
        route.extend(way.iter().map(|point| point.map(f32::from)));
        let along = (-4..=4).map(|eighth| eighth as f32 / 4.0 * (6.75 * houses as f32 + 18.0));
        route.extend(along.map(|x| rounded(middle + turned(Vec2::new(x, bend(x)), bearing))));
    }
    let ramp = [(22.0, TERRACE_HEIGHT), (40.0, TERRACE_HEIGHT), (65.0, 25.0), (90.0, 21.0)].map(
        |(metres, y)| {
            let [x, z] = rounded(from_gate(metres));
            [x, y, z]
        },
    );
    format!(
        "format = 1\n{}{}",
        road("highway", &format!("{route:?}"), 4.2, "track"),
        road("castle_ramp", &format!("{ramp:?}"), 4.2, "track")
    )
}

impl Site {
    fn new(name: &'static str, middle: Vec2, bearing: f32) -> Self {
        Self { name, middle, bearing, objects: String::new(), taken: Vec::new(), drawn: 0 }
    }

    /// `keys` are its shape and effects.
    fn stamp(&mut self, id: &str, at: Vec2, keys: &str) {
        self.objects += &format!(
            "\n[[stamp]]\nid = \"{}_{id}\"\nat = {:?}\n{keys}\n",
            self.name,
            rounded(self.in_world(at))
        );
    }

    /// A footpath.
    fn path(&mut self, id: &str, points: &[[f32; 2]]) {
        let points: Vec<[f32; 2]> =
            points.iter().map(|&point| rounded(self.in_world(point.into()))).collect();
        self.objects += &road(&format!("{}_{id}", self.name), &format!("{points:?}"), 1.6, "track");
    }

    fn lot(&mut self, low: f32, high: f32) -> f32 {
        self.drawn += 1;
        noise::mix(low, high, noise::unit(self.middle.x as u32, self.drawn, 0))
    }

    fn pick(&mut self, names: &[&'static str]) -> &'static str {
        names[self.lot(0.0, names.len() as f32) as usize % names.len()]
    }

    fn in_world(&self, at: Vec2) -> Vec2 {
        self.middle + turned(at, self.bearing)
    }

    /// Adds an object unless its circle overlaps another's, and returns whether it did.
    fn add(&mut self, what: &str, at: Vec2, yaw: f32, radius: f32) -> bool {
        if radius > 0.0 && self.taken.iter().any(|&(other, own)| at.distance(other) < radius + own)
        {
            return false;
        }
        self.taken.push((at, radius));
        let source = if prefabs::has(what) {
            format!("prefab = \"{what}\"")
        } else {
            format!("model = \"assets/{what}.glb\"")
        };
        let (id, Vec2 { x, y: z }) =
            (ObjectId::new(&format!("{} {}", self.name, self.taken.len())), self.in_world(at));
        write!(
            self.objects,
            "\n[[object]]\nid = \"{id}\"\n{source}\nat = [{x:.2}, {z:.2}]\nyaw = {:.1}\n",
            (self.bearing + yaw).rem_euclid(360.0)
        )
        .is_ok()
    }

    fn finish(self, settings: &str) -> (&'static str, String) {
        let far = self.taken.iter().fold(Vec2::ZERO, |far, (at, _)| far.max(at.abs())) + 8.0;
        let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)]
            .map(|signs| self.in_world(far * Vec2::from(signs)).round().to_array());
        (
            self.name,
            format!(
                "format = 1\n\n[[zone]]\nname = \"{}\"\npolygon = {corners:?}\n{settings}\n{}",
                self.name, self.objects
            ),
        )
    }
}

/// The place and yaw in the world of those on Eastmere's green.
pub(crate) fn in_eastmere(at: Vec2, yaw: f32) -> (Vec2, f32) {
    let (_, middle, bearing, _) = VILLAGES[2];
    (middle + turned(at, bearing), (bearing + yaw).rem_euclid(360.0))
}

fn turned(at: Vec2, degrees: f32) -> Vec2 {
    (turn(degrees.to_radians()) * at.extend(0.0).xzy()).xz()
}

fn castle(mut site: Site) -> (&'static str, String) {
    let (to_wall, to_tower) = (WALL_LENGTH * 1.207, WALL_LENGTH * 1.307);
    for degrees in (0..8).map(|side| 45.0 * side as f32) {
        site.add(
            if degrees == 0.0 { "gatehouse" } else { "wall" },
            turned(Vec2::Y * to_wall, degrees),
            degrees,
            0.0,
        );
        site.add("tower", turned(Vec2::Y * to_tower, degrees + 22.5), degrees, 0.0);
    }
    let yard = [
        ("keep", 0.0, -8.0, 0.0),
        ("inn", -20.0, 9.0, 100.0),
        ("workshop", 21.0, 8.0, -100.0),
        ("well", 4.0, 12.0, 30.0),
        ("cart", -7.0, 17.0, 70.0),
    ];
    yard.into_iter().for_each(|(what, x, z, yaw)| _ = site.add(what, Vec2::new(x, z), yaw, 0.0));
    site.stamp("terrace", Vec2::ZERO, &format!("radius = 58\nsoft = 18\nlevel = {TERRACE_HEIGHT}"));
    site.stamp("yard", Vec2::Y * 6.0, "radius = 24\nsoft = 6\nmaterial = \"cobbles\"");
    site.finish("load_distance = 700\npriority = 1")
}

/// Houses on both sides of a winding street that widens to a green, with barns and pens behind.
fn village(mut site: Site, houses: u32) -> (&'static str, String) {
    site.add("chapel", Vec2::new(3.0, -27.0), 0.0, 10.0);
    site.add("inn", Vec2::new(-2.0, 20.0), 176.0, 7.0);
    site.stamp("green", Vec2::ZERO, "radius = 14\nsoft = 5\nmaterial = \"cobbles\"");
    site.path("church_path", &[[1.0, -9.0], [2.4, -13.0], [3.0, -17.0]]);
    if site.name == "eastmere" {
        site.add("pool", Vec2::new(-17.0, 8.0), 8.0, 5.0);
    }
    site.add("well", Vec2::new(-1.0, 6.0), 25.0, 1.5);
    site.add("market_stall", Vec2::new(-7.0, -8.0), 20.0, 2.5);
    site.add("market_stall", Vec2::new(9.0, -8.5), -25.0, 2.5);
    site.add("cart", Vec2::new(7.0, 10.0), 110.0, 2.0);
    for (side, plot) in
        [-1.0, 1.0].into_iter().flat_map(|side| (0..=houses).map(move |plot| (side, plot)))
    {
        let x = (plot as f32 - houses as f32 / 2.0) * 13.5 + site.lot(-0.8, 0.8);
        let slope = libm::cosf(x / 38.0);
        let at = Vec2::new(
            x,
            bend(x) + side * (site.lot(7.5, 9.5) + 11.0 * noise::smoothstep(30.0, 8.0, x.abs())),
        );
        let yaw = 90.0 + 90.0 * side - 12.0 * slope + site.lot(-6.0, 6.0);
        let kinds: &[&str] = if x.abs() < 42.0 {
            &["townhouse", "townhouse", "workshop", "cottage"]
        } else {
            &["cottage", "longhouse", "cottage", "workshop"]
        };
        let kind = site.pick(kinds);
        if site.add(kind, at, yaw, 4.6) {
            for offset in [Vec2::new(2.9, 3.9), Vec2::new(-3.0, 4.0), Vec2::new(3.9, 3.8)] {
                let (what, turn) =
                    (site.pick(&["barrel", "barrel", "crate", "", ""]), site.lot(0.0, 90.0));
                _ = !what.is_empty() && site.add(what, at + turned(offset, yaw), turn, 0.0);
            }
            backyard(&mut site, at, yaw);
        }
    }
    site.finish("load_distance = 450")
}

fn backyard(site: &mut Site, house: Vec2, yaw: f32) {
    let (behind, distance, turn) = (
        |x: f32, z: f32| house + turned(Vec2::new(x, -z), yaw),
        site.lot(16.0, 22.0),
        site.lot(-15.0, 15.0),
    );
    match site.pick(&["barn", "pen", "pen", "cottage", "haystack"]) {
        "pen" if site.add("haystack", behind(1.5, 12.0), turn, 6.0) => {
            for along in (0..4).map(|panel| (panel as f32 + 0.5) * FENCE_LENGTH) {
                site.add("fence", behind(along - 6.0, 16.0), yaw, 0.0);
                site.add("fence", behind(-6.0, 4.0 + along), yaw + 90.0, 0.0);
                site.add("fence", behind(6.0, 4.0 + along), yaw - 90.0, 0.0);
            }
        }
        "pen" => {}
        what => _ = site.add(what, behind(0.0, distance), yaw + 90.0 + turn, 6.0),
    }
}

/// What is painted on the island: each stroke's vegetation layer, middle, radius and strength.
///
/// People have cleared the woods around their homes.
pub fn strokes() -> Vec<(&'static str, [f64; 2], f64, f32)> {
    let homes = VILLAGES
        .map(|(_, middle, ..)| middle)
        .into_iter()
        .chain([CASTLE])
        .map(|middle| middle.as_dvec2().to_array());
    let cleared = [
        ("oaks", 150.0, 0.015),
        ("spruces", 170.0, 0.0),
        ("birches", 140.0, 0.0),
        ("bushes", 110.0, 0.0),
        ("boulders", 120.0, 0.0),
    ];
    let strokes =
        homes.flat_map(|at| cleared.map(|(layer, radius, strength)| (layer, at, radius, strength)));
    strokes.chain([("flowers", [2985.0, 6640.0], 45.0, 0.8)]).collect()
}
