//! Finds the glTF morph animations that a face's rules name, and samples them for its rig.

use bevy::animation::AnimationTargetId;
use bevy::animation::animation_curves::WeightsCurveSample;
use bevy::ecs::system::SystemParam;
use bevy::gltf::Gltf;
use bevy::prelude::*;
use wold_face::Rules;

use crate::rigs::{MorphedMesh, StillLoading};

/// Keyframes a second. A rig interpolates them linearly, whatever the clip's own curves do.
const SAMPLE_RATE: f32 = 60.0;
/// A longer clip is cut to this many seconds.
const MAX_SECONDS: f32 = 600.0;

/// The morph weights that one animation gives one mesh, at evenly spaced times.
pub(crate) struct SampledClip<'a> {
    /// The animation's name in the model.
    pub(crate) name: &'a str,
    /// The index of the mesh among the model's morphed meshes.
    pub(crate) mesh_index: usize,
    /// Each keyframe's seconds from the start.
    pub(crate) times: Vec<f32>,
    /// All of the mesh's weights for the first keyframe, then all for the second, and so on.
    pub(crate) weights: Vec<f32>,
}

/// Reads the animation clips of glTF scenes, and of the baked models of streamed objects.
#[derive(SystemParam)]
pub(crate) struct MorphClips<'w, 's> {
    server: Res<'w, AssetServer>,
    clips: Option<Res<'w, Assets<AnimationClip>>>,
    gltf_files: Option<Res<'w, Assets<Gltf>>>,
    targets: Query<'w, 's, &'static AnimationTargetId>,
    /// Keeps each glTF file alive until its clips have been read.
    loading: Local<'s, Vec<Handle<Gltf>>>,
    #[cfg(feature = "objects")]
    baked: BakedClips<'w, 's>,
}

impl MorphClips<'_, '_> {
    /// Samples each animation that `rules` play, for each of `meshes` that it moves.
    pub(crate) fn sample_all<'a>(
        &mut self,
        rules: &'a Rules,
        meshes: &[MorphedMesh],
    ) -> Result<Vec<SampledClip<'a>>, StillLoading> {
        let mut sampled = Vec::new();
        for (mesh_index, morphed) in meshes.iter().enumerate() {
            for name in rules.animations() {
                let clip = self.gltf_clip(&morphed.mesh, name)?;
                #[cfg(feature = "objects")]
                let clip = clip.or_else(|| self.baked.clip(morphed.entity, name));
                if let Some(clip) = clip {
                    sampled.extend(self.sample(&clip, name, morphed.entity, mesh_index));
                }
            }
        }
        self.loading.retain(|file| self.server.load_state(file).is_loading());
        Ok(sampled)
    }

    /// The animation called `name` in the glTF file that `mesh` came from, if there are both.
    fn gltf_clip(
        &mut self,
        mesh: &Handle<Mesh>,
        name: &str,
    ) -> Result<Option<Handle<AnimationClip>>, StillLoading> {
        let Some(mesh_path) = mesh.path() else { return Ok(None) };
        let Some(gltf_files) = &self.gltf_files else { return Ok(None) };
        let file: Handle<Gltf> = self.server.load(mesh_path.without_label().into_owned());
        if let Some(gltf) = gltf_files.get(&file) {
            return Ok(gltf.named_animations.get(name).cloned());
        }
        if self.server.load_state(&file).is_failed() {
            return Ok(None);
        }
        if !self.loading.contains(&file) {
            self.loading.push(file);
        }
        Err(StillLoading)
    }

    /// Samples the curve by which `clip` moves the morph weights of `entity`, if it has one.
    fn sample<'a>(
        &self,
        clip: &Handle<AnimationClip>,
        name: &'a str,
        entity: Entity,
        mesh_index: usize,
    ) -> Option<SampledClip<'a>> {
        let clip = self.clips.as_ref()?.get(clip)?;
        let curves = clip.curves_for_target(*self.targets.get(entity).ok()?)?;
        // Curves are type-erased, so the one for morph weights is known by what it gives.
        let curve =
            curves.iter().find(|curve| curve.0.sample_clamped(0.0).is::<WeightsCurveSample>())?;

        let duration = clip.duration().min(MAX_SECONDS);
        let steps = (duration * SAMPLE_RATE).ceil() as u32;
        let times: Vec<f32> =
            (0..=steps).map(|step| duration * step as f32 / steps.max(1) as f32).collect();
        let mut weights = Vec::new();
        for &time in &times {
            if let Ok(sample) = curve.0.sample_clamped(time).downcast::<WeightsCurveSample>() {
                weights.extend(sample.0);
            }
        }
        Some(SampledClip { name, mesh_index, times, weights })
    }
}

/// Reads the animation clips of the baked models of streamed objects.
#[cfg(feature = "objects")]
#[derive(SystemParam)]
struct BakedClips<'w, 's> {
    animated_by: Query<'w, 's, &'static bevy::animation::AnimatedBy>,
    players:
        Query<'w, 's, (&'static bevy_wold_objects::ModelAnimations, &'static AnimationGraphHandle)>,
    graphs: Option<Res<'w, Assets<AnimationGraph>>>,
}

#[cfg(feature = "objects")]
impl BakedClips<'_, '_> {
    /// The animation called `name` in the graph of the player that animates `entity`.
    fn clip(&self, entity: Entity, name: &str) -> Option<Handle<AnimationClip>> {
        let player = self.animated_by.get(entity).ok()?.0;
        let (animations, graph_handle) = self.players.get(player).ok()?;
        let graph = self.graphs.as_ref()?.get(graph_handle)?;
        let node = graph.get(animations.get(name)?)?;
        match &node.node_type {
            AnimationNodeType::Clip(clip) => Some(clip.clone()),
            _ => None,
        }
    }
}
