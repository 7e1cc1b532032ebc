//! Import and bake, against GDAL's cloud-optimised GeoTIFF.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};

use crate::island::{self, Setting};
use crate::process::execute;
use crate::table::compare;
use crate::timing::{greatest, median};

/// Writes tiles and overviews, to the same precision as Wold's heights and on as many threads.
const GDAL: &str = "gdal_translate -q -of COG -co COMPRESS=LERC_ZSTD -co MAX_Z_ERROR=0.0078 \
    -co BLOCKSIZE=256 -co RESAMPLING=AVERAGE -co NUM_THREADS=2";
const ROUNDS: usize = 3;

/// Times importing and baking 8192² heights.
pub(crate) fn import(scratch: &Path, setting: Setting) -> Result<()> {
    setting.make(scratch, "source", "--bare --size 16384")?;
    let region = match setting {
        // The middle of a larger island, so that it is all land, with no easy sea bed.
        Setting::Own => "4096,4096,12287,12287",
        Setting::Island => "0,0,8191,8191",
    };
    execute(scratch, &format!("wold export source -o land.tif --region {region}"))?;

    let mut gdal_seconds = Vec::new();
    let mut heights_seconds = Vec::new();
    let mut full_seconds = Vec::new();
    let mut peaks = Vec::new();
    for round in 0..ROUNDS {
        execute(scratch, "sync")?;
        gdal_seconds.push(execute(scratch, &format!("{GDAL} land.tif cog{round}.tif"))?.seconds);
        execute(scratch, "sync")?;
        let import = execute(scratch, &format!("wold import w{round} land.tif --bare"))?;
        let bake = format!("wold bake w{round} --jobs 2");
        let heights_bake = execute(scratch, &format!("{bake} --heights-only -o heights{round}"))?;
        let full_bake = execute(scratch, &bake)?;
        heights_seconds.push(import.seconds + heights_bake.seconds);
        full_seconds.push(import.seconds + full_bake.seconds);
        peaks.extend([import, heights_bake, full_bake].map(|run| run.peak_mebibytes));
    }

    let [gdal, heights, full] = [gdal_seconds, heights_seconds, full_seconds].map(median);
    compare("Import and bake 8192², heights alone, against GDAL", "s", [heights, gdal], 1.0);
    compare("The same with normals, materials and colour", "s", [full, gdal], 2.0);
    compare("Their peak memory, against the limit", "MiB", [greatest(peaks), 512.0], 1.0);
    Ok(())
}

/// Compares the bytes that the finest heights take.
pub(crate) fn bytes(scratch: &Path, setting: Setting) -> Result<()> {
    if setting == Setting::Island {
        island::make(&scratch.join("island"))?;
        execute(scratch, "wold export island -o land.tif")?;
    } else {
        let samples = std::env::var_os("WOLD_SAMPLES")
            .context("`bytes` needs WOLD_SAMPLES to name the samples folder")?;
        let lidar = Path::new(&samples).join("elevation/greenriver_lidar_1m.tif");
        fs::copy(lidar, scratch.join("land.tif"))?;
    }
    execute(scratch, &format!("{GDAL} -co OVERVIEWS=NONE land.tif cog.tif"))?;
    execute(scratch, "wold import land land.tif --bare")?;
    let ours = execute(scratch, "wold info land --json")?.figure("/bytes/heights")?;
    let theirs = fs::metadata(scratch.join("cog.tif"))?.len() as f64;
    compare("Bytes of the finest heights, against GDAL", "kB", [ours / 1e3, theirs / 1e3], 0.65);
    Ok(())
}
