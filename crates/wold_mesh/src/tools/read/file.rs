//! Opens a glTF file, and the buffers and images that it names.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use wold_core::{Error, Result};

use super::buffers::Buffers;
use super::derived_images::ImageRecipe;
use super::document::{self, EXPORT_AGAIN, ParsedFile};
use super::meshopt_views::is_fallback_buffer;
use super::resources::{ResourceFolder, decode_uri, is_embedded, read_file};
use super::scene::{SceneWithoutImages, read_scene};
use crate::tools::images::{self, decode_image};
use crate::tools::{EncodedImage, Scene};

/// A `.gltf`, `.glb` or `.vrm` file whose JSON is valid. Its buffers and images are not read yet.
#[derive(Debug)]
pub struct GltfFile {
    path: PathBuf,
    folder: ResourceFolder,
    parsed: ParsedFile,
}

impl GltfFile {
    /// Opens the model at `path`. The files that it names must lie within the folder `root`.
    pub fn open(path: &Path, root: &Path) -> Result<Self> {
        let parsed = document::parse(&read_file(path)?, path)?;
        Ok(Self { path: path.to_owned(), folder: ResourceFolder::within(path, root), parsed })
    }

    /// Opens a model that is in no world, such as one of an asset pack.
    ///
    /// It may name any file in its own folder. It may also name images and buffers that lie up to
    /// three folders higher, as in `../textures`.
    pub fn open_standalone(path: &Path) -> Result<Self> {
        let parsed = document::parse(&read_file(path)?, path)?;
        let folder = ResourceFolder::around(path, file_uris(&parsed))?;
        Ok(Self { path: path.to_owned(), folder, parsed })
    }

    /// Reads a model from the bytes of a file that names no other. Errors name `path`.
    pub fn from_bytes(bytes: &[u8], path: &Path) -> Result<Self> {
        let parsed = document::parse(bytes, path)?;
        if let Some(uri) = file_uris(&parsed).next() {
            return Err(Error::new(path, format!("it needs `{uri}`"), "export it as one .glb"));
        }
        Ok(Self { path: path.to_owned(), folder: ResourceFolder::within(path, path), parsed })
    }

    /// The folder that holds the model and all that it names.
    pub fn root(&self) -> &Path {
        &self.folder.root
    }

    /// The path of the model's own file from the [root](Self::root).
    pub fn path_from_root(&self) -> &Path {
        &self.folder.model_from_root
    }

    /// The paths, from the [root](Self::root), of the other files that the model names. Some may not exist.
    pub fn dependencies(&self) -> Result<Vec<PathBuf>> {
        file_uris(&self.parsed).map(|uri| self.folder.path_from_root(uri)).collect()
    }

    /// Those of the [dependencies](Self::dependencies) that exist, and that the model may read.
    pub fn existing_dependencies(&self) -> Result<Vec<PathBuf>> {
        let mut existing = Vec::new();
        for path in self.dependencies()? {
            if let Ok(real_file) = self.root().join(&path).canonicalize()
                && self.folder.may_read(&real_file)?
            {
                existing.push(path);
            }
        }
        Ok(existing)
    }

    /// Reads the model's default scene, with the images that its materials use.
    pub fn read(&self) -> Result<Scene> {
        let buffers = self.read_buffers()?;
        let SceneWithoutImages { mut scene, images, warnings } =
            read_scene(&self.parsed, &buffers).map_err(|cause| self.invalid(cause))?;
        for recipe in images {
            scene.images.push(self.make_image(recipe, &buffers)?);
        }
        scene.warnings = warnings.for_file(&self.path);
        Ok(scene)
    }

    fn read_buffers(&self) -> Result<Buffers> {
        let ParsedFile { document, json, binary_chunk, .. } = &self.parsed;
        let mut stored = Vec::new();
        for (index, buffer) in document.as_json().buffers.iter().enumerate() {
            stored.push(match &buffer.uri {
                _ if is_fallback_buffer(&json["buffers"][index]) => Vec::new(),
                Some(uri) => self.folder.read(uri)?,
                None if index == 0 => binary_chunk.clone().unwrap_or_default(),
                None => Vec::new(),
            });
        }
        Buffers::new(json, stored).map_err(|cause| self.invalid(cause))
    }

    /// Makes one of the scene's images: the file's own if that will do, and otherwise a PNG.
    fn make_image(&self, recipe: ImageRecipe, buffers: &Buffers) -> Result<EncodedImage> {
        let main = self.read_image(recipe.main_image(), buffers)?;
        if matches!(recipe, ImageRecipe::Unchanged(_)) && !images::needs_transcoding(&main.bytes) {
            return Ok(main);
        }
        let texels = recipe.make(|index| {
            let image = self.read_image(index, buffers)?;
            let file = match &image.uri {
                Some(uri) => self.path.with_file_name("").join(uri),
                None => self.path.clone(),
            };
            decode_image(&image.bytes, &file)
        })?;
        Ok(EncodedImage {
            uri: None,
            name: main.uri.unwrap_or(main.name),
            bytes: images::quick_png(&texels),
        })
    }

    /// Reads the document's image at `index`, from its URI or its buffer view.
    fn read_image(&self, index: usize, buffers: &Buffers) -> Result<EncodedImage> {
        let document = &self.parsed.document;
        let image = &document.as_json().images[index];
        let view = image.buffer_view.and_then(|view| document.views().nth(view.value()));
        let bytes = if let Some(uri) = &image.uri {
            self.folder.read(uri)?
        } else if let Some(view) = view {
            buffers.view(&view).map_err(|cause| self.invalid(cause))?.to_vec()
        } else {
            return Err(self.invalid(format!("image {index} has no data")));
        };
        Ok(EncodedImage {
            uri: image.uri.as_deref().filter(|uri| !is_embedded(uri)).map(decode_uri),
            name: image.name.clone().unwrap_or_else(|| format!("image {index}")),
            bytes,
        })
    }

    fn invalid(&self, cause: impl Display) -> Error {
        Error::new(&self.path, cause, EXPORT_AGAIN)
    }
}

/// The URIs of the buffers and images that lie in other files.
fn file_uris(parsed: &ParsedFile) -> impl Iterator<Item = &str> {
    let json = parsed.document.as_json();
    let buffer_uris = json.buffers.iter().filter_map(|buffer| buffer.uri.as_deref());
    let image_uris = json.images.iter().filter_map(|image| image.uri.as_deref());
    buffer_uris.chain(image_uris).filter(|uri| !is_embedded(uri))
}
