//! A baked world on disk, for servers and tools.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use wold_core::{Cache, ContentId, Error, IoContext, Raster, Rect, Result, SECTOR_CELLS, TileKey};
use wold_terrain::{Terrain, Tile, TileSource};

use crate::format::{Kind, MANIFEST_FILE, REBAKE, TileFile};
use crate::objects::{Catalogue, Packed, verify};
use crate::{GroundTexture, Manifest};

/// About 128 MiB.
const DEFAULT_CACHED_TILES: usize = 240;

type Node = (Arc<Tile>, [Option<ContentId>; 4]);

/// Answers questions about the ground exactly, reading tiles as they are needed.
///
/// Memory is bounded, and threads may share it. Where a tile is damaged, the answer comes from
/// its parent and the fault is kept for [`Self::take_faults`].
#[derive(Debug)]
pub struct BakedWorld {
    folder: PathBuf,
    manifest: Manifest,
    tiles: Cache<TileKey, Option<Node>>,
    faults: Mutex<Vec<Error>>,
}

impl BakedWorld {
    /// Opens the folder that holds `world.wold`.
    pub fn open(folder: impl AsRef<Path>) -> Result<Self> {
        let file = folder.as_ref().join(MANIFEST_FILE);
        Ok(Self::new(folder.as_ref(), Manifest::decode(&read(&file)?, &file)?))
    }

    /// The world that `manifest` describes, which need not be in `folder` yet.
    #[doc(hidden)]
    pub fn new(folder: &Path, manifest: Manifest) -> Self {
        Self {
            folder: folder.to_owned(),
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
        &self.folder
    }

    /// Its grid, materials and sky.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Heights, normals, materials and rays.
    pub fn terrain(&self) -> Terrain<'_> {
        Terrain::new(&self.manifest.grid, self)
    }

    /// The heights over `rect`, which lies inside the world, in steps. No parent stands in here.
    pub fn heights(&self, rect: Rect) -> Result<Raster<i32>> {
        let tiles = self.manifest.grid.tiles(0);
        let mut heights = Raster::filled(rect, 0);
        for [x, z] in rect.sectors().points().map(|sector| tiles.clamp(sector)) {
            let key = TileKey { level: 0, x, z };
            let missing =
                || Error::new(&self.folder, format!("sector {x},{z} cannot be read"), REBAKE);
            let tile =
                self.tile(key).ok_or_else(|| self.take_faults().pop().unwrap_or_else(missing))?;
            heights.paste(
                &tile.heights().reframed(Tile::SAMPLES).shifted(key.samples(SECTOR_CELLS).first),
            );
        }
        Ok(heights)
    }

    /// The faults that queries have met since the last call.
    pub fn take_faults(&self) -> Vec<Error> {
        std::mem::take(&mut self.faults.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Reads every file that a game would, and returns all faults.
    pub fn check(&self) -> Vec<Error> {
        let textures = self.manifest.materials.iter().filter_map(|material| {
            let file = self.folder.join(Kind::Texture.path(material.texture));
            let size = self.manifest.texture_size;
            read(&file)
                .and_then(|bytes| GroundTexture::decode(&bytes, &file, material.texture, size))
                .err()
        });
        let mut faults: Vec<Error> = textures.chain(self.check_objects()).collect();
        let mut unread: Vec<_> =
            self.manifest.grid.roots().zip(self.manifest.roots.iter().copied()).collect();
        while let Some((key, id)) = unread.pop() {
            match self.read_tile(key, id) {
                Ok(_) if key.level == 0 => {}
                Ok((_, ids)) => unread.extend(
                    key.children().into_iter().zip(ids).filter_map(|(key, id)| Some((key, id?))),
                ),
                Err(fault) if faults.contains(&fault) => {}
                Err(fault) => faults.push(fault),
            }
        }
        faults
    }

    /// Its zones, prefabs and resources.
    #[doc(hidden)]
    pub fn catalogue(&self) -> Result<Catalogue> {
        self.manifest.catalogue.map_or(Ok(Catalogue::default()), |id| self.read(id))
    }

    /// One of the files that the catalogue names.
    #[doc(hidden)]
    pub fn read<T: Packed>(&self, id: ContentId) -> Result<T> {
        let file = self.folder.join(T::KIND.path(id));
        T::decode(&read(&file)?, &file, id)
    }

    fn check_objects(&self) -> Vec<Error> {
        let check = |(id, path): (ContentId, PathBuf)| {
            let file = self.folder.join(path);
            read(&file).and_then(|bytes| verify(&bytes, &file, id)).err()
        };
        self.catalogue().map_or_else(
            |fault| vec![fault],
            |catalogue| catalogue.files().into_iter().filter_map(check).collect(),
        )
    }

    fn read_tile(&self, key: TileKey, id: ContentId) -> Result<Node> {
        let file = self.folder.join(Kind::Tile.path(id));
        let (mut tile, children) = TileFile::decode(&read(&file)?, &file, id, key.level)?;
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
            let record = |fault: Error| {
                let mut faults = self.faults.lock().unwrap_or_else(PoisonError::into_inner);
                if !faults.contains(&fault) {
                    faults.push(fault);
                }
            };
            self.read_tile(key, id).map_err(record).ok()
        })
    }
}

impl TileSource for BakedWorld {
    fn tile(&self, key: TileKey) -> Option<Arc<Tile>> {
        Some(self.node(key)?.0)
    }
}

fn read(file: &Path) -> Result<Vec<u8>> {
    match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(Error::new(file, "this baked file is missing", REBAKE))
        }
        bytes => bytes.in_file(file),
    }
}
