//! Finds the line of each table in a layer file once, however many errors then need one.

use std::collections::HashMap;

use toml_edit::{Document, Item};

use super::chunks::chunks;

/// Where the top-level tables of a layer file are.
#[derive(Debug, Default)]
pub(super) struct Locations {
    /// The tables of each kind, such as `object`, in the file's order.
    tables: HashMap<String, Vec<TableLocation>>,
}

/// Where one table and its keys are. Lines count from 1.
#[derive(Debug)]
pub(super) struct TableLocation {
    /// Its `id`, as it is written.
    pub(super) id: Option<Box<str>>,
    line: usize,
    /// The keys that are not on its first line.
    key_lines: Vec<(Box<str>, usize)>,
}

impl Locations {
    /// Finds the tables in the text of a layer file.
    pub(super) fn of(text: &str) -> Self {
        let mut locations = Self::default();
        for chunk in chunks(text) {
            // The file was valid when it was read. If it has changed since, no line can be trusted.
            let Ok(document) = Document::parse(chunk.text.as_str()) else { return Self::default() };
            let line_ends: Vec<usize> = chunk.text.match_indices('\n').map(|(at, _)| at).collect();
            let line_of = |item: &Item| {
                let start = item.span()?.start;
                Some(chunk.lines_before + line_ends.partition_point(|&end| end < start) + 1)
            };
            for (kind, list) in document.iter() {
                let tables = (0..).map_while(|index| list.get(index));
                let located = tables.map(|table| TableLocation::of(table, line_of));
                locations.tables.entry(kind.to_owned()).or_default().extend(located);
            }
        }
        locations
    }

    /// The table of a kind with an index, counted from 0.
    pub(super) fn table(&self, kind: &str, index: usize) -> Option<&TableLocation> {
        self.tables.get(kind)?.get(index)
    }
}

impl TableLocation {
    fn of(table: &Item, line_of: impl Fn(&Item) -> Option<usize>) -> Self {
        let line = line_of(table).unwrap_or(1);
        let keys = table.as_table_like().into_iter().flat_map(|keys| keys.iter());
        let key_lines = keys
            .filter_map(|(key, value)| Some((key, line_of(value)?)))
            .filter(|&(_, key_line)| key_line != line)
            .map(|(key, key_line)| (key.into(), key_line));
        let id = table.get("id").and_then(Item::as_str).map(Box::from);
        Self { id, line, key_lines: key_lines.collect() }
    }

    /// The line of one of its keys, or its own line if it has no such key.
    pub(super) fn line_of(&self, key: &str) -> usize {
        let found = self.key_lines.iter().find(|(own, _)| **own == *key);
        found.map_or(self.line, |&(_, line)| line)
    }
}
