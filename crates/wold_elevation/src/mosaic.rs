//! Several files as one piece of ground.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use wold_core::{Error, Grid, Progress, Rect, Result};

use crate::formats::ElevationFile;
use crate::georeference::{Lattice, System};
use crate::layout::{Placement, place};
use crate::resample::{Kernel, resample};
use crate::units::{Conversion, conversions};
use crate::{Canvas, Georeference, ReadOptions};

/// The most samples in an imported world: a square of 92,681.
const MAX_SAMPLES: usize = 1 << 33;
/// A world that is at least this large and this many times its data is taken for a mistake.
const MOSTLY_GAP: (usize, usize) = (1 << 24, 50);

/// Elevation files whose headers have been read and whose places are known.
pub struct Mosaic {
    files: Vec<ElevationFile>,
    placements: Vec<Placement>,
    system: Option<System>,
    options: ReadOptions,
}

/// How a mosaic lands in a world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Frame {
    /// The world's grid, grown to hold the mosaic.
    pub grid: Grid,
    /// The samples that the mosaic spans.
    pub covered: Rect,
    /// Where the world lies on a map.
    pub georeference: Option<Georeference>,
    /// What was assumed on the way, for the user to read.
    pub notes: Vec<String>,
    /// The world's samples, in the files' units.
    lattice: Lattice,
}

impl Mosaic {
    /// Reads the headers of one or more files.
    pub fn open(paths: &[PathBuf], options: &ReadOptions) -> Result<Self> {
        if paths.is_empty() {
            return Err(Error::new("", "there is no file to import", "name one"));
        }
        let files = paths
            .iter()
            .map(|path| ElevationFile::open(path, options))
            .collect::<Result<Vec<_>>>()?;
        let (system, placements) = place(&files, options, false)?;
        Ok(Self { files, placements, system, options: options.clone() })
    }

    /// Its samples each way, unless the files say how far apart those are.
    #[doc(hidden)]
    pub fn unscaled_size(&self) -> Option<[usize; 2]> {
        let extent = self.covered(Lattice::UNIT);
        (self.system.is_none()
            && self.files[0].location.is_none()
            && self.files[0].spacing.is_none())
        .then(|| [extent.width(), extent.height()])
    }

    /// Settles where the mosaic lands: in a new world, or in one with this grid and georeference.
    pub fn frame(&self, world: Option<(&Grid, Option<&Georeference>)>) -> Result<Frame> {
        let mut notes = Vec::new();
        let finest = self
            .placements
            .iter()
            .map(|at| at.lattice)
            .min_by(|a, b| a.step[0].total_cmp(&b.step[0]));
        let finest = finest.unwrap_or(Lattice::UNIT);
        let extent = self.covered(finest);
        let cell = self.cell_metres(finest, extent, world.map(|world| world.0.spacing), &mut notes);
        if self.options.spacing.is_none() && cell.iter().any(|&metres| metres <= 0.0) {
            return Err(self.fault(
                "its cells have no width on the ground, as at a pole or beyond one".into(),
                "check its name and its header, or give --spacing",
            ));
        }
        let is_square = (cell[0] / cell[1] - 1.0).abs() < 1e-6;
        let own_spacing =
            if is_square { cell[0] } else { (cell[0].min(cell[1]) * 1e3).round() / 1e3 };
        let mut grid = world.map_or_else(
            || Grid {
                spacing: self.options.resample.unwrap_or(own_spacing),
                origin: self.options.origin.unwrap_or_default(),
                samples: extent,
                steps_per_metre: Grid::DEFAULT_STEPS_PER_METRE,
            },
            |world| *world.0,
        );
        if self.options.resample.is_some_and(|asked| asked != grid.spacing) {
            let cause =
                format!("the world's spacing is {} m, so this cannot have another", grid.spacing);
            return Err(self.fault(cause, "leave out --resample, or import into a new world"));
        }
        if cell.iter().any(|metres| (metres / grid.spacing - 1.0).abs() > 1e-6) {
            notes.push(format!(
                "cells of {:.3} by {:.3} m were resampled to {} m",
                cell[0], cell[1], grid.spacing
            ));
        }

        let known = world.and_then(|world| world.1);
        let lattice = match (known, self.system) {
            (Some(known), Some(system)) if self.options.origin.is_none() => {
                if !system.agrees_with(&known.system) {
                    let cause =
                        format!("it is in {}, but the world is in {}", system.name(), known.system);
                    return Err(self.fault(
                        cause,
                        "place it with --origin X,Z, or reproject it with `gdalwarp`",
                    ));
                }
                known.lattice()
            }
            _ => {
                let step = [0, 1].map(|axis| finest.step[axis] * (grid.spacing / cell[axis]));
                let asked = grid.to_samples(self.options.origin.unwrap_or_default());
                let corner = asked.map(|index| index.round().clamp(-1e9, 1e9) as i32);
                if (0..2).any(|axis| (asked[axis] - f64::from(corner[axis])).abs() > 1e-3) {
                    let [x, z] = grid.position(corner);
                    notes.push(format!(
                        "the north-west sample was moved onto the world's grid, at {x},{z}"
                    ));
                }
                Lattice {
                    first: Lattice { first: finest.place_of(extent.first), step }
                        .place_of(corner.map(|v| -v)),
                    step,
                }
            }
        };
        let covered = self.covered(lattice);
        grid.samples = world.map_or(covered, |world| world.0.samples.union(&covered));
        self.check_size(&grid, lattice, world.map_or(0, |world| world.0.samples.area()))?;
        let own = self
            .system
            .filter(|_| world.is_none())
            .map(|system| Georeference::new(system, lattice));
        Ok(Frame { grid, covered, georeference: known.cloned().or(own), notes, lattice })
    }

    /// Paints the files in order, leaving no-data as it finds it. Returns notes for the user.
    pub fn paint(&self, frame: &Frame, canvas: &Canvas, progress: Progress) -> Result<Vec<String>> {
        let mut notes: Vec<String> = (self.files.iter())
            .flat_map(|file| {
                file.notes.iter().map(|note| format!("{}: {note}", file.path.display()))
            })
            .collect();
        let conversions = conversions(&self.files, &self.options, &mut notes)?;
        let tally = Tally {
            total: self.files.iter().map(|file| file.rect.area() as u64).sum(),
            ..Tally::default()
        };
        let mut next = 0;
        while let Some(&Placement { lattice, .. }) = self.placements.get(next) {
            // Files on one lattice are joined before they are resampled, so that they have no seam.
            let offsets = |onto: Lattice| -> Vec<[i32; 2]> {
                (next..self.files.len())
                    .map_while(|i| onto.offset_of(self.placements[i].lattice, self.files[i].rect))
                    .collect()
            };
            let paint_run = |offsets: &[[i32; 2]], canvas: &Canvas| {
                (next..).zip(offsets).try_for_each(|(i, &offset)| {
                    self.paint_file(i, conversions[i], offset, canvas, &tally, progress)
                })
            };
            let mut run = offsets(frame.lattice);
            if run.is_empty() {
                run = offsets(lattice);
                let rects =
                    (next..).zip(&run).map(|(i, &offset)| self.files[i].rect.shifted(offset));
                let joined = canvas
                    .sibling(rects.fold(self.files[next].rect, |all, one| all.union(&one)))?;
                paint_run(&run, &joined)?;
                resample(&joined, lattice, canvas, frame.lattice, Kernel::Cubic)?;
            } else {
                paint_run(&run, canvas)?;
            }
            next += run.len().max(1);
        }

        let missing = tally.total - tally.known.load(Relaxed).min(tally.total);
        if missing == tally.total {
            return Err(self.fault(
                "every cell is no-data".into(),
                "check the file, and --nodata and --sample",
            ));
        } else if missing > 0 {
            let (share, cells) = (
                100.0 * missing as f64 / tally.total as f64,
                if missing == 1 { "cell" } else { "cells" },
            );
            notes.push(format!(
                "filled {missing} no-data {cells} ({share:.2}%) from the ground around"
            ));
        }
        if !tally.has_relief.load(Relaxed)
            && self.files[0].number.is_float()
            && self.options.range.is_none()
        {
            notes.push(
                "all heights lie between 0 and 1 m; if they are fractions, give --range LOW,HIGH"
                    .into(),
            );
        }
        Ok(notes)
    }

    fn paint_file(
        &self,
        index: usize,
        conversion: Conversion,
        offset: [i32; 2],
        canvas: &Canvas,
        tally: &Tally,
        progress: Progress,
    ) -> Result<()> {
        let file = &self.files[index];
        file.read(&|mut block| {
            conversion.apply(block.values_mut());
            let values = block.values();
            tally
                .known
                .fetch_add(values.iter().filter(|value| !value.is_nan()).count() as u64, Relaxed);
            tally
                .has_relief
                .fetch_or(values.iter().any(|value| (value - 0.5).abs() > 0.5), Relaxed);
            let count = values.len() as u64;
            canvas.paint(&self.placements[index].upright(block, file.rect).shifted(offset))?;
            progress("reading", tally.read.fetch_add(count, Relaxed) + count, tally.total);
            Ok(())
        })
    }

    fn covered(&self, lattice: Lattice) -> Rect {
        let rects = self
            .files
            .iter()
            .zip(&self.placements)
            .map(|(file, at)| lattice.covering(at.lattice, file.rect));
        rects.reduce(|all, one| all.union(&one)).unwrap_or(self.files[0].rect)
    }

    /// The metres across one cell of `finest`, at the middle of the mosaic.
    fn cell_metres(
        &self,
        finest: Lattice,
        extent: Rect,
        world_spacing: Option<f64>,
        notes: &mut Vec<String>,
    ) -> [f64; 2] {
        if let Some(spacing) = self.options.spacing {
            return [spacing; 2];
        }
        let own = self.files[0].location;
        let Some((system, step)) =
            self.system.map(|system| (system, finest.step)).or(own.map(|own| (own.0, own.1.step)))
        else {
            return [self.files[0].spacing.or(world_spacing).unwrap_or_else(|| {
                notes.push(format!(
                    "{}: it does not say how far apart its samples are, so --spacing 1 was assumed",
                    self.files[0].path.display()
                ));
                1.0
            }); 2];
        };
        let middle = (finest.place_of(extent.first)[1] + finest.place_of(extent.last)[1]) / 2.0;
        let unit = system.metres_per_unit(-middle);
        // Headers round their cell sizes, and 30 m is kinder to live with than 29.9999999997.
        [0, 1].map(|axis| (step[axis].abs() * unit[axis] * 1e8).round() / 1e8)
    }

    fn check_size(&self, grid: &Grid, lattice: Lattice, existing: usize) -> Result<()> {
        let spans = self
            .files
            .iter()
            .zip(&self.placements)
            .map(|(file, at)| lattice.covering(at.lattice, file.rect).area());
        let (data, all) = (spans.fold(existing, usize::saturating_add), grid.samples.area());
        let (width, height) = (grid.samples.width(), grid.samples.height());
        let coarser = "give a larger --resample, or import a smaller area";
        if all > MOSTLY_GAP.0 && all / MOSTLY_GAP.1 > data {
            let cause = format!(
                "the pieces are not neighbours: the world would be {width} by {height} samples, nearly all gap"
            );
            Err(self.fault(
                cause,
                "import them into separate worlds, or one at a time with --origin X,Z",
            ))
        } else if all > MAX_SAMPLES && all > existing {
            Err(self.fault(
                format!(
                    "{width} by {height} samples is too large: the limit is {MAX_SAMPLES} in all"
                ),
                coarser,
            ))
        } else {
            grid.validate().map_err(|(field, cause)| {
                let is_too_large = field == "last" && width.min(height) > 1;
                self.fault(
                    cause,
                    if is_too_large {
                        coarser
                    } else {
                        "check the file, and --spacing, --resample and --origin"
                    },
                )
            })
        }
    }

    fn fault(&self, cause: String, help: &str) -> Error {
        Error::new(&self.files[self.files.len() - 1].path, cause, help)
    }
}

/// Counts of samples, kept while painting.
#[derive(Default)]
struct Tally {
    total: u64,
    read: AtomicU64,
    known: AtomicU64,
    has_relief: AtomicBool,
}
