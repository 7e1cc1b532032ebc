//! Gives a command as much of a world as it reads, so that a large one need not be baked first.

use std::path::Path;

use wold_bake::{Focus, Preview};
use wold_baked::{BakedWorld, WorldReader};
use wold_core::{Error, Result};
use wold_source::SourceWorld;

use crate::command_line::bake_steps;
use crate::commands::team::warn_if_not_set_up;
use crate::open;
use crate::progress::with_bar;

/// What a command does about errors in a source world's content.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum OnError {
    /// It warns, and reads placeholders.
    Warn,
    Fail,
}

/// The world behind a `WORLD` argument. It must outlive each [`BakedWorld`] that it gives.
pub(crate) enum WorldToRead<'a> {
    /// A baked world, or a source world that needs little baking.
    Whole(&'a Path, OnError),
    OnDemand(Box<LargeWorld>),
}

/// A large source world, most of which has no bake.
pub(crate) struct LargeWorld {
    pub(crate) source: SourceWorld,
    pub(crate) preview: Preview,
    on_error: OnError,
    /// The errors that the user has been warned of.
    warned_of: Vec<Error>,
}

impl<'a> WorldToRead<'a> {
    pub(crate) fn open(world: &'a Path, on_error: OnError) -> Result<Self> {
        let folder = open::folder(world);
        if open::is_baked(folder) {
            return Ok(Self::Whole(world, on_error));
        }
        let source = SourceWorld::open(folder)?;
        if !Preview::is_large(source.grid()) {
            return Ok(Self::Whole(world, on_error));
        }
        let mut preview = Preview::open(&open::bake_folder(folder), bake_steps())?;
        if with_bar(|progress| preview.is_nearly_baked(&source, progress))? {
            return Ok(Self::Whole(world, on_error));
        }
        warn_if_not_set_up(folder);
        Ok(Self::OnDemand(Box::new(LargeWorld {
            source,
            preview,
            on_error,
            warned_of: Vec::new(),
        })))
    }

    /// Whether only what each focus needs is baked.
    pub(crate) fn is_on_demand(&self) -> bool {
        matches!(self, Self::OnDemand(_))
    }

    /// A baked world that has all that `focus` needs.
    pub(crate) fn read(&mut self, focus: &Focus) -> Result<BakedWorld> {
        match self {
            Self::Whole(world, OnError::Warn) => open::baked(world),
            Self::Whole(world, OnError::Fail) => open::baked_without_errors(world),
            Self::OnDemand(large) => large.read(focus),
        }
    }
}

impl LargeWorld {
    fn read(&mut self, focus: &Focus) -> Result<BakedWorld> {
        let mut report =
            with_bar(|progress| self.preview.bake_for(&self.source, focus, progress))?.report;
        if self.on_error == OnError::Fail && !report.errors.is_empty() {
            return Err(report.errors.swap_remove(0));
        }
        report.errors.retain(|error| !self.warned_of.contains(error));
        open::warn(&report.errors);
        self.warned_of.append(&mut report.errors);
        if report.sectors_baked > 0 {
            let sectors = self.source.grid().tiles(0).area();
            eprintln!(
                "baked {} of {sectors} sectors; `wold bake` makes the rest",
                report.sectors_baked
            );
        }

        let manifest = self.preview.manifest().expect("a bake on demand makes a manifest").clone();
        let reader = WorldReader::new(&open::bake_folder(self.source.folder()), &manifest);
        Ok(BakedWorld::with_reader(reader, manifest))
    }
}
