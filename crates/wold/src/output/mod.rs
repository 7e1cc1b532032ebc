//! Decides whether a command may write a file with `-o`.
//!
//! Running a command again replaces its earlier output. Anything else that is there may be
//! someone's work, and is replaced only with `--force`.

mod file_kind;

use std::fs::{self, Metadata};
use std::path::{Path, PathBuf};

use same_file::is_same_file;
use wold_core::{Error, Result};
use wold_flora::Dna;
use wold_mesh::tools::GltfFile;
use wold_source::imports::{self, ImportRecord};

use self::file_kind::FileKind;
use crate::commands::has_extension;
use crate::target::{real_path, world_that_reserves};

/// A file that a command is about to write.
pub(crate) struct Output<'a> {
    file: &'a Path,
    force: bool,
    /// The files that the command reads.
    inputs: Vec<PathBuf>,
    /// The folder of the world that the command reads, if any.
    world: Option<&'a Path>,
}

impl<'a> Output<'a> {
    /// Names the file to write. With `force`, whatever file is there may be replaced.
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
            let is_same_kind = FileKind::of_file(self.file)? == kind;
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

    /// Checks the output, and returns the path to write.
    ///
    /// `content_objection` says why the content of an existing file must stay, if it must.
    fn check_with(
        &self,
        content_objection: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<PathBuf> {
        let existing = fs::metadata(self.file).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(Error::new(self.file, "this is not a file", "name a file with -o"));
        }
        if !self.force
            && let Some(cause) = self.objection(existing.as_ref(), content_objection)?
        {
            let help = "name another file with -o, or add --force to write this one anyway";
            return Err(Error::new(self.file, cause, help));
        }
        // Writing renames a new file into place, which would replace a link instead of following it.
        Ok(if self.file.is_symlink() { real_path(self.file) } else { self.file.to_owned() })
    }

    /// Why the file must not be written, if so. `existing` describes the file that is there.
    fn objection(
        &self,
        existing: Option<&Metadata>,
        content_objection: impl FnOnce() -> Result<Option<String>>,
    ) -> Result<Option<String>> {
        if let Some(cause) = self.role_objection(existing.is_some())? {
            return Ok(Some(cause));
        }
        match existing {
            Some(file) if file.permissions().readonly() => {
                Ok(Some("this file is read-only".into()))
            }
            Some(file) if file.len() > 0 => content_objection(),
            _ => Ok(None),
        }
    }

    /// Why the file must not be written because of what it is used for, if so.
    fn role_objection(&self, exists: bool) -> Result<Option<String>> {
        let real_file = real_path(self.file);
        let is_toml = has_extension(&real_file, "toml");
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
            if ImportRecord::open(&world)?.files().any(is_output) {
                let record = world.join(imports::FILE);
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
            folder.join(imports::FILE).is_file()
                && folder.join(wold_source::MANIFEST_FILE).is_file()
        });
        folders
    }
}

/// The textures and buffers that a model names.
pub(crate) fn model_files(model: &Path) -> Result<Vec<PathBuf>> {
    let gltf = GltfFile::open_standalone(model)?;
    Ok(gltf.dependencies()?.iter().map(|path| gltf.root().join(path)).collect())
}
