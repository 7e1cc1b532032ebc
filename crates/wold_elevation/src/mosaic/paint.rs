//! Reads a mosaic's files onto a canvas.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use wold_core::{Progress, Result};

use super::{Mosaic, MosaicPlacement};
use crate::Canvas;
use crate::georeference::Lattice;
use crate::resample::{Kernel, resample};
use crate::units::{Conversion, conversions};

impl Mosaic {
    /// Paints the files onto `canvas` in order, in metres and at `placement`. Samples with no data
    /// leave the canvas as it was. Returns notes for the user.
    pub fn paint(
        &self,
        placement: &MosaicPlacement,
        canvas: &Canvas,
        progress: Progress,
    ) -> Result<Vec<String>> {
        let mut notes = Vec::new();
        for file in &self.files {
            for note in &file.notes {
                notes.push(format!("{}: {note}", file.path.display()));
            }
        }
        let painter = MosaicPainter {
            mosaic: self,
            conversions: conversions(&self.files, &self.options, &mut notes)?,
            progress,
            total_samples: self.files.iter().map(|file| file.rect.area() as u64).sum(),
            samples_read: AtomicU64::new(0),
            samples_with_data: AtomicU64::new(0),
            exceeds_unit_range: AtomicBool::new(false),
        };
        let mut next_file = 0;
        while next_file < self.files.len() {
            next_file += painter.paint_run(next_file, placement.lattice, canvas)?;
        }
        painter.report(&mut notes)?;
        Ok(notes)
    }
}

/// The state of one call of [`Mosaic::paint`]. A file may be read on several threads.
struct MosaicPainter<'a> {
    mosaic: &'a Mosaic,
    /// How each file's values become metres.
    conversions: Vec<Conversion>,
    progress: Progress<'a>,
    total_samples: u64,
    samples_read: AtomicU64,
    samples_with_data: AtomicU64,
    /// Whether any height lies outside 0 to 1 m.
    exceeds_unit_range: AtomicBool,
}

impl MosaicPainter<'_> {
    /// Paints the run of files from the `first`th that lie on one lattice, and returns how many
    /// those are. The samples of `canvas` lie on `world`.
    fn paint_run(&self, first: usize, world: Lattice, canvas: &Canvas) -> Result<usize> {
        let offsets = self.aligned_offsets(first, world);
        if !offsets.is_empty() {
            self.paint_files(first, &offsets, canvas)?;
            return Ok(offsets.len());
        }

        // Files on one lattice are joined before they are resampled, so that they have no seam.
        let files = &self.mosaic.files[first..];
        let lattice = self.mosaic.placements[first].lattice;
        let offsets = self.aligned_offsets(first, lattice);
        let mut extent = files[0].rect;
        for (file, &offset) in files.iter().zip(&offsets) {
            extent = extent.union(&file.rect.shifted(offset));
        }
        let joined = canvas.sibling(extent)?;
        self.paint_files(first, &offsets, &joined)?;
        resample(&joined, lattice, canvas, world, Kernel::Cubic)?;
        Ok(offsets.len().max(1))
    }

    /// The offset on `lattice` of each file from the `first`th, for as long as they line up with it.
    fn aligned_offsets(&self, first: usize, lattice: Lattice) -> Vec<[i32; 2]> {
        let placed_files = self.mosaic.files.iter().zip(&self.mosaic.placements).skip(first);
        placed_files
            .map_while(|(file, placement)| lattice.offset_of(placement.lattice, file.rect))
            .collect()
    }

    /// Paints one file at each of `offsets`, starting with the `first`th.
    fn paint_files(&self, first: usize, offsets: &[[i32; 2]], canvas: &Canvas) -> Result<()> {
        for (index, &offset) in (first..).zip(offsets) {
            let file = &self.mosaic.files[index];
            let placement = &self.mosaic.placements[index];
            file.read(&|mut block| {
                self.conversions[index].apply(block.values_mut());
                self.record_statistics(block.values());
                let count = block.values().len() as u64;
                canvas.paint(&placement.north_up(block, file.rect).shifted(offset))?;
                let read = self.samples_read.fetch_add(count, Relaxed) + count;
                (self.progress)("reading", read, self.total_samples);
                Ok(())
            })?;
        }
        Ok(())
    }

    fn record_statistics(&self, heights: &[f32]) {
        let with_data = heights.iter().filter(|height| !height.is_nan()).count();
        self.samples_with_data.fetch_add(with_data as u64, Relaxed);
        let exceeds_unit_range = heights.iter().any(|height| (height - 0.5).abs() > 0.5);
        self.exceeds_unit_range.fetch_or(exceeds_unit_range, Relaxed);
    }

    /// Notes what the user should know of the heights that were read, and refuses files with none.
    fn report(&self, notes: &mut Vec<String>) -> Result<()> {
        let missing = self.total_samples.saturating_sub(self.samples_with_data.load(Relaxed));
        if missing == self.total_samples {
            let help = "check the file, and --nodata and --sample";
            return Err(self.mosaic.error("every cell is no-data", help));
        }
        if missing > 0 {
            let percent = 100.0 * missing as f64 / self.total_samples as f64;
            let cells = if missing == 1 { "cell" } else { "cells" };
            notes.push(format!(
                "filled {missing} no-data {cells} ({percent:.2}%) from the ground around"
            ));
        }
        let may_be_fractions = !self.exceeds_unit_range.load(Relaxed)
            && self.mosaic.files[0].value_type.is_float()
            && self.mosaic.options.range.is_none();
        if may_be_fractions {
            let note =
                "all heights lie between 0 and 1 m; if they are fractions, give --range LOW,HIGH";
            notes.push(note.into());
        }
        Ok(())
    }
}
