//! Shows a model that is in no baked world, as a world would show it.

use bevy::camera::primitives::Aabb;
use bevy::ecs::system::{EntityCommand, RunSystemOnce};
use bevy::prelude::*;
use bevy_wold_render::Renderer;
use wold_mesh::{Bitmap, Geometry, LodLevel, Material, Model};

use crate::lod::ApparentSize;
use crate::model_assets::{AuthoredLevels, GeometryAssets, ModelAssets};
use crate::models::Spawned;
use crate::store::Collections;
use crate::{MaterialSlot, convert};

/// A model that is in memory, for tools such as a previewer.
///
/// As an entity command, it gives its entity the meshes, materials and children that an object of
/// that model has in a world, at the finest level of detail. It needs Bevy's `PbrPlugin`, and no
/// plugin of Wold's.
#[derive(Clone, Debug, Default)]
pub struct StandaloneModel {
    /// The nodes, skins and animations.
    pub model: Model,
    /// The geometries that the nodes name.
    pub geometries: Vec<Geometry>,
    /// The materials that the nodes name, each after its name.
    pub materials: Vec<(String, Material)>,
    /// The mip levels of each image that the materials name, from the finest.
    pub images: Vec<Vec<Bitmap>>,
    /// The authored level of detail of each node's mesh, as in a [`wold_format::ModelFile`].
    pub levels: Vec<Option<u8>>,
}

impl EntityCommand for StandaloneModel {
    type Out = Result;

    fn apply(self, entity: EntityWorldMut) -> Result {
        let owner = entity.id();
        let outcome = entity.into_world_mut().run_system_once_with(attach, (owner, self));
        outcome.map_err(|error| format!("the model cannot be shown: {error}").into())
    }
}

fn attach(
    In((owner, standalone)): In<(Entity, StandaloneModel)>,
    mut commands: Commands,
    mut collections: Collections,
    renderer: Option<Renderer>,
) {
    let StandaloneModel { mut model, geometries, materials, images, levels } = standalone;
    let is_mesh_mirrored = model.mirrored_meshes();
    let mut mirrored_geometries = vec![None; geometries.len()];
    for (node, _) in
        model.nodes.iter().zip(&is_mesh_mirrored).filter(|(_, is_mirrored)| **is_mirrored)
    {
        for part in &node.parts {
            mirrored_geometries[part.geometry].get_or_insert_with(|| {
                let mut mirrored = geometries[part.geometry].clone();
                mirrored.reverse_winding();
                add_geometry(mirrored, &mut collections)
            });
        }
    }
    let geometries: Vec<_> =
        geometries.into_iter().map(|geometry| add_geometry(geometry, &mut collections)).collect();

    let anisotropy = renderer.as_ref().map_or(1, Renderer::anisotropy);
    let mut material_handles = Vec::new();
    for (_, material) in &materials {
        let converted = convert::material(material, |map| {
            collections.images.add(convert::uncompressed_texture(
                map,
                &images[map.image],
                anisotropy,
            ))
        });
        material_handles.push(collections.materials.add(converted));
    }

    let clips = convert::clips(&mut model);
    let assets = ModelAssets {
        levels: AuthoredLevels::new(levels, &model, &geometries),
        geometries,
        mirrored_geometries,
        is_mesh_mirrored,
        materials: material_handles,
        slots: materials.into_iter().map(|(name, _)| MaterialSlot(name.into())).collect(),
        bind_poses: collections.add_bind_poses(&model),
        animations: collections.add_animations(&model, clips),
        model,
    };
    commands.entity(owner).insert_if_new((Transform::default(), Visibility::default()));
    let mut spawned = Spawned::new(owner, Vec::new(), ApparentSize::CLOSE_UP, false);
    spawned.attach_model(&mut commands, owner, &assets, false);
}

/// Adds a geometry as a mesh with one level of detail.
fn add_geometry(geometry: Geometry, collections: &mut Collections) -> GeometryAssets {
    let [low, high] = geometry.bounds();
    let level = LodLevel { error: 0.0, shape: convert::geometry(geometry) };
    let added = collections.add_geometry(vec![level], Aabb::from_min_max(low, high));
    added.expect("there is a level")
}
