//! The two kinds of XML in which GDAL keeps what a format has no place for: a TIFF's
//! `GDAL_METADATA` tag, and the `.aux.xml` file beside any raster.

use std::path::Path;

use glam::DVec2;
use roxmltree::{Document, Node};
use wold_core::{Error, Result};

use super::Metadata;
use crate::georeference::GeoTransform;

/// Real files nest about six deep. The XML parser recurses, so it is not given more than this.
const MAX_DEPTH: usize = 64;

/// The items of a TIFF's `GDAL_METADATA` tag.
pub(super) struct GdalItems<'a>(Document<'a>);

impl<'a> GdalItems<'a> {
    pub(super) fn parse(path: &Path, xml: &'a str) -> Result<Self> {
        parse(path, xml).map(Self)
    }

    /// The text of the item about the whole file that has a `name`.
    pub(super) fn named(&self, name: &str) -> Option<&str> {
        self.0.descendants().find(|item| item.attribute("name") == Some(name))?.text()
    }

    /// Takes the scale, offset and unit of a `band`, which counts from 0.
    pub(super) fn read_band(
        &self,
        path: &Path,
        band: usize,
        metadata: &mut Metadata,
    ) -> Result<()> {
        let band = band.to_string();
        for item in self.0.descendants().filter(|item| item.attribute("sample") == Some(&band)) {
            match item.attribute("role") {
                Some("scale") => metadata.scale = Some(number(path, item)?),
                Some("offset") => metadata.offset = Some(number(path, item)?),
                Some("unittype") => metadata.unit = item.text().map(str::to_owned),
                _ => {}
            }
        }
        Ok(())
    }
}

/// Lays an `.aux.xml` file over what a raster says itself, as GDAL does. `band` counts from 0.
pub(super) fn read_aux_file(
    path: &Path,
    xml: &str,
    band: usize,
    metadata: &mut Metadata,
) -> Result<()> {
    let document = parse(path, xml)?;
    let root = document.root_element();

    // ArcGIS keeps its system deeper within, and GDAL lets that count only where there is no other.
    let esri_system = root.descendants().find(|node| node.has_tag_name("WKT"));
    let system = child(root, "SRS").or(esri_system.filter(|_| metadata.system.is_none()));
    if let Some(text) = system.and_then(|node| node.text()).filter(|text| !text.trim().is_empty())
        && !metadata.set_systems(text)
    {
        let cause = "its coordinate system is not well-known text";
        return Err(Error::new(path, cause, "correct it, or delete the file"));
    }
    if let Some(node) = child(root, "GeoTransform") {
        metadata.transform = Some(geo_transform(path, node)?);
    }

    let number_of_band = (band + 1).to_string();
    let mut bands = root.children().filter(|node| node.has_tag_name("PAMRasterBand"));
    let Some(band) = bands.find(|node| node.attribute("band") == Some(&number_of_band)) else {
        return Ok(());
    };
    for node in band.children() {
        match node.tag_name().name() {
            "Scale" => metadata.scale = Some(number(path, node)?),
            "Offset" => metadata.offset = Some(number(path, node)?),
            "NoDataValue" => metadata.nodata = Some(number(path, node)?),
            "UnitType" => metadata.unit = node.text().map(str::to_owned),
            _ => {}
        }
    }
    Ok(())
}

fn parse<'a>(path: &Path, xml: &'a str) -> Result<Document<'a>> {
    let invalid = |why: String| {
        Error::new(path, format!("its XML metadata cannot be read: {why}"), "export it again")
    };
    let mut depth: usize = 0;
    for tag in xml.split('<').skip(1).filter_map(|rest| rest.split('>').next()) {
        if tag.starts_with('/') {
            depth = depth.saturating_sub(1);
        } else if !tag.ends_with('/') && !tag.starts_with(['?', '!']) {
            depth += 1;
        }
        if depth > MAX_DEPTH {
            return Err(invalid(format!("it is nested more than {MAX_DEPTH} deep")));
        }
    }
    Document::parse(xml).map_err(|error| invalid(error.to_string()))
}

fn child<'a, 'input>(parent: Node<'a, 'input>, name: &str) -> Option<Node<'a, 'input>> {
    parent.children().find(|node| node.has_tag_name(name))
}

fn number(path: &Path, node: Node) -> Result<f64> {
    let text = node.text().unwrap_or_default().trim();
    text.parse().map_err(|_| {
        let name = node.attribute("role").unwrap_or(node.tag_name().name());
        Error::new(path, format!("its {name}, `{text}`, is not a number"), "correct it")
    })
}

/// Reads GDAL's six coefficients: a corner's easting and its two steps, and then the northing's.
fn geo_transform(path: &Path, node: Node) -> Result<GeoTransform> {
    let words = node.text().unwrap_or_default().split(',');
    let numbers: Option<Vec<f64>> = words.map(|word| word.trim().parse().ok()).collect();
    let Some(&[x, column_x, row_x, y, column_y, row_y]) = numbers.as_deref() else {
        return Err(Error::new(path, "its GeoTransform is not six numbers", "correct it"));
    };
    let at_corner = GeoTransform {
        first: DVec2::new(x, y),
        column_step: DVec2::new(column_x, column_y),
        row_step: DVec2::new(row_x, row_y),
    };
    Ok(at_corner.tied_at_corner())
}
