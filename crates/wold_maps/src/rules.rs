//! The rules file, which says what each feature of a map becomes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use toml::{Table, Value};
use wold_core::{Error, Result, TextFile};
use wold_source::editing::{Draft, TableKind};

use crate::feature::{ShapeKind, Tags, is_yes};

/// The path within a world of the rules that its imports follow.
pub const RULES_FILE: &str = "map_rules.toml";
/// The rules that a world's first import writes into it.
pub(crate) const DEFAULT_RULES: &str = include_str!("map_rules.toml");
/// The newest version of the file that this build reads.
const FORMAT: i64 = 1;

/// A whole rules file.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rules {
    format: i64,
    /// Where it was read from.
    #[serde(skip)]
    pub(crate) file: PathBuf,
    /// The materials that are added to a world once a rule lays them.
    #[serde(default, rename = "material")]
    pub(crate) materials: Vec<Table>,
    #[serde(default, rename = "rule")]
    pub(crate) rules: Vec<Rule>,
}

/// A `[[rule]]`: which features it is for, and the one thing that they become.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rule {
    /// Each of these tags must have one of its values.
    pub(crate) when: BTreeMap<String, Values>,
    /// None of these tags may have one of its values.
    #[serde(default)]
    unless: BTreeMap<String, Values>,
    /// The least height of the ground under the feature, in metres.
    pub(crate) above: Option<f64>,
    /// For a road or a river, the metres over which it evens out the ground's bumps.
    pub(crate) smoothing: Option<f64>,
    #[serde(default)]
    skip: bool,
    road: Option<Table>,
    path: Option<Table>,
    river: Option<Table>,
    lake: Option<Table>,
    area: Option<Table>,
    object: Option<Table>,
    building: Option<BuildingRule>,
    cover: Option<CoverRule>,
}

/// The values that a tag may have. `*` is any but `no`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct Values(pub(crate) Vec<String>);

/// The `building` of a rule.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BuildingRule {
    /// Its storeys, where the map gives neither those nor a height. By default they follow from its footprint.
    pub(crate) levels: Option<f64>,
    /// The prefabs to choose from. With none that fits, it gets a shell.
    #[serde(default)]
    pub(crate) prefabs: Vec<FittedPrefab>,
}

/// A prefab that can stand on a footprint of about its own size.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FittedPrefab {
    pub(crate) prefab: String,
    /// The metres that it covers along its own x and z.
    pub(crate) size: [f64; 2],
}

/// The `cover` of a rule: what a class of a land-cover map lays and grows.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CoverRule {
    pub(crate) material: Option<String>,
    #[serde(default)]
    pub(crate) grow: Vec<String>,
}

/// What a rule makes of a feature.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Content<'a> {
    /// A table of a layer file, with these keys.
    Table(TableKind, &'a Table),
    Building(&'a BuildingRule),
    Cover(&'a CoverRule),
    Nothing,
}

impl TryFrom<Value> for Values {
    type Error = &'static str;

    fn try_from(value: Value) -> std::result::Result<Self, Self::Error> {
        let to_text = |value: Value| match value {
            Value::String(text) => Ok(text),
            Value::Integer(number) => Ok(number.to_string()),
            Value::Boolean(flag) => Ok(if flag { "yes" } else { "no" }.to_owned()),
            _ => Err("a tag's value is text, a whole number, or a list of those"),
        };
        let values = if let Value::Array(values) = value { values } else { vec![value] };
        values.into_iter().map(to_text).collect::<std::result::Result<_, _>>().map(Self)
    }
}

impl Values {
    fn has(&self, value: Option<&String>) -> bool {
        value.is_some_and(|value| {
            self.0.iter().any(|own| own == value || (own == "*" && is_yes(value)))
        })
    }
}

impl Rule {
    /// All that the rule names. A valid one names exactly one thing.
    fn contents(&self) -> impl Iterator<Item = Content<'_>> {
        let tables = [
            (TableKind::Road, &self.road),
            (TableKind::Path, &self.path),
            (TableKind::River, &self.river),
            (TableKind::Lake, &self.lake),
            (TableKind::Area, &self.area),
            (TableKind::Object, &self.object),
        ];
        let tables = tables
            .into_iter()
            .filter_map(|(kind, keys)| Some(Content::Table(kind, keys.as_ref()?)));
        tables
            .chain(self.building.iter().map(Content::Building))
            .chain(self.cover.iter().map(Content::Cover))
            .chain(self.skip.then_some(Content::Nothing))
    }

    pub(crate) fn content(&self) -> Content<'_> {
        self.contents().next().unwrap_or(Content::Nothing)
    }

    /// Whether the rule is for a feature with these tags, which can stand for these kinds of shape. Its height is left aside.
    pub(crate) fn matches(&self, tags: &Tags, shapes: &[ShapeKind]) -> bool {
        let suits_shape = match self.content() {
            Content::Table(TableKind::Road | TableKind::Path | TableKind::River, _) => {
                shapes.contains(&ShapeKind::Line)
            }
            Content::Table(TableKind::Object, _) => shapes.contains(&ShapeKind::Point),
            Content::Table(..) | Content::Building(_) => shapes.contains(&ShapeKind::Polygon),
            Content::Cover(_) => false,
            Content::Nothing => true,
        };
        suits_shape
            && self.when.iter().all(|(key, values)| values.has(tags.get(key)))
            && !self.unless.iter().any(|(key, values)| values.has(tags.get(key)))
    }

    /// What is wrong with the rule, and at which of its keys.
    fn error(&self) -> Option<(&'static str, String)> {
        if self.contents().count() != 1 {
            let cause = "a rule has one of `road`, `path`, `river`, `lake`, `area`, `building`, `object`, `cover` and `skip`";
            return Some(("when", cause.to_owned()));
        }
        if self.smoothing.is_some_and(|metres| !(0.0..=500.0).contains(&metres)) {
            return Some(("smoothing", "`smoothing` is from 0 to 500 m".to_owned()));
        }
        match self.content() {
            Content::Table(kind, keys) => {
                error_in_keys(kind, keys).map(|cause| (kind.key(), cause))
            }
            Content::Building(BuildingRule { levels, prefabs }) => {
                let sizes = prefabs.iter().flat_map(|prefab| prefab.size);
                let is_valid = sizes.chain(*levels).all(|number| (0.1..=1000.0).contains(&number));
                (!is_valid).then(|| {
                    ("building", "`levels` and each `size` are from 0.1 to 1000".to_owned())
                })
            }
            Content::Cover(_) => {
                let has_classes = self
                    .when
                    .values()
                    .flat_map(|values| &values.0)
                    .all(|value| value.parse::<u32>().is_ok());
                let cause = "a rule with `cover` names one legend and its classes, like `when = { nlcd = [41, 43] }`";
                (self.when.len() != 1 || !has_classes).then(|| ("when", cause.to_owned()))
            }
            Content::Nothing => None,
        }
    }
}

/// What would be wrong with any table of a `kind` that has these keys.
fn error_in_keys(kind: TableKind, keys: &Table) -> Option<String> {
    let from_the_map = match kind {
        TableKind::Road | TableKind::Path | TableKind::River => "points = [[0, 0], [9, 0]]",
        TableKind::Lake => "polygon = [[0, 0], [9, 0], [0, 9]]\nlevel = 0",
        TableKind::Area => "polygon = [[0, 0], [9, 0], [0, 9]]",
        _ => "at = [0, 0]",
    };
    let mut table: Table = format!("id = 'rule'\n{from_the_map}").parse().expect("this is TOML");
    if let Some(key) = table.keys().find(|key| keys.contains_key(*key)) {
        return Some(format!("`{key}` comes from the map, so a rule cannot have it"));
    }
    table.extend(keys.clone());
    Draft::error_in_table(kind, &table)
}

impl Rules {
    pub(crate) fn read(file: &Path) -> Result<Self> {
        Self::parse(&TextFile::read(file)?)
    }

    pub(crate) fn parse(text: &TextFile) -> Result<Self> {
        let rules: Self = text.parse(FORMAT, |rules: &Self| rules.format)?;
        for (index, rule) in rules.rules.iter().enumerate() {
            if let Some((key, cause)) = rule.error() {
                return Err(text.at_keys(
                    &format!("rule.{index}.{key}"),
                    Error::new(&text.file, cause, "correct it"),
                ));
            }
        }
        Ok(Self { file: text.file.clone(), ..rules })
    }

    /// Whether some rule makes anything of a feature with these tags and kinds of shape, at some height.
    pub(crate) fn may_match(&self, tags: &Tags, shapes: &[ShapeKind]) -> bool {
        let mut matching =
            self.rules.iter().filter(|rule| !tags.is_empty() && rule.matches(tags, shapes));
        matching.find(|rule| !rule.skip || rule.above.is_none()).is_some_and(|rule| !rule.skip)
    }

    /// The first rule that matches a feature whose ground is at a `height`.
    pub(crate) fn rule_for(&self, tags: &Tags, shapes: &[ShapeKind], height: f64) -> Option<&Rule> {
        self.rules.iter().find(|rule| {
            rule.matches(tags, shapes) && rule.above.is_none_or(|least| height >= least)
        })
    }
}
