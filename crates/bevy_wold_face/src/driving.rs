//! Moves each face on, and writes its weights.

use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;

use crate::Face;
use crate::binding::Bound;

/// A face within these metres of a camera moves in every frame.
const NEAR: f32 = 12.0;
/// The seconds between updates grow by this for each metre beyond, up to the next.
const SECONDS_A_METRE: f32 = 0.002;
const LONGEST: f32 = 0.5;

pub(crate) fn advance(
    mut faces: Query<(&mut Face, &Bound, &GlobalTransform)>,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    places: Query<&GlobalTransform>,
    time: Res<Time>,
) {
    for (mut face, bound, transform) in &mut faces {
        let face = face.bypass_change_detection();
        let away = cameras
            .iter()
            .filter(|(camera, _)| camera.is_active)
            .map(|(_, eye)| eye.translation_vec3a().distance(transform.translation_vec3a()))
            .reduce(f32::min);
        face.state.owed += time.delta_secs();
        if !face.state.is_fresh
            && face.state.owed < ((away.unwrap_or(0.0) - NEAR) * SECONDS_A_METRE).min(LONGEST)
        {
            continue;
        }
        let sight = face.target.zip(bound.head).and_then(|(target, (head, turn))| {
            let (target, head) = (places.get(target).ok()?, places.get(head).ok()?);
            let way =
                (head.rotation() * turn).inverse() * (target.translation() - head.translation());
            Some([way.x.atan2(way.z), way.y.atan2(way.xz().length())])
        });
        let state = &mut face.state;
        if sight.is_some() || state.had_target {
            state.face.look(sight);
        }
        state.face.advance(std::mem::take(&mut state.owed));
        (state.had_target, state.is_fresh) = (sight.is_some(), true);
    }
}

/// A far face that has not moved is still written if an animation has written over it.
pub(crate) fn write(
    mut faces: Query<(&mut Face, &Bound)>,
    mut weights: Query<&mut MorphWeights>,
    mut bones: Query<&mut Transform>,
) {
    for (mut face, bound) in &mut faces {
        let (is_fresh, Some(rig)) =
            (std::mem::take(&mut face.bypass_change_detection().state.is_fresh), &bound.rig)
        else {
            continue;
        };
        for &(index, entity) in &bound.meshes {
            if let Ok(mut weights) = weights.get_mut(entity)
                && (is_fresh || weights.is_changed())
            {
                rig.write(&face, index, weights.weights_mut());
            }
        }
        for &(entity, rest, turn) in &bound.eyes {
            if let Ok(mut bone) = bones.get_mut(entity)
                && (is_fresh || bone.is_changed())
            {
                let [yaw, pitch] = face.gaze();
                bone.rotation = turn
                    * Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0)
                    * turn.inverse()
                    * rest;
            }
        }
    }
}
