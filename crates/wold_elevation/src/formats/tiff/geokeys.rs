//! The tags that make a TIFF a GeoTIFF (OGC 19-008r4), and GDAL's own two.

use std::path::Path;

use glam::DVec2;
use tiff_reader::Ifd;
use wold_core::{Error, Result};

use super::{GDAL_METADATA_TAG, export, numbers_tag, text_tag, user_defined};
use crate::crs::{CoordinateSystem, VerticalAxis, units};
use crate::formats::gdal_xml::GdalItems;
use crate::formats::{Metadata, RasterFile};
use crate::georeference::GeoTransform;

/// The ids of TIFF tags.
pub(super) mod tag {
    pub const PIXEL_SCALE: u16 = 33550;
    pub const TIE_POINT: u16 = 33922;
    pub const TRANSFORMATION: u16 = 34264;
    pub const KEY_DIRECTORY: u16 = 34735;
    pub const KEY_NUMBERS: u16 = 34736;
    pub const KEY_TEXTS: u16 = 34737;
    pub const GDAL_NODATA: u16 = 42113;
}

/// The ids of the GeoKeys that name systems and units.
pub(super) mod key {
    pub const MODEL_TYPE: u16 = 1024;
    pub const RASTER_TYPE: u16 = 1025;
    pub const GEOGRAPHIC_SYSTEM: u16 = 2048;
    pub const PROJECTED_SYSTEM: u16 = 3072;
    pub const PROJECTED_CITATION: u16 = 3073;
    pub const LINEAR_UNITS: u16 = 3076;
    pub const LINEAR_UNIT_SIZE: u16 = 3077;
    pub const VERTICAL_SYSTEM: u16 = 4096;
    pub const VERTICAL_UNITS: u16 = 4099;
}

/// The values of those GeoKeys.
pub(super) mod code {
    pub const MODEL_PROJECTED: u16 = 1;
    pub const MODEL_GEOGRAPHIC: u16 = 2;
    pub const PIXEL_IS_AREA: u16 = 1;
    pub const PIXEL_IS_POINT: u16 = 2;
    /// EPSG codes run from this one up to [`USER_DEFINED`].
    pub const FIRST_EPSG: u16 = 1024;
    pub const USER_DEFINED: u16 = 32767;
    pub const METRE: u16 = 9001;
}

/// What comes before the well-known text that ArcGIS and GDAL put in a citation.
pub(super) const WKT_PREFIX: &str = "ESRI PE String = ";

/// A GeoTIFF's keys.
pub(super) struct GeoKeys<'a> {
    /// Four numbers for each key: its id, the tag that has its value, a count and an offset.
    directory: &'a [u16],
    numbers: Vec<f64>,
    texts: &'a str,
}

impl<'a> GeoKeys<'a> {
    fn read(tags: &'a Ifd) -> Self {
        let directory = tags.tag(tag::KEY_DIRECTORY).and_then(|tag| tag.value.as_u16_slice());
        Self {
            directory: directory.and_then(|all| all.get(4..)).unwrap_or_default(),
            numbers: numbers_tag(tags, tag::KEY_NUMBERS),
            texts: text_tag(tags, tag::KEY_TEXTS),
        }
    }

    /// The count and the offset of a key whose values lie in the tag `location`.
    fn entry(&self, wanted: u16, location: u16) -> Option<[u16; 2]> {
        let (entries, _) = self.directory.as_chunks::<4>();
        let found = entries.iter().find(|[id, tag, ..]| *id == wanted && *tag == location);
        found.map(|&[.., count, offset]| [count, offset])
    }

    /// The value of a key that is a code. Zero means that it is undefined.
    pub(super) fn code(&self, key: u16) -> Option<u16> {
        self.entry(key, 0).map(|[_, value]| value).filter(|&value| value != 0)
    }

    /// The value of a key that is a code in the EPSG database.
    pub(super) fn epsg_code(&self, key: u16) -> Option<u16> {
        self.code(key).filter(|code| (code::FIRST_EPSG..code::USER_DEFINED).contains(code))
    }

    pub(super) fn numbers(&self, key: u16) -> Option<&[f64]> {
        let [count, offset] = self.entry(key, tag::KEY_NUMBERS)?.map(usize::from);
        self.numbers.get(offset..offset + count)
    }

    pub(super) fn number(&self, key: u16) -> Option<f64> {
        self.numbers(key)?.first().copied()
    }

    /// The well-known text that a citation holds, if one does.
    fn cited_wkt(&self) -> Option<&str> {
        self.texts.split('|').find_map(|citation| Some(citation.split_once(WKT_PREFIX)?.1))
    }

    /// Metres in the unit of eastings and northings, if a key says and Wold knows the unit.
    pub(super) fn linear_unit(&self) -> Option<f64> {
        let by_code = self.code(key::LINEAR_UNITS).and_then(units::length_by_code);
        by_code
            .or(self.number(key::LINEAR_UNIT_SIZE))
            .filter(|size| size.is_normal() && *size > 0.0)
    }

    /// The horizontal system: by its code, or else by its text, or else from its parts.
    fn system(&self) -> Option<CoordinateSystem> {
        let model = self.code(key::MODEL_TYPE);
        let is_geographic = model == Some(code::MODEL_GEOGRAPHIC);
        let code_key = if is_geographic { key::GEOGRAPHIC_SYSTEM } else { key::PROJECTED_SYSTEM };
        let by_code = self.epsg_code(code_key).map(|code| CoordinateSystem::from_epsg(code.into()));
        let is_located = |system: &CoordinateSystem| system.projection().is_some();
        let from_text = |text: &str| CoordinateSystem::from_text(text).filter(is_located);
        let located = by_code
            .clone()
            .filter(is_located)
            .or_else(|| from_text(self.cited_wkt()?))
            .or_else(|| from_text(&user_defined::wkt(self, is_geographic)?));
        if located.is_some() {
            return located;
        }

        let unit = self.linear_unit();
        if is_geographic {
            Some(CoordinateSystem::unnamed_degrees())
        } else if let Some(unknown) = by_code {
            Some(CoordinateSystem::plane(unknown.name(), unknown.title(), unit))
        } else if self.code(key::LINEAR_UNITS).is_some() || user_defined::has_projection(self) {
            Some(CoordinateSystem::unnamed_plane(unit))
        } else {
            None
        }
    }

    /// The vertical system, if the keys name one or its unit.
    fn vertical_axis(&self) -> Option<VerticalAxis> {
        /// GeoTIFF 1.0 also takes the codes of ellipsoids and datums here, which have no unit.
        const WITH_NO_UNIT: [std::ops::RangeInclusive<u16>; 2] = [4000..=5033, 5100..=5215];

        let from_database = |key: u16| VerticalAxis::from_epsg(self.epsg_code(key)?.into());
        let mut axis = from_database(key::VERTICAL_SYSTEM)
            .or_else(|| from_database(key::PROJECTED_SYSTEM))
            .or_else(|| VerticalAxis::from_text(self.cited_wkt()?));
        let unknown = |code: u16| VerticalAxis {
            title: format!("EPSG:{code}"),
            metres_per_unit: None,
            is_depth: false,
        };
        if let Some(unit) = self.epsg_code(key::VERTICAL_UNITS) {
            axis.get_or_insert_with(|| unknown(unit)).metres_per_unit = units::length_by_code(unit);
        }
        let has_a_unit = |code: &u16| !WITH_NO_UNIT.iter().any(|codes| codes.contains(code));
        axis.or_else(|| self.epsg_code(key::VERTICAL_SYSTEM).filter(has_a_unit).map(unknown))
    }
}

/// The value that GDAL's tag says means "no data".
pub(super) fn nodata(path: &Path, tags: &Ifd) -> Result<Option<f64>> {
    let text = text_tag(tags, tag::GDAL_NODATA).trim_matches([' ', '\0']).replace(',', ".");
    // Programs on Windows write NaN and infinity as `-1.#IND`, `1.#QNAN` and the like.
    if text.contains('#') {
        return Ok(Some(f64::NAN));
    }
    let parse = || {
        text.parse().map_err(|_| {
            let cause = format!("its no-data value, `{}`, is not a number", text.escape_debug());
            Error::new(path, cause, "correct it with `gdal_edit.py -a_nodata`")
        })
    };
    (!text.is_empty()).then(parse).transpose()
}

/// Fills in what the tags say of a file and of one `band`, which counts from 0.
pub(super) fn read_metadata(tags: &Ifd, band: usize, file: &mut RasterFile) -> Result<()> {
    let keys = GeoKeys::read(tags);
    let mut metadata = Metadata {
        transform: transform(tags, &keys, &file.path)?,
        system: keys.system(),
        horizontal_unit: keys.linear_unit(),
        vertical_axis: keys.vertical_axis(),
        nodata: nodata(&file.path, tags)?,
        ..Metadata::default()
    };
    if metadata.system.as_ref().is_some_and(CoordinateSystem::is_geographic) {
        metadata.horizontal_unit = None;
    } else if user_defined::has_projection(&keys)
        && !metadata.system.iter().any(CoordinateSystem::is_named)
    {
        let note = "Wold does not know its projection, so it cannot correct its scale or reproject \
                    it; --crs names another";
        file.notes.push(note.into());
    }

    // With a vertical system, the third parts of the scale and the tie point apply to the values.
    if let [_, _, scale] = numbers_tag(tags, tag::PIXEL_SCALE)[..]
        && let [_, _, value, _, _, height] = numbers_tag(tags, tag::TIE_POINT)[..]
        && scale != 0.0
        && (scale != 1.0 || height != value)
    {
        if keys.code(key::VERTICAL_SYSTEM).is_some() || metadata.vertical_axis.is_some() {
            metadata.scale = Some(scale);
            metadata.offset = Some(height - value * scale);
        } else {
            file.notes.push(format!(
                "it has a vertical scale of {scale} but no vertical system, so GDAL and Wold leave \
                 that out; --height-unit {scale} applies it"
            ));
        }
    }

    file.metadata = metadata;

    let xml = text_tag(tags, GDAL_METADATA_TAG).trim_matches([' ', '\n', '\0']);
    if !xml.is_empty() {
        let items = GdalItems::parse(&file.path, xml)?;
        items.read_band(&file.path, band, &mut file.metadata)?;
        export::recognise(&items, file);
    }
    Ok(())
}

/// Where the centres of the pixels lie, if the tags say.
fn transform(tags: &Ifd, keys: &GeoKeys, path: &Path) -> Result<Option<GeoTransform>> {
    let matrix = numbers_tag(tags, tag::TRANSFORMATION);
    let scale = numbers_tag(tags, tag::PIXEL_SCALE);
    let tie_points = numbers_tag(tags, tag::TIE_POINT);
    let tied = match (&matrix[..], &scale[..], &tie_points[..]) {
        (&[column_x, row_x, _, x, column_y, row_y, _, y, ..], _, _) => GeoTransform {
            first: DVec2::new(x, y),
            column_step: DVec2::new(column_x, column_y),
            row_step: DVec2::new(row_x, row_y),
        },
        (_, &[east, south, ..], &[column, row, _, x, y, ..]) => {
            GeoTransform::north_up([x - column * east, y + row * south], [east, south])
        }
        (_, &[east, south, ..], _) => GeoTransform::north_up([0.0; 2], [east, south]),
        (_, _, points) if points.len() > 6 => {
            let cause = "it is placed by ground control points, and has no regular grid";
            return Err(Error::new(path, cause, "put it on one with `gdalwarp`"));
        }
        _ => return Ok(None),
    };
    let is_tied_at_centre = keys.code(key::RASTER_TYPE) == Some(code::PIXEL_IS_POINT);
    Ok(Some(if is_tied_at_centre { tied } else { tied.tied_at_corner() }))
}
