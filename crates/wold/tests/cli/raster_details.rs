//! Scales, masks, palettes, sidecars and rarer formats, read as GDAL reads them.

use image::{Rgb, RgbImage, Rgba, RgbaImage};
use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_within, bytes, hills};

/// A desk with `a.asc` and `a.tif`, which both hold `ground` in UTM with cells of 10 m.
fn desk_with(ground: &Raster<f32>) -> Desk {
    let desk = Desk::new();
    desk.write("a.asc", asc(ground, [500_000.0, 4e6], 10.0));
    desk.gdal("-a_srs EPSG:32611 -ot Float32 a.asc a.tif");
    desk
}

#[test]
fn a_scale_and_an_offset_count_wherever_they_are_stored() {
    let ground = hills(30, 20);
    let desk = desk_with(&ground);
    let places = [
        ("a_tag.tif", ""),
        ("a_tie_point.tif", "-a_srs EPSG:32611+5703"),
        ("an_aux_file.tif", "-co PROFILE=GeoTIFF"),
        ("an_aux_file.png", "-of PNG"),
        ("an_aux_file.bil", "-of EHdr"),
    ];
    for (file, options) in places {
        desk.gdal(&format!("-ot UInt16 -a_scale 0.1 -a_offset 100 {options} a.tif {file}"));
        desk.ok(&format!("import {file}.w --bare {file}"));
        assert_within(
            &desk.heights(&format!("{file}.w")),
            &ground.map(|value| 100.0 + 0.1 * value),
            0.01,
        );
    }
}

#[test]
fn masked_samples_are_filled_and_a_declared_marker_is_the_only_one() {
    let mut ground = Raster::filled(Rect::sized([0, 0], 20, 20), 1500.0);
    ground[[9, 9]] = 0.0;
    let desk = desk_with(&ground);
    desk.gdal("-a_nodata 0 a.tif marked.tif");
    for (index, is_internal) in ["YES", "NO"].iter().enumerate() {
        let config = format!("--config GDAL_TIFF_INTERNAL_MASK {is_internal}");
        desk.gdal(&format!("{config} -a_nodata none -mask mask,1 marked.tif {index}.tif"));
        desk.ok(&format!("import w{index} --bare {index}.tif"));
        assert_within(&desk.heights(&format!("w{index}")), &ground.map(|_| 1500.0), 0.01);
    }

    let mut peak = ground.map(|_| 20_000.0);
    peak[[9, 9]] = 65_535.0;
    let desk = desk_with(&peak);
    desk.gdal("-ot UInt16 -a_nodata 0 -a_scale 0.01 a.tif peak.tif");
    desk.ok("import w --bare peak.tif");
    assert_within(&desk.heights("w"), &peak.map(|value| value / 100.0), 0.01);
}

#[test]
fn other_formats_and_photometrics_give_the_same_ground() {
    let ground = hills(40, 30);
    let desk = desk_with(&ground);
    let kinds = [
        ("white.tif", "-ot UInt16 -co PHOTOMETRIC=MINISWHITE"),
        ("esri.bil", "-of EHdr -ot Int16"),
        ("esri_floats.bil", "-of EHdr"),
        ("envi.bil", "-of ENVI -co INTERLEAVE=BIL -b 1 -b 1"),
        ("points.xyz", "-of XYZ"),
        ("columns.xyz", "-of XYZ -co ADD_HEADER_LINE=YES -co COLUMN_SEPARATOR=,"),
    ];
    for (file, options) in kinds {
        desk.gdal(&format!("{options} a.tif {file}"));
        desk.ok(&format!("import {file}.w --bare {file}"));
        assert!(desk.heights(&format!("{file}.w")) == ground, "{file}");
        assert_eq!(desk.grid(&format!("{file}.w")).spacing, 10.0, "{file}");
    }

    let grey = image::GrayImage::from_fn(9, 7, |x, y| [(10 * x + y) as u8].into());
    grey.save(desk.path("grey.tga")).unwrap();
    desk.ok("import tga --bare grey.tga --range 0,255");
    assert_eq!(desk.heights("tga")[[8, 6]], 86.0);
}

#[test]
fn points_read_the_same_however_they_were_saved() {
    let desk = Desk::new();
    let clean = "x,y,z\n0,2,1.5\n2,2,2.5\n0,0,3.5\n2,0,4.5\n";
    let variants = [
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\n,,\r\n"),
        format!("\"{}", clean.replace(',', "\",\"").replace('\n', "\"\n\"")),
        clean.replace(',', ";").replace('.', ","),
    ];
    for (index, variant) in variants.iter().enumerate() {
        desk.write("a.xyz", variant);
        desk.ok(&format!("import w{index} --bare a.xyz"));
        assert_eq!(desk.heights(&format!("w{index}")).values(), [1.5, 2.5, 3.5, 4.5], "{variant}");
    }
    desk.write("a.xyz", clean.replace("x,y,z\n0,2,1.5", "0,2,high"));
    desk.refuses("import w a.xyz", &["a.xyz:1", "three numbers"]);
}

#[test]
fn an_srtm_tile_is_read_as_it_is_published() {
    let desk = Desk::new();
    desk.write("N46E007.hgt", bytes(&hills(1201, 1201), |height| (height as i16).to_be_bytes()));
    desk.tool("gzip", "-1 --keep N46E007.hgt");
    desk.gdal("-of SRTMHGT N46E007.hgt /vsizip/N46E007.SRTMGL3.hgt.zip/N46E007.hgt");
    desk.ok("import plain --bare N46E007.hgt --resample 400");
    for file in ["N46E007.hgt.gz", "N46E007.SRTMGL3.hgt.zip"] {
        desk.ok(&format!("import {file}.w --bare {file} --resample 400"));
        assert!(desk.heights(&format!("{file}.w")) == desk.heights("plain"), "{file}");
    }
}

#[test]
fn an_exr_channel_named_height_wins_over_a_normal() {
    use exr::prelude::*;

    let desk = Desk::new();
    let channels = SpecificChannels::build()
        .with_channel("N.Y")
        .with_channel("height")
        .with_pixel_fn(|_| (1.0_f32, 123.0_f32));
    Image::from_channels((8, 8), channels).write().to_file(desk.path("a.exr")).unwrap();
    desk.ok("import w --bare a.exr");
    assert_eq!(desk.heights_at("3,3"), "123.000");
}

/// The colour map of the world `w` in its middle, once `file` is its only one.
fn color_from(desk: &Desk, file: &str) -> [u8; 4] {
    desk.ok(&format!("new {file}.w --bare --flat 5 --size 64"));
    desk.ok(&format!("import-map {file}.w {file} --as color"));
    desk.ok(&format!("export {file}.w -o out.png --as color --force"));
    image::open(desk.path("out.png")).unwrap().into_rgba8().get_pixel(32, 32).0
}

#[test]
fn a_colour_map_may_be_lossy_have_a_palette_or_have_more_bands() {
    let desk = Desk::new();
    RgbImage::from_pixel(64, 64, Rgb([30, 60, 200])).save(desk.path("a.png")).unwrap();
    let palette = "<ColorInterp>Palette</ColorInterp><ColorTable><Entry c1='30' c2='60' c3='200' c4='255'/></ColorTable>";
    let band = format!("<VRTRasterBand dataType='Byte' band='1'>{palette}</VRTRasterBand>");
    desk.write(
        "palette.vrt",
        format!("<VRTDataset rasterXSize='64' rasterYSize='64'>{band}</VRTDataset>"),
    );
    let kinds = [
        "-co COMPRESS=JPEG a.png",
        "-co COMPRESS=JPEG -co PHOTOMETRIC=YCBCR -co TILED=YES a.png",
        "-co COMPRESS=WEBP a.png",
        "-co INTERLEAVE=BAND a.png",
        "-b 1 -b 2 -b 3 -b 1 -co PHOTOMETRIC=RGB -colorinterp_4 undefined a.png",
        "palette.vrt",
    ];
    for (index, kind) in kinds.iter().enumerate() {
        desk.gdal(&format!("{kind} {index}.tif"));
        let found = color_from(&desk, &format!("{index}.tif"));
        let is_near =
            found.iter().zip([30, 60, 200]).all(|(found, expected)| found.abs_diff(expected) < 6);
        assert!(is_near, "{kind}: {found:?}");
    }
}

#[test]
fn a_colour_maps_no_data_keeps_the_grounds_colour() {
    let desk = Desk::new();
    let is_middle = |x: u32, y: u32| (16..48).contains(&x) && (16..48).contains(&y);
    let map =
        RgbImage::from_fn(64, 64, |x, y| if is_middle(x, y) { Rgb([0; 3]) } else { Rgb([200; 3]) });
    map.save(desk.path("a.png")).unwrap();
    desk.gdal("-a_nodata 0 a.png a.tif");
    let with_gap = color_from(&desk, "a.tif");
    desk.ok("new w --bare --flat 5 --size 64");
    desk.ok("export w -o own.png --as color");
    assert_eq!(
        with_gap,
        image::open(desk.path("own.png")).unwrap().into_rgba8().get_pixel(32, 32).0
    );
}

#[test]
fn an_opaque_alpha_that_is_named_as_a_material_is_pointed_out() {
    let desk = Desk::new();
    RgbaImage::from_pixel(16, 16, Rgba([255, 0, 0, 255])).save(desk.path("splat.png")).unwrap();
    desk.ok("new w --bare --flat 5 --size 64");
    let log = desk.stderr("import-map w splat.png --as rock,gravel,soil,snow");
    assert!(log.contains("alpha") && log.contains("snow"), "{log}");
}
