//! Writes a table's keys as Markdown.

use std::fmt::Write;

use crate::{AnyTable, FieldMut, Key, Schema, TableField};

/// A Markdown table with each key of `T`: its default, the values that it may have, and its meaning.
///
/// The keys of a table that `T` always has are listed with dots, like `sky.clouds`.
pub fn markdown_table<T: Schema>() -> String {
    let mut text = String::from("| Key | Default | Values | Means |\n|---|---|---|---|\n");
    write_rows(&mut text, "", &mut T::default());
    text
}

fn write_rows(text: &mut String, prefix: &str, table: &mut dyn AnyTable) {
    for TableField { key, mut value, .. } in table.fields() {
        if let FieldMut::Table(inner) = value {
            write_rows(text, &format!("{prefix}{}.", key.name), inner);
            continue;
        }
        let default = if key.is_required { "required".into() } else { default_text(key, &value) };
        let values = values_text(key, &mut value);
        let meaning = key.doc().trim_end_matches('.');
        writeln!(text, "| `{prefix}{}` | {default} | {values} | {meaning} |", key.name)
            .expect("writing to a string cannot fail");
    }
}

/// The default `value` of a key, or nothing if it has no fixed one.
fn default_text(key: &Key, value: &FieldMut<'_>) -> String {
    match value {
        FieldMut::Numbers(numbers) => match &numbers.numbers()[..] {
            [] => String::new(),
            [number] => number.to_string(),
            numbers => {
                let texts: Vec<String> = numbers.iter().map(f64::to_string).collect();
                format!("[{}]", texts.join(", "))
            }
        },
        FieldMut::Flag(flag) => format!("`{flag}`"),
        FieldMut::Text(text) if !text.text().is_empty() => format!("`{}`", text.text()),
        _ => key.implied.map(|number| number.to_string()).unwrap_or_default(),
    }
}

/// The range of a number, or the words of a choice.
fn values_text(key: &Key, value: &mut FieldMut<'_>) -> String {
    if let Some(range) = &key.range {
        return format!("{} to {}{}", range.start(), range.end(), key.unit);
    }
    match value {
        FieldMut::Optional(option) => values_text(key, &mut option.value_or_blank()),
        FieldMut::Text(text) => {
            let words = text.words().unwrap_or_default();
            let quoted: Vec<String> = words.iter().map(|word| format!("`{word}`")).collect();
            quoted.join(", ")
        }
        _ => String::new(),
    }
}
