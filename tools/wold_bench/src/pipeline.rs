//! Import and bake, against GDAL's cloud-optimised GeoTIFF.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::process::execute;
use crate::table::compare;
use crate::timing::{greatest, median};

/// Writes tiles and overviews, to the same precision as Wold's heights and on as many threads.
const GDAL: &str = "gdal_translate -q -of COG -co COMPRESS=LERC_ZSTD -co MAX_Z_ERROR=0.0078 \
    -co BLOCKSIZE=256 -co RESAMPLING=AVERAGE -co NUM_THREADS=2";
const ROUNDS: usize = 3;

/// Warps by cubic on two threads, to cells of 3 m.
const GDAL_WARP: &str = "gdalwarp -q -multi -wo NUM_THREADS=2 -r cubic -tr 3 3 -ot Float32";

/// Writes `land.tif`, with 8192² floats: Mount Fuji at 3 m in UTM zone 54.
fn write_input(scratch: &Path) -> Result<()> {
    fs::copy(sample_file("elevation/fuji_srtm.tif")?, scratch.join("fuji.tif"))?;
    let around_summit = "-t_srs EPSG:32654 -te 281212 3903112 305788 3927688";
    execute(scratch, &format!("{GDAL_WARP} {around_summit} fuji.tif land.tif"))?;
    Ok(())
}

/// The path of one of the sample files.
fn sample_file(name: &str) -> Result<PathBuf> {
    let samples = std::env::var_os("WOLD_SAMPLES")
        .context("this part needs WOLD_SAMPLES to name the samples folder")?;
    Ok(Path::new(&samples).join(name))
}

/// Times importing and baking 8192² heights.
pub(crate) fn import(scratch: &Path) -> Result<()> {
    write_input(scratch)?;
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
    compare("The same with normals, materials and colour", "s", [full, gdal], 1.0);
    compare("Their peak memory, against the limit", "MiB", [greatest(peaks), 512.0], 1.0);
    reproject(scratch)
}

/// Times importing `land.tif` into a world in the next UTM zone, against warping it to that zone.
fn reproject(scratch: &Path) -> Result<()> {
    let warp = format!("{GDAL_WARP} -t_srs EPSG:32653");
    execute(scratch, "gdal_translate -q -srcwin 4000 4000 64 64 land.tif summit.tif")?;
    execute(scratch, &format!("{warp} summit.tif first_ground.tif"))?;

    let mut gdal_seconds = Vec::new();
    let mut imports = Vec::new();
    for round in 0..ROUNDS {
        execute(scratch, "sync")?;
        gdal_seconds.push(execute(scratch, &format!("{warp} land.tif warped{round}.tif"))?.seconds);
        execute(scratch, &format!("wold import zone{round} first_ground.tif --bare --resample 3"))?;
        execute(scratch, "sync")?;
        imports.push(execute(scratch, &format!("wold import zone{round} land.tif"))?);
    }
    let seconds = median(imports.iter().map(|run| run.seconds).collect::<Vec<_>>());
    let peak = greatest(imports.iter().map(|run| run.peak_mebibytes).collect::<Vec<_>>());
    compare(
        "Import into another UTM zone, against gdalwarp",
        "s",
        [seconds, median(gdal_seconds)],
        1.0,
    );
    compare("Its peak memory, against the limit", "MiB", [peak, 512.0], 1.0);
    Ok(())
}

/// Compares the bytes that the finest heights take.
pub(crate) fn bytes(scratch: &Path) -> Result<()> {
    fs::copy(sample_file("elevation/greenriver_lidar_1m.tif")?, scratch.join("land.tif"))?;
    execute(scratch, &format!("{GDAL} -co OVERVIEWS=NONE land.tif cog.tif"))?;
    execute(scratch, "wold import land land.tif --bare")?;
    let ours = execute(scratch, "wold info land --json")?.figure("/bytes/heights")?;
    let theirs = fs::metadata(scratch.join("cog.tif"))?.len() as f64;
    compare("Bytes of the finest heights, against GDAL", "kB", [ours / 1e3, theirs / 1e3], 0.65);
    Ok(())
}
