//! A source world, open for reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;
use wold_core::{Cache, ContentId, Error, Grid, Raster, Rect, Result, Sky, TextFile, Viewpoint};
use wold_elevation::Georeference;
use wold_generate::Island;
use wold_mesh::Collision;
use wold_stream::Limits;
use wold_terrain::stamps::Stamp;

use crate::edit_grid::EditGrid;
use crate::files::Files;
use crate::manifest::{BaseKind, Manifest};
use crate::{AssetFault, MANIFEST_FILE, Material, ReadLock, ZoneGrid, save, sector};

/// A quarter of a mebibyte each.
pub(crate) const CACHED_BASES: usize = 64;

/// A world's folder. Opening reads only `world.toml`; ground is read or generated on demand.
#[derive(Clone, Debug)]
pub struct SourceWorld {
    pub(crate) files: Files,
    pub(crate) grid: Grid,
    pub(crate) toml: Arc<TextFile>,
    pub(crate) manifest: Arc<Manifest>,
    /// The layers whose contents are left out.
    pub(crate) hidden: BTreeSet<String>,
    island: Arc<OnceLock<Island>>,
    /// The base of the sectors that were used last, while the world is being edited.
    pub(crate) bases: Option<Arc<BaseCache>>,
}

pub(crate) type BaseCache = Cache<[i32; 2], Result<Arc<Raster<i32>>>>;

impl SourceWorld {
    /// Opens the world in `folder`, first rolling back a save that was interrupted.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::load(folder.as_ref()).map_err(|mut faults| faults.swap_remove(0))
    }

    /// Begins a save, and gives the world as it is once no other save can change it.
    pub fn open_to_save(folder: &Path) -> Result<(Self, save::Save)> {
        // This refuses a folder that is no world before anything is made in it.
        let mut world = Self::open(folder)?;
        let save = save::Save::begin(folder)?;
        world.reload()?;
        Ok((world, save))
    }

    /// Whether `folder` holds a source world, sound or not.
    pub fn exists(folder: &Path) -> bool {
        folder.join(MANIFEST_FILE).exists() || save::is_unfinished(folder)
    }

    /// Every fault in the manifest and sectors of the world in `folder`.
    pub fn check(folder: &Path) -> Vec<Error> {
        let world = match Self::load(folder) {
            Ok(world) => world,
            Err(faults) => return faults,
        };
        let sectors: Vec<[i32; 2]> = world.grid.samples.sectors().points().collect();
        sectors
            .into_par_iter()
            .flat_map_iter(|sector| {
                [
                    world.stored(sector).err(),
                    world.sculpted(sector).err(),
                    world.sector_paint(sector).err(),
                    world.sector_holes(sector).err(),
                    world.read_paint(&sector::MAPS, sector).err(),
                ]
                .into_iter()
                .flatten()
            })
            .chain(save::roll_back_interrupted(folder).err())
            .chain(world.orphaned_paint())
            .chain(crate::names::faults(folder))
            .chain(crate::imports::Record::read(&world.files).err())
            .collect()
    }

    fn load(folder: &Path) -> std::result::Result<Self, Vec<Error>> {
        // What cannot be rolled back stops the next save and fails `check`, but can still be read.
        save::roll_back_interrupted(folder).ok();
        let file = folder.join(MANIFEST_FILE);
        if !file.exists() {
            let help = "check the path, or make a world there with `wold new` or `wold import`";
            return Err(vec![Error::new(
                folder,
                format!("this is not a world: it has no {MANIFEST_FILE}"),
                help,
            )]);
        }
        Self::from_text(folder, TextFile::read(&file).map_err(|error| vec![error])?)
    }

    /// The world in `folder` as it would be with this `world.toml`.
    #[doc(hidden)]
    pub fn from_text(folder: &Path, toml: TextFile) -> std::result::Result<Self, Vec<Error>> {
        let manifest: Manifest = toml
            .parse(crate::manifest::FORMAT, |manifest: &Manifest| manifest.format)
            .map_err(|error| vec![error])?;
        manifest.faults().report(&toml)?;
        Ok(Self {
            files: Files::on_disk(folder),
            grid: manifest.grid(),
            toml: Arc::new(toml),
            manifest: Arc::new(manifest),
            hidden: BTreeSet::new(),
            island: Arc::default(),
            bases: None,
        })
    }

    /// Reads `world.toml` again. If that fails, all stays as it was.
    pub(crate) fn reload(&mut self) -> Result<()> {
        let new = Self::from_text(self.folder(), self.files.text(MANIFEST_FILE)?)
            .map_err(|mut faults| faults.swap_remove(0))?;
        if (new.grid, new.seed(), new.manifest.base) != (self.grid, self.seed(), self.manifest.base)
        {
            self.island = new.island;
            self.forget_bases();
        }
        (self.grid, self.toml, self.manifest) = (new.grid, new.toml, new.manifest);
        Ok(())
    }

    pub(crate) fn forget_bases(&mut self) {
        self.bases = self.bases.take().map(|_| Arc::new(Cache::new(CACHED_BASES)));
    }

    /// The text of one of its files, which [`Self::find`] has found.
    #[doc(hidden)]
    pub fn text(&self, written: &str) -> Result<TextFile> {
        self.files.text(&crate::assets::tidy(written))
    }

    /// The command line with which an editor starts the game, if it names one.
    #[doc(hidden)]
    pub fn play_command(&self) -> Option<&str> {
        self.manifest.editor.play.as_deref()
    }

    /// The world's folder.
    pub fn folder(&self) -> &Path {
        &self.files.folder
    }

    /// Where its samples lie.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The seed of its generated ground and of its rules' noise.
    pub fn seed(&self) -> u32 {
        self.manifest.seed
    }

    /// Its materials, from the bottom up. There is at least one.
    pub fn materials(&self) -> &[Material] {
        &self.manifest.materials
    }

    /// Its sun, haze and sea.
    pub fn sky(&self) -> &Sky {
        &self.manifest.sky
    }

    /// Its named views.
    pub fn cameras(&self) -> &[Viewpoint] {
        &self.manifest.cameras
    }

    /// Where it lies on a map, if it was imported from files that say.
    pub fn georeference(&self) -> Option<&Georeference> {
        self.manifest.georeference.as_ref()
    }

    /// Keeps other processes from saving while the result lives.
    pub fn lock_for_reading(&self) -> ReadLock {
        ReadLock::take(self.folder())
    }

    /// The file that a path in `world.toml` names. It must exist, inside the world's folder.
    pub fn asset(&self, written: &str) -> Result<PathBuf> {
        self.find(written).map_err(|AssetFault { cause, help }| {
            let error = Error::new(&self.toml.file, cause, help);
            let line = self.toml.text.lines().position(|line| line.contains(written));
            line.into_iter().fold(error, |error, index| error.at_line(index + 1))
        })
    }

    /// The same as [`Self::asset`], for a path that is written elsewhere.
    pub fn find(&self, written: &str) -> std::result::Result<PathBuf, AssetFault> {
        let path = crate::assets::tidy(written);
        match self.files.unsaved.get(&path) {
            Some(Some(_)) => Ok(self.folder().join(path)),
            _ => crate::assets::find(self.folder(), written),
        }
    }

    /// Its automatic zones.
    pub fn zone_grid(&self) -> &ZoneGrid {
        &self.manifest.zones
    }

    /// The metres that the depths of all stamps together stop at.
    pub fn max_depth(&self) -> f32 {
        self.manifest.stamps.max_depth.unwrap_or(Stamp::DEFAULT_MAX_DEPTH)
    }

    /// Checks that a stamp makes sense in this world. A failure gives the key at fault and the cause.
    pub fn check_stamp(&self, stamp: &Stamp) -> std::result::Result<(), (&'static str, String)> {
        let names: Vec<String> =
            self.materials().iter().map(|material| material.name.clone()).collect();
        stamp
            .check()
            .and_then(|()| stamp.check_materials(&names))
            .map_err(|fault| (fault.key, fault.cause))?;
        if stamp.depth > self.max_depth() {
            return Err((
                "depth",
                format!(
                    "`depth` is {}, and `max_depth` under [stamps] in {MANIFEST_FILE} is {}",
                    stamp.depth,
                    self.max_depth()
                ),
            ));
        }
        Ok(())
    }

    /// The collider that `[colliders]` names for a model, and else its default.
    #[doc(hidden)]
    pub fn collision(&self, model: &str) -> [Option<Collision>; 2] {
        let named =
            self.manifest.colliders.iter().find(|(path, _)| crate::assets::tidy(path) == model);
        [named.map(|(_, collision)| *collision), self.manifest.colliders.get("default").copied()]
    }

    /// A fault for each model in `[colliders]` that is not there.
    #[doc(hidden)]
    pub fn collider_faults(&self) -> impl Iterator<Item = Error> {
        self.manifest
            .colliders
            .keys()
            .filter(|path| *path != "default")
            .filter_map(|path| self.asset(path).err())
    }

    /// The limits that it sets, by pool.
    pub fn budgets(&self) -> BTreeMap<String, Limits> {
        self.manifest.budgets()
    }

    /// The heights over `rect`, which lies inside the world, in steps.
    pub fn heights(&self, rect: Rect) -> Result<Raster<i32>> {
        let mut heights = Raster::filled(rect, 0);
        for sector in rect.sectors().points() {
            heights.paste(&self.sector(sector)?);
        }
        Ok(heights)
    }

    /// The heights that one of the world's sectors owns, in steps.
    pub fn sector(&self, sector: [i32; 2]) -> Result<Raster<i32>> {
        let mut heights = match &self.bases {
            Some(bases) => {
                Raster::clone(&*bases.get(sector, || self.base_sector(sector).map(Arc::new))?)
            }
            None => self.base_sector(sector)?,
        };
        if let Some(rises) = self.sculpted(sector)? {
            let most = self.grid.to_steps(Grid::MAX_HEIGHT);
            heights.merge(&rises, |steps, rise| {
                *steps = steps.saturating_add(rise).clamp(-most, most)
            });
        }
        Ok(heights)
    }

    /// The same, beneath what has been sculpted.
    pub fn base_sector(&self, sector: [i32; 2]) -> Result<Raster<i32>> {
        let rect = self.part_of(sector)?;
        Ok(match self.stored(sector)? {
            Some(stored) if stored.rect() == rect => stored,
            Some(stored) if stored.rect().intersection(&rect) == Some(rect) => {
                stored.reframed(rect)
            }
            stored => {
                let mut heights = self.base_heights(rect);
                stored.iter().for_each(|stored| heights.paste(stored));
                heights
            }
        })
    }

    /// The steps that sculpting has added to a sector's base, if any.
    pub(crate) fn sculpted(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        self.read_sector(&sector::SCULPTED, sector)
    }

    fn read_sector(&self, shelf: &sector::Shelf, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        let path = shelf.path(sector);
        self.files
            .read(&path)?
            .map(|bytes| {
                sector::decode(&shelf.format, &self.grid, sector, &bytes, &self.folder().join(path))
            })
            .transpose()
    }

    /// A value that changes whenever flat or generated ground does.
    #[doc(hidden)]
    pub fn base_id(&self) -> ContentId {
        ContentId::of_value(&(self.manifest.base, self.seed()))
    }

    /// A value that changes whenever a sector's heights or paint may have, without reading them.
    pub fn fingerprint(&self, sector: [i32; 2]) -> Result<ContentId> {
        let stated = |shelf: sector::Shelf| self.files.stated(&shelf.path(sector), &shelf.format);
        let files = [
            stated(sector::BASE)?,
            stated(sector::SCULPTED)?,
            stated(sector::PAINT)?,
            stated(sector::MAPS)?,
        ];
        let grid = (EditGrid::of(&self.grid), self.grid.steps_per_metre);
        Ok(ContentId::of_value(&(files, self.manifest.base, self.seed(), grid)))
    }

    /// Flat or generated ground.
    pub fn base_heights(&self, rect: Rect) -> Raster<i32> {
        let base = self.manifest.base;
        match base.size.filter(|_| base.kind == BaseKind::Procedural) {
            Some(size) => {
                let island =
                    self.island.get_or_init(|| Island::new(self.seed(), size, self.grid.spacing));
                island.heights(rect).map(|metres| self.grid.to_steps(metres))
            }
            None => Raster::filled(rect, self.grid.to_steps(base.height.unwrap_or(0.0))),
        }
    }

    fn part_of(&self, sector: [i32; 2]) -> Result<Rect> {
        let cause = || format!("sector {},{} is outside the world", sector[0], sector[1]);
        (Rect::of_sector(sector).intersection(&self.grid.samples))
            .ok_or_else(|| Error::new(self.folder(), cause(), "ask for a place inside it"))
    }

    /// What a sector's file holds. An imported world must have all of its ground in files.
    fn stored(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
        let (file, stored) = (
            self.folder().join(sector::BASE.path(sector)),
            self.read_sector(&sector::BASE, sector)?,
        );
        let rect = self.part_of(sector)?;
        let covered = stored.as_ref().and_then(|stored| stored.rect().intersection(&rect));
        if self.manifest.base.kind == BaseKind::Imported && covered != Some(rect) {
            let cause = if stored.is_some() {
                "the world reaches past this sector's ground"
            } else {
                "this sector is missing"
            };
            let help = format!(
                "{}, or correct `first` and `last` in {MANIFEST_FILE}",
                sector::BASE.format.help
            );
            return Err(Error::new(file, cause, help));
        }
        Ok(stored)
    }
}
