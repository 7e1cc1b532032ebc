//! Reads the conflict markers that git writes into a text.

use std::collections::BTreeMap;

use wold_core::ContentId;

use crate::overlap::{chosen_side, shortened};
use crate::{Choices, Merged, Overlap, Side, Version};

/// How many times git repeats the sign of a conflict marker.
pub(crate) const GIT_MARKER_LENGTH: usize = 7;
/// The signs that open a conflict, start its base, start its second side, and close it.
pub(crate) const MARKER_SIGNS: &[u8] = b"<|=>";

/// A text with conflict markers, cut into the parts between them.
#[derive(Clone, Debug)]
pub struct MarkedText(Vec<Hunk>);

/// A run of lines in a [`MarkedText`].
#[derive(Clone, Debug)]
enum Hunk {
    /// Lines outside all markers.
    Clean(Vec<u8>),
    /// A block of markers, and the lines between them.
    Conflict {
        /// Follows from the two sides, so it stays the same when other conflicts are settled.
        key: String,
        /// The lines of the first side and of the second.
        sides: [Vec<u8>; 2],
        /// The whole block, with its markers.
        block: Vec<u8>,
    },
}

/// Which part of a conflict block a line is in.
#[derive(Clone, Copy)]
enum Section {
    First,
    /// Git shows the base too where `merge.conflictStyle` is `diff3`.
    Base,
    Second,
}

impl MarkedText {
    /// Reads git's conflict markers. Gives `None` if a block lacks some of its markers.
    ///
    /// Markers that the merged `sides` have too, as a note about git may, are ordinary text.
    pub fn parse(text: &[u8], sides: [Version; 2]) -> Option<Self> {
        Self::parse_markers(text, GIT_MARKER_LENGTH, &sides.map(Option::unwrap_or_default))
    }

    /// Reads markers of `length` signs. A line that one of the `originals` has is no marker.
    pub(crate) fn parse_markers(text: &[u8], length: usize, originals: &[&[u8]]) -> Option<Self> {
        let is_original = |part: &[u8]| {
            originals.iter().any(|text| text.windows(part.len()).any(|window| window == part))
        };
        let mut hunks = Vec::new();
        let mut seen: BTreeMap<ContentId, usize> = BTreeMap::new();
        let mut lines = text.split_inclusive(|&byte| byte == b'\n');
        while let Some(line) = lines.next() {
            match marker(line, length) {
                Some(b'<') if !is_original(line) => {
                    let (sides, block) = read_block(line, &mut lines, length)?;
                    let content = ContentId::of_value(&sides);
                    let count = seen.entry(content).or_default();
                    *count += 1;
                    hunks.push(Hunk::Conflict { key: format!("{content} {count}"), sides, block });
                }
                Some(b'>') if !is_original(line) => return None,
                _ => match hunks.last_mut() {
                    Some(Hunk::Clean(clean)) => clean.extend(line),
                    _ => hunks.push(Hunk::Clean(line.to_vec())),
                },
            }
        }
        Some(Self(hunks))
    }

    /// Whether the text has any block of markers.
    pub fn has_conflicts(&self) -> bool {
        self.0.iter().any(|hunk| matches!(hunk, Hunk::Conflict { .. }))
    }

    /// The text with the same side of every conflict, and no markers.
    pub fn side(&self, side: Side) -> Vec<u8> {
        let parts = self.0.iter().map(|hunk| match hunk {
            Hunk::Clean(lines) => lines,
            Hunk::Conflict { sides, .. } => lines_of(sides, side),
        });
        parts.flatten().copied().collect()
    }

    /// The text with some choices made, and with its markers around the other conflicts.
    pub fn marked(&self, choices: &Choices) -> Vec<u8> {
        let parts = self.0.iter().map(|hunk| match hunk {
            Hunk::Clean(lines) => lines,
            Hunk::Conflict { key, sides, block } => {
                if choices.contains_key(key) {
                    lines_of(sides, chosen_side(choices, key))
                } else {
                    block
                }
            }
        });
        parts.flatten().copied().collect()
    }

    /// The text with no markers, and an overlap for each conflict.
    pub fn merged(&self, choices: &Choices) -> Merged {
        let count_lines = |text: &[u8]| text.iter().filter(|&&byte| byte == b'\n').count();
        let mut bytes = Vec::new();
        let mut overlaps = Vec::new();
        // Lines are counted as the first side has them, so that a choice renumbers nothing.
        let mut line_number = 1;
        for hunk in &self.0 {
            match hunk {
                Hunk::Clean(lines) => {
                    bytes.extend(lines);
                    line_number += count_lines(lines);
                }
                Hunk::Conflict { key, sides, .. } => {
                    overlaps.push(Overlap {
                        key: key.clone(),
                        what: format!("the text at line {line_number}"),
                        area: None,
                        sides: sides.each_ref().map(|side| quote(side)),
                        can_sum: false,
                    });
                    bytes.extend(lines_of(sides, chosen_side(choices, key)));
                    line_number += count_lines(lines_of(sides, Side::First));
                }
            }
        }
        Merged { bytes: Some(bytes), overlaps }
    }
}

fn lines_of([first, second]: &[Vec<u8>; 2], side: Side) -> &Vec<u8> {
    match side {
        Side::First => first,
        Side::Second => second,
    }
}

/// The sign that a line repeats, if the line is a conflict marker of this length.
fn marker(line: &[u8], length: usize) -> Option<u8> {
    let (signs, label) = line.split_at_checked(length)?;
    let sign = signs[0];
    let is_marker = MARKER_SIGNS.contains(&sign)
        && signs.iter().all(|&other| other == sign)
        && label.first().is_none_or(u8::is_ascii_whitespace);
    is_marker.then_some(sign)
}

/// Reads on from a block's opening marker. Gives its two sides, and all of its text.
fn read_block<'a>(
    opening: &[u8],
    lines: impl Iterator<Item = &'a [u8]>,
    length: usize,
) -> Option<([Vec<u8>; 2], Vec<u8>)> {
    let mut first = Vec::new();
    let mut second = Vec::new();
    let mut block = opening.to_vec();
    let mut section = Section::First;
    for line in lines {
        block.extend(line);
        match (section, marker(line, length)) {
            (Section::First, Some(b'|')) => section = Section::Base,
            (Section::First | Section::Base, Some(b'=')) => section = Section::Second,
            (Section::Second, Some(b'>')) => return Some(([first, second], block)),
            // A marker is missing, or a line of the text looks like one and the sides are unclear.
            (_, Some(_)) => return None,
            (Section::First, None) => first.extend(line),
            (Section::Base, None) => {}
            (Section::Second, None) => second.extend(line),
        }
    }
    None
}

/// The start of some lines, on one line.
fn quote(lines: &[u8]) -> String {
    if lines.is_empty() {
        return "removed".into();
    }
    let text = String::from_utf8_lossy(lines);
    shortened(text.lines().map(str::trim).collect::<Vec<_>>().join(" / "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<MarkedText> {
        MarkedText::parse(text.as_bytes(), [None, None])
    }

    #[test]
    fn markers_are_read_in_each_of_gits_styles_and_incomplete_ones_are_not() {
        for base in ["", "||||||| base\nold\n"] {
            let text = format!("a\n<<<<<<< ours\nb\n{base}=======\nc\n>>>>>>> theirs\nd\n");
            let text = parse(&text).unwrap();
            assert_eq!(text.side(Side::First), b"a\nb\nd\n");
            assert_eq!(text.side(Side::Second), b"a\nc\nd\n");
        }
        assert!(parse("<<<<<<< ours\nb\n=======\nc\n").is_none());
        assert!(parse("b\n=======\nc\n>>>>>>> theirs\n").is_none());
        assert!(!parse("Title\n=======\n").unwrap().has_conflicts());
    }
}
