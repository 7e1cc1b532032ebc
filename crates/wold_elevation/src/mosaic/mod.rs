//! Several elevation files as one piece of ground.

mod crop;
mod native;
mod paint;
mod place;

pub use place::MosaicPlacement;

use std::fmt::Display;
use std::path::PathBuf;

use wold_core::{Error, Result};

use crate::ReadOptions;
use crate::formats::RasterFile;
use crate::lattice::Lattice;
use crate::layout::{Content, FilePlacement, place_files};
use crate::registration::LocatedFile;

/// Elevation files whose headers have been read, and whose places among one another are known.
pub struct Mosaic {
    /// There is at least one.
    files: Vec<RasterFile>,
    /// Where each file lies.
    placements: Vec<FilePlacement>,
    options: ReadOptions,
    /// What was assumed in laying the files out, for the user to read.
    notes: Vec<String>,
}

impl Mosaic {
    /// Reads the headers of one or more files.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::new("", "there is no file to import", "name one"));
        }
        let mut files = Vec::new();
        for path in paths {
            files.extend(RasterFile::open_heights(path, options)?);
        }
        let mut notes = Vec::new();
        let placements = place_files(&files, options, Content::Heights, &mut notes)?;
        Ok(Self { files, placements, options: options.clone(), notes })
    }

    /// The mosaic's width and height in samples. It is `None` if the files say how far apart their
    /// samples are, since the mosaic then has a size in metres.
    pub fn unscaled_size(&self) -> Option<[usize; 2]> {
        let first = &self.files[0];
        if self.placements[0].axes.is_some() || first.location.is_some() || first.spacing.is_some()
        {
            return None;
        }
        let placed_files = self.files.iter().zip(&self.placements);
        let extents = placed_files
            .map(|(file, placement)| Lattice::UNIT.covering(placement.lattice, file.rect));
        let extent = extents.reduce(|all, one| all.union(&one))?;
        Some([extent.width(), extent.height()])
    }

    /// Each file with its place on a map. It is empty if the files lie on none.
    fn located_files(&self) -> Vec<LocatedFile<'_>> {
        let placed_files = self.files.iter().zip(&self.placements);
        placed_files.filter_map(|(file, placement)| placement.locate(file)).collect()
    }

    /// An error about the mosaic as a whole, which names its last file.
    fn error(&self, cause: impl Display, help: &str) -> Error {
        Error::new(&self.files[self.files.len() - 1].path, cause, help)
    }
}
