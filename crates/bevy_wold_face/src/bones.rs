//! Finds a model's head and eye bones by their names.

use bevy::ecs::system::SystemParam;
use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;

/// How the normalised names of eye bones end, in the common rigs.
const EYE_SUFFIXES: [&str; 9] =
    ["lefteye", "righteye", "eyel", "eyer", "eyeleft", "eyeright", "leye", "reye", "faceeye"];

/// The node from which a face looks at its target.
#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub(crate) entity: Entity,
    /// Turns a direction in the model's axes into one in the head's.
    pub(crate) head_from_model: Quat,
}

/// A bone that turns one eye, in a model that has no morph targets for its gaze.
#[derive(Clone, Copy)]
pub(crate) struct EyeBone {
    pub(crate) entity: Entity,
    /// The bone's local rotation when the eye looks straight ahead.
    pub(crate) rest_rotation: Quat,
    /// Turns a direction in the model's axes into one in those of the bone's parent.
    parent_from_model: Quat,
}

impl EyeBone {
    /// The bone's local rotation for a gaze of `yaw` radians to the character's left and `pitch` up.
    pub(crate) fn rotation(&self, yaw: f32, pitch: f32) -> Quat {
        let gaze = Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0);
        self.parent_from_model * gaze * self.parent_from_model.inverse() * self.rest_rotation
    }
}

/// Searches the named nodes of a model.
#[derive(SystemParam)]
pub(crate) struct BoneFinder<'w, 's> {
    nodes: Query<'w, 's, (&'static Name, &'static Transform), Without<Mesh3d>>,
    parents: Query<'w, 's, &'static ChildOf>,
    morphed: Query<'w, 's, (), With<MorphWeights>>,
    transforms: TransformHelper<'w, 's>,
}

impl BoneFinder<'_, '_> {
    /// The one of `entities` whose name ends in "head", or else `fallback`. `root` is the model's root.
    pub(crate) fn head(&self, root: Entity, entities: &[Entity], fallback: Entity) -> Head {
        let is_head = |entity: &Entity| {
            self.nodes.get(*entity).is_ok_and(|(name, _)| normalize_name(name).ends_with("head"))
        };
        // A joint is preferred to a mesh of the same name.
        let heads = entities.iter().copied().filter(is_head);
        let entity = heads.min_by_key(|&entity| self.morphed.contains(entity)).unwrap_or(fallback);
        Head { entity, head_from_model: self.node_from_model(entity, root) }
    }

    /// Those of `entities` that are named as eyes, taken to be at rest. `root` is the model's root.
    pub(crate) fn eyes(&self, root: Entity, entities: &[Entity]) -> Vec<EyeBone> {
        let mut eyes = Vec::new();
        for &entity in entities {
            let Ok((name, transform)) = self.nodes.get(entity) else { continue };
            let name = normalize_name(name);
            if EYE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
                && let Ok(child_of) = self.parents.get(entity)
            {
                eyes.push(EyeBone {
                    entity,
                    rest_rotation: transform.rotation,
                    parent_from_model: self.node_from_model(child_of.parent(), root),
                });
            }
        }
        eyes
    }

    /// The rotation that turns a direction in the axes of the model's `root` into one in those of `node`.
    fn node_from_model(&self, node: Entity, root: Entity) -> Quat {
        // A model that has only just spawned has no `GlobalTransform` to read yet.
        let world_rotation = |entity: Entity| {
            self.transforms.compute_global_transform(entity).unwrap_or_default().rotation()
        };
        world_rotation(node).inverse() * world_rotation(root)
    }
}

/// The letters of `name` in lower case, without a namespace: `mixamorig:Left_Eye` gives `lefteye`.
pub(crate) fn normalize_name(name: &str) -> String {
    let without_namespace = name.rsplit(':').next().unwrap_or(name);
    let letters = without_namespace.chars().filter(char::is_ascii_alphabetic);
    letters.map(|letter| letter.to_ascii_lowercase()).collect()
}
