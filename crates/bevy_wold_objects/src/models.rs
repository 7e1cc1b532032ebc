//! Puts a model on an entity, and takes it off.

use std::sync::Arc;

use bevy::animation::AnimatedBy;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::DynamicSkinnedMeshBounds;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use wold_mesh::{Light, LightKind, MeshPrimitive};

use crate::lod::Lods;
use crate::store::ModelAssets;

/// A lamp that does not say how far it reaches gets what Bevy's glTF loader gives.
const DEFAULT_LIGHT_RANGE: f32 = 20.0;

/// The clips of an animated model, beside its `AnimationPlayer`.
///
/// It is added when the model appears, and again if the model is swapped for a better version.
#[derive(Component, Clone, Debug)]
pub struct ModelAnimations(pub(crate) Arc<[(String, AnimationNodeIndex)]>);

impl ModelAnimations {
    /// What to give `AnimationPlayer::play` for a clip.
    pub fn get(&self, name: &str) -> Option<AnimationNodeIndex> {
        self.iter().find_map(|(own, index)| (own == name).then_some(index))
    }

    /// Each clip, in the order of the glTF file.
    pub fn iter(&self) -> impl Iterator<Item = (&str, AnimationNodeIndex)> {
        self.0.iter().map(|(name, index)| (name.as_str(), *index))
    }
}

/// The name that a mesh's material has in its glTF file.
#[derive(Component, Clone, Debug, Deref)]
pub struct MaterialSlot(pub(crate) Arc<str>);

/// Marks the box that shows where an object's model cannot be had.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_wold::objects::dressing"]
pub struct Placeholder;

/// Marks the merged, simplified mesh of a zone whose objects have not spawned.
#[derive(Component, Clone, Copy, Debug, Default, Reflect)]
#[reflect(Component)]
#[type_path = "bevy_wold::objects::dressing"]
pub struct StandIn;

/// The baked collider of the model on this entity, if that has one. The physics plugin loads it.
#[derive(Component, Clone, Copy, Debug)]
pub struct BakedCollider(pub Option<wold_core::ContentId>);

/// An object's entities.
pub(crate) struct Spawned {
    pub(crate) root: Entity,
    /// A child for each part of its prefab.
    pub(crate) parts: Vec<Entity>,
    /// The children that only show its models.
    pub(crate) model_entities: Vec<Entity>,
    /// How many entities all that comes to.
    pub(crate) entity_count: i64,
    /// Pixels that a metre of its models covered when it spawned.
    pub(crate) pixels_per_metre: f32,
}

type ModelComponents = (
    Mesh3d,
    MeshMaterial3d<StandardMaterial>,
    MaterialSlot,
    Aabb,
    Lods,
    AnimationPlayer,
    AnimationGraphHandle,
    ModelAnimations,
);

impl Spawned {
    /// An object that has its own entity and one for each part, and no models yet.
    pub(crate) fn new(root: Entity, parts: Vec<Entity>, pixels_per_metre: f32) -> Self {
        let entity_count = 1 + parts.len() as i64;
        Self { root, parts, model_entities: Vec::new(), entity_count, pixels_per_metre }
    }

    pub(crate) fn detach_models(&mut self, commands: &mut Commands) {
        self.model_entities.drain(..).for_each(|entity| commands.entity(entity).try_despawn());
        for &owner in self.parts.iter().chain([&self.root]) {
            commands.entity(owner).try_remove::<ModelComponents>();
        }
        self.entity_count = 1 + self.parts.len() as i64;
    }

    /// Spawns an entity beneath `parent`, which goes with the model_entities.
    pub(crate) fn spawn_child(
        &mut self,
        commands: &mut Commands,
        parent: Entity,
        bundle: impl Bundle,
    ) -> Entity {
        let entity = commands.spawn((ChildOf(parent), bundle)).id();
        self.model_entities
            .extend((parent == self.root || self.parts.contains(&parent)).then_some(entity));
        self.entity_count += 1;
        entity
    }

    /// Makes as few entities as it can: a model of one still node and one part needs none.
    pub(crate) fn attach_model(
        &mut self,
        commands: &mut Commands,
        owner: Entity,
        assets: &ModelAssets,
    ) {
        let model = &assets.model;
        let is_still = assets.animations.is_none() && model.skins.is_empty();
        let mut entities: Vec<Entity> = Vec::with_capacity(model.nodes.len());
        for node in &model.nodes {
            let (scale, rotation, translation) = node.transform;
            let transform = Transform { translation, rotation, scale };
            let is_owner = entities.is_empty()
                && is_still
                && transform == Transform::IDENTITY
                && node.morph_weights.is_empty();
            let parent = node.parent.map_or(owner, |parent| entities[parent]);
            entities.push(if is_owner {
                owner
            } else {
                self.spawn_child(
                    commands,
                    parent,
                    (Name::new(node.name.clone()), transform, Visibility::default()),
                )
            });
        }
        for (node, &entity) in model.nodes.iter().zip(&entities) {
            for (index, &MeshPrimitive { geometry, material }) in node.parts.iter().enumerate() {
                let shape = &assets.shapes[geometry];
                let target = if index == 0 && !shape.is_morphed {
                    entity
                } else {
                    self.spawn_child(commands, entity, ())
                };
                let (mesh, lods) = Lods::first(&shape.levels, self.pixels_per_metre);
                let mut target = commands.entity(target);
                target.try_insert((
                    mesh,
                    MeshMaterial3d(assets.materials[material].clone()),
                    assets.slots[material].clone(),
                    shape.bounds,
                ));
                if let Some(lods) = lods {
                    target.try_insert(lods);
                }
                if shape.is_morphed {
                    target.try_insert(MeshMorphWeights::Reference(entity));
                }
                if let Some(skin) = node.skin.filter(|_| shape.is_skinned) {
                    let joints =
                        model.skins[skin].joints.iter().map(|&(node, _)| entities[node]).collect();
                    target.try_insert((
                        SkinnedMesh { inverse_bindposes: assets.bind_poses[skin].clone(), joints },
                        DynamicSkinnedMeshBounds,
                    ));
                }
            }
            if let Some(part) =
                node.parts.iter().find(|part| assets.shapes[part.geometry].is_morphed)
            {
                let mesh = assets.shapes[part.geometry].levels[0].shape.clone();
                commands.entity(entity).try_insert(
                    MorphWeights::new(node.morph_weights.clone(), Some(mesh)).unwrap_or_default(),
                );
            }
            if let Some(light) = node.light {
                self.lamp(commands, entity, light);
            }
        }
        if let Some((graph, clips, targets)) = &assets.animations {
            commands.entity(owner).try_insert((
                AnimationPlayer::default(),
                graph.clone(),
                clips.clone(),
            ));
            for (&entity, &target) in entities.iter().zip(targets) {
                commands.entity(entity).try_insert((target, AnimatedBy(owner)));
            }
        }
    }

    fn lamp(&mut self, commands: &mut Commands, parent: Entity, light: Light) {
        let (color, range) = (
            LinearRgba::from_f32_array_no_alpha(light.color).into(),
            light.range.unwrap_or(DEFAULT_LIGHT_RANGE),
        );
        let intensity = 4.0 * std::f32::consts::PI * light.candela;
        match light.kind {
            LightKind::Point => self.spawn_child(
                commands,
                parent,
                PointLight { color, intensity, range, ..default() },
            ),
            LightKind::Spot([inner_angle, outer_angle]) => self.spawn_child(
                commands,
                parent,
                SpotLight { color, intensity, range, inner_angle, outer_angle, ..default() },
            ),
        };
    }
}
