//! The tags that make a TIFF a GeoTIFF (OGC 19-008r4), and GDAL's own two.

use tiff::tags::Tag;
use wold_core::{Error, Result};

use super::ElevationFile;
use super::sidecar::{self, FOOT};
use super::tiff::TiffDecoder;
use crate::georeference::{Lattice, System};

const MODEL_TYPE: u16 = 1024;
const RASTER_TYPE: u16 = 1025;
const PROJECTED_SYSTEM: u16 = 3072;
const LINEAR_UNITS: u16 = 3076;
const VERTICAL_SYSTEM: u16 = 4096;
const VERTICAL_UNITS: u16 = 4099;
const GDAL_METADATA: u16 = 42112;
const SURVEY_FOOT: f64 = 1200.0 / 3937.0;

/// Fills in a file's location, no-data value and units.
pub(super) fn describe(decoder: &mut TiffDecoder, file: &mut ElevationFile) -> Result<()> {
    let directory = decoder.get_tag_u16_vec(Tag::GeoKeyDirectoryTag).unwrap_or_default();
    let key = |id: u16| {
        let mut entries = directory.as_chunks::<4>().0.iter().skip(1);
        entries.find(|entry| entry[0] == id && entry[1] == 0).map(|entry| entry[3])
    };
    let mut text = |tag: Tag| decoder.get_tag_ascii_string(tag).unwrap_or_default();
    file.nodata = text(Tag::GdalNodata).trim().parse().ok();
    let metadata = text(Tag::from_u16_exhaustive(GDAL_METADATA));
    // GeoTIFF 1.1 leaves the unit out when the code implies it, but cites the system's name.
    let citation = text(Tag::GeoAsciiParamsTag);
    let horizontal_name = citation.split(" + ").next().unwrap_or_default();
    let cited_unit = [("(ftUS)", SURVEY_FOOT), ("(ft)", FOOT)]
        .into_iter()
        .find(|unit| horizontal_name.contains(unit.0));
    let metres_per_unit =
        key(LINEAR_UNITS).and_then(unit_length).or(cited_unit.map(|unit| unit.1)).unwrap_or(1.0);

    file.location = match lattice(decoder, key(RASTER_TYPE) == Some(2)) {
        Err(Rotated) => {
            return Err(Error::new(
                &file.path,
                "its grid is rotated",
                "make it north-up with `gdalwarp`",
            ));
        }
        Ok(None) => sidecar::world_file(&file.path, "tfw"),
        Ok(Some(lattice)) => {
            let code = key(PROJECTED_SYSTEM).filter(|code| (1024..32767).contains(code));
            let system = match key(MODEL_TYPE) {
                Some(2) => System::Degrees,
                None if key(LINEAR_UNITS).is_none() => System::guess(lattice),
                _ => System::Projected { code, metres_per_unit },
            };
            Some((system, lattice))
        }
    };

    let item = |role: &str| metadata.split(&format!("role=\"{role}\">")).nth(1)?.split('<').next();
    let stated_unit = (key(VERTICAL_UNITS).and_then(unit_length))
        .or_else(|| item("unittype").and_then(named_unit))
        .or_else(|| key(VERTICAL_SYSTEM).filter(|&code| code != 32767).map(vertical_system_unit));
    if stated_unit.is_none() && metres_per_unit != 1.0 {
        file.notes.push("its cells are in feet, so its heights were taken as feet too".into());
    }
    let unit = stated_unit.unwrap_or(metres_per_unit);
    let number =
        |role: &str, default: f64| item(role).and_then(|text| text.parse().ok()).unwrap_or(default);
    let to_metres = [number("scale", 1.0) * unit, number("offset", 0.0) * unit];
    file.to_metres = (to_metres != [1.0, 0.0]).then_some(to_metres);
    Ok(())
}

struct Rotated;

/// The centres of the pixels.
fn lattice(
    decoder: &mut TiffDecoder,
    tied_at_centre: bool,
) -> std::result::Result<Option<Lattice>, Rotated> {
    let [matrix, scale, tie] =
        [Tag::ModelTransformationTag, Tag::ModelPixelScaleTag, Tag::ModelTiepointTag]
            .map(|tag| decoder.get_tag_f64_vec(tag).unwrap_or_default());
    let (corner, step) = match (&matrix[..], &scale[..], &tie[..]) {
        (&[east, 0.0, _, x, 0.0, north, _, y, ..], _, _) => ([x, -y], [east, -north]),
        ([_, ..], _, _) => return Err(Rotated),
        (_, &[east, south, ..], &[column, row, _, x, y, ..]) => {
            ([x - column * east, -y - row * south], [east, south])
        }
        (_, &[east, south, ..], _) => ([0.0; 2], [east, south]),
        _ => return Ok(None),
    };
    let half = if tied_at_centre { 0.0 } else { 0.5 };
    Ok(Some(Lattice { first: [0, 1].map(|axis| corner[axis] + half * step[axis]), step }))
}

fn unit_length(code: u16) -> Option<f64> {
    match code {
        9001 => Some(1.0),
        9002 => Some(FOOT),
        9003 => Some(SURVEY_FOOT),
        _ => None,
    }
}

fn named_unit(name: &str) -> Option<f64> {
    match name.to_lowercase().as_str() {
        "m" | "metre" | "metres" | "meter" | "meters" => Some(1.0),
        "ft" | "foot" | "feet" => Some(FOOT),
        "us survey foot" | "ftus" | "us-ft" => Some(SURVEY_FOOT),
        _ => None,
    }
}

/// NGVD 29 and NAVD 88 have versions in feet; the other common systems are in metres.
fn vertical_system_unit(code: u16) -> f64 {
    match code {
        5702 | 6360 => SURVEY_FOOT,
        8228 => FOOT,
        _ => 1.0,
    }
}
