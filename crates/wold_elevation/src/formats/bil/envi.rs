//! ENVI's `.hdr` files.

use glam::DVec2;
use wold_core::Result;

use super::Description;
use super::header::Header;
use crate::crs::{CoordinateSystem, units};
use crate::formats::{Metadata, ValueType};
use crate::georeference::GeoTransform;

const MAP_INFO: &str = "map info";
const SYSTEM: &str = "coordinate system string";

/// What a header says of its file.
pub(super) fn describe(header: &Header) -> Result<Description> {
    let value_type = match header.required("data type")? {
        1_u8 => ValueType::U8,
        2 => ValueType::I16,
        3 => ValueType::I32,
        4 => ValueType::F32,
        5 => ValueType::F64,
        12 => ValueType::U16,
        13 => ValueType::U32,
        14 => ValueType::I64,
        15 => ValueType::U64,
        _ => return Err(header.invalid("data type")),
    };
    let of_first_band = |key: &str| {
        let first = header.text(key).and_then(|list| list.split(',').next());
        first.map(|number| number.trim().parse().map_err(|_| header.invalid(key))).transpose()
    };
    let mut metadata = Metadata {
        nodata: header.number("data ignore value")?,
        scale: of_first_band("data gain values")?,
        offset: of_first_band("data offset values")?,
        ..Metadata::default()
    };
    if let Some(text) = header.text(MAP_INFO) {
        let fields: Vec<&str> = text.split(',').map(str::trim).collect();
        metadata.transform = Some(transform(&fields).ok_or_else(|| header.invalid(MAP_INFO))?);
        metadata.system = system(&fields);
    }
    if header.text(SYSTEM).is_some_and(|text| !metadata.set_systems(text)) {
        return Err(header.invalid(SYSTEM));
    }
    Ok(Description {
        rect: header.samples("samples", "lines")?,
        value_type,
        big_endian: header.number("byte order")? == Some(1_u8),
        bands: header.bands("bands")?,
        interleave: header.interleave("interleave", "bsq")?,
        skipped_bytes: header.number("header offset")?.unwrap_or(0),
        row_bytes: None,
        metadata,
    })
}

/// The value of a field of `map info` such as `units=Meters`.
fn named_field<'a>(fields: &[&'a str], name: &str) -> Option<&'a str> {
    let mut pairs = fields.iter().filter_map(|field| field.split_once('='));
    Some(pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(name))?.1.trim())
}

/// The transform in the fields of `map info`. After the projection's name come a pixel, counted
/// from 1 at the outer corner, its easting and northing, and the two sides of a cell.
fn transform(fields: &[&str]) -> Option<GeoTransform> {
    let numbers: Vec<f64> = fields.iter().skip(1).map_while(|field| field.parse().ok()).collect();
    let [column, row, x, y, width, height, ..] = numbers[..] else { return None };
    let degrees: f64 = named_field(fields, "rotation").unwrap_or("0").parse().ok()?;
    let east = DVec2::new(libm::cos(degrees.to_radians()), libm::sin(degrees.to_radians()));
    let column_step = east * width;
    let row_step = -east.perp() * height;
    let first = DVec2::new(x, y) - column_step * (column - 1.0) - row_step * (row - 1.0);
    Some(GeoTransform { first, column_step, row_step }.tied_at_corner())
}

/// The system that the fields of `map info` name, for a header that has no well-known text.
fn system(fields: &[&str]) -> Option<CoordinateSystem> {
    let is_wgs_84 = fields.contains(&"WGS-84");
    let unit = named_field(fields, "units").map_or(Some(1.0), units::length_by_name);
    let zone = fields.get(7).and_then(|zone| zone.parse::<u32>().ok());
    Some(match (*fields.first()?, zone) {
        ("Arbitrary", _) => return None,
        ("Geographic Lat/Lon", _) if is_wgs_84 => CoordinateSystem::wgs_84(),
        ("Geographic Lat/Lon", _) => CoordinateSystem::unnamed_degrees(),
        ("UTM", Some(zone @ 1..=60)) if is_wgs_84 && unit == Some(1.0) => {
            CoordinateSystem::from_epsg(
                zone + if fields.contains(&"South") { 32_700 } else { 32_600 },
            )
        }
        _ => CoordinateSystem::unnamed_plane(unit),
    })
}
