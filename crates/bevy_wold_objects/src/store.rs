//! Turns what workers have loaded into Bevy's assets, and keeps their handles.

use bevy::asset::UntypedHandle;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::math::DVec3;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use bevy_wold_world::{IgnoreOrigin, InWorld};
use wold_core::ContentId;
use wold_format::{MaterialFile, ModelFile};
use wold_mesh::{LodLevel, Model, TextureSlot};
use wold_runtime::objects::ObjectKey;
use wold_stream::QuickMap;

use crate::loading::Loaded;
use crate::model_assets::{AnimationAssets, AuthoredLevels, GeometryAssets, ModelAssets};
use crate::{MaterialSlot, ModelAnimations, convert};

/// The asset collections of an app that has a renderer.
#[derive(SystemParam)]
pub(crate) struct Collections<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    pub(crate) images: ResMut<'w, Assets<Image>>,
    pub(crate) materials: ResMut<'w, Assets<StandardMaterial>>,
    bind_poses: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
    clips: Option<ResMut<'w, Assets<AnimationClip>>>,
    graphs: Option<ResMut<'w, Assets<AnimationGraph>>>,
}

/// A resource that has been added to Bevy's assets, and is ready to use.
pub(crate) enum Created {
    /// A zone's HLOD mesh, whose vertices are relative to `origin`.
    StandIn {
        mesh: Handle<Mesh>,
        bounds: Aabb,
        origin: DVec3,
    },
    Geometry(GeometryAssets),
    Texture(Handle<Image>),
    Material(Handle<StandardMaterial>),
    Model(Box<ModelAssets>),
    /// An entity that draws nothing, but has Bevy compile its pipelines before they are needed.
    Shader(Entity),
    /// A file that one of the game's loaders has loaded.
    Asset(UntypedHandle),
}

impl Collections<'_> {
    /// Adds the mesh of each LOD of a primitive. It is `None` if there are no levels.
    pub(crate) fn add_geometry(
        &mut self,
        levels: Vec<LodLevel<Mesh>>,
        bounds: Aabb,
    ) -> Option<GeometryAssets> {
        let finest = &levels.first()?.shape;
        let is_skinned = finest.contains_attribute(Mesh::ATTRIBUTE_JOINT_INDEX);
        let is_morphed = finest.has_morph_targets();
        let levels = levels
            .into_iter()
            .map(|LodLevel { error, shape }| LodLevel { error, shape: self.meshes.add(shape) })
            .collect();
        Some(GeometryAssets { levels, bounds, is_skinned, is_morphed })
    }

    /// Adds the inverse bind poses of each of a model's skins.
    pub(crate) fn add_bind_poses(
        &mut self,
        model: &Model,
    ) -> Vec<Handle<SkinnedMeshInverseBindposes>> {
        let mut handles = Vec::new();
        for skin in &model.skins {
            let matrices: Vec<Mat4> = skin.joints.iter().map(|&(_, matrix)| matrix).collect();
            handles.push(self.bind_poses.add(SkinnedMeshInverseBindposes::from(matrices)));
        }
        handles
    }

    /// Adds a model's clips and a graph of them. It is `None` without clips, or without Bevy's `AnimationPlugin`.
    pub(crate) fn add_animations(
        &mut self,
        model: &Model,
        clips: Vec<AnimationClip>,
    ) -> Option<AnimationAssets> {
        if clips.is_empty() {
            return None;
        }
        let all_clips = self.clips.as_mut()?;
        let all_graphs = self.graphs.as_mut()?;
        let handles = clips.into_iter().map(|clip| all_clips.add(clip));
        let (graph, nodes) = AnimationGraph::from_clips(handles);
        let names = model.animations.iter().map(|animation| animation.name.clone());
        Some(AnimationAssets {
            graph: AnimationGraphHandle(all_graphs.add(graph)),
            clips: ModelAnimations(names.zip(nodes).collect()),
            targets: convert::target_ids(model),
        })
    }

    /// A mesh that draws nothing, but needs the same pipelines as models with materials like `example`.
    fn add_pipeline_warmer(&mut self, example: &wold_mesh::Material) -> impl Bundle + use<> {
        let has_tangents = example.map(TextureSlot::Normal).is_some();
        let mesh = self.meshes.add(convert::degenerate_triangle(has_tangents));
        let material = self.materials.add(convert::material(example, |_| Handle::default()));
        (Mesh3d(mesh), MeshMaterial3d(material), NoFrustumCulling, IgnoreOrigin)
    }
}

/// The resources of one world's objects.
#[derive(Default)]
pub(crate) struct Store {
    /// What workers have loaded, and that waits for time on the main thread.
    pub(crate) loaded: QuickMap<ObjectKey, Loaded>,
    pub(crate) created: QuickMap<ObjectKey, Created>,
    stand_in_material: Option<Handle<StandardMaterial>>,
    placeholder: Option<(Mesh3d, MeshMaterial3d<StandardMaterial>)>,
}

impl Store {
    /// Adds a loaded resource to Bevy's assets. All that it depends on must have been created.
    ///
    /// It returns `None` if there is nothing to create, as on a server, which has no `collections`.
    pub(crate) fn create(
        &mut self,
        key: ObjectKey,
        world: Entity,
        commands: &mut Commands,
        collections: Option<&mut Collections>,
    ) -> Option<()> {
        let created = match self.loaded.remove(&key)? {
            Loaded::Stream(_) | Loaded::Landmarks(_) | Loaded::Catalogue(_) | Loaded::Zone(_) => {
                return None;
            }
            Loaded::Asset(handle) => Created::Asset(handle?),
            Loaded::StandIn { mesh, origin, .. } => {
                let (mesh, bounds) = mesh?;
                Created::StandIn { mesh: collections?.meshes.add(mesh), bounds, origin }
            }
            Loaded::Texture(image) => Created::Texture(collections?.images.add(image)),
            Loaded::Geometry(levels, bounds) => {
                Created::Geometry(collections?.add_geometry(levels, bounds)?)
            }
            Loaded::Material(file) => {
                Created::Material(self.add_material(key, &file, collections?))
            }
            Loaded::Model(file, clips) => {
                Created::Model(Box::new(self.add_model(key, *file, clips, collections?)?))
            }
            Loaded::Shader(example) => {
                let warmer = collections?.add_pipeline_warmer(&example);
                Created::Shader(commands.spawn((warmer, InWorld(world))).id())
            }
        };
        self.created.insert(key, created);
        Some(())
    }

    /// Adds a material. A fallback gets low-resolution textures, as does any texture that has not been created.
    fn add_material(
        &self,
        key: ObjectKey,
        file: &MaterialFile,
        collections: &mut Collections,
    ) -> Handle<StandardMaterial> {
        let material = convert::material(&file.material, |map| {
            let (texture, fallback_texels) = &file.textures[map.image];
            match (key, self.created.get(&ObjectKey::Full(*texture))) {
                (ObjectKey::Full(_), Some(Created::Texture(handle))) => handle.clone(),
                _ => {
                    collections.images.add(convert::fallback_texture(map, fallback_texels.clone()))
                }
            }
        });
        collections.materials.add(material)
    }

    /// Gathers the handles that a model needs. It is `None` if a geometry or a material has not been created.
    fn add_model(
        &self,
        key: ObjectKey,
        file: ModelFile,
        clips: Vec<AnimationClip>,
        collections: &mut Collections,
    ) -> Option<ModelAssets> {
        let ModelFile { model, geometries, materials, slots, mirrored_geometries, levels } = file;
        let is_fallback = matches!(key, ObjectKey::Fallback(_));
        let geometries: Vec<_> =
            geometries.into_iter().map(|id| self.geometry(id)).collect::<Option<_>>()?;
        let mirrored_geometries = mirrored_geometries.into_iter().map(|id| self.geometry(id?));
        let materials = materials.into_iter().map(|id| self.material(id, is_fallback));
        Some(ModelAssets {
            levels: AuthoredLevels::new(levels, &model, &geometries),
            geometries,
            mirrored_geometries: mirrored_geometries.collect(),
            is_mesh_mirrored: model.mirrored_meshes(),
            materials: materials.collect::<Option<_>>()?,
            slots: slots.into_iter().map(|name| MaterialSlot(name.into())).collect(),
            bind_poses: collections.add_bind_poses(&model),
            animations: collections.add_animations(&model, clips),
            model,
        })
    }

    fn geometry(&self, id: ContentId) -> Option<GeometryAssets> {
        match self.created.get(&ObjectKey::Full(id))? {
            Created::Geometry(geometry) => Some(geometry.clone()),
            _ => None,
        }
    }

    fn material(&self, id: ContentId, is_fallback: bool) -> Option<Handle<StandardMaterial>> {
        let key = if is_fallback { ObjectKey::Fallback(id) } else { ObjectKey::Full(id) };
        match self.created.get(&key)? {
            Created::Material(handle) => Some(handle.clone()),
            _ => None,
        }
    }

    /// Drops a resource's handles, so that Bevy frees it.
    pub(crate) fn unload(&mut self, key: ObjectKey, commands: &mut Commands) {
        self.loaded.remove(&key);
        if let Some(Created::Shader(entity)) = self.created.remove(&key) {
            commands.entity(entity).try_despawn();
        }
    }

    /// The entities that it has made for itself.
    pub(crate) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.created.values().filter_map(|created| {
            if let Created::Shader(entity) = created { Some(*entity) } else { None }
        })
    }

    /// The material that all HLOD meshes share. Their colours are in their vertices.
    pub(crate) fn stand_in_material(
        &mut self,
        collections: &mut Collections,
    ) -> Handle<StandardMaterial> {
        // Simplifying can fold a thin roof into one sheet, which faces either way.
        let material = StandardMaterial {
            perceptual_roughness: 0.9,
            double_sided: true,
            cull_mode: None,
            ..default()
        };
        self.stand_in_material.get_or_insert_with(|| collections.materials.add(material)).clone()
    }

    /// A magenta cube of one metre.
    pub(crate) fn placeholder(
        &mut self,
        collections: &mut Collections,
    ) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
        let make = || {
            (
                Mesh3d(collections.meshes.add(Cuboid::default())),
                MeshMaterial3d(collections.materials.add(Color::srgb(1.0, 0.0, 1.0))),
            )
        };
        self.placeholder.get_or_insert_with(make).clone()
    }
}
