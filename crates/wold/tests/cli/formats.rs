//! Each format and its variants, in and out.

use wold_core::{Raster, Rect};

use crate::support::{Desk, asc, assert_within, bytes, hills};

#[test]
fn every_kind_of_geotiff_reads_the_same() {
    let desk = Desk::new();
    let ground = hills(301, 277);
    desk.write("a.asc", asc(&ground, [500_000.0, 4e6], 2.0));
    let kinds = [
        "-ot Int16",
        "-ot UInt16 -co COMPRESS=LZW -co PREDICTOR=2",
        "-ot Int32 -co COMPRESS=PACKBITS",
        "-ot UInt32 -co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=32",
        "-ot Float32 -co COMPRESS=DEFLATE -co PREDICTOR=3 -co TILED=YES",
        "-ot Float32 -co COMPRESS=ZSTD -co PREDICTOR=2 -co BIGTIFF=YES",
        "-ot Float32 -co COMPRESS=LZW -co BLOCKYSIZE=277",
        "-ot Float32 -co ENDIANNESS=BIG -co BLOCKYSIZE=277",
        "-ot Float32 -co ENDIANNESS=BIG -co COMPRESS=DEFLATE -co TILED=YES",
        "-ot Float32 -co NBITS=16",
        "-ot Float64 -co COMPRESS=LZW -co PREDICTOR=3",
        "-ot Float32 -of COG -co BLOCKSIZE=128",
        "-ot Int16 -b 1 -b 1 -scale_2 0 1 0 0 -co COMPRESS=LZW",
        "-ot Int16 -b 1 -b 1 -scale_2 0 1 0 0 -co INTERLEAVE=BAND -co TILED=YES",
        "-ot Int16 -scale 100 101 0 4 -a_scale 0.25 -a_offset 100",
        "-ot Int16 -mo AREA_OR_POINT=Point",
        "-ot Int16 -co PROFILE=BASELINE -co TFW=YES",
        "-ot Float32 -co COMPRESS=LERC",
        "-ot Int16 -co COMPRESS=LERC_ZSTD -co TILED=YES",
        "-ot UInt16 -co NBITS=11",
        "-ot UInt16 -co NBITS=13 -co COMPRESS=LZW -co TILED=YES",
    ];
    for (index, kind) in kinds.iter().enumerate() {
        desk.gdal(&format!("-a_srs EPSG:32611 {kind} a.asc {index}.tif"));
        desk.ok(&format!("import w{index} --bare {index}.tif"));
        assert!(desk.heights(&format!("w{index}")) == ground, "{kind}");
        assert!(
            desk.text(&format!("w{index}/world.toml")).contains("first = [500001.0, 4000553.0]"),
            "{kind}"
        );
        assert_eq!(desk.grid(&format!("w{index}")).spacing, 2.0, "{kind}");
    }
}

#[test]
fn feet_become_metres() {
    let desk = Desk::new();
    let ground = hills(30, 20);
    // Each place lies near the middle of its map, which does not distort lengths there.
    let corner = |system: &str| if system.contains("32611") { [5e5, 4e6] } else { [6.5e6, 1.9e6] };
    let cases = [
        ("EPSG:2229", 3.048, 0.3048),
        ("EPSG:2229+6360", 3.048, 0.3048),
        ("EPSG:2229+5703", 3.048, 1.0),
        ("EPSG:32611+8228", 10.0, 0.3048),
    ];
    for (index, (system, spacing, unit)) in cases.into_iter().enumerate() {
        desk.write("a.asc", asc(&ground, corner(system), 10.0));
        desk.gdal(&format!("-a_srs {system} a.asc {index}.tif"));
        desk.ok(&format!("import w{index} --bare {index}.tif"));
        assert!((desk.grid(&format!("w{index}")).spacing - spacing).abs() < 1e-4, "{system}");
        assert_within(
            &desk.heights(&format!("w{index}")),
            &ground.map(|height| height * unit),
            0.01,
        );
    }
}

#[test]
fn colour_encodings_are_told_apart() {
    let desk = Desk::new();
    let ground = hills(33, 21).map(|height| height - 300.5);
    let encodings = [("terrain-rgb", 10.0, 10_000.0), ("terrarium", 256.0, 32_768.0)];
    for (name, scale, offset) in encodings {
        let texels = bytes(&ground, |height| {
            let [_, rgb @ ..] = (((height + offset) * scale) as u32).to_be_bytes();
            rgb
        });
        image::RgbImage::from_raw(33, 21, texels).unwrap().save(desk.path("a.png")).unwrap();
        desk.ok(&format!("import told-{name} --bare a.png --encoding {name}"));
        desk.ok(&format!("import guessed-{name} --bare a.png"));
        assert_eq!(desk.heights(&format!("told-{name}")), ground);
        assert_eq!(desk.heights(&format!("guessed-{name}")), ground);
    }
    image::RgbImage::from_fn(9, 9, |x, y| [30 * x as u8, 200, y as u8].into())
        .save(desk.path("photo.png"))
        .unwrap();
    desk.refuses("import photo photo.png", &["photo.png", "--encoding"]);
}

#[test]
fn an_exr_gives_its_red_channel() {
    let desk = Desk::new();
    let ground = hills(70, 90);
    let texel =
        |x: usize, y: usize| (ground[[x as i32, y as i32]] / 1024.0, 0.0_f32, 0.0_f32, 1.0_f32);
    exr::prelude::write_rgba_file(desk.path("a.exr"), 70, 90, texel).unwrap();
    assert!(desk.stderr("import unscaled --bare a.exr").contains("--range"));
    desk.ok("import w --bare a.exr --range 0,1024");
    assert_eq!(desk.heights("w"), ground);
}

#[test]
fn an_asc_reads_the_same_however_it_was_saved() {
    let desk = Desk::new();
    let ground = hills(6, 4).map(|height| height + 0.5);
    let clean = asc(&ground, [0.0; 2], 2.5);
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let variants: [Vec<u8>; 8] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").into(),
        utf16(&format!("\u{feff}{clean}")),
        clean.replace(' ', " \t  ").replace('\n', " \n\n  ").into(),
        clean.replace(' ', "\n").to_uppercase().trim_end().into(),
        clean.replace('.', ",").into(),
        clean.replace("cellsize 2.5", "dx 2.5\ndy 25e-1").into(),
    ];
    for (index, variant) in variants.iter().enumerate() {
        desk.write("a.ASC", variant);
        desk.ok(&format!("import w{index} --bare a.ASC"));
        assert_eq!(desk.heights(&format!("w{index}")), ground.clone(), "{index}");
        assert_eq!(desk.grid(&format!("w{index}")).spacing, 2.5, "{index}");
    }
    desk.write("a.asc", clean.replace("cellsize", "cellsise"));
    desk.refuses("import w a.asc", &["a.asc:5", "did you mean `cellsize`"]);
}

#[test]
fn what_is_exported_imports_again() {
    let desk = Desk::new();
    desk.ok("new w --bare --size 900 --spacing 3");
    let ground = desk.heights("w");
    assert_eq!(desk.stdout("export w -o a.tif"), "a.tif\n");
    desk.ok("import tif --bare a.tif");
    assert_eq!(desk.heights("tif"), ground.clone());
    assert_eq!(desk.grid("tif"), desk.grid("w"));
    desk.gdal("-of ENVI a.tif by_gdal.bin");
    assert!(desk.read("by_gdal.bin") == bytes(&ground, f32::to_ne_bytes));

    let low = ground.values().iter().copied().fold(f32::MAX, f32::min);
    let high = ground.values().iter().copied().fold(f32::MIN, f32::max);
    let half_a_unit = (high - low) / 65_535.0 / 2.0;
    for file in ["a.png", "a.r16"] {
        let log = desk.stderr(&format!("export w -o {file}"));
        // A RAW file cannot state its scale, so the export says which flags to give.
        let (_, suggested) = log.split_once(": ").unwrap_or_default();
        let flags = if file == "a.r16" { suggested } else { "" };
        desk.ok(&format!("import {file}.world --bare {file} {flags}"));
        assert_within(&desk.heights(&format!("{file}.world")), &ground, half_a_unit);
        assert_eq!(desk.grid(&format!("{file}.world")).spacing, 3.0);
    }

    desk.ok("bake w --heights-only -o baked");
    desk.ok("export baked -o part.tif --region 900,800,299,700");
    desk.ok("import part --bare part.tif");
    let part: Raster<f32> = ground.reframed(Rect { first: [100, 234], last: [300, 266] });
    assert_eq!(desk.heights("part"), part.shifted([-100, -234]));
    desk.refuses("export w -o a.jpg", &["a.jpg", ".tif"]);
    desk.refuses("export w -o b.tif --region -9,-9,-5,-5", &["region"]);
}
