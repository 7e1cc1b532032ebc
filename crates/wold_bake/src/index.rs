//! What the last bake made, and from what. The next bake reuses all whose inputs are the same.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::fs;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, FileFormat, Result, replace_file};
use wold_format::{FileKind, Manifest, WorldReader, walk};

use crate::cache::Offer;
use crate::level::GeneratorEntries;
use crate::materials::TextureEntry;
use crate::objects::ObjectEntries;
use crate::steps::JobEntry;
use crate::store::{Store, StoredFile};
use crate::tiles::TileEntries;
use crate::vegetation::VegetationEntries;

/// An index of another version is not read, which only costs one full bake.
pub(crate) const INDEX: FileFormat =
    FileFormat { magic: *b"WOLDINDX", version: 6, name: "bake index", help: "bake again" };

/// Each piece of work of a bake that is worth reusing, with the hash of its inputs and its files.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Index {
    pub(crate) tiles: TileEntries,
    /// The ground's textures, by the hash of their inputs.
    pub(crate) textures: BTreeMap<ContentId, TextureEntry>,
    pub(crate) generators: GeneratorEntries,
    pub(crate) objects: ObjectEntries,
    pub(crate) vegetation: VegetationEntries,
    /// The jobs of Wold's steps and of a game's own, by the hash of their inputs.
    pub(crate) jobs: BTreeMap<ContentId, JobEntry>,
}

impl Index {
    /// The index of the bake in a store, with all that has been baked there on demand since.
    pub(crate) fn of_last_bake(store: &Store) -> Self {
        let mut index = Self::published(store);
        index.absorb(Self::partial(store));
        index
    }

    /// The index of what has been baked on demand in a store. It is empty if there is none that can be read.
    pub(crate) fn partial(store: &Store) -> Self {
        let file = store.partial_index_file();
        fs::read(&file).ok().and_then(|bytes| INDEX.decode(&bytes, &file).ok()).unwrap_or_default()
    }

    /// Makes this the index of what has been baked on demand in a store.
    pub(crate) fn write_as_partial(&self, store: &Store) -> Result<()> {
        let (bytes, _id) = self.encode();
        replace_file(&store.partial_index_file(), &bytes)
    }

    /// Takes over the entries of a `newer` index, in place of any for the same things.
    pub(crate) fn absorb(&mut self, newer: Self) {
        self.tiles.extend(newer.tiles);
        self.textures.extend(newer.textures);
        self.generators.extend(newer.generators);
        self.objects.absorb(newer.objects);
        self.vegetation.absorb(newer.vegetation);
        self.jobs.extend(newer.jobs);
    }

    /// Each entry that is worth sharing with other machines.
    pub(crate) fn offers(&self) -> Vec<Offer> {
        let mut offers: Vec<Offer> =
            self.tiles.values().map(|tile| Offer::new(tile.input_hash, tile)).collect();
        offers.extend(self.textures.iter().map(|(&hash, texture)| Offer::new(hash, texture)));
        offers.extend(self.jobs.iter().map(|(&hash, job)| Offer::new(hash, job)));
        offers.extend(self.objects.offers());
        offers.extend(self.vegetation.offers());
        offers
    }

    /// The index of the whole bake in a store. It is empty if there was no bake, or its index cannot be read.
    pub(crate) fn published(store: &Store) -> Self {
        let read = || {
            let (file, bytes) = store.read(FileKind::Index, store.manifest()?.index?).ok()?;
            INDEX.decode(&bytes, &file).ok()
        };
        read().unwrap_or_default()
    }

    pub(crate) fn encode(&self) -> (Vec<u8>, ContentId) {
        INDEX.encode(self)
    }

    /// The length of every file that a clean-up must keep: what a game can reach from `manifest`,
    /// and what this index offers to the next bake.
    pub(crate) fn files_in_use(
        &self,
        manifest: &Manifest,
        store: &Store,
    ) -> Result<BTreeMap<ContentId, u32>> {
        let mut files: BTreeMap<ContentId, u32> =
            self.reusable_files().map(|file| (file.id, file.bytes)).collect();
        // The index has every tile and ground texture. Walking those too would read a third of the ground.
        let reader = WorldReader::new(store.folder(), manifest);
        for visited in walk(&reader, manifest.section_references()) {
            let file = visited?.file;
            if let Entry::Vacant(unlisted) = files.entry(file.id) {
                unlisted.insert(store.length_of(&file.path())?);
            }
        }
        Ok(files)
    }

    /// The files that the entries name. A game never reads some of them.
    pub(crate) fn reusable_files(&self) -> impl Iterator<Item = StoredFile> {
        let tiles = self.tiles.values().map(|tile| tile.file);
        let maps = self.tiles.values().filter_map(|tile| Some(tile.maps?.file));
        tiles
            .chain(maps)
            .chain(self.textures.values().map(|texture| texture.file))
            .chain(self.objects.files())
            .chain(self.vegetation.files())
            .chain(self.jobs.values().flat_map(JobEntry::files))
    }
}
