//! Keyframes as Bevy's clips.

use std::collections::BTreeSet;
use std::fmt::Debug;

use bevy::animation::animation_curves::{AnimatableCurve, AnimatableProperty, WeightsCurve};
use bevy::animation::gltf_curves::*;
use bevy::animation::{AnimationTargetId, VariableCurve, animated_field};
use bevy::math::StableInterpolate;
use bevy::math::curve::{ConstantCurve, Interval, UnevenSampleAutoCurve};
use bevy::prelude::*;
use bevy::reflect::{FromReflect, Reflectable};
use wold_mesh::{Channel, Interpolation, Model, Track};

/// Each node's id, made from its path of names as Bevy's loader does, so that clips are interchangeable.
pub(crate) fn target_ids(model: &Model) -> Vec<AnimationTargetId> {
    let (mut paths, mut taken) = (Vec::<Vec<Name>>::new(), BTreeSet::new());
    for (index, node) in model.nodes.iter().enumerate() {
        let mut path = node.parent.map_or(Vec::new(), |parent| paths[parent].clone());
        let is_first = taken.insert((node.parent, &node.name));
        path.push(Name::new(if is_first {
            node.name.clone()
        } else {
            format!("{}.{index}", node.name)
        }));
        paths.push(path);
    }
    paths.iter().map(|path| AnimationTargetId::from_names(path.iter())).collect()
}

/// Takes the keyframes out of a model's animations.
pub(crate) fn clips(model: &mut Model) -> Vec<AnimationClip> {
    let targets = if model.animations.is_empty() { Vec::new() } else { target_ids(model) };
    let clips = model.animations.iter_mut().map(|animation| {
        let mut clip = AnimationClip::default();
        for channel in animation.channels.drain(..) {
            let target = targets[channel.node];
            curve(channel)
                .into_iter()
                .for_each(|curve| clip.add_variable_curve_to_target(target, curve));
        }
        clip
    });
    clips.collect()
}

fn curve(
    Channel { track, mut interpolation, times, mut values, .. }: Channel,
) -> Option<VariableCurve> {
    if times.len() == 1 && interpolation == Interpolation::Cubic {
        (values, interpolation) =
            (values.chunks(values.len() / 3).nth(1)?.to_vec(), Interpolation::Step);
    }
    let vectors = || values.chunks_exact(3).map(Vec3::from_slice);
    let fours = || values.chunks_exact(4).map(Vec4::from_slice);
    let (translation, rotation, scale) = (
        animated_field!(Transform::translation),
        animated_field!(Transform::rotation),
        animated_field!(Transform::scale),
    );
    Some(match (track, interpolation) {
        (Track::Translation, Interpolation::Cubic) => VariableCurve::new(AnimatableCurve::new(
            translation,
            CubicKeyframeCurve::new(times, vectors()).ok()?,
        )),
        (Track::Scale, Interpolation::Cubic) => VariableCurve::new(AnimatableCurve::new(
            scale,
            CubicKeyframeCurve::new(times, vectors()).ok()?,
        )),
        (Track::Rotation, Interpolation::Cubic) => VariableCurve::new(AnimatableCurve::new(
            rotation,
            CubicRotationCurve::new(times, fours()).ok()?,
        )),
        (Track::Translation, _) => plain(translation, interpolation, times, vectors())?,
        (Track::Scale, _) => plain(scale, interpolation, times, vectors())?,
        (Track::Rotation, _) => plain(
            rotation,
            interpolation,
            times,
            fours().map(|four| Quat::from_vec4(four.normalize_or(Vec4::W))),
        )?,
        (Track::Weights, _) if times.len() == 1 => {
            VariableCurve::new(WeightsCurve(ConstantCurve::new(Interval::EVERYWHERE, values)))
        }
        (Track::Weights, Interpolation::Step) => {
            VariableCurve::new(WeightsCurve(WideSteppedKeyframeCurve::new(times, values).ok()?))
        }
        (Track::Weights, Interpolation::Linear) => {
            VariableCurve::new(WeightsCurve(WideLinearKeyframeCurve::new(times, values).ok()?))
        }
        (Track::Weights, Interpolation::Cubic) => {
            VariableCurve::new(WeightsCurve(WideCubicKeyframeCurve::new(times, values).ok()?))
        }
    })
}

fn plain<P, T>(
    property: P,
    interpolation: Interpolation,
    times: Vec<f32>,
    mut values: impl Iterator<Item = T>,
) -> Option<VariableCurve>
where
    P: AnimatableProperty<Property = T> + Clone + Send + Sync + 'static,
    T: Animatable + StableInterpolate + FromReflect + Reflectable + Debug,
{
    Some(match interpolation {
        _ if times.len() == 1 => VariableCurve::new(AnimatableCurve::new(
            property,
            ConstantCurve::new(Interval::EVERYWHERE, values.next()?),
        )),
        Interpolation::Step => VariableCurve::new(AnimatableCurve::new(
            property,
            SteppedKeyframeCurve::new(times.into_iter().zip(values)).ok()?,
        )),
        _ => VariableCurve::new(AnimatableCurve::new(
            property,
            UnevenSampleAutoCurve::new(times.into_iter().zip(values)).ok()?,
        )),
    })
}
