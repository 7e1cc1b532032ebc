//! Bakes all that objects are copies of, and reports each error at the first thing that names it.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use glam::{DVec3, Vec3};
use rayon::prelude::*;
use wold_core::{ContentId, Error, IoContext, Placement, Properties, Result};
use wold_format::{Blueprint, Catalogue, Resource, ResourceKind};
use wold_source::layers::{
    Generator, LayerFile, Layers, Object, ObjectSource, Prototype, named_assets, slot_materials,
};

use super::ObjectEntries;
use super::blueprints::Flattener;
use super::images::ImageBaker;
use super::mirroring::mirrored_models;
use super::models::{self, BakedModel};
use crate::inputs::{BakeInputs, UnplacedError};
use crate::stamps::StampDesigns;
use crate::store::StoredFile;

const MAX_ASSET_BYTES: u64 = 1 << 30;

/// The error of each model and asset that has one, by its path.
type BrokenFiles = BTreeMap<String, UnplacedError>;

/// A world's models, assets and prefabs, baked. None of it depends on the ground.
pub(crate) struct Library {
    /// A catalogue with no zones yet.
    pub(super) catalogue: Catalogue,
    /// The entries for the next bake's index, with no zones yet.
    pub(crate) entries: ObjectEntries,
    /// For each mesh, the file of its proxy meshes.
    pub(super) proxy_files: BTreeMap<ContentId, ContentId>,
    /// For each mesh that has triangles, the least and the greatest corner of the box around it.
    mesh_bounds: BTreeMap<ContentId, [Vec3; 2]>,
    /// For each blueprint, a hash that changes whenever it does.
    pub(super) blueprint_hashes: Vec<ContentId>,
    pub(crate) stamps: StampDesigns,
    /// The errors of what is left out.
    pub(crate) errors: Vec<Error>,
}

/// The source and properties of each prefab, of its parts, and of what its paths place.
fn prefab_entities(layers: &Layers) -> impl Iterator<Item = (&ObjectSource, &Properties)> {
    layers.prefabs().flat_map(|(prefab, _)| {
        let parts = prefab.parts.iter().map(|part| (&part.source, &part.properties));
        let prototypes = prefab.generators.iter().flat_map(|generator| &generator.prototypes);
        let of_paths = prototypes.filter_map(|prototype| match prototype {
            Prototype::Object(source, properties) => Some((source, properties)),
            Prototype::Plant(_) => None,
        });
        parts.chain(of_paths).chain([(&prefab.source, &prefab.properties)])
    })
}

/// Every model and prefab that an object or a prefab is a copy of.
pub(crate) fn used_sources(layers: &Layers) -> BTreeSet<&ObjectSource> {
    // Files repeat one another's sources, which hashing finds more quickly than sorting.
    let of_objects: HashSet<&ObjectSource> =
        layers.files().iter().flat_map(LayerFile::sources).collect();
    prefab_entities(layers).map(|(source, _)| source).chain(of_objects).collect()
}

impl Library {
    /// Bakes all that the layers name. Whatever has an error is left out, and noted in [`Self::errors`].
    pub(crate) fn bake(inputs: &BakeInputs) -> Result<Self> {
        let grid = inputs.world.zone_grid();
        let mut library = Self {
            catalogue: Catalogue { cell: grid.cell, reach: grid.reach(), ..Catalogue::default() },
            entries: ObjectEntries::default(),
            proxy_files: BTreeMap::new(),
            mesh_bounds: BTreeMap::new(),
            blueprint_hashes: Vec::new(),
            stamps: StampDesigns::default(),
            errors: inputs.world.collider_errors().collect(),
        };
        let sources = used_sources(inputs.layers);
        let mut broken_files = BrokenFiles::new();
        library.add_models(inputs, &sources, &mut broken_files);
        library.add_assets(inputs, &mut broken_files);
        let broken_sources = library.add_blueprints(inputs, sources, &broken_files);

        library.report_sources(inputs, &broken_sources)?;
        library.report_assets(inputs, &broken_files)?;
        library.check_slots(inputs)?;
        library.stamps = StampDesigns::gather(inputs, &library.catalogue, &mut library.errors);
        Ok(library)
    }

    /// What an object that is a copy of `source` spawns as, unless that has an error.
    pub(crate) fn blueprint(&self, source: &ObjectSource) -> Option<&Blueprint> {
        self.catalogue.blueprint(source.name()).map(|index| &self.catalogue.blueprints[index])
    }

    /// A hash that changes whenever the blueprint of `source` does, unless that has an error.
    pub(crate) fn blueprint_hash(&self, source: &ObjectSource) -> Option<ContentId> {
        self.catalogue.blueprint(source.name()).map(|index| self.blueprint_hashes[index])
    }

    /// The box around each model of a blueprint, with that model's place in the blueprint.
    pub(crate) fn boxes(
        &self,
        blueprint: &Blueprint,
    ) -> impl Iterator<Item = (Placement, [Vec3; 2])> {
        let parts = blueprint.parts.iter().map(|part| (part.placement, part.mesh));
        let models = parts.chain([(Placement::at(DVec3::ZERO), blueprint.mesh)]);
        models.filter_map(|(placement, mesh)| Some((placement, *self.mesh_bounds.get(&mesh?)?)))
    }

    /// Bakes the models among `sources`, in parallel.
    fn add_models(
        &mut self,
        inputs: &BakeInputs,
        sources: &BTreeSet<&ObjectSource>,
        broken: &mut BrokenFiles,
    ) {
        let paths: Vec<&str> = sources
            .iter()
            .filter(|source| matches!(source, ObjectSource::Model(_)))
            .map(|source| source.name())
            .collect();
        let images = ImageBaker::new(inputs);
        let mirrored = mirrored_models(inputs.layers);
        let done = AtomicU64::new(0);
        let bake_model = |&path: &&str| -> std::result::Result<BakedModel, UnplacedError> {
            let file = inputs.world.find(path)?;
            let outcome = models::bake(inputs, &images, path, &file, mirrored.contains(path));
            (inputs.progress)("models", done.fetch_add(1, Relaxed) + 1, paths.len() as u64);
            Ok(outcome?)
        };
        let outcomes: Vec<_> = paths.par_iter().map(bake_model).collect();

        for (path, outcome) in paths.into_iter().zip(outcomes) {
            match outcome {
                Ok(model) => self.add_model(path, model),
                Err(error) => {
                    broken.insert(path.to_owned(), error);
                }
            }
        }
    }

    fn add_model(&mut self, path: &str, model: BakedModel) {
        let BakedModel { entry, images } = model;
        for (&id, resource) in &entry.resources {
            self.catalogue.resources.entry(id).or_insert_with(|| resource.clone());
        }
        self.proxy_files.insert(entry.mesh, entry.proxy_file);
        self.mesh_bounds.extend(entry.bounds.map(|bounds| (entry.mesh, bounds)));
        self.entries.images.extend(images);
        self.entries.models.insert(path.to_owned(), entry);
    }

    /// Bakes each material file that a slot names, and copies each other file that a property names.
    fn add_assets(&mut self, inputs: &BakeInputs, broken: &mut BrokenFiles) {
        let mut assets: BTreeSet<String> = BTreeSet::new();
        let mut materials: BTreeSet<String> = BTreeSet::new();
        for file in inputs.layers.files() {
            assets.extend(file.assets().iter().cloned());
            materials.extend(file.slots().iter().map(|(.., path)| path.clone()));
        }
        for (_, properties) in prefab_entities(inputs.layers) {
            assets.extend(named_assets(properties));
            materials.extend(slot_materials(properties).into_values());
        }

        for path in assets {
            let outcome = if materials.contains(&path) {
                self.add_material(inputs, &path)
            } else {
                self.copy_asset(inputs, &path)
            };
            if let Err(error) = outcome {
                broken.entry(path).or_insert(error);
            }
        }
    }

    /// Copies a file as it is, for an engine's own loader.
    fn copy_asset(
        &mut self,
        inputs: &BakeInputs,
        path: &str,
    ) -> std::result::Result<(), UnplacedError> {
        let source = inputs.world.find(path)?;
        let bytes = fs::metadata(&source).in_file(&source)?.len();
        if bytes > MAX_ASSET_BYTES {
            return Err(Error::new(source, "the file is larger than 1 GiB", "split it").into());
        }
        // Loaders go by all that follows the first dot, as in `level.scn.ron`.
        let name = path.rsplit('/').next().unwrap_or(path);
        let extension = name.split_once('.').map_or("bin", |(_, extension)| extension).to_owned();
        let mut file = StoredFile { id: inputs.fingerprints.of(path)?, bytes: bytes as u32 };

        // A copy under another extension is the same resource, and is not stored again.
        if let Entry::Vacant(vacant) = self.catalogue.resources.entry(file.id) {
            if let Some(store) = inputs.store
                && !store.has_as(&extension, file)
            {
                let content = fs::read(&source).in_file(&source)?;
                let id = ContentId::of(&content);
                file = store.put_as(&extension, (content, id))?;
            }
            let kind = ResourceKind::Asset { extension };
            vacant.insert(Resource { kind, name: path.to_owned(), bytes, needs: Vec::new() });
        }
        self.catalogue.assets.insert(path.to_owned(), file.id);
        self.entries.assets.insert(path.to_owned(), file);
        Ok(())
    }

    /// Flattens each of `used` and each prefab into a blueprint. Returns the error of each that cannot be.
    fn add_blueprints(
        &mut self,
        inputs: &BakeInputs,
        used: BTreeSet<&ObjectSource>,
        broken_files: &BrokenFiles,
    ) -> BTreeMap<ObjectSource, UnplacedError> {
        // A game may place a prefab that no layer uses.
        let prefabs: Vec<ObjectSource> = inputs
            .layers
            .prefabs()
            .map(|(prefab, _)| ObjectSource::Prefab(prefab.name.clone()))
            .collect();
        let sources: BTreeSet<&ObjectSource> = used.into_iter().chain(&prefabs).collect();

        let mut flattener = Flattener::new(inputs.layers, self, broken_files);
        let mut blueprints = Vec::new();
        let mut broken_sources = BTreeMap::new();
        for source in sources {
            match flattener.flatten(source) {
                Ok(blueprint) => blueprints.push(blueprint),
                Err(error) => {
                    broken_sources.insert(source.clone(), error);
                }
            }
        }
        blueprints.sort_by(|a, b| a.name.cmp(&b.name));
        self.blueprint_hashes = blueprints.iter().map(ContentId::of_value).collect();
        self.catalogue.blueprints = blueprints;
        broken_sources
    }

    /// Reports each broken source at the first object that is a copy of it, or else at its `[[prefab]]`.
    fn report_sources(
        &mut self,
        inputs: &BakeInputs,
        broken: &BTreeMap<ObjectSource, UnplacedError>,
    ) -> Result<()> {
        let mut errors = errors_at_first_users(
            inputs,
            broken,
            |file| file.sources().to_vec(),
            |object| vec![object.source.clone()],
        )?;
        for (prefab, file) in inputs.layers.prefabs() {
            let source = ObjectSource::Prefab(prefab.name.clone());
            if let Some(UnplacedError { cause, help }) = broken.get(&source) {
                errors
                    .entry(source)
                    .or_insert_with(|| file.prefab_error(&prefab.name, cause, help));
            }
            for source in prefab.generators.iter().flat_map(Generator::sources) {
                if let Some(UnplacedError { cause, help }) = broken.get(source) {
                    errors
                        .entry(source.clone())
                        .or_insert_with(|| file.prefab_error(&prefab.name, cause, help));
                }
            }
        }
        self.errors.extend(errors.into_values());
        Ok(())
    }

    /// Reports each broken asset at the first object whose properties name it.
    fn report_assets(&mut self, inputs: &BakeInputs, broken: &BrokenFiles) -> Result<()> {
        let errors = errors_at_first_users(
            inputs,
            broken,
            |file| file.assets().to_vec(),
            |object| named_assets(&object.properties),
        )?;
        self.errors.extend(errors.into_values());
        for (prefab, file) in inputs.layers.prefabs() {
            for prototype in prefab.generators.iter().flat_map(|generator| &generator.prototypes) {
                let Prototype::Object(_, properties) = prototype else { continue };
                for UnplacedError { cause, help } in
                    named_assets(properties).iter().filter_map(|path| broken.get(path))
                {
                    self.errors.push(file.prefab_error(&prefab.name, cause, help));
                }
            }
        }
        Ok(())
    }
}

/// For each broken thing that an object, a path or an area uses, its error at the first of those.
///
/// This takes one pass over the objects, and reads only the files that use something broken.
pub(super) fn errors_at_first_users<Key: Ord>(
    inputs: &BakeInputs,
    broken: &BTreeMap<Key, UnplacedError>,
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
                if let Some(UnplacedError { cause, help }) = broken.get(&key) {
                    errors.entry(key).or_insert_with(|| file.object_error(index, cause, help));
                }
            }
        }
        for (index, generator) in file.generators().iter().enumerate() {
            for prototype in &generator.prototypes {
                let Prototype::Object(source, properties) = prototype.clone() else { continue };
                let copy = Object::generated(
                    generator.id,
                    source,
                    properties,
                    Placement::at(DVec3::ZERO),
                    None,
                );
                for key in used_by_object(&copy) {
                    if let Some(UnplacedError { cause, help }) = broken.get(&key) {
                        errors
                            .entry(key)
                            .or_insert_with(|| file.generator_error(index, "", cause, help));
                    }
                }
            }
        }
    }
    Ok(errors)
}
