//! Brings files, materials, vegetation layers and cameras into the world.

use std::path::{Path, PathBuf};

use wold_core::Error;
use wold_schema::Schema;
use wold_source::Material;
use wold_source::editing::{TableKind, TableRef, to_table};

use crate::Editor;

/// What one of a material's images is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ImageRole {
    Albedo,
    Normal,
    Height,
}

impl ImageRole {
    /// Guesses the role from the `words` in a file's name. It is `None` for a map that the ground has no use for.
    fn guess(words: &[&str]) -> Option<Self> {
        const NORMAL: &[&str] = &["normal", "normalgl", "nor", "nrm", "n"];
        const HEIGHT: &[&str] = &["height", "disp", "displacement", "bump", "h"];
        const UNUSED: &[&str] = &[
            "rough",
            "roughness",
            "ao",
            "arm",
            "orm",
            "metallic",
            "metalness",
            "ambientocclusion",
            "normaldx",
        ];
        let has_any = |known: &[&str]| words.iter().any(|word| known.contains(word));
        if has_any(NORMAL) {
            Some(Self::Normal)
        } else if has_any(HEIGHT) {
            Some(Self::Height)
        } else if has_any(UNUSED) {
            None
        } else {
            Some(Self::Albedo)
        }
    }
}

impl Editor<'_, '_, '_> {
    /// Copies a file into the world, and gives its path there.
    pub(crate) fn import(&mut self, file: &Path) -> Option<String> {
        let outcome = self.document.session.import(file);
        let path = self.ok_or_report(outcome)?;
        self.say(format!("Added {path}"));
        self.state.listing.revision = None;
        Some(path)
    }

    /// Adds a material whose albedo, normal and height maps are told apart by their names.
    pub(crate) fn add_material(&mut self, files: &[PathBuf]) -> Option<()> {
        let mut material = Material::default();
        for file in files {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            let mut words: Vec<&str> =
                stem.split(|letter: char| !letter.is_alphanumeric()).collect();
            words.retain(|word| !word.is_empty());
            let Some(role) = ImageRole::guess(&words) else { continue };

            let not_an_image = |cause| Error::new(file, cause, "choose PNG or JPEG images");
            self.ok_or_report(image::image_dimensions(file).map_err(not_an_image))?;
            let path = Some(self.import(file)?);
            match role {
                ImageRole::Albedo => material.albedo = path,
                ImageRole::Normal => material.normal = path,
                ImageRole::Height => material.height = path,
            }
            if role == ImageRole::Albedo || material.name.is_empty() {
                material.name = self.free_name(words.first().unwrap_or(&"material"));
            }
        }
        self.add_to_world(TableKind::Material, &material)
    }

    /// A name like `stem` that no material, vegetation layer or camera has.
    pub(crate) fn free_name(&self, stem: &str) -> String {
        let is_taken = |name: &str| {
            let kinds = [TableKind::Material, TableKind::Vegetation, TableKind::Camera];
            kinds
                .into_iter()
                .any(|kind| self.draft().entry(&TableRef::of_world(kind, name)).is_some())
        };
        let mut name = stem.to_owned();
        let mut number = 1;
        while is_taken(&name) {
            number += 1;
            name = format!("{stem} {number}");
        }
        name
    }

    /// Adds a table to `world.toml`, and takes up the brush for it if it can be painted.
    pub(crate) fn add_to_world(&mut self, kind: TableKind, value: &impl Schema) -> Option<()> {
        let label = format!("add a {}", kind.key());
        let item = self.edit(&label, |draft| draft.add("", kind, to_table(value)))?;
        if kind != TableKind::Camera {
            self.state.tools.paint_with(&item.name);
            self.select([item]);
        }
        Some(())
    }
}
