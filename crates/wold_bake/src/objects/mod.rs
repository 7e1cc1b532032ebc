//! Bakes models, prefabs, stamps and zones.

mod blueprints;
mod designs;
mod images;
mod library;
mod limits;
mod models;
mod slots;
mod stamps;
mod stand_in;
mod zones;

pub(crate) use images::decode_image;
pub(crate) use library::Library;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_baked::BakedWorld;
use wold_core::{ContentId, Error, Progress, Result, TileKey};
use wold_format::{Catalogue, Packed};
use wold_source::layers::Layers;
use wold_source::{Fingerprints, SourceWorld};

use crate::BakeReport;
use crate::index::TileEntry;
use crate::store::{Store, Stored};

/// What every step reads.
#[derive(Clone, Copy)]
pub(crate) struct Inputs<'a> {
    pub(crate) world: &'a SourceWorld,
    pub(crate) layers: &'a Layers,
    pub(crate) fingerprints: &'a Fingerprints,
    /// A check has none, and leaves out whatever cannot find a fault.
    pub(crate) store: Option<&'a Store>,
    pub(crate) old: &'a ObjectIndex,
    pub(crate) progress: Progress<'a>,
}

impl Inputs<'_> {
    fn pack(&self, value: &impl Packed) -> Result<Stored> {
        self.store.map_or_else(
            || Ok(Stored { id: value.encode().1, bytes: 0 }),
            |store| store.pack(value),
        )
    }

    fn has(&self, extension: &str, file: Stored) -> bool {
        self.store.is_some_and(|store| store.has_as(extension, file))
    }
}

/// What the last bake made of objects, and from what.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct ObjectIndex {
    /// By path.
    models: BTreeMap<String, models::ModelEntry>,
    /// By the id of all that went into each.
    images: BTreeMap<ContentId, images::ImageEntry>,
    /// By path.
    assets: BTreeMap<String, Stored>,
    /// The textures and films of slots' materials, by the id of all that went into each, with their bytes in memory.
    converted: BTreeMap<ContentId, (Stored, u64)>,
    /// By name.
    zones: BTreeMap<String, zones::ZoneEntry>,
    pub(crate) catalogue: Option<Stored>,
    pub(crate) stamps: stamps::StampFiles,
}

impl ObjectIndex {
    pub(crate) fn files(&self) -> impl Iterator<Item = Stored> {
        let models =
            self.models.values().flat_map(|model| model.files.iter().map(|(_, file)| *file));
        let zones =
            self.zones.values().flat_map(|zone| zone.stand_ins.iter().copied().chain([zone.file]));
        let images = self.images.values().map(|image| image.file);
        models
            .chain(images)
            .chain(self.assets.values().copied())
            .chain(self.converted.values().map(|(file, _)| *file))
            .chain(zones)
            .chain(self.catalogue)
            .chain(self.stamps.index)
            .chain(self.stamps.sheets.iter().copied())
    }

    /// Objects, and zones.
    pub(crate) fn counts(&self) -> (u64, u64) {
        (
            self.zones.values().map(|zone| u64::from(zone.info.objects)).sum(),
            self.zones.len() as u64,
        )
    }
}

/// The baked ground, and its tiles.
type Ground<'a> = (&'a BakedWorld, &'a BTreeMap<TileKey, TileEntry>);

/// Bakes the zones and the catalogue, and adds their counts and faults to `report`.
pub(crate) fn bake(
    inputs: &Inputs,
    store: &Store,
    mut library: Library,
    ground: Ground,
    report: &mut BakeReport,
) -> Result<ObjectIndex> {
    let plans = zones::plan(inputs, &library);
    let mut faults = std::mem::take(&mut library.faults);
    let stamped = stamps::Stamped::new(inputs, &library, ground.0, &mut faults)?;
    library.index.stamps = stamped.store(store, &library)?;
    let zones = zones::bake(inputs, store, &library, &plans, (ground, &stamped), report)?;
    report.faults = faults.into_iter().chain(limits::check(inputs, &library, &plans)).collect();

    let Library { mut catalogue, mut index, .. } = library;
    catalogue.zones = zones.values().map(|zone| zone.info.clone()).collect();
    index.zones = zones;
    index.catalogue =
        (catalogue != Catalogue::default()).then(|| store.pack(&catalogue)).transpose()?;
    Ok(index)
}

/// Every fault in a world's layers, and in what they name.
pub(crate) fn check(world: &SourceWorld) -> Vec<Error> {
    let fingerprints = Fingerprints::forgotten(world.folder());
    let layers = match Layers::open(world, &fingerprints) {
        Ok(layers) => layers,
        Err(faults) => return faults,
    };
    let old = ObjectIndex::default();
    let inputs = Inputs {
        world,
        layers: &layers,
        fingerprints: &fingerprints,
        store: None,
        old: &old,
        progress: &|_, _, _| (),
    };
    let mut library = match Library::gather(&inputs) {
        Ok(library) => library,
        Err(error) => return vec![error],
    };
    let mut errors = std::mem::take(&mut library.faults);
    errors.extend(stamps::check(&inputs, &library).unwrap_or_else(|error| vec![error]));
    errors.extend(limits::check(&inputs, &library, &zones::plan(&inputs, &library)));
    errors
}
