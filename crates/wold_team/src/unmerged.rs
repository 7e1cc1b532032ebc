//! A file that git has left unmerged: its three versions, and what the user has done to it since.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use wold_core::{ContentId, Result};
use wold_merge::MarkedText;
use wold_source::SourceWorld;
use wold_source::versions::{self, Choice, Choices, Merged, Overlap, Version};

use crate::Repository;
use crate::markers::merge_with_markers;

/// For each file that Wold has rewritten, by its [`Unmerged::name`], the choices that it holds.
const CHOICES_LEDGER: &str = "choices.json";
/// The names of those of them that Wold left with conflict markers.
const MARKED_LEDGER: &str = "marked.json";

pub(crate) struct Unmerged {
    pub(crate) path: String,
    /// The base, and git's ours and theirs.
    stages: [Option<Vec<u8>>; 3],
    /// Tells this merge of the file from any other.
    name: String,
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
    pub(crate) fn versions(&self) -> [Version<'_>; 3] {
        self.stages.each_ref().map(Option::as_deref)
    }

    pub(crate) fn choices(&self) -> Choices {
        self.progress.as_ref().map(|progress| progress.choices.clone()).unwrap_or_default()
    }

    /// Its three versions merged, with no markers.
    pub(crate) fn merged(&self, world: &SourceWorld, choices: &Choices) -> Result<Merged> {
        let [base, first, second] = self.versions();
        versions::merge(world, &self.path, base, [first, second], choices)
    }

    fn parse_markers(&self, bytes: &[u8]) -> Option<MarkedText> {
        let [_, first, second] = self.versions();
        MarkedText::parse(bytes, [first, second])
    }

    /// Whether some bytes have conflict markers, readable or not.
    pub(crate) fn has_markers(&self, bytes: Version) -> bool {
        let is_text = self.stages.iter().flatten().all(|stage| wold_merge::is_plain_text(stage));
        let Some(bytes) = bytes.filter(|_| is_text) else { return false };
        self.parse_markers(bytes).is_none_or(|text| text.has_conflicts())
    }

    /// Whether git or Wold, whichever wrote it last, left markers in it.
    pub(crate) fn was_marked(&self) -> bool {
        match &self.progress {
            Some(progress) => progress.has_markers,
            None => self.has_markers(self.written_by_git.as_deref()),
        }
    }

    pub(crate) fn edits(&self, world: &SourceWorld) -> Result<Edits> {
        let Some(on_disk) = &self.on_disk else { return Ok(Edits::None) };
        if self.on_disk == self.written_by_git {
            return Ok(Edits::None);
        }
        let choices = self.choices();
        if self.has_markers(Some(on_disk)) {
            if self.on_disk == merge_with_markers(world, &self.path, self.versions(), &choices)?.0 {
                return Ok(Edits::None);
            }
            return Ok(self.parse_markers(on_disk).map_or(Edits::Unreadable, Edits::AmongMarkers));
        }

        let merged = self.merged(world, &choices)?;
        let is_one_side = self.stages[1..].contains(&self.on_disk);
        if self.was_marked() {
            // One side's whole file, as a text editor with a stale buffer writes, settles nothing
            // if it lacks the other side's clean changes.
            let keys = merged.overlaps.iter().map(|overlap| (overlap.key.clone(), Choice::Second));
            let all_theirs = self.merged(world, &keys.collect())?;
            let is_complete = self.on_disk == merged.bytes || self.on_disk == all_theirs.bytes;
            return Ok(if is_one_side && !is_complete { Edits::None } else { Edits::Settled });
        }
        if is_one_side || self.on_disk == merged.bytes {
            return Ok(Edits::None);
        }
        let is_as_git_left_it = self.progress.is_none() && self.written_by_git.is_some();
        Ok(Edits::OnTopOf(if is_as_git_left_it {
            self.written_by_git.clone()
        } else {
            merged.bytes
        }))
    }

    /// The overlaps that still need a choice.
    pub(crate) fn open_overlaps(&self, world: &SourceWorld, edits: &Edits) -> Result<Vec<Overlap>> {
        match edits {
            Edits::Settled => Ok(Vec::new()),
            Edits::AmongMarkers(text) => {
                Ok(self.merge_marked_text(world, text, &Choices::new())?.1)
            }
            Edits::None | Edits::OnTopOf(_) | Edits::Unreadable => {
                let choices = self.choices();
                let mut overlaps = self.merged(world, &choices)?.overlaps;
                overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
                Ok(overlaps)
            }
        }
    }

    /// Makes some choices in a text that was edited by hand. Gives it, with markers around the
    /// overlaps that are left, and those overlaps.
    pub(crate) fn merge_marked_text(
        &self,
        world: &SourceWorld,
        text: &MarkedText,
        choices: &Choices,
    ) -> Result<(Option<Vec<u8>>, Vec<Overlap>)> {
        if versions::is_text(&self.path) {
            // Edits outside the markers are on both sides, so only what is inside can conflict.
            let sides = [text.side(0), text.side(1)];
            let versions = [self.stages[0].as_deref(), Some(&sides[0][..]), Some(&sides[1][..])];
            return merge_with_markers(world, &self.path, versions, choices);
        }
        let mut overlaps = text.merged(choices).overlaps;
        overlaps.retain(|overlap| !choices.contains_key(&overlap.key));
        Ok((Some(text.marked(choices)), overlaps))
    }

    /// Some bytes, with the line ends that the file has on disk.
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

fn without_crlf(bytes: &[u8]) -> Vec<u8> {
    let is_kept =
        |&(index, &byte): &(usize, &u8)| byte != b'\r' || bytes.get(index + 1) != Some(&b'\n');
    bytes.iter().enumerate().filter(is_kept).map(|(_, &byte)| byte).collect()
}

impl Repository {
    /// A value that is new for each merge, also one that was given up and begun again.
    pub(crate) fn merge_start(&self) -> Option<std::time::SystemTime> {
        let heads = ["MERGE_HEAD", "REBASE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD"];
        heads.iter().find_map(|name| fs::metadata(self.git_folder.join(name)).ok()?.modified().ok())
    }

    /// The world's unmerged files. Links and submodules are left to git.
    pub(crate) fn unmerged_files(&self) -> Result<Vec<Unmerged>> {
        let mut choices: BTreeMap<String, Choices> = self.recall(CHOICES_LEDGER);
        let marked: BTreeSet<String> = self.recall(MARKED_LEDGER);
        let mut files = Vec::new();
        for (path, entries) in self.git.unmerged()? {
            if entries.iter().flatten().any(|entry| !entry.is_file) {
                continue;
            }
            let mut stages = [None, None, None];
            for (stage, entry) in stages.iter_mut().zip(entries) {
                *stage = entry.map(|entry| self.blob(&entry.id, &path)).transpose()?;
            }
            let name = ContentId::of_value(&(&path, &stages, self.merge_start())).to_string();
            let has_markers = marked.contains(&name);
            let progress = choices.remove(&name).map(|choices| Progress { choices, has_markers });

            let mut on_disk = self.on_disk(&path)?;
            let is_converted_to_crlf = on_disk.as_deref().is_some_and(|bytes| {
                let has_only_lf =
                    |stage: &Vec<u8>| wold_merge::is_plain_text(stage) && !has_crlf(stage);
                has_crlf(bytes) && stages.iter().flatten().all(has_only_lf)
            });
            if is_converted_to_crlf {
                on_disk = on_disk.as_deref().map(without_crlf);
            }
            let written_by_git = self.written_by_git(&path);
            files.push(Unmerged {
                path,
                stages,
                name,
                written_by_git,
                progress,
                on_disk,
                is_converted_to_crlf,
            });
        }
        Ok(files)
    }

    /// What git checked out when it stopped. It keeps that tree, markers and all, as `AUTO_MERGE`.
    fn written_by_git(&self, path: &str) -> Option<Vec<u8>> {
        let stored = self.git.run(&["cat-file", "blob", &format!("AUTO_MERGE:./{path}")]).ok()?;
        // An LFS pointer with markers in it stands for no file, and is checked out as it is.
        Some(self.root.smudged(&format!("{}{path}", self.prefix), stored.clone()).unwrap_or(stored))
    }

    /// Notes how Wold has left a file.
    pub(crate) fn remember_progress(&self, file: &Unmerged, progress: Progress) -> Result<()> {
        self.remember(MARKED_LEDGER, |marked: &mut BTreeSet<String>| {
            marked.remove(&file.name);
            marked.extend(progress.has_markers.then(|| file.name.clone()));
        })?;
        self.remember(CHOICES_LEDGER, |ledger: &mut BTreeMap<String, Choices>| {
            ledger.insert(file.name.clone(), progress.choices);
        })
    }

    /// Forgets the notes on all files, once none is unmerged.
    pub(crate) fn forget_progress(&self) {
        self.forget(CHOICES_LEDGER);
        self.forget(MARKED_LEDGER);
    }
}
