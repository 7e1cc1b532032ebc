//! The tags that make a TIFF a GeoTIFF (OGC 19-008r4), and GDAL's own two.

use std::path::Path;

use tiff::tags::Tag;
use wold_core::{Error, Result};

use super::RasterFile;
use super::sidecar::{self, FOOT};
use super::tiff::TiffDecoder;
use crate::georeference::{CoordinateSystem, Lattice, Location};
use crate::units::ToMetres;

/// The ids of the GeoKeys that Wold reads or writes.
mod key {
    pub(super) const MODEL_TYPE: u16 = 1024;
    pub(super) const RASTER_TYPE: u16 = 1025;
    pub(super) const PROJECTED_SYSTEM: u16 = 3072;
    pub(super) const LINEAR_UNITS: u16 = 3076;
    pub(super) const VERTICAL_SYSTEM: u16 = 4096;
    pub(super) const VERTICAL_UNITS: u16 = 4099;
}

/// The values of those GeoKeys.
mod code {
    pub(super) const MODEL_PROJECTED: u16 = 1;
    pub(super) const MODEL_GEOGRAPHIC: u16 = 2;
    pub(super) const PIXEL_IS_AREA: u16 = 1;
    pub(super) const PIXEL_IS_POINT: u16 = 2;
    /// EPSG codes run from this one up to [`USER_DEFINED`].
    pub(super) const FIRST_EPSG: u16 = 1024;
    pub(super) const USER_DEFINED: u16 = 32767;
    pub(super) const METRE: u16 = 9001;
    pub(super) const FOOT: u16 = 9002;
    pub(super) const SURVEY_FOOT: u16 = 9003;
}

/// The TIFF tag in which GDAL keeps a band's scale, offset and unit, as XML.
const GDAL_METADATA: u16 = 42112;
/// Metres in a US survey foot.
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// The GeoKey directory of a raster in metres that is tied at a pixel's corner. It lies in the
/// projection `epsg_code`, or without one on a local grid.
pub(crate) fn geo_key_directory(epsg_code: Option<u16>) -> Vec<u16> {
    let model_type = if epsg_code.is_some() { code::MODEL_PROJECTED } else { code::USER_DEFINED };
    let mut keys = vec![(key::MODEL_TYPE, model_type), (key::RASTER_TYPE, code::PIXEL_IS_AREA)];
    if let Some(epsg_code) = epsg_code {
        keys.push((key::PROJECTED_SYSTEM, epsg_code));
    }
    keys.push((key::LINEAR_UNITS, code::METRE));

    // The header has the directory's version, the keys' major and minor revision, and their number.
    let mut directory = vec![1, 1, 0, keys.len() as u16];
    for (id, value) in keys {
        // A location of 0 and a count of 1 mean that the entry itself holds the value.
        directory.extend([id, 0, 1, value]);
    }
    directory
}

/// Fills in a file's location, no-data value and units from its tags.
pub(super) fn read_georeference(decoder: &mut TiffDecoder, file: &mut RasterFile) -> Result<()> {
    let tags = GeoTags::read(decoder);
    file.nodata = tags.gdal_nodata.trim().parse().ok();

    let is_tied_at_centre = tags.key(key::RASTER_TYPE) == Some(code::PIXEL_IS_POINT);
    file.location = match pixel_centres(decoder, &file.path, is_tied_at_centre)? {
        Some(lattice) => Some(Location { system: tags.system(lattice), lattice }),
        None => sidecar::world_file(&file.path, "tfw"),
    };

    let stated_unit = tags.vertical_unit();
    if stated_unit.is_none() && tags.horizontal_unit() != 1.0 {
        file.notes.push("its cells are in feet, so its heights were taken as feet too".into());
    }
    let unit = stated_unit.unwrap_or(tags.horizontal_unit());
    let to_metres = ToMetres {
        scale: tags.gdal_number("scale").unwrap_or(1.0) * unit,
        offset: tags.gdal_number("offset").unwrap_or(0.0) * unit,
    };
    if to_metres != ToMetres::IDENTITY {
        file.to_metres = Some(to_metres);
    }
    Ok(())
}

/// The tags that describe a GeoTIFF's systems and units. Each is empty if the file lacks it.
struct GeoTags {
    directory: Vec<u16>,
    gdal_nodata: String,
    gdal_metadata: String,
    /// The names of the coordinate systems, for people to read.
    citation: String,
}

impl GeoTags {
    fn read(decoder: &mut TiffDecoder) -> Self {
        let directory = decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
        let mut text = |tag: Tag| decoder.get_tag_ascii_string(tag).unwrap_or_default();
        Self {
            directory,
            gdal_nodata: text(Tag::GdalNodata),
            gdal_metadata: text(Tag::from_u16_exhaustive(GDAL_METADATA)),
            citation: text(Tag::GeoAsciiParamsTag),
        }
    }

    /// The value of a GeoKey, if the directory itself holds one.
    fn key(&self, wanted: u16) -> Option<u16> {
        let (header_and_entries, _) = self.directory.as_chunks::<4>();
        let mut entries = header_and_entries.iter().skip(1);
        entries
            .find_map(|&[id, location, _, value]| (id == wanted && location == 0).then_some(value))
    }

    /// The text of the first item in GDAL's metadata that has this `role`.
    fn gdal_item(&self, role: &str) -> Option<&str> {
        let after_tag = self.gdal_metadata.split(&format!("role=\"{role}\">")).nth(1)?;
        after_tag.split('<').next()
    }

    fn gdal_number(&self, role: &str) -> Option<f64> {
        self.gdal_item(role)?.parse().ok()
    }

    /// The coordinate system that `lattice` is in.
    fn system(&self, lattice: Lattice) -> CoordinateSystem {
        match self.key(key::MODEL_TYPE) {
            Some(code::MODEL_GEOGRAPHIC) => CoordinateSystem::Degrees,
            None if self.key(key::LINEAR_UNITS).is_none() => CoordinateSystem::guess(lattice),
            _ => {
                let is_epsg = |code: &u16| (code::FIRST_EPSG..code::USER_DEFINED).contains(code);
                let code = self.key(key::PROJECTED_SYSTEM).filter(is_epsg);
                CoordinateSystem::Projected { code, metres_per_unit: self.horizontal_unit() }
            }
        }
    }

    /// Metres in one unit of easting or northing.
    fn horizontal_unit(&self) -> f64 {
        if let Some(metres) = self.key(key::LINEAR_UNITS).and_then(unit_by_code) {
            return metres;
        }
        // GeoTIFF 1.1 leaves the unit out when the code implies it, but cites the system's name.
        let horizontal_name = self.citation.split(" + ").next().unwrap_or_default();
        if horizontal_name.contains("(ftUS)") {
            SURVEY_FOOT
        } else if horizontal_name.contains("(ft)") {
            FOOT
        } else {
            1.0
        }
    }

    /// Metres in one unit of height, if any tag says.
    fn vertical_unit(&self) -> Option<f64> {
        let by_key = self.key(key::VERTICAL_UNITS).and_then(unit_by_code);
        let by_gdal = self.gdal_item("unittype").and_then(unit_by_name);
        let system = self.key(key::VERTICAL_SYSTEM).filter(|&system| system != code::USER_DEFINED);
        by_key.or(by_gdal).or(system.map(unit_of_vertical_system))
    }
}

/// Where the centres of the pixels lie, if the file says. A rotated grid is refused.
fn pixel_centres(
    decoder: &mut TiffDecoder,
    path: &Path,
    is_tied_at_centre: bool,
) -> Result<Option<Lattice>> {
    let mut numbers = |tag: Tag| decoder.get_tag_f64_vec(tag).unwrap_or_default();
    let matrix = numbers(Tag::ModelTransformationTag);
    let scale = numbers(Tag::ModelPixelScaleTag);
    let tie_point = numbers(Tag::ModelTiepointTag);
    let tied = match (&matrix[..], &scale[..], &tie_point[..]) {
        (&[east, 0.0, _, x, 0.0, north, _, y, ..], _, _) => {
            Lattice { first: [x, -y], step: [east, -north] }
        }
        ([_, ..], _, _) => {
            return Err(Error::new(
                path,
                "its grid is rotated",
                "make it north-up with `gdalwarp`",
            ));
        }
        (_, &[east, south, ..], &[column, row, _, x, y, ..]) => {
            Lattice { first: [x - column * east, -y - row * south], step: [east, south] }
        }
        (_, &[east, south, ..], _) => Lattice { first: [0.0; 2], step: [east, south] },
        _ => return Ok(None),
    };
    let to_centre = if is_tied_at_centre { 0.0 } else { 0.5 };
    let first = [0, 1].map(|axis| tied.first[axis] + to_centre * tied.step[axis]);
    Ok(Some(Lattice { first, ..tied }))
}

/// Metres in the unit with this EPSG code.
fn unit_by_code(unit: u16) -> Option<f64> {
    match unit {
        code::METRE => Some(1.0),
        code::FOOT => Some(FOOT),
        code::SURVEY_FOOT => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// Metres in the unit with this name.
fn unit_by_name(name: &str) -> Option<f64> {
    match name.to_lowercase().as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "ft" | "foot" | "feet" => Some(FOOT),
        "us survey foot" | "ftus" | "us-ft" => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// Metres in the unit of the vertical system with this EPSG code. NGVD 29 and NAVD 88 have
/// versions in feet; the other common systems are in metres.
fn unit_of_vertical_system(system: u16) -> f64 {
    match system {
        5702 | 6360 => SURVEY_FOOT,
        8228 => FOOT,
        _ => 1.0,
    }
}
