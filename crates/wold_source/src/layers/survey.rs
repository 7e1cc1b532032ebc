//! What all of a world's layer files hold, with only the changed ones read.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use wold_core::{ContentId, Error, ObjectId, Result};
use wold_stream::QuickMap;

use super::generators::PrefabGenerators;
use super::zone_finder::ZoneFinder;
use super::{Generator, LayerFile, LayerResult, Prefab, Zone};
use crate::caches::{keep_only_caches, write_cache};
use crate::{Fingerprints, SourceWorld};

/// The folder of cached summaries. Raise its number whenever the same file would have another summary.
const CACHES: &str = "layers_8";

/// A world's layer files, which agree with one another.
#[derive(Debug)]
pub struct Layers {
    files: Vec<LayerFile>,
}

impl Layers {
    /// Surveys a world's `layers/`, reading only the files that have changed since the last survey.
    pub fn open(world: &SourceWorld, fingerprints: &Fingerprints) -> LayerResult<Self> {
        let paths = super::paths(&world.files).map_err(|error| vec![error])?;
        let opened = paths.into_par_iter().map(|path| LayerFile::open(world, path, fingerprints));
        let mut layers = Self { files: all_or_errors(opened.collect())? };
        layers.check_names()?;

        let changed = layers.update_shares(world.zone_grid().cell)?;
        let changed: Vec<&LayerFile> = changed.iter().map(|&index| &layers.files[index]).collect();
        // A summary that is cached vouches that its ids clash with none in the others.
        layers.check_ids(&changed)?;
        layers.update_caches(world.folder(), &changed);

        for file in &mut layers.files {
            if world.hidden.contains(super::layer_of(file.path())) {
                file.summary.hide();
            }
        }
        layers.place_generators_of_prefabs().map_err(|error| vec![error])?;
        Ok(layers)
    }

    /// Gives each object the paths and plants of its prefab. It reads only the files that have such objects.
    fn place_generators_of_prefabs(&mut self) -> Result<()> {
        if self.prefabs().all(|(prefab, _)| prefab.generators.is_empty()) {
            return Ok(());
        }
        let mut prefabs = PrefabGenerators::new(self.prefabs().map(|(prefab, _)| prefab));
        self.check_nothing_generates_generators(&mut prefabs)?;

        let mut by_file = Vec::new();
        for file in &self.files {
            let mut own = Vec::new();
            let has_any = file.sources().iter().any(|source| prefabs.has_any(source));
            let objects = if has_any { file.objects()? } else { &[] };
            for (index, object) in objects.iter().enumerate() {
                let generators = prefabs
                    .of_copy(object)
                    .map_err(|cause| file.object_error(index, &cause, "make it several objects"))?;
                own.extend(generators.into_iter().map(|generator| (index, generator)));
            }
            by_file.push(own);
        }
        for (file, own) in self.files.iter_mut().zip(by_file) {
            file.of_prefabs = own;
        }
        Ok(())
    }

    /// Refuses a path, a road or an area that places a prefab which has paths or plants itself.
    fn check_nothing_generates_generators(&self, prefabs: &mut PrefabGenerators) -> Result<()> {
        const HELP: &str = "use a prefab that has only parts and stamps";
        let mut cause_in = |generator: &Generator| {
            let source = generator.sources().find(|source| prefabs.has_any(source))?;
            Some(format!(
                "`{}` has paths or plants, so only an [[object]] can be a copy of it",
                source.name()
            ))
        };
        for file in &self.files {
            for (index, generator) in file.generators().iter().enumerate() {
                if let Some(cause) = cause_in(generator) {
                    return Err(file.generator_error(index, "", &cause, HELP));
                }
            }
        }
        for (prefab, file) in self.prefabs() {
            if let Some(cause) = prefab.generators.iter().find_map(&mut cause_in) {
                return Err(file.prefab_error(&prefab.name, &cause, HELP));
            }
        }
        Ok(())
    }

    /// The id of the table behind a generator: its own, or that of the object whose prefab brings it.
    pub fn table_behind(&self, generator: ObjectId) -> ObjectId {
        let owner = self.files.iter().find_map(|file| {
            let (index, _) = file.of_prefabs.iter().find(|(_, own)| own.id == generator)?;
            Some(file.ids()[*index])
        });
        owner.unwrap_or(generator)
    }

    /// Shares out the objects of each file that is new, or was shared out among other zones.
    ///
    /// Automatic zones are `cell` metres wide. It returns the indices of those files.
    fn update_shares(&mut self, cell: f32) -> LayerResult<Vec<usize>> {
        let drawn: Vec<Zone> = self.zones().map(|(zone, _)| zone.clone()).collect();
        let finder = finder_of(drawn.iter(), cell);
        let outlines_id = Some(finder.hash());

        let files = self.files.par_iter_mut().enumerate();
        let stale = files.filter(|(_, file)| file.summary.shared_by != outlines_id);
        let updated = stale.map(|(index, file)| {
            file.summary.shares = file.share_out(&finder).map_err(|error| vec![error])?;
            file.summary.shared_by = outlines_id;
            Ok(index)
        });
        all_or_errors(updated.collect())
    }

    /// Caches the summaries of the `changed` files, and drops those of files that have gone.
    fn update_caches(&self, folder: &Path, changed: &[&LayerFile]) {
        let names = self.files.iter().map(|file| cache_name(file.path())).collect();
        keep_only_caches(folder, CACHES, &names);
        let write =
            |file: &&LayerFile| write_cache(folder, &cache_name(file.path()), &file.summary);
        changed.par_iter().for_each(write);
    }

    /// The layer files, in the order of their paths.
    pub fn files(&self) -> &[LayerFile] {
        &self.files
    }

    /// Each drawn zone, with its file.
    pub fn zones(&self) -> impl Iterator<Item = (&Zone, &LayerFile)> {
        self.files.iter().flat_map(|file| file.summary.zones.iter().map(move |zone| (zone, file)))
    }

    /// What finds the zone that a place lies in. Automatic zones are `cell` metres wide.
    pub fn zone_finder(&self, cell: f32) -> ZoneFinder<'_> {
        finder_of(self.zones().map(|(zone, _)| zone), cell)
    }

    /// Each prefab, with its file.
    pub fn prefabs(&self) -> impl Iterator<Item = (&Prefab, &LayerFile)> {
        self.files
            .iter()
            .flat_map(|file| file.summary.prefabs.iter().map(move |prefab| (prefab, file)))
    }

    /// The file that holds the table with this `id`, and the table's index among that file's ids.
    pub fn find(&self, id: ObjectId) -> Option<(&LayerFile, usize)> {
        self.files
            .iter()
            .find_map(|file| Some((file, file.summary.ids.iter().position(|other| *other == id)?)))
    }

    /// The id of every object, plant, clearing, stamp, road, area and path.
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.files.iter().flat_map(LayerFile::ids).copied()
    }

    /// Checks that no two zones, and no two prefabs, have the same name.
    fn check_names(&self) -> LayerResult<()> {
        let mut holders = BTreeMap::new();
        let mut errors = Vec::new();
        for file in &self.files {
            let zones = file.summary.zones.iter().map(|zone| ("zone", &zone.name));
            let prefabs = file.summary.prefabs.iter().map(|prefab| ("prefab", &prefab.name));
            for (index, (kind, name)) in zones.enumerate().chain(prefabs.enumerate()) {
                if let Some(other) = holders.insert((kind, name), file.path()) {
                    let cause = format!("there is a {kind} `{name}` already, in {other}");
                    errors.push(file.error_at(kind, index, "name", &cause, "rename one of them"));
                }
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }

    /// Checks that no table in any file has the id of another table in one of the `changed` files.
    fn check_ids(&self, changed: &[&LayerFile]) -> LayerResult<()> {
        // For each id in a changed file, the first table that has it.
        let mut first_holders: QuickMap<ObjectId, Option<(&LayerFile, usize)>> =
            changed.iter().flat_map(|file| &file.summary.ids).map(|&id| (id, None)).collect();
        let mut errors = Vec::new();
        for file in &self.files {
            for (index, id) in file.summary.ids.iter().enumerate() {
                let Some(first_holder) = first_holders.get_mut(id) else { continue };
                let Some((first_file, first_index)) = *first_holder else {
                    *first_holder = Some((file, index));
                    continue;
                };
                let (kind, _) = first_file.table(first_index);
                let cause = format!("an earlier {kind} in {} has this id", first_file.path());
                let help = format!("give it another, like \"{}\"", ObjectId::random());
                errors.push(file.table_error(index, "", &cause, &help));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

/// A finder over some zones, of which those with a higher priority win, and then those with an earlier name.
fn finder_of<'a>(zones: impl Iterator<Item = &'a Zone>, cell: f32) -> ZoneFinder<'a> {
    let mut zones: Vec<&Zone> = zones.collect();
    zones.sort_by(|a, b| b.priority.cmp(&a.priority).then(a.name.cmp(&b.name)));
    ZoneFinder::new(zones, cell)
}

/// The name of the cached summary of the layer file at `path`.
pub(super) fn cache_name(path: &str) -> String {
    format!("{CACHES}/{}", ContentId::of(path.as_bytes()))
}

/// The values of all `results`, or else the errors of all that have failed.
fn all_or_errors<T>(results: Vec<LayerResult<T>>) -> LayerResult<Vec<T>> {
    let mut values = Vec::new();
    let mut errors: Vec<Error> = Vec::new();
    for result in results {
        match result {
            Ok(value) => values.push(value),
            Err(more) => errors.extend(more),
        }
    }
    if errors.is_empty() { Ok(values) } else { Err(errors) }
}
