//! Real files from other people. These run when `WOLD_SAMPLES` names their folder.

use std::path::Path;

use wold_core::Raster;

use crate::support::Desk;

enum Expect {
    /// GDAL's values, times a scale, plus an offset; and the spacing.
    Exact(&'static str, [f64; 2], f64),
    /// The size in metres, and the lowest and highest ground.
    Roughly([f64; 2], [f64; 2]),
}

const SAMPLES: [(&str, &str, Expect); 8] = [
    ("bigtujunga_utm.tif", "", Expect::Exact("", [1.0, 0.0], 30.0)),
    ("greenriver_lidar_1m.tif", "", Expect::Exact("", [1.0, 0.0], 1.0)),
    ("fuji_1025.r16", "--spacing 30 --range 0,6553.5", Expect::Exact(R16_HEADER, [0.1, 0.0], 30.0)),
    ("fuji_srtm.tif", "", Expect::Roughly([43_200.0, 43_900.0], [-12.0, 3759.0])),
    ("N44W072.hgt", "", Expect::Roughly([79_530.0, 111_120.0], [115.0, 1908.0])),
    ("front_range_srtmgl3.asc", "", Expect::Roughly([16_970.0, 13_230.0], [1943.0, 3286.0])),
    (
        "grand_canyon_terrarium_11_385_803.png",
        "",
        Expect::Roughly([15_760.0; 2], [715.17, 2488.95]),
    ),
    (
        "moon_shackleton_200m.exr",
        "--spacing 200 --range -10000,10000",
        Expect::Roughly([51_000.0; 2], [-3550.32, 1873.44]),
    ),
];

const R16_HEADER: &str =
    "ENVI\nsamples = 1025\nlines = 1025\nbands = 1\ndata type = 12\nbyte order = 0\n";

#[test]
fn every_sample_imports_bakes_and_is_right() {
    let Some(folder) = std::env::var_os("WOLD_SAMPLES") else {
        return eprintln!("WOLD_SAMPLES is not set");
    };
    let folder = Path::new(&folder).join("elevation");
    for file in std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name()) {
        assert!(SAMPLES.iter().any(|sample| file == sample.0), "{file:?} has no test");
    }
    for (file, flags, expect) in SAMPLES {
        let desk = Desk::new();
        std::fs::copy(folder.join(file), desk.path(file)).unwrap();
        desk.ok(&format!("import w --bare {file} {flags}"));
        let (info, heights) = (desk.json("info w --json"), desk.heights("w"));
        desk.ok("check w");
        match expect {
            Expect::Exact(header, [scale, offset], spacing) => {
                assert_eq!(info["spacing_m"], spacing, "{file}");
                desk.write(&format!("{file}.hdr"), header);
                desk.gdal(&format!("-of ENVI -ot Float32 {file} truth.bin"));
                let truth = desk
                    .read("truth.bin")
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&bytes| f32::from_ne_bytes(bytes))
                    .collect();
                let truth = Raster::new(heights.rect(), truth);
                for at in truth
                    .rect()
                    .points()
                    .filter(|&at| truth[at] < 1e30 && (truth[at] != 32_767.0 || scale != 1.0))
                {
                    let miss = f64::from(heights[at]) - (f64::from(truth[at]) * scale + offset);
                    assert!(miss.abs() <= 1.0 / 128.0, "{file} is {miss} m off at {at:?}");
                }
            }
            Expect::Roughly(size, range) => {
                let is_resampled =
                    !matches!(Path::new(file).extension().unwrap().to_str(), Some("png" | "exr"));
                let slack = if is_resampled { 0.005 * (range[1] - range[0]) } else { 0.03 };
                for end in 0..2 {
                    assert!(
                        (info["size_m"][end].as_f64().unwrap() / size[end] - 1.0).abs() < 0.01,
                        "{file}: {info}"
                    );
                    assert!(
                        (info["height_range_m"][end].as_f64().unwrap() - range[end]).abs() < slack,
                        "{file}: {info}"
                    );
                }
            }
        }
        desk.ok("export w -o again.tif");
        desk.ok("import again --bare again.tif");
        assert!(desk.heights("again") == heights, "{file}");
    }
}
