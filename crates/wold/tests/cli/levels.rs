//! A small world with the sample's props, which the tests of paths, areas and switches share.

use std::collections::BTreeMap;

use wold_baked::glam::{DVec2, Vec3Swizzles};
use wold_baked::{Area, BakedWorld, ListedObject, ObjectId, Standing};
use wold_core::{Raster, Rect};

use crate::support::{Desk, bytes};

/// Stones that grow everywhere, crops that grow only where they are put, and weeds that need soil.
const VEGETATION: &str = r#"
[[vegetation]]
name = "stones"
species = "rock"
density = 0.05
variants = 1

[[vegetation]]
name = "crops"
species = "rock"
density = 0.05
variants = 1
probability = 0

[[material]]
name = "loam"
look = "soil"

[[vegetation]]
name = "weeds"
species = "rock"
density = 0.05
variants = 1
materials = ["loam"]
"#;

/// The world `w`, which reaches from −150 to 150 each way, with `layer` as `layers/a.toml`.
pub fn level(height: fn(f32, f32) -> f32, layer: &str) -> Desk {
    let desk = Desk::new();
    let heights =
        Raster::from_fn(Rect::sized([-150; 2], 301, 301), |[x, z]| height(x as f32, z as f32));
    desk.write("a.r32", bytes(&heights, f32::to_le_bytes));
    desk.ok("import w --bare a.r32 --size 301x301 --origin -150,-150");
    desk.write("w/assets/hut.glb", wold_sample::hut(0));
    desk.write("w/assets/slab.glb", wold_sample::block([2.0, 1.0, 0.4]));
    desk.write("w/assets/post.glb", wold_sample::block([0.2, 2.0, 0.2]));
    desk.write("w/layers/a.toml", layer);
    desk
}

/// A level world with [`VEGETATION`].
pub fn stony_level(layer: &str) -> Desk {
    let desk = level(flat, layer);
    desk.append("w/world.toml", VEGETATION);
    desk
}

pub fn flat(_x: f32, _z: f32) -> f32 {
    10.0
}

/// Rises a quarter of a metre for each towards the south.
pub fn hillside(_x: f32, z: f32) -> f32 {
    z / 4.0
}

/// Every object, by its id.
pub fn objects(world: &BakedWorld) -> BTreeMap<ObjectId, ListedObject> {
    let all = world.listed_objects(&world.catalogue().unwrap(), Area::around(DVec2::ZERO, 1e6));
    all.unwrap().into_iter().map(|object| (object.id, object)).collect()
}

/// The instances of a vegetation layer between two corners, in the order of their ids.
pub fn plants(
    world: &BakedWorld,
    layer: &str,
    [x, z, other_x, other_z]: [f64; 4],
) -> Vec<Standing> {
    let mut found =
        world.vegetation(Area::new(DVec2::new(x, z), DVec2::new(other_x, other_z))).unwrap();
    found.retain(|plant| plant.layer == layer);
    found.sort_by_key(|plant| plant.id);
    found
}

/// The x and z of an object.
pub fn place_of(object: &ListedObject) -> DVec2 {
    object.placement.position.xz()
}

/// Checks that the bake which reused the last one has the bytes of one made from nothing.
#[track_caller]
pub fn assert_rebake_is_exact(desk: &Desk) {
    desk.ok("bake w");
    let reused = desk.files("w/baked");
    desk.ok("bake w --force");
    assert!(desk.files("w/baked") == reused);
}
