//! Merges a TOML file thing by thing, and keeps both sides' comments.

use std::collections::BTreeSet;

use toml::{Table, Value};
use toml_edit::{DocumentMut, Item};
use wold_core::TextFile;

use super::fields::Merger;
use super::{Choice, Choices, Merged, Overlap, Version, agreed, chunks, lines, order};

/// The key of the overlap that is left where both sides have reordered a file's tables.
const ORDER: &str = "the order of the tables";

/// Merges by tables, or by lines if a version is not TOML. `None` if no merge makes a valid file.
pub fn merge(
    format: &dyn TomlFormat,
    base: Version,
    sides: [Version; 2],
    choices: &Choices,
) -> Option<Merged> {
    merge_tables(format, base, sides, choices).or_else(|| {
        // Lines can give one table's field to another, so they are no way out for readable TOML.
        let is_toml = |version: Version| {
            TextFile::decode("".as_ref(), version.unwrap_or_default())
                .is_ok_and(|file| file.text.parse::<Table>().is_ok())
        };
        let is_readable = is_toml(base) && sides.into_iter().all(is_toml);
        if is_readable { None } else { lines::merge(base, sides, choices) }
    })
}

/// What a merge must know of one kind of TOML file.
pub trait TomlFormat {
    /// Whether a text passes all checks that need no other file.
    fn is_valid(&self, text: &str) -> bool;

    /// Whether the order of the file's tables has a meaning, so that two orders can conflict.
    fn has_ordered_tables(&self) -> bool;

    /// Makes a document that holds `old` hold `new`, and keeps the text of what is the same.
    fn rewrite(&self, document: &mut DocumentMut, old: &Table, new: &Table);
}

/// `None` if a version cannot be read, or no merge by tables would make a valid file.
fn merge_tables(
    format: &dyn TomlFormat,
    base: Version,
    sides: [Version; 2],
    choices: &Choices,
) -> Option<Merged> {
    let read = |version: Version| {
        TextFile::decode("".as_ref(), version.unwrap_or_default()).ok().map(|read| read.text)
    };
    let [base, first, second] = [read(base)?, read(sides[0])?, read(sides[1])?];
    let has_crlf = agreed(
        &base.contains('\r'),
        [&first.contains('\r'), &second.contains('\r')],
        PartialEq::eq,
    ) == Some(&true);
    let mut texts = [base, first, second].map(|text| {
        let text = text.replace("\r\n", "\n");
        if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
    });
    // Putting the sides in an order of their own makes the result the same in either direction.
    let is_swapped = texts[1] > texts[2];
    if is_swapped {
        texts.swap(1, 2);
    }
    let is_sound = |text: &str| format.is_valid(text);
    let will_do = |text: &str| {
        is_sound(text)
            || text.parse::<Table>().is_ok() && !texts[1..].iter().all(|side| is_sound(side))
    };
    [false, true].into_iter().find_map(|is_coarse| {
        let (draft, mut overlaps) = render(format, &texts, &Choices::new(), is_coarse)?;
        let with = |choose: &dyn Fn(&Overlap) -> bool| {
            let choices = overlaps
                .iter()
                .filter(|overlap| choose(overlap))
                .map(|overlap| (overlap.key.clone(), Choice::Second));
            render(format, &texts, &choices.collect(), is_coarse).map(|(text, _)| text)
        };
        if !will_do(&draft) || !overlaps.is_empty() && !will_do(&with(&|_| true)?) {
            return None;
        }
        let text = if overlaps.is_empty() {
            draft
        } else {
            with(&|overlap| (choices.get(&overlap.key) == Some(&Choice::Second)) != is_swapped)?
        };
        overlaps.iter_mut().filter(|_| is_swapped).for_each(|overlap| overlap.sides.reverse());
        let is_gone =
            sides.contains(&None) && text.parse::<Table>().ok()?.keys().all(|key| key == "format");
        let text = if has_crlf { text.replace('\n', "\r\n") } else { text };
        Some(Merged { bytes: (!is_gone).then(|| text.into_bytes()), overlaps })
    })
}

fn render(
    format: &dyn TomlFormat,
    texts: &[String; 3],
    choices: &Choices,
    is_coarse: bool,
) -> Option<(String, Vec<Overlap>)> {
    let cuts = [chunks::cut(&texts[0])?, chunks::cut(&texts[1])?, chunks::cut(&texts[2])?];
    let (mut merger, mut text) =
        (Merger { choices, is_coarse, overlaps: Vec::new() }, String::new());
    let orders = [&cuts[1].keys[..], &cuts[2].keys[..]];
    let keys = order::merge(&cuts[0].keys, orders).unwrap_or_else(|| {
        if format.has_ordered_tables() {
            merger.overlaps.push(order_overlap(orders));
        }
        order::follow(orders, usize::from(choices.get(ORDER) == Some(&Choice::Second)))
    });
    for key in keys {
        let [base, first, second] =
            cuts.each_ref().map(|cut| cut.texts.get(key).copied().unwrap_or_default());
        match agreed(base, [first, second], PartialEq::eq) {
            Some(piece) => text += piece,
            None => text += &merge_piece(format, &mut merger, [base, first, second])?,
        }
    }
    Some((text, merger.overlaps))
}

fn order_overlap(orders: [&[chunks::Key]; 2]) -> Overlap {
    let in_words = |keys: &[chunks::Key]| {
        let names = keys.iter().map(|(_, name, _)| name.as_str()).filter(|name| !name.is_empty());
        names.collect::<Vec<_>>().join(", ")
    };
    Overlap {
        key: ORDER.into(),
        what: ORDER.into(),
        area: None,
        sides: orders.map(in_words),
        can_sum: false,
    }
}

fn merge_piece(format: &dyn TomlFormat, merger: &mut Merger, texts: [&str; 3]) -> Option<String> {
    let values = texts
        .iter()
        .map(|text| text.parse::<Table>().ok().map(Value::Table))
        .collect::<Option<Vec<_>>>()?;
    let merged = merger.document([0, 1, 2].map(|index| values.get(index)));
    // With the same values in all three, only their comments and layout can differ.
    let conformed = texts.iter().zip(&values).map(|(text, old)| {
        let mut document: DocumentMut = text.parse().ok()?;
        format.rewrite(&mut document, old.as_table()?, &merged);
        Some(document.to_string())
    });
    let conformed = conformed.collect::<Option<Vec<_>>>()?;
    let written = if texts[1].is_empty() || conformed[0] == conformed[1] && !texts[2].is_empty() {
        2
    } else {
        1
    };
    let (old, kept) = (comments(texts[0]), comments(&conformed[written]));
    let mut lost: Vec<String> = texts[1..]
        .iter()
        .flat_map(|text| comments(text))
        .filter(|comment| !old.contains(comment) && !kept.contains(comment))
        .collect();
    let mut seen = BTreeSet::new();
    lost.retain(|comment| seen.insert(comment.clone()));
    let (text, body) = (&conformed[written], conformed[written].trim_start_matches('\n'));
    Some(format!(
        "{}{}{body}",
        &text[..text.len() - body.len()],
        lost.iter().map(|comment| comment.clone() + "\n").collect::<String>()
    ))
}

/// What lies between keys and values, where it is not blank.
fn comments(text: &str) -> Vec<String> {
    fn blank_out(item: &Item, text: &mut [u8]) {
        match item {
            Item::Value(toml_edit::Value::String(string)) => {
                string.span().into_iter().for_each(|span| text[span].fill(b' '))
            }
            _ => match item.as_table_like() {
                Some(table) => table.iter().for_each(|(_, inner)| blank_out(inner, text)),
                None => (0..)
                    .map_while(|index| item.get(index))
                    .for_each(|inner| blank_out(inner, text)),
            },
        }
    }
    let mut bytes = text.as_bytes().to_vec();
    toml_edit::Document::parse(text)
        .iter()
        .for_each(|document| blank_out(document.as_item(), &mut bytes));
    String::from_utf8_lossy(&bytes)
        .lines()
        .filter_map(|line| Some(line[line.find('#')?..].to_owned()))
        .collect()
}
