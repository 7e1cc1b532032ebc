//! The ordinary way: a full-detail mesh for each sector, which Bevy culls and draws.

use anyhow::Result;
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use wold_baked::BakedWorld;
use wold_core::{SECTOR_CELLS, TileKey};
use wold_headless::HeadlessApp;

pub(crate) fn spawn(stage: &mut HeadlessApp, world: &BakedWorld, unlit: bool) -> Result<()> {
    let grid = world.manifest().grid;
    let material = StandardMaterial {
        base_color: Color::srgb(0.35, 0.44, 0.2),
        perceptual_roughness: 0.95,
        unlit,
        ..default()
    };
    let material: Handle<StandardMaterial> = stage.app.world_mut().add_asset(material);
    let (side, spacing) = (SECTOR_CELLS as u32 + 1, grid.spacing as f32);
    let cells = (0..side - 1).flat_map(|z| (0..side - 1).map(move |x| z * side + x));
    let indices: Vec<u32> =
        cells.flat_map(|at| [at, at + side, at + 1, at + 1, at + side, at + side + 1]).collect();
    let camera = stage.camera;
    stage
        .app
        .world_mut()
        .entity_mut(camera)
        .insert(Transform::from_xyz(0.0, 1e4, 0.0).looking_to(Vec3::Y, Vec3::Z));
    for [x, z] in grid.tiles(0).points() {
        let samples = TileKey { level: 0, x, z }.samples(SECTOR_CELLS);
        let heights = crate::contest::heights(world, samples.grown(1))?;
        let position =
            |[x, z]: [i32; 2]| vec3(x as f32 * spacing, heights[[x, z]], z as f32 * spacing);
        let normal = |[x, z]: [i32; 2]| {
            vec3(
                heights[[x - 1, z]] - heights[[x + 1, z]],
                2.0 * spacing,
                heights[[x, z - 1]] - heights[[x, z + 1]],
            )
            .normalize()
        };
        // Kept only on the GPU, which is the cheapest that Bevy offers.
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::RENDER_WORLD)
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_POSITION,
                samples.points().map(position).collect::<Vec<_>>(),
            )
            .with_inserted_attribute(
                Mesh::ATTRIBUTE_NORMAL,
                samples.points().map(normal).collect::<Vec<_>>(),
            )
            .with_inserted_indices(Indices::U32(indices.clone()));
        let scene = stage.app.world_mut();
        let mesh = scene.add_asset(mesh);
        scene.spawn((Mesh3d(mesh), MeshMaterial3d(material.clone())));
        // Uploading a row at a time keeps the copies in flight out of its peak memory.
        if x == grid.tiles(0).last[0] {
            stage.frame()?;
        }
    }
    Ok(())
}
