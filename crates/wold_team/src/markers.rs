//! Writes git's usual markers around the conflicts in a text.

use similar::{DiffTag, TextDiff};
use wold_core::Result;
use wold_merge::{Choice, Choices, Merged, Overlap, Version, Versions, is_plain_text};
use wold_source::{SourceWorld, versions};

/// How a text file shows the conflicts that are left in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Markers {
    /// With git's usual markers, so that they can be settled in a text editor.
    Write,
    /// Not at all. The file holds one side, and stays readable for Wold's editor.
    Omit,
}

/// Merges the file at `path` with no markers. The first side stays where there is no choice.
pub(crate) fn merge_without_markers(
    world: &SourceWorld,
    path: &str,
    Versions { base, first, second }: Versions<Version>,
    choices: &Choices,
) -> Result<Merged> {
    versions::merge(world, path, base, [first, second], choices)
}

/// Merges the file at `path`. The result lists only the overlaps that have no choice yet, and a
/// text has markers around each of those.
pub(crate) fn merge_with_markers(
    world: &SourceWorld,
    path: &str,
    versions: Versions<Version>,
    choices: &Choices,
) -> Result<Merged> {
    let mut merged = merge_without_markers(world, path, versions, choices)?;
    merged.overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
    let are_sides_text = versions.sides().iter().all(|side| side.is_some_and(is_plain_text));
    let can_mark = versions::is_toml(path) || are_sides_text;
    if merged.overlaps.is_empty() || !can_mark {
        return Ok(merged);
    }

    // The conflicts are where the file with all of ours differs from the file with all of theirs.
    let mut all_theirs = choices.clone();
    all_theirs.extend(choose_second(&merged.overlaps));
    let theirs = merge_without_markers(world, path, versions, &all_theirs)?;
    if let Some(ours) = text_of(&merged)
        && let Some(theirs) = text_of(&theirs)
    {
        merged.bytes = Some(mark_differences(ours, theirs).into_bytes());
    }
    Ok(merged)
}

/// The choices that keep the second side in each of some overlaps.
pub(crate) fn choose_second(overlaps: &[Overlap]) -> Choices {
    overlaps.iter().map(|overlap| (overlap.key.clone(), Choice::Second)).collect()
}

/// The text of a merged file, which is empty if there is no file. Gives `None` if it is not UTF-8.
fn text_of(merged: &Merged) -> Option<&str> {
    str::from_utf8(merged.bytes.as_deref().unwrap_or_default()).ok()
}

/// The lines that two texts share, with a block of markers wherever they differ.
fn mark_differences(ours: &str, theirs: &str) -> String {
    let line_end = if ours.contains("\r\n") { "\r\n" } else { "\n" };
    let ended = |lines: &[&str]| {
        let text = lines.concat();
        if text.is_empty() || text.ends_with('\n') { text } else { text + line_end }
    };
    let diff = TextDiff::from_lines(ours, theirs);
    let mut marked = String::new();
    for operation in diff.ops() {
        let our_lines = &diff.old_slices()[operation.old_range()];
        let their_lines = &diff.new_slices()[operation.new_range()];
        if operation.tag() == DiffTag::Equal {
            marked += &our_lines.concat();
        } else {
            marked += &format!("<<<<<<< ours{line_end}{}", ended(our_lines));
            marked += &format!("======={line_end}{}", ended(their_lines));
            marked += &format!(">>>>>>> theirs{line_end}");
        }
    }
    marked
}
