//! Esri's `.hdr` files, for `.bil` and its kin and for `.flt`.

use wold_core::{Rect, Result};

use super::Description;
use super::header::Header;
use crate::formats::{Metadata, ValueType};
use crate::georeference::GeoTransform;

/// What a header says of a file with `extension`. What it leaves out is as GDAL assumes.
pub(super) fn describe(header: &Header, extension: &str) -> Result<Description> {
    let rect = header.samples("ncols", "nrows")?;
    let nodata = header.number("nodata")?.or(header.number("nodata_value")?);
    let byte_order = header.text("byteorder").unwrap_or("M");
    let big_endian = match byte_order.chars().next().map(|first| first.to_ascii_uppercase()) {
        // Intel or LSBFIRST; and Motorola or MSBFIRST.
        Some('I' | 'L') => false,
        Some('M') => true,
        _ => return Err(header.invalid("byteorder")),
    };
    Ok(Description {
        rect,
        value_type: value_type(header, extension, nodata)?,
        big_endian,
        bands: header.bands("nbands")?,
        interleave: header.interleave("layout", extension)?,
        skipped_bytes: header.number("skipbytes")?.unwrap_or(0),
        row_bytes: header.number("totalrowbytes")?,
        metadata: Metadata { transform: transform(header, rect)?, nodata, ..Metadata::default() },
    })
}

fn value_type(header: &Header, extension: &str, nodata: Option<f64>) -> Result<ValueType> {
    let is_flt = extension == "flt";
    let bits: u8 = header.number("nbits")?.unwrap_or(if is_flt { 32 } else { 8 });
    // The USGS's 16-bit files name no type, and mark gaps by a negative number.
    let unnamed = if is_flt {
        "float"
    } else if nodata.is_some_and(|value| value < 0.0) {
        "signedint"
    } else {
        "unsignedint"
    };
    match (header.text("pixeltype").unwrap_or(unnamed).to_lowercase().as_str(), bits) {
        ("unsignedint", 8) => Ok(ValueType::U8),
        ("unsignedint", 16) => Ok(ValueType::U16),
        ("unsignedint", 32) => Ok(ValueType::U32),
        ("signedint", 8) => Ok(ValueType::I8),
        ("signedint", 16) => Ok(ValueType::I16),
        ("signedint", 32) => Ok(ValueType::I32),
        ("float", 32) => Ok(ValueType::F32),
        ("float", 64) => Ok(ValueType::F64),
        (_, 8 | 16 | 32) => Err(header.invalid("pixeltype")),
        _ => Err(header.invalid("nbits")),
    }
}

/// Where the centres of the cells lie. A header gives that of the north-west cell, or else the
/// south-west corner as an ASCII grid does.
fn transform(header: &Header, rect: Rect) -> Result<Option<GeoTransform>> {
    let cell_size: Option<f64> = header.number("cellsize")?;
    let Some(dx) = header.number("xdim")?.or(cell_size) else { return Ok(None) };
    let dy = header.number("ydim")?.or(cell_size).unwrap_or(dx);
    let south_west = |centre_key: &str, corner_key: &str, step: f64| -> Result<f64> {
        let corner: f64 = header.number(corner_key)?.unwrap_or(0.0);
        Ok(header.number(centre_key)?.unwrap_or(corner + step / 2.0))
    };
    let west = south_west("xllcenter", "xllcorner", dx)?;
    let north = south_west("yllcenter", "yllcorner", dy)? + (rect.height() - 1) as f64 * dy;
    let first =
        [header.number("ulxmap")?.unwrap_or(west), header.number("ulymap")?.unwrap_or(north)];
    Ok(Some(GeoTransform::north_up(first, [dx, dy])))
}
