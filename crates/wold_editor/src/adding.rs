//! Brings files, materials, vegetation layers and cameras into the world.

use std::path::{Path, PathBuf};

use wold_core::Error;
use wold_schema::Schema;
use wold_source::editing::{TableKind, TableRef, to_table};
use wold_source::{Material, is_named_as_directx, words_of_image_name};

use crate::Editor;

/// What one of a material's images is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ImageRole {
    Albedo,
    Normal,
    Height,
    Roughness,
    Occlusion,
    /// Occlusion, roughness and metalness in one image.
    Arm,
}

impl ImageRole {
    /// Guesses the role from the `words` in a file's name. It is `None` for a map that the ground has no use for.
    fn guess(words: &[String]) -> Option<Self> {
        const ROLES: &[(&[&str], Option<ImageRole>)] = &[
            (&["albedo", "color", "basecolor", "diff", "diffuse"], Some(ImageRole::Albedo)),
            (&["normal", "normalgl", "normaldx", "nor", "nrm", "n"], Some(ImageRole::Normal)),
            (&["height", "disp", "displacement", "bump", "h"], Some(ImageRole::Height)),
            (&["rough", "roughness"], Some(ImageRole::Roughness)),
            (&["ao", "occlusion", "ambientocclusion"], Some(ImageRole::Occlusion)),
            (&["arm", "orm"], Some(ImageRole::Arm)),
            (&["metallic", "metalness"], None),
        ];
        // The last word that names a role counts, since the first may name the ground: `rough_rock_diff`.
        let role_of =
            |word: &String| ROLES.iter().find(|(names, _)| names.contains(&word.as_str()));
        words.iter().rev().find_map(role_of).map_or(Some(Self::Albedo), |&(_, role)| role)
    }
}

impl Editor<'_, '_, '_> {
    /// Copies a file into the world, and gives its path there.
    pub(crate) fn import(&mut self, file: &Path) -> Option<String> {
        let outcome = self.document.session.import(file);
        let path = self.ok_or_report(outcome)?;
        self.say(format!("Added {path}"));
        self.state.listing.revision = None;
        self.state.models.forget();
        Some(path)
    }

    /// Adds a material whose images are told apart by their names.
    pub(crate) fn add_material(&mut self, files: &[PathBuf]) -> Option<()> {
        let mut material = Material::default();
        for file in files {
            let words = words_of_image_name(file);
            let Some(role) = ImageRole::guess(&words) else { continue };

            let not_an_image = |cause| Error::new(file, cause, "choose PNG or JPEG images");
            self.ok_or_report(image::image_dimensions(file).map_err(not_an_image))?;
            let path = Some(self.import(file)?);
            match role {
                ImageRole::Albedo => material.albedo = path,
                ImageRole::Normal => {
                    material.normal = path;
                    material.normal_directx = is_named_as_directx(file);
                }
                ImageRole::Height => material.height = path,
                ImageRole::Roughness => material.roughness_map = path,
                ImageRole::Occlusion => material.occlusion = path,
                ImageRole::Arm => material.arm = path,
            }
            if role == ImageRole::Albedo || material.name.is_empty() {
                material.name = self.free_name(words.first().map_or("material", String::as_str));
            }
        }
        // Libraries offer the same data both packed and apart.
        if material.arm.is_some() {
            material.roughness_map = None;
            material.occlusion = None;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_names_that_texture_libraries_use_tell_each_image_apart() {
        for (name, role) in [
            ("my photo.jpg", Some(ImageRole::Albedo)),
            ("rough_rock_diff_2k.jpg", Some(ImageRole::Albedo)),
            ("rough_rock_rough_2k.jpg", Some(ImageRole::Roughness)),
            ("rough_rock_nor_dx_2k.png", Some(ImageRole::Normal)),
            ("rough_rock_arm_2k.jpg", Some(ImageRole::Arm)),
            ("Ground037_2K-JPG_Color.jpg", Some(ImageRole::Albedo)),
            ("Ground037_2K-JPG_NormalDX.jpg", Some(ImageRole::Normal)),
            ("Ground037_2K-JPG_Displacement.jpg", Some(ImageRole::Height)),
            ("Ground037_2K-JPG_AmbientOcclusion.jpg", Some(ImageRole::Occlusion)),
            ("Ground037_2K-JPG_Metalness.jpg", None),
        ] {
            assert!(ImageRole::guess(&words_of_image_name(name.as_ref())) == role, "{name}");
        }
    }
}
