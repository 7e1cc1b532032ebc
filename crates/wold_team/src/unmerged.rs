//! A file that git has left unmerged: its three versions, and what the user has done to it since.

use std::collections::{BTreeMap, BTreeSet};

use wold_core::{ContentId, Result};
use wold_merge::{Choices, MarkedText, Merged, Overlap, Side, Version, Versions, is_plain_text};
use wold_source::{SourceWorld, versions};

use crate::Repository;
use crate::git::IndexEntry;
use crate::markers::{choose_second, merge_with_markers, merge_without_markers};
use crate::state_file::StateFile;

/// The choices that each file holds which Wold has rewritten, by its [`Unmerged::merge_id`].
const CHOICES: StateFile<BTreeMap<String, Choices>> = StateFile::new("choices.json");
/// The merge ids of the files that Wold has left with conflict markers.
const MARKED: StateFile<BTreeSet<String>> = StateFile::new("marked.json");

/// A file that git has left unmerged.
pub(crate) struct Unmerged {
    /// The file's path within the world.
    pub(crate) path: String,
    /// The versions in git's index. The first side is git's ours, and the second its theirs.
    stages: Versions<Option<Vec<u8>>>,
    /// Tells this merge of the file from any other.
    merge_id: String,
    /// What git wrote when it stopped.
    written_by_git: Option<Vec<u8>>,
    /// What Wold has made of it since, if anything.
    progress: Option<Progress>,
    /// What it holds now, with the line ends that the stages have.
    pub(crate) on_disk: Option<Vec<u8>>,
    /// Whether git gave it CRLF line ends when it checked it out.
    is_converted_to_crlf: bool,
}

/// How Wold last left a file that has more conflicts.
pub(crate) struct Progress {
    pub(crate) choices: Choices,
    pub(crate) has_markers: bool,
}

/// What the user has done to a file since git or Wold wrote it.
pub(crate) enum Edits {
    /// Nothing that would be lost if it were written again.
    None,
    /// They have edited it, and it still has markers. The text itself now says what is in conflict.
    AmongMarkers(MarkedText),
    /// They have taken all of its markers out, which settles it.
    Settled,
    /// They have edited a file that had no markers, such as a sector. It held this before.
    OnTopOf(Option<Vec<u8>>),
    /// They have left markers that cannot be read.
    Unreadable,
}

impl Unmerged {
    /// The choices that have been made in the file so far.
    pub(crate) fn choices(&self) -> Choices {
        self.progress.as_ref().map(|progress| progress.choices.clone()).unwrap_or_default()
    }

    /// The three versions merged, with no markers.
    pub(crate) fn merged(&self, world: &SourceWorld, choices: &Choices) -> Result<Merged> {
        merge_without_markers(world, &self.path, self.stages.as_bytes(), choices)
    }

    /// The three versions merged, with markers around the overlaps that have no choice.
    pub(crate) fn marked(&self, world: &SourceWorld, choices: &Choices) -> Result<Merged> {
        merge_with_markers(world, &self.path, self.stages.as_bytes(), choices)
    }

    fn parse_markers(&self, bytes: &[u8]) -> Option<MarkedText> {
        MarkedText::parse(bytes, self.stages.sides().map(Option::as_deref))
    }

    /// Whether some content of this file has conflict markers, readable or not.
    pub(crate) fn has_markers(&self, bytes: Version) -> bool {
        let Some(bytes) = bytes else { return false };
        let is_text = self.stages.iter().flatten().all(|stage| is_plain_text(stage));
        is_text && self.parse_markers(bytes).is_none_or(|text| text.has_conflicts())
    }

    /// Whether git or Wold, whichever wrote last, left markers in the file.
    pub(crate) fn was_marked(&self) -> bool {
        match &self.progress {
            Some(progress) => progress.has_markers,
            None => self.has_markers(self.written_by_git.as_deref()),
        }
    }

    /// Works out what the user has done to the file, by comparing it with what git or Wold wrote.
    pub(crate) fn edits(&self, world: &SourceWorld) -> Result<Edits> {
        let Some(on_disk) = &self.on_disk else { return Ok(Edits::None) };
        if self.on_disk == self.written_by_git {
            return Ok(Edits::None);
        }
        let choices = self.choices();
        if self.has_markers(Some(on_disk)) {
            if self.on_disk == self.marked(world, &choices)?.bytes {
                return Ok(Edits::None);
            }
            return Ok(self.parse_markers(on_disk).map_or(Edits::Unreadable, Edits::AmongMarkers));
        }

        let merged = self.merged(world, &choices)?;
        let is_one_side = self.stages.sides().contains(&&self.on_disk);
        if self.was_marked() {
            // One side's whole file, as a text editor with a stale buffer writes, settles nothing
            // if it lacks the other side's clean changes.
            let all_theirs = self.merged(world, &choose_second(&merged.overlaps))?;
            let is_complete = self.on_disk == merged.bytes || self.on_disk == all_theirs.bytes;
            return Ok(if is_one_side && !is_complete { Edits::None } else { Edits::Settled });
        }
        if is_one_side || self.on_disk == merged.bytes {
            return Ok(Edits::None);
        }
        let is_as_git_left_it = self.progress.is_none() && self.written_by_git.is_some();
        let before = if is_as_git_left_it { self.written_by_git.clone() } else { merged.bytes };
        Ok(Edits::OnTopOf(before))
    }

    /// The overlaps that still need a choice.
    pub(crate) fn open_overlaps(&self, world: &SourceWorld, edits: &Edits) -> Result<Vec<Overlap>> {
        match edits {
            Edits::Settled => Ok(Vec::new()),
            Edits::AmongMarkers(text) => {
                Ok(self.merge_marked_text(world, text, &Choices::new())?.overlaps)
            }
            Edits::None | Edits::OnTopOf(_) | Edits::Unreadable => {
                let choices = self.choices();
                let mut overlaps = self.merged(world, &choices)?.overlaps;
                overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
                Ok(overlaps)
            }
        }
    }

    /// Makes some choices in a text that was edited by hand.
    ///
    /// The result lists the overlaps that are left, and has markers around them.
    pub(crate) fn merge_marked_text(
        &self,
        world: &SourceWorld,
        text: &MarkedText,
        choices: &Choices,
    ) -> Result<Merged> {
        if versions::is_toml(&self.path) {
            // Edits outside the markers are on both sides, so only what is inside can conflict.
            let first = text.side(Side::First);
            let second = text.side(Side::Second);
            let base = self.stages.base.as_deref();
            let versions = Versions { base, first: Some(&first[..]), second: Some(&second[..]) };
            return merge_with_markers(world, &self.path, versions, choices);
        }
        let mut overlaps = text.merged(choices).overlaps;
        overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
        Ok(Merged { bytes: Some(text.marked(choices)), overlaps })
    }

    /// Gives some content of this file the line ends that the file has on disk.
    pub(crate) fn with_line_ends(&self, bytes: Vec<u8>) -> Vec<u8> {
        if !self.is_converted_to_crlf {
            return bytes;
        }
        bytes.split(|&byte| byte == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..])
    }
}

fn has_crlf(bytes: &[u8]) -> bool {
    bytes.windows(2).any(|pair| pair == b"\r\n")
}

/// Turns each CRLF into LF.
fn without_crlf(bytes: &[u8]) -> Vec<u8> {
    let is_kept =
        |&(index, &byte): &(usize, &u8)| byte != b'\r' || bytes.get(index + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}

impl Repository {
    /// The world's unmerged files. Links and submodules are left to git.
    pub(crate) fn unmerged_files(&self) -> Result<Vec<Unmerged>> {
        let mut choices = CHOICES.read(self);
        let marked = MARKED.read(self);
        let mut files = Vec::new();
        for (path, entries) in self.git.unmerged()? {
            if !entries.iter().flatten().all(IndexEntry::is_file) {
                continue;
            }
            let read = |entry: IndexEntry| self.read_blob(&entry.id, &path);
            let stages = entries.map(|entry| entry.map(read).transpose()).transpose()?;

            let contents = [&stages.base, &stages.first, &stages.second];
            let merge_id = ContentId::of_value(&(&path, contents, self.merge_start())).to_string();
            let has_markers = marked.contains(&merge_id);
            let progress =
                choices.remove(&merge_id).map(|choices| Progress { choices, has_markers });

            let mut on_disk = self.read_on_disk(&path)?;
            let has_only_lf = |stage: &Vec<u8>| is_plain_text(stage) && !has_crlf(stage);
            let is_converted_to_crlf = on_disk.as_deref().is_some_and(has_crlf)
                && stages.iter().flatten().all(has_only_lf);
            if is_converted_to_crlf {
                on_disk = on_disk.as_deref().map(without_crlf);
            }
            files.push(Unmerged {
                written_by_git: self.written_by_git(&path),
                path,
                stages,
                merge_id,
                progress,
                on_disk,
                is_converted_to_crlf,
            });
        }
        Ok(files)
    }

    /// What git checked out when it stopped. It keeps that tree, markers and all, as `AUTO_MERGE`.
    fn written_by_git(&self, path: &str) -> Option<Vec<u8>> {
        let stored = self.git.blob(&format!("AUTO_MERGE:./{path}")).ok()?;
        // An LFS pointer with markers in it stands for no file, and is checked out as it is.
        let content = self.root.resolve_lfs_pointer(&self.path_from_root(path), stored.clone());
        Some(content.unwrap_or(stored))
    }

    /// Notes how Wold has left a file.
    pub(crate) fn remember_progress(&self, file: &Unmerged, progress: Progress) -> Result<()> {
        MARKED.update(self, |marked| {
            if progress.has_markers {
                marked.insert(file.merge_id.clone());
            } else {
                marked.remove(&file.merge_id);
            }
        })?;
        CHOICES.update(self, |choices| {
            choices.insert(file.merge_id.clone(), progress.choices);
        })
    }

    /// Forgets the notes on all files, once none is unmerged.
    pub(crate) fn forget_progress(&self) {
        CHOICES.remove(self);
        MARKED.remove(self);
    }
}
