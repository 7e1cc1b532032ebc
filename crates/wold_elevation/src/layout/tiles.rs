//! Joins tiles by the numbers in their names.
//!
//! A name leaves up to three things open: which number is the column, which way rows count, and how
//! far neighbours overlap. The user may settle each. Otherwise the ground decides, since the right
//! answer leaves no step at the seams. Where it does not, that is said.

use std::collections::BTreeMap;

use wold_core::{Error, Result};

use super::names::TileName;
use super::seams::Margins;
use super::{Content, FilePlacement};
use crate::formats::RasterFile;
use crate::lattice::Lattice;
use crate::{ReadOptions, TileOrder, TileOrigin};

/// How many seams are measured along each axis.
const MEASURED_SEAMS: usize = 6;
/// One reading is clearly better than another if its error is less than this share of the other's.
const CLEARLY_BETTER: f64 = 0.5;
/// The sides of Unreal's landscapes, whose tiles share their edges as those of 2ⁿ + 1 do.
const UNREAL_SIDES: [i32; 7] = [127, 253, 505, 1009, 2017, 4033, 8129];

/// One way to read the tiles' names, with how well the seams then fit.
struct Arrangement {
    origin: TileOrigin,
    /// The column and row of each file.
    indices: Vec<[i32; 2]>,
    /// For each axis, the mean error at the seams for each overlap from 0 upwards.
    errors: [Vec<f64>; 2],
}

impl Arrangement {
    /// The error at the seams with the overlaps that fit best. It is `None` if no seam has data.
    fn least_error(&self) -> Option<f64> {
        let least = self.errors.iter().filter_map(|errors| errors.iter().copied().reduce(f64::min));
        least.reduce(f64::max)
    }

    fn is_clearly_better_than(&self, other: &Self) -> bool {
        let errors = self.least_error().zip(other.least_error());
        errors.is_some_and(|(own, others)| own < CLEARLY_BETTER * others)
    }
}

/// Two or more files that are placed by their names.
pub(super) struct TileSet<'a> {
    files: &'a [RasterFile],
    names: Vec<TileName>,
    options: &'a ReadOptions,
    margins: Margins<'a>,
}

impl<'a> TileSet<'a> {
    /// Reads the files' names, which must all have different numbers.
    pub(super) fn new(files: &'a [RasterFile], options: &'a ReadOptions) -> Result<Self> {
        let mut names = Vec::new();
        let mut owners = BTreeMap::new();
        for file in files {
            let Some(name) = TileName::of(&file.path) else {
                let cause = "nothing says where this file lies among the others";
                let help =
                    "name the files like land_x0_y0, or import them one at a time with --origin";
                return Err(Error::new(&file.path, cause, help));
            };
            if let Some(twin) = owners.insert(name.numbers, &file.path) {
                let cause = format!("it has the same place as {}", twin.display());
                return Err(Error::new(&file.path, cause, "import one set of tiles at a time"));
            }
            names.push(name);
        }
        Ok(Self { files, names, options, margins: Margins::new(files) })
    }

    /// Where each file lies, in samples. What had to be assumed goes into `notes`.
    pub(super) fn place(
        mut self,
        content: Content,
        notes: &mut Vec<String>,
    ) -> Result<Vec<FilePlacement>> {
        let arrangement = self.arrange(notes)?;
        let at_origin =
            FilePlacement { axes: None, lattice: Lattice::UNIT, is_flipped: self.options.flip };
        let mut placements = vec![at_origin; self.files.len()];
        for axis in 0..2 {
            let stride = self.side(axis) - self.overlap(&arrangement, axis, content, notes)?;
            let is_reversed = axis == 1 && arrangement.origin == TileOrigin::SouthWest;
            for ((placement, file), index) in
                placements.iter_mut().zip(self.files).zip(&arrangement.indices)
            {
                let start = f64::from(index[axis]) * f64::from(stride);
                placement.lattice.first[axis] =
                    if is_reversed { -start - f64::from(file.rect.last[1]) } else { start };
            }
        }
        Ok(placements)
    }

    /// The samples along one side of a whole tile.
    fn side(&self, axis: usize) -> i32 {
        self.files.iter().map(|file| file.rect.last[axis] + 1).max().unwrap_or(1)
    }

    /// Decides which number is the column, and which way rows count.
    fn arrange(&mut self, notes: &mut Vec<String>) -> Result<Arrangement> {
        let orders = match self.options.tile_order {
            _ if self.names.iter().all(|name| name.is_labelled) => vec![TileOrder::Xy],
            Some(order) => vec![order],
            None => vec![TileOrder::Xy, TileOrder::Yx],
        };
        let mut candidates = Vec::new();
        let mut refusal = None;
        for order in orders {
            match self.arrange_rows(order) {
                Ok(arrangement) => candidates.push(arrangement),
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        if let [first, second] = &candidates[..] {
            if second.is_clearly_better_than(first) {
                candidates.reverse();
            } else if !first.is_clearly_better_than(second) {
                let cause =
                    "neither its name nor the seams say which of its two numbers is the column";
                let help = "give --tile-order xy if the column comes first, or --tile-order yx";
                return Err(Error::new(&self.files[self.files.len() - 1].path, cause, help));
            }
        }
        let chosen = match (candidates.into_iter().next(), refusal) {
            (Some(chosen), _) => chosen,
            (None, Some(error)) => return Err(error),
            (None, None) => unreachable!("each order gives an arrangement or an error"),
        };
        if self.options.tile_origin.is_none() && chosen.origin != self.usual_origin() {
            let direction =
                if chosen.origin == TileOrigin::SouthWest { "northwards" } else { "southwards" };
            notes.push(format!(
                "the tiles join only if their rows count {direction}, so they were read that way; \
                 --tile-origin overrides it"
            ));
        }
        Ok(chosen)
    }

    /// The corner that tiles count from if they count as their own rows do.
    fn usual_origin(&self) -> TileOrigin {
        if self.options.flip { TileOrigin::SouthWest } else { TileOrigin::NorthWest }
    }

    /// The arrangement with an `order` of numbers, whose rows count as the user says, or else the
    /// usual way unless the other is clearly better.
    fn arrange_rows(&mut self, order: TileOrder) -> Result<Arrangement> {
        let usual = self.measure(order, self.options.tile_origin.unwrap_or(self.usual_origin()))?;
        if self.options.tile_origin.is_some() {
            return Ok(usual);
        }
        let opposite = if usual.origin == TileOrigin::NorthWest {
            TileOrigin::SouthWest
        } else {
            TileOrigin::NorthWest
        };
        let other = self.measure(order, opposite)?;
        // Tiles that continue each other at all do so at some overlap, and far better than by chance.
        let [usual_error, other_error] = [&usual, &other]
            .map(|arrangement| arrangement.errors[1].iter().copied().reduce(f64::min));
        let is_other_better = usual_error
            .zip(other_error)
            .is_some_and(|(usual, other)| other < CLEARLY_BETTER.powi(2) * usual);
        Ok(if is_other_better { other } else { usual })
    }

    /// Lays the tiles out in one way, and measures the seams nearest to their middle.
    fn measure(&mut self, order: TileOrder, origin: TileOrigin) -> Result<Arrangement> {
        let index_of = |name: &TileName| match name.numbers {
            [row, column] if order == TileOrder::Yx && !name.is_labelled => [column, row],
            numbers => numbers,
        };
        let indices: Vec<[i32; 2]> = self.names.iter().map(index_of).collect();
        let files_by_index: BTreeMap<[i32; 2], usize> = indices.iter().copied().zip(0..).collect();
        let sums =
            [0, 1].map(|axis| indices.iter().map(|index| i64::from(index[axis])).sum::<i64>());
        let from_middle = |file: usize| {
            let offset =
                |axis: usize| i64::from(indices[file][axis]) * indices.len() as i64 - sums[axis];
            offset(0).abs() + offset(1).abs()
        };

        let mut errors = [Vec::new(), Vec::new()];
        for axis in 0..2 {
            self.check_sizes(&indices, axis)?;
            // Margins are compared as they are stored, so what counts is the order of a file's rows.
            let step = if axis == 1 && origin != self.usual_origin() { -1 } else { 1 };
            let mut pairs = Vec::new();
            for (mut next, &file) in files_by_index.iter().map(|(&index, file)| (index, file)) {
                next[axis] += step;
                pairs.extend(files_by_index.get(&next).map(|&neighbour| [file, neighbour]));
            }
            pairs.sort_by_key(|&[file, _]| from_middle(file));
            pairs.truncate(MEASURED_SEAMS);
            errors[axis] = self.margins.errors(&pairs, axis)?;
        }
        Ok(Arrangement { origin, indices, errors })
    }

    /// Refuses a tile that is cut short along `axis`, unless it is in the last column or row.
    fn check_sizes(&self, indices: &[[i32; 2]], axis: usize) -> Result<()> {
        let side = self.side(axis);
        let last_index = indices.iter().map(|index| index[axis]).max().unwrap_or(0);
        for (file, index) in self.files.iter().zip(indices) {
            if file.rect.last[axis] + 1 != side && index[axis] != last_index {
                let cause = "it is smaller than the other tiles";
                return Err(Error::new(&file.path, cause, "export all tiles at one size"));
            }
        }
        Ok(())
    }

    /// How many samples neighbours have in common along `axis`.
    fn overlap(
        &self,
        arrangement: &Arrangement,
        axis: usize,
        content: Content,
        notes: &mut Vec<String>,
    ) -> Result<i32> {
        let side = self.side(axis);
        if let Some(overlap) = self.options.overlap.map(i32::from) {
            if overlap >= side {
                let cause = format!("tiles of {side} samples cannot overlap by {overlap}");
                return Err(Error::new(&self.files[0].path, cause, "give a smaller --overlap"));
            }
            return Ok(overlap);
        }
        let has_one_line =
            arrangement.indices.iter().all(|index| index[axis] == arrangement.indices[0][axis]);
        let shares_edges_by_size = side > 2
            && ((side - 1).cast_unsigned().is_power_of_two() || UNREAL_SIDES.contains(&side));
        let by_size = usize::from(shares_edges_by_size);
        // A mask's edges often match by chance, so its size tells more.
        let is_usual_map = content == Content::Map
            && (shares_edges_by_size || side.cast_unsigned().is_power_of_two());
        if has_one_line || is_usual_map {
            return Ok(by_size as i32);
        }

        let errors = &arrangement.errors[axis];
        let mut ranked: Vec<usize> = (0..errors.len()).collect();
        ranked.sort_by(|&a, &b| errors[a].total_cmp(&errors[b]));
        match ranked[..] {
            [best, second, ..] if errors[best] < CLEARLY_BETTER * errors[second] => {
                return Ok(best as i32);
            }
            // On rough ground a slope leads nowhere, but a shared edge would still have shown.
            [0 | 1, ..] if by_size == 0 && errors[1] > 0.0 => return Ok(0),
            _ => {}
        }
        let note = format!(
            "the tiles' edges do not show how far they overlap, so --overlap {by_size} was assumed \
             from their size"
        );
        if !notes.contains(&note) {
            notes.push(note);
        }
        Ok(by_size as i32)
    }
}
