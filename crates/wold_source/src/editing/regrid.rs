//! Brings sculpting, paint, holes and imported maps onto a world's present grid.

use std::collections::BTreeMap;

use glam::{DVec2, Vec2};
use rayon::prelude::*;
use wold_core::{Error, Grid, Raster, Rect, Result};

use super::Draft;
use crate::edit_grid::EditGrid;
use crate::sector::{self, HOLES, MAPS, PAINT, SCULPTED, SectorFolder};
use crate::{Paint, SourceWorld};

/// What becomes of edits that were made for another grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Regrid {
    /// The edits stay at the same places in metres.
    Resample,
    /// The edits stay on the same samples, and so move and stretch with those.
    Stretch,
}

/// A sector's edits by channel, as values that can be interpolated and added up.
///
/// Sculpting has its steps in x. Paint has its value times its opacity in x, and its opacity in y.
type Channels = BTreeMap<String, Raster<Vec2>>;

/// The name of the one channel that sculpting has.
const SCULPTING: &str = "";
/// The kinds of sector file that hold edits.
const EDIT_KINDS: [&SectorFolder; 4] = [&SCULPTED, &PAINT, &HOLES, &MAPS];

/// A file of edits.
struct EditFile {
    /// The file's kind, as an index into [`EDIT_KINDS`].
    kind_index: usize,
    sector: [i32; 2],
    /// The grid that it was made for, if it says.
    grid: Option<EditGrid>,
}

impl EditFile {
    fn path(&self) -> String {
        EDIT_KINDS[self.kind_index].path(self.sector)
    }
}

impl Draft {
    /// Converts all edits to the grid in `world.toml`, and returns how many files were made for another.
    ///
    /// Files that do not say their grid count as made for the other files' old grid, or else for this one.
    pub fn regrid(&mut self, how: Regrid) -> Result<usize> {
        let files = edit_files(&self.world)?;
        let present = EditGrid::of(self.world.grid());
        let old_grid = files.iter().filter_map(|file| file.grid).find(|grid| *grid != present);
        let grid_of = |file: &EditFile| file.grid.or(old_grid).unwrap_or(present);

        // Each sector that gets a new file, with the old files that reach into it.
        let mut sources: BTreeMap<(usize, [i32; 2]), Vec<&EditFile>> = BTreeMap::new();
        for file in &files {
            let sectors = if how == Regrid::Stretch || grid_of(file) == present {
                Rect { first: file.sector, last: file.sector }
            } else {
                sectors_reached(&self.world, file, grid_of(file))?
            };
            // The old file goes, even if nothing lands on its sector.
            sources.entry((file.kind_index, file.sector)).or_default();
            for sector in sectors.points() {
                sources.entry((file.kind_index, sector)).or_default().push(file);
            }
        }

        let world = &self.world;
        let converted = sources.into_par_iter().map(|((kind_index, sector), files)| {
            let mut sum = Channels::new();
            for file in files {
                let channels = read(world, file, grid_of(file))?;
                let from = if how == Regrid::Stretch { present } else { grid_of(file) };
                add_resampled(&mut sum, sector, present, &channels, from);
            }
            let kind = EDIT_KINDS[kind_index];
            Ok((kind.path(sector), encode(world.grid(), kind, sector, sum)))
        });
        for (path, bytes) in converted.collect::<Result<Vec<_>>>()? {
            self.write(&path, bytes);
        }
        self.dabbed.push(self.world.grid().samples);
        Ok(files.iter().filter(|file| grid_of(file) != present).count())
    }
}

/// Every file of edits that a world has.
fn edit_files(world: &SourceWorld) -> Result<Vec<EditFile>> {
    let mut files = Vec::new();
    for (kind_index, kind) in EDIT_KINDS.into_iter().enumerate() {
        for path in world.files.list(kind.folder)? {
            let Some(sector) = kind.sector(&path) else { continue };
            let bytes = world.files.read(&path)?.unwrap_or_default();
            let (grid, ()) = EditGrid::decode(&kind.format, &bytes, &world.folder().join(path))?;
            files.push(EditFile { kind_index, sector, grid });
        }
    }
    Ok(files)
}

/// The sectors of the present grid in which a file's edits lie, if it was made for `old_grid`.
///
/// Edits beyond the world's edge are kept too, since the world may grow over them again.
fn sectors_reached(world: &SourceWorld, file: &EditFile, old_grid: EditGrid) -> Result<Rect> {
    /// Past this, one old sector would become more than a thousand new ones.
    const MAX_REFINEMENT: f64 = 32.0;
    let grid = world.grid();
    let around = Rect::of_sector(file.sector).grown(1);
    let [first, last] = [around.first, around.last].map(|sample| {
        let metres =
            DVec2::from(old_grid.origin) + DVec2::from(sample.map(f64::from)) * old_grid.spacing;
        DVec2::from(grid.to_samples(metres.into()))
    });
    let is_too_far = first.abs().max(last.abs()).max_element() > 1e9;
    if is_too_far || old_grid.spacing > MAX_REFINEMENT * grid.spacing {
        let cause = format!("the new grid is over {MAX_REFINEMENT} times as fine, or far away");
        let path = world.folder().join(file.path());
        return Err(Error::new(path, cause, "check [grid] in world.toml, or use --stretch"));
    }
    Ok(Rect { first: first.floor().as_ivec2().into(), last: last.ceil().as_ivec2().into() }
        .sectors())
}

/// A file's edits, which were made for `old_grid`.
fn read(world: &SourceWorld, file: &EditFile, old_grid: EditGrid) -> Result<Channels> {
    let grid = Grid { spacing: old_grid.spacing, origin: old_grid.origin, ..*world.grid() };
    let path = file.path();
    let bytes = world.files.read(&path)?.unwrap_or_default();
    let path = world.folder().join(path);
    if EDIT_KINDS[file.kind_index].folder == SCULPTED.folder {
        let rises = sector::decode(&SCULPTED.format, &grid, file.sector, &bytes, &path)?;
        return Ok([(SCULPTING.into(), rises.map(|steps| Vec2::new(steps as f32, 0.0)))].into());
    }
    let Paint(maps) = Paint::decode(&grid, file.sector, &bytes, &path)?;
    let premultiplied =
        |[value, opacity]: [u8; 2]| Vec2::new(value.into(), 1.0) * f32::from(opacity);
    Ok(maps.into_iter().map(|(name, map)| (name, map.map(premultiplied))).collect())
}

/// Adds one old sector's share of a bilinear resampling to `sum`, which is `sector` of the grid `to`.
///
/// Beyond the old sector its values count as zero, so the shares of neighbours add up with no seam.
fn add_resampled(
    sum: &mut Channels,
    sector: [i32; 2],
    to: EditGrid,
    old: &Channels,
    from: EditGrid,
) {
    let rect = Rect::of_sector(sector);
    let offset = (DVec2::from(to.origin) - DVec2::from(from.origin)) / from.spacing;
    for (name, map) in old {
        let total = sum.entry(name.clone()).or_insert_with(|| Raster::filled(rect, Vec2::ZERO));
        let value = |at: [i32; 2]| if map.rect().contains(at) { map[at] } else { Vec2::ZERO };
        for sample in rect.points() {
            let old_sample =
                offset + DVec2::from(sample.map(f64::from)) * (to.spacing / from.spacing);
            // The clamp keeps `x + 1` from overflowing.
            let corner = old_sample.floor().clamp(DVec2::splat(-2e9), DVec2::splat(2e9));
            let [x, z] = corner.as_ivec2().to_array();
            let across = (old_sample - old_sample.floor()).as_vec2();
            let north = value([x, z]).lerp(value([x + 1, z]), across.x);
            let south = value([x, z + 1]).lerp(value([x + 1, z + 1]), across.x);
            total[sample] += north.lerp(south, across.y);
        }
    }
}

/// The bytes of a sector's file, unless it has no edits and needs none.
fn encode(
    grid: &Grid,
    kind: &SectorFolder,
    sector: [i32; 2],
    channels: Channels,
) -> Option<Vec<u8>> {
    if kind.folder == SCULPTED.folder {
        let rises = channels.get(SCULPTING)?.map(|steps| steps.x.round() as i32);
        let is_used = rises.values().iter().any(|&steps| steps != 0);
        return is_used.then(|| sector::encode(&SCULPTED.format, grid, &rises));
    }
    let texel = |premultiplied: Vec2| {
        let Vec2 { x: weighted_value, y: opacity } = premultiplied;
        if opacity < 0.5 {
            [0; 2]
        } else {
            [weighted_value / opacity, opacity].map(|byte| byte.round() as u8)
        }
    };
    let maps = channels.into_iter().map(|(name, map)| (name, map.map(texel)));
    Paint(maps.collect()).encode(grid, sector)
}
