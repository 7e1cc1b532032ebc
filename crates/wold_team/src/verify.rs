//! Checks a world as a fresh clone would get it, so that a sync never pushes new errors.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use wold_core::{Error, IoContext, Result};

use crate::Repository;
use crate::diff::counted;
use crate::git::{Git, IndexEntry};
use crate::remote::Tips;

/// How many errors a refusal shows.
const SHOWN_ERRORS: usize = 10;
/// The number of digits in an id that Wold makes up.
const ID_LENGTH: usize = 16;

impl Repository {
    /// Fails if the world in `commit` has an error that the remote's does not have.
    pub(crate) fn refuse_new_errors(&self, commit: &str, tips: &Tips) -> Result<()> {
        // A branch that is new to the remote is compared with the one that it comes from.
        let on_remote = [&tips.destination, &tips.upstream, &tips.shared];
        let baseline = on_remote.into_iter().find_map(|tip| tip.commit.as_deref());
        if let Some(baseline) = baseline
            && self.differing_paths(&[baseline, commit])?.is_empty()
        {
            return Ok(());
        }
        let mut errors = self.errors_in(commit)?;
        if !errors.is_empty()
            && let Some(baseline) = baseline
        {
            errors = without_known(errors, &self.errors_in(baseline)?);
        }
        if errors.is_empty() {
            return Ok(());
        }

        self.blame_ignored_files(&mut errors)?;
        let count = counted(errors.len(), "error");
        let list: String =
            errors.iter().take(SHOWN_ERRORS).map(|error| format!("\n{error}")).collect();
        Err(Error::new(
            self.folder(),
            format!("the merged world has {count} that the remote's does not:{list}"),
            "correct that, and sync again; `wold check` shows the errors in your own copy",
        ))
    }

    /// What `wold check` finds in a commit's world. The errors name the files in the user's own copy.
    fn errors_in(&self, commit: &str) -> Result<Vec<Error>> {
        // Only one sync runs at a time, so this also clears what one that died has left.
        let scratch = self.git_folder.join("wold-check");
        remove_folder(&scratch)?;
        let tree = scratch.join("tree");
        let world = tree.join(&self.prefix);
        fs::create_dir_all(&world).in_file(&world)?;
        let exported = export(&self.root, commit, &self.prefix, &tree, &scratch.join("index"));
        let has_world = world.join(wold_source::MANIFEST_FILE).exists();
        let mut errors = if exported.is_ok() && has_world {
            wold_bake::check(&world, &wold_bake::BakeSteps::default())
        } else {
            Vec::new()
        };
        remove_folder(&scratch)?;
        exported?;

        let exported_path = world.components().collect::<PathBuf>().display().to_string();
        for error in &mut errors {
            if let Ok(within) = error.file.strip_prefix(&world) {
                error.file = self.folder().join(within);
            }
            error.cause = error.cause.replace(&exported_path, &self.folder().display().to_string());
        }
        Ok(errors)
    }

    /// Changes the help of each error about a file that git ignores. Such a file is there for its
    /// owner, and missing for everybody else.
    fn blame_ignored_files(&self, errors: &mut [Error]) -> Result<()> {
        let ignored = self.git.list(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--",
            ":(exclude)baked",
            ":(exclude).wold",
        ])?;
        for error in errors {
            let is_named = |path: &&String| {
                let name = path.rsplit('/').next().unwrap_or(path);
                error.file.ends_with(path)
                    || error.cause.split(['`', '/', ' ', ':']).any(|word| word == name)
            };
            if let Some(path) = ignored.iter().find(is_named) {
                error.help = format!(
                    "git ignores {path}, so nobody else would get it: change that rule, or run `git add --force` on it"
                );
            }
        }
        Ok(())
    }
}

/// Checks out the folder `prefix` of a commit beneath `target`, through a scratch `index`.
fn export(root: &Git, commit: &str, prefix: &str, target: &Path, index: &Path) -> Result<()> {
    let command = |arguments: &[&'static str]| {
        root.command(arguments).env("GIT_INDEX_FILE", index).env("GIT_LFS_SKIP_SMUDGE", "0")
    };
    command(&["read-tree"]).args([commit]).run()?;
    let lines = command(&["ls-files", "-z", "--stage"]).list()?;
    let mut entries: Vec<IndexEntry> =
        lines.iter().filter_map(|line| IndexEntry::parse(line)).collect();
    // A link may lead to any other part of the repository.
    let has_link = entries.iter().any(|entry| entry.is_link() && entry.path.starts_with(prefix));
    if !has_link {
        entries.retain(|entry| entry.path.starts_with(prefix));
    }

    let paths: String = entries.iter().map(|entry| format!("{}\0", entry.path)).collect();
    let destination = format!("--prefix={}/", target.display());
    command(&["checkout-index", "-z", "--stdin"]).args([destination]).input(paths).run()?;
    for entry in entries.iter().filter(|entry| entry.is_submodule()) {
        let submodule = root.folder.join(&entry.path);
        if submodule.join(".git").exists() {
            export(&Git::new(submodule), &entry.id, "", &target.join(&entry.path), index)?;
        }
    }
    Ok(())
}

/// Removes a folder and all that is in it, if it is there.
fn remove_folder(folder: &Path) -> Result<()> {
    match fs::remove_dir_all(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        outcome => outcome.in_file(folder),
    }
}

/// The errors that are left when each of the `known` ones cancels one that is like it.
fn without_known(mut errors: Vec<Error>, known: &[Error]) -> Vec<Error> {
    let mut counts: BTreeMap<_, usize> = BTreeMap::new();
    for error in known {
        *counts.entry(signature(error)).or_default() += 1;
    }
    errors.retain(|error| match counts.get_mut(&signature(error)) {
        Some(count) if *count > 0 => {
            *count -= 1;
            false
        }
        _ => true,
    });
    errors
}

/// An error without what differs from one check to the next: its line, and ids that it suggests.
fn signature(error: &Error) -> (PathBuf, String) {
    let is_id =
        |word: &str| word.len() == ID_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    (error.file.clone(), error.cause.split('"').filter(|word| !is_id(word)).collect())
}
