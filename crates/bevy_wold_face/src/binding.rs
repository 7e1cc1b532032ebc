//! Finds a face's meshes, head and eyes, whenever its model or its files change.

use std::sync::{Arc, Weak};

use bevy::ecs::entity::EntityHashSet;
use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MorphWeights;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use wold_face::{Rig, Rules};

use crate::animations::Animations;
use crate::component::BUILT_IN;
use crate::{Face, FaceMapping, FaceRules};

/// What a face drives.
#[derive(Component, Default)]
pub(crate) struct Bound {
    pub(crate) rig: Option<Arc<Rig>>,
    /// With each one's index in the rig.
    pub(crate) meshes: Vec<(usize, Entity)>,
    /// With the turn that brings the model's axes into its own.
    pub(crate) head: Option<(Entity, Quat)>,
    /// Bones, each with its rotation at rest and the same turn for its parent.
    pub(crate) eyes: Vec<(Entity, Quat, Quat)>,
    files: Option<Files>,
}

type Files = (Option<AssetId<FaceRules>>, Option<AssetId<FaceMapping>>);
type Key = (Vec<AssetId<Mesh>>, Files);

#[derive(SystemParam)]
pub(crate) struct Models<'w, 's> {
    children: Query<'w, 's, &'static Children>,
    parents: Query<'w, 's, &'static ChildOf>,
    weights: Query<'w, 's, &'static MorphWeights>,
    nodes: Query<'w, 's, (&'static Name, &'static Transform), Without<Mesh3d>>,
    transforms: TransformHelper<'w, 's>,
    meshes: Res<'w, Assets<Mesh>>,
    mappings: Res<'w, Assets<FaceMapping>>,
    animations: Animations<'w, 's>,
    /// Characters with one model share a rig.
    rigs: Local<'s, HashMap<Key, Weak<Rig>>>,
    told: Local<'s, HashSet<String>>,
}

/// In lower case, without a rig's prefix or any punctuation.
fn plain(name: &str) -> String {
    name.rsplit(':')
        .next()
        .unwrap_or(name)
        .chars()
        .filter(char::is_ascii_alphabetic)
        .collect::<String>()
        .to_ascii_lowercase()
}

fn is_eye(name: &str) -> bool {
    ["lefteye", "righteye", "eyel", "eyer", "eyeleft", "eyeright", "leye", "reye", "faceeye"]
        .iter()
        .any(|ending| name.ends_with(ending))
}

impl Models<'_, '_> {
    fn tell(&mut self, fault: String) {
        if self.told.insert(fault.clone()) {
            error!("{fault}");
        }
    }

    /// `None` until all that it needs has loaded.
    fn bind(&mut self, root: Entity, files: Files, rules: &Rules) -> Option<Bound> {
        let all: Vec<Entity> =
            [root].into_iter().chain(self.children.iter_descendants(root)).collect();
        let morphed: Vec<(Entity, Handle<Mesh>)> = all
            .iter()
            .filter_map(|&entity| {
                Some((entity, self.weights.get(entity).ok()?.first_mesh()?.clone()))
            })
            .collect();
        let Some((first, mesh)) = morphed.first() else {
            return Some(Bound { files: Some(files), ..default() });
        };
        let names = morphed.iter().map(|(_, mesh)| {
            Some(
                self.meshes
                    .get(mesh)?
                    .try_morph_target_names()
                    .ok()
                    .flatten()
                    .unwrap_or_default()
                    .to_vec(),
            )
        });
        let (names, key) = (
            names.collect::<Option<Vec<_>>>()?,
            (morphed.iter().map(|(_, mesh)| mesh.id()).collect(), files),
        );
        let mut rig = self.rigs.get(&key).and_then(Weak::upgrade);
        if rig.is_none() {
            let model = mesh.path().map_or_else(
                || self.nodes.get(*first).map_or("a face's model", |(name, _)| name).into(),
                |path| path.path().to_owned(),
            );
            let mapping = match files.1 {
                Some(id) => Some(&self.mappings.get(id)?.0),
                None => None,
            };
            let mut made = Rig::new(&model, &names, mapping);
            if let Ok(rig) = &mut made
                && let Err(fault) = self.animations.add_to(rig, rules, &morphed)?
            {
                self.tell(fault.to_string());
            }
            rig = made.map_err(|fault| self.tell(fault.to_string())).ok().map(Arc::new);
            self.rigs.retain(|_, rig| rig.strong_count() > 0);
            self.rigs.extend(rig.iter().map(|rig| (key.clone(), Arc::downgrade(rig))));
        }
        let turn = |entity: Entity| {
            let [own, whole] = [entity, root].map(|entity| {
                self.transforms.compute_global_transform(entity).unwrap_or_default().rotation()
            });
            own.inverse() * whole
        };
        let nodes = || {
            all.iter().filter_map(|&entity| {
                self.nodes
                    .get(entity)
                    .ok()
                    .map(|(name, transform)| (entity, plain(name), transform.rotation))
            })
        };
        // A joint comes before a mesh of the same name.
        let head = nodes()
            .filter(|(_, name, _)| name.ends_with("head"))
            .min_by_key(|(entity, ..)| self.weights.contains(*entity))
            .map_or(*first, |(entity, ..)| entity);
        let has_morphs = names.iter().flatten().any(|name| plain(name).contains("look"));
        let eyes = nodes().filter(|(_, name, _)| !has_morphs && is_eye(name)).filter_map(
            |(entity, _, rest)| Some((entity, rest, turn(self.parents.get(entity).ok()?.parent()))),
        );
        let meshes = morphed
            .iter()
            .map(|(entity, _)| *entity)
            .enumerate()
            .filter(|(index, _)| rig.as_ref().is_some_and(|rig| rig.drives_mesh(*index)));
        Some(Bound {
            meshes: meshes.collect(),
            head: Some((head, turn(head))),
            eyes: eyes.collect(),
            rig,
            files: Some(files),
        })
    }
}

type Events<'w, 's> =
    (MessageReader<'w, 's, AssetEvent<FaceRules>>, MessageReader<'w, 's, AssetEvent<FaceMapping>>);

pub(crate) fn bind(
    mut faces: Query<(Entity, &mut Face, &mut Bound)>,
    (mut models, all_rules, server): (Models, Res<Assets<FaceRules>>, Res<AssetServer>),
    (arrived, (mut rule_events, mut mapping_events)): (Query<Entity, Added<MorphWeights>>, Events),
    (mut redressed, mut commands): (Local<EntityHashSet>, Commands),
) {
    let has_news =
        rule_events.read().filter(|event| matches!(event, AssetEvent::Modified { .. })).count()
            + mapping_events
                .read()
                .filter(|event| matches!(event, AssetEvent::Modified { .. }))
                .count()
            > 0;
    if has_news {
        models.rigs.clear();
        models.told.clear();
    }
    redressed.clear();
    redressed.extend(
        arrived.iter().flat_map(|entity| models.parents.iter_ancestors(entity).chain([entity])),
    );
    for (entity, mut face, mut bound) in &mut faces {
        let files = (face.rules.as_ref().map(Handle::id), face.mapping.as_ref().map(Handle::id));
        if has_news || face.is_added() || redressed.contains(&entity) {
            bound.files = None;
        }
        if bound.files == Some(files) {
            continue;
        }
        // Rules that cannot be read have been logged, and the built-in ones stand in.
        let rules = match files.0.map(|id| (all_rules.get(id), server.load_state(id).is_failed())) {
            Some((Some(rules), _)) => &rules.0,
            Some((None, false)) => continue,
            _ => &*BUILT_IN,
        };
        if let Some(mood) = face.follow(rules) {
            models.tell(format!(
                "a face's rules have no mood `{mood}`\n  help: use one of: {}",
                Vec::from_iter(rules.moods()).join(", ")
            ));
        }
        let Some(mut new) = models.bind(entity, files, rules) else { continue };
        // One that comes into the world has had its mood for a while.
        if bound.rig.is_none() {
            face.settle();
        }
        // Eyes that have been turned are not at rest.
        new.eyes.iter_mut().for_each(|eye| {
            *eye = bound.eyes.iter().find(|old| old.0 == eye.0).copied().unwrap_or(*eye)
        });
        face.state.is_fresh = true;
        if let Bound { rig: Some(rig), meshes, .. } = std::mem::replace(&mut *bound, new) {
            commands.queue(move |world: &mut World| {
                for (index, entity) in meshes {
                    if let Some(mut weights) = world.get_mut::<MorphWeights>(entity) {
                        rig.clear_weights(index, weights.weights_mut());
                    }
                }
            });
        }
    }
}
