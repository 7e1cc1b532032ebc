//! Merges any text line by line, with the diff3 algorithm that git uses.

use diffy::{ConflictStyle, MergeOptions};

use crate::markers::{GIT_MARKER_LENGTH, MARKER_SIGNS};
use crate::{Choices, MarkedText, Merged, Version, Versions};

/// Whether some bytes are text in UTF-8 or an 8-bit encoding, so that they have lines to merge.
pub fn is_plain_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte >= b' ' || b"\t\n\r\x0c\x1b".contains(&byte))
}

/// Merges three versions of a text. Gives `None` if one is binary, or a side has removed the file.
pub fn merge_lines(versions: Versions<Version>, choices: &Choices) -> Option<Merged> {
    let texts = Versions {
        base: versions.base.unwrap_or_default(),
        first: versions.first?,
        second: versions.second?,
    };
    if !texts.iter().all(|text| is_plain_text(text)) {
        return None;
    }

    // A marker must start a line, so each text gets a last line end. Whether the result keeps it
    // is merged on its own.
    let stays_unended = texts.map(lacks_last_line_end).agreed() == Some(&true);
    let ended = texts
        .map(|text| if lacks_last_line_end(text) { [text, b"\n"].concat() } else { text.to_vec() });

    // The markers are longer than anything like them in the texts, so none is mistaken for one.
    let lines = texts.iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
    let marker_length = lines.map(leading_marker_signs).max().unwrap_or(0) + GIT_MARKER_LENGTH;
    let marked = MergeOptions::new()
        .set_conflict_style(ConflictStyle::Merge)
        .set_conflict_marker_length(marker_length)
        .merge_bytes(&ended.base, &ended.first, &ended.second)
        .unwrap_or_else(|with_conflicts| with_conflicts);

    let mut merged = MarkedText::parse_markers(&marked, marker_length, &[])?.merged(choices);
    if stays_unended && let Some(bytes) = &mut merged.bytes {
        bytes.pop_if(|last| *last == b'\n');
    }
    Some(merged)
}

fn lacks_last_line_end(text: &[u8]) -> bool {
    !text.is_empty() && !text.ends_with(b"\n")
}

fn leading_marker_signs(line: &[u8]) -> usize {
    line.iter().take_while(|byte| MARKER_SIGNS.contains(byte)).count()
}
