//! Images that hold anything but heights: weights, masks and colours.

use std::path::{Path, PathBuf};

use wold_core::{Error, Raster, Rect, Result};

use crate::formats::RasterFile;
use crate::georeference::{CoordinateSystem, Lattice};
use crate::layout::{Content, FilePlacement, Layout, index_in_name};
use crate::resample::{Kernel, resample};
use crate::{Canvas, Georeference, ReadOptions};

/// An image that spans this many times the pixels of its tiles is taken for a mistake.
const MAX_SPAN_PER_PIXEL: usize = 64;

/// An image of weights, masks or colours, in one file or in tiles, whose headers have been read.
pub struct MapImage {
    tiles: Vec<MapTile>,
    /// The pixels that the tiles span together, counted from the first tile's corner.
    pixels: Rect,
    system: Option<CoordinateSystem>,
    options: ReadOptions,
}

/// One file of an image.
struct MapTile {
    file: RasterFile,
    placement: FilePlacement,
    /// What is added to the file's indices to give the image's.
    offset: [i32; 2],
}

impl MapImage {
    /// Opens files, and groups those that are tiles of one image, such as `rock_x0_y0.png` and
    /// `rock_x1_y0.png`. The images come in the order of their first files.
    pub fn open_all(paths: &[PathBuf], options: &ReadOptions) -> Result<Vec<Self>> {
        let mut images: Vec<(PathBuf, Vec<RasterFile>)> = Vec::new();
        for path in paths {
            let name = image_name(path);
            let file = RasterFile::open_channel(path, options, 0)?;
            match images.iter_mut().find(|(other, _)| *other == name) {
                Some((_, files)) => files.push(file),
                None => images.push((name, vec![file])),
            }
        }
        images.into_iter().map(|(_, files)| Self::from_tiles(files, options)).collect()
    }

    fn from_tiles(files: Vec<RasterFile>, options: &ReadOptions) -> Result<Self> {
        let Layout { system, placements } = Layout::of(&files, options, Content::Map)?;
        let first_path = files[0].path.clone();
        let first_lattice = placements[0].lattice;
        let mut pixels = files[0].rect;
        let mut tiles = Vec::new();
        for (file, placement) in files.into_iter().zip(placements) {
            let Some(offset) = first_lattice.offset_of(placement.lattice, file.rect) else {
                let cause =
                    format!("its pixels do not line up with those of {}", first_path.display());
                return Err(Error::new(&file.path, cause, "export all tiles at one size"));
            };
            pixels = pixels.union(&file.rect.shifted(offset));
            tiles.push(MapTile { file, placement, offset });
        }
        let pixels_in_tiles = tiles.iter().map(|tile| tile.file.rect.area()).sum();
        if pixels.area() / MAX_SPAN_PER_PIXEL > pixels_in_tiles {
            let cause = "these tiles are not neighbours";
            return Err(Error::new(first_path, cause, "name all tiles of the map"));
        }
        Ok(Self { tiles, pixels, system, options: options.clone() })
    }

    /// The image's first file, for errors about the whole image to name.
    pub fn path(&self) -> &Path {
        &self.tiles[0].file.path
    }

    /// How many channels the image has: 1 for grey, 2 for grey with opacity, 3 for colour, or 4 for
    /// colour with opacity. Tools leave out of a tile what it does not need, so this is the most
    /// that any tile has.
    pub fn channels(&self) -> usize {
        self.tiles.iter().map(|tile| tile.file.channels.min(4)).max().unwrap_or(1)
    }

    /// Whether the image's colours, if it has any, are linear light and not sRGB.
    pub fn is_linear(&self) -> bool {
        self.tiles[0].file.is_linear
    }

    /// The image's width and height in pixels.
    pub fn size(&self) -> [usize; 2] {
        [self.pixels.width(), self.pixels.height()]
    }

    /// The samples that the image covers in a world with this georeference. It is `None` unless
    /// the image has a georeference in the same coordinate system.
    pub fn covered_samples(&self, world: &Georeference) -> Option<Rect> {
        let is_same_system = self.system?.agrees_with(&world.system);
        is_same_system.then(|| world.lattice().covering(self.lattice(), self.pixels))
    }

    /// Paints one channel onto `canvas`, as shares from 0 to 1 with no curve applied.
    ///
    /// The image is placed by the `world`'s georeference if one is given, and is else stretched
    /// over `samples`.
    pub fn paint(
        &self,
        channel: usize,
        (samples, world): (Rect, Option<&Georeference>),
        canvas: &Canvas,
    ) -> Result<()> {
        let joined = canvas.sibling(self.pixels)?;
        for tile in &self.tiles {
            self.paint_tile(tile, channel, &joined)?;
        }
        match world {
            Some(world) => {
                resample(&joined, self.lattice(), canvas, world.lattice(), Kernel::Linear)
            }
            None => resample(
                &joined,
                self.stretched_over(samples),
                canvas,
                Lattice::UNIT,
                Kernel::Linear,
            ),
        }
    }

    /// Paints one tile's part of one of the image's channels onto a canvas of the image's pixels.
    fn paint_tile(&self, tile: &MapTile, channel: usize, canvas: &Canvas) -> Result<()> {
        let Some(channel) = self.channel_in_file(channel, &tile.file) else {
            return canvas.paint(&Raster::filled(tile.file.rect.shifted(tile.offset), 1.0));
        };
        let file = RasterFile::open_channel(&tile.file.path, &self.options, channel)?;
        let [_, full_scale] = file.value_type.limits().map(|limit| limit as f32);
        let nodata = file.nodata.map(|value| value as f32);
        let to_share = |value: f32| {
            let is_missing = Some(value) == nodata || !value.is_finite();
            if is_missing { 0.0 } else { (value / full_scale).max(0.0) }
        };
        file.read(&|block| {
            let shares = tile.placement.north_up(block.map(to_share), file.rect);
            canvas.paint(&shares.shifted(tile.offset))
        })
    }

    /// Which of a file's channels holds one of the image's. A grey file gives its grey for every
    /// colour. It is `None` for the opacity of a file that has none, and so is opaque.
    fn channel_in_file(&self, channel: usize, file: &RasterFile) -> Option<usize> {
        let is_opacity = self.channels().is_multiple_of(2) && channel == self.channels() - 1;
        match file.channels {
            1 | 3 if is_opacity => None,
            channels if is_opacity => Some(channels.min(4) - 1),
            1 | 2 => Some(0),
            _ => Some(channel),
        }
    }

    /// Where the image's pixels lie on the map.
    fn lattice(&self) -> Lattice {
        self.tiles[0].placement.lattice
    }

    /// Where the image's pixels lie, in the world's sample indices, when it spans `samples`.
    fn stretched_over(&self, samples: Rect) -> Lattice {
        let stretches = [
            Stretch::of(self.pixels.width(), samples.width()),
            Stretch::of(self.pixels.height(), samples.height()),
        ];
        let first = [0, 1].map(|axis| {
            let Stretch { start, step } = stretches[axis];
            f64::from(samples.first[axis]) + start - f64::from(self.pixels.first[axis]) * step
        });
        Lattice { first, step: stretches.map(|stretch| stretch.step) }
    }
}

/// A name that all tiles of one image share: the path without its `_x0_y0`.
fn image_name(path: &Path) -> PathBuf {
    if index_in_name(path).is_none() {
        return path.to_owned();
    }
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_index = |word: &str| {
        word.strip_prefix(['x', 'y']).is_some_and(|number| number.parse::<i16>().is_ok())
    };
    let words: Vec<&str> = stem.split(['_', ' ', '.']).filter(|word| !is_index(word)).collect();
    path.with_file_name(words.join("_") + " tiles")
}

/// How a row of pixels lies along a row of samples.
#[derive(Clone, Copy)]
struct Stretch {
    /// Samples from the first sample to the first pixel.
    start: f64,
    /// Samples from one pixel to the next.
    step: f64,
}

impl Stretch {
    /// Lays `pixels` along `samples`. Terrain tools mean one of three things, which their sizes
    /// tell apart.
    fn of(pixels: usize, samples: usize) -> Self {
        let pixel_count = pixels as f64;
        let sample_count = samples as f64;
        if ratio_is_power_of_two(pixels - 1, samples - 1) {
            // 513 pixels over 1025 samples: the corners meet.
            Self { start: 0.0, step: (sample_count - 1.0) / (pixel_count - 1.0) }
        } else if ratio_is_power_of_two(pixels, samples - 1) {
            // 512 over 1025: the pixels cover the cells.
            let step = (sample_count - 1.0) / pixel_count;
            Self { start: step / 2.0, step }
        } else {
            // 512 over 1024: both images cover one area.
            let step = sample_count / pixel_count;
            Self { start: step / 2.0 - 0.5, step }
        }
    }
}

/// Whether the larger of two counts is the smaller times 1, 2, 4 or so on.
fn ratio_is_power_of_two(a: usize, b: usize) -> bool {
    let smaller = a.min(b);
    let larger = a.max(b);
    smaller > 0 && larger.is_multiple_of(smaller) && (larger / smaller).is_power_of_two()
}
