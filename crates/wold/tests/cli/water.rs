//! Rivers and lakes that are written in layer files.

use wold_baked::glam::{DVec2, Vec3Swizzles};
use wold_baked::{Area, BakedWorld, WaterSample};
use wold_core::noise::unit;

use crate::levels::{assert_rebake_is_exact, flat, level, plants, stony_level};
use crate::support::{Desk, material_at, validate_gltf};

const BECK: &str = "[[river]]\nid = 'beck'\npoints = [[-120, 0], [0, 0], [120, 0]]\nwidth = 8\n";
const MERE: &str =
    "[[lake]]\nid = 'mere'\npolygon = [[-30, -30], [30, -30], [30, 30], [-30, 30]]\n";

/// Falls by a metre in twenty towards the east, and is 10 m high in the middle.
fn incline(x: f32, _z: f32) -> f32 {
    10.0 - x / 20.0
}

/// A round hollow whose bottom is at 0, and which is 10 m high from 40 m out.
fn bowl(x: f32, z: f32) -> f32 {
    (x.hypot(z) / 4.0).min(10.0)
}

#[track_caller]
fn water(world: &BakedWorld, x: f64, z: f64) -> WaterSample {
    world.water(DVec2::new(x, z)).unwrap_or_else(|| panic!("{x},{z} is dry"))
}

fn height(world: &BakedWorld, x: f64, z: f64) -> f64 {
    world.terrain().height(DVec2::new(x, z)).unwrap()
}

/// The most that the surface changes over a tenth of a metre, on a straight way between two places.
#[track_caller]
fn greatest_step(world: &BakedWorld, from: [f64; 2], to: [f64; 2]) -> f32 {
    let count = (DVec2::from(from).distance(to.into()) * 10.0) as u32;
    let places = (0..=count)
        .map(|step| DVec2::from(from).lerp(to.into(), f64::from(step) / f64::from(count)));
    let surfaces: Vec<f32> = places.map(|at| water(world, at.x, at.y).surface).collect();
    surfaces.array_windows().map(|[a, b]| (a - b).abs()).fold(0.0, f32::max)
}

fn with_sea(desk: &Desk, level: f32) {
    desk.replace("w/world.toml", "# sea_level = 0.0", &format!("sea_level = {level:?}"));
}

#[test]
fn a_river_has_the_width_depth_and_speed_that_it_was_given() {
    let desk = level(incline, &format!("{BECK}depths = [1, 2, 3]\nspeed = 1.5"));
    let answers = desk.stdout("water w 0,0 0,3.7 0,-4.3 -60,0 0,100 900,0");
    let lines: Vec<&str> = answers.lines().collect();
    let numbers = |line: usize| {
        lines[line].split(' ').map(|word| word.parse().unwrap()).collect::<Vec<f32>>()
    };
    let [surface, depth, flow_x, flow_z] = numbers(0)[..] else { panic!("{answers}") };
    assert!((surface - 9.7).abs() < 0.02 && (depth - 2.0).abs() < 0.1, "{answers}");
    assert_eq!([flow_x, flow_z], [1.5, 0.0]);
    assert!(numbers(1)[1] < 0.4 && numbers(1)[2] < 1.0, "{answers}");
    assert!((numbers(3)[1] - 1.5).abs() < 0.1, "{answers}");
    assert_eq!([lines[2], lines[4], lines[5]], ["dry"; 3]);
    assert_eq!(material_at(&desk.bake(), [0.0, 0.0]), "gravel");
}

#[test]
fn removing_a_river_restores_the_ground_exactly() {
    let desk = stony_level("");
    desk.ok("bake w");
    let source = desk.source_files("w");
    let baked = desk.files("w/baked");

    desk.write("w/layers/a.toml", format!("{BECK}{MERE}level = 9.7\ndepth = 2"));
    assert!(height(&desk.bake(), 80.0, 0.0) < 9.0);
    assert_rebake_is_exact(&desk);
    desk.ok("remove w beck");
    desk.ok("remove w mere");
    desk.write("w/layers/a.toml", "");
    desk.ok("bake w");
    assert!(desk.source_files("w") == source && desk.files("w/baked") == baked);
}

#[test]
fn a_river_cuts_through_a_ridge_and_runs_fast_where_it_falls() {
    let ridge_and_cliff =
        |x: f32, _| 20.0 + (4.0 - (x + 60.0).abs() / 4.0).max(0.0) - (2.0 * x).clamp(0.0, 12.0);
    let desk = level(ridge_and_cliff, BECK);
    let world = desk.bake();
    let course: Vec<WaterSample> = (-119..120).map(|x| water(&world, x.into(), 0.0)).collect();
    assert!(course.array_windows().all(|[above, below]| below.surface <= above.surface));
    assert!((water(&world, -60.0, 0.0).surface - 19.7).abs() < 0.02);
    assert!(water(&world, 3.0, 0.0).flow.x > 4.0 * water(&world, 80.0, 0.0).flow.x);
}

#[test]
fn rivers_join_each_other_a_lake_and_the_sea_with_no_step() {
    let layer = "
        river = [
            { id = 'upper', points = [[-140, 0], [-3, 0]], width = 6 },
            { id = 'side', points = [[-110, -90], [-80, 0]], width = 3 },
            { id = 'lower', points = [[3, 0], [140, 0]], width = 6 },
        ]
        lake = [{ id = 'mere', polygon = [[-7, -20], [7, -20], [7, 20], [-7, 20]], level = 9.6, depth = 2 }]";
    let desk = level(incline, layer);
    with_sea(&desk, 4.5);
    let world = desk.bake();
    assert!(greatest_step(&world, [-139.0, 0.0], [149.0, 0.0]) < 0.04);
    assert!(greatest_step(&world, [-109.0, -87.0], [-80.0, 0.0]) < 0.02);
    assert_eq!(water(&world, 0.0, 12.0).surface, 9.6);
    assert_eq!(water(&world, 140.0, 50.0).surface, 4.5);
}

#[test]
fn the_edge_of_no_seeded_river_hangs_in_the_air() {
    let rough =
        |x: f32, z: f32| 30.0 - x / 12.0 + z / 9.0 + 1.5 * (x / 11.0).sin() * (z / 7.0).cos();
    let desk = level(rough, "");
    for seed in 0..4 {
        let point = |index: i32| [-120.0 + 48.0 * index as f32, 50.0 * unit(seed, index, 0) - 25.0];
        let points: Vec<_> = (0..6).map(point).collect();
        let widths: Vec<_> = (0..6).map(|index| 2.0 + 10.0 * unit(seed, index, 1)).collect();
        desk.write(
            "w/layers/a.toml",
            format!("river = [{{ id = 'r', points = {points:?}, widths = {widths:?} }}]"),
        );
        let world = desk.bake();

        // Going across it in small steps, it is always shallow just before it is dry.
        let mut banks = 0;
        for x in (-135..135).step_by(3) {
            let depth = |step: i32| {
                world.water(DVec2::new(x.into(), f64::from(step) / 20.0)).map(|here| here.depth)
            };
            let depths: Vec<Option<f32>> = (-900..900).map(depth).collect();
            for pair in depths.array_windows() {
                if let [Some(depth), None] | [None, Some(depth)] = *pair {
                    assert!(depth < 0.08, "seed {seed} ends in {depth} m of water at x = {x}");
                    banks += 1;
                }
            }
        }
        assert!(banks >= 160);
    }
}

#[test]
fn a_lake_fills_a_hollow_as_it_is_or_digs_its_own_bed() {
    let desk = level(bowl, &format!("{MERE}level = 5"));
    let world = desk.bake();
    assert!((water(&world, 8.0, 0.0).depth - 3.0).abs() < 0.02);
    assert_eq!(world.water(DVec2::new(21.0, 0.0)), None);

    let desk = level(flat, &format!("{MERE}level = 9.5\ndepth = 3"));
    let world = desk.bake();
    assert!((water(&world, 0.0, 0.0).depth - 3.0).abs() < 0.02);
    assert!(water(&world, 29.7, 0.0).depth < 0.3);
    assert_eq!(world.water(DVec2::new(30.3, 0.0)), None);
}

#[test]
fn a_dam_holds_a_lake_that_would_spill() {
    let desk = level(incline, &format!("{MERE}level = 14\ndam = true"));
    let world = desk.bake();
    assert!(water(&world, 20.0, 0.0).depth > 4.0 && height(&world, 30.0, 0.0) > 14.0);
}

#[test]
fn a_road_fords_a_river_unless_it_has_a_span_which_is_raised_clear() {
    let road = "[[road]]\nid = 'lane'\npoints = [[0, -100], [0, 100]]\nwidth = 4\n";
    let desk = level(incline, &format!("{BECK}depth = 2\n{road}"));
    let world = desk.bake();
    assert!((0.1..0.4).contains(&water(&world, 0.0, 0.0).depth));
    assert!(water(&world, 12.0, 0.0).depth > 1.8);

    desk.append(
        "w/layers/a.toml",
        "span = [{ from = [0, -9], to = [0, 9], model = 'assets/slab.glb' }]",
    );
    let world = desk.bake();
    let beneath = water(&world, 0.0, 0.0);
    assert!(beneath.depth > 1.8);
    let pieces = crate::levels::objects(&world);
    assert!(!pieces.is_empty());
    assert!(
        pieces.values().all(|piece| piece.placement.position.y > f64::from(beneath.surface) + 1.5)
    );
}

#[test]
fn water_that_cannot_be_gets_a_message_that_names_it() {
    let desk = level(incline, "");
    let river = |keys: &str| format!("\n[[river]]\nid = 'beck'\n{keys}");
    let along = "points = [[-100, 0], [100, 0]]";
    for (layer, words) in [
        (river("points = [[100, 0], [-100, 0]]"), ["a.toml:4", "river `beck`", "uphill"]),
        (
            river("points = [[0, 5, 0], [9, 6, 0]]"),
            ["a.toml:4", "river `beck`", "uphill by 1.00 m"],
        ),
        (river("points = [[0, 0], [nan, 0]]"), ["a.toml:4", "river `beck`", "not a number"]),
        (river("points = [[0, 0], [0, 0]]"), ["a.toml:4", "river `beck`", "same place"]),
        (river("points = [[0, 0], [1e7, 0]]"), ["a.toml:4", "river `beck`", "longer than"]),
        (river(&format!("{along}\nwidth = nan")), ["a.toml:5", "river `beck`", "`width`"]),
        (river(&format!("{along}\nspeeds = [1, nan]")), ["a.toml:5", "river `beck`", "`speeds`"]),
        (
            river(&format!("{along}\ndepths = [1]")),
            ["a.toml:5", "river `beck`", "1 numbers for 2 points"],
        ),
        (river(&format!("{along}\ndepth = 90")), ["a.toml:5", "river `beck`", "max_depth"]),
        (river(&format!("{along}\nmaterial = 'gravle'")), ["a.toml:5", "river `beck`", "gravel"]),
        (format!("when = 'wet'{}", river(along)), ["a.toml:1", "`when`", "`river`"]),
        (format!("{MERE}level = 14"), ["a.toml:4", "lake `mere`", "spill at 30,"]),
        (format!("{MERE}level = nan"), ["a.toml:4", "lake `mere`", "`level`"]),
        (
            MERE.replace("[30, 30]", "[nan, 30]") + "level = 1",
            ["a.toml:3", "lake `mere`", "not a number"],
        ),
    ] {
        desk.write("w/layers/a.toml", layer);
        desk.refuses("check w", &words);
    }
    desk.refuses("bake w", &["lake `mere`"]);
}

#[test]
fn plants_keep_out_of_all_water_and_rules_follow_its_shore() {
    let coast = |x: f32, z: f32| bowl(x + 80.0, z + 80.0) - (x / 8.0).max(0.0);
    let lake = "[[lake]]\nid = 'tarn'\npolygon = [[-120, -120], [-40, -120], [-40, -40], [-120, -40]]\nlevel = 6\n";
    let desk = level(coast, &format!("{BECK}{lake}"));
    with_sea(&desk, 0.5);
    let layer = |name: &str, keys: &str| {
        format!(
            "\n[[vegetation]]\nname = '{name}'\nspecies = 'rock'\ndensity = 0.05\nvariants = 1\n{keys}\n"
        )
    };
    desk.append("w/world.toml", &layer("anywhere", ""));
    desk.append("w/world.toml", &layer("waterside", "water = { to = 12 }"));
    desk.append("w/world.toml", &layer("weed", "in_water = true"));
    desk.append(
        "w/world.toml",
        "[[material]]\nname = 'mud'\nlook = 'soil'\nrule = [{ water = { from = 2, to = 9 } }]\n",
    );
    let world = desk.bake();

    let places = |name: &str| {
        plants(&world, name, [-150.0, -150.0, 150.0, 150.0])
            .into_iter()
            .map(|plant| plant.placement.position.xz())
            .collect::<Vec<_>>()
    };
    let wet_count =
        |name: &str| places(name).into_iter().filter(|&at| world.water(at).is_some()).count();
    assert!(places("anywhere").len() > 1000 && places("waterside").len() > 50);
    assert_eq!([wet_count("anywhere"), wet_count("waterside")], [0, 0]);
    assert!(wet_count("weed") > 500);
    let is_by_water = |at: &DVec2| at.y.abs() < 21.0 || at.distance(DVec2::splat(-80.0)) < 42.0;
    assert!(places("waterside").iter().all(is_by_water));
    assert_eq!([10.0, 15.0].map(|z| material_at(&world, [-20.0, z]) == "mud"), [true, false]);
}

#[test]
fn water_is_packed_and_exported_and_follows_a_renamed_material() {
    let desk = level(incline, &format!("{BECK}material = 'soil'"));
    desk.ok("rename w soil silt");
    assert!(desk.text("w/layers/a.toml").contains("silt"));
    desk.ok("pack w -o pack");
    assert_eq!(desk.stdout("water pack 5,1"), desk.stdout("water w 5,1"));
    assert_eq!(desk.open_baked("pack").water_sheets(Area::around(DVec2::ZERO, 50.0)).count(), 4);
    desk.ok("check pack");

    desk.ok("export w -o region.glb");
    assert!(String::from_utf8_lossy(&desk.read("region.glb")).contains("\"water\""));
    assert!(validate_gltf(&[desk.path("region.glb")]).status.success());
}
