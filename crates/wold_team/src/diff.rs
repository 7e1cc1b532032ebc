//! What has changed in a world since a revision.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use wold_core::{Error, Result};
use wold_source::editing::LockUnit;
use wold_source::versions::{Change, describe};

use crate::Repository;
use crate::git::printable;

/// What has changed in one file.
#[derive(Clone, Debug)]
pub struct FileChanges {
    /// The file's path within the world.
    pub path: String,
    /// The changes, of which there is at least one.
    pub changes: Vec<Change>,
}

/// What has changed in a world, file by file.
#[derive(Clone, Debug, Default)]
pub struct Changes(pub Vec<FileChanges>);

/// The size of a world's [`Changes`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    /// How many objects, stamps and other things in layers were added, changed or removed.
    pub things: usize,
    /// The area of the ground whose height changed.
    pub square_metres: f64,
    /// The greatest change in height, in metres. It is negative for a fall.
    pub rise: f32,
}

impl Display for FileChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.path))?;
        for change in &self.changes {
            writeln!(f, "  {}", printable(&change.words))?;
        }
        Ok(())
    }
}

impl Changes {
    /// Adds up the changes of all files.
    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for file in &self.0 {
            // The lists in `world.toml`, such as materials, are settings and not things.
            let is_content = LockUnit::of(&file.path).is_some();
            for change in &file.changes {
                if is_content && change.is_thing {
                    totals.things += 1;
                }
                totals.square_metres += change.square_metres;
                if change.rise.abs() >= totals.rise.abs() {
                    totals.rise = change.rise;
                }
            }
        }
        totals
    }

    /// Sums the changes up in one line, such as `2 objects, in 1 file`.
    pub fn summary(&self) -> String {
        if self.0.is_empty() {
            return "nothing".into();
        }
        let Totals { things, square_metres, rise } = self.totals();
        let mut what = Vec::new();
        if things > 0 {
            what.push(counted(things, "object"));
        }
        if square_metres > 0.0 {
            what.push(format!("{square_metres:.0} m² of ground by up to {rise:+.2} m"));
        }
        let files = counted(self.0.len(), "file");
        if what.is_empty() { files } else { format!("{}, in {files}", what.join(" and ")) }
    }
}

/// A number and a noun, which is in the plural unless the number is 1.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    if count == 1 { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

impl Repository {
    /// Says how the saved world differs from a revision, or with `None` from the last commit.
    pub fn diff(&self, revision: Option<&str>) -> Result<Changes> {
        let commit = self.git.commit_id(revision.unwrap_or("HEAD"));
        if commit.is_none()
            && let Some(revision) = revision
        {
            let cause = format!("there is no revision `{revision}`");
            return Err(Error::new(self.folder(), cause, "`git log` lists them"));
        }
        self.describe_paths(commit.as_deref(), self.changed_since(commit.as_deref())?)
    }

    /// Says how some of the saved files differ from a commit, or with `None` from an empty world.
    pub(crate) fn describe_paths(
        &self,
        commit: Option<&str>,
        paths: BTreeSet<String>,
    ) -> Result<Changes> {
        let world = self.world()?;
        let mut files = Vec::new();
        for path in paths {
            let old = match commit {
                Some(commit) => self.read_committed(commit, &path)?,
                None => None,
            };
            let new = self.read_on_disk(&path)?;
            let changes = describe(&world, &path, old.as_deref(), new.as_deref())?;
            if !changes.is_empty() {
                files.push(FileChanges { path, changes });
            }
        }
        Ok(Changes(files))
    }
}
