//! The tags that place an exported GeoTIFF, and how an import knows such a file again.

use wold_core::Grid;

use super::geokeys::{WKT_PREFIX, code, key, tag};
use crate::Georeference;
use crate::crs::CoordinateSystem;
use crate::formats::RasterFile;
use crate::formats::gdal_xml::GdalItems;

/// The item of GDAL's metadata with the world's spacing, and then the two steps on the map that it
/// stands for. Tools copy the item when they resample a file, and the steps tell when they have.
const SPACING_ITEM: &str = "WOLD_SPACING";
/// The item that marks a file whose coordinates are a world's own metres, and on no map.
const WORLD_COORDINATES_ITEM: &str = "WOLD_WORLD_COORDINATES";

/// The values of the GeoTIFF tags of an export.
pub(crate) struct ExportedTags {
    pub(crate) pixel_scale: [f64; 3],
    pub(crate) tie_point: [f64; 6],
    pub(crate) key_directory: Vec<u16>,
    /// The text that the keys refer to, which may be empty.
    pub(crate) key_texts: String,
    pub(crate) gdal_metadata: String,
}

impl ExportedTags {
    /// The tags of the samples of `grid`, in a world that has a `georeference` or none.
    pub(crate) fn new(grid: &Grid, georeference: Option<&Georeference>) -> Self {
        let [width, height] = georeference.map_or([grid.spacing; 2], |map| map.step);
        let [east, south] = match georeference {
            Some(map) => map.lattice().place_of(grid.samples.first),
            None => grid.position(grid.samples.first),
        };
        let system = georeference.map(Georeference::coordinate_system);
        let system = system.unwrap_or_else(|| CoordinateSystem::unnamed_plane(None));
        let (key_directory, key_texts) = geo_keys(&system, [width, height] == [grid.spacing; 2]);

        let mut items =
            format!("<Item name=\"{SPACING_ITEM}\">{} {width} {height}</Item>", grid.spacing);
        if georeference.is_none() {
            items += &format!("<Item name=\"{WORLD_COORDINATES_ITEM}\">YES</Item>");
        }
        items += "<Item name=\"UNITTYPE\" sample=\"0\" role=\"unittype\">m</Item>";
        Self {
            pixel_scale: [width, height, 0.0],
            // The corner of pixel 0,0 lies half a cell to the north-west of the first sample.
            tie_point: [0.0, 0.0, 0.0, east - width / 2.0, height / 2.0 - south, 0.0],
            key_directory,
            key_texts,
            gdal_metadata: format!("<GDALMetadata>{items}</GDALMetadata>"),
        }
    }
}

/// The directory of GeoKeys that name a system, and the text that they refer to.
fn geo_keys(system: &CoordinateSystem, is_in_metres: bool) -> (Vec<u16>, String) {
    let is_unnamed_degrees = system.is_geographic() && !system.is_named();
    let named = if is_unnamed_degrees { &CoordinateSystem::wgs_84() } else { system };
    let epsg_code = named.epsg_code().and_then(|code| u16::try_from(code).ok());

    // A location of 0 and a count of 1 mean that the entry itself holds the value.
    let entry = |id: u16, value: u16| [id, 0, 1, value];
    let mut texts = String::new();
    let (model, system_entry) = match epsg_code {
        Some(code) if named.is_geographic() => {
            (code::MODEL_GEOGRAPHIC, Some(entry(key::GEOGRAPHIC_SYSTEM, code)))
        }
        Some(code) => (code::MODEL_PROJECTED, Some(entry(key::PROJECTED_SYSTEM, code))),
        None if named.is_named() => {
            let is_allowed = |c: char| c.is_ascii() && !c.is_ascii_control() && c != '|';
            texts = format!("{WKT_PREFIX}{}|", named.name().replace(|c| !is_allowed(c), "_"));
            (
                code::USER_DEFINED,
                Some([key::PROJECTED_CITATION, tag::KEY_TEXTS, texts.len() as u16, 0]),
            )
        }
        None => (code::USER_DEFINED, None),
    };
    let mut entries =
        vec![entry(key::MODEL_TYPE, model), entry(key::RASTER_TYPE, code::PIXEL_IS_AREA)];
    entries.extend(system_entry);
    if named.linear_unit().map_or(is_in_metres && !named.is_geographic(), |unit| unit == 1.0) {
        entries.push(entry(key::LINEAR_UNITS, code::METRE));
    }

    // The header has the directory's version, the keys' major and minor revision, and their number.
    let header = [1, 1, 0, entries.len() as u16];
    ([&header, entries.as_flattened()].concat(), texts)
}

/// Takes the spacing of a `file` that Wold exported, unless it has been resampled since.
pub(super) fn recognise(items: &GdalItems, file: &mut RasterFile) {
    let words = items.named(SPACING_ITEM).unwrap_or_default().split_whitespace();
    let numbers: Vec<f64> = words.map_while(|word| word.parse().ok()).collect();
    let is_same = |stated: f64, found: f64| (found / stated - 1.0).abs() < 1e-9;
    if let [spacing, width, height] = numbers[..]
        && let Some(transform) = file.metadata.transform
        && is_same(width, transform.column_step.x)
        && is_same(height, -transform.row_step.y)
    {
        file.spacing = Some(spacing);
    }
    let has_no_system = !file.metadata.system.iter().any(CoordinateSystem::is_named);
    file.is_in_world_coordinates = items.named(WORLD_COORDINATES_ITEM).is_some() && has_no_system;
}
