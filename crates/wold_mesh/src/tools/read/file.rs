//! Opens a glTF file, and the buffers and images that it names.

use std::fmt::Display;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use gltf::Document;
use wold_core::{Error, ErrorKind, IoContext, Result};

use super::accessor::view_bytes;
use super::document::{self, EXPORT_AGAIN};
use super::scene::read_scene;
use crate::tools::{EncodedImage, Scene};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// A `.gltf` or `.glb` file whose JSON is valid. Its buffers and images are not read yet.
#[derive(Debug)]
pub struct GltfFile {
    path: PathBuf,
    /// The folder that every file which the model names must lie in.
    root: PathBuf,
    document: Document,
    /// The binary chunk of a `.glb` file.
    binary_chunk: Option<Vec<u8>>,
}

impl GltfFile {
    /// Opens the model at `path`. The files that it names must lie within the folder `root`.
    pub fn open(path: &Path, root: &Path) -> Result<Self> {
        let (document, binary_chunk) = document::parse(&read_file(path)?, path)?;
        Ok(Self { path: path.to_owned(), root: root.to_owned(), document, binary_chunk })
    }

    /// The paths, from the root folder, of the other files that the model names. Some may not exist.
    pub fn dependencies(&self) -> Result<Vec<PathBuf>> {
        let json = self.document.as_json();
        let buffer_uris = json.buffers.iter().filter_map(|buffer| buffer.uri.as_deref());
        let image_uris = json.images.iter().filter_map(|image| image.uri.as_deref());
        let file_uris = buffer_uris.chain(image_uris).filter(|uri| !is_embedded(uri));
        file_uris.map(|uri| self.path_from_root(uri)).collect()
    }

    /// Reads the model's default scene, with the images that its materials use.
    pub fn read(&self) -> Result<Scene> {
        let mut buffers = Vec::new();
        for buffer in &self.document.as_json().buffers {
            buffers.push(match &buffer.uri {
                Some(uri) => self.read_uri(uri)?,
                None => self.binary_chunk.clone().unwrap_or_default(),
            });
        }
        let (mut scene, used_images) =
            read_scene(&self.document, &buffers).map_err(|cause| self.invalid(cause))?;
        for index in used_images {
            scene.images.push(self.read_image(index, &buffers)?);
        }
        Ok(scene)
    }

    /// Reads the document's image at `index`, from its URI or its buffer view.
    fn read_image(&self, index: usize, buffers: &[Vec<u8>]) -> Result<EncodedImage> {
        let image = &self.document.as_json().images[index];
        let view = image.buffer_view.and_then(|view| self.document.views().nth(view.value()));
        let bytes = if let Some(uri) = &image.uri {
            self.read_uri(uri)?
        } else if let Some(view) = view {
            view_bytes(&view, buffers).map_err(|cause| self.invalid(cause))?.to_vec()
        } else {
            return Err(self.invalid(format!("image {index} has no data")));
        };
        Ok(EncodedImage {
            uri: image.uri.as_deref().filter(|uri| !is_embedded(uri)).map(decode_uri),
            name: image.name.clone().unwrap_or_else(|| format!("image {index}")),
            bytes,
        })
    }

    /// The bytes that a URI embeds, or those of the file that it names.
    fn read_uri(&self, uri: &str) -> Result<Vec<u8>> {
        if is_embedded(uri) {
            return decode_data_uri(uri)
                .ok_or_else(|| self.invalid("its embedded data is not base64"));
        }
        let file = self.root.join(self.path_from_root(uri)?);
        match file.canonicalize() {
            Ok(real_file) => {
                // A symbolic link may lead out of the root. The `.` makes an empty root a valid path.
                let real_root = self.root.join(".").canonicalize().in_file(&self.root)?;
                if !real_file.starts_with(real_root) {
                    return Err(self.outside_root(uri));
                }
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                let cause = format!("it needs `{}`, which is missing", decode_uri(uri));
                let help = format!("put that file at {}", file.display());
                return Err(Error::new(&self.path, cause, help).with_kind(ErrorKind::NotFound));
            }
            // Reading the file reports any other problem.
            Err(_) => {}
        }
        read_file(&file)
    }

    /// The normalised path from the root to the file that a URI names. Fails if that leaves the root.
    fn path_from_root(&self, uri: &str) -> Result<PathBuf> {
        let has_scheme_or_drive = uri.contains(':');
        if has_scheme_or_drive {
            return Err(self.outside_root(uri));
        }
        let model = self.path.strip_prefix(&self.root).unwrap_or(&self.path);
        let written = model.with_file_name("").join(decode_uri(uri));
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
        let root = self.root.join("");
        let cause = format!("it needs `{}`, which is outside {}", decode_uri(uri), root.display());
        let help =
            "export it as one .glb, or copy it with all that it needs into the world's assets/";
        Error::new(&self.path, cause, help)
    }

    fn invalid(&self, cause: impl Display) -> Error {
        Error::new(&self.path, cause, EXPORT_AGAIN)
    }
}

/// Whether a URI holds its data itself, and names no file.
fn is_embedded(uri: &str) -> bool {
    uri.starts_with("data:")
}

/// The bytes in a base64 data URI, with or without padding.
fn decode_data_uri(uri: &str) -> Option<Vec<u8>> {
    let (_, digits) = uri.split_once(";base64,")?;
    STANDARD_NO_PAD.decode(digits.trim_end_matches('=')).ok()
}

/// A relative URI as a path, with its percent escapes decoded and with forward slashes.
fn decode_uri(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

/// Reads a whole file, unless it is too large or is a Git LFS pointer.
fn read_file(file: &Path) -> Result<Vec<u8>> {
    if fs::metadata(file).in_file(file)?.len() > MAX_FILE_BYTES {
        return Err(Error::new(file, "the file is larger than 1 GiB", "split the model"));
    }
    let bytes = fs::read(file).in_file(file)?;
    wold_core::refuse_lfs_pointer(&bytes, file)?;
    Ok(bytes)
}
