//! Generates the plain models that a map needs: shells of buildings, and decks of bridges.
//!
//! Each file is named by its content, so equal buildings share one, and a changed one never replaces another.

mod mesh;
mod shell;
mod textures;

use std::collections::BTreeMap;

use glam::{Vec2, Vec3};
use wold_core::ContentId;
use wold_source::SourceWorld;

use self::mesh::{ModelBuilder, Paint};
pub(crate) use self::shell::{STOREY, Shell, ridge_height};
use self::textures::Texture;

/// The folder of a world that holds the generated models and their textures.
pub(crate) const MODELS_FOLDER: &str = "assets/from_maps";

/// Generated files, by their paths within a world.
type Files = BTreeMap<String, Vec<u8>>;

/// Adds the model of a building to `files`, and returns its path.
pub(crate) fn add_shell(shell: &Shell, files: &mut Files) -> String {
    add_model("building", shell.build(), files)
}

/// Adds a piece of a bridge for a road of some `width` to `files`, and returns its path. It runs along x, with the road at y = 0.
pub(crate) fn add_bridge(width: f64, files: &mut Files) -> String {
    const PARAPET: Vec2 = Vec2::new(0.35, 0.95);
    let half_width = width.ceil() as f32 / 2.0;
    let half_length = (1.5 * half_width + 1.0).max(3.0);
    let thickness = 0.35 + 0.2 * half_width;
    let stone = Paint { texture: Texture::Stone, color: Vec3::ONE };
    let mut model = ModelBuilder::default();
    let mut add = |paint: Paint, [near, far]: [f32; 2], [bottom, top]: [f32; 2]| {
        model.add_box(
            paint,
            Vec3::new(-half_length, bottom, near),
            Vec3::new(half_length, top, far),
        );
    };
    add(
        Paint { texture: Texture::Plain, color: Vec3::splat(0.09) },
        [-half_width, half_width],
        [-thickness, 0.02],
    );
    add(stone, [half_width, half_width + PARAPET.x], [-thickness, PARAPET.y]);
    add(stone, [-half_width - PARAPET.x, -half_width], [-thickness, PARAPET.y]);
    add_model("bridge", model, files)
}

fn add_model(kind: &str, model: ModelBuilder, files: &mut Files) -> String {
    for texture in model.textures() {
        files
            .entry(format!("{MODELS_FOLDER}/{}", texture.file_name()))
            .or_insert_with(|| texture.to_png());
    }
    let bytes = model.into_glb(kind);
    let path = format!("{MODELS_FOLDER}/{kind}{}", ending_of(&bytes));
    files.insert(path.clone(), bytes);
    path
}

/// What the name of a model with these bytes ends with.
fn ending_of(bytes: &[u8]) -> String {
    format!("_{:.12}.glb", ContentId::of(bytes).to_string())
}

/// Whether the model at a path within a world is as it was generated.
pub(crate) fn is_as_generated(world: &SourceWorld, path: &str) -> bool {
    std::fs::read(world.folder().join(path)).is_ok_and(|bytes| path.ends_with(&ending_of(&bytes)))
}
