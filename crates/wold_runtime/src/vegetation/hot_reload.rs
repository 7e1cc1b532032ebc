//! Hot reloads a new bake of the same world, loading again only the maps and cells that it changed.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::ContentId;
use wold_format::{DirectoryKind, VegetationDirectory, VegetationIndex};
use wold_vegetation::VegetationLayer;

use super::{CellKey, VegetationKey, VegetationStream};

/// What a directory lists, and its place.
type DirectoryKey = (DirectoryKind, [i32; 2]);

impl VegetationStream {
    /// Returns a function that, given a new index, lists the directories to read for [`Self::reload`].
    ///
    /// Those are the loaded ones that have changed, and all new ones. The function can run on a worker.
    pub fn directories_to_reload(
        &self,
    ) -> impl FnOnce(&VegetationIndex) -> Vec<(DirectoryKey, ContentId)> + Send + use<> {
        let old_files = self.index.directories.clone();
        let loaded: BTreeSet<DirectoryKey> = self.directories.keys().copied().collect();
        move |new_index| {
            let mut to_read = Vec::new();
            for (&key, &id) in &new_index.directories {
                if old_files.get(&key).is_none_or(|&old| old != id && loaded.contains(&key)) {
                    to_read.push((key, id));
                }
            }
            to_read
        }
    }

    /// Turns to a new index, with the directories that were read for it. Returns the loads that the owner must drop.
    ///
    /// It returns `None` and changes nothing if the layers differ, which takes a new stream.
    pub fn reload(
        &mut self,
        index: VegetationIndex,
        mut new_directories: BTreeMap<DirectoryKey, VegetationDirectory>,
    ) -> Option<BTreeSet<VegetationKey>> {
        if without_statistics(&index.layers) != without_statistics(&self.index.layers) {
            return None;
        }
        let old_index = std::mem::replace(&mut self.index, index);

        // Compare the directories that have changed, entry by entry.
        let mut stale = BTreeSet::new();
        let keys: BTreeSet<DirectoryKey> =
            old_index.directories.keys().chain(self.index.directories.keys()).copied().collect();
        for key in keys {
            if old_index.directories.get(&key) != self.index.directories.get(&key) {
                self.replace_directory(key, new_directories.remove(&key), &mut stale);
            }
        }

        // Cells that were scattered from stale maps are stale too.
        self.maps.retain(|&sector, _| !stale.contains(&VegetationKey::Maps(sector)));
        for (layer, at) in self.cells_on_stale_maps(&stale) {
            self.estimates.remove(&(layer, at));
            stale.insert(VegetationKey::Cell(layer, at));
        }

        stale.retain(|&key| self.streamer.knows(key));
        for &key in &stale {
            self.streamer.forget(key);
            if let VegetationKey::Cell(layer, at) = key {
                self.outdated.insert((layer, at));
            }
        }
        self.planned_eyes = None;
        Some(stale)
    }

    /// Swaps a directory for its new version, if that was read, and adds all that differs to `stale`.
    fn replace_directory(
        &mut self,
        key: DirectoryKey,
        new: Option<VegetationDirectory>,
        stale: &mut BTreeSet<VegetationKey>,
    ) {
        let (listed, place) = key;
        let old = self.directories.remove(&key);
        let entry_in = |directory: &Option<VegetationDirectory>, at: [i32; 2]| {
            let VegetationDirectory(entries) = directory.as_ref()?;
            entries.get(&at).copied()
        };
        for VegetationDirectory(entries) in old.iter().chain(&new) {
            for &at in entries.keys() {
                if entry_in(&old, at) != entry_in(&new, at) {
                    stale.insert(match listed {
                        DirectoryKind::Maps => VegetationKey::Maps(at),
                        DirectoryKind::Cells(layer) => VegetationKey::Cell(layer, at),
                    });
                }
            }
        }
        // Only a directory that the streamer counts as loaded may be kept.
        if let Some(new) = new
            && old.is_some()
        {
            self.directories.insert(key, new);
        } else {
            stale.insert(VegetationKey::Directory(listed, place));
        }
    }

    /// The cells, loaded or only estimated, that are scattered from any maps in `stale`.
    fn cells_on_stale_maps(&self, stale: &BTreeSet<VegetationKey>) -> BTreeSet<CellKey> {
        let mut cells: BTreeSet<CellKey> = self.estimates.keys().copied().collect();
        for usage in self.streamer.usage() {
            if let VegetationKey::Cell(layer, at) = usage.key {
                cells.insert((layer, at));
            }
        }
        cells.retain(|&(layer, at)| {
            let mut sectors = self.sectors_beneath(layer, at).points();
            !self.baked_layers[layer].is_stored
                && sectors.any(|sector| stale.contains(&VegetationKey::Maps(sector)))
        });
        cells
    }

    /// Drops the cells of an earlier bake that got no successor. Call it once all has loaded.
    pub(super) fn drop_outdated_cells(&mut self) {
        for key in std::mem::take(&mut self.outdated) {
            self.remove_cell(key);
        }
    }
}

/// Copies of layers, without the count that any edit to the ground may change.
fn without_statistics(layers: &[VegetationLayer]) -> Vec<VegetationLayer> {
    let mut layers = layers.to_vec();
    for layer in &mut layers {
        layer.fullest_cell = 0;
    }
    layers
}
