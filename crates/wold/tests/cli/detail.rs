//! `import --detail` and `--region`.

use wold_core::{Raster, Rect};
use wold_source::SourceWorld;

use crate::support::{Desk, asc, assert_within, bytes, hills};

/// Checks that the refined world `w`, averaged over some cells of the `coarse` one, is that one's height there.
#[track_caller]
pub fn assert_keeps_means(desk: &Desk, coarse: &str, cells: Rect) {
    let refined = SourceWorld::open(desk.path("w")).unwrap();
    let fine_grid = refined.grid();
    let coarse_grid = desk.grid(coarse);
    let coarse_heights = desk.heights(coarse);
    let half = coarse_grid.spacing / 2.0;
    let samples_of = |cell: [i32; 2]| {
        let middle = coarse_grid.position(cell);
        let corner = |offset: f64| fine_grid.to_samples(middle.map(|metres| metres + offset));
        Rect {
            first: corner(-half).map(|index| index.ceil() as i32),
            last: corner(half).map(|index| index.floor() as i32),
        }
    };
    let fine = refined.heights(samples_of(cells.first).union(&samples_of(cells.last))).unwrap();
    for cell in cells.points() {
        let samples = samples_of(cell);
        let sum: f64 = samples.points().map(|at| f64::from(fine[at])).sum();
        let mean = sum / samples.area() as f64 * f64::from(fine_grid.step());
        let error = (mean - f64::from(coarse_heights[cell])).abs();
        assert!(error <= (0.03 * coarse_grid.spacing).max(1.0), "{error} m at {cell:?}");
    }
}

/// A desk with `a.asc`, whose samples are 30 m apart in UTM zone 31, and the world `coarse` of it.
fn desk_with_hills() -> Desk {
    let desk = Desk::new();
    desk.write("a.asc", asc(&hills(60, 50), [380_000.0, 4_700_000.0], 30.0));
    desk.ok("import coarse a.asc --bare --crs EPSG:32631");
    desk
}

#[test]
fn refined_ground_keeps_each_cells_mean_is_not_stored_and_bakes_without_seams() {
    let desk = desk_with_hills();
    desk.ok("import w a.asc --bare --crs EPSG:32631 --detail 2");
    assert_eq!(desk.grid("w").spacing, 2.0);
    assert_keeps_means(&desk, "coarse", desk.grid("coarse").samples.grown(-1));
    let size = |world: &str| desk.source_files(world).values().map(Vec::len).sum::<usize>();
    assert!(size("w") < size("coarse") + 500, "{} bytes", size("w"));

    // The source is read in one piece here, and the bake has made each sector by itself.
    let whole = desk.heights("w");
    let grid = desk.grid("w");
    let baked = desk.bake();
    let height_at = |at: [i32; 2]| baked.terrain().height(grid.position(at).into()).unwrap() as f32;
    let around_seams = Rect { first: [240, 240], last: [530, 530] };
    assert_within(&Raster::from_fn(around_seams, height_at), &whole.reframed(around_seams), 0.001);
}

#[test]
fn a_painted_map_is_refined_too_and_sculpting_survives_a_reimport() {
    let desk = Desk::new();
    let write =
        |rise: f32| desk.write("a.r32", bytes(&hills(40, 40), |h| (h + rise).to_le_bytes()));
    write(0.0);
    desk.ok("import w a.r32 --bare --spacing 20 --detail 2.5");
    let height = |place: &str| desk.heights_at(place).parse::<f64>().unwrap();
    let before = ["300,300", "600,100"].map(height);
    desk.ok("sculpt w raise --at 300,300 --radius 15 --amount 4");
    write(10.0);
    desk.ok("reimport w");
    assert_eq!(desk.grid("w").spacing, 2.5);
    assert!((height("300,300") - before[0] - 14.0).abs() < 0.1);
    assert!((height("600,100") - before[1] - 10.0).abs() < 0.1);
}

#[test]
fn a_region_in_metres_or_degrees_keeps_its_part_where_it_was_on_the_earth() {
    let desk = desk_with_hills();
    let corners = desk.stdout("locate coarse 300,1200 900,600");
    let in_degrees: Vec<String> =
        corners.lines().map(|corner| format!("{}N", corner.replace(',', "E,"))).collect();
    let place = desk.stdout("locate coarse 615,915");
    for (world, region) in [("a", "300,600,900,1200".to_owned()), ("b", in_degrees.join(","))] {
        desk.ok(&format!("import {world} a.asc --bare --crs EPSG:32631 --region {region}"));
        let samples = desk.grid(world).samples;
        assert!((21..=24).contains(&samples.width()) && (21..=24).contains(&samples.height()));
        let here = desk.stdout(&format!("locate {world} --lon-lat {place}"));
        let height = |line: String| desk.stdout(&line).trim().parse::<f64>().unwrap();
        let error =
            height(format!("height {world} {here}")) - height("height coarse 615,915".into());
        assert!(error.abs() < 0.02, "{world}: {error}");
        assert!(desk.stderr(&format!("reimport {world}")).contains("no ground will change"));
    }
    let line = "import c a.asc --crs EPSG:32631 --region";
    desk.refuses(&format!("{line} 10E,10N,11E,11N"), &["a.asc", "region"]);
    desk.refuses("import c a.asc --region 1.5E,42.4N,1.6E,42.5N", &["a.asc", "--crs"]);
    assert!(!desk.path("c").exists());
}

#[test]
fn longitudes_and_latitudes_are_gdals_in_the_source_the_bake_and_the_pack() {
    let desk = desk_with_hills();
    // The middle of the cell in column 20 and row 10.
    desk.write("at.csv", "x,y\n380615,4701185\n");
    let line = "-f CSV /vsistdout/ at.csv -oo X_POSSIBLE_NAMES=x -oo Y_POSSIBLE_NAMES=y \
        -s_srs EPSG:32631 -t_srs EPSG:4326 -lco GEOMETRY=AS_XY";
    let numbers = |text: &str| -> Vec<f64> {
        text.trim().split(',').take(2).map(|number| number.parse().unwrap()).collect()
    };
    let by_gdal = numbers(desk.tool("ogr2ogr", line).lines().nth(1).unwrap());
    desk.ok("pack coarse -o packed");
    for world in ["coarse", "coarse/baked", "packed"] {
        let degrees = numbers(&desk.stdout(&format!("locate {world} 600,300")));
        assert!((degrees[0] - by_gdal[0]).hypot(degrees[1] - by_gdal[1]) < 1e-7, "{degrees:?}");
        let back = desk.stdout(&format!("locate {world} --lon-lat {},{}", by_gdal[0], by_gdal[1]));
        assert_eq!(back, "600.000,300.000\n");
    }
    desk.ok("new nowhere --bare --size 256");
    desk.refuses("locate nowhere 1,1", &["nowhere", "--crs"]);
}
