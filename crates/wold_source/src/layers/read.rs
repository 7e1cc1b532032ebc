//! Reads one layer file, and checks all that can be checked within it.

use std::fmt;

use glam::{DQuat, DVec3};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use toml::{Spanned, Value};
use wold_core::{Condition, Error, ObjectId, TextFile};
use wold_schema::KeyErrors;

use super::chunks::chunks;
use super::custom::{self, CustomKinds, CustomTable};
use super::tables::{
    AreaTable, ClearingTable, LakeTable, ObjectTable, PathTable, PlantTable, PrefabTable,
    RiverTable, RoadTable, StampTable, ZoneTable,
};
use super::{
    Generator, LayerResult, LayerStamp, Object, Planting, Prefab, Zone, generators, objects,
    plantings, stamps, why_not_a_name,
};
use crate::diagnostics::report;
use crate::manifest::FORMAT;

/// The keys that a layer file may have at its top in any world.
pub(super) const BUILT_IN_KEYS: [&str; 13] = [
    "format", "when", "zone", "prefab", "object", "stamp", "road", "path", "area", "river", "lake",
    "plant", "clearing",
];
/// Every place lies within this many metres of zero.
pub(super) const MAX_METRES: f64 = 1e8;

/// What a layer file holds, once it is checked.
#[derive(Debug, Default)]
pub(crate) struct LayerContents {
    /// What must hold for its objects, stamps, roads, paths, areas and plants to be there.
    pub(super) condition: Option<Condition>,
    pub(super) zones: Vec<Zone>,
    pub(super) prefabs: Vec<Prefab>,
    pub(super) objects: Vec<Object>,
    /// Its plants, and then its clearings.
    pub(super) plantings: Vec<Planting>,
    /// Its stamps, and then its roads.
    pub(super) stamps: Vec<LayerStamp>,
    /// Its areas, lakes, paths, rivers and roads, and its zones that have properties, in that order.
    pub(super) generators: Vec<Generator>,
    /// Its tables of the game's own kinds, kind by kind.
    pub(super) custom: Vec<CustomTable>,
}

impl LayerContents {
    /// Words for some of its tables that cannot depend on a switch, if it has any.
    fn tables_that_cannot_switch(&self) -> Option<String> {
        let custom =
            self.custom.first().map(|table| format!("the game's own `{}` tables", table.kind));
        let water = self.generators.iter().find(|generator| generator.is_water());
        custom.or(water.map(|water| format!("`{}` tables", water.kind())))
    }

    fn append(&mut self, more: Self) {
        self.condition = self.condition.take().or(more.condition);
        self.generators.extend(more.generators);
        self.zones.extend(more.zones);
        self.prefabs.extend(more.prefabs);
        self.objects.extend(more.objects);
        self.plantings.extend(more.plantings);
        self.stamps.extend(more.stamps);
        self.custom.extend(more.custom);
    }
}

/// Reads a layer file a chunk at a time, so that the parser's memory does not grow with the file.
pub(crate) fn read(text: &TextFile, kinds: CustomKinds) -> LayerResult<LayerContents> {
    let mut contents = LayerContents::default();
    let mut errors = Vec::new();
    for chunk in chunks(&text.text) {
        let in_whole_file = |mut error: Error| {
            error.line = error.line.map(|line| chunk.lines_before + line);
            error
        };
        let chunk_text = TextFile { file: text.file.clone(), text: chunk.text };
        let tables = parse(&chunk_text, kinds).map_err(|error| vec![in_whole_file(error)])?;
        match convert(&tables, &chunk_text) {
            Ok(more) => contents.append(more),
            Err(more) => errors.extend(more.into_iter().map(in_whole_file)),
        }
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    // The sorts are stable, so the tables of each kind stay in the file's order.
    contents.plantings.sort_by_key(|planting| planting.table() == "clearing");
    contents.stamps.sort_by_key(|stamp| stamp.kind() == "road");
    if contents.condition.is_some()
        && let Some(tables) = contents.tables_that_cannot_switch()
    {
        let cause = format!("a layer with `when` cannot hold {tables}");
        let error = Error::new(&text.file, cause, "move them to a layer that has no `when`");
        return Err(vec![text.at_keys("when", error)]);
    }
    contents.generators.sort_by_key(Generator::kind);
    contents.custom.sort_by(|a, b| a.kind.cmp(&b.kind));
    Ok(contents)
}

/// Whether a layer file passes all checks that need no other file.
///
/// It may have tables of any custom kind, since only `world.toml` can say which are declared.
pub(crate) fn is_valid_layer(text: &TextFile) -> bool {
    read(text, CustomKinds::Any).is_ok()
}

/// The line that gives another file the `when` of a layer file's `text`. It is empty if that has none.
pub(crate) fn condition_line(text: &str) -> String {
    let when_of =
        |chunk: super::chunks::Chunk| chunk.text.parse::<toml::Table>().ok()?.remove("when");
    // A key at the top may follow an inline list of any length.
    let may_have_it = chunks(text).filter(|chunk| chunk.text.contains("when"));
    may_have_it.filter_map(when_of).next().map_or(String::new(), |when| format!("when = {when}\n"))
}

/// The top-level keys of a layer file, with their values not yet checked.
#[derive(Default)]
struct LayerTables {
    format: Option<i64>,
    when: Option<String>,
    zones: Vec<ZoneTable>,
    prefabs: Vec<PrefabTable>,
    objects: Vec<ObjectTable>,
    stamps: Vec<StampTable>,
    roads: Vec<RoadTable>,
    paths: Vec<PathTable>,
    areas: Vec<AreaTable>,
    rivers: Vec<RiverTable>,
    lakes: Vec<LakeTable>,
    plants: Vec<PlantTable>,
    clearings: Vec<ClearingTable>,
    /// Each key that is not built in, and its value.
    others: Vec<(Spanned<String>, Value)>,
}

/// Serde's `flatten` would collect the other keys too, and would lose the line of every error.
impl<'de> Deserialize<'de> for LayerTables {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for LayerTables {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a layer file")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(key) = map.next_key::<Spanned<String>>()? {
            match key.get_ref().as_str() {
                "format" => self.format = map.next_value()?,
                "when" => self.when = map.next_value()?,
                "path" => self.paths = map.next_value()?,
                "area" => self.areas = map.next_value()?,
                "river" => self.rivers = map.next_value()?,
                "lake" => self.lakes = map.next_value()?,
                "zone" => self.zones = map.next_value()?,
                "prefab" => self.prefabs = map.next_value()?,
                "object" => self.objects = map.next_value()?,
                "stamp" => self.stamps = map.next_value()?,
                "road" => self.roads = map.next_value()?,
                "plant" => self.plants = map.next_value()?,
                "clearing" => self.clearings = map.next_value()?,
                _ => self.others.push((key, map.next_value()?)),
            }
        }
        Ok(self)
    }
}

/// Parses a text, and refuses any key at its top that is neither built in nor among `kinds`.
fn parse(text: &TextFile, kinds: CustomKinds) -> Result<LayerTables, Error> {
    let tables = text.parse(FORMAT, |tables: &LayerTables| tables.format.unwrap_or(FORMAT))?;
    for (key, value) in &tables.others {
        kinds.check_key(&text.file, key.get_ref(), value).map_err(|error| {
            let bytes_before = text.text.bytes().take(key.span().start);
            error.at_line(bytes_before.filter(|&byte| byte == b'\n').count() + 1)
        })?;
    }
    Ok(tables)
}

/// Checks the values of the tables that were parsed from `text`.
fn convert(tables: &LayerTables, text: &TextFile) -> LayerResult<LayerContents> {
    let mut found = KeyErrors::default();
    let errors = &mut found;
    let mut contents = LayerContents {
        zones: convert_each("zone", &tables.zones, errors, objects::zone),
        prefabs: convert_each("prefab", &tables.prefabs, errors, objects::prefab),
        objects: convert_each("object", &tables.objects, errors, objects::object),
        plantings: convert_each("plant", &tables.plants, errors, plantings::plant),
        ..LayerContents::default()
    };
    let clearings = convert_each("clearing", &tables.clearings, errors, plantings::clearing);
    contents.plantings.extend(clearings);
    contents.stamps = convert_each("stamp", &tables.stamps, errors, stamps::stamp);
    contents.stamps.extend(convert_each("road", &tables.roads, errors, stamps::road));

    contents.generators = convert_each("area", &tables.areas, errors, generators::area);
    contents.generators.extend(convert_each("path", &tables.paths, errors, generators::path));
    contents.generators.extend(convert_each("road", &tables.roads, errors, generators::road));
    contents.generators.extend(convert_each("river", &tables.rivers, errors, generators::river));
    contents.generators.extend(convert_each("lake", &tables.lakes, errors, generators::lake));
    let of_zones = convert_each("zone", &tables.zones, errors, generators::zone);
    contents.generators.extend(of_zones.into_iter().flatten());

    contents.condition = tables.when.as_deref().map(Condition::parse);
    if let Some(cause) = contents.condition.as_ref().and_then(|when| why_not_a_name(&when.switch)) {
        errors.add("when", cause);
    }
    for (kind, list) in &tables.others {
        contents.custom.extend(custom::convert_each(kind.get_ref(), list, errors));
    }
    report(found, text)?;
    Ok(contents)
}

/// Converts and checks each of the `tables` in the list `key`.
pub(super) fn convert_each<S, T>(
    key: &str,
    tables: &[S],
    errors: &mut KeyErrors,
    mut convert: impl FnMut(&S, &mut KeyErrors) -> T,
) -> Vec<T> {
    let convert_one = |(index, table): (usize, &S)| {
        errors.nested(format_args!("{key}.{index}"), |errors| convert(table, errors))
    };
    tables.iter().enumerate().map(convert_one).collect()
}

/// The `id` of a table of some `kind`, which must have one.
pub(super) fn required_id(kind: &str, id: Option<&str>, errors: &mut KeyErrors) -> ObjectId {
    let id = id.unwrap_or_default();
    if id.is_empty() {
        errors.add("", format!("this {kind} needs a line like id = \"{}\"", ObjectId::random()));
    }
    ObjectId::new(id)
}

/// Checks that the `at` of a table is a finite place, `metres` from zero, within [`MAX_METRES`].
pub(super) fn check_distance_from_zero(metres: f64, errors: &mut KeyErrors) {
    errors.require(metres < MAX_METRES, "at", "the place is not within 100,000 km of zero");
}

/// The place that `[x, y, z]` means, or that `[x, z]` means at a height of 0.
pub(super) fn point(numbers: &[f64]) -> Option<DVec3> {
    match *numbers {
        [x, z] => Some(DVec3::new(x, 0.0, z)),
        [x, y, z] => Some(DVec3::new(x, y, z)),
        _ => None,
    }
}

/// A rotation about `axis`. It uses `libm`, so that it has the same bits on every platform.
pub(super) fn rotation_about(axis: DVec3, degrees: f64) -> DQuat {
    let (sin, cos) = libm::sincos(degrees.to_radians() / 2.0);
    DQuat::from_vec4((axis * sin).extend(cos))
}
