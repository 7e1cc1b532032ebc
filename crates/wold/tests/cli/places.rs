//! Real places from other people's files, in the folder that `WOLD_SAMPLES` names.

use serde_json::Value;
use wold_baked::Area;
use wold_baked::glam::DVec2;
use wold_core::{Raster, Rect};

use crate::detail::assert_keeps_means;
use crate::features::{points, tables};
use crate::support::{Desk, asc, assert_says, material_at, samples_folder};

/// The valley of Encamp in Andorra.
const ENCAMP: &str = "--region 1.56E,42.525N,1.6E,42.55N";

fn desk_with(files: &[&str]) -> Desk {
    let desk = Desk::new();
    for file in files {
        desk.write(file, std::fs::read(samples_folder().join("places").join(file)).unwrap());
    }
    desk
}

fn distance_to_line(line: &[DVec2], point: DVec2) -> f64 {
    let distances = line.array_windows().map(|&[from, to]| {
        let share = (point - from).dot(to - from) / from.distance_squared(to).max(1e-9);
        point.distance(from.lerp(to, share.clamp(0.0, 1.0)))
    });
    distances.fold(f64::INFINITY, f64::min)
}

#[test]
fn sample_files_andorras_refined_ground_keeps_each_cells_mean() {
    let desk = desk_with(&["N42E001.hgt.zip"]);
    let region = "--bare --region 1.5E,42.49N,1.62E,42.58N";
    desk.ok(&format!("import coarse N42E001.hgt.zip {region}"));
    desk.ok(&format!("import w N42E001.hgt.zip {region} --detail 2"));
    for first in [[5, 5], [20, 95], [90, 50]] {
        assert_keeps_means(&desk, "coarse", Rect::sized(first, 40, 40));
    }
}

#[test]
fn sample_files_andorras_roads_lie_where_gdal_puts_them() {
    let desk = desk_with(&["N42E001.hgt.zip", "andorra.osm.pbf"]);
    let warp = "-q -t_srs EPSG:32631 -tr 40 40 -te 368000 4696000 404000 4730000";
    desk.tool("gdalwarp", &format!("{warp} /vsizip/N42E001.hgt.zip/N42E001.hgt utm.tif"));
    let in_degrees = "N42E001.hgt.zip --region 1.4E,42.4N,1.82E,42.7N";
    for (source, system) in [("utm.tif", "EPSG:32631"), (in_degrees, "EPSG:4326")] {
        desk.ok(&format!("import w {source} --detail 2"));
        desk.ok("import-features w andorra.osm.pbf");
        let roads = tables(&desk, "road");

        // GDAL places an export of the world's corner, and so says which sample each coordinate is.
        desk.ok("export w -o corner.tif --region 0,0,200,200 --force");
        let info: Value = serde_json::from_str(&desk.tool("gdalinfo", "-json corner.tif")).unwrap();
        let [west, width, _, north, _, height]: [f64; 6] =
            serde_json::from_value(info["geoTransform"].clone()).unwrap();
        let to_metres =
            |[x, y]: [f64; 2]| 2.0 * (DVec2::new((x - west) / width, (y - north) / height) - 0.5);

        let line = format!("-f GeoJSON /vsistdout/ andorra.osm.pbf lines -t_srs {system}");
        let by_gdal: Value = serde_json::from_str(&desk.tool("ogr2ogr", &line)).unwrap();
        let mut compared = 0;
        for feature in by_gdal["features"].as_array().unwrap() {
            let id = format!("osm_w{}", feature["properties"]["osm_id"].as_str().unwrap());
            let Some(road) = roads.get(&id) else { continue };
            let theirs: Vec<[f64; 2]> =
                serde_json::from_value(feature["geometry"]["coordinates"].clone()).unwrap();
            let theirs: Vec<DVec2> = theirs.into_iter().map(to_metres).collect();
            for point in points(road) {
                let ours = DVec2::new(point[0], point[point.len() - 1]);
                assert!(distance_to_line(&theirs, ours) < 0.1, "{id} in {system}, at {ours}");
            }
            compared += 1;
        }
        assert!(compared > 1500, "{compared}");
        std::fs::remove_dir_all(desk.path("w")).unwrap();
    }
}

#[test]
fn sample_files_encamps_baked_roads_follow_their_lines_and_its_rivers_run_downhill() {
    let desk = desk_with(&["N42E001.hgt.zip", "andorra.osm.pbf"]);
    desk.ok(&format!("import w N42E001.hgt.zip --detail 2 {ENCAMP}"));
    desk.ok("import-features w andorra.osm.pbf");
    let world = desk.bake();

    let mut places = Vec::new();
    for road in tables(&desk, "road").values() {
        let is_main = road["width"].clone().try_into::<f64>().unwrap() >= 6.0;
        if is_main && !road.contains_key("span") && road["material"].as_str() == Some("asphalt") {
            let middle = |[a, b]: &[Vec<f64>; 2]| [a[0].midpoint(b[0]), a[2].midpoint(b[2])];
            places.extend(points(road).array_windows().map(middle));
        }
    }
    let paved = places.iter().filter(|&&at| material_at(&world, at) == "asphalt").count();
    assert!(places.len() > 300 && paved * 100 >= 99 * places.len(), "{paved} of {}", places.len());

    let mut samples = 0;
    for (id, river) in tables(&desk, "river") {
        let course = points(&river);
        let water = course.iter().filter_map(|point| world.water([point[0], point[2]].into()));
        let surfaces: Vec<f64> = water.map(|water| water.surface.into()).collect();
        assert!(surfaces.is_sorted_by(|upper, lower| upper + 0.05 >= *lower), "{id}: {surfaces:?}");
        assert!(surfaces.len() * 10 >= course.len() * 8, "{id} is dry in places");
        samples += surfaces.len();
    }
    assert!(samples > 150, "{samples}");
}

#[test]
fn sample_files_monacos_dense_streets_make_no_spikes() {
    let desk = desk_with(&["monaco.osm.gz"]);
    // There is no sample of Monaco's ground, so this slope rises inland about as steeply.
    let slope = Raster::from_fn(Rect::sized([0, 0], 110, 120), |[x, z]| {
        let inland = 30.0 * (150.0 - 0.8 * x as f32 - z as f32);
        5.0 + 0.14 * inland.max(0.0) + 4.0 * (x as f32 / 3.0).sin() * (z as f32 / 4.0).cos()
    });
    desk.write("slope.asc", asc(&slope, [371_500.0, 4_842_000.0], 30.0));
    desk.ok("import w slope.asc --crs EPSG:32632 --detail 2");
    let before = desk.heights("w");
    desk.ok("import-features w monaco.osm.gz");
    assert!(tables(&desk, "road").len() > 800);
    assert!(tables(&desk, "object").len() > 900);

    let grid = desk.grid("w");
    let world = desk.bake();
    let height_at = |at: [i32; 2]| world.terrain().height(grid.position(at).into()).unwrap() as f32;
    let after = Raster::from_fn(grid.samples, height_at);
    let mut changed = 0;
    for at in grid.samples.grown(-1).points() {
        let around = Rect::sized(at, 1, 1).grown(1).points().filter(|&other| other != at);
        let rises: Vec<f32> = around.map(|other| after[at] - after[other]).collect();
        let is_spike =
            rises.iter().all(|&rise| rise > 0.5) || rises.iter().all(|&rise| rise < -0.5);
        assert!(!is_spike, "at {at:?}: {rises:?}");
        assert!((after[at] - before[at]).abs() < 12.0, "at {at:?}");
        changed += usize::from((after[at] - before[at]).abs() > 0.1);
    }
    assert!(changed > 50_000, "{changed}");
}

#[test]
fn sample_files_zions_land_cover_lays_rock_and_grows_woods_where_gdal_has_those_classes() {
    const SIDE: usize = 60;
    let desk = desk_with(&["zion_nlcd2011.tif"]);
    desk.gdal(&format!("-srcwin 600 660 {SIDE} {SIDE} zion_nlcd2011.tif part.tif"));
    let classes = desk.read_with_gdal("part.tif", [SIDE; 2]);
    desk.gdal("-ot Float32 -scale 0 255 1500 1500.01 -a_nodata none -colorinterp gray part.tif ground.tif");
    desk.ok("import w ground.tif --detail 4");
    let log = desk.stderr("import-features w zion_nlcd2011.tif");
    assert_says(&log, &["land-cover classes"]);

    let world = desk.bake();
    let metres = desk.grid("w").samples.last[0] as f64 * 4.0 / (SIDE - 1) as f64;
    let places_of = |class: f32| -> Vec<DVec2> {
        let is_within = |&at: &[i32; 2]| {
            Rect::sized(at, 1, 1).grown(1).points().all(|other| classes[other] == class)
        };
        let cells = classes.rect().grown(-1).points().filter(is_within);
        cells.map(|at| DVec2::from(at.map(f64::from)) * metres).collect()
    };
    let [barren, evergreen, scrub] = [31.0, 42.0, 52.0].map(places_of);
    assert!(barren.len() > 5 && evergreen.len() > 5 && scrub.len() > 5);
    assert!(barren.iter().all(|&at| material_at(&world, at.into()) == "rock"));
    assert!(scrub.iter().all(|&at| material_at(&world, at.into()) == "heath"));

    let conifers_around = |places: &[DVec2]| {
        let plants =
            places.iter().flat_map(|&at| world.vegetation(Area::around(at, 12.0)).unwrap());
        let is_conifer = |name: &str| ["spruces", "pines"].contains(&name);
        plants.filter(|plant| is_conifer(&plant.layer)).count() / places.len()
    };
    assert!(conifers_around(&evergreen) >= 2);
    assert_eq!([conifers_around(&barren), conifers_around(&scrub)], [0, 0]);
}
