//! Objects, in apps with and without a renderer.

mod changes;
mod farm;
mod gltf_features;
mod models;
mod rolling;
mod sample_files;
mod several_worlds;
mod streaming;
mod switches;
mod switching_worlds;
mod teleports;
mod triggers;

use bevy::prelude::*;
use bevy_wold_objects::{ObjectId, ObjectPlugin, ObjectReader, Save};
use bevy_wold_terrain::{Ground, TerrainPlugin};
use bevy_wold_world::Viewer;
use wold_testkit::{ScratchWorld, run_with, server_app};

/// An asset folder with two worlds: `a` at a height of 10 m with a hut and a well, and `b` at 50 m with a hut.
fn two_baked_worlds() -> ScratchWorld {
    let hut = r#"{ id = "hut", model = "assets/hut.glb", at = [40, 40] }"#;
    let well = r#"{ id = "well", at = [50, 40] }"#;
    let a = ScratchWorld::flat(128.0, 10.0, &format!("object = [{hut}, {well}]"));
    let b = ScratchWorld::flat(128.0, 50.0, &format!("object = [{hut}]"));
    a.bake_into(&a.path("assets/a"));
    b.bake_into(&a.path("assets/b"));
    a
}

/// A server for those worlds, with one player among the objects and no world yet.
fn game(worlds: &ScratchWorld) -> App {
    let mut app = server_app(&worlds.path("assets"));
    app.add_plugins((ObjectPlugin, TerrainPlugin));
    app.world_mut().spawn((Viewer::default(), Transform::from_xyz(40.0, 12.0, 40.0)));
    app
}

fn save_of(app: &mut App, world: Entity) -> Save {
    run_with::<ObjectReader, _>(app.world_mut(), |objects| {
        objects.of(world).unwrap().save().clone()
    })
}

fn entity_of(app: &mut App, world: Entity, id: &str) -> Option<Entity> {
    run_with::<ObjectReader, _>(app.world_mut(), |objects| {
        objects.of(world).unwrap().entity(ObjectId::new(id))
    })
}

fn height_in(app: &mut App, world: Entity, at: Vec2) -> Option<f32> {
    run_with::<Ground, _>(app.world_mut(), |ground| ground.of(world)?.height(at)).map(to_millimetre)
}

fn height_of(app: &App, entity: Entity) -> f32 {
    to_millimetre(app.world().get::<Transform>(entity).unwrap().translation.y)
}

/// Rounds a height, since a stamp's depth is quantised to a fraction of a millimetre.
fn to_millimetre(metres: f32) -> f32 {
    (metres * 1e3).round() / 1e3
}
