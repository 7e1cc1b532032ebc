//! Writes git's usual markers around the conflicts in a text.

use similar::{DiffTag, TextDiff};
use wold_core::Result;
use wold_source::SourceWorld;
use wold_source::versions::{self, Choice, Choices, Overlap, Version};

/// How a text file shows the conflicts that are left in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markers {
    /// With git's usual markers, so that they can be settled in a text editor.
    Write,
    /// Not at all. It holds one side, and stays readable for Wold's editor.
    Omit,
}

/// Merges a base and its two sides. Gives the file, and the overlaps that have no choice yet.
///
/// A text file has markers around each of those.
pub(crate) fn merge_with_markers(
    world: &SourceWorld,
    path: &str,
    [base, first, second]: [Version; 3],
    choices: &Choices,
) -> Result<(Option<Vec<u8>>, Vec<Overlap>)> {
    let mut merged = versions::merge(world, path, base, [first, second], choices)?;
    merged.overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
    let is_text = |side: Version| side.is_some_and(wold_merge::is_plain_text);
    let can_mark = versions::is_text(path) || is_text(first) && is_text(second);
    if merged.overlaps.is_empty() || !can_mark {
        return Ok((merged.bytes, merged.overlaps));
    }

    // The conflicts are where the file with all of ours differs from the file with all of theirs.
    let mut all_theirs = choices.clone();
    all_theirs.extend(merged.overlaps.iter().map(|overlap| (overlap.key.clone(), Choice::Second)));
    let theirs = versions::merge(world, path, base, [first, second], &all_theirs)?.bytes;
    let texts =
        [&merged.bytes, &theirs].map(|bytes| str::from_utf8(bytes.as_deref().unwrap_or_default()));
    let bytes = match texts {
        [Ok(ours), Ok(theirs)] => Some(mark_differences(ours, theirs).into_bytes()),
        _ => merged.bytes,
    };
    Ok((bytes, merged.overlaps))
}

fn mark_differences(ours: &str, theirs: &str) -> String {
    let end = if ours.contains("\r\n") { "\r\n" } else { "\n" };
    let ended = |lines: &[&str]| {
        let text = lines.concat();
        if text.is_empty() || text.ends_with('\n') { text } else { text + end }
    };
    let diff = TextDiff::from_lines(ours, theirs);
    let mut marked = String::new();
    for operation in diff.ops() {
        let our_lines = &diff.old_slices()[operation.old_range()];
        let their_lines = &diff.new_slices()[operation.new_range()];
        if operation.tag() == DiffTag::Equal {
            marked += &our_lines.concat();
        } else {
            marked += &format!("<<<<<<< ours{end}{}", ended(our_lines));
            marked += &format!("======={end}{}>>>>>>> theirs{end}", ended(their_lines));
        }
    }
    marked
}
