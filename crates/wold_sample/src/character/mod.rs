//! A stylised villager whose face has ARKit's blend shapes.
//!
//! The head is modelled about its own middle. Its left is +x.

mod body;
mod expressions;
mod features;
mod hair;
mod morphs;
mod skin;
mod skull;
mod vertex;

use glam::{Vec3, vec3};
use wold_mesh::Material;

use crate::model_builder::{ModelBuilder, dielectric};

/// Where the middle of the head is.
const HEAD: Vec3 = vec3(0.0, 1.51, 0.01);

fn skin_material() -> Material {
    dielectric([0.8, 0.47, 0.31], 0.6)
}

fn hair_material() -> Material {
    dielectric([0.13, 0.045, 0.018], 0.55)
}

/// A villager, 1.72 m tall, as a `.glb`.
///
/// The node `Head` has ARKit's 52 shapes. The slots are `skin`, `eyes`, `hair`, `mouth`, `teeth`,
/// `cloth`, `leather` and `brass`. Irises, lips, lashes and dyes are vertex colours.
pub fn character() -> Vec<u8> {
    let mut model = ModelBuilder::new("Villager");
    body::build(&mut model);
    let head = model.start_node("Head", Some(0), HEAD);
    let (skin, mouth) = skin::build();
    let parts = [
        ("skin", skin_material(), skin.with(features::nose())),
        ("eyes", dielectric([1.0; 3], 0.15), features::eyes()),
        ("hair", hair_material(), features::brows()),
        ("mouth", dielectric([0.62, 0.12, 0.13], 0.7), mouth.with(features::tongue())),
        ("teeth", dielectric([0.92, 0.9, 0.84], 0.3), features::teeth()),
    ];
    for (slot, material, mesh) in parts {
        model.add_geometry(slot, material, mesh.into_geometry());
    }
    // What never changes shape stays out of the morphed mesh, where it would cost 52 times more.
    model.start_node("Hair", Some(head), Vec3::ZERO);
    hair::build(&mut model);
    model.into_glb()
}
