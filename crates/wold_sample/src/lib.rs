//! Generates the props and the layout of Wold's sample world.
//!
//! This crate serves `wold demo`, tests and benchmarks. No library depends on it.

#![doc(hidden)]

mod armour;
mod armour_textures;
mod assembly;
mod avi;
mod bottles;
mod builder;
mod castle;
mod character;
pub mod fair;
mod film;
mod houses;
mod ice_statue;
mod layout;
mod prefabs;
mod props;
mod screen;
mod shape;
mod surface_nets;
mod surfaces;
#[cfg(test)]
mod tests;

pub use armour::armour;
pub use armour_textures::armour_rtnl;
pub use bottles::bottles;
pub use character::character;
pub use film::film;
pub use ice_statue::ice_statue;
pub use layout::{MORE_TOML, SEED, SIZE, strokes};
pub use screen::screen;

use wold_core::noise;

use crate::builder::Builder;
use crate::houses::House;
use crate::surfaces::Surface;

/// The models, textures and layers of the sample island, by their paths within the world.
pub fn files() -> Vec<(String, Vec<u8>)> {
    let houses = houses::KINDS
        .iter()
        .map(|(name, house)| (*name, Builder::of(|builder| house.build(builder))));
    let others =
        castle::ALL.iter().chain(props::ALL).map(|&(name, build)| (name, Builder::of(build)));
    let models = houses
        .chain(others)
        .map(|(name, model)| (format!("assets/{name}.glb"), model.into_glb(name)));
    let textures = Surface::ALL
        .into_iter()
        .flat_map(|surface| surface.uris().into_iter().zip(surface.paint(512, 0)));
    let layers = layout::layers()
        .into_iter()
        .map(|(name, text)| (format!("layers/{name}.toml"), text.into_bytes()));
    models.chain(textures.map(|(uri, png)| (format!("assets/{uri}"), png))).chain(layers).collect()
}

/// For a world of one's own: the models, textures and prefabs alone, and the tables of the materials that those lay.
pub fn props() -> (Vec<(String, Vec<u8>)>, String) {
    let kept = files()
        .into_iter()
        .filter(|(path, _)| path.starts_with("assets/") || path == "layers/prefabs.toml");
    let materials = MORE_TOML.split("\n\n").filter(|tables| tables.contains("[[material]]"));
    (kept.collect(), materials.map(|table| format!("\n{}\n", table.trim())).collect())
}

/// A hut as a `.glb` of one primitive and one embedded texture, both of which differ with `seed`.
pub fn hut(seed: u32) -> Vec<u8> {
    let lot = |which: i32| noise::unit(seed, which, 0);
    let house = House { length: 3.4 + 1.5 * lot(0), width: 2.6 + lot(1), ..houses::KINDS[0].1 };
    let [texture, _] = Surface::Plaster.paint(128, seed);
    Builder::of(|builder| house.build(builder)).into_plain_glb(texture)
}
