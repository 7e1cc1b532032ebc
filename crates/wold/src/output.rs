//! Decides whether a command may write a file with `-o`.
//!
//! Running a command again replaces its earlier output. Anything else that is there may be
//! someone's work, and is replaced only with `--force`.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use same_file::is_same_file;
use serde::Deserialize;
use wold_core::{Error, IoContext, Result, TextFile};
use wold_flora::Dna;
use wold_mesh::tools::GltfFile;

use crate::target::{real_path, world_that_reserves};

/// How much of a file is read to tell its kind.
const SNIFFED_BYTES: u64 = 4096;
const IMPORTS_FILE: &str = "imports.toml";

/// A file that a command is about to write.
pub(crate) struct Output<'a> {
    file: &'a Path,
    force: bool,
    inputs: Vec<PathBuf>,
    world: Option<&'a Path>,
}

impl<'a> Output<'a> {
    /// With `force`, whatever file is there may be replaced.
    pub(crate) fn new(file: &'a Path, force: bool) -> Self {
        Self { file, force, inputs: Vec::new(), world: None }
    }

    /// The file, as the user named it.
    pub(crate) fn file(&self) -> &Path {
        self.file
    }

    /// Also protects files that the command reads.
    pub(crate) fn reading(mut self, inputs: impl IntoIterator<Item = impl Into<PathBuf>>) -> Self {
        self.inputs.extend(inputs.into_iter().map(Into::into));
        self
    }

    /// Also protects the assets and imports of the world that the command reads.
    pub(crate) fn reading_world(self, world: &'a Path) -> Self {
        Self { world: Some(crate::open::folder(world)), ..self }
    }

    /// Checks an output whose format follows from its extension, and returns the path to write.
    pub(crate) fn check(&self) -> Result<PathBuf> {
        self.check_with(|| {
            // The writer refuses an extension that it does not know, and names those that it does.
            let Some(kind) = FileKind::of_extension(self.file) else { return Ok(None) };
            let mut start = Vec::new();
            File::open(self.file)
                .and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start))
                .in_file(self.file)?;
            let is_same_kind = FileKind::of_content(&start) == kind;
            Ok((!is_same_kind).then(|| format!("this file is not {}", kind.description())))
        })
    }

    /// Checks an output that is to hold `dna`, and returns the path to write.
    pub(crate) fn check_dna(&self, dna: &Dna) -> Result<PathBuf> {
        self.check_with(|| {
            Ok(match Dna::read(self.file) {
                Ok(_) if dna.is_in_file(self.file) => None,
                Ok(_) => Some("this file holds other DNA".into()),
                Err(_) => Some("this file is not valid DNA".into()),
            })
        })
    }

    /// `content_objection` says why the content of an existing file must stay, if it must.
    fn check_with(
        &self,
        content_objection: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<PathBuf> {
        let existing = fs::metadata(self.file).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::new(self.file, "this is not a file", "name a file with -o"));
        }
        if !self.force {
            let mut objection = self.role_objection(existing.is_some())?;
            if let Some(existing) = existing.filter(|_| objection.is_none()) {
                if existing.permissions().readonly() {
                    objection = Some("this file is read-only".into());
                } else if existing.len() > 0 {
                    objection = content_objection()?;
                }
            }
            if let Some(cause) = objection {
                let help = "name another file with -o, or add --force to write this one anyway";
                return Err(Error::new(self.file, cause, help));
            }
        }
        // Writing renames a new file into place, which would replace a link instead of following it.
        Ok(if self.file.is_symlink() { real_path(self.file) } else { self.file.to_owned() })
    }

    /// Why the file must not be written because of what it is used for, if so.
    fn role_objection(&self, exists: bool) -> Result<Option<String>> {
        let real_file = real_path(self.file);
        let is_toml = real_file.extension().is_some_and(|own| own.eq_ignore_ascii_case("toml"));
        if is_toml && world_that_reserves(&real_file, &["layers"]).is_some() {
            return Ok(Some("every .toml file in a world's layers/ is a layer".into()));
        }
        if !exists {
            return Ok(None);
        }

        let is_output = |other: &PathBuf| is_same_file(other, self.file).unwrap_or(false);
        if self.inputs.iter().any(is_output) {
            return Ok(Some("this file is one of the command's inputs".into()));
        }
        let is_asset = |world: &Path| real_file.starts_with(real_path(&world.join("assets")));
        if self.world.is_some_and(is_asset) {
            return Ok(Some("this file is one of the world's assets".into()));
        }
        for world in self.worlds_nearby(&real_file) {
            if import_sources(&world)?.iter().any(is_output) {
                let record = world.join(IMPORTS_FILE);
                return Ok(Some(format!("{} names this file as a source", record.display())));
            }
        }
        Ok(None)
    }

    /// The worlds that may have imported the file: the command's own, those around the file,
    /// and those beside it or in the current folder.
    fn worlds_nearby(&self, real_file: &Path) -> Vec<PathBuf> {
        let mut folders = Vec::from_iter(self.world.map(Path::to_owned));
        // A world's bake is read in its place.
        folders.extend(self.world.map(|world| real_path(&world.join(".."))));
        folders.extend(real_file.ancestors().skip(1).map(Path::to_owned));
        folders.push(PathBuf::from("."));
        for parent in [real_file.with_file_name(""), PathBuf::from(".")] {
            let entries = fs::read_dir(parent).into_iter().flatten().flatten();
            folders.extend(entries.map(|entry| entry.path()));
        }
        folders.retain(|folder| {
            folder.join(IMPORTS_FILE).is_file() && folder.join(wold_source::MANIFEST_FILE).is_file()
        });
        folders
    }
}

/// The textures and buffers that a model names.
pub(crate) fn model_files(model: &Path) -> Result<Vec<PathBuf>> {
    let folder = model.with_file_name("");
    let within_folder = GltfFile::open(model, &folder)?.dependencies()?;
    Ok(within_folder.iter().map(|path| folder.join(path)).collect())
}

/// Every file that a world's `imports.toml` names.
fn import_sources(world: &Path) -> Result<Vec<PathBuf>> {
    #[derive(Deserialize)]
    struct Imports {
        #[serde(default)]
        heights: Vec<Import>,
        #[serde(default)]
        map: Vec<Import>,
    }
    #[derive(Deserialize)]
    struct Import {
        files: Vec<String>,
    }
    // Only the paths matter here, so a file of any format version will do.
    let imports: Imports = TextFile::read(&world.join(IMPORTS_FILE))?.parse(i64::MAX, |_| 0)?;
    let paths = imports.heights.iter().chain(&imports.map).flat_map(|import| &import.files);
    Ok(paths.map(|path| world.join(path.replace('\\', "/"))).collect())
}

/// What a file holds, as far as its first bytes tell.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum FileKind {
    Png,
    Tiff,
    Glb,
    Svg,
    Film,
    /// Binary data with no signature.
    Raw,
    /// Text, or a format that Wold never writes with `-o`.
    Other,
}

impl FileKind {
    const SIGNATURES: [(&[u8], Self); 12] = [
        (b"\x89PNG\r\n\x1a\n", Self::Png),
        (b"II*\0", Self::Tiff),
        (b"MM\0*", Self::Tiff),
        (b"II+\0", Self::Tiff),
        (b"MM\0+", Self::Tiff),
        (b"glTF", Self::Glb),
        (b"WOLDFILM", Self::Film),
        (b"WOLD", Self::Other),
        (b"\xff\xd8\xff\xe0", Self::Other),
        (b"\xff\xd8\xff\xe1", Self::Other),
        (b"\x76\x2f\x31\x01", Self::Other),
        (b"PK\x03\x04", Self::Other),
    ];

    fn of_extension(file: &Path) -> Option<Self> {
        match file.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "png" => Some(Self::Png),
            "tif" | "tiff" => Some(Self::Tiff),
            "glb" => Some(Self::Glb),
            "svg" => Some(Self::Svg),
            "wfilm" => Some(Self::Film),
            "r16" | "raw" => Some(Self::Raw),
            _ => None,
        }
    }

    fn of_content(start: &[u8]) -> Self {
        let signed = Self::SIGNATURES.iter().find(|(signature, _)| start.starts_with(signature));
        if let Some(&(_, kind)) = signed {
            return kind;
        }
        let text = String::from_utf8_lossy(start);
        // The last character may have been cut in two.
        let text = text.strip_suffix(char::REPLACEMENT_CHARACTER).unwrap_or(&text);
        let is_binary = text.contains(|letter: char| {
            letter == char::REPLACEMENT_CHARACTER || letter.is_control() && !letter.is_whitespace()
        });
        // The samples of level ground repeat, and may happen to be letters.
        let is_level = start.len() >= 4 && start.chunks(2).all(|sample| sample == &start[..2]);
        if is_binary || is_level {
            Self::Raw
        } else if text.contains("<svg") {
            Self::Svg
        } else {
            Self::Other
        }
    }

    fn description(self) -> &'static str {
        match self {
            Self::Png => "a PNG image",
            Self::Tiff => "a TIFF image",
            Self::Glb => "a glTF model",
            Self::Svg => "an SVG drawing",
            Self::Film => "a converted film",
            Self::Raw => "RAW heights",
            Self::Other => "of the kind that would be written",
        }
    }
}
