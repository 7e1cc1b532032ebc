//! What has changed in a world since a revision.

use std::collections::BTreeSet;
use std::fmt::{self, Display};

use wold_core::{Error, Result};
use wold_source::editing::Part;
use wold_source::versions::{Change, describe};

use crate::Repository;
use crate::git::printable;

/// What has changed in one file.
#[derive(Clone, Debug)]
pub struct FileChanges {
    /// Within the world.
    pub path: String,
    /// There is at least one.
    pub changes: Vec<Change>,
}

/// What has changed in all of them.
#[derive(Clone, Debug, Default)]
pub struct Changes(pub Vec<FileChanges>);

impl Display for FileChanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", printable(&self.path))?;
        self.changes.iter().try_for_each(|change| writeln!(f, "  {}", printable(&change.words)))
    }
}

impl Changes {
    /// The things of layers, the square metres whose height changed, and the greatest such change.
    pub fn totals(&self) -> (usize, f64, f32) {
        let each = || self.0.iter().flat_map(|file| &file.changes);
        let things = self
            .0
            .iter()
            .filter(|file| Part::of(&file.path).is_some())
            .flat_map(|file| &file.changes)
            .filter(|change| change.is_thing);
        let rise =
            each().map(|change| change.rise).max_by(|one, other| one.abs().total_cmp(&other.abs()));
        (
            things.count(),
            each().fold(0.0, |sum, change| sum + change.square_metres),
            rise.unwrap_or(0.0),
        )
    }

    /// One line.
    pub fn summary(&self) -> String {
        let (things, square_metres, rise) = self.totals();
        let counted = |count: usize, noun: &str| {
            (count > 0).then(|| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }))
        };
        let ground = (square_metres > 0.0)
            .then(|| format!("{square_metres:.0} m² of ground by up to {rise:+.2} m"));
        let what: Vec<String> = counted(things, "object").into_iter().chain(ground).collect();
        match counted(self.0.len(), "file") {
            None => "nothing".into(),
            Some(files) if what.is_empty() => files,
            Some(files) => format!("{}, in {files}", what.join(" and ")),
        }
    }
}

impl Repository {
    /// From a revision, or else the last commit, to what is saved.
    pub fn diff(&self, revision: Option<&str>) -> Result<Changes> {
        let commit = self.git.commit(revision.unwrap_or("HEAD"));
        if let Some(revision) = revision.filter(|_| commit.is_none()) {
            return Err(Error::new(
                self.folder(),
                format!("there is no revision `{revision}`"),
                "`git log` lists them",
            ));
        }
        self.describe_paths(commit.as_deref(), self.changed_since(commit.as_deref())?)
    }

    /// How some of the saved files differ from a commit, or with none from nothing.
    pub(crate) fn describe_paths(
        &self,
        commit: Option<&str>,
        paths: BTreeSet<String>,
    ) -> Result<Changes> {
        let world = self.world()?;
        let mut files = Vec::new();
        for path in paths {
            let old = commit.map(|commit| self.committed(commit, &path)).transpose()?.flatten();
            let changes =
                describe(&world, &path, [old.as_deref(), self.on_disk(&path)?.as_deref()])?;
            files.extend((!changes.is_empty()).then_some(FileChanges { path, changes }));
        }
        Ok(Changes(files))
    }
}
