//! Where each file of a mosaic goes.

use std::path::Path;

use wold_core::{Error, Raster, Rect, Result};

use crate::ReadOptions;
use crate::formats::{ElevationFile, Number};
use crate::georeference::{Lattice, System};

/// A file's place. Its rows are turned over first if `flipped`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub(crate) lattice: Lattice,
    pub(crate) flipped: bool,
}

impl Placement {
    /// A block of a file whose samples are `whole`, with north at the top.
    pub(crate) fn upright(&self, block: Raster<f32>, whole: Rect) -> Raster<f32> {
        if !self.flipped {
            return block;
        }
        let rect = block.rect();
        let rows = block.values().rchunks_exact(rect.width()).flatten().copied().collect();
        Raster::new(rect.shifted([0, whole.last[1] - rect.last[1] - rect.first[1]]), rows)
    }
}

/// Each file's place, and the system that they are in. With no system, the unit is one sample.
pub(crate) fn place(
    files: &[ElevationFile],
    options: &ReadOptions,
    is_map: bool,
) -> Result<(Option<System>, Vec<Placement>)> {
    let located: Option<Vec<_>> =
        files.iter().map(|file| file.location.or_else(|| web_tile(file))).collect();
    // Some tools give every tile of a set the same corner; then only the names tell them apart.
    let is_piled = |all: &Vec<(System, Lattice)>| {
        all.len() > 1
            && all.iter().all(|one| one.1 == all[0].1)
            && files.iter().all(|file| index_in_name(&file.path).is_some())
    };
    let Some(located) = located.filter(|all| !is_piled(all)) else {
        let lattices = by_name(files, options.flip, is_map)?;
        return Ok((
            None,
            lattices
                .into_iter()
                .map(|lattice| Placement { lattice, flipped: options.flip })
                .collect(),
        ));
    };
    let system = located[0].0;
    let placements = files.iter().zip(located).map(|(file, (own, mut lattice))| {
        if !own.agrees_with(&system.name()) {
            let cause = format!(
                "it is in {}, but {} is in {}",
                own.name(),
                files[0].path.display(),
                system.name()
            );
            return Err(Error::new(&file.path, cause, "bring them to one system with `gdalwarp`"));
        }
        let south_first = lattice.step[1] < 0.0;
        if south_first {
            lattice = Lattice {
                first: lattice.place_of([0, file.rect.last[1]]),
                step: [lattice.step[0], -lattice.step[1]],
            };
        }
        if !(lattice.step.iter().all(|v| (1e-12..1e9).contains(v))
            && lattice.first.iter().all(|v| v.abs() < 1e12))
        {
            let cause = "its cell size or corner is not a usable number";
            return Err(Error::new(&file.path, cause, "correct its georeference"));
        }
        Ok(Placement { lattice, flipped: south_first != options.flip })
    });
    Ok((Some(system), placements.collect::<Result<_>>()?))
}

/// A colour tile from a web map, by a name or path that ends in its zoom, x and y.
fn web_tile(file: &ElevationFile) -> Option<(System, Lattice)> {
    let path = file.path.with_extension("").to_string_lossy().replace("@2x", "");
    let mut numbers = path.rsplit(['/', '\\', '_', '-']).map(|word| word.parse::<u32>().ok());
    let (y, x, zoom) = (numbers.next()??, numbers.next()??, numbers.next()??);
    let side = file.rect.width();
    let is_tile =
        file.number == Number::Rgb && side == file.rect.height() && matches!(side, 256 | 512);
    (is_tile && zoom <= 24 && x.max(y) < 1 << zoom)
        .then(|| (System::WEB_MERCATOR, Lattice::of_web_tile([zoom, x, y], side)))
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

fn by_name(files: &[ElevationFile], flip: bool, is_map: bool) -> Result<Vec<Lattice>> {
    if files.len() == 1 {
        return Ok(vec![Lattice::UNIT]);
    }
    let mut indices: Vec<[i32; 2]> = Vec::new();
    for file in files {
        let index = index_in_name(&file.path).ok_or_else(|| {
            let help = "name the files like land_x0_y0, or import them one at a time with --origin";
            Error::new(&file.path, "nothing says where this file lies among the others", help)
        })?;
        if let Some(twin) = indices.iter().position(|&other| other == index) {
            let cause = format!("it has the same place as {}", files[twin].path.display());
            return Err(Error::new(&file.path, cause, "import one set of tiles at a time"));
        }
        indices.push(index);
    }
    let side = |file: &ElevationFile, axis: usize| file.rect.last[axis] + 1;
    let mut lattices = vec![Lattice::UNIT; files.len()];
    for axis in 0..2 {
        let full = files.iter().map(|file| side(file, axis)).max().unwrap_or(1);
        let last = indices.iter().map(|index| index[axis]).max().unwrap_or(0);
        if let Some((odd, _)) = files
            .iter()
            .zip(&indices)
            .find(|(file, at)| side(file, axis) != full && at[axis] != last)
        {
            return Err(Error::new(
                &odd.path,
                "it is smaller than the other tiles",
                "export all tiles at one size",
            ));
        }
        // A mask's edges often match by chance, so its size tells more.
        let by_size = [full, full - 1]
            .iter()
            .position(|side| is_map && side.cast_unsigned().is_power_of_two());
        let stride = full
            - i32::from(by_size.map_or_else(
                || shares_edges(files, &indices, axis, full),
                |extra| Ok(extra == 1),
            )?);
        for ((lattice, file), index) in lattices.iter_mut().zip(files).zip(&indices) {
            let start = f64::from(index[axis]) * f64::from(stride);
            lattice.first[axis] =
                if flip && axis == 1 { -start - f64::from(file.rect.last[1]) } else { start };
        }
    }
    Ok(lattices)
}

/// Whether neighbouring tiles repeat their common row or column, as Unity's and Unreal's do.
fn shares_edges(
    files: &[ElevationFile],
    indices: &[[i32; 2]],
    axis: usize,
    side: i32,
) -> Result<bool> {
    for (file, index) in files.iter().zip(indices) {
        let mut next = *index;
        next[axis] += 1;
        let Some(neighbour) = indices.iter().position(|&other| other == next) else { continue };
        let [inner, edge] = lines(file, axis, [(side - 2).max(0), side - 1])?;
        let [theirs, _] = lines(&files[neighbour], axis, [0, 0])?;
        // Level ground would match either way.
        if edge != theirs || edge != inner {
            return Ok(edge == theirs);
        }
    }
    Ok(side > 2 && (side as u32 - 1).is_power_of_two())
}

/// The bits of two of a file's columns (axis 0) or rows.
fn lines(file: &ElevationFile, axis: usize, at: [i32; 2]) -> Result<[Vec<u32>; 2]> {
    let blank = |at: i32| {
        let mut line: Rect = file.rect;
        (line.first[axis], line.last[axis]) = (at, at);
        Raster::filled(line, f32::NAN)
    };
    let lines = at.map(|at| std::sync::Mutex::new(blank(at)));
    file.read(&|block| {
        lines.iter().flat_map(|line| line.lock()).for_each(|mut line| line.paste(&block));
        Ok(())
    })?;
    Ok(lines.map(|line| {
        line.into_inner().map_or(Vec::new(), |line| line.map(f32::to_bits).into_values())
    }))
}
