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
    version: 1,
    name: "journal",
    mend: "redo the work that was not saved",
};
const LIST: &str = "journal";

#[derive(Serialize, Deserialize)]
struct Line {
    path: String,
    /// The scratch file and its content, unless the file is removed.
    unsaved: Option<(String, ContentId)>,
    /// What the disk held when it was edited.
    saved: Option<ContentId>,
}

/// Each unsaved file, with what the disk held when it was edited.
pub(super) type Unsaved = BTreeMap<String, (Content, Option<ContentId>)>;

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
                fault.mend =
                    format!("{}; what is left of it is in {}", fault.mend, aside.display());
            }
            fault
        });
        fs::create_dir_all(&folder).in_file(&folder)?;
        Ok((Self { listed: left.clone().unwrap_or_default(), folder, _lock: lock }, left))
    }

    pub(super) fn write(&mut self, unsaved: Unsaved) -> Result<()> {
        let lines = unsaved.iter().map(|(path, (content, saved))| {
            let unsaved = content
                .as_ref()
                .map(|blob| Ok::<_, Error>((blob.swap_out(&self.folder)?, blob.id)))
                .transpose()?;
            Ok(Line { path: path.clone(), unsaved, saved: *saved })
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

/// Also removes the scratch files that the list does not name.
fn read(folder: &Path) -> Result<Unsaved> {
    let file = folder.join(LIST);
    let lines: Vec<Line> = if file.exists() {
        FORMAT.decode(&fs::read(&file).in_file(&file)?, &file)?
    } else {
        Vec::new()
    };
    let is_plain =
        |path: &str| Path::new(path).components().all(|part| matches!(part, Component::Normal(_)));
    for Line { path, unsaved, .. } in &lines {
        let is_whole = |(name, id): &(String, ContentId)| {
            is_plain(name)
                && fs::read(folder.join(name)).is_ok_and(|bytes| ContentId::of(&bytes) == *id)
        };
        if !is_plain(path) || !unsaved.as_ref().is_none_or(is_whole) {
            return Err(FORMAT.damaged(&file, format!("its copy of {path} is not whole")));
        }
    }
    let kept: Vec<&str> = lines
        .iter()
        .filter_map(|line| Some(line.unsaved.as_ref()?.0.as_str()))
        .chain([LIST])
        .collect();
    for entry in fs::read_dir(folder)
        .in_file(folder)?
        .flatten()
        .filter(|entry| !kept.contains(&&*entry.file_name().to_string_lossy()))
    {
        fs::remove_file(entry.path()).ok();
    }
    let content = |(name, id): (String, ContentId)| Blob::in_scratch(id, folder.join(name));
    Ok(lines.into_iter().map(|line| (line.path, (line.unsaved.map(content), line.saved))).collect())
}

/// The files to which an editor of the world in a folder has unsaved edits.
pub fn unsaved_paths(world: &Path) -> Vec<String> {
    let file = world.join(".wold").join("editor").join(LIST);
    let lines: Option<Vec<Line>> =
        fs::read(&file).ok().and_then(|bytes| FORMAT.decode(&bytes, &file).ok());
    lines.into_iter().flatten().map(|line| line.path).collect()
}
