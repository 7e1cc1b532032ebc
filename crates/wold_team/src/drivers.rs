//! The merge driver, diff driver and hook that git calls.
//!
//! Git runs them at a repository's root, with paths that count from there.

use std::fs;
use std::path::{Path, PathBuf};

use wold_core::{ContentId, Error, IoContext, Result};
use wold_merge::{Choices, Overlap, Version, Versions};
use wold_source::versions::{self, Change};
use wold_source::{MANIFEST_FILE, SourceWorld};

use crate::conflicts::place_in_words;
use crate::git::{Git, printable};
use crate::markers::merge_with_markers;
use crate::setup::Storage;
use crate::{FileChanges, Lock, Repository};

/// Merges three files that are versions of `path`, and writes the result over the first side.
///
/// Gives an error for each conflict that is left.
pub fn merge(files: Versions<&Path>, path: &str) -> Result<Vec<Error>> {
    let (repository, within) = locate(path)?;
    let git = &repository.root;
    let world = repository.world()?;
    let contents = files.map(|file| read_version(git, file, path)).transpose()?;
    let merged = merge_with_markers(&world, within, contents.as_bytes(), &Choices::new())?;

    // A driver cannot remove a file, so it leaves one that adds nothing.
    let bytes = merged.bytes.or_else(|| versions::blank_sector_file(&world, within));
    let stored = to_stored_form(git, path, bytes.unwrap_or_default())?;
    fs::write(files.first, stored).in_file(files.first)?;

    let folder = repository.prefix.strip_suffix('/').unwrap_or(".");
    let to_error = |overlap: &Overlap| {
        let place = place_in_words(&overlap.what, overlap.area);
        let cause = format!("conflict: both sides changed {place}");
        Error::new(printable(path), cause, format!("run `wold resolve {folder}`"))
    };
    Ok(merged.overlaps.iter().map(to_error).collect())
}

/// Says what changed between two files that are versions of `path`.
pub fn diff(old_file: &Path, new_file: &Path, path: &str) -> Result<FileChanges> {
    let (repository, within) = locate(path)?;
    let old = read_version(&repository.root, old_file, path)?;
    let new = read_version(&repository.root, new_file, path)?;
    let changes = versions::describe(&repository.world()?, within, old.as_deref(), new.as_deref())?;
    Ok(FileChanges { path: path.into(), changes })
}

/// Says what one version of a sector's file holds, for `git log -p`.
///
/// Git gives a copy that keeps only the file's name.
pub fn text(file: &Path) -> Result<String> {
    let git = Git::new(".");
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let bytes = read_version(&git, file, &name)?;
    let mut text = String::new();
    // With several worlds, there is no telling whose metres these are.
    if let [folder] = &team_worlds(&git)?[..]
        && let Ok(world) = SourceWorld::open(folder)
    {
        for change in describe_by_name(&world, &name, bytes.as_deref()).unwrap_or_default() {
            text += &printable(&change.words);
            text.push('\n');
        }
    }
    text += &format!("content {}\n", ContentId::of(&bytes.unwrap_or_default()));
    Ok(text)
}

/// Releases the locks whose work has been pushed, in each of the repository's worlds.
pub fn pushed() -> Result<Vec<Lock>> {
    let mut released = Vec::new();
    for folder in team_worlds(&Git::new("."))? {
        released.extend(Repository::open(&folder)?.release_pushed()?);
    }
    Ok(released)
}

/// The innermost world that a path is in, and the path within it.
fn locate(path: &str) -> Result<(Repository, &str)> {
    let name_starts = path.rmatch_indices('/').map(|(slash, _)| slash + 1).chain([0]);
    for start in name_starts {
        let (folder, within) = path.split_at(start);
        let folder = Path::new(".").join(folder);
        // A layer may be called `world`, which does not make `layers/` a world.
        let is_layers_folder = folder.ends_with("layers") && !within.contains('/');
        if folder.join(MANIFEST_FILE).exists() && !is_layers_folder {
            return Ok((Repository::open(&folder)?, within));
        }
    }
    let cause = "this file is in no world that is checked out";
    Err(Error::new(path, cause, "check out a commit that has its world.toml"))
}

/// Reads a version of `path` that git has put in `file`. An empty file stands for none.
fn read_version(git: &Git, file: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    // Git passes this name on Windows too.
    if file == Path::new("/dev/null") {
        return Ok(None);
    }
    let bytes = git.resolve_lfs_pointer(path, fs::read(file).in_file(file)?)?;
    Ok(if bytes.is_empty() { None } else { Some(bytes) })
}

/// What git must store for a file: a pointer if `path` is in Git LFS, or else the same bytes.
fn to_stored_form(git: &Git, path: &str, bytes: Vec<u8>) -> Result<Vec<u8>> {
    let attribute = git.list(&["check-attr", "-z", "filter", "--", path])?;
    if attribute.last().is_none_or(|filter| filter != "lfs") {
        return Ok(bytes);
    }
    let size = bytes.len();
    // Given a path, LFS cuts its input to 1,024 bytes if the file there is no longer than that.
    let pointer = git.command(&["lfs", "clean"]).input(bytes).output()?;
    if size > 0 && !pointer.ends_with(format!("\nsize {size}\n").as_bytes()) {
        let cause = "Git LFS did not store all of the merged file";
        return Err(Error::new(path, cause, "run `wold resolve`"));
    }
    Ok(pointer)
}

/// Describes a sector's file whose folder is not known, by trying each that its ending allows.
fn describe_by_name(world: &SourceWorld, name: &str, bytes: Version) -> Option<Vec<Change>> {
    versions::sector_patterns().iter().rev().find_map(|pattern| {
        let (folder, ending) = pattern.split_once('*')?;
        if !name.ends_with(ending) {
            return None;
        }
        versions::describe(world, &format!("{folder}{name}"), None, bytes).ok()
    })
}

/// The folders of the repository's worlds that are set up for a team.
fn team_worlds(git: &Git) -> Result<Vec<PathBuf>> {
    let manifests = git.list(&["ls-files", "-z", "--", &format!(":(glob)**/{MANIFEST_FILE}")])?;
    let folders = manifests.iter().map(|manifest| git.folder.join(manifest).with_file_name(""));
    Ok(folders.filter(|folder| Storage::of(folder).is_some()).collect())
}
