//! The list of unsaved files in `.wold/editor`, from which work comes back after a crash.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, FileFormat, IoContext, ObjectId, Result, replace_file};

use crate::files::{Blob, Content};

const FORMAT: FileFormat = FileFormat {
    magic: *b"WOLDJRNL",
    version: 2,
    name: "journal",
    help: "redo the work that was not saved",
};
const LIST: &str = "journal";

/// The name of a scratch file, and the id of what it holds.
type ScratchFile = (String, ContentId);

/// An [`UnsavedFile`] in the journal.
#[derive(Serialize, Deserialize)]
struct Line {
    path: String,
    unsaved: Option<ScratchFile>,
    saved: Option<ContentId>,
    base: Option<ScratchFile>,
}

/// A file that differs from the disk's.
#[derive(Debug)]
pub(super) struct UnsavedFile {
    /// The editor's version, or `None` if it is removed.
    pub(super) content: Content,
    /// The id of what the disk held when it was edited.
    pub(super) saved: Option<ContentId>,
    /// That version itself, if there was one and it is known.
    pub(super) base: Content,
}

/// By their paths.
pub(super) type Unsaved = BTreeMap<String, UnsavedFile>;

#[derive(Debug)]
pub(super) struct Journal {
    pub(super) folder: PathBuf,
    /// Keeps the scratch files that the list names.
    listed: Arc<Unsaved>,
    _lock: File,
}

impl Journal {
    /// Takes the world for one editor alone, and gives what the last one left unsaved, or why that is lost.
    pub(super) fn open(world: &Path) -> Result<(Self, Result<Arc<Unsaved>>)> {
        let folder = world.join(".wold").join("editor");
        fs::create_dir_all(&folder).in_file(&folder)?;
        let file = folder.with_extension("lock");
        let lock =
            File::options().read(true).append(true).create(true).open(&file).in_file(&file)?;
        if let Err(TryLockError::WouldBlock) = lock.try_lock() {
            return Err(Error::new(
                world,
                "this world is open in another editor",
                "use that one, or close it first",
            ));
        }
        let left = read(&folder).map(Arc::new).map_err(|mut fault| {
            let aside = folder.with_extension(ObjectId::random().to_string());
            if fs::rename(&folder, &aside).is_ok() {
                fault.help =
                    format!("{}; what is left of it is in {}", fault.help, aside.display());
            }
            fault
        });
        fs::create_dir_all(&folder).in_file(&folder)?;
        Ok((Self { listed: left.clone().unwrap_or_default(), folder, _lock: lock }, left))
    }

    pub(super) fn write(&mut self, unsaved: Unsaved) -> Result<()> {
        let swap_out = |content: &Content| -> Result<Option<ScratchFile>> {
            content.as_ref().map(|blob| Ok((blob.swap_out(&self.folder)?, blob.id))).transpose()
        };
        let lines = unsaved.iter().map(|(path, file)| {
            Ok(Line {
                path: path.clone(),
                unsaved: swap_out(&file.content)?,
                saved: file.saved,
                base: swap_out(&file.base)?,
            })
        });
        let (lines, file) = (lines.collect::<Result<Vec<_>>>()?, self.folder.join(LIST));
        if !lines.is_empty() {
            replace_file(&file, &FORMAT.encode(&lines).0)?;
        } else if file.exists() {
            fs::remove_file(&file).in_file(&file)?;
        }
        self.listed = Arc::new(unsaved);
        Ok(())
    }
}

impl Drop for Journal {
    /// What is still listed must outlive the process.
    fn drop(&mut self) {
        std::mem::forget(std::mem::take(&mut self.listed));
    }
}

fn decode(bytes: &[u8], file: &Path) -> Result<Vec<Line>> {
    if FORMAT.stated_version(bytes, file)? > 1 {
        return FORMAT.decode(bytes, file);
    }
    // Version 1 kept no bases.
    let lines: Vec<(String, Option<ScratchFile>, Option<ContentId>)> =
        FORMAT.decode_version(1, bytes, file)?;
    let line = |(path, unsaved, saved)| Line { path, unsaved, saved, base: None };
    Ok(lines.into_iter().map(line).collect())
}

/// Reads the journal in `folder`, and removes the scratch files that it does not name.
fn read(folder: &Path) -> Result<Unsaved> {
    let file = folder.join(LIST);
    let mut lines =
        if file.exists() { decode(&fs::read(&file).in_file(&file)?, &file)? } else { Vec::new() };
    let is_plain =
        |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    let is_whole = |(name, id): &ScratchFile| {
        is_plain(name)
            && fs::read(folder.join(name)).is_ok_and(|bytes| ContentId::of(&bytes) == *id)
    };
    for Line { path, unsaved, base, .. } in &mut lines {
        if !is_plain(path) || !unsaved.as_ref().is_none_or(is_whole) {
            return Err(FORMAT.damaged(&file, format!("its copy of {path} is not whole")));
        }
        // Without its base the work is still whole, and only cannot be merged.
        base.take_if(|base| !is_whole(base));
    }

    // One scratch file may serve twice, and must be removed only when neither needs it.
    let named = lines.iter().flat_map(|line| line.unsaved.iter().chain(&line.base));
    let mut blobs: BTreeMap<String, Arc<Blob>> = BTreeMap::new();
    for (name, id) in named {
        blobs.entry(name.clone()).or_insert_with(|| Blob::in_scratch(*id, folder.join(name)));
    }
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name != LIST && !blobs.contains_key(&name) {
            fs::remove_file(entry.path()).ok();
        }
    }
    let content = |scratch: Option<ScratchFile>| scratch.map(|(name, _)| Arc::clone(&blobs[&name]));
    let files = lines.into_iter().map(|Line { path, unsaved, saved, base }| {
        (path, UnsavedFile { content: content(unsaved), saved, base: content(base) })
    });
    Ok(files.collect())
}

/// The files to which an editor of the world in a folder has unsaved edits.
pub fn unsaved_paths(world: &Path) -> Vec<String> {
    let file = world.join(".wold").join("editor").join(LIST);
    let lines = fs::read(&file).ok().and_then(|bytes| decode(&bytes, &file).ok());
    lines.into_iter().flatten().map(|line| line.path).collect()
}
