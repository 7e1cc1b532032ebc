//! Turns a face's channels into one model's morph weights.

mod mapping;
mod mesh;
mod names;
mod wiring;

use std::path::{Path, PathBuf};

pub use mapping::Mapping;
use mesh::MeshRig;
use wold_core::{Error, Result};

use crate::keyframes::AnimationId;
use crate::{Face, Rules};

/// What the morph targets of one model do. Every character with that model can share it.
#[derive(Clone, Debug)]
pub struct Rig {
    /// The path that errors name.
    model: PathBuf,
    meshes: Vec<MeshRig>,
}

impl Rig {
    /// Recognises the target names of each of a model's meshes. Errors name the file `model`.
    ///
    /// It fails if no name is known and there is no mapping, or if the mapping names a target that
    /// no mesh has.
    pub fn new<Name: AsRef<str>>(
        model: &Path,
        meshes: &[impl AsRef<[Name]>],
        mapping: Option<&Mapping>,
    ) -> Result<Self> {
        let names: Vec<Vec<&str>> =
            meshes.iter().map(|mesh| mesh.as_ref().iter().map(Name::as_ref).collect()).collect();
        let all_names = names.concat();
        if all_names.is_empty() {
            let help = "export it with its shape keys, and their names in `extras.targetNames`";
            return Err(Error::new(model, "the model has no named morph targets", help));
        }
        if let Some(mapping) = mapping {
            mapping.check(&all_names)?;
        }

        let meshes: Vec<MeshRig> =
            names.iter().map(|names| MeshRig::new(wiring::wire(names, mapping))).collect();
        if mapping.is_none() && !meshes.iter().any(MeshRig::drives_any) {
            let examples = all_names[..all_names.len().min(4)].join("`, `");
            let cause = format!("no morph target has a known name; they start with `{examples}`");
            let help = "use ARKit, Oculus viseme or VRM names, or write a mapping file";
            return Err(Error::new(model, cause, help));
        }
        Ok(Self { model: model.to_owned(), meshes })
    }

    /// Gives one mesh its share of a glTF morph animation, in place of any of the same name.
    ///
    /// `weights` holds every target's weight at the first of `times`, then at the second, and so
    /// on; they are interpolated linearly. From then on the rig writes every target that the
    /// animation moves, so give it only those of [`Rules::animations`].
    pub fn add_animation(
        &mut self,
        name: &str,
        mesh: usize,
        times: &[f32],
        weights: &[f32],
    ) -> Result<()> {
        let error = |problem: &str| {
            Error::new(&self.model, format!("animation `{name}` {problem}"), "export it again")
        };
        let Some(mesh) = self.meshes.get_mut(mesh) else {
            return Err(error(&format!("moves mesh {mesh}, which the rig lacks")));
        };
        let keys = times.len();
        let targets = mesh.target_count();
        if keys == 0 || weights.len() != keys * targets {
            let count = weights.len();
            return Err(error(&format!(
                "has {count} weights for {keys} keys of {targets} targets"
            )));
        }
        if !times.iter().chain(weights).all(|value| value.is_finite()) {
            return Err(error("has a value that is not a number"));
        }
        if !times.is_sorted() {
            return Err(error("has keys out of order"));
        }
        mesh.set_animation(AnimationId::of(name), times, weights);
        Ok(())
    }

    /// Fails if the rules play an animation that the rig lacks, which would show as a blank face.
    pub fn check_animations(&self, rules: &Rules) -> Result<()> {
        for name in rules.animations() {
            let id = AnimationId::of(name);
            if self.meshes.iter().all(|mesh| mesh.animation(id).is_none()) {
                let cause = format!(
                    "the face's rules play `{name}`, and the model has no such morph animation"
                );
                let help = "export it with the model, or correct `animation` in the rules";
                return Err(Error::new(&self.model, cause, help));
            }
        }
        Ok(())
    }

    /// Whether [`Self::write`] sets any of a mesh's weights.
    pub fn drives_mesh(&self, mesh: usize) -> bool {
        self.meshes.get(mesh).is_some_and(MeshRig::drives_any)
    }

    /// Zeroes the weights that [`Self::write`] sets, for when another rig takes over.
    pub fn clear_weights(&self, mesh: usize, weights: &mut [f32]) {
        let Some(mesh) = self.meshes.get(mesh) else { return };
        for (target, weight) in weights.iter_mut().enumerate() {
            if mesh.drives(target) {
                *weight = 0.0;
            }
        }
    }

    /// Sets the weights of the targets that the rig knows, from 0 to 1, and leaves the rest alone.
    /// Meshes count as in [`Self::new`]; targets beyond the end of `weights` are skipped.
    pub fn write(&self, face: &Face, mesh: usize, weights: &mut [f32]) {
        if let Some(mesh) = self.meshes.get(mesh) {
            mesh.write(face.pose(), weights);
        }
    }
}
