//! Reads a mosaic's files onto a canvas.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use wold_core::{Progress, Result};

use super::{Mosaic, MosaicPlacement};
use crate::Canvas;
use crate::registration::Registration;
use crate::resample::{Kernel, resample};
use crate::units::{Conversion, MAX_EARTHLY_HEIGHT, conversions};
use crate::warp::warp;

impl Mosaic {
    /// Paints the files onto `canvas` in order, in metres and at `placement`. Samples with no data
    /// leave the canvas as it was. Returns notes for the user.
    pub fn paint(
        &self,
        placement: &MosaicPlacement,
        canvas: &Canvas,
        progress: Progress,
    ) -> Result<Vec<String>> {
        let mut notes = self.notes.clone();
        notes.extend(self.files.iter().flat_map(|file| file.notes_with_path()));
        let painter = MosaicPainter {
            mosaic: self,
            placement,
            conversions: conversions(&self.files, &self.options, &mut notes)?,
            progress,
            total_samples: self.files.iter().map(|file| file.rect.area() as u64).sum(),
            samples_read: AtomicU64::new(0),
            samples_with_data: AtomicU64::new(0),
            extremes: Mutex::new([f32::MAX, f32::MIN]),
        };
        // What a region leaves out must not replace the ground around it.
        let is_cropped = self.options.region.is_some() && canvas.rect() != placement.covered;
        let cropped = is_cropped.then(|| canvas.sibling(placement.covered)).transpose()?;
        let mut next_file = 0;
        while next_file < self.files.len() {
            next_file += painter.paint_run(next_file, cropped.as_ref().unwrap_or(canvas))?;
        }
        if let Some(cropped) = cropped {
            for part in cropped.parts() {
                canvas.paint(&cropped.read(part.rect)?)?;
            }
        }
        painter.report(&mut notes)?;
        Ok(notes)
    }
}

/// The state of one call of [`Mosaic::paint`]. A file may be read on several threads.
struct MosaicPainter<'a> {
    mosaic: &'a Mosaic,
    placement: &'a MosaicPlacement,
    /// How each file's values become metres.
    conversions: Vec<Conversion>,
    progress: Progress<'a>,
    total_samples: u64,
    samples_read: AtomicU64,
    samples_with_data: AtomicU64,
    /// The lowest and the highest height so far.
    extremes: Mutex<[f32; 2]>,
}

impl MosaicPainter<'_> {
    /// Paints the run of files from the `first`th that lie on one lattice, and returns how many
    /// those are.
    fn paint_run(&self, first: usize, canvas: &Canvas) -> Result<usize> {
        let world = self.placement.lattice;
        let files = &self.mosaic.files[first..];
        let registrations = &self.placement.registrations[first..];
        let registered = || files.iter().zip(registrations);
        let offsets: Vec<[i32; 2]> =
            registered().map_while(|(file, own)| own.offset_on(world, file.rect)).collect();
        if !offsets.is_empty() {
            self.paint_files(first, &offsets, canvas)?;
            return Ok(offsets.len());
        }

        // Files on one lattice are joined before they are resampled, so that they have no seam.
        let offsets: Vec<[i32; 2]> = registered()
            .map_while(|(file, own)| registrations[0].offset_of(own, file.rect))
            .collect();
        let mut extent = files[0].rect;
        for (file, &offset) in files.iter().zip(&offsets) {
            extent = extent.union(&file.rect.shifted(offset));
        }
        let joined = canvas.sibling(extent)?;
        self.paint_files(first, &offsets, &joined)?;
        match &registrations[0] {
            Registration::Aligned(lattice) => {
                resample(&joined, *lattice, canvas, world, Kernel::Cubic)?
            }
            Registration::Warped(mapping) => {
                let covered = mapping.covering(world, extent, 0.5).grown(1);
                warp(&joined, mapping, canvas, (world, covered), Kernel::Cubic)?;
            }
        }
        Ok(offsets.len().max(1))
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
        // Comparing in lanes lets the loop vectorise. NaN compares as false, so it is left out.
        let mut lows = [f32::MAX; 8];
        let mut highs = [f32::MIN; 8];
        let (whole, rest) = heights.as_chunks::<8>();
        let last = std::array::from_fn(|lane| rest.get(lane).copied().unwrap_or(f32::NAN));
        for lanes in whole.iter().chain([&last]) {
            for lane in 0..8 {
                lows[lane] = if lanes[lane] < lows[lane] { lanes[lane] } else { lows[lane] };
                highs[lane] = if lanes[lane] > highs[lane] { lanes[lane] } else { highs[lane] };
            }
        }
        let [low, high] = &mut *self.extremes.lock();
        *low = lows.into_iter().fold(*low, f32::min);
        *high = highs.into_iter().fold(*high, f32::max);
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
        let [low, high] = *self.extremes.lock();
        let farthest = if -low > high { low } else { high };
        let is_on_earth = self.placement.georeference.as_ref().is_some_and(|map| map.is_on_earth());
        if is_on_earth && f64::from(farthest.abs()) > MAX_EARTHLY_HEIGHT {
            notes.push(format!(
                "heights reach {farthest} m, which the Earth's do not; check --nodata and --height-unit"
            ));
        }
        let may_be_fractions = low >= 0.0
            && high <= 1.0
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
