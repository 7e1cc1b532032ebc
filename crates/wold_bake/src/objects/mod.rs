//! Bakes models, prefabs and zones.
//!
//! The [`Library`] of what objects are copies of is baked first, and the zones once the ground is there.

mod blueprints;
mod images;
mod library;
mod limits;
mod mirroring;
mod models;
mod plans;
mod proxies;
mod slots;
mod stand_in;
mod zones;

pub(crate) use library::{Library, used_sources};
pub use proxies::ModelShape;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, Result};
use wold_format::{Catalogue, Landmark, Section, sections};

use crate::cache::Offer;
use crate::inputs::BakeInputs;
use crate::level::Generated;
use crate::store::StoredFile;
use crate::{BakeContext, BakeStep};

/// The index's entries for objects: what a bake made of them, and from what.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct ObjectEntries {
    /// The models, by path.
    models: BTreeMap<String, models::ModelEntry>,
    /// The models' images, by the hash of their inputs.
    images: BTreeMap<ContentId, images::ImageEntry>,
    /// The files that properties name, by path.
    assets: BTreeMap<String, StoredFile>,
    /// The textures and films of material files, by the hash of their inputs.
    media: BTreeMap<ContentId, slots::MediaEntry>,
    /// The zones, by name.
    zones: BTreeMap<String, zones::ZoneEntry>,
}

impl ObjectEntries {
    /// Every file that the entries name.
    pub(crate) fn files(&self) -> impl Iterator<Item = StoredFile> {
        let models = self.models.values().flat_map(|model| &model.files).map(|(_, file)| *file);
        let stand_ins = self.zones.values().flat_map(|zone| zone.stand_ins.iter().copied());
        models
            .chain(self.images.values().map(|image| image.file))
            .chain(self.assets.values().copied())
            .chain(self.media.values().map(|media| media.file))
            .chain(self.zones.values().map(|zone| zone.file))
            .chain(stand_ins)
    }

    /// Takes over some `newer` entries, in place of any for the same things.
    pub(crate) fn absorb(&mut self, newer: Self) {
        self.models.extend(newer.models);
        self.images.extend(newer.images);
        self.assets.extend(newer.assets);
        self.media.extend(newer.media);
        self.zones.extend(newer.zones);
    }

    /// Each entry that is worth sharing with other machines.
    pub(crate) fn offers(&self) -> impl Iterator<Item = Offer> {
        let models = self.models.values().map(|model| Offer::new(model.input_hash(), model));
        models
            .chain(self.images.iter().map(|(&hash, image)| Offer::new(hash, image)))
            .chain(self.media.iter().map(|(&hash, media)| Offer::new(hash, media)))
            .chain(self.zones.values().map(|zone| Offer::new(zone.input_hash, zone)))
    }

    /// Each `[[object]]` that has a name or a tag.
    pub(crate) fn landmarks(&self) -> impl Iterator<Item = &Landmark> {
        self.zones.values().flat_map(|zone| &zone.landmarks)
    }
}

/// Bakes the zones and the catalogue.
pub(crate) struct ObjectStep<'a> {
    pub(crate) library: &'a Library,
}

impl BakeStep for ObjectStep<'_> {
    fn section(&self) -> &str {
        sections::OBJECTS
    }

    fn bake(&self, context: &mut BakeContext) -> Result<Option<Section>> {
        let plans = plans::plan(&context.inputs, self.library, context.generated);
        let zones = zones::bake(context, self.library, &plans)?;
        context.report.errors.extend(limits::check(&context.inputs, self.library, &plans));

        let mut catalogue = self.library.catalogue.clone();
        catalogue.zones = zones.values().map(|zone| zone.info.clone()).collect();
        context.index.objects = ObjectEntries { zones, ..self.library.entries.clone() };
        if catalogue == Catalogue::default() {
            return Ok(None);
        }
        let object_count = catalogue.zones.iter().map(|zone| u64::from(zone.objects)).sum();
        let section = Section::new(context.store.write(&catalogue)?.id)
            .with_count(sections::OBJECT_COUNT, object_count)
            .with_count(sections::ZONE_COUNT, catalogue.zones.len() as u64);
        Ok(Some(section))
    }
}

/// An error for each zone that could never load whole.
pub(crate) fn check_zones(
    inputs: &BakeInputs,
    library: &Library,
    generated: &Generated,
) -> Vec<Error> {
    limits::check(inputs, library, &plans::plan(inputs, library, generated))
}
