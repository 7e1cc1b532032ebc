//! The ordinary way: a full-detail mesh for each sector, which Bevy culls and draws.

use anyhow::Result;
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{Rect, SECTOR_CELLS, TileKey};
use wold_headless::HeadlessApp;

use crate::heightfield::{grid_indices, heights, normal};

/// Spawns a mesh for each of a world's sectors, and runs frames to upload them.
pub(crate) fn spawn(app: &mut HeadlessApp, world: &BakedWorld, unlit: bool) -> Result<()> {
    let material = StandardMaterial {
        base_color: Color::srgb(0.35, 0.44, 0.2),
        perceptual_roughness: 0.95,
        unlit,
        ..default()
    };
    let material: Handle<StandardMaterial> = app.app.world_mut().add_asset(material);
    let indices: Vec<u32> = grid_indices(SECTOR_CELLS as u32).collect();
    // The camera looks at the sky meanwhile, so that those frames draw nothing.
    let skyward = Transform::from_xyz(0.0, 1e4, 0.0).looking_to(Vec3::Y, Vec3::Z);
    app.app.world_mut().entity_mut(app.camera).insert(skyward);

    let sectors = world.manifest().grid.tiles(0);
    let [last_x, _] = sectors.last;
    for [x, z] in sectors.points() {
        let samples = TileKey { level: 0, x, z }.samples(SECTOR_CELLS);
        let mesh = sector_mesh(world, samples, indices.clone())?;
        let mesh = app.app.world_mut().add_asset(mesh);
        app.app.world_mut().spawn((Mesh3d(mesh), MeshMaterial3d(material.clone())));
        // Uploading a row at a time keeps the copies in flight out of its peak memory.
        if x == last_x {
            app.frame()?;
        }
    }
    Ok(())
}

fn sector_mesh(world: &BakedWorld, samples: Rect, indices: Vec<u32>) -> Result<Mesh> {
    let spacing = world.manifest().grid.spacing as f32;
    let heights = heights(world, samples.grown(1))?;
    let position = |[x, z]: [i32; 2]| vec3(x as f32 * spacing, heights[[x, z]], z as f32 * spacing);
    let positions: Vec<Vec3> = samples.points().map(position).collect();
    let normals: Vec<Vec3> = samples.points().map(|at| normal(&heights, at, spacing)).collect();
    // It is kept only on the GPU, which is the cheapest that Bevy offers.
    Ok(Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
        .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
        .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, normals)
        .with_inserted_indices(Indices::U32(indices)))
}
