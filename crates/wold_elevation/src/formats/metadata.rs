//! What a raster's header and its sidecar files say of where it lies, and of what its values mean.

use std::path::Path;

use wold_core::{Error, Result};

use crate::ReadOptions;
use crate::crs::{CoordinateSystem, VerticalAxis, units};
use crate::georeference::{GeoTransform, Location};
use crate::units::ToMetres;

/// What programs write for the unit of a band that has none.
const NO_UNIT: [&str; 5] = ["", "unknown", "none", "unspecified", "n/a"];

/// All that is stated about a raster, beyond its pixels. Whatever is `None` is not stated.
#[derive(Clone, Debug, Default)]
pub(crate) struct Metadata {
    pub(crate) transform: Option<GeoTransform>,
    pub(crate) system: Option<CoordinateSystem>,
    /// Metres in the unit of `transform`, which takes the place of the system's own unit.
    pub(crate) horizontal_unit: Option<f64>,
    pub(crate) vertical_axis: Option<VerticalAxis>,
    /// The value that means "no data".
    pub(crate) nodata: Option<f64>,
    /// What a stored value is multiplied by, before `offset` is added.
    pub(crate) scale: Option<f64>,
    pub(crate) offset: Option<f64>,
    /// The name of the unit that scaled values are in.
    pub(crate) unit: Option<String>,
}

impl Metadata {
    /// Takes the horizontal and the vertical system from well-known text, as far as it has them.
    /// Returns whether it had a horizontal one.
    pub(super) fn set_systems(&mut self, text: &str) -> bool {
        let system = CoordinateSystem::from_text(text);
        let is_understood = system.is_some();
        if is_understood {
            self.system = system;
            self.horizontal_unit = None;
        }
        if let Some(axis) = VerticalAxis::from_text(text) {
            self.vertical_axis = Some(axis);
        }
        is_understood
    }

    /// Takes the system that the user names in place of the file's own.
    pub(super) fn override_system(&mut self, path: &Path, crs: &str) -> Result<()> {
        let system = CoordinateSystem::from_name(crs);
        if system.projection().is_none() {
            let cause = format!("Wold does not know the coordinate system `{}`", system.title());
            return Err(Error::new(path, cause, "give --crs as EPSG:CODE, or as well-known text"));
        }
        let vertical_axis = match system.epsg_code() {
            Some(code) => VerticalAxis::from_epsg(code),
            None => VerticalAxis::from_text(crs),
        };
        self.vertical_axis = vertical_axis.or(self.vertical_axis.take());
        self.system = Some(system);
        self.horizontal_unit = None;
        Ok(())
    }

    /// Where the raster lies, if that is stated. What had to be assumed goes into `notes`.
    pub(super) fn location(&self, notes: &mut Vec<String>) -> Option<Location> {
        let mut transform = self.transform?;
        let system = self.system.clone().unwrap_or_else(|| CoordinateSystem::guess(transform));
        if self.system.is_none() && system.is_geographic() {
            let note = "it names no coordinate system, so its cell size was taken as degrees; \
                        --crs or --spacing overrides that";
            notes.push(note.into());
        } else if system.is_named() && system.projection().is_none() {
            notes.push(format!(
                "Wold does not know the projection of {}, so it cannot correct its scale or \
                 reproject it; --crs names another",
                system.title()
            ));
        }
        if let Some((stated, own)) = self.horizontal_unit.zip(system.linear_unit())
            && (stated / own - 1.0).abs() > 1e-9
        {
            transform = transform.scaled(stated / own);
        }
        Some(Location::new(system, transform))
    }

    /// How the raster's values turn into metres. It is `None` if nothing says that they are
    /// anything but metres.
    pub(super) fn to_metres(
        &self,
        path: &Path,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<Option<ToMetres>> {
        let unit = match options.height_unit {
            Some(unit) => unit,
            None => self.height_unit(path, notes)?,
        };
        let scale = self.scale.unwrap_or(1.0) * unit;
        let mut offset = self.offset.unwrap_or(0.0) * unit;
        if !(scale.is_normal() && offset.is_finite()) {
            let cause = format!("its values have a scale of {scale} and an offset of {offset}");
            return Err(Error::new(path, cause, "correct them, or give --range"));
        }

        // The elevation models of other planets often hold the distance from the planet's centre.
        let projection = self.system.as_ref().and_then(CoordinateSystem::projection);
        if let Some(radius) = projection.map(|projection| projection.radius())
            && (offset / radius - 1.0).abs() < 0.01
        {
            notes.push(format!(
                "its values are radii, so heights count from a radius of {offset} m"
            ));
            offset = 0.0;
        }
        let to_metres = ToMetres { scale, offset };
        let is_stated = options.height_unit.is_some() || to_metres != ToMetres::IDENTITY;
        Ok(is_stated.then_some(to_metres))
    }

    /// Metres of height in one unit of the scaled values, which is negative for depths.
    fn height_unit(&self, path: &Path, notes: &mut Vec<String>) -> Result<f64> {
        let unknown = |what: String| {
            let help = "give --height-unit with the metres in one unit, such as 0.3048 for feet";
            Error::new(path, format!("Wold does not know {what}"), help)
        };
        let is_a_unit = |name: &&str| !NO_UNIT.contains(&name.trim().to_lowercase().as_str());
        let named = self.unit.as_deref().filter(is_a_unit);
        let by_axis = self.vertical_axis.as_ref().and_then(|axis| axis.metres_per_unit);
        let metres = if let Some(metres) = named.and_then(units::length_by_name).or(by_axis) {
            metres
        } else if let Some(name) = named {
            return Err(unknown(format!("the unit of its heights, `{name}`")));
        } else if let Some(axis) = &self.vertical_axis {
            return Err(unknown(format!("the unit of its vertical system, {}", axis.title)));
        } else if let Some(foot) = self.cell_unit().filter(|&unit| units::is_foot(unit)) {
            let note = "its cells are in feet, so its heights were taken as feet too; \
                        --height-unit 1 takes them as metres";
            notes.push(note.into());
            foot
        } else {
            1.0
        };
        let is_depth = self.vertical_axis.as_ref().is_some_and(|axis| axis.is_depth);
        Ok(if is_depth { -metres } else { metres })
    }

    /// Metres in the unit of the raster's eastings and northings.
    fn cell_unit(&self) -> Option<f64> {
        self.horizontal_unit.or_else(|| self.system.as_ref()?.linear_unit())
    }
}
