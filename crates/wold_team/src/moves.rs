//! Has a sync's merge follow things from one layer file to another, which git cannot.

use std::collections::BTreeSet;
use std::time::SystemTime;

use wold_core::Result;
use wold_merge::{LayerVersions, Side, Versions, align_moves};

use crate::git::printable;
use crate::repository::is_layer;
use crate::state_file::StateFile;
use crate::{Notify, Repository};

/// The start of the last merge whose moves were followed. Doing that again would undo choices.
const FOLLOWED_MERGE: StateFile<Option<SystemTime>> = StateFile::new("moves.json");

/// A file that git takes to have been renamed.
struct Rename {
    old: String,
    new: String,
}

impl Repository {
    /// Marks as unmerged the layer files between which a thing has moved while the other side
    /// changed it too. Their versions in the index then have that thing in the same file.
    pub(crate) fn follow_moves(&self, notify: Notify) -> Result<()> {
        let start = self.merge_start();
        if FOLLOWED_MERGE.read(self) == start {
            return Ok(());
        }
        // What cannot be followed is merged file by file, and the check finds an id made twice.
        if let [base] = &self.git.merge_bases("HEAD", "MERGE_HEAD")[..]
            && let Some(aligned) = align_moves(&self.changed_layers(base)?)
        {
            self.stage_versions(&aligned.files)?;
            for note in aligned.notes {
                notify(printable(&note));
            }
        }
        FOLLOWED_MERGE.write(self, &start)
    }

    /// The layer files that either side has changed since `base`, if both sides have changed some.
    fn changed_layers(&self, base: &str) -> Result<LayerVersions> {
        let commits = Versions { base, first: "HEAD", second: "MERGE_HEAD" };
        let mut paths = BTreeSet::new();
        for side in commits.sides() {
            let mut changed = self.differing_paths(&[base, side])?;
            changed.retain(|path| is_layer(path));
            if changed.is_empty() {
                return Ok(LayerVersions::new());
            }
            paths.extend(changed);
        }
        let mut files = LayerVersions::new();
        for path in paths {
            let versions = commits.map(|commit| self.read_committed(commit, &path)).transpose()?;
            files.insert(path, versions);
        }

        // Git has merged a file that one side renamed under its new name.
        for side in [Side::First, Side::Second] {
            for rename in self.renames(base, commits.side(side))? {
                follow_rename(&mut files, side, rename);
            }
        }
        Ok(files)
    }

    /// The world's files that were renamed between two commits.
    fn renames(&self, from: &str, to: &str) -> Result<Vec<Rename>> {
        let diff =
            ["diff", "--name-status", "-z", "--find-renames", "--diff-filter=R", "--relative"];
        let fields = self.git.command(&diff).args([from, to, "--", "."]).list()?;
        let (entries, _) = fields.as_chunks();
        Ok(entries.iter().cloned().map(|[_status, old, new]| Rename { old, new }).collect())
    }

    /// Puts three versions of each file in the index, as a conflict would.
    fn stage_versions(&self, files: &LayerVersions) -> Result<()> {
        let mut entries = String::new();
        for (path, versions) in files {
            let mut versions = versions.as_bytes();
            // A file with no version left keeps an empty base, so that the merge removes it.
            if versions.iter().all(Option::is_none) {
                versions.base = Some(&[]);
            }
            let path = self.path_from_root(path);
            let mut stages = String::new();
            let mut null_id = String::new();
            for (stage, version) in (1..).zip(versions) {
                let Some(bytes) = version else { continue };
                let store = self.root.command(&["hash-object", "-w", "--stdin", "--no-filters"]);
                let id = store.input(bytes).text()?;
                stages += &format!("100644 {id} {stage}\t{path}\0");
                null_id = "0".repeat(id.len());
            }
            // Mode 0 first takes out whatever the index has for the path.
            entries += &format!("0 {null_id}\t{path}\0{stages}");
        }
        if entries.is_empty() {
            return Ok(());
        }
        self.root.command(&["update-index", "-z", "--index-info"]).input(entries).run()
    }
}

/// Puts all three versions of a file that `side` has renamed under its new name, if the other side
/// still has the old name and has no file of the new.
fn follow_rename(files: &mut LayerVersions, side: Side, Rename { old, new }: Rename) {
    let (Some(at_old), Some(at_new)) = (files.get(&old), files.get(&new)) else { return };
    if at_old.side(side.other()).is_none() || at_new.side(side.other()).is_some() {
        return;
    }
    let mut versions = at_old.clone();
    match side {
        Side::First => versions.first.clone_from(&at_new.first),
        Side::Second => versions.second.clone_from(&at_new.second),
    }
    files.remove(&old);
    files.insert(new, versions);
}
