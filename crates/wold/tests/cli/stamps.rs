//! Stamps and roads in layer files, as the command line and a server see them.

use wold_baked::glam::{DVec2, DVec3};
use wold_baked::{BakedWorld, Change, ObjectId, Placement};
use wold_core::{Raster, Rect};
use wold_format::ZoneFile;

use crate::support::{Desk, assert_says, bytes, material_at};

fn flat() -> Desk {
    let desk = Desk::new();
    desk.ok("new w --bare --size 600 --flat 10");
    desk
}

/// A world with a layer, and its bake.
///
/// It reaches from −200 to 200 each way, and rises a quarter of a metre for each towards the south.
fn hillside(layer: &str) -> (Desk, BakedWorld) {
    let desk = Desk::new();
    desk.write(
        "a.r32",
        bytes(
            &Raster::from_fn(Rect::sized([-200; 2], 401, 401), |[_, z]| z as f32 / 4.0),
            f32::to_le_bytes,
        ),
    );
    desk.ok("import w --bare a.r32 --size 401x401 --origin -200,-200");
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/layers/a.toml", layer);
    let world = desk.bake();
    (desk, world)
}

#[track_caller]
fn assert_height(world: &BakedWorld, at: [f64; 2], expected: f64, within: f64) {
    let found = world.terrain().height(at.into());
    assert!(
        found.is_some_and(|found| (found - expected).abs() <= within),
        "at {at:?}: {found:?} is not {expected}"
    );
}

#[test]
fn a_stamp_is_exact_at_its_centre_and_leaves_no_trace() {
    let desk = flat();
    desk.ok("bake w");
    let before = desk.files("w/baked");
    let flags = [
        "256,256 --depth 2.5 --material gravel",
        "100.3,100.7 --level 17.125",
        "300,100 --hole",
        "0,0 --depth 22.4",
        "0,0 --depth 22.4 --layer more",
    ];
    let ids = flags.map(|flags| desk.stdout(&format!("stamp w --radius 6 --at {flags}")));
    assert_eq!(
        desk.heights_at("256,256 262.2,256 100.3,100.7 300,100 305.8,100 306.2,100 0,0 -1,0"),
        "7.500 10.000 17.125 hole hole 10.000 -22.000 outside"
    );
    assert_eq!(desk.json("bake w --json")["sectors_baked"], 0);
    let world = desk.bake();
    assert_eq!(material_at(&world, [256.0; 2]), "gravel");
    for id in ids {
        desk.ok(&format!("remove w {id}"));
    }
    desk.ok("bake w");
    assert!(desk.files("w/baked") == before);
}

#[test]
fn a_stamp_that_makes_no_sense_is_refused_and_changes_nothing() {
    let desk = flat();
    let before = desk.source_files("w");
    let stamp = |flags: &str| format!("stamp w --at 9,9 {flags}");
    desk.refuses(&stamp("--radius 3 --material gravle"), &["gravle", "did you mean `gravel`"]);
    desk.refuses(&stamp("--radius 3 --depth 33"), &["max_depth", "32"]);
    desk.refuses(&stamp("--radius 3 --depth -1"), &["`depth` is -1"]);
    desk.refuses(&stamp("--radius 9000 --hole"), &["`radius` is 9000", "2048"]);
    desk.refuses("stamp w --at 900,9 --radius 3 --hole", &["outside the world"]);
    for flags in
        ["--radius 0 --hole", "--radius nan --hole", "--radius 3 --depth inf", "--radius 3"]
    {
        assert_eq!(desk.run(&stamp(flags)).status.code(), Some(2), "{flags}");
    }
    assert!(desk.source_files("w") == before);
    desk.ok(&stamp("--radius 1000 --depth 1"));
    assert_eq!(desk.heights_at("400,400"), "9.000");
}

#[test]
fn an_error_in_a_layer_names_its_line() {
    let desk = flat();
    desk.write("w/assets/text.png", "no picture");
    let stamp = "[[stamp]]\nid = 'a'\nat = [9, 9]";
    let road = "[[road]]\nid = 'a'\nwidth = 3";
    let cases = [
        (stamp, "radius = nan", "a.toml:4", "`radius` is NaN"),
        (stamp, "size = [0, 4]", "a.toml:4", "`size` is 0"),
        (stamp, "polygon = [[0, 0], [1, 1], [2, 2]]", "a.toml:4", "one line"),
        (stamp, "depth = 1", "a.toml:1", "one of `radius`"),
        (stamp, "radius = 2\nmaterial = 'lava'", "a.toml:5", "no material `lava`"),
        (stamp, "radius = 2\ndepth = 40", "a.toml:5", "max_depth"),
        (stamp, "radius = 2\nlevel = 'up'", "a.toml:5", "`level` is a height"),
        (stamp, "radius = 2\ndeph = 1", "a.toml:5", "did you mean `depth`"),
        (stamp, "size = [2, 2]\nimage = 'assets/none.png'", "a.toml:5", "none.png"),
        (stamp, "size = [2, 2]\nimage = 'assets/text.png'", "a.toml:5", "cannot be read"),
        (stamp, "size = [2, 2]\nimage = '../outside.png'", "a.toml:5", "outside.png"),
        (
            stamp,
            "radius = 2\n[[road]]\nid = 'a'\nwidth = 1\npoints = [[0, 0], [5, 5]]",
            "a.toml:5",
            "has this id",
        ),
        (road, "points = [[1, 1]]", "a.toml:4", "from 2 to"),
        (road, "points = [[1, 1], [2, 2, 2]]", "a.toml:4", "all [x, z]"),
        (road, "points = [[1, 1], [1, nan]]", "a.toml:4", "NaN m long"),
        (road, "points = [[1, 1], [1e7, 1]]", "a.toml:4", "100000"),
        (
            "[[prefab]]\nname = 'p'",
            "stamp = [{ radius = 1, material = 'lava' }]",
            "a.toml:1",
            "prefab `p`",
        ),
    ];
    for (table, keys, line, cause) in cases {
        desk.write("w/layers/a.toml", format!("{table}\n{keys}\n"));
        desk.refuses("bake w", &[line, cause]);
        desk.refuses("check w", &[line, cause]);
    }
    // Those who only look get a warning, and the other stamps.
    let pit = "[[stamp]]\nid = 'b'\nat = [9, 9]\nradius = 2\ndepth = 1";
    desk.write("w/layers/a.toml", format!("{stamp}\nradius = 2\nmaterial = 'lava'\n{pit}"));
    let (out, log) = desk.ok("height w 9,9");
    assert_eq!(out, "9.000\n");
    assert_says(&log, &["warning: ", "lava"]);
}

#[test]
fn each_channel_of_an_image_drives_its_own_effect() {
    let desk = flat();
    let quarters = [[255, 0, 0, 0], [0, 255, 0, 0], [0, 0, 255, 0], [51, 0, 0, 255]];
    std::fs::create_dir_all(desk.path("w/assets")).unwrap();
    image::RgbaImage::from_fn(16, 16, |x, y| image::Rgba(quarters[(x / 8 + y / 8 * 2) as usize]))
        .save(desk.path("w/assets/a.png"))
        .unwrap();
    let channels = "{ red = 'depth', green = 'snow', blue = 'hole', alpha = 'tint' }";
    let stamp = "[[stamp]]\nid = 'a'\nat = [50, 50]\nsize = [8, 8]\nimage = 'assets/a.png'";
    desk.write("w/layers/a.toml", format!("{stamp}\nchannels = {channels}\ndepth = 5"));
    assert_eq!(desk.heights_at("48,48 52,48 48,52 52,52 55,52"), "5.000 10.000 hole 9.000 10.000");
    let world = desk.bake();
    let look = |at: [f64; 2]| (material_at(&world, at) == "snow", world.terrain().tint(at.into()));
    assert_eq!(
        [[48.0, 48.0], [52.0, 48.0], [52.0, 52.0]].map(look),
        [(false, 0.0), (true, 0.0), (false, 1.0)]
    );
}

#[test]
fn a_road_is_level_across_smooth_along_and_joins_another() {
    let ring: Vec<[f64; 2]> = (0..=12)
        .map(|hour| (DVec2::from_angle(f64::from(hour % 12 * 30).to_radians()) * 60.0).into())
        .collect();
    let roads = format!(
        "[[road]]\nid = 'ring'\npoints = {ring:?}\nwidth = 5\nshoulders = 3\n\
         [[road]]\nid = 'spur'\npoints = [[0, 60], [0, 150]]\nwidth = 4"
    );
    let (_desk, world) = hillside(&roads);
    let height = |at: DVec2| world.terrain().height(at).unwrap();
    let mut last: Option<f64> = None;
    for direction in (0..=3600).map(|step| DVec2::from_angle(f64::from(step).to_radians() / 10.0)) {
        let [inner, middle, outer] = [58.0, 60.0, 62.0].map(|radius| height(direction * radius));
        let is_at_spur = direction.y > 0.0 && direction.x.abs() < 0.1;
        assert!(
            is_at_spur || (inner - outer).abs() < 0.06,
            "towards {direction}: {inner} and {outer}"
        );
        assert!((middle - direction.y * 15.0).abs() < 0.35, "towards {direction}");
        assert!(last.is_none_or(|last| (last - middle).abs() < 0.035), "towards {direction}");
        last = Some(middle);
        assert_height(&world, (direction * 53.0).into(), direction.y * 53.0 / 4.0, 1e-9);
    }
    // From the ring's inner edge, out along the spur.
    let spur: Vec<f64> =
        (575..800).map(|step| height(DVec2::new(0.0, f64::from(step) / 10.0))).collect();
    assert!(spur.windows(2).all(|pair| (pair[1] - pair[0]).abs() < 0.08), "{spur:?}");
}

/// A levelled terrace, and two houses that bring stamps of their own. The upper one stands on it.
const TERRACE: &str = "
[[stamp]]
id = 'terrace'
at = [-50, -40]
radius = 30
level = -4
[[prefab]]
name = 'pad'
stamp = [{ size = [12, 12], level = true }]
[[prefab]]
name = 'house'
model = 'assets/hut.glb'
part = [{ prefab = 'pad' }]
stamp = [{ at = [10, 0], radius = 2, depth = 1 }, { radius = 1, depth = 3 }]
[[object]]
id = 'upper'
prefab = 'house'
at = [-50, -50]
[[object]]
id = 'lower'
prefab = 'house'
at = [50, 40]
yaw = 90
";

#[test]
fn objects_rest_on_stamps_and_bring_their_own() {
    let (desk, world) = hillside(TERRACE);
    let rests = |world: &BakedWorld| -> Vec<f64> {
        let zones = world.catalogue().unwrap().zones;
        zones
            .iter()
            .flat_map(|zone| world.read::<ZoneFile>(zone.file.0).unwrap().objects)
            .map(|object| object.placement.position.y)
            .collect()
    };
    assert_eq!(rests(&world), [-4.0, 10.0]);
    for (at, expected) in [
        ([-47.0, -53.0], -4.0),
        ([-40.0, -50.0], -5.0),
        ([53.0, 43.0], 10.0),
        ([50.0, 30.0], 6.5),
        ([50.0, 40.0], 7.0),
    ] {
        assert_height(&world, at, expected, 1e-3);
    }
    desk.ok("remove w terrace");
    assert_eq!(desk.json("bake w --json")["zones_baked"], 1);
    assert_eq!(rests(&desk.bake()), [-12.5, 10.0]);
}

#[test]
fn a_server_sees_what_players_do_to_the_worlds_own_stamps() {
    let (_desk, mut world) = hillside(TERRACE);
    let [lower, terrace] = ["lower", "terrace"].map(ObjectId::new);
    world.apply(&Change::Move { id: lower, placement: Placement::at(DVec3::new(100.0, 3.0, 0.0)) });
    world.apply(&Change::Destroy { id: terrace });
    assert_height(&world, [53.0, 43.0], 10.75, 1e-3);
    assert_height(&world, [103.0, 3.0], 3.0, 1e-3);
    assert_height(&world, [-50.0, -30.0], -7.5, 1e-3);

    world.apply(&Change::Reset { id: lower });
    world.apply(&Change::Reset { id: terrace });
    assert_height(&world, [53.0, 43.0], 10.0, 1e-3);
    assert_height(&world, [103.0, 3.0], 0.75, 1e-3);
    assert_height(&world, [-50.0, -30.0], -4.0, 1e-3);
}

#[test]
fn a_ray_stops_where_it_first_meets_the_stamped_ground() {
    let (_desk, world) = hillside(TERRACE);
    let terrain = world.terrain();
    let mut hits = 0;
    for number in 0..300 {
        let random = |which: i32| f64::from(wold_core::noise::unit(9, number, which)) - 0.5;
        let start =
            DVec3::new(390.0 * random(0), 15.0 * random(2) + 3.0, 100.0 * random(1) - 100.0);
        let target =
            DVec3::new(60.0 * random(3) - 50.0, 12.0 * random(4) - 6.0, 60.0 * random(5) - 40.0);
        let direction = (target - start).normalize();
        let clearance = |t: f64| {
            let at = start + direction * t;
            terrain.height(DVec2::new(at.x, at.z)).map_or(1.0, |ground| at.y - ground)
        };
        let hit = terrain.cast_ray(start, direction, 400.0).map(|hit| hit.distance);
        assert!(
            (1..(hit.unwrap_or(400.0) * 5.0) as u32)
                .all(|step| clearance(f64::from(step) / 5.0) > -1e-6),
            "ray {number} went through"
        );
        assert!(hit.is_none_or(|t| clearance(t).abs() < 1e-4), "ray {number} stopped short");
        if hit.is_some() {
            hits += 1;
        }
    }
    assert!(hits > 200);
}

#[test]
fn a_damaged_file_of_stamps_is_found_and_baked_again() {
    let (desk, _) = hillside(TERRACE);
    let (file, _) = desk.files_of_kind("w/baked", "wsheet").pop_first().unwrap();
    desk.write(&format!("w/baked/{}", file.display()), "WOLD");
    desk.refuses("check w/baked", &["wsheet", "cut off"]);
    desk.refuses("height w/baked -50,-50 50,40", &["wsheet"]);
    assert_eq!(desk.heights_at("-47,-53"), "-4.000");
}
