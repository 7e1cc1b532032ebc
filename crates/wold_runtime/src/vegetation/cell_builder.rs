//! Makes a vegetation cell from its file or its probability maps.

use std::path::Path;
use std::sync::Arc;

use wold_core::Result;
use wold_format::{BakedFile, VegetationCellFile};
use wold_vegetation::{CellEdits, ProbabilityField, Scatter, VegetationCell, VegetationLayer};

/// All that it takes to build a vegetation cell on a worker thread, but for the cell's file.
#[derive(Clone, Debug)]
pub struct CellBuilder {
    /// All of the world's vegetation layers.
    pub layers: Arc<[VegetationLayer]>,
    /// The index of the cell's layer.
    pub layer: usize,
    /// The place of the cell.
    pub at: [i32; 2],
    /// The probability maps to scatter from, unless the layer is stored.
    pub field: Option<ProbabilityField>,
    /// The most instances to keep.
    pub max_instances: usize,
}

impl CellBuilder {
    /// Builds the cell, given what its file holds if it has one. An error names `path`.
    pub fn build(&self, file: Option<VegetationCellFile>, path: &Path) -> Result<VegetationCell> {
        let layer = &self.layers[self.layer];
        let cell = match file {
            Some(VegetationCellFile::Stored(cell))
                if cell.instances.len() > self.max_instances && cell.is_valid_for(layer) =>
            {
                Some(VegetationCell::new(layer, cell.to_pending(), self.max_instances))
            }
            Some(VegetationCellFile::Stored(cell)) => Some(cell),
            Some(VegetationCellFile::Edits(edits)) => self.scatter(&edits),
            None => self.scatter(&CellEdits::default()),
        };
        match cell {
            Some(cell) if cell.is_valid_for(layer) => Ok(cell),
            _ => Err(VegetationCellFile::FORMAT.damaged(path, "it does not fit its layer")),
        }
    }

    /// Scatters the cell from its maps, if it has them.
    fn scatter(&self, edits: &CellEdits) -> Option<VegetationCell> {
        let scatter = Scatter::new(&self.layers, self.field.as_ref()?, self.at);
        Some(scatter.cell(self.layer, edits, self.max_instances))
    }
}
