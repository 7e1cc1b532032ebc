//! Merges any text line by line, and reads the conflict markers that git writes.

use std::collections::BTreeMap;

use diffy::{ConflictStyle, MergeOptions};
use wold_core::ContentId;

use super::{Choice, Choices, Merged, Overlap, Version, agreed};

/// How many times git repeats the sign of a conflict marker.
const GIT_MARKER_LENGTH: usize = 7;
/// How much of each side's text a conflict quotes.
const QUOTED_CHARACTERS: usize = 100;

/// Whether some bytes are text in UTF-8 or an 8-bit encoding, so that they have lines to merge.
pub fn is_plain_text(bytes: &[u8]) -> bool {
    bytes.iter().all(|&byte| byte >= b' ' || b"\t\n\r\x0c\x1b".contains(&byte))
}

/// Merges three versions of a text. Gives `None` if one is binary, or a side has removed the file.
pub fn merge(base: Version, sides: [Version; 2], choices: &Choices) -> Option<Merged> {
    let texts = [base.unwrap_or_default(), sides[0]?, sides[1]?];
    if !texts.iter().all(|text| is_plain_text(text)) {
        return None;
    }

    // A marker must start a line, so each text gets a last line end. Whether the result keeps it
    // is merged on its own.
    let is_unended = texts.map(|text| !text.is_empty() && !text.ends_with(b"\n"));
    let stays_unended = agreed(&is_unended[0], [&is_unended[1], &is_unended[2]], PartialEq::eq);
    let [base, first, second] = std::array::from_fn(|index| {
        let line_end: &[u8] = if is_unended[index] { b"\n" } else { b"" };
        [texts[index], line_end].concat()
    });

    // The markers are longer than anything like them in the texts, so none is mistaken for one.
    let lines = texts.iter().flat_map(|text| text.split(|&byte| byte == b'\n'));
    let signs = lines.map(|line| line.iter().take_while(|byte| b"<|=>".contains(byte)).count());
    let marker_length = signs.max().unwrap_or(0) + GIT_MARKER_LENGTH;
    let marked = MergeOptions::new()
        .set_conflict_style(ConflictStyle::Merge)
        .set_conflict_marker_length(marker_length)
        .merge_bytes(&base, &first, &second)
        .unwrap_or_else(|with_conflicts| with_conflicts);

    let mut merged = MarkedText::parse_markers(&marked, marker_length, &[])?.merged(choices);
    if let Some(bytes) = &mut merged.bytes
        && stays_unended == Some(&true)
    {
        bytes.pop_if(|last| *last == b'\n');
    }
    Some(merged)
}

/// A text with conflict markers, cut into the parts between them.
#[derive(Clone, Debug)]
pub struct MarkedText(Vec<Hunk>);

#[derive(Clone, Debug)]
enum Hunk {
    /// Lines outside all markers.
    Clean(Vec<u8>),
    Conflict {
        /// Follows from the two sides, so it stays the same when other conflicts are settled.
        key: String,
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

    fn parse_markers(text: &[u8], length: usize, originals: &[&[u8]]) -> Option<Self> {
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

    /// Whether it has any block of markers.
    pub fn has_conflicts(&self) -> bool {
        self.0.iter().any(|hunk| matches!(hunk, Hunk::Conflict { .. }))
    }

    /// The text with the first (0) or the second (1) side of every conflict.
    pub fn side(&self, index: usize) -> Vec<u8> {
        let parts = self.0.iter().map(|hunk| match hunk {
            Hunk::Clean(lines) => lines,
            Hunk::Conflict { sides, .. } => &sides[index],
        });
        parts.flatten().copied().collect()
    }

    /// The text with some choices made, and with its markers around the other conflicts.
    pub fn marked(&self, choices: &Choices) -> Vec<u8> {
        let parts = self.0.iter().map(|hunk| match hunk {
            Hunk::Clean(lines) => lines,
            Hunk::Conflict { key, sides, block } => match choices.get(key) {
                None => block,
                Some(Choice::Second) => &sides[1],
                Some(_) => &sides[0],
            },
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
                    bytes.extend(&sides[usize::from(choices.get(key) == Some(&Choice::Second))]);
                    line_number += count_lines(&sides[0]);
                }
            }
        }
        Merged { bytes: Some(bytes), overlaps }
    }
}

/// The sign that a line repeats, if the line is a conflict marker of this length.
fn marker(line: &[u8], length: usize) -> Option<u8> {
    let (signs, label) = line.split_at_checked(length)?;
    let sign = signs[0];
    let is_marker = b"<|=>".contains(&sign)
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
    let mut sides = [Vec::new(), Vec::new()];
    let mut block = opening.to_vec();
    let mut section = Section::First;
    for line in lines {
        block.extend(line);
        match (section, marker(line, length)) {
            (Section::First, Some(b'|')) => section = Section::Base,
            (Section::First | Section::Base, Some(b'=')) => section = Section::Second,
            (Section::Second, Some(b'>')) => return Some((sides, block)),
            // A marker is missing, or a line of the text looks like one and the sides are unclear.
            (_, Some(_)) => return None,
            (Section::First, None) => sides[0].extend(line),
            (Section::Base, None) => {}
            (Section::Second, None) => sides[1].extend(line),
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
    let joined = text.lines().map(str::trim).collect::<Vec<_>>().join(" / ");
    if joined.chars().count() <= QUOTED_CHARACTERS {
        return joined;
    }
    joined.chars().take(QUOTED_CHARACTERS - 1).chain(['…']).collect()
}
