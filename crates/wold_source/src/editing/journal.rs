//! The list of unsaved files in `.wold/editor`, from which work comes back after a crash.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wold_core::{ContentId, Error, FileFormat, IoContext, ObjectId, Result, replace_file};

use crate::assets::is_plain;
use crate::files::{Blob, Content};

const FORMAT: FileFormat = FileFormat {
    magic: *b"WOLDJRNL",
    version: 2,
    name: "journal",
    help: "redo the work that was not saved",
};
/// The name of the journal's own file, which lies among the scratch files.
const LIST: &str = "journal";

/// The name of a scratch file, and the id of what it holds.
type ScratchFile = (String, ContentId);

/// An [`UnsavedFile`], as the journal stores it.
#[derive(Serialize, Deserialize)]
struct JournalEntry {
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
    /// What the disk held when it was edited, if there was such a file and that is known.
    pub(super) base: Content,
}

/// The files that differ from the disk's, by their paths.
pub(super) type Unsaved = BTreeMap<String, UnsavedFile>;

/// A world's folder of scratch files, and the list of those that hold unsaved work.
#[derive(Debug)]
pub(super) struct Journal {
    pub(super) folder: PathBuf,
    /// The files that the list names. Holding them keeps their scratch files from being removed.
    listed: Arc<Unsaved>,
    /// Keeps other editors out of the world.
    _lock: File,
}

impl Journal {
    /// Takes the world for one editor alone, and gives what the last one left unsaved, or why that is lost.
    pub(super) fn open(world: &Path) -> Result<(Self, Result<Arc<Unsaved>>)> {
        let folder = scratch_folder(world);
        fs::create_dir_all(&folder).in_file(&folder)?;
        let lock = lock_world(world, &folder.with_extension("lock"))?;
        let left_unsaved = read(&folder).map(Arc::new).map_err(|error| set_aside(&folder, error));
        fs::create_dir_all(&folder).in_file(&folder)?;
        let listed = left_unsaved.clone().unwrap_or_default();
        Ok((Self { folder, listed, _lock: lock }, left_unsaved))
    }

    /// Replaces the list by one of these `unsaved` files, or removes it if there are none.
    pub(super) fn write(&mut self, unsaved: Unsaved) -> Result<()> {
        let mut entries = Vec::new();
        for (path, file) in &unsaved {
            entries.push(JournalEntry {
                path: path.clone(),
                unsaved: self.swap_out(&file.content)?,
                saved: file.saved,
                base: self.swap_out(&file.base)?,
            });
        }
        let file = self.folder.join(LIST);
        if !entries.is_empty() {
            let (bytes, _) = FORMAT.encode(&entries);
            replace_file(&file, &bytes)?;
        } else if file.exists() {
            fs::remove_file(&file).in_file(&file)?;
        }
        self.listed = Arc::new(unsaved);
        Ok(())
    }

    /// The scratch file that holds some `content`, which is written if need be.
    fn swap_out(&self, content: &Content) -> Result<Option<ScratchFile>> {
        let Some(blob) = content else { return Ok(None) };
        Ok(Some((blob.swap_out(&self.folder)?, blob.id)))
    }
}

fn scratch_folder(world: &Path) -> PathBuf {
    world.join(".wold").join("editor")
}

/// Locks `file`, unless another editor of the `world` has.
fn lock_world(world: &Path, file: &Path) -> Result<File> {
    let lock = File::options().read(true).append(true).create(true).open(file).in_file(file)?;
    if let Err(TryLockError::WouldBlock) = lock.try_lock() {
        let cause = "this world is open in another editor";
        return Err(Error::new(world, cause, "use that one, or close it first"));
    }
    Ok(lock)
}

/// Moves a scratch `folder` whose journal cannot be read out of the way, and has its `error` say where.
fn set_aside(folder: &Path, mut error: Error) -> Error {
    let aside = folder.with_extension(ObjectId::random().to_string());
    if fs::rename(folder, &aside).is_ok() {
        error.help = format!("{}; what is left of it is in {}", error.help, aside.display());
    }
    error
}

impl Drop for Journal {
    /// What is still listed must outlive the process.
    fn drop(&mut self) {
        std::mem::forget(std::mem::take(&mut self.listed));
    }
}

/// Decodes a journal of any version.
fn decode(bytes: &[u8], file: &Path) -> Result<Vec<JournalEntry>> {
    if FORMAT.stated_version(bytes, file)? > 1 {
        return FORMAT.decode(bytes, file);
    }
    // Version 1 kept no bases.
    let entries: Vec<(String, Option<ScratchFile>, Option<ContentId>)> =
        FORMAT.decode_version(1, bytes, file)?;
    let entry = |(path, unsaved, saved)| JournalEntry { path, unsaved, saved, base: None };
    Ok(entries.into_iter().map(entry).collect())
}

/// Reads the journal in `folder`, and removes the scratch files that it does not name.
fn read(folder: &Path) -> Result<Unsaved> {
    let file = folder.join(LIST);
    let mut entries = Vec::new();
    if file.exists() {
        entries = decode(&fs::read(&file).in_file(&file)?, &file)?;
    }
    let is_whole = |(name, id): &ScratchFile| {
        is_plain(Path::new(name))
            && fs::read(folder.join(name)).is_ok_and(|bytes| ContentId::of(&bytes) == *id)
    };
    for JournalEntry { path, unsaved, base, .. } in &mut entries {
        if !is_plain(Path::new(path)) || !unsaved.as_ref().is_none_or(is_whole) {
            return Err(FORMAT.damaged(&file, format!("its copy of {path} is not whole")));
        }
        // Without its base the work is still whole, and only cannot be merged.
        base.take_if(|base| !is_whole(base));
    }

    // One scratch file may serve twice, and must be removed only when neither needs it.
    let named = entries.iter().flat_map(|entry| entry.unsaved.iter().chain(&entry.base));
    let mut blobs: BTreeMap<String, Arc<Blob>> = BTreeMap::new();
    for (name, id) in named {
        blobs.entry(name.clone()).or_insert_with(|| Blob::in_scratch(*id, folder.join(name)));
    }
    for scratch in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = scratch.file_name().to_string_lossy().into_owned();
        if name != LIST && !blobs.contains_key(&name) {
            fs::remove_file(scratch.path()).ok();
        }
    }
    let content = |scratch: Option<ScratchFile>| scratch.map(|(name, _)| Arc::clone(&blobs[&name]));
    let files = entries.into_iter().map(|JournalEntry { path, unsaved, saved, base }| {
        (path, UnsavedFile { content: content(unsaved), saved, base: content(base) })
    });
    Ok(files.collect())
}

/// The files to which an editor of the world in a folder has unsaved edits.
pub fn unsaved_paths(world: &Path) -> Vec<String> {
    let file = scratch_folder(world).join(LIST);
    let entries = fs::read(&file).ok().and_then(|bytes| decode(&bytes, &file).ok());
    entries.into_iter().flatten().map(|entry| entry.path).collect()
}
