//! A world's files as they are on disk, with unsaved ones laid over them.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use wold_core::{ContentId, FileFormat, IoContext, ObjectId, Result, TextFile};

use crate::assets;

/// What a file holds, or `None` if there is no such file.
pub(crate) type Content = Option<Arc<Blob>>;

pub(crate) fn id_of(content: &Content) -> Option<ContentId> {
    content.as_ref().map(|blob| blob.id)
}

/// One version of a file. It starts in memory, and its scratch file goes when it does.
#[derive(Debug)]
pub(crate) struct Blob {
    pub(crate) id: ContentId,
    place: Mutex<Place>,
}

#[derive(Debug)]
enum Place {
    Memory(Vec<u8>),
    Scratch(PathBuf),
}

impl Blob {
    pub(crate) fn new(bytes: Vec<u8>) -> Arc<Self> {
        Arc::new(Self { id: ContentId::of(&bytes), place: Mutex::new(Place::Memory(bytes)) })
    }

    /// One that an earlier process swapped out.
    pub(crate) fn in_scratch(id: ContentId, file: PathBuf) -> Arc<Self> {
        Arc::new(Self { id, place: Mutex::new(Place::Scratch(file)) })
    }

    fn place(&self) -> MutexGuard<'_, Place> {
        self.place.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        match &*self.place() {
            Place::Memory(bytes) => Ok(bytes.clone()),
            Place::Scratch(file) => fs::read(file).in_file(file),
        }
    }

    pub(crate) fn bytes_in_memory(&self) -> usize {
        if let Place::Memory(bytes) = &*self.place() { bytes.len() } else { 0 }
    }

    /// Moves it to a file in `folder` unless it has one, and returns that file's name.
    pub(crate) fn swap_out(&self, folder: &Path) -> Result<String> {
        let mut place = self.place();
        let file = match &*place {
            Place::Scratch(file) => file.clone(),
            Place::Memory(bytes) => {
                let file = folder.join(ObjectId::random().to_string());
                fs::write(&file, bytes)
                    .inspect_err(|_| _ = fs::remove_file(&file))
                    .in_file(&file)?;
                file
            }
        };
        let name = file.file_name().unwrap_or_default().to_string_lossy().into_owned();
        *place = Place::Scratch(file);
        Ok(name)
    }
}

impl Drop for Blob {
    fn drop(&mut self) {
        if let Place::Scratch(file) = &*self.place() {
            fs::remove_file(file).ok();
        }
    }
}

/// Paths count from the world's folder, with forward slashes. A clone is a snapshot of what is unsaved.
#[derive(Clone, Debug)]
pub(crate) struct Files {
    pub(crate) folder: PathBuf,
    pub(crate) unsaved: Arc<BTreeMap<String, Content>>,
}

impl Files {
    pub(crate) fn on_disk(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), unsaved: Arc::default() }
    }

    pub(crate) fn read(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.unsaved.get(path) {
            Some(content) => content.as_ref().map(|blob| blob.bytes()).transpose(),
            None => self.saved(path),
        }
    }

    /// What the disk has, whatever is unsaved.
    pub(crate) fn saved(&self, path: &str) -> Result<Option<Vec<u8>>> {
        let file = self.folder.join(path);
        match fs::read(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            bytes => bytes.in_file(file).map(Some),
        }
    }

    pub(crate) fn content(&self, path: &str) -> Result<Content> {
        self.unsaved.get(path).cloned().map_or_else(|| Ok(self.saved(path)?.map(Blob::new)), Ok)
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.unsaved.get(path).map_or_else(|| self.folder.join(path).exists(), Option::is_some)
    }

    /// The bytes of a text file, which must exist.
    pub(crate) fn text_bytes(&self, path: &str) -> Result<Vec<u8>> {
        match self.unsaved.get(path) {
            Some(Some(blob)) => blob.bytes(),
            Some(None) => Err(ErrorKind::NotFound.into()).in_file(self.folder.join(path)),
            None => TextFile::bytes(&self.folder.join(path)),
        }
    }

    pub(crate) fn text(&self, path: &str) -> Result<TextFile> {
        TextFile::decode(&self.folder.join(path), &self.text_bytes(path)?)
    }

    /// The id in a binary file's header, and its length. Saving changes neither.
    pub(crate) fn stated(
        &self,
        path: &str,
        format: &FileFormat,
    ) -> Result<Option<(ContentId, u64)>> {
        let (file, mut header) = (self.folder.join(path), Vec::new());
        if self.unsaved.contains_key(path) {
            return self
                .read(path)?
                .map(|bytes| Ok((format.stated_id(&bytes, &file)?, bytes.len() as u64)))
                .transpose();
        }
        let opened = match File::open(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            opened => opened.in_file(&file)?,
        };
        let length = opened.metadata().in_file(&file)?.len();
        // More than the header, to tell what a merge has left from an LFS pointer.
        opened.take(256).read_to_end(&mut header).in_file(&file)?;
        Ok(Some((format.stated_id(&header, &file)?, length)))
    }

    /// The files beneath a folder, in order.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<String>> {
        let (mut paths, prefix) = (assets::list(&self.folder, folder)?, format!("{folder}/"));
        paths.retain(|path| !self.unsaved.contains_key(path));
        let unsaved = self
            .unsaved
            .iter()
            .filter(|(path, content)| path.starts_with(&prefix) && content.is_some());
        paths.extend(unsaved.map(|(path, _)| path.clone()));
        paths.sort();
        Ok(paths)
    }

    pub(crate) fn set(&mut self, path: &str, content: Content) {
        Arc::make_mut(&mut self.unsaved).insert(path.to_owned(), content);
    }

    /// Lets the disk's version show again.
    pub(crate) fn unset(&mut self, path: &str) {
        Arc::make_mut(&mut self.unsaved).remove(path);
    }
}
