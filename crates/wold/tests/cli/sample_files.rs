//! Real elevation files from other people, in the folder that `WOLD_SAMPLES` names.

use serde_json::Value;
use wold_core::Raster;

use crate::support::{Desk, samples_folder};

struct Sample {
    file: &'static str,
    /// The flags that `wold import` needs.
    flags: &'static str,
    expected: Expected,
}

/// What a sample's world must be like.
enum Expected {
    /// Each height is the value that GDAL reads, times `scale`.
    Exact { gdal_header: &'static str, scale: f64, spacing: f64 },
    /// The world has about this size, and about this lowest and highest ground, in metres.
    Roughly { size: [f64; 2], range: [f64; 2] },
}

/// Tells GDAL how to read the RAW sample.
const R16_HEADER: &str =
    "ENVI\nsamples = 1025\nlines = 1025\nbands = 1\ndata type = 12\nbyte order = 0\n";

const SAMPLES: [Sample; 8] = [
    Sample {
        file: "bigtujunga_utm.tif",
        flags: "",
        expected: Expected::Exact { gdal_header: "", scale: 1.0, spacing: 30.0 },
    },
    Sample {
        file: "greenriver_lidar_1m.tif",
        flags: "",
        expected: Expected::Exact { gdal_header: "", scale: 1.0, spacing: 1.0 },
    },
    Sample {
        file: "fuji_1025.r16",
        flags: "--spacing 30 --range 0,6553.5",
        expected: Expected::Exact { gdal_header: R16_HEADER, scale: 0.1, spacing: 30.0 },
    },
    Sample {
        file: "fuji_srtm.tif",
        flags: "",
        expected: Expected::Roughly { size: [43_200.0, 43_900.0], range: [-12.0, 3759.0] },
    },
    Sample {
        file: "N44W072.hgt",
        flags: "",
        expected: Expected::Roughly { size: [79_530.0, 111_120.0], range: [115.0, 1908.0] },
    },
    Sample {
        file: "front_range_srtmgl3.asc",
        flags: "",
        expected: Expected::Roughly { size: [16_970.0, 13_230.0], range: [1943.0, 3286.0] },
    },
    Sample {
        file: "grand_canyon_terrarium_11_385_803.png",
        flags: "",
        expected: Expected::Roughly { size: [15_760.0; 2], range: [715.17, 2488.95] },
    },
    Sample {
        file: "moon_shackleton_200m.exr",
        flags: "--spacing 200 --range -10000,10000",
        expected: Expected::Roughly { size: [51_000.0; 2], range: [-3550.32, 1873.44] },
    },
];

/// Checks each height of the world `w` against what GDAL reads from `file`, times `scale`.
fn assert_same_as_gdal(desk: &Desk, file: &str, scale: f64) {
    let heights = desk.heights("w");
    desk.gdal(&format!("-of ENVI -ot Float32 {file} truth.bin"));
    let bytes = desk.read("truth.bin");
    let (floats, _) = bytes.as_chunks();
    let truth =
        Raster::new(heights.rect(), floats.iter().copied().map(f32::from_ne_bytes).collect());
    for at in truth.rect().points() {
        let has_data = truth[at] < 1e30 && (truth[at] != 32_767.0 || scale != 1.0);
        if has_data {
            let error = f64::from(heights[at]) - f64::from(truth[at]) * scale;
            assert!(error.abs() <= 1.0 / 128.0, "{file} is {error} m off at {at:?}");
        }
    }
}

/// Checks the size and the range of heights that `wold info` gives.
fn assert_roughly(info: &Value, file: &str, size: [f64; 2], range: [f64; 2]) {
    let [low, high] = range;
    // Resampling from degrees to metres rounds off the peaks and pits.
    let is_resampled = !file.ends_with(".png") && !file.ends_with(".exr");
    let tolerance = if is_resampled { 0.005 * (high - low) } else { 0.03 };
    for index in 0..2 {
        let side = info["size_m"][index].as_f64().unwrap();
        assert!((side / size[index] - 1.0).abs() < 0.01, "{file}: {info}");
        let height = info["height_range_m"][index].as_f64().unwrap();
        assert!((height - range[index]).abs() < tolerance, "{file}: {info}");
    }
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn every_sample_imports_bakes_and_is_right() {
    let folder = samples_folder().join("elevation");
    for file in std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()) {
        assert!(SAMPLES.iter().any(|sample| file == sample.file), "{file:?} has no test");
    }
    for Sample { file, flags, expected } in SAMPLES {
        let desk = Desk::new();
        std::fs::copy(folder.join(file), desk.path(file)).unwrap();
        desk.ok(&format!("import w --bare {file} {flags}"));
        let info = desk.json("info w --json");
        desk.ok("check w");
        match expected {
            Expected::Exact { gdal_header, scale, spacing } => {
                assert_eq!(info["spacing_m"], spacing, "{file}");
                desk.write(&format!("{file}.hdr"), gdal_header);
                assert_same_as_gdal(&desk, file, scale);
            }
            Expected::Roughly { size, range } => assert_roughly(&info, file, size, range),
        }
        desk.ok("export w -o again.tif");
        desk.ok("import again --bare again.tif");
        assert!(desk.heights("again") == desk.heights("w"), "{file}");
    }
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn rasters_that_are_easily_misread_give_the_heights_and_cells_that_gdal_gives() {
    let desk = Desk::new();
    desk.copy(samples_folder().join("../cases/elevation"), ".");
    let edges = "edges_x0_y0.r16 edges_x0_y1.r16 edges_x1_y0.r16 edges_x1_y1.r16 --range 0,1310.7";
    // The files, their highest ground, and the metres from their west end to their east end.
    let cases = [
        ("scale_with_vertical_system.tif", 223.4, 320.0),
        ("scale_in_aux_xml.tif", 223.4, 320.0),
        ("vertical_feet.tif", 304.8, 320.0),
        ("feet.asc", 304.8, 32.0 * 3.048),
        ("depths.tif", -1000.0, 320.0),
        ("centimetres.tif", 10.0, 320.0),
        ("feet_by_code_alone.tif --height-unit 1", 5.0, 32.0 * 3.048),
        ("mercator_from_arcgis.tif", 5.0, 320.0),
        ("kilometres.tif", 5.0, 32.0 * 30.0),
        ("moon_degrees.tif", 5.0, 32.0 * 30.3),
        ("mask_band.tif", 1500.0, 320.0),
        ("min_is_white.tif", 1500.0, 320.0),
        ("summit_at_65535.tif", 655.35, 320.0),
        ("zone_11.asc zone_12.asc", 900.0, 1280.0),
        (edges, 691.6, 256.0),
        ("island_1_0_0.png --range 0,255", 194.0, 511.0),
        ("tiled_lzw.tif", 1992.0, 545.0 * 30.0),
        ("lerc.tif", 1500.0, 320.0),
        ("rotated.tif", 1500.0, 450.0),
    ];
    for (index, (files, highest, width)) in cases.into_iter().enumerate() {
        let world = format!("w{index}");
        desk.ok(&format!("import {world} --bare {files}"));
        let found = desk.heights(&world).values().iter().copied().fold(f32::MIN, f32::max);
        assert!((found - highest).abs() < 0.01, "{files}: {found} m");
        let grid = desk.grid(&world);
        let found = (grid.samples.width() - 1) as f64 * grid.spacing;
        assert!((found / width - 1.0).abs() < 0.003, "{files}: {found} m wide");
    }
}
