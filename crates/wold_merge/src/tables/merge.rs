//! Merges a TOML file thing by thing, and keeps both sides' comments.

use std::path::Path;

use toml::{Table, Value};
use toml_edit::DocumentMut;
use wold_core::TextFile;

use super::chunks::{ChunkKey, Chunks};
use super::comments::comments;
use super::fields::{Granularity, ValueMerger};
use super::order;
use crate::overlap::chosen_side;
use crate::{Choice, Choices, Merged, Overlap, Side, Version, Versions, merge_lines};

/// The key of the overlap that is left where both sides have reordered a file's tables.
const ORDER_KEY: &str = "the order of the tables";

/// What a merge must know of one kind of TOML file.
pub trait TomlFormat {
    /// Whether a text passes all checks that need no other file.
    fn is_valid(&self, text: &str) -> bool;

    /// Whether the order of the file's tables has a meaning, so that two orders can conflict.
    fn has_ordered_tables(&self) -> bool;

    /// Makes a document that holds `old` hold `new`, and keeps the text of what is the same.
    fn rewrite(&self, document: &mut DocumentMut, old: &Table, new: &Table);
}

/// Merges three versions of a TOML file. Gives `None` if no merge makes a valid file.
///
/// A table that only one side changed keeps its exact text. If merging field by field would make
/// an invalid file, whole things conflict instead. If a version is not TOML, the lines are merged.
pub fn merge_toml(
    format: &dyn TomlFormat,
    versions: Versions<Version>,
    choices: &Choices,
) -> Option<Merged> {
    if let Some(merged) = merge_by_tables(format, versions, choices) {
        return Some(merged);
    }
    // Lines can give one table's field to another, so they never serve for readable TOML.
    let is_readable = |version| decode(version).is_some_and(|text| is_toml(&text));
    if versions.into_iter().all(is_readable) { None } else { merge_lines(versions, choices) }
}

/// Gives `None` if a version cannot be read, or no merge by tables would make a valid file.
fn merge_by_tables(
    format: &dyn TomlFormat,
    versions: Versions<Version>,
    choices: &Choices,
) -> Option<Merged> {
    let texts = versions.map(decode).all()?;
    let has_crlf = texts.as_ref().map(|text| text.contains('\r')).agreed() == Some(&true);
    let merge = TomlMerge::new(format, texts);
    let mut merged = merge
        .run(Granularity::Fields, choices)
        .or_else(|| merge.run(Granularity::Things, choices))?;

    let was_removed = versions.first.is_none() || versions.second.is_none();
    if was_removed && has_no_content(&merged.text)? {
        return Some(Merged { bytes: None, overlaps: merged.overlaps });
    }
    if has_crlf {
        merged.text = merged.text.replace('\n', "\r\n");
    }
    Some(Merged { bytes: Some(merged.text.into_bytes()), overlaps: merged.overlaps })
}

/// The text of a version, which is empty if there is no file. Gives `None` if it is not text.
pub(super) fn decode(version: Version) -> Option<String> {
    Some(TextFile::decode(Path::new(""), version.unwrap_or_default()).ok()?.text)
}

/// Whether a text has no key but `format`. Gives `None` if it is not TOML.
pub(super) fn has_no_content(text: &str) -> Option<bool> {
    Some(text.parse::<Table>().ok()?.keys().all(|key| key == "format"))
}

/// Ends the last line of a text, unless it is ended or there is none.
pub(super) fn end_last_line(text: &mut String) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
}

fn is_toml(text: &str) -> bool {
    text.parse::<Table>().is_ok()
}

/// Three versions of a file, ready to be merged with any choices.
struct TomlMerge<'a> {
    format: &'a dyn TomlFormat,
    /// The texts with LF line ends. The sides are sorted, so the result is the same in either direction.
    texts: Versions<String>,
    /// Whether sorting has exchanged the caller's sides.
    is_swapped: bool,
}

struct MergedText {
    text: String,
    overlaps: Vec<Overlap>,
}

impl<'a> TomlMerge<'a> {
    fn new(format: &'a dyn TomlFormat, texts: Versions<String>) -> Self {
        let mut texts = texts.map(|text| {
            let mut text = text.replace("\r\n", "\n");
            end_last_line(&mut text);
            text
        });
        let is_swapped = texts.first > texts.second;
        if is_swapped {
            std::mem::swap(&mut texts.first, &mut texts.second);
        }
        Self { format, texts, is_swapped }
    }

    /// Merges with the caller's choices. Gives `None` if either side's choices make an invalid file.
    fn run(&self, granularity: Granularity, choices: &Choices) -> Option<MergedText> {
        let all_first = self.render(granularity, &Choices::new())?;
        if !self.is_acceptable(&all_first.text) {
            return None;
        }
        if all_first.overlaps.is_empty() {
            return Some(all_first);
        }
        let mut overlaps = all_first.overlaps;
        let choose_second = |overlap: &Overlap| (overlap.key.clone(), Choice::Second);
        let all_second = self.render(granularity, &overlaps.iter().map(choose_second).collect())?;
        if !self.is_acceptable(&all_second.text) {
            return None;
        }

        // The caller's choices and the overlaps that it gets are in terms of its own sides.
        let sorted_second = if self.is_swapped { Side::First } else { Side::Second };
        let wants_sorted_second =
            |overlap: &&Overlap| chosen_side(choices, &overlap.key) == sorted_second;
        let sorted_choices = overlaps.iter().filter(wants_sorted_second).map(choose_second);
        let text = self.render(granularity, &sorted_choices.collect())?.text;
        if self.is_swapped {
            for overlap in &mut overlaps {
                overlap.sides.reverse();
            }
        }
        Some(MergedText { text, overlaps })
    }

    /// Whether a merged text is valid. If a side was invalid already, it need only be TOML.
    fn is_acceptable(&self, text: &str) -> bool {
        if self.format.is_valid(text) {
            return true;
        }
        is_toml(text) && !self.texts.sides().iter().all(|side| self.format.is_valid(side))
    }

    /// Writes the merged text, chunk by chunk. `choices` are in terms of the sorted sides.
    fn render(&self, granularity: Granularity, choices: &Choices) -> Option<MergedText> {
        let chunks = self.texts.as_ref().map(|text| Chunks::cut(text)).all()?;
        let mut merger = ValueMerger { choices, granularity, overlaps: Vec::new() };

        let orders = chunks.as_ref().map(|chunks| &chunks.keys[..]);
        let keys = order::merge(orders).unwrap_or_else(|| {
            if self.format.has_ordered_tables() {
                merger.overlaps.push(order_overlap(orders));
            }
            order::follow(orders, chosen_side(choices, ORDER_KEY))
        });

        let mut text = String::new();
        for key in keys {
            let texts = chunks.as_ref().map(|chunks| chunks.texts.get(key).copied().unwrap_or(""));
            match texts.agreed() {
                Some(chunk) => text += chunk,
                None => text += &self.merge_chunk(&mut merger, texts)?,
            }
        }
        Some(MergedText { text, overlaps: merger.overlaps })
    }

    /// Merges a chunk that both sides changed. A version that lacks the chunk has an empty text.
    fn merge_chunk(&self, merger: &mut ValueMerger, texts: Versions<&str>) -> Option<String> {
        let values = texts.map(|text| text.parse().ok().map(Value::Table)).all()?;
        let merged = merger.merge_document(values.as_ref().map(Some));

        // Give each version the merged values. Then only their comments and layout can differ.
        let rewritten = texts.zip(values.as_ref()).map(|(text, old)| {
            let mut document: DocumentMut = text.parse().ok()?;
            self.format.rewrite(&mut document, old.as_table()?, &merged);
            Some(document.to_string())
        });
        let rewritten = rewritten.all()?;

        // Keep the layout of the side that has changed it.
        let first_keeps_layout = rewritten.first == rewritten.base;
        let uses_second =
            texts.first.is_empty() || (first_keeps_layout && !texts.second.is_empty());
        let text = if uses_second { &rewritten.second } else { &rewritten.first };
        Some(with_new_comments(text, texts))
    }
}

/// Adds above a merged chunk each comment that a side has written and the chunk lacks.
fn with_new_comments(merged: &str, texts: Versions<&str>) -> String {
    let body = merged.trim_start_matches('\n');
    let blank_lines = &merged[..merged.len() - body.len()];

    let mut known = comments(texts.base);
    known.extend(comments(merged));
    let mut text = blank_lines.to_owned();
    for comment in texts.sides().into_iter().flat_map(|side| comments(side)) {
        if !known.contains(&comment) {
            text += &comment;
            text.push('\n');
            known.push(comment);
        }
    }
    text + body
}

/// The overlap that shows each side's order of tables.
fn order_overlap(orders: Versions<&[ChunkKey]>) -> Overlap {
    let sides = orders.sides().map(|keys| {
        let names = keys.iter().map(|key| key.name.as_str()).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().join(", ")
    });
    Overlap { key: ORDER_KEY.into(), what: ORDER_KEY.into(), area: None, sides, can_sum: false }
}
