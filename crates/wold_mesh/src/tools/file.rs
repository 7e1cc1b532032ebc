//! Opens a glTF file and those that it names.

use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use base64::Engine;
use gltf::json::Root;
use gltf::{Document, Glb};
use wold_core::{Error, IoContext, Result};

use super::{Picture, Scene, scene};

const MAX_FILE_BYTES: u64 = 1 << 30;
const EXPORT_AGAIN: &str = "export the model again, as glTF 2.0";

/// Extensions that a file may require.
const SUPPORTED: [&str; 10] = [
    "KHR_lights_punctual",
    "KHR_materials_clearcoat",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_texture_transform",
];

/// A `.gltf` or `.glb` file whose structure is sound.
#[derive(Debug)]
pub struct GltfFile {
    path: PathBuf,
    root: PathBuf,
    document: Document,
    blob: Option<Vec<u8>>,
}

impl GltfFile {
    /// Opens the file at `path`. Those that it names must lie within the folder `root`.
    pub fn open(path: &Path, root: &Path) -> Result<Self> {
        let bytes = read(path)?;
        let damaged = |cause: String| {
            Error::new(path, format!("this model cannot be read: {cause}"), EXPORT_AGAIN)
        };
        let (json, blob) = if bytes.starts_with(b"glTF") {
            let stated = bytes
                .get(8..)
                .and_then(<[u8]>::first_chunk)
                .map(|length| u32::from_le_bytes(*length));
            let whole = stated
                .and_then(|length| bytes.get(..length as usize))
                .filter(|whole| whole.len() >= 20);
            let whole = whole.ok_or_else(|| {
                Error::new(path, "the file is cut off", "copy or export it again")
            })?;
            let glb = Glb::from_slice(whole).map_err(|error| damaged(error.to_string()))?;
            (glb.json, glb.bin.map(Vec::from))
        } else {
            (bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(&bytes).into(), None)
        };
        let mut json: serde_json::Value =
            serde_json::from_slice(json.trim_ascii_end()).map_err(|error| {
                Error::new(
                    path,
                    format!("this is not a glTF model: {error}"),
                    "export it as .glb or .gltf",
                )
            })?;
        let required = json
            .as_object_mut()
            .and_then(|json| json.remove("extensionsRequired"))
            .unwrap_or_default();
        let mut required =
            required.as_array().into_iter().flatten().filter_map(|name| name.as_str());
        if let Some(name) = required.find(|name| !SUPPORTED.contains(name)) {
            let what = if name.contains("draco") { "Draco compression" } else { "that extension" };
            let cause = format!("it requires {name}, which is not supported");
            return Err(Error::new(path, cause, format!("export it without {what}")));
        }
        // `extras` are kept as raw text, so this has to be read from text.
        let json: Root =
            serde_json::from_str(&json.to_string()).map_err(|error| damaged(error.to_string()))?;
        // The library's validation looks these up unchecked.
        let mut attributes = json
            .meshes
            .iter()
            .flat_map(|mesh| &mesh.primitives)
            .flat_map(|part| part.attributes.values());
        if attributes.any(|index| index.value() >= json.accessors.len()) {
            return Err(damaged("a mesh names an accessor that does not exist".into()));
        }
        let document = Document::from_json(json).map_err(|error| damaged(error.to_string()))?;
        Ok(Self { path: path.to_owned(), root: root.to_owned(), document, blob })
    }

    /// The other files that it names, by their paths within the root. Some may not exist.
    pub fn dependencies(&self) -> Result<Vec<PathBuf>> {
        let json = self.document.as_json();
        let uris = json
            .buffers
            .iter()
            .map(|buffer| &buffer.uri)
            .chain(json.images.iter().map(|image| &image.uri));
        uris.flatten()
            .filter(|uri| !uri.starts_with("data:"))
            .map(|uri| self.within_root(uri))
            .collect()
    }

    /// Reads its default scene.
    pub fn read(&self) -> Result<Scene> {
        let json = self.document.as_json();
        let buffers = json.buffers.iter().map(|buffer| match &buffer.uri {
            Some(uri) => self.fetch(uri),
            None => Ok(self.blob.clone().unwrap_or_default()),
        });
        let buffers: Vec<Vec<u8>> = buffers.collect::<Result<_>>()?;
        let damaged = |cause: String| Error::new(&self.path, cause, EXPORT_AGAIN);
        let (mut scene, images) = scene::read(&self.document, &buffers).map_err(damaged)?;
        for index in images {
            let image = &json.images[index];
            let view = image.buffer_view.and_then(|view| self.document.views().nth(view.value()));
            let bytes = match (&image.uri, view) {
                (Some(uri), _) => self.fetch(uri)?,
                (_, Some(view)) => {
                    super::accessor::bytes(&view, &buffers).map_err(damaged)?.to_vec()
                }
                _ => return Err(damaged(format!("image {index} has no data"))),
            };
            let uri = image.uri.as_deref().filter(|uri| !uri.starts_with("data:")).map(unescaped);
            let name = image.name.clone().unwrap_or_else(|| format!("image {index}"));
            scene.images.push(Picture { uri, name, bytes });
        }
        Ok(scene)
    }

    fn fetch(&self, uri: &str) -> Result<Vec<u8>> {
        if let Some(data) = uri.strip_prefix("data:") {
            let digits =
                data.split_once(";base64,").map(|(_, digits)| digits.trim_end_matches('='));
            let bytes = digits.and_then(|digits| {
                base64::engine::general_purpose::STANDARD_NO_PAD.decode(digits).ok()
            });
            return bytes.ok_or_else(|| {
                Error::new(&self.path, "its embedded data is not base64", EXPORT_AGAIN)
            });
        }
        let file = self.root.join(self.within_root(uri)?);
        match file.canonicalize() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                let cause = format!("it needs `{}`, which is missing", unescaped(uri));
                Err(Error::new(&self.path, cause, format!("put that file at {}", file.display())))
            }
            Ok(real)
                if !real.starts_with(self.root.join(".").canonicalize().in_file(&self.root)?) =>
            {
                Err(self.outside(uri))
            }
            _ => read(&file),
        }
    }

    fn within_root(&self, uri: &str) -> Result<PathBuf> {
        let own = self.path.strip_prefix(&self.root).unwrap_or(&self.path);
        let (written, mut path) = (own.with_file_name("").join(unescaped(uri)), PathBuf::new());
        for part in written.components() {
            match part {
                Component::Normal(name) if !uri.contains(':') => path.push(name),
                Component::CurDir => {}
                Component::ParentDir if path.pop() => {}
                _ => return Err(self.outside(uri)),
            }
        }
        Ok(path)
    }

    fn outside(&self, uri: &str) -> Error {
        let cause = format!(
            "it needs `{}`, which is outside {}",
            unescaped(uri),
            self.root.join("").display()
        );
        Error::new(
            &self.path,
            cause,
            "export it as one .glb, or copy it with all that it needs into the world's assets/",
        )
    }
}

fn unescaped(uri: &str) -> String {
    percent_encoding::percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

fn read(file: &Path) -> Result<Vec<u8>> {
    if fs::metadata(file).in_file(file)?.len() > MAX_FILE_BYTES {
        return Err(Error::new(file, "the file is larger than 1 GiB", "split the model"));
    }
    let bytes = fs::read(file).in_file(file)?;
    wold_core::refuse_lfs_pointer(&bytes, file)?;
    Ok(bytes)
}
