//! Finds the buffers and images that a model names, and keeps it from naming any other file.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use wold_core::{Error, ErrorKind, IoContext, Result};

use super::document::EXPORT_AGAIN;

const MAX_FILE_BYTES: u64 = 1 << 30;
/// How many folders above its own a model that is in no world may reach.
const MAX_PARENT_FOLDERS: usize = 3;
/// The endings of what such a model may name outside its own folder: images and buffers.
const SHARED_FILE_ENDINGS: [&str; 8] = ["png", "jpg", "jpeg", "webp", "ktx2", "avif", "dds", "bin"];

/// The part of the file system that a model may read.
#[derive(Debug)]
pub(super) struct ResourceFolder {
    /// The model's file, as errors name it.
    model: PathBuf,
    /// The folder that every file which the model names must lie in.
    pub root: PathBuf,
    /// The path of the model's file from the root.
    pub model_from_root: PathBuf,
    /// The folder in which the model may name any file. In the rest of the root, it may name only
    /// images and buffers.
    trusted: PathBuf,
}

impl ResourceFolder {
    /// Lets a model name any file in the folder `root`.
    pub(super) fn within(model: &Path, root: &Path) -> Self {
        Self {
            model: model.to_owned(),
            root: root.to_owned(),
            model_from_root: model.strip_prefix(root).unwrap_or(model).to_owned(),
            trusted: root.to_owned(),
        }
    }

    /// Lets a model name any file in its own folder, and images and buffers as far up as its `uris` reach.
    pub(super) fn around<'a>(model: &Path, uris: impl Iterator<Item = &'a str>) -> Result<Self> {
        let own_folder = Self::within(model, &model.with_file_name(""));
        let levels_up = uris.map(levels_up).filter(|&levels| levels <= MAX_PARENT_FOLDERS).max();
        let levels_up = levels_up.unwrap_or(0);
        if levels_up == 0 {
            return Ok(own_folder);
        }
        let real_folder = real_folder(&own_folder.root)?;
        let Some(root) = real_folder.ancestors().nth(levels_up) else { return Ok(own_folder) };
        let wider = Self::within(&real_folder.join(&own_folder.model_from_root), root);
        Ok(Self { root: wider.root, model_from_root: wider.model_from_root, ..own_folder })
    }

    /// The bytes that a URI embeds, or those of the file that it names.
    pub(super) fn read(&self, uri: &str) -> Result<Vec<u8>> {
        if is_embedded(uri) {
            let invalid =
                || Error::new(&self.model, "its embedded data is not base64", EXPORT_AGAIN);
            return decode_data_uri(uri).ok_or_else(invalid);
        }
        let file = self.root.join(self.path_from_root(uri)?);
        match file.canonicalize() {
            Ok(real_file) if !self.may_read(&real_file)? => Err(self.outside_root(uri)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let cause = format!("it needs `{}`, which is missing", decode_uri(uri));
                let help = format!("put that file at {}", file.display());
                Err(Error::new(&self.model, cause, help).with_kind(ErrorKind::NotFound))
            }
            // Reading the file reports any other problem.
            _ => read_file(&file),
        }
    }

    /// Whether the model may name a file, whose path has had its symbolic links resolved.
    pub(super) fn may_read(&self, real_file: &Path) -> Result<bool> {
        if real_file.starts_with(real_folder(&self.trusted)?) {
            return Ok(true);
        }
        let ending = real_file.extension().unwrap_or_default();
        let is_shared = SHARED_FILE_ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known));
        Ok(is_shared && real_file.starts_with(real_folder(&self.root)?))
    }

    /// The normalised path from the root to the file that a URI names. Fails if that leaves the root.
    pub(super) fn path_from_root(&self, uri: &str) -> Result<PathBuf> {
        let has_scheme_or_drive = uri.contains(':');
        if has_scheme_or_drive {
            return Err(self.outside_root(uri));
        }
        let written = self.model_from_root.with_file_name("").join(decode_uri(uri));
        let mut path = PathBuf::new();
        for component in written.components() {
            match component {
                Component::Normal(name) => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.file_name().is_some() => {
                    path.pop();
                }
                _ => return Err(self.outside_root(uri)),
            }
        }
        Ok(path)
    }

    fn outside_root(&self, uri: &str) -> Error {
        let folder = self.trusted.join("");
        let cause =
            format!("it needs `{}`, which is outside {}", decode_uri(uri), folder.display());
        let help =
            "export it as one .glb, or copy it with all that it needs into the world's assets/";
        Error::new(&self.model, cause, help)
    }
}

/// A folder's path with its symbolic links resolved. An empty path is the working folder.
fn real_folder(folder: &Path) -> Result<PathBuf> {
    folder.join(".").canonicalize().in_file(folder)
}

/// How many folders above the model's a relative URI climbs.
fn levels_up(uri: &str) -> usize {
    let mut depth: isize = 0;
    let mut least_depth = 0;
    for step in decode_uri(uri).split('/') {
        match step {
            "" | "." => {}
            ".." => depth -= 1,
            _ => depth += 1,
        }
        least_depth = least_depth.min(depth);
    }
    least_depth.unsigned_abs()
}

/// Whether a URI holds its data itself, and names no file.
pub(super) fn is_embedded(uri: &str) -> bool {
    uri.starts_with("data:")
}

/// The bytes in a base64 data URI, with or without padding.
fn decode_data_uri(uri: &str) -> Option<Vec<u8>> {
    let (_, digits) = uri.split_once(";base64,")?;
    STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()
}

/// A relative URI as a path, with its percent escapes decoded and with forward slashes.
pub(super) fn decode_uri(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

/// Reads a whole file, unless it is too large or is a Git LFS pointer.
pub(super) fn read_file(file: &Path) -> Result<Vec<u8>> {
    if fs::metadata(file).in_file(file)?.len() > MAX_FILE_BYTES {
        return Err(Error::new(file, "the file is larger than 1 GiB", "split the model"));
    }
    let bytes = fs::read(file).in_file(file)?;
    wold_core::refuse_lfs_pointer(&bytes, file)?;
    Ok(bytes)
}
