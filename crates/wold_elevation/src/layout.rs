//! Where each of several files goes: by its georeference, or else by the column and row in its name.

use std::path::Path;

use parking_lot::Mutex;
use wold_core::{Error, Raster, Rect, Result};

use crate::ReadOptions;
use crate::formats::{RasterFile, ValueType};
use crate::georeference::{CoordinateSystem, Lattice, Location};

/// The highest zoom level that is taken for a web map tile's.
const MAX_WEB_ZOOM: u32 = 24;

/// What a set of files holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Content {
    Heights,
    /// Weights, masks or colours.
    Map,
}

/// Where each of a set of files lies.
pub(crate) struct Layout {
    /// The system that the placements are in. With none, their unit is one sample.
    pub(crate) system: Option<CoordinateSystem>,
    /// One for each file, in the same order.
    pub(crate) placements: Vec<FilePlacement>,
}

/// Where one file lies.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FilePlacement {
    /// Where its samples lie once they are north-up.
    pub(crate) lattice: Lattice,
    /// Whether its rows must be turned over to be north-up.
    pub(crate) is_flipped: bool,
}

impl FilePlacement {
    /// Turns a block north-up, if need be. `whole` is all the samples of its file.
    pub(crate) fn north_up(&self, block: Raster<f32>, whole: Rect) -> Raster<f32> {
        if !self.is_flipped {
            return block;
        }
        let rect = block.rect();
        let rows = block.values().rchunks_exact(rect.width()).flatten().copied().collect();
        Raster::new(rect.shifted([0, whole.last[1] - rect.last[1] - rect.first[1]]), rows)
    }
}

impl Layout {
    /// Places one or more files by their locations if all have one, and else by their names.
    pub(crate) fn of(
        files: &[RasterFile],
        options: &ReadOptions,
        content: Content,
    ) -> Result<Self> {
        let locations: Option<Vec<Location>> =
            files.iter().map(|file| file.location.or_else(|| web_tile_location(file))).collect();
        match locations {
            Some(locations) if !differ_only_by_name(files, &locations) => {
                Self::by_location(files, &locations, options.flip)
            }
            _ => Self::by_name(files, options.flip, content),
        }
    }

    fn by_location(files: &[RasterFile], locations: &[Location], flip: bool) -> Result<Self> {
        let system = locations[0].system;
        let mut placements = Vec::new();
        for (file, location) in files.iter().zip(locations) {
            if !location.system.agrees_with(&system.name()) {
                let cause = format!(
                    "it is in {}, but {} is in {}",
                    location.system.name(),
                    files[0].path.display(),
                    system.name()
                );
                return Err(Error::new(
                    &file.path,
                    cause,
                    "bring them to one system with `gdalwarp`",
                ));
            }

            let mut lattice = location.lattice;
            let is_south_first = lattice.step[1] < 0.0;
            if is_south_first {
                lattice.first = lattice.place_of([0, file.rect.last[1]]);
                lattice.step[1] = -lattice.step[1];
            }
            let is_usable = lattice.step.iter().all(|step| (1e-12..1e9).contains(step))
                && lattice.first.iter().all(|place| place.abs() < 1e12);
            if !is_usable {
                let cause = "its cell size or corner is not a usable number";
                return Err(Error::new(&file.path, cause, "correct its georeference"));
            }
            placements.push(FilePlacement { lattice, is_flipped: is_south_first != flip });
        }
        Ok(Self { system: Some(system), placements })
    }

    fn by_name(files: &[RasterFile], flip: bool, content: Content) -> Result<Self> {
        let at_origin = FilePlacement { lattice: Lattice::UNIT, is_flipped: flip };
        let mut placements = vec![at_origin; files.len()];
        if files.len() > 1 {
            let indices = tile_indices(files)?;
            for axis in 0..2 {
                let stride = tile_stride(files, &indices, axis, content)?;
                let is_reversed = flip && axis == 1;
                for ((placement, file), index) in placements.iter_mut().zip(files).zip(&indices) {
                    let start = f64::from(index[axis]) * f64::from(stride);
                    placement.lattice.first[axis] =
                        if is_reversed { -start - f64::from(file.rect.last[1]) } else { start };
                }
            }
        }
        Ok(Self { system: None, placements })
    }
}

/// Whether the files are tiles that all have the same location, as some tools write them.
fn differ_only_by_name(files: &[RasterFile], locations: &[Location]) -> bool {
    locations.len() > 1
        && locations.iter().all(|location| location.lattice == locations[0].lattice)
        && files.iter().all(|file| index_in_name(&file.path).is_some())
}

/// The location of a colour tile from a web map, by a name or path that ends in its zoom, x and y.
fn web_tile_location(file: &RasterFile) -> Option<Location> {
    let path = file.path.with_extension("").to_string_lossy().replace("@2x", "");
    let mut words = path.rsplit(['/', '\\', '_', '-']);
    let mut previous_number = || words.next()?.parse::<u32>().ok();
    let y = previous_number()?;
    let x = previous_number()?;
    let zoom = previous_number()?;

    let side = file.rect.width();
    let is_tile_sized = side == file.rect.height() && matches!(side, 256 | 512);
    let is_on_the_map = zoom <= MAX_WEB_ZOOM && x.max(y) < 1 << zoom;
    if !(file.value_type == ValueType::Rgb && is_tile_sized && is_on_the_map) {
        return None;
    }
    Some(Location {
        system: CoordinateSystem::WEB_MERCATOR,
        lattice: Lattice::of_web_tile(zoom, x, y, side),
    })
}

/// The column and row in a name such as `island_x0_y1`.
pub(crate) fn index_in_name(path: &Path) -> Option<[i32; 2]> {
    let stem = path.file_stem()?.to_string_lossy().to_lowercase();
    let index = |axis: char| {
        stem.rsplit(['_', ' ', '.'])
            .find_map(|word| word.strip_prefix(axis)?.parse::<i16>().ok().map(i32::from))
    };
    Some([index('x')?, index('y')?])
}

/// The column and row in each file's name, which must all differ.
fn tile_indices(files: &[RasterFile]) -> Result<Vec<[i32; 2]>> {
    let mut indices: Vec<[i32; 2]> = Vec::new();
    for file in files {
        let Some(index) = index_in_name(&file.path) else {
            let cause = "nothing says where this file lies among the others";
            let help = "name the files like land_x0_y0, or import them one at a time with --origin";
            return Err(Error::new(&file.path, cause, help));
        };
        if let Some(twin) = indices.iter().position(|&other| other == index) {
            let cause = format!("it has the same place as {}", files[twin].path.display());
            return Err(Error::new(&file.path, cause, "import one set of tiles at a time"));
        }
        indices.push(index);
    }
    Ok(indices)
}

/// The samples from the start of one tile to the start of the next along `axis`. That is a tile's
/// side, or one less if neighbours repeat their common edge.
fn tile_stride(
    files: &[RasterFile],
    indices: &[[i32; 2]],
    axis: usize,
    content: Content,
) -> Result<i32> {
    let side_of = |file: &RasterFile| file.rect.last[axis] + 1;
    let side = files.iter().map(side_of).max().unwrap_or(1);
    // Only the last column or row of tiles may be cut short.
    let last_index = indices.iter().map(|index| index[axis]).max().unwrap_or(0);
    for (file, index) in files.iter().zip(indices) {
        if side_of(file) != side && index[axis] != last_index {
            let cause = "it is smaller than the other tiles";
            return Err(Error::new(&file.path, cause, "export all tiles at one size"));
        }
    }

    // A mask's edges often match by chance, so its size tells more.
    if content == Content::Map {
        for stride in [side, side - 1] {
            if stride.cast_unsigned().is_power_of_two() {
                return Ok(stride);
            }
        }
    }
    Ok(if shares_edges(files, indices, axis, side)? { side - 1 } else { side })
}

/// Whether neighbouring tiles repeat their common row or column, as Unity's and Unreal's do.
fn shares_edges(
    files: &[RasterFile],
    indices: &[[i32; 2]],
    axis: usize,
    side: i32,
) -> Result<bool> {
    for (file, index) in files.iter().zip(indices) {
        let mut next = *index;
        next[axis] += 1;
        let Some(neighbour) = indices.iter().position(|&other| other == next) else { continue };
        let [inner, edge] = read_lines(file, axis, [(side - 2).max(0), side - 1])?;
        let [neighbours_edge] = read_lines(&files[neighbour], axis, [0])?;
        if edge != neighbours_edge {
            return Ok(false);
        }
        // Level ground would match either way, so it proves nothing.
        if edge != inner {
            return Ok(true);
        }
    }
    // With no evidence, go by the size: tiles that share edges have 2ⁿ + 1 samples a side.
    Ok(side > 2 && (side as u32 - 1).is_power_of_two())
}

/// Reads some of a file's columns (axis 0) or rows (axis 1), as bits so that NaN equals NaN.
fn read_lines<const N: usize>(
    file: &RasterFile,
    axis: usize,
    positions: [i32; N],
) -> Result<[Vec<u32>; N]> {
    let lines = positions.map(|position| {
        let mut line = file.rect;
        line.first[axis] = position;
        line.last[axis] = position;
        Mutex::new(Raster::filled(line, f32::NAN))
    });
    file.read(&|block| {
        for line in &lines {
            line.lock().paste(&block);
        }
        Ok(())
    })?;
    Ok(lines.map(|line| line.into_inner().map(f32::to_bits).into_values()))
}
