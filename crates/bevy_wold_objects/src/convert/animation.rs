//! Converts baked keyframes to Bevy's animation clips.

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

/// The animation target of each node of a model.
///
/// An id is made from the node's path of names, as in Bevy's glTF loader, so clips are interchangeable.
pub(crate) fn target_ids(model: &Model) -> Vec<AnimationTargetId> {
    let mut paths: Vec<Vec<Name>> = Vec::new();
    let mut taken_names = BTreeSet::new();
    for (index, node) in model.nodes.iter().enumerate() {
        // Siblings of one name would share an id, so all but the first are numbered.
        let is_first = taken_names.insert((node.parent, &node.name));
        let name = if is_first { node.name.clone() } else { format!("{}.{index}", node.name) };

        let mut path = node.parent.map_or(Vec::new(), |parent| paths[parent].clone());
        path.push(Name::new(name));
        paths.push(path);
    }
    paths.iter().map(|path| AnimationTargetId::from_names(path.iter())).collect()
}

/// Makes a clip of each of a model's animations, moving the keyframes out of the model.
pub(crate) fn clips(model: &mut Model) -> Vec<AnimationClip> {
    if model.animations.is_empty() {
        return Vec::new();
    }
    let targets = target_ids(model);
    let mut clips = Vec::new();
    for animation in &mut model.animations {
        let mut clip = AnimationClip::default();
        for channel in animation.channels.drain(..) {
            let target = targets[channel.node];
            if let Some(curve) = channel_curve(channel) {
                clip.add_variable_curve_to_target(target, curve);
            }
        }
        clips.push(clip);
    }
    clips
}

/// The curve of one channel, or `None` if Bevy refuses its keyframes.
fn channel_curve(channel: Channel) -> Option<VariableCurve> {
    let Channel { track, mut interpolation, times, mut values, .. } = channel;
    // A cubic keyframe is an in-tangent, a value and an out-tangent. A lone one needs only its value.
    if times.len() == 1 && interpolation == Interpolation::Cubic {
        values = values.chunks(values.len() / 3).nth(1)?.to_vec();
        interpolation = Interpolation::Step;
    }
    match track {
        Track::Translation => {
            vector_curve(animated_field!(Transform::translation), interpolation, times, &values)
        }
        Track::Scale => {
            vector_curve(animated_field!(Transform::scale), interpolation, times, &values)
        }
        Track::Rotation => rotation_curve(interpolation, times, &values),
        Track::Weights => morph_weights_curve(interpolation, times, values),
    }
}

/// The curve of a translation or a scale, from three numbers for each value.
fn vector_curve<P>(
    property: P,
    interpolation: Interpolation,
    times: Vec<f32>,
    values: &[f32],
) -> Option<VariableCurve>
where
    P: AnimatableProperty<Property = Vec3> + Clone + Send + Sync + 'static,
{
    let vectors = values.chunks_exact(3).map(Vec3::from_slice);
    if interpolation == Interpolation::Cubic {
        let curve = CubicKeyframeCurve::new(times, vectors).ok()?;
        return Some(VariableCurve::new(AnimatableCurve::new(property, curve)));
    }
    stepped_or_linear_curve(property, interpolation, times, vectors)
}

/// The curve of a rotation, from four numbers for each quaternion.
fn rotation_curve(
    interpolation: Interpolation,
    times: Vec<f32>,
    values: &[f32],
) -> Option<VariableCurve> {
    let property = animated_field!(Transform::rotation);
    let vectors = values.chunks_exact(4).map(Vec4::from_slice);
    if interpolation == Interpolation::Cubic {
        let curve = CubicRotationCurve::new(times, vectors).ok()?;
        return Some(VariableCurve::new(AnimatableCurve::new(property, curve)));
    }
    let rotations = vectors.map(|vector| Quat::from_vec4(vector.normalize_or(Vec4::W)));
    stepped_or_linear_curve(property, interpolation, times, rotations)
}

/// The curve of all of a mesh's morph weights together.
fn morph_weights_curve(
    interpolation: Interpolation,
    times: Vec<f32>,
    weights: Vec<f32>,
) -> Option<VariableCurve> {
    if times.len() == 1 {
        let constant = ConstantCurve::new(Interval::EVERYWHERE, weights);
        return Some(VariableCurve::new(WeightsCurve(constant)));
    }
    Some(match interpolation {
        Interpolation::Step => {
            VariableCurve::new(WeightsCurve(WideSteppedKeyframeCurve::new(times, weights).ok()?))
        }
        Interpolation::Linear => {
            VariableCurve::new(WeightsCurve(WideLinearKeyframeCurve::new(times, weights).ok()?))
        }
        Interpolation::Cubic => {
            VariableCurve::new(WeightsCurve(WideCubicKeyframeCurve::new(times, weights).ok()?))
        }
    })
}

/// The curve of a property whose keyframes have no tangents. With only one keyframe, it is constant.
fn stepped_or_linear_curve<P, T>(
    property: P,
    interpolation: Interpolation,
    times: Vec<f32>,
    mut values: impl Iterator<Item = T>,
) -> Option<VariableCurve>
where
    P: AnimatableProperty<Property = T> + Clone + Send + Sync + 'static,
    T: Animatable + StableInterpolate + FromReflect + Reflectable + Debug,
{
    if times.len() == 1 {
        let curve = ConstantCurve::new(Interval::EVERYWHERE, values.next()?);
        return Some(VariableCurve::new(AnimatableCurve::new(property, curve)));
    }
    let keyframes = times.into_iter().zip(values);
    if interpolation == Interpolation::Step {
        let curve = SteppedKeyframeCurve::new(keyframes).ok()?;
        Some(VariableCurve::new(AnimatableCurve::new(property, curve)))
    } else {
        let curve = UnevenSampleAutoCurve::new(keyframes).ok()?;
        Some(VariableCurve::new(AnimatableCurve::new(property, curve)))
    }
}
