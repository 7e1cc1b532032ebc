//! Connects a face to the meshes and bones of its model, whenever that model or its files change.

use std::sync::Arc;

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;
use wold_face::{Rig, Rules};

use crate::bones::{BoneFinder, EyeBone, Head, normalize_name};
use crate::component::BUILT_IN_RULES;
use crate::rigs::{FaceFiles, MorphedMesh, RigCache, StillLoading};
use crate::{Face, FaceMapping, FaceRules};

/// The meshes and bones that a [`Face`] drives.
#[derive(Component, Default)]
pub(crate) struct FaceBinding {
    /// `None` while the model has no morph targets that a face can use.
    pub(crate) rig: Option<Arc<Rig>>,
    pub(crate) meshes: Vec<DrivenMesh>,
    pub(crate) head: Option<Head>,
    pub(crate) eyes: Vec<EyeBone>,
    /// The files that this binding was made with, or `None` if it is out of date.
    files: Option<FaceFiles>,
}

/// An entity whose `MorphWeights` a face writes.
pub(crate) struct DrivenMesh {
    pub(crate) entity: Entity,
    /// The index by which the rig knows this mesh.
    pub(crate) index_in_rig: usize,
}

/// Binds each face that is new, names other files, has had a file edited, or has gained morphed meshes.
pub(crate) fn bind_faces(
    mut commands: Commands,
    mut faces: Query<(Entity, &mut Face, &mut FaceBinding)>,
    mut changes: BindingChanges,
    mut binder: Binder,
    rules_assets: Res<Assets<FaceRules>>,
    server: Res<AssetServer>,
) {
    let was_file_modified = changes.was_file_modified();
    if was_file_modified {
        binder.rigs.clear();
    }
    let changed_models = changes.ancestors_of_new_meshes();

    for (entity, mut face, mut binding) in &mut faces {
        if was_file_modified || face.is_added() || changed_models.contains(&entity) {
            binding.files = None;
        }
        let files = FaceFiles::of(&face);
        if binding.files == Some(files) {
            continue;
        }
        let Ok(rules) = loaded_rules(files.rules, &rules_assets, &server) else { continue };
        if let Err(message) = face.apply_rules(rules) {
            binder.rigs.log_once(message);
        }
        let Ok(mut new_binding) = binder.bind(entity, files, rules) else { continue };

        // A character that comes into the world has had its mood for a while, so it does not fade in.
        if binding.rig.is_none() {
            face.settle();
        }
        face.state.is_dirty = true;
        // An eye that was bound before has been turned since, so its old rest rotation is the true one.
        for eye in &mut new_binding.eyes {
            if let Some(old_eye) = binding.eyes.iter().find(|old| old.entity == eye.entity) {
                *eye = *old_eye;
            }
        }
        let old_binding = std::mem::replace(&mut *binding, new_binding);
        clear_weights(&mut commands, old_binding);
    }
}

/// The rules of that id, or the built-in ones if there is no id or the file could not be read.
fn loaded_rules<'a>(
    id: Option<AssetId<FaceRules>>,
    assets: &'a Assets<FaceRules>,
    server: &AssetServer,
) -> Result<&'a Arc<Rules>, StillLoading> {
    let Some(id) = id else { return Ok(&BUILT_IN_RULES) };
    match assets.get(id) {
        Some(rules) => Ok(&rules.0),
        // Bevy has logged why.
        None if server.load_state(id).is_failed() => Ok(&BUILT_IN_RULES),
        None => Err(StillLoading),
    }
}

/// Zeroes the morph weights that a discarded binding wrote, since the next may not write them all.
fn clear_weights(commands: &mut Commands, binding: FaceBinding) {
    let Some(rig) = binding.rig else { return };
    commands.queue(move |world: &mut World| {
        for mesh in binding.meshes {
            if let Some(mut weights) = world.get_mut::<MorphWeights>(mesh.entity) {
                rig.clear_weights(mesh.index_in_rig, weights.weights_mut());
            }
        }
    });
}

/// What has happened since the last frame that can put a binding out of date.
#[derive(SystemParam)]
pub(crate) struct BindingChanges<'w, 's> {
    rules_events: MessageReader<'w, 's, AssetEvent<FaceRules>>,
    mapping_events: MessageReader<'w, 's, AssetEvent<FaceMapping>>,
    new_meshes: Query<'w, 's, Entity, Added<MorphWeights>>,
    parents: Query<'w, 's, &'static ChildOf>,
}

impl BindingChanges<'_, '_> {
    /// Whether any rules or mapping asset was modified. It reads all of their events.
    fn was_file_modified(&mut self) -> bool {
        let mut was_modified = false;
        for event in self.rules_events.read() {
            was_modified |= matches!(event, AssetEvent::Modified { .. });
        }
        for event in self.mapping_events.read() {
            was_modified |= matches!(event, AssetEvent::Modified { .. });
        }
        was_modified
    }

    /// Each entity that has gained `MorphWeights`, and all of its ancestors.
    fn ancestors_of_new_meshes(&self) -> EntityHashSet {
        let mut entities = EntityHashSet::default();
        for mesh in &self.new_meshes {
            entities.insert(mesh);
            entities.extend(self.parents.iter_ancestors(mesh));
        }
        entities
    }
}

/// Makes a [`FaceBinding`] from the entities beneath a face.
#[derive(SystemParam)]
pub(crate) struct Binder<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    weights: Query<'w, 's, &'static MorphWeights>,
    meshes: Res<'w, Assets<Mesh>>,
    bones: BoneFinder<'w, 's>,
    rigs: RigCache<'w, 's>,
}

impl Binder<'_, '_> {
    /// Finds the morphed meshes, the head and the eyes of the model at `root`, and gets its rig.
    fn bind(
        &mut self,
        root: Entity,
        files: FaceFiles,
        rules: &Rules,
    ) -> Result<FaceBinding, StillLoading> {
        let mut entities = vec![root];
        entities.extend(self.children.iter_descendants(root));
        let morphed_meshes = self.morphed_meshes(&entities)?;
        let Some(first_mesh) = morphed_meshes.first() else {
            return Ok(FaceBinding { files: Some(files), ..default() });
        };

        let rig = self.rigs.get_or_build(&morphed_meshes, files, rules)?;
        let mut meshes = Vec::new();
        for (index_in_rig, morphed) in morphed_meshes.iter().enumerate() {
            if rig.as_ref().is_some_and(|rig| rig.drives_mesh(index_in_rig)) {
                meshes.push(DrivenMesh { entity: morphed.entity, index_in_rig });
            }
        }

        let head = self.bones.head(root, &entities, first_mesh.entity);
        // Morph targets such as `eyeLookUpLeft` turn the eyes, and bones would turn them twice.
        let mut target_names = morphed_meshes.iter().flat_map(|morphed| &morphed.target_names);
        let has_gaze_targets = target_names.any(|name| normalize_name(name).contains("look"));
        let eyes = if has_gaze_targets { Vec::new() } else { self.bones.eyes(root, &entities) };
        Ok(FaceBinding { rig, meshes, head: Some(head), eyes, files: Some(files) })
    }

    /// Those of `entities` that have morph targets, with the targets' names.
    fn morphed_meshes(&self, entities: &[Entity]) -> Result<Vec<MorphedMesh>, StillLoading> {
        let mut morphed_meshes = Vec::new();
        for &entity in entities {
            let Ok(weights) = self.weights.get(entity) else { continue };
            let Some(handle) = weights.first_mesh() else { continue };
            let mesh = self.meshes.get(handle).ok_or(StillLoading)?;
            let names = mesh.try_morph_target_names().ok().flatten().unwrap_or_default();
            morphed_meshes.push(MorphedMesh {
                entity,
                mesh: handle.clone(),
                target_names: names.to_vec(),
            });
        }
        Ok(morphed_meshes)
    }
}
