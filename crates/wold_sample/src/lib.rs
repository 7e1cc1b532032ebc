//! Generates the props and the layout of Wold's sample world.
//!
//! It serves `wold demo`, tests and benchmarks. No library depends on it. All is made by code, and
//! gives the same bytes on every machine.
//!
//! - [`files`], [`MORE_TOML`] and [`strokes`] furnish the island that has [`SEED`] and [`SIZE`].
//! - [`fair`] adds the models that show off materials, faces and films. Each can be had alone too,
//!   as from [`character()`] or [`film()`].
//! - [`props()`] is the buildings without the layout, and [`hut`] and [`block`] are small models for tests.
//!
//! Buildings are made of boxes and polygons, by `builder`. Smooth models are made of lathes, tubes
//! and sheets, by `shape` and `model_builder`.

mod armour;
mod armour_textures;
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
mod math;
mod model_builder;
mod prefabs;
mod props;
mod screen;
mod shape;
mod site;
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
pub use layout::{FLOODING_WATER, HEDGES_TOML, MORE_TOML, SEED, SIZE, strokes};
pub use screen::screen;

use wold_core::noise;

use crate::builder::Builder;
use crate::houses::House;
use crate::surfaces::Surface;

/// Texels along a side of the buildings' textures.
const TEXTURE_SIZE: u32 = 512;

/// The models, textures and layers of the sample island, by their paths within the world.
pub fn files() -> Vec<(String, Vec<u8>)> {
    let mut files = Vec::new();
    for (name, house) in &houses::KINDS {
        let model = Builder::of(|builder| house.build(builder));
        files.push((format!("assets/{name}.glb"), model.into_glb(name)));
    }
    for &(name, build) in castle::ALL.iter().chain(props::ALL) {
        files.push((format!("assets/{name}.glb"), Builder::of(build).into_glb(name)));
    }
    for surface in Surface::ALL {
        for (uri, png) in surface.uris().into_iter().zip(surface.paint(TEXTURE_SIZE, 0)) {
            files.push((format!("assets/{uri}"), png));
        }
    }
    for (name, text) in layout::layers() {
        files.push((format!("layers/{name}.toml"), text.into_bytes()));
    }
    files
}

/// The sample's buildings, for a world of one's own.
///
/// It gives the models, textures and prefabs by their paths, and the TOML of the ground materials that the prefabs lay.
pub fn props() -> (Vec<(String, Vec<u8>)>, String) {
    let mut files = files();
    files.retain(|(path, _)| path.starts_with("assets/") || path == "layers/prefabs.toml");
    let materials = MORE_TOML.split("\n\n").filter(|tables| tables.contains("[[material]]"));
    (files, materials.map(|table| format!("\n{}\n", table.trim())).collect())
}

/// A plain box as a `.glb`, which stands on its origin and has these metres along x, y and z.
pub fn block(size: [f32; 3]) -> Vec<u8> {
    let [texture, _] = Surface::Plaster.paint(16, 0);
    Builder::of(|builder| builder.block(builder::STONE, glam::Vec3::ZERO, size.into()))
        .into_plain_glb(texture)
}

/// A hut as a `.glb` of one primitive and one embedded texture, both of which differ with `seed`.
pub fn hut(seed: u32) -> Vec<u8> {
    let (_, cottage) = houses::KINDS[0];
    let length = 3.4 + 1.5 * noise::unit(seed, 0, 0);
    let width = 2.6 + noise::unit(seed, 1, 0);
    let house = House { length, width, ..cottage };
    let [texture, _] = Surface::Plaster.paint(128, seed);
    Builder::of(|builder| house.build(builder)).into_plain_glb(texture)
}
