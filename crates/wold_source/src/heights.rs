//! Reads or generates a source world's heights.

use std::collections::BTreeSet;
use std::sync::Arc;

use wold_core::{ContentId, Error, ErrorKind, Grid, Raster, Rect, Result, SECTOR_CELLS};
use wold_generate::Island;

use crate::edit_grid::EditGrid;
use crate::manifest::BaseKind;
use crate::{MANIFEST_FILE, SourceWorld, sector};

impl SourceWorld {
    /// The heights over `rect`, which lies inside the world, in steps.
    pub fn heights(&self, rect: Rect) -> Result<Raster<i32>> {
        let mut heights = Raster::filled(rect, 0);
        for sector in rect.sectors().points() {
            let inside = self.samples_of(sector)?;
            if let Some(part) = inside.intersection(&rect) {
                heights.paste(&self.part_of_sector(sector, part)?);
            }
        }
        Ok(heights)
    }

    /// The heights that one of the world's sectors owns, in steps.
    pub fn sector(&self, sector: [i32; 2]) -> Result<Raster<i32>> {
        self.part_of_sector(sector, self.samples_of(sector)?)
    }

    /// The heights over a `part` of a sector, in steps.
    fn part_of_sector(&self, sector: [i32; 2], part: Rect) -> Result<Raster<i32>> {
        let mut heights = match &self.bases {
            Some(bases) => {
                let read = || self.base_sector(sector).map(Arc::new);
                bases.get_or_insert_with(&sector, read)?.reframed(part)
            }
            None => self.part_of_base(sector, part)?,
        };
        if let Some(rises) = self.sculpted(sector)? {
            let most = self.grid.to_steps(Grid::MAX_HEIGHT);
            heights.merge(&rises, |steps, rise| {
                *steps = steps.saturating_add(rise).clamp(-most, most)
            });
        }
        Ok(heights)
    }

    /// The heights that one of the world's sectors owns, in steps, beneath what has been sculpted.
    pub fn base_sector(&self, sector: [i32; 2]) -> Result<Raster<i32>> {
        self.part_of_base(sector, self.samples_of(sector)?)
    }

    /// The heights over `rect`, which is a part of a sector, beneath what has been sculpted.
    fn part_of_base(&self, sector: [i32; 2], rect: Rect) -> Result<Raster<i32>> {
        if let Some(detail) = self.detail() {
            return Ok(self.refined(detail, rect, 0)?.map(|metres| self.grid.to_steps(metres)));
        }
        Ok(match self.stored(sector)? {
            Some(stored) if stored.rect() == rect => stored,
            Some(stored) if stored.rect().intersection(&rect) == Some(rect) => {
                stored.reframed(rect)
            }
            stored => {
                let mut heights = self.base_heights(rect);
                if let Some(stored) = &stored {
                    heights.paste(stored);
                }
                heights
            }
        })
    }

    /// About the heights, in steps, on the grid whose cells are `2^level` of the world's wide. It is exact at level 0.
    ///
    /// Ground that is generated lacks the detail of finer levels, so its cost does not grow with the
    /// level. Past the world's edge, that edge repeats.
    pub fn heights_at_level(&self, rect: Rect, level: u32) -> Result<Raster<i32>> {
        let world = self.grid.samples;
        let at_level = Rect {
            first: world.first.map(|v| v >> level),
            last: world.last.map(|v| -(-v >> level)),
        };
        let inside = Rect { first: at_level.clamp(rect.first), last: at_level.clamp(rect.last) };
        if level == 0 {
            return Ok(self.heights(inside)?.reframed(rect));
        }
        let mut heights = match (self.detail(), self.island()) {
            (Some(detail), _) => {
                self.refined(detail, inside, level)?.map(|metres| self.grid.to_steps(metres))
            }
            (None, Some(island)) => {
                island.heights_at_level(inside, level).map(|metres| self.grid.to_steps(metres))
            }
            (None, None) => self.base_heights(inside),
        };

        // Ground that is stored or sculpted is read in full, and every few samples are kept.
        let sample_of = |point: [i32; 2]| world.clamp(point.map(|index| index << level));
        let sectors =
            Rect { first: sample_of(inside.first), last: sample_of(inside.last) }.sectors();
        for sector in self.sectors_with_stored_heights(sectors)? {
            let near =
                Rect::of_sector(sector).in_blocks_of(1 << level).grown(1).intersection(&inside);
            let mut points: Vec<[i32; 2]> = near.into_iter().flat_map(Rect::points).collect();
            points.retain(|&point| {
                sample_of(point).map(|index| index.div_euclid(SECTOR_CELLS)) == sector
            });
            if !points.is_empty() {
                let exact = self.sector(sector)?;
                for point in points {
                    heights[point] = exact[sample_of(point)];
                }
            }
        }
        Ok(heights.reframed(rect))
    }

    /// Those of some `sectors` whose heights are not generated alone.
    fn sectors_with_stored_heights(&self, sectors: Rect) -> Result<BTreeSet<[i32; 2]>> {
        let has_detail = self.detail().is_some();
        if self.has_imported_base() && !has_detail {
            return Ok(sectors.points().collect());
        }
        let mut stored = self.sectors_in(&sector::SCULPTED)?;
        if !has_detail {
            stored.extend(self.sectors_in(&sector::BASE)?);
        }
        Ok(stored.into_iter().filter(|&sector| sectors.contains(sector)).collect())
    }

    /// The steps that sculpting has added to a sector's base, if any.
    pub(crate) fn sculpted(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        self.read_sector(&sector::SCULPTED, sector)
    }

    /// The steps in a sector's file of one `kind`, if it has such a file.
    fn read_sector(
        &self,
        kind: &sector::SectorFolder,
        sector: [i32; 2],
    ) -> Result<Option<Raster<i32>>> {
        let path = kind.path(sector);
        let Some(bytes) = self.files.read(&path)? else { return Ok(None) };
        sector::decode(&kind.format, &self.grid, sector, &bytes, &self.folder().join(path))
            .map(Some)
    }

    /// A value that changes whenever flat or generated ground does.
    pub fn base_id(&self) -> ContentId {
        ContentId::of_value(&(self.manifest.base, self.seed()))
    }

    /// A value that changes whenever a sector's heights or paint may have, without reading them.
    pub fn fingerprint(&self, sector: [i32; 2]) -> Result<ContentId> {
        let stated = |kind: sector::SectorFolder, sector: [i32; 2]| {
            self.files.header_id_and_length(&kind.path(sector), &kind.format)
        };
        let mut files = Vec::new();
        for base_sector in self.base_sectors_of(sector).points() {
            files.push(stated(sector::BASE, base_sector)?);
        }
        for kind in [sector::SCULPTED, sector::PAINT, sector::MAPS] {
            files.push(stated(kind, sector)?);
        }
        let grid = (EditGrid::of(&self.grid), self.grid.steps_per_metre);
        // Detail near the world's edge depends on where that is.
        let extent = self.detail().map(|_| self.base_grid().samples);
        Ok(ContentId::of_value(&(files, self.manifest.base, self.seed(), grid, extent)))
    }

    /// The flat or generated ground over `rect`, in steps, whatever sector files there are.
    pub fn base_heights(&self, rect: Rect) -> Raster<i32> {
        match self.island() {
            Some(island) => island.heights(rect).map(|metres| self.grid.to_steps(metres)),
            None => {
                Raster::filled(rect, self.grid.to_steps(self.manifest.base.height.unwrap_or(0.0)))
            }
        }
    }

    /// The generator of the ground, if that is procedural. The first call erodes the island.
    pub(crate) fn island(&self) -> Option<&Island> {
        let base = self.manifest.base;
        let size = base.size.filter(|_| base.kind == BaseKind::Procedural)?;
        Some(self.island.get_or_init(|| Island::new(self.seed(), size, self.grid.spacing)))
    }

    /// The samples of a sector that lie inside the world. It fails if there are none.
    fn samples_of(&self, sector: [i32; 2]) -> Result<Rect> {
        Rect::of_sector(sector).intersection(&self.grid.samples).ok_or_else(|| {
            let [x, z] = sector;
            let cause = format!("sector {x},{z} is outside the world");
            Error::new(self.folder(), cause, "ask for a place inside it")
        })
    }

    /// What a sector's file of imported ground holds. An imported world must have all of its ground in files.
    pub(crate) fn stored(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        let stored = self.read_sector(&sector::BASE, sector)?;
        let rect = self.samples_of(sector)?;
        let covered = stored.as_ref().and_then(|stored| stored.rect().intersection(&rect));
        if self.manifest.base.kind != BaseKind::Imported || covered == Some(rect) {
            return Ok(stored);
        }
        let file = self.folder().join(sector::BASE.path(sector));
        let help = format!(
            "{}, or correct `first` and `last` in {MANIFEST_FILE}",
            sector::BASE.format.help
        );
        Err(match stored {
            Some(_) => Error::new(file, "the world reaches past this sector's ground", help),
            None => Error::new(file, "this sector is missing", help).with_kind(ErrorKind::NotFound),
        })
    }
}
