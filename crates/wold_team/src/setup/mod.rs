//! Sets a world up for a team: its attributes, its ignore rules, Git LFS, and Wold's drivers.

mod attributes;
mod config;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use wold_core::Result;

pub(crate) use self::attributes::Storage;
use self::config::HOOK;
use crate::Repository;
use crate::git::Git;

/// Sets up the world in `folder`, with the `wold` program at `program`. Returns notes for the user.
///
/// With `adds_lfs`, its sectors and assets move into Git LFS. What is there already stays there.
pub fn set_up(folder: &Path, program: &Path, adds_lfs: bool) -> Result<Vec<String>> {
    let repository = Repository::open(folder)?;
    let git = &repository.git;
    let had_lfs = Storage::of(folder) == Some(Storage::Lfs);
    let uses_lfs = adds_lfs || had_lfs;
    let mut notes = Vec::new();
    match git.run(&["lfs", "version"]) {
        Err(error) if uses_lfs => return Err(error),
        Err(_) => notes.push("Git LFS is not installed, so nothing can be locked".into()),
        Ok(()) if uses_lfs => notes.extend(install_lfs(git)?),
        Ok(()) => {}
    }

    // Write the files that the team shares, and then the settings of this clone.
    let already_in_lfs = BTreeSet::from_iter(git.lfs_files()?);
    attributes::write_attributes(folder, adds_lfs)?;
    attributes::write_ignore_rules(folder)?;
    config::register_drivers(git, program)?;
    if !config::install_hook(git, program)? {
        notes.push(format!(
            "the `{HOOK}` hook is not Wold's to write, so after a plain `git push`, locks stay \
             until `wold sync` or `wold unlock`"
        ));
    }

    // Stage the tracked files that the new attributes put in LFS.
    let mut moving = git.lfs_files()?;
    moving.retain(|path| !already_in_lfs.contains(path) && folder.join(path).exists());
    if !moving.is_empty() {
        git.command(&["add", "--renormalize"]).run_on(&moving)?;
        let count = moving.len();
        notes.push(format!("{count} files are staged to move into LFS with the next commit"));
    }

    // A clone that was made without LFS has only pointers.
    let can_fetch = git.commit_id("HEAD").is_some() && repository.team_remote().is_ok();
    if had_lfs
        && can_fetch
        && let Err(error) = git.run(&["lfs", "pull"])
    {
        notes.push(format!("the files in LFS could not be fetched: {}", error.cause));
    }
    Ok(notes)
}

/// Registers Git LFS with a clone. Gives a note if a hook of the user's keeps it from uploading.
fn install_lfs(git: &Git) -> Result<Option<String>> {
    git.run(&["lfs", "install", "--local", "--skip-repo"])?;
    // This fails, and overwrites nothing, where another program has one of the hooks.
    if git.run(&["lfs", "update"]).is_ok() {
        return Ok(None);
    }
    let hook = git.hook_file("pre-push")?;
    let script = fs::read(&hook).unwrap_or_default();
    if String::from_utf8_lossy(&script).contains("lfs pre-push") {
        return Ok(None);
    }
    Ok(Some(format!(
        "{} does not upload LFS files. `wold sync` does that itself; for a plain `git push`, add \
         the line `git lfs pre-push \"$@\"` to it",
        hook.display()
    )))
}
