//! Finds the comments in TOML, so that a merge loses none.

use toml_edit::{Document, Item, Value};

/// Each comment in a text, from its `#` to the end of its line.
pub(super) fn comments(text: &str) -> Vec<String> {
    // A `#` inside a string starts no comment.
    let mut bytes = text.as_bytes().to_vec();
    if let Ok(document) = Document::parse(text) {
        blank_out_strings(document.as_item(), &mut bytes);
    }
    let text = String::from_utf8_lossy(&bytes);
    text.lines().filter_map(|line| Some(line[line.find('#')?..].to_owned())).collect()
}

/// Overwrites with spaces each string value in `item`, which was parsed from `text`.
fn blank_out_strings(item: &Item, text: &mut [u8]) {
    if let Item::Value(Value::String(string)) = item {
        if let Some(span) = string.span() {
            text[span].fill(b' ');
        }
    } else if let Some(table) = item.as_table_like() {
        for (_, field) in table.iter() {
            blank_out_strings(field, text);
        }
    } else {
        for element in (0..).map_while(|index| item.get(index)) {
            blank_out_strings(element, text);
        }
    }
}
