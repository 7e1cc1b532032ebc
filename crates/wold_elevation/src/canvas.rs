//! A raster of any size, kept in a scratch file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use wold_core::{IoContext, Raster, Rect, Result, SECTOR_CELLS};

/// Values are stored XORed with this, so that the parts never written read as NaN.
const NAN_BITS: u32 = f32::NAN.to_bits();

/// Heights in metres, with NaN for no data. Its file has no name, so nothing outlives the process.
#[derive(Debug)]
pub struct Canvas {
    rect: Rect,
    folder: PathBuf,
    store: Mutex<Store>,
}

/// The file, laid out sector by sector, and how many samples of each sector have data.
#[derive(Debug)]
struct Store {
    file: File,
    known: Raster<u32>,
}

impl Canvas {
    /// A canvas with no data, whose file lies in `folder`.
    pub fn new(rect: Rect, folder: &Path) -> Result<Self> {
        let file = tempfile::tempfile_in(folder).in_file(folder)?;
        let store = Mutex::new(Store { file, known: Raster::filled(rect.sectors(), 0) });
        Ok(Self { rect, folder: folder.to_owned(), store })
    }

    /// The samples that it holds.
    pub fn rect(&self) -> Rect {
        self.rect
    }

    /// Lays down the values of `block` that are not NaN.
    pub fn paint(&self, block: &Raster<f32>) -> Result<()> {
        let Some(inside) = block.rect().intersection(&self.rect) else { return Ok(()) };
        for sector in inside.sectors().points() {
            let mut store = self.lock();
            let mut rows = store.read(sector, inside).in_file(&self.folder)?;
            let before = count_known(&rows);
            let lay = |old: &mut f32, new: f32| *old = if new.is_nan() { *old } else { new };
            match (inside == block.rect(), rows.rect().intersection(&inside)) {
                (false, Some(part)) => rows.merge(&block.reframed(part), lay),
                _ => rows.merge(block, lay),
            }
            let gained = count_known(&rows) - before;
            store.write(sector, rows).in_file(&self.folder)?;
            store.known[sector] += gained;
        }
        Ok(())
    }

    /// The values over `rect`, with NaN outside the canvas.
    pub fn read(&self, rect: Rect) -> Result<Raster<f32>> {
        let mut values = Raster::filled(rect, f32::NAN);
        if let Some(inside) = rect.intersection(&self.rect) {
            for sector in inside.sectors().points() {
                let rows = self.lock().read(sector, inside).in_file(&self.folder)?;
                values.paste(&rows);
            }
        }
        Ok(values)
    }

    /// Another empty canvas in the same folder.
    pub(crate) fn sibling(&self, rect: Rect) -> Result<Self> {
        Self::new(rect, &self.folder)
    }

    /// The canvas's part of each sector, and how many of its samples have data.
    pub(crate) fn parts(&self) -> Vec<(Rect, usize)> {
        let store = self.lock();
        let part = |sector| {
            Some((Rect::of_sector(sector).intersection(&self.rect)?, store.known[sector] as usize))
        };
        self.rect.sectors().points().filter_map(part).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Store {
    /// The whole rows of a sector that `touching` reaches.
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

    fn write(&mut self, sector: [i32; 2], rows: Raster<f32>) -> io::Result<()> {
        self.seek(sector, rows.rect())?;
        let bits: Vec<u32> =
            rows.into_values().into_iter().map(|v| v.to_bits() ^ NAN_BITS).collect();
        self.file.write_all(bytemuck::cast_slice(&bits))
    }

    fn seek(&mut self, sector: [i32; 2], rows: Rect) -> io::Result<u64> {
        let (sectors, side) = (self.known.rect(), SECTOR_CELLS as u64);
        let [x, z] = [0, 1].map(|axis| (sector[axis] - sectors.first[axis]) as u64);
        let row =
            (z * sectors.width() as u64 + x) * side + rows.first[1].rem_euclid(SECTOR_CELLS) as u64;
        self.file.seek(SeekFrom::Start(row * side * 4))
    }
}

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
        assert!(canvas.parts().iter().all(|(part, known)| part.area() == *known));
    }
}
