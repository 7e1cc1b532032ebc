//! Follows a new bake of the same world, loading again only the maps and plots that it changed.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::ContentId;
use wold_format::{Directory, Shelf, VegetationIndex};
use wold_vegetation::{Field, Layer, Scatter};

use super::{Key, VegetationStream};

type Place = (Shelf, [i32; 2]);

impl VegetationStream {
    /// Given a new index, the directories that [`Self::renew`] should get with it.
    pub fn directories_to_renew(
        &self,
    ) -> impl FnOnce(&VegetationIndex) -> Vec<(Place, ContentId)> + Send + use<> {
        let (old, at_hand) =
            (self.index.directories.clone(), BTreeSet::from_iter(self.directories.keys().copied()));
        move |new| {
            let matters = |(place, id): &(&Place, &ContentId)| {
                old.get(place).is_none_or(|old| old != *id && at_hand.contains(place))
            };
            new.directories.iter().filter(matters).map(|(place, id)| (*place, *id)).collect()
        }
    }

    /// Turns to a new index, unless its layers differ. It gives the loads that the owner must drop.
    pub fn renew(
        &mut self,
        index: VegetationIndex,
        mut read: BTreeMap<Place, Directory>,
    ) -> Option<BTreeSet<Key>> {
        let alike = |layers: &[Layer]| {
            Vec::from_iter(layers.iter().cloned().map(|mut layer| {
                layer.fullest_plot = 0;
                layer
            }))
        };
        if alike(&index.layers) != alike(&self.index.layers) {
            return None;
        }
        let (old, mut stale) = (std::mem::replace(&mut self.index, index), BTreeSet::new());
        let places: BTreeSet<Place> =
            old.directories.keys().chain(self.index.directories.keys()).copied().collect();
        for (shelf, at) in places
            .into_iter()
            .filter(|place| old.directories.get(place) != self.index.directories.get(place))
        {
            let (before, after) =
                (self.directories.remove(&(shelf, at)), read.remove(&(shelf, at)));
            let entry = |directory: &Option<Directory>, at: &[i32; 2]| {
                directory.as_ref()?.0.get(at).copied()
            };
            let listed = before.iter().chain(&after).flat_map(|directory| directory.0.keys());
            stale.extend(listed.filter(|at| entry(&before, at) != entry(&after, at)).map(|&at| {
                match shelf {
                    Shelf::Maps => Key::Maps(at),
                    Shelf::Plots(layer) => Key::Plot(layer, at),
                }
            }));
            match after.filter(|_| before.is_some()) {
                Some(after) => _ = self.directories.insert((shelf, at), after),
                None => _ = stale.insert(Key::Directory(shelf, at)),
            }
        }
        self.maps.retain(|&sector, _| !stale.contains(&Key::Maps(sector)));
        let is_resown = |&(layer, at): &(usize, [i32; 2])| {
            !self.baked[layer].is_stored
                && Field::sectors(&self.grid, Scatter::area(&self.baked, layer, at))
                    .points()
                    .any(|sector| stale.contains(&Key::Maps(sector)))
        };
        let known = self.streamer.usage().filter_map(|usage| {
            if let Key::Plot(layer, at) = usage.key { Some((layer, at)) } else { None }
        });
        let resown: BTreeSet<_> =
            known.chain(self.estimates.keys().copied()).filter(is_resown).collect();
        self.estimates.retain(|key, _| !resown.contains(key));
        stale.extend(resown.into_iter().map(|(layer, at)| Key::Plot(layer, at)));
        stale.retain(|&key| self.streamer.knows(key));
        for &key in &stale {
            self.streamer.forget(key);
            self.outgoing.extend(if let Key::Plot(layer, at) = key {
                Some((layer, at))
            } else {
                None
            });
        }
        self.planned = None;
        Some(stale)
    }

    /// Once all has loaded, drops the plots that have no successor.
    pub(super) fn see_off(&mut self) {
        if self.streamer.missing() == 0 {
            for key in std::mem::take(&mut self.outgoing) {
                self.arrived.retain(|(other, _)| *other != key);
                self.changed.extend(self.plots.remove(&key).map(|_| key));
            }
        }
    }
}
