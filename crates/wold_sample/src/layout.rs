//! Where the castle, the villages and the roads lie on the sample island.

use glam::{Vec2, vec2};
use wold_core::noise::smoothstep;

use crate::castle::WALL_LENGTH;
use crate::prefabs;
use crate::site::{Site, SiteFrame, road_table, rotated, to_decimetres};

/// The seed of the island that the sample's layout suits.
pub const SEED: u32 = 1;
/// Metres along the side of the sample island.
pub const SIZE: f64 = 8192.0;
/// What the island's `world.toml` has besides the usual: views, materials for roads, and colliders.
pub const MORE_TOML: &str = include_str!("world.toml.in");
/// The vegetation layer that the island's hedges need, for a `world.toml` that lacks the usual ones.
pub const HEDGES_TOML: &str = "\n[[vegetation]]\nname = \"bushes\"\nspecies = \"bush\"\ndensity = 0.03\nvariants = 1\nprobability = 0\n";

/// The castle's gate is at +z in this frame.
const CASTLE: SiteFrame = SiteFrame { centre: vec2(2784.0, 6528.0), bearing: 145.0 };
/// The height to which the ground beneath the castle is levelled.
const TERRACE_HEIGHT: f32 = 28.5;
const HIGHWAY_WIDTH: f32 = 4.2;
/// Metres along a street from one house to the next.
const HOUSE_SPACING: f32 = 13.5;
/// Metres along a street for each radian of its winding.
const STREET_WINDING: f32 = 38.0;
/// The TOML that makes a path a fence.
const FENCE: &str = r#"along = [{ model = "assets/fence.glb", length = 3, tilt = true }]"#;
/// The TOML of the highway's bridges.
const BRIDGES: &str = r#"span = [
    { from = [3145, 6206], to = [3162, 6202], model = "assets/bridge.glb" },
    { from = [4640, 6163], to = [4656, 6152], model = "assets/bridge.glb" },
]"#;
/// The ids of the derived rivers and lakes that would run through villages. The layer `water` has others in their place.
pub const FLOODING_WATER: [&str; 6] = [
    "lake_2920_6356",
    "river_2772_6148",
    "river_2952_6416",
    "river_3316_4964",
    "river_5644_5988",
    "river_5656_6496",
];

struct Village {
    name: &'static str,
    /// The street runs along x in this frame, and the green is at its origin.
    frame: SiteFrame,
    /// The street's length, in units of [`HOUSE_SPACING`].
    street_length: u32,
    /// The x and z of the highway's bends, on its way here from the village before.
    approach: &'static [[u16; 2]],
}

/// The frame of the village that holds the fair.
pub(crate) const EASTMERE: SiteFrame = SiteFrame { centre: vec2(4512.0, 6240.0), bearing: -50.0 };

/// The villages, in their order along the highway from the castle.
const VILLAGES: [Village; 4] = [
    Village {
        name: "castleton",
        frame: SiteFrame { centre: vec2(2912.0, 6346.0), bearing: 55.0 },
        street_length: 9,
        approach: &[],
    },
    Village {
        name: "highfold",
        frame: SiteFrame { centre: vec2(3648.0, 5824.0), bearing: 10.0 },
        street_length: 6,
        approach: &[
            [2995, 6262],
            [3050, 6246],
            [3112, 6222],
            [3140, 6208],
            [3168, 6200],
            [3196, 6160],
            [3236, 6088],
            [3284, 6030],
            [3344, 5974],
            [3408, 5920],
            [3480, 5812],
            [3528, 5800],
        ],
    },
    Village {
        name: "eastmere",
        frame: EASTMERE,
        street_length: 11,
        approach: &[
            [3790, 5820],
            [3880, 5826],
            [3992, 5870],
            [4074, 5888],
            [4136, 5976],
            [4246, 6050],
            [4310, 6112],
            [4368, 6156],
            [4425, 6170],
        ],
    },
    Village {
        name: "farleigh",
        frame: SiteFrame { centre: vec2(5792.0, 6208.0), bearing: 80.0 },
        street_length: 7,
        approach: &[
            [4598, 6330],
            [4620, 6300],
            [4618, 6212],
            [4632, 6170],
            [4664, 6147],
            [4684, 6080],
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
    },
];

/// Each layer file's name and text.
pub(crate) fn layers() -> Vec<(&'static str, String)> {
    let mut layers = vec![
        ("prefabs", prefabs::layer()),
        ("roads", roads_layer()),
        ("castle", castle_layer()),
        ("water", include_str!("water.toml.in").to_owned()),
    ];
    for village in &VILLAGES {
        layers.push((village.name, village_layer(village)));
    }
    layers
}

/// How far a village's street has wound from straight, at `x` metres from the green.
fn street_offset(x: f32) -> f32 {
    8.0 * libm::sinf(x / STREET_WINDING)
}

/// A highway that is the street of each village, and a ramp from it into the castle's yard.
fn roads_layer() -> String {
    let towards_gate = |metres: f32| to_decimetres(CASTLE.position(Vec2::Y * metres));
    let mut highway = vec![towards_gate(90.0)];
    for village in &VILLAGES {
        highway.extend(village.approach.iter().map(|point| point.map(f32::from)));
        let half_length = HOUSE_SPACING / 2.0 * village.street_length as f32 + 18.0;
        for quarter in -4..=4 {
            let x = quarter as f32 / 4.0 * half_length;
            highway.push(to_decimetres(village.frame.position(vec2(x, street_offset(x)))));
        }
    }

    let ramp_point = |metres: f32, height: f32| {
        let [x, z] = towards_gate(metres);
        [x, height, z]
    };
    let ramp = [
        ramp_point(22.0, TERRACE_HEIGHT),
        ramp_point(40.0, TERRACE_HEIGHT),
        ramp_point(65.0, 25.0),
        ramp_point(90.0, 21.0),
    ];
    let highway = road_table("highway", &highway, HIGHWAY_WIDTH);
    let ramp = road_table("castle_ramp", &ramp, HIGHWAY_WIDTH);
    format!("format = 1\n{highway}ruts = \"soil\"\n{BRIDGES}\n{ramp}")
}

/// An octagon of walls and towers on a terrace, round a keep and its yard.
fn castle_layer() -> String {
    // The inradius and circumradius of a regular octagon.
    let to_wall = WALL_LENGTH * 1.207;
    let to_tower = WALL_LENGTH * 1.307;
    let mut site = Site::new("castle", CASTLE);
    for side in 0..8 {
        let degrees = 45.0 * side as f32;
        let wall = if side == 0 { "gatehouse" } else { "wall" };
        site.add(wall, rotated(Vec2::Y * to_wall, degrees), degrees);
        site.add("tower", rotated(Vec2::Y * to_tower, degrees + 22.5), degrees);
    }
    site.add("keep", vec2(0.0, -8.0), 0.0);
    site.add("inn", vec2(-20.0, 9.0), 100.0);
    site.add("workshop", vec2(21.0, 8.0), -100.0);
    site.add("well", vec2(4.0, 12.0), 30.0);
    site.add("cart", vec2(-7.0, 17.0), 70.0);
    site.add_stamp(
        "terrace",
        Vec2::ZERO,
        &format!("radius = 58\nsoft = 18\nlevel = {TERRACE_HEIGHT}"),
    );
    site.add_stamp("yard", Vec2::Y * 6.0, "radius = 24\nsoft = 6\nmaterial = \"cobbles\"");
    site.into_layer("load_distance = 700\npriority = 1")
}

/// Houses on both sides of a winding street that widens to a green, with barns, pens and fields behind.
fn village_layer(village: &Village) -> String {
    let mut site = Site::new(village.name, village.frame);
    site.try_add("chapel", vec2(3.0, -27.0), 0.0, 10.0);
    site.try_add("inn", vec2(-2.0, 20.0), 176.0, 7.0);
    site.add_stamp("green", Vec2::ZERO, "radius = 14\nsoft = 5\nmaterial = \"cobbles\"");
    site.add_footpath("church_path", &[vec2(1.0, -9.0), vec2(2.4, -13.0), vec2(3.0, -17.0)]);
    if village.name == "eastmere" {
        site.try_add("pool", vec2(-17.0, 8.0), 8.0, 5.0);
    }
    site.try_add("well", vec2(-1.0, 6.0), 25.0, 1.5);
    site.try_add("market_stall", vec2(-7.0, -8.0), 20.0, 2.5);
    site.try_add("market_stall", vec2(9.0, -8.5), -25.0, 2.5);
    site.try_add("cart", vec2(7.0, 10.0), 110.0, 2.0);

    for side in [-1.0, 1.0] {
        for index in 0..=village.street_length {
            let x = (index as f32 - village.street_length as f32 / 2.0) * HOUSE_SPACING;
            add_homestead(&mut site, x, side);
        }
    }
    add_fields(&mut site);
    site.add_spawn_point(vec2(0.0, -2.0), 90.0);
    site.into_layer("load_distance = 450")
}

/// If there is room, adds a house with its clutter and its backyard, about `x` metres along the street.
/// `side` is −1 or 1.
fn add_homestead(site: &mut Site, x: f32, side: f32) {
    let x = x + site.random(-0.8, 0.8);
    let room_for_green = 11.0 * smoothstep(30.0, 8.0, x.abs());
    let setback = site.random(7.5, 9.5) + room_for_green;
    let position = vec2(x, street_offset(x) + side * setback);
    // It faces the street, and follows its bends.
    let street_angle = 12.0 * libm::cosf(x / STREET_WINDING);
    let yaw = 90.0 + 90.0 * side - street_angle + site.random(-6.0, 6.0);
    let is_central = x.abs() < 42.0;
    let house = if is_central {
        site.choose(&["townhouse", "townhouse", "workshop", "cottage"])
    } else {
        site.choose(&["cottage", "longhouse", "cottage", "workshop"])
    };
    if !site.try_add(house, position, yaw, 4.6) {
        return;
    }

    for offset in [vec2(2.9, 3.9), vec2(-3.0, 4.0), vec2(3.9, 3.8)] {
        let clutter = site.choose(&[Some("barrel"), Some("barrel"), Some("crate"), None, None]);
        let clutter_yaw = site.random(0.0, 90.0);
        if let Some(clutter) = clutter {
            site.add(clutter, position + rotated(offset, yaw), clutter_yaw);
        }
    }
    add_backyard(site, position, yaw);
}

/// If there is room, adds an outbuilding or a fenced haystack behind the house that has this position and yaw.
fn add_backyard(site: &mut Site, house: Vec2, yaw: f32) {
    let behind = |x: f32, metres: f32| house + rotated(vec2(x, -metres), yaw);
    let distance = site.random(16.0, 22.0);
    let skew = site.random(-15.0, 15.0);
    let kind = site.choose(&["barn", "pen", "pen", "cottage", "haystack"]);
    if kind != "pen" {
        site.try_add(kind, behind(0.0, distance), yaw + 90.0 + skew, 6.0);
    } else if site.try_add("haystack", behind(1.5, 12.0), skew, 6.0) {
        let corners = [behind(-6.0, 4.0), behind(-6.0, 16.0), behind(6.0, 16.0), behind(6.0, 4.0)];
        site.add_path(&corners, FENCE);
    }
}

/// Adds two fields behind one side of the street: corn within a hedge, and rows of currants within a fence.
fn add_fields(site: &mut Site) {
    let corn = [vec2(-52.0, 48.0), vec2(-4.0, 50.0), vec2(-6.0, 88.0), vec2(-48.0, 84.0)];
    site.add_area(
        &corn,
        "material = \"soil\"\nopacity = 0.8\nsoft = 2\ngrow = [\"corn\"]\nclear_all = true",
    );
    let hedge = [vec2(-55.0, 45.0), vec2(-51.0, 87.0), vec2(-3.0, 91.0), vec2(-1.0, 50.0)];
    site.add_path(&hedge, "along = [{ vegetation = \"bushes\", spacing = 1.3, scale = 1.4, scale_jitter = 0.2, yaw_jitter = 180 }]");

    let currants = [vec2(8.0, 52.0), vec2(42.0, 52.0), vec2(42.0, 78.0), vec2(8.0, 78.0)];
    let rows = format!("spacing = 1.6\nrow_spacing = 3.5\nrow_yaw = {}", site.bearing());
    let item = "item = [{ vegetation = \"bushes\", scale = 0.7, scale_jitter = 0.15 }]";
    site.add_area(&currants, &format!("material = \"soil\"\nclear_all = true\n{rows}\n{item}"));
    let fence =
        [vec2(6.0, 50.0), vec2(44.0, 50.0), vec2(44.0, 80.0), vec2(6.0, 80.0), vec2(6.0, 50.0)];
    let gate = site.position(vec2(25.0, 50.0));
    site.add_path(
        &fence,
        &format!("{FENCE}\ngate = [{{ at = {gate:?}, model = \"assets/field_gate.glb\" }}]"),
    );
}

/// What is painted on the island: each stroke's vegetation layer, centre, radius and strength.
///
/// People have cleared the woods around their homes.
pub fn strokes() -> Vec<(&'static str, [f64; 2], f64, f32)> {
    let mut strokes = Vec::new();
    for frame in VILLAGES.iter().map(|village| village.frame).chain([CASTLE]) {
        let centre = frame.centre.as_dvec2().to_array();
        strokes.extend([
            ("oaks", centre, 150.0, 0.015),
            ("spruces", centre, 170.0, 0.0),
            ("birches", centre, 140.0, 0.0),
            ("bushes", centre, 110.0, 0.0),
            ("saplings", centre, 150.0, 0.0),
            ("logs", centre, 150.0, 0.0),
            ("boulders", centre, 120.0, 0.0),
        ]);
    }
    strokes.push(("flowers", [2985.0, 6640.0], 45.0, 0.8));
    strokes
}
