//! Towns of huts, for the parts that need many objects.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::Result;
use bevy::math::{Vec2, vec2};
use wold_core::{ObjectId, noise};

/// How many different models the huts have.
pub(crate) const MODELS: u32 = 200;
/// Each layer file has the huts of a square of this many metres.
const FILE_METRES: f32 = 1024.0;

pub(crate) struct Hut {
    /// Its model is `assets/{model}.glb`.
    pub(crate) model: u32,
    /// Its x and z.
    pub(crate) at: Vec2,
    /// Its turn, in degrees.
    pub(crate) yaw: f32,
}

/// A jittered square of `side` by `side` huts that are `spacing` metres apart, from `corner`.
pub(crate) fn huts(side: i32, corner: Vec2, spacing: f32) -> impl Iterator<Item = Hut> {
    (0..side * side).map(move |index| {
        let x = index % side;
        let z = index / side;
        let jitter = 0.4 * vec2(noise::unit(1, x, z), noise::unit(2, x, z));
        Hut {
            model: noise::hash(3, x, z) % MODELS,
            at: (corner + (vec2(x as f32, z as f32) + jitter) * spacing).round(),
            yaw: (360.0 * noise::unit(4, x, z)).round(),
        }
    })
}

/// Writes the models into a source world, and a layer that is split by place as `wold place` splits one.
pub(crate) fn populate(world: &Path, huts: impl Iterator<Item = Hut>) -> Result<()> {
    fs::create_dir_all(world.join("assets"))?;
    fs::create_dir_all(world.join("layers/huts"))?;
    for model in 0..MODELS {
        fs::write(world.join(format!("assets/{model}.glb")), wold_sample::hut(model))?;
    }

    let mut files: BTreeMap<[i32; 2], String> = BTreeMap::new();
    for (index, Hut { model, at, yaw }) in huts.enumerate() {
        let id = ObjectId::new(&index.to_string());
        let text = files.entry((at / FILE_METRES).as_ivec2().into()).or_default();
        writeln!(text, "[[object]]\nid = \"{id}\"\nmodel = \"assets/{model}.glb\"")?;
        writeln!(text, "at = [{}, {}]\nyaw = {yaw}\n", at.x, at.y)?;
    }
    for ([x, z], text) in files {
        fs::write(world.join(format!("layers/huts/{x}_{z}.toml")), text)?;
    }
    Ok(())
}
