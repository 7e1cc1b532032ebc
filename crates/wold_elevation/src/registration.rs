//! How a file's samples lie in another coordinate system, such as a world's.

use std::path::Path;
use std::sync::Arc;

use glam::{DMat2, DVec2};
use wold_core::{Error, Rect, Result};

use crate::crs::{CoordinateSystem, Projection};
use crate::georeference::MapAxes;
use crate::lattice::Lattice;

/// A file's outline is followed through a grid of this many steps along each side.
const OUTLINE_STEPS: u32 = 16;
/// Two systems are the same for a file if they put its corners within this share of a cell.
const SAME_PLACE_TOLERANCE: f64 = 0.01;

/// How a file's samples lie in a target coordinate system.
#[derive(Clone, Debug)]
pub(crate) enum Registration {
    /// Its rows and columns run along the target's axes, on this lattice.
    Aligned(Lattice),
    /// It is rotated, or in another system.
    Warped(Warp),
}

/// The mapping between a file's indices and the places of a target coordinate system.
#[derive(Clone, Debug)]
pub(crate) struct Warp {
    /// Where the file's samples lie along `axes`.
    lattice: Lattice,
    axes: MapAxes,
    /// The easting of the file's middle, in its own system.
    own_easting: f64,
    target: Target,
    /// The file's projection and the target's, if they differ.
    projections: Option<[Arc<Projection>; 2]>,
}

/// The coordinate system that files are brought into.
#[derive(Clone, Debug)]
pub(crate) struct Target {
    pub(crate) system: CoordinateSystem,
    /// An easting that the files should lie near. On a map that repeats every 360°, this keeps
    /// neighbours together across its edge.
    pub(crate) easting: f64,
}

/// A file whose samples lie on a map.
pub(crate) struct LocatedFile<'a> {
    pub(crate) path: &'a Path,
    /// Its samples.
    pub(crate) rect: Rect,
    pub(crate) axes: &'a MapAxes,
    /// Where its samples lie along `axes`.
    pub(crate) lattice: Lattice,
}

impl LocatedFile<'_> {
    /// The place of the file's middle, in its own system.
    pub(crate) fn middle(&self) -> DVec2 {
        self.axes.rotation * DVec2::from(self.lattice.middle_of(self.rect))
    }

    /// The metres across one of the file's cells at its middle, along a row and down a column.
    pub(crate) fn cell_size(&self) -> Option<DVec2> {
        let metres = self.axes.system.metres_per_unit(self.middle())?;
        // A parallel has no length at a pole, and none that is real beyond one.
        let metres = metres.max(DVec2::ZERO);
        let [column, row] = [self.axes.rotation.x_axis, self.axes.rotation.y_axis];
        let unit_lengths = DVec2::new((column * metres).length(), (row * metres).length());
        Some(unit_lengths * DVec2::from(self.lattice.step))
    }

    /// Works out how the file lies in `target`. What had to be assumed goes into `notes`.
    pub(crate) fn register(
        &self,
        target: &Target,
        notes: &mut Vec<String>,
    ) -> Result<Registration> {
        let projections = self.projections_to(&target.system, notes)?;
        let warp = Warp {
            lattice: self.lattice,
            axes: self.axes.clone(),
            own_easting: self.middle().x,
            target: target.clone(),
            projections,
        };
        let is_north_up = self.axes.rotation == DMat2::IDENTITY;
        let mut lattice = self.lattice;
        lattice.first[0] += target.system.wrap_towards(self.middle().x, target.easting);
        if is_north_up && (warp.projections.is_none() || warp.matches(lattice, self.rect)) {
            return Ok(Registration::Aligned(lattice));
        }
        if warp.bounds(self.rect, 0.0).is_none() {
            let cause = format!("it lies outside the map of {}", target.system.title());
            return Err(Error::new(self.path, cause, "check its coordinate system"));
        }
        Ok(Registration::Warped(warp))
    }

    /// The file's projection and the target's, or `None` if their places are the same.
    fn projections_to(
        &self,
        target: &CoordinateSystem,
        notes: &mut Vec<String>,
    ) -> Result<Option<[Arc<Projection>; 2]>> {
        let own = &self.axes.system;
        let [own_title, target_title] = [own.title(), target.title()];
        let path = self.path.display();
        if own == target {
            return Ok(None);
        }
        if own.is_assumed_to_be(target) {
            if !own.is_named() {
                notes.push(format!(
                    "{path}: it names no coordinate system, so it was taken to be in {target_title}; \
                     --crs overrides that"
                ));
            }
            return Ok(None);
        }

        let refuse = |why: &str, help: &str| {
            let cause = format!("it is in {own_title} and the world in {target_title}, {why}");
            Err(Error::new(self.path, cause, help))
        };
        let Some(from) = own.projection() else {
            let help = "name its system with --crs, or place it with --origin or --region";
            return refuse("and Wold does not know where the file's system lies", help);
        };
        let Some(to) = target.projection() else {
            let help = "name the world's system in `georeference.system` in world.toml, \
                        or place the file with --origin or --region";
            return refuse("and Wold does not know where the world's system lies", help);
        };
        if !from.is_on_the_planet_of(to) {
            return refuse("which are on different planets", "place it with --origin or --region");
        }
        if from.lacks_shift_to(to) {
            notes.push(format!(
                "{path}: Wold does not know how the datums of {own_title} and {target_title} lie to \
                 each other, so it may be some hundred metres out; `gdalwarp` may know"
            ));
        }
        Ok(Some([Arc::clone(from), Arc::clone(to)]))
    }
}

impl Registration {
    /// The indices on the target's `lattice` that are nearest to the corners of a file's samples.
    pub(crate) fn covering(&self, lattice: Lattice, rect: Rect) -> Rect {
        match self {
            Self::Aligned(own) => lattice.covering(*own, rect),
            Self::Warped(warp) => warp.covering(lattice, rect, 0.0),
        }
    }

    /// What to add to the indices of a file's samples to get indices on the target's `lattice`. It
    /// is `None` unless they line up, sample for sample.
    pub(crate) fn offset_on(&self, lattice: Lattice, rect: Rect) -> Option<[i32; 2]> {
        match self {
            Self::Aligned(own) => lattice.offset_of(*own, rect),
            Self::Warped(_) => None,
        }
    }

    /// What to add to the indices of a `neighbour`'s samples to get this file's indices. It is
    /// `None` unless the two files are parts of one grid.
    pub(crate) fn offset_of(&self, neighbour: &Self, rect: Rect) -> Option<[i32; 2]> {
        match (self, neighbour) {
            (Self::Aligned(own), _) => neighbour.offset_on(*own, rect),
            (Self::Warped(own), Self::Warped(other)) if own.axes == other.axes => {
                let mut lattice = other.lattice;
                lattice.first[0] +=
                    own.axes.system.wrap_towards(other.own_easting, own.own_easting);
                own.lattice.offset_of(lattice, rect)
            }
            (Self::Warped(_), _) => None,
        }
    }
}

impl Warp {
    /// The target's place of one of the file's fractional indices.
    fn place_of(&self, index: DVec2) -> Option<DVec2> {
        let along_axes = DVec2::from(self.lattice.first) + index * DVec2::from(self.lattice.step);
        let mut place = self.axes.rotation * along_axes;
        if let Some([own, target]) = &self.projections {
            place = own.transform(target, place)?;
        }
        place.x += self.target.system.wrap_towards(place.x, self.target.easting);
        Some(place)
    }

    /// The file's fractional index of one of the target's places.
    pub(crate) fn index_of(&self, mut place: DVec2) -> Option<DVec2> {
        if let Some([own, target]) = &self.projections {
            place = target.transform(own, place)?;
        }
        place.x += self.axes.system.wrap_towards(place.x, self.own_easting);
        let along_axes = self.axes.rotation.inverse() * place;
        Some(self.lattice.index_of(along_axes.into()).into())
    }

    /// Whether the file's corners land where `lattice` has them, as they do when two definitions
    /// describe one system.
    fn matches(&self, lattice: Lattice, rect: Rect) -> bool {
        let Rect { first: [west, north], last: [east, south] } = rect;
        [[west, north], [east, north], [west, south], [east, south]].into_iter().all(|corner| {
            let index = DVec2::from(corner.map(f64::from));
            let landed = self.place_of(index).map(|place| lattice.index_of(place.into()));
            landed.is_some_and(|landed| index.distance(landed.into()) < SAME_PLACE_TOLERANCE)
        })
    }

    /// The north-west and south-east corners of the box around some of the file's samples, in the
    /// target's system. The samples are first grown by `margin` cells.
    pub(crate) fn bounds(&self, rect: Rect, margin: f64) -> Option<[DVec2; 2]> {
        let first = DVec2::from(rect.first.map(f64::from)) - margin;
        let last = DVec2::from(rect.last.map(f64::from)) + margin;
        let steps = Rect { first: [0; 2], last: [OUTLINE_STEPS as i32; 2] };
        let places = steps.points().filter_map(|step| {
            let share = DVec2::from(step.map(f64::from)) / f64::from(OUTLINE_STEPS);
            self.place_of(first + (last - first) * share)
        });
        places
            .map(|place| [place; 2])
            .reduce(|[low, high], [place, _]| [low.min(place), high.max(place)])
    }

    /// The indices on the target's `lattice` that are nearest to the corners of [`Self::bounds`].
    pub(crate) fn covering(&self, lattice: Lattice, rect: Rect, margin: f64) -> Rect {
        let [first, last] = self.bounds(rect, margin).unwrap_or_default().map(|corner| {
            lattice.index_of(corner.into()).map(|index| index.round().clamp(-1e9, 1e9) as i32)
        });
        Rect { first, last }
    }
}
