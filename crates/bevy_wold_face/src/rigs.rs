//! Builds the rig of a model, which maps a face's pose to that model's morph targets, and shares it.

use std::path::PathBuf;
use std::sync::{Arc, Weak};

use bevy::ecs::system::SystemParam;
use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use wold_face::{Rig, Rules};

use crate::clips::MorphClips;
use crate::{Face, FaceMapping, FaceRules};

/// An asset that is needed has not loaded. The caller tries again in the next frame.
pub(crate) struct StillLoading;

/// The rules file and the mapping file that a face names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FaceFiles {
    pub(crate) rules: Option<AssetId<FaceRules>>,
    mapping: Option<AssetId<FaceMapping>>,
}

impl FaceFiles {
    pub(crate) fn of(face: &Face) -> Self {
        Self {
            rules: face.rules.as_ref().map(Handle::id),
            mapping: face.mapping.as_ref().map(Handle::id),
        }
    }
}

/// A node of a model that has morph targets.
pub(crate) struct MorphedMesh {
    /// The entity that has the `MorphWeights`.
    pub(crate) entity: Entity,
    pub(crate) mesh: Handle<Mesh>,
    /// The name of each morph target, in the order of the weights.
    pub(crate) target_names: Vec<String>,
}

/// All that a rig depends on. Characters with equal keys share a rig.
#[derive(PartialEq, Eq, Hash)]
struct RigKey {
    meshes: Vec<AssetId<Mesh>>,
    files: FaceFiles,
}

/// Builds rigs, and remembers each for as long as some face uses it.
#[derive(SystemParam)]
pub(crate) struct RigCache<'w, 's> {
    names: Query<'w, 's, &'static Name, Without<Mesh3d>>,
    mappings: Res<'w, Assets<FaceMapping>>,
    clips: MorphClips<'w, 's>,
    rigs: Local<'s, HashMap<RigKey, Weak<Rig>>>,
    logged_errors: Local<'s, HashSet<String>>,
}

impl RigCache<'_, '_> {
    /// Forgets every rig and every logged error, for when a rules or mapping file has changed.
    pub(crate) fn clear(&mut self) {
        self.rigs.clear();
        self.logged_errors.clear();
    }

    /// Logs an error unless it has been logged before, since a crowd would repeat it for each face.
    pub(crate) fn log_once(&mut self, message: String) {
        if !self.logged_errors.contains(&message) {
            error!("{message}");
            self.logged_errors.insert(message);
        }
    }

    /// The rig for `meshes`, of which there is at least one. If none can be built, that is logged
    /// and the answer is `None`.
    pub(crate) fn get_or_build(
        &mut self,
        meshes: &[MorphedMesh],
        files: FaceFiles,
        rules: &Rules,
    ) -> Result<Option<Arc<Rig>>, StillLoading> {
        let key =
            RigKey { meshes: meshes.iter().map(|morphed| morphed.mesh.id()).collect(), files };
        if let Some(rig) = self.rigs.get(&key).and_then(Weak::upgrade) {
            return Ok(Some(rig));
        }
        let Some(rig) = self.build(meshes, files, rules)? else { return Ok(None) };
        let rig = Arc::new(rig);
        self.rigs.retain(|_, rig| rig.strong_count() > 0);
        self.rigs.insert(key, Arc::downgrade(&rig));
        Ok(Some(rig))
    }

    fn build(
        &mut self,
        meshes: &[MorphedMesh],
        files: FaceFiles,
        rules: &Rules,
    ) -> Result<Option<Rig>, StillLoading> {
        let mapping = match files.mapping {
            Some(id) => Some(&self.mappings.get(id).ok_or(StillLoading)?.0),
            None => None,
        };
        let target_names: Vec<Vec<String>> =
            meshes.iter().map(|morphed| morphed.target_names.clone()).collect();
        let mut rig = match Rig::new(&self.model_name(&meshes[0]), &target_names, mapping) {
            Ok(rig) => rig,
            Err(error) => {
                self.log_once(error.to_string());
                return Ok(None);
            }
        };
        // A rig that lacks an animation still drives the rest of the face.
        let clips = self.clips.sample_all(rules, meshes)?;
        let added = clips.iter().try_for_each(|clip| {
            rig.add_animation(clip.name, clip.mesh_index, &clip.times, &clip.weights)
        });
        if let Err(error) = added.and_then(|()| rig.check_animations(rules)) {
            self.log_once(error.to_string());
        }
        Ok(Some(rig))
    }

    /// What error messages call a model: the file of one of its meshes, or else that mesh's node.
    fn model_name(&self, morphed: &MorphedMesh) -> PathBuf {
        if let Some(asset_path) = morphed.mesh.path() {
            return asset_path.path().to_owned();
        }
        self.names.get(morphed.entity).map_or("a face's model", Name::as_str).into()
    }
}
