//! Seeded rasters that GDAL has written, read by GDAL and by Wold.

use rayon::prelude::*;
use wold_core::noise;

use crate::support::{Desk, asc, assert_within, hills, samples_folder};

/// Half the step in which a world keeps heights, and the rounding of a 32-bit float of a few kilometres.
const MAX_ERROR: f32 = 1.0 / 128.0 + 2.5e-4;

/// Makes each choice of one case from its number.
struct Dice {
    case: i32,
    throws: i32,
}

impl Dice {
    fn below(&mut self, limit: usize) -> usize {
        self.throws += 1;
        (noise::unit(21, self.case, self.throws) * limit as f32) as usize % limit
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }
}

/// A coordinate system, with a place in it and the true metres in one of its units there.
type System = (&'static str, [f64; 2], f64);

const SYSTEMS: [System; 7] = [
    ("EPSG:32611", [500_000.0, 4e6], 1.0),
    ("EPSG:27700", [400_000.0, 300_000.0], 1.0),
    ("EPSG:2056", [2.6e6, 1.2e6], 1.0),
    ("EPSG:2229", [6.5e6, 1.9e6], 0.3048),
    // At 60° north, Web Mercator doubles every length.
    ("EPSG:3857", [1e6, 8_399_738.0], 0.5),
    // At the pole, this polar stereographic projection has a scale of 0.9728.
    ("EPSG:3031", [1000.0, 1000.0], 1.028),
    ("EPSG:28355", [500_000.0, 6e6], 1.0),
];

/// A vertical system to add to a horizontal one, and the metres upwards in one of its units.
const VERTICAL_SYSTEMS: [(&str, f32); 4] =
    [("+5703", 1.0), ("+8228", 0.3048), ("+6360", 1200.0 / 3937.0), ("+5715", -1.0)];

fn compare_with_gdal(case: i32) {
    let mut dice = Dice { case, throws: 0 };
    let size = [5 + dice.below(90), 5 + dice.below(90)];
    let (system, corner, metres_per_unit) = dice.pick(&SYSTEMS);
    let (vertical, metres_up) = dice.pick(&VERTICAL_SYSTEMS);
    let cell = dice.pick(&[0.5, 2.0, 30.0]);
    let sample_type = dice.pick(&[
        "-ot Byte -scale 0 1000 0 250",
        "-ot Int16 -scale 500 501 0 7",
        "-ot UInt16",
        "-ot UInt16 -co NBITS=10",
        "-ot Int32",
        "-ot UInt32",
        "-ot Float32 -scale 0 3 0 1",
        "-ot Float64 -scale 0 7 0 1",
    ]);
    let has_odd_bits = sample_type.contains("NBITS");
    let compression = match dice.pick(&["NONE", "LZW", "DEFLATE", "ZSTD", "PACKBITS", "LERC"]) {
        "LERC" if has_odd_bits => "NONE",
        chosen => chosen,
    };
    let takes_predictor = matches!(compression, "LZW" | "DEFLATE" | "ZSTD") && !has_odd_bits;
    let predictors: &[u8] = match sample_type {
        _ if !takes_predictor => &[1],
        _ if sample_type.contains("Float32") => &[1, 2, 3],
        _ if sample_type.contains("Float64") => &[1, 3],
        _ => &[1, 2],
    };
    let predictor = dice.pick(predictors);
    // libtiff itself cannot read back big-endian files with LERC or the floating-point predictor.
    let is_big_endian = dice.pick(&[false, true]) && compression != "LERC" && predictor != 3;
    let options = [
        sample_type,
        dice.pick(&["", "-co BLOCKYSIZE=7", "-co TILED=YES -co BLOCKXSIZE=16 -co BLOCKYSIZE=48"]),
        dice.pick(&[
            "",
            "-b 1 -b 1 -b 1 -co PHOTOMETRIC=MINISBLACK",
            "-b 1 -b 1 -co INTERLEAVE=BAND",
        ]),
        dice.pick(&["", "-co BIGTIFF=YES"]),
        dice.pick(&["", "-a_scale 0.25 -a_offset -30"]),
        if is_big_endian { "-co ENDIANNESS=BIG" } else { "" },
    ]
    .join(" ");
    let options = format!(
        "-a_srs {system}{vertical} {options} -co COMPRESS={compression} -co PREDICTOR={predictor}"
    );
    println!("{case}: {size:?} {options}");

    let desk = Desk::new();
    desk.write("a.asc", asc(&hills(size[0], size[1]), corner, cell));
    desk.gdal(&format!("{options} a.asc a.tif"));
    desk.ok("import w --bare a.tif");
    let expected = desk.read_with_gdal("a.tif", size).map(|value| value * metres_up);
    assert_within(&desk.heights("w"), &expected, MAX_ERROR);
    let ratio = desk.grid("w").spacing / (cell * metres_per_unit);
    assert!((ratio - 1.0).abs() < 0.01, "{options}: cells are {ratio} times their size");
}

#[test]
fn heights_and_cells_match_gdals_over_types_layouts_compressions_units_and_systems() {
    (0..80).into_par_iter().for_each(compare_with_gdal);
}

#[test]
#[ignore = "needs the sample files in WOLD_SAMPLES"]
fn two_hundred_crops_of_sample_files_import_as_tiled_lzw() {
    let import_crop = |case: i32| {
        let mut dice = Dice { case, throws: 0 };
        let name = dice.pick(&["bigtujunga_utm.tif", "greenriver_lidar_1m.tif", "fuji_srtm.tif"]);
        let sample = samples_folder().join("elevation").join(name);
        let [x, y] = [dice.below(150), dice.below(150)];
        let [width, height] = [20 + dice.below(280), 20 + dice.below(280)];
        let tile = dice.pick(&[16, 64, 128, 256]);
        let predictor = dice.pick(&[1, 2]);

        let desk = Desk::new();
        desk.write("whole.tif", std::fs::read(sample).unwrap());
        let window = format!("-srcwin {x} {y} {width} {height} whole.tif");
        desk.gdal(&format!(
            "-co TILED=YES -co BLOCKXSIZE={tile} -co BLOCKYSIZE={tile} -co COMPRESS=LZW \
             -co PREDICTOR={predictor} {window} lzw.tif"
        ));
        desk.gdal(&format!("{window} plain.tif"));
        desk.ok("import lzw --bare lzw.tif");
        desk.ok("import plain --bare plain.tif");
        assert!(desk.heights("lzw") == desk.heights("plain"), "{case}: {name} {window}");
    };
    (0..200).into_par_iter().for_each(import_crop);
}
