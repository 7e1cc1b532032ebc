//! What an importer needs to know and change of a world's base: the ground beneath all sculpting.

use std::path::Path;

use toml_edit::{Array, Value};
use wold_core::{Error, Grid, Raster, Rect, Result};

use crate::detail::refined_grid;
use crate::manifest::BaseKind;
use crate::{MANIFEST_FILE, Save, SourceWorld, sector};

impl SourceWorld {
    /// Whether all of the base lies in sector files. Otherwise it is flat or procedural wherever
    /// there is no file.
    pub fn has_imported_base(&self) -> bool {
        self.manifest.base.kind == BaseKind::Imported
    }

    /// Whether the base is worked out as it is read, so that a part of a sector costs less than all of it.
    pub fn has_generated_base(&self) -> bool {
        !self.has_imported_base() || self.detail().is_some()
    }

    /// The heights in a sector's base file, in steps. They may cover less than the world needs.
    pub fn read_base_file(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        let path = sector::BASE.path(sector);
        let Some(bytes) = self.files.read(&path)? else { return Ok(None) };
        let file = self.folder().join(path);
        sector::decode(&sector::BASE.format, self.grid(), sector, &bytes, &file).map(Some)
    }

    /// Changes which samples of its [base's grid](Self::base_grid) the world has, and stages a `world.toml` that says so.
    pub fn set_extent(&mut self, save: &Save, base_samples: Rect) -> Result<()> {
        let grid =
            refined_grid(&Grid { samples: base_samples, ..self.base_grid() }, self.grid.spacing);
        grid.validate()
            .map_err(|(_, cause)| Error::new(self.folder(), cause, "import a smaller area"))?;
        let samples = grid.samples;
        let text = self.toml.edited(|document| {
            for (key, corner) in [("first", samples.first), ("last", samples.last)] {
                let item = &mut document["grid"][key];
                let mut value = Value::Array(Array::from_iter(corner.map(i64::from)));
                // The comment on the line stays.
                if let Some(old) = item.as_value() {
                    *value.decor_mut() = old.decor().clone();
                }
                *item = value.into();
            }
        })?;
        self.grid.samples = samples;
        save.write(Path::new(MANIFEST_FILE), text.as_bytes())
    }
}

impl Save {
    /// Stages a sector's base file. `heights` are in the steps of `grid`.
    pub fn write_base(&self, grid: &Grid, sector: [i32; 2], heights: &Raster<i32>) -> Result<()> {
        let bytes = sector::encode(&sector::BASE.format, grid, heights);
        self.write(Path::new(&sector::BASE.path(sector)), &bytes)
    }
}
