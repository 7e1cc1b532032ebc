//! What git calls: at a repository's root, with paths that count from there.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wold_core::{ContentId, Error, IoContext, Result};
use wold_source::versions::{self, Choices};
use wold_source::{MANIFEST_FILE, SourceWorld};

use crate::conflicts::where_in_words;
use crate::git::{Git, printable};
use crate::markers::merge_with_markers;
use crate::{FileChanges, Repository};

/// The world that a path is in, and the path within it.
fn locate(path: &str) -> Result<(Repository, &str)> {
    let starts = path.rmatch_indices('/').map(|(at, _)| at + 1).chain([0]);
    let mut folders = starts.map(|at| (Path::new(".").join(&path[..at]), &path[at..]));
    let found = folders.find(|(folder, within)| {
        folder.join(MANIFEST_FILE).exists() && (!folder.ends_with("layers") || within.contains('/'))
    });
    let (folder, within) = found.ok_or_else(|| {
        Error::new(
            path,
            "this file is in no world that is checked out",
            "check out a commit that has its world.toml",
        )
    })?;
    Ok((Repository::open(&folder)?, within))
}

/// An empty file stands for none.
fn read(git: &Git, file: &Path, path: &str) -> Result<Option<Vec<u8>>> {
    let bytes =
        if file == Path::new("/dev/null") { Vec::new() } else { fs::read(file).in_file(file)? };
    Ok(Some(git.smudged(path, bytes)?).filter(|bytes| !bytes.is_empty()))
}

/// Merges the files of a base, ours and theirs into ours. Gives a fault for each overlap.
pub fn merge(files: [&Path; 3], path: &str) -> Result<Vec<Error>> {
    let (repository, within) = locate(path)?;
    let (git, world) = (&repository.root, repository.world()?);
    let [base, first, second] =
        [read(git, files[0], path)?, read(git, files[1], path)?, read(git, files[2], path)?];
    let (bytes, overlaps) = merge_with_markers(
        &world,
        within,
        [base.as_deref(), first.as_deref(), second.as_deref()],
        &Choices::new(),
    )?;
    // A driver cannot remove a file.
    let mut bytes = bytes.or_else(|| versions::blank(&world, within)).unwrap_or_default();
    if git
        .list(&["check-attr", "-z", "filter", "--", path])?
        .last()
        .is_some_and(|filter| filter == "lfs")
    {
        // Given a path, it cuts its input to 1,024 bytes if the file there is no longer than that.
        let (pointer, size) = (
            git.run_with(&["lfs", "clean"], &bytes, Duration::MAX)?,
            format!("\nsize {}\n", bytes.len()),
        );
        if !bytes.is_empty() && !pointer.ends_with(size.as_bytes()) {
            return Err(Error::new(
                path,
                "Git LFS did not store all of the merged file",
                "run `wold resolve`",
            ));
        }
        bytes = pointer;
    }
    fs::write(files[1], bytes).in_file(files[1])?;
    let folder = repository.prefix.strip_suffix('/').unwrap_or(".");
    let fault = |overlap: &versions::Overlap| {
        Error::new(
            printable(path),
            format!("conflict: both sides changed {}", where_in_words(&overlap.what, overlap.area)),
            format!("run `wold resolve {folder}`"),
        )
    };
    Ok(overlaps.iter().map(fault).collect())
}

/// What changed between two files that are versions of `path`.
pub fn diff(files: [&Path; 2], path: &str) -> Result<FileChanges> {
    let (repository, within) = locate(path)?;
    let [old, new] =
        [read(&repository.root, files[0], path)?, read(&repository.root, files[1], path)?];
    Ok(FileChanges {
        path: path.into(),
        changes: versions::describe(
            &repository.world()?,
            within,
            [old.as_deref(), new.as_deref()],
        )?,
    })
}

/// What one version of a sector holds, for `git log -p`. Git gives a copy that keeps only the file's name.
pub fn text(file: &Path) -> Result<String> {
    let (git, name) = (Git(".".into()), file.file_name().unwrap_or_default().to_string_lossy());
    let bytes = read(&git, file, &name)?;
    let described = |world: &SourceWorld| {
        let paths = versions::sector_patterns().into_iter().filter_map(|pattern| {
            let (folder, ending) = pattern.split_once('*')?;
            name.ends_with(ending).then(|| format!("{folder}{name}"))
        });
        paths
            .filter_map(|path| versions::describe(world, &path, [None, bytes.as_deref()]).ok())
            .next_back()
    };
    // With several worlds, there is no telling whose metres these are.
    let changes = match &worlds(&git)?[..] {
        [folder] => SourceWorld::open(folder).ok().and_then(|world| described(&world)),
        _ => None,
    };
    let words: String =
        changes.iter().flatten().map(|change| printable(&change.words) + "\n").collect();
    Ok(format!("{words}content {}\n", ContentId::of(&bytes.unwrap_or_default())))
}

fn worlds(git: &Git) -> Result<Vec<PathBuf>> {
    let manifests = git.list(&["ls-files", "-z", "--", &format!(":(glob)**/{MANIFEST_FILE}")])?;
    let folders = manifests.iter().map(|manifest| git.0.join(manifest).with_file_name(""));
    Ok(folders.filter(|folder| crate::setup::storage(folder).is_some()).collect())
}

/// Releases the locks whose work has been pushed, in each of the repository's worlds.
pub fn pushed() -> Result<Vec<crate::Lock>> {
    let released = worlds(&Git(".".into()))?
        .into_iter()
        .map(|folder| Repository::open(&folder)?.release_pushed());
    Ok(released.collect::<Result<Vec<_>>>()?.concat())
}
