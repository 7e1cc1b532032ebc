//! The parsers of elevation files and their sidecars.

use std::fs;

use wold_core::{IoContext, Result};
use wold_elevation::{Canvas, Mosaic, ReadOptions};

use crate::text::to_inputs;

/// The grid beside which a sidecar is read.
const SMALL_GRID: &[u8] = b"ncols 2\nnrows 2\nxllcorner 7\nyllcorner 46\ncellsize 0.04\n1 2\n3 4\n";

pub(crate) fn asc_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        "ncols 3\nnrows 2\nxllcorner 500000\nyllcorner 4e6\ncellsize 2\nNODATA_value -9999\n1 2 3\n4 -9999 6.5\n",
        "\u{feff}NCOLS 2\r\nNROWS 2\r\nXLLCENTER 7.5\r\nYLLCENTER 46.25\r\nDX 0.001\r\nDY 0.002\r\n1\t2 3 nan\r\n",
    ])
}

pub(crate) fn hgt_seeds() -> Vec<Vec<u8>> {
    to_inputs(&["N46E007\n\x01\x02\x01\x03", "s12w077.SRTMGL3\n\0\x10"])
}

pub(crate) fn xyz_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        "5 25 1\n15 25 2\n5 15 3\n15 15 4.5\n",
        "X,Y,Z\r\n0,0,1\r\n0,2,2\r\n2,0,3\r\n2,2,4\r\n",
    ])
}

pub(crate) fn hdr_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        "BYTEORDER I\nLAYOUT BIL\nNROWS 4\nNCOLS 8\nNBITS 16\nPIXELTYPE SIGNEDINT\nULXMAP 5e5\nULYMAP 4e6\nXDIM 10\nYDIM 10\nNODATA -1\n",
        "ENVI\nsamples = 4\nlines = 4\nbands = 1\ndata type = 4\ninterleave = bsq\nbyte order = 0\nmap info = {UTM, 1, 1, 500000, 4000000, 10, 10, 11, North, WGS-84}\n",
    ])
}

pub(crate) fn prj_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        r#"GEOGCS["GCS_WGS_1984",DATUM["D_WGS_1984",SPHEROID["WGS_1984",6378137.0,298.257223563]],PRIMEM["Greenwich",0.0],UNIT["Degree",0.0174532925199433]]"#,
        r#"PROJCS["a",GEOGCS["b",DATUM["c",SPHEROID["d",6378137,298.257]],PRIMEM["e",0],UNIT["Degree",0.01745329]],PROJECTION["Transverse_Mercator"],PARAMETER["Central_Meridian",9],PARAMETER["Scale_Factor",0.9996],UNIT["Foot",0.3048]]"#,
        "Projection UTM\nZone 11\nDatum NAD83\nZunits FEET\nUnits METERS\n",
    ])
}

pub(crate) fn aux_seeds() -> Vec<Vec<u8>> {
    to_inputs(&[
        r#"<PAMDataset><SRS>EPSG:32611</SRS><GeoTransform>5e5, 10, 1, 4e6, 1, -10</GeoTransform><PAMRasterBand band="1"><NoDataValue>3</NoDataValue><UnitType>ft</UnitType><Offset>1</Offset><Scale>0.5</Scale></PAMRasterBand></PAMDataset>"#,
    ])
}

/// Small GeoTIFFs that GDAL has written, in several layouts and systems.
pub(crate) fn tiff_seeds() -> Vec<Vec<u8>> {
    let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds/tiff");
    crate::files::read_tree(&folder).into_iter().map(|(_, bytes)| bytes).collect()
}

/// Imports an elevation file of `length` bytes that starts with `bytes`.
///
/// Of a large grid, only the extent is worked out, since resampling it would slow the fuzzer down.
fn import(name: &str, bytes: &[u8], length: u64) -> Result<()> {
    import_with_sidecar(name, bytes, length, None)
}

/// Imports a file as [`import`] does, beside a sidecar with the given name and contents.
fn import_with_sidecar(
    name: &str,
    bytes: &[u8],
    length: u64,
    sidecar: Option<(&str, &[u8])>,
) -> Result<()> {
    const MAX_PAINTED_SAMPLES: usize = 1 << 14;

    let folder = tempfile::tempdir().expect("there is a scratch folder");
    if let Some((name, contents)) = sidecar {
        fs::write(folder.path().join(name), contents).in_file(name)?;
    }
    let file = folder.path().join(name);
    fs::write(&file, bytes).in_file(&file)?;
    let opened = fs::File::options().write(true).open(&file).in_file(&file)?;
    opened.set_len(length).in_file(&file)?;
    drop(opened);

    let mosaic = Mosaic::open(&[file], &ReadOptions::default())?;
    let frame = mosaic.place(None)?;
    if frame.grid.samples.area() <= MAX_PAINTED_SAMPLES {
        let canvas = Canvas::new(frame.grid.samples, folder.path())?;
        mosaic.paint(&frame, &canvas, &|_, _, _| {})?;
        canvas.fill_holes()?;
    }
    Ok(())
}

/// Imports an input as an Esri ASCII grid.
pub(crate) fn read_asc(input: &[u8]) -> Result<()> {
    import("fuzzed.asc", input, input.len() as u64)
}

/// Imports an SRTM tile. An input is the file's name, which says where it lies, a newline, and its first samples.
pub(crate) fn read_hgt(input: &[u8]) -> Result<()> {
    /// The length of a three-arc-second tile: 1201² samples of two bytes.
    const TILE_BYTES: u64 = 2 * 1201 * 1201;
    /// The length of the smallest square: 2² samples.
    const MIN_SQUARE_BYTES: usize = 8;

    let end = input.iter().position(|&byte| byte == b'\n').unwrap_or(input.len());
    let name = String::from_utf8_lossy(&input[..end]).replace(['/', '\\', ':'], "") + ".hgt";
    let samples = input.get(end + 1..).unwrap_or_default();
    // Too few samples for a square are padded to a whole tile.
    let length = if samples.len() < MIN_SQUARE_BYTES { TILE_BYTES } else { samples.len() as u64 };
    import(&name, samples, length)
}

/// Imports an input as a GeoTIFF.
pub(crate) fn read_tiff(input: &[u8]) -> Result<()> {
    import("fuzzed.tif", input, input.len() as u64)
}

/// Imports an input as a list of points.
pub(crate) fn read_xyz(input: &[u8]) -> Result<()> {
    import("fuzzed.xyz", input, input.len() as u64)
}

/// Imports 64 bytes of samples, with an input as their Esri or ENVI header.
pub(crate) fn read_hdr(input: &[u8]) -> Result<()> {
    import_with_sidecar("fuzzed.bil", &[], 64, Some(("fuzzed.hdr", input)))
}

/// Imports a small grid, with an input as its coordinate system.
pub(crate) fn read_prj(input: &[u8]) -> Result<()> {
    import_with_sidecar("a.asc", SMALL_GRID, SMALL_GRID.len() as u64, Some(("a.prj", input)))
}

/// Imports a small grid, with an input as GDAL's metadata for it.
pub(crate) fn read_aux(input: &[u8]) -> Result<()> {
    import_with_sidecar(
        "a.asc",
        SMALL_GRID,
        SMALL_GRID.len() as u64,
        Some(("a.asc.aux.xml", input)),
    )
}
