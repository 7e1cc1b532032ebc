//! A file that says what a model's own target names mean.

use std::collections::BTreeMap;

use serde::Deserialize;
use toml::Value;
use wold_core::{Error, Result, TextFile};

use super::names::{Terms, terms};
use crate::channels;

const FORMAT: i64 = 1;

/// The meanings of morph targets whose names are not standard ones.
#[derive(Clone, Debug)]
pub struct Mapping {
    text: TextFile,
    targets: BTreeMap<String, Terms>,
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
            let terms = read_terms(&target, &value)
                .map_err(|(cause, help)| fault(text, &target, cause, help))?;
            targets.insert(target, terms);
        }
        Ok(Self { text: text.clone(), targets })
    }

    pub(super) fn terms(&self, target: &str) -> Option<&Terms> {
        self.targets.get(target)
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
        Err(fault(&self.text, target, format!("the model has no morph target `{target}`"), help))
    }
}

fn fault(text: &TextFile, target: &str, cause: String, help: String) -> Error {
    let error = Error::new(&text.file, cause, help);
    // A dot in a name, as in `Lid.L`, would read as a path of keys.
    let quoted = format!("\"{target}\"");
    match text.text.lines().position(|line| line.trim_start().starts_with(&quoted)) {
        Some(index) => error.at_line(index + 1),
        None => text.at_keys(&format!("targets.{target}"), error),
    }
}

/// A failure is a cause and a mend.
fn read_terms(target: &str, value: &Value) -> std::result::Result<Terms, (String, String)> {
    let amount = |value: &Value| {
        let amount = value.as_float().or(value.as_integer().map(|whole| whole as f64))?;
        (amount.abs() <= 10.0).then_some(amount as f32)
    };
    let shapes: Option<Vec<(&str, f32)>> = match value {
        Value::String(shape) => Some(vec![(shape, 1.0)]),
        Value::Table(table) => {
            table.iter().map(|(shape, value)| Some((shape.as_str(), amount(value)?))).collect()
        }
        _ => None,
    };
    let mut shapes = shapes.ok_or_else(|| {
        let cause = format!("`{target}` needs a shape's name, or amounts from -10 to 10");
        let help =
            "write `\"jawOpen\"` or `{ jawOpen = 0.8 }`, and quote a target with a dot in it";
        (cause, help.to_owned())
    })?;
    if let Some((shape, _)) = shapes.iter().find(|(shape, _)| channels::named(shape).is_none()) {
        return Err(channels::unknown(shape));
    }
    // The first term says which part of the face the target is in.
    shapes.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(b.0)));
    Ok(terms(&shapes))
}
