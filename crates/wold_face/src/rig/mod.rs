//! Turns a face's channels into one model's morph weights.

mod mapping;
mod names;
mod wiring;

use std::path::{Path, PathBuf};

pub use mapping::Mapping;
pub(crate) use names::viseme;
use wold_core::{Error, Result};

use crate::channels::Part;
use crate::keys::{AnimationId, Keys};
use crate::{Face, Rules};

/// What the morph targets of one model do. Every character with that model can share it.
#[derive(Clone, Debug)]
pub struct Rig {
    model: PathBuf,
    meshes: Vec<Mesh>,
}

#[derive(Clone, Debug, Default)]
struct Mesh {
    /// The part of the face that each target is in.
    parts: Vec<Part>,
    /// Targets that are one channel as it is, as most are, each with that channel.
    copies: Vec<(u32, u32)>,
    /// The other targets that are written, each with its channels and their amounts.
    sums: Vec<(usize, names::Terms)>,
    animations: Vec<(AnimationId, Keys)>,
}

impl Mesh {
    fn drives(&self, target: usize) -> bool {
        self.copies.iter().any(|copy| copy.0 as usize == target)
            || self.sums.iter().any(|sum| sum.0 == target)
    }
}

impl Rig {
    /// Recognises the target names of each of a model's meshes. `model` is what errors call it.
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
        mapping.map_or(Ok(()), |mapping| mapping.check(&all_names))?;

        let mut rig = Self { model: model.to_owned(), meshes: Vec::new() };
        for names in &names {
            let mut mesh = Mesh::default();
            for (target, terms) in wiring::wire(names, mapping).into_iter().enumerate() {
                mesh.parts.push(terms.as_ref().map_or(Part::Other, |terms| Part::of(terms[0].0)));
                match terms.as_deref() {
                    Some(&[(channel, 1.0)]) => mesh.copies.push((target as u32, channel as u32)),
                    Some(terms) => mesh.sums.push((target, terms.to_vec())),
                    None => {}
                }
            }
            rig.meshes.push(mesh);
        }
        if mapping.is_none() && !(0..names.len()).any(|mesh| rig.drives_mesh(mesh)) {
            let some = all_names[..all_names.len().min(4)].join("`, `");
            let cause = format!("no morph target has a known name; they start with `{some}`");
            let help = "use ARKit, Oculus viseme or VRM names, or write a mapping file";
            return Err(Error::new(model, cause, help));
        }
        Ok(rig)
    }

    /// Gives one mesh its share of a glTF morph animation, in place of any of the same name.
    ///
    /// `weights` holds every target's weight at the first of `times`, then at the second, and so
    /// on; they are joined by straight lines. From then on the rig writes every target that the
    /// animation moves, so give it only those of [`Rules::animations`].
    pub fn add_animation(
        &mut self,
        name: &str,
        mesh: usize,
        times: &[f32],
        weights: &[f32],
    ) -> Result<()> {
        let fault = |cause: String| {
            Err(Error::new(&self.model, format!("animation `{name}` {cause}"), "export it again"))
        };
        let Some(mesh) = self.meshes.get_mut(mesh) else {
            return fault(format!("moves mesh {mesh}, which the rig lacks"));
        };
        let (keys, targets) = (times.len(), mesh.parts.len());
        if keys == 0 || weights.len() != keys * targets {
            let count = weights.len();
            return fault(format!("has {count} weights for {keys} keys of {targets} targets"));
        }
        if !times.iter().chain(weights).all(|value| value.is_finite()) {
            return fault("has a value that is not a number".into());
        }
        if !times.is_sorted() {
            return fault("has keys out of order".into());
        }
        let keys = Keys::new(times.to_vec(), weights, |target| mesh.parts[target], false);
        for &(target, _) in keys.columns() {
            if !mesh.drives(target) {
                mesh.sums.push((target, Vec::new()));
            }
        }
        let id = AnimationId::of(name);
        mesh.animations.retain(|(old, _)| *old != id);
        mesh.animations.push((id, keys));
        Ok(())
    }

    /// Fails if the rules play an animation that the rig lacks, which would show as a blank face.
    pub fn check_animations(&self, rules: &Rules) -> Result<()> {
        let has = |id| self.meshes.iter().flat_map(|mesh| &mesh.animations).any(|own| own.0 == id);
        match rules.animations().find(|name| !has(AnimationId::of(name))) {
            Some(name) => Err(Error::new(
                &self.model,
                format!(
                    "the face's rules play `{name}`, and the model has no such morph animation"
                ),
                "export it with the model, or correct `animation` in the rules",
            )),
            None => Ok(()),
        }
    }

    /// Whether [`Self::write`] sets any of a mesh's weights.
    pub fn drives_mesh(&self, mesh: usize) -> bool {
        self.meshes.get(mesh).is_some_and(|mesh| !mesh.copies.is_empty() || !mesh.sums.is_empty())
    }

    /// Zeroes the weights that [`Self::write`] sets, for when another rig takes over.
    pub fn let_go(&self, mesh: usize, weights: &mut [f32]) {
        let Some(mesh) = self.meshes.get(mesh) else { return };
        for (_, weight) in weights.iter_mut().enumerate().filter(|(target, _)| mesh.drives(*target))
        {
            *weight = 0.0;
        }
    }

    /// Sets the weights of the targets that the rig knows, from 0 to 1, and leaves the rest alone.
    /// Meshes count as in [`Self::new`]; targets beyond the end of `weights` are skipped.
    pub fn write(&self, face: &Face, mesh: usize, weights: &mut [f32]) {
        let Some(mesh) = self.meshes.get(mesh) else { return };
        let frame = face.frame();
        for &(target, channel) in &mesh.copies {
            if let Some(weight) = weights.get_mut(target as usize) {
                *weight = frame.weights[channel as usize];
            }
        }
        for (target, terms) in &mesh.sums {
            if let Some(weight) = weights.get_mut(*target) {
                let add =
                    |sum, &(channel, gain): &(usize, f32)| sum + frame.weights[channel] * gain;
                *weight = terms.iter().fold(0.0, add).clamp(0.0, 1.0);
            }
        }
        let playing = || {
            frame.plays.iter().filter_map(|play| {
                Some((play, &mesh.animations.iter().find(|own| own.0 == play.animation)?.1))
            })
        };
        for (play, keys) in playing() {
            keys.add(play.time, play.repeats, &play.gains, weights);
        }
        for &(target, _) in playing().flat_map(|(_, keys)| keys.columns()) {
            if let Some(weight) = weights.get_mut(target) {
                *weight = weight.clamp(0.0, 1.0);
            }
        }
    }
}
