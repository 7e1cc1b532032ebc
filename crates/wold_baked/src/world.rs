//! A baked world on disk, for servers and tools.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use glam::Vec3Swizzles;
use wold_core::{
    Cache, ContentId, Error, ObjectId, Placement, Raster, Rect, Result, SECTOR_CELLS, TileKey,
};
use wold_format::{
    Catalogue, ColliderFile, Folder, GroundTexture, Kind, MANIFEST_FILE, Manifest, Packed, REBAKE,
    SheetFile, StampIndex, TileFile, ZoneFile, verify,
};
use wold_mesh::Solid;
use wold_runtime::stamps::{Overlay, Sheet};
use wold_save::{Change, Origin, Save};
use wold_terrain::marks::{Lattice, Mark, MarkSource};
use wold_terrain::stamps::Owner;
use wold_terrain::{Area, Terrain, Tile, TileSource};

/// About 128 MiB.
const DEFAULT_CACHED_TILES: usize = 240;

const CACHED_SHEETS: usize = 512;

const CORRECT_THE_SOURCE: &str = "correct the source world, and bake it again";

type Node = (Arc<Tile>, [Option<ContentId>; 4]);

/// Answers questions about the ground exactly, reading tiles and stamps as they are needed.
///
/// Memory is bounded, and threads may share it. Where a tile is damaged, the answer comes from
/// its parent and the fault is kept for [`Self::take_faults`].
#[derive(Debug)]
pub struct BakedWorld {
    folder: Folder,
    manifest: Manifest,
    tiles: Cache<TileKey, Option<Node>>,
    sheets: Cache<usize, Option<Arc<Sheet>>>,
    overlay: Overlay,
    save: Save,
    pub(crate) vegetation: crate::vegetation::Reader,
    faults: Mutex<Vec<Error>>,
}

impl BakedWorld {
    /// Opens the folder that holds `world.wold`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let mut world = Self::new(folder.as_ref(), Folder::read_manifest(folder.as_ref())?);
        match world.manifest.stamps.map(|id| world.read(id)) {
            Some(Ok(index)) => world.overlay.set_index(index),
            Some(Err(fault)) => world.record(fault),
            None => {}
        }
        Ok(world)
    }

    /// The world that `manifest` describes, which need not be in `folder` yet, without its stamps.
    pub fn new(folder: &Path, manifest: Manifest) -> Self {
        Self {
            folder: Folder::new(folder, &manifest),
            sheets: Cache::new(CACHED_SHEETS),
            overlay: Overlay::new(&manifest),
            save: Save::default(),
            vegetation: Default::default(),
            manifest,
            tiles: Cache::new(DEFAULT_CACHED_TILES),
            faults: Mutex::default(),
        }
    }

    /// Keeps up to this many tiles in memory, at about half a mebibyte each.
    #[must_use]
    pub fn with_cached_tiles(self, count: usize) -> Self {
        Self { tiles: Cache::new(count), ..self }
    }

    /// The folder that it was opened from.
    pub fn folder(&self) -> &Path {
        &self.folder.path
    }

    /// The file to blame, and the bytes, of a path in the data folder. The file that names it must have been read.
    pub fn bytes(&self, within: &Path) -> Result<(PathBuf, Vec<u8>)> {
        self.folder.read(within)
    }

    /// Its grid, materials and sky.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Heights, normals, materials and rays, with the world's stamps and the game's.
    pub fn terrain(&self) -> Terrain<'_> {
        Terrain::new(&self.manifest.grid, self).with_marks(self)
    }

    /// Applies one of the game's changes. A stamp that is refused is among [`Self::take_faults`].
    pub fn apply(&mut self, change: &Change) {
        let id = change.id();
        self.save.apply(change);
        // Only the sheets know the prefab of a baked object that was moved unseen.
        let is_stray = self
            .save
            .record(id)
            .is_some_and(|record| record.placement.is_some() && record.loose().is_none());
        let must_search = is_stray && !self.overlay.strays.contains_key(&id);
        let searched = (0..self.overlay.index.sheets.len()).take_while(|_| must_search);
        let holder = searched
            .filter_map(|number| self.sheet(number))
            .find(|sheet| sheet.prefabs.contains_key(&id));
        self.overlay.follow(id, &self.save, holder.into_iter());
        self.overlay.dirt.clear();
        for (_, cause) in std::mem::take(&mut self.overlay.faults) {
            self.record(Error::new(
                self.folder(),
                format!("object `{id}`: {cause}"),
                "correct the stamp",
            ));
        }
    }

    /// The sum of the changes that were applied.
    pub fn save(&self) -> &Save {
        &self.save
    }

    /// The blueprint and place of each object whose origin lies in `area`, as the game has left them.
    pub fn objects(
        &self,
        catalogue: &Catalogue,
        area: Area,
    ) -> Result<Vec<(ObjectId, String, Placement)>> {
        let mut objects = Vec::new();
        for zone in catalogue.zones.iter().filter(|zone| {
            let [low, high] = zone.outline.bounds();
            area.overlaps(&Area { low, high })
        }) {
            let file: ZoneFile = self.read(zone.file.0)?;
            objects.extend(file.objects.iter().filter_map(|object| {
                let record = self.save.record(object.id).cloned().unwrap_or_default();
                let mut placement = record.placement.unwrap_or(object.placement);
                if let Some(lift) = object.lift.filter(|_| record.placement.is_none()) {
                    let ground = self
                        .terrain()
                        .resting_height(placement.position.xz(), Owner::Object(object.id));
                    placement.position.y =
                        ground.map_or(placement.position.y, |ground| ground + f64::from(lift));
                }
                (record.origin == Origin::Baked).then_some((
                    object.id,
                    file.blueprints.get(object.blueprint as usize)?.clone(),
                    placement,
                ))
            }));
        }
        objects.extend(self.save.records().filter_map(|(id, record)| {
            record.loose().map(|(prefab, placement)| (id, prefab.to_owned(), placement))
        }));
        objects.retain(|object| area.distance(object.2.position.xz()) == 0.0);
        Ok(objects)
    }

    /// What the objects whose origins lie in `area` collide with, as the game has left them.
    pub fn colliders(&self, area: Area) -> Result<Vec<(ObjectId, Placement, Vec<Solid>)>> {
        let (catalogue, mut all) = (self.catalogue()?, Vec::new());
        for (id, name, placement) in self.objects(&catalogue, area)? {
            for (inner, file) in catalogue
                .blueprint(&name)
                .into_iter()
                .flat_map(|index| catalogue.blueprints[index].colliders())
            {
                all.push((id, placement.then(&inner), self.read::<ColliderFile>(file)?.0));
            }
        }
        Ok(all)
    }

    /// A sector's own tile, or why it cannot be read.
    pub fn sector(&self, [x, z]: [i32; 2]) -> Result<Arc<Tile>> {
        let missing =
            || Error::new(self.folder(), format!("sector {x},{z} cannot be read"), REBAKE);
        self.tile(TileKey { level: 0, x, z })
            .ok_or_else(|| self.take_faults().pop().unwrap_or_else(missing))
    }

    /// The untouched heights over `rect`, which lies inside the world, in steps. No parent stands in here.
    pub fn heights(&self, rect: Rect) -> Result<Raster<i32>> {
        let tiles = self.manifest.grid.tiles(0);
        let mut heights = Raster::filled(rect, 0);
        for [x, z] in rect.sectors().points().map(|sector| tiles.clamp(sector)) {
            let key = TileKey { level: 0, x, z };
            let tile = self.sector([x, z])?;
            heights.paste(
                &tile.heights().reframed(Tile::SAMPLES).shifted(key.samples(SECTOR_CELLS).first),
            );
        }
        Ok(heights)
    }

    /// The faults that queries have met since the last call. Later queries try those files again.
    pub fn take_faults(&self) -> Vec<Error> {
        let faults =
            std::mem::take(&mut *self.faults.lock().unwrap_or_else(PoisonError::into_inner));
        if !faults.is_empty() {
            self.tiles.retain(Option::is_some);
            self.sheets.retain(Option::is_some);
        }
        faults
    }

    /// The errors in its source that the bake passed over, as its manifest records them.
    pub fn recorded_errors(&self) -> Vec<Error> {
        let file = self.folder().join(MANIFEST_FILE);
        let messages = &self.manifest.errors;
        let mut causes: Vec<String> =
            messages.iter().map(|message| format!("baked with an error: {message}")).collect();
        let unlisted = self.manifest.error_count.saturating_sub(messages.len() as u64);
        if unlisted > 0 {
            causes.push(format!("baked with {unlisted} more errors"));
        }
        causes.iter().map(|cause| Error::new(&file, cause, CORRECT_THE_SOURCE)).collect()
    }

    /// The errors that the bake passed over. A world with any is not fit to ship.
    ///
    /// These are the [recorded ones](Self::recorded_errors). A manifest of format version 1 has no
    /// record, so where there are none this reads every zone, and reports its placeholders.
    pub fn bake_errors(&self) -> Vec<Error> {
        if self.manifest.error_count > 0 {
            return self.recorded_errors();
        }
        // Files that cannot be read are errors of another kind, which `check` reports.
        let catalogue = self.catalogue().unwrap_or_default();
        let missing: BTreeSet<String> = catalogue
            .zones
            .iter()
            .filter_map(|zone| self.read::<ZoneFile>(zone.file.0).ok())
            .flat_map(|zone| zone.blueprints)
            .filter(|name| catalogue.blueprint(name).is_none())
            .collect();
        let file = self.folder().join(MANIFEST_FILE);
        let error = |name: &String| {
            let cause = format!("baked with an error: a placeholder stands in for `{name}`");
            Error::new(&file, cause, CORRECT_THE_SOURCE)
        };
        missing.iter().map(error).collect()
    }

    /// Reads every file that a game would, and returns all errors, with those that the bake passed over.
    pub fn check(&self) -> Vec<Error> {
        let textures = self.manifest.materials.iter().filter_map(|material| {
            let size = self.manifest.texture_size;
            self.bytes(&Kind::Texture.path(material.texture))
                .and_then(|(file, bytes)| {
                    GroundTexture::decode(&bytes, &file, material.texture, size)
                })
                .err()
        });
        let mut faults: Vec<Error> = textures
            .chain(self.bake_errors())
            .chain(self.check_objects())
            .chain(self.check_stamps())
            .chain(self.check_vegetation())
            .collect();
        let mut unread: Vec<_> =
            self.manifest.grid.roots().zip(self.manifest.roots.iter().copied()).collect();
        while let Some((key, id)) = unread.pop() {
            match self.read_tile(key, id) {
                Ok(_) if key.level == 0 => {}
                Ok((_, ids)) => unread.extend(
                    key.children().into_iter().zip(ids).filter_map(|(key, id)| Some((key, id?))),
                ),
                Err(fault) => faults.push(fault),
            }
        }
        // All the files of a bundle share its fault.
        let mut told = BTreeSet::new();
        faults.retain(|fault| told.insert(fault.to_string()));
        faults
    }

    /// Its zones, prefabs and resources.
    pub fn catalogue(&self) -> Result<Catalogue> {
        self.manifest.catalogue.map_or(Ok(Catalogue::default()), |id| self.read(id))
    }

    /// One of the files that the catalogue names.
    pub fn read<T: Packed>(&self, id: ContentId) -> Result<T> {
        let (file, bytes) = self.bytes(&T::KIND.path(id))?;
        T::decode(&bytes, &file, id)
    }

    fn check_objects(&self) -> Vec<Error> {
        let check = |(id, path): (ContentId, PathBuf)| {
            self.bytes(&path).and_then(|(file, bytes)| verify(&bytes, &file, id)).err()
        };
        self.catalogue().map_or_else(
            |fault| vec![fault],
            |catalogue| catalogue.files().into_iter().filter_map(check).collect(),
        )
    }

    fn check_stamps(&self) -> Vec<Error> {
        let index = self.manifest.stamps.and_then(|id| self.read::<StampIndex>(id).err());
        index
            .into_iter()
            .chain(
                self.overlay
                    .index
                    .sheets
                    .iter()
                    .filter_map(|sheet| self.read::<SheetFile>(sheet.id).err()),
            )
            .collect()
    }

    fn record(&self, fault: Error) {
        let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
        if !faults.contains(&fault) {
            faults.push(fault);
        }
    }

    fn sheet(&self, number: usize) -> Option<Arc<Sheet>> {
        self.sheets.get(number, || {
            let file = self.read::<SheetFile>(self.overlay.index.sheets[number].id);
            file.map(|file| Arc::new(file.into())).map_err(|fault| self.record(fault)).ok()
        })
    }

    fn read_tile(&self, key: TileKey, id: ContentId) -> Result<Node> {
        let (file, bytes) = self.bytes(&Kind::Tile.path(id))?;
        let (mut tile, children) = TileFile::decode(&bytes, &file, id, key.level)?;
        tile.drop_maps();
        Ok((Arc::new(tile), children))
    }

    fn node(&self, key: TileKey) -> Option<Node> {
        self.tiles.get(key, || {
            let grid = &self.manifest.grid;
            let id = match key.level < grid.top_level() {
                true => self.node(key.parent())?.1[key.quadrant()]?,
                false => self.manifest.roots[grid.roots().position(|root| root == key)?],
            };
            self.read_tile(key, id).map_err(|fault| self.record(fault)).ok()
        })
    }
}

impl MarkSource for BakedWorld {
    fn lattice(&self) -> &Lattice {
        &self.overlay.lattice
    }

    fn max_depth(&self) -> f32 {
        self.overlay.max_depth
    }

    fn visit(&self, area: Area, smallest: f32, each: &mut dyn FnMut(&Mark)) {
        self.overlay.visit(area, smallest, |number| self.sheet(number), each);
    }
}

impl TileSource for BakedWorld {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        Some(self.node(key)?.0)
    }
}
