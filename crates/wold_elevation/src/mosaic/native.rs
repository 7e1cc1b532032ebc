//! A mosaic in one coordinate system, at the resolution of its finest file.

use glam::DVec2;
use wold_core::{Grid, Rect, Result};

use super::Mosaic;
use crate::Georeference;
use crate::crs::CoordinateSystem;
use crate::lattice::Lattice;
use crate::registration::{Registration, Target};

/// How each of a mosaic's files lies in one coordinate system.
pub(super) struct Registered {
    /// It is `None` if the files lie on no map, and the unit is one sample.
    pub(super) system: Option<CoordinateSystem>,
    /// One for each file.
    pub(super) registrations: Vec<Registration>,
}

/// A mosaic at the resolution of its finest file.
pub(super) struct NativeGrid {
    pub(super) lattice: Lattice,
    /// The indices on `lattice` that the mosaic spans.
    pub(super) extent: Rect,
    /// Metres across one cell, eastwards and southwards.
    pub(super) cell_size: [f64; 2],
}

impl Mosaic {
    /// The system that suits the files best: the first that is named and projected, or else the
    /// first that is named, or else the first. It is `None` if they lie on no map.
    fn own_target(&self) -> Option<Target> {
        let files = self.located_files();
        let rank = |system: &CoordinateSystem| (!system.is_named(), system.is_geographic());
        let best = files.iter().min_by_key(|file| rank(&file.axes.system))?;
        Some(Target { system: best.axes.system.clone(), easting: best.middle().x })
    }

    /// Brings the files into the system of a world with a `georeference`.
    pub(super) fn register_in_world(
        &self,
        world: &Georeference,
        notes: &mut Vec<String>,
    ) -> Result<Registered> {
        let mut system = world.coordinate_system();
        // A world whose system has no name is in that of the files, if theirs is of the same kind.
        if let Some(own) = self.own_target()
            && !system.is_named()
            && own.system.is_assumed_to_be(&system)
        {
            system = own.system;
        }
        self.register(Target { system, easting: world.first[0] }, notes)
    }

    /// Brings the files into a system of their own. If that skews the ground, they are reprojected
    /// into one that does not.
    pub(super) fn register_alone(&self, notes: &mut Vec<String>) -> Result<Registered> {
        let Some(mut target) = self.own_target() else {
            let lattices = self.placements.iter().map(|placement| placement.lattice);
            return Ok(Registered {
                system: None,
                registrations: lattices.map(Registration::Aligned).collect(),
            });
        };
        let files = self.located_files();
        if let Some(file) = files.iter().find(|file| file.axes.system == target.system)
            && self.options.spacing.is_none()
            && target.system.projection().is_some_and(|own| own.is_skewed_at(file.middle()))
            && let Some(system) = target.system.undistorted_at(file.middle())
        {
            notes.push(format!(
                "{} skews the ground here, so it was reprojected to a local transverse Mercator",
                target.system.title()
            ));
            target = Target { system, easting: 0.0 };
        }
        self.register(target, notes)
    }

    fn register(&self, target: Target, notes: &mut Vec<String>) -> Result<Registered> {
        let files = self.located_files();
        let registrations =
            files.iter().map(|file| file.register(&target, notes)).collect::<Result<_>>()?;
        Ok(Registered { system: Some(target.system), registrations })
    }

    /// The indices on `lattice` that each file spans.
    pub(super) fn file_extents_on<'a>(
        &'a self,
        registrations: &'a [Registration],
        lattice: Lattice,
    ) -> impl Iterator<Item = Rect> {
        let registered_files = self.files.iter().zip(registrations);
        registered_files.map(move |(file, registration)| registration.covering(lattice, file.rect))
    }

    /// The indices on `lattice` that all the files span together.
    pub(super) fn extent_on(&self, registrations: &[Registration], lattice: Lattice) -> Rect {
        let extent =
            self.file_extents_on(registrations, lattice).reduce(|all, one| all.union(&one));
        extent.unwrap_or(self.files[0].rect)
    }

    /// Measures the mosaic on the lattice of its finest file. Where nothing else says how large
    /// its cells are, they are those of the world's `old_grid`, or one metre.
    pub(super) fn native_grid(
        &self,
        registered: &Registered,
        old_grid: Option<&Grid>,
        notes: &mut Vec<String>,
    ) -> Result<NativeGrid> {
        let lattice = self.finest_lattice(registered)?;
        let extent = self.extent_on(&registered.registrations, lattice);
        let first = &self.files[0];
        let exported_spacing =
            first.spacing.filter(|_| self.files.iter().all(|file| file.spacing == first.spacing));
        let cell_size = if let Some(spacing) = self.options.spacing.or(exported_spacing) {
            [spacing; 2]
        } else if let Some(system) = &registered.system {
            self.cell_size_in(system, lattice, extent)?
        } else if let Some(location) = &first.location {
            // Tiles that were placed by their names may still say how large their cells are.
            self.cell_size_in(&location.axes.system, location.lattice, first.rect)?
        } else if let Some(spacing) = first.spacing.or(old_grid.map(|grid| grid.spacing)) {
            [spacing; 2]
        } else {
            notes.push(format!(
                "{}: it does not say how far apart its samples are, so --spacing 1 was assumed",
                first.path.display()
            ));
            [1.0; 2]
        };
        Ok(NativeGrid { lattice, extent, cell_size })
    }

    /// The lattice of the file with the narrowest cells. A file that must be warped counts as one of
    /// square cells, each as wide as the shorter side of its own.
    fn finest_lattice(&self, registered: &Registered) -> Result<Lattice> {
        let located_files = self.located_files();
        let mut finest: Option<Lattice> = None;
        for (index, registration) in registered.registrations.iter().enumerate() {
            let lattice = match registration {
                Registration::Aligned(lattice) => *lattice,
                Registration::Warped(warp) => {
                    let file = &located_files[index];
                    let [north_west, south_east] = warp.bounds(file.rect, 0.0).unwrap_or_default();
                    let middle = north_west.midpoint(south_east);
                    let unit = registered
                        .system
                        .as_ref()
                        .and_then(|system| system.metres_per_unit(middle));
                    let Some((cell, unit)) = file.cell_size().zip(unit) else {
                        return Err(self.no_cell_size());
                    };
                    let side = (cell.min_element() * 1e3).round().max(1.0) / 1e3;
                    Lattice { first: north_west.into(), step: (side / unit).into() }
                }
            };
            // Of equal files the first counts, whatever their headers have rounded.
            if finest.is_none_or(|finest| lattice.step[0] < finest.step[0] * (1.0 - 1e-9)) {
                finest = Some(lattice);
            }
        }
        Ok(finest.unwrap_or(Lattice::UNIT))
    }

    /// The metres across one cell of `lattice` at the middle of `extent`.
    pub(super) fn cell_size_in(
        &self,
        system: &CoordinateSystem,
        lattice: Lattice,
        extent: Rect,
    ) -> Result<[f64; 2]> {
        let middle = DVec2::from(lattice.middle_of(extent));
        let metres_per_unit = system.metres_per_unit(middle).ok_or_else(|| self.no_cell_size())?;
        // Headers round their cell sizes, and 30 m is kinder to live with than 29.9999999997.
        let cell_size = (DVec2::from(lattice.step).abs() * metres_per_unit * 1e8).round() / 1e8;
        if cell_size.min_element() <= 0.0 {
            return Err(self.error(
                "its cells have no width on the ground, as at a pole or beyond one",
                "check its name and its header, or give --spacing",
            ));
        }
        Ok(cell_size.into())
    }

    /// The error for files whose coordinate system does not give the size of their cells.
    fn no_cell_size(&self) -> wold_core::Error {
        let system = self.files.last().and_then(|file| Some(&file.location.as_ref()?.axes.system));
        let cause = match system {
            Some(system) if system.projection().is_some() => {
                format!("it lies outside the map of {}", system.title())
            }
            Some(system) if system.is_named() => {
                format!("Wold does not know the unit of its coordinate system, {}", system.title())
            }
            _ => "Wold does not know the unit of its coordinates".to_owned(),
        };
        self.error(cause, "name its system with --crs, or give --spacing")
    }
}
