//! Bakes all that objects are copies of, and blames each fault on the first thing that names it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rayon::prelude::*;
use wold_core::{ContentId, Error, IoContext, Result};
use wold_format::{Blueprint, Catalogue, Resource, ResourceKind};
use wold_source::layers::{LayerFile, Object, Source, named_assets, slot_materials};

use super::blueprints::{Fault, Unfolder};
use super::designs::Designs;
use super::images::Images;
use super::{Inputs, ObjectIndex, models};
use crate::store::Stored;

const MAX_ASSET_BYTES: u64 = 1 << 30;

/// A catalogue with no zones yet.
pub(crate) struct Library {
    pub(super) catalogue: Catalogue,
    pub(super) index: ObjectIndex,
    /// For each mesh, its sketches' file.
    pub(super) sketches: BTreeMap<ContentId, ContentId>,
    pub(super) stamps: Designs,
    pub(crate) faults: Vec<Error>,
}

impl Library {
    pub(crate) fn gather(inputs: &Inputs) -> Result<Self> {
        let grid = inputs.world.zone_grid();
        let catalogue = Catalogue { cell: grid.cell, reach: grid.reach(), ..Catalogue::default() };
        let mut library = Self {
            catalogue,
            index: ObjectIndex::default(),
            sketches: BTreeMap::new(),
            stamps: Designs::default(),
            faults: inputs.world.collider_faults().collect(),
        };
        let (files, prefabs) =
            (inputs.layers.files(), || inputs.layers.prefabs().map(|(prefab, _)| prefab));
        let pieces = || {
            prefabs().flat_map(|prefab| {
                prefab
                    .parts
                    .iter()
                    .map(|part| (&part.source, &part.properties))
                    .chain([(&prefab.source, &prefab.properties)])
            })
        };
        let mut sources: BTreeSet<&Source> = pieces().map(|(source, _)| source).collect();
        sources.extend(files.iter().flat_map(|file| file.sources()).collect::<HashSet<_>>());
        let assets = files
            .iter()
            .flat_map(|file| file.assets())
            .cloned()
            .chain(pieces().flat_map(|(_, properties)| named_assets(properties)));

        let mut broken = library.add_models(inputs, &sources);
        let materials: BTreeSet<String> = pieces()
            .flat_map(|(_, properties)| slot_materials(properties).into_values())
            .chain(files.iter().flat_map(|file| file.slots()).map(|(.., path)| path.clone()))
            .collect();
        for path in assets.collect::<BTreeSet<String>>() {
            let added = if materials.contains(&path) {
                library.add_material(inputs, &path)
            } else {
                library.add_asset(inputs, &path)
            };
            if let Err(fault) = added {
                broken.entry(path).or_insert(fault);
            }
        }
        let prefab_sources: Vec<Source> =
            prefabs().map(|prefab| Source::Prefab(prefab.name.clone())).collect();
        let all: BTreeSet<&Source> = sources.into_iter().chain(&prefab_sources).collect();
        let mut unfolder = Unfolder::new(inputs.layers, &library, &broken);
        let unfolded: Vec<(&Source, std::result::Result<Blueprint, Fault>)> =
            all.into_iter().map(|source| (source, unfolder.unfold(source))).collect();

        let mut broken_sources = BTreeMap::new();
        for (source, blueprint) in unfolded {
            match blueprint {
                Ok(blueprint) => library.catalogue.blueprints.push(blueprint),
                Err(error) => _ = broken_sources.insert(source.clone(), error),
            }
        }
        library.report_sources(inputs, &broken_sources)?;
        let asset_errors = errors_at_first_users(
            inputs,
            &broken,
            |file| file.assets().to_vec(),
            |object| named_assets(&object.properties),
        )?;
        library.faults.extend(asset_errors.into_values());
        library.catalogue.blueprints.sort_by(|a, b| a.name.cmp(&b.name));
        library.check_slots(inputs)?;
        library.stamps = Designs::gather(inputs, &library.catalogue, &mut library.faults);
        Ok(library)
    }

    /// Reports each broken source at the first object that is a copy of it, or else at its `[[prefab]]`.
    fn report_sources(&mut self, inputs: &Inputs, broken: &BTreeMap<Source, Fault>) -> Result<()> {
        let mut errors = errors_at_first_users(
            inputs,
            broken,
            |file| file.sources().to_vec(),
            |object| vec![object.source.clone()],
        )?;
        for (prefab, file) in inputs.layers.prefabs() {
            let source = Source::Prefab(prefab.name.clone());
            if let Some(Fault { cause, help }) = broken.get(&source) {
                errors
                    .entry(source)
                    .or_insert_with(|| file.prefab_fault(&prefab.name, cause, help));
            }
        }
        self.faults.extend(errors.into_values());
        Ok(())
    }

    /// Returns the faults, by path.
    fn add_models(
        &mut self,
        inputs: &Inputs,
        sources: &BTreeSet<&Source>,
    ) -> BTreeMap<String, Fault> {
        let paths: Vec<&str> = sources
            .iter()
            .filter(|source| matches!(source, Source::Model(_)))
            .map(|source| source.name())
            .collect();
        let (images, done) = (Images::new(inputs), AtomicU64::new(0));
        let baked = paths.par_iter().map(|&path| {
            let baked = models::bake(inputs, &images, path, &inputs.world.find(path)?);
            (inputs.progress)("models", done.fetch_add(1, Relaxed) + 1, paths.len() as u64);
            Ok(baked?)
        });
        let mut broken = BTreeMap::new();
        for (&path, baked) in
            paths.iter().zip(baked.collect::<Vec<std::result::Result<_, Fault>>>())
        {
            match baked {
                Err(fault) => drop(broken.insert(path.to_owned(), fault)),
                Ok((model, images)) => {
                    for (&id, resource) in &model.resources {
                        self.catalogue.resources.entry(id).or_insert_with(|| resource.clone());
                    }
                    self.sketches.insert(model.mesh, model.sketches);
                    self.index.images.extend(images);
                    self.index.models.insert(path.to_owned(), model);
                }
            }
        }
        broken
    }

    fn add_asset(&mut self, inputs: &Inputs, path: &str) -> std::result::Result<(), Fault> {
        let source = inputs.world.find(path)?;
        let bytes = fs::metadata(&source).in_file(&source)?.len();
        if bytes > MAX_ASSET_BYTES {
            return Err(Error::new(source, "the file is larger than 1 GiB", "split it").into());
        }
        let name = path.rsplit('/').next().unwrap_or(path);
        let extension = name.split_once('.').map_or("bin", |(_, extension)| extension).to_owned();
        let mut file = Stored { id: inputs.fingerprints.of(path)?, bytes: bytes as u32 };
        // A copy under another extension is the same resource, and is not stored again.
        if let Entry::Vacant(vacant) = self.catalogue.resources.entry(file.id) {
            if let Some(store) = inputs.store.filter(|store| !store.has_as(&extension, file)) {
                let content = fs::read(&source).in_file(&source)?;
                let id = ContentId::of(&content);
                file = store.put_as(&extension, (content, id))?;
            }
            let resource = Resource {
                kind: ResourceKind::Asset { extension },
                name: path.to_owned(),
                bytes,
                needs: Vec::new(),
            };
            vacant.insert(resource);
        }
        self.catalogue.assets.insert(path.to_owned(), file.id);
        self.index.assets.insert(path.to_owned(), file);
        Ok(())
    }

    /// What an object that is a copy of `source` spawns as, unless that is at fault.
    pub(super) fn blueprint(&self, source: &Source) -> Option<&Blueprint> {
        self.catalogue.blueprint(source.name()).map(|index| &self.catalogue.blueprints[index])
    }
}

/// For each broken thing that an object uses, its error at the first such object.
///
/// This takes one pass over the objects, and reads only the files that use something broken.
pub(super) fn errors_at_first_users<Key: Ord>(
    inputs: &Inputs,
    broken: &BTreeMap<Key, Fault>,
    used_in_file: impl Fn(&LayerFile) -> Vec<Key>,
    used_by_object: impl Fn(&Object) -> Vec<Key>,
) -> Result<BTreeMap<Key, Error>> {
    let mut errors = BTreeMap::new();
    if broken.is_empty() {
        return Ok(errors);
    }
    for file in inputs.layers.files() {
        let is_unreported = |key: &Key| broken.contains_key(key) && !errors.contains_key(key);
        if !used_in_file(file).iter().any(is_unreported) {
            continue;
        }
        for (index, object) in file.objects()?.iter().enumerate() {
            for key in used_by_object(object) {
                if let Some(Fault { cause, help }) = broken.get(&key) {
                    errors.entry(key).or_insert_with(|| file.object_fault(index, cause, help));
                }
            }
        }
    }
    Ok(errors)
}
