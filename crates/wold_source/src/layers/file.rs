//! One layer file, known by a summary that is cached.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use glam::{DVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, ObjectId, Result, TextFile, closest_word};

use super::locations::Locations;
use super::read::{Layer, read};
use super::survey::cache_name;
use super::zone_finder::ZoneFinder;
use super::{Faulty, LayerStamp, Object, Planting, Prefab, Source, Zone, named_assets};
use crate::Fingerprints;
use crate::caches::read_cache;
use crate::files::Files;

/// One layer file. Its objects are read when they are first asked for.
#[derive(Debug)]
pub struct LayerFile {
    files: Files,
    pub(super) summary: Summary,
    layer: OnceLock<Faulty<Layer>>,
    /// Found when the first error needs a line.
    locations: OnceLock<Locations>,
    /// The index of each of its prefabs, by name. Made when the first error needs one.
    prefab_indices: OnceLock<BTreeMap<String, usize>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    pub(super) path: String,
    content: ContentId,
    pub(super) zones: Vec<Zone>,
    pub(super) prefabs: Vec<Prefab>,
    stamps: Vec<LayerStamp>,
    plantings: Vec<Planting>,
    /// Those of its objects, its plantings, and then its stamps.
    pub(super) ids: Vec<ObjectId>,
    sources: Vec<Source>,
    assets: Vec<String>,
    slots: BTreeSet<(Source, String, String)>,
    /// The id of the zones' outlines by which `shares` were worked out.
    pub(super) shared_by: Option<ContentId>,
    pub(super) shares: BTreeMap<String, Share>,
}

/// What one file gives to one zone.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Share {
    /// It changes whenever those objects do.
    pub digest: ContentId,
    /// Indices into the file's objects.
    pub objects: Vec<u32>,
    /// Indices into the file's sources.
    pub sources: Vec<u32>,
    /// Indices into the file's assets.
    pub assets: Vec<u32>,
    /// The least and greatest x and z of those that rest on the ground.
    pub resting: Option<[DVec2; 2]>,
}

impl Summary {
    /// Leaves only the zones and prefabs, which other layers may need.
    pub(super) fn hide(&mut self) {
        self.slots.clear();
        (self.ids, self.stamps, self.plantings, self.sources, self.assets, self.shares) =
            Default::default();
    }
}

impl LayerFile {
    pub(super) fn open(files: &Files, path: String, fingerprints: &Fingerprints) -> Faulty<Self> {
        let (files, content) =
            (files.clone(), fingerprints.of(&path).map_err(|error| vec![error])?);
        let cached: Option<Summary> = read_cache(&files.folder, &cache_name(&path));
        if let Some(summary) = cached.filter(|summary| summary.content == content) {
            return Ok(Self::new(files, summary, OnceLock::new()));
        }
        let mut layer = read_exactly(&files, &path, content)?;
        let objects = layer.objects.iter();
        let sources: BTreeSet<&Source> = objects.clone().map(|object| &object.source).collect();
        let assets: BTreeSet<String> =
            objects.clone().flat_map(|object| named_assets(&object.properties)).collect();
        let slots = objects
            .clone()
            .flat_map(|object| {
                super::slot_materials(&object.properties)
                    .into_iter()
                    .map(|(slot, path)| (object.source.clone(), slot, path))
            })
            .collect();
        let summary = Summary {
            path,
            content,
            ids: objects
                .map(|object| object.id)
                .chain(layer.plantings.iter().map(|planting| planting.id))
                .chain(layer.stamps.iter().map(|stamp| stamp.id))
                .collect(),
            stamps: std::mem::take(&mut layer.stamps),
            plantings: std::mem::take(&mut layer.plantings),
            slots,
            sources: sources.into_iter().cloned().collect(),
            assets: assets.into_iter().collect(),
            zones: std::mem::take(&mut layer.zones),
            prefabs: std::mem::take(&mut layer.prefabs),
            shared_by: None,
            shares: BTreeMap::new(),
        };
        Ok(Self::new(files, summary, OnceLock::from(Ok(layer))))
    }

    fn new(files: Files, summary: Summary, layer: OnceLock<Faulty<Layer>>) -> Self {
        Self { files, summary, layer, locations: OnceLock::new(), prefab_indices: OnceLock::new() }
    }

    /// Its path within the world.
    pub fn path(&self) -> &str {
        &self.summary.path
    }

    /// What its objects are copies of, in order.
    pub fn sources(&self) -> &[Source] {
        &self.summary.sources
    }

    /// The files that its objects' properties name, in order.
    pub fn assets(&self) -> &[String] {
        &self.summary.assets
    }

    /// Each source, slot and material file that its objects put together.
    #[doc(hidden)]
    pub fn slots(&self) -> &BTreeSet<(Source, String, String)> {
        &self.summary.slots
    }

    /// Its stamps, and then its roads.
    pub fn stamps(&self) -> &[LayerStamp] {
        &self.summary.stamps
    }

    /// Its plants, and then its clearings.
    #[doc(hidden)]
    pub fn plantings(&self) -> &[Planting] {
        &self.summary.plantings
    }

    fn object_count(&self) -> usize {
        self.summary.ids.len() - self.stamps().len() - self.plantings().len()
    }

    /// The kind of table that an index into its ids means, and which of those it is.
    pub(super) fn table(&self, index: usize) -> (&'static str, usize) {
        let plants = self.plantings().partition_point(|planting| planting.table() == "plant");
        let stamps = self.stamps().partition_point(|stamp| stamp.kind() == "stamp");
        let counts = [
            ("object", self.object_count()),
            ("plant", plants),
            ("clearing", self.plantings().len() - plants),
            ("stamp", stamps),
        ];
        let mut index = index;
        for (kind, count) in counts {
            if index < count {
                return (kind, index);
            }
            index -= count;
        }
        ("road", index)
    }

    /// A fault at the line of a key in one of its plantings.
    #[doc(hidden)]
    pub fn planting_fault(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.table_fault(self.object_count() + index, key, cause, help)
    }

    /// A fault at the line of a key in one of its stamps.
    pub fn stamp_fault(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.table_fault(self.summary.ids.len() - self.stamps().len() + index, key, cause, help)
    }

    /// What it gives to each zone, by the zone's name.
    pub fn shares(&self) -> &BTreeMap<String, Share> {
        &self.summary.shares
    }

    /// Its objects, as they were when it was surveyed.
    pub fn objects(&self) -> Result<&[Object]> {
        match self
            .layer
            .get_or_init(|| read_exactly(&self.files, self.path(), self.summary.content))
        {
            Ok(layer) => Ok(&layer.objects),
            Err(faults) => Err(faults[0].clone()),
        }
    }

    /// A fault at the line of one of its objects, which it names as the file does.
    pub fn object_fault(&self, index: usize, cause: &str, help: &str) -> Error {
        self.table_fault(index, "", cause, help)
    }

    fn table_fault(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        let (kind, number) = self.table(index);
        let written_id = self.locations().table(kind, number).and_then(|table| table.id.as_deref());
        let id = written_id.map_or_else(|| self.summary.ids[index].to_string(), String::from);
        self.error_at(kind, number, key, &format!("{kind} `{id}`: {cause}"), help)
    }

    /// A fault at the line of one of its prefabs.
    pub fn prefab_fault(&self, name: &str, cause: &str, help: &str) -> Error {
        let indices = self.prefab_indices.get_or_init(|| {
            self.summary.prefabs.iter().map(|prefab| prefab.name.clone()).zip(0..).collect()
        });
        let index = indices.get(name).copied().unwrap_or_default();
        self.error_at("prefab", index, "", &format!("prefab `{name}`: {cause}"), help)
    }

    /// An error at a key of the table of a kind with an index, or at that table if it has no such key.
    pub(super) fn error_at(
        &self,
        kind: &str,
        index: usize,
        key: &str,
        cause: &str,
        help: &str,
    ) -> Error {
        let mut error = Error::new(self.files.folder.join(self.path()), cause, help);
        error.line = self.locations().table(kind, index).map(|table| table.line_of(key));
        error
    }

    fn locations(&self) -> &Locations {
        self.locations.get_or_init(|| {
            self.files.text(self.path()).map(|file| Locations::of(&file.text)).unwrap_or_default()
        })
    }

    /// Puts each of its objects in a drawn zone, or else in an automatic one that is `cell` metres wide.
    pub(super) fn share_out(
        &self,
        drawn: &ZoneFinder,
        cell: f32,
    ) -> Faulty<BTreeMap<String, Share>> {
        let objects = self.objects().map_err(|error| vec![error])?;
        let mut members: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (index, object) in objects.iter().enumerate() {
            let at = object.placement.position.xz();
            let name = match &object.zone {
                Some(name) if drawn.has(name) => name.clone(),
                Some(name) => {
                    let help = closest_word(name, drawn.names())
                        .map_or("add a [[zone]] of that name".into(), |word| {
                            format!("did you mean `{word}`?")
                        });
                    let cause = format!("there is no zone `{name}`");
                    return Err(vec![self.object_fault(index, &cause, &help)]);
                }
                None => match drawn.zone_at(at) {
                    Some(zone) => zone.name.clone(),
                    None => {
                        let [x, z] = (at / f64::from(cell)).floor().as_ivec2().to_array();
                        format!("grid_{x}_{z}")
                    }
                },
            };
            members.entry(name).or_default().push(index as u32);
        }
        Ok(members
            .into_iter()
            .map(|(zone, members)| (zone, self.share(objects, members)))
            .collect())
    }

    fn share(&self, objects: &[Object], members: Vec<u32>) -> Share {
        let own: Vec<&Object> = members.iter().map(|&index| &objects[index as usize]).collect();
        let sources: BTreeSet<usize> = own
            .iter()
            .filter_map(|object| self.sources().binary_search(&object.source).ok())
            .collect();
        let assets = own.iter().flat_map(|object| named_assets(&object.properties));
        let assets: BTreeSet<usize> =
            assets.filter_map(|path| self.assets().binary_search(&path).ok()).collect();
        let resting = own
            .iter()
            .filter(|object| object.rests)
            .map(|object| [object.placement.position.xz(); 2]);
        let [sources, assets] =
            [sources, assets].map(|set| set.into_iter().map(|index| index as u32).collect());
        Share {
            digest: ContentId::of_value(&own),
            resting: resting.reduce(|[low, high], [at, _]| [low.min(at), high.max(at)]),
            objects: members,
            sources,
            assets,
        }
    }
}

fn read_exactly(files: &Files, path: &str, content: ContentId) -> Faulty<Layer> {
    let file = &files.folder.join(path);
    let bytes = files.text_bytes(path).map_err(|error| vec![error])?;
    if ContentId::of(&bytes) != content {
        return Err(vec![Error::new(
            file,
            "the file changed while it was being read",
            "run the command again",
        )]);
    }
    read(&TextFile::decode(file, &bytes).map_err(|error| vec![error])?)
}
