//! Importing again, beneath people's work.

use wold_baked::Area;
use wold_core::Raster;

use crate::support::{Desk, asc, assert_says, assert_within, bytes, hills};

fn write_land(desk: &Desk, heights: &Raster<f32>) {
    desk.write("gaea/land.r32", bytes(heights, f32::to_le_bytes));
}

/// The y of each object in the world `w`, from west to east.
fn object_heights(desk: &Desk) -> Vec<f64> {
    let world = desk.bake();
    let objects = world.objects(&world.catalogue().unwrap(), Area::around([0.0; 2].into(), 1e4));
    let mut positions: Vec<_> =
        objects.unwrap().iter().map(|(_, _, placement)| placement.position).collect();
    positions.sort_by(|one, other| one.x.total_cmp(&other.x));
    positions.iter().map(|position| position.y).collect()
}

#[test]
fn every_edit_is_still_there_on_a_changed_base() {
    let desk = Desk::new();
    let old = hills(300, 300);
    write_land(&desk, &old);
    desk.ok("import w --bare gaea/land.r32 --spacing 2");
    desk.ok("sculpt w raise --at 100,100 --radius 30 --amount 12");
    desk.ok("paint w snow --at 120,300 --radius 20");
    desk.ok("sculpt w hole --at 50,400 --radius 6");
    desk.write("hut.glb", wold_sample::hut(0));
    let [_resting, fixed, _elsewhere] = ["--at 40,40", "--at 60,700,40", "--at 560,40"]
        .map(|at| desk.place(&desk.path("hut.glb"), at));
    let sculpted = desk.heights("w");
    let stood = object_heights(&desk);
    let before = desk.files("w");

    let rise = |at: [i32; 2]| if at[0] < 200 { 8.0 } else { 0.0 };
    write_land(&desk, &Raster::from_fn(old.rect(), |at| old[at] + rise(at)));
    let forecast = desk.json("reimport w --dry-run --json");
    assert_eq!(
        forecast,
        serde_json::json!({
            "sectors": 4,
            "sectors_changed": 2,
            "sculpted_sectors_changed": 1,
            "map_sectors_changed": 0,
            "square_metres": 240_000.0,
            "height_change_m": [0.0, 8.0],
            "changed_region_m": [0.0, 0.0, 398.0, 598.0],
            "grows_to_m": null,
            "objects_reseated": 1,
            "objects_fixed": [fixed],
            "notes": [],
        })
    );
    assert!(desk.files("w") == before);
    let log = desk.stderr("reimport w");
    assert!(
        log.find("will change in 2 of 4 sectors").unwrap() < log.find("reimported").unwrap(),
        "{log}"
    );
    assert!(log.contains(&fixed), "{log}");

    assert_within(
        &desk.heights("w"),
        &Raster::from_fn(old.rect(), |at| sculpted[at] + rise(at)),
        0.0,
    );
    for (path, bytes) in desk.files("w") {
        let may_change = path.starts_with("terrain/base") || path.starts_with(".wold");
        assert!(may_change || before[&path] == bytes, "{}", path.display());
    }
    assert_eq!(object_heights(&desk), [stood[0] + 8.0, 700.0, stood[2]]);
    assert_eq!(desk.stdout("height w 50,400"), "hole\n");
    desk.ok("export w -o snow.png --as snow");
    assert_eq!(image::open(desk.path("snow.png")).unwrap().into_luma8()[(60, 150)][0], 255);
}

#[test]
fn an_unchanged_base_changes_no_file_however_it_was_imported() {
    let mut holed = hills(90, 70);
    for x in 20..30 {
        holed[[x, 33]] = -9999.0;
    }
    let scripts: [&[&str]; 5] = [
        &["import w gaea/land.r32 --size 90x70 --resample 0.7 --nodata -9999"],
        &[
            "import w a.asc",
            "import w b.asc",
            "import-map w m.png --as rock,snow",
            "import-map w m.png --as holes",
        ],
        &[
            "import w gaea/land.r32 --size 90x70 --spacing 3 --origin 40,-50 --flip --nodata -9999",
            "import w gaea/land.r32 --size 90x70 --origin 340,10 --nodata -9999",
        ],
        &[
            "new w --bare --size 600",
            "import w gaea/land.r32 --size 90x70 --origin 550,200 --nodata -9999",
        ],
        &[
            "import w a.asc --resample 5",
            "import w a.asc --resample 5",
            "import-map w m.png --as color",
            "import w b.asc",
        ],
    ];
    for script in scripts {
        let desk = Desk::new();
        write_land(&desk, &holed);
        desk.write("a.asc", asc(&hills(80, 80), [1000.0, 5000.0], 2.0));
        desk.write("b.asc", asc(&hills(60, 50), [1200.0, 5090.0], 2.0));
        image::RgbImage::from_fn(16, 16, |x, z| [16 * x as u8, 16 * z as u8, 9].into())
            .save(desk.path("m.png"))
            .unwrap();
        for line in script {
            desk.ok(line);
        }
        // It holds wherever the whole checkout is moved to.
        let moved = Desk::new();
        moved.copy(desk.path(""), ".");
        drop(desk);
        let sources = || {
            let files = moved.source_files("w");
            (moved.modified_times("w", &files), files)
        };
        let before = sources();
        assert!(moved.stderr("reimport w").contains("no ground will change"), "{script:?}");
        assert!(sources() == before, "{script:?}");
    }
}

#[test]
fn a_finer_export_covers_the_same_ground_and_changed_maps_follow() {
    let desk = Desk::new();
    let slope = |side: usize| {
        Raster::from_fn(wold_core::Rect::sized([0, 0], side, side), |[x, _]| {
            100.0 * x as f32 / (side - 1) as f32
        })
    };
    let mask = |value: u8| {
        image::GrayImage::from_pixel(4, 4, [value].into()).save(desk.path("m.png")).unwrap()
    };
    write_land(&desk, &slope(65));
    mask(0);
    desk.ok("import w --bare gaea/land.r32 --spacing 4");
    desk.ok("import-map w m.png --as snow");
    write_land(&desk, &slope(257).map(|metres| metres + 3.0));
    mask(255);
    let log = desk.stderr("reimport w");
    assert_says(&log, &["257 by 257", "maps will change in 1 sectors"]);
    assert_within(&desk.heights("w"), &slope(65).map(|metres| metres + 3.0), 0.02);
}

#[test]
fn a_map_reaches_the_ground_that_a_reimport_adds() {
    let desk = Desk::new();
    desk.write("a.asc", asc(&hills(65, 65), [0.0; 2], 1.0));
    image::GrayImage::from_pixel(4, 4, [255].into()).save(desk.path("m.png")).unwrap();
    desk.ok("import w --bare a.asc");
    desk.ok("import-map w m.png --as snow --region 0,0,600,64");
    desk.write("a.asc", asc(&hills(400, 65), [0.0; 2], 1.0));
    desk.ok("reimport w");
    desk.ok("export w -o out.png --as snow");
    let snow = image::open(desk.path("out.png")).unwrap().into_luma8();
    assert_eq!([30, 150, 350].map(|x| snow.get_pixel(x, 30).0), [[255]; 3]);
}

#[test]
fn a_file_that_is_gone_or_broken_leaves_the_world_as_it_was() {
    let desk = Desk::new();
    desk.ok("new flat --bare --flat 0 --size 64");
    desk.refuses("reimport flat", &["remembers no import"]);
    desk.write("a.asc", asc(&hills(40, 40), [0.0; 2], 1.0));
    desk.ok("import w --bare a.asc");
    let before = desk.files("w");
    desk.write("a.asc", &desk.read("a.asc")[..900]);
    desk.refuses("reimport w", &["a.asc"]);
    std::fs::remove_file(desk.path("a.asc")).unwrap();
    desk.refuses("reimport w", &["a.asc", "has gone", "imports.toml"]);
    assert!(desk.files("w") == before);
    desk.append("w/imports.toml", "options = { spaceing = 2 }\n");
    desk.refuses("check w", &["imports.toml:", "did you mean `spacing`"]);
}
