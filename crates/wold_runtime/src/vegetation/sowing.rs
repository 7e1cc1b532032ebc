//! Makes a plot from its file or its maps.

use std::path::Path;
use std::sync::Arc;

use wold_core::Result;
use wold_format::{Packed, PlotFile};
use wold_vegetation::{Edits, Field, Layer, Plot, Scatter};

/// All but its file that it takes to have a plot at hand.
#[derive(Clone, Debug)]
pub struct Sowing {
    /// The world's.
    pub layers: Arc<[Layer]>,
    /// An index into those.
    pub layer: usize,
    /// Which plot.
    pub at: [i32; 2],
    /// Its maps, unless it is stored.
    pub field: Option<Field>,
    /// The most instances to keep.
    pub most: usize,
}

impl Sowing {
    /// The plot, given what its file holds if it has one. A failure blames `path`.
    pub fn plot(&self, file: Option<PlotFile>, path: &Path) -> Result<Plot> {
        let layer = &self.layers[self.layer];
        let scatter = |edits: &Edits| {
            self.field.as_ref().map(|field| {
                Scatter::new(&self.layers, field, self.at).plot(self.layer, edits, self.most)
            })
        };
        let plot = match file {
            Some(PlotFile::Stored(plot))
                if plot.instances.len() > self.most && plot.fits(layer) =>
            {
                Some(Plot::new(layer, plot.sprouts(), self.most))
            }
            Some(PlotFile::Stored(plot)) => Some(plot),
            Some(PlotFile::Edits(edits)) => scatter(&edits),
            None => scatter(&Edits::default()),
        };
        plot.filter(|plot| plot.fits(layer))
            .ok_or_else(|| PlotFile::FORMAT.damaged(path, "it does not fit its layer"))
    }
}
