//! Makes a vegetation cell from its file or its probability maps.

use std::path::Path;
use std::sync::Arc;

use wold_core::Result;
use wold_format::{Packed, PlotFile};
use wold_vegetation::{Edits, Field, Layer, Plot, Scatter};

/// All that it takes to build a vegetation cell on a worker thread, but for the cell's file.
#[derive(Clone, Debug)]
// RENAME: CellBuilder
pub struct Sowing {
    /// All of the world's vegetation layers.
    pub layers: Arc<[Layer]>,
    /// The index of the cell's layer.
    pub layer: usize,
    /// The place of the cell.
    pub at: [i32; 2],
    /// The probability maps to scatter from, unless the layer is stored.
    pub field: Option<Field>,
    /// The most instances to keep.
    // RENAME: max_instances
    pub most: usize,
}

impl Sowing {
    /// Builds the cell, given what its file holds if it has one. An error names `path`.
    // RENAME: build
    pub fn plot(&self, file: Option<PlotFile>, path: &Path) -> Result<Plot> {
        let layer = &self.layers[self.layer];
        let cell = match file {
            Some(PlotFile::Stored(cell))
                if cell.instances.len() > self.most && cell.fits(layer) =>
            {
                Some(Plot::new(layer, cell.sprouts(), self.most))
            }
            Some(PlotFile::Stored(cell)) => Some(cell),
            Some(PlotFile::Edits(edits)) => self.scatter(&edits),
            None => self.scatter(&Edits::default()),
        };
        match cell {
            Some(cell) if cell.fits(layer) => Ok(cell),
            _ => Err(PlotFile::FORMAT.damaged(path, "it does not fit its layer")),
        }
    }

    /// Scatters the cell from its maps, if it has them.
    fn scatter(&self, edits: &Edits) -> Option<Plot> {
        let scatter = Scatter::new(&self.layers, self.field.as_ref()?, self.at);
        Some(scatter.plot(self.layer, edits, self.most))
    }
}
