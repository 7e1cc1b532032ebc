//! Changes to a world. The editor and the command line share them.
//!
//! Each command is a method of a [`Draft`], and turns some files into others in memory. [`change`]
//! saves those at once. A [`Session`] keeps them unsaved, and undoes a step by putting the earlier files back.
//!
//! To change a table, take its [`TableEntry`] from [`Draft::entry`], [read](Entry::read) it as its declared
//! type, [write](Entry::write) the new value, and hand the entry to [`Draft::replace`].

mod brush;
mod convert;
mod history;
mod items;
mod journal;
mod kind;
#[cfg(test)]
mod level_tests;
mod organise;
mod part;
mod prefab_space;
mod prefabs;
mod regrid;
mod relief;
mod reload;
mod rename;
mod sculpt;
mod session;
pub(crate) mod tables;
#[cfg(test)]
mod tests;
mod unpack;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;
use wold_core::{Raster, Rect, Result};

pub use self::brush::{Brush, BrushTip};
pub use self::items::{TableEntry, TableRef};
pub use self::journal::unsaved_paths;
pub use self::kind::TableKind;
pub use self::part::LockUnit;
pub use self::regrid::Regrid;
pub use self::sculpt::SculptTool;
pub use self::session::Session;
pub use self::values::{Defaults, to_table};
use crate::SourceWorld;
use crate::files::{Blob, Files};
use crate::save::Save;

/// A world with changes that are not on disk.
#[derive(Debug)]
pub struct Draft {
    world: SourceWorld,
    /// The paths that commands have written, until a session takes them.
    written: BTreeSet<String>,
    /// The samples that brushes have reached, until a session takes them.
    pub(crate) dabbed: Vec<Rect>,
    /// By sector, the fractions of a step that a stroke has yet to add. Without them a light brush would do nothing.
    remainders: BTreeMap<[i32; 2], Raster<f32>>,
    /// The tables of the files that were looked at last.
    parsed: Mutex<BTreeMap<String, Arc<[TableEntry]>>>,
}

impl Draft {
    fn new(world: SourceWorld) -> Self {
        Self {
            world,
            written: BTreeSet::new(),
            dabbed: Vec::new(),
            remainders: BTreeMap::new(),
            parsed: Mutex::default(),
        }
    }

    /// The world, as its changes have left it.
    pub fn world(&self) -> &SourceWorld {
        &self.world
    }

    /// Replaces the file at a path within the world, or with `None` removes it.
    pub fn write(&mut self, path: &str, bytes: Option<Vec<u8>>) {
        self.world.files.set(path, bytes.map(Blob::new));
        self.written.insert(path.to_owned());
        self.forget_tables(path);
    }

    /// Drops the parsed tables of a file that has changed.
    fn forget_tables(&mut self, path: &str) {
        self.parsed.get_mut().remove(path);
    }
}

/// A callback that gets the paths of the files that a save is about to change, and may refuse it.
pub type SaveGuard<'a> = &'a dyn Fn(&[String]) -> Result<()>;

/// Runs commands on the world in `folder`, and saves all that they did or nothing.
pub fn change<T>(folder: &Path, commands: impl FnOnce(&mut Draft) -> Result<T>) -> Result<T> {
    change_guarded(&|_| Ok(()), folder, commands)
}

/// Runs commands on the world in `folder`, and saves all that they did unless `guard` refuses that.
pub fn change_guarded<T>(
    guard: SaveGuard,
    folder: &Path,
    commands: impl FnOnce(&mut Draft) -> Result<T>,
) -> Result<T> {
    let (world, save) = SourceWorld::open_to_save(folder)?;
    let mut draft = Draft::new(world);
    let outcome = commands(&mut draft)?;
    stage(&save, &draft.world.files)?;
    guard(&save.paths()?)?;
    save.commit()?;
    Ok(outcome)
}

/// Hands each unsaved file to a `save` that has begun.
fn stage(save: &Save, files: &Files) -> Result<()> {
    for (path, content) in files.unsaved.iter() {
        let bytes = content.as_ref().map(|blob| blob.bytes()).transpose()?;
        save.put(path, bytes)?;
    }
    Ok(())
}
