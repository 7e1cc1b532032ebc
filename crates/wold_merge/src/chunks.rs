//! Cuts a TOML file into pieces that are each valid alone, so that a piece that one side changed keeps its text.

use std::collections::BTreeMap;

use toml_edit::{Document, Item};

/// A table's kind, its id or name, and how many before it have both. What comes before any table has none of those.
pub(super) type Key = (String, String, usize);

#[derive(Default)]
pub(super) struct Chunks<'a> {
    pub(super) keys: Vec<Key>,
    pub(super) texts: BTreeMap<Key, &'a str>,
}

/// A piece starts at a header of the top level, with the comments and blank lines above it.
pub(super) fn cut(text: &str) -> Option<Chunks<'_>> {
    let document = Document::parse(text).ok()?;
    let mut starts = vec![(0, "", "")];
    for (kind, item) in document.iter() {
        let tables = match item {
            Item::Table(table) if !table.is_implicit() && !table.is_dotted() => vec![table],
            Item::ArrayOfTables(list) => list.iter().collect(),
            _ => continue,
        };
        for table in tables {
            let above = table.decor().prefix().and_then(|prefix| prefix.span()).or(table.span())?;
            let name = ["id", "name"]
                .iter()
                .find_map(|key| table.get(key)?.as_str())
                .filter(|_| item.is_array_of_tables());
            starts.push((above.start, kind, name.unwrap_or_default()));
        }
    }
    starts.sort_unstable();
    let ends = starts.iter().skip(1).map(|start| start.0).chain([text.len()]);
    let mut chunks = Chunks::default();
    for (&(start, kind, name), end) in starts.iter().zip(ends) {
        let piece = text.get(start..end)?;
        let name = if name.is_empty() { import_name(kind, piece) } else { name.to_owned() };
        let key = (0..)
            .map(|count| (kind.to_owned(), name.clone(), count))
            .find(|key| !chunks.texts.contains_key(key))?;
        chunks.texts.insert(key.clone(), piece);
        chunks.keys.push(key);
    }
    Some(chunks)
}

/// What tells the import in a piece from the others. It is empty for a piece that is no import.
fn import_name(kind: &str, piece: &str) -> String {
    let table = piece.parse::<toml::Table>().ok();
    let import = table.as_ref().and_then(|table| table.get(kind)?.get(0));
    import.and_then(crate::fields::import_identity).unwrap_or_default()
}
