//! Reads map files into features.

mod geojson;
mod osm;
mod osm_pbf;
mod osm_xml;

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use wold_core::{Error, ErrorKind, IoContext, Result};
use wold_geography::LonLatConverter;

use crate::feature::Feature;
use crate::report::Remarks;
use crate::rules::Rules;

/// The kinds of file that an import takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    OsmPbf,
    OsmXml,
    GeoJson,
    /// An image of classes, such as a land-cover map.
    Raster,
}

impl FileKind {
    /// The kind that a file's name says.
    pub(crate) fn of(file: &Path) -> Result<Self> {
        let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let extension =
            name.strip_suffix(".gz").unwrap_or(&name).rsplit('.').next().unwrap_or_default();
        let refuse = |help: &str| {
            Err(Error::new(file, "this is not a format that Wold reads features in", help))
        };
        match extension {
            "pbf" => Ok(Self::OsmPbf),
            "osm" | "xml" => Ok(Self::OsmXml),
            "geojson" | "json" => Ok(Self::GeoJson),
            "tif" | "tiff" | "asc" | "bil" | "png" => Ok(Self::Raster),
            "shp" | "gpkg" | "kml" | "gpx" => {
                refuse("convert it first: ogr2ogr -f GeoJSON out.geojson FILE")
            }
            "bz2" | "zip" => refuse("unpack it first"),
            _ => refuse("give a .osm.pbf, .osm, .osm.gz or .geojson file, or a land-cover GeoTIFF"),
        }
    }
}

/// What some files hold.
#[derive(Default)]
pub(crate) struct MapData {
    /// The features that some rule may match, in the order of their ids.
    pub(crate) features: Vec<Feature>,
    /// How many other features with tags there are.
    pub(crate) unmatched: usize,
    /// The lines of attribution that the files ask for.
    pub(crate) credits: BTreeSet<String>,
}

/// What reading any file needs.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a> {
    /// The name of the import.
    pub(crate) name: &'a str,
    pub(crate) rules: &'a Rules,
    /// It gives the world's metres.
    pub(crate) converter: &'a LonLatConverter,
}

/// Reads OpenStreetMap and GeoJSON files as one map.
pub(crate) fn read(files: &[PathBuf], reading: Reading, remarks: &mut Remarks) -> Result<MapData> {
    let mut data = MapData::default();
    let mut osm_files = Vec::new();
    for file in files {
        check_start(file)?;
        match FileKind::of(file)? {
            FileKind::GeoJson => geojson::read(file, reading, &mut data, remarks)?,
            kind => osm_files.push((file.as_path(), kind)),
        }
    }
    if !osm_files.is_empty() {
        osm::read(&osm_files, reading, &mut data, remarks)?;
    }

    data.features.sort_by(|a, b| a.id.cmp(&b.id));
    for same_id in data.features.chunk_by_mut(|a, b| a.id == b.id) {
        for (number, feature) in (2..).zip(&mut same_id[1..]) {
            remarks
                .add("some features have the id of an earlier one, and were numbered", &feature.id);
            feature.id = format!("{}~{number}", feature.id);
        }
    }
    Ok(data)
}

/// Refuses a file that is empty, or that is only a pointer to its content.
fn check_start(file: &Path) -> Result<()> {
    let mut start = Vec::new();
    File::open(file).and_then(|opened| opened.take(64).read_to_end(&mut start)).in_file(file)?;
    if start.is_empty() {
        return Err(damaged(file, "it is empty"));
    }
    wold_core::refuse_lfs_pointer(&start, file)
}

/// A file's text as UTF-8, unpacked if its name ends in `.gz`.
fn open_text(file: &Path) -> Result<BufReader<impl Read + use<>>> {
    let opened = File::open(file).in_file(file)?;
    let is_packed = file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("gz"));
    let bytes: Box<dyn Read> =
        if is_packed { Box::new(MultiGzDecoder::new(opened)) } else { Box::new(opened) };
    Ok(BufReader::new(
        DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes),
    ))
}

fn damaged(file: &Path, why: impl std::fmt::Display) -> Error {
    Error::new(file, format!("this map cannot be read: {why}"), "download or export it again")
        .with_kind(ErrorKind::Corrupt)
}
