//! Sums up what a reimport would change, so that the user can decide.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use wold_core::{Grid, Rect, Result};
use wold_elevation::Canvas;
use wold_source::layers::Layers;
use wold_source::sector::{HOLES, MAPS, SCULPTED};
use wold_source::{Fingerprints, SourceWorld};

use super::replay::SectorChange;

/// Ground that moves less than this many metres leaves what stands on it looking the same.
const NOTICEABLE_CHANGE: f32 = 0.1;

/// How much a reimport changes.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Forecast {
    /// How many sectors the world has afterwards.
    pub sectors: usize,
    /// How many sectors get another base.
    pub sectors_changed: usize,
    /// How many of the sectors that get another base have sculpting, which stays on top.
    pub sculpted_sectors_changed: usize,
    /// How many sectors get other imported maps.
    pub map_sectors_changed: usize,
    /// The area of the ground whose height changes.
    pub square_metres: f64,
    /// Two opposite corners of the box around that ground, as x, z, x, z.
    pub changed_region_m: Option<[f64; 4]>,
    /// The greatest fall and the greatest rise, in metres.
    pub height_change_m: [f32; 2],
    /// The world's new size in metres, if it grows.
    pub grows_to_m: Option<[f64; 2]>,
    /// How many objects rest on ground that moves, and follow it.
    pub objects_reseated: usize,
    /// The ids of objects with a height of their own over ground that moves. They stay.
    pub objects_fixed: Vec<String>,
    /// What was assumed on the way, for the user to read.
    pub notes: Vec<String>,
}

impl Forecast {
    /// Counts the changes to the base. `grid` is the base's grid afterwards.
    pub(super) fn add_sectors(
        &mut self,
        world: &SourceWorld,
        grid: &Grid,
        changes: &[SectorChange],
    ) -> Result<()> {
        let sculpted = world.sectors_in(&SCULPTED)?;
        let has_sculpting = |sector: [i32; 2]| {
            if world.base_grid() == *world.grid() {
                return world.has_sector_file(&SCULPTED, sector);
            }
            let fine_sectors = world.samples_over_base_file(sector).sectors();
            sculpted.iter().any(|&own| fine_sectors.contains(own))
        };
        self.sectors = grid.tiles(0).area();
        let areas = changes.iter().filter_map(|change| change.changed_area);
        self.changed_region_m = areas.reduce(|all, one| all.union(&one)).map(|area| {
            let [west, north] = grid.position(area.first);
            let [east, south] = grid.position(area.last);
            [west, north, east, south]
        });
        for change in changes {
            // The last row and column of samples have a file, but no cells.
            if grid.tiles(0).contains(change.sector) {
                self.sectors_changed += 1;
            }
            if has_sculpting(change.sector) {
                self.sculpted_sectors_changed += 1;
            }
            self.square_metres += change.changed_samples as f64 * grid.spacing.powi(2);
            let [fall, rise] = &mut self.height_change_m;
            *fall = fall.min(change.greatest_fall as f32 * grid.step());
            *rise = rise.max(change.greatest_rise as f32 * grid.step());
        }
        Ok(())
    }

    /// Counts the objects beneath which the base moves to `new_heights`.
    pub(super) fn add_objects(&mut self, world: &SourceWorld, new_heights: &Canvas) -> Result<()> {
        let grid = world.grid();
        let layers = Layers::open(world, &Fingerprints::load(world.folder()))
            .map_err(|mut errors| errors.swap_remove(0))?;

        // Sort the objects by sector, so that each sector is read once.
        let mut by_sector = BTreeMap::<[i32; 2], Vec<_>>::new();
        for file in layers.files() {
            for object in file.objects()? {
                let position = object.placement.position;
                let nearest =
                    grid.to_samples([position.x, position.z]).map(|index| index.round() as i32);
                let sample = grid.samples.clamp(nearest);
                let sector = Rect { first: sample, last: sample }.sectors().first;
                by_sector.entry(sector).or_default().push((sample, object));
            }
        }

        for (sector, objects) in by_sector {
            let new = new_heights.read(Rect::of_sector(sector))?;
            // A damaged sector has no old heights to compare with.
            let Ok(old) = world.base_sector(sector) else { continue };
            for (sample, object) in objects {
                // The change is NaN where no import reaches.
                let change = new[sample] - old[sample] as f32 * grid.step();
                if change.is_nan() || change.abs() <= NOTICEABLE_CHANGE {
                    continue;
                }
                if object.rests {
                    self.objects_reseated += 1;
                } else {
                    self.objects_fixed.push(object.id.to_string());
                }
            }
        }
        Ok(())
    }

    /// Counts the sectors whose maps or holes are among the `changed_paths`.
    pub(super) fn add_maps(&mut self, changed_paths: &[String]) {
        let sectors =
            changed_paths.iter().filter_map(|path| MAPS.sector(path).or(HOLES.sector(path)));
        self.map_sectors_changed = sectors.collect::<BTreeSet<_>>().len();
    }
}
