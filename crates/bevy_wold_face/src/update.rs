//! Advances each face, less often the farther it is from a camera, and writes its pose to its model.

use bevy::mesh::morph::MorphWeights;
use bevy::prelude::*;

use crate::Face;
use crate::binding::FaceBinding;

/// A face within this many metres of a camera is updated in every frame.
const FULL_RATE_DISTANCE: f32 = 12.0;
/// The seconds between updates grow by this much for each metre beyond [`FULL_RATE_DISTANCE`].
const INTERVAL_PER_METRE: f32 = 0.002;
/// The most seconds between updates, however far away a face is.
const MAX_INTERVAL: f32 = 0.5;

/// Points the eyes at their target and steps the simulation, for each face whose update is due.
pub(crate) fn advance_faces(
    mut faces: Query<(&mut Face, &FaceBinding, &GlobalTransform)>,
    cameras: Query<(&Camera, &GlobalTransform), With<Camera3d>>,
    transforms: Query<&GlobalTransform>,
    time: Res<Time>,
) {
    for (mut face, binding, transform) in &mut faces {
        // Time passing does not count as a change, so `Changed<Face>` means that the game did something.
        let Face { target, state, .. } = face.bypass_change_detection();
        state.pending_seconds += time.delta_secs();

        let camera_distance = cameras
            .iter()
            .filter(|(camera, _)| camera.is_active)
            .map(|(_, camera)| camera.translation_vec3a().distance(transform.translation_vec3a()))
            .reduce(f32::min)
            .unwrap_or(0.0);
        let interval = (camera_distance - FULL_RATE_DISTANCE) * INTERVAL_PER_METRE;
        if !state.is_dirty && state.pending_seconds < interval.min(MAX_INTERVAL) {
            continue;
        }

        // A face that never had a target keeps whatever gaze the game has set with `look`.
        let gaze = target.and_then(|target| gaze_angles(target, binding, &transforms));
        if gaze.is_some() || state.had_target {
            state.simulation.look(gaze);
        }
        state.had_target = gaze.is_some();
        state.simulation.advance(state.pending_seconds);
        state.pending_seconds = 0.0;
        state.is_dirty = true;
    }
}

/// The yaw and pitch of `target` as the face's head sees it, in radians from straight ahead.
fn gaze_angles(
    target: Entity,
    binding: &FaceBinding,
    transforms: &Query<&GlobalTransform>,
) -> Option<[f32; 2]> {
    let head = binding.head?;
    let head_transform = transforms.get(head.entity).ok()?;
    let target_transform = transforms.get(target).ok()?;
    // Face space has the model's axes, +z forward, and turns with the head.
    let world_from_face = head_transform.rotation() * head.head_from_model;
    let offset = target_transform.translation() - head_transform.translation();
    let direction = world_from_face.inverse() * offset;
    let yaw = direction.x.atan2(direction.z);
    let pitch = direction.y.atan2(direction.xz().length());
    Some([yaw, pitch])
}

/// Writes each face's morph weights and eye rotations, if the face has changed or an animation has
/// written over them.
pub(crate) fn write_poses(
    mut faces: Query<(&mut Face, &FaceBinding)>,
    mut morph_weights: Query<&mut MorphWeights>,
    mut bone_transforms: Query<&mut Transform>,
) {
    for (mut face, binding) in &mut faces {
        let state = &mut face.bypass_change_detection().state;
        let is_dirty = std::mem::take(&mut state.is_dirty);
        let Some(rig) = &binding.rig else { continue };
        for mesh in &binding.meshes {
            if let Ok(mut weights) = morph_weights.get_mut(mesh.entity)
                && (is_dirty || weights.is_changed())
            {
                rig.write(&state.simulation, mesh.index_in_rig, weights.weights_mut());
            }
        }
        for eye in &binding.eyes {
            if let Ok(mut transform) = bone_transforms.get_mut(eye.entity)
                && (is_dirty || transform.is_changed())
            {
                let [yaw, pitch] = state.simulation.gaze();
                transform.rotation = eye.rotation(yaw, pitch);
            }
        }
    }
}
