//! A raster of any size, kept in a scratch file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use wold_core::{IoContext, Raster, Rect, Result, SECTOR_CELLS};

/// Values are stored XORed with this, so that the parts never written read as NaN.
const NAN_BITS: u32 = f32::NAN.to_bits();

/// A raster of heights in metres, with NaN for no data, that may be larger than memory.
///
/// It lies in a scratch file with no name, so nothing outlives the process. Threads may share it.
#[derive(Debug)]
pub struct Canvas {
    rect: Rect,
    folder: PathBuf,
    scratch: Mutex<ScratchFile>,
}

/// The file of a [`Canvas`], which is laid out sector by sector.
#[derive(Debug)]
struct ScratchFile {
    file: File,
    /// For each sector, how many of its samples have data.
    known: Raster<u32>,
}

/// The part of a [`Canvas`] that lies in one sector.
pub(crate) struct SectorPart {
    pub(crate) rect: Rect,
    /// How many of its samples have data.
    pub(crate) known: usize,
}

impl Canvas {
    /// A canvas with no data, whose file lies in `folder`.
    pub fn new(rect: Rect, folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).in_file(folder)?;
        let scratch = Mutex::new(ScratchFile { file, known: Raster::filled(rect.sectors(), 0) });
        Ok(Self { rect, folder: folder.to_owned(), scratch })
    }

    /// The samples that the canvas holds.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// Writes the values of `block` that are not NaN, as far as they lie on the canvas.
    pub fn paint(&self, block: &Raster<f32>) -> Result<()> {
        let Some(inside) = block.rect().intersection(&self.rect) else { return Ok(()) };
        let overwrite = |old: &mut f32, new: f32| *old = if new.is_nan() { *old } else { new };
        for sector in inside.sectors().points() {
            let mut scratch = self.scratch.lock();
            let mut rows = scratch.read(sector, inside).in_file(&self.folder)?;
            let known_before = count_known(&rows);
            // The rows span the whole sector, so crop a block that reaches past the canvas.
            if inside != block.rect()
                && let Some(part) = rows.rect().intersection(&inside)
            {
                rows.merge(&block.reframed(part), overwrite);
            } else {
                rows.merge(block, overwrite);
            }
            let gained = count_known(&rows) - known_before;
            scratch.write(sector, rows).in_file(&self.folder)?;
            scratch.known[sector] += gained;
        }
        Ok(())
    }

    /// The values over `rect`, with NaN outside the canvas.
    pub fn read(&self, rect: Rect) -> Result<Raster<f32>> {
        let mut values = Raster::filled(rect, f32::NAN);
        if let Some(inside) = rect.intersection(&self.rect) {
            for sector in inside.sectors().points() {
                let rows = self.scratch.lock().read(sector, inside).in_file(&self.folder)?;
                values.paste(&rows);
            }
        }
        Ok(values)
    }

    /// Another empty canvas in the same folder.
    pub(crate) fn sibling(&self, rect: Rect) -> Result<Self> {
        Self::new(rect, &self.folder)
    }

    /// The canvas's part of each sector that it touches.
    pub(crate) fn parts(&self) -> Vec<SectorPart> {
        let scratch = self.scratch.lock();
        let part = |sector| {
            let rect = Rect::of_sector(sector).intersection(&self.rect)?;
            Some(SectorPart { rect, known: scratch.known[sector] as usize })
        };
        self.rect.sectors().points().filter_map(part).collect()
    }
}

impl ScratchFile {
    /// Reads the whole rows of a sector that `touching` reaches.
    fn read(&mut self, sector: [i32; 2], touching: Rect) -> io::Result<Raster<f32>> {
        let mut rect = Rect::of_sector(sector);
        rect.first[1] = rect.first[1].max(touching.first[1]);
        rect.last[1] = rect.last[1].min(touching.last[1]);
        let mut bits = vec![0_u32; rect.area()];
        if self.known[sector] > 0 {
            self.seek(sector, rect)?;
            // What lies past the end of the file was never written.
            let mut unread: &mut [u8] = bytemuck::cast_slice_mut(&mut bits);
            while let count @ 1.. = self.file.read(unread)? {
                unread = &mut unread[count..];
            }
        }
        Ok(Raster::new(rect, bits.into_iter().map(|v| f32::from_bits(v ^ NAN_BITS)).collect()))
    }

    /// Writes back whole rows of a sector.
    fn write(&mut self, sector: [i32; 2], rows: Raster<f32>) -> io::Result<()> {
        self.seek(sector, rows.rect())?;
        let bits: Vec<u32> =
            rows.into_values().into_iter().map(|v| v.to_bits() ^ NAN_BITS).collect();
        self.file.write_all(bytemuck::cast_slice(&bits))
    }

    /// Goes to the first of some `rows` of a sector.
    fn seek(&mut self, sector: [i32; 2], rows: Rect) -> io::Result<u64> {
        let sectors = self.known.rect();
        let side = SECTOR_CELLS as u64;
        let [x, z] = [0, 1].map(|axis| (sector[axis] - sectors.first[axis]) as u64);
        let sector_number = z * sectors.width() as u64 + x;
        let row = sector_number * side + rows.first[1].rem_euclid(SECTOR_CELLS) as u64;
        self.file.seek(SeekFrom::Start(row * side * size_of::<f32>() as u64))
    }
}

/// How many of the values are not NaN.
fn count_known(values: &Raster<f32>) -> u32 {
    values.values().iter().map(|value| u32::from(!value.is_nan())).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_data_wins_but_no_data_erases_nothing() {
        let rect = Rect { first: [-300, -5], last: [10, 300] };
        let canvas = Canvas::new(rect, &std::env::temp_dir()).unwrap();
        canvas.paint(&Raster::from_fn(rect.grown(3), |[x, z]| (x + 1000 * z) as f32)).unwrap();
        canvas.paint(&Raster::new(Rect::sized([-1, 255], 2, 1), vec![f32::NAN, 7.0])).unwrap();
        let read = canvas.read(rect.grown(1)).unwrap();
        assert_eq!(
            [[-1, 255], [0, 255], [-300, 300]].map(|at| read[at]),
            [254_999.0, 7.0, 299_700.0]
        );
        assert!(read[[11, 0]].is_nan());
        assert!(canvas.parts().iter().all(|part| part.rect.area() == part.known));
    }
}
