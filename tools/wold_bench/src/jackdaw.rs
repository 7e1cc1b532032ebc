//! `jackdaw_terrain`: its clipmap rings, rebuilt by its own plan, under its splat material.

use anyhow::{Context, Result, anyhow};
use bevy::asset::RenderAssetUsages;
use bevy::mesh::{Indices, PrimitiveTopology};
use bevy::prelude::*;
use bevy::render::render_resource::{Extent3d, TextureDimension, TextureFormat};
use jackdaw_terrain::clipmap::{
    ClipmapLevel, REBUILD_BUDGET, build_clipmap_mesh_data, clipmap_levels, plan_rebuilds,
};
use jackdaw_terrain::render::{
    self, SplatArrayHandles, TerrainRenderPlugin, TerrainSplatMaterial, TextureSetImages,
};
use jackdaw_terrain::{AutoTerrainSettings, Heightmap, TextureSet, TextureSetEntry};
use wold_baked::BakedWorld;
use wold_format::{FileKind, GroundTexture};

/// The peer's ground: a mesh for each ring of its clipmap.
#[derive(Resource)]
struct Rings {
    map: Heightmap,
    material: Handle<TerrainSplatMaterial>,
    /// What each ring's mesh was last built for.
    built: Vec<Option<ClipmapLevel>>,
    entities: Vec<Entity>,
}

pub(crate) fn plugin(app: &mut App) {
    app.add_plugins(TerrainRenderPlugin).add_systems(Update, follow_camera);
}

/// Adds the colour map and the normal map of one of a world's ground materials.
fn add_ground_maps(
    images: &mut Assets<Image>,
    world: &BakedWorld,
    name: &str,
) -> Result<[Handle<Image>; 2]> {
    let manifest = world.manifest();
    let material = manifest.materials.iter().find(|material| material.name == name);
    let material = material.context("no such material")?;
    let id = material.texture;
    let file = world.folder().join(FileKind::Texture.path(id));
    let side = material.texture_size;
    let texture = GroundTexture::decode(&std::fs::read(&file)?, &file, id, side)?.into_plain();

    let finest = &texture.levels[0];
    let colors = &finest.color_and_height;
    let normals: &Vec<u8> =
        &finest.normals.chunks(2).flat_map(|xy| [xy[0], xy[1], 255, 255]).collect();
    let size = Extent3d { width: side, height: side, depth_or_array_layers: 1 };
    let mut add = |bytes: &[u8], format| {
        images.add(Image::new(size, TextureDimension::D2, bytes.to_vec(), format, default()))
    };
    Ok([add(colors, TextureFormat::Rgba8UnormSrgb), add(normals, TextureFormat::Rgba8Unorm)])
}

/// Sets the peer up with a world's heights, in Wold's own grass with its rock on the slopes.
pub(crate) fn spawn(scene: &mut World, world: &BakedWorld) -> Result<()> {
    let manifest = world.manifest();
    let side = manifest.grid.samples.width() as u32;
    let [metres, _] = manifest.grid.size();
    let size = Vec2::splat(metres as f32);
    let [_, highest] = manifest.height_range;
    let mut map = Heightmap::new_at(side, size, highest, Vec2::ZERO);
    map.heights = crate::heightfield::heights(world, manifest.grid.samples)?.into_values();

    let mut images = scene.resource_mut::<Assets<Image>>();
    let mut set = TextureSet { entries: Vec::new() };
    let mut layers = TextureSetImages {
        albedo: vec![],
        normal: vec![],
        height: vec![None; 2],
        occlusion: vec![None; 2],
        roughness: vec![None; 2],
    };
    for name in ["grass", "rock"] {
        let [albedo, normal] = add_ground_maps(&mut images, world, name)?;
        layers.albedo.push(Some(albedo));
        layers.normal.push(Some(normal));
        set.entries.push(TextureSetEntry {
            normal: Some(name.into()),
            ..TextureSetEntry::new(name, name)
        });
    }

    let splat =
        render::splat_images(&set, &layers, &*images).map_err(|error| anyhow!("{error:?}"))?;
    let arrays = SplatArrayHandles {
        albedo: images.add(splat.albedo),
        normal: images.add(splat.normal),
        height: images.add(splat.height),
        occlusion: images.add(splat.occlusion),
        roughness: images.add(splat.roughness),
    };
    let control = images.add(render::control_image_from_bytes(&[], side));
    let slope = images.add(render::slope_image(&map));
    let tint = images.add(render::tint_image(&[], side));
    let by_slope = AutoTerrainSettings {
        enabled: true,
        base_slot: 0,
        slope_slot: 1,
        slope_start_deg: 35.0,
        slope_end_deg: 43.0,
    };
    let material = scene.add_asset(TerrainSplatMaterial::new(
        &set,
        arrays,
        control,
        slope,
        tint,
        size,
        side,
        by_slope,
        default(),
    ));
    scene.insert_resource(Rings { map, material, built: Vec::new(), entities: Vec::new() });
    Ok(())
}

/// Rebuilds the rings that the camera has moved away from, as many as the peer's own plan allows in a frame.
fn follow_camera(
    mut commands: Commands,
    camera: Single<&Transform, With<Camera3d>>,
    mut rings: ResMut<Rings>,
    mut meshes: ResMut<Assets<Mesh>>,
) {
    let Rings { map, material, built, entities } = &mut *rings;
    let targets = clipmap_levels(map.resolution, camera.translation.xz() / map.cell_size());
    built.resize(targets.len(), None);
    entities.resize_with(targets.len(), || commands.spawn(MeshMaterial3d(material.clone())).id());
    let plan = plan_rebuilds(&targets, built, &vec![false; targets.len()], REBUILD_BUDGET);
    for (index, level) in plan.into_iter().enumerate() {
        let Some(level) = level.filter(|level| built[index].as_ref() != Some(level)) else {
            continue;
        };
        let data = build_clipmap_mesh_data(map, &level, |_, _| true);
        let mesh = Mesh::new(PrimitiveTopology::TriangleList, RenderAssetUsages::default())
            .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, data.positions)
            .with_inserted_attribute(Mesh::ATTRIBUTE_NORMAL, data.normals)
            .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, data.uvs)
            .with_inserted_indices(Indices::U32(data.indices));
        commands.entity(entities[index]).insert(Mesh3d(meshes.add(mesh)));
        built[index] = Some(level);
    }
}
