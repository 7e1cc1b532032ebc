//! Brings files, materials and vegetation layers into the world.

use std::path::{Path, PathBuf};

use toml::Table;
use wold_core::Error;
use wold_source::editing::{Item, Kind};

use crate::state::Work;

impl Work<'_, '_, '_> {
    /// Copies a file into the world, and gives its path there.
    pub(crate) fn import(&mut self, file: &Path) -> Option<String> {
        let outcome = self.document.session.import(file);
        let path = self.check(outcome)?;
        self.say(format!("Added {path}"));
        self.state.listing.revision = None;
        Some(path)
    }

    /// Adds a material whose albedo, normal and height maps are told apart by their names.
    pub(crate) fn add_material(&mut self, files: &[PathBuf]) -> Option<()> {
        let mut table = Table::new();
        for file in files {
            let stem = file.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
            let has = |words: &[&str]| {
                stem.split(|letter: char| !letter.is_alphanumeric())
                    .any(|part| words.contains(&part))
            };
            let key = match () {
                () if has(&["normal", "normalgl", "nor", "nrm", "n"]) => "normal",
                () if has(&["height", "disp", "displacement", "bump", "h"]) => "height",
                () if has(&[
                    "rough",
                    "roughness",
                    "ao",
                    "arm",
                    "orm",
                    "metallic",
                    "metalness",
                    "ambientocclusion",
                    "normaldx",
                ]) =>
                {
                    continue;
                }
                () => "albedo",
            };
            self.check(
                image::image_dimensions(file)
                    .map_err(|cause| Error::new(file, cause, "choose PNG or JPEG images")),
            )?;
            table.insert(key.into(), self.import(file)?.into());
            if key == "albedo" || !table.contains_key("name") {
                let name = stem
                    .split(|letter: char| !letter.is_alphanumeric())
                    .find(|part| !part.is_empty())
                    .unwrap_or("material");
                table.insert("name".into(), self.free_name(name).into());
            }
        }
        self.add_to_world(Kind::Material, table)
    }

    /// A name like `stem` that no material, vegetation layer or camera has.
    pub(crate) fn free_name(&self, stem: &str) -> String {
        let is_free = |name: &String| {
            [Kind::Material, Kind::Vegetation, Kind::Camera]
                .iter()
                .all(|&kind| self.draft().entry(&Item::of_world(kind, name)).is_none())
        };
        [stem.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem} {number}")))
            .find(is_free)
            .unwrap_or_default()
    }

    /// Adds a table to `world.toml`, and takes up the brush for it if it can be painted.
    pub(crate) fn add_to_world(&mut self, kind: Kind, table: Table) -> Option<()> {
        let item =
            self.edit(&format!("add a {}", kind.key()), |draft| draft.add("", kind, table))?;
        if kind != Kind::Camera {
            self.state.tools.paint_with(&item.name);
            self.select([item]);
        }
        Some(())
    }
}
