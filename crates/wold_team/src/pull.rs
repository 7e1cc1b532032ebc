//! Merges a remote's branch, and recovers from a merge that was cut short.

use wold_core::{Error, Result};
use wold_merge::{Choices, Versions, is_plain_text};
use wold_source::{MANIFEST_FILE, ReadLock};

use crate::backup::write_or_remove;
use crate::markers::merge_with_markers;
use crate::operation::SYNC_MERGE_MESSAGE;
use crate::remote::Tip;
use crate::state_file::StateFile;
use crate::{Conflict, Keep, Markers, Notify, Repository};

/// Is there while git rewrites the world's files for a pull. It holds the commit that was checked
/// out, and the one that is being merged into it.
const PULL_UNDER_WAY: StateFile<Option<[String; 2]>> = StateFile::new("pull.json");

impl Repository {
    /// Merges a tip into the present branch. Gives the places that need a choice.
    pub(crate) fn pull(
        &self,
        tip: &Tip,
        markers: Markers,
        notify: Notify,
    ) -> Result<Vec<Conflict>> {
        let Some(theirs) = &tip.commit else { return Ok(Vec::new()) };
        let ours = self.head()?;
        if self.git.merge_bases(&ours, theirs).contains(theirs) {
            return Ok(Vec::new());
        }
        self.fetch_merge_base(tip)?;

        let no_saves = ReadLock::take(self.folder());
        self.back_up_ignored_files(theirs, notify)?;
        PULL_UNDER_WAY.write(self, &Some([ours, theirs.clone()]))?;
        let message = format!("--message={SYNC_MERGE_MESSAGE} {}", tip.branch);
        // The flags override the user's settings for their own merges.
        let outcome = self.git.run(&[
            "merge",
            "--quiet",
            "--ff",
            "--no-commit",
            "--no-squash",
            "--no-autostash",
            "--no-rerere-autoupdate",
            &message,
            theirs,
        ]);
        if let Err(error) = outcome
            && !self.has_git_file("MERGE_HEAD")
        {
            // If this fails too, the next sync tries again.
            self.undo_interrupted_pull(notify).ok();
            return Err(error);
        }
        PULL_UNDER_WAY.remove(self);
        drop(no_saves);
        self.finish_merge(markers, notify)
    }

    /// Backs up each ignored file that the commit `theirs` replaces, which git does without a word.
    fn back_up_ignored_files(&self, theirs: &str, notify: Notify) -> Result<()> {
        for path in self.differing_paths(&["--diff-filter=A", "HEAD", theirs])? {
            let Some(on_disk) = self.read_on_disk(&path)? else { continue };
            let is_ignored = self.git.run(&["check-ignore", "--quiet", "--", &path]).is_ok();
            if is_ignored && self.read_committed(theirs, &path)? != Some(on_disk) {
                self.back_up(
                    &path,
                    "is ignored by git, and the team's version replaces it",
                    notify,
                )?;
            }
        }
        Ok(())
    }

    /// Puts back the files that a pull left missing or cut off, when it failed or was killed.
    ///
    /// The next commit would otherwise share that damage as if it were the user's work. Files that
    /// hold anything else are the user's edits, and stay.
    pub(crate) fn undo_interrupted_pull(&self, notify: Notify) -> Result<()> {
        let Some([ours, theirs]) = PULL_UNDER_WAY.read(self) else { return Ok(()) };
        if self.has_git_file("MERGE_HEAD") || self.head()? != ours {
            PULL_UNDER_WAY.remove(self);
            return Ok(());
        }

        let mut restored = Vec::new();
        let mut removed = Vec::new();
        for path in self.paths_left_by_pull(&ours, &theirs)? {
            if self.read_committed(&ours, &path)?.is_some() {
                restored.push(path);
            } else {
                removed.push(path);
            }
        }
        // A file that the pull added may be in the index, on the disk, or both.
        self.git.command(&["reset", "--quiet", &ours]).run_on(&removed)?;
        for path in &removed {
            let file = self.folder().join(path);
            if file.exists() {
                write_or_remove(&file, None)?;
            }
        }
        self.git.command(&["checkout", "--quiet", &ours]).run_on(&restored)?;
        if !restored.is_empty() {
            notify(format!("a pull was cut short, so {} files were put back", restored.len()));
        }
        PULL_UNDER_WAY.remove(self);
        Ok(())
    }

    /// The files that differ from the commit `ours` only by what merging `theirs` has done to them.
    fn paths_left_by_pull(&self, ours: &str, theirs: &str) -> Result<Vec<String>> {
        let changed = self.changed_since(Some(ours))?;
        let Some(base) = self.git.merge_bases(ours, theirs).pop() else { return Ok(Vec::new()) };
        let commits = Versions { base: base.as_str(), first: ours, second: theirs };
        let mut paths = Vec::new();
        for path in self.differing_paths(&[&base, theirs])? {
            if changed.contains(&path) && self.is_left_by_pull(&path, commits)? {
                paths.push(path);
            }
        }
        Ok(paths)
    }

    /// Whether a file is missing, or holds the start of what merging these commits writes there.
    fn is_left_by_pull(&self, path: &str, commits: Versions<&str>) -> Result<bool> {
        let Some(on_disk) = self.read_on_disk(path)? else { return Ok(true) };
        let stages = commits.map(|commit| self.read_committed(commit, path)).transpose()?;
        let merged = merge_with_markers(&self.world()?, path, stages.as_bytes(), &Choices::new())?;

        // A checkout may have given a text other line ends.
        let start = without_carriage_returns(on_disk);
        let mut candidates = [merged.bytes, stages.second].into_iter().flatten();
        Ok(candidates.any(|whole| without_carriage_returns(whole).starts_with(&start)))
    }

    /// Commits the merge that a sync started, if there is one. Gives the places that keep it from that.
    pub(crate) fn finish_merge(&self, markers: Markers, notify: Notify) -> Result<Vec<Conflict>> {
        if !self.has_git_file("MERGE_HEAD") {
            return Ok(Vec::new());
        }
        self.follow_moves(notify)?;
        let conflicts = self.resolve(&[], Keep::Mine, markers, notify)?;
        if !conflicts.is_empty() {
            return Ok(conflicts);
        }
        if let Some(path) = self.root.unmerged()?.into_keys().next() {
            return Err(Error::new(
                self.root.folder.join(path),
                "both sides changed this, and it is outside the world or is no plain file",
                "settle it with git, and sync again",
            ));
        }
        self.fill_missing_ground(notify)?;
        self.commit_merge()?;
        Ok(Vec::new())
    }

    /// Fills the corner with no ground that is left if both sides extended the world, in different
    /// directions.
    fn fill_missing_ground(&self, notify: Notify) -> Result<()> {
        let has_imported = |range: &str| -> Result<bool> {
            let changed = self.differing_paths(&[range])?;
            Ok(changed.iter().any(|path| path == MANIFEST_FILE)
                && changed.iter().any(|path| path.starts_with("terrain/base/")))
        };
        if !has_imported("HEAD...MERGE_HEAD")? || !has_imported("MERGE_HEAD...HEAD")? {
            return Ok(());
        }
        let filled = wold_import::fill_missing_ground(self.folder())?;
        if filled > 0 {
            notify(format!(
                "both sides extended the world, so {filled} sectors between were filled in"
            ));
        }
        self.git.run(&["add", "--all", "--", "terrain/base"])
    }
}

/// Takes the carriage returns out of a text. Binary data stays as it is.
fn without_carriage_returns(mut bytes: Vec<u8>) -> Vec<u8> {
    if is_plain_text(&bytes) {
        bytes.retain(|&byte| byte != b'\r');
    }
    bytes
}
