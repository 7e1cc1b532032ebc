//! Merges a remote's branch, and recovers from a merge that was cut short.

use wold_core::{Error, Result};
use wold_source::versions::Choices;
use wold_source::{MANIFEST_FILE, ReadLock};

use crate::backup::write_or_remove;
use crate::markers::merge_with_markers;
use crate::operation::SYNC_MERGE_MESSAGE;
use crate::remote::Tip;
use crate::{Conflict, Keep, Markers, Notify, Repository};

/// Is there while git rewrites the world's files for a pull.
const PULL_LEDGER: &str = "pull.json";

/// The commit that was checked out, and the one that is being merged into it.
type PullUnderWay = Option<[String; 2]>;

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
        self.remember(PULL_LEDGER, |pull: &mut PullUnderWay| *pull = Some([ours, theirs.clone()]))?;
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
            && !self.has("MERGE_HEAD")
        {
            // If this fails too, the next sync tries again.
            self.undo_interrupted_pull(notify).ok();
            return Err(error);
        }
        self.forget(PULL_LEDGER);
        drop(no_saves);
        self.finish_merge(markers, notify)
    }

    /// Git overwrites an ignored file without a word when a pull brings one of the same name.
    fn back_up_ignored_files(&self, theirs: &str, notify: Notify) -> Result<()> {
        for path in self.differing(&["--diff-filter=A", "HEAD", theirs])? {
            let Some(on_disk) = self.on_disk(&path)? else { continue };
            let is_ignored = self.git.run(&["check-ignore", "--quiet", "--", &path]).is_ok();
            if is_ignored && self.committed(theirs, &path)? != Some(on_disk) {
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
        let Some([ours, theirs]) = self.recall::<PullUnderWay>(PULL_LEDGER) else { return Ok(()) };
        if self.has("MERGE_HEAD") || self.head()? != ours {
            self.forget(PULL_LEDGER);
            return Ok(());
        }
        let changed = self.changed_since(Some(&ours))?;
        let base = self.git.merge_bases(&ours, &theirs).pop();
        let incoming = match &base {
            Some(base) => self.differing(&[base, &theirs])?,
            None => Vec::new(),
        };
        let mut restored = Vec::new();
        let mut removed = Vec::new();
        for path in incoming.into_iter().filter(|path| changed.contains(path)) {
            let commits = [base.as_deref().unwrap_or(&ours), &ours, &theirs];
            if !self.is_left_by_pull(&path, commits)? {
                continue;
            }
            if self.committed(&ours, &path)?.is_some() {
                restored.push(path);
            } else {
                removed.push(path);
            }
        }
        // A file that the pull added may be in the index, on the disk, or both.
        self.git.run_on(&["reset", "--quiet", &ours], &removed)?;
        for file in removed.iter().map(|path| self.folder().join(path)).filter(|file| file.exists())
        {
            write_or_remove(&file, None)?;
        }
        self.git.run_on(&["checkout", "--quiet", &ours], &restored)?;
        if !restored.is_empty() {
            notify(format!("a pull was cut short, so {} files were put back", restored.len()));
        }
        self.forget(PULL_LEDGER);
        Ok(())
    }

    /// Whether a file is missing, or holds the start of what merging these commits writes there.
    fn is_left_by_pull(&self, path: &str, [base, ours, theirs]: [&str; 3]) -> Result<bool> {
        let Some(on_disk) = self.on_disk(path)? else { return Ok(true) };
        let stages = [
            self.committed(base, path)?,
            self.committed(ours, path)?,
            self.committed(theirs, path)?,
        ];
        let versions = stages.each_ref().map(Option::as_deref);
        let (merged, _) = merge_with_markers(&self.world()?, path, versions, &Choices::new())?;
        // A checkout may have given a text other line ends.
        let comparable = |bytes: &[u8]| {
            let is_text = wold_merge::is_plain_text(bytes);
            Vec::from_iter(bytes.iter().copied().filter(|&byte| byte != b'\r' || !is_text))
        };
        let start = comparable(&on_disk);
        Ok([&merged, &stages[2]]
            .into_iter()
            .flatten()
            .any(|all| comparable(all).starts_with(&start)))
    }

    /// Commits the merge that a sync started, if there is one. Gives the places that keep it from that.
    pub(crate) fn finish_merge(&self, markers: Markers, notify: Notify) -> Result<Vec<Conflict>> {
        if !self.has("MERGE_HEAD") {
            return Ok(Vec::new());
        }
        self.follow_moves(notify)?;
        let conflicts = self.resolve(&[], Keep::Mine, markers, notify)?;
        if !conflicts.is_empty() {
            return Ok(conflicts);
        }
        if let Some(path) = self.root.unmerged()?.into_keys().next() {
            return Err(Error::new(
                self.root.0.join(path),
                "both sides changed this, and it is outside the world or is no plain file",
                "settle it with git, and sync again",
            ));
        }
        self.fill_missing_ground(notify)?;
        self.commit_merge()?;
        Ok(Vec::new())
    }

    /// Two imports that extend a world in different directions leave a corner with no ground.
    fn fill_missing_ground(&self, notify: Notify) -> Result<()> {
        let has_imported = |range: &str| -> Result<bool> {
            let changed = self.differing(&[range])?;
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
        self.git.run(&["add", "--all", "--", "terrain/base"]).map(drop)
    }
}
