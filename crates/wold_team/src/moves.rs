//! Has a sync's merge follow things from one layer file to another, which git cannot.

use std::collections::BTreeSet;
use std::time::{Duration, SystemTime};

use wold_core::Result;
use wold_merge::LayerVersions;
use wold_source::editing::Part;

use crate::git::printable;
use crate::{Notify, Repository};

/// The start of the last merge whose moves were followed. Doing that again would undo choices.
const LEDGER: &str = "moves.json";

fn is_layer(path: &str) -> bool {
    matches!(Part::of(path), Some(Part::Layer(_)))
}

impl Repository {
    /// Marks as unmerged the layer files between which a thing has moved while the other side
    /// changed it too. Their versions in the index then have that thing in the same file.
    pub(crate) fn follow_moves(&self, notify: Notify) -> Result<()> {
        let start = self.merge_start();
        if self.recall::<Option<SystemTime>>(LEDGER) == start {
            return Ok(());
        }
        // What cannot be followed is merged file by file, and the check finds an id made twice.
        if let [base] = &self.git.merge_bases("HEAD", "MERGE_HEAD")[..]
            && let Some(aligned) = wold_merge::align_moves(&self.changed_layers(base)?)
        {
            self.stage_versions(&aligned.files)?;
            for note in aligned.notes {
                notify(printable(&note));
            }
        }
        self.remember(LEDGER, |done: &mut Option<SystemTime>| *done = start)
    }

    /// The layer files that either side has changed, if both sides have changed some.
    fn changed_layers(&self, base: &str) -> Result<LayerVersions> {
        let commits = [base, "HEAD", "MERGE_HEAD"];
        let mut paths = BTreeSet::new();
        for side in &commits[1..] {
            let mut changed = self.differing(&[base, side])?;
            changed.retain(|path| is_layer(path));
            if changed.is_empty() {
                return Ok(LayerVersions::new());
            }
            paths.extend(changed);
        }
        let mut files = LayerVersions::new();
        for path in paths {
            let versions = files.entry(path.clone()).or_default();
            for (version, commit) in versions.iter_mut().zip(commits) {
                *version = self.committed(commit, &path)?;
            }
        }

        // Git has merged a file that one side renamed under its new name.
        for (side, other) in [(1, 2), (2, 1)] {
            for [old, new] in self.renames(base, commits[side])? {
                let is_free = files.get(&new).is_some_and(|versions| versions[other].is_none());
                let is_kept = files.get(&old).is_some_and(|versions| versions[other].is_some());
                if is_free
                    && is_kept
                    && let Some(mut versions) = files.remove(&old)
                {
                    versions[side] = files[&new][side].clone();
                    files.insert(new, versions);
                }
            }
        }
        Ok(files)
    }

    /// The old and new paths of the world's files that were renamed between two commits.
    fn renames(&self, from: &str, to: &str) -> Result<Vec<[String; 2]>> {
        let diff =
            ["diff", "--name-status", "-z", "--find-renames", "--diff-filter=R", "--relative"];
        let fields = self.git.list(&[&diff[..], &[from, to, "--", "."]].concat())?;
        Ok(fields.chunks_exact(3).map(|entry| [entry[1].clone(), entry[2].clone()]).collect())
    }

    /// Puts three versions of each file in the index, as a conflict would.
    fn stage_versions(&self, files: &LayerVersions) -> Result<()> {
        let mut entries = String::new();
        for (path, versions) in files {
            let path = format!("{}{path}", self.prefix);
            let mut stages = Vec::new();
            for (stage, version) in (1..).zip(versions) {
                // A file with no version left keeps an empty base, so that the merge removes it.
                let is_gone = stage == 1 && versions.iter().all(Option::is_none);
                let Some(bytes) = version.as_deref().or(is_gone.then_some(&[])) else { continue };
                let store = ["hash-object", "-w", "--stdin", "--no-filters"];
                let id = self.root.run_with(&store, bytes, Duration::MAX)?;
                stages.push((stage, String::from_utf8_lossy(&id).trim().to_owned()));
            }
            // Mode 0 first takes out whatever the index has for the path.
            entries += &format!("0 {}\t{path}\0", "0".repeat(stages[0].1.len()));
            for (stage, id) in stages {
                entries += &format!("100644 {id} {stage}\t{path}\0");
            }
        }
        if !entries.is_empty() {
            let update = ["update-index", "-z", "--index-info"];
            self.root.run_with(&update, entries.as_bytes(), Duration::MAX)?;
        }
        Ok(())
    }
}
