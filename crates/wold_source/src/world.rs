//! A source world, open for reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use quick_cache::sync::Cache;
use rayon::prelude::*;
use wold_core::{
    ContentId, Error, ErrorKind, Grid, Raster, Rect, Result, Sky, TextFile, Viewpoint, WorldPath,
};
use wold_elevation::Georeference;
use wold_generate::Island;
use wold_mesh::Collision;
use wold_schema::Schema;
use wold_stream::Limits;
use wold_terrain::stamps::Stamp;

use crate::edit_grid::EditGrid;
use crate::files::Files;
use crate::manifest::{BaseKind, Manifest};
use crate::{
    AssetError, MANIFEST_FILE, Material, ReadLock, ZoneGrid, assets, diagnostics, names, save,
    sector,
};

/// How many sectors' bases an editor keeps. Each takes a quarter of a mebibyte.
const CACHED_BASES: usize = 64;
/// The key in `[colliders]` that goes for every model that has none of its own.
const DEFAULT_COLLIDER: &str = "default";

/// A world's folder. Opening reads only `world.toml`; ground is read or generated on demand.
#[derive(Clone, Debug)]
pub struct SourceWorld {
    pub(crate) files: Files,
    pub(crate) grid: Grid,
    /// The text of `world.toml`.
    pub(crate) toml: Arc<TextFile>,
    pub(crate) manifest: Arc<Manifest>,
    /// The layers whose contents are left out.
    pub(crate) hidden: BTreeSet<String>,
    /// The generator's plan, which is made when procedural ground is first needed.
    island: Arc<OnceLock<Island>>,
    /// The base of the sectors that were used last, while the world is being edited.
    bases: Option<Arc<BaseCache>>,
}

/// The heights beneath all sculpting, by sector.
type BaseCache = Cache<[i32; 2], Arc<Raster<i32>>>;

impl SourceWorld {
    /// Opens the world in `folder`, first rolling back a save that was interrupted.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        Self::load(folder.as_ref()).map_err(diagnostics::first)
    }

    /// Begins a save, and gives the world as it is once no other save can change it.
    pub fn open_to_save(folder: &Path) -> Result<(Self, save::Save)> {
        // This refuses a folder that is no world before anything is made in it.
        let mut world = Self::open(folder)?;
        let save = save::Save::begin(folder)?;
        world.reload()?;
        Ok((world, save))
    }

    /// Whether `folder` holds a source world, valid or not.
    pub fn exists(folder: &Path) -> bool {
        folder.join(MANIFEST_FILE).exists() || save::is_unfinished(folder)
    }

    /// Every error in the manifest, sectors and file names of the world in `folder`.
    pub fn check(folder: &Path) -> Vec<Error> {
        let world = match Self::load(folder) {
            Ok(world) => world,
            Err(errors) => return errors,
        };
        let rollback_error = save::roll_back_interrupted(folder).err();
        let sectors: Vec<[i32; 2]> = world.grid.samples.sectors().points().collect();
        let mut errors: Vec<Error> =
            sectors.into_par_iter().flat_map_iter(|sector| world.sector_errors(sector)).collect();
        errors.extend(rollback_error);
        errors.extend(world.orphaned_paint());
        errors.extend(names::unportable_names(folder));
        errors.extend(crate::imports::ImportRecord::read(&world.files).err());
        errors
    }

    /// An error for each of a sector's files that cannot be read.
    fn sector_errors(&self, sector: [i32; 2]) -> impl Iterator<Item = Error> + use<> {
        let errors = [
            self.stored(sector).err(),
            self.sculpted(sector).err(),
            self.sector_paint(sector).err(),
            self.sector_holes(sector).err(),
            self.read_paint(&sector::MAPS, sector).err(),
        ];
        errors.into_iter().flatten()
    }

    /// Opens the world in `folder`, or gives every error in its `world.toml`.
    fn load(folder: &Path) -> std::result::Result<Self, Vec<Error>> {
        // What cannot be rolled back stops the next save and fails `check`, but can still be read.
        save::roll_back_interrupted(folder).ok();
        let file = folder.join(MANIFEST_FILE);
        if !file.exists() {
            let cause = format!("this is not a world: it has no {MANIFEST_FILE}");
            let help = "check the path, or make a world there with `wold new` or `wold import`";
            return Err(vec![Error::new(folder, cause, help).with_kind(ErrorKind::NotFound)]);
        }
        Self::from_text(folder, TextFile::read(&file).map_err(|error| vec![error])?)
    }

    /// The world in `folder` as it would be with this `world.toml`, or every error in that text.
    pub fn from_text(folder: &Path, toml: TextFile) -> std::result::Result<Self, Vec<Error>> {
        let manifest: Manifest = toml
            .parse(crate::manifest::FORMAT, |manifest: &Manifest| manifest.format)
            .map_err(|error| vec![error])?;
        diagnostics::report(manifest.errors(), &toml)?;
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
        let text = self.files.text(MANIFEST_FILE)?;
        let new = Self::from_text(self.folder(), text).map_err(diagnostics::first)?;
        let has_same_base = new.grid == self.grid
            && new.seed() == self.seed()
            && new.manifest.base == self.manifest.base;
        if !has_same_base {
            self.island = new.island;
            self.forget_bases();
        }
        self.grid = new.grid;
        self.toml = new.toml;
        self.manifest = new.manifest;
        Ok(())
    }

    /// Starts to keep the bases of the sectors that were used last, in a cache that is empty.
    pub(crate) fn cache_bases(&mut self) {
        self.bases = Some(Arc::new(Cache::new(CACHED_BASES)));
    }

    /// Empties the cache of bases, if there is one. Earlier snapshots of the world keep theirs.
    pub(crate) fn forget_bases(&mut self) {
        if self.bases.is_some() {
            self.cache_bases();
        }
    }

    /// The text of the file at a `written` path, which [`Self::find`] has found.
    pub fn text(&self, written: &str) -> Result<TextFile> {
        let path = WorldPath::new(written);
        if self.files.unsaved.contains_key(path.as_str()) {
            return self.files.text(&path);
        }
        self.files.text(&assets::baked_name(written))
    }

    /// All that `world.toml` holds.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// The names of the game's own kinds of table that layer files may have. See [`CustomContent`](crate::CustomContent).
    pub fn content_kinds(&self) -> &[String] {
        &self.manifest.content
    }

    /// The command line with which an editor starts the game, if the world names one.
    pub fn play_command(&self) -> Option<&str> {
        self.manifest.editor.play.as_deref()
    }

    /// The world's folder.
    pub fn folder(&self) -> &Path {
        &self.files.folder
    }

    /// Where the world's samples lie.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The seed of the generated ground and of the rules' noise.
    pub fn seed(&self) -> u32 {
        self.manifest.seed
    }

    /// The world's materials, from the bottom up. There is at least one.
    pub fn materials(&self) -> &[Material] {
        &self.manifest.materials
    }

    /// The world's sun, haze and sea.
    pub fn sky(&self) -> &Sky {
        &self.manifest.sky
    }

    /// The kinds of agent that the world names, if any.
    pub fn agents(&self) -> &[wold_core::AgentKind] {
        &self.manifest.agents
    }

    /// The world's named views.
    pub fn cameras(&self) -> &[Viewpoint] {
        &self.manifest.cameras
    }

    /// Where the world lies on a map, if it was imported from files that say.
    pub fn georeference(&self) -> Option<&Georeference> {
        self.manifest.georeference.0.as_ref()
    }

    /// Keeps other processes from saving while the result lives.
    pub fn lock_for_reading(&self) -> ReadLock {
        ReadLock::take(self.folder())
    }

    /// The file that a path in `world.toml` names. It must exist, inside the world's folder.
    pub fn asset(&self, written: &str) -> Result<PathBuf> {
        self.find(written).map_err(|AssetError { kind, cause, help }| {
            let mut error = Error::new(&self.toml.file, cause, help).with_kind(kind);
            let index = self.toml.text.lines().position(|line| line.contains(written));
            error.line = index.map(|index| index + 1);
            error
        })
    }

    /// The file that a `written` path names. It must exist, inside the world's folder.
    ///
    /// The caller knows where the path is written, and puts the error there. For a path in
    /// `world.toml`, use [`Self::asset`].
    pub fn find(&self, written: &str) -> std::result::Result<PathBuf, AssetError> {
        let path = WorldPath::new(written);
        match self.files.unsaved.get(path.as_str()) {
            Some(Some(_)) => Ok(path.to_path(self.folder())),
            _ => assets::find(self.folder(), written),
        }
    }

    /// The world's automatic zones.
    pub fn zone_grid(&self) -> &ZoneGrid {
        &self.manifest.zones
    }

    /// Whether scattered trees, bushes and rocks keep out of objects.
    pub fn avoids_objects(&self) -> bool {
        self.manifest.avoid_objects
    }

    /// The metres that the depths of all stamps together stop at.
    pub fn max_depth(&self) -> f32 {
        self.manifest.stamps.max_depth
    }

    /// Checks that a stamp makes sense in this world. A failure gives the offending key and the cause.
    pub fn check_stamp(&self, stamp: &Stamp) -> std::result::Result<(), (&'static str, String)> {
        let names: Vec<String> =
            self.materials().iter().map(|material| material.name.clone()).collect();
        let checked = stamp.check().and_then(|()| stamp.check_materials(&names));
        checked.map_err(|error| (error.key, error.cause))?;
        let max_depth = self.max_depth();
        if stamp.depth > max_depth {
            let cause = format!(
                "`depth` is {}, and `max_depth` under [stamps] in {MANIFEST_FILE} is {max_depth}",
                stamp.depth
            );
            return Err(("depth", cause));
        }
        Ok(())
    }

    /// The collider that `[colliders]` names for the `model` at a path, and then its `default`.
    ///
    /// The path may be spelt in any way. If two keys name the model, the one with its spelling wins.
    pub fn collision(&self, model: &str) -> [Option<Collision>; 2] {
        let colliders = &self.manifest.colliders;
        let path = WorldPath::new(model);
        let matching = colliders.iter().filter(|(written, _)| WorldPath::new(written) == path);
        let best = matching.min_by_key(|(written, _)| assets::baked_name(written) != model);
        [best.map(|(_, collision)| *collision), colliders.get(DEFAULT_COLLIDER).copied()]
    }

    /// An error for each model in `[colliders]` that is not there.
    pub fn collider_errors(&self) -> impl Iterator<Item = Error> {
        let paths = self.manifest.colliders.keys().filter(|key| *key != DEFAULT_COLLIDER);
        paths.filter_map(|path| self.asset(path).err())
    }

    /// The memory limits that the world sets, by the name of their pool.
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
                let base =
                    bases.get_or_insert_with(&sector, || self.base_sector(sector).map(Arc::new))?;
                Raster::clone(&base)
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

    /// The heights that one of the world's sectors owns, in steps, beneath what has been sculpted.
    pub fn base_sector(&self, sector: [i32; 2]) -> Result<Raster<i32>> {
        let rect = self.samples_of(sector)?;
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
        let stated = |kind: sector::SectorFolder| {
            self.files.header_id_and_length(&kind.path(sector), &kind.format)
        };
        let files = [
            stated(sector::BASE)?,
            stated(sector::SCULPTED)?,
            stated(sector::PAINT)?,
            stated(sector::MAPS)?,
        ];
        let grid = (EditGrid::of(&self.grid), self.grid.steps_per_metre);
        Ok(ContentId::of_value(&(files, self.manifest.base, self.seed(), grid)))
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
    fn stored(&self, sector: [i32; 2]) -> Result<Option<Raster<i32>>> {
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
