//! A world's files as they are on disk, with unsaved ones laid over them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use wold_core::{ContentId, FileFormat, IoContext, ObjectId, Result, TextFile};

use crate::assets;

/// How much of a file is read for its header. It is enough to recognise an LFS pointer too, and
/// the markers that a merge has left in one.
const HEADER_READ_BYTES: u64 = 256;

/// What a file holds, or `None` if there is no such file.
pub(crate) type Content = Option<Arc<Blob>>;

/// The id of what a file holds, or `None` if there is no such file.
pub(crate) fn id_of(content: &Content) -> Option<ContentId> {
    content.as_ref().map(|blob| blob.id)
}

/// One version of a file. It starts in memory, and can be swapped out to a scratch file, which is
/// deleted when the blob is dropped.
#[derive(Debug)]
pub(crate) struct Blob {
    pub(crate) id: ContentId,
    storage: Mutex<Storage>,
}

/// Where a blob's bytes are.
#[derive(Debug)]
enum Storage {
    Memory(Vec<u8>),
    Scratch(PathBuf),
}

impl Blob {
    /// A blob that is in memory.
    pub(crate) fn new(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { id: ContentId::of(&bytes), storage: Mutex::new(Storage::Memory(bytes)) })
    }

    /// A blob that an earlier process has swapped out to `file`.
    pub(crate) fn in_scratch(id: ContentId, file: PathBuf) -> Arc<Self> {
        Arc::new(Self { id, storage: Mutex::new(Storage::Scratch(file)) })
    }

    /// A copy of the bytes, read from the scratch file if need be.
    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        match &*self.storage.lock() {
            Storage::Memory(bytes) => Ok(bytes.clone()),
            Storage::Scratch(file) => fs::read(file).in_file(file),
        }
    }

    /// The length of the bytes, or 0 if they are swapped out.
    pub(crate) fn bytes_in_memory(&self) -> usize {
        if let Storage::Memory(bytes) = &*self.storage.lock() { bytes.len() } else { 0 }
    }

    /// Moves the bytes to a file in `folder`, unless they have one, and returns that file's name.
    pub(crate) fn swap_out(&self, folder: &Path) -> Result<String> {
        let mut storage = self.storage.lock();
        let file = match &*storage {
            Storage::Scratch(file) => file.clone(),
            Storage::Memory(bytes) => {
                let file = folder.join(ObjectId::random().to_string());
                if let Err(error) = fs::write(&file, bytes) {
                    fs::remove_file(&file).ok();
                    return Err(error).in_file(file);
                }
                file
            }
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        *storage = Storage::Scratch(file);
        Ok(name)
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        if let Storage::Scratch(file) = self.storage.get_mut() {
            fs::remove_file(file).ok();
        }
    }
}

/// A world's files: those on disk, with the unsaved ones laid over them.
///
/// Paths count from the world's folder, with forward slashes. A clone is a snapshot of what is unsaved.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub(crate) folder: PathBuf,
    /// The files that differ from the disk, by path. `None` is a file that has been removed.
    pub(crate) unsaved: Arc<BTreeMap<String, Content>>,
}

impl Files {
    /// The files in `folder`, with nothing unsaved.
    pub(crate) fn on_disk(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), unsaved: Arc::default() }
    }

    /// The bytes of a file, or `None` if there is no such file.
    pub(crate) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.unsaved.get(path) {
            Some(content) => content.as_ref().map(|blob| blob.bytes()).transpose(),
            None => self.saved(path),
        }
    }

    /// The bytes that the disk has at a path, whatever is unsaved.
    pub(crate) fn saved(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.folder.join(path);
        match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => bytes.in_file(file).map(Some),
        }
    }

    /// What a file holds, in a form that the undo history can keep.
    pub(crate) fn content(&self, path: &str) -> Result<Content> {
        match self.unsaved.get(path) {
            Some(content) => Ok(content.clone()),
            None => Ok(self.saved(path)?.map(Blob::new)),
        }
    }

    /// Whether there is a file at a path.
    pub(crate) fn has(&self, path: &str) -> bool {
        match self.unsaved.get(path) {
            Some(content) => content.is_some(),
            None => self.folder.join(path).exists(),
        }
    }

    /// The bytes of a text file, which must exist.
    pub(crate) fn text_bytes(&self, path: &str) -> Result<Vec<u8>> {
        match self.unsaved.get(path) {
            Some(Some(blob)) => blob.bytes(),
            Some(None) => Err(ErrorKind::NotFound.into()).in_file(self.folder.join(path)),
            None => TextFile::bytes(&self.folder.join(path)),
        }
    }

    /// The decoded text of a file, which must exist.
    pub(crate) fn text(&self, path: &str) -> Result<TextFile> {
        TextFile::decode(&self.folder.join(path), &self.text_bytes(path)?)
    }

    /// The id in a binary file's header, and the file's length. Saving changes neither.
    pub(crate) fn header_id_and_length(
        &self,
        path: &str,
        format: &FileFormat,
    ) -> Result<Option<(ContentId, u64)>> {
        let file = self.folder.join(path);
        if self.unsaved.contains_key(path) {
            let Some(bytes) = self.read(path)? else { return Ok(None) };
            return Ok(Some((format.stated_id(&bytes, &file)?, bytes.len() as u64)));
        }
        let opened = match File::open(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.in_file(&file)?,
        };
        let length = opened.metadata().in_file(&file)?.len();
        let mut header = Vec::new();
        opened.take(HEADER_READ_BYTES).read_to_end(&mut header).in_file(&file)?;
        Ok(Some((format.stated_id(&header, &file)?, length)))
    }

    /// The paths of the files beneath a folder, in order.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let mut paths = assets::list(&self.folder, folder)?;
        paths.retain(|path| !self.unsaved.contains_key(path));
        let prefix = format!("{folder}/");
        for (path, content) in self.unsaved.iter() {
            if path.starts_with(&prefix) && content.is_some() {
                paths.push(path.clone());
            }
        }
        paths.sort();
        Ok(paths)
    }

    /// Lays an unsaved version over a file. `None` removes the file.
    pub(crate) fn set(&mut self, path: &str, content: Content) {
        Arc::make_mut(&mut self.unsaved).insert(path.to_owned(), content);
    }

    /// Drops a file's unsaved version, so that the disk's shows again.
    pub(crate) fn unset(&mut self, path: &str) {
        Arc::make_mut(&mut self.unsaved).remove(path);
    }
}
