//! A file that says what a model's own target names mean.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;
use wold_core::{Error, Result, TextFile};

use super::names::{Term, terms_of};
use crate::channels::{find_channels, unknown_shape};

/// The newest format version of a mapping file.
const FORMAT: i64 = 1;
/// The most that a shape may be multiplied by, in either direction.
const MAX_GAIN: f64 = 10.0;

/// The meanings of morph targets whose names are not standard ones.
#[derive(Clone, Debug)]
pub struct Mapping {
    /// The file, kept so that a later error can name its line.
    text: TextFile,
    /// The terms of each target, by its name. One with none is left alone.
    targets: BTreeMap<String, Vec<Term>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MappingFile {
    #[serde(default)]
    format: i64,
    targets: BTreeMap<String, Value>,
}

impl Mapping {
    /// Reads a `[targets]` table, which gives each target a shape's name or a table of amounts.
    pub fn parse(text: &TextFile) -> Result<Self> {
        let file: MappingFile = text.parse(FORMAT, |file: &MappingFile| file.format)?;
        let mut targets = BTreeMap::new();
        for (target, value) in file.targets {
            let terms = read_terms(text, &target, &value)?;
            targets.insert(target, terms);
        }
        Ok(Self { text: text.clone(), targets })
    }

    /// The terms of the target with this name, or `None` if the file does not mention it.
    pub(super) fn terms(&self, target: &str) -> Option<&[Term]> {
        self.targets.get(target).map(Vec::as_slice)
    }

    /// Fails if the file maps a target that is not among the model's `names`.
    pub(super) fn check(&self, names: &[&str]) -> Result<()> {
        let Some(target) = self.targets.keys().find(|target| !names.contains(&target.as_str()))
        else {
            return Ok(());
        };
        let help = match names.iter().find(|name| name.eq_ignore_ascii_case(target)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => crate::suggestion(target, names.iter().copied(), "remove the line"),
        };
        Err(target_error(
            &self.text,
            target,
            format!("the model has no morph target `{target}`"),
            help,
        ))
    }
}

/// An error at the line where the file maps `target`.
fn target_error(text: &TextFile, target: &str, cause: String, help: String) -> Error {
    let error = Error::new(&text.file, cause, help);
    // A dot in a name, as in `Lid.L`, would read as a path of keys.
    let quoted = format!("\"{target}\"");
    match text.text.lines().position(|line| line.trim_start().starts_with(&quoted)) {
        Some(index) => error.at_line(index + 1),
        None => text.at_keys(&format!("targets.{target}"), error),
    }
}

/// The terms for the `value` that the file gives `target`.
fn read_terms(text: &TextFile, target: &str, value: &Value) -> Result<Vec<Term>> {
    let Some(mut shapes) = shapes_and_gains(value) else {
        let cause =
            format!("`{target}` needs a shape's name, or amounts from -{MAX_GAIN} to {MAX_GAIN}");
        let help =
            "write `\"jawOpen\"` or `{ jawOpen = 0.8 }`, and quote a target with a dot in it";
        return Err(target_error(text, target, cause, help.to_owned()));
    };
    if let Some((shape, _)) = shapes.iter().find(|(shape, _)| find_channels(shape).is_none()) {
        let (cause, help) = unknown_shape(shape);
        return Err(target_error(text, target, cause, help));
    }
    // The highest gain goes first, since the first term says which part of the face the target is in.
    shapes.sort_by(|(a_name, a_gain), (b_name, b_gain)| {
        b_gain.total_cmp(a_gain).then(a_name.cmp(b_name))
    });
    Ok(terms_of(&shapes))
}

/// Reads one shape's name, or a table of names and gains. Any other value gives `None`.
fn shapes_and_gains(value: &Value) -> Option<Vec<(&str, f32)>> {
    let gain = |value: &Value| {
        let gain = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
        (gain.abs() <= MAX_GAIN).then_some(gain as f32)
    };
    match value {
        Value::String(shape) => Some(vec![(shape, 1.0)]),
        Value::Table(table) => {
            table.iter().map(|(shape, value)| Some((shape.as_str(), gain(value)?))).collect()
        }
        _ => None,
    }
}
