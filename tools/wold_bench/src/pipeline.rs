//! Import and bake, against GDAL's cloud-optimised GeoTIFF.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::island::{self, Setting};
use crate::run::{compare, median, run};

const GDAL: &str = "gdal_translate -q -of COG -co COMPRESS=LERC_ZSTD -co MAX_Z_ERROR=0.0078 \
    -co BLOCKSIZE=256 -co RESAMPLING=AVERAGE -co NUM_THREADS=2";
const ROUNDS: usize = 3;

pub(crate) fn import(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "source", "--bare --size 16384")?;
    let region = match setting {
        // The middle of a larger island, so that it is all land, with no easy sea bed.
        Setting::Own => "4096,4096,12287,12287",
        Setting::Island => "0,0,8191,8191",
    };
    run(scratch, &format!("wold export source -o land.tif --region {region}"))?;
    let (mut gdal, mut heights, mut everything, mut peak) =
        (Vec::new(), Vec::new(), Vec::new(), 0.0_f64);
    for round in 0..ROUNDS {
        run(scratch, "sync")?;
        gdal.push(run(scratch, &format!("{GDAL} land.tif cog{round}.tif"))?.seconds);
        run(scratch, "sync")?;
        let import = run(scratch, &format!("wold import w{round} land.tif --bare"))?;
        let bare =
            run(scratch, &format!("wold bake w{round} --jobs 2 --heights-only -o heights{round}"))?;
        let full = run(scratch, &format!("wold bake w{round} --jobs 2"))?;
        heights.push(import.seconds + bare.seconds);
        everything.push(import.seconds + full.seconds);
        peak = [import, bare, full].iter().fold(peak, |peak, run| peak.max(run.peak_mebibytes));
    }
    let gdal = median(gdal);
    compare(
        "Import and bake 8192², heights alone, against GDAL",
        "s",
        [median(heights), gdal],
        1.0,
    );
    compare("The same with normals, materials and colour", "s", [median(everything), gdal], 2.0);
    compare("Their peak memory, against the limit", "MiB", [peak, 512.0], 1.0);
    Ok(())
}

pub(crate) fn bytes(scratch: &Path, setting: Setting) -> Result<()> {
    if setting == Setting::Island {
        island::make(&scratch.join("island"))?;
        run(scratch, "wold export island -o land.tif")?;
    } else {
        let samples = std::env::var_os("WOLD_SAMPLES")
            .context("`bytes` needs WOLD_SAMPLES to name the samples folder")?;
        let lidar = Path::new(&samples).join("elevation/greenriver_lidar_1m.tif");
        fs::copy(lidar, scratch.join("land.tif"))?;
    }
    run(scratch, &format!("{GDAL} -co OVERVIEWS=NONE land.tif cog.tif"))?;
    run(scratch, "wold import land land.tif --bare")?;
    let ours = run(scratch, "wold info land --json")?.figure("/bytes/heights")?;
    let theirs = fs::metadata(scratch.join("cog.tif"))?.len() as f64;
    compare("Bytes of the finest heights, against GDAL", "kB", [ours / 1e3, theirs / 1e3], 0.65);
    Ok(())
}
