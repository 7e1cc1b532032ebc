//! Turns what workers have loaded into Bevy's assets, and keeps their handles.

use std::sync::Arc;

use bevy::animation::AnimationTargetId;
use bevy::asset::UntypedHandle;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::NoFrustumCulling;
use bevy::ecs::system::SystemParam;
use bevy::math::DVec3;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use wold_core::ContentId;
use wold_format::ModelFile;
use wold_mesh::{LodLevel, Model, TextureSlot};
use wold_runtime::objects::ObjectKey;
use wold_stream::QuickMap;

use crate::loading::Loaded;
use crate::{ModelAnimations, convert};
use bevy_wold_world::{IgnoreOrigin, InWorld};

/// The asset collections of an app that has a renderer.
#[derive(SystemParam)]
pub(crate) struct Collections<'w> {
    meshes: ResMut<'w, Assets<Mesh>>,
    images: ResMut<'w, Assets<Image>>,
    materials: ResMut<'w, Assets<StandardMaterial>>,
    bind_poses: ResMut<'w, Assets<SkinnedMeshInverseBindposes>>,
    clips: Option<ResMut<'w, Assets<AnimationClip>>>,
    graphs: Option<ResMut<'w, Assets<AnimationGraph>>>,
}

#[derive(Clone)]
pub(crate) struct Shape {
    /// From the finest.
    pub(crate) levels: Arc<[LodLevel<Handle<Mesh>>]>,
    pub(crate) bounds: Aabb,
    pub(crate) is_skinned: bool,
    pub(crate) is_morphed: bool,
}

pub(crate) struct ModelAssets {
    pub(crate) model: Model,
    pub(crate) shapes: Vec<Shape>,
    pub(crate) materials: Vec<Handle<StandardMaterial>>,
    pub(crate) slots: Vec<crate::MaterialSlot>,
    pub(crate) bind_poses: Vec<Handle<SkinnedMeshInverseBindposes>>,
    pub(crate) animations: Option<(AnimationGraphHandle, ModelAnimations, Vec<AnimationTargetId>)>,
}

pub(crate) enum Created {
    StandIn {
        mesh: Handle<Mesh>,
        bounds: Aabb,
        origin: DVec3,
    },
    Geometry(Shape),
    Texture(Handle<Image>),
    Material(Handle<StandardMaterial>),
    Model(Box<ModelAssets>),
    /// An entity that draws nothing, but has Bevy compile its pipelines before they are needed.
    Shader(Entity),
    Asset(UntypedHandle),
}

#[derive(Default)]
pub(crate) struct Store {
    pub(crate) loaded: QuickMap<ObjectKey, Loaded>,
    pub(crate) created: QuickMap<ObjectKey, Created>,
    stand_in_material: Option<Handle<StandardMaterial>>,
    placeholder: Option<(Mesh3d, MeshMaterial3d<StandardMaterial>)>,
}

impl Store {
    /// All that `key` needs has been created.
    pub(crate) fn create(
        &mut self,
        key: ObjectKey,
        world: Entity,
        commands: &mut Commands,
        collections: Option<&mut Collections>,
    ) -> Option<()> {
        let created = match (self.loaded.remove(&key)?, collections) {
            (Loaded::Asset(handle), _) => Created::Asset(handle?),
            (Loaded::Stream(_) | Loaded::Catalogue(_) | Loaded::Zone(_), _) | (_, None) => {
                return None;
            }
            (Loaded::StandIn { mesh, origin, .. }, Some(all)) => {
                let (mesh, bounds) = mesh?;
                Created::StandIn { mesh: all.meshes.add(mesh), bounds, origin }
            }
            (Loaded::Texture(image), Some(all)) => Created::Texture(all.images.add(image)),
            (Loaded::Geometry(levels, bounds), Some(all)) => {
                let finest = &levels.first()?.shape;
                let (is_skinned, is_morphed) = (
                    finest.contains_attribute(Mesh::ATTRIBUTE_JOINT_INDEX),
                    finest.has_morph_targets(),
                );
                let levels = levels.into_iter().map(|LodLevel { error, shape }| LodLevel {
                    error,
                    shape: all.meshes.add(shape),
                });
                Created::Geometry(Shape {
                    levels: levels.collect(),
                    bounds,
                    is_skinned,
                    is_morphed,
                })
            }
            (Loaded::Material(file), Some(all)) => {
                let material = convert::material(&file.material, |map| {
                    let (texture, tiny) = &file.textures[map.image];
                    match (key, self.created.get(&ObjectKey::Full(*texture))) {
                        (ObjectKey::Full(_), Some(Created::Texture(handle))) => handle.clone(),
                        _ => all.images.add(convert::replacement(map, tiny.clone())),
                    }
                });
                Created::Material(all.materials.add(material))
            }
            (Loaded::Model(file, clips), Some(all)) => {
                let material_key = if matches!(key, ObjectKey::Fallback(_)) {
                    ObjectKey::Fallback
                } else {
                    ObjectKey::Full
                };
                Created::Model(Box::new(self.model(*file, clips, material_key, all)?))
            }
            (Loaded::Shader(example), Some(all)) => {
                let mesh =
                    all.meshes.add(convert::speck(example.map(TextureSlot::Normal).is_some()));
                let material =
                    all.materials.add(convert::material(&example, |_| Handle::default()));
                Created::Shader(
                    commands
                        .spawn((
                            Mesh3d(mesh),
                            MeshMaterial3d(material),
                            NoFrustumCulling,
                            IgnoreOrigin,
                            InWorld(world),
                        ))
                        .id(),
                )
            }
        };
        self.created.insert(key, created);
        Some(())
    }

    fn model(
        &self,
        file: ModelFile,
        clips: Vec<AnimationClip>,
        material_key: fn(ContentId) -> ObjectKey,
        all: &mut Collections,
    ) -> Option<ModelAssets> {
        let ModelFile { model, geometries, materials, slots } = file;
        let shapes =
            geometries.into_iter().map(|id| match self.created.get(&ObjectKey::Full(id))? {
                Created::Geometry(shape) => Some(shape.clone()),
                _ => None,
            });
        let materials =
            materials.into_iter().map(|id| match self.created.get(&material_key(id))? {
                Created::Material(handle) => Some(handle.clone()),
                _ => None,
            });
        let matrices = model
            .skins
            .iter()
            .map(|skin| skin.joints.iter().map(|&(_, matrix)| matrix).collect::<Vec<Mat4>>());
        let bind_poses = matrices
            .map(|matrices| all.bind_poses.add(SkinnedMeshInverseBindposes::from(matrices)))
            .collect();
        let animations =
            all.clips.as_mut().zip(all.graphs.as_mut()).filter(|_| !clips.is_empty()).map(
                |(all_clips, graphs)| {
                    let (graph, nodes) = AnimationGraph::from_clips(
                        clips.into_iter().map(|clip| all_clips.add(clip)),
                    );
                    let names = model.animations.iter().map(|animation| animation.name.clone());
                    (
                        AnimationGraphHandle(graphs.add(graph)),
                        ModelAnimations(names.zip(nodes).collect()),
                        convert::target_ids(&model),
                    )
                },
            );
        Some(ModelAssets {
            shapes: shapes.collect::<Option<_>>()?,
            materials: materials.collect::<Option<_>>()?,
            slots: slots.into_iter().map(|name| crate::MaterialSlot(name.into())).collect(),
            model,
            bind_poses,
            animations,
        })
    }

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

    pub(crate) fn stand_in_material(&mut self, all: &mut Collections) -> Handle<StandardMaterial> {
        // Simplifying can fold a thin roof into one sheet, which faces either way.
        let material = StandardMaterial {
            perceptual_roughness: 0.9,
            double_sided: true,
            cull_mode: None,
            ..default()
        };
        self.stand_in_material.get_or_insert_with(|| all.materials.add(material)).clone()
    }

    /// A magenta cube of one metre.
    pub(crate) fn placeholder(
        &mut self,
        all: &mut Collections,
    ) -> (Mesh3d, MeshMaterial3d<StandardMaterial>) {
        let make = || {
            (
                Mesh3d(all.meshes.add(Cuboid::default())),
                MeshMaterial3d(all.materials.add(Color::srgb(1.0, 0.0, 1.0))),
            )
        };
        self.placeholder.get_or_insert_with(make).clone()
    }
}
