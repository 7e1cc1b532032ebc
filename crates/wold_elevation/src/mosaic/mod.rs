//! Several elevation files as one piece of ground.

mod paint;
mod place;

pub use place::MosaicPlacement;

use std::fmt::Display;
use std::path::PathBuf;

use wold_core::{Error, Rect, Result};

use crate::ReadOptions;
use crate::formats::RasterFile;
use crate::georeference::{CoordinateSystem, Lattice};
use crate::layout::{Content, FilePlacement, Layout};

/// Elevation files whose headers have been read, and whose places among one another are known.
pub struct Mosaic {
    /// There is at least one.
    files: Vec<RasterFile>,
    /// Where each file lies.
    placements: Vec<FilePlacement>,
    /// The system that the placements are in. With none, their unit is one sample.
    system: Option<CoordinateSystem>,
    options: ReadOptions,
}

impl Mosaic {
    /// Reads the headers of one or more files.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::new("", "there is no file to import", "name one"));
        }
        let files = paths
            .iter()
            .map(|path| RasterFile::open_heights(path, options))
            .collect::<Result<Vec<_>>>()?;
        let Layout { system, placements } = Layout::of(&files, options, Content::Heights)?;
        Ok(Self { files, placements, system, options: options.clone() })
    }

    /// The mosaic's width and height in samples. It is `None` if the files say how far apart their
    /// samples are, since the mosaic then has a size in metres.
    pub fn unscaled_size(&self) -> Option<[usize; 2]> {
        let first = &self.files[0];
        if self.system.is_some() || first.location.is_some() || first.spacing.is_some() {
            return None;
        }
        let extent = self.extent_on(Lattice::UNIT);
        Some([extent.width(), extent.height()])
    }

    /// The indices on `lattice` that each file spans.
    fn file_extents_on(&self, lattice: Lattice) -> impl Iterator<Item = Rect> {
        let placed_files = self.files.iter().zip(&self.placements);
        placed_files.map(move |(file, placement)| lattice.covering(placement.lattice, file.rect))
    }

    /// The indices on `lattice` that all the files span together.
    fn extent_on(&self, lattice: Lattice) -> Rect {
        let extent = self.file_extents_on(lattice).reduce(|all, one| all.union(&one));
        extent.unwrap_or(self.files[0].rect)
    }

    /// An error about the mosaic as a whole, which names its last file.
    fn error(&self, cause: impl Display, help: &str) -> Error {
        Error::new(&self.files[self.files.len() - 1].path, cause, help)
    }
}
