//! What all of a world's layer files hold, with only the changed ones read.

use std::collections::{BTreeMap, BTreeSet};

use rayon::prelude::*;
use wold_core::{ContentId, Error, ObjectId};
use wold_stream::QuickMap;

use super::zone_finder::ZoneFinder;
use super::{Faulty, LayerFile, Prefab, Zone};
use crate::caches::{keep_only_caches, write_cache};
use crate::{Fingerprints, SourceWorld};

/// Raise this whenever the same file would have another summary.
const CACHES: &str = "layers_4";

/// A world's layer files, which agree with one another.
#[derive(Debug)]
pub struct Layers {
    files: Vec<LayerFile>,
}

impl Layers {
    /// Surveys a world's `layers/`. A failure has at least one fault.
    pub fn open(world: &SourceWorld, fingerprints: &Fingerprints) -> Faulty<Self> {
        let folder = world.folder();
        let paths = super::paths(&world.files).map_err(|error| vec![error])?;
        let opened =
            paths.into_par_iter().map(|path| LayerFile::open(&world.files, path, fingerprints));
        let mut layers = Self { files: all_or_faults(opened.collect())? };
        layers.check_names()?;

        let mut drawn: Vec<Zone> = layers.zones().map(|(zone, _)| zone.clone()).collect();
        drawn.sort_by(|a, b| b.priority.cmp(&a.priority).then(a.name.cmp(&b.name)));
        let (cell, outlines) =
            (world.zone_grid().cell, drawn.iter().map(|zone| (&zone.name, &zone.outline)));
        let outlines = Some(ContentId::of_value(&(cell, outlines.collect::<Vec<_>>())));
        let finder = ZoneFinder::new(&drawn);
        let stale = layers.files.par_iter_mut().filter(|file| file.summary.shared_by != outlines);
        let shared = stale.map(|file| {
            (file.summary.shares, file.summary.shared_by) =
                (file.share_out(&finder, cell)?, outlines);
            Ok(file.summary.path.clone())
        });
        let changed: BTreeSet<String> = all_or_faults(shared.collect())?.into_iter().collect();
        let changed: Vec<&LayerFile> =
            layers.files.iter().filter(|file| changed.contains(file.path())).collect();
        // A summary that is kept vouches that its ids clash with none in the others.
        layers.check_ids(&changed)?;
        keep_only_caches(
            folder,
            CACHES,
            &layers.files.iter().map(|file| cache_name(file.path())).collect(),
        );
        changed
            .par_iter()
            .for_each(|file| write_cache(folder, &cache_name(file.path()), &file.summary));
        for file in layers
            .files
            .iter_mut()
            .filter(|file| world.hidden.contains(super::layer_of(file.path())))
        {
            file.summary.hide();
        }
        Ok(layers)
    }

    /// In the order of their paths.
    pub fn files(&self) -> &[LayerFile] {
        &self.files
    }

    /// Each drawn zone, with its file.
    pub fn zones(&self) -> impl Iterator<Item = (&Zone, &LayerFile)> {
        self.files.iter().flat_map(|file| file.summary.zones.iter().map(move |zone| (zone, file)))
    }

    /// Each prefab, with its file.
    pub fn prefabs(&self) -> impl Iterator<Item = (&Prefab, &LayerFile)> {
        self.files
            .iter()
            .flat_map(|file| file.summary.prefabs.iter().map(move |prefab| (prefab, file)))
    }

    /// The file that holds an object, stamp or road, and its index there.
    pub fn find(&self, id: ObjectId) -> Option<(&LayerFile, usize)> {
        self.files
            .iter()
            .find_map(|file| Some((file, file.summary.ids.iter().position(|other| *other == id)?)))
    }

    /// The id of every object, plant, clearing, stamp and road.
    pub fn ids(&self) -> impl Iterator<Item = ObjectId> {
        self.files.iter().flat_map(|file| file.summary.ids.iter().copied())
    }

    fn check_names(&self) -> Faulty<()> {
        let (mut seen, mut faults) = (BTreeMap::new(), Vec::new());
        for file in &self.files {
            let zones = file.summary.zones.iter().map(|zone| ("zone", &zone.name)).enumerate();
            let prefabs =
                file.summary.prefabs.iter().map(|prefab| ("prefab", &prefab.name)).enumerate();
            for (index, (kind, name)) in zones.chain(prefabs) {
                if let Some(other) = seen.insert((kind, name), file.path()) {
                    let cause = format!("there is a {kind} `{name}` already, in {other}");
                    faults.push(file.error_at(kind, index, "name", &cause, "rename one of them"));
                }
            }
        }
        if faults.is_empty() { Ok(()) } else { Err(faults) }
    }

    fn check_ids(&self, changed: &[&LayerFile]) -> Faulty<()> {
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
                errors.push(file.object_fault(index, &cause, &help));
            }
        }
        if errors.is_empty() { Ok(()) } else { Err(errors) }
    }
}

pub(super) fn cache_name(path: &str) -> String {
    format!("{CACHES}/{}", ContentId::of(path.as_bytes()))
}

fn all_or_faults<T>(results: Vec<Faulty<T>>) -> Faulty<Vec<T>> {
    let faults: Vec<Error> =
        results.iter().filter_map(|result| result.as_ref().err()).flatten().cloned().collect();
    if faults.is_empty() { Ok(results.into_iter().flatten().collect()) } else { Err(faults) }
}
