//! Files in any coordinate system come out in true metres, and in the right place.

use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_within, hills};

/// Writes `name` as a GeoTIFF of some ground, in a system, with its south-west corner at `corner`.
fn write_tiff(
    desk: &Desk,
    name: &str,
    ground: &Raster<f32>,
    system: &str,
    corner: [f64; 2],
    cell: f64,
) {
    desk.write("a.asc", asc(ground, corner, cell));
    // GDAL reads a definition that has spaces from a file.
    desk.write("system.txt", system);
    let system = if system.contains(' ') { "system.txt" } else { system };
    desk.gdal(&format!("-ot Float32 -a_srs {system} a.asc {name}"));
}

fn level(side: usize, height: f32) -> Raster<f32> {
    Raster::filled(Rect::sized([0, 0], side, side), height)
}

/// The metres that a world covers along x and z.
fn extent(desk: &Desk, world: &str) -> [f64; 2] {
    let grid = desk.grid(world);
    [grid.samples.width(), grid.samples.height()].map(|samples| (samples - 1) as f64 * grid.spacing)
}

#[test]
fn cells_are_true_metres_in_any_unit_projection_or_planet() {
    let desk = Desk::new();
    let cases = [
        ("+proj=utm +zone=11 +datum=WGS84 +units=km", [500.0, 4000.0], 0.03, 30.0),
        ("+proj=longlat +R=1737400", [10.0, 0.0], 0.001, 30.32),
        ("+proj=longlat +a=3396190 +b=3376200", [200.0, 0.0], 0.001, 59.0),
        ("+proj=merc +datum=WGS84", [0.0, 8_362_698.5], 20.0, 10.02),
        ("+proj=tmerc +k=0.5 +lon_0=9 +datum=WGS84", [0.0, 2e6], 5.0, 10.0),
        ("+proj=stere +lat_0=-90 +k=1 +R=1737400", [0.0, 0.0], 200.0, 200.0),
    ];
    for (index, (system, corner, cell, metres)) in cases.into_iter().enumerate() {
        write_tiff(&desk, "a.tif", &level(40, 1500.0), system, corner, cell);
        desk.ok(&format!("import w{index} --bare a.tif"));
        for side in extent(&desk, &format!("w{index}")) {
            assert!((side / 39.0 / metres - 1.0).abs() < 0.03, "{system}: {side} m");
        }
        let spacing = desk.grid(&format!("w{index}")).spacing;
        assert!((spacing / metres - 1.0).abs() < 0.01, "{system}: {spacing}");
    }
}

#[test]
fn a_file_in_another_system_lands_where_gdal_puts_it() {
    let desk = Desk::new();
    let ground = hills(120, 100);
    // This lies at the east edge of UTM zone 11.
    write_tiff(&desk, "own.tif", &ground, "EPSG:32611", [765_000.0, 4e6], 10.0);
    write_tiff(&desk, "level.tif", &ground.map(|_| 0.0), "EPSG:32611", [765_000.0, 4e6], 10.0);
    for (index, system) in ["EPSG:32612", "EPSG:4326", "EPSG:3857", "EPSG:5070"].iter().enumerate()
    {
        desk.tool(
            "gdalwarp",
            &format!(
                "-q -t_srs {system} -r cubic -ts 400 400 -dstnodata -9999 own.tif {index}.tif"
            ),
        );
        desk.ok(&format!("import w{index} --bare level.tif"));
        desk.ok(&format!("import w{index} {index}.tif"));
        let inner = Rect { first: [4, 4], last: [115, 95] };
        // The steepest slope rises 22 m in a cell, so this is a twentieth of a cell.
        assert_within(
            &desk.heights(&format!("w{index}")).reframed(inner),
            &ground.reframed(inner),
            1.1,
        );
    }
}

#[test]
fn neighbours_join_across_a_zones_edge_and_across_180_degrees() {
    let desk = Desk::new();
    write_tiff(&desk, "west.tif", &level(20, 100.0), "EPSG:4326", [179.98, 0.0], 0.001);
    write_tiff(&desk, "east.tif", &level(20, 200.0), "EPSG:4326", [-180.0, 0.0], 0.001);
    desk.ok("import w --bare west.tif east.tif");
    assert!(
        (extent(&desk, "w")[0] / (39.0 * 111.3) - 1.0).abs() < 0.03,
        "{:?}",
        extent(&desk, "w")
    );
    assert_eq!(desk.heights_at("500,1000 3800,1000"), "100.000 200.000");

    desk.tool("gdalwarp", "-q -t_srs EPSG:32660 west.tif zone_60.tif");
    desk.tool("gdalwarp", "-q -t_srs EPSG:32601 east.tif zone_1.tif");
    desk.ok("import zones --bare zone_60.tif zone_1.tif");
    assert!(
        (extent(&desk, "zones")[0] / (39.0 * 111.3) - 1.0).abs() < 0.06,
        "{:?}",
        extent(&desk, "zones")
    );
}

#[test]
fn a_rotated_grid_is_turned_to_face_north() {
    let desk = Desk::new();
    // Columns run north and rows run east, so ground that rises by column rises to the north.
    let ramp = Raster::from_fn(Rect::sized([0, 0], 41, 21), |[column, _]| 100.0 + column as f32);
    desk.write("a.asc", asc(&ramp, [0.0; 2], 1.0));
    desk.gdal("-of VRT -a_srs EPSG:32611 a.asc a.vrt");
    let text = desk.text("a.vrt");
    let (before, rest) = text.split_once("<GeoTransform>").unwrap();
    let (_, after) = rest.split_once("</GeoTransform>").unwrap();
    desk.write("a.vrt", format!("{before}<GeoTransform>5e5,0,10,4e6,10,0</GeoTransform>{after}"));
    desk.gdal("a.vrt a.tif");
    desk.ok("import w --bare a.tif");
    let expected = Raster::from_fn(Rect::sized([0, 0], 21, 41), |[_, z]| 140.0 - z as f32);
    assert_within(&desk.heights("w"), &expected, 0.05);
}

#[test]
fn an_export_keeps_its_place_on_earth() {
    let desk = Desk::new();
    let ground = hills(60, 50);
    write_tiff(&desk, "a.tif", &ground, "EPSG:32611", [500_000.0, 4e6], 10.0);
    desk.ok("import w --bare a.tif");
    desk.ok("export w -o part.tif --region 200,100,400,300");
    let report = desk.tool("gdalinfo", "part.tif");
    assert!(report.contains("UTM zone 11N") && report.contains("Origin = (500200.0"), "{report}");
    desk.ok("import w part.tif");
    assert_eq!(desk.heights("w"), ground);
}

#[test]
fn an_unknown_unit_or_system_is_never_passed_over() {
    let desk = Desk::new();
    write_tiff(&desk, "a.tif", &level(9, 10.0), "EPSG:32611", [500_000.0, 4e6], 10.0);
    let unit = |name: &str| {
        let band = format!("<PAMRasterBand band=\"1\"><UnitType>{name}</UnitType></PAMRasterBand>");
        desk.write("a.tif.aux.xml", format!("<PAMDataset>{band}</PAMDataset>"));
    };
    unit("cubit");
    desk.refuses("import w --bare a.tif", &["a.tif", "cubit", "--height-unit"]);
    desk.ok("import w --bare a.tif --height-unit 0.45");
    assert_eq!(desk.heights_at("20,20"), "4.500");
    unit("cm");
    desk.ok("import centimetres --bare a.tif");
    assert_within(&desk.heights("centimetres"), &level(9, 0.1), 0.01);

    desk.write("a.prj", "no system that anyone knows");
    desk.refuses("import other --bare a.asc", &["a.prj", "--crs"]);
    std::fs::remove_file(desk.path("a.prj")).unwrap();
    desk.ok("import other --bare a.asc --crs EPSG:2229");
    assert!((desk.grid("other").spacing - 3.048).abs() < 0.01);
}

#[test]
fn a_map_in_degrees_covers_only_its_own_ground() {
    let desk = Desk::new();
    write_tiff(&desk, "ground.tif", &level(101, 10.0), "EPSG:32611", [500_000.0, 4e6], 10.0);
    write_tiff(&desk, "part.tif", &level(32, 255.0), "EPSG:32611", [500_000.0, 4_000_690.0], 10.0);
    desk.tool("gdalwarp", "-q -ot Byte -t_srs EPSG:4326 part.tif degrees.tif");
    desk.gdal("-of PNG -ot Byte -co WORLDFILE=YES part.tif with_wld.png");
    for map in ["degrees.tif", "with_wld.png"] {
        desk.ok(&format!("import {map}.w --bare ground.tif"));
        desk.ok(&format!("import-map {map}.w {map} --as holes"));
        desk.ok(&format!("export {map}.w -o out.png --as holes --force"));
        let holes = image::open(desk.path("out.png")).unwrap().into_rgba8();
        let is_hole = |x: u32, z: u32| holes.get_pixel(x, z)[0] > 127;
        assert!(is_hole(3, 3) && is_hole(28, 28), "{map}");
        assert!(!is_hole(36, 10) && !is_hole(10, 36) && !is_hole(90, 90), "{map}");
    }
}
