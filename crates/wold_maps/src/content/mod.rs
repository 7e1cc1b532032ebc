//! Fits features to the ground, and writes them as the tables of layer files.

mod areas;
mod buildings;
mod lakes;
mod names;
mod network;
mod rivers;
mod roads;

use std::collections::BTreeMap;

use glam::DVec2;
use rayon::prelude::*;
use toml::{Table, Value};
use wold_core::{Grid, Result};
use wold_source::SourceWorld;
use wold_source::editing::{Draft, TableKind};
use wold_terrain::Area;

pub(crate) use self::names::Names;
use crate::feature::Feature;
use crate::geometry::{clipped_line, in_stretches, rounded};
use crate::report::Remarks;
use crate::rules::{Content, Rule};

/// The most characters of a name that a layer file takes.
const MAX_NAME_LENGTH: usize = 200;
/// A line that is longer than this many metres becomes several tables, so that each is loaded and edited by itself.
const MAX_LINE_LENGTH: f64 = 20_000.0;

/// A feature, with the rule that it follows.
#[derive(Clone, Copy)]
pub(crate) struct Matched<'a> {
    pub(crate) feature: &'a Feature,
    pub(crate) rule: &'a Rule,
}

/// A table that an import has made.
pub(crate) struct MadeTable {
    pub(crate) id: String,
    pub(crate) kind: TableKind,
    pub(crate) table: Table,
    /// What the name of its layer ends with.
    pub(crate) layer: &'static str,
    /// What the report counts it among.
    pub(crate) counted_as: &'static str,
}

/// All that an import has made.
pub(crate) struct Output {
    pub(crate) tables: Vec<MadeTable>,
    /// The generated models and their textures, by their paths within the world.
    pub(crate) files: BTreeMap<String, Vec<u8>>,
    pub(crate) remarks: Remarks,
}

/// A stretch of a feature's line that lies in the world.
struct Line<'a> {
    id: String,
    matched: Matched<'a>,
    points: Vec<DVec2>,
}

impl Output {
    pub(crate) fn new(remarks: Remarks) -> Self {
        Self { tables: Vec::new(), files: BTreeMap::new(), remarks }
    }

    /// Adds a table of a feature, which gets that feature's name unless its rule gives one.
    fn add(&mut self, id: String, kind: TableKind, feature: &Feature, mut table: Table) {
        let (layer, counted_as) = match kind {
            TableKind::Road => ("roads", "roads"),
            TableKind::Path => ("roads", "paths"),
            TableKind::River => ("water", "rivers"),
            TableKind::Lake => ("water", "lakes"),
            TableKind::Stamp => ("water", "stamps"),
            TableKind::Area => ("land", "areas"),
            _ => ("objects", "objects"),
        };
        table.insert("id".into(), id.clone().into());
        if let Some(name) =
            feature.tags.get("name").filter(|name| !name.is_empty() && kind != TableKind::Stamp)
        {
            if name.chars().count() > MAX_NAME_LENGTH {
                self.remarks
                    .add(format!("some names were cut to {MAX_NAME_LENGTH} characters"), &id);
            }
            table
                .entry("name")
                .or_insert(String::from_iter(name.chars().take(MAX_NAME_LENGTH)).into());
        }
        self.tables.push(MadeTable { id, kind, table, layer, counted_as });
    }

    /// Adds the `[[object]]` of a building.
    fn add_building(&mut self, id: String, feature: &Feature, table: Table) {
        self.add(id, TableKind::Object, feature, table);
        if let Some(made) = self.tables.last_mut() {
            made.layer = "buildings";
            made.counted_as = "buildings";
        }
    }

    /// Takes out each table that a layer file would refuse, with a remark on why.
    pub(crate) fn drop_invalid_tables(&mut self) {
        let errors: Vec<Option<String>> = self
            .tables
            .par_iter()
            .map(|made| Draft::error_in_table(made.kind, &made.table))
            .collect();
        let mut errors = errors.into_iter();
        self.tables.retain(|made| {
            let Some(cause) = errors.next().flatten() else { return true };
            self.remarks.add(format!("some features were left out: {cause}"), &made.id);
            false
        });
    }
}

impl<'a> Matched<'a> {
    /// A copy of the keys that the rule gives each table.
    fn keys(&self) -> Table {
        match self.rule.content() {
            Content::Table(_, keys) => keys.clone(),
            _ => Table::new(),
        }
    }

    /// The number that the rule has for a key.
    fn number(&self, key: &str) -> Option<f64> {
        let Content::Table(_, keys) = self.rule.content() else { return None };
        let value = keys.get(key)?;
        value.as_float().or(value.as_integer().map(|number| number as f64))
    }

    /// The stretches of the feature's lines that lie in an area.
    fn lines_in(self, area: Area) -> Vec<Line<'a>> {
        let runs = self.feature.shape.lines().iter().flat_map(|line| clipped_line(line, area));
        let stretches: Vec<Vec<DVec2>> =
            runs.flat_map(|run| in_stretches(&run, MAX_LINE_LENGTH)).collect();
        let count = stretches.len();
        let to_line = |(index, points)| Line {
            id: self.feature.id_of_part(index, count),
            matched: self,
            points,
        };
        stretches.into_iter().enumerate().map(to_line).collect()
    }
}

/// The ground that a world has.
pub(crate) fn area_of(grid: &Grid) -> Area {
    Area::new(grid.position(grid.samples.first).into(), grid.position(grid.samples.last).into())
}

/// A position as a layer file has it: `[x, z]`.
fn on_ground(position: DVec2) -> Value {
    Vec::from(position.to_array().map(rounded)).into()
}

fn all_on_ground(positions: &[DVec2]) -> Value {
    Value::Array(positions.iter().copied().map(on_ground).collect())
}

/// Positions with heights as a layer file has them: each `[x, y, z]`.
fn at_heights(positions: &[DVec2], heights: &[f64]) -> Value {
    let point = |(position, &height): (&DVec2, &f64)| {
        Vec::from([position.x, height, position.y].map(rounded)).into()
    };
    Value::Array(positions.iter().zip(heights).map(point).collect())
}

/// Makes the tables and the models of all features.
pub(crate) fn make(world: &SourceWorld, matched: &[Matched], output: &mut Output) -> Result<()> {
    let area = area_of(world.grid());
    let of_kind = |kind: TableKind| -> Vec<Matched> {
        matched
            .iter()
            .copied()
            .filter(|one| matches!(one.rule.content(), Content::Table(own, _) if own == kind))
            .collect()
    };
    let lines_of = |kind: TableKind| {
        of_kind(kind).into_iter().flat_map(|one| one.lines_in(area)).collect::<Vec<_>>()
    };

    let bridges = roads::make(world, lines_of(TableKind::Road), output)?;
    let lakes = lakes::make(world, &of_kind(TableKind::Lake), output)?;
    rivers::make(world, lines_of(TableKind::River), &lakes, &bridges, output)?;
    areas::make(area, &of_kind(TableKind::Area), output);
    buildings::make(world, matched, output)?;

    for Line { id, matched, points } in lines_of(TableKind::Path) {
        let mut table = matched.keys();
        table.insert("points".into(), all_on_ground(&points));
        output.add(id, TableKind::Path, matched.feature, table);
    }
    for one in of_kind(TableKind::Object) {
        let points = one.feature.shape.points();
        for (index, &point) in
            points.iter().enumerate().filter(|&(_, &point)| area.distance(point) == 0.0)
        {
            let mut table = one.keys();
            table.insert("at".into(), on_ground(point));
            output.add(
                one.feature.id_of_part(index, points.len()),
                TableKind::Object,
                one.feature,
                table,
            );
        }
    }
    Ok(())
}
