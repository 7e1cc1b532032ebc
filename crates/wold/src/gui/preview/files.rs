//! The files that a preview reloads when they change. One that breaks leaves its last good version showing.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use bevy::prelude::*;
use bevy_wold::face::{FaceMapping, FaceRules};
use bevy_wold::prelude::*;
use bevy_wold::shading::{Highlight, MaterialFile, texture_to_image};
use bevy_wold::video::{EncodedFilm, Film};
use wold_core::{Error, IoContext, Result, TextFile};
use wold_face::{Mapping, Rules};
use wold_material::{FILM_EXTENSION, FileUsage, MaterialDefinition, Texture};

/// What a file is for.
pub(super) enum FileRole {
    /// A material file, for one slot of the model.
    Material { slot: String },
    /// The rules of the face.
    Rules,
    /// What the face's morph targets mean.
    Mapping,
}

/// What a file holds, once it is parsed.
enum Contents {
    Material { slot: String, material: DecodedMaterial },
    Rules(Arc<Rules>),
    Mapping(Mapping),
}

/// A material file, with the textures and the film that it names.
struct DecodedMaterial {
    definition: MaterialDefinition,
    textures: BTreeMap<FileUsage, Texture>,
    film: Option<EncodedFilm>,
}

/// When each of some files was last modified, as of reading it. `None` is for a missing file.
#[derive(Default)]
struct ModifiedTimes(BTreeMap<PathBuf, Option<SystemTime>>);

impl ModifiedTimes {
    /// Notes when `file` was last modified. Call it before reading the file, so that no change is missed.
    fn record(&mut self, file: &Path) {
        self.0.insert(file.to_owned(), modified_time(file));
    }

    /// Whether any of the files has been modified, made or removed since it was recorded.
    fn has_any_changed(&self) -> bool {
        self.0.iter().any(|(file, recorded)| modified_time(file) != *recorded)
    }
}

fn modified_time(file: &Path) -> Option<SystemTime> {
    fs::metadata(file).and_then(|metadata| metadata.modified()).ok()
}

/// One file that was given on the command line.
struct WatchedFile {
    role: FileRole,
    path: PathBuf,
    /// Those of the file itself, and of the files that it names.
    modified_times: ModifiedTimes,
    /// The last version that could be read.
    contents: Contents,
    /// Why the present version cannot be read, if it cannot.
    error: Option<Error>,
}

/// The material, rules and mapping files of a preview.
#[derive(Resource)]
pub(super) struct WatchedFiles {
    files: Vec<WatchedFile>,
    /// Replaces the highlight of each Cook-Torrance material.
    highlight: Option<Highlight>,
    /// Whether anything has changed since it was last put on the model.
    is_dirty: bool,
}

impl WatchedFiles {
    /// No files yet. `highlight` replaces that of each Cook-Torrance material.
    pub(super) fn new(highlight: Option<Highlight>) -> Self {
        Self { files: Vec::new(), highlight, is_dirty: true }
    }

    /// Reads the file at `path`, and watches it from now on.
    pub(super) fn add(&mut self, role: FileRole, path: &Path) -> Result<()> {
        let mut modified_times = ModifiedTimes::default();
        let contents = read_file(&role, path, &mut modified_times)?;
        let path = path.to_owned();
        self.files.push(WatchedFile { role, path, modified_times, contents, error: None });
        Ok(())
    }

    /// The highlight that replaces each Cook-Torrance material's own, if one does.
    pub(super) fn highlight(&self) -> Option<Highlight> {
        self.highlight
    }

    /// Replaces the highlight of each Cook-Torrance material.
    pub(super) fn set_highlight(&mut self, highlight: Highlight) {
        self.highlight = Some(highlight);
        self.is_dirty = true;
    }

    /// The face's rules: those of the rules file, or else the built-in ones.
    pub(super) fn rules(&self) -> Arc<Rules> {
        for file in &self.files {
            if let Contents::Rules(rules) = &file.contents {
                return Arc::clone(rules);
            }
        }
        Arc::default()
    }

    /// The contents of the mapping file, if there is one.
    pub(super) fn mapping(&self) -> Option<&Mapping> {
        self.files.iter().find_map(|file| match &file.contents {
            Contents::Mapping(mapping) => Some(mapping),
            _ => None,
        })
    }

    /// Whether any material file is of glass.
    pub(super) fn has_glass(&self) -> bool {
        self.files.iter().any(|file| match &file.contents {
            Contents::Material { material, .. } => {
                matches!(material.definition, MaterialDefinition::Glass(_))
            }
            _ => false,
        })
    }

    /// The error of each file that cannot be read at present.
    pub(super) fn errors(&self) -> impl Iterator<Item = &Error> {
        self.files.iter().filter_map(|file| file.error.as_ref())
    }

    /// Reads each file again that has changed, or names one that has, and warns of any that fail.
    fn reload_changed(&mut self) {
        for file in &mut self.files {
            if !file.modified_times.has_any_changed() {
                continue;
            }
            file.modified_times = ModifiedTimes::default();
            match read_file(&file.role, &file.path, &mut file.modified_times) {
                Ok(contents) => {
                    file.contents = contents;
                    file.error = None;
                    self.is_dirty = true;
                }
                Err(error) => {
                    eprintln!("warning: {error}");
                    file.error = Some(error);
                }
            }
        }
    }
}

/// Reloads the files that have changed, and puts the latest of all on the model.
pub(super) fn reload_and_apply(
    mut watched: ResMut<WatchedFiles>,
    model: Single<(&mut SlotMaterials, Option<&mut Face>)>,
    assets: Res<AssetServer>,
) {
    watched.reload_changed();
    if !watched.is_dirty {
        return;
    }
    watched.is_dirty = false;
    let (mut slots, mut face) = model.into_inner();
    for file in &watched.files {
        match (&file.contents, &mut face) {
            (Contents::Material { slot, material }, _) => {
                let asset = material.to_asset(watched.highlight, &assets);
                slots.0.insert(slot.clone(), assets.add(asset));
            }
            (Contents::Rules(rules), Some(face)) => {
                face.rules = Some(assets.add(FaceRules(Arc::clone(rules))));
            }
            (Contents::Mapping(mapping), Some(face)) => {
                face.mapping = Some(assets.add(FaceMapping(mapping.clone())));
            }
            (Contents::Rules(_) | Contents::Mapping(_), None) => {}
        }
    }
}

/// Reads and parses a file. Each file that this opens is recorded in `modified_times`, even if it fails.
fn read_file(role: &FileRole, path: &Path, modified_times: &mut ModifiedTimes) -> Result<Contents> {
    modified_times.record(path);
    let text = TextFile::read(path)?;
    match role {
        FileRole::Rules => Ok(Contents::Rules(Arc::new(Rules::parse(&text)?))),
        FileRole::Mapping => Ok(Contents::Mapping(Mapping::parse(&text)?)),
        FileRole::Material { slot } => {
            let material = DecodedMaterial::read(&text, path, modified_times)?;
            Ok(Contents::Material { slot: slot.clone(), material })
        }
    }
}

impl DecodedMaterial {
    /// Parses the `text` of the material file at `path`, and reads the files that it names.
    fn read(text: &TextFile, path: &Path, modified_times: &mut ModifiedTimes) -> Result<Self> {
        let (definition, written_paths) = MaterialDefinition::parse(text)?;
        let absolute_path = std::path::absolute(path).in_file(path)?;
        let mut material = Self { definition, textures: BTreeMap::new(), film: None };
        for (usage, written) in written_paths {
            let file = wold_material::resolve(&absolute_path, &written);
            modified_times.record(&file);
            if usage == FileUsage::Film {
                material.film = Some(read_film(&file)?);
            } else {
                let bytes = fs::read(&file).in_file(&file)?;
                let pixels = wold_material::decode(usage, &bytes, &file)?;
                material.textures.insert(usage, Texture::new(usage, &pixels));
            }
        }
        Ok(material)
    }

    /// Adds the textures and the film to `assets`, and gives the material that uses them.
    /// `highlight` replaces a Cook-Torrance material's own.
    fn to_asset(&self, highlight: Option<Highlight>, assets: &AssetServer) -> MaterialFile {
        let mut definition = self.definition;
        if let MaterialDefinition::CookTorrance(settings) = &mut definition
            && let Some(highlight) = highlight
        {
            settings.highlight = highlight;
        }
        let mut files = BTreeMap::new();
        for (&usage, texture) in &self.textures {
            files.insert(usage, assets.add(texture_to_image(texture.clone())).untyped());
        }
        if let Some(encoded) = &self.film
            && let Ok(film) = Film::new(encoded.clone(), |_, plane| assets.add(plane))
        {
            files.insert(FileUsage::Film, assets.add(film).untyped());
        }
        MaterialFile { definition, files }
    }
}

/// Reads a `.wfilm` file, or converts any other video with ffmpeg.
fn read_film(file: &Path) -> Result<EncodedFilm> {
    let is_converted = file.extension().is_some_and(|extension| extension == FILM_EXTENSION);
    let bytes =
        if is_converted { fs::read(file).in_file(file)? } else { wold_film::convert(file)? };
    EncodedFilm::decode(&bytes, file)
}
