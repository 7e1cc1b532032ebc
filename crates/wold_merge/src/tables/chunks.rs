//! Cuts a TOML file into chunks that are each valid alone, so that a chunk that only one side
//! changed can keep its exact text.

use std::collections::BTreeMap;

use toml_edit::{Document, Item};

use super::values::import_identity;

/// Matches a chunk between versions. The text before the first table has the default key.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct ChunkKey {
    /// The key in the table's header, such as `object`.
    pub(super) kind: String,
    /// The table's id or name. It is empty if there is none.
    pub(super) name: String,
    /// How many earlier chunks have the same kind and name.
    pub(super) repeat: usize,
}

/// A file's text, cut before each top-level header and the comments and blank lines above it.
#[derive(Default)]
pub(super) struct Chunks<'a> {
    /// The keys, in the order of the file.
    pub(super) keys: Vec<ChunkKey>,
    pub(super) texts: BTreeMap<ChunkKey, &'a str>,
}

/// Where a chunk starts, and what its table says that it is.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct ChunkStart<'a> {
    offset: usize,
    kind: &'a str,
    name: &'a str,
}

impl<'a> Chunks<'a> {
    /// Cuts a text. Gives `None` if it is not TOML.
    pub(super) fn cut(text: &'a str) -> Option<Self> {
        let document = Document::parse(text).ok()?;
        let starts = chunk_starts(&document)?;
        let ends = starts.iter().skip(1).map(|start| start.offset).chain([text.len()]);
        let mut chunks = Self::default();
        for (start, end) in starts.iter().zip(ends) {
            let chunk = text.get(start.offset..end)?;
            let name = match start.name {
                "" => import_name(start.kind, chunk).unwrap_or_default(),
                name => name.to_owned(),
            };
            let mut key = ChunkKey { kind: start.kind.to_owned(), name, repeat: 0 };
            while chunks.texts.contains_key(&key) {
                key.repeat += 1;
            }
            chunks.texts.insert(key.clone(), chunk);
            chunks.keys.push(key);
        }
        Some(chunks)
    }
}

/// The start of the file and of each top-level table, in the order of the text.
fn chunk_starts<'a>(document: &'a Document<&str>) -> Option<Vec<ChunkStart<'a>>> {
    let mut starts = vec![ChunkStart::default()];
    for (kind, item) in document.iter() {
        let tables = match item {
            Item::Table(table) if !table.is_implicit() && !table.is_dotted() => vec![table],
            Item::ArrayOfTables(list) => list.iter().collect(),
            _ => continue,
        };
        for table in tables {
            let comments = table.decor().prefix().and_then(|prefix| prefix.span());
            let offset = comments.or(table.span())?.start;
            // A single table, such as `[sky]`, is known by its header alone.
            let name = if item.is_array_of_tables() {
                ["id", "name"].iter().find_map(|key| table.get(key)?.as_str())
            } else {
                None
            };
            starts.push(ChunkStart { offset, kind, name: name.unwrap_or_default() });
        }
    }
    starts.sort_unstable();
    Some(starts)
}

/// What tells the import in a chunk from the others, or `None` if the chunk is no import.
fn import_name(kind: &str, chunk: &str) -> Option<String> {
    let table = chunk.parse::<toml::Table>().ok()?;
    import_identity(table.get(kind)?.get(0)?)
}
