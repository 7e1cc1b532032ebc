//! A source world, open for reading.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use quick_cache::sync::Cache;
use rayon::prelude::*;
use wold_core::{Error, ErrorKind, Grid, Raster, Result, Sky, TextFile, Viewpoint, WorldPath};
use wold_elevation::Georeference;
use wold_generate::Island;
use wold_geography::MapProjection;
use wold_mesh::Collision;
use wold_schema::Schema;
use wold_stream::Limits;
use wold_terrain::stamps::Stamp;

use crate::detail::{self, CoarseCache};
use crate::files::Files;
use crate::manifest::Manifest;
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
    pub(crate) island: Arc<OnceLock<Island>>,
    /// The base of the sectors that were used last, while the world is being edited.
    pub(crate) bases: Option<Arc<BaseCache>>,
    /// The coarse heights that were read last, if imported ground gets detail.
    pub(crate) coarse_sectors: Arc<CoarseCache>,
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
        errors.extend(world.base_errors());
        errors.extend(rollback_error);
        errors.extend(world.orphaned_paint());
        errors.extend(names::unportable_names(folder));
        errors.extend(crate::imports::ImportRecord::read(&world.files).err());
        errors
    }

    /// An error for each file of the base that is missing or cannot be read.
    fn base_errors(&self) -> Vec<Error> {
        let stored = self.without_detail();
        let sectors: Vec<[i32; 2]> = stored.grid.samples.sectors().points().collect();
        sectors.into_par_iter().filter_map(|sector| stored.stored(sector).err()).collect()
    }

    /// An error for each of a sector's files of edits that cannot be read.
    fn sector_errors(&self, sector: [i32; 2]) -> impl Iterator<Item = Error> + use<> {
        let errors = [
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
            coarse_sectors: detail::new_cache(),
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
        self.coarse_sectors = detail::new_cache();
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

    /// Where on the Earth the world lies, if it was imported from files that say.
    pub fn projection(&self) -> Option<MapProjection> {
        self.georeference()?.projection(&self.grid)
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
}
