//! Images that hold anything but heights: weights, masks and colours.

use std::path::{Path, PathBuf};

use wold_core::{Error, Rect, Result};

use crate::formats::ElevationFile;
use crate::georeference::{Lattice, System};
use crate::layout::{Placement, index_in_name, place};
use crate::resample::{Kernel, resample};
use crate::{Canvas, Georeference, ReadOptions};

/// One image, whole or in tiles.
pub struct Map {
    files: Vec<ElevationFile>,
    /// With what is added to each file's indices to give the image's.
    placements: Vec<(Placement, [i32; 2])>,
    pixels: Rect,
    system: Option<System>,
    options: ReadOptions,
}

/// A path without the `_x0_y0` that tells the tiles of one image apart.
fn image_of(path: &Path) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_index = |word: &&str| {
        word.strip_prefix(['x', 'y']).is_some_and(|number| number.parse::<i16>().is_ok())
    };
    match index_in_name(path) {
        Some(_) => path.with_file_name(
            stem.split(['_', ' ', '.'])
                .filter(|word| !is_index(word))
                .collect::<Vec<_>>()
                .join("_")
                + " tiles",
        ),
        None => path.to_owned(),
    }
}

/// The place of the first of `pixels` among as many `samples`, and the step to the next.
///
/// Terrain tools mean one of three things, which their sizes tell apart.
fn fit(pixels: usize, samples: usize) -> [f64; 2] {
    let are_kin = |a: usize, b: usize| {
        a.min(b) > 0 && a.max(b).is_multiple_of(a.min(b)) && (a.max(b) / a.min(b)).is_power_of_two()
    };
    let (many, ours) = (pixels as f64, samples as f64);
    if are_kin(pixels - 1, samples - 1) {
        // 513 pixels over 1025 samples: the corners meet.
        [0.0, (ours - 1.0) / (many - 1.0)]
    } else if are_kin(pixels, samples - 1) {
        // 512 over 1025: the pixels cover the cells.
        [(ours - 1.0) / many / 2.0, (ours - 1.0) / many]
    } else {
        // 512 over 1024: both images cover one area.
        [ours / many / 2.0 - 0.5, ours / many]
    }
}

impl Map {
    /// Sorts files into images, in the order of each one's first file.
    pub fn open_all(paths: &[PathBuf], options: &ReadOptions) -> Result<Vec<Self>> {
        let mut images: Vec<(PathBuf, Vec<ElevationFile>)> = Vec::new();
        for path in paths {
            let (image, file) =
                (image_of(path), ElevationFile::open_channel(path, options, Some(0))?);
            match images.iter_mut().find(|(other, _)| *other == image) {
                Some((_, files)) => files.push(file),
                None => images.push((image, vec![file])),
            }
        }
        images.into_iter().map(|(_, files)| Self::join(files, options)).collect()
    }

    fn join(files: Vec<ElevationFile>, options: &ReadOptions) -> Result<Self> {
        let (system, placements) = place(&files, options, true)?;
        let (first, mut pixels) = (placements[0].lattice, files[0].rect);
        let placements = files
            .iter()
            .zip(placements)
            .map(|(file, placement)| {
                let offset = first.offset_of(placement.lattice, file.rect).ok_or_else(|| {
                    Error::new(
                        &file.path,
                        format!(
                            "its pixels do not line up with those of {}",
                            files[0].path.display()
                        ),
                        "export all tiles at one size",
                    )
                })?;
                pixels = pixels.union(&file.rect.shifted(offset));
                Ok((placement, offset))
            })
            .collect::<Result<_>>()?;
        if pixels.area() / 64 > files.iter().map(|file| file.rect.area()).sum() {
            return Err(Error::new(
                &files[0].path,
                "these tiles are not neighbours",
                "name all tiles of the map",
            ));
        }
        Ok(Self { files, placements, pixels, system, options: options.clone() })
    }

    /// The file to blame for a fault in the whole.
    pub fn path(&self) -> &Path {
        &self.files[0].path
    }

    /// 1 for grey, 2 with opacity, 3 for colour, or 4. Tools leave out of a tile what it does not need, so this is the most.
    pub fn channels(&self) -> usize {
        self.files.iter().map(|file| file.channels.min(4)).max().unwrap_or(1)
    }

    /// Whether its colours, if it has any, are linear light and not sRGB.
    pub fn is_linear(&self) -> bool {
        self.files[0].is_linear
    }

    /// Pixels across and down.
    pub fn size(&self) -> [usize; 2] {
        [self.pixels.width(), self.pixels.height()]
    }

    /// The samples that it covers in a world with this georeference, if it has one that agrees.
    pub fn located(&self, world: &Georeference) -> Option<Rect> {
        self.system
            .filter(|system| system.agrees_with(&world.system))
            .map(|_| world.lattice().covering(self.placements[0].0.lattice, self.pixels))
    }

    /// Paints a channel, as shares from 0 to 1 with no curve applied. It goes by the georeference if
    /// one is given, and is else stretched over `samples`.
    pub fn paint(
        &self,
        channel: usize,
        (samples, world): (Rect, Option<&Georeference>),
        canvas: &Canvas,
    ) -> Result<()> {
        let joined = canvas.sibling(self.pixels)?;
        let opacity = self.channels().is_multiple_of(2).then(|| self.channels() - 1);
        for (file, (placement, offset)) in self.files.iter().zip(&self.placements) {
            let own = match (Some(channel) == opacity, file.channels) {
                (true, 1 | 3) => {
                    joined.paint(&wold_core::Raster::filled(file.rect.shifted(*offset), 1.0))?;
                    continue;
                }
                (true, channels) => channels.min(4) - 1,
                (false, 1 | 2) => 0,
                (false, _) => channel,
            };
            let file = ElevationFile::open_channel(&file.path, &self.options, Some(own))?;
            let (most, nodata) =
                (file.number.limits()[1] as f32, file.nodata.map(|value| value as f32));
            file.read(&|block| {
                let shares = block.map(|value| {
                    if Some(value) == nodata || !value.is_finite() {
                        0.0
                    } else {
                        (value / most).max(0.0)
                    }
                });
                joined.paint(&placement.upright(shares, file.rect).shifted(*offset))
            })?;
        }
        let (from, to) = match world {
            Some(world) => (self.placements[0].0.lattice, world.lattice()),
            None => {
                let fits = [
                    fit(self.pixels.width(), samples.width()),
                    fit(self.pixels.height(), samples.height()),
                ];
                let first = [0, 1].map(|axis| {
                    f64::from(samples.first[axis]) + fits[axis][0]
                        - f64::from(self.pixels.first[axis]) * fits[axis][1]
                });
                (Lattice { first, step: fits.map(|fit| fit[1]) }, Lattice::UNIT)
            }
        };
        resample(&joined, from, canvas, to, Kernel::Linear)
    }
}
