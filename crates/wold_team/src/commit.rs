//! Commits a world, and nothing else that happens to be staged or to lie beside it.

use std::collections::BTreeSet;
use std::fs;

use wold_core::{Error, IoContext, Result, TextFile};
use wold_source::{MANIFEST_FILE, ReadLock, SourceWorld};

use crate::git::{IndexEntry, printable};
use crate::repository::is_layer;
use crate::{Changes, Notify, Repository};

/// How many lines of a commit's message list what changed.
const LISTED_CHANGES: usize = 200;
/// The hidden files that a world needs in its repository.
const GIT_SETTINGS: [&str; 5] =
    [".gitattributes", ".gitignore", ".gitkeep", ".gitmodules", ".lfsconfig"];

/// The start of a path, up to its first name that Wold never reads: a hidden file or folder, such
/// as `.env`, or what a write that was cut short left behind.
fn stray_prefix(path: &str) -> Option<&str> {
    let mut end = 0;
    for name in path.split('/') {
        end += name.len();
        if name.starts_with('.') && !GIT_SETTINGS.contains(&name) {
            return Some(&path[..end]);
        }
        end += 1;
    }
    // `replace_file` writes `NAME.PROCESS-NUMBER.part` first.
    let (_, numbers) = path.strip_suffix(".part")?.rsplit_once('.')?;
    let (process, number) = numbers.split_once('-')?;
    (process.parse::<u32>().is_ok() && number.parse::<u64>().is_ok()).then_some(path)
}

/// The user's `subject`, or else a summary, above a list of the changes.
fn commit_message(subject: Option<&str>, changes: &Changes) -> String {
    let subject = match subject.map(str::trim) {
        None | Some("") => format!("Change {}", changes.summary()),
        Some(subject) => subject.into(),
    };
    let listing: String = changes.0.iter().map(ToString::to_string).collect();
    let body: String = listing.split_inclusive('\n').take(LISTED_CHANGES).collect();
    format!("{subject}\n\n{body}")
}

impl Repository {
    /// Commits the world's folder. Gives a summary of what was committed, if anything was.
    pub(crate) fn commit(&self, message: Option<&str>, notify: Notify) -> Result<Option<String>> {
        let _no_saves = ReadLock::take(self.folder());
        let head = self.git.commit_id("HEAD");
        let mut changed = self.changed_since(head.as_deref())?;
        let left_out = self.strays_among(&changed);
        if !left_out.is_empty() {
            let names = Vec::from_iter(left_out.iter().map(|path| printable(path))).join(", ");
            notify(format!(
                "these hidden or temporary files are not committed: {names}; commit them once \
                 with git to share them, or have git ignore them"
            ));
        }
        changed.retain(|path| stray_prefix(path).is_none_or(|prefix| !left_out.contains(prefix)));
        if changed.is_empty() {
            return Ok(None);
        }
        self.refuse_unreadable(&changed)?;
        let changes = self.describe_paths(head.as_deref(), changed)?;

        let mut pathspec = vec!["--".to_owned(), ".".to_owned()];
        pathspec.extend(left_out.iter().map(|path| format!(":(exclude,literal){path}")));
        self.git.command(&["add", "--all"]).args(&pathspec).run()?;
        let staged =
            self.git.command(&["diff", "--cached", "--name-only"]).args(&pathspec).text()?;
        if staged.is_empty() {
            return Ok(None);
        }
        let commit = self.git.command(&["commit", "--quiet", "--file=-"]).args(&pathspec);
        commit.input(commit_message(message, &changes)).run()?;
        Ok(Some(changes.summary()))
    }

    /// The hidden and temporary files and folders among some paths that the last commit lacks.
    ///
    /// Whoever wants a hidden file shared commits it once with git. From then on it is synced.
    fn strays_among(&self, paths: &BTreeSet<String>) -> BTreeSet<String> {
        let mut strays: BTreeSet<String> =
            paths.iter().filter_map(|path| stray_prefix(path)).map(String::from).collect();
        strays.retain(|path| self.git.run(&["rev-parse", &format!("HEAD:./{path}")]).is_err());
        strays
    }

    /// Fails if the user has broken the syntax of a file that is merged by its tables.
    ///
    /// Once committed, it could only be merged by lines, with conflicts that need not be.
    fn refuse_unreadable(&self, changed: &BTreeSet<String>) -> Result<()> {
        let not_synced = |mut error: Error| {
            error.cause = format!("nothing was committed or pushed: {}", error.cause);
            error
        };
        if changed.contains(MANIFEST_FILE) {
            SourceWorld::open(self.folder()).map_err(not_synced)?;
        }
        for path in changed.iter().filter(|path| is_layer(path)) {
            let parse = |bytes: Option<Vec<u8>>| {
                let text = TextFile::decode(&self.folder().join(path), &bytes.unwrap_or_default())?;
                text.table(i64::MAX)
            };
            if let Err(error) = parse(self.read_on_disk(path)?)
                && parse(self.read_committed("HEAD", path)?).is_ok()
            {
                return Err(not_synced(error));
            }
        }
        Ok(())
    }

    /// Commits the merge that a sync started. What the user has staged since, outside the world
    /// and its conflicts, stays staged and is not in the commit.
    pub(crate) fn commit_merge(&self) -> Result<()> {
        let commit = ["commit", "--quiet", "--no-edit", "--cleanup=strip"];
        // `AUTO_MERGE` is the tree that the merge gave, and resolve-undo lists its conflicts.
        let mut unrelated = self.root.list(&[
            "diff",
            "--cached",
            "--name-only",
            "-z",
            "--no-renames",
            "AUTO_MERGE",
        ])?;
        let resolved = self.root.list(&["ls-files", "-z", "--resolve-undo"])?;
        let entries = resolved.iter().filter_map(|line| IndexEntry::parse(line));
        let resolved: BTreeSet<String> = entries.map(|entry| entry.path).collect();
        unrelated.retain(|path| {
            let is_of_world =
                path.strip_prefix(&self.prefix).is_some_and(|path| stray_prefix(path).is_none());
            !is_of_world && !resolved.contains(path)
        });
        if unrelated.is_empty() {
            return self.root.run(&commit);
        }

        // Commit a copy of the index, in which those files are as the merge left them.
        let index = self.git_folder.join("wold-index");
        fs::copy(self.git_folder.join("index"), &index).in_file(&index)?;
        let restore = ["restore", "--staged", "--source=AUTO_MERGE"];
        self.root.command(&restore).env("GIT_INDEX_FILE", &index).run_on(&unrelated)?;
        self.root.command(&commit).env("GIT_INDEX_FILE", &index).run()?;
        fs::remove_file(&index).in_file(&index)
    }
}
