//! Where a mosaic lands in a world, and at what spacing.

use wold_core::{Grid, Rect, Result};

use super::Mosaic;
use super::native::{NativeGrid, Registered};
use crate::lattice::Lattice;
use crate::registration::Registration;
use crate::{Georeference, Region};

/// The most samples in an imported world: a square of 92,681.
const MAX_SAMPLES: usize = 1 << 33;
/// A world that is this many times the size of its data is taken for a mistake.
const MAX_SAMPLES_PER_DATUM: usize = 50;
/// A world of up to this many samples is accepted however little of it has data.
const SMALL_WORLD_SAMPLES: usize = 1 << 24;

/// The user is told when distances in a world are out by more than this share.
const NOTICEABLE_DISTORTION: f64 = 0.03;

/// Where a mosaic lands in a world.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MosaicPlacement {
    /// The world's grid, grown to hold the mosaic.
    pub grid: Grid,
    /// The samples that the mosaic spans.
    pub covered: Rect,
    /// Where the world lies on a map.
    pub georeference: Option<Georeference>,
    /// What was assumed on the way, for the user to read.
    pub notes: Vec<String>,
    /// Where the world's samples lie, in the units of its map, or else of the files.
    pub(super) lattice: Lattice,
    /// How each file lies in those units.
    pub(super) registrations: Vec<Registration>,
}

impl Mosaic {
    /// Works out where the mosaic lands: in a new world, or in the `world` with this grid and
    /// georeference.
    pub fn place(&self, world: Option<(&Grid, Option<&Georeference>)>) -> Result<MosaicPlacement> {
        let old_grid = world.map(|(grid, _)| grid);
        let old_georeference = world.and_then(|(_, georeference)| georeference);
        let mut notes = Vec::new();

        // Files that lie on a map land by the world's georeference, unless `--origin` overrides that.
        let own_metres = old_grid.and_then(|grid| self.world_coordinates(grid, old_georeference));
        let is_on_a_map = self.placements[0].axes.is_some() && self.options.origin.is_none();
        let map = own_metres.as_ref().or(old_georeference).filter(|_| is_on_a_map);
        let (registered, mut grid, mut lattice, cell_size) =
            if let Some((grid, map)) = old_grid.zip(map) {
                let registered = self.register_in_world(map, &mut notes)?;
                let native = self.native_grid(&registered, old_grid, &mut notes).ok();
                (registered, *grid, map.lattice(), native.map(|native| native.cell_size))
            } else {
                let registered = self.register_alone(&mut notes)?;
                let native = self.native_grid(&registered, old_grid, &mut notes)?;
                let grid = old_grid.copied().unwrap_or_else(|| self.new_grid(&native));
                let lattice = self.lattice_by_origin(&grid, &native, &mut notes);
                (registered, grid, lattice, Some(native.cell_size))
            };
        self.check_resample(&grid)?;

        let mut covered = self.extent_on(&registered.registrations, lattice);
        if let Some(region) = self.options.region {
            let own_map =
                registered.system.as_ref().map(|system| Georeference::new(system, lattice));
            let cropped = self.crop(region, &grid, own_map.as_ref(), covered)?;
            // A region in metres stays where it is. One in degrees moves to where the files would have started.
            let is_moved = map.is_none() && matches!(region, Region::Degrees(_));
            let start = if is_moved { covered.first } else { cropped.first };
            let offset = [0, 1].map(|axis| cropped.first[axis] - start[axis]);
            lattice.first = lattice.place_of(offset);
            covered = cropped.shifted(offset.map(|samples| -samples));
        }
        grid.samples = old_grid.map_or(covered, |old| old.samples.union(&covered));
        let old_samples = old_grid.map_or(0, |old| old.samples.area());
        self.check_size(&grid, &registered.registrations, lattice, old_samples)?;
        notes.extend(self.resampling_note(&registered, lattice, &grid, cell_size));
        notes.extend(self.distortion_note(&registered, lattice, &grid, covered));

        // Only a new world takes its georeference from the files.
        let georeference = if world.is_some() {
            old_georeference.cloned()
        } else {
            registered.system.as_ref().map(|system| Georeference::new(system, lattice))
        };
        let registrations = registered.registrations;
        Ok(MosaicPlacement { grid, covered, georeference, notes, lattice, registrations })
    }

    /// A georeference whose map is the metres of the world with `grid`, if the files are exports
    /// in such coordinates. A world that was itself made from one has a georeference that serves.
    fn world_coordinates(
        &self,
        grid: &Grid,
        georeference: Option<&Georeference>,
    ) -> Option<Georeference> {
        let is_export = self.files.iter().all(|file| file.is_in_world_coordinates);
        let system = &self.placements[0].axes.as_ref()?.system;
        let has_same_system = georeference.is_some_and(|map| map.system == system.name());
        let lattice = Lattice { first: grid.position([0, 0]), step: [grid.spacing; 2] };
        (is_export && !has_same_system).then(|| Georeference::new(system, lattice))
    }

    /// The grid of a new world. Cells that are not square become squares of their shorter side, to
    /// the millimetre.
    fn new_grid(&self, native: &NativeGrid) -> Grid {
        let [width, height] = native.cell_size;
        let is_square = (width / height - 1.0).abs() < 1e-6;
        let own_spacing = if is_square { width } else { (width.min(height) * 1e3).round() / 1e3 };
        Grid {
            spacing: self.options.resample.unwrap_or(own_spacing),
            origin: self.options.origin.unwrap_or_default(),
            samples: native.extent,
            steps_per_metre: Grid::DEFAULT_STEPS_PER_METRE,
        }
    }

    /// Refuses a `--resample` that `grid` cannot have.
    fn check_resample(&self, grid: &Grid) -> Result<()> {
        let spacing = grid.spacing;
        if self.options.resample.is_some_and(|asked| asked != spacing) {
            let cause = format!("the world's spacing is {spacing} m, so this cannot have another");
            return Err(self.error(cause, "leave out --resample, or import into a new world"));
        }
        Ok(())
    }

    /// Says so if any file does not line up with the world's `lattice`, sample for sample.
    fn resampling_note(
        &self,
        registered: &Registered,
        lattice: Lattice,
        grid: &Grid,
        cell_size: Option<[f64; 2]>,
    ) -> Option<String> {
        let mut pairs = self.files.iter().zip(&registered.registrations);
        let warped = pairs.clone().find(|(_, own)| matches!(own, Registration::Warped(_)));
        let spacing = grid.spacing;
        if let Some(((file, _), system)) = warped.zip(registered.system.as_ref()) {
            let [path, title] = [&file.path.to_string_lossy(), system.title()];
            return Some(format!(
                "{path}: it was reprojected to north-up cells of {spacing} m in {title}"
            ));
        }
        pairs.find(|(file, own)| own.offset_on(lattice, file.rect).is_none())?;
        let [width, height] = cell_size?;
        Some(format!("cells of {width:.3} by {height:.3} m were resampled to {spacing} m"))
    }

    /// Says so if the world's samples are noticeably nearer or farther apart on the ground than its
    /// spacing, at the northern or the southern edge of the `covered` samples.
    fn distortion_note(
        &self,
        registered: &Registered,
        lattice: Lattice,
        grid: &Grid,
        covered: Rect,
    ) -> Option<String> {
        let system = registered.system.as_ref().filter(|_| self.options.spacing.is_none())?;
        let edge = |z: i32| Rect { first: [covered.first[0], z], last: [covered.last[0], z] };
        let sizes = [covered.first[1], covered.last[1]]
            .map(|z| self.cell_size_in(system, lattice, edge(z)));
        let sides: Vec<f64> = sizes.into_iter().flatten().flatten().collect();
        let least = sides.iter().copied().reduce(f64::min)?;
        let most = sides.iter().copied().reduce(f64::max)?;
        let spacing = grid.spacing;
        let is_distorted = (most / spacing).max(spacing / least) > 1.0 + NOTICEABLE_DISTORTION;
        is_distorted.then(|| {
            format!(
                "the world's samples are {spacing} m apart, and on the real ground {least:.2} to \
                 {most:.2} m; a new world from these files, or of a smaller area, would be truer"
            )
        })
    }

    /// Where the world's samples lie in the files' units, when the mosaic's north-west sample lands
    /// on the sample of `grid` that is nearest to `--origin`.
    fn lattice_by_origin(
        &self,
        grid: &Grid,
        native: &NativeGrid,
        notes: &mut Vec<String>,
    ) -> Lattice {
        let asked = grid.to_samples(self.options.origin.unwrap_or_default());
        let corner = asked.map(|index| index.round().clamp(-1e9, 1e9) as i32);
        if (0..2).any(|axis| (asked[axis] - f64::from(corner[axis])).abs() > 1e-3) {
            let [x, z] = grid.position(corner);
            notes
                .push(format!("the north-west sample was moved onto the world's grid, at {x},{z}"));
        }
        let step =
            [0, 1].map(|axis| native.lattice.step[axis] * (grid.spacing / native.cell_size[axis]));
        let from_corner = Lattice { first: native.lattice.place_of(native.extent.first), step };
        Lattice { first: from_corner.place_of(corner.map(|v| -v)), step }
    }

    /// Refuses a `grid` that is invalid, too large or nearly all gap. `old_samples` is how many
    /// samples the world had before.
    fn check_size(
        &self,
        grid: &Grid,
        registrations: &[Registration],
        lattice: Lattice,
        old_samples: usize,
    ) -> Result<()> {
        const COARSER: &str = "give a larger --resample, or import a smaller area";

        let samples = grid.samples.area();
        let width = grid.samples.width();
        let height = grid.samples.height();
        let file_samples = self.file_extents_on(registrations, lattice).map(|extent| extent.area());
        let samples_with_data = file_samples.fold(old_samples, usize::saturating_add);
        if samples > SMALL_WORLD_SAMPLES && samples / MAX_SAMPLES_PER_DATUM > samples_with_data {
            let cause = format!(
                "the pieces are not neighbours: the world would be {width} by {height} samples, nearly all gap"
            );
            let help = "import them into separate worlds, or one at a time with --origin X,Z";
            return Err(self.error(cause, help));
        }
        if samples > MAX_SAMPLES && samples > old_samples {
            let cause = format!(
                "{width} by {height} samples is too large: the limit is {MAX_SAMPLES} in all"
            );
            return Err(self.error(cause, COARSER));
        }
        grid.validate().map_err(|(field, cause)| {
            let is_too_large = field == "last" && width.min(height) > 1;
            if is_too_large {
                self.error(cause, COARSER)
            } else {
                self.error(cause, "check the file, and --spacing, --resample and --origin")
            }
        })
    }
}
