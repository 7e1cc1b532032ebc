//! Gives a rig the glTF morph animations that its rules name.

use bevy::animation::AnimationTargetId;
use bevy::animation::animation_curves::WeightsCurveSample;
use bevy::ecs::system::SystemParam;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use wold_face::{Rig, Rules};

/// Keys a second. A rig joins them with straight lines, whatever the clip does.
const RATE: f32 = 60.0;

#[derive(SystemParam)]
pub(crate) struct Animations<'w, 's> {
    server: Res<'w, AssetServer>,
    clips: Option<Res<'w, Assets<AnimationClip>>>,
    files: Option<Res<'w, Assets<Gltf>>>,
    targets: Query<'w, 's, &'static AnimationTargetId>,
    /// Keeps each file until its clips have been read.
    loading: Local<'s, Vec<Handle<Gltf>>>,
    #[cfg(feature = "objects")]
    baked: Baked<'w, 's>,
}

#[cfg(feature = "objects")]
#[derive(SystemParam)]
struct Baked<'w, 's> {
    owners: Query<'w, 's, &'static bevy::animation::AnimatedBy>,
    players:
        Query<'w, 's, (&'static bevy_wold_objects::ModelAnimations, &'static AnimationGraphHandle)>,
    graphs: Option<Res<'w, Assets<AnimationGraph>>>,
}

#[cfg(feature = "objects")]
impl Baked<'_, '_> {
    fn clip(&self, entity: Entity, name: &str) -> Option<Handle<AnimationClip>> {
        let (names, graph) = self.players.get(self.owners.get(entity).ok()?.0).ok()?;
        match &self.graphs.as_ref()?.get(graph)?.get(names.get(name)?)?.node_type {
            AnimationNodeType::Clip(clip) => Some(clip.clone()),
            _ => None,
        }
    }
}

impl Animations<'_, '_> {
    /// `None` until the model's file has loaded.
    pub(crate) fn add_to(
        &mut self,
        rig: &mut Rig,
        rules: &Rules,
        meshes: &[(Entity, Handle<Mesh>)],
    ) -> Option<wold_face::Result<()>> {
        for ((index, (entity, mesh)), name) in meshes
            .iter()
            .enumerate()
            .flat_map(|mesh| rules.animations().map(move |name| (mesh, name)))
        {
            let mut clip = None;
            if let Some((path, files)) = mesh.path().zip(self.files.as_ref()) {
                let file: Handle<Gltf> = self.server.load(path.without_label().into_owned());
                if !files.contains(&file) && !self.server.load_state(&file).is_failed() {
                    if !self.loading.contains(&file) {
                        self.loading.push(file);
                    }
                    return None;
                }
                clip = files.get(&file).and_then(|file| file.named_animations.get(name).cloned());
            }
            #[cfg(feature = "objects")]
            let clip = clip.or_else(|| self.baked.clip(*entity, name));
            let Some((times, weights)) = clip.and_then(|clip| {
                sampled(self.clips.as_ref()?.get(&clip)?, *self.targets.get(*entity).ok()?)
            }) else {
                continue;
            };
            if let Err(fault) = rig.add_animation(name, index, &times, &weights) {
                return Some(Err(fault));
            }
        }
        self.loading.retain(|file| self.server.load_state(file).is_loading());
        Some(rig.check_animations(rules))
    }
}

fn sampled(clip: &AnimationClip, target: AnimationTargetId) -> Option<(Vec<f32>, Vec<f32>)> {
    let curve = clip
        .curves_for_target(target)?
        .iter()
        .find(|curve| curve.0.sample_clamped(0.0).is::<WeightsCurveSample>())?;
    let steps = (clip.duration().min(600.0) * RATE).ceil() as u32;
    let times: Vec<f32> = (0..=steps)
        .map(|step| clip.duration().min(600.0) * step as f32 / steps.max(1) as f32)
        .collect();
    let weights = times
        .iter()
        .filter_map(|&time| curve.0.sample_clamped(time).downcast::<WeightsCurveSample>().ok())
        .flat_map(|sample| sample.0)
        .collect();
    Some((times, weights))
}
