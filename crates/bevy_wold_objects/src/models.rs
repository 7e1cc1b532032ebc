//! Puts a model on an entity, and takes it off.

use std::sync::Arc;

use bevy::animation::AnimatedBy;
use bevy::camera::primitives::Aabb;
use bevy::camera::visibility::DynamicSkinnedMeshBounds;
use bevy::mesh::morph::{MeshMorphWeights, MorphWeights};
use bevy::mesh::skinning::SkinnedMesh;
use bevy::prelude::*;
use wold_mesh::{Light, LightKind, Node};

use crate::authored_lods::AuthoredLods;
use crate::lod::{ApparentSize, Lods};
use crate::model_assets::ModelAssets;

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
    /// How large a metre of its models looked when it spawned.
    size: ApparentSize,
    /// Whether its own scale mirrored it when it spawned.
    pub(crate) is_mirrored: bool,
}

/// A node whose meshes are to be attached.
struct NodeMeshes<'a> {
    node: &'a Node,
    entity: Entity,
    /// Whether all the scales from the world down to the meshes mirror them.
    is_mirrored: bool,
    /// The model's authored levels and the one that the meshes belong to, unless they are in all.
    level: Option<(&'a mut AuthoredLods, u8)>,
}

/// What a model may put on the entity that it is attached to.
type ModelComponents = (
    Mesh3d,
    MeshMaterial3d<StandardMaterial>,
    MaterialSlot,
    Aabb,
    Lods,
    AuthoredLods,
    AnimationPlayer,
    AnimationGraphHandle,
    ModelAnimations,
);

impl Spawned {
    /// An object that has its own entity and one for each part, and no models yet.
    pub(crate) fn new(
        root: Entity,
        parts: Vec<Entity>,
        size: ApparentSize,
        is_mirrored: bool,
    ) -> Self {
        let entity_count = 1 + parts.len() as i64;
        Self { root, parts, model_entities: Vec::new(), entity_count, size, is_mirrored }
    }

    /// Takes all models off the object, and leaves its own entity and its parts.
    pub(crate) fn detach_models(&mut self, commands: &mut Commands) {
        for entity in self.model_entities.drain(..) {
            commands.entity(entity).try_despawn();
        }
        for &owner in self.parts.iter().chain([&self.root]) {
            commands.entity(owner).try_remove::<ModelComponents>();
        }
        self.entity_count = 1 + self.parts.len() as i64;
    }

    /// Spawns a child of `parent` that belongs to a model, and goes when models are detached.
    pub(crate) fn spawn_child(
        &mut self,
        commands: &mut Commands,
        parent: Entity,
        bundle: impl Bundle,
    ) -> Entity {
        let entity = commands.spawn((ChildOf(parent), bundle)).id();
        // Deeper entities are despawned with these.
        if parent == self.root || self.parts.contains(&parent) {
            self.model_entities.push(entity);
        }
        self.entity_count += 1;
        entity
    }

    /// Puts a model on `owner`, with as few entities as it can: one still node with one primitive needs none.
    ///
    /// `is_mirrored` says whether the owner's transform, or one above it, mirrors the model.
    pub(crate) fn attach_model(
        &mut self,
        commands: &mut Commands,
        owner: Entity,
        assets: &ModelAssets,
        is_mirrored: bool,
    ) {
        if is_mirrored && assets.mirrored_geometries.iter().any(Option::is_none) {
            warn_once!(
                "a model that no layer mirrors has been given a negative scale, and shows inside \
                 out: make a prefab with it as a mirrored part, and bake again"
            );
        }
        let node_entities = self.spawn_nodes(commands, owner, assets);
        let mut authored_lods = assets
            .levels
            .as_ref()
            .map(|levels| AuthoredLods::new(levels.count, levels.bounds, self.size));
        for (index, node) in assets.model.nodes.iter().enumerate() {
            let entity = node_entities[index];
            let level = assets.levels.as_ref().and_then(|levels| levels.of_nodes[index]);
            let meshes = NodeMeshes {
                node,
                entity,
                is_mirrored: is_mirrored != assets.is_mesh_mirrored[index],
                level: authored_lods.as_mut().zip(level),
            };
            self.attach_primitives(commands, meshes, assets, &node_entities);
            insert_morph_weights(commands, entity, node, assets);
            if let Some(light) = node.light {
                self.spawn_light(commands, entity, light);
            }
        }

        if let Some(authored_lods) = authored_lods {
            commands.entity(owner).try_insert(authored_lods);
        }
        if let Some(animations) = &assets.animations {
            let player =
                (AnimationPlayer::default(), animations.graph.clone(), animations.clips.clone());
            commands.entity(owner).try_insert(player);
            for (&entity, &target) in node_entities.iter().zip(&animations.targets) {
                commands.entity(entity).try_insert((target, AnimatedBy(owner)));
            }
        }
    }

    /// Spawns a model's hierarchy beneath `owner`, and returns the entity of each node.
    fn spawn_nodes(
        &mut self,
        commands: &mut Commands,
        owner: Entity,
        assets: &ModelAssets,
    ) -> Vec<Entity> {
        let model = &assets.model;
        let is_still = assets.animations.is_none() && model.skins.is_empty();
        let mut entities: Vec<Entity> = Vec::with_capacity(model.nodes.len());
        for node in &model.nodes {
            let (scale, rotation, translation) = node.transform;
            let transform = Transform { translation, rotation, scale };
            let can_use_owner = entities.is_empty()
                && is_still
                && transform == Transform::IDENTITY
                && node.morph_weights.is_empty();
            if can_use_owner {
                entities.push(owner);
                continue;
            }
            let parent = node.parent.map_or(owner, |parent| entities[parent]);
            let bundle = (Name::new(node.name.clone()), transform, Visibility::default());
            entities.push(self.spawn_child(commands, parent, bundle));
        }
        entities
    }

    /// Gives a node's entity its meshes. The first goes on the entity itself, and others on children.
    fn attach_primitives(
        &mut self,
        commands: &mut Commands,
        meshes: NodeMeshes,
        assets: &ModelAssets,
        node_entities: &[Entity],
    ) {
        let NodeMeshes { node, entity, is_mirrored, mut level } = meshes;
        for (index, primitive) in node.parts.iter().enumerate() {
            let geometry = assets.geometry(primitive.geometry, is_mirrored);
            // Bevy expects a morphed mesh on a child of the entity that has the weights. The mesh of
            // an authored level needs an entity that can be hidden alone.
            let target = if index == 0 && !geometry.is_morphed && level.is_none() {
                entity
            } else {
                self.spawn_child(commands, entity, ())
            };
            if let Some((authored_lods, level)) = &mut level {
                commands.entity(target).try_insert(authored_lods.add(usize::from(*level), target));
            }

            let (mesh, lods) = Lods::initial(&geometry.levels, self.size.pixels);
            let material = MeshMaterial3d(assets.materials[primitive.material].clone());
            let slot = assets.slots[primitive.material].clone();
            let mut target = commands.entity(target);
            target.try_insert((mesh, material, slot, geometry.bounds));
            if let Some(lods) = lods {
                target.try_insert(lods);
            }
            if geometry.is_morphed {
                target.try_insert(MeshMorphWeights::Reference(entity));
            }
            if geometry.is_skinned
                && let Some(skin) = node.skin
            {
                let joints = assets.model.skins[skin].joints.iter();
                let skinned = SkinnedMesh {
                    inverse_bindposes: assets.bind_poses[skin].clone(),
                    joints: joints.map(|&(joint, _)| node_entities[joint]).collect(),
                };
                target.try_insert((skinned, DynamicSkinnedMeshBounds));
            }
        }
    }

    /// Spawns a glTF light as a child of `parent`.
    fn spawn_light(&mut self, commands: &mut Commands, parent: Entity, light: Light) {
        let color = LinearRgba::from_f32_array_no_alpha(light.color).into();
        let range = light.range.unwrap_or(DEFAULT_LIGHT_RANGE);
        // glTF gives candela, and Bevy takes lumens over the whole sphere.
        let intensity = 4.0 * std::f32::consts::PI * light.candela;
        match light.kind {
            LightKind::Point => {
                let point = PointLight { color, intensity, range, ..default() };
                self.spawn_child(commands, parent, point);
            }
            LightKind::Spot([inner_angle, outer_angle]) => {
                let spot =
                    SpotLight { color, intensity, range, inner_angle, outer_angle, ..default() };
                self.spawn_child(commands, parent, spot);
            }
        }
    }
}

/// Gives a node's `entity` the `MorphWeights` that its morphed meshes share, if it has any.
fn insert_morph_weights(
    commands: &mut Commands,
    entity: Entity,
    node: &Node,
    assets: &ModelAssets,
) {
    let mut geometries = node.parts.iter().map(|primitive| &assets.geometries[primitive.geometry]);
    let Some(morphed) = geometries.find(|geometry| geometry.is_morphed) else { return };
    let finest_mesh = morphed.levels[0].shape.clone();
    let weights = MorphWeights::new(node.morph_weights.clone(), Some(finest_mesh));
    commands.entity(entity).try_insert(weights.unwrap_or_default());
}
