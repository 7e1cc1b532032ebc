//! Images that hold anything but heights: weights, masks and colours.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use glam::DVec2;
use parking_lot::Mutex;
use wold_core::{Error, Raster, Rect, Result};

use crate::formats::{RasterFile, ValueType};
use crate::lattice::Lattice;
use crate::layout::{Content, FilePlacement, TileName, place_files};
use crate::registration::{LocatedFile, Registration, Target};
use crate::resample::{Kernel, resample};
use crate::warp::warp;
use crate::{Canvas, Georeference, ReadOptions};

/// An image that spans this many times the pixels of its tiles is taken for a mistake.
const MAX_SPAN_PER_PIXEL: usize = 64;

/// The most different numbers in an image of classes.
const MAX_CLASSES: usize = 256;

/// An image of weights, masks or colours, in one file or in tiles, whose headers have been read.
pub struct MapImage {
    tiles: Vec<MapTile>,
    /// The pixels that the tiles span together, counted from the first tile's corner.
    pixels: Rect,
    options: ReadOptions,
    /// What was assumed in opening it, for the user to read.
    notes: Vec<String>,
}

/// Where an image lies among a world's samples.
#[derive(Clone, Debug)]
pub struct MapPlacement {
    /// The samples that the image spans, which may reach past the world.
    pub covered: Rect,
    /// Where the world's samples lie, in the units of `registration`.
    lattice: Lattice,
    registration: Registration,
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
        for (path, name) in paths.iter().zip(image_names(paths, options)) {
            let file = RasterFile::open_channel(path, options, 0)?;
            match images.iter_mut().find(|(other, _)| *other == name) {
                Some((_, files)) => files.push(file),
                None => images.push((name, vec![file])),
            }
        }
        images.into_iter().map(|(_, files)| Self::from_tiles(files, options)).collect()
    }

    fn from_tiles(files: Vec<RasterFile>, options: &ReadOptions) -> Result<Self> {
        let mut notes: Vec<String> = files.iter().flat_map(RasterFile::notes_with_path).collect();
        let placements = place_files(&files, options, Content::Map, &mut notes)?;
        let first_axes = placements[0].axes.clone();
        let first_path = files[0].path.clone();
        let first_lattice = placements[0].lattice;
        let mut pixels = files[0].rect;
        let mut tiles = Vec::new();
        for (file, placement) in files.into_iter().zip(placements) {
            let offset = first_lattice.offset_of(placement.lattice, file.rect);
            let Some(offset) = offset.filter(|_| placement.axes == first_axes) else {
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
        Ok(Self { tiles, pixels, options: options.clone(), notes })
    }

    /// The image's first file, for errors about the whole image to name.
    pub fn path(&self) -> &Path {
        &self.tiles[0].file.path
    }

    /// The file of each of the image's tiles.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.tiles.iter().map(|tile| tile.file.path.as_path())
    }

    /// What was assumed in opening the image, for the user to read.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// How many channels the image has, its opacity included. Tools leave out of a tile what it does
    /// not need, so this is enough for every tile.
    pub fn channels(&self) -> usize {
        self.value_channels() + usize::from(self.has_alpha())
    }

    /// How many channels the image has beside its opacity: 1 for grey, 3 for colour, or more.
    pub fn value_channels(&self) -> usize {
        self.tiles.iter().map(|tile| value_channels(&tile.file)).max().unwrap_or(1)
    }

    /// Whether the image's last channel is opacity.
    pub fn has_alpha(&self) -> bool {
        self.tiles.iter().any(|tile| tile.file.has_alpha)
    }

    /// Whether a no-data value or a mask may mark some pixels as having no data.
    pub fn may_lack_data(&self) -> bool {
        self.tiles.iter().any(|tile| tile.file.has_mask || tile.file.metadata.nodata.is_some())
    }

    /// Whether the image's colours, if it has any, are linear light and not sRGB.
    pub fn is_linear(&self) -> bool {
        self.tiles[0].file.is_linear
    }

    /// The image's width and height in pixels.
    pub fn size(&self) -> [usize; 2] {
        [self.pixels.width(), self.pixels.height()]
    }

    /// Whether the image says where on a map it lies.
    pub fn is_georeferenced(&self) -> bool {
        self.tiles[0].placement.axes.is_some()
    }

    /// The placement of the image when it is stretched over some of a world's `samples`.
    pub fn stretched(&self, samples: Rect) -> MapPlacement {
        let registration = Registration::Aligned(self.stretched_over(samples));
        MapPlacement { covered: samples, lattice: Lattice::UNIT, registration }
    }

    /// The placement of the image in a world of `samples` with a georeference, or `None` if the
    /// image has none. What had to be assumed goes into `notes`.
    pub fn located(
        &self,
        world: &Georeference,
        samples: Rect,
        notes: &mut Vec<String>,
    ) -> Result<Option<MapPlacement>> {
        let first = &self.tiles[0];
        let Some(file) = first.placement.locate(&first.file) else { return Ok(None) };
        let lattice = world.lattice();
        let middle = DVec2::from(lattice.middle_of(samples));
        let target = Target { system: world.coordinate_system(), easting: middle.x };
        let registration = LocatedFile { rect: self.pixels, ..file }.register(&target, notes)?;
        let covered = match &registration {
            Registration::Aligned(own) => lattice.covering(*own, self.pixels),
            Registration::Warped(warp) => {
                // The outline of a map of a whole continent may not fit the world's projection.
                let pixel = warp.index_of(middle).map(|index| index.round().as_ivec2().into());
                let outlined = warp.covering(lattice, self.pixels, 0.5);
                let has_middle = pixel.is_some_and(|pixel| self.pixels.contains(pixel));
                if has_middle { outlined.union(&samples) } else { outlined }
            }
        };
        Ok(Some(MapPlacement { covered, lattice, registration }))
    }

    /// Paints one channel onto `canvas`, as shares from 0 to 1 with no curve applied. Samples that
    /// lie outside the image stay as they were.
    pub fn paint(&self, channel: usize, placement: &MapPlacement, canvas: &Canvas) -> Result<()> {
        let joined = canvas.sibling(self.pixels)?;
        // A pixel of several channels has data if any of them has, so pure red survives a no-data value of 0.
        let drops_nodata = self.value_channels() == 1;
        self.read_shares(channel, drops_nodata, &|shares| {
            joined.paint(&shares.map(|share| if share.is_nan() { 0.0 } else { share }))
        })?;
        placement.resample(&joined, canvas)
    }

    /// Paints 1 onto `canvas` where the image has data, and 0 where it has none.
    pub fn paint_coverage(&self, placement: &MapPlacement, canvas: &Canvas) -> Result<()> {
        let joined = canvas.sibling(self.pixels)?;
        self.read_shares(0, true, &|shares| {
            joined.paint(&shares.map(|share| f32::from(!share.is_nan())))
        })?;
        for channel in 1..self.value_channels() {
            // NaN leaves the canvas as it was.
            let mark = |share: f32| if share.is_nan() { f32::NAN } else { 1.0 };
            self.read_shares(channel, true, &|shares| joined.paint(&shares.map(mark)))?;
        }
        placement.resample(&joined, canvas)
    }

    /// Each number that an image of classes has, such as a land-cover map. It fails if there are more than 256.
    pub fn classes(&self) -> Result<BTreeSet<u32>> {
        let found = Mutex::new(BTreeSet::new());
        self.read_classes(&|block| {
            let mut found = found.lock();
            for run in block.values().chunk_by(|a, b| a.to_bits() == b.to_bits()) {
                let value = run[0];
                if value.is_nan() {
                    continue;
                }
                found.insert(value as u32);
                if value.fract() != 0.0 || value < 0.0 || found.len() > MAX_CLASSES {
                    return Err(self.not_classes_error());
                }
            }
            Ok(())
        })?;
        Ok(found.into_inner())
    }

    /// Paints 1 onto `canvas` where an image of classes has one of the `wanted`, and 0 where it has another.
    ///
    /// Where it has no data, or class 0 if that is not wanted, the canvas stays as it was.
    pub fn paint_classes(
        &self,
        wanted: &[u32],
        placement: &MapPlacement,
        canvas: &Canvas,
    ) -> Result<()> {
        let share = |value: f32| {
            if value.is_nan() {
                f32::NAN
            } else if wanted.contains(&(value as u32)) {
                1.0
            } else if value == 0.0 {
                f32::NAN
            } else {
                0.0
            }
        };
        let joined = canvas.sibling(self.pixels)?;
        self.read_classes(&|block| joined.paint(&block.map(share)))?;
        placement.resample(&joined, canvas)
    }

    /// Hands the stored numbers to `sink`, in blocks of the image's pixels. They are NaN where there is no data.
    fn read_classes(&self, sink: &(dyn Fn(Raster<f32>) -> Result<()> + Sync)) -> Result<()> {
        for tile in &self.tiles {
            // Heights are read as they are stored, where a map would have its palette's colours.
            for file in RasterFile::open_heights(&tile.file.path, &self.options)? {
                if file.value_type == ValueType::Rgb {
                    return Err(self.not_classes_error());
                }
                let nodata = file.metadata.nodata.map(|value| value as f32);
                file.read(&|block| {
                    let block =
                        block.map(|value| if Some(value) == nodata { f32::NAN } else { value });
                    sink(tile.placement.north_up(block, file.rect).shifted(tile.offset))
                })?;
            }
        }
        Ok(())
    }

    fn not_classes_error(&self) -> Error {
        let cause = format!(
            "this is no map of classes, which has one band of up to {MAX_CLASSES} whole numbers"
        );
        Error::new(
            self.path(),
            cause,
            "import heights with `wold import`, and weights or colours with `wold import-map`",
        )
    }

    /// The lowest and the highest share in one channel.
    pub fn extremes(&self, channel: usize) -> Result<[f32; 2]> {
        let extremes = Mutex::new([f32::MAX, f32::MIN]);
        self.read_shares(channel, false, &|shares| {
            let [low, high] = &mut *extremes.lock();
            *low = shares.values().iter().copied().fold(*low, f32::min);
            *high = shares.values().iter().copied().fold(*high, f32::max);
            Ok(())
        })?;
        Ok(extremes.into_inner())
    }

    /// Hands one channel to `sink`, in blocks of the image's pixels. They are NaN where a mask hides
    /// them and, with `drops_nodata`, where they have the no-data value.
    fn read_shares(
        &self,
        channel: usize,
        drops_nodata: bool,
        sink: &(dyn Fn(Raster<f32>) -> Result<()> + Sync),
    ) -> Result<()> {
        for tile in &self.tiles {
            let Some(channel) = self.channel_in_file(channel, &tile.file) else {
                sink(Raster::filled(tile.file.rect.shifted(tile.offset), 1.0))?;
                continue;
            };
            let file = RasterFile::open_channel(&tile.file.path, &self.options, channel)?;
            let [_, full_scale] = file.value_limits.map(|limit| limit as f32);
            let nodata = file.metadata.nodata.filter(|_| drops_nodata).map(|value| value as f32);
            let to_share = |value: f32| {
                let is_missing = Some(value) == nodata || !value.is_finite();
                if is_missing { f32::NAN } else { (value / full_scale).max(0.0) }
            };
            file.read(&|block| {
                sink(tile.placement.north_up(block.map(to_share), file.rect).shifted(tile.offset))
            })?;
        }
        Ok(())
    }

    /// Which of a file's channels holds one of the image's. A grey file gives its grey for every
    /// colour. It is `None` for the opacity of a file that has none, and so is opaque.
    fn channel_in_file(&self, channel: usize, file: &RasterFile) -> Option<usize> {
        if channel == self.value_channels() {
            file.has_alpha.then_some(file.channels - 1)
        } else {
            Some(channel.min(value_channels(file) - 1))
        }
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

impl MapPlacement {
    /// Paints a canvas of the image's pixels onto one of the world's samples.
    fn resample(&self, pixels: &Canvas, samples: &Canvas) -> Result<()> {
        match &self.registration {
            Registration::Aligned(own) => {
                resample(pixels, *own, samples, self.lattice, Kernel::Linear)
            }
            Registration::Warped(mapping) => {
                warp(pixels, mapping, samples, (self.lattice, self.covered), Kernel::Linear)
            }
        }
    }
}

/// How many channels a file has beside its opacity.
fn value_channels(file: &RasterFile) -> usize {
    file.channels - usize::from(file.has_alpha)
}

/// For each path, a name that all tiles of one image share.
///
/// Files such as `splat_0_0` and `splat_0_1` may as well be two images, so numbers with no labels
/// make tiles only if both of them vary, or if the user gives their order.
fn image_names(paths: &[PathBuf], options: &ReadOptions) -> Vec<PathBuf> {
    let names: Vec<Option<TileName>> = paths.iter().map(|path| TileName::of(path)).collect();
    let varies = |name: &TileName, which: usize| {
        let mut others = names.iter().flatten().filter(|other| other.set == name.set);
        others.any(|other| other.numbers[which] != name.numbers[which])
    };
    let is_tile = |name: &&TileName| {
        name.is_labelled || options.tile_order.is_some() || (varies(name, 0) && varies(name, 1))
    };
    let named_paths = paths.iter().zip(&names);
    named_paths
        .map(|(path, name)| name.as_ref().filter(is_tile).map_or(path, |name| &name.set).clone())
        .collect()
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
