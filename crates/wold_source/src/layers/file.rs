//! One layer file, known by a summary that is cached.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use glam::{DVec2, Vec3Swizzles};
use serde::{Deserialize, Serialize};
use wold_core::{Condition, ContentId, Error, ObjectId, Result, TextFile, closest_word};

use super::custom::{CustomKinds, CustomTable};
use super::locations::Locations;
use super::read::{LayerContents, read};
use super::survey::cache_name;
use super::zone_finder::ZoneFinder;
use super::{
    Generator, LayerResult, LayerStamp, Object, ObjectSource, Planting, Prefab, Prototype, Zone,
    named_assets, slot_materials,
};
use crate::caches::read_cache;
use crate::files::Files;
use crate::{Fingerprints, SourceWorld, diagnostics};

/// One layer file. Its objects are read when they are first asked for.
#[derive(Debug)]
pub struct LayerFile {
    files: Files,
    pub(super) summary: Summary,
    /// Each path or group of plants that an object has from its prefab, after that object's index.
    pub(super) of_prefabs: Vec<(usize, Generator)>,
    objects: OnceLock<Result<Vec<Object>>>,
    /// Where its tables are. It is found when the first error needs a line.
    locations: OnceLock<Locations>,
    /// The index of each of its prefabs, by name. It is made when the first error needs one.
    prefab_indices: OnceLock<BTreeMap<String, usize>>,
}

/// All that a layer file holds but its objects, and what a bake needs to know about those.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Summary {
    path: String,
    /// The id of the bytes that this sums up.
    content: ContentId,
    condition: Option<Condition>,
    pub(super) zones: Vec<Zone>,
    pub(super) prefabs: Vec<Prefab>,
    stamps: Vec<LayerStamp>,
    plantings: Vec<Planting>,
    generators: Vec<Generator>,
    custom: Vec<CustomTable>,
    /// The ids of its objects, plantings, stamps, roads, areas, lakes, paths, rivers and custom tables, in that order.
    pub(super) ids: Vec<ObjectId>,
    sources: Vec<ObjectSource>,
    mirrored_sources: BTreeSet<ObjectSource>,
    assets: Vec<String>,
    slots: BTreeSet<(ObjectSource, String, String)>,
    /// The id of the zones' outlines by which `shares` were worked out.
    pub(super) shared_by: Option<ContentId>,
    pub(super) shares: BTreeMap<String, ZoneShare>,
}

/// The objects that one layer file gives to one zone.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ZoneShare {
    /// A value that changes whenever these objects do.
    pub digest: ContentId,
    /// The objects, as indices into [`LayerFile::objects`].
    pub objects: Vec<u32>,
    /// What they are copies of, as indices into [`LayerFile::sources`].
    pub sources: Vec<u32>,
    /// The files that their properties name, as indices into [`LayerFile::assets`].
    pub assets: Vec<u32>,
    /// The least and greatest x and z of the objects that rest on the ground.
    pub resting: Option<[DVec2; 2]>,
    /// The least and greatest x and z of all the objects.
    pub bounds: [DVec2; 2],
    /// The most that any of the objects is scaled up.
    pub max_scale: f32,
}

impl Summary {
    /// Sums up the `contents` of the file at `path`, and gives its objects back beside that.
    fn of(path: String, content: ContentId, contents: LayerContents) -> (Self, Vec<Object>) {
        let LayerContents {
            condition,
            zones,
            prefabs,
            objects,
            plantings,
            stamps,
            generators,
            custom,
        } = contents;
        let mut ids = Vec::new();
        let mut sources = BTreeSet::new();
        let mut mirrored_sources = BTreeSet::new();
        let mut assets = BTreeSet::new();
        let mut slots = BTreeSet::new();
        for object in &objects {
            ids.push(object.id);
            sources.insert(&object.source);
            if object.placement.is_mirrored() {
                mirrored_sources.insert(object.source.clone());
            }
            assets.extend(named_assets(&object.properties));
            for (slot, material) in slot_materials(&object.properties) {
                slots.insert((object.source.clone(), slot, material));
            }
        }
        for prototype in generators.iter().flat_map(|generator| &generator.prototypes) {
            if let Prototype::Object(source, properties) = prototype {
                sources.insert(source);
                assets.extend(named_assets(properties));
            }
        }
        let sources = sources.into_iter().cloned().collect();
        ids.extend(plantings.iter().map(|planting| planting.id));
        ids.extend(stamps.iter().map(|stamp| stamp.id));
        ids.extend(generators[..id_count(&generators)].iter().map(|generator| generator.id));
        ids.extend(custom.iter().map(|table| table.id));
        let summary = Self {
            path,
            content,
            condition,
            generators,
            zones,
            prefabs,
            stamps,
            plantings,
            custom,
            ids,
            sources,
            mirrored_sources,
            assets: assets.into_iter().collect(),
            slots,
            shared_by: None,
            shares: BTreeMap::new(),
        };
        (summary, objects)
    }

    /// Leaves only the zones and prefabs, which other layers may need.
    pub(super) fn hide(&mut self) {
        self.generators.clear();
        self.stamps.clear();
        self.plantings.clear();
        self.custom.clear();
        self.ids.clear();
        self.sources.clear();
        self.mirrored_sources.clear();
        self.assets.clear();
        self.slots.clear();
        self.shares.clear();
    }
}

/// How many of a file's generators have an id among its own: all that come before its roads.
///
/// A road's id is that of its stamp.
fn id_count(generators: &[Generator]) -> usize {
    generators
        .partition_point(|generator| matches!(generator.kind(), "area" | "lake" | "path" | "river"))
}

impl LayerFile {
    /// Takes the summary of the file at `path` from the cache, or else reads the file.
    pub(super) fn open(
        world: &SourceWorld,
        path: String,
        fingerprints: &Fingerprints,
    ) -> LayerResult<Self> {
        let content = fingerprints.of(&path).map_err(|error| vec![error])?;
        let kinds = world.content_kinds();
        // A file with a kind that is not declared any more is read again, for the error.
        let is_current = |summary: &Summary| {
            summary.content == content
                && summary.custom.iter().all(|table| kinds.contains(&table.kind))
        };
        let cached: Option<Summary> = read_cache(world.folder(), &cache_name(&path));
        if let Some(summary) = cached.filter(is_current) {
            return Ok(Self::new(&world.files, summary, OnceLock::new()));
        }
        let contents = read_exactly(&world.files, &path, content, CustomKinds::Declared(kinds))?;
        let (summary, objects) = Summary::of(path, content, contents);
        Ok(Self::new(&world.files, summary, OnceLock::from(Ok(objects))))
    }

    fn new(files: &Files, summary: Summary, objects: OnceLock<Result<Vec<Object>>>) -> Self {
        Self {
            files: files.clone(),
            summary,
            of_prefabs: Vec::new(),
            objects,
            locations: OnceLock::new(),
            prefab_indices: OnceLock::new(),
        }
    }

    /// The file's path within the world.
    pub fn path(&self) -> &str {
        &self.summary.path
    }

    /// What must hold for all but the file's zones and prefabs to be there.
    pub fn condition(&self) -> Option<&Condition> {
        self.summary.condition.as_ref()
    }

    /// The file's areas, lakes, paths, rivers and roads, and its zones that have properties, in that order.
    pub fn generators(&self) -> &[Generator] {
        &self.summary.generators
    }

    /// Each path or group of plants that an object has from its prefab, after that object's index.
    pub fn generators_of_prefabs(&self) -> &[(usize, Generator)] {
        &self.of_prefabs
    }

    /// The ids of the file's objects, plants, clearings, stamps, roads, areas, lakes, paths and rivers.
    pub fn ids(&self) -> &[ObjectId] {
        &self.summary.ids[..self.custom_start()]
    }

    /// What the file's objects and generators place copies of, in order.
    pub fn sources(&self) -> &[ObjectSource] {
        &self.summary.sources
    }

    /// Those of its [sources](Self::sources) that some object mirrors with a negative scale.
    pub fn mirrored_sources(&self) -> &BTreeSet<ObjectSource> {
        &self.summary.mirrored_sources
    }

    /// The files that its objects' properties name, in order.
    pub fn assets(&self) -> &[String] {
        &self.summary.assets
    }

    /// Each source, slot and material file that its objects put together.
    pub fn slots(&self) -> &BTreeSet<(ObjectSource, String, String)> {
        &self.summary.slots
    }

    /// The file's stamps, and then its roads.
    pub fn stamps(&self) -> &[LayerStamp] {
        &self.summary.stamps
    }

    /// The file's plants, and then its clearings.
    pub fn plantings(&self) -> &[Planting] {
        &self.summary.plantings
    }

    /// The file's tables of the game's own kinds, kind by kind.
    pub(super) fn custom_tables(&self) -> &[CustomTable] {
        &self.summary.custom
    }

    /// The objects that the file gives to each zone, by the zone's name.
    pub fn shares(&self) -> &BTreeMap<String, ZoneShare> {
        &self.summary.shares
    }

    /// The file's objects, as they were when it was surveyed. It fails if the file has changed since.
    pub fn objects(&self) -> Result<&[Object]> {
        let objects = self.objects.get_or_init(|| {
            let read =
                read_exactly(&self.files, self.path(), self.summary.content, CustomKinds::Any);
            Ok(read.map_err(diagnostics::first)?.objects)
        });
        objects.as_deref().map_err(Clone::clone)
    }

    /// The index into the file's ids at which those of its plantings start.
    fn plantings_start(&self) -> usize {
        self.stamps_start() - self.plantings().len()
    }

    /// The index into the file's ids at which those of its stamps start.
    fn stamps_start(&self) -> usize {
        self.generators_start() - self.stamps().len()
    }

    /// The index into the file's ids at which those of its areas, lakes, paths and rivers start.
    fn generators_start(&self) -> usize {
        self.custom_start() - id_count(self.generators())
    }

    /// The index into the file's ids at which those of its custom tables start.
    pub(super) fn custom_start(&self) -> usize {
        self.summary.ids.len() - self.custom_tables().len()
    }

    /// The kind of the table that an `index` into the file's ids means, and its index within that kind.
    pub(super) fn table(&self, index: usize) -> (&str, usize) {
        if let Some(index) = index.checked_sub(self.custom_start()) {
            let tables = self.custom_tables();
            let kind = &tables[index].kind;
            return (kind, index - tables.partition_point(|table| table.kind < *kind));
        }
        if let Some(index) = index.checked_sub(self.generators_start()) {
            let generators = self.generators();
            let kind = generators[index].kind();
            return (kind, index - generators.partition_point(|generator| generator.kind() < kind));
        }
        let plants = self.plantings().partition_point(|planting| planting.table() == "plant");
        let stamps = self.stamps().partition_point(|stamp| stamp.kind() == "stamp");
        let starts_from_last = [
            ("road", self.stamps_start() + stamps),
            ("stamp", self.stamps_start()),
            ("clearing", self.plantings_start() + plants),
            ("plant", self.plantings_start()),
        ];
        let found = starts_from_last.into_iter().find(|&(_, start)| start <= index);
        found.map_or(("object", index), |(kind, start)| (kind, index - start))
    }

    /// An error at the line of the object at `index`, which it names as the file does.
    pub fn object_error(&self, index: usize, cause: &str, help: &str) -> Error {
        self.table_error(index, "", cause, help)
    }

    /// An error at the line of a `key` in the planting at `index`.
    pub fn planting_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.table_error(self.plantings_start() + index, key, cause, help)
    }

    /// An error at the line of a `key` in the stamp or road at `index`.
    pub fn stamp_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.table_error(self.stamps_start() + index, key, cause, help)
    }

    /// An error at the line of a `key` in the generator at `index`.
    pub fn generator_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        let generator = &self.generators()[index];
        if generator.kind() == "zone" {
            let name = &generator.label.name;
            let number = self.summary.zones.iter().position(|zone| zone.name == *name);
            return self.error_at(
                "zone",
                number.unwrap_or_default(),
                key,
                &format!("zone `{name}`: {cause}"),
                help,
            );
        }
        let among_ids = self.ids().iter().rposition(|&id| id == generator.id);
        self.table_error(among_ids.unwrap_or_default(), key, cause, help)
    }

    /// An error at the line of a `key` in the custom table at `index`.
    pub(super) fn custom_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        self.table_error(self.custom_start() + index, key, cause, help)
    }

    /// An error at the line of a `key` in the table that an `index` into the file's ids means.
    pub(super) fn table_error(&self, index: usize, key: &str, cause: &str, help: &str) -> Error {
        let (kind, number) = self.table(index);
        let written_id = self.locations().table(kind, number).and_then(|table| table.id.as_deref());
        let id = written_id.map_or_else(|| self.summary.ids[index].to_string(), String::from);
        self.error_at(kind, number, key, &format!("{kind} `{id}`: {cause}"), help)
    }

    /// An error at the line of the prefab `name`.
    pub fn prefab_error(&self, name: &str, cause: &str, help: &str) -> Error {
        let indices = self.prefab_indices.get_or_init(|| {
            self.summary.prefabs.iter().map(|prefab| prefab.name.clone()).zip(0..).collect()
        });
        let index = indices.get(name).copied().unwrap_or_default();
        self.error_at("prefab", index, "", &format!("prefab `{name}`: {cause}"), help)
    }

    /// An error at a `key` of the table at `index` among those of a `kind`, or at that table if it
    /// has no such key.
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

    /// Puts each object in the zone that it names, or else in the one that it lies in.
    pub(super) fn share_out(&self, drawn: &ZoneFinder) -> Result<BTreeMap<String, ZoneShare>> {
        let objects = self.objects()?;
        let mut members: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for (index, object) in objects.iter().enumerate() {
            let zone = match &object.zone {
                Some(name) if drawn.has(name) => name.clone(),
                Some(name) => return Err(self.unknown_zone_error(index, name, drawn)),
                None => drawn.name_at(object.placement.position.xz()),
            };
            members.entry(zone).or_default().push(index as u32);
        }
        let share = |(zone, members)| (zone, self.share(objects, members));
        Ok(members.into_iter().map(share).collect())
    }

    /// The error for the object at `index`, which names a zone that is not among the `drawn` ones.
    fn unknown_zone_error(&self, index: usize, name: &str, drawn: &ZoneFinder) -> Error {
        let help = match closest_word(name, drawn.names()) {
            Some(word) => format!("did you mean `{word}`?"),
            None => "add a [[zone]] of that name".into(),
        };
        self.object_error(index, &format!("there is no zone `{name}`"), &help)
    }

    /// Sums up the `members` of one zone, which are indices into `objects`.
    fn share(&self, objects: &[Object], members: Vec<u32>) -> ZoneShare {
        let own: Vec<&Object> = members.iter().map(|&index| &objects[index as usize]).collect();
        let mut sources = BTreeSet::new();
        let mut assets = BTreeSet::new();
        let mut resting: Option<[DVec2; 2]> = None;
        for object in &own {
            if let Ok(index) = self.sources().binary_search(&object.source) {
                sources.insert(index as u32);
            }
            for path in named_assets(&object.properties) {
                if let Ok(index) = self.assets().binary_search(&path) {
                    assets.insert(index as u32);
                }
            }
            if object.rests {
                let at = object.placement.position.xz();
                let [low, high] = resting.unwrap_or([at; 2]);
                resting = Some([low.min(at), high.max(at)]);
            }
        }
        let places = own.iter().map(|object| object.placement.position.xz());
        ZoneShare {
            bounds: wold_core::Outline(places.collect()).bounds(),
            max_scale: own.iter().map(|object| object.placement.max_scale()).fold(0.0, f32::max),
            digest: ContentId::of_value(&own),
            objects: members,
            sources: sources.into_iter().collect(),
            assets: assets.into_iter().collect(),
            resting,
        }
    }
}

/// Reads the layer file at `path`, unless its bytes are no longer those with the id `content`.
fn read_exactly(
    files: &Files,
    path: &str,
    content: ContentId,
    kinds: CustomKinds,
) -> LayerResult<LayerContents> {
    let file = files.folder.join(path);
    let bytes = files.text_bytes(path).map_err(|error| vec![error])?;
    if ContentId::of(&bytes) != content {
        let cause = "the file changed while it was being read";
        return Err(vec![Error::new(file, cause, "run the command again")]);
    }
    let text = TextFile::decode(&file, &bytes).map_err(|error| vec![error])?;
    read(&text, kinds)
}
